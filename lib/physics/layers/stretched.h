/* The updates of code in the users' language, with the layers that lib/lang/stretch.c has given it. */
#ifndef STENCIL_PHYSICS_LAYERS_STRETCHED_H
#define STENCIL_PHYSICS_LAYERS_STRETCHED_H

#include "physics/layers/damping.h"

/* Each of them takes up to four updates. */
enum { STENCIL_MAX_LAYERED_STAGES = STENCIL_MAX_STAGES / 4 };

/* A bit for each of the caller's axes on which a field has a layer. */
unsigned stencil_field_layered_axes(const stencil_field *field);

/* Adds the updates of the model's code, and the regions and arrays of its layers. Those that are among the model's
 * first `old` arrays are used again. */
void stencil_code_describe(stencil_model *model, int old);

/* Adds the layers' damping for some waves and the solver's dt to `change`. */
stencil_status stencil_code_load_layers(stencil_change *change, const stencil_solver *solver,
                                        const stencil_absorbed *waves);

/* The hook that gives such a solver other layers. `load` gives the new one its coefficients. */
stencil_status stencil_code_reshape(const stencil_solver *solver, const stencil_settings *settings,
                                    stencil_status (*load)(stencil_solver *to, const stencil_solver *from),
                                    stencil_solver **other);

#endif
