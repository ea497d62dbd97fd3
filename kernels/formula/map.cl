/* Writes an expression to a field. That may be one that it reads, since what is read at neighbours is a copy. */

#define stencil_put_float(field, value) (stencil_s->cells_##field[stencil_n] = (value))
#define stencil_put_double stencil_put_float
#define stencil_put_int stencil_put_float
#define stencil_put_stencil_byte stencil_put_float
#define stencil_put_stencil_half(field, value) \
    stencil_half_store(STENCIL_GLOBAL, stencil_s->cells_##field + stencil_n, (float)((value)*stencil_s->factor_##field))
#define stencil_put(field, type, value) stencil_put_##type(field, value)

STENCIL_INLINE void stencil_map_cell(const stencil_segment *stencil_s, int stencil_n) {
    stencil_output(stencil_evaluate(stencil_s, stencil_n));
}

STENCIL_INLINE void stencil_map_segment(const stencil_segment *stencil_s) {
    int n = STENCIL_GROUP > 1 ? stencil_thread_in_group(0) : 0;
    STENCIL_PLAIN
    for (; STENCIL_LANES > 1 && n + STENCIL_LANES <= stencil_s->count; n += STENCIL_LANES) {
        stencil_fetch(stencil_s, n);
        STENCIL_VECTORISED(STENCIL_LANES)
        for (int lane = 0; lane < STENCIL_LANES; lane++)
            stencil_map_cell(stencil_s, n + lane);
    }
    STENCIL_PLAIN
    for (; n < stencil_s->count; n += STENCIL_GROUP)
        stencil_map_cell(stencil_s, n);
}

STENCIL_GROUP_KERNEL(STENCIL_GROUP, 1) stencil_map(STENCIL_FORMULA_ARGUMENTS) {
    const stencil_segment launched = STENCIL_LAUNCHED_SEGMENT;
    const stencil_share share = stencil_share_of(table, STENCIL_SEGMENT, stencil_group(0), STENCIL_GROUPS);
    STENCIL_EACH_SEGMENT(share, STENCIL_SEGMENT) {
        const stencil_segment segment = stencil_segment_at(&launched, STENCIL_SEGMENT, cell);
        stencil_map_segment(&segment);
    }
}
