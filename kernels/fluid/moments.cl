/* Between a fluid's links and what its user knows: velocity, pressure and force. The host defines STENCIL_NDIM,
 * STENCIL_SPAN as the neighbouring cells that a work-item takes, and STENCIL_SLIPPING as the sides that may slip. */

/* `box` is the cells to take among the kinds, whose pitches the links share. `unscale` undoes float16's scale. */
#define STENCIL_LATTICE_ARGUMENTS \
    STENCIL_GLOBAL stencil_stored *odd, STENCIL_GLOBAL stencil_stored *even, stencil_origins origins, \
        STENCIL_GLOBAL const stencil_byte *restrict kinds, stencil_layout box, real unscale

/* `at` is the cell's place among the kinds. */
#define stencil_link_at(link, at) (((link) == 0 || (link) % 2 ? odd : even) + (origins.of[link] - box.origin + (at)))

/* The body force and the buoyancy are NULL if there is none. */
#define STENCIL_ARRAY(name) STENCIL_GLOBAL const real *restrict name, stencil_layout name##_box
#define STENCIL_FORCE_ARGUMENTS \
    STENCIL_ARRAY(force), STENCIL_ARRAY(buoyancy), STENCIL_ARRAY(temperature), real reference

/* A component of such an array, `n` cells along the row from `cell`. */
#define stencil_value(name, part, n) \
    name[stencil_place(name##_box, cell) + (part)*name##_box.length + (n)*name##_box.pitch[2]]
#define stencil_push(outer, n) \
    (buoyancy ? stencil_mad(stencil_value(buoyancy, outer, n), stencil_value(temperature, 0, n) - reference, \
                            force ? stencil_value(force, outer, n) : 0) \
              : stencil_value(force, outer, n))

/* An update's names, for the cell `at`. */
#define f(link, offsets) (stencil_stored_load(stencil_link_at(link, at + stencil_offset(box, offsets))) * unscale)
#define kind(offsets) kinds[at + stencil_offset(box, offsets)]
#define guarded true
#define speculates true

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
            if ((force || buoyancy) && outer < STENCIL_NDIM)
                value -= 0.5f * stencil_push(outer, n);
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
            real value = stencil_pick(kinds[ahead] >= STENCIL_CELL_SOLID, returning, passing);
            STENCIL_UNROLLED
            for (int n = 0; n < 3; n++)
                if (stencil_may_slip(link, n, STENCIL_SLIPPING)) {
                    const stencil_long aside = at + stencil_offset(box, stencil_aside(link, n));
                    value = stencil_pick(stencil_slips(link, n),
                                         stencil_equilibrium(stencil_link_mirror(link, n), given + aside, box.length),
                                         value);
                }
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
    STENCIL_MASKED(16)
    for (int k = 0; k < count; k++) {
        const stencil_long at = first + k;
        real arrived[STENCIL_LINKS], momentum[3];
        STENCIL_ARRIVE(arrived, STENCIL_SLIPPING)
        values[STENCIL_NDIM][k] = stencil_moments(arrived, momentum);
        STENCIL_UNROLLED
        for (int outer = 0; outer < STENCIL_NDIM; outer++)
            values[outer][k] = momentum[stencil_inner_axis(outer)];
    }
    for (int outer = 0; outer <= STENCIL_NDIM; outer++) {
        for (int n = 0; n < count && (force || buoyancy) && outer < STENCIL_NDIM; n++)
            values[outer][n] += 0.5f * stencil_push(outer, n);
        for (int n = 0; n < count; n++)
            values[outer][n] = kinds[first + n] == STENCIL_CELL_SOLID ? 0
                               : outer < STENCIL_NDIM                 ? values[outer][n] * speed_unit
                                                      : stencil_mad(values[outer][n], pressure_unit, level);
    }
    STENCIL_OUTPUT(0);
    STENCIL_OUTPUT(1);
    STENCIL_OUTPUT(2);
    STENCIL_OUTPUT(3);
}

/* Fills the vorticity along the three axes and then the Q-criterion, any of which may be NULL. The velocities follow
 * each other in `u`, each laid out as the kinds are. Beside a cell that is no fluid, a difference is taken to one side.
 */
STENCIL_KERNEL stencil_swirl(STENCIL_LATTICE_ARGUMENTS, STENCIL_GLOBAL const real *restrict u,
                             STENCIL_OUTPUT_ARGUMENTS(0), STENCIL_OUTPUT_ARGUMENTS(1), STENCIL_OUTPUT_ARGUMENTS(2),
                             STENCIL_OUTPUT_ARGUMENTS(3), real spacing) {
    stencil_cell cell;
    const int count = stencil_find_span(box, STENCIL_SPAN, &cell);
    STENCIL_PLAIN
    for (int n = 0; n < count; n++, cell.k++) {
        const stencil_long at = stencil_place(box, cell);
        real slopes[3][3] = {{0}}, squares = 0;
        STENCIL_UNROLLED
        for (int outer = 0; outer < STENCIL_NDIM; outer++) {
            const stencil_long pitch = box.pitch[stencil_inner_axis(outer)];
            const int low = kinds[at - pitch] < STENCIL_CELL_SOLID, high = kinds[at + pitch] < STENCIL_CELL_SOLID;
            const real scale = kinds[at] == STENCIL_CELL_SOLID ? 0 : (low && high ? 0.5f : 1) / spacing;
            STENCIL_UNROLLED
            for (int part = 0; part < STENCIL_NDIM; part++)
                slopes[part][outer] =
                    scale * (u[part * box.length + at + high * pitch] - u[part * box.length + at - low * pitch]);
        }
        STENCIL_UNROLLED
        for (int i = 0; i < 9; i++)
            squares = stencil_mad(slopes[i / 3][i % 3], slopes[i % 3][i / 3], squares);
#define STENCIL_FILL(output, value) \
    if (out_##output) \
    out_##output[stencil_place(box_##output, cell)] = (value) + 0
        STENCIL_FILL(0, slopes[2][1] - slopes[1][2]);
        STENCIL_FILL(1, slopes[0][2] - slopes[2][0]);
        STENCIL_FILL(2, slopes[1][0] - slopes[0][1]);
        STENCIL_FILL(3, -0.5f * squares);
    }
}

/* After the obstacles have changed from those of the kinds `before`. A cell that has become fluid starts at rest, at
 * the mean density of the fluid around it. Solid cells hold zeros, on every schedule. */
STENCIL_KERNEL stencil_refill(STENCIL_LATTICE_ARGUMENTS, STENCIL_GLOBAL const stencil_byte *restrict before) {
    stencil_cell cell;
    const int count = stencil_find_span(box, STENCIL_SPAN, &cell);
    const stencil_long first = stencil_place(box, cell);
    STENCIL_PLAIN
    for (stencil_long at = first; at < first + count; at++) {
        const bool solid = kinds[at] == STENCIL_CELL_SOLID;
        real density = 0, neighbours = 0;
        if (!solid && before[at] != STENCIL_CELL_SOLID)
            continue;
        STENCIL_PLAIN
        for (int link = 1; link < STENCIL_LINKS; link++) {
            const stencil_long behind = at - stencil_stride(box, link);
            if (solid && kinds[behind] >= STENCIL_CELL_SOLID)
                stencil_stored_store(stencil_link_at(link, behind), 0);
            if (solid || kinds[behind] >= STENCIL_CELL_SOLID || before[behind] >= STENCIL_CELL_SOLID)
                continue;
            neighbours++;
            STENCIL_PLAIN
            for (int other = 0; other < STENCIL_LINKS; other++)
                density += stencil_stored_load(stencil_link_at(other, behind));
        }
        STENCIL_PLAIN
        for (int link = 0; link < STENCIL_LINKS; link++)
            stencil_stored_store(stencil_link_at(link, at),
                                 stencil_weight(link) * density / stencil_larger(neighbours, 1));
        /* The resting link takes turns in the two buffers. */
        stencil_stored_store(even + (origins.of[0] - box.origin + at), 0);
    }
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

/* Whether a contact's link hits one of the picked cells. */
STENCIL_INLINE bool stencil_hits(stencil_picked picked, stencil_contact contact, int link) {
    bool inside = contact.links >> link & 1;
    STENCIL_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const stencil_long period = picked.period[axis];
        stencil_long at = picked.at[axis] + contact.cell[axis] + stencil_contact_step(contact.links, link, axis);
        at += at < 0 ? period : at >= period ? -period : 0;
        inside &= at >= 0 && at < picked.size[axis];
    }
    return inside;
}

/* For each run of contacts, the momentum that it gave the picked solid cells along the three axes, and then its moment
 * about the body's pivot. The box is the domain. Unless `distance` is NULL, the margins must have been filled. */
STENCIL_KERNEL stencil_impacts(STENCIL_LATTICE_ARGUMENTS, STENCIL_GLOBAL const real *restrict distance,
                               STENCIL_ARRAY(lag), STENCIL_ARRAY(eddy), stencil_picked picked,
                               STENCIL_GLOBAL const stencil_contact *restrict contacts,
                               STENCIL_GLOBAL const stencil_contact_run *restrict runs, stencil_long count,
                               STENCIL_GLOBAL stencil_wide *restrict sums) {
    if (stencil_thread(0) >= count)
        return;
    const stencil_contact_run run = runs[stencil_thread(0)];
    stencil_wide sum[6] = {0, 0, 0, 0, 0, 0};
    STENCIL_PLAIN
    for (stencil_long c = run.first; c < run.end; c++) {
        const stencil_contact contact = contacts[c];
        const stencil_cell cell = {contact.cell[0], contact.cell[1], contact.cell[2], 0};
        const stencil_long at = stencil_place(box, cell);
        real arrived[STENCIL_LINKS], distances[STENCIL_LINKS], blows[STENCIL_LINKS];
        STENCIL_ARRIVE(arrived, STENCIL_SLIPPING)
        STENCIL_UNROLLED
        for (int link = 0; link < STENCIL_LINKS; link++)
            distances[link] = distance ? distance[at + stencil_stride(box, link)] : 0;
        stencil_blows(arrived, distances, stencil_value(lag, 0, 0), eddy != 0, eddy ? stencil_value(eddy, 0, 0) : 0,
                      blows);
        STENCIL_PLAIN
        for (int link = 1; link < STENCIL_LINKS; link++) {
            stencil_wide arm[3], thrust[3];
            if (!stencil_hits(picked, contact, link))
                continue;
            STENCIL_UNROLLED
            for (int axis = 0; axis < 3; axis++) {
                arm[axis] = stencil_nearest_image(run.at[axis] + contact.cell[axis], picked.period[axis]) +
                            stencil_contact_step(contact.links, link, axis);
                thrust[axis] = stencil_contact_thrust(contact.links, link, axis) * blows[link];
            }
            STENCIL_UNROLLED
            for (int axis = 0; axis < 3; axis++) {
                const int next = (axis + 1) % 3, last = (axis + 2) % 3;
                sum[axis] += thrust[axis];
                sum[3 + axis] += arm[next] * thrust[last] - arm[last] * thrust[next];
            }
        }
    }
    for (int n = 0; n < 6; n++)
        sums[6 * stencil_thread(0) + n] = sum[n];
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
