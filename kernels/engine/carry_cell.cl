/* All that a stage does to one cell of carried arrays. It follows the updates' text. */

#define STENCIL_VISIT(update, its_stage) \
    if (stage == (its_stage)) \
        stencil_visit_##update(state, cell STENCIL_LEVELS);

#define STENCIL_ZERO_SURFACE(array, stages) \
    if ((stages) >> stage & 1 && !state->calm && !stencil_cells_hold(&state->walls_##array->live, cell)) \
        state->made[STENCIL_LANE_##array] = 0;

/* `made` starts as the cell's values now. Several work-items may compute a cell, and its owner records it. */
STENCIL_INLINE void stencil_make(stencil_state *state, stencil_points points, stencil_cell cell, int stage,
                                 bool owned STENCIL_LEVEL_PARAMETERS) {
    const bool records = stage == 0 && !state->calm && owned,
               injects = STENCIL_SOURCE_STAGES >> stage & 1 && !state->calm;
    stencil_long slot = records ? stencil_slot(points.receivers, state->row * STENCIL_RECORDED, cell) : -1;
    if (slot >= 0)
        stencil_record_cell(state, cell, points.records + slot, points.receivers->slot_count);
    STENCIL_EACH_UPDATE(STENCIL_VISIT)
    slot = injects ? stencil_slot(points.sources, state->row * STENCIL_SOURCED, cell) : -1;
    if (slot >= 0)
        stencil_inject_cell(state, cell, points.amounts + slot, points.sources->slot_count, stage STENCIL_LEVELS);
    STENCIL_EACH_FIELD(STENCIL_ZERO_SURFACE)
}

#define STENCIL_READ_PAST(array) \
    if (stencil_locate(stencil_s, STENCIL_REGION_##array, &stencil_c)) \
        past[STENCIL_LANE_##array] = stencil_read(prev, array, 0);

STENCIL_INLINE void stencil_read_past(const stencil_state *stencil_s, stencil_cell stencil_c,
                                      real *past STENCIL_LEVEL_PARAMETERS){STENCIL_EACH_REMEMBERED(STENCIL_READ_PAST)}

#define STENCIL_WRITE_LANE(array, component, stages) \
    if ((stages) >> stage & 1 && stencil_locate(stencil_s, STENCIL_REGION_##array, &stencil_c)) { \
        stencil_write(out, array, component, made[stencil_lane(array, component)]); \
    }

STENCIL_INLINE void stencil_write_made(const stencil_state *stencil_s, stencil_cell stencil_c, int stage,
                                       const real *made STENCIL_LEVEL_PARAMETERS) {
    STENCIL_EACH_LANE(STENCIL_WRITE_LANE)
}

/* `texels` holds each lane's values for a row of cells, `lane_cells` apart. */
#if STENCIL_CHANNELS == 4
#define STENCIL_WRITE_TEXEL(array, stages) \
    if ((stages) >> stage & 1) \
        stencil_write_cells(out, array, texels + STENCIL_LANE_##array * lane_cells);
#else
#define STENCIL_WRITE_TEXEL(array, stages)
#endif
