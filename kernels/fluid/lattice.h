/* The lattices D2Q9 and D3Q19, for the host and for kernels. They work in units of a cell and a step.
 *
 * Link 0 rests, and each odd link is followed by its opposite. D2Q9 is the first nine, which lie along axes 0 and 2.
 *
 * A cell stores what leaves it along each link, less the link's weight, which is what a fluid at rest has. It arrives
 * at the neighbour for the next step, or comes back along the opposite link if that is no fluid. The pressure and the
 * velocity of a cell are those of what arrives there. */
#ifndef STENCIL_LATTICE_H
#define STENCIL_LATTICE_H

#if !defined(STENCIL_KERNEL) && !defined(STENCIL_UPDATE)
#define STENCIL_INLINE static inline
#endif

#define stencil_links(ndim) ((ndim) == 3 ? 19 : 9)
STENCIL_INLINE int stencil_opposite(int link) { return link % 2 ? link + 1 : link - 1; }

/* A bit for each link that leads to the high side of an axis, or to the low one. */
#define STENCIL_FIVE(a, b, c, d, e) (1 << (a) | 1 << (b) | 1 << (c) | 1 << (d) | 1 << (e))
STENCIL_INLINE int stencil_links_towards(int axis, int high) {
    return axis == 0   ? (high ? STENCIL_FIVE(1, 5, 7, 11, 13) : STENCIL_FIVE(2, 6, 8, 12, 14))
           : axis == 1 ? (high ? STENCIL_FIVE(9, 11, 14, 15, 17) : STENCIL_FIVE(10, 12, 13, 16, 18))
                       : (high ? STENCIL_FIVE(3, 5, 8, 15, 18) : STENCIL_FIVE(4, 6, 7, 16, 17));
}
STENCIL_INLINE int stencil_link_leads(int link, int axis, int high) {
    return stencil_links_towards(axis, high) >> link & 1;
}
/* The link's velocity along an axis: -1, 0 or 1. */
STENCIL_INLINE int stencil_link_along(int link, int axis) {
    return stencil_link_leads(link, axis, 1) - stencil_link_leads(link, axis, 0);
}

/* The link that runs along an axis, and the two such links that a diagonal one is the sum of. */
STENCIL_INLINE int stencil_link_on(int axis, int high) { return (axis == 0 ? 2 : axis == 1 ? 10 : 4) - high; }
STENCIL_INLINE int stencil_link_axis(int straight) { return straight < 3 ? 0 : straight < 5 ? 2 : 1; }
STENCIL_INLINE int stencil_link_part(int link, int axis) {
    return stencil_link_on(axis, stencil_link_leads(link, axis, 1));
}
STENCIL_INLINE int stencil_first_part(int link) { return stencil_link_part(link, stencil_link_along(link, 0) ? 0 : 1); }
STENCIL_INLINE int stencil_second_part(int link) {
    return stencil_link_part(link, stencil_link_along(link, 2) ? 2 : 1);
}

/* The link's weight, times 36. */
STENCIL_INLINE bool stencil_link_is_straight(int link) { return link < 5 || link == 9 || link == 10; }
STENCIL_INLINE int stencil_link_share(int ndim, int link) {
    return link == 0 ? (ndim == 3 ? 12 : 16) : !stencil_link_is_straight(link) ? 1 : ndim == 3 ? 2 : 4;
}

/* What a cell is. One that lies beyond several sides is the last of their kinds. */
enum {
    STENCIL_CELL_PLAIN,  /* Fluid, with only fluid around it. */
    STENCIL_CELL_SHORE,  /* Any other fluid, */
    STENCIL_CELL_CURVED, /* unless a curved wall is near. */
    STENCIL_CELL_SOLID =
        4, /* No other kind has this bit. The mirror image of an obstacle in a slipping side is one too. */
    STENCIL_CELL_SLIP = 8,
    STENCIL_CELL_OUTFLOW,
    STENCIL_CELL_WALL,
    STENCIL_CELL_INFLOW
};

/* Whether it lies beyond an outflow or an inflow. */
#define stencil_kind_is_open(kind) (((kind)&STENCIL_CELL_OUTFLOW) == STENCIL_CELL_OUTFLOW)

/* The update's variant has a bit for each side that is an outflow, one for whether any is an inflow, and one for
 * whether any link is pinched: it joins two fluid cells, between two solid ones that touch at an edge. */
#define STENCIL_OUTFLOWS 63
#define STENCIL_FED 64
#define STENCIL_PINCHES 128
/* From these bits on, it has one for each side that is an inflow through which any fluid leaves, and that slips. */
#define STENCIL_DRAINS 8
#define STENCIL_SLIPS 14
#define stencil_sides_from(variant, bit) ((variant) >> (bit)&63)

