/* The pointwise schedule: one work-item for each cell, and one launch for each stage. */

/* Threads go along the last axis, then over the grid's other axes from the last to the first. */
STENCIL_INLINE stencil_cell stencil_own_cell(void) {
    const stencil_cell cell = {stencil_thread(STENCIL_NDIM == 3 ? 2 : 1), STENCIL_NDIM == 3 ? stencil_thread(1) : 0,
                               stencil_thread(0) * STENCIL_CHANNELS};
    return cell;
}

STENCIL_INLINE bool stencil_in_domain(const stencil_state *state, stencil_cell cell) {
    STENCIL_GLOBAL const stencil_long *size = state->geometry->size;
    return (cell.i < size[0]) & (cell.j < size[1]) & (cell.k < size[2]);
}

#if STENCIL_CARRIED
#define STENCIL_READ_CENTRE(array, component, stages) \
    made[stencil_lane(array, component)] = stencil_gather(array, component, cell.i, cell.j, cell.k);

/* A work-item takes the cells of one texel. */
STENCIL_INLINE void stencil_stage(stencil_state *stencil_s, stencil_points points, int stage STENCIL_LEVEL_PARAMETERS) {
    const int lane_cells = STENCIL_CHANNELS;
    real made[STENCIL_CARRIED] = {0}, past[STENCIL_CARRIED] = {0}, texels[STENCIL_CARRIED * STENCIL_CHANNELS] = {0};
    stencil_s->made = made;
    stencil_s->past = past;
    stencil_cell stencil_c = stencil_own_cell();
    if (!stencil_in_domain(stencil_s, stencil_c))
        return;
    STENCIL_PLAIN
    for (int channel = 0; channel < STENCIL_CHANNELS && stencil_c.k + channel < stencil_s->geometry->size[2];
         channel++) {
        stencil_cell cell = {stencil_c.i, stencil_c.j, stencil_c.k + channel, 0};
        STENCIL_EACH_LANE(STENCIL_READ_CENTRE)
        stencil_read_past(stencil_s, cell, past STENCIL_LEVELS);
        stencil_make(stencil_s, points, cell, stage, true STENCIL_LEVELS);
        stencil_write_made(stencil_s, cell, stage, made STENCIL_LEVELS);
        STENCIL_UNROLLED
        for (int lane = 0; lane < STENCIL_CARRIED; lane++)
            texels[lane * lane_cells + channel] = made[lane];
    }
    STENCIL_EACH_IMAGE(STENCIL_WRITE_TEXEL)
}

#if STENCIL_EXPORT
#define STENCIL_CELL_ARGUMENTS STENCIL_STAGE_ARGUMENTS
#else
#define STENCIL_CELL_ARGUMENTS STENCIL_STATE_ARGUMENTS, STENCIL_POINT_ARGUMENTS
#endif
#define STENCIL_STAGE_KERNEL(number) \
    STENCIL_KERNEL stencil_stage_##number(STENCIL_CELL_ARGUMENTS) { \
        const stencil_state launched = STENCIL_LAUNCHED_STATE; \
        const stencil_points points = STENCIL_POINTS; \
        stencil_state state = stencil_state_at(&launched, 0, 0); \
        stencil_stage(&state, points, number STENCIL_LEVELS); \
    }
#else
#define STENCIL_VISIT(update, its_stage) \
    if (stage == (its_stage)) \
        stencil_visit_##update(&state, cell);

#define STENCIL_STAGE_KERNEL(number) \
    STENCIL_KERNEL stencil_stage_##number(STENCIL_STATE_ARGUMENTS) { \
        const stencil_state launched = STENCIL_LAUNCHED_STATE; \
        const stencil_state state = stencil_state_at(&launched, 0, 0); \
        const int stage = number; \
        const stencil_cell cell = stencil_own_cell(); \
        if (stencil_in_domain(&state, cell)) { \
            STENCIL_EACH_UPDATE(STENCIL_VISIT) \
        } \
    }
#endif

STENCIL_EACH_POINTWISE_STAGE(STENCIL_STAGE_KERNEL)

#if !STENCIL_WAVEFRONT && !STENCIL_CARRIED
/* One work-item for each run: of the sources that follow `stage`, or if that is negative of the receivers. */
STENCIL_KERNEL stencil_runs_visit(STENCIL_STATE_ARGUMENTS, STENCIL_POINT_ARGUMENTS, stencil_long stage) {
    const bool injecting = stage >= 0;
    const stencil_state launched = STENCIL_LAUNCHED_STATE;
    const stencil_state state = stencil_state_at(&launched, 0, 0);
    STENCIL_GLOBAL const stencil_runs *runs = injecting ? sources : receivers;
    if (stencil_thread(0) >= runs->run_count)
        return;
    stencil_run run = stencil_runs_list(runs)[stencil_thread(0)];
    if (injecting)
        stencil_inject(&state, run, amounts, runs->slot_count, stage);
    else
        stencil_record(&state, run, records, runs->slot_count);
}
#endif
