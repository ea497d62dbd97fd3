/* The caller's arrays. */
#ifndef STENCIL_SEGY_ARRAYS_H
#define STENCIL_SEGY_ARRAYS_H

#include "base/view.h"

/* Refuses any `ndim` but 2 and 3. */
stencil_status stencil_segy_check_ndim(int ndim);

/* Checks that an output has exactly the bytes for `count` values of `each`. */
stencil_status stencil_segy_check_room(const void *output, uint64_t bytes, int64_t count, size_t each);

/* Checks that an input has `shape`, over the inner axes, and is finite in `dtype`. */
stencil_status stencil_segy_view(const stencil_array *theirs, const char *name, int ndim, const int64_t shape[3],
                                 stencil_dtype dtype, stencil_view *view);

#endif