/* Curved walls have each cell's distance from them, in cells. It is negative in the obstacles that they bound, and
 * STENCIL_FAR in other obstacles and beyond the sides. Fluid cells under STENCIL_NEAR are of the curved kind. */
#define STENCIL_NEAR 1.5f
#define STENCIL_FAR 0x1p20f

/* What receivers get from a cell. */
enum {
    STENCIL_READ_VELOCITY, /* Along the three axes. */
    STENCIL_READ_DENSITY = 3,
    STENCIL_READ_ONE,
    STENCIL_READ_TEMPERATURE,
    STENCIL_READ_BLOWS /* For each link from 1 on. */
};

/* The part of the way that an outflow's links go in a step. It evens out the swing from step to step that stresses have
 * in a thin fluid. */
#define STENCIL_FOLLOWS 0.3125f

#ifndef STENCIL_UPDATE
/* Some cells, of which a box's first cell lies `at` from the first. Along an axis with a period they repeat. */
typedef struct {
    stencil_long at[3], size[3], period[3];
} stencil_picked;

STENCIL_INLINE stencil_long stencil_nearest_image(stencil_long at, stencil_long period) {
    return at + (2 * at < -period ? period : 2 * at >= period ? -period : 0);
}

/* A fluid cell of the domain, with a bit for each of its links that hits one body. From STENCIL_MIRRORED on, it has one
 * for each side beside it that slips. */
#define STENCIL_MIRRORED 19
typedef struct {
    int cell[3], links;
} stencil_contact;

/* Along an axis: how far off the solid cell lies that a link hits, and the way that it pushes that. For a link that
 * hits a mirror image, they are those of the link's own image. */
STENCIL_INLINE bool stencil_contact_mirrors(int links, int link, int axis) {
    return stencil_link_along(link, axis) &&
           links >> (STENCIL_MIRRORED + 2 * axis + stencil_link_leads(link, axis, 1)) & 1;
}
STENCIL_INLINE int stencil_contact_step(int links, int link, int axis) {
    return stencil_contact_mirrors(links, link, axis) ? 0 : stencil_link_along(link, axis);
}
STENCIL_INLINE int stencil_contact_thrust(int links, int link, int axis) {
    return (stencil_contact_mirrors(links, link, axis) ? -1 : 1) * stencil_link_along(link, axis);
}

/* Contacts of one body that follow each other. Its pivot is the cell nearest its centre, from which the domain's first
 * cell lies `at`. */
typedef struct {
    stencil_long first, end, body, at[3];
} stencil_contact_run;

/* Where each link of a box's first cell lies. The even ones from 2 on may be in a second buffer. */
typedef struct {
    stencil_long of[stencil_links(3)];
} stencil_origins;
#endif

#if defined(STENCIL_KERNEL) || defined(STENCIL_UPDATE)
#define STENCIL_LINKS stencil_links(STENCIL_NDIM)
STENCIL_INLINE real stencil_weight(int link) { return (real)stencil_link_share(STENCIL_NDIM, link) / 36; }
/* The three offsets of the cell that a link leads to, or that it comes from. */
#define stencil_ahead(link) stencil_link_along(link, 0), stencil_link_along(link, 1), stencil_link_along(link, 2)
#define stencil_behind(link) stencil_ahead(stencil_opposite(link))
#define stencil_here 0, 0, 0
#define stencil_inner_axis(outer) ((outer) == STENCIL_NDIM - 1 ? 2 : (outer))
/* The same of a link without its part along an axis. */
#define stencil_aside(link, n) \
    ((n) != 0) * stencil_link_along(link, 0), ((n) != 1) * stencil_link_along(link, 1), \
        ((n) != 2) * stencil_link_along(link, 2)

/* Both values are at hand before the choice. Otherwise compilers choose between their addresses, and gather. */
STENCIL_INLINE real stencil_pick(bool first, real a, real b) { return first ? a : b; }

STENCIL_INLINE real stencil_larger(real a, real b) { return a > b ? a : b; }
STENCIL_INLINE real stencil_smaller(real a, real b) { return a < b ? a : b; }
STENCIL_INLINE real stencil_within(real value, real low, real high) {
    return stencil_smaller(stencil_larger(value, low), high);
}

/* The magnitude of a velocity's largest component. */
STENCIL_INLINE real stencil_fastest(const real *u) {
    const real flat = stencil_larger(fabs(u[0]), fabs(u[2]));
    return STENCIL_NDIM == 3 ? stencil_larger(flat, fabs(u[1])) : flat;
}

