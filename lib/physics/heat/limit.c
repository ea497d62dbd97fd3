/* The stability limit of heat's explicit steps. */
#include <math.h>

#include "base/error.h"
#include "physics/heat/heat.h"

/* A property over the cells that a field covers: the view's values times `scale`, or if it is `inverted`, that over
 * them.
 */
typedef struct {
    const stencil_view *view; /* NULL for zeros. */
    double scale;
    bool inverted;
} property;

typedef struct {
    const stencil_field *field;
    property of[HEAT_SURFACE]; /* By the array that holds each. */
    const double *numbers;
    bool monotone;
    bool masked; /* Whether held and void cells are passed over. */
    double limit;
    int64_t cell[3]; /* That has it. */
} search;

static void load(property p, const int64_t at[3], int64_t count, double *values) {
    stencil_view_load(p.view ? p.view : &(stencil_view){0}, at, count, values);
    for (int64_t i = 0; p.view && i < count; i++)
        values[i] = p.inverted ? p.scale / values[i] : p.scale * values[i];
}

/* The values of `count` cells' neighbours, one cell along an axis. */
static void load_neighbours(const stencil_field *field, property p, const int64_t at[3], int side, int64_t count,
                            double *values) {
    int axis = side / 2;
    int step = side % 2 ? 1 : -1;
    int64_t from[3] = {at[0], at[1], at[2]};
    /* Along a row, only the neighbour at one end can lie outside the grid. */
    int64_t end = axis == 2 && step > 0 ? count - 1 : 0;
    from[axis] = stencil_field_nearest(field, axis, at[axis] + end + step);
    load(p, from, axis == 2 ? 1 : count, values + end);
    if (axis == 2 && count > 1) {
        from[2] = at[2] + (step > 0);
        load(p, from, count - 1, values + (step < 0));
    }
}

/* How many neighbours a surface draws like, behind half a cell. */
static double surface_draw(double transfer, double conductivity, double spacing) {
    return transfer > 0 ? 2 / (1 + 2 * conductivity / spacing / transfer) : 0;
}

/* A ghost cell that falls as its mirror image rises draws on that cell more than a neighbour does: twice as much at a
 * Dirichlet wall. `at` counts from the part's first cell. */
static double draw(const stencil_grid *grid, const stencil_face *face, int axis, const int64_t at[3],
                   double conductivity) {
    int64_t cell[3] = {grid->start[0] + at[0], grid->start[1] + at[1], grid->start[2] + at[2]};
    if (face->terms)
        return fmax(
            surface_draw(stencil_face_terms(face, cell)[STENCIL_LINEAR_TERM], conductivity, grid->spacing[axis]), 1);
    return face->kind == STENCIL_DIRICHLET || face->kind == STENCIL_ROBIN
               ? fmax(1 - stencil_face_pair(face, cell)[0], 1)
               : 1;
}

/* For each of `count` cells, adds k / h^2 of one face. That to a void counts as the cell's own material would. */
static void add_face(const search *s, int side, const int64_t at[3], int64_t count, double *sums) {
    const stencil_field *field = s->field;
    const int64_t *first = field->interior.begin;
    int axis = side / 2;
    double spacing = field->grid->spacing[axis];
    property conductivity =
        s->of[axis < 2 && s->of[HEAT_RESISTIVITY_0 + axis].view ? HEAT_RESISTIVITY_0 + axis : HEAT_RESISTIVITY];
    double own[STENCIL_PIECE];
    double other[STENCIL_PIECE];
    double voids[STENCIL_PIECE];
    load(conductivity, at, count, own);
    load_neighbours(field, conductivity, at, side, count, other);
    bool hollow = s->of[HEAT_HOLLOW].view;
    if (hollow)
        load_neighbours(field, s->of[HEAT_HOLLOW], at, side, count, voids);
    for (int64_t i = 0; i < count; i++) {
        double mean = own[i] > 0 && other[i] > 0 ? own[i] * (2 * other[i] / (own[i] + other[i])) : 0;
        int64_t own_cell[3] = {at[0] - first[0], at[1] - first[1], at[2] + i - first[2]};
        if (hollow && voids[i] != 0)
            mean = own[i] * (s->monotone ? fmax(surface_draw(s->numbers[HEAT_MOST_TRANSFER], own[i], spacing), 1) : 1);
        if (s->monotone && own_cell[axis] == (side % 2 ? field->grid->shape[axis] - 1 : 0))
            mean *= draw(field->grid, &field->faces[axis][side % 2], axis, own_cell, own[i]);
        sums[i] += mean / (spacing * spacing);
    }
}

