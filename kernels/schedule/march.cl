/* The march schedule: a work-group walks along axis 0 over its patch. Each work-item keeps its column's neighbours in a
 * queue of registers, and the group shares the current plane through local memory.
 *
 * Level 0 is what the launch reads, and level l + 1 is computed from level l, a radius behind it. Every level has its
 * own queue and plane. The first STENCIL_SPREAD lanes are those that updates read at neighbours. */

typedef real stencil_queue[STENCIL_CARRIED * STENCIL_DEPTH];
#define stencil_queued(queue, lane, offset) (queue)[(lane)*STENCIL_DEPTH + STENCIL_RADIUS + (offset)]

/* What a work-item has read for the next turn of the walk, in the order of its columns. */
typedef real stencil_reads[1 + STENCIL_RIM_SHARE][STENCIL_CARRIED];

#define STENCIL_READ_AHEAD(array, component, stages) \
    if (n == 0 || stencil_lane(array, component) < STENCIL_SPREAD) \
    stencil_read_column(array, component, place->columns[n][stencil_lane(array, component)], i, place->planes, \
                        reads[n][stencil_lane(array, component)])

/* Reads plane `front`, and the rim a radius behind it if that is wanted. It is a turn early, to hide the wait. */
STENCIL_INLINE void stencil_read_ahead(const stencil_state *stencil_s, const stencil_place *place,
                                       stencil_coordinate front, bool rim,
                                       stencil_reads reads STENCIL_LEVEL_PARAMETERS) {
    STENCIL_UNROLLED
    for (int n = 0; n <= STENCIL_RIM_SHARE; n++) {
        stencil_coordinate i = n ? front - STENCIL_RADIUS : front;
        if (n == 0 || (rim && (n - 1) * STENCIL_ITEMS + place->item < STENCIL_RIM)) {
            STENCIL_EACH_LANE(STENCIL_READ_AHEAD)
        }
    }
}

/* Moves every queue on by a plane, with what has been read at the front of the first. */
STENCIL_INLINE void stencil_advance(stencil_queue *queues, const real *front) {
    STENCIL_UNROLLED
    for (int level = 0; level < STENCIL_STEPS; level++) {
        STENCIL_UNROLLED
        for (int n = 0; n < STENCIL_CARRIED * STENCIL_DEPTH; n++)
            queues[level][n] = n % STENCIL_DEPTH < STENCIL_DEPTH - 1 ? queues[level][n + 1] : front[n / STENCIL_DEPTH];
    }
}

#define STENCIL_SHOW(array, component, stages) \
    if (stencil_lane(array, component) < STENCIL_SPREAD) { \
        const int lane = stencil_lane(array, component); \
        real value = n ? reads[n][lane] : stencil_queued(queues[level], lane, 0); \
        planes[(level * STENCIL_SPREAD + lane) * STENCIL_AREA + slot] = \
            stencil_shown(array, place->columns[n][lane], cell, value); \
    }

/* Puts the middle of every queue, and the first level's rim, in local memory. */
STENCIL_INLINE void stencil_show(const stencil_state *stencil_s, const stencil_place *place, stencil_queue *queues,
                                 stencil_reads reads, stencil_coordinate front, STENCIL_LOCAL real *planes) {
    STENCIL_UNROLLED
    for (int level = 0; level < STENCIL_STEPS; level++) {
        const int n = 0, slot = place->slot;
        stencil_cell cell = {front - (level + 1) * STENCIL_RADIUS, place->own.j, place->own.k, 0};
        STENCIL_EACH_LANE(STENCIL_SHOW)
    }
    STENCIL_UNROLLED
    for (int n = 1; n <= STENCIL_RIM_SHARE; n++) {
        const int level = 0, share = (n - 1) * STENCIL_ITEMS + place->item, slot = stencil_rim_slot(share);
        stencil_cell cell = stencil_rim_cell(place, n - 1, front - STENCIL_RADIUS);
        if (share < STENCIL_RIM) {
            STENCIL_EACH_LANE(STENCIL_SHOW)
        }
    }
}

