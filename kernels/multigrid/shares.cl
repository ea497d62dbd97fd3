/* How the work-items of a pass share a list, and hand in their results. On a CPU each is a group by itself, and takes a
 * stretch of the list. On a GPU they take turns. */

STENCIL_INLINE stencil_share stencil_share_of(stencil_long first, stencil_long count) {
    const stencil_long items = stencil_group_count(0) * stencil_group_size(0), item = stencil_thread(0);
#if STENCIL_ON_CPU
    const stencil_long length = (count + items - 1) / items;
    const stencil_share share = {first + item * length, first + stencil_min((item + 1) * length, count), 1};
#else
    const stencil_share share = {first + item, first + count, items};
#endif
    return share;
}

/* Joins the group's `count` results in a fixed order: the first `sums` by adding, and the others by their largest. */
#if STENCIL_ON_CPU
#define STENCIL_HAND_IN(own, count, sums, results) \
    for (int r = 0; r < (count); r++) \
    (results)[stencil_group(0) * (count) + r] = (own)[r]
#else
#define STENCIL_HAND_IN(own, count, sums, results) \
    STENCIL_LOCAL_ARRAY real gathered[(count)*STENCIL_PASS_GROUP]; \
    const int place = stencil_thread_in_group(0), size = stencil_group_size(0); \
    for (int r = 0; r < (count); r++) \
        gathered[r * size + place] = (own)[r]; \
    for (int gap = STENCIL_PASS_GROUP / 2; gap > 0; gap /= 2) { \
        stencil_barrier(); \
        for (int r = 0; r < (count) && place < gap && place + gap < size; r++) { \
            const real one = gathered[r * size + place], other = gathered[r * size + place + gap]; \
            gathered[r * size + place] = r < (sums) ? one + other : one > other || one != one ? one : other; \
        } \
    } \
    for (int r = 0; r < (count) && place == 0; r++) \
    (results)[stencil_group(0) * (count) + r] = gathered[r * size]
#endif