/* Sums start from minus zero, which the compiler drops. It could not drop a product with zero. */
STENCIL_INLINE real stencil_add_signed(real sum, int sign, real term) {
    return sign > 0 ? sum + term : sign < 0 ? sum - term : sum;
}

/* The scalar product of a link's velocity and a vector over the three axes. */
STENCIL_INLINE real stencil_project(int link, const real *vector) {
    real sum = -(real)0;
    STENCIL_UNROLLED
    for (int n = 0; n < 3; n++)
        sum = stencil_add_signed(sum, stencil_link_along(link, n), vector[n]);
    return sum;
}

STENCIL_INLINE real stencil_dot(const real *a, const real *b) {
    real flat = stencil_mad(a[0], b[0], a[2] * b[2]);
    return STENCIL_NDIM == 3 ? stencil_mad(a[1], b[1], flat) : flat;
}

/* Returns the density less 1, which is three times the pressure, and gives the momentum. */
STENCIL_INLINE real stencil_moments(const real *arrived, real *momentum) {
    real densities[2] = {arrived[0], -(real)0};
    momentum[0] = momentum[1] = momentum[2] = -(real)0;
    STENCIL_UNROLLED
    for (int link = 1; link < STENCIL_LINKS; link += 2) {
        densities[link / 2 % 2] += arrived[link] + arrived[link + 1];
        STENCIL_UNROLLED
        for (int n = 0; n < 3; n++)
            momentum[n] =
                stencil_add_signed(momentum[n], stencil_link_along(link, n), arrived[link] - arrived[link + 1]);
    }
    return densities[0] + densities[1];
}

/* He and Luo's incompressible equilibrium has this part in common for a link and its opposite. `speed` is along the
 * link, and `base` is the density less 1.5 times the velocity squared. The other part is 3 weight speed. */
STENCIL_INLINE real stencil_even_equilibrium(int link, real base, real speed) {
    return stencil_mad(4.5f * stencil_weight(link) * speed, speed, stencil_weight(link) * base);
}

/* The rates at which a pair's mean and its half difference relax. `lag` is the relaxation time less a half. A product
 * of the two lags of 3/16 puts walls exactly half way along the links. Below a lag of 0.1 the other would grow so long
 * that thin fluids diverge, so it shrinks. */
STENCIL_INLINE real stencil_even_rate(real lag) { return 1 / (lag + 0.5f); }
STENCIL_INLINE real stencil_odd_rate(real lag) {
    const real shrunk = 18.75f * lag * lag;
    return lag / stencil_mad(0.5f, lag, shrunk < 0.1875f ? shrunk : 0.1875f);
}

/* The lag with the turbulence model's part. `sums` and `speeds` are of each link and its opposite. The stress gives the
 * rate of strain, which depends on the relaxation time in turn: that makes a quadratic. */
STENCIL_INLINE real stencil_eddy_lag(real lag, real eddy, real base, const real *sums, const real *speeds) {
    real stress_squared = -(real)0;
    STENCIL_UNROLLED
    for (int n = 0; n < 9; n++) {
        real stress = -(real)0;
        STENCIL_UNROLLED
        for (int link = 1; link < STENCIL_LINKS; link += 2)
            stress = stencil_add_signed(
                stress, stencil_link_along(link, n / 3) * stencil_link_along(link, n % 3),
                stencil_mad(2, stencil_even_equilibrium(link, base, speeds[link / 2]), -sums[link / 2]));
        if (n / 3 <= n % 3 && (STENCIL_NDIM == 3 || (n / 3 != 1 && n % 3 != 1)))
            stress_squared = stencil_mad(n / 3 == n % 3 ? 2 * stress : 4 * stress, stress, stress_squared);
    }
    const real time = lag + 0.5f, strain = eddy * sqrt(stress_squared);
    return lag + strain / (2 * (time + sqrt(stencil_mad(time, time, strain))));
}

/* How far beyond a link's middle a curved wall lies, in units where the link is 2 (own - beyond) long. A wall very near
 * a cell would let the stress there grow without end, where the grid does not resolve the flow. So it keeps a distance
 * in proportion to the Reynolds number of the velocity's change along the link, and that falls with the square of the
 * spacing. `eased` is what the collision takes from the link's stress. */
STENCIL_INLINE real stencil_off_middle(int link, real own, real beyond, real eased, real lag) {
    const real least = fabs(eased) * (1 / (32 * stencil_weight(link))) * (1 / lag);
    return stencil_larger(own + beyond, (own - beyond) * stencil_smaller(least - 1, (real)-0.5f));
}

