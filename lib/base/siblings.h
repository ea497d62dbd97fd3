/* On several devices, a caller's handle is that of the first part, and owns those of the others. */
#ifndef STENCIL_BASE_SIBLINGS_H
#define STENCIL_BASE_SIBLINGS_H

#include <stddef.h>

enum { STENCIL_MAX_DEVICES = 32 };

/* The first member of such a handle. It is empty in the others, and so is the first entry. */
typedef struct {
    void *of[STENCIL_MAX_DEVICES];
} stencil_siblings;

/* The handle for the process's part number `local`, or NULL if there is none. */
static inline void *stencil_sibling(const void *handle, int local) {
    return local == 0                    ? (void *)handle
           : local < STENCIL_MAX_DEVICES ? ((const stencil_siblings *)handle)->of[local]
                                         : NULL;
}

static inline void stencil_siblings_release(stencil_siblings *siblings, void (*release)(void *)) {
    for (int local = 1; local < STENCIL_MAX_DEVICES && siblings->of[local]; local++)
        release(siblings->of[local]);
}

#endif
