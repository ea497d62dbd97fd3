/* What the library asks of the host machine: memory, its caches and the time. */
#ifndef STENCIL_BASE_HOST_H
#define STENCIL_BASE_HOST_H

#include <stddef.h>
#include <stencil/stencil.h>

/* Refuses `bytes` for `what` if they pass half of the host's memory. Allocation is lazy, so without this check the
 * process would be killed later. The other half is for the caller's copy. */
stencil_status stencil_host_check(long double bytes, const char *what);

/* A zeroed array for free(), checked as above. NULL means STENCIL_NO_MEMORY, with the message left. */
void *stencil_host_allocate(int64_t count, size_t element, const char *what);

/* The same, filled from `array`. */
void *stencil_host_copy(const void *array, int64_t count, size_t element, const char *what);

/* realloc with the same check. On failure the old array stands. */
void *stencil_host_resize(void *array, int64_t count, size_t element, const char *what);

/* The bytes of one core's second-level cache, which OpenCL does not report. */
int64_t stencil_host_cache(void);

double stencil_host_seconds(void);

#endif
