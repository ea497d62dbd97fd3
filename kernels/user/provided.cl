/* What the user's own code can call. Its axes and offsets are the caller's, and the engine's accessors take three. */

/* A condition that fails, or is not constant, stops the compiler. lib/code/report.c words its message. */
#if STENCIL_EXPORT
#define STENCIL_DEMAND(name, condition) (void)0
#else
#define STENCIL_DEMAND(name, condition) (void)sizeof(struct { char name[(condition) ? 1 : -1]; })
#endif

/* The | refuses an offset that is not whole. */
#define STENCIL_WITHIN(offset) (((offset) | 0) >= -STENCIL_USER_RADIUS && (offset) <= STENCIL_USER_RADIUS)
#define STENCIL_CHECKED_READ(accessor, i, j, k) \
    (STENCIL_DEMAND(stencil_within_radius, STENCIL_WITHIN(i) && STENCIL_WITHIN(j) && STENCIL_WITHIN(k)), \
     (real)accessor(i, j, k))
#define STENCIL_CHECKED_AXIS(axis, value) \
    (STENCIL_DEMAND(stencil_grid_axis, ((axis) | 0) >= 0 && (axis) < STENCIL_NDIM), (real)(value))

#if STENCIL_NDIM == 1
#define STENCIL_AT(f, i, j, k) f(k)
#define STENCIL_PICK(axis, first, second, third) (first)
#elif STENCIL_NDIM == 2
#define STENCIL_AT(f, i, j, k) f(i, k)
#define STENCIL_PICK(axis, first, second, third) ((axis) == 0 ? (first) : (second))
#else
#define STENCIL_AT(f, i, j, k) f(i, j, k)
#define STENCIL_PICK(axis, first, second, third) ((axis) == 0 ? (first) : (axis) == 1 ? (second) : (third))
#endif

/* The numbers are as lib/code/code.h lists them. */
#define stencil_provided_spacing(axis) \
    STENCIL_CHECKED_AXIS(axis, STENCIL_PICK(axis, STENCIL_NUMBER(1), STENCIL_NUMBER(2), STENCIL_NUMBER(3)))
#define stencil_provided_coord(axis) \
    STENCIL_CHECKED_AXIS(axis, STENCIL_PICK(axis, stencil_position_0(0, 0, 0), stencil_position_1(0, 0, 0), \
                                            stencil_position_2(0, 0, 0)))

/* Dividing by the spacing takes no operation for each cell where it joins a weight. */
#define STENCIL_FIRST_PER_SPACING(k, axis) \
    (STENCIL_FIRST_##k * \
     ((axis) == 2 ? STENCIL_PICK(STENCIL_NDIM - 1, STENCIL_NUMBER(4), STENCIL_NUMBER(5), STENCIL_NUMBER(6)) \
                  : STENCIL_PICK(axis, STENCIL_NUMBER(4), STENCIL_NUMBER(5), 0)))
#define STENCIL_SECOND_PER_AREA(k, axis) (STENCIL_SECOND_##k * STENCIL_NUMBER(7))
#define stencil_provided_diff(f, axis) \
    STENCIL_CHECKED_AXIS( \
        axis, stencil_sum(STENCIL_FIRST_PER_SPACING, STENCIL_ODD_TERM, f, (axis) == STENCIL_NDIM - 1 ? 2 : (axis)))

/* After a *, laplace goes without its brackets, so that the division joins the factors before it. */
#if STENCIL_EQUAL_SPACING && STENCIL_HALF_ORDER > 1
#define stencil_factor_laplace(f) stencil_sum(STENCIL_SECOND_PER_AREA, STENCIL_RING_TERM, f, 0)
#else
#define stencil_factor_laplace(f) STENCIL_NUMBER(7) * stencil_laplace(f)
#endif
#define stencil_provided_laplace(f) (stencil_factor_laplace(f))

/* The driver's versions of these refuse arguments of mixed types, such as max(x, 0). */
#define STENCIL_CHOOSE(a, comparison, b) \
    ({ \
        __typeof__((a) + (b)) stencil_a = (a), stencil_b = (b); \
        stencil_b comparison stencil_a ? stencil_b : stencil_a; \
    })
#define stencil_provided_min(a, b) STENCIL_CHOOSE(a, <, b)
#define stencil_provided_max(a, b) STENCIL_CHOOSE(a, >, b)
#define stencil_provided_clamp(x, low, high) stencil_provided_min(stencil_provided_max(x, low), high)
#define stencil_provided_abs(x) \
    ({ \
        __typeof__((x) + 0) stencil_a = (x); \
        stencil_a <= 0 ? 0 - stencil_a : stencil_a; \
    })
