/* A hash after FNV-1a. It tells results and cache keys apart, and guards against accidents only. */
#ifndef STENCIL_BASE_HASH_H
#define STENCIL_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

#define STENCIL_HASH_START UINT64_C(0xcbf29ce484222325)

/* Takes a whole word at once, and folds its high bits down so that they reach the later ones. */
static inline uint64_t stencil_hash_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x100000001b3);
    return hash ^ hash >> 32;
}

static inline uint64_t stencil_hash_words(uint64_t hash, const int64_t *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        hash = stencil_hash_word(hash, (uint64_t)words[i]);
    return hash;
}

static inline uint64_t stencil_hash_reals(uint64_t hash, const double *reals, size_t count) {
    for (size_t i = 0; i < count; i++) {
        /* Adding zero turns minus zero into zero. */
        union {
            double real;
            uint64_t word;
        } both = {reals[i] + 0.0};
        hash = stencil_hash_word(hash, both.word);
    }
    return hash;
}

static inline uint64_t stencil_hash_text(uint64_t hash, const char *text) {
    do
        hash = stencil_hash_word(hash, (unsigned char)*text);
    while (*text++);
    return hash;
}

#endif
