/* Lattice Boltzmann with two relaxation times. fluid/lattice.h has the lattice, what `f` holds, and the variants. `lag`
 * is the relaxation time less a half, and `eddy` is 18 times the square of Smagorinsky's constant. Each side holds what
 * it adds to the links that cross it, or one zero if it is a resting wall. lib/physics/fluid/fluid.h lists the numbers.
 *
 * Curved walls have a `distance` and a `slack`. With a `temperature`, the reference is this update's own number, and
 * `flux` gets what fluid_heat.cl needs. */
#define kind_ahead(link) kind(stencil_ahead(link))

real arrived[STENCIL_LINKS], u[3];
STENCIL_ARRIVE(arrived, stencil_sides_from(STENCIL_VARIANT, STENCIL_SLIPS))

const real rested = arrived[0], density = stencil_moments(arrived, u);
#if defined(force) || defined(buoyancy)
#define pushed
/* Guo's forcing: the velocity is that of the middle of the step. */
real push[3] = {-0.0, -0.0, -0.0};
for (int outer = 0; outer < STENCIL_NDIM; outer++) {
    const int n = stencil_inner_axis(outer);
#ifdef force
    push[n] = force(outer, 0, 0, 0);
#endif
#ifdef buoyancy
    push[n] = stencil_mad(buoyancy(outer, 0, 0, 0), temperature - own_number, push[n]);
#endif
    u[n] = stencil_mad(0.5f, push[n], u[n]);
}
#endif
const real base = stencil_mad(-1.5f, stencil_dot(u, u), density);

#if STENCIL_VARIANT & STENCIL_PINCHES
/* In place, a pinched link cannot be sent back, since its memory is the other cell's next. What would leave along it
 * comes back on its two straight parts instead, which keeps its mass and momentum. Here it is split from them again, as
 * the amount that this step will send if the flow is steady. */
bool pinched[STENCIL_LINKS] = {false};
if (guarded) {
    const real even = stencil_even_rate(lag), odd = stencil_odd_rate(lag);
    const real kept = 1 - 0.5f * (even + odd), gain = 1 / (1 - 0.5f * (odd - even));
    real moved[STENCIL_LINKS];
    for (int link = 5; link < STENCIL_LINKS; link++)
        pinched[link] =
            !stencil_link_is_straight(link) && (kind != STENCIL_CELL_SOLID) & (kind_ahead(link) < STENCIL_CELL_SOLID) &
                                                   (kind_ahead(stencil_first_part(link)) == STENCIL_CELL_SOLID) &
                                                   (kind_ahead(stencil_second_part(link)) == STENCIL_CELL_SOLID);
    for (int link = 5; link < STENCIL_LINKS; link++) {
        const real speed = stencil_project(link, u), mean = stencil_even_equilibrium(link, base, speed);
        real sent = stencil_mad(kept, stencil_pick(pinched[stencil_opposite(link)], mean, arrived[link]),
                                stencil_mad(3 * stencil_weight(link) * odd, speed, even * mean));
#ifdef pushed
        sent = stencil_mad((1 - 0.5f * odd) * (3 * stencil_weight(link)), stencil_project(link, push), sent);
#endif
        moved[link] = stencil_mad(sent, gain, -arrived[stencil_opposite(link)]);
    }
    for (int link = 5; link < STENCIL_LINKS; link++)
        stencil_shift_link(arrived, stencil_opposite(link), pinched[link], moved[link]);
}
#endif

/* Of each link and its opposite. */
real sums[STENCIL_LINKS / 2], speeds[STENCIL_LINKS / 2];
for (int link = 1; link < STENCIL_LINKS; link += 2) {
    sums[link / 2] = arrived[link] + arrived[link + 1];
    speeds[link / 2] = stencil_project(link, u);
}

real even_lag = lag;
#ifdef eddy
even_lag = stencil_eddy_lag(lag, eddy, base, sums, speeds);
#endif

#if STENCIL_VARIANT & STENCIL_OUTFLOWS
#define is_open(side) \
    (STENCIL_VARIANT >> (side)&1 && kind_ahead(stencil_link_on((side) / 2, (side) % 2)) == STENCIL_CELL_OUTFLOW)
