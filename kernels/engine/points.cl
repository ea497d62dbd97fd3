/* Sources and receivers, as runs of cells. Each step has a row of values for them, with one slot for each cell. */

#define STENCIL_POINT_ARGUMENTS \
    STENCIL_GLOBAL const stencil_runs *restrict sources, STENCIL_GLOBAL const real *restrict amounts, \
        STENCIL_GLOBAL const stencil_runs *restrict receivers, STENCIL_GLOBAL real *restrict records

STENCIL_INLINE STENCIL_GLOBAL const stencil_long *stencil_runs_before(STENCIL_GLOBAL const stencil_runs *runs) {
    return (STENCIL_GLOBAL const stencil_long *)(runs + 1);
}

STENCIL_INLINE STENCIL_GLOBAL const stencil_run *stencil_runs_list(STENCIL_GLOBAL const stencil_runs *runs) {
    return (STENCIL_GLOBAL const stencil_run *)(stencil_runs_before(runs) + runs->end_plane - runs->first_plane + 1);
}

/* `values` is this step's row. */
STENCIL_INLINE void stencil_record(const stencil_state *stencil_s, stencil_run run, STENCIL_GLOBAL real *values) {
    STENCIL_MASKED(8)
    for (int n = 0; n < (int)(run.end - run.begin); n++) {
        stencil_cell stencil_c = {run.i, run.j, run.begin + n, 0};
        values[run.slot + n] = STENCIL_SAMPLE;
    }
}

STENCIL_INLINE void stencil_inject(const stencil_state *state, stencil_run run, STENCIL_GLOBAL const real *values) {
    stencil_state sourced = *state;
    STENCIL_PLAIN
    for (stencil_long k = run.begin; k < run.end; k++) {
        stencil_cell cell = {run.i, run.j, k, 0};
        sourced.amount = values[run.slot + k - run.begin];
        STENCIL_INJECT(&sourced, cell);
    }
}
