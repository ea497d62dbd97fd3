/* A solver's sources and their wavelets. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"
#include "field/input.h"
#include "solver/solver.h"

static void free_sources(stencil_sources *sources) {
    while (sources) {
        stencil_sources *next = sources->next;
        free(sources->positions.at);
        free(sources->wavelets);
        free(sources);
        sources = next;
    }
}

static stencil_status read_sources(stencil_solver *solver, const stencil_source_options *options,
                                   stencil_sources *sources) {
    stencil_view copy;
    STENCIL_TRY(stencil_model_find_field(&solver->model, options->field, "the sources", &sources->array));
    const char *name = solver->model.arrays[sources->array].name;
    if (!stencil_model_writers(&solver->model, sources->array))
        return stencil_fail(STENCIL_INVALID,
                            "the field %s is only read, so it takes no sources: assign %s_next in the code", name,
                            name);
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
    STENCIL_TRY(solver->model.check_sources ? solver->model.check_sources(solver, sources) : STENCIL_OK);
    if (!solver->grid->team)
        return STENCIL_OK;
    uint64_t hash = stencil_hash_word(stencil_positions_hash(sources->positions), (uint64_t)sources->array);
    return stencil_team_compare(
        solver->grid->team, stencil_hash_reals(hash, sources->wavelets, (size_t)(options->count * options->samples)),
        "their sources, which must be those of the whole grid");
}

static stencil_status add_part(stencil_call *call) { return stencil_solver_add_sources(call->handle, call->options); }

stencil_status stencil_solver_add_sources(stencil_solver *solver, const stencil_source_options *options) {
    STENCIL_ENTER();
    stencil_source_options given;
    STENCIL_ON_EACH_PART(solver, add_part, options);
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    STENCIL_REQUIRE(options);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_source_options"));
    stencil_sources *sources = stencil_host_allocate(1, sizeof *sources, "the sources");
    if (!sources)
        return STENCIL_NO_MEMORY;
    stencil_status status = read_sources(solver, &given, sources);
    if (status != STENCIL_OK) {
        free_sources(sources);
        return status;
    }
    if (!(solver->model.sourced >> sources->array & 1)) {
        stencil_model_add_sourced(&solver->model, sources->array);
        solver->compiled.current = false;
    }
    sources->next = solver->points.sources;
    solver->points.sources = sources;
    solver->points.current = false;
    solver->disturbed = true;
    return STENCIL_OK;
}

stencil_status stencil_sources_attach(stencil_solver *solver, stencil_positions positions, int array, int64_t samples,
                                      double *wavelets) {
    stencil_sources *sources = stencil_host_allocate(1, sizeof *sources, "the sources");
    positions = stencil_positions_copy(positions, array);
    if (!sources || !positions.at || !wavelets) {
        free(sources);
        free(positions.at);
        free(wavelets);
        return STENCIL_NO_MEMORY;
    }
    *sources = (stencil_sources){solver->points.sources, positions, array, samples, solver->steps, wavelets};
    solver->points.sources = sources;
    solver->points.current = false;
    return STENCIL_OK;
}

stencil_status stencil_sources_copy(stencil_solver *solver, const stencil_solver *other) {
    for (const stencil_sources *group = other->points.sources; group; group = group->next)
        STENCIL_TRY(stencil_sources_attach(solver, group->positions, group->array, group->samples,
                                           stencil_host_copy(group->wavelets, group->positions.count * group->samples,
                                                             sizeof(double), "the wavelets")));
    return STENCIL_OK;
}

void stencil_sources_release(stencil_points *points) {
    free_sources(points->sources);
    points->sources = NULL;
    points->current = false;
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

stencil_status stencil_wavelet_ricker(double frequency, double dt, int64_t samples, double delay, double *wavelet) {
    STENCIL_ENTER();
    if (!(frequency > 0 && dt > 0 && isfinite(frequency) && isfinite(dt) && isfinite(delay)) || samples < 0)
        return stencil_fail(
            STENCIL_INVALID,
            "a Ricker wavelet needs a positive frequency and dt, a count of samples and a finite delay, "
            "not %g, %g, %" PRId64 " and %g",
            frequency, dt, samples, delay);
    if (samples > 0)
        STENCIL_REQUIRE(wavelet);
    for (int64_t n = 0; n < samples; n++) {
        double x = M_PI * frequency * ((double)n * dt - delay);
        wavelet[n] = (1 - 2 * x * x) * exp(-x * x);
    }
    return STENCIL_OK;
}
