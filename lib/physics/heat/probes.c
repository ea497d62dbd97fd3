/* Temperatures between cells, and on walls. Ghost cells carry most sides, but not a surface. So a probe beside one
 * reads the last cell, and then goes on towards the wall along the gradient that the surface's loss makes. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "physics/heat/network.h"

enum { CORNERS = 8, RESISTANCE = STENCIL_TERMS, FACTS };
static const char what[] = "the probes";

/* Adds a coefficient's value at a cell of the whole grid, or at the nearest, if that is this part's. */
static void add_own(const stencil_field *field, const stencil_view *view, const int64_t cell[3], double *sum) {
    const stencil_grid *grid = field->grid;
    int64_t at[3];
    for (int axis = 0; axis < 3; axis++) {
        int64_t whole = grid->whole[axis];
        bool wraps = field->sides[axis][0].kind == STENCIL_PERIODIC;
        at[axis] =
            (wraps ? stencil_wrap(cell[axis], whole) : stencil_clamp(cell[axis], 0, whole - 1)) - grid->start[axis];
        if (at[axis] < 0 || at[axis] >= grid->shape[axis])
            return;
        at[axis] += field->interior.begin[axis];
    }
    *sum += stencil_view_get(view, at);
}

/* ---- Placing ---- */

/* One of the cells around a point. Returns its weight. */
static double find_corner(const stencil_position *at, int corner, int64_t cell[3]) {
    double weight = 1;
    for (int axis = 0; axis < 3; axis++) {
        cell[axis] = (int64_t)floor(at->cell[axis]) + (corner >> axis & 1);
        weight *= 1 - fabs(at->cell[axis] - (double)cell[axis]);
    }
    return weight;
}

static bool is_behind_surface(const stencil_field *field, const int64_t cell[3], int axis) {
    return (cell[axis] < 0 && field->sides[axis][0].terms) ||
           (cell[axis] >= field->grid->whole[axis] && field->sides[axis][1].terms);
}

/* `voids` has a flag for each corner. Returns whether the point is in the body or on it. */
static bool place(const stencil_field *field, const double voids[CORNERS], stencil_position *at) {
    const stencil_position given = *at;
    bool outside[CORNERS];
    int64_t cell[3];
    double heaviest[2] = {0};
    int home = 0;
    for (int corner = 0; corner < CORNERS; corner++) {
        double weight = find_corner(&given, corner, cell);
        outside[corner] = weight > 0 && voids[corner] != 0;
        for (int axis = 0; axis < 3; axis++)
            outside[corner] |= weight > 0 && is_behind_surface(field, cell, axis);
        home = !outside[corner] && weight > heaviest[0] ? corner : home;
        heaviest[outside[corner]] = fmax(heaviest[outside[corner]], weight);
    }
    int moved = 0;
    for (int axis = 0; axis < 3; axis++)
        moved |= outside[home ^ 1 << axis] << axis;
    find_corner(&given, home, cell);
    for (int axis = 0; axis < 3; axis++)
        at->beyond[axis] = moved >> axis & 1 ? (float)(2 * (given.cell[axis] - (double)cell[axis])) : 0;
    /* Beside an inner corner, the cell alone is safe. */
    for (int corner = 0; corner < CORNERS; corner++)
        moved |= outside[corner] && !((corner ^ home) & moved) ? 7 : 0;
    for (int axis = 0; axis < 3; axis++)
        at->cell[axis] = moved >> axis & 1 ? (double)cell[axis] : given.cell[axis];
    return heaviest[0] >= (1 - 1e-6) * heaviest[1];
}

static stencil_status find_voids(const stencil_solver *solver, stencil_positions positions, double *voids) {
    stencil_window window;
    STENCIL_TRY(stencil_arrays_open(&solver->arrays, HEAT_HOLLOW, 0, &window));
    for (int64_t n = 0; n < CORNERS * positions.count; n++) {
        int64_t cell[3];
        find_corner(&positions.at[n / CORNERS], (int)(n % CORNERS), cell);
        add_own(solver->model.arrays[HEAT_U].field, &window.view, cell, &voids[n]);
    }
    STENCIL_TRY(stencil_window_close(&window, STENCIL_OK));
    return stencil_team_sum(solver->grid->team, voids, CORNERS * positions.count);
}

stencil_status stencil_heat_place_probes(const stencil_solver *solver, stencil_positions positions) {
    if (!solver->model.surfaces)
        return STENCIL_OK;
    double *voids = stencil_host_allocate(positions.count, CORNERS * sizeof *voids, what);
    stencil_status status = !voids                                          ? STENCIL_NO_MEMORY
                            : stencil_heat_has(&solver->model, HEAT_HOLLOW) ? find_voids(solver, positions, voids)
                                                                            : STENCIL_OK;
    for (int64_t n = 0; n < positions.count && status == STENCIL_OK; n++)
        if (!place(solver->model.arrays[HEAT_U].field, voids + CORNERS * n, &positions.at[n]))
            status = stencil_fail(STENCIL_INVALID, "point %" PRId64 " lies in a void, which has no temperature", n);
    free(voids);
    return status;
}

