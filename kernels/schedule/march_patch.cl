/* The march's geometry. A work-group of STENCIL_WIDTH x STENCIL_HEIGHT has a work-item for each column of its patch.
 *
 * With several steps in a launch, patches overlap by a radius for each step after the first, and each group owns the
 * middle of its patch. A work-item beyond a wall then computes the column that it mirrors, and shows that column's
 * ghost to its neighbours. One beyond a periodic end computes the column that it repeats. */

/* A work-item's queue along axis 0, and the patch in local memory with a rim of neighbours. */
#define STENCIL_DEPTH (2 * STENCIL_RADIUS + 1)
#define STENCIL_RIM_ROWS (STENCIL_NDIM == 3 ? STENCIL_RADIUS : 0)
#define STENCIL_STRIDE (STENCIL_WIDTH + 2 * STENCIL_RADIUS)
#define STENCIL_AREA (STENCIL_STRIDE * (STENCIL_HEIGHT + 2 * STENCIL_RIM_ROWS))

#define STENCIL_OVERLAP ((STENCIL_STEPS - 1) * STENCIL_RADIUS)
#define STENCIL_OVERLAP_ROWS ((STENCIL_STEPS - 1) * STENCIL_RIM_ROWS)
#define STENCIL_OWNED_WIDTH ((STENCIL_WIDTH - 2 * STENCIL_OVERLAP) / STENCIL_CHANNELS * STENCIL_CHANNELS)
#define STENCIL_OWNED_HEIGHT (STENCIL_HEIGHT - 2 * STENCIL_OVERLAP_ROWS)
#define STENCIL_ITEMS (STENCIL_WIDTH * STENCIL_HEIGHT)
#define STENCIL_RIM (STENCIL_AREA - STENCIL_ITEMS)
#define STENCIL_RIM_SHARE ((STENCIL_RIM + STENCIL_ITEMS - 1) / STENCIL_ITEMS)

typedef struct {
    stencil_coordinate planes;           /* Of the domain. */
    stencil_coordinate first_j, first_k; /* Of the patch. */
    stencil_cell own, inner;             /* Where the work-item is, and the column that it computes. */
    int item;                            /* Its number in the group. */
    int slot, inner_slot;                /* Of those two columns in local memory. */
    bool owned;
    /* At each array's first lane: its own column, and then its share of the rim. */
    stencil_column columns[1 + STENCIL_RIM_SHARE][STENCIL_WRITTEN_BACK];
} stencil_place;

/* The slot of cell `n` of the rim: first the whole rows above and below the patch, and then its two sides. */
STENCIL_INLINE int stencil_rim_slot(int n) {
    const int above = STENCIL_RIM_ROWS * STENCIL_STRIDE;
    if (n < 2 * above)
        return n < above ? n : n + STENCIL_HEIGHT * STENCIL_STRIDE;
    int y = (n - 2 * above) / (2 * STENCIL_RADIUS), x = (n - 2 * above) % (2 * STENCIL_RADIUS);
    return above + y * STENCIL_STRIDE + (x < STENCIL_RADIUS ? x : x + STENCIL_WIDTH);
}

/* The cell of plane `i` that is this work-item's share of the rim. Past the rim's end, it is the last one again. */
STENCIL_INLINE stencil_cell stencil_rim_cell(const stencil_place *place, int share, stencil_coordinate i) {
    int slot = stencil_rim_slot((int)stencil_min(share * STENCIL_ITEMS + place->item, STENCIL_RIM - 1));
    stencil_cell cell = {i, place->first_j - STENCIL_RIM_ROWS + slot / STENCIL_STRIDE,
                         place->first_k - STENCIL_RADIUS + slot % STENCIL_STRIDE, 0};
    return cell;
}

/* Where in the patch, from 0 to `length`, a work-item at `x` finds the neighbours of the column that it computes. */
STENCIL_INLINE int stencil_inner_offset(bool beyond, int x, stencil_coordinate own, stencil_coordinate inner,
                                        int length) {
    return beyond ? (int)stencil_max(0, stencil_min(x + inner - own, length - 1)) : x;
}

#define STENCIL_FIND_COLUMNS(array, parts, lane, region, field) \
    place->columns[n][lane] = stencil_find_column(state->walls_##field, cell.j, cell.k);

STENCIL_INLINE void stencil_find_place(const stencil_state *state, stencil_place *place) {
    const int x = stencil_thread_in_group(0), y = stencil_thread_in_group(1);
    place->planes = state->geometry->size[0];
    place->first_j = stencil_group(1) * STENCIL_OWNED_HEIGHT - STENCIL_OVERLAP_ROWS;
    place->first_k = stencil_group(0) * STENCIL_OWNED_WIDTH - STENCIL_OVERLAP;
    place->item = y * STENCIL_WIDTH + x;
    const stencil_cell own = {0, STENCIL_NDIM == 3 ? place->first_j + y : 0, place->first_k + x, 0};
    STENCIL_UNROLLED
    for (int n = 0; n <= STENCIL_RIM_SHARE; n++) {
        stencil_cell cell = n ? stencil_rim_cell(place, n - 1, 0) : own;
        STENCIL_EACH_WRITTEN_BACK(STENCIL_FIND_COLUMNS)
    }
    const stencil_column column = stencil_find_column(stencil_first_walls(state), own.j, own.k);
    const stencil_cell inner = {0, column.j, column.k, 0};
    bool beyond_j = STENCIL_STEPS > 1 && stencil_is_beyond(stencil_first_walls(state), 1, own.j);
    bool beyond_k = STENCIL_STEPS > 1 && stencil_is_beyond(stencil_first_walls(state), 2, own.k);
    int inner_y = stencil_inner_offset(beyond_j, y, own.j, inner.j, STENCIL_HEIGHT);
    int inner_x = stencil_inner_offset(beyond_k, x, own.k, inner.k, STENCIL_WIDTH);
    place->own = own;
    place->inner = inner;
    place->slot = (y + STENCIL_RIM_ROWS) * STENCIL_STRIDE + x + STENCIL_RADIUS;
    place->inner_slot = (inner_y + STENCIL_RIM_ROWS) * STENCIL_STRIDE + inner_x + STENCIL_RADIUS;
    place->owned = x >= STENCIL_OVERLAP && x < STENCIL_OVERLAP + STENCIL_OWNED_WIDTH && y >= STENCIL_OVERLAP_ROWS &&
                   y < STENCIL_OVERLAP_ROWS + STENCIL_OWNED_HEIGHT && !stencil_is_outside(state, own);
}

/* How a step reads. Offsets are constants, so the compiler keeps one branch. */
#define STENCIL_NEAR(array, parts, lane, region, field) \
    STENCIL_INLINE real stencil_near_##array(const stencil_state *s, const stencil_cell *c, int part, int di, int dj, \
                                             int dk STENCIL_IMAGE_PARAMETERS) { \
        if (dj == 0 && dk == 0) \
            return s->column[((lane) + part) * STENCIL_DEPTH + di]; \
        if (di == 0) \
            return s->plane[((lane) + part) * STENCIL_AREA + dj * STENCIL_STRIDE + dk]; \
        return stencil_gather_##array(s, c, part, di, dj, dk STENCIL_IMAGES); \
    }
STENCIL_EACH_WRITTEN_BACK(STENCIL_NEAR)
