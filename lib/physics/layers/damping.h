/* What all absorbing layers share: where they lie, and how strongly they damp. */
#ifndef STENCIL_PHYSICS_LAYERS_DAMPING_H
#define STENCIL_PHYSICS_LAYERS_DAMPING_H

#include "solver/solver.h"

/* Adds the region of an axis's layers, and returns it. Its arrays can be other than zero up to `lively` cells past the
 * damping, and its updates matter `reach` cells beyond those. */
int stencil_layer_add_region(stencil_model *model, int axis, int lively, int reach);

/* In a matched layer, a derivative is D + psi, where psi_next = a psi + b D. */
typedef struct {
    double a, b;
} stencil_damping;

/* At a place in the cells of the whole grid's domain, or else at the nearest. `speed` is that of the fastest wave. */
stencil_damping stencil_layer_damping(const stencil_solver *solver, int axis, double speed, double place);

/* Gives the even and the odd weight of kernels/update/wave_layer.cl for each distance, `stride` apart. */
void stencil_layer_weigh(const stencil_solver *solver, int axis, double speed, double place, double *weights,
                         int64_t stride);

/* The least default widths of a passive layer. Strata that reflect strongly hold waves that barely travel, and a layer
 * must be many of their wavelengths deep. Those last longer in a section of two axes, and longest in a plate. */
enum { STENCIL_OPEN_CELLS = 32, STENCIL_STRATA_CELLS = 64, STENCIL_SECTION_CELLS = 96, STENCIL_PLATE_CELLS = 128 };

/* In a passive layer, a derivative is multiplied by this. */
double stencil_layer_shrink(const stencil_field *field, int axis, double place);
/* The weight between the two fourth differences of its filter. */
double stencil_layer_viscosity(const stencil_solver *solver, int axis, double speed, double place);

#endif
