/* The maths functions that the driver or the processor supplies, under names that take and return `real`, and the
 * arithmetic on bits that the other functions are built from. */

#if STENCIL_REAL_BITS == 64
#define STENCIL_BY_PRECISION(float32, float64) (float64)
#else
#define STENCIL_BY_PRECISION(float32, float64) (float32)
#endif

#define STENCIL_DRIVER_1(name) \
    STENCIL_DECLARE(name, (real)) \
    STENCIL_INLINE real stencil_##name(real x) { return stencil_driver(name)(x); }
#define STENCIL_DRIVER_2(name) \
    STENCIL_DECLARE(name, (real, real)) \
    STENCIL_INLINE real stencil_##name(real x, real y) { return stencil_driver(name)(x, y); }

STENCIL_DRIVER_1(cbrt)
STENCIL_DRIVER_1(asin)
STENCIL_DRIVER_1(acos)
STENCIL_DRIVER_1(asinh)
STENCIL_DRIVER_1(acosh)
STENCIL_DRIVER_1(atanh)
STENCIL_DRIVER_1(erf)
STENCIL_DRIVER_1(erfc)
STENCIL_DRIVER_1(tgamma)
STENCIL_DRIVER_1(lgamma)
STENCIL_DRIVER_2(fmod)
STENCIL_INLINE real stencil_fma(real a, real b, real c) { return stencil_driver(fma)(a, b, c); }

#if STENCIL_ON_CPU
/* A CPU driver's transcendental functions are calls, which stop a loop from being vectorised. The other files here
 * replace them with straight-line code, from the parts below. It is accurate whether stencil_mad fuses or not.
 *
 * Vector and scalar code must agree to the bit, but which NaN an operation returns depends on the order that the
 * compiler gives its operands. So a function selects its NaN last, and does not let it propagate. */

#if STENCIL_REAL_BITS == 64
typedef ulong stencil_bits;
#define stencil_to_bits(x) as_ulong((real)(x))
#define stencil_from_bits(bits) as_double((stencil_bits)(bits))
#else
typedef uint stencil_bits;
#define stencil_to_bits(x) as_uint((real)(x))
#define stencil_from_bits(bits) as_float((stencil_bits)(bits))
#endif

#define STENCIL_FRACTION_BITS STENCIL_BY_PRECISION(23, 52)
#define STENCIL_EXPONENT_BIAS STENCIL_BY_PRECISION(127, 1023)
#define STENCIL_SIGN_BIT ((stencil_bits)1 << (STENCIL_REAL_BITS - 1))

/* Adding this to a number below a third of it rounds the number to an integer, which the sum holds in its low bits. */
#define STENCIL_ROUNDER STENCIL_BY_PRECISION(0x1.8p23f, 0x1.8p52)

/* x, negated if `sign` has its sign bit set. */
STENCIL_INLINE real stencil_times_sign(real x, real sign) {
    return stencil_from_bits(stencil_to_bits(x) ^ (stencil_to_bits(sign) & STENCIL_SIGN_BIT));
}

/* c0 + c1 x + c2 x^2 + rest x^3. A longer polynomial passes its higher terms as `rest`. */
STENCIL_INLINE real stencil_horner(real x, real c0, real c1, real c2, real rest) {
    return stencil_mad(stencil_mad(stencil_mad(rest, x, c2), x, c1), x, c0);
}

/* a b - c with the product unrounded, for c close to a b. */
STENCIL_INLINE real stencil_residual(real a, real b, real c) {
#if STENCIL_HAS_FMA
    return fma(a, b, -c);
#else
    stencil_bits upper_half = ~(stencil_bits)0 << STENCIL_BY_PRECISION(12, 27);
    real a_high = stencil_from_bits(stencil_to_bits(a) & upper_half), a_low = a - a_high;
    real b_high = stencil_from_bits(stencil_to_bits(b) & upper_half), b_low = b - b_high;
    return a_high * b_high - c + a_high * b_low + a_low * b_high + a_low * b_low;
#endif
}

/* A number with twice the precision: high + low. */
typedef struct {
    real high, low;
} stencil_twofold;

/* a + b without rounding, for |a| >= |b| or a = 0. */
STENCIL_INLINE stencil_twofold stencil_exact_sum(real a, real b) {
    stencil_twofold sum = {a + b, a - (a + b) + b};
    return sum;
}

/* Intel's runtime leaves even these as calls until after loops are vectorised. */
STENCIL_INLINE real stencil_fabs(real x) { return stencil_from_bits(stencil_to_bits(x) & ~STENCIL_SIGN_BIT); }
STENCIL_INLINE real stencil_copysign(real x, real y) { return stencil_times_sign(stencil_fabs(x), y); }
STENCIL_INLINE real stencil_fmin(real x, real y) { return y != y ? x : x < y ? x : y; }
STENCIL_INLINE real stencil_fmax(real x, real y) { return y != y ? x : x > y ? x : y; }
#else
STENCIL_DRIVER_1(fabs)
STENCIL_DRIVER_2(copysign)
STENCIL_DRIVER_2(fmin)
STENCIL_DRIVER_2(fmax)
#endif

STENCIL_INLINE real stencil_sign(real x) {
    real unit = stencil_copysign(1, x), nonzero = x == x ? unit : 0;
    return x == 0 ? x : nonzero;
}
STENCIL_INLINE int stencil_isnan(real x) { return x != x; }
STENCIL_INLINE int stencil_isinf(real x) { return stencil_fabs(x) == INFINITY; }
STENCIL_INLINE int stencil_isfinite(real x) { return stencil_fabs(x) < INFINITY; }

/* Clang's builtins are single instructions where the processor has them. PoCL's own rounding takes 10 to 20, and
 * Intel's CPU runtime, known here by its extension, would not vectorise the loop. */
#if STENCIL_ON_CPU && defined(__clang__) && \
    (defined(__SSE4_1__) || defined(__aarch64__) || defined(cl_intel_vec_len_hint))
#if STENCIL_REAL_BITS == 64
#define STENCIL_BUILTIN_1(name) \
    STENCIL_INLINE real stencil_##name(real x) { return __builtin_##name(x); }
#else
#define STENCIL_BUILTIN_1(name) \
    STENCIL_INLINE real stencil_##name(real x) { return __builtin_##name##f(x); }
#endif
STENCIL_BUILTIN_1(sqrt)
STENCIL_BUILTIN_1(floor)
STENCIL_BUILTIN_1(ceil)
STENCIL_BUILTIN_1(rint)
STENCIL_BUILTIN_1(trunc)
STENCIL_INLINE real stencil_rsqrt(real x) { return 1 / stencil_sqrt(x); }
/* Adding the last number below one half carries exactly the halves and what lies above them. */
STENCIL_INLINE real stencil_round_away(real x) {
    return stencil_trunc(x + stencil_copysign(STENCIL_BY_PRECISION(0x1.fffffep-2f, 0x1.fffffffffffffp-2), x));
}
#else
STENCIL_DRIVER_1(sqrt)
STENCIL_DRIVER_1(rsqrt)
STENCIL_DRIVER_1(floor)
STENCIL_DRIVER_1(ceil)
STENCIL_DRIVER_1(rint)
STENCIL_DRIVER_1(trunc)
STENCIL_DECLARE(round, (real))
STENCIL_INLINE real stencil_round_away(real x) { return stencil_driver(round)(x); }
#endif
