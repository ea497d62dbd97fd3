/* The tuner's search. The fastest plan so far is timed in alternation with each challenger, because a machine's speed
 * drifts by more than most plans differ. */
#include "tune/tune.h"

#include <math.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/integers.h"
#include "base/options.h"
#include "tune/trial.h"

enum { DEFAULT_SECONDS = 20, ROUNDS = 3, MOST_PLANS = 128 };
/* A challenger must be this much faster in every round. */
static const double margin = 1.02;

typedef struct {
    const stencil_solver *solver;
    const stencil_traits *device;
    const stencil_tune_options *options;
    double began, longest; /* The second is of one candidate so far. */
    bool partial;          /* Whether time or memory has kept a candidate out. */
    uint64_t digest;       /* The pointwise schedule's. */
    stencil_trial champion;
    stencil_request best;
    uint64_t tried[MOST_PLANS];
    int tried_count;
    stencil_status last; /* Of the latest trial. */
    stencil_tuning result;
} search;

/* Whether the request gives a plan that has not been tried. */
static bool is_new(search *s, const stencil_request *request) {
    stencil_plan plan;
    if (s->tried_count == MOST_PLANS || stencil_plan_make(&s->solver->model, s->device, request, &plan) != STENCIL_OK)
        return false;
    uint64_t hash = stencil_plan_hash(&plan);
    for (int i = 0; i < s->tried_count; i++)
        if (s->tried[i] == hash)
            return false;
    s->tried[s->tried_count++] = hash;
    return true;
}

static bool has_time(search *s) {
    bool enough = stencil_host_seconds() - s->began + s->longest <= s->options->seconds;
    s->partial |= !enough;
    return enough;
}

static stencil_status report(const search *s) {
    const stencil_tune_options *options = s->options;
    int64_t total = llround(1000 * options->seconds);
    int64_t done = stencil_min(llround(1000 * (stencil_host_seconds() - s->began)), total);
    if (options->progress && !STENCIL_CALL_BACK(options->progress(options->user, done, total)))
        return stencil_fail(STENCIL_CANCELLED, "tuning was cancelled");
    return STENCIL_OK;
}

/* How much faster the challenger is, in its worst round. It stops at the first one that it loses. */
static stencil_status race(stencil_trial *champion, stencil_trial *challenger, double *gain) {
    *gain = INFINITY;
    for (int round = 0; round < ROUNDS && *gain >= margin; round++) {
        double theirs = 0;
        double ours = 0;
        STENCIL_TRY(stencil_trial_time(challenger, &ours));
        STENCIL_TRY(stencil_trial_time(champion, &theirs));
        *gain = fmin(*gain, theirs / ours);
    }
    return STENCIL_OK;
}

/* A candidate that the device refuses or that gives other bits is passed over. Returns whether it won. */
static bool challenge(search *s, const stencil_request *request) {
    double began = stencil_host_seconds();
    double gain = 1;
    stencil_trial trial;
    s->last = stencil_trial_begin(s->solver, request, &trial);
    bool ran = s->last == STENCIL_OK;
    bool right = ran && trial.digest == s->digest;
    bool won = right && (!s->champion.solver || (race(&s->champion, &trial, &gain) == STENCIL_OK && gain >= margin));
    s->partial |= s->last == STENCIL_NO_MEMORY;
    s->result.timed += ran;
    s->result.rejected += ran && !right;
    if (won) {
        stencil_trial_end(&s->champion);
        s->champion = trial;
        s->best = *request;
        s->result.speedup *= gain;
    } else {
        stencil_trial_end(&trial);
    }
    s->longest = fmax(s->longest, stencil_host_seconds() - began);
    return won;
}

static stencil_status find_digest(search *s) {
    double began = stencil_host_seconds();
    stencil_trial plain;
    stencil_status status = stencil_trial_begin(
        s->solver, &(stencil_request){.schedule = STENCIL_POINTWISE, .storage = STENCIL_BUFFER}, &plain);
    s->digest = plain.digest;
    stencil_trial_end(&plain);
    s->longest = stencil_host_seconds() - began;
    return status;
}

/* Makes moves until none wins. */
static stencil_status explore(search *s) {
    const stencil_solver *solver = s->solver;
    STENCIL_TRY(find_digest(s));
    STENCIL_TRY(report(s));
    if (!has_time(s))
        return STENCIL_OK;
    if (is_new(s, &solver->asked) && !challenge(s, &solver->asked))
        STENCIL_TRY(s->last);
    for (int move = 0, lost = 0; lost < stencil_move_count();) {
        stencil_request request = s->best;
        stencil_plan plan;
        STENCIL_TRY(stencil_plan_make(&solver->model, s->device, &request, &plan));
        bool wanted = stencil_request_move(&plan, &(stencil_problem){&solver->model, s->device, &solver->asked}, move,
                                           &request) &&
                      is_new(s, &request);
        if (wanted)
            STENCIL_TRY(report(s));
        if (wanted && !has_time(s))
            return STENCIL_OK;
        /* A move that wins is made again. */
        bool won = wanted && challenge(s, &request);
        lost = won ? 0 : lost + 1;
        move = won ? move : (move + 1) % stencil_move_count();
    }
    return STENCIL_OK;
}

