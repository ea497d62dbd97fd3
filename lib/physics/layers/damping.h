/* What all absorbing layers share: where they lie, and how strongly they damp. */
#ifndef STENCIL_PHYSICS_LAYERS_DAMPING_H
#define STENCIL_PHYSICS_LAYERS_DAMPING_H

#include "solver/solver.h"

/* Adds the region of an axis's layers, and returns it. Its arrays can be other than zero up to `lively` cells past the
 * damping, and its updates matter `reach` cells beyond those. */
int stencil_layer_add_region(stencil_model *model, int axis, int lively, int reach);

/* A stretched derivative is D + psi, where psi_next = a psi + b D. */
typedef struct {
    double a, b;
    double kept; /* What a step leaves of a field that leaks. */
} stencil_damping;

/* How a medium guides waves into a side. A matched layer amplifies any whose energy runs against their phase. */
typedef enum {
    STENCIL_UNGUIDED, /* There are none such. */
    STENCIL_STRATA,   /* They lose energy on their way. */
    STENCIL_TRAPPED   /* They do not, as in a plate. */
} stencil_guide;

/* The waves that layers are to absorb. Only fields that leak may be guided. */
typedef struct {
    double speed; /* The largest. */
    stencil_guide guides[3][2];
} stencil_absorbed;

/* At a place in the cells of the whole grid's domain, or else at the nearest. */
stencil_damping stencil_layer_damping(const stencil_solver *solver, int axis, const stencil_absorbed *waves,
                                      double place);

/* Gives the even and the odd weight of kernels/update/wave_layer.cl for each distance, `stride` apart. */
void stencil_layer_weigh(const stencil_solver *solver, int axis, const stencil_absorbed *waves, double place,
                         double *weights, int64_t stride);

#endif
