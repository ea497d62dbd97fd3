/* The discrete Fourier transform of real series, on the host. One plan serves many, one at a time. */
#ifndef STENCIL_BASE_SPECTRUM_H
#define STENCIL_BASE_SPECTRUM_H

#include <stencil/stencil.h>

/* C's own complex products check for infinities, which takes as long again. */
typedef struct {
    double re, im;
} stencil_complex;

static inline stencil_complex stencil_complex_times(stencil_complex a, stencil_complex b) {
    return (stencil_complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static inline stencil_complex stencil_complex_conjugate(stencil_complex a) { return (stencil_complex){a.re, -a.im}; }

typedef struct {
    int64_t count;  /* A power of two. */
    double *series; /* For the caller to fill or to read. It starts as zeros. */
    stencil_complex *turns, *work[2];
} stencil_spectrum;

/* Its series has at least `least` values. Release it even after a failure. */
stencil_status stencil_spectrum_plan(int64_t least, stencil_spectrum *plan);
void stencil_spectrum_release(stencil_spectrum *plan);

/* values[k] gets the sum over n of series[n] exp(-2 pi i k n / count), for up to count / 2 + 1 `bins`. */
void stencil_spectrum_find(const stencil_spectrum *plan, int64_t bins, stencil_complex *values);
/* The adjoint: series[n] gets the real part of the sum over k of values[k] exp(2 pi i k n / count). */
void stencil_spectrum_sum(const stencil_spectrum *plan, int64_t bins, const stencil_complex *values);

#endif
