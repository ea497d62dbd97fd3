#include "physics/layers/damping.h"

#include <math.h>

int stencil_layer_add_region(stencil_model *model, int axis, int lively, int reach) {
    const stencil_face *sides = model->arrays[0].field->sides[axis];
    const int64_t live[] = {sides[0].cells ? sides[0].cells + lively : 0, sides[1].cells ? sides[1].cells + lively : 0};
    return stencil_model_add_ends(model, axis, live, reach);
}

/* How deep a place lies in a layer, as a share of the layer's `cells`. Both are 0 outside. */
static double find_depth(const stencil_field *field, int axis, double place, double *cells) {
    double last = (double)stencil_field_length(field, axis) - 1;
    place = fmin(fmax(place, 0), last);
    for (int side = 0; side < 2; side++) {
        *cells = (double)field->sides[axis][side].cells;
        double depth = *cells - (side ? last - place : place);
        if (depth > 0)
            return depth / *cells;
    }
    return *cells = 0;
}

/* Rounding c dt / h up to a power of 2^(1/4) lets a small change of velocity leave the layer as it is. */
static double find_courant(const stencil_solver *solver, int axis, double speed) {
    speed = fmax(speed, solver->damped_speed);
    return exp2(ceil(4 * log2(speed * fabs(solver->dt) / solver->grid->spacing[axis]) - 1e-6) / 4);
}

/* ---- Matched layers ---- */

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

stencil_damping stencil_layer_damping(const stencil_solver *solver, int axis, double speed, double place) {
    double cells = 0;
    double depth = find_depth(solver->model.arrays[0].field, axis, place, &cells);
    /* Rates here are for each step. */
    double courant = find_courant(solver, axis, speed);
    double alpha = (depth > 0 ? frequency_shift(solver, axis, cells) : 0.02) * courant;
    double sigma = strongest_damping(courant, cells) * pow(depth, 3);
    double a = exp(-(sigma + alpha));
    return (stencil_damping){a, sigma * (a - 1) / (sigma + alpha)};
}

void stencil_layer_weigh(const stencil_solver *solver, int axis, double speed, double place, double *weights,
                         int64_t stride) {
    int radius = solver->model.order / 2;
    double own = stencil_layer_damping(solver, axis, speed, place).b;
    for (int k = 1; k <= radius; k++, weights += 2 * stride) {
        double weight = stencil_taylor_weight(2, radius, k) / 4;
        double above = stencil_layer_damping(solver, axis, speed, place + k).b;
        double below = stencil_layer_damping(solver, axis, speed, place - k).b;
        weights[0] = weight * (2 * own + (above + below));
        weights[stride] = weight * (above - below);
    }
}

/* ---- Passive layers ----
 * The shrinking of derivatives is a real change of coordinate, so it keeps the energy, with each cell's counted over
 * its shrink. The filter is a sum of squares in that measure, and commutes with the materials, which do not vary along
 * the layer's axis. So it can only take energy away. The shapes only decide the echo, and were fitted for waves of 5
 * to 4000 cells. A thin layer gives up the longest. */

double stencil_layer_shrink(const stencil_field *field, int axis, double place) {
    double cells = 0;
    double depth = find_depth(field, axis, place, &cells);
    return exp(-fmin(4 + cells / 5, 10) * pow(depth, fmin(1.3 + cells / 25, 2.25)));
}

/* The most of the shortest wave that the filter may take in a step. With F for that, summed over the axes, and r for dt
 * over its limit, leapfrog keeps its energy positive while r^2 + F / 2 < 1. If it filters both of its stages, it needs
 * r + F / 2 < 1. Each axis gets a share of what is left outside the layers, and what its own shrinking takes from r. */
static double find_room(const stencil_solver *solver, int axis, double speed, double shrink, bool both) {
    const stencil_grid *grid = solver->grid;
    double weights = 0;
    double aspects = 0;
    for (int k = 1; k <= solver->model.order / 2; k++)
        weights += fabs(stencil_staggered_weight(solver->model.order / 2, k));
    for (int other = 0; other < 3; other++)
        aspects += stencil_grid_aspect(grid, other);
    double used = fmax(speed, solver->damped_speed) * fabs(solver->dt) / grid->least_spacing * weights * sqrt(aspects);
    /* Contrasts can bring the limit down until a default dt is 0.9 of it, whatever the speed. */
    used = used <= 0.92 ? 0.92 : used <= 0.96 ? 0.96 : 1;
    double freed = (1 - shrink * shrink) * stencil_grid_aspect(grid, axis) / aspects;
    return both ? 2 * (1 - used) / grid->ndim + used * freed
                : 2 * (1 - used * used) / grid->ndim + 2 * used * used * freed;
}

double stencil_layer_viscosity(const stencil_solver *solver, int axis, double speed, double place) {
    static const double magnitudes[] = {1, 4, 6, 4, 1};
    const stencil_field *field = solver->model.arrays[0].field;
    double cells = 0;
    if (find_depth(field, axis, place, &cells) == 0)
        return 0;
    double shrink = stencil_layer_shrink(field, axis, place);
    bool both = stencil_unit_needs(solver->model.code->unit)->setting.filters_both;
    double strength = fmax(80 / cells, 6) * (both ? 0.4 : 1) * find_courant(solver, axis, speed);
    double wanted = strength * shrink * pow(-log(shrink), 0.75);
    /* The filter reaches cells that have shrunk less than this one. */
    double beside = fmax(stencil_layer_shrink(field, axis, place - 1), stencil_layer_shrink(field, axis, place + 1));
    double room = find_room(solver, axis, speed, beside, both);
    double taken = wanted * room / hypot(wanted, room);
    /* By Cauchy and Schwarz, the filter then takes no more than that from any wave. */
    double around = 0;
    for (int k = -STENCIL_FILTER_RADIUS; k <= STENCIL_FILTER_RADIUS; k++)
        around += magnitudes[k + STENCIL_FILTER_RADIUS] * stencil_layer_shrink(field, axis, place + k);
    return taken / (16 * around);
}
