/* The caller's sources and receivers, checked and given to a solver. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"
#include "field/input.h"
#include "solver/solver.h"

/* Makes the kernels add sources to the points' fields, or else record them. A field that takes sources after a stage
 * that reads it at neighbours can no longer be in place. */
static stencil_status admit_points(stencil_solver *solver, stencil_positions positions, int array, bool sources) {
    stencil_model *model = &solver->model;
    stencil_model *before = NULL;
    for (int64_t n = 0; n < stencil_max(stencil_positions_total(positions), 1); n++) {
        array = positions.count ? positions.at[n].array : array;
        stencil_array_spec *spec = &model->arrays[array];
        bool holds = positions.count && positions.at[n].row;
        if (sources ? spec->sourced && spec->held >= holds : spec->recorded)
            continue;
        if (!before && !(before = stencil_host_copy(model, 1, sizeof *model, "the solver")))
            return STENCIL_NO_MEMORY;
        if (sources && !spec->sourced)
            stencil_model_add_sourced(model, array);
        spec->held |= holds;
        spec->recorded |= !sources;
    }
    stencil_status status = before ? stencil_solver_grow(solver, before) : STENCIL_OK;
    free(before);
    return status;
}

/* Reads the points of sources, or of receivers that are given as such. */
static stencil_status read_points(const stencil_solver *solver, const stencil_source_options *options, bool sources,
                                  int *array, stencil_positions *positions) {
    const stencil_model *model = &solver->model;
    const char *noun = sources ? "source" : "receiver";
    int tensors = (options->moments != NULL) + (options->pressure != 0);
    if (tensors + (options->field != NULL) > 1)
        return stencil_fail(STENCIL_INVALID, "%ss take only one of a field, moments and pressure", noun);
    if ((tensors || options->aperture) && !model->hooks.shape_points)
        return stencil_fail(STENCIL_INVALID, "a %s solver's %ss take no %s", model->name, noun,
                            options->aperture ? "aperture" : "moments or pressure");
    *array = 0;
    STENCIL_TRY(
        tensors ? STENCIL_OK
                : stencil_model_find_field(model, options->field, sources ? "the sources" : "the receivers", array));
    STENCIL_TRY(stencil_positions_read(model->arrays[*array].field, options->positions, options->count, *array, noun,
                                       !sources && model->hooks.place_probes, positions));
    STENCIL_TRY(!sources && model->hooks.place_probes ? model->hooks.place_probes(solver, *positions) : STENCIL_OK);
    STENCIL_TRY(model->hooks.shape_points ? model->hooks.shape_points(solver, options, sources, positions)
                                          : STENCIL_OK);
    return stencil_solver_weigh(solver, *positions, &(bool){false});
}

/* Takes the caller's wavelets as signals. What a face adds to a wave is the rate of its own. */
static stencil_status read_signals(const stencil_solver *solver, const stencil_source_options *options,
                                   stencil_sources *sources) {
    stencil_view delays = {0};
    sources->signals = (stencil_signals){sources->wavelets, options->count, sources->samples,
                                         .rates = options->aperture, .held = options->hold};
    sources->wavelets = NULL;
    if (options->delays) {
        STENCIL_TRY(stencil_input_copy(options->delays, 0, "the array of delays", 1, (int64_t[]){1, 1, options->count},
                                       STENCIL_F64, false, &delays));
        sources->signals.delays = (double *)delays.data;
        STENCIL_TRY(stencil_view_check(&delays, "the array of delays", STENCIL_NOT_NEGATIVE, STENCIL_F64, NULL));
    }
    return stencil_signals_sample(&sources->signals, solver->dt, &sources->wavelets, &sources->samples);
}

static stencil_status check_holding(const stencil_solver *solver, const stencil_source_options *options,
                                    const stencil_sources *sources) {
    const stencil_array_spec *spec = &solver->model.arrays[sources->array];
    if (options->aperture || options->moments || options->pressure || spec->halfway || spec->dtype == STENCIL_F16 ||
        sources->positions.joined)
        return stencil_fail(
            STENCIL_INVALID,
            "only single cells can be held, in a field of float32 or float64 that lives at whole steps");
    for (int64_t n = 0; n < 3 * options->count; n++) {
        double cell = sources->positions.at[n / 3].cell[n % 3] - 0.5 * (spec->field->stagger >> n % 3 & 1);
        if (cell != floor(cell) || cell < 0)
            return stencil_fail(STENCIL_INVALID,
                                "source %" PRId64 " lies between the cells of %s along axis %d, so it cannot hold one",
                                n / 3, spec->name, stencil_grid_outer_axis(solver->grid, (int)(n % 3)));
    }
    return STENCIL_OK;
}

