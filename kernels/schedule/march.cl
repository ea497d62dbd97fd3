/* The march schedule: a work-group walks along axis 0 over its patch. Each work-item keeps its column's neighbours in a
 * queue of registers, and the group shares the current plane through local memory.
 *
 * Level 0 is what the launch reads, and level l + 1 is computed from level l, a radius behind it. Every level has its
 * own queue and plane. The first STENCIL_SPREAD lanes are those that updates read at neighbours. */

typedef real stencil_queue[STENCIL_WRITTEN_BACK * STENCIL_DEPTH];
#define stencil_queued(queue, lane, offset) (queue)[(lane)*STENCIL_DEPTH + STENCIL_RADIUS + (offset)]

/* What a work-item has read for the next turn of the walk, in the order of its columns. */
typedef real stencil_reads[1 + STENCIL_RIM_SHARE][STENCIL_WRITTEN_BACK];

/* One launch. The group owns planes `first` to `end`. With fewer steps than levels, the first `idle` pass values on. */
typedef struct {
    stencil_coordinate first, end;
    int stage, idle;
    stencil_planes calm; /* In the column that this work-item computes. */
} stencil_walk;

/* Reads the column inside. Nothing waits for a read until its value is used. What a stage reads only at the centre may
 * be in place, so it is left alone in the cells that others write. */
#define STENCIL_READ_AHEAD(array, parts, lane, region, field) \
    if (stencil_spreads_##array(walk.stage) || (n == 0 && stencil_uses_##array(walk.stage) && computed)) { \
        const stencil_cell cell = {i, place->columns[n][lane].j, place->columns[n][lane].k, 0}; \
        STENCIL_UNROLLED \
        for (int part = 0; part < (parts); part++) \
            reads[n][(lane) + part] = (region) == 0 && i >= 0 && i < place->planes \
                                          ? stencil_read_##array(s, &cell, part STENCIL_IMAGES) \
                                          : stencil_gather_##array(s, &cell, part, 0, 0, 0 STENCIL_IMAGES); \
    }

/* Reads plane `front`, and the rim a radius behind it if that is wanted. It is a turn early, to hide the wait. */
STENCIL_INLINE void stencil_read_ahead(const stencil_state *s, const stencil_place *place, stencil_walk walk,
                                       stencil_coordinate front, bool rim,
                                       stencil_reads reads STENCIL_IMAGE_PARAMETERS) {
    const bool computed = STENCIL_STEPS > 1 || (place->owned && front >= walk.first && front < walk.end);
    STENCIL_UNROLLED
    for (int n = 0; n <= STENCIL_RIM_SHARE; n++) {
        stencil_coordinate i = n ? front - STENCIL_RADIUS : front;
        if (n == 0 || (rim && (n - 1) * STENCIL_ITEMS + place->item < STENCIL_RIM)) {
            STENCIL_EACH_WRITTEN_BACK(STENCIL_READ_AHEAD)
        }
    }
}

/* Moves every queue on by a plane, with what has been read at the front of the first. */
STENCIL_INLINE void stencil_advance(stencil_queue *queues, const real *front) {
    STENCIL_UNROLLED
    for (int level = 0; level < STENCIL_STEPS; level++) {
        STENCIL_UNROLLED
        for (int n = 0; n < STENCIL_WRITTEN_BACK * STENCIL_DEPTH; n++)
            queues[level][n] = n % STENCIL_DEPTH < STENCIL_DEPTH - 1 ? queues[level][n + 1] : front[n / STENCIL_DEPTH];
    }
}

/* Shows what `cell` of a column holds when the column inside holds a value in that plane. */
#define STENCIL_SHOW(array, parts, lane, region, field) \
    STENCIL_UNROLLED \
    for (int own = lane; own < (lane) + (parts); own++) \
        if (stencil_spreads_##array(stage)) { \
            const stencil_column column = place->columns[n][lane]; \
            const real value = n ? reads[n][own] : stencil_queued(queues[level], own, 0); \
            planes[(level * STENCIL_SPREAD + own) * STENCIL_AREA + slot] = \
                column.rule == STENCIL_SAME        ? value \
                : column.rule == STENCIL_REFLECTED ? stencil_reflected_##array(s, column.reflection, value) \
                                                   : stencil_outside_##array(s, cell, value); \
        }

