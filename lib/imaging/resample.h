/* From a trace at the steps' times to the data's samples, and the adjoint of that. */
#ifndef STENCIL_IMAGING_RESAMPLE_H
#define STENCIL_IMAGING_RESAMPLE_H

#include <stencil/stencil.h>

/* A banded matrix. */
typedef struct {
    int64_t samples, times; /* Its rows, and its columns, which are at 0, dt, 2 dt and so on. */
    int64_t width;
    int64_t *first;  /* Each row's first column. The band lies within the columns. */
    double *weights; /* samples x width */
} stencil_resampler;

/* `start` and `interval` are in steps. Release it even after a failure. */
stencil_status stencil_resampler_make(double start, double interval, int64_t samples, stencil_resampler *resampler);
void stencil_resampler_release(stencil_resampler *resampler);

/* Each overwrites its output, and multiplies by `scale`. */
void stencil_resample(const stencil_resampler *resampler, double scale, const double *trace, double *samples);
void stencil_resample_adjoint(const stencil_resampler *resampler, double scale, const double *samples, double *trace);

#endif