/* Each point gives its cell a value. Another, with a wavelet of ones, says for how long. */
static stencil_status hold(stencil_sources *sources) {
    int64_t count = sources->positions.count;
    stencil_position *at = stencil_host_resize(sources->positions.at, 2 * count + 1, sizeof *at, "the positions");
    if (!at)
        return STENCIL_NO_MEMORY;
    sources->positions.at = at;
    for (int64_t n = 0; n < count; n++) {
        at[count + n] = at[n];
        at[n].row = 1;
        at[count + n].row = 2;
    }
    sources->positions.count *= 2;
    return STENCIL_OK;
}

static stencil_status read_sources(stencil_solver *solver, const stencil_source_options *options,
                                   stencil_sources *sources) {
    stencil_view copy;
    if (options->signal && !options->aperture)
        return stencil_fail(STENCIL_INVALID, "only sources with an aperture take a kind of signal");
    STENCIL_TRY(read_points(solver, options, true, &sources->array, &sources->positions));
    const stencil_array_spec *spec = &solver->model.arrays[sources->array];
    if (!stencil_model_live_levels(&solver->model, sources->array))
        return stencil_fail(STENCIL_INVALID,
                            "the field %s is only read, so it takes no sources: assign %s_next in the code", spec->name,
                            spec->name);
    if (stencil_dtype_is_integer(spec->dtype))
        return stencil_fail(STENCIL_INVALID, "the field %s is %s, and sources need a field of reals", spec->name,
                            stencil_dtype_name(spec->dtype));
    if (options->samples < 0 || (options->samples > 0 && options->count > 0 && !options->wavelets))
        return stencil_fail(STENCIL_INVALID, "the wavelets have %" PRId64 " samples%s", options->samples,
                            options->samples < 0 ? "" : ", but are NULL");
    STENCIL_TRY(stencil_input_copy(options->wavelets, 0, "the array of wavelets", 2,
                                   (int64_t[]){options->count, 1, options->samples}, solver->dtype, false, &copy));
    sources->wavelets = (double *)copy.data;
    sources->samples = options->samples;
    sources->first_step = solver->steps;
    STENCIL_TRY(options->hold ? check_holding(solver, options, sources) : STENCIL_OK);
    STENCIL_TRY(solver->model.hooks.check_sources ? solver->model.hooks.check_sources(solver, sources) : STENCIL_OK);
    STENCIL_TRY(options->delays || options->aperture || options->hold ? read_signals(solver, options, sources)
                                                                      : STENCIL_OK);
    STENCIL_TRY(options->hold ? hold(sources) : STENCIL_OK);
    if (!solver->grid->team)
        return STENCIL_OK;
    uint64_t hash = stencil_hash_word(stencil_positions_hash(sources->positions), (uint64_t)sources->array);
    return stencil_team_compare(
        solver->grid->team,
        stencil_hash_reals(hash, sources->wavelets,
                           sources->wavelets ? (size_t)(sources->positions.count * sources->samples) : 0),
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
        status = admit_points(solver, sources.positions, sources.array, true);
    if (status == STENCIL_OK)
        status = stencil_sources_attach(&solver->points, sources.positions, sources.array, sources.samples,
                                        sources.wavelets, solver->steps);
    else
        free(sources.wavelets);
    if (status == STENCIL_OK) {
        solver->points.sources->signals = sources.signals;
    } else {
        free(sources.signals.wavelets);
        free(sources.signals.delays);
    }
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
    solver->changes++;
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
    if (solver->model.hooks.add_receivers)
        return solver->model.hooks.add_receivers(solver, &given, receivers);
    const stencil_source_options as_sources = {.count = given.count,
                                               .positions = given.positions,
                                               .field = given.field,
                                               .aperture = given.aperture,
                                               .pressure = given.pressure};
    stencil_status status = read_points(solver, &as_sources, false, &array, &positions);
    if (status == STENCIL_OK)
        status = stencil_team_compare(solver->grid->team, stencil_positions_hash(positions) + (uint64_t)array,
                                      "their receivers, which must be those of the whole grid");
    if (status == STENCIL_OK)
        status = admit_points(solver, positions, array, false);
    if (status == STENCIL_OK)
        status = stencil_receivers_attach(&solver->points, positions, array, receivers);
    free(positions.at);
    return status;
}
