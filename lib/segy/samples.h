/* The values of a trace. */
#ifndef STENCIL_SEGY_SAMPLES_H
#define STENCIL_SEGY_SAMPLES_H

#include "segy/input.h"

/* Reads a trace into the row of `view` that starts at `at`, later by `delay` samples. Zeros fill what that leaves. */
stencil_status stencil_segy_samples_read(stencil_segy_input *input, int trace, double delay, const stencil_view *view,
                                         const int64_t at[3]);

#endif
