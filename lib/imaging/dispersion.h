/* The time-dispersion transforms of Koene and others (2018).
 *
 * At x radians a step, leapfrog does what a wave that is exact in time does at 2 sin(x / 2). So each frequency of a
 * wavelet is moved to where leapfrog treats it rightly, and each frequency of a trace is moved back. */
#ifndef STENCIL_IMAGING_DISPERSION_H
#define STENCIL_IMAGING_DISPERSION_H

#include <stdbool.h>

#include "base/spectrum.h"

/* The silent steps that a wavelet needs before it, since it may ring before its start. */
enum { STENCIL_DISPERSION_LEAD = 64 };

/* The steps that a trace needs after the `times` that are wanted of it. */
int64_t stencil_dispersion_margin(int64_t times);

/* A linear map from a series to another as long. */
typedef struct {
    int64_t length;
    stencil_spectrum plan;
    int64_t bins_in, bins_out;
    double *window;            /* For each sample. */
    struct stencil_bin *bins;  /* How each of the result's is interpolated. */
    stencil_complex *in, *out; /* The two spectra. The first has a few negative frequencies too. */
} stencil_warp;

/* A field that lives halfway is recorded as the mean of two values a step apart. The last kind undoes that too. */
typedef enum { STENCIL_WARP_WAVELETS, STENCIL_WARP_TRACES, STENCIL_WARP_MEANS, STENCIL_WARPS } stencil_warping;

/* Release it even after a failure. */
stencil_status stencil_warp_make(int64_t length, stencil_warping kind, stencil_warp *warp);
void stencil_warp_release(stencil_warp *warp);

/* Each works in place, on one series at a time. A zeroed warp changes nothing. */
void stencil_warp_apply(const stencil_warp *warp, double *series);
void stencil_warp_apply_adjoint(const stencil_warp *warp, double *series);

#endif