/* ---- From the last cell to the wall ---- */

/* The cell beyond the surface along an axis. Returns the side of the grid that it lies beyond, or NULL for a void. */
static const stencil_face *find_beyond(const stencil_field *field, const stencil_position *at, int axis,
                                       int64_t cell[3]) {
    for (int other = 0; other < 3; other++)
        cell[other] = stencil_clamp(llround(at->cell[other]), 0, field->grid->whole[other] - 1);
    cell[axis] += at->beyond[axis] > 0 ? 1 : -1;
    return is_behind_surface(field, cell, axis) ? &field->sides[axis][at->beyond[axis] > 0] : NULL;
}

/* Adds this part's share of one of the facts of each probe along an axis. */
static stencil_status find_fact(const stencil_solver *solver, stencil_positions positions, int axis, int fact,
                                double *facts) {
    const stencil_field *field = solver->model.arrays[HEAT_U].field;
    int array = fact == RESISTANCE ? stencil_heat_resistivity(&solver->model, axis) : HEAT_SURFACE;
    stencil_window window = {0};
    for (int64_t n = 0; n < positions.count; n++) {
        int64_t cell[3];
        if (positions.at[n].beyond[axis] == 0 ||
            (find_beyond(field, &positions.at[n], axis, cell) && fact != RESISTANCE))
            continue;
        cell[axis] = fact == RESISTANCE ? llround(positions.at[n].cell[axis]) : cell[axis];
        STENCIL_TRY(window.view.data ? STENCIL_OK
                                     : stencil_arrays_open(&solver->arrays, array, fact % RESISTANCE, &window));
        add_own(field, &window.view, cell, &facts[(3 * n + axis) * FACTS + fact]);
    }
    return stencil_window_close(&window, STENCIL_OK);
}

#define stencil_rows table->rows
#define stencil_knot(row, column) table->at[row][column]

/* `facts` are the probe's, and `u` is its cell's value `step` steps from the solver's next. */
static double go_to_wall(const stencil_solver *solver, const stencil_heat_table *table, const stencil_position *at,
                         const double *facts, int64_t step, double u) {
    STENCIL_ROW_OF(row, u)
    double conducts = table->rows ? stencil_conducts(row, u) : 1;
    double value = u;
    for (int axis = 0; axis < 3; axis++, facts += FACTS) {
        int64_t cell[3];
        if (at->beyond[axis] == 0)
            continue;
        const stencil_face *face = find_beyond(solver->model.arrays[HEAT_U].field, at, axis, cell);
        const double *terms = face ? stencil_face_terms(face, cell) : facts;
        double sample =
            face ? stencil_face_drive(face, step) : stencil_series_at(&solver->series[1], solver->steps + step);
        double behind = stencil_finite_resistance(solver->grid->spacing[axis] / 2 * facts[RESISTANCE] / conducts);
        double wall = stencil_surface_wall(u, behind, terms[STENCIL_LINEAR_TERM], terms[STENCIL_QUARTIC_TERM],
                                           terms[STENCIL_STEADY_TERM] + terms[STENCIL_DRIVEN_TERM] * sample);
        value += fabsf(at->beyond[axis]) * (wall - u);
    }
    return value;
}

/* `samples` has a row for each step, or no data on a part that keeps none. */
static stencil_status finish(const stencil_solver *solver, stencil_positions positions, const stencil_view *samples) {
    stencil_heat_table table = {0};
    STENCIL_TRY(stencil_heat_read_table(solver, &table));
    double *facts = stencil_host_allocate(3 * positions.count, FACTS * sizeof *facts, what);
    stencil_status status = facts ? STENCIL_OK : STENCIL_NO_MEMORY;
    for (int n = 0; n < 3 * FACTS && status == STENCIL_OK; n++)
        status = find_fact(solver, positions, n / FACTS, n % FACTS, facts);
    if (status == STENCIL_OK)
        status = stencil_team_sum(solver->grid->team, facts, 3 * positions.count * FACTS);
    for (int64_t n = 0; status == STENCIL_OK && samples->data && n < samples->shape[0] * positions.count; n++) {
        const int64_t at[3] = {n / positions.count, 0, n % positions.count};
        double value = go_to_wall(solver, &table, &positions.at[at[2]], facts + 3 * at[2] * FACTS, at[0],
                                  stencil_view_get(samples, at));
        stencil_view_store(samples, at, 1, &value);
    }
    free(facts);
    return status;
}

