/* Combines an expression's values. Every cell has a fixed place in the order, so results repeat exactly. Within a
 * segment a lane combines a few dozen values as reals, and everything after that is in float64 where there is one. */

/* Folds this work-item's cells of a segment into `totals`, which has an entry for each lane. */
STENCIL_INLINE void stencil_fold_segment(const stencil_segment *segment, stencil_wide *totals) {
    real lanes[STENCIL_LANES];
    int n = stencil_thread_in_group(0) * STENCIL_LANES;
    if (n + STENCIL_LANES <= segment->count) {
        for (int lane = 0; lane < STENCIL_LANES; lane++)
            lanes[lane] = segment->identity;
        STENCIL_PLAIN
        for (; n + STENCIL_LANES <= segment->count; n += STENCIL_GROUP * STENCIL_LANES) {
            stencil_fetch(segment, n);
            STENCIL_VECTORISED(STENCIL_LANES)
            for (int lane = 0; lane < STENCIL_LANES; lane++)
                lanes[lane] = stencil_combine(segment, lanes[lane], stencil_evaluate(segment, n + lane));
        }
        STENCIL_VECTORISED(STENCIL_LANES)
        for (int lane = 0; lane < STENCIL_LANES; lane++)
            totals[lane] = stencil_combine_wide(segment, totals[lane], lanes[lane]);
    }
    STENCIL_PLAIN
    for (int lane = 0; STENCIL_LANES > 1 && n + lane < segment->count; lane++)
        totals[lane] = stencil_combine_wide(segment, totals[lane], stencil_evaluate(segment, n + lane));
}

/* Each group leaves its value after the first of `partials`. A second launch, of one group, gets their count as
 * `finished`, and leaves the result in the first. In the second it leaves whether the identity changes itself. */
STENCIL_GROUP_KERNEL(STENCIL_GROUP, 1)
stencil_fold(STENCIL_FORMULA_ARGUMENTS, STENCIL_GLOBAL stencil_wide *partials, stencil_long finished) {
    STENCIL_LOCAL_ARRAY stencil_wide items[STENCIL_GROUP];
    const stencil_segment launched = STENCIL_LAUNCHED_SEGMENT;
    const int item = stencil_thread_in_group(0);
    stencil_share share = stencil_share_of(table, STENCIL_SEGMENT, stencil_group(0), STENCIL_GROUPS);
    stencil_wide totals[STENCIL_LANES], total = launched.identity;
    for (int lane = 0; lane < STENCIL_LANES; lane++)
        totals[lane] = launched.identity;
    share.end = finished ? 0 : share.end;
    STENCIL_EACH_SEGMENT(share, STENCIL_SEGMENT) {
        const stencil_segment segment = stencil_segment_at(&launched, STENCIL_SEGMENT, cell);
        stencil_fold_segment(&segment, totals);
    }
    STENCIL_PLAIN
    for (int lane = 0; lane < STENCIL_LANES; lane++)
        total = stencil_combine_wide(&launched, total, totals[lane]);
    STENCIL_PLAIN
    for (int group = item; group < finished; group += STENCIL_GROUP)
        total = stencil_combine_wide(&launched, total, partials[1 + group]);
#if STENCIL_GROUP > 1
    items[item] = total;
    stencil_barrier();
    for (int other = 1; item == 0 && other < STENCIL_GROUP; other++)
        total = stencil_combine_wide(&launched, total, items[other]);
#endif
    if (item == 0)
        partials[finished ? 0 : 1 + stencil_group(0)] = total;
    if (item == 0 && finished)
        partials[1] = stencil_combine(&launched, launched.identity, launched.identity) != launched.identity;
}
