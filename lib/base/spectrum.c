/* A real series is transformed as a complex one of half the length, whose parts are its even and its odd values. */
#include "base/spectrum.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/host.h"

stencil_status stencil_spectrum_plan(int64_t least, stencil_spectrum *plan) {
    int64_t half = 1;
    while (2 * half < least)
        half *= 2;
    *plan = (stencil_spectrum){.count = 2 * half,
                               .series = stencil_host_allocate(2 * half, sizeof(double), "a spectrum"),
                               .turns = stencil_host_allocate(3 * half + 1, sizeof(stencil_complex), "a spectrum")};
    if (!plan->series || !plan->turns)
        return STENCIL_NO_MEMORY;
    plan->work[0] = plan->turns + half + 1;
    plan->work[1] = plan->work[0] + half;
    for (int64_t k = 0; k <= half; k++) {
        double angle = -M_PI * (double)k / (double)half;
        plan->turns[k] = (stencil_complex){cos(angle), sin(angle)};
    }
    return STENCIL_OK;
}

void stencil_spectrum_release(stencil_spectrum *plan) {
    free(plan->series);
    free(plan->turns);
}

/* Transforms the first work array, and gives the one that has the result. Stockham's order needs no sorting. */
static const stencil_complex *transform(const stencil_spectrum *plan) {
    int64_t apart = plan->count / 4;
    int from = 0;
    for (int64_t run = 1; run <= apart; run *= 2, from = !from)
        for (int64_t first = 0; first < apart; first += run) {
            const stencil_complex *restrict in = plan->work[from] + first;
            stencil_complex *restrict out = plan->work[!from] + 2 * first;
            stencil_complex turn = plan->turns[2 * first];
            for (int64_t n = 0; n < run; n++) {
                stencil_complex a = in[n];
                stencil_complex b = in[n + apart];
                out[n] = (stencil_complex){a.re + b.re, a.im + b.im};
                out[n + run] = stencil_complex_times((stencil_complex){a.re - b.re, a.im - b.im}, turn);
            }
        }
    return plan->work[from];
}

/* Bin k is the first weight times that of the complex series, plus the second times the conjugate of its mirror. */
static stencil_complex weight(const stencil_spectrum *plan, int64_t k, bool mirror) {
    double sign = mirror ? -0.5 : 0.5;
    return (stencil_complex){0.5 + sign * plan->turns[k].im, -sign * plan->turns[k].re};
}

void stencil_spectrum_find(const stencil_spectrum *plan, int64_t bins, stencil_complex *values) {
    int64_t last = plan->count / 2 - 1;
    memcpy(plan->work[0], plan->series, (size_t)plan->count * sizeof(double));
    const stencil_complex *paired = transform(plan);
    for (int64_t k = 0; k < bins; k++) {
        stencil_complex own = stencil_complex_times(weight(plan, k, false), paired[k & last]);
        stencil_complex other =
            stencil_complex_times(weight(plan, k, true), stencil_complex_conjugate(paired[(last + 1 - k) & last]));
        values[k] = (stencil_complex){own.re + other.re, own.im + other.im};
    }
}

/* Conjugating before and after reverses the transform's turns. */
void stencil_spectrum_sum(const stencil_spectrum *plan, int64_t bins, const stencil_complex *values) {
    int64_t last = plan->count / 2 - 1;
    stencil_complex *paired = plan->work[0];
    memset(paired, 0, (size_t)plan->count * sizeof(double));
    for (int64_t k = 0; k < bins; k++) {
        stencil_complex value = stencil_complex_conjugate(values[k]);
        stencil_complex own = stencil_complex_times(weight(plan, k, false), value);
        stencil_complex other = stencil_complex_times(weight(plan, k, true), value);
        paired[k & last].re += own.re;
        paired[k & last].im += own.im;
        paired[(last + 1 - k) & last].re += other.re;
        paired[(last + 1 - k) & last].im -= other.im;
    }
    const stencil_complex *sums = transform(plan);
    for (int64_t n = 0; n <= last; n++) {
        plan->series[2 * n] = sums[n].re;
        plan->series[2 * n + 1] = -sums[n].im;
    }
}
