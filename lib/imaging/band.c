/* What the frequencies of a survey's wavelets ask of its grid, its type and its stored steps. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "imaging/survey.h"
#include "physics/media/sampling.h"

/* Of the peak of a wavelet's spectrum. Ricker's falls to these at 2.2 and just below 3 times its peak frequency. */
static const double audible_share = 0.1, harmless_share = 0.004;
/* With more steps than this in the shortest period, rounding to float32 spoils a gradient by about 1%. */
static const double most_steps_in_float32 = 1000;
enum { SOME_WAVELETS = 16 };

/* In cycles a step, over up to `most` of the wavelets. */
static stencil_status find_highest(const stencil_shots *geometry, double share, int64_t most, double *highest) {
    *highest = 0;
    for (int64_t w = 0; w < geometry->wavelet_count; w += stencil_divide_up(geometry->wavelet_count, most)) {
        stencil_band band;
        STENCIL_TRY(stencil_wavelet_band(geometry->wavelets + w * geometry->wavelet_samples, geometry->wavelet_samples,
                                         share, &band));
        *highest = fmax(*highest, band.highest);
    }
    return STENCIL_OK;
}

static stencil_status check_rounding(const stencil_survey *survey) {
    double highest = 0;
    if (survey->dtype == STENCIL_F64 || (double)survey->steps <= most_steps_in_float32)
        return STENCIL_OK;
    STENCIL_TRY(find_highest(&survey->geometry, audible_share, SOME_WAVELETS, &highest));
    if (highest == 0 || highest * most_steps_in_float32 >= 1)
        return STENCIL_OK;
    return stencil_fail(STENCIL_INVALID,
                        "float32 would lose this wave to rounding, since the wavelet's shortest period takes %.0f "
                        "steps: use float64, or a dt of at least %.2g",
                        1 / highest, 1.05 * survey->dt / highest / most_steps_in_float32);
}

stencil_status stencil_task_check_sampling(const stencil_task *task) {
    stencil_survey *survey = task->survey;
    const stencil_shots *geometry = &survey->geometry;
    const double *velocity = (const double *)task->velocity.data;
    double slowest = task->fastest;
    for (int64_t cell = stencil_cells_count(task->box) - 1; cell >= 0; cell--)
        slowest = velocity[cell] < slowest ? velocity[cell] : slowest;
    /* The small changes of an inversion are not looked at again. */
    if (survey->sampled_velocity != 0 && slowest > 0.98 * survey->sampled_velocity)
        return STENCIL_OK;
    STENCIL_TRY(check_rounding(survey));
    survey->sampled_velocity = slowest;
    return stencil_wave_doubt_sampling(survey->grid, survey->order, slowest, survey->dt, geometry->wavelets,
                                       geometry->wavelet_count, geometry->wavelet_samples);
}

/* An image sums a product of two fields, so the stored steps must sample twice their highest frequency. The gain falls
 * as gently as it can from where the wavelets have little left. */
stencil_status stencil_low_pass_choose(const stencil_survey *survey, stencil_low_pass *filter) {
    double highest = 0;
    if (survey->every == 1)
        return STENCIL_OK;
    if (survey->every > survey->resampler.times)
        return stencil_fail(STENCIL_INVALID, "store_every is %" PRId64 ", but a shot has only %" PRId64 " steps",
                            survey->every, survey->resampler.times);
    STENCIL_TRY(find_highest(&survey->geometry, harmless_share, survey->geometry.wavelet_count, &highest));
    if (highest > 0 && (double)survey->every > floor(0.5 / highest))
        return stencil_fail(STENCIL_INVALID,
                            "store_every is %" PRId64 ", which would alias the image: the wavelet reaches the "
                            "frequency %.3g, so at dt %g the largest that would do is %.0f",
                            survey->every, highest / survey->dt, survey->dt, floor(0.5 / highest));
    filter->edge = 0.5 / (double)survey->every;
    filter->width = (filter->edge - 0.7 * highest) / 3;
    filter->reach = (int64_t)ceil(0.4 / filter->width);
    return STENCIL_OK;
}

stencil_status stencil_low_pass_make(int64_t length, stencil_low_pass *filter) {
    if (filter->edge == 0)
        return STENCIL_OK;
    STENCIL_TRY(stencil_spectrum_plan(length + 2 * filter->reach, &filter->plan));
    double count = (double)filter->plan.count;
    filter->length = length;
    filter->bins = (int64_t)(count * fmin(filter->edge + 4 * filter->width, 0.5));
    filter->gains = stencil_host_allocate(filter->bins, sizeof *filter->gains, "a filter");
    filter->values = stencil_host_allocate(filter->bins, sizeof *filter->values, "a filter");
    if (!filter->gains || !filter->values)
        return STENCIL_NO_MEMORY;
    for (int64_t k = 0; k < filter->bins; k++)
        filter->gains[k] = erfc(((double)k / count - filter->edge) / filter->width) / (k ? count : 2 * count);
    return STENCIL_OK;
}

void stencil_low_pass_release(stencil_low_pass *filter) {
    stencil_spectrum_release(&filter->plan);
    free(filter->gains);
    free(filter->values);
}

void stencil_low_pass_apply(const stencil_low_pass *filter, double *series) {
    if (!filter->length)
        return;
    memset(filter->plan.series, 0, (size_t)filter->plan.count * sizeof(double));
    memcpy(filter->plan.series, series, (size_t)filter->length * sizeof *series);
    stencil_spectrum_find(&filter->plan, filter->bins, filter->values);
    for (int64_t k = 0; k < filter->bins; k++)
        filter->values[k] = stencil_complex_times(filter->values[k], (stencil_complex){filter->gains[k], 0});
    stencil_spectrum_sum(&filter->plan, filter->bins, filter->values);
    memcpy(series, filter->plan.series, (size_t)filter->length * sizeof *series);
}
