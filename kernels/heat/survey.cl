/* The tasks that come once or a few times in a solve, and the kernel that takes them all. */

typedef struct {
    real sum, largest[2];
    int kind;
} stencil_notes;

/* What a task wants of one face. */
STENCIL_INLINE void stencil_note_face(const stencil_body *b, int task, int which, stencil_spot c, int side,
                                      const stencil_flow *flow, stencil_notes *t) {
    const int axis = side / 2;
    const stencil_long next = stencil_beside(b, c, side).n;
    const bool wall = flow->series != HEAT_SWING;
    if (task == HEAT_WEIGH) {
        const real weight = flow->inner ? flow->other : 0;
        if (side % 2 || (stencil_at_end(b, c, side) && !wall))
            b->weights[axis * b->plan->vector.length + (side % 2 ? c.n : next)] =
                (float)(weight * stencil_of(HEAT_PER_WEIGHT));
        t->kind |= flow->inner ? 1 << side : 1 << (HEAT_OUTER_FACES + side);
        t->largest[0] = stencil_most(t->largest[0], weight);
        t->largest[1] = stencil_most(t->largest[1], weight > 0 ? 1 / weight : 0);
    } else if (task == HEAT_BALANCE_ADJOINT) {
        t->sum += flow->inner ? flow->own * (b->change[c.n] - b->change[next]) : flow->own * b->change[c.n];
    } else if (task == HEAT_SENSE && flow->series == which && flow->driven > 0) {
        t->sum += flow->driven;
        t->largest[1] = stencil_most(t->largest[1], flow->driven / flow->ground);
    } else if (task == HEAT_FLOW) {
        const bool counts = which < 0 ? !wall && !flow->inner && b->change[next] != 0
                                      : side == which && stencil_at_end(b, c, side) && stencil_at_grids_end(b, side);
        t->sum += counts ? flow->heat : 0;
    } else if (task == HEAT_FLUX && axis == which / 2) {
        t->sum += (which % 2 ? side % 2 : side % 2 - (real)0.5) * flow->heat * stencil_of(HEAT_SPACINGS + axis) /
                  stencil_of(HEAT_AREA);
    } else if (task == HEAT_SLOPE) {
        const real fall = (flow->inner ? b->second[next] : 0) - b->second[c.n];
        t->sum += which == HEAT_U                       ? flow->other * fall
                  : which == stencil_resisting(b, axis) ? flow->by_conductivity * fall
                                                        : 0;
    }
}

/* The derivative by an input of the cell itself. */
STENCIL_INLINE real stencil_own_slope(const stencil_body *b, int which, stencil_spot c, real u) {
    const real adjoint = b->second[c.n], area = stencil_of(HEAT_AREA);
    return adjoint * (which == HEAT_HEATING    ? area * stencil_of(HEAT_SAMPLES + HEAT_POWER)
                      : which == HEAT_EXCHANGE ? area * (stencil_read(ambient, HEAT_AMBIENT, c) - u)
                      : which == HEAT_AMBIENT  ? stencil_read(exchange, HEAT_EXCHANGE, c)
                      : which == HEAT_ARRAYS   ? stencil_read(heating, HEAT_HEATING, c)
                                               : 0);
}

/* The upper face of a void has the flux through the lower one of the cell above. */
STENCIL_INLINE real stencil_void_flux(const stencil_body *b, stencil_spot c, int side) {
    const stencil_spot above = stencil_beside(b, c, side);
    stencil_flow flow = {0};
    real terms[4];
    if ((stencil_at_end(b, c, side) && b->plan->walls[side]) || stencil_is_void(b, above))
        return 0;
    stencil_void_terms(b, c, terms);
    flow.series = HEAT_SWING;
    stencil_cross_surface(b, stencil_look_up(b, b->u[above.n]), side / 2, stencil_resistivity(b, above, side / 2),
                          terms, &flow);
    return -flow.heat * stencil_of(HEAT_SPACINGS + side / 2) / stencil_of(HEAT_AREA);
}

