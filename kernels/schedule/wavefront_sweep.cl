/* The wavefront's loops over one box, included once for each update. The host has printed stencil_move_arrays and
 * stencil_fetch_arrays for the arrays that it uses. */

/* Moves their pointers to a cell. */
STENCIL_INLINE void STENCIL_OWN(stencil_move)(stencil_state *state, stencil_cell cell) {
    STENCIL_OWN(stencil_move_arrays)(state, &cell);
    state->corner[0] += cell.i;
    state->corner[1] += cell.j;
    state->corner[2] += cell.k;
}

/* Asks for the cache lines that the patch at `cell` is the first to read. */
STENCIL_INLINE void STENCIL_OWN(stencil_fetch)(const stencil_state *state, stencil_cell cell) {
    STENCIL_OWN(stencil_fetch_arrays)(state, &cell);
#ifdef stencil_guard
    /* The guard's newest row, as many bytes ahead. */
    STENCIL_PREFETCH(stencil_guard(state, &cell, 1, 1, STENCIL_AHEAD * sizeof(real)));
#endif
}

/* One vector in each plane of a patch. The stores come last, so that the planes share their loads. */
STENCIL_INLINE void STENCIL_OWN(stencil_sweep_vector)(const stencil_state *moved, bool plain) {
#if STENCIL_SHIFTS && STENCIL_SLOTS
    stencil_vector slots[STENCIL_SLOTS * STENCIL_PLANES];
    stencil_state shifted = *moved;
    STENCIL_UNROLLED
    for (int plane = 0; plane < STENCIL_PATCH; plane++) {
        const stencil_cell first = stencil_patch_cell(plane, 0, plain), *c = &first;
        const stencil_state *s = moved;
        STENCIL_EACH_SHIFT
    }
    shifted.walk = (const struct stencil_walk *)slots;
    moved = &shifted;
#endif
    STENCIL_VECTORISED(STENCIL_LANES)
    for (stencil_long lane = 0; lane < STENCIL_LANES; lane++) {
        real out[STENCIL_PATCH][STENCIL_OUTPUTS];
        STENCIL_UNROLLED
        for (int plane = 0; plane < STENCIL_PATCH; plane++) {
            const stencil_cell cell = stencil_patch_cell(plane, lane, plain);
            STENCIL_OWN(stencil_compute)(moved, &cell, out[plane]);
        }
        STENCIL_UNROLLED
        for (int plane = 0; plane < STENCIL_PATCH; plane++) {
            const stencil_cell cell = stencil_patch_cell(plane, lane, plain);
            STENCIL_OWN(stencil_end)(moved, &cell, out[plane]);
        }
    }
}

#ifdef stencil_guard
STENCIL_INLINE bool STENCIL_OWN(stencil_is_plain)(const stencil_state *moved) {
    stencil_byte any = 0;
    STENCIL_UNROLLED
    for (int plane = 0; plane < STENCIL_PATCH; plane++) {
        const stencil_cell cell = stencil_patch_cell(plane, 0, false);
        any |= stencil_any_byte(stencil_guard(moved, &cell, 0, 0, 0));
    }
    return !any;
}
#endif

/* Any part of one row, from where the pointers have been moved to. */
STENCIL_INLINE void STENCIL_OWN(stencil_sweep_cells)(stencil_state state, int count, bool usual) {
    state.usual = usual;
    STENCIL_MASKED(STENCIL_LANES)
    for (int n = 0; n < count; n++)
        STENCIL_OWN(stencil_update)(&state, stencil_patch_cell(0, n, false));
}

/* Whether any of so many cells of a row is rare. The first shows that of every side but the one beyond the row's end.
 * Patches must be one plane. */
#if STENCIL_RARE_SIDES
STENCIL_INLINE bool STENCIL_OWN(stencil_is_rare)(const stencil_state *moved, int count) {
    const stencil_cell cell = stencil_patch_cell(0, 0, false);
    bool rare = false;
    STENCIL_UNROLLED
    for (int side = 0; side < 6; side++) {
        const int away = side == 5 ? count : side % 2 ? 1 : -1;
        rare = rare || (STENCIL_RARE_SIDES >> side & 1 &&
                        *stencil_guard(moved, &cell, side / 2 == 0 ? away : 0, side / 2 == 1 ? away : 0,
                                       side / 2 == 2 ? away : 0) == STENCIL_RARE_GUARD);
    }
    return rare;
}
#endif

#if defined(STENCIL_SCARCE_GUARD) && defined(stencil_guard)
/* One copy serves patches and rows, which saves compiling another. */
STENCIL_OUTLINE void STENCIL_OWN(stencil_sweep_with_care)(const stencil_state *moved, int count) {
    stencil_state state = *moved;
    state.scarce = true;
    STENCIL_OWN(stencil_sweep_cells)(state, count, false);
}

/* If any of so many cells of a row is scarce, takes them with all the care that there is, and says so. */
STENCIL_INLINE bool STENCIL_OWN(stencil_sweep_scarce)(const stencil_state *moved, int count) {
    const stencil_cell cell = stencil_patch_cell(0, 0, false);
    stencil_byte any = 0;
    STENCIL_VECTORISED(STENCIL_LANES)
    for (int n = 0; n < count; n++)
        any |= stencil_guard(moved, &cell, 0, 0, 0)[n] == STENCIL_SCARCE_GUARD;
    if (any) {
        const stencil_state copy = *moved;
        STENCIL_OWN(stencil_sweep_with_care)(&copy, count);
    }
    return any;
}
#endif

