/* The parts of the wave that imaging builds on. */
#ifndef STENCIL_MODELS_WAVE_H
#define STENCIL_MODELS_WAVE_H

#include "engine/solver.h"

enum { STENCIL_WAVE_ORDER = 8 /* The default. */, STENCIL_WAVE_COURANT = 1 /* The array that holds (c dt / h)^2. */ };

/* Starts a model with the field and that array, and no updates. */
void stencil_wave_begin(stencil_model *model, stencil_field *field, int order, bool varying);

/* Settles `dt` against the largest velocity. */
stencil_status stencil_wave_settle_dt(const stencil_grid *grid, double largest, int order, double *dt);

/* Adds a checked velocity to `change`, with the layers' damping for `largest`. */
stencil_status stencil_wave_change_velocity(stencil_change *change, const stencil_solver *solver,
                                            const stencil_view *velocity, double largest);

#endif
