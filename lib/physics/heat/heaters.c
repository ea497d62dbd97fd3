/* Sources over the grid with powers of their own. Each is a group of points on the cells that it heats, all in one
 * line.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "field/input.h"
#include "physics/heat/heat.h"

static const char what[] = "a heater";

/* Counts the part's cells that are heated. Given `pairs`, it also lists their numbers in the whole grid and their
 * values. */
static int64_t list_cells(const stencil_grid *grid, const stencil_view *source, double *pairs) {
    int64_t count = 0;
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(source, at, n));) {
        int64_t row = (grid->start[0] + at[0]) * grid->whole[1] + grid->start[1] + at[1];
        double values[STENCIL_PIECE];
        stencil_view_load(source, at, n, values);
        for (int64_t i = 0; i < n; count += values[i++] != 0)
            if (pairs && values[i] != 0) {
                pairs[2 * count] = (double)(row * grid->whole[2] + grid->start[2] + at[2] + i);
                pairs[2 * count + 1] = values[i];
            }
    }
    return count;
}

static int compare_pairs(const void *first, const void *second) {
    return (*(const double *)first > *(const double *)second) - (*(const double *)first < *(const double *)second);
}

/* Those of all the parts, in order. There is at least one. Free them even after a failure. */
static stencil_status gather(const stencil_grid *grid, const stencil_view *source, double **pairs, int64_t *count) {
    int64_t parts = grid->team ? grid->team->count : 1;
    int64_t own = grid->team ? grid->team->part : 0;
    int64_t before = 0;
    double *counts = stencil_host_allocate(parts, sizeof *counts, what);
    if (!counts)
        return STENCIL_NO_MEMORY;
    counts[own] = (double)list_cells(grid, source, NULL);
    stencil_status status = stencil_team_sum(grid->team, counts, parts);
    for (int64_t part = 0; part < parts; part++) {
        before += part < own ? (int64_t)counts[part] : 0;
        *count += (int64_t)counts[part];
    }
    free(counts);
    STENCIL_TRY(status);
    *count = stencil_max(*count, 1);
    if (!(*pairs = stencil_host_allocate(*count, 2 * sizeof **pairs, what)))
        return STENCIL_NO_MEMORY;
    list_cells(grid, source, *pairs + 2 * before);
    STENCIL_TRY(stencil_team_sum(grid->team, *pairs, 2 * *count));
    qsort(*pairs, (size_t)*count, 2 * sizeof **pairs, compare_pairs);
    return STENCIL_OK;
}

/* Free them even after a failure. */
static stencil_status read_points(const stencil_solver *solver, const stencil_array *source,
                                  stencil_positions *positions) {
    static const char name[] = "the heater's source";
    const stencil_grid *grid = solver->grid;
    stencil_window window;
    double *pairs = NULL;
    int64_t count = 0;
    STENCIL_TRY(stencil_input_open_part(grid, NULL, source, 0, name, &window));
    stencil_status status = stencil_view_check(&window.view, name, STENCIL_FINITE, solver->dtype, NULL);
    status = stencil_window_close(&window, status == STENCIL_OK ? gather(grid, &window.view, &pairs, &count) : status);
    if (status == STENCIL_OK)
        *positions = (stencil_positions){1, stencil_host_allocate(count, sizeof *positions->at, what), count - 1};
    for (int64_t n = 0; n < count && pairs && positions->at; n++) {
        stencil_position *at = &positions->at[n];
        *at = (stencil_position){.joined = n > 0, .weight = pairs[2 * n + 1]};
        for (int64_t axis = 2, rest = (int64_t)pairs[2 * n]; axis >= 0; rest /= grid->whole[axis--]) {
            at->cell[axis] = (double)(rest % grid->whole[axis]);
            at->weight *= stencil_grid_has_axis(grid, (int)axis) ? grid->spacing[axis] : 1;
        }
    }
    free(pairs);
    return status == STENCIL_OK && !positions->at ? STENCIL_NO_MEMORY : status;
}

/* A number is one sample that holds. Free the values even after a failure. */
static stencil_status read_power(const stencil_solver *solver, const stencil_array *power, stencil_series *series) {
    STENCIL_TRY(stencil_series_read(power ? power : STENCIL_NUMBER(1), "the heater's power", solver->dtype, series));
    series->holds = series->count < 0;
    series->count = llabs(series->count);
    return stencil_team_compare(solver->grid->team,
                                stencil_hash_reals(series->holds, series->values, (size_t)series->count),
                                "the heater's power, which is that of the whole grid");
}

static stencil_status add_part(stencil_call *call) {
    stencil_solver *solver = call->handle;
    const stencil_array *const *inputs = call->options;
    stencil_positions positions = {0};
    stencil_series power = {0};
    STENCIL_TRY(stencil_heat_begin(solver, call->name));
    if (stencil_solver_is_half(solver))
        return stencil_fail(STENCIL_INVALID, "float16 heat takes one source and no heaters: use float32");
    stencil_status status = read_points(solver, inputs[0], &positions);
    if (status == STENCIL_OK)
        status = read_power(solver, inputs[1], &power);
    if (status == STENCIL_OK)
        status = stencil_sources_attach(&solver->points, positions, HEAT_U, power.count, power.values, solver->steps);
    else
        free(power.values);
    free(positions.at);
    STENCIL_TRY(status);
    solver->points.sources->holds = power.holds;
    solver->disturbed = true;
    if (stencil_team_leads())
        *(int64_t *)call->more = solver->points.sources->serial;
    return STENCIL_OK;
}

stencil_status stencil_heat_add_heater(stencil_solver *solver, const stencil_array *source, const stencil_array *power,
                                       int64_t *number) {
    STENCIL_ENTER();
    const stencil_array *inputs[] = {source, power};
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(source);
    STENCIL_REQUIRE(number);
    return stencil_team_run(solver->grid->team,
                            (stencil_call){__func__, add_part, .handle = solver, inputs, .more = number});
}

static stencil_status set_part(stencil_call *call) {
    stencil_solver *solver = call->handle;
    stencil_series power = {0};
    STENCIL_TRY(stencil_heat_begin(solver, call->name));
    stencil_sources *group = solver->points.sources;
    while (group && group->serial != call->number)
        group = group->next;
    if (!group || group->positions.count != 1 || group->signals.wavelets || stencil_solver_is_half(solver))
        return stencil_fail(STENCIL_INVALID, "the solver has no heater %" PRId64 ": its sources may have been cleared",
                            call->number);
    stencil_status status = read_power(solver, call->options, &power);
    free(status == STENCIL_OK ? group->wavelets : power.values);
    STENCIL_TRY(status);
    group->wavelets = power.values;
    group->samples = power.count;
    group->holds = power.holds;
    group->first_step = solver->steps;
    group->phase = 0;
    solver->disturbed = true;
    return STENCIL_OK;
}

stencil_status stencil_heat_set_heater(stencil_solver *solver, int64_t number, const stencil_array *power) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    return stencil_team_run(solver->grid->team, (stencil_call){__func__, set_part, .handle = solver, power, number});
}
