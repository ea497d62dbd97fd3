/* Between a fluid's links and what its user knows: velocity, pressure and force. The host defines STENCIL_NDIM, and
 * STENCIL_SPAN as the neighbouring cells that a work-item takes. */

/* `box` is the cells to take among the kinds, whose pitches the links share. `unscale` undoes float16's scale. */
#define STENCIL_LATTICE_ARGUMENTS \
    STENCIL_GLOBAL stencil_stored *odd, STENCIL_GLOBAL stencil_stored *even, stencil_origins origins, \
        STENCIL_GLOBAL const stencil_byte *restrict kinds, stencil_layout box, real unscale

/* `at` is the cell's place among the kinds. */
#define stencil_link_at(link, at) (((link) == 0 || (link) % 2 ? odd : even) + (origins.of[link] - box.origin + (at)))

/* Of the body force, which is NULL if there is none. */
#define STENCIL_FORCE_ARGUMENTS STENCIL_GLOBAL const real *restrict force, stencil_layout force_box

#define stencil_inner_axis(outer) ((outer) == STENCIL_NDIM - 1 ? 2 : (outer))

/* Finds this work-item's first cell in the box, and returns how many it has. */
STENCIL_INLINE int stencil_find_span(stencil_layout box, stencil_long span, stencil_cell *first) {
    stencil_long spans = (box.size[2] + span - 1) / span, row = stencil_thread(0) / spans;
    first->i = row / box.size[1];
    first->j = row % box.size[1];
    first->k = stencil_thread(0) % spans * span;
    return first->i < box.size[0] ? stencil_min(span, box.size[2] - first->k) : 0;
}

STENCIL_INLINE stencil_long stencil_offset(stencil_layout box, stencil_long i, stencil_long j, stencil_long k) {
    return i * box.pitch[0] + j * box.pitch[1] + k * box.pitch[2];
}

#define stencil_place(box, cell) ((box).origin + stencil_offset(box, (cell).i, (cell).j, (cell).k))
#define stencil_stride(box, link) \
    (stencil_link_along(link, 0) * (box).pitch[0] + stencil_link_along(link, 1) * (box).pitch[1] + \
     stencil_link_along(link, 2))

/* Takes the velocities and the pressure, which follow each other in `given`, each laid out as the kinds are, to lattice
 * units. What arrives at a cell lacks half of the step's force. */
STENCIL_KERNEL stencil_convert(STENCIL_LATTICE_ARGUMENTS, STENCIL_FORCE_ARGUMENTS, STENCIL_GLOBAL real *restrict given,
                               real speed_unit, real pressure_unit) {
    stencil_cell cell;
    const int count = stencil_find_span(box, STENCIL_SPAN, &cell);
    given += stencil_place(box, cell);
    for (int outer = 0; outer <= STENCIL_NDIM; outer++)
        for (int n = 0; n < count; n++) {
            real value = given[outer * box.length + n] / (outer < STENCIL_NDIM ? speed_unit : pressure_unit);
            if (force && outer < STENCIL_NDIM)
                value -=
                    0.5f * force[stencil_place(force_box, cell) + outer * force_box.length + n * force_box.pitch[2]];
            given[outer * box.length + n] = value;
        }
}

STENCIL_INLINE real stencil_equilibrium(int link, STENCIL_GLOBAL const real *given, stencil_long length) {
    const real u[3] = {given[0], STENCIL_NDIM == 3 ? given[length] : 0, given[(STENCIL_NDIM - 1) * length]};
    const real speed = stencil_project(link, u),
               base = stencil_mad(-1.5f, stencil_dot(u, u), given[STENCIL_NDIM * length]);
    return stencil_mad(3 * stencil_weight(link), speed, stencil_even_equilibrium(link, base, speed));
}

