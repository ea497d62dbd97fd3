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
    BUFFER,
    SCHEDULES /* One more for each that follows pointwise. */
};

int stencil_move_count(void) {
    int count = SCHEDULES;
    while (stencil_scheduler_of(STENCIL_POINTWISE + 1 + count - SCHEDULES))
        count++;
    return count;
}

/* Scales a block along one axis by `times` over 2. */
static void scale_block(const stencil_plan *plan, int axis, int64_t times, stencil_request *request) {
    for (int other = 0; other < 3 && !request->block[2]; other++)
        request->block[other] = plan->cuts.block[other];
    /* Rows keep whole vectors. */
    request->block[axis] =
        stencil_round_up(stencil_divide_up(request->block[axis] * times, 2), axis == 2 ? STENCIL_ROW_ALIGNMENT : 1);
}

static bool move_tiling(const stencil_plan *plan, int ndim, int move, stencil_request *request) {
    bool few = stencil_scheduler_of(plan->schedule)->few_steps;
    switch (move) {
    case MORE_STEPS: request->steps = few ? plan->steps + 1 : 2 * plan->steps; return true;
    case FEWER_STEPS: request->steps = few ? plan->steps - 1 : plan->steps / 2; return request->steps > 0;
    case ONE_STEP: request->steps = 1; return few;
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
        return !few;
    default: return false;
    }
}

bool stencil_request_move(const stencil_plan *plan, const stencil_problem *problem, int move,
                          stencil_request *request) {
    const stencil_request *asked = problem->request;
    bool cpu = problem->device->kind == STENCIL_CPU;
    request->tuned = true;
    if (move == IMAGE || move == IMAGE_ARRAY || move == BUFFER) {
        request->storage = move == BUFFER ? STENCIL_BUFFER : move == IMAGE ? STENCIL_IMAGE : STENCIL_IMAGE_ARRAY;
        return !asked->storage && !cpu;
    }
    if (stencil_request_tiled(asked))
        return false;
    if (move == POINTWISE || move >= SCHEDULES) {
        const char *why = NULL;
        *request = (stencil_request){STENCIL_POINTWISE + (move == POINTWISE ? 0 : 1 + move - SCHEDULES),
                                     request->storage, .tuned = true};
        return !asked->schedule && stencil_scheduler_of(request->schedule)->bid(problem, plan, &why);
    }
    request->schedule = plan->schedule;
    return stencil_scheduler_of(plan->schedule)->takes_tiling &&
           move_tiling(plan, problem->model->grid->ndim, move, request);
}