const int openings = guarded ? is_open(0) + is_open(1) + is_open(2) + is_open(3) + is_open(4) + is_open(5) : 0;
const bool by_outflow = stencil_rare(openings > 0);
/* Viscosity damps what an outflow stirs up, as far as a cell's Reynolds number of 15, which is this speed. Cells that
 * go faster there are made thicker. */
const real damped = 5 * lag;
if (by_outflow)
    even_lag = stencil_pick(openings > 0, stencil_larger(1.375f * (stencil_fastest(u) - damped), even_lag), even_lag);
#endif
const real even = stencil_even_rate(even_lag), odd = stencil_odd_rate(even_lag);
#if STENCIL_HALF
const real dither = stencil_dither(step_number, density, u);
#endif

/* The resting link takes what the others leave, so the rounding of the weights makes no mass. */
real means[2] = {-0.0, -0.0}, eased[STENCIL_LINKS / 2];
for (int link = 1; link < STENCIL_LINKS; link += 2) {
    const real speed = speeds[link / 2], weight = stencil_weight(link);
    real mean = even * weight * base;
#if STENCIL_HALF
    mean = stencil_mad(stencil_dither_share(link), dither, mean);
#endif
    mean = stencil_mad(0.5f - 0.5f * even, sums[link / 2], mean);
    mean = stencil_mad(4.5f * weight * even * speed, speed, mean);
    real apart = stencil_mad(3 * weight * odd, speed, (0.5f - 0.5f * odd) * (arrived[link] - arrived[link + 1]));
#ifdef pushed
    const real along = stencil_project(link, push);
    mean = stencil_mad((1 - 0.5f * even) * (3 * weight), stencil_mad(3 * speed, along, -stencil_dot(u, push)), mean);
    apart = stencil_mad((1 - 0.5f * odd) * (3 * weight), along, apart);
#endif
    f_next[link] = mean + apart;
    f_next[link + 1] = mean - apart;
    means[link / 2 % 2] += mean;
    eased[link / 2] = stencil_mad(-0.5f, sums[link / 2], mean);
}
f_next[0] = stencil_mad(-2, means[0] + means[1], density);

#ifdef flux
/* What leaves along a link, less what comes in, is the mass that crosses it. For each face, this adds up the cell's
 * half of that, and the cell beyond has the other. Half of a diagonal link goes round by each of its two faces. For the
 * two faces of an axis, that makes what the collision has done to the stress along it, and the velocity. */
for (int outer = 0; outer < STENCIL_NDIM; outer++) {
    const int n = stencil_inner_axis(outer);
    real stretched = -0.0;
    for (int link = 1; link < STENCIL_LINKS; link += 2)
        if (stencil_link_along(link, n))
            stretched += eased[link / 2];
    flux_next[2 * outer] = stencil_mad(-0.5f, u[n], 0.5f * stretched);
    flux_next[2 * outer + 1] = stencil_mad(0.5f, u[n], 0.5f * stretched);
}

/* A link that a wall sends back carries nothing, and one that a solid cell bars on one way takes the other. What
 * crosses an open side is this cell's alone. */
#define face_of(straight) \
    (2 * (stencil_link_axis(straight) == 2 ? STENCIL_NDIM - 1 : stencil_link_axis(straight)) + (straight) % 2)
if (guarded) {
    real opens[STENCIL_LINKS], solids[STENCIL_LINKS], more[2 * STENCIL_NDIM];
    for (int link = 1; link < STENCIL_LINKS; link++) {
        opens[link] = stencil_pick(stencil_kind_is_open(kind_ahead(link)), 1, 0);
        solids[link] = stencil_pick(kind_ahead(link) == STENCIL_CELL_SOLID, 1, 0);
        if (stencil_link_is_straight(link))
            more[face_of(link)] = opens[link] * (f_next[link] - arrived[stencil_opposite(link)]);
    }
    for (int n = 10; n < 2 * STENCIL_LINKS; n++) {
        const int link = n / 2, first = stencil_first_part(link), second = stencil_second_part(link);
        const int own = n % 2 ? first : second, other = n % 2 ? second : first;
        if (!stencil_link_is_straight(link))
            more[face_of(own)] = stencil_mad(
                stencil_pick(solids[link] != 0, -1, stencil_larger(opens[own], solids[other]) - opens[other]),
                f_next[link] - arrived[stencil_opposite(link)], more[face_of(own)]);
    }
    for (int link = 1; link < STENCIL_LINKS; link++) {
        const bool closed =
            (kind == STENCIL_CELL_SOLID) | ((kind_ahead(link) >= STENCIL_CELL_SOLID) & (opens[link] == 0));
        if (stencil_link_is_straight(link))
            flux_next[face_of(link)] =
                stencil_pick(closed, 0, stencil_mad(0.5f, more[face_of(link)], flux_next[face_of(link)]));
    }
}
#endif