/* All that the timings depend on, but for the values. */
static int64_t key_of(const stencil_solver *solver, const stencil_traits *device) {
    const stencil_model *model = &solver->model;
    const stencil_field *field = model->arrays[0].field;
    uint64_t hash = stencil_hash_text(
        stencil_hash_text(stencil_hash_text(STENCIL_HASH_START, STENCIL_VERSION), device->name), device->driver);
    const int64_t words[] = {device->cores,
                             device->read_write_images,
                             device->single_channel_images,
                             solver->grid->ndim,
                             model->order,
                             model->reach.radius,
                             stencil_model_periodic_axes(model),
                             stencil_model_mixes_boundaries(model),
                             solver->asked.schedule,
                             solver->asked.storage,
                             solver->asked.steps};
    hash = stencil_hash_words(hash, words, sizeof words / sizeof *words);
    for (int axis = 0; axis < 3; axis++)
        hash = stencil_hash_words(hash,
                                  (int64_t[]){model->regions[0].box.end[axis], solver->asked.tiles[axis],
                                              solver->asked.block[axis], field->faces[axis][0].kind,
                                              field->faces[axis][1].kind, stencil_grid_aspect(solver->grid, axis) == 1},
                                  6);
    for (const stencil_array_spec *array = model->arrays; array < model->arrays + model->array_count; array++)
        hash = stencil_hash_words(hash, (int64_t[]){array->dtype, array->axes, array->absent}, 3);
    for (int u = 0; u < model->update_count; u++)
        hash = stencil_hash_text(hash, model->updates[u].file ? model->updates[u].file->text : "");
    return (int64_t)(model->code ? stencil_hash_word(hash, model->code->digest) : hash);
}

static stencil_status decide(const stencil_solver *solver, const stencil_tune_options *options,
                             stencil_verdict *verdict, stencil_tuning *result) {
    search s = {.solver = solver,
                .device = stencil_context_traits(solver->grid->context),
                .options = options,
                .began = stencil_host_seconds(),
                .best = solver->asked,
                .result.speedup = 1};
    stencil_status status = explore(&s);
    if (status == STENCIL_OK && s.result.rejected && !s.champion.solver)
        status = stencil_fail(
            STENCIL_DEVICE_FAILED,
            "no plan that was tried gives the bits of the pointwise schedule on %s: use that one, or another driver",
            s.device->name);
    stencil_trial_end(&s.champion);
    *result = s.result;
    /* With nothing timed, any earlier verdict stands. */
    if (status == STENCIL_OK && s.result.timed) {
        *verdict = (stencil_verdict){verdict->key, s.partial ? llround(1000 * options->seconds) : INT64_MAX,
                                     llround(1000 * s.result.speedup), s.best};
        stencil_cache_keep(options->cache, verdict);
    }
    return status;
}

static stencil_status apply(stencil_solver *solver, stencil_request request) {
    stencil_plan plan;
    STENCIL_TRY(stencil_plan_make(&solver->model, stencil_context_traits(solver->grid->context), &request, &plan));
    return stencil_plan_hash(&plan) == stencil_plan_hash(&solver->plan) ? STENCIL_OK
                                                                        : stencil_solver_replan(solver, &request);
}

stencil_status stencil_solver_tune(stencil_solver *solver, const stencil_tune_options *options,
                                   stencil_tuning *tuning) {
    STENCIL_ENTER();
    stencil_tune_options given;
    stencil_tuning result = {0};
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    STENCIL_TRY(stencil_grid_check_whole(solver->grid, "tuning"));
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_tune_options"));
    if (tuning)
        STENCIL_TRY(stencil_options_write(tuning, &result, sizeof result, "stencil_tuning"));
    if (!(given.seconds >= 0))
        return stencil_fail(STENCIL_INVALID, "the tuner's budget is %g seconds: it must be positive", given.seconds);
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    given.seconds = given.seconds > 0 ? fmin(given.seconds, 1e9) : DEFAULT_SECONDS;
    stencil_verdict verdict = {key_of(solver, stencil_context_traits(solver->grid->context)), .permille = 1000,
                               .request = solver->asked};
    if (!stencil_cache_find(given.cache, &verdict) || given.again ||
        verdict.milliseconds < llround(1000 * given.seconds))
        STENCIL_TRY(decide(solver, &given, &verdict, &result));
    result.speedup = (double)verdict.permille / 1000;
    STENCIL_TRY(apply(solver, verdict.request));
    return tuning ? stencil_options_write(tuning, &result, sizeof result, "stencil_tuning") : STENCIL_OK;
}