/* `box` counts from the part's first cell. */
static void search_box(search *s, stencil_cells box) {
    const stencil_field *field = s->field;
    int64_t shape[3];
    stencil_cells_measure(box, shape);
    stencil_view cells = stencil_view_dense(NULL, STENCIL_F64, field->grid->ndim, shape);
    for (int64_t own[3] = {0}, n = 0; (n = stencil_view_next(&cells, own, n));) {
        enum { SUMS, CAPACITIES, EXCHANGES, HELD, VOIDS, ROWS };
        double rows[ROWS][STENCIL_PIECE];
        const int arrays[] = {[CAPACITIES] = HEAT_RATE, HEAT_EXCHANGE, HEAT_MASK, HEAT_HOLLOW};
        int64_t at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = field->interior.begin[axis] + box.begin[axis] + own[axis];
        load((property){0}, at, n, rows[SUMS]);
        for (int side = 0; side < 6; side++)
            if (stencil_grid_has_axis(field->grid, side / 2))
                add_face(s, side, at, n, rows[SUMS]);
        for (int row = CAPACITIES; row < ROWS; row++)
            load(s->of[arrays[row]], at, n, rows[row]);
        for (int64_t i = 0; i < n; i++) {
            double sum = rows[SUMS][i] + rows[EXCHANGES][i] / (s->monotone ? 1 : 2);
            double limit = rows[CAPACITIES][i] > 0 ? rows[CAPACITIES][i] / sum : 0;
            bool fixed = rows[HELD][i] != 0 || rows[VOIDS][i] != 0;
            if (limit < s->limit && (!fixed || (!s->masked && limit > 0))) {
                s->limit = limit;
                for (int axis = 0; axis < 3; axis++)
                    s->cell[axis] = at[axis] + (axis == 2 ? i : 0);
            }
        }
    }
}

/* In one material, only the cells at the sides differ. */
static void search_grid(search *s, bool uniform) {
    const stencil_grid *grid = s->field->grid;
    stencil_cells all = {.end = {grid->shape[0], grid->shape[1], grid->shape[2]}};
    search_box(s, uniform ? (stencil_cells){.end = {1, 1, 1}} : all);
    for (int i = 0; i < 6 && uniform && s->monotone; i++) {
        const stencil_face *face = &s->field->faces[i / 2][i % 2];
        stencil_cells side = all;
        side.begin[i / 2] = i % 2 ? all.end[i / 2] - 1 : 0;
        side.end[i / 2] = side.begin[i / 2] + 1;
        if (face->kind == STENCIL_DIRICHLET || face->kind == STENCIL_ROBIN || face->terms)
            search_box(s, side);
    }
}

static stencil_status settle(search *s, double *dt) {
    const stencil_grid *grid = s->field->grid;
    const int64_t *first = s->field->interior.begin;
    bool uniform = true;
    double least = -INFINITY;
    for (int array = HEAT_RESISTIVITY; array < HEAT_SURFACE; array++)
        uniform &= !s->of[array].view || !s->of[array].view->data;
    /* A body that is all held still needs a default. */
    for (int tries = 0; tries < 1 + (*dt == 0) && isinf(least); tries++) {
        s->masked = tries == 0;
        search_grid(s, uniform);
        least = -s->limit;
        STENCIL_TRY(stencil_team_maximum(grid->team, &least, 1));
    }
    double k = 0;
    double c = 0;
    load(s->of[HEAT_RESISTIVITY], s->cell, 1, &k);
    load(s->of[HEAT_RATE], s->cell, 1, &c);
    for (int axis = 0; axis < 3; axis++)
        s->cell[axis] += grid->start[axis] - first[axis];
    stencil_phrase where = stencil_phrase_format(" at %s", stencil_phrase_axes(grid->ndim, s->cell).text);
    stencil_phrase cause =
        stencil_phrase_format("diffusivity %g%s and spacing %g", k / c, uniform ? "" : where.text, grid->least_spacing);
    /* Only the part with the least limit can say where that is. */
    stencil_status status =
        s->limit == 0 && c == 0
            ? stencil_fail(STENCIL_INVALID, "capacity is 0%s, which is neither held nor void", where.text)
            : stencil_solver_settle_dt(-least, cause.text, dt);
    return stencil_team_agree(grid->team, s->limit == -least ? status : STENCIL_OK);
}

stencil_status stencil_heat_settle_dt(const stencil_field *field, const stencil_heat_inputs *in,
                                      const stencil_solver *solver, const double *numbers, bool monotone, double *dt) {
    static const int arrays[] = {HEAT_RESISTIVITY, HEAT_RESISTIVITY_0, HEAT_RESISTIVITY_1, HEAT_RATE,
                                 HEAT_MASK,        HEAT_HOLLOW,        HEAT_EXCHANGE};
    const int64_t *first = field->interior.begin;
    double area = field->grid->least_spacing * field->grid->least_spacing;
    search s = {field, .numbers = numbers, .monotone = monotone, .limit = INFINITY,
                .cell = {first[0], first[1], first[2]}};
    stencil_window kept[HEAT_SURFACE] = {0};
    stencil_status status = STENCIL_OK;
    for (size_t n = 0; n < sizeof arrays / sizeof *arrays && status == STENCIL_OK; n++) {
        int array = arrays[n];
        int input = stencil_heat_array_input(in, solver ? &solver->model : NULL, field->grid->ndim, array);
        bool conducts = n < 3;
        property *p = &s.of[array];
        p->scale = conducts ? numbers[HEAT_MOST_CONDUCTS] : array == HEAT_RATE ? numbers[HEAT_LEAST_HOLDS] : 1;
        if (input >= 0) {
            p->view = &in->windows[input].view;
        } else if (solver && stencil_heat_has(&solver->model, array)) {
            status = stencil_arrays_open(&solver->arrays, array, 0, &kept[array]);
            p->view = &kept[array].view;
            p->inverted = conducts || array == HEAT_RATE;
            p->scale *= array == HEAT_RATE ? solver->dt / area : array == HEAT_EXCHANGE ? 1 / area : 1;
        }
    }
    if (status == STENCIL_OK)
        status = settle(&s, dt);
    for (int array = 0; array < HEAT_SURFACE; array++)
        status = stencil_window_close(&kept[array], status);
    return status;
}