/* The rows of a group's chunk, from one on. */
static stencil_view rows_of(const stencil_receivers *group, int64_t first, int64_t count) {
    int64_t bytes = group->positions.count * (int64_t)stencil_dtype_bytes(group->dtype);
    return stencil_view_dense(group->chunk->rows + first * bytes, group->dtype, 2,
                              (int64_t[]){count, 1, group->positions.count});
}

stencil_status stencil_heat_finish_probes(const stencil_solver *solver, const stencil_receivers *group, int64_t steps) {
    stencil_view samples =
        stencil_team_leads() ? rows_of(group, group->chunk->samples - steps, steps) : (stencil_view){0};
    return finish(solver, group->positions, &samples);
}

/* ---- Reading the network ---- */

/* This part's share of the value at a point. The first part adds the sides' values. */
static double read_share(const stencil_field *field, const stencil_view *u, const stencil_position *at) {
    const stencil_grid *grid = field->grid;
    stencil_spread along[3];
    double sum = 0;
    for (int axis = 0; axis < 3; axis++)
        along[axis] = stencil_spread_point(field, STENCIL_MULTILINEAR, at->cell, axis);
    for (int n = 0; n < along[0].count * along[1].count * along[2].count; n++) {
        int64_t cell[3];
        double weight = stencil_spread_pick(along, n, grid, cell);
        sum += weight != 0 ? weight * stencil_view_get(u, cell) : 0;
    }
    for (int side = 0; side < 6 && (!grid->team || grid->team->part == 0); side++)
        sum += stencil_spread_offset(field, STENCIL_MULTILINEAR, at->cell, 1U << side) *
               stencil_face_drive(&field->sides[side / 2][side % 2], 0);
    return sum;
}

stencil_status stencil_network_sample(stencil_network *network, int vector) {
    stencil_points *points = &network->solver->points;
    stencil_window window;
    if (!points->receivers)
        return STENCIL_OK;
    STENCIL_TRY(stencil_team_agree(network->field->grid->team, stencil_receivers_reserve(points, 1)));
    STENCIL_TRY(stencil_network_lend(network, network->vectors[vector], network->workers.dtype, STENCIL_READ, &window));
    for (stencil_receivers *group = points->receivers; group; group = group->next) {
        group->samples++;
        if (!group->positions.count)
            continue;
        stencil_view row = rows_of(group, group->chunk->samples++, 1);
        for (int64_t n = 0; n < group->positions.count; n++)
            stencil_view_store(&row, (int64_t[]){0, 0, n}, 1,
                               &(double){read_share(network->field, &window.view, &group->positions.at[n])});
    }
    STENCIL_TRY(stencil_window_close(&window, STENCIL_OK));
    return stencil_solver_finish_samples(network->solver, 1);
}

static stencil_status probe(stencil_solver *solver, stencil_positions positions, double *values) {
    stencil_network *network = NULL;
    stencil_window window;
    STENCIL_TRY(stencil_team_compare(solver->grid->team, stencil_positions_hash(positions),
                                     "their probes, which must be those of the whole grid"));
    STENCIL_TRY(stencil_heat_place_probes(solver, positions));
    STENCIL_TRY(stencil_network_open(solver, false, &network));
    STENCIL_TRY(
        stencil_network_lend(network, network->vectors[HEAT_NOW], network->workers.dtype, STENCIL_READ, &window));
    for (int64_t n = 0; n < positions.count; n++)
        values[n] = read_share(network->field, &window.view, &positions.at[n]);
    STENCIL_TRY(stencil_window_close(&window, STENCIL_OK));
    STENCIL_TRY(stencil_team_sum(solver->grid->team, values, positions.count));
    stencil_view row = stencil_view_dense(values, STENCIL_F64, 2, (int64_t[]){1, 1, positions.count});
    return finish(solver, positions, &row);
}

static stencil_status probe_part(stencil_call *call) {
    stencil_solver *solver = call->handle;
    stencil_positions positions = {0};
    double *values = NULL;
    STENCIL_TRY(stencil_heat_begin(solver, call->name));
    stencil_status status = stencil_positions_read(solver->model.arrays[HEAT_U].field, call->options, call->number,
                                                   HEAT_U, "probe", true, &positions);
    if (status == STENCIL_OK)
        values = stencil_host_allocate(positions.count, sizeof *values, what);
    if (status == STENCIL_OK)
        status = values ? probe(solver, positions, values) : STENCIL_NO_MEMORY;
    for (int64_t n = 0; status == STENCIL_OK && stencil_team_leads() && n < positions.count; n++)
        ((double *)call->more)[n] = values[n];
    free(positions.at);
    free(values);
    return status;
}

stencil_status stencil_heat_probe(stencil_solver *solver, int64_t count, const stencil_array *positions,
                                  double *values) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    if (count)
        STENCIL_REQUIRE(values);
    return stencil_team_run(solver->grid->team,
                            (stencil_call){__func__, probe_part, .handle = solver, positions, count, values});
}