/* Puts the middle of every queue, and the first level's rim, in local memory. */
STENCIL_INLINE void stencil_show(const stencil_state *s, const stencil_place *place, stencil_queue *queues,
                                 stencil_reads reads, int stage, stencil_coordinate front, STENCIL_LOCAL real *planes) {
    STENCIL_UNROLLED
    for (int level = 0; level < STENCIL_STEPS; level++) {
        const int n = 0, slot = place->slot;
        stencil_cell cell = {front - (level + 1) * STENCIL_RADIUS, place->own.j, place->own.k, 0};
        STENCIL_EACH_WRITTEN_BACK(STENCIL_SHOW)
    }
    STENCIL_UNROLLED
    for (int n = 1; n <= STENCIL_RIM_SHARE; n++) {
        const int level = 0, share = (n - 1) * STENCIL_ITEMS + place->item, slot = stencil_rim_slot(share);
        stencil_cell cell = stencil_rim_cell(place, n - 1, front - STENCIL_RADIUS);
        if (share < STENCIL_RIM) {
            STENCIL_EACH_WRITTEN_BACK(STENCIL_SHOW)
        }
    }
}

/* A queue is in registers only while every index is a constant, so the mirror image is picked by comparing. */
#define STENCIL_MIRROR_QUEUE(array, parts, lane, region, field) \
    if (stencil_spreads_##array(0)) { \
        stencil_coordinate image = stencil_inner(s->walls_##array, 0, ghost.i) - cell.i; \
        real value = 0; \
        STENCIL_UNROLLED \
        for (int other = -STENCIL_RADIUS; other <= STENCIL_RADIUS; other++) \
            value = other == image ? stencil_queued(queue, lane, other) : value; \
        stencil_queued(queue, lane, offset) = stencil_outside_##array(s, ghost, value); \
    }

/* Nothing computes a level's planes beyond a wall, so they are filled in around the cell that needs them. */
STENCIL_INLINE void stencil_mirror_queue(const stencil_state *s, stencil_cell cell, real *queue) {
    STENCIL_UNROLLED
    for (int offset = -STENCIL_RADIUS; offset <= STENCIL_RADIUS; offset++) {
        stencil_cell ghost = {cell.i + offset, cell.j, cell.k, 0};
        if (offset != 0 && stencil_is_beyond(stencil_first_walls(s), 0, ghost.i)) {
            STENCIL_EACH_FIELD(STENCIL_MIRROR_QUEUE)
        }
    }
}

/* Computes plane `i` of the level after `level` into `made`. */
STENCIL_INLINE void stencil_climb(const stencil_state *launched, const stencil_place *place, stencil_walk walk,
                                  stencil_queue *queues, STENCIL_LOCAL real *planes, int level, stencil_coordinate i,
                                  real *made STENCIL_IMAGE_PARAMETERS) {
    real past[STENCIL_WRITTEN_BACK];
    STENCIL_UNROLLED
    for (int lane = 0; lane < STENCIL_WRITTEN_BACK; lane++) {
        made[lane] = stencil_queued(queues[level], lane, 0);
        past[lane] = stencil_queued(queues[level ? level - 1 : 0], lane, -STENCIL_RADIUS);
    }
    const bool near_end = STENCIL_STEPS > 1 && (i < STENCIL_RADIUS || i >= place->planes - STENCIL_RADIUS);
    bool needed = STENCIL_STEPS > 1
                      ? level >= walk.idle && !(near_end && stencil_is_beyond(stencil_first_walls(launched), 0, i))
                      : place->owned;
    if (!needed || i < walk.first - (STENCIL_STEPS - 1 - level) * STENCIL_RADIUS)
        return;
    stencil_cell cell = {near_end ? stencil_nearest(stencil_first_walls(launched), 0, i) : i, place->inner.j,
                         place->inner.k, 0};
    stencil_state state = stencil_state_at(launched, level - walk.idle, 0);
    state.made = made;
    state.past = past;
    state.column = queues[level] + STENCIL_RADIUS;
    state.plane = planes + level * STENCIL_SPREAD * STENCIL_AREA + place->inner_slot;
    state.calm = i >= walk.calm.begin && i < walk.calm.end;
    if (level > 0 && near_end)
        stencil_mirror_queue(&state, cell, queues[level]);
    if (level == walk.idle)
        stencil_read_past(&state, cell, past STENCIL_IMAGES);
    state.repeated = !(place->owned && i >= walk.first && i < walk.end);
    stencil_make(&state, cell, walk.stage STENCIL_IMAGES);
}

#define STENCIL_WRITE_LAST(array, parts, lane, region, field) \
    if (stencil_locate(s, region, &cell)) \
        stencil_write_last_##array(s, &cell, 0, stencil_queued(queues[STENCIL_STEPS - 1], lane, 0) STENCIL_IMAGES);
#define STENCIL_WRITE_LAST_TEXEL(array, parts, lane, region, field) \
    stencil_texel_last_##array(s, cell, \
                               vload4(0, texels + (STENCIL_WRITTEN_BACK + (lane)) * lane_cells) STENCIL_IMAGES);

