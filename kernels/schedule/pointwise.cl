/* The pointwise schedule: one work-item for each cell, and one launch for each stage. */

/* Threads go along the last axis, then over the grid's other axes from the last to the first. */
STENCIL_INLINE bool stencil_own_cell(const stencil_state *state, stencil_cell *cell) {
    cell->k = stencil_thread(0);
    cell->j = STENCIL_NDIM == 3 ? stencil_thread(1) : 0;
    cell->i = stencil_thread(STENCIL_NDIM == 3 ? 2 : 1);
    cell->piece = 0;
    STENCIL_GLOBAL const stencil_long *size = state->geometry->size;
    return (cell->i < size[0]) & (cell->j < size[1]) & (cell->k < size[2]);
}

#define STENCIL_VISIT(update, its_stage) \
    if (stage == (its_stage)) \
        stencil_visit_##update(&state, cell);

#define STENCIL_STAGE_KERNEL(number) \
    STENCIL_KERNEL stencil_stage_##number(STENCIL_STATE_ARGUMENTS) { \
        const stencil_state launched = STENCIL_LAUNCHED_STATE; \
        const stencil_state state = stencil_state_at(&launched, 0, 0); \
        const int stage = number; \
        stencil_cell cell; \
        if (stencil_own_cell(&state, &cell)) { \
            STENCIL_EACH_UPDATE(STENCIL_VISIT) \
        } \
    }

STENCIL_EACH_POINTWISE_STAGE(STENCIL_STAGE_KERNEL)

#if !STENCIL_WAVEFRONT
/* One work-item for each run: of the sources if `injecting`, or else of the receivers. */
STENCIL_KERNEL stencil_points(STENCIL_STATE_ARGUMENTS, STENCIL_POINT_ARGUMENTS, stencil_long injecting) {
    const stencil_state launched = STENCIL_LAUNCHED_STATE;
    const stencil_state state = stencil_state_at(&launched, 0, 0);
    STENCIL_GLOBAL const stencil_runs *runs = injecting ? sources : receivers;
    if (stencil_thread(0) >= runs->run_count)
        return;
    stencil_run run = stencil_runs_list(runs)[stencil_thread(0)];
    if (injecting)
        stencil_inject(&state, run, amounts + state.row * runs->slot_count);
    else
        stencil_record(&state, run, records + state.row * runs->slot_count);
}
#endif