/* A queue is in registers only while every index is a constant, so the mirror image is picked by comparing. */
#define STENCIL_MIRROR_QUEUE(array, stages) \
    { \
        stencil_coordinate image = stencil_inner(stencil_s->walls_##array, 0, ghost.i) - cell.i; \
        real value = 0; \
        STENCIL_UNROLLED \
        for (int other = -STENCIL_RADIUS; other <= STENCIL_RADIUS; other++) \
            value = other == image ? stencil_queued(queue, STENCIL_LANE_##array, other) : value; \
        stencil_queued(queue, STENCIL_LANE_##array, offset) = stencil_outside(array, ghost, value); \
    }

/* Nothing computes a level's planes beyond a wall, so they are filled in around the cell that needs them. */
STENCIL_INLINE void stencil_mirror_queue(const stencil_state *stencil_s, stencil_cell cell, real *queue) {
    STENCIL_UNROLLED
    for (int offset = -STENCIL_RADIUS; offset <= STENCIL_RADIUS; offset++) {
        stencil_cell ghost = {cell.i + offset, cell.j, cell.k, 0};
        if (offset != 0 && stencil_is_beyond(stencil_s->walls_0, 0, ghost.i)) {
            STENCIL_EACH_FIELD(STENCIL_MIRROR_QUEUE)
        }
    }
}

/* One launch. The group owns planes `first` to `end`. With fewer steps than levels, the first `idle` pass values on. */
typedef struct {
    stencil_coordinate first, end;
    int stage, idle;
    stencil_planes calm; /* In the column that this work-item computes. */
} stencil_walk;

/* Computes plane `i` of the level after `level` into `made`. */
STENCIL_INLINE void stencil_climb(const stencil_state *launched, stencil_points points, const stencil_place *place,
                                  stencil_walk walk, stencil_queue *queues, STENCIL_LOCAL real *planes, int level,
                                  stencil_coordinate i, real *made STENCIL_LEVEL_PARAMETERS) {
    real past[STENCIL_CARRIED];
    STENCIL_UNROLLED
    for (int lane = 0; lane < STENCIL_CARRIED; lane++) {
        made[lane] = stencil_queued(queues[level], lane, 0);
        past[lane] = stencil_queued(queues[level ? level - 1 : 0], lane, -STENCIL_RADIUS);
    }
    const bool near_end = STENCIL_STEPS > 1 && (i < STENCIL_RADIUS || i >= place->planes - STENCIL_RADIUS);
    bool needed = STENCIL_STEPS > 1 ? level >= walk.idle && !(near_end && stencil_is_beyond(launched->walls_0, 0, i))
                                    : place->owned;
    if (!needed || i < walk.first - (STENCIL_STEPS - 1 - level) * STENCIL_RADIUS)
        return;
    stencil_cell cell = {near_end ? stencil_nearest(launched->walls_0, 0, i) : i, place->inner.j, place->inner.k, 0};
    stencil_state state = stencil_state_at(launched, level - walk.idle, 0);
    state.made = made;
    state.past = past;
    state.column = queues[level] + STENCIL_RADIUS;
    state.plane = planes + level * STENCIL_SPREAD * STENCIL_AREA + place->inner_slot;
    state.calm = i >= walk.calm.begin && i < walk.calm.end;
    if (level > 0 && near_end)
        stencil_mirror_queue(&state, cell, queues[level]);
    if (level == walk.idle)
        stencil_read_past(&state, cell, past STENCIL_LEVELS);
    stencil_make(&state, points, cell, walk.stage, place->owned && i >= walk.first && i < walk.end STENCIL_LEVELS);
}

/* Four work-items' cells meet in local memory, where there is room for each lane's last two levels. */
#define STENCIL_TEXEL_CELLS (STENCIL_CHANNELS == 4 ? 2 * STENCIL_CARRIED * STENCIL_ITEMS : 1)
#if STENCIL_STEPS > 1
#define STENCIL_WRITE_LAST(array) \
    if (stencil_locate(stencil_s, STENCIL_REGION_##array, &stencil_c)) { \
        stencil_write(last, array, 0, stencil_queued(queues[STENCIL_STEPS - 1], STENCIL_LANE_##array, 0)); \
    }
#else
#define STENCIL_WRITE_LAST(array)
#endif
#if STENCIL_STEPS > 1 && STENCIL_CHANNELS == 4
#define STENCIL_WRITE_LAST_TEXEL(array) \
    stencil_write_cells(last, array, texels + (STENCIL_CARRIED + STENCIL_LANE_##array) * lane_cells);
#else
#define STENCIL_WRITE_LAST_TEXEL(array)
#endif

STENCIL_INLINE void stencil_march(const stencil_state *stencil_s, stencil_points points, stencil_walk walk,
                                  STENCIL_LOCAL real *planes, STENCIL_LOCAL real *texels STENCIL_LEVEL_PARAMETERS) {
    const int reach = STENCIL_STEPS * STENCIL_RADIUS, stage = walk.stage, lane_cells = STENCIL_ITEMS;
    const stencil_planes read = {walk.first - reach, walk.end + reach};
    stencil_place place;
    stencil_queue queues[STENCIL_STEPS] = {{0}};
    stencil_reads reads = {{0}};
    real made[STENCIL_CARRIED];
    stencil_find_place(stencil_s, &place);
    walk.calm = stencil_find_calm(stencil_s, points, place.inner, read);
    texels += STENCIL_CHANNELS == 4 ? place.item : 0;
    /* The first turn only reads. */
    STENCIL_PLAIN
    for (stencil_coordinate front = read.begin - 1; front < read.end; front++) {
        stencil_advance(queues, reads[0]);
        stencil_show(stencil_s, &place, queues, reads, front, planes);
        stencil_read_ahead(stencil_s, &place, front + 1, front + 1 >= read.begin + 2 * STENCIL_RADIUS,
                           reads STENCIL_LEVELS);
        stencil_barrier();
        STENCIL_UNROLLED
        for (int level = 0; level < STENCIL_STEPS; level++) {
            stencil_coordinate i = front - (level + 1) * STENCIL_RADIUS;
            stencil_climb(stencil_s, points, &place, walk, queues, planes, level, i, made STENCIL_LEVELS);
            STENCIL_UNROLLED
            for (int lane = 0; lane < STENCIL_CARRIED && level + 1 < STENCIL_STEPS; lane++)
                stencil_queued(queues[level + 1], lane, STENCIL_RADIUS) = made[lane];
        }
        stencil_cell stencil_c = {front - reach, place.own.j, place.own.k, 0};
        const bool writes = place.owned && stencil_c.i >= walk.first;
        if (writes) {
            stencil_write_made(stencil_s, stencil_c, stage, made STENCIL_LEVELS);
            STENCIL_EACH_REMEMBERED(STENCIL_WRITE_LAST)
        }
        STENCIL_UNROLLED
        for (int lane = 0; lane < STENCIL_CARRIED && STENCIL_CHANNELS == 4; lane++) {
            texels[lane * lane_cells] = made[lane];
            texels[(STENCIL_CARRIED + lane) * lane_cells] = stencil_queued(queues[STENCIL_STEPS - 1], lane, 0);
        }
        stencil_barrier();
        if (writes && stencil_c.k % STENCIL_CHANNELS == 0) {
            STENCIL_EACH_IMAGE(STENCIL_WRITE_TEXEL)
            STENCIL_EACH_REMEMBERED(STENCIL_WRITE_LAST_TEXEL)
        }
    }
}

/* Each group along the launch's third axis walks `length` planes, of those from `first_plane` to `end_plane`. */
#if STENCIL_EXPORT
#define STENCIL_FIRST_PLANE 0
#define STENCIL_END_PLANE geometry->size[0]
#else
#define STENCIL_FIRST_PLANE first_plane
#define STENCIL_END_PLANE end_plane
#define STENCIL_STAGE_ARGUMENTS \
    STENCIL_STATE_ARGUMENTS, STENCIL_POINT_ARGUMENTS, stencil_long length, stencil_long steps, \
        stencil_long first_plane, stencil_long end_plane
#endif
#define STENCIL_MARCH_KERNEL(number) \
    STENCIL_GROUP_KERNEL(STENCIL_WIDTH, STENCIL_HEIGHT) \
    stencil_stage_##number(STENCIL_STAGE_ARGUMENTS) { \
        STENCIL_LOCAL_ARRAY real planes[STENCIL_STEPS * STENCIL_SPREAD * STENCIL_AREA], texels[STENCIL_TEXEL_CELLS]; \
        const stencil_state launched = STENCIL_LAUNCHED_STATE; \
        const stencil_points points = STENCIL_POINTS; \
        const stencil_walk walk = { \
            STENCIL_FIRST_PLANE + stencil_group(2) * length, \
            stencil_min(STENCIL_FIRST_PLANE + (stencil_group(2) + 1) * length, STENCIL_END_PLANE), number, \
            STENCIL_STEPS > 1 ? STENCIL_STEPS - (int)steps : 0}; \
        stencil_march(&launched, points, walk, planes, texels STENCIL_LEVELS); \
    }

STENCIL_EACH_MARCHING_STAGE(STENCIL_MARCH_KERNEL)
