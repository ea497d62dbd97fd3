/* Wavelets from the data. Traces are linear in their wavelet, so the filter that turns modelled traces into the data
 * also turns that wavelet into the true one. At each frequency it is sum(conj(modelled) data) / sum(|modelled|^2). */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "imaging/survey.h"

static const double usual_damping = 1e-6;

/* The sums at one frequency. A task has them for all its shots, or for each. */
typedef struct {
    stencil_complex product;
    double power;
} tally;

static const stencil_method *modelling(const stencil_task *task) {
    return task->kind & STENCIL_NAMES ? &stencil_taped_model : &stencil_method_model;
}

/* The length of the transforms. It leaves the filter room to move a wavelet either way. */
static int64_t choose_length(const stencil_survey *survey) {
    double lasting = (double)survey->geometry.wavelet_samples * survey->dt / survey->sample_interval;
    int64_t length = 16;
    while ((double)length < 2 * fmax(lasting, (double)survey->resampler.samples))
        length *= 2;
    return length;
}

static stencil_status prepare(stencil_task *task) {
    double *damping = &task->estimate.damping;
    if (!(*damping >= 0 && isfinite(*damping)))
        return stencil_fail(STENCIL_INVALID, "the damping is %g: it must be finite and positive", *damping);
    *damping = *damping != 0 ? *damping : usual_damping;
    int64_t count = (task->estimate.each ? task->job.shot_count : 1) * (choose_length(task->survey) / 2 + 1);
    task->sum_count = count * (int64_t)(sizeof(tally) / sizeof(double));
    task->image = stencil_host_allocate(task->sum_count, sizeof(double), "the spectra");
    return task->image ? modelling(task)->prepare(task) : STENCIL_NO_MEMORY;
}

static stencil_status add_spectra(stencil_task *task, double *modelled, const stencil_spectrum *plan) {
    const stencil_shot *shot = &task->shot;
    double *both[] = {modelled, shot->traces};
    int64_t bins = plan->count / 2 + 1;
    tally *sums = (tally *)task->image + (task->estimate.each ? shot->place * bins : 0);
    stencil_complex *values = stencil_host_allocate(2 * bins, sizeof *values, "the spectra");
    if (!values)
        return STENCIL_NO_MEMORY;
    for (int n = 0; n < 2; n++)
        stencil_processing_apply(&task->processing, task->survey, shot->number, false, both[n]);
    for (int64_t r = 0; r < shot->receivers; r++) {
        for (int n = 0; n < 2; n++) {
            memset(plan->series, 0, (size_t)plan->count * sizeof(double));
            memcpy(plan->series, both[n] + r * shot->samples, (size_t)shot->samples * sizeof(double));
            stencil_spectrum_find(plan, bins, values + n * bins);
        }
        for (int64_t k = 0; k < bins; k++) {
            stencil_complex product = stencil_complex_times(stencil_complex_conjugate(values[k]), values[bins + k]);
            sums[k].product.re += product.re;
            sums[k].product.im += product.im;
            sums[k].power += values[k].re * values[k].re + values[k].im * values[k].im;
        }
    }
    free(values);
    return STENCIL_OK;
}

static stencil_status take_shot(stencil_task *task) {
    const stencil_shot *shot = &task->shot;
    stencil_spectrum plan = {0};
    STENCIL_TRY(modelling(task)->take_shot(task));
    double *modelled =
        stencil_host_copy(shot->traces, shot->receivers * shot->samples, sizeof(double), "a shot's traces");
    stencil_status status = modelled ? stencil_task_read(task) : STENCIL_NO_MEMORY;
    if (status == STENCIL_OK)
        status = stencil_spectrum_plan(choose_length(task->survey), &plan);
    if (status == STENCIL_OK)
        status = add_spectra(task, modelled, &plan);
    stencil_spectrum_release(&plan);
    free(modelled);
    return status;
}

