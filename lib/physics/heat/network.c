#include "physics/heat/network.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "field/halo.h"
#include "kernel_files.h"

enum { CELLS_OF_AN_ITEM = 2048 };
/* Float32 resolves the differences between neighbours up to about this contrast times the square of the cells across.
 */
static const double stiffest_for_float32 = 1e11;
static const double seconds_between_reports = 0.05;
static const char what[] = "an implicit solve";

static void release(void *state) {
    stencil_network *network = state;
    stencil_multigrid_release(network->multigrid);
    stencil_workers_release(&network->workers);
    stencil_memory_release(network->plan);
    stencil_memory_release(network->values);
    stencil_memory_release(network->kinds);
    for (int vector = 0; vector < HEAT_VECTORS; vector++)
        stencil_memory_release(network->vectors[vector]);
    free(network);
}

static void count_bytes(const stencil_network *network) {
    stencil_annex *annex = &network->solver->annex;
    annex->bytes = stencil_multigrid_bytes(network->multigrid) +
                   (network->kinds ? (int64_t)stencil_memory_bytes(network->kinds) : 0);
    for (int vector = 0; vector < HEAT_VECTORS; vector++)
        annex->bytes += network->vectors[vector] ? (int64_t)stencil_memory_bytes(network->vectors[vector]) : 0;
}

void stencil_heat_forget_weights(stencil_solver *solver) {
    stencil_network *network = solver->annex.state;
    if (!network)
        return;
    stencil_multigrid_release(network->multigrid);
    network->multigrid = NULL;
    count_bytes(network);
}

stencil_status stencil_heat_begin(stencil_solver *solver, const char *call) {
    STENCIL_TRY(stencil_solver_check_idle(solver, call));
    if (strcmp(solver->model.name, "heat") != 0)
        return stencil_fail(STENCIL_INVALID, "%s is for heat, and this is a %s solver", call, solver->model.name);
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    STENCIL_TRY(stencil_arrays_widen_fields(&solver->arrays));
    return stencil_solver_catch_up(solver);
}

/* ---- Vectors ---- */

stencil_status stencil_network_need(stencil_network *network, int vector) {
    size_t bytes = (size_t)network->layout.length * stencil_dtype_bytes(network->workers.dtype);
    if (network->vectors[vector])
        return STENCIL_OK;
    STENCIL_TRY(stencil_memory_create(network->field->grid->context, bytes, NULL, what, &network->vectors[vector]));
    count_bytes(network);
    return STENCIL_OK;
}

stencil_status stencil_network_lend(const stencil_network *network, stencil_memory *vector, stencil_dtype dtype,
                                    stencil_access access, stencil_window *window) {
    const stencil_store store = {vector, network->layout, .dtype = dtype};
    return stencil_window_open(&store, network->field->grid->ndim, stencil_store_domain(&store), access, window);
}

/* The part's cells, or else the margin on a side, which may be empty. */
static stencil_cells piece_of(const stencil_network *network, int side) {
    const stencil_field *field = network->field;
    const int64_t *size = network->layout.size;
    stencil_cells box = {.end = {size[0], size[1], size[2]}};
    if (side < 0)
        return box;
    int axis = side / 2;
    box.begin[axis] = side % 2 ? size[axis] : -1;
    box.end[axis] = box.begin[axis] + (field->halo[axis][side % 2] || stencil_field_is_periodic(field, axis));
    return box;
}

static stencil_view view_of(const stencil_network *network, void *data, stencil_cells box) {
    int64_t element = (int64_t)stencil_dtype_bytes(network->workers.dtype);
    stencil_view view = {(char *)data + stencil_layout_index(&network->layout, box.begin) * element,
                         .dtype = network->workers.dtype, .ndim = 3};
    stencil_cells_measure(box, view.shape);
    for (int axis = 0; axis < 3; axis++)
        view.stride[axis] = network->layout.pitch[axis] * element;
    return view;
}

/* The cells that are on no free surface. */
static stencil_cells find_live(const stencil_field *field) {
    const stencil_grid *grid = field->grid;
    stencil_cells live;
    for (int axis = 0; axis < 3; axis++) {
        live.begin[axis] = field->sides[axis][0].kind == STENCIL_FREE_SURFACE ? 1 - grid->start[axis] : -1;
        live.end[axis] = field->sides[axis][1].kind == STENCIL_FREE_SURFACE ? grid->whole[axis] - 1 - grid->start[axis]
                                                                            : grid->shape[axis] + 1;
    }
    return live;
}

