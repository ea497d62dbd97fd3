/* Combines an expression's values. Every cell has a fixed place in the order, so results repeat exactly. Within a
 * segment a lane combines a few dozen values as reals, and everything after that is in float64 where there is one.
 *
 * Each lane, work-item and group starts from its first value, and one that has none is left out. */

/* A rule such as fmax passes over NaN. A sum does not, and is spared the test. */
#define STENCIL_JOINING(name, type, rule) \
    STENCIL_INLINE type name(const stencil_segment *segment, bool begun, type total, type value) { \
        type joined = begun ? rule(segment, total, value) : value; \
        return !STENCIL_SUMS && ((total != total) | (value != value)) ? (type)NAN : joined; \
    }
STENCIL_JOINING(stencil_join, real, stencil_combine)
STENCIL_JOINING(stencil_join_wide, stencil_wide, stencil_combine_wide)

/* Folds this work-item's cells of a segment into `totals`, which has an entry for each lane. The first `filled` of
 * those hold a value. Returns how many then do. */
STENCIL_INLINE int stencil_fold_segment(const stencil_segment *segment, stencil_wide *totals, int filled) {
    real lanes[STENCIL_LANES];
    int n = stencil_thread_in_group(0) * STENCIL_LANES;
    if (n + STENCIL_LANES <= segment->count) {
        STENCIL_VECTORISED(STENCIL_LANES)
        for (int lane = 0; lane < STENCIL_LANES; lane++)
            lanes[lane] = stencil_evaluate(segment, n + lane);
        STENCIL_PLAIN
        for (n += STENCIL_GROUP * STENCIL_LANES; n + STENCIL_LANES <= segment->count;
             n += STENCIL_GROUP * STENCIL_LANES) {
            stencil_fetch(segment, n);
            STENCIL_VECTORISED(STENCIL_LANES)
            for (int lane = 0; lane < STENCIL_LANES; lane++)
                lanes[lane] = stencil_join(segment, true, lanes[lane], stencil_evaluate(segment, n + lane));
        }
        STENCIL_VECTORISED(STENCIL_LANES)
        for (int lane = 0; lane < STENCIL_LANES; lane++)
            totals[lane] = stencil_join_wide(segment, lane < filled, totals[lane], lanes[lane]);
        filled = STENCIL_LANES;
    }
    int lane = 0;
    STENCIL_PLAIN
    for (; STENCIL_LANES > 1 && n + lane < segment->count; lane++)
        totals[lane] = stencil_join_wide(segment, lane < filled, totals[lane], stencil_evaluate(segment, n + lane));
    return lane > filled ? lane : filled;
}

/* Each group leaves its value after the first of `partials`. A second launch, of one group, gets their count as
 * `finished`, and leaves the result in the first. A negative count is that of the values of a split grid's parts. */
STENCIL_GROUP_KERNEL(STENCIL_GROUP, 1)
stencil_fold(STENCIL_FORMULA_ARGUMENTS, STENCIL_GLOBAL stencil_wide *partials, stencil_long finished) {
    STENCIL_LOCAL_ARRAY stencil_wide items[STENCIL_GROUP];
    STENCIL_LOCAL_ARRAY int holding[STENCIL_GROUP];
    const stencil_segment launched = STENCIL_LAUNCHED_SEGMENT;
    const int item = stencil_thread_in_group(0);
    stencil_share share = stencil_share_of(table, STENCIL_SEGMENT, stencil_group(0), STENCIL_GROUPS);
    /* The first group's share is a full one, and the last groups may have none. */
    const stencil_long segments = stencil_share_of(table, STENCIL_SEGMENT, 0, 1).end;
    const stencil_long values = finished > 0 ? (segments + share.end - 1) / share.end : -finished;
    stencil_wide totals[STENCIL_LANES], total = 0;
    int filled = 0;
    for (int lane = 0; lane < STENCIL_LANES; lane++)
        totals[lane] = 0;
    share.end = finished ? 0 : share.end;
    STENCIL_EACH_SEGMENT(share, STENCIL_SEGMENT) {
        const stencil_segment segment = stencil_segment_at(&launched, STENCIL_SEGMENT, cell);
        filled = stencil_fold_segment(&segment, totals, filled);
    }
    STENCIL_PLAIN
    for (int lane = 0; lane < filled; lane++)
        total = stencil_join_wide(&launched, lane > 0, total, totals[lane]);
    STENCIL_PLAIN
    for (int group = item; group < values; group += STENCIL_GROUP)
        total = stencil_join_wide(&launched, group > item, total, partials[1 + group]);
#if STENCIL_GROUP > 1
    items[item] = total;
    holding[item] = filled > 0 || item < values;
    stencil_barrier();
    for (int other = 1; item == 0 && other < STENCIL_GROUP && holding[other]; other++)
        total = stencil_join_wide(&launched, true, total, items[other]);
#endif
    if (item == 0)
        partials[finished ? 0 : 1 + stencil_group(0)] = total;
}
