/* What the wave's files share, and imaging builds on. */
#ifndef STENCIL_MODELS_WAVE_H
#define STENCIL_MODELS_WAVE_H

#include "solver/solver.h"

enum { STENCIL_WAVE_ORDER = 8 /* The default. */, STENCIL_WAVE_COURANT = 1 /* The array that holds (c dt / h)^2. */ };

/* A wave's numbers: its largest velocity, and its least, which is 0 until it is needed. The rest are those of
 * wave_rounding.c. */
enum {
    STENCIL_WAVE_FASTEST,
    STENCIL_WAVE_SLOWEST,
    STENCIL_WAVE_BURDEN,
    STENCIL_WAVE_NUMBER,
    STENCIL_WAVE_PACE,
    STENCIL_WAVE_BEGUN
};

/* Starts a model with the field and that array, and no updates. */
void stencil_wave_begin(stencil_model *model, stencil_field *field, int order, unsigned axes);

/* Settles `dt` against the largest velocity. */
stencil_status stencil_wave_settle_dt(const stencil_grid *grid, double largest, int order, double *dt);

/* Adds a checked velocity to `change`, with the layers' damping for `largest`. */
stencil_status stencil_wave_change_velocity(stencil_change *change, const stencil_solver *solver,
                                            const stencil_view *velocity, double largest);

/* Whether there are points, and all of them lie on free surfaces. */
bool stencil_points_are_silent(const stencil_field *field, stencil_positions points);
/* Refuses such sources, and reports wavelets that the grid is too coarse for. */
stencil_status stencil_wave_check_sources(stencil_solver *solver, const stencil_sources *sources);

stencil_status stencil_wave_check_rounding(stencil_solver *solver, int64_t steps);

stencil_status stencil_wave_settling(const stencil_solver *solver, struct stencil_settling *settling);

#endif
