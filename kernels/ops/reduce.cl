/* Reduces a box of cells to a few partial results, which the host combines. Every cell has a fixed place in the order
 * of the sums, so results repeat exactly.
 *
 * Work-groups take turns at segments of rows. On a CPU a group is one work-item with STENCIL_LANES vector lanes, and on
 * a GPU it is up to STENCIL_GROUP work-items with one lane each. The host defines those, STENCIL_SEGMENT, STENCIL_EXACT
 * and one of STENCIL_REDUCE_SUM, _SQUARES, _MIN, _MAX and _MAGNITUDE. */

/* Integers are folded in 64 bits, which is exact on a device without float64 too. They have no scale. */
#if STENCIL_EXACT
typedef stencil_long stencil_tally;
#define STENCIL_FARTHEST ((stencil_long)1 << 62)
#define stencil_size_of(value) ((value) < 0 ? -(value) : (value))
#else
#if defined(STENCIL_REDUCE_SUM) || defined(STENCIL_REDUCE_SQUARES)
typedef stencil_wide stencil_tally;
#else
typedef real stencil_tally;
#endif
#define STENCIL_FARTHEST INFINITY
#define stencil_size_of fabs
#endif

/* Once `kept` is NaN it stays so. */
#define STENCIL_PREFER(value, kept, better) ((value)better(kept) || (value) != (value) ? (value) : (kept))

#if defined(STENCIL_REDUCE_SUM)
#define STENCIL_FOLD(kept, value) ((kept) + (value))
#elif defined(STENCIL_REDUCE_SQUARES)
#define STENCIL_FOLD(kept, value) ((kept) + (value) * (value))
#elif defined(STENCIL_REDUCE_MIN)
#define STENCIL_FOLD(kept, value) STENCIL_PREFER(value, kept, <)
#define STENCIL_IDENTITY STENCIL_FARTHEST
#elif defined(STENCIL_REDUCE_MAX)
#define STENCIL_FOLD(kept, value) STENCIL_PREFER(value, kept, >)
#define STENCIL_IDENTITY (-STENCIL_FARTHEST)
#else
#define STENCIL_FOLD(kept, value) STENCIL_PREFER(stencil_size_of(value), kept, >)
#define STENCIL_IDENTITY 0
#endif

/* Folds this work-item's share of `count` cells into its lanes. */
STENCIL_INLINE void stencil_fold_segment(STENCIL_GLOBAL const stencil_element *cells, int count, stencil_tally scale,
                                         stencil_tally *lanes) {
    int k = stencil_thread_in_group(0) * STENCIL_LANES;
    for (; k + STENCIL_LANES <= count; k += stencil_group_size(0) * STENCIL_LANES) {
        STENCIL_VECTORISED(STENCIL_LANES)
        for (int lane = 0; lane < STENCIL_LANES; lane++) {
            stencil_tally value = stencil_element_load(cells + k + lane) * scale;
            lanes[lane] = STENCIL_FOLD(lanes[lane], value);
        }
    }
    STENCIL_PLAIN
    for (int lane = 0; k + lane < count; lane++) {
        stencil_tally value = stencil_element_load(cells + k + lane) * scale;
        lanes[lane] = STENCIL_FOLD(lanes[lane], value);
    }
}

/* Takes in a part. Knuth's two-sum gives the rounding error of a sum exactly. */
STENCIL_INLINE void stencil_join(stencil_tally part, stencil_tally *total, stencil_tally *lost) {
#ifdef STENCIL_IDENTITY
    *total = STENCIL_FOLD(*total, part);
#else
    const stencil_tally sum = *total + part, taken = sum - *total;
    *lost += (*total - (sum - taken)) + (part - taken);
    *total = sum;
#endif
}

/* Each lane of a group leaves its result and, for sums, what rounding took from it. */
STENCIL_KERNEL stencil_reduce(STENCIL_GLOBAL const stencil_element *restrict u, stencil_layout box,
                              stencil_long exponent, STENCIL_GLOBAL stencil_tally *restrict partials) {
    stencil_tally scale = STENCIL_EXACT ? 1 : ldexp((stencil_wide)1, (int)exponent);
    stencil_tally total[STENCIL_LANES] = {0}, lost[STENCIL_LANES] = {0};
#ifdef STENCIL_IDENTITY
    for (int lane = 0; lane < STENCIL_LANES; lane++)
        total[lane] = STENCIL_IDENTITY;
#endif
    stencil_long per_row = (box.size[2] + STENCIL_SEGMENT - 1) / STENCIL_SEGMENT;
    stencil_long segments = box.size[0] * box.size[1] * per_row;
    stencil_long share = (segments + stencil_group_count(0) - 1) / stencil_group_count(0);
    for (stencil_long s = stencil_group(0) * share; s < stencil_min(segments, (stencil_group(0) + 1) * share); s++) {
        stencil_long row = s / per_row, k = s % per_row * STENCIL_SEGMENT;
        STENCIL_GLOBAL const stencil_element *cells =
            u + box.origin + row / box.size[1] * box.pitch[0] + row % box.size[1] * box.pitch[1] + k;
        int count = stencil_min(STENCIL_SEGMENT, box.size[2] - k);
#ifdef STENCIL_IDENTITY
        stencil_fold_segment(cells, count, scale, total);
#else
        stencil_tally part[STENCIL_LANES] = {0};
        stencil_fold_segment(cells, count, scale, part);
        for (int lane = 0; lane < STENCIL_LANES; lane++)
            stencil_join(part[lane], total + lane, lost + lane);
#endif
    }
#if STENCIL_GROUP > 1
    STENCIL_LOCAL_ARRAY stencil_tally pairs[STENCIL_GROUP][2];
    pairs[stencil_thread_in_group(0)][0] = total[0];
    pairs[stencil_thread_in_group(0)][1] = lost[0];
    stencil_barrier();
    for (int item = 1; item < stencil_group_size(0) && stencil_thread_in_group(0) == 0; item++) {
        lost[0] += pairs[item][1];
        stencil_join(pairs[item][0], total, lost);
    }
#endif
    for (int lane = 0; lane < STENCIL_LANES && stencil_thread_in_group(0) == 0; lane++) {
        partials[2 * (stencil_group(0) * STENCIL_LANES + lane)] = total[lane];
        partials[2 * (stencil_group(0) * STENCIL_LANES + lane) + 1] = lost[lane];
    }
}
