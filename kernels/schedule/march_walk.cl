/* The walk of one update, included after its text. The host has listed what it holds, in STENCIL_QUEUED reals and
 * STENCIL_SHOWN strips, and the outputs if they all have strips. It starts STENCIL_LEAD planes early, to fill those. */

#define STENCIL_FIND_RIM(held) stencil_find_rim_##held(&walk);
#define STENCIL_ADVANCE(held) stencil_advance_##held(s, w, i);
#define STENCIL_SHOW(held) stencil_show_##held(w);
#define STENCIL_MIRROR_SHOWN(held) stencil_mirror_shown_##held(s, w, 1, i), stencil_mirror_shown_##held(s, w, 2, i);
#define STENCIL_MIRROR_QUEUE(held) stencil_mirror_queue_##held(s, w, level, plane);
#define STENCIL_PASS_ON(held) stencil_pass_on_##held(s, w, level, false, out, STENCIL_OUTPUTS);
#define STENCIL_PASS_BY(held) stencil_pass_on_##held(s, w, level, true, out, STENCIL_OUTPUTS);
#define STENCIL_SAVE(array, slot) \
    STENCIL_UNROLLED \
    for (int lane = 0; lane < STENCIL_LANES; lane++) \
        strip.lane[lane] = out[lane * STENCIL_OUTPUTS + (slot)]; \
    stencil_save_##array(s, s->next_##array, cell, strip);

/* Computes the work-item's cells in plane `i` from `level`. Those that nothing needs read the nearest that is. */
STENCIL_INLINE void STENCIL_OWN(stencil_climb)(const stencil_state *s, stencil_walk *w, int level, stencil_coordinate i,
                                               real *out) {
    stencil_state state = stencil_state_at(s, level - w->idle, 0);
    stencil_cell start = {i, w->j, w->k};
    state.walk = w;
    w->level = level;
    STENCIL_UNROLLED
    for (int n = 0; n < STENCIL_ROWS * STENCIL_LANES; n++) {
        w->row = n / STENCIL_LANES;
        w->lane = n % STENCIL_LANES;
        if (STENCIL_STEPS > 1) {
            start.i = stencil_near_domain(w, 0, i < w->first - STENCIL_TRAIL ? w->first - STENCIL_TRAIL : i, 0);
            start.j = stencil_near_domain(w, 1, w->j + w->row, 0);
            start.k = stencil_strip_of(stencil_near_domain(w, 2, w->k, 0));
        }
        const stencil_cell cell = {start.i, start.j, start.k + w->lane};
        state.repeated = !stencil_keeps(w, w->row) || i < w->first || i >= w->end;
        STENCIL_OWN(stencil_compute)(&state, &cell, out + n * STENCIL_OUTPUTS);
    }
}

STENCIL_INLINE void STENCIL_OWN(stencil_keep)(const stencil_state *s, const stencil_walk *w, stencil_cell cell,
                                              const real *out) {
    bool whole = false;
#ifdef STENCIL_EACH_SAVED
    whole = !(STENCIL_RAGGED && cell.k + STENCIL_LANES > w->size[2]) && !(STENCIL_ZEROES_SURFACES && w->edges);
    if (whole) {
        stencil_strip strip = {{0}};
        STENCIL_EACH_SAVED(STENCIL_SAVE)
    }
#endif
    const stencil_state state = stencil_state_at(s, 0, 0); /* It has a history's slot. */
    STENCIL_UNROLLED
    for (int lane = 0; lane < STENCIL_LANES; lane++, cell.k++)
        if (!whole && (lane == 0 || cell.k < w->size[2]))
            STENCIL_OWN(stencil_end)(&state, &cell, out + lane * STENCIL_OUTPUTS);
}

