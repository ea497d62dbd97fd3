/* A survey's life. */
#include "imaging/survey.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/integers.h"
#include "base/options.h"
#include "physics/wave/wave.h"

static stencil_status check_numbers(const stencil_survey_options *options) {
    const char *const names[] = {"dt", "sample_interval", "max_velocity", "samples", "store_every"};
    const double values[] = {options->dt, options->sample_interval, options->max_velocity, (double)options->samples,
                             (double)options->store_every};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        if (!(isfinite(values[i]) && (values[i] > 0 || (i > 0 && values[i] == 0))))
            return stencil_fail(STENCIL_INVALID, "%s is %g: it must be finite and positive", names[i], values[i]);
    if (!isfinite(options->start_time))
        return stencil_fail(STENCIL_INVALID, "start_time is %g: it must be finite", options->start_time);
    if (!isfinite(options->wavelet_start))
        return stencil_fail(STENCIL_INVALID, "wavelet_start is %g: it must be finite", options->wavelet_start);
    if (options->dtype && options->dtype != STENCIL_F32 && options->dtype != STENCIL_F64)
        return stencil_fail(STENCIL_INVALID, "a survey computes in float32 or float64");
    if (options->time_order != 0 && options->time_order != 2 && options->time_order != 4)
        return stencil_fail(STENCIL_INVALID, "time_order is %" PRId64 ": it must be 2 or 4", options->time_order);
    return stencil_order_check(options->order);
}

static stencil_status choose_samples(stencil_survey *survey, const stencil_survey_options *options) {
    survey->sample_interval = options->sample_interval != 0 ? options->sample_interval : options->dt;
    survey->start_time = options->start_time;
    /* Step 0 is at the wavelet's first sample. */
    double start = (survey->start_time - options->wavelet_start) / survey->dt;
    double interval = survey->sample_interval / survey->dt;
    /* The interval may have been rounded to float32. */
    double lasting = floor(((double)(options->wavelet_samples - 1) - start) / interval * (1 + FLT_EPSILON) + 1e-6) + 1;
    if (!options->samples && !(lasting >= 1 && lasting < INT32_MAX))
        return stencil_fail(STENCIL_INVALID,
                            "the wavelet ends at %g, which leaves %g samples of %g from start_time %g: give samples",
                            options->wavelet_start + (double)(options->wavelet_samples - 1) * survey->dt,
                            fmax(lasting, 0), survey->sample_interval, survey->start_time);
    return stencil_resampler_make(start, interval, options->samples ? options->samples : (int64_t)lasting,
                                  &survey->resampler);
}

static stencil_status choose_steps(stencil_survey *survey) {
    bool transforms = survey->transforms;
    STENCIL_TRY(stencil_low_pass_choose(survey, &survey->low_pass));
    survey->lead = transforms ? STENCIL_DISPERSION_LEAD : 0;
    survey->times = survey->lead + survey->resampler.times;
    survey->times += transforms ? stencil_dispersion_margin(survey->times) : 0;
    survey->times += survey->low_pass.reach;
    survey->steps = survey->times + 1;
    STENCIL_TRY(stencil_low_pass_make(survey->times, &survey->low_pass));
    for (stencil_warping kind = 0; transforms && kind < STENCIL_WARPS; kind++)
        STENCIL_TRY(stencil_warp_make(kind == STENCIL_WARP_WAVELETS ? survey->steps : survey->times, kind,
                                      &survey->warps[kind]));
    return STENCIL_OK;
}

static stencil_status make_field(stencil_survey *survey, const stencil_survey_options *options) {
    const stencil_boundary absorbing = {.size = sizeof absorbing, .kind = STENCIL_ABSORBING};
    stencil_field_options field = {sizeof field, survey->dtype, .boundary = options->boundary};
    bool sided = false;
    memcpy(field.sides, options->sides, sizeof field.sides);
    for (int i = 0; i < 2 * STENCIL_MAX_AXES; i++)
        sided |= field.sides[i / 2][i % 2] != NULL;
    field.boundary = field.boundary || sided ? field.boundary : &absorbing;
    STENCIL_TRY(stencil_field_create(survey->frame, &field, &survey->field));
    if (stencil_walls_magnitude(survey->field, INT64_MAX) != 0)
        return stencil_fail(STENCIL_INVALID, "a survey's boundary values must be zero, so that only its sources sound");
    int reach = survey->order / 2;
    return stencil_ghosts_check(
        &(stencil_walled){survey->field, .reach = {{reach, reach}, {reach, reach}, {reach, reach}}});
}

