/* The lattices D2Q9 and D3Q19, for the host and for kernels. They work in units of a cell and a step.
 *
 * Link 0 rests, and each odd link is followed by its opposite. D2Q9 is the first nine, which lie along axes 0 and 2.
 *
 * A cell stores what leaves it along each link, less the link's weight, which is what a fluid at rest has. It arrives
 * at the neighbour for the next step, or comes back along the opposite link if that is no fluid. The pressure and the
 * velocity of a cell are those of what arrives there. */
#ifndef STENCIL_LATTICE_H
#define STENCIL_LATTICE_H

#define stencil_links(ndim) ((ndim) == 3 ? 19 : 9)
#define stencil_opposite(link) ((link) % 2 ? (link) + 1 : (link)-1)

/* A bit for each link that leads to the high side of an axis, or to the low one. */
#define STENCIL_FIVE(a, b, c, d, e) (1 << (a) | 1 << (b) | 1 << (c) | 1 << (d) | 1 << (e))
#define stencil_links_towards(axis, high) \
    ((axis) == 0   ? ((high) ? STENCIL_FIVE(1, 5, 7, 11, 13) : STENCIL_FIVE(2, 6, 8, 12, 14)) \
     : (axis) == 1 ? ((high) ? STENCIL_FIVE(9, 11, 14, 15, 17) : STENCIL_FIVE(10, 12, 13, 16, 18)) \
                   : ((high) ? STENCIL_FIVE(3, 5, 8, 15, 18) : STENCIL_FIVE(4, 6, 7, 16, 17)))
#define stencil_link_leads(link, axis, high) (stencil_links_towards(axis, high) >> (link)&1)
/* The link's velocity along an axis: -1, 0 or 1. */
#define stencil_link_along(link, axis) (stencil_link_leads(link, axis, 1) - stencil_link_leads(link, axis, 0))

/* The link's weight, times 36. */
#define stencil_link_is_straight(link) ((link) < 5 || (link) == 9 || (link) == 10)
#define stencil_link_share(ndim, link) \
    ((link) == 0 ? ((ndim) == 3 ? 12 : 16) : !stencil_link_is_straight(link) ? 1 : (ndim) == 3 ? 2 : 4)

/* What a cell is. One that lies beyond several sides is the last of their kinds. */
enum {
    STENCIL_CELL_PLAIN, /* Fluid, with only fluid around it. */
    STENCIL_CELL_SHORE, /* Any other fluid. */
    STENCIL_CELL_SOLID,
    STENCIL_CELL_OUTFLOW,
    STENCIL_CELL_WALL,
    STENCIL_CELL_INFLOW
};

/* Where each link of a box's first cell lies. The even ones from 2 on may be in a second buffer. */
typedef struct {
    stencil_long of[stencil_links(3)];
} stencil_origins;

#ifdef STENCIL_KERNEL
#define STENCIL_LINKS stencil_links(STENCIL_NDIM)
#define stencil_weight(link) ((real)stencil_link_share(STENCIL_NDIM, link) / 36)
/* The three offsets of the cell that a link leads to, or that it comes from. */
#define stencil_ahead(link) stencil_link_along(link, 0), stencil_link_along(link, 1), stencil_link_along(link, 2)
#define stencil_behind(link) stencil_ahead(stencil_opposite(link))
#define stencil_call(macro, ...) macro(__VA_ARGS__)

STENCIL_DECLARE(sqrt, (real))

/* Both values are at hand before the choice. Otherwise compilers choose between their addresses, and gather. */
STENCIL_INLINE real stencil_pick(bool first, real a, real b) { return first ? a : b; }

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
#endif

#endif
