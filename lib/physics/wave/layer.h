/* The perfectly matched layers of a wave. */
#ifndef STENCIL_MODELS_LAYER_H
#define STENCIL_MODELS_LAYER_H

#include "solver/solver.h"

/* Lets an update take its differences of `ahead`, if the wave is of fourth order in time. */
void stencil_update_bind_ahead(const stencil_model *model, stencil_update *update);

/* For each axis with an absorbing side, adds a region, and for each field its arrays and an update to its stage.
 * `courant` is the array that holds (c dt / h)^2, and `increment` is zeroed unless the wave keeps one. */
void stencil_layers_describe(stencil_model *model, int courant, stencil_binding increment);

/* Adds the damping for a largest velocity to `change`. */
stencil_status stencil_layers_load(stencil_change *change, const stencil_solver *solver, double velocity);

#endif
