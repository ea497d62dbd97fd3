/* Real materials and surfaces, for explicit steps, for the implicit ones' kernel and for the host. */
#ifndef STENCIL_HEAT_LAWS_H
#define STENCIL_HEAT_LAWS_H

/* Curves and melting are one table, with a row for each temperature at which any of them bends. The first row comes
 * twice, to be level below it, and the last fills the table to a power of two. Each curve multiplies a cell's own
 * property. The POTENTIAL is the integral of the conductivity's curve, so heat flows down its differences (Kirchhoff's
 * transform), and STORED is that of the capacity's. */
enum {
    STENCIL_AT,
    STENCIL_CONDUCTS,
    STENCIL_CONDUCTS_SLOPE,
    STENCIL_POTENTIAL,
    STENCIL_HOLDS,
    STENCIL_HOLDS_SLOPE,
    STENCIL_STORED,
    STENCIL_MELTED,
    STENCIL_MELTED_SLOPE,
    STENCIL_COLUMNS
};

/* The variants of body.cl. Those of the sides have 1 added for a high one. */
#define STENCIL_LEAKY_SIDE 0
#define STENCIL_SURFACE_SIDE 2
#define STENCIL_BODY 4
#define STENCIL_RADIATING_BODY 6
#define STENCIL_HEATER 8

/* Whoever uses these defines stencil_knot(row, column) and stencil_rows. `latent` is over the cell's own capacity, and
 * energies are too. */
#define stencil_past(row, u) ((u)-stencil_knot(row, STENCIL_AT))
#define stencil_conducts(row, u) \
    (stencil_knot(row, STENCIL_CONDUCTS) + stencil_knot(row, STENCIL_CONDUCTS_SLOPE) * stencil_past(row, u))
#define stencil_potential(row, u) \
    (stencil_knot(row, STENCIL_POTENTIAL) + \
     stencil_past(row, u) * (stencil_knot(row, STENCIL_CONDUCTS) + stencil_conducts(row, u)) / 2)
#define stencil_holds_past(row, past, latent) \
    (stencil_knot(row, STENCIL_HOLDS) + (latent)*stencil_knot(row, STENCIL_MELTED_SLOPE) + \
     stencil_knot(row, STENCIL_HOLDS_SLOPE) * (past))
#define stencil_holds(row, u, latent) stencil_holds_past(row, stencil_past(row, u), latent)
#define stencil_energy_at(row, latent) (stencil_knot(row, STENCIL_STORED) + (latent)*stencil_knot(row, STENCIL_MELTED))
#define stencil_energy(row, u, latent) \
    (stencil_energy_at(row, latent) + stencil_past(row, u) * stencil_holds_past(row, stencil_past(row, u) / 2, latent))

/* Declares `row` as the last one for which `reached` holds, or else the first. That names the row to test as `tried`.
 */
#define STENCIL_FIND_ROW(row, reached) \
    int row = 0; \
    for (int stride = stencil_rows / 2; stride > 0; stride /= 2) { \
        const int tried = (row) + stride; \
        (row) = (reached) ? tried : (row); \
    }
#define STENCIL_ROW_OF(row, u) STENCIL_FIND_ROW(row, stencil_knot(tried, STENCIL_AT) <= (u))

#if !defined(STENCIL_KERNEL) && !defined(STENCIL_UPDATE)
#include <math.h>
#define STENCIL_INLINE static inline
typedef double real;
#endif

/* How far a line from `height` must run for the area under it to be `area`. */
STENCIL_INLINE real stencil_run_for(real area, real height, real slope) {
    const real squared = height * height + 2 * slope * area;
    return 2 * area / (height + sqrt(squared > 0 ? squared : 0));
}

/* A surface is as lib/field/surface.h has it, with `given` as its last two terms together. It lies behind `resistance`,
 * that of half a cell. The fourth power keeps its sign, so that losses always rise with the temperature. */
STENCIL_INLINE real stencil_surface_slope(real wall, real linear, real quartic) {
    return linear + 4 * quartic * wall * wall * fabs(wall);
}

/* Newton's method, from a start that is within 40% above the answer. */
STENCIL_INLINE real stencil_surface_wall(real u, real resistance, real linear, real quartic, real given) {
    const real first = 1 / resistance + linear;
    const real sum = u / resistance + given;
    const real steep = sqrt(sqrt(quartic * sum * sum * fabs(sum) + (real)1e-37));
    real wall = sum / (steep > first ? steep : first);
    for (int round = 0; round < 4; round++) {
        const real cube = quartic * wall * wall * fabs(wall);
        wall = (sum + 3 * cube * wall) / (first + 4 * cube);
    }
    return wall;
}

/* What a unit of its area loses, by its tangent at `wall`. Without radiation, any wall will do. */
STENCIL_INLINE real stencil_surface_loss(real u, real wall, real resistance, real linear, real quartic, real given) {
    const real slope = stencil_surface_slope(wall, linear, quartic);
    const real there = (linear + quartic * wall * wall * fabs(wall)) * wall - given;
    return (there + slope * (u - wall)) / (1 + slope * resistance);
}

/* An insulator's resistance is infinite, which would make NaN. */
STENCIL_INLINE real stencil_finite_resistance(real resistance) {
    return resistance < (real)1e30 ? resistance : (real)1e12;
}

#endif
