/* First arrivals, by fast sweeping on the factored eikonal equation (Fomel, Luo and Zhao, 2009).
 *
 * The time is tau times that of a straight ray at the source's slowness. tau is smooth at the source, so upwind
 * differences of first order serve. It starts too large, and each visit can only lower it.
 *
 * A work-group solves for STENCIL_LANES sources, which lie side by side in memory. One work-item takes the cells in C
 * order. Many take them by diagonal planes, which gives each cell the same neighbours. Lengths are in least spacings.
 */

/* The rows of a group's table, each with a value for every lane. The first three are the source's position. */
enum { STENCIL_SLOWNESS = 3, STENCIL_ACTIVE, STENCIL_MOVED, STENCIL_ROWS };

#define STENCIL_TOLERANCE 1e-4f
#define STENCIL_NEVER 1e9f
#define STENCIL_HAS_AXIS(axis) ((axis) == 2 || STENCIL_NDIM > 1 + (axis))

/* Times the distance, the slope of the time along an axis is gain * (tau - onset), once tau has passed the onset. */
STENCIL_INLINE real stencil_solve_cell(const real *gain, const real *onset, real slope_squared) {
    real least = onset[2];
    STENCIL_UNROLLED
    for (int axis = 0; axis < STENCIL_NDIM - 1; axis++)
        least = onset[axis] < least ? onset[axis] : least;
    real a = 0, b = 0, c = -slope_squared;
    STENCIL_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        real at_onset = 0;
        STENCIL_UNROLLED
        for (int other = 0; other < 3; other++) {
            real slope = STENCIL_HAS_AXIS(other) && other != axis ? gain[other] * (onset[axis] - onset[other]) : 0;
            at_onset += slope > 0 ? slope * slope : 0;
        }
        real square = STENCIL_HAS_AXIS(axis) && at_onset < slope_squared ? gain[axis] * gain[axis] : 0;
        real later = onset[axis] - least;
        a += square;
        b += square * later;
        c += square * later * later;
    }
    real discriminant = b * b - a * c;
    return least + (b + sqrt(discriminant > 0 ? discriminant : 0)) / a;
}

STENCIL_INLINE void stencil_visit(const stencil_mesh *mesh, const stencil_long *at, STENCIL_GLOBAL real *tau,
                                  STENCIL_GLOBAL const real *slowness, STENCIL_GLOBAL const real *table, real *moved) {
    const stencil_long cell = (at[0] * mesh->size[1] + at[1]) * mesh->size[2] + at[2];
    const stencil_long pitch[3] = {mesh->size[1] * mesh->size[2], mesh->size[2], 1};
    const real own_slowness = slowness[cell];
    tau += cell * STENCIL_LANES;
    STENCIL_VECTORISED(STENCIL_LANES)
    for (int lane = 0; lane < STENCIL_LANES; lane++) {
        real away[3], gain[3] = {0}, onset[3] = {0}, square = 0;
        bool beside_source = true;
        STENCIL_UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            away[axis] = STENCIL_HAS_AXIS(axis) ? (real)at[axis] - table[axis * STENCIL_LANES + lane] : 0;
            beside_source &= (away[axis] < 1) & (away[axis] > -1);
            away[axis] *= mesh->spacing[axis];
            square += away[axis] * away[axis];
        }
        STENCIL_UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            if (!STENCIL_HAS_AXIS(axis))
                continue;
            const bool has_low = at[axis] > 0, has_high = at[axis] < mesh->size[axis] - 1;
            const real steep = square * (1 / mesh->spacing[axis]), low_gain = steep + away[axis],
                       high_gain = steep - away[axis];
            const real low = tau[lane - has_low * pitch[axis] * STENCIL_LANES];
            const real high = tau[lane + has_high * pitch[axis] * STENCIL_LANES];
            const bool from_low = has_low & (low_gain > 0), from_high = has_high & (high_gain > 0);
            const bool lower = from_low & (!from_high | (low * high_gain < high * low_gain));
            gain[axis] = from_low | from_high ? (lower ? low_gain : high_gain) : 1;
            const real own_onset = (lower ? low : high) * steep / gain[axis];
            onset[axis] = from_low | from_high ? own_onset : STENCIL_NEVER;
        }
        const real ratio = own_slowness / table[STENCIL_SLOWNESS * STENCIL_LANES + lane], before = tau[lane];
        const real solved = stencil_solve_cell(gain, onset, ratio * ratio * square);
        const real after = beside_source ? (1 + ratio) / 2 : solved;
        const bool lowers = (table[STENCIL_ACTIVE * STENCIL_LANES + lane] != 0) & (after < before);
        moved[lane] = lowers & (after < before * (1 - STENCIL_TOLERANCE)) ? 1 : moved[lane];
        tau[lane] = lowers ? after : before;
    }
}

