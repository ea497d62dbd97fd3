/* Seeded random numbers for the fuzzers. `PROGRAM 100 7` runs one 100 times as long, from seed 7. */
#ifndef STENCIL_TESTS_DRAWS_H
#define STENCIL_TESTS_DRAWS_H

#include <stdint.h>
#include <stdlib.h>

static long effort = 1;
static uint64_t draws;

static inline uint64_t mix(uint64_t word) {
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

static inline uint64_t draw(uint64_t below) { return below ? mix(++draws) % below : 0; }

#define PICK(list) (list)[draw(sizeof(list) / sizeof *(list))]

static inline void read_effort_and_seed(int count, char **arguments) {
    effort = count > 1 ? strtol(arguments[1], NULL, 10) : 1;
    draws = count > 2 ? mix(strtoull(arguments[2], NULL, 10)) : 0;
}

#endif
