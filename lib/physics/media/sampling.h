/* The frequencies in a wavelet, and whether a grid can carry them. */
#ifndef STENCIL_MODELS_SAMPLING_H
#define STENCIL_MODELS_SAMPLING_H

#include "field/grid.h"

/* In cycles for each sample. Both are zero for a silent wavelet. */
typedef struct {
    double peak;    /* Where its spectrum is largest. */
    double highest; /* Above which its spectrum stays below a share of that. */
} stencil_band;

/* A Ricker wavelet's highest frequency is 2.2 times its peak's for a `share` of 0.1, and 3 times for 0.003. */
stencil_status stencil_wavelet_band(const double *wavelet, int64_t samples, double share, stencil_band *band);

/* Reports a wavelet that has too few cells to its shortest wavelength, where the velocity is `slowest`. `wavelets` is
 * count x samples, and of very many it looks at a few. */
stencil_status stencil_wave_doubt_sampling(const stencil_grid *grid, int order, double slowest, double dt,
                                           const double *wavelets, int64_t count, int64_t samples);

#endif
