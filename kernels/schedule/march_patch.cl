/* The march's geometry. A work-group of STENCIL_WIDTH x STENCIL_HEIGHT has a work-item for each column of its patch.
 *
 * With several steps in a launch, patches overlap by a radius for each step after the first, and each group owns the
 * middle of its patch. A work-item beyond a wall then computes the column that it mirrors, and shows that column's
 * ghost to its neighbours. One beyond a periodic end computes the column that it repeats. */

#define STENCIL_OVERLAP ((STENCIL_STEPS - 1) * STENCIL_RADIUS)
#define STENCIL_OVERLAP_ROWS ((STENCIL_STEPS - 1) * STENCIL_RIM_ROWS)
#define STENCIL_OWNED_WIDTH ((STENCIL_WIDTH - 2 * STENCIL_OVERLAP) / STENCIL_CHANNELS * STENCIL_CHANNELS)
#define STENCIL_OWNED_HEIGHT (STENCIL_HEIGHT - 2 * STENCIL_OVERLAP_ROWS)
#define STENCIL_ITEMS (STENCIL_WIDTH * STENCIL_HEIGHT)
#define STENCIL_RIM (STENCIL_AREA - STENCIL_ITEMS)
#define STENCIL_RIM_SHARE ((STENCIL_RIM + STENCIL_ITEMS - 1) / STENCIL_ITEMS)

typedef struct {
    stencil_long first_j, first_k; /* Of the patch. */
    stencil_cell own, inner;       /* Where the work-item is, and the column that it computes. */
    int item;                      /* Its number in the group. */
    int slot, inner_slot;          /* Of those two columns in local memory. */
    bool owned, ghost;
} stencil_place;

/* Where in the patch, from 0 to `length`, a work-item at `x` finds the neighbours of the column that it computes. */
STENCIL_INLINE int stencil_inner_offset(bool beyond, int x, stencil_long own, stencil_long inner, int length) {
    return beyond ? (int)stencil_max(0, stencil_min(x + inner - own, length - 1)) : x;
}

STENCIL_INLINE stencil_place stencil_find_place(const stencil_state *state) {
    const int x = stencil_thread_in_group(0), y = stencil_thread_in_group(1);
    stencil_place place = {stencil_group(1) * STENCIL_OWNED_HEIGHT - STENCIL_OVERLAP_ROWS,
                           stencil_group(0) * STENCIL_OWNED_WIDTH - STENCIL_OVERLAP};
    place.own.j = place.first_j + y;
    place.own.k = place.first_k + x;
    place.inner = STENCIL_STEPS > 1 ? stencil_inner_cell(state->walls_0, place.own) : place.own;
    bool beyond_j = STENCIL_STEPS > 1 && stencil_is_beyond(state->walls_0, 1, place.own.j);
    bool beyond_k = STENCIL_STEPS > 1 && stencil_is_beyond(state->walls_0, 2, place.own.k);
    int inner_y = stencil_inner_offset(beyond_j, y, place.own.j, place.inner.j, STENCIL_HEIGHT);
    int inner_x = stencil_inner_offset(beyond_k, x, place.own.k, place.inner.k, STENCIL_WIDTH);
    place.item = y * STENCIL_WIDTH + x;
    place.slot = (y + STENCIL_RIM_ROWS) * STENCIL_STRIDE + x + STENCIL_RADIUS;
    place.inner_slot = (inner_y + STENCIL_RIM_ROWS) * STENCIL_STRIDE + inner_x + STENCIL_RADIUS;
    place.ghost = beyond_j || beyond_k;
    place.owned = x >= STENCIL_OVERLAP && x < STENCIL_OVERLAP + STENCIL_OWNED_WIDTH && y >= STENCIL_OVERLAP_ROWS &&
                  y < STENCIL_OVERLAP_ROWS + STENCIL_OWNED_HEIGHT && !stencil_is_outside(state, place.own);
    return place;
}

/* The slot of cell `n` of the rim: first the whole rows above and below the patch, and then its two sides. */
STENCIL_INLINE int stencil_rim_slot(int n) {
    const int above = STENCIL_RIM_ROWS * STENCIL_STRIDE;
    if (n < 2 * above)
        return n < above ? n : n + STENCIL_HEIGHT * STENCIL_STRIDE;
    int y = (n - 2 * above) / (2 * STENCIL_RADIUS), x = (n - 2 * above) % (2 * STENCIL_RADIUS);
    return above + y * STENCIL_STRIDE + (x < STENCIL_RADIUS ? x : x + STENCIL_WIDTH);
}
