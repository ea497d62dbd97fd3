/* Arithmetic on counts and indices. */
#ifndef STENCIL_BASE_INTEGERS_H
#define STENCIL_BASE_INTEGERS_H

#include <stdint.h>

static inline int64_t stencil_min(int64_t a, int64_t b) { return a < b ? a : b; }

static inline int64_t stencil_max(int64_t a, int64_t b) { return a > b ? a : b; }

static inline int64_t stencil_clamp(int64_t value, int64_t low, int64_t high) {
    return stencil_max(low, stencil_min(value, high));
}

/* For count >= 0. */
static inline int64_t stencil_divide_up(int64_t count, int64_t unit) { return count / unit + (count % unit != 0); }

static inline int64_t stencil_round_up(int64_t count, int64_t unit) { return stencil_divide_up(count, unit) * unit; }

/* How many of the bits below number `bit` are set. */
static inline int stencil_bits_below(uint64_t bits, int bit) {
    int count = 0;
    while (bit-- > 0)
        count += (int)(bits >> bit & 1);
    return count;
}

/* The remainder that is never negative. */
static inline int64_t stencil_wrap(int64_t index, int64_t period) { return (index % period + period) % period; }

#endif
