/* The march schedule: a work-group walks along axis 0 over its patch of STENCIL_HEIGHT x STENCIL_WIDTH cells. A
 * work-item has STENCIL_ROWS strips, each of STENCIL_LANES cells that move as one.
 *
 * A walk computes the first update of a stage. The other updates, the points and the ghost cells have launches of their
 * own, so it tests for none of them. march_array.cl holds an array on the chip, and march_walk.cl is the walk.
 *
 * With several steps, level 0 is what the launch reads, and level l + 1 is computed from level l, STENCIL_LAG planes
 * behind it. Patches then overlap, and a group keeps the middle of its own. Later levels have no ghost cells in memory,
 * and an export has none at all. The groups that need such cells walk in a second kernel, with `edges`. */

#define STENCIL_ITEMS_ACROSS (STENCIL_WIDTH / STENCIL_LANES)
#define STENCIL_ITEMS_DOWN (STENCIL_HEIGHT / STENCIL_ROWS)
#define STENCIL_ITEMS (STENCIL_ITEMS_ACROSS * STENCIL_ITEMS_DOWN)
#define STENCIL_LAG stencil_margin(0)
#define STENCIL_TRAIL ((STENCIL_STEPS - 1) * STENCIL_LAG)

/* With two turns in each round of its loop, a queue moves half as often. A CPU would only take longer to compile. */
#define STENCIL_ROUND (STENCIL_ON_CPU ? 1 : 2)
#define STENCIL_ROLLED STENCIL_PRAGMA(unroll 1)

/* Keeps a number in its register. NVIDIA's compiler would rather work it out again in every turn. */
#if STENCIL_DIALECT == 1
#define STENCIL_KEEP(number) asm volatile("" : "+r"(number))
#else
#define STENCIL_KEEP(number)
#endif

/* The start of the strip that holds a cell, and a number of cells as whole strips. */
#define stencil_strip_of(k) ((k) & -STENCIL_LANES)
#define stencil_in_strips(cells) stencil_strip_of((cells) + STENCIL_LANES - 1)
#define stencil_patch(axis) ((axis) == 1 ? STENCIL_HEIGHT : STENCIL_WIDTH)

typedef struct __attribute__((aligned(STENCIL_LANES * sizeof(real)))) {
    real lane[STENCIL_LANES];
} stencil_strip;

typedef struct __attribute__((aligned(STENCIL_LANES * sizeof(stencil_half)))) {
    stencil_half lane[STENCIL_LANES];
} stencil_half_strip;

/* No loop may index a member, or the compiler would find the queues too late to keep them in registers. */
typedef struct stencil_walk {
    bool edges;
    int idle;                      /* With fewer steps than levels, so many of the first only pass values on. */
    stencil_coordinate first, end; /* The planes that the group keeps. */
    stencil_coordinate size[3];    /* Of the domain. */
    stencil_coordinate corner[3];  /* Of the patch, along the last two axes. */
    int x, y, item;                /* The work-item's first strip and row in the patch, and its number. */
    stencil_coordinate j, k;       /* Its first cell. */
    unsigned kept_rows;            /* A bit for each. */
    real *queues;
    int *rims;
    STENCIL_LOCAL stencil_strip *planes;
    unsigned turn;
    int level, row, lane; /* Of the cell that is being computed. */
} stencil_walk;

#define stencil_keeps(w, row) ((w)->kept_rows >> (row)&1)

STENCIL_INLINE stencil_coordinate stencil_between(stencil_coordinate at, stencil_coordinate low,
                                                  stencil_coordinate high) {
    return at < low ? low : at > high ? high : at;
}

/* The nearest place that lies at most `beyond` cells outside the domain and its halo. */
STENCIL_INLINE stencil_coordinate stencil_near_domain(const stencil_walk *w, int axis, stencil_coordinate at,
                                                      int beyond) {
    return stencil_between(at, -stencil_halo(axis) - beyond, w->size[axis] - 1 + stencil_halo(axis) + beyond);
}

/* Whether the group reads any cell outside the domain. */
STENCIL_INLINE bool stencil_meets_a_side(const stencil_walk *w) {
    const int rim = stencil_in_strips(stencil_margin(2)), reach = STENCIL_STEPS * STENCIL_LAG;
    return w->first < reach || w->end + reach > w->size[0] || w->corner[1] < stencil_margin(1) ||
           w->corner[1] + STENCIL_HEIGHT + stencil_margin(1) > w->size[1] || w->corner[2] < rim ||
           w->corner[2] + STENCIL_WIDTH + rim > w->size[2];
}

/* Whether all that the group keeps is known to stay zero. */
STENCIL_INLINE bool stencil_is_quiet(const stencil_state *s, const stencil_walk *w) {
    STENCIL_GLOBAL const stencil_cells *range = &s->geometry->cuts.range;
    return w->first >= w->end || w->corner[1] >= range->end[1] || w->corner[1] + STENCIL_HEIGHT <= range->begin[1] ||
           w->corner[2] >= range->end[2] || w->corner[2] + STENCIL_WIDTH <= range->begin[2];
}

