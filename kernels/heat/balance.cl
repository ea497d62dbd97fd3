/* The tasks of tasks.h, on each cell. */

/* What a cell's faces come to. */
typedef struct {
    real inflow, gain; /* All the heat that comes in, and that from outside the body. */
    real gross;        /* The sum of the sizes of the latter's parts. */
    real ground, diagonal;
    real pulled; /* What the operator makes of the adjoint. */
    real sum, largest[2];
} stencil_tally;

STENCIL_INLINE real stencil_most(real kept, real value) { return value > kept || value != value ? value : kept; }

STENCIL_INLINE void stencil_add_outer(stencil_tally *t, real heat, real ground) {
    t->gain += heat;
    t->gross += fabs(heat);
    t->ground += ground;
}

/* What the tasks but the balance want of one face. */
STENCIL_INLINE void stencil_note_face(const stencil_body *b, int task, int which, stencil_spot c, int side,
                                      const stencil_flow *flow, bool free, STENCIL_GLOBAL float *weights,
                                      stencil_tally *t) {
    const int axis = side / 2;
    const stencil_long next = stencil_beside(b, c, side).n;
    const bool wall = flow->series != HEAT_SWING;
    if (task == HEAT_WEIGH) {
        const real weight = free && flow->inner ? flow->other : 0;
        if (weights && (side % 2 || (stencil_at_end(b, c, side) && !wall)))
            weights[axis * b->plan->vector.length + (side % 2 ? c.n : next)] = weight * stencil_of(HEAT_PER_WEIGHT);
        t->largest[0] = stencil_most(t->largest[0], weight);
        t->largest[1] = stencil_most(t->largest[1], weight > 0 ? 1 / weight : 0);
    } else if (task == HEAT_BALANCE_ADJOINT) {
        t->pulled += flow->inner ? flow->own * (b->change[c.n] - b->change[next]) : flow->own * b->change[c.n];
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

/* Fills in the multigrid's `row`: the residual, and then the ground. */
STENCIL_INLINE void stencil_balance(const stencil_body *b, int task, stencil_spot c, stencil_warmth w, stencil_tally t,
                                    real *row, real *results) {
    real stored = 0, mass = 0;
    if (stencil_of(HEAT_MASS) > 0) {
        const real capacity = stencil_of(HEAT_MASS) * stencil_of(HEAT_DT) / stencil_read(rate, HEAT_RATE, c);
        const real melting = stencil_melting(b, c), before = stencil_energy_of(b, b->before[c.n], melting, false);
        STENCIL_PLAIN
        for (int n = 0; n < 3; n++)
            if (stencil_of(HEAT_WEIGHTS + n) != 0)
                stored += capacity * stencil_of(HEAT_WEIGHTS + n) *
                          (stencil_energy_of(b,
                                             n == 0   ? w.u
                                             : n == 1 ? b->first[c.n]
                                                      : b->second[c.n],
                                             melting, false) -
                           before);
        mass = capacity * stencil_energy_of(b, w.u, melting, true) / w.conducts;
    }
    const bool adjoint = task == HEAT_BALANCE_ADJOINT;
    const real load = adjoint ? b->first[c.n] / w.conducts : t.gain + t.ground * w.conducts * w.u;
    const real size = adjoint ? b->change[c.n] : fabs(w.conducts * w.u) + (stencil_rows ? fabs(w.potential) : 0);
    row[0] = adjoint ? load - t.pulled : stencil_of(HEAT_FLOWS) * (t.inflow + t.gain) - stored;
    row[1] = t.ground + mass;
    const real sizes[] = {row[0], load, adjoint ? load : t.gross, (t.diagonal + row[1]) * size};
    for (int n = 0; n < HEAT_SUMS; n++) {
        const real scaled = sizes[n] * stencil_of(HEAT_PER_RESIDUAL);
        results[n] += scaled * scaled;
    }
}

/* A step of Newton's method may follow the potential or the energy. The shorter stays closer to its line, where a cell
 * starts or ends melting. Returns how far the cell may still have to go. */
STENCIL_INLINE real stencil_move(const stencil_body *b, stencil_spot c, stencil_warmth w) {
    const real rise = stencil_of(HEAT_DAMPING) * b->change[c.n], step = rise / w.conducts;
    if (rise == 0)
        return fabs(b->change[c.n]) / w.conducts;
    real u = w.u + step, missed = 0;
    if (stencil_rows) {
        STENCIL_ROW_OF(old, w.u)
        STENCIL_FIND_ROW(row, stencil_knot(tried, STENCIL_POTENTIAL) <= w.potential + rise)
        const real from = row == old ? w.u : stencil_knot(row, STENCIL_AT);
        u = from + stencil_run_for(row == old ? rise : w.potential + rise - stencil_knot(row, STENCIL_POTENTIAL),
                                   stencil_conducts(row, from), stencil_knot(row, STENCIL_CONDUCTS_SLOPE));
        if (stencil_of(HEAT_MASS) > 0) {
            const real melting = stencil_melting(b, c);
            const real energy = stencil_energy(old, w.u, melting) + stencil_holds(old, w.u, melting) * step;
            STENCIL_FIND_ROW(next, stencil_energy_at(tried, melting) <= energy)
            const real other =
                stencil_knot(next, STENCIL_AT) + stencil_run_for(energy - stencil_energy_at(next, melting),
                                                                 stencil_holds_past(next, 0, melting),
                                                                 stencil_knot(next, STENCIL_HOLDS_SLOPE));
            u = fabs(other - w.u) < fabs(u - w.u) ? other : u;
            missed = fabs(energy - stencil_energy_of(b, u, melting, false)) / stencil_knot(old, STENCIL_HOLDS);
        }
    }
    /* From below, the tangent to a fourth power leads far past the answer. */
    const real highest = b->plan->radiates ? 2 * fabs(w.u) + 300 : INFINITY;
    b->u[c.n] = u > highest ? highest : u;
    return stencil_most(fabs(step), missed);
}

/* The tasks that need no faces. */
STENCIL_INLINE real stencil_tend(const stencil_body *b, int task, int which, stencil_spot c, bool free, real *results) {
    if (task == HEAT_GUESS) {
        real u = b->before[c.n];
        u += stencil_of(HEAT_WEIGHTS + 1) != 0 ? stencil_of(HEAT_WEIGHTS + 1) * (b->first[c.n] - b->before[c.n]) : 0;
        u += stencil_of(HEAT_WEIGHTS + 2) != 0 ? stencil_of(HEAT_WEIGHTS + 2) * (b->second[c.n] - b->before[c.n]) : 0;
        b->u[c.n] = u;
    } else if (task == HEAT_MOVE && free) {
        results[HEAT_SUMS] = stencil_most(results[HEAT_SUMS], stencil_move(b, c, stencil_look_up(b, b->u[c.n])));
        results[HEAT_SUMS + 1] = stencil_most(results[HEAT_SUMS + 1], b->u[c.n]);
        results[HEAT_SUMS + 2] = stencil_most(results[HEAT_SUMS + 2], -b->u[c.n]);
    } else if (free) {
        const real melting = stencil_melting(b, c);
        return stencil_of(HEAT_DT) / stencil_read(rate, HEAT_RATE, c) *
               (stencil_energy_of(b, b->u[c.n], melting, which) -
                (which ? 0 : stencil_energy_of(b, 0, melting, false)));
    }
    return 0;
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

/* The tasks that need them. Returns the cell's value, if it has one. */
STENCIL_INLINE real stencil_survey(const stencil_body *b, int task, int which, stencil_spot c, bool free,
                                   STENCIL_GLOBAL float *weights, real *row, real *results) {
    const stencil_warmth w = stencil_look_up(b, b->u[c.n]);
    stencil_tally t = {0};
    STENCIL_PLAIN
    for (int side = 0; side < 6; side++) {
        if (!stencil_has_axis(side / 2))
            continue;
        const stencil_flow flow = stencil_cross(b, c, w, side);
        t.inflow -= flow.inner ? flow.heat : 0;
        t.diagonal += flow.inner ? flow.own : 0;
        stencil_add_outer(&t, flow.inner ? 0 : -flow.heat, flow.ground);
        if (task != HEAT_BALANCE)
            stencil_note_face(b, task, which, c, side, &flow, free, weights, &t);
    }
    const real exchange = stencil_read(exchange, HEAT_EXCHANGE, c), heating = stencil_read(heating, HEAT_HEATING, c);
    stencil_add_outer(&t, heating * stencil_of(HEAT_SAMPLES + HEAT_POWER) + (b->extra ? b->extra[c.n] : 0), 0);
    stencil_add_outer(&t, exchange * (stencil_read(ambient, HEAT_AMBIENT, c) - w.u), exchange / w.conducts);
    t.pulled += task == HEAT_BALANCE_ADJOINT ? exchange / w.conducts * b->change[c.n] : 0;
    row[1] = t.ground;
    if (task == HEAT_SENSE)
        t.largest[0] = (which == HEAT_POWER ? fabs(heating) : t.sum) * stencil_read(rate, HEAT_RATE, c);
    for (int n = 0; n < 2; n++)
        results[HEAT_SUMS + n] = stencil_most(results[HEAT_SUMS + n], t.largest[n]);
    if (task == HEAT_BALANCE || task == HEAT_BALANCE_ADJOINT)
        stencil_balance(b, task, c, w, t, row, results);
    if (task == HEAT_SLOPE && which == HEAT_U)
        return free ? 0 : b->first[c.n] + w.conducts * t.sum;
    return task == HEAT_GAIN ? t.gain : task == HEAT_SLOPE ? t.sum + stencil_own_slope(b, which, c, w.u) : t.sum;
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

/* Stores to one of the multigrid's vectors, which are of float32 if they are `narrow`. */
STENCIL_INLINE void stencil_carry(STENCIL_GLOBAL real *vector, bool narrow, stencil_long n, real value) {
    if (narrow)
        ((STENCIL_GLOBAL float *)vector)[n] = (float)value;
    else
        vector[n] = value;
}

STENCIL_KERNEL
stencil_heat_task(stencil_long task, stencil_long which, stencil_long narrow, stencil_heat_numbers numbers,
                  STENCIL_GLOBAL const stencil_heat_plan *plan, STENCIL_GLOBAL const real *values,
                  STENCIL_GLOBAL const stencil_kept *resistivity, STENCIL_GLOBAL const stencil_kept *rate,
                  STENCIL_GLOBAL const stencil_kept *heating, STENCIL_GLOBAL const stencil_byte *held,
                  STENCIL_GLOBAL const stencil_kept *resistivity_0, STENCIL_GLOBAL const stencil_kept *resistivity_1,
                  STENCIL_GLOBAL const stencil_byte *hollow, STENCIL_GLOBAL const stencil_kept *exchange,
                  STENCIL_GLOBAL const stencil_kept *ambient, STENCIL_GLOBAL const stencil_kept *latent,
                  STENCIL_GLOBAL const stencil_kept *surface, STENCIL_GLOBAL real *u, STENCIL_GLOBAL real *change,
                  STENCIL_GLOBAL const real *before, STENCIL_GLOBAL const real *first,
                  STENCIL_GLOBAL const real *second, STENCIL_GLOBAL const real *extra, STENCIL_GLOBAL float *weights,
                  STENCIL_GLOBAL real *residual, STENCIL_GLOBAL real *ground, STENCIL_GLOBAL real *results) {
    const stencil_body body = {plan,    values, resistivity, resistivity_0, resistivity_1, rate,   heating, exchange,
                               ambient, latent, surface,     held,          hollow,        before, first,   second,
                               extra,   u,      change,      &numbers};
    const stencil_body *b = &body;
    const unsigned row_length = (unsigned)plan->vector.size[2], rows = (unsigned)plan->vector.size[1];
    const stencil_share share = stencil_share_of(0, plan->vector.size[0] * rows * row_length);
    real own[HEAT_RESULTS] = {0, 0, 0, 0, 0, -INFINITY, -INFINITY};
    STENCIL_PLAIN STENCIL_EACH_NODE {
        const unsigned line = (unsigned)n / row_length;
        stencil_spot c = {line / rows, line % rows, (unsigned)n % row_length, 0};
        c.n = stencil_place(plan->vector, c);
        const bool solid = !stencil_is_void(b, c), free = solid && !stencil_is_held(b, c);
        real row[2] = {0, 0}, value = 0;
        if (task == HEAT_MOVE || task == HEAT_GUESS || task == HEAT_ENERGY) {
            value = stencil_tend(b, task, which, c, free, own);
        } else if (free || (solid && task >= HEAT_FLUX)) {
            value = stencil_survey(b, task, which, c, free, weights, row, own);
        } else if (task == HEAT_FLUX && which % 2) {
            value = stencil_void_flux(b, c, which);
        } else if (task == HEAT_SLOPE && which == HEAT_U) {
            value = first[c.n];
        }
        if (task == HEAT_BALANCE || task == HEAT_BALANCE_ADJOINT) {
            stencil_carry(residual, narrow, c.n, row[0] * stencil_of(HEAT_PER_RESIDUAL));
            stencil_carry(ground, narrow, c.n, free ? row[1] * stencil_of(HEAT_PER_WEIGHT) : -1);
        }
        if (task == HEAT_WEIGH && weights)
            stencil_carry(ground, true, c.n, row[1] * stencil_of(HEAT_PER_WEIGHT));
        if (task >= HEAT_GAIN || (task == HEAT_BALANCE && change))
            change[c.n] = task == HEAT_BALANCE ? 0 : value;
        own[0] += task >= HEAT_FLOW ? value : 0;
    }
    STENCIL_HAND_IN(own, HEAT_RESULTS, HEAT_SUMS, results);
}
