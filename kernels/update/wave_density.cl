/* With a density, rho div(grad f / rho) takes the place of laplace.
 *
 * Along each axis, laplace is a difference of neighbours, a filter, and another such difference. Here each side of the
 * filter gains `root`, which is one over the root of the density between a cell and the next. So a uniform density
 * changes nothing, the reach stays a radius, and no contrast makes a wave grow, since the filter is positive at every
 * wavelength. */
#define rise(f, axis, k) (along(root_##axis, axis, k) * (along(f, axis, (k) + 1) - along(f, axis, k)))
#define tap(f, axis, k, m, sum) \
    stencil_mad(stencil_filter_weights[m], rise(f, axis, (k) + (m)) + rise(f, axis, (k) - (m)), sum)
#define filter_1(f, axis, k) (stencil_filter_weights[0] * rise(f, axis, k))
#define filter_2(f, axis, k) tap(f, axis, k, 1, filter_1(f, axis, k))
#define filter_3(f, axis, k) tap(f, axis, k, 2, filter_2(f, axis, k))
#define filter_4(f, axis, k) tap(f, axis, k, 3, filter_3(f, axis, k))
#define filter_5(f, axis, k) tap(f, axis, k, 4, filter_4(f, axis, k))
#define filter_6(f, axis, k) tap(f, axis, k, 5, filter_5(f, axis, k))
#define filter_7(f, axis, k) tap(f, axis, k, 6, filter_6(f, axis, k))
#define filter_8(f, axis, k) tap(f, axis, k, 7, filter_7(f, axis, k))
#define filter_of(radius) filter_##radius
#define flux_at(radius, f, axis, k) (along(root_##axis, axis, k) * filter_of(radius)(f, axis, k))
#define outflow(f, axis) (flux_at(STENCIL_HALF_ORDER, f, axis, 0) - flux_at(STENCIL_HALF_ORDER, f, axis, -1))

#if STENCIL_NDIM == 1
#define laplace(f) (density * outflow(f, 2))
#elif STENCIL_NDIM == 2
#define laplace(f) (density * stencil_mad(stencil_aspect(0), outflow(f, 0), stencil_aspect(2) * outflow(f, 2)))
#else
#define laplace(f) \
    (density * stencil_mad(stencil_aspect(0), outflow(f, 0), \
                           stencil_mad(stencil_aspect(1), outflow(f, 1), stencil_aspect(2) * outflow(f, 2))))
#endif
