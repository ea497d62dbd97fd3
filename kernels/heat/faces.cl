/* The heat through a cell's faces, and its derivatives. Reals are the device's widest. The host defines
 * stencil_kept as the type of the model's arrays. */

typedef struct {
    real at[HEAT_NUMBERS];
} stencil_heat_numbers;

typedef struct {
    STENCIL_GLOBAL const stencil_heat_plan *plan;
    STENCIL_GLOBAL const real *values;
    STENCIL_GLOBAL const stencil_kept *resistivity, *resistivity_0, *resistivity_1, *rate, *heating, *exchange,
        *ambient, *latent, *surface;
    STENCIL_GLOBAL const stencil_byte *held, *hollow;
    STENCIL_GLOBAL const real *before, *first, *second, *extra;
    STENCIL_GLOBAL real *u, *change, *residual, *ground;
    STENCIL_GLOBAL unsigned short *kinds;
    STENCIL_GLOBAL float *weights;
    const stencil_heat_numbers *numbers;
    bool narrow; /* Whether the residual and the ground are of float32. */
} stencil_body;

typedef struct {
    stencil_long i, j, k, n;
} stencil_spot;

#define stencil_rows ((int)b->plan->rows)
#define stencil_knot(row, column) b->values[(row)*STENCIL_COLUMNS + (column)]
#define stencil_of(n) b->numbers->at[n]
#define stencil_place(layout, c) \
    ((layout).origin + (c).i * (layout).pitch[0] + (c).j * (layout).pitch[1] + (c).k * (layout).pitch[2])
#define stencil_read(member, array, c) (b->member ? (real)b->member[stencil_place(b->plan->arrays[array], c)] : 0)
#define stencil_has_axis(axis) ((axis) == 2 || (axis) < b->plan->ndim - 1)

STENCIL_INLINE stencil_spot stencil_beside(const stencil_body *b, stencil_spot c, int side) {
    const int axis = side / 2, step = side % 2 ? 1 : -1;
    c.i += axis == 0 ? step : 0, c.j += axis == 1 ? step : 0, c.k += axis == 2 ? step : 0;
    c.n += step * b->plan->vector.pitch[axis];
    return c;
}

STENCIL_INLINE bool stencil_is_void(const stencil_body *b, stencil_spot c) {
    return stencil_read(hollow, HEAT_HOLLOW, c) != 0;
}

STENCIL_INLINE bool stencil_is_held(const stencil_body *b, stencil_spot c) {
    STENCIL_GLOBAL const stencil_cells *live = &b->plan->live;
    return stencil_read(held, HEAT_MASK, c) != 0 || c.i < live->begin[0] || c.i >= live->end[0] ||
           c.j < live->begin[1] || c.j >= live->end[1] || c.k < live->begin[2] || c.k >= live->end[2];
}

STENCIL_INLINE bool stencil_at_end(const stencil_body *b, stencil_spot c, int side) {
    return (side < 2 ? c.i : side < 4 ? c.j : c.k) == (side % 2 ? b->plan->vector.size[side / 2] - 1 : 0);
}

#define stencil_at_grids_end(b, side) ((b)->plan->outer >> (side)&1)

/* The array that has the resistivity along an axis. */
STENCIL_INLINE int stencil_resisting(const stencil_body *b, int axis) {
    return axis == 0 && b->resistivity_0   ? HEAT_RESISTIVITY_0
           : axis == 1 && b->resistivity_1 ? HEAT_RESISTIVITY_1
                                           : HEAT_RESISTIVITY;
}

STENCIL_INLINE STENCIL_GLOBAL const stencil_kept *stencil_resistivities(const stencil_body *b, int axis) {
    const int array = stencil_resisting(b, axis);
    return array == HEAT_RESISTIVITY_0   ? b->resistivity_0
           : array == HEAT_RESISTIVITY_1 ? b->resistivity_1
                                         : b->resistivity;
}

STENCIL_INLINE real stencil_resistivity(const stencil_body *b, stencil_spot c, int axis) {
    return stencil_resistivities(b, axis)[stencil_place(b->plan->arrays[stencil_resisting(b, axis)], c)];
}

/* A temperature, with the conductivity's curve there. */
typedef struct {
    real u, potential, conducts, slope;
} stencil_warmth;

STENCIL_INLINE stencil_warmth stencil_look_up(const stencil_body *b, real u) {
    stencil_warmth found = {u, u, 1, 0};
    if (stencil_rows) {
        STENCIL_ROW_OF(row, u)
        found.potential = stencil_potential(row, u);
        found.conducts = stencil_conducts(row, u);
        found.slope = stencil_knot(row, STENCIL_CONDUCTS_SLOPE);
    }
    return found;
}

typedef struct {
    real heat;            /* That leaves the cell. */
    real own, other;      /* Its derivatives by the cell's potential, and by minus the neighbour's. */
    real ground;          /* The first, kept positive, unless the neighbour is in the body. */
    real by_conductivity; /* The cell's own, across the face. */
    real driven;          /* The size of its derivative by the sample of `series`. */
    int series;
    bool inner; /* Whether the neighbour is in the body. */
} stencil_flow;