/* Fills the links so that what arrives at each cell is in equilibrium with its converted values. */
STENCIL_KERNEL stencil_start(STENCIL_LATTICE_ARGUMENTS, STENCIL_GLOBAL const real *restrict given) {
    stencil_cell cell;
    const int count = stencil_find_span(box, STENCIL_SPAN, &cell);
    const stencil_long first = stencil_place(box, cell);
    STENCIL_MASKED(16)
    for (stencil_long at = first; at < first + count; at++) {
        STENCIL_UNROLLED
        for (int link = 0; link < STENCIL_LINKS; link++) {
            const stencil_long ahead = at + stencil_stride(box, link);
            const real passing = stencil_equilibrium(link, given + ahead, box.length);
            const real returning = stencil_equilibrium(link ? stencil_opposite(link) : 0, given + at, box.length);
            const real value = stencil_pick(kinds[ahead] >= STENCIL_CELL_SOLID, returning, passing);
            stencil_stored_store(stencil_link_at(link, at),
                                 stencil_pick(kinds[at] == STENCIL_CELL_SOLID, 0, value / unscale));
        }
    }
}

/* Fills the velocities and then the pressure, which the links hold less `level`. Any of them may be NULL. */
#define STENCIL_OUTPUT_ARGUMENTS(n) STENCIL_GLOBAL real *restrict out_##n, stencil_layout box_##n
#define STENCIL_OUTPUT(outer) \
    for (int n = 0; n < count && (outer) <= STENCIL_NDIM && out_##outer; n++) \
    out_##outer[stencil_place(box_##outer, cell) + n] = values[(outer) % (STENCIL_NDIM + 1)][n]

STENCIL_KERNEL stencil_derive(STENCIL_LATTICE_ARGUMENTS, STENCIL_FORCE_ARGUMENTS, STENCIL_OUTPUT_ARGUMENTS(0),
                              STENCIL_OUTPUT_ARGUMENTS(1), STENCIL_OUTPUT_ARGUMENTS(2), STENCIL_OUTPUT_ARGUMENTS(3),
                              real level, real speed_unit, real pressure_unit) {
    stencil_cell cell;
    real values[STENCIL_NDIM + 1][STENCIL_SPAN];
    const int count = stencil_find_span(box, STENCIL_SPAN, &cell);
    const stencil_long first = stencil_place(box, cell);
    kinds += first;
    STENCIL_MASKED(16)
    for (int n = 0; n < count; n++) {
        real arrived[STENCIL_LINKS], momentum[3];
        STENCIL_UNROLLED
        for (int link = 0; link < STENCIL_LINKS; link++) {
            const real passed = stencil_stored_load(stencil_link_at(link, first + n - stencil_stride(box, link)));
            const real returned = stencil_stored_load(stencil_link_at(link ? stencil_opposite(link) : 0, first + n));
            arrived[link] =
                stencil_pick(kinds[n - stencil_stride(box, link)] >= STENCIL_CELL_SOLID, returned, passed) * unscale;
        }
        values[STENCIL_NDIM][n] = stencil_moments(arrived, momentum);
        STENCIL_UNROLLED
        for (int outer = 0; outer < STENCIL_NDIM; outer++)
            values[outer][n] = momentum[stencil_inner_axis(outer)];
    }
    for (int outer = 0; outer <= STENCIL_NDIM; outer++) {
        for (int n = 0; n < count && force && outer < STENCIL_NDIM; n++)
            values[outer][n] +=
                0.5f * force[stencil_place(force_box, cell) + outer * force_box.length + n * force_box.pitch[2]];
        for (int n = 0; n < count; n++)
            values[outer][n] = kinds[n] == STENCIL_CELL_SOLID ? 0
                               : outer < STENCIL_NDIM         ? values[outer][n] * speed_unit
                                                              : stencil_mad(values[outer][n], pressure_unit, level);
    }
    STENCIL_OUTPUT(0);
    STENCIL_OUTPUT(1);
    STENCIL_OUTPUT(2);
    STENCIL_OUTPUT(3);
}

/* Takes a uniform density from the fluid. */
STENCIL_KERNEL stencil_lower(STENCIL_LATTICE_ARGUMENTS, real density) {
    stencil_cell cell;
    const int count = stencil_find_span(box, STENCIL_SPAN, &cell);
    const stencil_long first = stencil_place(box, cell);
    STENCIL_PLAIN
    for (stencil_long at = first; at < first + count; at++)
        for (int link = 0; link < STENCIL_LINKS && kinds[at] != STENCIL_CELL_SOLID; link++)
            stencil_stored_store(stencil_link_at(link, at), stencil_stored_load(stencil_link_at(link, at)) -
                                                                stencil_weight(link) * density / unscale);
}

/* Whether a link of a box's cell leads to one of the picked cells. */
STENCIL_INLINE bool stencil_leads_into(stencil_picked picked, stencil_long i, stencil_long j, stencil_long k,
                                       int link) {
    const stencil_long cell[3] = {i, j, k};
    bool inside = true;
    STENCIL_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const stencil_long period = picked.period[axis];
        stencil_long at = picked.at[axis] + cell[axis] + stencil_link_along(link, axis);
        at += at < 0 ? period : at >= period ? -period : 0;
        inside &= at >= 0 && at < picked.size[axis];
    }
    return inside;
}

