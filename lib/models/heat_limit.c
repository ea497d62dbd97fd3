#include "models/heat_limit.h"

#include <math.h>

#include "base/error.h"
#include "engine/solver.h"

static void load(stencil_property property, const int64_t at[3], int64_t count, double *values) {
    stencil_view_load(property.view, at, count, values);
    for (int64_t i = 0; property.numerator != 0 && i < count; i++)
        values[i] = property.numerator / values[i];
}

/* The conductivities of `count` cells' neighbours, one cell along an axis. */
static void load_neighbours(const stencil_field *field, stencil_property conductivity, const int64_t at[3], int axis,
                            int step, int64_t count, double *values) {
    int64_t from[3] = {at[0], at[1], at[2]};
    /* Along a row, only the neighbour at one end can lie outside the grid. */
    int64_t end = axis == 2 && step > 0 ? count - 1 : 0;
    from[axis] = stencil_field_nearest(field, axis, at[axis] + end + step);
    load(conductivity, from, axis == 2 ? 1 : count, values + end);
    if (axis == 2 && count > 1) {
        from[2] = at[2] + (step > 0);
        load(conductivity, from, count - 1, values + (step < 0));
    }
}

/* For each of `count` cells, the sum of k / h^2 over its faces. */
static void sum_faces(const stencil_field *field, stencil_property conductivity, const int64_t at[3], int64_t count,
                      double *sums) {
    double own[STENCIL_PIECE];
    double other[STENCIL_PIECE];
    load(conductivity, at, count, own);
    for (int face = 0; face < 2 * field->grid->ndim; face++) {
        int axis = stencil_axis_inner(field->grid->ndim, face / 2);
        double area = field->grid->spacing[axis] * field->grid->spacing[axis];
        load_neighbours(field, conductivity, at, axis, face % 2 ? 1 : -1, count, other);
        for (int64_t i = 0; i < count; i++) {
            double mean = own[i] > 0 && other[i] > 0 ? own[i] * (2 * other[i] / (own[i] + other[i])) : 0;
            sums[i] = (face ? sums[i] : 0) + mean / area;
        }
    }
}

stencil_status stencil_heat_settle_dt(const stencil_field *field, stencil_property conductivity,
                                      stencil_property capacity, double *dt) {
    const stencil_grid *grid = field->grid;
    bool uniform = !conductivity.view->data && !capacity.view->data;
    stencil_view cells =
        stencil_view_dense(NULL, STENCIL_F64, grid->ndim, uniform ? (int64_t[]){1, 1, 1} : grid->shape);
    double limit = INFINITY;
    const int64_t *first = field->interior.begin;
    int64_t worst[3] = {first[0], first[1], first[2]};
    for (int64_t own[3] = {0}, n = 0; (n = stencil_view_next(&cells, own, n));) {
        int64_t at[3] = {first[0] + own[0], first[1] + own[1], first[2] + own[2]};
        double sums[STENCIL_PIECE] = {0};
        double capacities[STENCIL_PIECE];
        sum_faces(field, conductivity, at, n, sums);
        load(capacity, at, n, capacities);
        for (int64_t i = 0; i < n; i++)
            if (sums[i] > 0 && capacities[i] / sums[i] < limit) {
                limit = capacities[i] / sums[i];
                worst[0] = at[0];
                worst[1] = at[1];
                worst[2] = at[2] + i;
            }
    }
    double k = 0;
    double c = 0;
    load(conductivity, worst, 1, &k);
    load(capacity, worst, 1, &c);
    for (int axis = 0; axis < 3; axis++)
        worst[axis] += grid->start[axis] - first[axis];
    stencil_phrase where = stencil_phrase_format(" at %s", stencil_phrase_axes(grid->ndim, worst).text);
    stencil_phrase cause =
        stencil_phrase_format("diffusivity %g%s and spacing %g", k / c, uniform ? "" : where.text, grid->least_spacing);
    double least = -limit;
    STENCIL_TRY(stencil_team_maximum(grid->team, &least, 1));
    /* Only the part with the least limit can say where that is. */
    stencil_status status = stencil_solver_settle_dt(-least, cause.text, dt);
    return stencil_team_agree(grid->team, limit == -least ? status : STENCIL_OK);
}