/* Returns the value of a cell that is not void, if it has one. */
STENCIL_INLINE real stencil_survey(const stencil_body *b, int task, int which, stencil_spot c, bool free,
                                   real *results) {
    const stencil_warmth w = stencil_look_up(b, b->u[c.n]);
    stencil_tally t = {0};
    stencil_notes notes = {0};
    STENCIL_PLAIN
    for (int side = 0; side < 6; side++) {
        if (!stencil_has_axis(side / 2))
            continue;
        const stencil_flow flow = stencil_cross(b, c, w, side);
        t.diagonal += flow.inner ? flow.own : 0;
        stencil_add_outer(&t, flow.inner ? 0 : -flow.heat, flow.ground);
        stencil_note_face(b, task, which, c, side, &flow, &notes);
    }
    stencil_add_sources(b, c, w, &t);
    if (task == HEAT_SENSE)
        notes.largest[0] = (which == HEAT_POWER ? fabs(stencil_read(heating, HEAT_HEATING, c)) : notes.sum) *
                           stencil_read(rate, HEAT_RATE, c);
    for (int n = 0; n < 2; n++)
        results[HEAT_SUMS + n] = stencil_most(results[HEAT_SUMS + n], notes.largest[n]);
    if (task == HEAT_WEIGH) {
        stencil_carry(b->ground, true, c.n, t.ground * stencil_of(HEAT_PER_WEIGHT));
        b->kinds[c.n] = (unsigned short)notes.kind;
    } else if (task == HEAT_BALANCE_ADJOINT) {
        const real load = b->first[c.n] / w.conducts, adjoint = b->change[c.n];
        const real pulled = notes.sum + stencil_read(exchange, HEAT_EXCHANGE, c) / w.conducts * adjoint;
        const real sizes[] = {load - pulled, load, load, (t.diagonal + t.ground) * adjoint};
        stencil_hand_over(b, c, sizes, results);
        stencil_carry(b->ground, b->narrow, c.n, t.ground * stencil_of(HEAT_PER_WEIGHT));
    } else if (task == HEAT_SLOPE) {
        return which != HEAT_U ? notes.sum + stencil_own_slope(b, which, c, w.u)
               : free          ? 0
                               : b->first[c.n] + w.conducts * notes.sum;
    }
    return task == HEAT_GAIN ? t.gain : notes.sum;
}

/* Weighs a cell of the body if all its faces are within that, as most are. This takes far less than a survey. */
STENCIL_INLINE bool stencil_weigh_inner(const stencil_body *b, stencil_spot c, real *results) {
    real weights[3] = {0};
    int kind = 0;
    STENCIL_UNROLLED
    for (int side = 0; side < 6; side++) {
        const stencil_spot next = stencil_beside(b, c, side);
        const int axis = side / 2;
        const stencil_long along = axis == 0 ? c.i : axis == 1 ? c.j : c.k;
        if (!stencil_has_axis(axis))
            continue;
        /* Only the part's last cells can lie on a free surface. */
        if (along < 2 || along >= b->plan->vector.size[axis] - 2 || stencil_is_void(b, next) ||
            stencil_read(held, HEAT_MASK, next) != 0)
            return false;
        kind |= 1 << side;
        if (side % 2)
            weights[axis] = 2 * stencil_of(HEAT_ASPECTS + axis) /
                            (stencil_resistivity(b, c, axis) + stencil_resistivity(b, next, axis));
    }
    STENCIL_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        b->weights[axis * b->plan->vector.length + c.n] = (float)(weights[axis] * stencil_of(HEAT_PER_WEIGHT));
        results[HEAT_SUMS] = stencil_most(results[HEAT_SUMS], weights[axis]);
        if (weights[axis] > 0 && weights[axis] * results[HEAT_SUMS + 1] < 1)
            results[HEAT_SUMS + 1] = 1 / weights[axis];
    }
    stencil_carry(b->ground, true, c.n, stencil_read(exchange, HEAT_EXCHANGE, c) * stencil_of(HEAT_PER_WEIGHT));
    b->kinds[c.n] = (unsigned short)kind;
    return true;
}

