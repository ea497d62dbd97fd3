#include "physics/heat/limit.h"

#include <math.h>

#include "base/error.h"
#include "field/cells.h"
#include "solver/solver.h"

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

/* A ghost cell that falls as its mirror image rises draws on that cell more than a neighbour does: twice as much at a
 * Dirichlet wall. `at` counts from the part's first cell. */
static double draw(const stencil_grid *grid, const stencil_face *face, const int64_t at[3]) {
    int64_t cell[3] = {grid->start[0] + at[0], grid->start[1] + at[1], grid->start[2] + at[2]};
    return face->kind == STENCIL_DIRICHLET || face->kind == STENCIL_ROBIN
               ? fmax(1 - stencil_face_pair(face, cell)[0], 1)
               : 1;
}

/* For each of `count` cells, the sum of k / h^2 over its faces. If `monotone`, walls count as they draw. */
static void sum_faces(const stencil_field *field, stencil_property conductivity, const int64_t at[3], int64_t count,
                      bool monotone, double *sums) {
    const int64_t *first = field->interior.begin;
    double own[STENCIL_PIECE];
    double other[STENCIL_PIECE];
    load(conductivity, at, count, own);
    for (int face = 0; face < 2 * field->grid->ndim; face++) {
        int axis = stencil_axis_inner(field->grid->ndim, face / 2);
        double area = field->grid->spacing[axis] * field->grid->spacing[axis];
        load_neighbours(field, conductivity, at, axis, face % 2 ? 1 : -1, count, other);
        for (int64_t i = 0; i < count; i++) {
            double mean = own[i] > 0 && other[i] > 0 ? own[i] * (2 * other[i] / (own[i] + other[i])) : 0;
            int64_t own_cell[3] = {at[0] - first[0], at[1] - first[1], at[2] + i - first[2]};
            if (monotone && own_cell[axis] == (face % 2 ? field->grid->shape[axis] - 1 : 0))
                mean *= draw(field->grid, &field->faces[axis][face % 2], own_cell);
            sums[i] = (face ? sums[i] : 0) + mean / area;
        }
    }
}

typedef struct {
    double limit;
    int64_t cell[3];
} worst_cell;

/* `box` counts from the part's first cell. */
static void search(const stencil_field *field, stencil_property conductivity, stencil_property capacity, bool monotone,
                   stencil_cells box, worst_cell *worst) {
    int64_t shape[3];
    stencil_cells_measure(box, shape);
    stencil_view cells = stencil_view_dense(NULL, STENCIL_F64, field->grid->ndim, shape);
    for (int64_t own[3] = {0}, n = 0; (n = stencil_view_next(&cells, own, n));) {
        int64_t at[3];
        double sums[STENCIL_PIECE] = {0};
        double capacities[STENCIL_PIECE];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = field->interior.begin[axis] + box.begin[axis] + own[axis];
        sum_faces(field, conductivity, at, n, monotone, sums);
        load(capacity, at, n, capacities);
        for (int64_t i = 0; i < n; i++)
            if (sums[i] > 0 && capacities[i] / sums[i] < worst->limit)
                *worst = (worst_cell){capacities[i] / sums[i], {at[0], at[1], at[2] + i}};
    }
}

stencil_status stencil_heat_settle_dt(const stencil_field *field, stencil_property conductivity,
                                      stencil_property capacity, bool monotone, double *dt) {
    const stencil_grid *grid = field->grid;
    const int64_t *first = field->interior.begin;
    bool uniform = !conductivity.view->data && !capacity.view->data;
    stencil_cells all = {.end = {grid->shape[0], grid->shape[1], grid->shape[2]}};
    worst_cell found = {INFINITY, {first[0], first[1], first[2]}};
    search(field, conductivity, capacity, monotone, uniform ? (stencil_cells){.end = {1, 1, 1}} : all, &found);
    /* In one material, only the cells at the sides differ. */
    for (int i = 0; i < 6 && uniform && monotone; i++) {
        stencil_cells side = all;
        stencil_boundary_kind kind = field->faces[i / 2][i % 2].kind;
        side.begin[i / 2] = i % 2 ? all.end[i / 2] - 1 : 0;
        side.end[i / 2] = side.begin[i / 2] + 1;
        if (kind == STENCIL_DIRICHLET || kind == STENCIL_ROBIN)
            search(field, conductivity, capacity, monotone, side, &found);
    }
    double limit = found.limit;
    int64_t *worst = found.cell;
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
