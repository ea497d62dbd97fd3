/* Centred differences of radius STENCIL_HALF_ORDER, for updates. `f` is an array's accessor. They are in grid units:
 * the caller divides by the spacing. The host defines the Taylor weights, STENCIL_FIRST_k and STENCIL_SECOND_k. */

/* The user's own accessors take the grid's axes alone, and define this to match. */
#ifndef STENCIL_AT
#define STENCIL_AT(f, i, j, k) f(i, j, k)
#endif

/* f at k cells along an axis. */
#define stencil_along(f, axis, k) STENCIL_AT(f, (axis) == 0 ? (k) : 0, (axis) == 1 ? (k) : 0, (axis) == 2 ? (k) : 0)

#define STENCIL_FIRST(k, axis) STENCIL_FIRST_##k
#define STENCIL_SECOND(k, axis) STENCIL_SECOND_##k

/* The sum of weight(k, axis) * term(f, axis, k) over every second k up to the macro's number, smallest weight first. */
#define STENCIL_SUM_0(weight, term, f, axis, rest) (rest)
#define STENCIL_SUM_1(weight, term, f, axis, rest) stencil_mad(weight(1, axis), term(f, axis, 1), rest)
#define STENCIL_SUM_2(weight, term, f, axis, rest) stencil_mad(weight(2, axis), term(f, axis, 2), rest)
#define STENCIL_SUM_3(weight, term, f, axis, rest) \
    STENCIL_SUM_1(weight, term, f, axis, stencil_mad(weight(3, axis), term(f, axis, 3), rest))
#define STENCIL_SUM_4(weight, term, f, axis, rest) \
    STENCIL_SUM_2(weight, term, f, axis, stencil_mad(weight(4, axis), term(f, axis, 4), rest))
#define STENCIL_SUM_5(weight, term, f, axis, rest) \
    STENCIL_SUM_3(weight, term, f, axis, stencil_mad(weight(5, axis), term(f, axis, 5), rest))
#define STENCIL_SUM_6(weight, term, f, axis, rest) \
    STENCIL_SUM_4(weight, term, f, axis, stencil_mad(weight(6, axis), term(f, axis, 6), rest))
#define STENCIL_SUM_7(weight, term, f, axis, rest) \
    STENCIL_SUM_5(weight, term, f, axis, stencil_mad(weight(7, axis), term(f, axis, 7), rest))
#define STENCIL_SUM_8(weight, term, f, axis, rest) \
    STENCIL_SUM_6(weight, term, f, axis, stencil_mad(weight(8, axis), term(f, axis, 8), rest))
#define STENCIL_SUM_TO(last) STENCIL_SUM_##last
#define STENCIL_SUM_OF(last) STENCIL_SUM_TO(last)

/* The sum over all k, as one chain that starts from `rest`. The compiler drops adding minus zero. */
#define stencil_chain(weight, term, f, axis, rest) \
    STENCIL_SUM_OF(STENCIL_HALF_ORDER) \
    (weight, term, f, axis, STENCIL_SUM_OF(STENCIL_HALF_ORDER_LESS_1)(weight, term, f, axis, rest))

/* A long sum that stands alone is two chains, which a processor overlaps. */
#if STENCIL_HALF_ORDER == 1
#define stencil_sum(weight, term, f, axis) STENCIL_SUM_1(weight, term, f, axis, -(real)0)
#elif STENCIL_HALF_ORDER == 2
#define stencil_sum(weight, term, f, axis) \
    STENCIL_SUM_1(weight, term, f, axis, STENCIL_SUM_2(weight, term, f, axis, -(real)0))
#else
#define stencil_sum(weight, term, f, axis) \
    (STENCIL_SUM_OF(STENCIL_HALF_ORDER)(weight, term, f, axis, -(real)0) + \
     STENCIL_SUM_OF(STENCIL_HALF_ORDER_LESS_1)(weight, term, f, axis, -(real)0))
#endif

#define STENCIL_PAIR(f, axis, k) (stencil_along(f, axis, k) + stencil_along(f, axis, -(k)))
#define STENCIL_ODD_TERM(f, axis, k) (stencil_along(f, axis, k) - stencil_along(f, axis, -(k)))

/* There is no centre weight. Rounded weights do not sum to zero, and with one a uniform field would grow. */
#define STENCIL_EVEN_TERM(f, axis, k) (STENCIL_PAIR(f, axis, k) - 2 * STENCIL_AT(f, 0, 0, 0))

/* This counts the axis's own spacing as 1. */
#define stencil_second(f, axis) stencil_sum(STENCIL_SECOND, STENCIL_EVEN_TERM, f, axis)

/* The sum over the grid's axes of term(f, axis), each brought from its own spacing to the least one. */
#if STENCIL_NDIM == 1
#define stencil_over_axes(term, f) term(f, 2)
#define STENCIL_RING(f, k) STENCIL_PAIR(f, 2, k)
#elif STENCIL_NDIM == 2
#define stencil_over_axes(term, f) stencil_mad(stencil_aspect(0), term(f, 0), stencil_aspect(2) * term(f, 2))
#define STENCIL_RING(f, k) (STENCIL_PAIR(f, 0, k) + STENCIL_PAIR(f, 2, k))
#else
#define stencil_over_axes(term, f) \
    stencil_mad(stencil_aspect(0), term(f, 0), \
                stencil_mad(stencil_aspect(1), term(f, 1), stencil_aspect(2) * term(f, 2)))
#define STENCIL_RING(f, k) (STENCIL_PAIR(f, 0, k) + STENCIL_PAIR(f, 2, k) + STENCIL_PAIR(f, 1, k))
#endif

/* The Laplacian, with the least spacing counted as 1. Equal spacings let the axes share each weight. */
#if STENCIL_EQUAL_SPACING
#define stencil_aspect(axis) ((real)1)
#if STENCIL_NDIM < 3
/* The product is exact, so fusing it only saves an operation. */
#define STENCIL_RING_TERM(f, unused, k) stencil_mad(-2 * STENCIL_NDIM, STENCIL_AT(f, 0, 0, 0), STENCIL_RING(f, k))
#else
/* The product must round as the ring of a uniform field does. */
#define STENCIL_RING_TERM(f, unused, k) \
    (STENCIL_RING(f, k) - stencil_unfused(2 * STENCIL_NDIM * STENCIL_AT(f, 0, 0, 0)))
#endif
#define stencil_laplace(f) stencil_sum(STENCIL_SECOND, STENCIL_RING_TERM, f, 0)
#else
#define stencil_aspect(axis) (stencil_s->aspect[axis])
#define stencil_laplace(f) stencil_over_axes(stencil_second, f)
#endif
