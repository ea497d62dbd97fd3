/* Forward Euler for C du/dt = div(k grad u) + s q. With h the least spacing, `rate` holds dt / (C h^2), `resistivity`
 * holds 1 / k, and `source` holds q h^2.
 *
 * Both cells of a face write its flux alike, so a patch that has them both works it out once. A difference of close
 * values is exact, where their sum would round away the last of the heat flow. */
#define rise(axis, k) (along(u, axis, (k) + 1) - along(u, axis, k))
#if resistivity_varies
/* The harmonic mean of two conductivities is 2 / (r + r'). An insulator's r is infinite, which makes it zero. */
#define flux(axis, k) (rise(axis, k) / (along(resistivity, axis, (k) + 1) + along(resistivity, axis, k)))
const real conductivity = 2;
#else
#define flux rise
const real conductivity = 1 / resistivity;
#endif
#define net_inflow(axis) (flux(axis, 0) - flux(axis, -1))

#ifdef source
const real heating = stencil_mad(conductivity, over_axes(net_inflow), source(0, 0, 0) * power * unit);
u_next = stencil_dithered(u, rate, heating, 0);
#else
u_next = stencil_dithered(u, rate(0, 0, 0) * conductivity, over_axes(net_inflow), 0);
#endif

#ifdef held
u_next = held != 0 ? u : u_next;
#endif
