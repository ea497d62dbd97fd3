/* What the library asks of the host machine: memory, its caches, the time and a floating-point mode. */
#ifndef STENCIL_BASE_HOST_H
#define STENCIL_BASE_HOST_H

#include <fenv.h>
#include <stdbool.h>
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

/* ---- The floating-point mode ----
 *
 * A caller may trap faults, round another way or flush to zero. The library works in C's default mode, which the
 * threads that it or a driver starts inherit. The caller gets back its own mode, and its flags as they were. */

/* The first line of every public function. It lasts until the function returns. */
#define STENCIL_ENTER() \
    __attribute__((cleanup(stencil_mode_restore), unused)) const bool stencil_was = stencil_mode_switch(true)

/* The value of `call`, a callback, which runs in the caller's mode. So do its arguments: keep arithmetic out. */
#define STENCIL_CALL_BACK(call) \
    __extension__({ \
        __attribute__((cleanup(stencil_mode_restore), unused)) const bool stencil_within = stencil_mode_switch(false); \
        call; \
    })

/* Takes the library's mode or the caller's, and says whether the thread was in the library's. */
bool stencil_mode_switch(bool inside);
void stencil_mode_restore(const bool *inside);

/* The caller's mode, and how a thread that the library has started takes it for its own callbacks. */
fenv_t stencil_mode_of_caller(void);
void stencil_mode_inherit(const fenv_t *caller);

#endif
