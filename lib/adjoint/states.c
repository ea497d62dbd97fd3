/* A solver's state, packed so that one with other margins and regions can take it. */
#include "adjoint/tape.h"
#include "base/error.h"

/* Copies each box between the solver and `memory`, if there is any, and counts their bytes. The tape's own model says
 * which arrays there are. */
static stencil_status visit(const stencil_model *model, const stencil_solver *solver, stencil_memory *memory,
                            bool restores, int64_t *bytes) {
    *bytes = sizeof(double);
    for (int array = 0; array < model->array_count; array++)
        for (int n = 0; n < 2 * stencil_model_live_levels(model, array); n++) {
            stencil_cells box = stencil_cells_common(stencil_model_live_box(model, array, n % 2),
                                                     stencil_field_owned(model->arrays[0].field));
            stencil_store packed = {memory, .dtype = model->arrays[array].dtype};
            int64_t *size = packed.layout.size;
            stencil_cells_measure(box, size);
            packed.layout = (stencil_layout){{size[0], size[1], size[2]},
                                             .pitch = {size[1] * size[2], size[2], 1},
                                             .origin = *bytes / (int64_t)stencil_dtype_bytes(packed.dtype)};
            *bytes += stencil_packed_bytes(box, packed.dtype);
            if (!memory || stencil_cells_count(box) == 0)
                continue;
            stencil_store own = stencil_arrays_level(&solver->arrays, array, n / 2);
            box = stencil_arrays_stored_box(&solver->arrays, array, box);
            STENCIL_TRY(restores ? stencil_store_copy(&own, box.begin, &packed, stencil_store_domain(&packed))
                                 : stencil_store_copy(&packed, (int64_t[3]){0}, &own, box));
        }
    return STENCIL_OK;
}

int64_t stencil_state_bytes(const stencil_solver *solver) {
    int64_t bytes = 0;
    (void)visit(&solver->model, solver, NULL, false, &bytes);
    return bytes;
}

stencil_status stencil_state_save(const stencil_tape *tape, const stencil_solver *solver, stencil_state *state) {
    int64_t bytes = stencil_state_bytes(tape->solver);
    state->step = -1;
    if (!state->memory)
        STENCIL_TRY(stencil_spares_take(&tape->origin->spares, solver->grid->context, (size_t)bytes, false,
                                        "a checkpoint", &state->memory));
    STENCIL_TRY(visit(&tape->solver->model, solver, state->memory, false, &bytes));
    state->step = solver->steps;
    return STENCIL_OK;
}

void stencil_state_drive(const stencil_tape *tape, const stencil_solver *replica, int64_t step) {
    for (int n = 0; n < 6 * tape->arrays; n++) {
        const stencil_array_spec *spec = &replica->model.arrays[n / 6];
        stencil_drive *drive = stencil_array_is_callers(spec) ? spec->field->sides[n % 6 / 2][n % 2].drive : NULL;
        if (drive)
            drive->step = stencil_min(tape->drives[n / 6][n % 6] + step - tape->first, drive->count);
    }
}

stencil_status stencil_state_restore(const stencil_tape *tape, stencil_solver *replica, const stencil_state *state) {
    int64_t bytes = 0;
    STENCIL_TRY(visit(&tape->solver->model, replica, state->memory, true, &bytes));
    /* Ghost cells and halos then follow, as after a caller's write. */
    for (int array = 0; array < tape->arrays; array++)
        if (stencil_array_is_written_field(&replica->model.arrays[array]))
            replica->model.arrays[array].field->values_version++;
    replica->steps = state->step;
    replica->started = true;
    stencil_state_drive(tape, replica, state->step);
    return STENCIL_OK;
}
