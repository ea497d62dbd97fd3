/* How a forward field is visited backwards within a budget of memory.
 *
 * The steps are cut into segments, of which one at a time is stored whole. The last is stored on the first pass. The
 * others are computed again from checkpoints, which are placed binomially (Griewank, 1992). The start is all zeros, and
 * needs none. */
#ifndef STENCIL_IMAGING_REPLAY_H
#define STENCIL_IMAGING_REPLAY_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t steps, every; /* Every nth step takes a slot. */
    int64_t slot_bytes, checkpoint_bytes;
} stencil_replay_costs;

typedef struct {
    int64_t slots, length; /* Of a segment, whose length is in steps. The last may be shorter. */
    int64_t segments, checkpoints;
    int64_t forward_steps;
} stencil_replay;

/* The plan with the least work. It has no slots if every plan would repeat the steps too often. */
stencil_replay stencil_replay_plan(const stencil_replay_costs *costs, int64_t bytes);
/* The fewest bytes that give a plan. */
int64_t stencil_replay_least(const stencil_replay_costs *costs);

/* From a checkpoint with `segments` to visit after it, how many to pass before the next, when `spare` are unused. It is
 * all but the last if no more is needed. */
int64_t stencil_replay_stride(int64_t segments, int64_t spare);

#endif
