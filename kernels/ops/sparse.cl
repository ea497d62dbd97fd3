/* A sparse matrix times one vector for each step, plus a constant for each row: wavelets to the cells of sources, or
 * recorded cells to traces. One work-item sums a row in a fixed order, so results repeat and collisions need no
 * atomics. A row has one more constant for each of the `drives`, which is multiplied by every second of a step's
 * `series` from `first_drive` on. */

/* Steps that a work-item takes together. They share the row's loads, and their sums do not wait for each other. */
#define STENCIL_TOGETHER 8

STENCIL_KERNEL stencil_multiply(STENCIL_GLOBAL const stencil_long *restrict first,
                                STENCIL_GLOBAL const stencil_long *restrict column,
                                STENCIL_GLOBAL const real *restrict weight, stencil_long rows, stencil_long columns,
                                stencil_long steps, STENCIL_GLOBAL const real *restrict in,
                                STENCIL_GLOBAL real *restrict out, stencil_long drives,
                                STENCIL_GLOBAL const real *restrict series, stencil_long first_drive) {
    stencil_long row = stencil_thread(0) % rows, step = stencil_thread(0) / rows * STENCIL_TOGETHER;
    if (step >= steps)
        return;
    real sum[STENCIL_TOGETHER];
    STENCIL_UNROLLED
    for (int s = 0; s < STENCIL_TOGETHER; s++)
        sum[s] = weight[first[rows] + row];
    STENCIL_PLAIN
    for (stencil_long d = 0; d < drives; d++) {
        STENCIL_UNROLLED
        for (int s = 0; s < STENCIL_TOGETHER; s++)
            sum[s] = stencil_mad(
                weight[first[rows] + (1 + d) * rows + row],
                series[stencil_min(step + s, steps - 1) * (first_drive + 2 * drives) + first_drive + 2 * d], sum[s]);
    }
    STENCIL_PLAIN
    for (stencil_long tap = first[row]; tap < first[row + 1]; tap++) {
        STENCIL_UNROLLED
        for (int s = 0; s < STENCIL_TOGETHER; s++)
            sum[s] = stencil_mad(weight[tap], in[stencil_min(step + s, steps - 1) * columns + column[tap]], sum[s]);
    }
    STENCIL_UNROLLED
    for (int s = 0; s < STENCIL_TOGETHER; s++)
        if (step + s < steps)
            out[(step + s) * rows + row] = sum[s];
}
