/* The plans that the tuner tries: each differs in one thing from the fastest so far. */
#include "base/integers.h"
#include "tune/tune.h"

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
static void scale_block(const stencil_plan *plan, int axis, int64_t times, stencil_request *request) {
    for (int other = 0; other < 3 && !request->block[2]; other++)
        request->block[other] = plan->cuts.block[other];
    /* Rows keep whole vectors. */
    request->block[axis] =
        stencil_round_up(stencil_divide_up(request->block[axis] * times, 2), axis == 2 ? STENCIL_ROW_ALIGNMENT : 1);
}

static bool move_tiling(const stencil_plan *plan, int ndim, int move, stencil_request *request) {
    bool march = plan->schedule == STENCIL_MARCH;
    switch (move) {
    case MORE_STEPS: request->steps = march ? plan->steps + 1 : 2 * plan->steps; return true;
    case FEWER_STEPS: request->steps = march ? plan->steps - 1 : plan->steps / 2; return request->steps > 0;
    case ONE_STEP: request->steps = 1; return march;
    case WIDER:
    case NARROWER: scale_block(plan, 2, move == WIDER ? 4 : 1, request); return true;
    case TALLER:
    case LOWER: scale_block(plan, 1, move == TALLER ? 4 : 1, request); return ndim == 3;
    case LONGER:
    case SHORTER: scale_block(plan, 0, move == LONGER ? 4 : 1, request); return ndim > 1;
    case FLATTER:
        scale_block(plan, 2, 4, request);
        scale_block(plan, 1, 1, request);
        return ndim == 3;
    case MORE_TILES:
        for (int axis = 0; axis < 3; axis++)
            request->tiles[axis] = plan->cuts.tiles[axis] * (axis == (ndim > 1 ? 0 : 2) ? 2 : 1);
        return !march;
    default: return false;
    }
}

bool stencil_request_move(const stencil_plan *plan, const stencil_request *asked, const stencil_traits *device,
                          int ndim, int move, stencil_request *request) {
    bool cpu = device->kind == STENCIL_CPU;
    request->tuned = true;
    if (move == IMAGE || move == IMAGE_ARRAY || move == BUFFER) {
        request->storage = move == BUFFER ? STENCIL_BUFFER : move == IMAGE ? STENCIL_IMAGE : STENCIL_IMAGE_ARRAY;
        return !asked->storage && !cpu;
    }
    if (stencil_request_tiled(asked))
        return false;
    if (move == POINTWISE || move == MARCH) {
        *request =
            (stencil_request){move == MARCH ? STENCIL_MARCH : STENCIL_POINTWISE, request->storage, .tuned = true};
        return !asked->schedule && (move == POINTWISE || !cpu || plan->image.storage);
    }
    request->schedule = plan->schedule;
    return plan->schedule != STENCIL_POINTWISE && move_tiling(plan, ndim, move, request);
}
