/* Wavelets: Ricker's, delays, and what a step takes of one. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "points/points.h"

/* A sinc of this half-width and shape errs by 1e-5, up to half of the highest frequency that the samples hold. */
enum { SINC_REACH = 8 };
static const double sinc_shape = 11;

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

/* Gives `out` the wavelet at each sample less `delay`. If it is `turned`, it adds the transpose of that to the wavelet.
 */
static void resample(double *wavelet, int64_t samples, double delay, double *out, int64_t count, bool turned) {
    double weights[2 * SINC_REACH];
    double sum = 0;
    int64_t whole = (int64_t)ceil(delay);
    double fraction = (double)whole - delay;
    for (int k = 0; k < 2 * SINC_REACH; k++)
        sum += weights[k] = fraction == 0
                                ? k == SINC_REACH - 1
                                : stencil_windowed_sinc(k + 1 - SINC_REACH - fraction, SINC_REACH, sinc_shape);
    for (int64_t n = 0; n < count; n++) {
        int64_t first = n - whole + 1 - SINC_REACH;
        for (int64_t k = stencil_max(-first, 0); k < stencil_min(samples - first, (int64_t)2 * SINC_REACH); k++)
            *(turned ? &wavelet[first + k] : &out[n]) += weights[k] / sum * (turned ? out[n] : wavelet[first + k]);
    }
}

static double delay_of(const stencil_signals *signals, int64_t wavelet, double dt) {
    return (signals->delays ? signals->delays[wavelet] / dt : 0) - 0.5 * signals->rates;
}

/* From the values half a step after each sample, to fourth order. The results add up to the last of those, as if the
 * first had risen from zero, so a pulse leaves nothing behind. */
static void differentiate(double *values, int64_t count, double rate) {
    double before = 0;
    double summed = 0;
    for (int64_t n = 0; n < count; n++) {
        double own = values[n];
        double sum = own - (before - 2 * own + (n + 1 < count ? values[n + 1] : 0)) / 24;
        values[n] = rate * (sum - summed);
        before = own;
        summed = sum;
    }
}

stencil_status stencil_signals_sample(const stencil_signals *signals, double dt, double **wavelets, int64_t *samples) {
    int64_t count = signals->count * (1 + signals->held);
    double longest = 0;
    for (int64_t w = 0; signals->delays && w < signals->count; w++)
        longest = fmax(longest, signals->delays[w] / dt);
    STENCIL_TRY(stencil_host_check(((long double)signals->samples + longest) * (long double)stencil_max(count, 1) *
                                       sizeof(double),
                                   "the delayed wavelets"));
    int64_t length =
        signals->samples + (int64_t)ceil(longest) + (signals->delays || signals->rates ? SINC_REACH + 2 : 0);
    double *all = stencil_host_allocate(count * length, sizeof *all, "the delayed wavelets");
    if (!all)
        return STENCIL_NO_MEMORY;
    for (int64_t w = 0; w < signals->count; w++) {
        resample(signals->wavelets + w * signals->samples, signals->samples, delay_of(signals, w, dt), all + w * length,
                 length, false);
        if (signals->rates)
            differentiate(all + w * length, length, 1 / dt);
    }
    for (int64_t n = signals->count * length; n < count * length; n++)
        all[n] = 1;
    *wavelets = all;
    *samples = length;
    return STENCIL_OK;
}

void stencil_signals_pull_back(const stencil_signals *signals, double dt, double *by_wavelets, int64_t samples,
                               double *by_signals) {
    for (int64_t w = 0; w < signals->count; w++) {
        double *own = by_wavelets + w * samples;
        for (int64_t n = 0; signals->rates && n < samples; n++)
            own[n] = (own[n] - (n + 1 < samples ? own[n + 1] : 0)) / dt;
        double before = 0;
        for (int64_t n = 0; signals->rates && n < samples; n++) {
            double value = own[n];
            own[n] -= (before - 2 * value + (n + 1 < samples ? own[n + 1] : 0)) / 24;
            before = value;
        }
        resample(by_signals + w * signals->samples, signals->samples, delay_of(signals, w, dt), own, samples, true);
    }
}

/* The ends count as level, which keeps a wavelet's sum, so it may also be given a piece at a time. */
double stencil_wavelet_take(const stencil_model *model, int array, const stencil_series *wavelet, int64_t step) {
    int64_t n = step - wavelet->first_step;
    if (n >= wavelet->count)
        return stencil_series_at(wavelet, step);
    const double *all = wavelet->values;
    double own = all[n];
    double before = all[stencil_max(n - 1, 0)];
    double after = all[stencil_min(n + 1, wavelet->count - 1)];
    /* A step of fourth order takes a twelfth of the second difference too. */
    if (model->time_order == 4)
        return own + ((before - own) + (after - own)) / 12;
    /* Where some fields live halfway, the others' steps are centred between two samples. */
    if (model->code && model->code->built_in && !model->arrays[array].halfway)
        return (9 * (own + after) - (before + all[stencil_min(n + 2, wavelet->count - 1)])) / 16;
    return own;
}

void stencil_wavelet_give(const stencil_model *model, int array, const stencil_series *wavelet, int64_t step,
                          double amount) {
    enum { TAPS = 4 };
    int64_t n = stencil_min(step - wavelet->first_step, wavelet->holds ? wavelet->count - 1 : INT64_MAX);
    for (int k = 0; k < TAPS && n < wavelet->count; k++) {
        double pulse[TAPS] = {0};
        pulse[k] = 1;
        wavelet->values[stencil_clamp(n + k - 1, 0, wavelet->count - 1)] +=
            amount * stencil_wavelet_take(model, array, &(stencil_series){pulse, .count = TAPS}, 1);
    }
}
