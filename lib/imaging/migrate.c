/* Reverse time migration and gradients.
 *
 * The wave is reciprocal, so its adjoint is the same wave, with the traces reversed in time as its sources. The
 * adjoint's step s meets the forward field's step (steps - 1 - s). adjoint/replay.h says how those are kept. */
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "imaging/survey.h"

/* A slot's number passes through a float32. */
enum { MOST_SLOTS = 1 << 24 };

/* One shot on its way. */
typedef struct {
    stencil_task *task;
    stencil_receivers *receivers;
    double forward_scale, adjoint_scale;
    bool first_pass;
    int64_t bin;           /* Whose traces the adjoint has. */
    stencil_lagger lagger; /* Zeroed without lags. */
} run;

static stencil_status make_store(stencil_survey *survey) {
    stencil_forward_store *store = &survey->store;
    stencil_solver_info info = {.size = sizeof info};
    stencil_replay_costs costs = {survey->steps, survey->every,
                                  survey->forward->arrays.of[STENCIL_CHANGE].layout.length *
                                      (int64_t)stencil_dtype_bytes(survey->dtype),
                                  stencil_saved_bytes(survey->forward)};
    STENCIL_TRY(stencil_solver_get_info(survey->forward, &info));
    /* The forward solver gives up its own slot before the adjoint one is made. */
    int64_t solvers = 2 * (int64_t)info.memory - costs.slot_bytes;
    int64_t budget = stencil_survey_budget(survey, (int64_t)info.memory);
    store->plan = stencil_replay_plan(&costs, budget - solvers);
    if (!store->plan.slots)
        return stencil_survey_want(survey, budget, solvers + stencil_replay_least(&costs));
    store->bytes = solvers + store->plan.slots * costs.slot_bytes + store->plan.checkpoints * costs.checkpoint_bytes;
    store->slots_each = stencil_clamp(stencil_survey_largest_array(survey) / costs.slot_bytes, 1, MOST_SLOTS);
    store->history_count = stencil_divide_up(store->plan.slots, store->slots_each);
    store->histories = stencil_host_allocate(store->history_count, sizeof(stencil_memory *), "the forward field");
    store->checkpoints = stencil_host_allocate(store->plan.checkpoints + 1, sizeof(stencil_saved), "the checkpoints");
    if (!store->histories || !store->checkpoints)
        return STENCIL_NO_MEMORY;
    for (int64_t h = 0; h < store->history_count; h++) {
        int64_t slots = stencil_min(store->slots_each, store->plan.slots - h * store->slots_each);
        STENCIL_TRY(stencil_memory_create(survey->grid->context, (size_t)(slots * costs.slot_bytes), NULL,
                                          "the forward field", &store->histories[h]));
    }
    stencil_arrays_lend(&survey->forward->arrays, STENCIL_CHANGE, store->histories[0]);
    return STENCIL_OK;
}

static stencil_status prepare(stencil_task *task) {
    stencil_survey *survey = task->survey;
    STENCIL_TRY(stencil_task_ready(task, &survey->forward));
    stencil_status status = survey->store.histories ? STENCIL_OK : make_store(survey);
    if (status != STENCIL_OK) {
        stencil_forward_store_release(survey);
        return status;
    }
    const stencil_replay *plan = &survey->store.plan;
    int64_t bins = stencil_task_count_bins(task);
    task->total = (plan->segments > 1 ? bins : task->job.shot_count) * plan->forward_steps + bins * survey->steps;
    return stencil_task_ready(task, &survey->adjoint);
}

/* Takes the steps that meet the forward steps from `begin` to `end`. With `meets`, the forward solver stores them from
 * slot 0 on, or the adjoint one images them. */
static stencil_status take(const run *r, stencil_solver *solver, int64_t begin, int64_t end, bool meets) {
    const stencil_survey *survey = r->task->survey;
    bool forward = solver == survey->forward;
    bool stores = forward || r->lagger.slots;
    for (int64_t k = begin; k < end; k++) {
        int64_t step = forward ? k : survey->steps - 1 - k;
        int64_t slot = (k - begin) / survey->every;
        solver->series[STENCIL_SLOT].values[step] = meets ? (double)slot : 0;
        solver->series[stores ? STENCIL_STORING : STENCIL_IMAGING].values[step] = meets && k % survey->every == 0;
        solver->series[STENCIL_REVERSED].values[step] = !stores;
        solver->series[STENCIL_LIGHTING].values[step] =
            r->task->light && r->first_pass && k < survey->lead + survey->resampler.times;
    }
    return stencil_task_step(r->task, solver, end - begin);
}