/* Takes every level a plane further. */
STENCIL_INLINE void STENCIL_OWN(stencil_turn)(const stencil_state *s, stencil_walk *w, stencil_coordinate i) {
    real out[STENCIL_ROWS * STENCIL_LANES * STENCIL_OUTPUTS] = {0};
    STENCIL_EACH_HELD(STENCIL_ADVANCE)
    STENCIL_EACH_HELD(STENCIL_SHOW)
    if (STENCIL_SHOWN)
        stencil_barrier();
#if STENCIL_STEPS > 1
    if (STENCIL_SHOWN && w->edges) {
        STENCIL_EACH_HELD(STENCIL_MIRROR_SHOWN)
        stencil_barrier();
    }
    STENCIL_UNROLLED
    for (int level = 0; level < STENCIL_STEPS; level++) {
        const stencil_coordinate plane = i - level * STENCIL_LAG;
        if (level > 0 && w->edges) {
            STENCIL_EACH_HELD(STENCIL_MIRROR_QUEUE)
        }
        if (level == STENCIL_STEPS - 1) {
            STENCIL_OWN(stencil_climb)(s, w, level, plane, out);
        } else if (level >= w->idle) {
            STENCIL_OWN(stencil_climb)(s, w, level, plane, out);
            STENCIL_EACH_HELD(STENCIL_PASS_ON)
        } else {
            STENCIL_EACH_HELD(STENCIL_PASS_BY)
        }
    }
#endif
    STENCIL_UNROLLED
    for (int row = 0; row < STENCIL_ROWS; row++) {
        const stencil_cell cell = {i - STENCIL_TRAIL, w->j + row, w->k};
        if (!stencil_keeps(w, row) || cell.i < w->first)
            continue;
        if (STENCIL_STEPS == 1)
            STENCIL_OWN(stencil_climb)(s, w, 0, i, out);
        STENCIL_OWN(stencil_keep)(s, w, cell, out + row * STENCIL_LANES * STENCIL_OUTPUTS);
    }
    /* A single level has a plane to spare in its ring instead. */
    if (STENCIL_SHOWN && STENCIL_STEPS > 1)
        stencil_barrier();
}

/* Where there are two kernels, each group works in one of them. */
#define STENCIL_WALK_KERNEL(name, with_edges) \
    STENCIL_GROUP_KERNEL(STENCIL_ITEMS_ACROSS, STENCIL_ITEMS_DOWN) name(STENCIL_ARGUMENTS) { \
        STENCIL_LOCAL_ARRAY stencil_strip planes[STENCIL_SHOWN ? STENCIL_SHOWN : 1]; \
        STENCIL_LAUNCH; \
        real queues[STENCIL_QUEUED + 1] = {0}; \
        int rims[2 * STENCIL_QUEUED + 1]; \
        stencil_walk walk = {with_edges, STENCIL_STEPS > 1 ? STENCIL_STEPS - (int)steps : 0}; \
        walk.queues = queues; \
        walk.rims = rims; \
        walk.planes = planes; \
        launched.inside = !walk.edges; \
        stencil_begin_walk(&launched, &walk, first_plane, end_plane); \
        STENCIL_EACH_HELD(STENCIL_FIND_RIM) \
        const bool works = \
            !stencil_is_quiet(&launched, &walk) && (!STENCIL_TWO_WALKS || stencil_meets_a_side(&walk) == walk.edges); \
        const unsigned round = walk.edges ? 1 : STENCIL_ROUND; \
        const unsigned rounds = (walk.end - walk.first + 2 * STENCIL_TRAIL + STENCIL_LEAD + round - 1) / round; \
        const stencil_coordinate start = walk.end + STENCIL_TRAIL - (stencil_coordinate)(rounds * round); \
        STENCIL_ROLLED \
        for (unsigned n = 0; n < (works ? rounds : 0); n++) { \
            walk.turn = n * round; \
            STENCIL_OWN(stencil_turn)(&launched, &walk, start + (stencil_coordinate)walk.turn); \
            if (round > 1) \
                walk.turn++, STENCIL_OWN(stencil_turn)(&launched, &walk, start + (stencil_coordinate)walk.turn); \
        } \
    }
