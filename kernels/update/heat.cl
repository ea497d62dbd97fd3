/* Forward Euler for C du/dt = div(k grad u) + s q. With h the least spacing, `rate` holds dt / (C h^2), `resistivity`
 * holds 1 / k, and `source` holds q h^2. */
#if resistivity_varies
/* The harmonic mean of two conductivities is 2 / (r + r'). An insulator's r is infinite, which makes it zero. Both
 * cells of a face write its flux alike, so a patch that has them both divides once. */
#define flux(u, axis, k) \
    ((stencil_along(u, axis, (k) + 1) - stencil_along(u, axis, k)) / \
     (stencil_along(resistivity, axis, (k) + 1) + stencil_along(resistivity, axis, k)))
#define net_inflow(u, axis) (flux(u, axis, 0) - flux(u, axis, -1))
u_next = stencil_mad(2 * rate(0, 0, 0), stencil_over_axes(net_inflow, u), u(0, 0, 0));
#else
u_next = stencil_mad(rate(0, 0, 0) * (1 / resistivity(0, 0, 0)), stencil_laplace(u), u(0, 0, 0));
#endif

#ifdef source
u_next = stencil_mad(rate(0, 0, 0), source(0, 0, 0) * power, u_next);
#endif

#ifdef held
u_next = held(0, 0, 0) != 0 ? u(0, 0, 0) : u_next;
#endif
