/* The caller's sources and receivers, checked and given to a solver. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"
#include "field/input.h"
#include "solver/solver.h"

/* Makes the kernels add sources to a field, or else record it. A field that takes sources after a stage that reads it
 * at neighbours can no longer be in place. */
static stencil_status admit_points(stencil_solver *solver, int array, bool sources) {
    stencil_model *model = &solver->model;
    stencil_array_spec *spec = &model->arrays[array];
    if (sources ? spec->sourced : spec->recorded)
        return STENCIL_OK;
    stencil_model *before = stencil_host_copy(model, 1, sizeof *model, "the solver");
    if (!before)
        return STENCIL_NO_MEMORY;
    if (sources)
        stencil_model_add_sourced(model, array);
    spec->recorded |= !sources;
    stencil_status status = stencil_model_derive(model);
    status = stencil_team_agree(solver->grid->team,
                                status == STENCIL_OK ? stencil_arrays_allocate(&solver->arrays) : status);
    if (status != STENCIL_OK)
        *model = *before;
    free(before);
    solver->arrays.of[array].walled = solver->program.current = false;
    return status;
}

static stencil_status read_sources(stencil_solver *solver, const stencil_source_options *options,
                                   stencil_sources *sources) {
    stencil_view copy;
    STENCIL_TRY(stencil_model_find_field(&solver->model, options->field, "the sources", &sources->array));
    const stencil_array_spec *spec = &solver->model.arrays[sources->array];
    if (!stencil_model_live_levels(&solver->model, sources->array))
        return stencil_fail(STENCIL_INVALID,
                            "the field %s is only read, so it takes no sources: assign %s_next in the code", spec->name,
                            spec->name);
    if (stencil_dtype_is_integer(spec->dtype))
        return stencil_fail(STENCIL_INVALID, "the field %s is %s, and sources need a field of reals", spec->name,
                            stencil_dtype_name(spec->dtype));
    STENCIL_TRY(stencil_positions_read(solver->grid, options->positions, options->count, sources->array, "source",
                                       &sources->positions));
    if (options->samples < 0 || (options->samples > 0 && options->count > 0 && !options->wavelets))
        return stencil_fail(STENCIL_INVALID, "the wavelets have %" PRId64 " samples%s", options->samples,
                            options->samples < 0 ? "" : ", but are NULL");
    STENCIL_TRY(stencil_input_copy(options->wavelets, 0, "the array of wavelets", 2,
                                   (int64_t[]){options->count, 1, options->samples}, solver->dtype, false, &copy));
    sources->wavelets = (double *)copy.data;
    sources->samples = options->samples;
    sources->first_step = solver->steps;
    STENCIL_TRY(solver->model.hooks.check_sources ? solver->model.hooks.check_sources(solver, sources) : STENCIL_OK);
    if (!solver->grid->team)
        return STENCIL_OK;
    uint64_t hash = stencil_hash_word(stencil_positions_hash(sources->positions), (uint64_t)sources->array);
    return stencil_team_compare(
        solver->grid->team, stencil_hash_reals(hash, sources->wavelets, (size_t)(options->count * options->samples)),
        "their sources, which must be those of the whole grid");
}

static stencil_status add_sources_part(stencil_call *call) {
    return stencil_solver_add_sources(call->handle, call->options);
}

stencil_status stencil_solver_add_sources(stencil_solver *solver, const stencil_source_options *options) {
    STENCIL_ENTER();
    stencil_source_options given;
    stencil_sources sources = {0};
    STENCIL_ON_EACH_PART(solver, add_sources_part, options);
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    STENCIL_REQUIRE(options);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_source_options"));
    stencil_status status = read_sources(solver, &given, &sources);
    if (status == STENCIL_OK)
        status = admit_points(solver, sources.array, true);
    if (status == STENCIL_OK)
        status = stencil_sources_attach(&solver->points, sources.positions, sources.array, sources.samples,
                                        sources.wavelets, solver->steps);
    else
        free(sources.wavelets);
    free(sources.positions.at);
    solver->disturbed |= status == STENCIL_OK;
    return status;
}

static stencil_status clear_part(stencil_call *call) { return stencil_solver_clear_sources(call->handle); }

stencil_status stencil_solver_clear_sources(stencil_solver *solver) {
    STENCIL_ENTER();
    STENCIL_ON_EACH_PART(solver, clear_part, .number = 0);
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    STENCIL_TRY(stencil_team_agree(solver->grid->team, STENCIL_OK));
    stencil_sources_release(&solver->points);
    return STENCIL_OK;
}

/* The caller gets the first part's handle. */
static stencil_status add_receivers_part(stencil_call *call) {
    stencil_receivers *unwanted = NULL;
    stencil_status status =
        stencil_solver_add_receivers(call->handle, call->options, stencil_team_leads() ? call->more : &unwanted);
    stencil_receivers_release(unwanted);
    return status;
}

stencil_status stencil_solver_add_receivers(stencil_solver *solver, const stencil_receiver_options *options,
                                            stencil_receivers **receivers) {
    STENCIL_ENTER();
    stencil_receiver_options given;
    stencil_positions positions = {0};
    int array = 0;
    STENCIL_ON_EACH_PART(solver, add_receivers_part, options, .more = receivers);
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    STENCIL_REQUIRE(options);
    STENCIL_REQUIRE(receivers);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_receiver_options"));
    STENCIL_TRY(stencil_model_find_field(&solver->model, given.field, "the receivers", &array));
    stencil_status status =
        stencil_positions_read(solver->grid, given.positions, given.count, array, "receiver", &positions);
    if (status == STENCIL_OK)
        status = stencil_team_compare(solver->grid->team, stencil_positions_hash(positions) + (uint64_t)array,
                                      "their receivers, which must be those of the whole grid");
    if (status == STENCIL_OK)
        status = admit_points(solver, array, false);
    if (status == STENCIL_OK)
        status = stencil_receivers_attach(&solver->points, positions, array, receivers);
    free(positions.at);
    return status;
}
