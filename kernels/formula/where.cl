/* Finds the cells at which an expression is not zero, in C order.
 *
 * Each work-item has a share of the cells. It marks them, a bit each, and counts its marks. The host adds those counts
 * up, so that `counts` says where each share starts in the list, and the work-items then write their parts of it. */

#define stencil_own_words stencil_share_of(table, STENCIL_WORD_CELLS, stencil_thread(0), STENCIL_GROUPS *STENCIL_GROUP)

STENCIL_GROUP_KERNEL(STENCIL_GROUP, 1)
stencil_mark(STENCIL_FORMULA_ARGUMENTS, STENCIL_GLOBAL stencil_long *restrict counts,
             STENCIL_GLOBAL unsigned *restrict marks) {
    const stencil_segment launched = STENCIL_LAUNCHED_SEGMENT;
    const stencil_share share = stencil_own_words;
    stencil_long count = 0;
    STENCIL_EACH_SEGMENT(share, STENCIL_WORD_CELLS) {
        const stencil_segment segment = stencil_segment_at(&launched, STENCIL_WORD_CELLS, cell);
        unsigned word = 0;
        STENCIL_UNROLLED
        for (int n = 0; n < STENCIL_WORD_CELLS; n += STENCIL_LANES)
            stencil_fetch(&segment, n);
        STENCIL_VECTORISED(STENCIL_LANES)
        for (int n = 0; n < segment.count; n++)
            word |= (unsigned)(stencil_evaluate(&segment, n) != 0) << n;
        marks[number] = word;
        count += stencil_popcount(word);
    }
    counts[1 + stencil_thread(0)] = count;
}

/* Writes the list's entries from `first` to `end`. */
STENCIL_GROUP_KERNEL(STENCIL_GROUP, 1)
stencil_gather(STENCIL_TABLE_ARGUMENT STENCIL_GLOBAL const stencil_long *restrict counts,
               STENCIL_GLOBAL const unsigned *restrict marks, stencil_long first, stencil_long end,
               STENCIL_GLOBAL stencil_long *restrict list) {
    const stencil_share share = stencil_own_words;
    stencil_long entry = counts[stencil_thread(0)];
    end = stencil_min(end, counts[stencil_thread(0) + 1]);
    STENCIL_EACH_SEGMENT(share, STENCIL_WORD_CELLS) {
        unsigned word = marks[number];
        if (entry >= end || end <= first)
            return;
        if (entry + stencil_popcount(word) <= first) {
            entry += stencil_popcount(word);
            continue;
        }
        for (; word && entry < end; word &= word - 1, entry++) {
            const stencil_long at[3] = {cell.i, cell.j, cell.k + stencil_popcount(~word & (word - 1))};
            STENCIL_UNROLLED
            for (int axis = 0; axis < STENCIL_NDIM; axis++)
                if (entry >= first)
                    list[(entry - first) * STENCIL_NDIM + axis] = at[axis == STENCIL_NDIM - 1 ? 2 : axis];
        }
    }
}
