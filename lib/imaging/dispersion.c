/* A spectrum is read between its bins through a Gaussian, whose own transform is first divided out of the series. That
 * is good to 1e-7, and takes n log n operations. */
#include "imaging/dispersion.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"

/* The Gaussian reaches so many bins each way, and has this variance. */
enum { REACH = 8 };
static const double variance = 1.64;

/* In leapfrog's radians a step. The gain falls from 1 at 1.4 to 0 at the highest, smoothly enough to ring within the
 * lead. There the transform stretches time 2.2 times, and the padding keeps that from wrapping round. */
static const double half_gain = 1.8, gain_width = 0.12, highest = 2.2, padding = 2.25;

struct stencil_bin {
    int64_t first; /* In the spectrum with its negative frequencies. */
    double weights[2 * REACH];
    stencil_complex factor;
};

/* A sample depends on later ones as Airy's function does, whose width is the cube root of an eighth of the time. */
int64_t stencil_dispersion_margin(int64_t times) { return 16 + (int64_t)(4 * cbrt((double)times)); }

static void fill_bin(const stencil_warp *warp, int64_t k, stencil_warping kind, struct stencil_bin *bin) {
    bool traces = kind != STENCIL_WARP_WAVELETS;
    double step = 2 * M_PI / (double)warp->plan.count;
    double to = (double)k * step;
    double from = traces ? 2 * asin(to / 2) : 2 * sin(to / 2);
    double gain = erfc(((traces ? from : to) - half_gain) / gain_width) / 2 * (k ? 2 : 1) / (double)warp->plan.count;
    gain /= kind == STENCIL_WARP_MEANS ? cos(from / 2) : 1;
    int64_t middle = warp->length / 2;
    bin->factor = (stencil_complex){gain * cos(from * (double)middle), -gain * sin(from * (double)middle)};
    bin->first = (int64_t)(from / step) + 1;
    for (int n = 0; n < 2 * REACH; n++) {
        double distance = from / step - (double)(bin->first + n - REACH);
        bin->weights[n] = exp(-distance * distance / (2 * variance)) / sqrt(2 * M_PI * variance);
    }
}

stencil_status stencil_warp_make(int64_t length, stencil_warping kind, stencil_warp *warp) {
    const char *what = "the transform in time";
    *warp = (stencil_warp){.length = length};
    STENCIL_TRY(stencil_spectrum_plan((int64_t)(padding * (double)length) + 1, &warp->plan));
    double step = 2 * M_PI / (double)warp->plan.count;
    warp->bins_in = (int64_t)(highest / step) + REACH + 1;
    warp->bins_out = (int64_t)((kind != STENCIL_WARP_WAVELETS ? 2 * sin(highest / 2) : highest) / step);
    warp->window = stencil_host_allocate(length, sizeof *warp->window, what);
    warp->bins = stencil_host_allocate(warp->bins_out, sizeof *warp->bins, what);
    warp->in = stencil_host_allocate(REACH + warp->bins_in, sizeof *warp->in, what);
    warp->out = stencil_host_allocate(warp->bins_out, sizeof *warp->out, what);
    if (!warp->window || !warp->bins || !warp->in || !warp->out)
        return STENCIL_NO_MEMORY;
    for (int64_t n = 0, middle = length / 2; n < length; n++)
        warp->window[n] = exp(variance * pow(step * (double)(n - middle), 2) / 2);
    for (int64_t k = 0; k < warp->bins_out; k++)
        fill_bin(warp, k, kind, &warp->bins[k]);
    return STENCIL_OK;
}

void stencil_warp_release(stencil_warp *warp) {
    stencil_spectrum_release(&warp->plan);
    void *owned[] = {warp->window, warp->bins, warp->in, warp->out};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
}

/* The series is transformed about its middle, where the window is flattest. */
static double *centred(const stencil_warp *warp, int64_t n) {
    return warp->plan.series + ((n - warp->length / 2 + warp->plan.count) & (warp->plan.count - 1));
}

void stencil_warp_apply(const stencil_warp *warp, double *series) {
    if (!warp->length)
        return;
    memset(warp->plan.series, 0, (size_t)warp->plan.count * sizeof(double));
    for (int64_t n = 0; n < warp->length; n++)
        *centred(warp, n) = warp->window[n] * series[n];
    stencil_spectrum_find(&warp->plan, warp->bins_in, warp->in + REACH);
    for (int k = 1; k <= REACH; k++)
        warp->in[REACH - k] = stencil_complex_conjugate(warp->in[REACH + k]);
    for (int64_t k = 0; k < warp->bins_out; k++) {
        const struct stencil_bin *bin = &warp->bins[k];
        stencil_complex sum = {0};
        for (int n = 0; n < 2 * REACH; n++) {
            sum.re += bin->weights[n] * warp->in[bin->first + n].re;
            sum.im += bin->weights[n] * warp->in[bin->first + n].im;
        }
        warp->out[k] = stencil_complex_times(bin->factor, sum);
    }
    stencil_spectrum_sum(&warp->plan, warp->bins_out, warp->out);
    memcpy(series, warp->plan.series, (size_t)warp->length * sizeof *series);
}

void stencil_warp_apply_adjoint(const stencil_warp *warp, double *series) {
    if (!warp->length)
        return;
    memset(warp->plan.series, 0, (size_t)warp->plan.count * sizeof(double));
    memcpy(warp->plan.series, series, (size_t)warp->length * sizeof *series);
    stencil_spectrum_find(&warp->plan, warp->bins_out, warp->out);
    memset(warp->in, 0, (size_t)(REACH + warp->bins_in) * sizeof *warp->in);
    for (int64_t k = 0; k < warp->bins_out; k++) {
        const struct stencil_bin *bin = &warp->bins[k];
        stencil_complex value = stencil_complex_times(stencil_complex_conjugate(bin->factor), warp->out[k]);
        for (int n = 0; n < 2 * REACH; n++) {
            warp->in[bin->first + n].re += bin->weights[n] * value.re;
            warp->in[bin->first + n].im += bin->weights[n] * value.im;
        }
    }
    for (int k = 1; k <= REACH; k++) {
        warp->in[REACH + k].re += warp->in[REACH - k].re;
        warp->in[REACH + k].im -= warp->in[REACH - k].im;
    }
    stencil_spectrum_sum(&warp->plan, warp->bins_in, warp->in + REACH);
    for (int64_t n = 0; n < warp->length; n++)
        series[n] = warp->window[n] * *centred(warp, n);
}
