#include "adjoint/replay.h"

#include <math.h>

#include "base/integers.h"

enum {
    MOST_PASSES = 10,  /* Of the forward steps. A budget that needs more is surely a mistake. */
    SEGMENT_STEPS = 6, /* What a segment costs beside its steps, in copies and short passes. */
    MOST_CHECKPOINTS = 1024
};

/* The most segments that `states` checkpoints can reverse, if none is passed more than `repeats` times. */
static double span(int64_t states, int64_t repeats) {
    double count = repeats >= 0;
    for (int64_t n = 1; n <= stencil_min(states, repeats); n++)
        count = count * (double)(stencil_max(states, repeats) + n) / (double)n;
    return count;
}

static int64_t repeats_for(int64_t segments, int64_t states) {
    int64_t repeats = states == 1 ? segments - 1 : 0;
    while (span(states, repeats) < (double)segments)
        repeats++;
    return repeats;
}

int64_t stencil_replay_stride(int64_t segments, int64_t spare) {
    int64_t repeats = repeats_for(segments, spare + 1);
    return (int64_t)fmax(fmax(span(spare + 1, repeats - 2), (double)segments - span(spare, repeats)), 1);
}

stencil_replay stencil_replay_plan(const stencil_replay_costs *costs, int64_t bytes) {
    int64_t all = stencil_divide_up(costs->steps, costs->every);
    stencil_replay best = {0};
    double least = INFINITY;
    for (int64_t checkpoints = 0; checkpoints <= MOST_CHECKPOINTS; checkpoints++) {
        int64_t slots = (bytes - checkpoints * costs->checkpoint_bytes) / costs->slot_bytes;
        if (slots < 1)
            break;
        /* Only the last segment's steps are never repeated, so the others are no longer than they must be. */
        int64_t segments = stencil_divide_up(all, slots);
        slots = stencil_divide_up(all, segments);
        int64_t repeats = repeats_for(segments, checkpoints + 1);
        double passed = (double)repeats * (double)segments - span(checkpoints + 2, repeats - 1);
        double steps = (double)costs->steps + passed * (double)slots * (double)costs->every;
        double work = steps + (double)(segments * SEGMENT_STEPS);
        if (work < least && steps <= (double)(MOST_PASSES * costs->steps)) {
            least = work;
            best = (stencil_replay){slots, slots * costs->every, segments, checkpoints, (int64_t)steps};
        }
    }
    return best;
}

int64_t stencil_replay_least(const stencil_replay_costs *costs) {
    int64_t enough = 1;
    while (!stencil_replay_plan(costs, enough).slots)
        enough *= 2;
    for (int64_t less = enough / 2; less > 0; less /= 2)
        enough -= stencil_replay_plan(costs, enough - less).slots ? less : 0;
    return enough;
}
