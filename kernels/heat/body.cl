/* Forward Euler for heat in real materials, in the units of kernels/update/heat.cl. The variant says which update this
 * is. Number 0 is h^2 / dt, the next three are h^2 over each axis's spacing, and STENCIL_NUMBER counts the table's
 * rows. */

bool fixed = false;
#ifdef held
fixed = held != 0;
#endif
#ifdef hollow
fixed = fixed || hollow != 0;
#endif
/* A void needs no capacity, and its infinite rate would make derivatives NaN. */
const real pace = fixed ? 0 : rate;

/* The first declares the potential and the conductivity's curve at a temperature. The second adds heat to the cell. */
#ifdef knots
#define stencil_rows STENCIL_NUMBER
#define stencil_knot(row, column) knots((row)*STENCIL_COLUMNS + (column), 0, 0, 0)
#define look_up(name, value) \
    STENCIL_ROW_OF(name##_row, value) \
    const real name = stencil_potential(name##_row, value), name##_conducts = stencil_conducts(name##_row, value)
#ifdef latent
const real melting = latent * pace * stencil_number(0);
#else
const real melting = 0;
#endif
/* Within a row it counts from u itself, since the energy is too large to hold a small gain. */
#define warm(heat, stream) \
    STENCIL_ROW_OF(old, u_next) \
    const real gain = pace * (heat), energy = stencil_energy(old, u_next, melting) + gain; \
    STENCIL_FIND_ROW(found, stencil_energy_at(tried, melting) <= energy) \
    const int row = (gain > 0 ? found > old : gain < 0 && found < old) ? found : old; \
    const real from = row == old ? u_next : stencil_knot(row, STENCIL_AT); \
    const real change = stencil_run_for(row == old ? gain : energy - stencil_energy_at(row, melting), \
                                        stencil_holds(row, from, melting), stencil_knot(row, STENCIL_HOLDS_SLOPE)); \
    const real warmed = stencil_dithered(from, 1, change, stream)
#else
#define look_up(name, value) const real name = value, name##_conducts = 1
#define warm(heat, stream) const real warmed = stencil_dithered(u_next, pace, heat, stream)
#endif

/* The heat that comes in through a surface across axis `a`. */
#define take_surface(a, resistivity, radiates, linear, quartic, given) \
    const real behind = \
        stencil_finite_resistance(stencil_number(1 + (a)) / (2 * stencil_aspect(a)) * resistivity / own_conducts); \
    const real wall = (radiates) ? stencil_surface_wall(u, behind, linear, quartic, given) : u; \
    flow = -stencil_number(1 + (a)) * stencil_surface_loss(u, wall, behind, linear, (radiates) ? quartic : 0, given)

#if STENCIL_VARIANT == STENCIL_HEATER
warm(amount, 1);

#elif STENCIL_VARIANT < STENCIL_BODY
/* `resistivity` is that across the side. */
look_up(own, u);
real flow = 0;
#if STENCIL_VARIANT >= STENCIL_SURFACE_SIDE
take_surface(axis, resistivity, 1, side(0, 0, 0, 0), side(1, 0, 0, 0), side(2, 0, 0, 0) + side(3, 0, 0, 0) * drive);
#else
/* As in kernels/update/heat_side.cl. */
flow = stencil_aspect(axis) * own_conducts / resistivity *
       (stencil_mad(-side(1, 0, 0, 0), u, side(0, 0, 0, 0) * drive) - (along(u, axis, STENCIL_VARIANT ? 1 : -1) - u));
#endif
warm(flow, 2 + 2 * axis + STENCIL_VARIANT % 2);

#else
#ifndef resistivity_0
#define resistivity_0 resistivity
#endif
#ifndef resistivity_1
#define resistivity_1 resistivity
#endif
#ifdef hollow
#define term(n, a, k) surface(n, (a) == 0 ? (k) : 0, (a) == 1 ? (k) : 0, (a) == 2 ? (k) : 0)
#define take_void(a, k, resistivity) \
    if (along(hollow, a, k) != 0) { \
        take_surface(a, resistivity, STENCIL_VARIANT == STENCIL_RADIATING_BODY, term(0, a, k), term(1, a, k), \
                     term(2, a, k) + term(3, a, k) * swing); \
    }
#else
#define take_void(a, k, resistivity)
#endif
#define add_face(a, k, resistivity) \
    { \
        look_up(other, along(u, a, k)); \
        real flow = 2 * stencil_aspect(a) / (resistivity + along(resistivity, a, k)) * (other - own); \
        take_void(a, k, resistivity) inflow += flow; \
    }

look_up(own, u);
real inflow = 0;
#if STENCIL_NDIM > 1
add_face(0, -1, resistivity_0);
add_face(0, 1, resistivity_0);
#endif
#if STENCIL_NDIM > 2
add_face(1, -1, resistivity_1);
add_face(1, 1, resistivity_1);
#endif
add_face(2, -1, resistivity);
add_face(2, 1, resistivity);
#ifdef source
inflow += source * power;
#endif
#if defined(exchange) && defined(ambient)
inflow += exchange * (ambient - u);
#elif defined(exchange)
inflow -= exchange * u;
#endif
warm(inflow, 0);
#endif

u_next = fixed ? u_next : warmed;
