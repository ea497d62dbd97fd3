/* Fields that are written back: those of a solver with images, in which a kernel cannot read what it has written. A
 * cell's values pass from update to update in registers, one lane for each field, and are rounded as if they were
 * stored. The kernel then writes them once. This follows the updates' text.
 *
 * A field's levels are `now` and `next`, and `prev` if updates read its past. The host has printed, for one such as
 * u_0:
 *
 *   stencil_read_u_0, _read_past_u_0   a cell of `now` or `prev`
 *   stencil_write_u_0                  a cell of `next`, or with _texel_ four at once
 *   stencil_uses_u_0                   whether a stage needs it at all */

#define STENCIL_READ_CENTRE(array, parts, lane, region) \
    if (stencil_uses_##array(stage)) \
        state->made[lane] = stencil_read_##array(state, &cell, 0 STENCIL_IMAGES);
#define STENCIL_READ_PAST(array, parts, lane, region) \
    state->past[lane] = stencil_read_past_##array(state, &cell, 0 STENCIL_IMAGES);
#define STENCIL_WRITE_LANE(array, parts, lane, region) \
    if (stencil_writes_##array(stage)) { \
        if (stage != STENCIL_STAGES && !stencil_cells_hold(&state->walls_##array->live, cell)) \
            state->made[lane] = 0; \
        stencil_write_##array(state, &cell, 0, state->made[lane] STENCIL_IMAGES); \
    }

/* All that a stage does to one cell. */
STENCIL_INLINE void stencil_make(stencil_state *state, stencil_cell cell, int stage STENCIL_IMAGE_PARAMETERS) {
    STENCIL_EACH_FIELD(STENCIL_READ_CENTRE)
    STENCIL_EACH_REMEMBERED(STENCIL_READ_PAST)
    stencil_long slot =
        stencil_records(stage) ? stencil_slot(state->receivers, state->row * STENCIL_RECORDED, cell) : -1;
    if (slot >= 0)
        stencil_record_cell(state, cell, state->records + slot, state->receivers->slot_count, stage);
    STENCIL_EACH_UPDATE(STENCIL_VISIT)
    slot = stencil_injects(stage) ? stencil_slot(state->sources, state->row * STENCIL_SOURCED, cell) : -1;
    if (slot >= 0)
        stencil_inject_cell(state, cell, state->amounts + slot, state->sources->slot_count, stage STENCIL_IMAGES);
    STENCIL_EACH_FIELD(STENCIL_WRITE_LANE)
}

#define STENCIL_WRITE_TEXEL(array, parts, lane, region) \
    if (stencil_writes_##array(stage)) \
        stencil_texel_##array(s, cell, vload4(lane, texels) STENCIL_IMAGES);

STENCIL_INLINE void stencil_stage(stencil_state *s, stencil_cell cell, int stage STENCIL_IMAGE_PARAMETERS) {
    real made[STENCIL_WRITTEN_BACK] = {0}, past[STENCIL_WRITTEN_BACK] = {0};
    real texels[STENCIL_WRITTEN_BACK * STENCIL_CHANNELS] = {0};
    s->made = made;
    s->past = past;
    STENCIL_PLAIN
    for (int channel = 0; channel < STENCIL_CHANNELS && cell.k + channel < s->geometry->size[2]; channel++) {
        const stencil_cell own = {cell.i, cell.j, cell.k + channel, 0};
        stencil_make(s, own, stage STENCIL_IMAGES);
        STENCIL_UNROLLED
        for (int lane = 0; lane < STENCIL_WRITTEN_BACK; lane++)
            texels[lane * STENCIL_CHANNELS + channel] = made[lane];
    }
#if STENCIL_CHANNELS == 4
    STENCIL_EACH_IMAGE(STENCIL_WRITE_TEXEL)
#endif
}