/* What a curved wall sends back along a link that it cuts, between cells at the distances `own` and `beyond`. In a
 * steady flow, that is Ginzburg's central interpolation, whose error does not depend on the viscosity. What it needs of
 * the cell behind is taken from the step before, as it has arrived here. That alone would be unstable, so the link goes
 * only a part of the way, which is less the further the wall lies from its middle. */
STENCIL_INLINE real stencil_rebound(int link, const real *arrived, const real *sent, real own, real beyond, real lag) {
    const int back = stencil_opposite(link);
    const real eased = 0.5f * (arrived[link] - sent[link] + (arrived[back] - sent[back]));
    const real apart = stencil_off_middle(link, own, beyond, eased, lag), whole = stencil_mad(2, own - beyond, apart);
    return arrived[back] + stencil_mad(whole, sent[link] - arrived[back], apart * (sent[back] - arrived[link])) /
                               stencil_mad(3, fabs(apart), whole);
}

/* Gives, for each link that hits an obstacle, the momentum along it that the obstacle took: what came back and what was
 * sent. Those differ at a curved wall, by a share of what the collision does to the link's stress. `distances` has this
 * cell's and then those ahead of it, or zeros. */
STENCIL_INLINE void stencil_blows(const real *arrived, const real *distances, real lag, bool modelled, real eddy,
                                  real *blows) {
    real u[3], sums[STENCIL_LINKS / 2], speeds[STENCIL_LINKS / 2];
    const real density = stencil_moments(arrived, u), base = stencil_mad(-1.5f, stencil_dot(u, u), density);
    STENCIL_UNROLLED
    for (int link = 1; link < STENCIL_LINKS; link += 2) {
        sums[link / 2] = arrived[link] + arrived[link + 1];
        speeds[link / 2] = stencil_project(link, u);
    }
    const real even = stencil_even_rate(modelled ? stencil_eddy_lag(lag, eddy, base, sums, speeds) : lag);
    STENCIL_UNROLLED
    for (int link = 1; link < STENCIL_LINKS; link++) {
        const int pair = (link - 1) / 2;
        const real eased = even * stencil_mad(0.5f, sums[pair], -stencil_even_equilibrium(link, base, speeds[pair]));
        const real own = distances[0], beyond = distances[link];
        blows[link] = 2 * arrived[stencil_opposite(link)];
        if (beyond < 0)
            blows[link] += stencil_off_middle(link, own, beyond, eased, lag) / (own - beyond) * eased;
    }
}

/* If `wanted`, moves an amount to a diagonal link from its two parts, with no change of mass or momentum. */
STENCIL_INLINE void stencil_shift_link(real *links, int link, bool wanted, real amount) {
    const int first = stencil_first_part(link), second = stencil_second_part(link);
    links[link] = stencil_pick(wanted, links[link] + amount, links[link]);
    links[first] = stencil_pick(wanted, links[first] - amount, links[first]);
    links[second] = stencil_pick(wanted, links[second] - amount, links[second]);
    links[0] = stencil_pick(wanted, links[0] + amount, links[0]);
}

/* The link that has the same velocity along an axis, and the opposite one across it. */
STENCIL_INLINE int stencil_link_twin(int link, int axis) {
    int twins = -1;
    STENCIL_UNROLLED
    for (int n = 0; n < 3; n++) {
        const int along = n == axis ? stencil_link_along(link, n) : -stencil_link_along(link, n);
        twins &=
            along ? stencil_links_towards(n, along > 0) : ~(stencil_links_towards(n, 0) | stencil_links_towards(n, 1));
    }
    return stencil_popcount((twins & -twins) - 1);
}

/* The link that has the opposite velocity along an axis, and the same across it. */
#define stencil_link_mirror(link, n) stencil_opposite(stencil_link_twin(link, n))

/* Whether a diagonal link can leave along an axis by one of the sides that have a bit, and whether it does so into a
 * slipping side. That one's image then arrives at the cell aside. */
#define stencil_may_slip(link, n, sides) \
    (!stencil_link_is_straight(link) && stencil_link_crosses(link, (sides)&3 << 2 * (n)))
#define stencil_slips(link, n) \
    ((kind(stencil_ahead(link)) == STENCIL_CELL_SLIP) & \
     (kind(stencil_ahead(stencil_link_part(link, n))) == STENCIL_CELL_SLIP))

