/* What a walk of several steps does with an array that it steps. This follows march_array.cl. The array is the update's
 * output number STENCIL_SLOT, its queues reach STENCIL_LAG planes ahead, and it has no free surface. */

/* Makes the front of the next level from `out`, which has `count` outputs for each cell, or else from the middle of
 * this one. */
STENCIL_INLINE void STENCIL_HELD(stencil_pass_on)(const stencil_state *s, stencil_walk *w, int level, bool idle,
                                                  const real *out, int count) {
    STENCIL_UNROLLED
    for (int n = 0; n < STENCIL_ROWS * STENCIL_LANES; n++)
        stencil_queued(w, level + 1, STENCIL_LAG, 0, n) =
            idle ? stencil_queued(w, level, 0, 0, n) : STENCIL_ARRAY(stencil_round)(s, out[n * count + STENCIL_SLOT]);
}

/* The ghost of a cell that holds `value` and lies `away` cells from it, to the bits that mirror.cl would store. */
STENCIL_INLINE real STENCIL_HELD(stencil_ghost)(const stencil_state *s, const stencil_walk *w, int axis, int side,
                                                stencil_cell cell, int away, real value) {
    STENCIL_GLOBAL const stencil_walls *walls = s->STENCIL_ARRAY(walls);
    const stencil_cell column = {stencil_near_domain(w, 0, cell.i, 0), stencil_near_domain(w, 1, cell.j, 0),
                                 stencil_near_domain(w, 2, cell.k, 0)};
    const stencil_reflection rule = stencil_reflection_at(walls, walls->wall[axis][side], column, away);
#if STENCIL_HALF
    return stencil_stored_round(stencil_reflect(rule, value * s->STENCIL_ARRAY(scale))) * s->STENCIL_ARRAY(unscale);
#else
    return stencil_reflect(rule, value);
#endif
}

/* Fills in the planes of a level's queue that lie beyond a wall, around its middle plane `i`. */
STENCIL_INLINE void STENCIL_HELD(stencil_mirror_queue)(const stencil_state *s, stencil_walk *w, int level,
                                                       stencil_coordinate i) {
    STENCIL_UNROLLED
    for (int side = 0; side < 2; side++) {
        const int sign = 2 * side - 1;
        const stencil_coordinate room = side ? w->size[0] - 1 - i : i;
        if (!stencil_is_walled(0) || STENCIL_LOW == 0 || room < 0 || room >= STENCIL_LAG)
            continue;
        STENCIL_UNROLLED
        for (int n = 0; n < STENCIL_LAG * STENCIL_ROWS * STENCIL_LANES; n++) {
            const int d = 1 + n / (STENCIL_ROWS * STENCIL_LANES), own = n % (STENCIL_ROWS * STENCIL_LANES);
            const stencil_cell cell = {i, w->j + own / STENCIL_LANES, w->k + own % STENCIL_LANES};
            /* A queue is in registers only while every index is a constant, so the image is picked by comparing. */
            real image = 0;
            STENCIL_UNROLLED
            for (int other = 0; other < STENCIL_LAG; other++)
                if (other < d && other == room)
                    image = stencil_queued(w, level, sign * (2 * other + 1 - d), 0, own);
            if (d > room)
                stencil_queued(w, level, sign * d, 0, own) =
                    STENCIL_HELD(stencil_ghost)(s, w, 0, side, cell, 2 * (d - room) - 1, image);
        }
    }
}

/* Fills in the ghost cells along axis 1 or 2 of the later levels' shown planes. The work-items share them. */
STENCIL_INLINE void STENCIL_HELD(stencil_mirror_shown)(const stencil_state *s, const stencil_walk *w, int axis,
                                                       stencil_coordinate i) {
#if STENCIL_RING
    const int across = 3 - axis, length = stencil_patch(across);
    STENCIL_PLAIN
    for (int n = w->item; n < 2 * stencil_margin(axis) * length && stencil_is_walled(axis); n += STENCIL_ITEMS) {
        const int along = n % length, side = n / length % 2, depth = n / length / 2;
        const stencil_coordinate image = (side ? w->size[axis] - 1 - depth : depth) - w->corner[axis];
        const stencil_coordinate ghost = (side ? w->size[axis] + depth : -1 - depth) - w->corner[axis];
        const stencil_coordinate at = w->corner[across] + along;
        if (image < 0 || ghost < 0 || image >= stencil_patch(axis) || ghost >= stencil_patch(axis) ||
            (stencil_is_walled(across) && (at < 0 || at >= w->size[across])))
            continue;
        const int row = STENCIL_STRIDE * STENCIL_LANES;
        const unsigned from = axis == 1 ? image * row + along : along * row + image;
        const unsigned to = axis == 1 ? ghost * row + along : along * row + ghost;
        STENCIL_UNROLLED
        for (int level = 1; level < STENCIL_STEPS; level++) {
            STENCIL_LOCAL stencil_strip *strips = STENCIL_HELD(stencil_shown)(w, level, 0);
            const stencil_cell cell = {i - level * STENCIL_LAG, at, at};
            strips[to / STENCIL_LANES].lane[to % STENCIL_LANES] = STENCIL_HELD(stencil_ghost)(
                s, w, axis, side, cell, 2 * depth + 1, strips[from / STENCIL_LANES].lane[from % STENCIL_LANES]);
        }
    }
#endif
}
