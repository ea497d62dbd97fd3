/* The discrete Fourier transform, on the host. */
#ifndef STENCIL_BASE_FOURIER_H
#define STENCIL_BASE_FOURIER_H

#include <stdint.h>

/* Replaces x[k] by the sum over n of x[n] exp(-2 pi i k n / count). The count is a power of two, and each value is a
 * real and an imaginary part. */
void stencil_fourier_transform(double (*values)[2], int64_t count);

#endif
