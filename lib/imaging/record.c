/* The calls that record a wave: modelling, and Born's approximation. */
#include "base/error.h"
#include "base/host.h"
#include "imaging/survey.h"

static stencil_status record(stencil_task *task, stencil_solver *solver, bool scattered, double *scale) {
    stencil_receivers *receivers = NULL;
    double fired = 1;
    STENCIL_TRY(stencil_task_restart(task, solver));
    STENCIL_TRY(stencil_task_fire(task, solver, scattered, &fired));
    STENCIL_TRY(
        stencil_receivers_attach(&solver->points, task->receivers, scattered ? STENCIL_SCATTERED : 0, &receivers));
    *scale /= fired;
    stencil_status status = stencil_task_step(task, solver, task->survey->steps);
    /* A second difference is centred a step before the last of its samples, so the scattered field is a step late. */
    if (status == STENCIL_OK)
        status = stencil_task_listen(task, receivers, scattered, *scale);
    stencil_receivers_release(receivers);
    return status;
}

static stencil_status prepare_model(stencil_task *task) {
    stencil_survey *survey = task->survey;
    task->total = task->job.shot_count * survey->steps;
    STENCIL_TRY(stencil_task_ready(task, &survey->forward));
    for (int64_t step = 0; task->light && step < survey->lead + survey->resampler.times; step++)
        survey->forward->series[STENCIL_LIGHTING].values[step] = 1;
    return STENCIL_OK;
}

static stencil_status model_shot(stencil_task *task) {
    double scale = 1;
    STENCIL_TRY(record(task, task->survey->forward, false, &scale));
    return task->light ? stencil_task_add_sums(task->survey->forward, false, scale * scale,
                                               stencil_task_sums(task, task->light, 0))
                       : STENCIL_OK;
}

const stencil_method stencil_method_model = {"model", STENCIL_LIGHTS, prepare_model, model_shot,
                                             .by_name = &stencil_taped_model};

static stencil_status prepare_born(stencil_task *task) {
    const int64_t *shape = task->velocity.shape;
    const double *velocity = (const double *)task->velocity.data;
    double *scatter = (double *)task->perturbation.data;
    int64_t cells = shape[0] * shape[1] * shape[2];
    for (int64_t cell = 0; cell < cells; cell++)
        scatter[cell] *= -velocity[cell] * velocity[cell];
    task->scale = stencil_scale_to_one(scatter, cells, 1);
    task->total = task->job.shot_count * task->survey->steps;
    return stencil_task_ready(task, &task->survey->born);
}

static stencil_status born_shot(stencil_task *task) {
    return record(task, task->survey->born, true, &(double){1 / task->scale});
}

stencil_status stencil_survey_model(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype, void *data,
                                    uint64_t bytes) {
    STENCIL_ENTER();
    return stencil_survey_run(survey, &stencil_method_model, job, dtype, data, bytes, NULL);
}

stencil_status stencil_survey_born(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype, void *data,
                                   uint64_t bytes) {
    STENCIL_ENTER();
    static const stencil_method born = {"born", STENCIL_PERTURBS, prepare_born, born_shot,
                                        .by_name = &stencil_taped_born};
    return stencil_survey_run(survey, &born, job, dtype, data, bytes, NULL);
}
