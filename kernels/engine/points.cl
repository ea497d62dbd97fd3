/* Sources and receivers, as runs of cells. Each step has a row of values for each field that has them, with one slot
 * for each cell. The host has printed stencil_record_cell and stencil_inject_cell, which take the cell's slot in the
 * first of those rows. */

STENCIL_INLINE STENCIL_GLOBAL const stencil_long *stencil_runs_before(STENCIL_GLOBAL const stencil_runs *runs) {
    return (STENCIL_GLOBAL const stencil_long *)(runs + 1);
}

STENCIL_INLINE STENCIL_GLOBAL const stencil_run *stencil_runs_list(STENCIL_GLOBAL const stencil_runs *runs) {
    return (STENCIL_GLOBAL const stencil_run *)(stencil_runs_before(runs) + runs->bounds.end[0] -
                                                runs->bounds.begin[0] + 1);
}

/* The first run of plane `i` that ends after cell (j, k) there. */
STENCIL_INLINE stencil_long stencil_runs_search(STENCIL_GLOBAL const stencil_runs *runs, stencil_long i, stencil_long j,
                                                stencil_long k) {
    STENCIL_GLOBAL const stencil_run *list = stencil_runs_list(runs);
    stencil_long low = stencil_runs_before(runs)[i - runs->bounds.begin[0]];
    stencil_long high = stencil_runs_before(runs)[i - runs->bounds.begin[0] + 1];
    while (low < high) {
        stencil_long middle = (low + high) / 2;
        if (list[middle].j < j || (list[middle].j == j && list[middle].end <= k))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#if STENCIL_WRITTEN_BACK
/* A cell's place among the values, in `row`, or -1. */
STENCIL_OUTLINE stencil_long stencil_runs_find(STENCIL_GLOBAL const stencil_runs *runs, stencil_long row,
                                               stencil_long i, stencil_long j, stencil_long k) {
    stencil_long r = stencil_runs_search(runs, i, j, k);
    if (r >= runs->run_count)
        return -1;
    stencil_run run = stencil_runs_list(runs)[r];
    return run.i == i && run.j == j && run.begin <= k ? row * runs->slot_count + run.slot + k - run.begin : -1;
}

STENCIL_INLINE stencil_long stencil_slot(STENCIL_GLOBAL const stencil_runs *runs, stencil_long row, stencil_cell cell) {
    return stencil_cells_hold(&runs->bounds, cell) ? stencil_runs_find(runs, row, cell.i, cell.j, cell.k) : -1;
}
#else
STENCIL_INLINE void stencil_record(const stencil_state *state, stencil_run run, int stage) {
    const stencil_long slots = state->receivers->slot_count;
    STENCIL_GLOBAL real *records = state->records + state->row * STENCIL_RECORDED * slots + run.slot;
    STENCIL_VECTORISED(8)
    for (int n = 0; n < (int)(run.end - run.begin); n++) {
        stencil_cell cell = {run.i, run.j, run.begin + n, 0};
        stencil_record_cell(state, cell, records + n, slots, stage);
    }
}

STENCIL_INLINE void stencil_inject(const stencil_state *state, stencil_run run, int stage) {
    const stencil_long slots = state->sources->slot_count;
    STENCIL_GLOBAL const real *amounts = state->amounts + state->row * STENCIL_SOURCED * slots + run.slot;
    stencil_state sourced = *state;
    STENCIL_PLAIN
    for (stencil_long k = run.begin; k < run.end; k++) {
        stencil_cell cell = {run.i, run.j, k, 0};
        stencil_inject_cell(&sourced, cell, amounts + (k - run.begin), slots, stage);
    }
}
#endif