/* With four channels, four work-items' cells meet in `texels`, where there is room for each lane's last two levels. */
STENCIL_INLINE void stencil_march(const stencil_state *s, stencil_walk walk, STENCIL_LOCAL real *planes,
                                  STENCIL_LOCAL real *texels STENCIL_IMAGE_PARAMETERS) {
    const int reach = STENCIL_STEPS * STENCIL_RADIUS, stage = walk.stage, lane_cells = STENCIL_ITEMS;
    const stencil_planes read = {walk.first - reach, walk.end + reach};
    stencil_place place;
    stencil_queue queues[STENCIL_STEPS] = {{0}};
    stencil_reads reads = {{0}};
    real made[STENCIL_WRITTEN_BACK];
    stencil_find_place(s, &place);
    walk.calm = stencil_find_calm(s, place.inner, read);
    texels += STENCIL_CHANNELS == 4 ? place.item : 0;
    /* The first turn only reads. */
    STENCIL_PLAIN
    for (stencil_coordinate front = read.begin - 1; front < read.end; front++) {
        stencil_advance(queues, reads[0]);
        stencil_show(s, &place, queues, reads, stage, front, planes);
        stencil_read_ahead(s, &place, walk, front + 1, front + 1 >= read.begin + 2 * STENCIL_RADIUS,
                           reads STENCIL_IMAGES);
        stencil_barrier();
        STENCIL_UNROLLED
        for (int level = 0; level < STENCIL_STEPS; level++) {
            stencil_coordinate i = front - (level + 1) * STENCIL_RADIUS;
            stencil_climb(s, &place, walk, queues, planes, level, i, made STENCIL_IMAGES);
            STENCIL_UNROLLED
            for (int lane = 0; lane < STENCIL_WRITTEN_BACK && level + 1 < STENCIL_STEPS; lane++)
                stencil_queued(queues[level + 1], lane, STENCIL_RADIUS) = made[lane];
        }
        stencil_cell cell = {front - reach, place.own.j, place.own.k, 0};
        const bool writes = place.owned && cell.i >= walk.first;
        if (writes) {
            stencil_write_made(s, cell, stage, made STENCIL_IMAGES);
#if STENCIL_STEPS > 1
            STENCIL_EACH_REMEMBERED(STENCIL_WRITE_LAST)
#endif
        }
        STENCIL_UNROLLED
        for (int lane = 0; lane < STENCIL_WRITTEN_BACK && STENCIL_CHANNELS == 4; lane++) {
            texels[lane * lane_cells] = made[lane];
            texels[(STENCIL_WRITTEN_BACK + lane) * lane_cells] = stencil_queued(queues[STENCIL_STEPS - 1], lane, 0);
        }
        stencil_barrier();
#if STENCIL_CHANNELS == 4
        if (writes && cell.k % STENCIL_CHANNELS == 0) {
            STENCIL_EACH_IMAGE(STENCIL_WRITE_TEXEL)
#if STENCIL_STEPS > 1
            STENCIL_EACH_IMAGE_WITH_PAST(STENCIL_WRITE_LAST_TEXEL)
#endif
        }
#endif
    }
}

/* Each group along the launch's third axis walks a block of the planes from `first_plane` to `end_plane`. */
#define STENCIL_MARCH_KERNEL(number) \
    STENCIL_GROUP_KERNEL(STENCIL_WIDTH, STENCIL_HEIGHT) \
    stencil_stage_##number(STENCIL_ARGUMENTS) { \
        STENCIL_LOCAL_ARRAY real planes[STENCIL_SPREAD ? STENCIL_STEPS * STENCIL_SPREAD * STENCIL_AREA : 1]; \
        STENCIL_LOCAL_ARRAY real texels[STENCIL_CHANNELS == 4 ? 2 * STENCIL_WRITTEN_BACK * STENCIL_ITEMS : 1]; \
        STENCIL_LAUNCH; \
        const stencil_long start = first_plane + stencil_group(2) * geometry->cuts.block[0]; \
        const stencil_walk walk = {start, stencil_min(start + geometry->cuts.block[0], end_plane), number, \
                                   STENCIL_STEPS > 1 ? STENCIL_STEPS - (int)steps : 0}; \
        stencil_march(&launched, walk, planes, texels STENCIL_IMAGES); \
    }