/* The other equations check their own sides and tiling, when a call makes their solver. */
static stencil_status set_up_wave(stencil_survey *survey, const stencil_survey_options *options) {
    stencil_model model;
    stencil_request request;
    STENCIL_TRY(make_field(survey, options));
    stencil_wave_begin(&model, survey->field, survey->order, true);
    return stencil_request_read(&model, options->schedule, options->tiling, &request);
}

static stencil_status set_up(stencil_survey *survey, const stencil_survey_options *options) {
    STENCIL_TRY(check_numbers(options));
    STENCIL_TRY(stencil_grid_copy_whole(survey->part, &survey->grid));
    survey->dtype = options->dtype ? (stencil_dtype)options->dtype : STENCIL_F32;
    survey->order = options->order                                  ? (int)options->order
                    : options->equation == STENCIL_MAXWELL_EQUATION ? 2
                                                                    : STENCIL_WAVE_ORDER;
    survey->transforms = options->time_order == 4;
    survey->dt = options->dt;
    survey->max_velocity = options->max_velocity;
    survey->memory = options->memory > INT64_MAX / 2 ? INT64_MAX / 2 : (int64_t)options->memory;
    survey->every = stencil_max(options->store_every, 1);
    survey->schedule = options->schedule;
    STENCIL_TRY(stencil_physics_read(survey->grid, options, &survey->physics));
    STENCIL_TRY(stencil_shots_read(survey->grid, options, survey->physics.heard_count, &survey->geometry));
    STENCIL_TRY(choose_samples(survey, options));
    STENCIL_TRY(choose_steps(survey));
    STENCIL_TRY(stencil_survey_make_frame(survey, options->window));
    STENCIL_TRY(options->equation == STENCIL_WAVE_EQUATION ? set_up_wave(survey, options) : STENCIL_OK);
    STENCIL_TRY(stencil_options_read(options->tiling, &survey->tiling, sizeof survey->tiling, "stencil_tiling"));
    survey->tiling.size = options->tiling ? sizeof survey->tiling : 0;
    uint64_t hash =
        stencil_positions_hash(survey->geometry.sources) ^ stencil_positions_hash(survey->geometry.receivers) << 1;
    hash = stencil_hash_reals(hash, &options->wavelet_start, 1);
    hash = stencil_hash_reals(hash + (uint64_t)options->equation, options->window, STENCIL_MAX_AXES);
    return stencil_team_compare(survey->part->team,
                                stencil_hash_words(hash, (int64_t[]){survey->steps, survey->resampler.samples}, 2),
                                "the survey's shots or sampling, which must be those of all the ranks");
}

static stencil_status create_part(stencil_call *call) {
    stencil_survey *survey = NULL;
    stencil_status status = stencil_survey_create(call->handle, call->options, &survey);
    call->made = survey;
    return status;
}

static void release_part(void *survey) { stencil_survey_release(survey); }

stencil_status stencil_survey_create(stencil_grid *grid, const stencil_survey_options *options,
                                     stencil_survey **survey) {
    STENCIL_ENTER();
    stencil_survey_options given;
    STENCIL_REQUIRE(grid);
    STENCIL_REQUIRE(options);
    STENCIL_REQUIRE(survey);
    if (stencil_team_awaits(grid->team))
        return stencil_team_make(grid->team, (stencil_call){__func__, create_part, .handle = grid, options},
                                 release_part, survey);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_survey_options"));
    stencil_survey *created = stencil_host_allocate(1, sizeof *created, "a survey");
    if (!created)
        return STENCIL_NO_MEMORY;
    created->part = stencil_grid_retain(grid);
    stencil_status status = set_up(created, &given);
    if (status == STENCIL_OK)
        *survey = created;
    else
        stencil_survey_release(created);
    return status;
}

