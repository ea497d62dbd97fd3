/* A solver's state, put aside on the device so that steps can be taken again. */
#include "base/error.h"
#include "solver/solver.h"

int64_t stencil_saved_bytes(const stencil_solver *solver) {
    int64_t bytes = 0;
    for (int array = 0; array < solver->model.array_count; array++)
        for (int level = 0; level < stencil_model_live_levels(&solver->model, array); level++)
            bytes += (int64_t)stencil_memory_bytes(stencil_arrays_level(&solver->arrays, array, level).memory);
    return bytes;
}

stencil_status stencil_solver_save_state(const stencil_solver *solver, stencil_saved *saved) {
    for (int array = 0; array < solver->model.array_count; array++)
        for (int level = 0; level < stencil_model_live_levels(&solver->model, array); level++) {
            const stencil_memory *own = stencil_arrays_level(&solver->arrays, array, level).memory;
            stencil_memory **copy = &saved->levels[array][level];
            if (!*copy)
                STENCIL_TRY(stencil_memory_create(solver->grid->context, stencil_memory_bytes(own), NULL,
                                                  "a checkpoint", copy));
            STENCIL_TRY(stencil_memory_copy(*copy, own));
        }
    saved->steps = solver->steps;
    return STENCIL_OK;
}

stencil_status stencil_solver_restore_state(stencil_solver *solver, const stencil_saved *saved) {
    for (int array = 0; array < solver->model.array_count; array++)
        for (int level = 0; level < stencil_model_live_levels(&solver->model, array); level++) {
            stencil_memory *own = stencil_arrays_level(&solver->arrays, array, level).memory;
            const stencil_memory *copy = saved->levels[array][level];
            STENCIL_TRY(copy ? stencil_memory_copy(own, copy) : stencil_memory_clear(own));
        }
    solver->steps = saved->steps;
    stencil_solver_forget_quiet(solver);
    return STENCIL_OK;
}

void stencil_saved_release(stencil_saved *saved) {
    for (int array = 0; array < STENCIL_MAX_ARRAYS; array++)
        for (int level = 0; level < 2; level++)
            stencil_memory_release(saved->levels[array][level]);
    *saved = (stencil_saved){0};
}