STENCIL_INLINE void STENCIL_OWN(stencil_sweep_patch)(stencil_state state, stencil_cell first, stencil_long vectors) {
    STENCIL_OWN(stencil_move)(&state, first);
    state.usual = true;
    STENCIL_PLAIN
    for (; vectors > 0; vectors--) {
        if (STENCIL_AHEAD && (STENCIL_REGION || vectors % STENCIL_FETCH_EVERY == 0))
            STENCIL_OWN(stencil_fetch)(&state, stencil_patch_cell(0, STENCIL_REGION ? 0 : STENCIL_AHEAD, false));
#ifdef stencil_guard
        if (STENCIL_OWN(stencil_is_plain)(&state))
            STENCIL_OWN(stencil_sweep_vector)(&state, true);
        else
#endif
#if defined(STENCIL_SCARCE_GUARD) && defined(stencil_guard)
            if (!STENCIL_OWN(stencil_sweep_scarce)(&state, STENCIL_LANES))
#endif
#if STENCIL_RARE_SIDES
            if (STENCIL_OWN(stencil_is_rare)(&state, STENCIL_LANES))
                STENCIL_OWN(stencil_sweep_cells)(state, STENCIL_LANES, false);
            else
#endif
                STENCIL_OWN(stencil_sweep_vector)(&state, false);
        STENCIL_OWN(stencil_move)(&state, stencil_patch_cell(0, STENCIL_LANES, false));
    }
}

STENCIL_INLINE void STENCIL_OWN(stencil_sweep_row)(stencil_state state, stencil_cell first, int count) {
    STENCIL_OWN(stencil_move)(&state, first);
#if defined(STENCIL_SCARCE_GUARD) && defined(stencil_guard)
    if (STENCIL_OWN(stencil_sweep_scarce)(&state, count))
        return;
#endif
#if STENCIL_RARE_SIDES
    if (STENCIL_OWN(stencil_is_rare)(&state, count))
        STENCIL_OWN(stencil_sweep_cells)(state, count, false);
    else
#endif
        STENCIL_OWN(stencil_sweep_cells)(state, count, true);
}

#if STENCIL_COLUMN
/* A region with one cell in each row has no use for vectors, and a masked store would hold up the next read of it. */
STENCIL_INLINE void STENCIL_OWN(stencil_sweep_box)(const stencil_state *state, stencil_cells box, int piece) {
    STENCIL_PLAIN
    for (stencil_long i = box.begin[0]; i < box.end[0]; i++) {
        STENCIL_PLAIN
        for (stencil_long j = box.begin[1]; j < box.end[1]; j++) {
            const stencil_cell cell = {i, j, box.begin[2], piece, false, false};
            STENCIL_OWN(stencil_update)(state, cell);
        }
    }
}
#else
STENCIL_INLINE void STENCIL_OWN(stencil_sweep_box)(const stencil_state *state, stencil_cells box, int piece) {
    /* The patches cover the box up to these, and single rows take the rest. */
    const unsigned vectors = (unsigned)(box.end[2] - box.begin[2]) / STENCIL_LANES;
    const stencil_long lanes_end = box.begin[2] + vectors * STENCIL_LANES;
    const stencil_long planes_end = box.end[0] - (unsigned)(box.end[0] - box.begin[0]) % STENCIL_PATCH;
    STENCIL_PLAIN
    for (stencil_long i = box.begin[0]; i < planes_end && vectors; i += STENCIL_PATCH) {
        STENCIL_PLAIN
        for (stencil_long j = box.begin[1]; j < box.end[1]; j++) {
            stencil_cell first = {i, j, box.begin[2], piece};
            STENCIL_OWN(stencil_sweep_patch)(*state, first, vectors);
        }
    }
    STENCIL_PLAIN
    for (stencil_long i = lanes_end == box.end[2] ? planes_end : box.begin[0]; i < box.end[0]; i++) {
        STENCIL_PLAIN
        for (stencil_long j = box.begin[1]; j < box.end[1]; j++) {
            stencil_cell first = {i, j, i < planes_end ? lanes_end : box.begin[2], piece};
            STENCIL_OWN(stencil_sweep_row)(*state, first, box.end[2] - first.k);
        }
    }
}
#endif

/* Updates the cells of `box` that lie in the region. */
STENCIL_INLINE void STENCIL_OWN(stencil_sweep)(const stencil_state *state, stencil_cells box) {
    STENCIL_PLAIN
    for (int piece = 0; piece < (STENCIL_REGION ? 2 : 1) && STENCIL_OWN(stencil_runs_now)(state); piece++) {
        stencil_cells part = box;
        if (STENCIL_REGION == 0 || stencil_cells_clip(&part, state->geometry->piece[STENCIL_REGION][piece]))
            STENCIL_OWN(stencil_sweep_box)(state, part, piece);
    }
}