STENCIL_INLINE void stencil_cross_surface(const stencil_body *b, stencil_warmth w, int axis, real resistivity,
                                          const real *terms, stencil_flow *flow) {
    const real spacing = stencil_of(HEAT_SPACINGS + axis), share = stencil_of(HEAT_AREA) / spacing;
    const real behind = stencil_finite_resistance(spacing / 2 * resistivity / w.conducts);
    const real given = terms[2] + terms[3] * stencil_of(HEAT_SAMPLES + flow->series);
    const real wall = terms[1] > 0 ? stencil_surface_wall(w.u, behind, terms[0], terms[1], given) : w.u;
    const real loss = stencil_surface_loss(w.u, wall, behind, terms[0], terms[1], given);
    /* Radiation has no slope at 0 K, from which Newton's method could then not start. */
    const real slope = stencil_surface_slope(fabs(wall) > 1 ? wall : 1, terms[0], terms[1]);
    const real through = share * slope / (1 + slope * behind), bend = 1 + loss * behind * w.slope / w.conducts;
    const bool conducts = resistivity < INFINITY;
    flow->heat = conducts || slope == 0 ? share * loss : 0;
    flow->own = conducts ? through * bend / w.conducts : 0;
    flow->ground = conducts ? through * (bend > (real)0.25 ? bend : (real)0.25) / w.conducts : 0;
    flow->by_conductivity = conducts ? through * loss * behind * resistivity : 0;
    flow->driven = share * fabs(terms[3]) / (1 + slope * behind);
}

STENCIL_INLINE void stencil_cross_wall(const stencil_body *b, stencil_warmth w, int axis, real resistivity,
                                       STENCIL_GLOBAL const real *pair, stencil_flow *flow) {
    const real aspect = stencil_of(HEAT_ASPECTS + axis), weight = aspect / resistivity;
    const real fall = (1 - pair[0]) * w.u - pair[1] * stencil_of(HEAT_SAMPLES + flow->series);
    const stencil_warmth ghost = stencil_look_up(b, w.u - fall);
    /* A small fall would be lost in the difference of two potentials. */
    const real drop = ghost.slope == w.slope && fabs(fall) < (real)1e-4 * fabs(w.u)
                          ? fall * (w.conducts + ghost.conducts) / 2
                      : stencil_rows ? w.potential - ghost.potential
                                     : fall;
    flow->heat = weight * drop;
    flow->own = weight * (1 - pair[0] * ghost.conducts / w.conducts);
    flow->ground = pair[0] < 0 ? flow->own : weight * (1 - pair[0]);
    flow->by_conductivity = aspect * drop;
    flow->driven = weight * ghost.conducts * fabs(pair[1]);
}

STENCIL_INLINE void stencil_void_terms(const stencil_body *b, stencil_spot c, real *terms) {
    STENCIL_GLOBAL const stencil_layout *layout = &b->plan->arrays[HEAT_SURFACE];
    for (int n = 0; n < 4; n++)
        terms[n] = b->surface[stencil_place(*layout, c) + n * layout->length];
}

/* The cell must not be void. */
STENCIL_INLINE stencil_flow stencil_cross(const stencil_body *b, stencil_spot c, stencil_warmth w, int side) {
    const int axis = side / 2, wall = stencil_at_end(b, c, side) ? (int)b->plan->walls[side] : HEAT_NO_WALL;
    const stencil_spot next = stencil_beside(b, c, side);
    const real resistivity = stencil_resistivity(b, c, axis);
    stencil_flow flow = {0};
    flow.series = wall ? side : HEAT_SWING;
    if (wall == HEAT_GHOST_WALL) {
        stencil_cross_wall(b, w, axis, resistivity, b->values + stencil_place(b->plan->sides[side], c), &flow);
    } else if (wall || stencil_is_void(b, next)) {
        real terms[4];
        for (int n = 0; n < 4 && wall; n++)
            terms[n] = b->values[stencil_place(b->plan->sides[side], c) + n];
        if (!wall)
            stencil_void_terms(b, next, terms);
        stencil_cross_surface(b, w, axis, resistivity, terms, &flow);
    } else {
        const real others = stencil_resistivity(b, next, axis), twice = 2 * stencil_of(HEAT_ASPECTS + axis);
        const real drop = w.potential - stencil_look_up(b, b->u[next.n]).potential, per = 1 / (resistivity + others);
        const real share = resistivity < INFINITY ? resistivity * per : others < INFINITY ? 1 : 0;
        flow.own = flow.other = twice * per;
        flow.heat = flow.own * drop;
        flow.inner = !stencil_is_held(b, next);
        flow.ground = flow.inner ? 0 : flow.own;
        flow.by_conductivity = twice * drop * share * share;
    }
    return flow;
}

/* The latent heat over the cell's own capacity. */
STENCIL_INLINE real stencil_melting(const stencil_body *b, stencil_spot c) {
    if (!b->latent)
        return 0;
    return stencil_read(latent, HEAT_LATENT, c) * stencil_read(rate, HEAT_RATE, c) * stencil_of(HEAT_AREA) /
           stencil_of(HEAT_DT);
}

/* The energy, or else its `slope`, over the cell's own capacity. */
STENCIL_INLINE real stencil_energy_of(const stencil_body *b, real u, real melting, bool slope) {
    if (!stencil_rows)
        return slope ? 1 : u;
    STENCIL_ROW_OF(row, u)
    return slope ? stencil_holds(row, u, melting) : stencil_energy(row, u, melting);
}