/* `values` are over the cells that the field covers. */
static void spread(const stencil_network *network, const stencil_view *values, bool pinned, char *data) {
    const stencil_field *field = network->field;
    for (int side = -1; side < 6; side++) {
        stencil_cells box = piece_of(network, side);
        stencil_cells pieces[6];
        int64_t corner[3];
        if (stencil_cells_count(box) == 0)
            continue;
        for (int axis = 0; axis < 3; axis++)
            corner[axis] = stencil_field_nearest(field, axis, field->interior.begin[axis] + box.begin[axis]);
        stencil_view source = stencil_view_part(*values, (int64_t[3]){0}, stencil_cells_move(box, box.begin, corner));
        stencil_view target = view_of(network, data, box);
        stencil_view_copy(&target, &source);
        for (int n = pinned ? stencil_cells_subtract(box, find_live(field), pieces) : 0; n-- > 0;) {
            target = view_of(network, data, pieces[n]);
            stencil_view_copy(&target, &(stencil_view){.dtype = STENCIL_F64, .ndim = 3});
        }
    }
}

stencil_status stencil_network_fill(stencil_network *network, int vector, const stencil_array *values,
                                    const char *name) {
    stencil_window input = {0};
    void *data = NULL;
    STENCIL_TRY(stencil_network_need(network, vector));
    stencil_memory *memory = network->vectors[vector];
    stencil_status status =
        stencil_halo_open_input(network->field, values, 0, name, STENCIL_FINITE, network->workers.dtype, NULL, &input);
    if (status == STENCIL_OK)
        status = stencil_memory_map(memory, 0, stencil_memory_bytes(memory), STENCIL_MODIFY, &data);
    if (status == STENCIL_OK) {
        spread(network, &input.view, vector == HEAT_NOW, data);
        status = stencil_memory_unmap(memory, data);
    }
    return stencil_window_close(&input, status);
}

/* Rounds each value up with the chance that its fraction gives, by one draw for all cells. */
static stencil_status dither(stencil_network *network) {
    int digits = network->field->store.dtype == STENCIL_F16 ? 11 : 24;
    uint64_t hash = (uint64_t)network->solver->steps * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    double draw = ldexp((double)((hash ^ hash >> 32) * UINT64_C(0x94d049bb133111eb) >> 44), -20);
    stencil_window windows[2] = {0};
    stencil_status status = STENCIL_OK;
    for (int n = 0; n < 2 && status == STENCIL_OK; n++)
        status = stencil_network_lend(network, network->vectors[n ? HEAT_CHANGE : HEAT_NOW], network->workers.dtype,
                                      n ? STENCIL_MODIFY : STENCIL_READ, &windows[n]);
    for (int64_t at[3] = {0}, n = 0; status == STENCIL_OK && (n = stencil_view_next(&windows[0].view, at, n));) {
        double values[STENCIL_PIECE];
        stencil_view_load(&windows[0].view, at, n, values);
        for (int64_t i = 0; i < n; i++) {
            double gap = values[i] != 0 ? ldexp(1, (int)stencil_max(ilogb(values[i]), -900) + 1 - digits) : 1;
            values[i] = floor(values[i] / gap + draw) * gap;
        }
        stencil_view_store(&windows[1].view, at, n, values);
    }
    return stencil_window_close(&windows[0], stencil_window_close(&windows[1], status));
}

stencil_status stencil_network_store(stencil_network *network, bool dithered) {
    stencil_window window;
    dithered &= network->field->store.dtype != network->workers.dtype;
    STENCIL_TRY(dithered ? dither(network) : STENCIL_OK);
    STENCIL_TRY(stencil_network_lend(network, network->vectors[dithered ? HEAT_CHANGE : HEAT_NOW],
                                     network->workers.dtype, STENCIL_READ, &window));
    STENCIL_TRY(stencil_window_close(&window, stencil_field_write_own(network->field, &window, "the temperature")));
    STENCIL_TRY(stencil_multigrid_surround(network->multigrid, network->vectors[HEAT_NOW]));
    network->solver->changes++;
    network->version = network->field->values_version;
    network->steps = network->solver->steps;
    return STENCIL_OK;
}

/* ---- Tasks ---- */

