/* Kernels with a work-item for each cell, or for each texel's cells. */

#define STENCIL_VISIT(update, its_stage) \
    if (stage == (its_stage)) \
        stencil_visit_##update(state, cell STENCIL_IMAGES);

#if !STENCIL_WRITTEN_BACK
STENCIL_INLINE void stencil_stage(const stencil_state *state, stencil_cell cell, int stage) {
    STENCIL_EACH_UPDATE(STENCIL_VISIT)
}
#endif

/* Where ghost cells are worked out, a GPU gets a second copy of the work, without tests, for cells that read none. */
#if STENCIL_GATHERS && !STENCIL_ON_CPU
#define STENCIL_EITHER_WAY(state, cell, work) \
    (stencil_is_inside(&state, cell) ? (state.inside = true, work) : (state.inside = false, work))
#else
#define STENCIL_EITHER_WAY(state, cell, work) work
#endif

/* Threads go along the last axis, then over the grid's other axes from the last to the first. */
#define STENCIL_THREADS_CELL \
    { \
        STENCIL_NDIM > 1 ? (stencil_coordinate)stencil_thread(STENCIL_NDIM - 1) : 0, \
            STENCIL_NDIM == 3 ? (stencil_coordinate)stencil_thread(1) : 0, \
            (stencil_coordinate)stencil_thread(0) * STENCIL_CHANNELS \
    }

/* A whole stage. */
#define STENCIL_CELL_KERNEL(number) \
    STENCIL_KERNEL stencil_stage_##number(STENCIL_ARGUMENTS) { \
        STENCIL_LAUNCH; \
        stencil_state state = stencil_state_at(&launched, 0, 0); \
        const stencil_cell cell = STENCIL_THREADS_CELL; \
        if ((cell.i < geometry->size[0]) & (cell.j < geometry->size[1]) & (cell.k < geometry->size[2])) \
            STENCIL_EITHER_WAY(state, cell, stencil_stage(&state, cell, number STENCIL_IMAGES)); \
    }

/* Moves a cell that counts from a region's start, without its gap along `axis`, to the domain. Says whether it lies in
 * the region. */
STENCIL_INLINE bool stencil_enter_region(const stencil_state *state, int region, int axis, stencil_cell *cell) {
    STENCIL_GLOBAL const stencil_cells *pieces = state->geometry->piece[region];
    stencil_coordinate at[3] = {cell->i, cell->j, cell->k};
    bool within = true;
    STENCIL_UNROLLED
    for (int own = 0; own < 3; own++) {
        stencil_coordinate end = pieces[0].end[own];
        at[own] += (stencil_coordinate)pieces[0].begin[own];
        if (region && own == axis && at[own] >= end) {
            at[own] += (stencil_coordinate)pieces[1].begin[own] - end;
            end = pieces[1].end[own];
            cell->piece = 1;
        }
        within &= at[own] < end;
    }
    cell->i = at[0], cell->j = at[1], cell->k = at[2];
    return within;
}

#define STENCIL_RUN(update) \
    if (stencil_runs_now_##update(&state)) \
        STENCIL_EITHER_WAY(state, cell, stencil_update_##update(&state, cell));

/* Some updates of direct arrays on one region, each as STENCIL_RUN. */
#define STENCIL_REGION_KERNEL(name, region, axis, updates) \
    STENCIL_KERNEL name(STENCIL_ARGUMENTS) { \
        STENCIL_LAUNCH; \
        stencil_state state = stencil_state_at(&launched, 0, 0); \
        stencil_cell cell = STENCIL_THREADS_CELL; \
        if (stencil_enter_region(&state, region, axis, &cell) && stencil_cells_hold(&geometry->cuts.range, cell)) { \
            updates \
        } \
    }