/* Each group along the launch's third axis takes a block of the planes from `first` to `end`. */
STENCIL_INLINE void stencil_begin_walk(const stencil_state *s, stencil_walk *w, stencil_long first, stencil_long end) {
    const int rows = (STENCIL_STEPS - 1) * stencil_margin(1);
    const int cells = stencil_in_strips((STENCIL_STEPS - 1) * stencil_margin(2));
    w->size[0] = s->geometry->size[0];
    w->size[1] = STENCIL_NDIM == 3 ? s->geometry->size[1] : 1;
    w->size[2] = s->geometry->size[2];
    first += stencil_group(2) * s->geometry->cuts.block[0];
    w->first = stencil_max(first, s->geometry->cuts.range.begin[0]);
    w->end = stencil_min(first + s->geometry->cuts.block[0], stencil_min(end, s->geometry->cuts.range.end[0]));
    w->corner[1] = STENCIL_NDIM == 3 ? stencil_group(1) * (STENCIL_HEIGHT - 2 * rows) - rows : 0;
    w->corner[2] = stencil_group(0) * (STENCIL_WIDTH - 2 * cells) - cells;
    w->x = stencil_thread_in_group(0);
    w->y = STENCIL_NDIM == 3 ? stencil_thread_in_group(1) * STENCIL_ROWS : 0;
    w->item = w->y / STENCIL_ROWS * STENCIL_ITEMS_ACROSS + w->x;
    w->j = w->corner[1] + w->y;
    w->k = w->corner[2] + w->x * STENCIL_LANES;
    STENCIL_UNROLLED
    for (int row = 0; row < STENCIL_ROWS; row++)
        w->kept_rows |=
            ((w->x * STENCIL_LANES >= cells) & (w->x * STENCIL_LANES < STENCIL_WIDTH - cells) & (w->y + row >= rows) &
             (w->y + row < STENCIL_HEIGHT - rows) & (w->j + row < w->size[1]) & (w->k < w->size[2]))
            << row;
    STENCIL_KEEP(w->kept_rows);
    STENCIL_KEEP(w->j);
    STENCIL_KEEP(w->k);
}

/* How a step reads an array that is not held. Neighbouring cells load the same strips, which the compiler merges. */
#define STENCIL_PICK(array) \
    STENCIL_INLINE real stencil_picked_##array(const stencil_state *s, const stencil_cell *c, int part, int di, \
                                               int dj, int dk) { \
        const int lane = s->walk->lane + dk; \
        const stencil_cell start = {c->i + di, c->j + dj, c->k - s->walk->lane + stencil_strip_of(lane)}; \
        const stencil_strip strip = stencil_load_##array(s, s->now_##array, start); \
        return strip.lane[lane - stencil_strip_of(lane)]; \
    }

/* It counts in strips, so that the compiler cannot lose sight of their alignment. */
#define stencil_strip_at(type, level, array, c) \
    ((STENCIL_GLOBAL type *)(level) + (ulong)stencil_index_##array(s, &c, 0, 0, 0, 0) / STENCIL_LANES)

#define STENCIL_REAL_STRIPS(array) \
    STENCIL_INLINE stencil_strip stencil_load_##array(const stencil_state *s, STENCIL_GLOBAL const real *level, \
                                                      stencil_cell c) { \
        return *stencil_strip_at(const stencil_strip, level, array, c); \
    } \
    STENCIL_INLINE void stencil_save_##array(const stencil_state *s, STENCIL_GLOBAL real *level, stencil_cell c, \
                                             stencil_strip strip) { \
        *stencil_strip_at(stencil_strip, level, array, c) = strip; \
    } \
    STENCIL_PICK(array)

#define STENCIL_HALF_STRIPS(array) \
    STENCIL_INLINE stencil_strip stencil_load_##array(const stencil_state *s, \
                                                      STENCIL_GLOBAL const stencil_half *level, stencil_cell c) { \
        const stencil_half_strip bits = *stencil_strip_at(const stencil_half_strip, level, array, c); \
        stencil_strip strip = {{0}}; \
        STENCIL_UNROLLED \
        for (int lane = 0; lane < STENCIL_LANES; lane++) \
            strip.lane[lane] = stencil_half_load(STENCIL_PRIVATE, &bits.lane[lane]) * s->unscale_##array; \
        return strip; \
    } \
    STENCIL_INLINE void stencil_save_##array(const stencil_state *s, STENCIL_GLOBAL stencil_half *level, \
                                             stencil_cell c, stencil_strip strip) { \
        stencil_half_strip bits = {{0}}; \
        STENCIL_UNROLLED \
        for (int lane = 0; lane < STENCIL_LANES; lane++) \
            stencil_half_store(STENCIL_PRIVATE, &bits.lane[lane], strip.lane[lane] * s->scale_##array); \
        *stencil_strip_at(stencil_half_strip, level, array, c) = bits; \
    } \
    STENCIL_PICK(array)

/* Images have no strips, and a cache of their own in place of local memory. A work-item only walks its column. */
#define STENCIL_COLUMN_KERNEL(number) \
    STENCIL_KERNEL stencil_stage_##number(STENCIL_ARGUMENTS) { \
        STENCIL_LAUNCH; \
        stencil_state state = stencil_state_at(&launched, 0, 0); \
        const stencil_long first = first_plane + stencil_thread(2) * geometry->cuts.block[0]; \
        const stencil_long end = stencil_min(first + geometry->cuts.block[0], end_plane); \
        stencil_cell cell = {first, stencil_thread(1), stencil_thread(0) * STENCIL_CHANNELS}; \
        STENCIL_PLAIN \
        for (; cell.i < end && !stencil_is_outside(&state, cell); cell.i++) \
            STENCIL_EITHER_WAY(state, cell, stencil_stage(&state, cell, number STENCIL_IMAGES)); \
    }
