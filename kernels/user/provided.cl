/* What the user's own code can call. Its axes and offsets are the caller's, and the engine's accessors take three. */

/* Variables in memory have one place for all the lanes, so the compiler must prove for itself that a loop is safe. */
#if STENCIL_USER_ADDRESSES && defined(STENCIL_HINTS)
#undef STENCIL_VECTORISED
#define STENCIL_VECTORISED(lanes) \
    STENCIL_PRAGMA(clang loop vectorize(enable) vectorize_width(lanes) interleave_count(1) unroll(disable))
#endif

/* Warnings that are sure signs of a mistake. The first two count for whole functions, so they stay on. */
#if defined(__clang__) && !STENCIL_EXPORT
#pragma clang diagnostic error "-Wreturn-type"
#pragma clang diagnostic error "-Wuninitialized"
#pragma clang diagnostic ignored "-Wsometimes-uninitialized"
#define STENCIL_STRICT \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic error \"-Warray-bounds\"") \
        _Pragma("clang diagnostic error \"-Wliteral-range\"")
#define STENCIL_LENIENT _Pragma("clang diagnostic pop")
#else
#define STENCIL_STRICT
#define STENCIL_LENIENT
#endif

/* A condition that fails, or is not constant, stops the compiler. lib/lang/report.c words its message. */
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

/* The numbers are as lib/lang/code.h lists them. */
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

/* The driver's versions of these refuse arguments of mixed types, such as max(x, 0). Each argument is written once, or
 * nested calls would double the text at each level. */
#if STENCIL_EXPORT
#define STENCIL_AUTO auto
#else
#define STENCIL_AUTO __auto_type
#endif
#define STENCIL_CHOOSE(a, comparison, b) \
    ({ \
        STENCIL_AUTO stencil_a = +(a); \
        STENCIL_AUTO stencil_b = +(b); \
        stencil_b comparison stencil_a ? stencil_b : stencil_a; \
    })
#define stencil_provided_min(a, b) STENCIL_CHOOSE(a, <, b)
#define stencil_provided_max(a, b) STENCIL_CHOOSE(a, >, b)
#define stencil_provided_clamp(x, low, high) stencil_provided_min(stencil_provided_max(x, low), high)
#define stencil_provided_abs(x) \
    ({ \
        STENCIL_AUTO stencil_a = +(x); \
        stencil_a <= 0 ? 0 - stencil_a : stencil_a; \
    })
