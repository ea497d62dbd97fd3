/* Ghost cells that are worked out when they are read, to the bits that mirror.cl would have stored. Mirrors lie
 * on the edge cell or just beyond it, and no side follows a series. */

STENCIL_INLINE bool stencil_is_outside(const stencil_state *state, stencil_cell cell) {
    return !stencil_cells_hold(&state->geometry->piece[0][0], cell);
}

/* Whether no read from a texel's cells can leave the domain. */
STENCIL_INLINE bool stencil_is_inside(const stencil_state *state, stencil_cell cell) {
    const stencil_cell low = {cell.i - stencil_margin(0), cell.j - stencil_margin(1), cell.k - stencil_margin(2)};
    const stencil_cell high = {cell.i + stencil_margin(0), cell.j + stencil_margin(1),
                               cell.k + stencil_margin(2) + STENCIL_CHANNELS - 1};
    return !stencil_is_outside(state, low) && !stencil_is_outside(state, high);
}

STENCIL_INLINE bool stencil_is_periodic(STENCIL_GLOBAL const stencil_walls *walls, int axis) {
    return walls->wall[axis][0].rule == STENCIL_GHOST_NONE;
}

/* The coordinate that a periodic one repeats, or else the nearest one inside. */
STENCIL_INLINE stencil_coordinate stencil_nearest(STENCIL_GLOBAL const stencil_walls *walls, int axis,
                                                  stencil_coordinate at) {
    stencil_coordinate size = walls->layout.size[axis];
    if (at >= 0 && at < size)
        return at;
    return stencil_is_periodic(walls, axis) ? (at % size + size) % size : at < 0 ? 0 : size - 1;
}

/* The coordinate inside from which the cells at `at` follow. */
STENCIL_OUTLINE stencil_coordinate stencil_inner(STENCIL_GLOBAL const stencil_walls *walls, int axis,
                                                 stencil_coordinate at) {
    stencil_coordinate size = walls->layout.size[axis];
    stencil_coordinate inset = walls->wall[axis][at >= size].inset;
    if (!stencil_is_periodic(walls, axis) && (at < 0 || at >= size))
        at = (at < 0 ? inset - 1 : 2 * size - 1 - inset) - at;
    return stencil_nearest(walls, axis, at);
}

STENCIL_INLINE stencil_cell stencil_inner_cell(STENCIL_GLOBAL const stencil_walls *walls, stencil_cell cell) {
    stencil_cell inner = {stencil_inner(walls, 0, cell.i), STENCIL_NDIM == 3 ? stencil_inner(walls, 1, cell.j) : 0,
                          stencil_inner(walls, 2, cell.k), 0};
    return inner;
}

/* Whether a cell lies beyond a side that is not periodic. */
STENCIL_INLINE bool stencil_is_beyond(STENCIL_GLOBAL const stencil_walls *walls, int axis, stencil_coordinate at) {
    return (at < 0 || at >= walls->layout.size[axis]) && !stencil_is_periodic(walls, axis);
}

/* What cell (i, j, k) holds when its inner cell holds `value`, in stored units. Each axis takes its turn. */
STENCIL_OUTLINE real stencil_ghost(STENCIL_GLOBAL const stencil_walls *walls, stencil_coordinate i,
                                   stencil_coordinate j, stencil_coordinate k, real value) {
    const stencil_coordinate at[3] = {i, j, k};
    stencil_coordinate column[3] = {stencil_inner(walls, 0, i), stencil_inner(walls, 1, j), stencil_inner(walls, 2, k)};
    STENCIL_PLAIN
    for (int axis = 0; axis < 3; axis++) {
        if (column[axis] < walls->live.begin[axis] || column[axis] >= walls->live.end[axis])
            value = 0;
        if (stencil_is_beyond(walls, axis, at[axis])) {
            stencil_cell cell = {column[0], column[1], column[2], 0};
            stencil_wall wall = walls->wall[axis][at[axis] >= 0];
            const stencil_reflection rule = stencil_reflection_at(walls, wall, cell, column[axis] - at[axis]);
#if STENCIL_INTEGERS
            if (walls->whole_bytes)
                value = stencil_encode(stencil_reflect_whole(rule, stencil_decode(value)));
            else
#endif
                value = stencil_stored_round(stencil_reflect(rule, value));
        }
        column[axis] = stencil_nearest(walls, axis, at[axis]);
    }
    return value;
}

/* Reads a field's current level at any offsets from a cell inside. The host has printed stencil_read_u_0 for such a
 * cell, and stencil_outside_u_0 for what one outside holds when its inner cell holds a value. */
#define STENCIL_GATHER(array) \
    STENCIL_INLINE real stencil_gather_##array(const stencil_state *s, const stencil_cell *c, int part, int di, \
                                               int dj, int dk STENCIL_IMAGE_PARAMETERS) { \
        const stencil_cell cell = {c->i + di, c->j + dj, c->k + dk, 0}; \
        const bool outside = !s->inside && (di | dj | dk) && stencil_is_outside(s, cell); \
        const stencil_cell inner = outside ? stencil_inner_cell(s->walls_##array, cell) : cell; \
        const real value = stencil_read_##array(s, &inner, part STENCIL_IMAGES); \
        return outside ? stencil_outside_##array(s, cell, value) : value; \
    }