/* For each STENCIL_SUMMED cells of a row, the momentum that they send towards the picked solid cells, along the three
 * axes. */
STENCIL_KERNEL stencil_impacts(STENCIL_LATTICE_ARGUMENTS, stencil_picked picked,
                               STENCIL_GLOBAL stencil_wide *restrict sums) {
    stencil_cell cell;
    stencil_wide sum[3] = {0, 0, 0};
    const int count = stencil_find_span(box, STENCIL_SUMMED, &cell);
    const stencil_long first = stencil_place(box, cell);
    STENCIL_PLAIN
    for (stencil_long at = first; at < first + count; at++) {
        if (kinds[at] != STENCIL_CELL_SHORE)
            continue;
        STENCIL_UNROLLED
        for (int link = 1; link < STENCIL_LINKS; link++)
            if (kinds[at + stencil_stride(box, link)] == STENCIL_CELL_SOLID &&
                stencil_leads_into(picked, cell.i, cell.j, cell.k + at - first, link))
                for (int axis = 0; axis < 3; axis++)
                    sum[axis] +=
                        stencil_link_along(link, axis) * stencil_stored_load(stencil_link_at(link, at)) * unscale;
    }
    for (int axis = 0; axis < 3 && count; axis++)
        sums[3 * stencil_thread(0) + axis] = sum[axis];
}

/* For each STENCIL_SUMMED cells of a row, the largest square of a speed. It takes what leaves a cell, which needs no
 * margins, and so skips the cells where an inflow or an outflow has changed that. */
STENCIL_KERNEL stencil_speeds(STENCIL_LATTICE_ARGUMENTS, STENCIL_GLOBAL real *restrict largest) {
    stencil_cell cell;
    real squares[STENCIL_SUMMED], most = 0;
    const int count = stencil_find_span(box, STENCIL_SUMMED, &cell);
    const stencil_long first = stencil_place(box, cell);
    kinds += first;
    STENCIL_MASKED(16)
    for (int n = 0; n < count; n++) {
        real left[STENCIL_LINKS], u[3];
        bool counts = kinds[n] != STENCIL_CELL_SOLID;
        STENCIL_UNROLLED
        for (int link = 0; link < STENCIL_LINKS; link++) {
            const int beyond = link && stencil_link_is_straight(link) ? kinds[n + stencil_stride(box, link)] : 0;
            counts &= (beyond != STENCIL_CELL_OUTFLOW) & (beyond != STENCIL_CELL_INFLOW);
            left[link] = stencil_stored_load(stencil_link_at(link, first + n));
        }
        stencil_moments(left, u);
        squares[n] = stencil_pick(counts, stencil_dot(u, u), 0);
    }
    for (int n = 0; n < count; n++)
        most = squares[n] > most ? squares[n] : most;
    if (count)
        largest[stencil_thread(0)] = most * unscale * unscale;
}
