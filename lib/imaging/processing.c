/* Mutes and a band-pass filter. Each is its own adjoint, so the adjoint of both only reverses their order. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "field/input.h"
#include "imaging/survey.h"

/* From 0 where `past` is 0 to 1 where it is `width`. */
static double rise(double past, double width) {
    return past >= width ? 1 : past <= 0 ? 0 : pow(sin(M_PI / 2 * past / width), 2);
}

static stencil_status read_mutes(const stencil_job *job, stencil_processing *processing) {
    if (job->mute_count < 0 || (job->mute_count > 0 && !job->mutes))
        return stencil_fail(STENCIL_INVALID, "the job's mute_count is %" PRId64 "%s", job->mute_count,
                            job->mutes ? "" : ", but its mutes are NULL");
    if (!(processing->mutes = stencil_host_allocate(job->mute_count, sizeof(stencil_mute), "the mutes")))
        return STENCIL_NO_MEMORY;
    for (; processing->mute_count < job->mute_count; processing->mute_count++) {
        stencil_mute *mute = &processing->mutes[processing->mute_count];
        STENCIL_REQUIRE(job->mutes[processing->mute_count]);
        STENCIL_TRY(stencil_options_read(job->mutes[processing->mute_count], mute, sizeof *mute, "stencil_mute"));
        if (!(isfinite(mute->time) && mute->velocity >= 0 && mute->taper >= 0 && isfinite(mute->taper)))
            return stencil_fail(STENCIL_INVALID,
                                "a mute has time %g, velocity %g and taper %g: the time and the taper must be finite, "
                                "and the last two not negative",
                                mute->time, mute->velocity, mute->taper);
    }
    return STENCIL_OK;
}

static stencil_status read_band(const stencil_survey *survey, const double band[4], stencil_processing *processing) {
    double nyquist = 0.5 / survey->sample_interval;
    if (!(band[0] >= 0 && band[0] <= band[1] && band[1] <= band[2] && band[2] <= band[3] && band[0] < band[3] &&
          isfinite(band[1]) && isfinite(band[2]) == isfinite(band[3])))
        return stencil_fail(STENCIL_INVALID,
                            "the band is (%g, %g, %g, %g): its frequencies must rise from 0 or more, and only the "
                            "last two together may be infinite",
                            band[0], band[1], band[2], band[3]);
    if (band[0] >= nyquist)
        return stencil_fail(STENCIL_INVALID, "the band starts at %g, but the data has no frequency above %g", band[0],
                            nyquist);
    /* So much silence keeps one end of a trace from ringing into the other. */
    STENCIL_TRY(stencil_spectrum_plan(stencil_max(2 * survey->resampler.samples, 16), &processing->plan));
    int64_t last = processing->plan.count / 2;
    processing->gains = stencil_host_allocate(last + 1, sizeof(double), "a filter");
    processing->values = stencil_host_allocate(last + 1, sizeof(stencil_complex), "a filter");
    if (!processing->gains || !processing->values)
        return STENCIL_NO_MEMORY;
    for (int64_t k = 0; k <= last; k++) {
        double frequency = nyquist * (double)k / (double)last;
        double gain = rise(frequency - band[0], band[1] - band[0]) *
                      (isfinite(band[3]) ? rise(band[3] - frequency, band[3] - band[2]) : 1);
        processing->gains[k] = gain / (double)(k % last ? last : 2 * last);
    }
    return STENCIL_OK;
}

stencil_status stencil_processing_make(const stencil_survey *survey, const stencil_job *job,
                                       stencil_processing *processing) {
    const double *band = job->band;
    STENCIL_TRY(read_mutes(job, processing));
    return band[0] != 0 || band[1] != 0 || band[2] != 0 || band[3] != 0 ? read_band(survey, band, processing)
                                                                        : STENCIL_OK;
}

void stencil_processing_release(stencil_processing *processing) {
    stencil_spectrum_release(&processing->plan);
    free(processing->mutes);
    free(processing->gains);
    free(processing->values);
}