/* The adjoint stores its own changes, a few at a time, to meet those of a history at other cells. */
static stencil_status meet_lagged(const run *r, stencil_memory *history, int64_t begin, int64_t end) {
    const stencil_survey *survey = r->task->survey;
    int64_t length = r->lagger.slots * survey->every;
    stencil_arrays_lend(&survey->adjoint->arrays, STENCIL_CHANGE, r->lagger.changes);
    for (int64_t piece = stencil_divide_up(end - begin, length) - 1; piece >= 0; piece--) {
        int64_t from = begin + piece * length;
        int64_t to = stencil_min(from + length, end);
        STENCIL_TRY(take(r, survey->adjoint, from, to, true));
        STENCIL_TRY(stencil_lagger_add(&r->lagger, r->task, history, piece * r->lagger.slots,
                                       stencil_divide_up(to - from, survey->every)));
    }
    return STENCIL_OK;
}

static stencil_status meet_segment(const run *r, stencil_solver *solver, int64_t segment) {
    const stencil_survey *survey = r->task->survey;
    const stencil_forward_store *store = &survey->store;
    int64_t end = stencil_min((segment + 1) * store->plan.length, survey->steps);
    int64_t length = stencil_min(store->slots_each, store->plan.slots) * survey->every;
    for (int64_t turn = 0; turn < store->history_count; turn++) {
        int64_t h = solver == survey->forward ? turn : store->history_count - 1 - turn;
        int64_t begin = segment * store->plan.length + h * length;
        int64_t last = stencil_min(begin + length, end);
        stencil_arrays_lend(&solver->arrays, STENCIL_CHANGE, store->histories[h]);
        if (last > begin)
            STENCIL_TRY(solver == survey->adjoint && r->lagger.slots ? meet_lagged(r, store->histories[h], begin, last)
                                                                     : take(r, solver, begin, last, true));
    }
    return STENCIL_OK;
}

/* Once the forward field has been through all its steps, the adjoint gets its sources. */
static stencil_status turn_back(run *r) {
    stencil_task *task = r->task;
    const stencil_survey *survey = task->survey;
    const stencil_shot *shot = &task->shot;
    int64_t times = survey->times;
    r->first_pass = false;
    if (r->receivers) {
        STENCIL_TRY(stencil_task_listen(task, r->receivers, 0, 1 / r->forward_scale));
        stencil_receivers_release(r->receivers);
        r->receivers = NULL;
        STENCIL_TRY(stencil_task_fit(task));
    }
    r->adjoint_scale =
        stencil_scale_to_one(shot->traces, shot->receivers * shot->samples, stencil_source_strength(survey->grid));
    STENCIL_TRY(stencil_task_restart(task, survey->adjoint));
    double *wavelets = stencil_task_make_rows(task, r->bin, times, r->adjoint_scale);
    for (int64_t receiver = 0; wavelets && receiver < shot->receivers; receiver++) {
        double *wavelet = wavelets + receiver * times;
        stencil_low_pass_apply(&survey->low_pass, wavelet);
        for (int64_t n = 0; n < times / 2; n++) {
            double early = wavelet[n];
            wavelet[n] = wavelet[times - 1 - n];
            wavelet[times - 1 - n] = early;
        }
    }
    return stencil_sources_attach(&survey->adjoint->points, task->receivers, 0, times, wavelets,
                                  survey->adjoint->steps);
}

/* The checkpoints in use are a stack, with the latest state on top. */
static stencil_status replay(run *r) {
    const stencil_survey *survey = r->task->survey;
    const stencil_replay *plan = &survey->store.plan;
    stencil_saved *stack = survey->store.checkpoints;
    stencil_solver *forward = survey->forward;
    for (int64_t segment = plan->segments - 1, top = 0; segment >= 0; segment--) {
        top -= stack[top].steps > segment * plan->length;
        if (!r->first_pass)
            STENCIL_TRY(stencil_solver_restore_state(forward, &stack[top]));
        for (int64_t at = stack[top].steps / plan->length; at < segment;) {
            at += stencil_replay_stride(segment + 1 - at, plan->checkpoints - top);
            STENCIL_TRY(take(r, forward, forward->steps, at * plan->length, false));
            if (at < segment)
                STENCIL_TRY(stencil_solver_save_state(forward, &stack[++top]));
        }
        STENCIL_TRY(meet_segment(r, forward, segment));
        if (r->first_pass)
            STENCIL_TRY(turn_back(r));
        STENCIL_TRY(meet_segment(r, survey->adjoint, segment));
    }
    return STENCIL_OK;
}

