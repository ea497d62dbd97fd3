/* The wavefront's loops over one box, included once for each update. */

/* Asks for the cache lines that the patch at `stencil_c` is the first to read. */
STENCIL_INLINE void STENCIL_OWN(stencil_fetch)(const stencil_state *stencil_s, stencil_cell stencil_c) {
#if STENCIL_PAIRED
    STENCIL_EACH_OUTPUT(STENCIL_FETCH_PAIRED)
    /* The guard's newest row, as many bytes ahead. */
    stencil_c.i++;
    stencil_c.j++;
    stencil_c.k += STENCIL_AHEAD * sizeof(real);
    STENCIL_PREFETCH(&stencil_guard_of(STENCIL_GUARD));
#else
    STENCIL_EACH_STREAM(STENCIL_FETCH)
#endif
}

/* One vector in each row of a patch. The stores come last, so that the rows share their loads. */
STENCIL_INLINE void STENCIL_OWN(stencil_sweep_vector)(const stencil_state *state, stencil_cell first) {
    STENCIL_VECTORISED(STENCIL_LANES)
    for (stencil_long lane = 0; lane < STENCIL_LANES; lane++) {
        real out[STENCIL_PLANES * STENCIL_ROWS][STENCIL_OUTPUTS];
        STENCIL_UNROLLED
        for (int n = 0; n < STENCIL_PLANES * STENCIL_ROWS; n++)
            STENCIL_OWN(stencil_begin)(state, stencil_patch_cell(first, n, lane), out[n]);
        STENCIL_UNROLLED
        for (int n = 0; n < STENCIL_PLANES * STENCIL_ROWS; n++)
            STENCIL_OWN(stencil_end)(state, stencil_patch_cell(first, n, lane), out[n]);
    }
}

#if STENCIL_GUARD
STENCIL_INLINE bool STENCIL_OWN(stencil_is_plain)(const stencil_state *stencil_s, stencil_cell first) {
    stencil_byte any = 0;
    STENCIL_UNROLLED
    for (int n = 0; n < STENCIL_PLANES * STENCIL_ROWS; n++) {
        const stencil_cell stencil_c = stencil_patch_cell(first, n, 0);
        any |= stencil_any_byte(&stencil_guard_of(STENCIL_GUARD));
    }
    return !any;
}
#endif

STENCIL_INLINE void STENCIL_OWN(stencil_sweep_patch)(const stencil_state *state, stencil_cell first, stencil_long end) {
    STENCIL_PLAIN
    for (; first.k < end; first.k += STENCIL_LANES) {
        stencil_cell ahead = {first.i, first.j, first.k + STENCIL_AHEAD, first.piece};
        if (STENCIL_AHEAD && STENCIL_REGION == 0)
            STENCIL_OWN(stencil_fetch)(state, ahead);
#if STENCIL_GUARD
        stencil_cell plain = {first.i, first.j, first.k, first.piece, true};
        if (STENCIL_OWN(stencil_is_plain)(state, first))
            STENCIL_OWN(stencil_sweep_vector)(state, plain);
        else
#endif
            STENCIL_OWN(stencil_sweep_vector)(state, first);
    }
}

/* Any part of one row. */
STENCIL_INLINE void STENCIL_OWN(stencil_sweep_row)(const stencil_state *state, stencil_cell first, int count) {
    STENCIL_MASKED(STENCIL_LANES)
    for (int n = 0; n < count; n++) {
        stencil_cell cell = {first.i, first.j, first.k + n, first.piece};
        STENCIL_OWN(stencil_update)(state, cell);
    }
}

STENCIL_INLINE void STENCIL_OWN(stencil_sweep_box)(const stencil_state *state, stencil_cells box, int piece) {
    /* The patches cover the box up to these, and single rows take the rest. */
    stencil_long planes_end = box.end[0] - (unsigned)(box.end[0] - box.begin[0]) % STENCIL_PLANES;
    stencil_long rows_end = box.end[1] - (unsigned)(box.end[1] - box.begin[1]) % STENCIL_ROWS;
    stencil_long lanes_end = box.end[2] - (unsigned)(box.end[2] - box.begin[2]) % STENCIL_LANES;
    STENCIL_PLAIN
    for (stencil_long i = box.begin[0]; i < planes_end; i += STENCIL_PLANES) {
        STENCIL_PLAIN
        for (stencil_long j = box.begin[1]; j < rows_end; j += STENCIL_ROWS) {
            stencil_cell first = {i, j, box.begin[2], piece};
            STENCIL_OWN(stencil_sweep_patch)(state, first, lanes_end);
        }
    }
    bool whole_rows = lanes_end == box.end[2];
    STENCIL_PLAIN
    for (stencil_long i = whole_rows && rows_end == box.end[1] ? planes_end : box.begin[0]; i < box.end[0]; i++) {
        STENCIL_PLAIN
        for (stencil_long j = whole_rows && i < planes_end ? rows_end : box.begin[1]; j < box.end[1]; j++) {
            stencil_cell first = {i, j, i < planes_end && j < rows_end ? lanes_end : box.begin[2], piece};
            STENCIL_OWN(stencil_sweep_row)(state, first, box.end[2] - first.k);
        }
    }
}

/* Updates the cells of `box` that lie in the region. */
STENCIL_INLINE void STENCIL_OWN(stencil_sweep)(const stencil_state *state, stencil_cells box) {
    STENCIL_PLAIN
    for (int piece = 0; piece < STENCIL_PIECES && STENCIL_OWN(stencil_runs_now)(state); piece++) {
        stencil_cells part = box;
        if (STENCIL_REGION == 0 || stencil_cells_clip(&part, state->geometry->piece[STENCIL_REGION][piece]))
            STENCIL_OWN(stencil_sweep_box)(state, part, piece);
    }
}
