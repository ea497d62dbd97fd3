/* Carried arrays: those of which a kernel cannot read back what it writes, because they are in images or because a
 * march keeps them on the chip. A cell's values pass from update to update in registers, one lane for each component,
 * and are rounded as if they were stored. The kernel writes them once, to a level that it does not read.
 *
 * An array's levels are `now` and `out`. If updates read its past, it also has `prev`, and `last` when a launch takes
 * several steps. The host lists the arrays in STENCIL_EACH_CARRIED, and their lanes in STENCIL_EACH_LANE. */

#define stencil_read(level, array, component) STENCIL_JOIN(stencil_read_, STENCIL_HOME_##array)(level, array, component)
#define stencil_write(level, array, component, value) \
    STENCIL_JOIN(stencil_write_, STENCIL_HOME_##array)(level, array, component, value)

/* What a cell outside holds when its inner cell holds `value`. An array that is no field holds zero beyond a wall. */
#define stencil_outside_field(array, cell, value) \
    stencil_unscale( \
        array, stencil_ghost(stencil_s->walls_##array, (cell).i, (cell).j, (cell).k, stencil_scale(array, value)))
#define stencil_outside_other(array, cell, value) \
    (stencil_is_beyond(stencil_s->walls_0, 0, (cell).i) || stencil_is_beyond(stencil_s->walls_0, 1, (cell).j) || \
             stencil_is_beyond(stencil_s->walls_0, 2, (cell).k) \
         ? 0 \
         : (value))
#define stencil_outside(array, cell, value) STENCIL_JOIN(stencil_outside_, STENCIL_KIND_##array)(array, cell, value)

/* Reads the current level at any cell. */
#define STENCIL_GATHER(array, field) \
    STENCIL_INLINE real stencil_gather_##array(const stencil_state *stencil_s, int component, stencil_coordinate i, \
                                               stencil_coordinate j, stencil_coordinate k STENCIL_LEVEL_PARAMETERS) { \
        const stencil_cell cell = {i, j, k, 0}; \
        const bool outside = stencil_is_outside(stencil_s, cell); \
        stencil_cell stencil_c = outside ? stencil_inner_cell(stencil_s->walls_##field, cell) : cell; \
        real value = \
            stencil_locate(stencil_s, STENCIL_REGION_##array, &stencil_c) ? stencil_read(now, array, component) : 0; \
        return outside ? stencil_outside(array, cell, value) : value; \
    }
STENCIL_EACH_CARRIED(STENCIL_GATHER)

#define stencil_gather(array, component, i, j, k) stencil_gather_##array(stencil_s, component, i, j, k STENCIL_LEVELS)

/* A march's queue along axis 0, and its patch in local memory with a rim of neighbours. */
#define STENCIL_DEPTH (2 * STENCIL_RADIUS + 1)
#define STENCIL_RIM_ROWS (STENCIL_NDIM == 3 ? STENCIL_RADIUS : 0)
#define STENCIL_STRIDE (STENCIL_WIDTH + 2 * STENCIL_RADIUS)
#define STENCIL_AREA (STENCIL_STRIDE * (STENCIL_HEIGHT + 2 * STENCIL_RIM_ROWS))

/* Offsets are constants, so the compiler keeps one branch. The host defines STENCIL_MARCHING for each update. */
#define stencil_lane(array, component) (STENCIL_LANE_##array + (component))
#define stencil_carried_now(array, component, di, dj, dk) \
    (STENCIL_MARCHING && (dj) == 0 && (dk) == 0 \
         ? stencil_s->column[stencil_lane(array, component) * STENCIL_DEPTH + (di)] \
     : STENCIL_MARCHING && (di) == 0 \
         ? stencil_s->plane[stencil_lane(array, component) * STENCIL_AREA + (dj)*STENCIL_STRIDE + (dk)] \
         : stencil_gather(array, component, stencil_c.i + (di), stencil_c.j + (dj), stencil_c.k + (dk)))
#define stencil_carried_prev(array, component, di, dj, dk) stencil_s->past[stencil_lane(array, component)]
#define stencil_carried_next(array, component, di, dj, dk) stencil_s->made[stencil_lane(array, component)]
#define stencil_carried_before stencil_carried_next
#define stencil_carried_store(array, component, value) \
    (stencil_s->made[stencil_lane(array, component)] = stencil_round(array, value))