/* Fills an array with what arrives at a cell. It uses f, kind, guarded and speculates, as an update has them. */
#define STENCIL_ARRIVE(arrived, slipping) \
    arrived[0] = f(0, stencil_here); \
    STENCIL_UNROLLED \
    for (int link = 1; link < STENCIL_LINKS; link++) \
        arrived[link] = f(link, stencil_behind(link)); \
    if (guarded) { \
        STENCIL_UNROLLED \
        for (int link = 1; link < STENCIL_LINKS; link++) { \
            const int back = stencil_opposite(link); \
            const bool blocked = \
                kind(stencil_behind(link)) >= STENCIL_CELL_SOLID && kind(stencil_here) != STENCIL_CELL_SOLID; \
            if (blocked || speculates) \
                arrived[link] = stencil_pick(blocked, f(back, stencil_here), arrived[link]); \
            STENCIL_UNROLLED \
            for (int n = 0; n < ((slipping) ? 3 : 0); n++) \
                if (stencil_may_slip(back, n, slipping)) { \
                    const bool slips = blocked & stencil_slips(back, n); \
                    if (slips || speculates) \
                        arrived[link] = stencil_pick(slips, f(stencil_link_mirror(link, n), stencil_aside(back, n)), \
                                                     arrived[link]); \
                } \
        } \
    }

/* Whether a link can leave by any of the sides that have a bit. */
STENCIL_INLINE bool stencil_link_crosses(int link, int sides) {
    bool crosses = false;
    STENCIL_UNROLLED
    for (int side = 0; side < 6; side++)
        crosses |= sides >> side & 1 && stencil_link_leads(link, side / 2, side % 2);
    return crosses;
}

/* How far a link that comes in by an outflow is from that of a developed flow, with `lacking` more density than this
 * cell's on the side. `stresses` are the links' even parts less their equilibrium. `drops` are what the collision takes
 * from their odd parts, which in a steady flow is how much the even equilibrium falls along each.
 *
 * A pressure does not determine what enters. So the velocity along the side is drawn back by as much as it has strayed
 * from the range that the fluid is given. So is the velocity across the side, for the part of it over `damped`. */
STENCIL_INLINE real stencil_outflow_miss(int link, int side, real lacking, const real *u, const real *stray,
                                         real damped, real even, const real *stresses, const real *drops) {
    const int straight = stencil_link_on(side / 2, side % 2), twin = stencil_link_twin(link, side / 2);
    const real out = stencil_project(straight, u), weight = stencil_weight(link);
    real normal = stencil_mad(2, lacking, drops[straight] * (1 / stencil_weight(straight)));
    normal = stencil_mad(3 * stencil_larger(-out - damped, 0), stencil_project(straight, stray), normal);
    if (link == straight)
        return weight * normal;
    /* Along the side, the equilibrium falls with the pressure, and changes with the shear of what crosses. */
    const int across = stencil_first_part(link) == straight ? stencil_second_part(link) : stencil_first_part(link);
    const real odd = stencil_mad(-2 * even * out, stresses[link] - stresses[twin], drops[link] - drops[twin]);
    normal = stencil_mad(3 * stencil_larger(-out, 0), stencil_project(across, stray), normal);
    return stencil_mad(0.5f, odd - (stresses[link] + stresses[twin]), weight * normal);
}

#if STENCIL_HALF
/* Float16 would drop a change of under half of its last place, step after step. So links get noise before they are
 * rounded, evenly spread over a whole number of places, which makes the rounding right on average. This is that of a
 * diagonal link. The others get multiples of it that leave the mass, the momentum and the stress as they were. */
STENCIL_INLINE real stencil_dither(long step, real density, const real *u) {
    unsigned hash = (unsigned)step * 0x9e3779b9u;
    hash = (hash ^ hash >> 16) * 0x85ebca6bu;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
    real speed = fabs(u[0]) + fabs(u[2]);
    speed = STENCIL_NDIM == 3 ? speed + fabs(u[1]) : speed;
    /* This bounds each link over its multiple. D2Q9's other links are heavier, and its multiples smaller. */
    const real size = fabs(density);
    union {
        float value;
        unsigned bits;
    } power = {STENCIL_NDIM == 3 ? stencil_mad(3.5f, speed, size) / 32 : stencil_mad(1.75f, speed, size) / 8};
    power.bits &= 0x7f800000u;
    return power.value * (((real)(int)(hash >> 16) - 32767.5f) * 0x1p-26f);
}
STENCIL_INLINE int stencil_dither_share(int link) {
    return !stencil_link_is_straight(link) ? 1 : STENCIL_NDIM == 3 ? -4 : -2;
}
#endif
#endif

#endif
