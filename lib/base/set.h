/* A set of small numbers, such as those of a model's arrays or stages. */
#ifndef STENCIL_BASE_SET_H
#define STENCIL_BASE_SET_H

#include <stdbool.h>
#include <stdint.h>

enum { STENCIL_SET_WORDS_HELD = 4, STENCIL_SET_SIZE = 64 * STENCIL_SET_WORDS_HELD };

typedef struct {
    uint64_t words[STENCIL_SET_WORDS_HELD];
} stencil_set;

static inline bool stencil_set_has(const stencil_set *set, int number) {
    return set->words[number / 64] >> number % 64 & 1;
}

static inline void stencil_set_add_if(stencil_set *set, int number, bool wanted) {
    set->words[number / 64] |= (uint64_t)wanted << number % 64;
}

/* How many of its numbers are below `end`. */
static inline int stencil_set_count(const stencil_set *set, int end) {
    int count = 0;
    while (end-- > 0)
        count += stencil_set_has(set, end);
    return count;
}

#endif
