/* Statuses and the per-thread message. */
#ifndef STENCIL_BASE_ERROR_H
#define STENCIL_BASE_ERROR_H

#include <stencil/stencil.h>

enum { STENCIL_MESSAGE_BYTES = 4096 };

void stencil_error_set(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Leaves the message and evaluates to `status`. */
#define stencil_fail(status, ...) (stencil_error_set(__VA_ARGS__), (status))

/* Returns from the calling function unless `call` succeeds. */
#define STENCIL_TRY(call) \
    do { \
        stencil_status tried = (call); \
        if (tried != STENCIL_OK) \
            return tried; \
    } while (0)

/* Returns from the calling function if a pointer that it needs is NULL. */
#define STENCIL_REQUIRE(pointer) \
    do { \
        if (!(pointer)) \
            return stencil_fail(STENCIL_INVALID, "%s is NULL in %s", #pointer, __func__); \
    } while (0)

#endif
