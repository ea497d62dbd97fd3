/* All that a stage does to one cell of arrays that are written back. It follows the updates' text. */

#define STENCIL_VISIT(update, its_stage) \
    if (stage == (its_stage)) \
        stencil_visit_##update(state, cell STENCIL_IMAGES);

#define STENCIL_ZERO_SURFACE(array, parts, lane, region, field) \
    if (stencil_writes_##array(stage) && stage != STENCIL_STAGES && !state->calm && \
        !stencil_cells_hold(&state->walls_##array->live, cell)) \
        state->made[lane] = 0;

/* `made` starts as the cell's values now. Several work-items may compute a cell, and its owner records it. */
STENCIL_INLINE void stencil_make(stencil_state *state, stencil_cell cell, int stage STENCIL_IMAGE_PARAMETERS) {
    const bool records = stage == 0 && !state->calm && !state->repeated,
               injects = stencil_injects(stage) && !state->calm;
    stencil_long slot = records ? stencil_slot(state->receivers, state->row * STENCIL_RECORDED, cell) : -1;
    if (slot >= 0)
        stencil_record_cell(state, cell, state->records + slot, state->receivers->slot_count);
    STENCIL_EACH_UPDATE(STENCIL_VISIT)
    slot = injects ? stencil_slot(state->sources, state->row * STENCIL_SOURCED, cell) : -1;
    if (slot >= 0)
        stencil_inject_cell(state, cell, state->amounts + slot, state->sources->slot_count, stage STENCIL_IMAGES);
    STENCIL_EACH_FIELD(STENCIL_ZERO_SURFACE)
}

#define STENCIL_READ_PAST(array, parts, lane, region, field) \
    if (stencil_locate(s, region, &cell)) \
        past[lane] = stencil_read_past_##array(s, &cell, 0 STENCIL_IMAGES);

STENCIL_INLINE void stencil_read_past(const stencil_state *s, stencil_cell cell, real *past STENCIL_IMAGE_PARAMETERS) {
    STENCIL_EACH_REMEMBERED(STENCIL_READ_PAST);
}

#define STENCIL_WRITE_LANES(array, parts, lane, region, field) \
    if (stencil_writes_##array(stage) && stencil_locate(s, region, &cell)) { \
        STENCIL_UNROLLED \
        for (int part = 0; part < (parts); part++) \
            stencil_write_next_##array(s, &cell, part, made[(lane) + part] STENCIL_IMAGES); \
    }

STENCIL_INLINE void stencil_write_made(const stencil_state *s, stencil_cell cell, int stage,
                                       const real *made STENCIL_IMAGE_PARAMETERS) {
    STENCIL_EACH_WRITTEN_BACK(STENCIL_WRITE_LANES)
}

/* `texels` holds each lane's values for a row of cells, `lane_cells` apart. */
#define STENCIL_WRITE_TEXEL(array, parts, lane, region, field) \
    if (stencil_writes_##array(stage)) \
        stencil_texel_next_##array(s, cell, vload4(0, texels + (lane)*lane_cells) STENCIL_IMAGES);
