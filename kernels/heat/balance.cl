/* The tasks that a solve repeats. They take the kinds of the cells as HEAT_WEIGH has left them. */

/* What comes into a cell. */
typedef struct {
    real inflow, gain; /* From the body, and from outside it. */
    real gross;        /* The sum of the sizes of the latter's parts. */
    real ground, diagonal;
} stencil_tally;

STENCIL_INLINE real stencil_most(real kept, real value) { return value > kept || value != value ? value : kept; }

STENCIL_INLINE void stencil_add_outer(stencil_tally *t, real heat, real ground) {
    t->gain += heat;
    t->gross += fabs(heat);
    t->ground += ground;
}

STENCIL_INLINE void stencil_add_sources(const stencil_body *b, stencil_spot c, stencil_warmth w, stencil_tally *t) {
    const real heating = stencil_read(heating, HEAT_HEATING, c) * stencil_of(HEAT_SAMPLES + HEAT_POWER);
    stencil_add_outer(t, heating + (b->extra ? b->extra[c.n] : 0), 0);
    if (b->exchange) {
        const real exchange = stencil_read(exchange, HEAT_EXCHANGE, c);
        stencil_add_outer(t, exchange * (stencil_read(ambient, HEAT_AMBIENT, c) - w.u), exchange / w.conducts);
    }
}

/* Faces within the body are most of them, and need far less than stencil_cross works out. */
STENCIL_INLINE void stencil_add_faces(const stencil_body *b, stencil_spot c, stencil_warmth w, int kind,
                                      stencil_tally *t) {
    STENCIL_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        STENCIL_GLOBAL const stencil_layout *layout = &b->plan->arrays[stencil_resisting(b, axis)];
        STENCIL_GLOBAL const stencil_kept *own = stencil_resistivities(b, axis) + stencil_place(*layout, c);
        STENCIL_UNROLLED
        for (int step = -1; step <= 1; step += 2)
            if (kind >> (2 * axis + (step > 0)) & 1) {
                const real weight =
                    2 * stencil_of(HEAT_ASPECTS + axis) / ((real)*own + own[step * layout->pitch[axis]]);
                const real other = stencil_look_up(b, b->u[c.n + step * b->plan->vector.pitch[axis]]).potential;
                t->inflow += weight * (other - w.potential);
                t->diagonal += weight;
            }
    }
    STENCIL_PLAIN
    for (int side = 0; kind >> (HEAT_OUTER_FACES + side); side++)
        if (kind >> (HEAT_OUTER_FACES + side) & 1) {
            const stencil_flow flow = stencil_cross(b, c, w, side);
            stencil_add_outer(t, -flow.heat, flow.ground);
        }
}

/* Stores to one of the multigrid's vectors, which are of float32 if they are `narrow`. */
STENCIL_INLINE void stencil_carry(STENCIL_GLOBAL real *vector, bool narrow, stencil_long n, real value) {
    if (narrow)
        ((STENCIL_GLOBAL float *)vector)[n] = (float)value;
    else
        vector[n] = value;
}

/* `sizes` are those that HEAT_BALANCE sums, the residual first. */
STENCIL_INLINE void stencil_hand_over(const stencil_body *b, stencil_spot c, const real *sizes, real *results) {
    stencil_carry(b->residual, b->narrow, c.n, sizes[0] * stencil_of(HEAT_PER_RESIDUAL));
    STENCIL_UNROLLED
    for (int n = 0; n < HEAT_SUMS; n++) {
        const real scaled = sizes[n] * stencil_of(HEAT_PER_RESIDUAL);
        results[n] += scaled * scaled;
    }
}

