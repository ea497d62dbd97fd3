/* One array that a walk holds on the chip. STENCIL_HELD gives a name this entry's own, and STENCIL_ARRAY the array's.
 *
 * Each level has a queue of registers for the work-item's own cells in the planes from STENCIL_LOW to STENCIL_HIGH. If
 * the array is read across the walk, the group also shows the planes from STENCIL_SHOWN_LOW to STENCIL_SHOWN_HIGH in
 * local memory, with a rim of neighbours. Those take turns in a ring of STENCIL_RING. */

#define STENCIL_DEPTH (STENCIL_HIGH - STENCIL_LOW + 1)
#define STENCIL_QUEUE_LENGTH (STENCIL_STEPS * STENCIL_DEPTH * STENCIL_ROWS * STENCIL_LANES)
#define stencil_queued(w, level, di, row, lane) \
    (w)->queues[STENCIL_QUEUE_AT + \
                (((level)*STENCIL_DEPTH + (di)-STENCIL_LOW) * STENCIL_ROWS + (row)) * STENCIL_LANES + (lane)]

/* These count strips. The work-items share the rim, and each keeps its shares after its queues. */
#define STENCIL_STRIDE (STENCIL_LEFT + STENCIL_ITEMS_ACROSS + STENCIL_RIGHT)
#define STENCIL_AREA (STENCIL_STRIDE * (STENCIL_UP + STENCIL_HEIGHT + STENCIL_DOWN))
#define STENCIL_RIM (STENCIL_AREA - STENCIL_ITEMS * STENCIL_ROWS)
#define stencil_share(w, share, lane) \
    (w)->queues[STENCIL_QUEUE_AT + STENCIL_QUEUE_LENGTH + (share)*STENCIL_LANES + (lane)]
#define stencil_rim_at(w, share, axis) (w)->rims[2 * (STENCIL_QUEUE_AT + (share)) + (axis)]

/* A place that is not needed takes the nearest one that is, which the cache has. */
STENCIL_INLINE stencil_strip STENCIL_HELD(stencil_fetch)(const stencil_state *s, const stencil_walk *w,
                                                         stencil_coordinate i, stencil_coordinate j,
                                                         stencil_coordinate k) {
    const stencil_coordinate least =
        w->first - STENCIL_TRAIL + (STENCIL_LOW < STENCIL_SHOWN_LOW ? STENCIL_LOW : STENCIL_SHOWN_LOW);
    i = i < least ? least : i;
    const stencil_cell cell = {STENCIL_STEPS > 1 && w->edges ? stencil_near_domain(w, 0, i, STENCIL_LAG) : i,
                               stencil_near_domain(w, 1, j, stencil_margin(1)),
                               stencil_strip_of(stencil_near_domain(w, 2, k, stencil_margin(2)))};
#if STENCIL_GATHERED
    if (w->edges && stencil_is_outside(s, cell)) {
        const stencil_cell origin = {0};
        stencil_strip ghosts = {{0}};
        STENCIL_UNROLLED
        for (int lane = 0; lane < STENCIL_LANES; lane++)
            if (cell.j == j && cell.k == k)
                ghosts.lane[lane] = STENCIL_ARRAY(stencil_gather)(s, &origin, 0, cell.i, j, k + lane);
        return ghosts;
    }
#endif
    return STENCIL_ARRAY(stencil_load)(s, s->STENCIL_LEVEL, cell);
}

#if STENCIL_RING
/* The first of the patch's own strips, in the plane `di` from a level's middle. */
STENCIL_INLINE STENCIL_LOCAL stencil_strip *STENCIL_HELD(stencil_shown)(const stencil_walk *w, int level, int di) {
    const int plane = level * STENCIL_RING + (w->turn + (di - STENCIL_SHOWN_LOW)) % STENCIL_RING;
    return w->planes + STENCIL_RING_AT + plane * STENCIL_AREA + STENCIL_UP * STENCIL_STRIDE + STENCIL_LEFT;
}
#endif

/* Finds where the work-item's shares of the rim lie from there: first come the whole rows above and below, and then the
 * two sides. */
STENCIL_INLINE void STENCIL_HELD(stencil_find_rim)(stencil_walk *w) {
    const int rows = (STENCIL_UP + STENCIL_DOWN) * STENCIL_STRIDE;
    const int beside = STENCIL_LEFT + STENCIL_RIGHT ? STENCIL_LEFT + STENCIL_RIGHT : 1;
    STENCIL_UNROLLED
    for (int share = 0; share * STENCIL_ITEMS < STENCIL_RIM; share++) {
        const int n = share * STENCIL_ITEMS + w->item;
        int y = n < rows ? n / STENCIL_STRIDE - STENCIL_UP : (n - rows) / beside;
        int x = (n < rows ? n % STENCIL_STRIDE : (n - rows) % beside) - STENCIL_LEFT;
        y += n < rows && y >= 0 ? STENCIL_HEIGHT : 0;
        x += n >= rows && x >= 0 ? STENCIL_ITEMS_ACROSS : 0;
        STENCIL_KEEP(y);
        STENCIL_KEEP(x);
        stencil_rim_at(w, share, 0) = y;
        stencil_rim_at(w, share, 1) = x;
    }
}

