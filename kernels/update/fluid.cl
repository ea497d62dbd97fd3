/* Lattice Boltzmann with two relaxation times. fluid/lattice.h has the lattice, and what `f` holds. `lag` is the
 * relaxation time less a half, and `eddy` is 18 times the square of Smagorinsky's constant. Each side holds what it
 * adds to the links that cross it, or one zero if it is a resting wall. STENCIL_VARIANT says whether any is an outflow.
 */
real arrived[STENCIL_LINKS], u[3];
arrived[0] = f(0, 0, 0, 0);
STENCIL_UNROLLED
for (int link = 1; link < STENCIL_LINKS; link++)
    arrived[link] = stencil_call(f, link, stencil_behind(link));
if (stencil_guarded) {
    STENCIL_UNROLLED
    for (int link = 1; link < STENCIL_LINKS; link++) {
        const bool blocked =
            stencil_call(kind, stencil_behind(link)) >= STENCIL_CELL_SOLID && kind(0, 0, 0) != STENCIL_CELL_SOLID;
        if (blocked || STENCIL_SPECULATES)
            arrived[link] = stencil_pick(blocked, f(stencil_opposite(link), 0, 0, 0), arrived[link]);
    }
}

const real density = stencil_moments(arrived, u);
#ifdef force
/* Guo's forcing: the velocity is that of the middle of the step. */
const real push[3] = {force(0, 0, 0, 0), STENCIL_NDIM == 3 ? force(1, 0, 0, 0) : 0, force(STENCIL_NDIM - 1, 0, 0, 0)};
STENCIL_UNROLLED
for (int n = 0; n < 3; n++)
    u[n] = stencil_mad(0.5f, push[n], u[n]);
#endif
const real base = stencil_mad(-1.5f, stencil_dot(u, u), density);

/* Of each link and its opposite. */
real sums[STENCIL_LINKS / 2], speeds[STENCIL_LINKS / 2];
STENCIL_UNROLLED
for (int link = 1; link < STENCIL_LINKS; link += 2) {
    sums[link / 2] = arrived[link] + arrived[link + 1];
    speeds[link / 2] = stencil_project(link, u);
}

real even_lag = lag(0, 0, 0);
#ifdef eddy
/* The stress gives the rate of strain, which depends on the relaxation time in turn: that makes a quadratic. */
real stress_squared = -(real)0;
STENCIL_UNROLLED
for (int n = 0; n < 9; n++) {
    real stress = -(real)0;
    STENCIL_UNROLLED
    for (int link = 1; link < STENCIL_LINKS; link += 2)
        stress =
            stencil_add_signed(stress, stencil_link_along(link, n / 3) * stencil_link_along(link, n % 3),
                               stencil_mad(2, stencil_even_equilibrium(link, base, speeds[link / 2]), -sums[link / 2]));
    if (n / 3 <= n % 3 && (STENCIL_NDIM == 3 || (n / 3 != 1 && n % 3 != 1)))
        stress_squared = stencil_mad(n / 3 == n % 3 ? 2 * stress : 4 * stress, stress, stress_squared);
}
const real time = even_lag + 0.5f, strain = eddy(0, 0, 0) * stencil_driver(sqrt)(stress_squared);
even_lag += strain / (2 * (time + stencil_driver(sqrt)(stencil_mad(time, time, strain))));
#endif

/* The rates at which a pair's mean and its half difference relax. A product of the two lags of 3/16 puts walls exactly
 * half way along the links. Below a lag of 0.1 the other would grow so long that thin fluids diverge, so it shrinks. */
const real shrunk = 18.75f * even_lag * even_lag, product = shrunk < 0.1875f ? shrunk : 0.1875f;
const real even = 1 / (even_lag + 0.5f), odd = even_lag / stencil_mad(0.5f, even_lag, product);

/* The resting link takes what the others leave, so the rounding of the weights makes no mass. */
real means[2] = {-(real)0, -(real)0};
STENCIL_UNROLLED
for (int link = 1; link < STENCIL_LINKS; link += 2) {
    const real speed = speeds[link / 2], weight = stencil_weight(link);
    real mean = stencil_mad(0.5f - 0.5f * even, sums[link / 2], even * weight * base);
    mean = stencil_mad(4.5f * weight * even * speed, speed, mean);
    real apart = stencil_mad(3 * weight * odd, speed, (0.5f - 0.5f * odd) * (arrived[link] - arrived[link + 1]));
#ifdef force
    const real along = stencil_project(link, push);
    mean = stencil_mad((1 - 0.5f * even) * (3 * weight), stencil_mad(3 * speed, along, -stencil_dot(u, push)), mean);
    apart = stencil_mad((1 - 0.5f * odd) * (3 * weight), along, apart);
#endif
    f_next[link] = mean + apart;
    f_next[link + 1] = mean - apart;
    means[link / 2 % 2] += mean;
}
f_next[0] = stencil_mad(-2, means[0] + means[1], density);

/* What leaves through a side is changed now into what the side will send back. */
#define cross(side, axis, high, beyond) \
    if (side##_varies && stencil_link_leads(link, axis, high)) { \
        const real term = side(stencil_popcount(stencil_links_towards(axis, high) & ((1 << link) - 1)), 0, 0, 0); \
        leaving[link] = stencil_pick((beyond) >= STENCIL_CELL_OUTFLOW, leaving[link] + term, leaving[link]); \
    }
if (stencil_guarded) {
    real leaving[STENCIL_LINKS];
    STENCIL_UNROLLED
    for (int link = 0; link < STENCIL_LINKS; link++) {
        leaving[link] = f_next[link];
        if (STENCIL_VARIANT && link) {
            /* The cell beyond an outflow has this one's velocity, and the pressure that mirrors its own. Its even part
             * is in equilibrium: with any of this cell's stress, thin fluids diverge there. */
            const real open = stencil_mad(0.5f, f_next[stencil_opposite(link)] - f_next[link],
                                          stencil_even_equilibrium(link, base - 2 * density, speeds[(link - 1) / 2]));
            leaving[link] =
                stencil_pick(stencil_call(kind, stencil_ahead(link)) == STENCIL_CELL_OUTFLOW, open, leaving[link]);
        }
        cross(low_0, 0, 0, kind(-1, 0, 0));
        cross(high_0, 0, 1, kind(1, 0, 0));
        cross(low_1, 1, 0, kind(0, -1, 0));
        cross(high_1, 1, 1, kind(0, 1, 0));
        cross(low_2, 2, 0, kind(0, 0, -1));
        cross(high_2, 2, 1, kind(0, 0, 1));
    }
    STENCIL_UNROLLED
    for (int link = 0; link < STENCIL_LINKS; link++)
        f_next[link] = stencil_pick(kind(0, 0, 0) == STENCIL_CELL_SOLID, link ? arrived[stencil_opposite(link)] : 0,
                                    leaving[link]);
}
