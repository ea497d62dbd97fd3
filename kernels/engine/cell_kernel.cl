/* A kernel that runs one stage with a work-item for each cell, or for each texel's cells. */

#if STENCIL_WRITTEN_BACK
#define STENCIL_READ_CENTRE(array, parts, lane, region, field) \
    STENCIL_UNROLLED \
    for (int part = 0; part < (parts); part++) \
        if (stencil_uses_##array(stage)) \
            made[(lane) + part] = stencil_gather_##array(s, &own, part, 0, 0, 0 STENCIL_IMAGES);

STENCIL_INLINE void stencil_stage(stencil_state *s, stencil_cell cell, int stage STENCIL_IMAGE_PARAMETERS) {
    const int lane_cells = STENCIL_CHANNELS;
    real made[STENCIL_WRITTEN_BACK] = {0}, past[STENCIL_WRITTEN_BACK] = {0};
    real texels[STENCIL_WRITTEN_BACK * STENCIL_CHANNELS] = {0};
    s->made = made;
    s->past = past;
    STENCIL_PLAIN
    for (int channel = 0; channel < STENCIL_CHANNELS && cell.k + channel < s->geometry->size[2]; channel++) {
        const stencil_cell own = {cell.i, cell.j, cell.k + channel, 0};
        STENCIL_EACH_WRITTEN_BACK(STENCIL_READ_CENTRE)
        stencil_read_past(s, own, past STENCIL_IMAGES);
        stencil_make(s, own, stage STENCIL_IMAGES);
        stencil_write_made(s, own, stage, made STENCIL_IMAGES);
        STENCIL_UNROLLED
        for (int lane = 0; lane < STENCIL_WRITTEN_BACK; lane++)
            texels[lane * lane_cells + channel] = made[lane];
    }
#if STENCIL_CHANNELS == 4
    STENCIL_EACH_IMAGE(STENCIL_WRITE_TEXEL)
#endif
}
#else
#define STENCIL_VISIT(update, its_stage) \
    if (stage == (its_stage)) \
        stencil_visit_##update(state, cell);

STENCIL_INLINE void stencil_stage(const stencil_state *state, stencil_cell cell, int stage) {
    STENCIL_EACH_UPDATE(STENCIL_VISIT)
}
#endif

/* Threads go along the last axis, then over the grid's other axes from the last to the first. */
#define STENCIL_CELL_KERNEL(number) \
    STENCIL_KERNEL stencil_stage_##number(STENCIL_ARGUMENTS) { \
        STENCIL_LAUNCH; \
        stencil_state state = stencil_state_at(&launched, 0, 0); \
        const stencil_cell cell = {stencil_thread(STENCIL_NDIM == 3 ? 2 : 1), \
                                   STENCIL_NDIM == 3 ? stencil_thread(1) : 0, stencil_thread(0) * STENCIL_CHANNELS}; \
        if ((cell.i < geometry->size[0]) & (cell.j < geometry->size[1]) & (cell.k < geometry->size[2])) \
            stencil_stage(&state, cell, number STENCIL_IMAGES); \
    }