/* Moves the queues on, so that `i` is the middle of level 0. Nothing waits for a load until its value is used. */
STENCIL_INLINE void STENCIL_HELD(stencil_advance)(const stencil_state *s, stencil_walk *w, stencil_coordinate i) {
    const int cells = STENCIL_ROWS * STENCIL_LANES;
    /* A plain copy would become a memmove, which keeps the queue in memory. */
    STENCIL_UNROLLED
    for (int n = 0; n < STENCIL_STEPS * cells; n++) {
        real moving = stencil_queued(w, n / cells, STENCIL_HIGH, 0, n % cells);
        STENCIL_UNROLLED
        for (int di = STENCIL_HIGH - 1; di >= STENCIL_LOW; di--) {
            const real replaced = stencil_queued(w, n / cells, di, 0, n % cells);
            stencil_queued(w, n / cells, di, 0, n % cells) = moving;
            moving = replaced;
        }
    }
    /* An array that is not shown may be in place, so it is left alone in the cells that others write. */
    STENCIL_UNROLLED
    for (int row = 0; row < STENCIL_ROWS; row++)
        if (STENCIL_RING || STENCIL_STEPS > 1 || stencil_keeps(w, row)) {
            const stencil_strip front = STENCIL_HELD(stencil_fetch)(s, w, i + STENCIL_HIGH, w->j + row, w->k);
            STENCIL_UNROLLED
            for (int lane = 0; lane < STENCIL_LANES; lane++)
                stencil_queued(w, 0, STENCIL_HIGH, row, lane) = front.lane[lane];
        }
#if STENCIL_RING
    STENCIL_UNROLLED
    for (int share = 0; share * STENCIL_ITEMS < STENCIL_RIM; share++) {
        const int y = stencil_rim_at(w, share, 0), x = stencil_rim_at(w, share, 1);
        if (share * STENCIL_ITEMS + w->item < STENCIL_RIM) {
            const stencil_strip rim = STENCIL_HELD(stencil_fetch)(s, w, i + STENCIL_SHOWN_HIGH, w->corner[1] + y,
                                                                  w->corner[2] + x * STENCIL_LANES);
            STENCIL_UNROLLED
            for (int lane = 0; lane < STENCIL_LANES; lane++)
                stencil_share(w, share, lane) = rim.lane[lane];
        }
    }
#endif
}

/* Puts every level's newest shown plane in local memory. Only level 0 has a rim. */
STENCIL_INLINE void STENCIL_HELD(stencil_show)(const stencil_walk *w) {
#if STENCIL_RING
    stencil_strip strip = {{0}};
    STENCIL_UNROLLED
    for (int n = 0; n < STENCIL_STEPS * STENCIL_ROWS; n++) {
        const int level = n / STENCIL_ROWS, row = n % STENCIL_ROWS;
        STENCIL_UNROLLED
        for (int lane = 0; lane < STENCIL_LANES; lane++)
            strip.lane[lane] = stencil_queued(w, level, STENCIL_SHOWN_HIGH, row, lane);
        STENCIL_HELD(stencil_shown)(w, level, STENCIL_SHOWN_HIGH)[(w->y + row) * STENCIL_STRIDE + w->x] = strip;
    }
    STENCIL_UNROLLED
    for (int share = 0; share * STENCIL_ITEMS < STENCIL_RIM; share++) {
        const int y = stencil_rim_at(w, share, 0), x = stencil_rim_at(w, share, 1);
        STENCIL_UNROLLED
        for (int lane = 0; lane < STENCIL_LANES; lane++)
            strip.lane[lane] = stencil_share(w, share, lane);
        if (share * STENCIL_ITEMS + w->item < STENCIL_RIM)
            STENCIL_HELD(stencil_shown)(w, 0, STENCIL_SHOWN_HIGH)[y * STENCIL_STRIDE + x] = strip;
    }
#endif
}

/* How a step reads. Offsets are constants, so the compiler keeps one branch. */
STENCIL_INLINE real STENCIL_HELD(stencil_near)(const stencil_state *s, const stencil_cell *c, int part, int di, int dj,
                                               int dk) {
    const stencil_walk *w = s->walk;
    const int row = w->row + dj, lane = w->lane + dk;
#if STENCIL_RING
    /* A wall may lie amid a work-item's cells, and only local memory then has the ghosts. */
    const bool own = w->edges && w->level > 0 ? dj == 0 && dk == 0
                                              : row >= 0 && row < STENCIL_ROWS && lane >= 0 && lane < STENCIL_LANES;
    if (!own || di < STENCIL_LOW) {
        const stencil_strip strip = STENCIL_HELD(stencil_shown)(
            w, w->level, di)[(w->y + row) * STENCIL_STRIDE + w->x + stencil_strip_of(lane) / STENCIL_LANES];
        return strip.lane[lane - stencil_strip_of(lane)];
    }
#endif
    return stencil_queued(w, w->level, di, row, lane);
}