/* `weighed` may be NULL, or has the weights and the grounds. */
static stencil_status launch(stencil_network *network, int task, int which, stencil_memory *const weighed[2],
                             double *results) {
    const stencil_solver *solver = network->solver;
    stencil_workers *workers = &network->workers;
    const stencil_multigrid *multigrid = network->multigrid;
    double numbers[HEAT_NUMBERS] = {0};
    stencil_view list = stencil_view_dense(numbers, workers->dtype, 1, (int64_t[]){1, 1, HEAT_NUMBERS});
    stencil_view_store(&list, (int64_t[3]){0}, HEAT_NUMBERS, network->numbers);
    stencil_kernel_pass_long(workers->kernel, task);
    stencil_kernel_pass_long(workers->kernel, which);
    stencil_kernel_pass_long(workers->kernel, network->carried == STENCIL_F32);
    stencil_kernel_pass_value(workers->kernel, numbers, HEAT_NUMBERS * stencil_dtype_bytes(workers->dtype));
    stencil_kernel_pass_memory(workers->kernel, network->plan);
    stencil_kernel_pass_memory(workers->kernel, network->values);
    for (int array = HEAT_RESISTIVITY; array < HEAT_KNOTS; array++)
        stencil_kernel_pass_memory(workers->kernel, stencil_heat_has(&solver->model, array)
                                                        ? solver->arrays.of[array].levels[STENCIL_NOW]
                                                        : NULL);
    for (int vector = 0; vector < HEAT_VECTORS; vector++)
        stencil_kernel_pass_memory(workers->kernel, network->vectors[vector]);
    stencil_kernel_pass_memory(workers->kernel, network->kinds);
    stencil_kernel_pass_memory(workers->kernel, weighed ? weighed[0] : NULL);
    stencil_kernel_pass_memory(workers->kernel, multigrid ? stencil_multigrid_residual(multigrid) : NULL);
    stencil_kernel_pass_memory(workers->kernel, weighed     ? weighed[1]
                                                : multigrid ? stencil_multigrid_ground(multigrid)
                                                            : NULL);
    STENCIL_TRY(stencil_workers_launch(workers, stencil_cells_count(piece_of(network, -1)), CELLS_OF_AN_ITEM));
    return results ? stencil_workers_collect(workers, HEAT_RESULTS, HEAT_SUMS, results) : STENCIL_OK;
}

stencil_status stencil_network_run(stencil_network *network, int task, int which, double *results) {
    STENCIL_TRY(task >= HEAT_GAIN ? stencil_network_need(network, HEAT_CHANGE) : STENCIL_OK);
    return launch(network, task, which, NULL, results);
}

stencil_status stencil_network_balance(stencil_network *network, int task, stencil_balance *balance) {
    double *scale = &network->numbers[HEAT_PER_RESIDUAL];
    double sums[HEAT_RESULTS];
    STENCIL_TRY(stencil_multigrid_surround(network->multigrid,
                                           network->vectors[task == HEAT_BALANCE ? HEAT_NOW : HEAT_CHANGE]));
    for (int tries = 0; tries < 4; tries++) {
        STENCIL_TRY(stencil_network_run(network, task, 0, sums));
        double norm = sqrt(sums[0]);
        *balance =
            (stencil_balance){norm / *scale, sqrt(sums[1]) / *scale, sqrt(sums[2]) / *scale, sqrt(sums[3]) / *scale};
        if (!(norm > 1e7 || (norm > 0 && norm < 1e-5)))
            break;
        *scale /= isinf(norm) ? 1e15 : norm;
    }
    if (isfinite(balance->residual))
        return STENCIL_OK;
    *scale = network->numbers[HEAT_PER_WEIGHT];
    return stencil_fail(STENCIL_NOT_FINITE, "the heat that flows is beyond the range of %s: use other units",
                        stencil_dtype_name(network->workers.dtype));
}

stencil_status stencil_network_solve(stencil_network *network, int total, stencil_solve *solve) {
    double scale = network->numbers[HEAT_PER_RESIDUAL];
    solve->total = network->vectors[total];
    solve->gain = network->numbers[HEAT_PER_WEIGHT] / scale;
    solve->enough *= scale;
    stencil_status status = stencil_multigrid_solve(network->multigrid, solve);
    solve->enough /= scale;
    solve->norm /= scale;
    return status;
}

/* ---- Opening ---- */

static stencil_status create(stencil_solver *solver) {
    const stencil_file *files[] = {&stencil_file_laws,    &stencil_file_tasks,  &stencil_file_faces,
                                   &stencil_file_balance, &stencil_file_survey, NULL};
    stencil_network *network = stencil_host_allocate(1, sizeof *network, what);
    if (!network)
        return STENCIL_NO_MEMORY;
    network->solver = solver;
    network->field = solver->model.arrays[HEAT_U].field;
    network->workers = (stencil_workers){solver->grid, .dtype = stencil_wide_dtype(solver->grid)};
    for (int axis = 0; axis < 3; axis++)
        network->periodic |= (unsigned)(network->field->sides[axis][0].kind == STENCIL_PERIODIC) << axis;
    stencil_status status = stencil_multigrid_lay_out(solver->grid, network->periodic, &network->layout);
    if (status == STENCIL_OK)
        status = stencil_workers_create(
            &network->workers,
            stencil_phrase_format("typedef %s stencil_kept;\n", stencil_dtype_spelling(solver->dtype)).text, files,
            "stencil_heat_task");
    if (status == STENCIL_OK)
        solver->annex = (stencil_annex){network, release, 0};
    else
        release(network);
    return status;
}