if (guarded) {
    real leaving[STENCIL_LINKS], terms[STENCIL_LINKS];
    for (int link = 0; link < STENCIL_LINKS; link++)
        leaving[link] = f_next[link];
#if STENCIL_VARIANT & STENCIL_PINCHES
    for (int link = 5; link < STENCIL_LINKS; link++)
        stencil_shift_link(leaving, link, pinched[link], -f_next[link]);
#endif

#ifdef distance
        /* The links that a curved wall cuts bring a cell mass, which mostly stands for the flow along the wall through
         * the cut cells. To take it all back would cost an order of accuracy. So a cell keeps as much as its neighbours
         * give up, down the differences in `slack`, and that grows until they match. The resting link pays for the
         * rest. */
#define is_near(distance) (((distance) >= 0) & ((distance) < STENCIL_NEAR))
    if (scarce) {
        real excess = -0.0;
        for (int link = 1; link < STENCIL_LINKS; link++) {
            const real beyond = distance(stencil_ahead(link));
            const real more = stencil_rebound(link, arrived, f_next, distance, beyond, lag) - f_next[link];
            leaving[link] = stencil_pick(beyond < 0, leaving[link] + more, leaving[link]);
            excess = stencil_pick(beyond < 0, excess + more, excess);
            if (!stencil_link_is_straight(link))
                continue;
            const bool shared = is_near(distance) & is_near(beyond);
            const real given = slack(stencil_ahead(link)) - slack;
            excess = stencil_pick(shared, excess + given, excess);
#ifdef flux
            flux_next[face_of(link)] = stencil_mad(stencil_pick(shared, 0.5f, 0), given, flux_next[face_of(link)]);
#endif
        }
        leaving[0] = stencil_pick(excess != 0, leaving[0] - excess, leaving[0]);
        slack_next = stencil_pick(is_near(distance), stencil_mad(0.125f, excess, (1 - 0x1p-12f) * slack), 0);
    }
#endif

    /* What leaves through a side is changed now into what the side will send back. */
#define cross(side, number, beyond) \
    if (side##_varies && stencil_link_leads(link, number / 2, number % 2)) { \
        const int before = stencil_popcount(stencil_links_towards(number / 2, number % 2) & ((1 << link) - 1)); \
        real *sum = STENCIL_VARIANT >> number & 1 ? &terms[link] : &leaving[link]; \
        *sum = stencil_pick((beyond) >= STENCIL_CELL_OUTFLOW, \
                            stencil_mad(side(before, 0, 0, 0), stencil_number(number), *sum), *sum); \
    }
    for (int link = 1; link < STENCIL_LINKS; link++) {
        terms[link] = -0.0;
        cross(low_0, 0, kind(-1, 0, 0));
        cross(high_0, 1, kind(1, 0, 0));
        cross(low_1, 2, kind(0, -1, 0));
        cross(high_1, 3, kind(0, 1, 0));
        cross(low_2, 4, kind(0, 0, -1));
        cross(high_2, 5, kind(0, 0, 1));
#if stencil_sides_from(STENCIL_VARIANT, STENCIL_DRAINS)
        /* A momentum that alternates from step to step would be carried to a drain and pile up, so it is evened. */
        if (stencil_link_crosses(link, stencil_sides_from(STENCIL_VARIANT, STENCIL_DRAINS)))
            leaving[link] = stencil_pick(kind_ahead(link) == STENCIL_CELL_INFLOW,
                                         0.5f * (leaving[link] + arrived[stencil_opposite(link)]), leaving[link]);
#endif
    }

#if STENCIL_VARIANT & STENCIL_OUTFLOWS
    /* An outflow sends back what it sent the step before, which makes the links its memory, and moves that a part of
     * the way to a flow that is developed and at its pressure. `misses` is the whole way. */
    if (by_outflow) {
        const real outsides[] = {stencil_number(6), stencil_number(7),  stencil_number(8),
                                 stencil_number(9), stencil_number(10), stencil_number(11)};
        const real lows[] = {stencil_number(13), stencil_number(14), stencil_number(15),
                             stencil_number(19), stencil_number(20), stencil_number(21)};
        const real highs[] = {stencil_number(16), stencil_number(17), stencil_number(18),
                              stencil_number(22), stencil_number(23), stencil_number(24)};
        real stray[3], stresses[STENCIL_LINKS], drops[STENCIL_LINKS], misses[STENCIL_LINKS];
        for (int n = 0; n < 3; n++) {
            const bool fed = STENCIL_VARIANT & STENCIL_FED;
            stray[n] = u[n] - stencil_within(u[n], fed ? lows[n] : stencil_smaller(lows[n], lows[3 + n]),
                                             fed ? highs[n] : stencil_larger(highs[n], highs[3 + n]));
        }
        stresses[0] = stencil_mad(-stencil_weight(0), base, arrived[0]);
        for (int link = 1; link < STENCIL_LINKS; link += 2) {
            stresses[link] = stresses[link + 1] =
                stencil_mad(0.5f, sums[link / 2], -stencil_even_equilibrium(link, base, speeds[link / 2]));
            drops[link] = 0.5f * ((arrived[link] - arrived[link + 1]) - (f_next[link] - f_next[link + 1]));
            drops[link + 1] = -drops[link];
        }
        real missed = -0.0, weights = -0.0, flux = -0.0, stretch = -0.0;
        for (int link = 1; link < STENCIL_LINKS; link++) {
            if (!stencil_link_crosses(link, STENCIL_VARIANT))
                continue;
            real miss = 0;
            for (int side = 0; side < 6; side++)
                if (stencil_link_crosses(link, STENCIL_VARIANT & 1 << side))
                    miss = stencil_pick(is_open(side),
                                        stencil_outflow_miss(link, side, outsides[side] - density, u, stray, damped,
                                                             even, stresses, drops),
                                        miss);
            /* Where outflows meet, nothing else would settle the velocity along each. */
            misses[link] = terms[link] + stencil_pick(openings > 1, miss - stresses[link], miss);
            const bool open = kind_ahead(link) == STENCIL_CELL_OUTFLOW;
            missed = stencil_pick(open, missed + misses[link], missed);
            weights = stencil_pick(open, weights + stencil_weight(link), weights);
            flux = stencil_pick(open, stencil_mad(stencil_weight(link), stencil_project(link, u), flux), flux);
            stretch = stencil_pick(open, stretch + stresses[link], stretch);
        }

        /* The links' sum is the sound that comes in, so it moves only slowly. With that sum fixed, the outflow would be
         * stiffer than the fluid, so it also yields to the density, whose change the resting link shows. An eddy is no
         * sound: the sum may move as fast as is needed for the stream to carry out the divergence along the side. */
        const real share = 1 / stencil_pick(openings > 0, weights, 1);
        const real spread = even * stencil_mad(2 / stencil_weight(0) * weights, stresses[0], stretch);
        const real carried = stencil_within(-2 * stencil_larger(flux, 0) * share * spread,
                                            stencil_smaller(0.1875f * missed, 0), stencil_larger(0.1875f * missed, 0));
        const real common = stencil_mad(stencil_mad(stencil_number(12) - STENCIL_FOLLOWS, missed, carried), share,
                                        -0.40625f / stencil_weight(0) * (leaving[0] - rested));
        for (int link = 1; link < STENCIL_LINKS; link++) {
            if (!stencil_link_crosses(link, STENCIL_VARIANT))
                continue;
            real change = stencil_mad(STENCIL_FOLLOWS, misses[link], stencil_weight(link) * common);
#if STENCIL_HALF
            change = stencil_mad(stencil_dither_share(link), dither, change);
#endif
            leaving[link] = stencil_pick(kind_ahead(link) == STENCIL_CELL_OUTFLOW,
                                         arrived[stencil_opposite(link)] + change, leaving[link]);
        }
    }
#endif

    for (int link = 0; link < STENCIL_LINKS; link++)
        f_next[link] =
            stencil_pick(kind == STENCIL_CELL_SOLID, link ? arrived[stencil_opposite(link)] : 0, leaving[link]);
}