/* A sweep has a turn for each cell of each row, or with many work-items for each row in each diagonal plane. */
STENCIL_INLINE void stencil_take_turn(const stencil_mesh *mesh, int backwards, stencil_long outer, stencil_long inner,
                                      STENCIL_GLOBAL real *tau, STENCIL_GLOBAL const real *slowness,
                                      STENCIL_GLOBAL const real *table, real *moved) {
    const stencil_long *size = mesh->size, row = STENCIL_GROUP > 1 ? inner : outer;
    const stencil_long i = STENCIL_NDIM == 3 ? row / size[1] : row, j = row - i * size[1];
    const stencil_long k = STENCIL_GROUP > 1 ? outer - i - j : inner;
    const stencil_long at[3] = {backwards & 1 ? size[0] - 1 - i : i, backwards & 2 ? size[1] - 1 - j : j,
                                backwards & 4 ? size[2] - 1 - k : k};
    if (STENCIL_GROUP == 1 || (k >= 0 && k < size[2]))
        stencil_visit(mesh, at, tau, slowness, table, moved);
}

/* Takes a share of one sweep's turns. `backwards` has a bit for each axis. If `slowest` is not zero, it is the largest
 * slowness, and a share of the cells get their first values instead. */
STENCIL_GROUP_KERNEL(STENCIL_GROUP, 1)
stencil_eikonal(STENCIL_MESH_ARGUMENTS, STENCIL_GLOBAL real *tau, STENCIL_GLOBAL real *table,
                STENCIL_GLOBAL const real *restrict slowness, real slowest, stencil_long backwards,
                STENCIL_SHARE_ARGUMENTS) {
    const stencil_mesh mesh = STENCIL_MESH;
    const stencil_long length = STENCIL_GROUP > 1 ? n0 * n1 : n2, end = slowest != 0 ? 0 : share_end;
    real moved[STENCIL_LANES] = {0};
    tau += stencil_group(0) * n0 * n1 * n2 * STENCIL_LANES;
    table += stencil_group(0) * STENCIL_ROWS * STENCIL_LANES;
    STENCIL_PLAIN
    for (stencil_long cell = share_begin + stencil_thread_in_group(0); slowest != 0 && cell < share_end;
         cell += STENCIL_GROUP)
        for (int lane = 0; lane < STENCIL_LANES; lane++)
            tau[cell * STENCIL_LANES + lane] = slowest / table[STENCIL_SLOWNESS * STENCIL_LANES + lane];
    STENCIL_PLAIN
    for (stencil_long outer = share_begin / length; outer * length < end; outer++) {
        const stencil_long last = stencil_min(end - outer * length, length);
        STENCIL_PLAIN
        for (stencil_long inner = stencil_max(share_begin - outer * length, 0) + stencil_thread_in_group(0);
             inner < last; inner += STENCIL_GROUP)
            stencil_take_turn(&mesh, (int)backwards, outer, inner, tau, slowness, table, moved);
#if STENCIL_GROUP > 1
        stencil_global_barrier();
#endif
    }
    for (int lane = 0; lane < STENCIL_LANES; lane++)
        if (moved[lane] != 0)
            table[STENCIL_MOVED * STENCIL_LANES + lane] = 1;
}

/* Writes the times of `count` sources to their places in `times`. A work-item takes `length` cells of a row. */
STENCIL_KERNEL stencil_unfactor(STENCIL_MESH_ARGUMENTS, STENCIL_GLOBAL const real *restrict tau,
                                STENCIL_GLOBAL const real *restrict table, STENCIL_GLOBAL const stencil_long *places,
                                stencil_long count, stencil_long length, STENCIL_GLOBAL real *restrict times,
                                STENCIL_SHARE_ARGUMENTS) {
    const stencil_long item = share_begin + stencil_thread(0);
    const stencil_long pieces = (n2 + length - 1) / length, row = item / pieces, cells = n0 * n1 * n2;
    const stencil_long begin = item % pieces * length;
    STENCIL_PLAIN
    for (stencil_long source = 0; source < count && item < share_end; source++) {
        const stencil_long group = source / STENCIL_LANES, lane = source % STENCIL_LANES;
        STENCIL_GLOBAL const real *own = table + group * STENCIL_ROWS * STENCIL_LANES + lane;
        const real x = ((real)(row / n1) - own[0]) * h0, y = ((real)(row % n1) - own[STENCIL_LANES]) * h1;
        for (stencil_long k = begin; k < stencil_min(begin + length, n2); k++) {
            const real z = ((real)k - own[2 * STENCIL_LANES]) * h2;
            times[places[source] * cells + row * n2 + k] = tau[(group * cells + row * n2 + k) * STENCIL_LANES + lane] *
                                                           own[STENCIL_SLOWNESS * STENCIL_LANES] *
                                                           sqrt(x * x + y * y + z * z);
        }
    }
}
