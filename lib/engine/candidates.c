/* The plans that the tuner tries: each differs in one thing from the fastest so far. */
#include "base/integers.h"
#include "engine/tune.h"

enum {
    MORE_STEPS,
    FEWER_STEPS,
    WIDER,
    POINTWISE,
    IMAGE,
    IMAGE_ARRAY,
    NARROWER,
    TALLER,
    LOWER,
    LONGER,
    SHORTER,
    FLATTER,
    ONE_STEP,
    MORE_TILES,
    MARCH,
    BUFFER,
    MOVES
};
_Static_assert((int)MOVES == (int)STENCIL_MOVES, "every move must be tried");

/* Scales a block along one axis by `times` over 2. */
static void scale_block(const stencil_plan *plan, int axis, int64_t times, stencil_wishes *wishes) {
    for (int other = 0; other < 3 && !wishes->block[2]; other++)
        wishes->block[other] = plan->cuts.block[other];
    /* Rows keep whole vectors. */
    wishes->block[axis] =
        stencil_round_up(stencil_divide_up(wishes->block[axis] * times, 2), axis == 2 ? STENCIL_ROW_ALIGNMENT : 1);
}

static bool move_tiling(const stencil_plan *plan, int ndim, int move, stencil_wishes *wishes) {
    bool march = plan->schedule == STENCIL_MARCH;
    switch (move) {
    case MORE_STEPS: wishes->steps = march ? plan->steps + 1 : 2 * plan->steps; return true;
    case FEWER_STEPS: wishes->steps = march ? plan->steps - 1 : plan->steps / 2; return wishes->steps > 0;
    case ONE_STEP: wishes->steps = 1; return march;
    case WIDER:
    case NARROWER: scale_block(plan, 2, move == WIDER ? 4 : 1, wishes); return true;
    case TALLER:
    case LOWER: scale_block(plan, 1, move == TALLER ? 4 : 1, wishes); return ndim == 3;
    case LONGER:
    case SHORTER: scale_block(plan, 0, move == LONGER ? 4 : 1, wishes); return ndim > 1;
    case FLATTER:
        scale_block(plan, 2, 4, wishes);
        scale_block(plan, 1, 1, wishes);
        return ndim == 3;
    case MORE_TILES:
        for (int axis = 0; axis < 3; axis++)
            wishes->tiles[axis] = plan->cuts.tiles[axis] * (axis == (ndim > 1 ? 0 : 2) ? 2 : 1);
        return !march;
    default: return false;
    }
}

bool stencil_wishes_move(const stencil_plan *plan, const stencil_wishes *asked, const stencil_traits *device, int ndim,
                         int move, stencil_wishes *wishes) {
    bool cpu = device->kind == STENCIL_CPU;
    wishes->tuned = true;
    if (move == IMAGE || move == IMAGE_ARRAY || move == BUFFER) {
        wishes->storage = move == BUFFER ? STENCIL_BUFFER : move == IMAGE ? STENCIL_IMAGE : STENCIL_IMAGE_ARRAY;
        return !asked->storage && !cpu;
    }
    if (stencil_wishes_tiled(asked))
        return false;
    if (move == POINTWISE || move == MARCH) {
        *wishes = (stencil_wishes){move == MARCH ? STENCIL_MARCH : STENCIL_POINTWISE, wishes->storage, .tuned = true};
        return !asked->schedule && (move == POINTWISE || !cpu || plan->image.storage);
    }
    wishes->schedule = plan->schedule;
    return plan->schedule != STENCIL_POINTWISE && move_tiling(plan, ndim, move, wishes);
}
