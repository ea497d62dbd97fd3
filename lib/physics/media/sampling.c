#include "physics/media/sampling.h"

#include <math.h>
#include <stdlib.h>

#include "base/diagnostics.h"
#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "base/spectrum.h"
#include "model/model.h"

/* Zeros after a short wavelet bring its frequencies close enough together. */
enum { SHORTEST_TRANSFORM = 4096, MOST_WAVELETS = 16 };
/* A wavelet is doubtful if a tenth of its spectrum's peak travels this share too slowly. */
static const double audible_share = 0.1, largest_lag = 0.01;

static stencil_status measure(const stencil_spectrum *plan, double share, stencil_band *band) {
    stencil_complex *spectrum = stencil_host_allocate(plan->count / 2 + 1, sizeof *spectrum, "a wavelet's spectrum");
    if (!spectrum)
        return STENCIL_NO_MEMORY;
    stencil_spectrum_find(plan, plan->count / 2 + 1, spectrum);
    double largest = 0;
    for (int64_t k = 0; k <= plan->count / 2; k++) {
        double power = spectrum[k].re * spectrum[k].re + spectrum[k].im * spectrum[k].im;
        band->peak = power > largest ? (double)k / (double)plan->count : band->peak;
        largest = fmax(largest, power);
        band->highest = power >= share * share * largest ? (double)k / (double)plan->count : band->highest;
    }
    free(spectrum);
    return STENCIL_OK;
}

stencil_status stencil_wavelet_band(const double *wavelet, int64_t samples, double share, stencil_band *band) {
    stencil_spectrum plan;
    double loudest = 0;
    *band = (stencil_band){0};
    for (int64_t n = 0; n < samples; n++)
        loudest = fmax(loudest, fabs(wavelet[n]));
    if (loudest == 0)
        return STENCIL_OK;
    stencil_status status = stencil_spectrum_plan(stencil_max(2 * samples, SHORTEST_TRANSFORM), &plan);
    for (int64_t n = 0; n < samples && status == STENCIL_OK; n++)
        plan.series[n] = wavelet[n] / loudest;
    if (status == STENCIL_OK)
        status = measure(&plan, share, band);
    stencil_spectrum_release(&plan);
    return status;
}

/* The cells to a wavelength, in tenths, at which differences of this order let a wave lag by no more than that. */
static double cells_needed(int order) {
    for (int tenths = 20;; tenths++) {
        double phase = 20 * M_PI / tenths;
        double square = 0;
        for (int k = 1; k <= order / 2; k++)
            square += 2 * stencil_taylor_weight(2, order / 2, k) * (1 - cos(k * phase));
        if (sqrt(square) >= (1 - largest_lag) * phase)
            return tenths / 10.0;
    }
}

stencil_status stencil_wave_doubt_sampling(const stencil_grid *grid, int order, double slowest, double dt,
                                           const double *wavelets, int64_t count, int64_t samples) {
    double frequency = 0;
    double spacing = 0;
    for (int64_t w = 0; w < count; w += stencil_divide_up(count, MOST_WAVELETS)) {
        stencil_band band;
        STENCIL_TRY(stencil_wavelet_band(wavelets + w * samples, samples, audible_share, &band));
        frequency = fmax(frequency, band.highest / dt);
    }
    for (int axis = 0; axis < 3; axis++)
        spacing = grid->whole[axis] > 1 ? fmax(spacing, grid->spacing[axis]) : spacing;
    double needed = cells_needed(order);
    if (slowest < needed * spacing * frequency && stencil_team_leads())
        stencil_diagnose(STENCIL_DOUBTFUL,
                         "a wavelet reaches the frequency %.3g, which at velocity %g and spacing %g has %.3g cells to "
                         "its wavelength, and order %d needs %g: it will spread out and ring, so use a spacing of at "
                         "most %.3g, or lower frequencies",
                         frequency, slowest, spacing, slowest / frequency / spacing, order, needed,
                         0.995 * slowest / frequency / needed);
    return STENCIL_OK;
}
