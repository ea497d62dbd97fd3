#include "base/host.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/error.h"
#include "base/os.h"
#include "base/text.h"

/* Any host has this much, so smaller requests skip the system call. */
enum { SURELY_THERE = 1 << 24 };

stencil_status stencil_host_check(long double bytes, const char *what) {
    if (bytes < SURELY_THERE)
        return STENCIL_OK;
    long double limit = (long double)stencil_os_memory() / 2;
    if (bytes > limit)
        return stencil_fail(STENCIL_NO_MEMORY, "%s would take %s, and the limit is half of the host's memory: %s", what,
                            stencil_phrase_bytes(bytes).text, stencil_phrase_bytes(limit).text);
    return STENCIL_OK;
}

static void *checked(void *array, long double bytes, const char *what) {
    if (!array)
        stencil_error_set("the host could not allocate %s for %s", stencil_phrase_bytes(bytes).text, what);
    return array;
}

void *stencil_host_allocate(int64_t count, size_t element, const char *what) {
    long double bytes = (long double)count * element;
    if (stencil_host_check(bytes, what) != STENCIL_OK)
        return NULL;
    return checked(calloc(count > 0 ? (size_t)count : 1, element), bytes, what);
}

void *stencil_host_copy(const void *array, int64_t count, size_t element, const char *what) {
    void *copy = stencil_host_allocate(count, element, what);
    return copy ? memcpy(copy, array, (size_t)count * element) : NULL;
}

void *stencil_host_resize(void *array, int64_t count, size_t element, const char *what) {
    long double bytes = (long double)count * element;
    if (stencil_host_check(bytes, what) != STENCIL_OK)
        return NULL;
    return checked(realloc(array, (count > 0 ? (size_t)count : 1) * element), bytes, what);
}

int64_t stencil_host_cache(void) {
    int64_t bytes = stencil_os_core_cache();
    /* Some systems do not say. This is at the small end of today's cores. */
    return bytes > 0 ? bytes : 512 << 10;
}

double stencil_host_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static _Thread_local struct {
    bool inside;
    fenv_t caller;
} mode;

bool stencil_mode_switch(bool inside) {
    bool was = mode.inside;
    if (inside && !was) {
        (void)fegetenv(&mode.caller);
        stencil_os_reset_mode();
    } else if (was && !inside) {
        (void)fesetenv(&mode.caller);
    }
    mode.inside = inside;
    return was;
}

void stencil_mode_restore(const bool *inside) { stencil_mode_switch(*inside); }

fenv_t stencil_mode_of_caller(void) {
    STENCIL_ENTER();
    return mode.caller;
}

void stencil_mode_inherit(const fenv_t *caller) {
    stencil_mode_switch(true);
    mode.caller = *caller;
}