STENCIL_INLINE real stencil_visit(const stencil_body *b, int task, int which, stencil_spot c, real *results) {
    const bool solid = !stencil_is_void(b, c), free = solid && !stencil_is_held(b, c);
    if (task == HEAT_ENERGY && free) {
        const real melting = stencil_melting(b, c), least = which ? 0 : stencil_energy_of(b, 0, melting, false);
        return stencil_of(HEAT_DT) / stencil_read(rate, HEAT_RATE, c) *
               (stencil_energy_of(b, b->u[c.n], melting, which) - least);
    }
    if (task == HEAT_WEIGH && free && stencil_weigh_inner(b, c, results))
        return 0;
    if (free || (solid && task >= HEAT_FLUX))
        return stencil_survey(b, task, which, c, free, results);
    if (task == HEAT_FLUX && which % 2)
        return stencil_void_flux(b, c, which);
    return task == HEAT_SLOPE && which == HEAT_U ? b->first[c.n] : 0;
}

#define STENCIL_GIVEN(type, name) STENCIL_GLOBAL const type *restrict name
#define STENCIL_MADE(type, name) STENCIL_GLOBAL type *restrict name

STENCIL_KERNEL stencil_heat_task(
    stencil_long task, stencil_long which, stencil_long narrow, stencil_heat_numbers numbers,
    STENCIL_GIVEN(stencil_heat_plan, plan), STENCIL_GIVEN(real, values), STENCIL_GIVEN(stencil_kept, resistivity),
    STENCIL_GIVEN(stencil_kept, rate), STENCIL_GIVEN(stencil_kept, heating), STENCIL_GIVEN(stencil_byte, held),
    STENCIL_GIVEN(stencil_kept, resistivity_0), STENCIL_GIVEN(stencil_kept, resistivity_1),
    STENCIL_GIVEN(stencil_byte, hollow), STENCIL_GIVEN(stencil_kept, exchange), STENCIL_GIVEN(stencil_kept, ambient),
    STENCIL_GIVEN(stencil_kept, latent), STENCIL_GIVEN(stencil_kept, surface), STENCIL_MADE(real, u),
    STENCIL_MADE(real, change), STENCIL_GIVEN(real, before), STENCIL_GIVEN(real, first), STENCIL_GIVEN(real, second),
    STENCIL_GIVEN(real, extra), STENCIL_MADE(unsigned short, kinds), STENCIL_MADE(float, weights),
    STENCIL_MADE(real, residual), STENCIL_MADE(real, ground), STENCIL_MADE(real, results)) {
    const stencil_body body = {plan,       values, resistivity, resistivity_0, resistivity_1, rate,   heating, exchange,
                               ambient,    latent, surface,     held,          hollow,        before, first,   second,
                               extra,      u,      change,      residual,      ground,        kinds,  weights, &numbers,
                               narrow != 0};
    const stencil_body *b = &body;
    const stencil_share share = stencil_share_of(0, plan->vector.size[0] * plan->vector.size[1] * plan->vector.size[2]);
    real own[HEAT_RESULTS] = {0, 0, 0, 0, 0, -INFINITY, -INFINITY};
    if (task <= HEAT_GUESS) {
        stencil_repeat(b, (int)task, share, own);
    } else {
        stencil_spot c = stencil_spot_of(b, share.first);
        STENCIL_EACH_SPOT {
            const real value = stencil_visit(b, (int)task, (int)which, c, own);
            if (task >= HEAT_GAIN)
                change[c.n] = value;
            own[0] += task >= HEAT_FLOW ? value : 0;
        }
    }
    STENCIL_HAND_IN(own, HEAT_RESULTS, HEAT_SUMS, results);
}