STENCIL_INLINE void stencil_balance(const stencil_body *b, stencil_spot c, int kind, real *results) {
    const stencil_warmth w = stencil_look_up(b, b->u[c.n]);
    const bool flows = stencil_of(HEAT_FLOWS) != 0;
    stencil_tally t = {0};
    real stored = 0, mass = 0;
    if (flows) {
        stencil_add_faces(b, c, w, kind, &t);
        stencil_add_sources(b, c, w, &t);
    }
    if (stencil_of(HEAT_MASS) > 0) {
        const real capacity = stencil_of(HEAT_MASS) * stencil_of(HEAT_DT) / stencil_read(rate, HEAT_RATE, c);
        const real melting = stencil_melting(b, c), before = stencil_energy_of(b, b->before[c.n], melting, false);
        stored = stencil_of(HEAT_WEIGHTS) * (stencil_energy_of(b, w.u, melting, false) - before);
        STENCIL_PLAIN
        for (int n = 1; n < 3 && stencil_of(HEAT_WEIGHTS + n) != 0; n++)
            stored += stencil_of(HEAT_WEIGHTS + n) *
                      (stencil_energy_of(b, (n == 1 ? b->first : b->second)[c.n], melting, false) - before);
        stored *= capacity;
        mass = stencil_rows ? capacity * stencil_energy_of(b, w.u, melting, true) / w.conducts : capacity;
    }
    const real size = fabs(w.conducts * w.u) + (stencil_rows ? fabs(w.potential) : 0);
    const real sizes[] = {t.inflow + t.gain - stored, t.gain + t.ground * w.conducts * w.u, t.gross,
                          (t.diagonal + t.ground + mass) * size};
    stencil_hand_over(b, c, sizes, results);
    if (flows)
        stencil_carry(b->ground, b->narrow, c.n, (t.ground + mass) * stencil_of(HEAT_PER_WEIGHT));
    if (b->change)
        b->change[c.n] = 0;
}

/* A step of Newton's method may follow the potential or the energy. The shorter stays closer to its line, where a cell
 * starts or ends melting. Returns how far the cell may still have to go. */
STENCIL_INLINE real stencil_move(const stencil_body *b, stencil_spot c, stencil_warmth w) {
    const real rise = stencil_of(HEAT_DAMPING) * b->change[c.n], step = stencil_rows ? rise / w.conducts : rise;
    if (rise == 0)
        return stencil_rows ? fabs(b->change[c.n]) / w.conducts : fabs(b->change[c.n]);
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

/* Each of a work-item's cells. Divisions would take longer than some tasks do. */
#define STENCIL_EACH_SPOT \
    STENCIL_PLAIN \
    for (stencil_long n = share.first; n < share.end; n += share.stride, c = stencil_next_spot(b, c, n, share.stride))

STENCIL_INLINE stencil_spot stencil_spot_of(const stencil_body *b, stencil_long n) {
    const unsigned length = (unsigned)b->plan->vector.size[2], rows = (unsigned)b->plan->vector.size[1];
    const unsigned line = (unsigned)n / length;
    stencil_spot c = {line / rows, line % rows, (unsigned)n % length, 0};
    c.n = stencil_place(b->plan->vector, c);
    return c;
}

STENCIL_INLINE stencil_spot stencil_next_spot(const stencil_body *b, stencil_spot c, stencil_long n,
                                              stencil_long stride) {
    c.k += stride, c.n += stride;
    return c.k < b->plan->vector.size[2] ? c : stencil_spot_of(b, n);
}

STENCIL_INLINE void stencil_repeat(const stencil_body *b, int task, stencil_share share, real *results) {
    stencil_spot c = stencil_spot_of(b, share.first);
    if (task == HEAT_BALANCE) {
        STENCIL_EACH_SPOT {
            if (b->kinds[c.n])
                stencil_balance(b, c, b->kinds[c.n], results);
        }
    } else if (task == HEAT_MOVE) {
        STENCIL_EACH_SPOT {
            if (!b->kinds[c.n])
                continue;
            results[HEAT_SUMS] = stencil_most(results[HEAT_SUMS], stencil_move(b, c, stencil_look_up(b, b->u[c.n])));
            results[HEAT_SUMS + 1] = stencil_most(results[HEAT_SUMS + 1], b->u[c.n]);
            results[HEAT_SUMS + 2] = stencil_most(results[HEAT_SUMS + 2], -b->u[c.n]);
        }
    } else {
        const real first = stencil_of(HEAT_WEIGHTS + 1), second = stencil_of(HEAT_WEIGHTS + 2);
        share = stencil_share_of(0, b->plan->vector.length);
        STENCIL_EACH_LANE {
            const real before = b->before[n], by_first = first * (b->first[n] - before),
                       by_second = second * (b->second[n] - before);
            b->u[n] = before + (first != 0 ? by_first : 0) + (second != 0 ? by_second : 0);
        }
    }
}