static stencil_status add_image(const run *r) {
    const stencil_task *task = r->task;
    const stencil_survey *survey = task->survey;
    /* The engine divides a source by the cell's volume, which the adjoint of a receiver does not. */
    double ratio = survey->grid->least_spacing / survey->dt;
    double factor = -ratio * ratio / stencil_source_strength(survey->grid) * (double)survey->every;
    double scale = factor / r->forward_scale / r->adjoint_scale;
    return r->lagger.slots
               ? stencil_lagger_empty(&r->lagger, task, r->bin, scale)
               : stencil_task_add_sums(survey->adjoint, true, scale, stencil_task_sums(task, task->image, r->bin));
}

/* Each bin of offsets has an adjoint field of its own. A forward field that is stored whole serves them all. */
static stencil_status take_bins(run *r) {
    stencil_task *task = r->task;
    const stencil_survey *survey = task->survey;
    STENCIL_TRY(task->job.lags ? stencil_lagger_make(task, &r->lagger) : STENCIL_OK);
    for (r->bin = -1; (r->bin = stencil_task_next_bin(task, task->shot.number, r->bin)) >= 0;) {
        bool stored = !r->first_pass && survey->store.plan.segments == 1;
        STENCIL_TRY(r->first_pass ? STENCIL_OK : turn_back(r));
        STENCIL_TRY(stored ? meet_segment(r, survey->adjoint, 0) : replay(r));
        STENCIL_TRY(add_image(r));
    }
    return task->light ? stencil_task_add_sums(survey->forward, false, 1 / r->forward_scale / r->forward_scale,
                                               stencil_task_sums(task, task->light, 0))
                       : STENCIL_OK;
}

static stencil_status take_shot(stencil_task *task) {
    const stencil_survey *survey = task->survey;
    run r = {task, .first_pass = true};
    STENCIL_TRY(stencil_task_restart(task, survey->forward));
    STENCIL_TRY(stencil_task_fire(task, survey->forward, false, &r.forward_scale));
    if (task->kind & STENCIL_FITS)
        STENCIL_TRY(stencil_receivers_attach(&survey->forward->points, task->receivers, 0, &r.receivers));
    else
        STENCIL_TRY(stencil_task_read(task));
    stencil_status status = take_bins(&r);
    stencil_receivers_release(r.receivers);
    stencil_lagger_release(&r.lagger);
    return status;
}

/* From the derivative by 1 / c^2 to that by c. */
static stencil_status finish_gradient(stencil_task *task) {
    const int64_t *shape = task->velocity.shape;
    const double *velocity = (const double *)task->velocity.data;
    for (int64_t cell = 0; cell < shape[0] * shape[1] * shape[2]; cell++)
        task->image[cell] *= -2 / (velocity[cell] * velocity[cell] * velocity[cell]);
    return STENCIL_OK;
}

stencil_status stencil_survey_migrate(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype, void *image,
                                      uint64_t bytes) {
    STENCIL_ENTER();
    static const stencil_method migrate = {"migrate", STENCIL_READS | STENCIL_LIGHTS | STENCIL_BINS | STENCIL_LAGS,
                                           prepare, take_shot, .by_name = &stencil_taped_migrate};
    return stencil_survey_run(survey, &migrate, job, dtype, image, bytes, NULL);
}

stencil_status stencil_survey_gradient(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype,
                                       void *gradient, uint64_t bytes, double *misfit) {
    STENCIL_ENTER();
    static const stencil_method method = {"gradient",      STENCIL_READS | STENCIL_FITS | STENCIL_LIGHTS,
                                          prepare,         take_shot,
                                          finish_gradient, .by_name = &stencil_taped_gradient};
    STENCIL_REQUIRE(misfit);
    return stencil_survey_run(survey, &method, job, dtype, gradient, bytes, misfit);
}
