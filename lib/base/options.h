/* Structs that start with their own size, from callers that may be older or newer than the library. */
#ifndef STENCIL_BASE_OPTIONS_H
#define STENCIL_BASE_OPTIONS_H

#include <stddef.h>
#include <stencil/stencil.h>

/* Refuses a struct whose size was never set, before the work that would fill it. NULL passes. */
stencil_status stencil_options_check(const void *theirs, const char *name);

/* Copies the caller's struct into ours, which has `bytes`. What it lacks is zero, and NULL gives all zeros. */
stencil_status stencil_options_read(const void *theirs, void *ours, size_t bytes, const char *name);

/* Fills as much of the caller's struct as both sides know, and zeroes the rest. Its size stays. */
stencil_status stencil_options_write(void *theirs, const void *ours, size_t bytes, const char *name);

#endif