/* Returns how many values the table and the sides have. */
static int64_t plan_sides(stencil_network *network, stencil_heat_plan *plan) {
    const stencil_field *field = network->field;
    int64_t count = plan->rows * STENCIL_COLUMNS;
    network->radiates = network->solver->numbers[HEAT_VOIDS_RADIATE] != 0;
    for (int side = 0; side < 6; side++) {
        const stencil_face *face = &field->sides[side / 2][side % 2];
        int64_t width = face->terms ? STENCIL_TERMS : 2;
        int64_t cells = stencil_face_count(field->grid, face);
        bool wall = face->pairs && stencil_cells_count(piece_of(network, side)) == 0;
        plan->walls[side] = !wall ? HEAT_NO_WALL : face->terms ? HEAT_SURFACE_WALL : HEAT_GHOST_WALL;
        plan->outer |= (int64_t)(field->grid->start[side / 2] + side % 2 * field->grid->shape[side / 2] ==
                                 side % 2 * field->grid->whole[side / 2])
                       << side;
        plan->sides[side].origin = count;
        for (int axis = 0; axis < 3; axis++) {
            plan->sides[side].pitch[axis] = width * face->pitch[axis];
            plan->sides[side].origin += width * face->pitch[axis] * field->grid->start[axis];
        }
        for (int64_t n = 0; n < cells && face->terms; n++)
            network->radiates |= face->terms[n * STENCIL_TERMS + STENCIL_QUARTIC_TERM] > 0;
        network->numbers[HEAT_SAMPLES + side] = stencil_face_drive(face, 0);
        count += width * cells;
    }
    return count;
}

static stencil_status send_values(stencil_network *network, const stencil_heat_table *table, int64_t count) {
    const stencil_field *field = network->field;
    size_t element = stencil_dtype_bytes(network->workers.dtype);
    void *values = stencil_host_allocate(count, element, what);
    if (!values)
        return STENCIL_NO_MEMORY;
    stencil_view list = stencil_view_dense(values, network->workers.dtype, 1, (int64_t[]){1, 1, count});
    int64_t at[3] = {0};
    stencil_view_store(&list, at, (int64_t)table->rows * STENCIL_COLUMNS, (const double *)table->at);
    at[2] = (int64_t)table->rows * STENCIL_COLUMNS;
    for (int side = 0; side < 6; side++) {
        const stencil_face *face = &field->sides[side / 2][side % 2];
        int64_t length = stencil_face_count(field->grid, face) * (face->terms ? STENCIL_TERMS : 2);
        if (length)
            stencil_view_store(&list, at, length, face->terms ? face->terms : face->pairs);
        at[2] += length;
    }
    stencil_memory_release(network->values);
    network->values = NULL;
    stencil_status status =
        stencil_memory_create(field->grid->context, (size_t)count * element, values, what, &network->values);
    free(values);
    return status;
}

static stencil_status send_plan(stencil_network *network) {
    const stencil_solver *solver = network->solver;
    stencil_heat_table table = {0};
    STENCIL_TRY(stencil_heat_read_table(solver, &table));
    stencil_heat_plan plan = {network->layout, .live = find_live(network->field), .ndim = solver->grid->ndim,
                              .rows = table.rows};
    for (int array = HEAT_RESISTIVITY; array < HEAT_KNOTS; array++)
        if (stencil_heat_has(&solver->model, array)) {
            plan.arrays[array] = solver->arrays.of[array].layout;
            plan.arrays[array].origin = stencil_layout_index(&plan.arrays[array], network->field->interior.begin);
        }
    STENCIL_TRY(send_values(network, &table, plan_sides(network, &plan)));
    plan.radiates = network->radiates;
    network->nonlinear = network->radiates || table.rows;
    stencil_memory_release(network->plan);
    network->plan = NULL;
    return stencil_memory_create(solver->grid->context, sizeof plan, &plan, what, &network->plan);
}

