#include "imaging/resample.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "points/points.h"

/* In the longer of the two intervals. With this window, frequencies below 0.79 of its Nyquist frequency keep their
 * amplitude within 2.1e-4, and those above 1.21 of it fall as low. */
static const double half_width = 12;
static const double window_shape = 7.9;

static const double most_times = 1e9;
/* In steps. Milliseconds that are taken for seconds give 1000 or more, and no wave needs steps so fine. */
static const double longest_interval = 999;

stencil_status stencil_resampler_make(double start, double interval, int64_t samples, stencil_resampler *resampler) {
    /* Times that come from a file have been rounded. */
    bool on_steps = fabs(interval - 1) < fmax(1e-6 / (double)samples, FLT_EPSILON) && fabs(start - round(start)) < 1e-6;
    double stretch = fmax(interval, 1);
    double reach = on_steps ? 0 : half_width * stretch;
    start = on_steps ? round(start) : start;
    interval = on_steps ? 1 : interval;
    double end = start + interval * (double)(samples - 1);
    if (interval > longest_interval)
        return stencil_fail(STENCIL_INVALID,
                            "sample_interval is %g times dt, and the most is %g: give them in one unit", interval,
                            longest_interval);
    if (!(end >= 0 && end + reach < most_times))
        return stencil_fail(STENCIL_INVALID,
                            "the data ends at step %g, which must be from 0 to %g: give start_time, wavelet_start, "
                            "sample_interval and dt in one unit",
                            end, most_times);
    int64_t times = (int64_t)(end + reach) + 1;
    int64_t width = stencil_min((int64_t)(2 * reach) + 1, times);
    *resampler =
        (stencil_resampler){samples, times, width, stencil_host_allocate(samples, sizeof(int64_t), "resampling"),
                            stencil_host_allocate(samples, (size_t)width * sizeof(double), "resampling")};
    if (!resampler->first || !resampler->weights)
        return STENCIL_NO_MEMORY;
    for (int64_t m = 0; m < samples; m++) {
        double at = start + interval * (double)m;
        resampler->first[m] = stencil_min((int64_t)fmax(ceil(at - reach), 0), times - width);
        for (int64_t n = 0; n < width; n++) {
            double distance = at - (double)(resampler->first[m] + n);
            resampler->weights[m * width + n] =
                stencil_windowed_sinc(distance / stretch, half_width, window_shape) / stretch;
            if (on_steps)
                resampler->weights[m] = distance == 0;
        }
    }
    return STENCIL_OK;
}

void stencil_resampler_release(stencil_resampler *resampler) {
    free(resampler->first);
    free(resampler->weights);
}

void stencil_resample(const stencil_resampler *resampler, double scale, const double *trace, double *samples) {
    for (int64_t m = 0; m < resampler->samples; m++) {
        const double *weights = resampler->weights + m * resampler->width;
        const double *values = trace + resampler->first[m];
        /* Sums that do not wait for each other. */
        double sums[4] = {0};
        int64_t n = 0;
        for (; n + 4 <= resampler->width; n += 4)
            for (int lane = 0; lane < 4; lane++)
                sums[lane] += weights[n + lane] * values[n + lane];
        for (; n < resampler->width; n++)
            sums[0] += weights[n] * values[n];
        samples[m] = scale * ((sums[0] + sums[1]) + (sums[2] + sums[3]));
    }
}

void stencil_resample_adjoint(const stencil_resampler *resampler, double scale, const double *samples, double *trace) {
    memset(trace, 0, (size_t)resampler->times * sizeof *trace);
    for (int64_t m = 0; m < resampler->samples; m++) {
        const double *weights = resampler->weights + m * resampler->width;
        double *values = trace + resampler->first[m];
        double sample = scale * samples[m];
        for (int64_t n = 0; n < resampler->width; n++)
            values[n] += weights[n] * sample;
    }
}
