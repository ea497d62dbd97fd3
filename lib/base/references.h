/* The count of owners in every handle. */
#ifndef STENCIL_BASE_REFERENCES_H
#define STENCIL_BASE_REFERENCES_H

#include <stdatomic.h>
#include <stdbool.h>

/* It counts the owners after the first, so a zeroed handle has one. */
typedef struct {
    atomic_long others;
} stencil_references;

static inline void stencil_references_add(stencil_references *references) { atomic_fetch_add(&references->others, 1); }

/* True for the last owner, who frees the handle. */
static inline bool stencil_references_drop(stencil_references *references) {
    return atomic_fetch_sub(&references->others, 1) == 0;
}

static inline bool stencil_references_shared(stencil_references *references) {
    return atomic_load(&references->others) > 0;
}

#endif