static void release_filters(stencil_survey *survey) {
    for (int kind = 0; kind < STENCIL_WARPS; kind++)
        stencil_warp_release(&survey->warps[kind]);
    stencil_low_pass_release(&survey->low_pass);
}

void stencil_survey_release(stencil_survey *survey) {
    STENCIL_ENTER();
    if (!survey)
        return;
    stencil_siblings_release(&survey->siblings, release_part);
    stencil_forward_store_release(survey);
    stencil_time_tables_release(survey);
    stencil_solver_release(survey->born);
    stencil_solver_release(survey->physics.solver);
    stencil_field_release(survey->field);
    stencil_resampler_release(&survey->resampler);
    release_filters(survey);
    stencil_shots_release(&survey->geometry);
    stencil_grid_release(survey->frame);
    stencil_grid_release(survey->grid);
    stencil_grid_release(survey->part);
    free(survey);
}

stencil_status stencil_survey_get_info(const stencil_survey *survey, stencil_survey_info *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(survey);
    STENCIL_REQUIRE(info);
    const stencil_replay *plan = &survey->store.plan;
    stencil_survey_info filled = {.memory = (uint64_t)survey->store.bytes,
                                  .stored_steps = plan->slots,
                                  .checkpoints = plan->checkpoints,
                                  .forward_steps = plan->forward_steps};
    filled = filled.memory ? filled : survey->physics.replay;
    filled.samples = survey->resampler.samples;
    filled.sample_interval = survey->sample_interval;
    filled.start_time = survey->start_time;
    filled.steps = survey->steps;
    return stencil_options_write(info, &filled, sizeof filled, "stencil_survey_info");
}

/* If only some steps are stored, the wavelets choose the data's filter, and that the count of steps. */
static stencil_status take_wavelets(stencil_survey *survey, stencil_survey *next, stencil_status status) {
    if (status == STENCIL_OK)
        status = choose_steps(next);
    status = stencil_team_agree(survey->part->team, status);
    stencil_survey *unwanted = status == STENCIL_OK ? survey : next;
    release_filters(unwanted);
    free(unwanted->geometry.wavelets);
    STENCIL_TRY(status);
    if (next->steps != survey->steps)
        stencil_forward_store_release(survey);
    if (next->geometry.wavelet_samples > survey->geometry.wavelet_samples)
        stencil_time_tables_release(survey);
    survey->geometry = next->geometry;
    survey->low_pass = next->low_pass;
    memcpy(survey->warps, next->warps, sizeof survey->warps);
    survey->times = next->times;
    survey->steps = next->steps;
    survey->sampled_velocity = 0;
    return STENCIL_OK;
}

static stencil_status set_wavelets_part(stencil_call *call) {
    stencil_survey *survey = call->handle;
    const int64_t *shape = call->more;
    stencil_survey next = {.geometry = survey->geometry,
                           .transforms = survey->transforms,
                           .dt = survey->dt,
                           .resampler = survey->resampler,
                           .every = survey->every};
    next.geometry.wavelets = NULL;
    return take_wavelets(survey, &next, stencil_shots_read_wavelets(shape[0], shape[1], call->options, &next.geometry));
}

stencil_status stencil_survey_set_wavelets(stencil_survey *survey, int64_t count, int64_t samples,
                                           const stencil_array *wavelets) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(survey);
    if (atomic_exchange(&survey->busy, true))
        return stencil_fail(STENCIL_INVALID, "the survey is in another call, so its wavelets cannot change");
    stencil_status status =
        stencil_team_run(survey->part->team, (stencil_call){__func__, set_wavelets_part, .handle = survey, wavelets,
                                                            .more = (int64_t[]){count, samples}});
    atomic_store(&survey->busy, false);
    return status;
}
