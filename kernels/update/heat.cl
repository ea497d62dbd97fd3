/* Forward Euler for C du/dt = div(k grad u) + s q. With h the least spacing, `rate` holds dt / (C h^2), `resistivity`
 * holds 1 / k, and `source` holds q h^2.
 *
 * Both cells of a face write its flux alike, so a patch that has them both works it out once. A difference of close
 * values is exact, where their sum would round away the last of the heat flow. */
#define rise(f, axis, k) (stencil_along(f, axis, (k) + 1) - stencil_along(f, axis, k))
#if resistivity_varies
/* The harmonic mean of two conductivities is 2 / (r + r'). An insulator's r is infinite, which makes it zero. */
#define flux(u, axis, k) \
    (rise(u, axis, k) / (stencil_along(resistivity, axis, (k) + 1) + stencil_along(resistivity, axis, k)))
const real conductivity = 2;
#else
#define flux rise
const real conductivity = 1 / resistivity(0, 0, 0);
#endif
#define net_inflow(u, axis) (flux(u, axis, 0) - flux(u, axis, -1))

#ifdef source
const real heating = stencil_mad(conductivity, stencil_over_axes(net_inflow, u), source(0, 0, 0) * power);
u_next = stencil_dithered(u(0, 0, 0), rate(0, 0, 0), heating, 0);
#else
u_next = stencil_dithered(u(0, 0, 0), rate(0, 0, 0) * conductivity, stencil_over_axes(net_inflow, u), 0);
#endif

#ifdef held
u_next = held(0, 0, 0) != 0 ? u(0, 0, 0) : u_next;
#endif
