/* What the front end's text of the user's own code calls, beside the maths. */

/* Variables in memory have one place for all the lanes, so the compiler must prove for itself that a loop is safe. */
#if STENCIL_ADDRESSES && defined(STENCIL_HINTS)
#undef STENCIL_VECTORISED
#define STENCIL_VECTORISED(lanes) \
    STENCIL_PRAGMA(clang loop vectorize(enable) vectorize_width(lanes) interleave_count(1) unroll(disable))
#endif

/* The numbers are as lib/lang/unit.h lists them. */
#define stencil_spacing(axis) ((axis) == 0 ? stencil_number(1) : (axis) == 1 ? stencil_number(2) : stencil_number(3))

/* The coordinate of a value that is staggered along `axes`, which have a bit each. */
#define stencil_staggered(axis, axes) (stencil_coord(axis) + ((int)(axes) >> (axis)&1 ? stencil_spacing(axis) / 2 : 0))

/* The driver's versions of these refuse arguments of mixed types, such as max(x, 0). */
#define STENCIL_CHOICES(type) \
    STENCIL_INLINE type stencil_min_##type(type a, type b) { return b < a ? b : a; } \
    STENCIL_INLINE type stencil_max_##type(type a, type b) { return b > a ? b : a; } \
    STENCIL_INLINE type stencil_abs_##type(type a) { return a <= 0 ? 0 - a : a; } \
    STENCIL_INLINE type stencil_clamp_##type(type x, type low, type high) { \
        return stencil_min_##type(stencil_max_##type(x, low), high); \
    }

/* What the front end could not prove to be safe. A check that fails leaves its number, and a value that does no harm.
 */
#if STENCIL_CHECKS
STENCIL_INLINE int stencil_subscript(stencil_long index, int length, int *fault, int check) {
    const bool inside = (index >= 0) & (index < length);
    *fault = inside || *fault ? *fault : check;
    return inside ? (int)index : 0;
}

/* The quotient by -1 wraps, where a processor would trap. */
#define STENCIL_DIVISIONS(type, unsigned_type) \
    STENCIL_INLINE type stencil_divisor_##type(type b, int *fault, int check) { \
        *fault = b || *fault ? *fault : check; \
        return b == 0 || (b < 0 && b + 1 == 0) ? 1 : b; \
    } \
    STENCIL_INLINE type stencil_quotient_##type(type a, type b, int *fault, int check) { \
        return (b < 0 && b + 1 == 0 ? (type)(0 - (unsigned_type)a) : a) / stencil_divisor_##type(b, fault, check); \
    } \
    STENCIL_INLINE type stencil_remainder_##type(type a, type b, int *fault, int check) { \
        return a % stencil_divisor_##type(b, fault, check); \
    }
STENCIL_DIVISIONS(int, uint)
STENCIL_DIVISIONS(uint, uint)
STENCIL_DIVISIONS(long, ulong)
STENCIL_DIVISIONS(ulong, ulong)
#endif
