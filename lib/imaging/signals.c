/* Between a shot's wavelets or data and the series that its steps take and give. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "imaging/survey.h"

double *stencil_task_make_wavelets(const stencil_task *task) {
    const stencil_survey *survey = task->survey;
    int64_t count = survey->geometry.per_shot;
    double *wavelets = stencil_host_allocate(count, (size_t)survey->steps * sizeof *wavelets, "the wavelets");
    for (int64_t source = 0; wavelets && source < count; source++) {
        const double *given = stencil_shot_wavelet(survey, task->shot.number, source);
        double *wavelet = wavelets + source * survey->steps;
        for (int64_t n = 0; n < stencil_min(survey->steps - survey->lead, survey->geometry.wavelet_samples); n++)
            wavelet[survey->lead + n] = given[n];
        stencil_warp_apply(&survey->warps[STENCIL_WARP_WAVELETS], wavelet);
    }
    return wavelets;
}

static const stencil_warp *warp_of(const stencil_task *task, int64_t trace) {
    const stencil_physics *physics = &task->survey->physics;
    bool halfway = physics->halfway[trace * physics->heard_count / task->shot.receivers];
    return &task->survey->warps[halfway ? STENCIL_WARP_MEANS : STENCIL_WARP_TRACES];
}

void stencil_task_take_rows(stencil_task *task, double *rows, int64_t first, double scale) {
    const stencil_survey *survey = task->survey;
    for (int64_t r = 0; r < task->shot.receivers; r++) {
        double *row = rows + r * survey->steps + first;
        stencil_warp_apply(warp_of(task, r), row);
        stencil_resample(&survey->resampler, scale, row + survey->lead, task->shot.traces + r * task->shot.samples);
    }
}

double *stencil_task_make_rows(const stencil_task *task, int64_t bin, int64_t length, double scale) {
    const stencil_survey *survey = task->survey;
    const stencil_shot *shot = &task->shot;
    double *rows = stencil_host_allocate(shot->receivers, (size_t)length * sizeof *rows, "a shot's traces");
    for (int64_t r = 0; rows && r < shot->receivers; r++) {
        if (stencil_task_find_bin(task, shot->number, r) != bin)
            continue;
        stencil_resample_adjoint(&survey->resampler, scale, shot->traces + r * shot->samples,
                                 rows + r * length + survey->lead);
        stencil_warp_apply_adjoint(warp_of(task, r), rows + r * length);
    }
    return rows;
}

static void process(stencil_task *task, bool adjoint) {
    stencil_processing_apply(&task->processing, task->survey, task->shot.number, adjoint, task->shot.traces);
}

static stencil_status ask_caller(stencil_task *task) {
    const stencil_shot *shot = &task->shot;
    process(task, false);
    STENCIL_TRY(stencil_task_call(task, task->job.misfit, "adjoint source"));
    if (!isfinite(shot->misfit))
        return stencil_fail(STENCIL_INVALID, "the misfit of shot %" PRId64 " is %g: it must be finite", shot->number,
                            shot->misfit);
    return STENCIL_OK;
}

static stencil_status subtract_data(stencil_task *task) {
    stencil_shot *shot = &task->shot;
    int64_t count = shot->receivers * shot->samples;
    double *modelled = stencil_host_copy(shot->traces, count, sizeof *modelled, "a shot's traces");
    stencil_status status = modelled ? stencil_task_read(task) : STENCIL_NO_MEMORY;
    for (int64_t i = 0; i < count && status == STENCIL_OK; i++)
        shot->traces[i] = modelled[i] - shot->traces[i];
    free(modelled);
    STENCIL_TRY(status);
    process(task, false);
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += shot->traces[i] * shot->traces[i];
    shot->misfit = sum / 2;
    return STENCIL_OK;
}

stencil_status stencil_task_fit(stencil_task *task) {
    task->shot.misfit = 0;
    STENCIL_TRY(task->job.misfit ? ask_caller(task) : subtract_data(task));
    process(task, true);
    task->misfit += task->shot.misfit;
    return STENCIL_OK;
}