/* Adds one frequency of a wavelet, times `gain`, to `filtered`. It turns by `angle` in each step. */
static void add_tone(const double *wavelet, int64_t samples, double angle, stencil_complex gain, double *filtered) {
    const stencil_complex turn = {cos(angle), sin(angle)};
    stencil_complex sum = {0};
    for (int64_t n = samples - 1; n >= 0; n--) {
        sum = stencil_complex_times(sum, stencil_complex_conjugate(turn));
        sum.re += wavelet[n];
    }
    sum = stencil_complex_times(sum, gain);
    for (int64_t n = 0; n < samples; n++, sum = stencil_complex_times(sum, turn))
        filtered[n] += sum.re;
}

/* The data's frequencies are no bins of the wavelet's own transform, so each is summed directly. */
static bool filter_wavelet(const stencil_task *task, const tally *sums, const double *wavelet, double *filtered) {
    const stencil_survey *survey = task->survey;
    int64_t length = choose_length(survey);
    double cycles = survey->dt / survey->sample_interval / (double)length;
    double peak = 0;
    for (int64_t k = 0; k <= length / 2; k++)
        peak = fmax(peak, sums[k].power);
    for (int64_t k = 0; peak > 0 && k <= length / 2 && (double)k * cycles < 0.5; k++) {
        double weight = (k == 0 || 2 * k == length ? 1 : 2) * cycles / (sums[k].power + task->estimate.damping * peak);
        add_tone(wavelet, survey->geometry.wavelet_samples, 2 * M_PI * (double)k * cycles,
                 (stencil_complex){weight * sums[k].product.re, weight * sums[k].product.im}, filtered);
    }
    return peak > 0;
}

static stencil_status fill(const stencil_task *task, double *wavelets) {
    const stencil_survey *survey = task->survey;
    int64_t samples = survey->geometry.wavelet_samples;
    int64_t bins = choose_length(survey) / 2 + 1;
    int64_t each = task->estimate.each ? task->output.shape[0] / stencil_max(task->job.shot_count, 1) : 0;
    for (int64_t row = 0; row < task->output.shape[0]; row++) {
        int64_t shot = each ? stencil_job_shot(&task->job, row / each) : 0;
        const double *old =
            each ? stencil_shot_wavelet(survey, shot, row % each) : survey->geometry.wavelets + row * samples;
        if (!filter_wavelet(task, (tally *)task->image + (each ? row / each * bins : 0), old, wavelets + row * samples))
            return stencil_fail(STENCIL_INVALID,
                                "the modelled traces of %s are all zero, so they say nothing of a wavelet: look at the "
                                "survey's own wavelet, the samples and the mutes",
                                each ? stencil_phrase_format("shot %lld", (long long)shot).text : "the shots");
    }
    stencil_view found = stencil_view_dense(wavelets, STENCIL_F64, 2, task->output.shape);
    STENCIL_TRY(stencil_view_check(&found, "the result", STENCIL_FINITE, task->output.dtype, NULL));
    if (task->leads)
        stencil_view_copy(&task->output, &found);
    return STENCIL_OK;
}

static stencil_status finish(stencil_task *task) {
    double *wavelets =
        stencil_host_allocate(task->output.shape[0] * task->output.shape[2], sizeof(double), "the wavelets");
    stencil_status status = wavelets ? fill(task, wavelets) : STENCIL_NO_MEMORY;
    free(wavelets);
    return status;
}

stencil_status stencil_survey_estimate_wavelets(stencil_survey *survey, const stencil_job *job,
                                                const stencil_estimate_options *options, stencil_dtype dtype,
                                                void *wavelets, uint64_t bytes) {
    STENCIL_ENTER();
    stencil_method method = {"estimate_wavelets", STENCIL_READS | STENCIL_ESTIMATES, prepare, take_shot, finish,
                             .estimate = options};
    stencil_method by_name = method;
    by_name.kind |= STENCIL_NAMES;
    method.by_name = &by_name;
    return stencil_survey_run(survey, &method, job, dtype, wavelets, bytes, NULL);
}
