/* The forces and torques on a fluid's obstacles, between steps. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/host.h"
#include "physics/fluid/fluid.h"

typedef struct {
    const stencil_contact_run *runs;
    double (*sums)[6]; /* For each body, the force and its moment. */
} totals;

static void add_run(void *total, int64_t number, const double *row) {
    const totals *t = total;
    for (int n = 0; n < 6 && t->runs; n++)
        t->sums[t->runs[number].body][n] += row[n];
}

/* Adds up what the contacts gave the solid cells of a box of the grid. */
static stencil_status sum_impacts(stencil_solver *solver, const stencil_contacts *contacts, stencil_cells cells,
                                  double (*sums)[6]) {
    const stencil_field *field = solver->model.arrays[FLUID_LINKS].field;
    stencil_dtype wide = stencil_context_traits(solver->grid->context)->float64 ? STENCIL_F64 : STENCIL_F32;
    stencil_cells domain = solver->model.regions[0].box;
    int curves = stencil_fluid_curves(&solver->model);
    stencil_picked picked;
    for (int axis = 0; axis < 3; axis++) {
        picked.at[axis] = stencil_field_offset(field, axis) - cells.begin[axis];
        picked.size[axis] = cells.end[axis] - cells.begin[axis];
        picked.period[axis] = stencil_fluid_period(field, axis);
    }
    const int64_t shape[] = {stencil_max(contacts->run_count, 1), 1, 6};
    stencil_fluid_sums room;
    STENCIL_TRY(stencil_fluid_prepare_sums(solver, FLUID_IMPACTS, stencil_view_dense(NULL, wide, 2, shape), &room));
    stencil_kernel *kernel = stencil_fluid_begin(solver, FLUID_IMPACTS, domain);
    stencil_kernel_pass_memory(kernel, curves ? solver->arrays.of[curves].levels[STENCIL_NOW] : NULL);
    for (int array = FLUID_LAG; array <= FLUID_EDDY; array++)
        stencil_fluid_pass_store(kernel, stencil_arrays_level(&solver->arrays, array, STENCIL_NOW), domain);
    stencil_kernel_pass_value(kernel, &picked, sizeof picked);
    stencil_kernel_pass_memory(kernel, contacts->list_memory);
    stencil_kernel_pass_memory(kernel, contacts->runs_memory);
    stencil_kernel_pass_long(kernel, contacts->run_count);
    return stencil_fluid_sum(kernel, room, add_run, &(totals){contacts->run_count ? contacts->runs : NULL, sums});
}

stencil_status stencil_fluid_rehearse_loads(stencil_solver *solver) {
    return sum_impacts(solver, &(stencil_contacts){0}, (stencil_cells){0}, NULL);
}

/* Gives new memory with a row for each body, from 0 on. Free it even after a failure. */
static stencil_status measure(stencil_solver *solver, const stencil_box *box, const char *call, double (**sums)[6]) {
    stencil_cells cells;
    if (solver && solver->model.arrays[FLUID_LINKS].field->recording)
        return stencil_fail(STENCIL_INVALID, "the solver is running ahead of its snapshots, so the force would be that "
                                             "of a later step: alternate step and read instead, or record the forces");
    STENCIL_TRY(stencil_fluid_check(solver, call));
    const stencil_grid *grid = solver->grid;
    int64_t rows = stencil_fluid_own(solver)->copies.bodies + 1;
    STENCIL_TRY(stencil_context_finish(grid->context));
    STENCIL_TRY(stencil_grid_read_box(grid, box, &cells));
    STENCIL_TRY(stencil_team_compare(grid->team, stencil_hash_words(STENCIL_HASH_START, (const int64_t *)&cells, 6),
                                     "the box for the force"));
    STENCIL_TRY(stencil_contacts_need(solver));
    STENCIL_TRY(stencil_fluid_curves(&solver->model) ? stencil_solver_fill_margins(solver, 1, true) : STENCIL_OK);
    if (!(*sums = stencil_host_allocate(rows, sizeof **sums, "the bodies")))
        return STENCIL_NO_MEMORY;
    STENCIL_TRY(sum_impacts(solver, &stencil_fluid_own(solver)->contacts, cells, *sums));
    return stencil_team_sum(grid->team, **sums, 6 * rows);
}

static stencil_status get_force_part(stencil_call *call) {
    double unwanted[STENCIL_MAX_AXES];
    return stencil_fluid_get_force(call->handle, call->options, stencil_team_leads() ? call->more : unwanted);
}

stencil_status stencil_fluid_get_force(stencil_solver *solver, const stencil_box *box, double force[STENCIL_MAX_AXES]) {
    STENCIL_ENTER();
    double(*sums)[6] = NULL;
    STENCIL_REQUIRE(force);
    STENCIL_ON_EACH_PART(solver, get_force_part, box, .more = force);
    stencil_status status = measure(solver, box, __func__, &sums);
    for (int outer = 0; outer < STENCIL_MAX_AXES && status == STENCIL_OK; outer++) {
        force[outer] = 0;
        for (int64_t body = 0; body <= stencil_fluid_own(solver)->copies.bodies && outer < solver->grid->ndim; body++)
            force[outer] += stencil_contacts_load(solver, body, outer, sums[body]);
    }
    free(sums);
    return status;
}

stencil_status stencil_fluid_count_bodies(const stencil_solver *solver, int64_t *count) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(count);
    STENCIL_TRY(stencil_fluid_check_kind(solver, __func__));
    *count = stencil_fluid_own(solver)->copies.bodies;
    return STENCIL_OK;
}

static stencil_status get_loads_part(stencil_call *call) {
    double *const *results = stencil_team_leads() ? call->more : (double *[3]){0};
    return stencil_fluid_get_loads(call->handle, call->number, results[0], results[1], results[2]);
}

static void report_body(const stencil_solver *solver, int64_t row, const double sums[6], double *const results[3]) {
    const stencil_grid *grid = solver->grid;
    int turns = stencil_fluid_load_count(grid->ndim) - grid->ndim;
    for (int outer = 0; outer < grid->ndim; outer++) {
        int axis = stencil_axis_inner(grid->ndim, outer);
        if (results[0])
            results[0][row * grid->ndim + outer] = stencil_contacts_load(solver, row + 1, outer, sums);
        if (results[1] && outer < turns)
            results[1][row * turns + outer] = stencil_contacts_load(solver, row + 1, grid->ndim + outer, sums);
        if (results[2])
            results[2][row * grid->ndim + outer] =
                grid->origin[axis] + stencil_fluid_own(solver)->contacts.centres[row + 1][axis] * grid->spacing[axis];
    }
}

stencil_status stencil_fluid_get_loads(stencil_solver *solver, int64_t count, double *forces, double *torques,
                                       double *centres) {
    STENCIL_ENTER();
    double *results[] = {forces, torques, centres};
    double(*sums)[6] = NULL;
    STENCIL_ON_EACH_PART(solver, get_loads_part, .number = count, .more = results);
    stencil_status status = measure(solver, NULL, __func__, &sums);
    if (status == STENCIL_OK && count != stencil_fluid_own(solver)->copies.bodies)
        status = stencil_fail(STENCIL_INVALID, "the fluid has %" PRId64 " bodies, not %" PRId64,
                              stencil_fluid_own(solver)->copies.bodies, count);
    for (int64_t row = 0; row < count && status == STENCIL_OK; row++)
        report_body(solver, row, sums[row + 1], results);
    free(sums);
    return status;
}