static void filter(const stencil_processing *processing, int64_t samples, double *trace) {
    const stencil_spectrum *plan = &processing->plan;
    int64_t bins = plan->count / 2 + 1;
    memset(plan->series, 0, (size_t)plan->count * sizeof *trace);
    memcpy(plan->series, trace, (size_t)samples * sizeof *trace);
    stencil_spectrum_find(plan, bins, processing->values);
    for (int64_t k = 0; k < bins; k++)
        processing->values[k] =
            stencil_complex_times(processing->values[k], (stencil_complex){processing->gains[k], 0});
    stencil_spectrum_sum(plan, bins, processing->values);
    memcpy(trace, plan->series, (size_t)samples * sizeof *trace);
}

static void silence(const stencil_mute *mute, const stencil_survey *survey, double distance, double *trace) {
    double edge = mute->time + (mute->velocity != 0 ? distance / mute->velocity : 0);
    for (int64_t m = 0; m < survey->resampler.samples; m++) {
        double past = survey->start_time + (double)m * survey->sample_interval - edge;
        trace[m] *= rise(mute->late ? -past : past, mute->taper);
    }
}

void stencil_processing_apply(const stencil_processing *processing, const stencil_survey *survey, int64_t shot,
                              bool adjoint, double *traces) {
    stencil_positions receivers = stencil_shot_receivers(survey, shot);
    int64_t samples = survey->resampler.samples;
    for (int64_t r = 0; r < receivers.count; r++) {
        double *trace = traces + r * samples;
        if (processing->gains && adjoint)
            filter(processing, samples, trace);
        for (int64_t m = 0; m < processing->mute_count; m++)
            silence(&processing->mutes[m], survey, stencil_shot_distance(survey, shot, receivers.at + r, false), trace);
        if (processing->gains && !adjoint)
            filter(processing, samples, trace);
    }
}

static stencil_status process_all(const stencil_survey *survey, const stencil_job *job, bool adjoint,
                                  const stencil_view *traces, const stencil_view *output) {
    stencil_processing processing = {0};
    stencil_status status = stencil_processing_make(survey, job, &processing);
    double *next = (double *)traces->data;
    for (int64_t place = 0; place < job->shot_count && status == STENCIL_OK; place++) {
        int64_t shot = stencil_job_shot(job, place);
        stencil_processing_apply(&processing, survey, shot, adjoint, next);
        next += stencil_shot_receivers(survey, shot).count * survey->resampler.samples;
    }
    stencil_processing_release(&processing);
    STENCIL_TRY(status);
    STENCIL_TRY(stencil_view_check(traces, "the result", STENCIL_FINITE, output->dtype, NULL));
    stencil_view_copy(output, traces);
    return STENCIL_OK;
}

stencil_status stencil_survey_filter(const stencil_survey *survey, const stencil_job *job, int64_t adjoint,
                                     stencil_dtype dtype, void *data, uint64_t bytes) {
    STENCIL_ENTER();
    stencil_job given;
    stencil_view output;
    stencil_view traces;
    STENCIL_REQUIRE(survey);
    STENCIL_TRY(stencil_options_read(job, &given, sizeof given, "stencil_job"));
    if (!given.data || given.read || given.write)
        return stencil_fail(STENCIL_INVALID, "filter needs data, and takes no callbacks in its place");
    int64_t shape[3] = {0, 1, survey->resampler.samples};
    STENCIL_TRY(stencil_job_count(survey, &given, &shape[0]));
    STENCIL_TRY(stencil_view_of_output(data, dtype, bytes, NULL, 2, shape, &output));
    STENCIL_TRY(stencil_input_copy(given.data, 0, "the data", 2, shape, STENCIL_F64, false, &traces));
    stencil_status status = process_all(survey, &given, adjoint, &traces, &output);
    free(traces.data);
    return status;
}