static void take_numbers(stencil_network *network) {
    const stencil_solver *solver = network->solver;
    const stencil_grid *grid = solver->grid;
    double *numbers = network->numbers;
    numbers[HEAT_SAMPLES + HEAT_POWER] = stencil_series_at(&solver->series[0], solver->steps);
    numbers[HEAT_SAMPLES + HEAT_SWING] = stencil_series_at(&solver->series[1], solver->steps);
    for (int axis = 0; axis < 3; axis++) {
        numbers[HEAT_ASPECTS + axis] = stencil_grid_aspect(grid, axis);
        numbers[HEAT_SPACINGS + axis] = grid->spacing[axis];
    }
    numbers[HEAT_AREA] = grid->least_spacing * grid->least_spacing;
    numbers[HEAT_DT] = solver->dt;
    numbers[HEAT_FLOWS] = numbers[HEAT_DAMPING] = 1;
    numbers[HEAT_MASS] = 0;
    numbers[HEAT_PER_RESIDUAL] = numbers[HEAT_PER_WEIGHT];
}

/* The weights are for a largest of about 1. Most units are near enough to that for one pass to do. */
static stencil_status weigh(stencil_network *network, stencil_memory *const weighed[2]) {
    const int64_t *whole = network->field->grid->whole;
    double longest = (double)stencil_max(stencil_max(whole[0], whole[1]), whole[2]);
    double *numbers = network->numbers;
    double found[HEAT_RESULTS];
    numbers[HEAT_PER_WEIGHT] = 1;
    STENCIL_TRY(launch(network, HEAT_WEIGH, 0, weighed, found));
    double largest = found[HEAT_SUMS];
    if (largest > 1e6 || (largest > 0 && largest < 1e-6)) {
        numbers[HEAT_PER_WEIGHT] = 1 / largest;
        STENCIL_TRY(launch(network, HEAT_WEIGH, 0, weighed, NULL));
    }
    numbers[HEAT_PER_RESIDUAL] = numbers[HEAT_PER_WEIGHT];
    bool stiff = largest * found[HEAT_SUMS + 1] * longest * longest > stiffest_for_float32;
    network->carried = stiff || stencil_multigrid_is_tiny(network->field->grid) ? network->workers.dtype : STENCIL_F32;
    return STENCIL_OK;
}

static stencil_status build(stencil_network *network) {
    const stencil_grid *grid = network->field->grid;
    const size_t bytes[] = {3 * sizeof(float), sizeof(float), sizeof(uint16_t)};
    stencil_memory *made[3] = {0};
    stencil_status status = STENCIL_OK;
    for (int n = 0; n < 3 && status == STENCIL_OK; n++)
        status = stencil_memory_create(grid->context, bytes[n] * (size_t)network->layout.length, NULL, what, &made[n]);
    stencil_memory_release(network->kinds);
    network->kinds = made[2];
    if (status == STENCIL_OK)
        status = weigh(network, made);
    if (status == STENCIL_OK)
        status =
            stencil_multigrid_create(grid, network->periodic, made[0], made[1], network->carried, &network->multigrid);
    stencil_memory_release(made[0]);
    stencil_memory_release(made[1]);
    count_bytes(network);
    return status;
}

stencil_status stencil_network_open(stencil_solver *solver, bool solving, stencil_network **network) {
    const stencil_team *team = solver->grid->team;
    STENCIL_TRY(stencil_team_compare(team, stencil_wide_dtype(solver->grid), "whether their devices have float64"));
    STENCIL_TRY(solver->annex.state ? STENCIL_OK : create(solver));
    stencil_network *own = *network = solver->annex.state;
    double stale = solving || own->version != own->field->values_version || own->steps != solver->steps;
    take_numbers(own);
    STENCIL_TRY(send_plan(own));
    STENCIL_TRY(stencil_team_maximum(team, &stale, 1));
    if (stale != 0) {
        own->version = 0;
        STENCIL_TRY(stencil_network_fill(own, HEAT_NOW, &(stencil_array){sizeof(stencil_array), .field = own->field},
                                         "the field"));
    }
    return solving && !own->multigrid ? build(own) : STENCIL_OK;
}

/* ---- Progress ---- */

stencil_status stencil_reporter_due(const stencil_reporter *reporter, const stencil_grid *grid, bool *due) {
    double late = reporter->progress && stencil_host_seconds() - reporter->reported >= seconds_between_reports;
    STENCIL_TRY(stencil_team_maximum(grid->team, &late, 1));
    *due = late != 0;
    return STENCIL_OK;
}

stencil_status stencil_reporter_tell(stencil_reporter *reporter, const stencil_grid *grid, int64_t done,
                                     int64_t total) {
    stencil_status status = stencil_team_report(grid->team, reporter->progress, reporter->user, done, total);
    reporter->reported = stencil_host_seconds();
    return status;
}
