#include "physics/layers/damping.h"

#include <math.h>

int stencil_layer_add_region(stencil_model *model, int axis, int lively, int reach) {
    const stencil_face *sides = model->arrays[0].field->sides[axis];
    const int64_t live[] = {sides[0].cells ? sides[0].cells + lively : 0, sides[1].cells ? sides[1].cells + lively : 0};
    return stencil_model_add_ends(model, axis, live, reach);
}

/* The damping in one step at a layer's far end. Waves that graze the layer need this much: were it continuous, each
 * cell would take nearly a factor of ten from the echo at normal incidence. A profile that rises steeply from cell to
 * cell is unstable at high orders, and the cap stays at half of where that begins. */
static double strongest_damping(double courant, double cells) { return fmin(4 * courant, fmax(cells / 5, 1)); }

/* In units of c / h. Waves of a lower frequency cross the layer undamped, so the default keeps it far below any that
 * fits in the grid. But it is all that holds a field at rest there, and with too little that field grows. */
static double frequency_shift(const stencil_solver *solver, int axis, double cells) {
    const stencil_grid *grid = solver->grid;
    stencil_dtype dtype = solver->model.dtype;
    if (!solver->model.broadband || cells < 20 || dtype == STENCIL_F16)
        return 0.02;
    double longest = 0;
    for (int outer = 0; outer < grid->ndim; outer++) {
        int other = stencil_axis_inner(grid->ndim, outer);
        longest = fmax(longest, (double)grid->whole[other] * grid->spacing[other]);
    }
    /* About three times what the step's eigenvalues need, which is more where wide differences meet a steep profile. */
    double stable = (solver->model.order > 8 ? 2e-3 : 2e-4) * pow(20 / cells, 3);
    /* Measured against rounding. An axis of a larger spacing also has a rounded weight. */
    double rounding = dtype == STENCIL_F64 ? 1e-7 : stencil_grid_aspect(grid, axis) == 1 ? 3e-4 : 1e-3;
    return fmin(fmax(0.05 * grid->spacing[axis] / longest, fmax(stable, rounding)), 0.02);
}

/* For guided waves. It keeps the layer from amplifying the long ones, which lose least on their way. */
static const double guided_shift = 0.07;

/* Of the damping, at a share of the layer's depth. A leak is not matched, so it starts as deep as stability allows. */
static double leak_share(stencil_guide guide, double depth) {
    return guide == STENCIL_TRAPPED ? 0.1 + 0.1 * depth : guide == STENCIL_STRATA ? pow(depth, 16) : 0;
}

stencil_damping stencil_layer_damping(const stencil_solver *solver, int axis, const stencil_absorbed *waves,
                                      double place) {
    const stencil_field *field = solver->model.arrays[0].field;
    /* Rates here are for each step. Rounding c dt / h up to a power of 2^(1/4) lets a small change of velocity leave
     * the layer as it is. */
    double speed = fmax(waves->speed, solver->damped_speed);
    double courant = exp2(ceil(4 * log2(speed * fabs(solver->dt) / solver->grid->spacing[axis]) - 1e-6) / 4);
    double last = (double)stencil_field_length(field, axis) - 1;
    place = fmin(fmax(place, 0), last);
    double alpha = 0.02 * courant;
    double sigma = 0;
    double leak = 0;
    for (int side = 0; side < 2; side++) {
        double cells = (double)field->sides[axis][side].cells;
        double depth = cells - (side ? last - place : place);
        if (depth > 0) {
            sigma = strongest_damping(courant, cells) * pow(depth / cells, 3);
            stencil_guide guide = waves->guides[axis][side];
            alpha = (guide ? guided_shift : frequency_shift(solver, axis, cells)) * courant;
            leak = sigma * leak_share(guide, depth / cells);
        }
    }
    double a = exp(-(sigma + alpha));
    return (stencil_damping){a, sigma * (a - 1) / (sigma + alpha), exp(-leak)};
}

void stencil_layer_weigh(const stencil_solver *solver, int axis, const stencil_absorbed *waves, double place,
                         double *weights, int64_t stride) {
    int radius = solver->model.order / 2;
    double own = stencil_layer_damping(solver, axis, waves, place).b;
    for (int k = 1; k <= radius; k++, weights += 2 * stride) {
        double weight = stencil_taylor_weight(2, radius, k) / 4;
        double above = stencil_layer_damping(solver, axis, waves, place + k).b;
        double below = stencil_layer_damping(solver, axis, waves, place - k).b;
        weights[0] = weight * (2 * own + (above + below));
        weights[stride] = weight * (above - below);
    }
}
