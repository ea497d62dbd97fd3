/* exp, log, pow and tanh. Each polynomial is a minimax fit, and its stated error is relative, with the coefficients as
 * rounded here. Where two figures are given, they are for float32 and float64. */

#if STENCIL_ON_CPU

/* ln 2 in two parts. The first is short, so that its product with any exponent is exact. */
#define STENCIL_LN2_HIGH STENCIL_BY_PRECISION(0x1.62e4p-1f, 0x1.62e42fefa4p-1)
#define STENCIL_LN2_LOW STENCIL_BY_PRECISION(1.4286068e-06f, -1.7239444525614835e-13)
#define STENCIL_LOG2_E STENCIL_BY_PRECISION(1.442695f, 1.4426950408889634)

/* Above this, e^x and e^x / 2 are infinite. */
#define STENCIL_EXP_CEILING STENCIL_BY_PRECISION(89.5f, 710.6)
/* Below this, e^x is zero. */
#define STENCIL_EXP_FLOOR STENCIL_BY_PRECISION(-104.0f, -746.0)
/* Above this, e^-x is lost beside 1. */
#define STENCIL_EXP_NEGLIGIBLE STENCIL_BY_PRECISION(20.0f, 40.0)

/* These turn NaN into the limit. */
STENCIL_INLINE real stencil_at_most(real x, real limit) { return x < limit ? x : limit; }
STENCIL_INLINE real stencil_at_least(real x, real limit) { return x > limit ? x : limit; }

/* 2^(n + shift), which must be a normal number, from n + STENCIL_ROUNDER. */
STENCIL_INLINE real stencil_power_of_two(real rounded, int shift) {
    return stencil_from_bits((stencil_to_bits(rounded) + (STENCIL_EXPONENT_BIAS + shift)) << STENCIL_FRACTION_BITS);
}

/* x 2^n, from n + STENCIL_ROUNDER. Two factors reach both infinity and the subnormals, and only the second rounds. */
STENCIL_INLINE real stencil_times_power_of_two(real x, real rounded) {
    stencil_bits both = stencil_to_bits(rounded) + 2 * STENCIL_EXPONENT_BIAS, first = both >> 1;
    return x * stencil_from_bits(first << STENCIL_FRACTION_BITS) *
           stencil_from_bits((both - first) << STENCIL_FRACTION_BITS);
}

/* (e^r - 1 - r) / r^2 for |r| <= 0.35. It gives e^r - 1 within 2^-25 and 2^-60. */
STENCIL_INLINE real stencil_exp_series(real r) {
#if STENCIL_REAL_BITS == 64
    real p = stencil_mad(2.0888495693624404e-09, r, 2.5109720211660922e-08);
    p = stencil_horner(r, 2.4801587219348466e-05, 2.7557242399327866e-06, 2.7557360727233134e-07, p);
    p = stencil_horner(r, 0.008333333333321166, 0.0013888888888938192, 0.0001984126988768756, p);
    return stencil_horner(r, 0.5, 0.16666666666666677, 0.04166666666666659, p);
#else
    return stencil_horner(r, 0.49999997f, 0.16666543f, 0.041667335f, stencil_mad(0.0013909634f, r, 0.008367554f));
#endif
}

/* e^r - 1 for |r| <= 0.35. */
STENCIL_INLINE real stencil_expm1_near_zero(real r) { return stencil_mad(r * r, stencil_exp_series(r), r); }

/* A power as 2^n (1 + excess), where `rounded` is n + STENCIL_ROUNDER. */
typedef struct {
    real rounded, excess;
} stencil_exp_parts;

/* e^x, for x between the floor and the ceiling. */
STENCIL_INLINE stencil_exp_parts stencil_exp_split(real x) {
    real rounded = stencil_mad(x, STENCIL_LOG2_E, STENCIL_ROUNDER), n = rounded - STENCIL_ROUNDER;
    real r = stencil_mad(n, -STENCIL_LN2_LOW, stencil_mad(n, -STENCIL_LN2_HIGH, x));
    stencil_exp_parts parts = {rounded, stencil_expm1_near_zero(r)};
    return parts;
}

/* (e^x - 1) 2^shift, for x from -STENCIL_EXP_NEGLIGIBLE up to where 2^(n + shift) overflows. */
STENCIL_INLINE real stencil_expm1_shifted(real x, int shift) {
    stencil_exp_parts parts = stencil_exp_split(x);
    real power = stencil_power_of_two(parts.rounded, shift);
    return stencil_mad(power, parts.excess, power - stencil_power_of_two(STENCIL_ROUNDER, shift));
}

STENCIL_INLINE real stencil_exp(real x) {
    stencil_exp_parts parts =
        stencil_exp_split(stencil_at_least(stencil_at_most(x, STENCIL_EXP_CEILING), STENCIL_EXP_FLOOR));
    real result = stencil_times_power_of_two(1 + parts.excess, parts.rounded);
    return x == x ? result : x;
}

STENCIL_INLINE real stencil_tanh(real x) {
    real grown = stencil_expm1_shifted(stencil_at_most(2 * stencil_fabs(x), STENCIL_EXP_NEGLIGIBLE), 0);
    real result = stencil_times_sign(grown / (grown + 2), x);
    return x == x ? result : x;
}

/* A positive number as 2^n (1 + excess), with 1 + excess between sqrt(1/2) and sqrt(2). */
typedef struct {
    real n, excess;
} stencil_log_parts;

STENCIL_INLINE stencil_log_parts stencil_log_split(real x) {
    bool subnormal = x < STENCIL_BY_PRECISION(0x1p-126f, 0x1p-1022);
    real normal = x * (subnormal ? STENCIL_BY_PRECISION(0x1p23f, 0x1p52) : 1);
    /* The offset carries into the exponent where the significand reaches sqrt(2). */
    stencil_bits lowest = stencil_to_bits(STENCIL_BY_PRECISION(0.70710677f, 0.7071067811865476));
    stencil_bits bits = stencil_to_bits(normal) + (stencil_to_bits(1) - lowest);
    real rounded = stencil_from_bits(stencil_to_bits(STENCIL_ROUNDER) | bits >> STENCIL_FRACTION_BITS);
    real origin = STENCIL_ROUNDER + STENCIL_EXPONENT_BIAS;
    stencil_bits fraction = bits & (((stencil_bits)1 << STENCIL_FRACTION_BITS) - 1);
    stencil_log_parts parts = {rounded - (subnormal ? origin + STENCIL_FRACTION_BITS : origin),
                               stencil_from_bits(lowest + fraction) - 1};
    return parts;
}

/* f - log(1 + f), for the excess f. With s = f / (2 + f), the logarithm is 2 atanh(s), and 2 s = f - s f.
 * The polynomial is (2 atanh(s) - 2 s) / s^3 in s^2, for |s| <= 0.1716. It gives atanh within 2^-30 and 2^-59. */
STENCIL_INLINE real stencil_log_shortfall(real f) {
    real s = f / (2 + f), z = s * s;
#if STENCIL_REAL_BITS == 64
    real p = stencil_horner(z, 0.22222198596623352, 0.18183563457261379, 0.153140650838957, 0.14795872781612218);
    p = stencil_horner(z, 0.6666666666666734, 0.3999999999941654, 0.2857142874207931, p);
#else
    real p = stencil_mad(stencil_mad(0.2987096f, z, 0.3997758f), z, 0.66666776f);
#endif
    return s * stencil_mad(-z, p, f);
}

/* `result` if x is positive and finite, and otherwise what every logarithm of x is. */
STENCIL_INLINE real stencil_log_or_special(real x, real result) {
    real special = x == 0 ? -INFINITY : NAN;
    real positive = x < INFINITY ? result : x;
    return x > 0 ? positive : special;
}

STENCIL_INLINE real stencil_log(real x) {
    stencil_log_parts parts = stencil_log_split(x);
    real small = stencil_mad(parts.n, STENCIL_LN2_LOW, -stencil_log_shortfall(parts.excess));
    return stencil_log_or_special(x, stencil_mad(parts.n, STENCIL_LN2_HIGH, parts.excess + small));
}

/* 2 atanh(s) - 2 s. The polynomial is (2 atanh(s) - 2 s - 2 s^3 / 3) / s^5 in s^2, for |s| <= 0.1716. It gives atanh
 * within 2^-36 and 2^-66. Only float64 has exponents so large that the rounding of the cubic term matters. */
STENCIL_INLINE stencil_twofold stencil_atanh_tail(real s) {
    real z = s * s, cube = s * z;
#if STENCIL_REAL_BITS == 64
    real p = stencil_horner(z, 0.1818178435554339, 0.15386758024534428, 0.132567981217805, 0.131965411154796);
    p = stencil_horner(z, 0.40000000000002256, 0.2857142857009933, 0.22222222520012708, p);
    real two_thirds = 2.0 / 3, two_thirds_low = 0x1p-53 / 3, high = cube * two_thirds;
    real cube_low = stencil_mad(s, stencil_residual(s, s, z), stencil_residual(s, z, cube));
    real low = stencil_mad(cube_low, two_thirds, stencil_residual(cube, two_thirds, high));
    return stencil_exact_sum(high, stencil_mad(cube, stencil_mad(z, p, two_thirds_low), low));
#else
    stencil_twofold tail = {cube * stencil_horner(z, 0.6666667f, 0.40000153f, 0.28547084f, 0.234199f),
                            cube * -1.9868216e-08f};
    return tail;
#endif
}

/* log x, for positive and finite x, with the further bits that a large exponent brings into a power. */
STENCIL_INLINE stencil_twofold stencil_log_twofold(real x) {
    stencil_log_parts parts = stencil_log_split(x);
    real f = parts.excess, inverse = 1 / (2 + f), s = f * inverse, z = s * s;
    /* What s exceeds f / (2 + f) by, times the slope of 2 atanh. */
    real surplus = stencil_residual(s, f, f - 2 * s) * inverse * stencil_mad(z, 2, 2);
    stencil_twofold tail = stencil_atanh_tail(s);
    stencil_twofold head = stencil_exact_sum(parts.n * STENCIL_LN2_HIGH, 2 * s);
    stencil_twofold sum = stencil_exact_sum(head.high, tail.high);
    sum.low += stencil_mad(parts.n, STENCIL_LN2_LOW, head.low + (tail.low - surplus));
    return sum;
}

/* e^(high + low), for any `high` but NaN. It rounds late, so that powers such as 10^3 come out exact. */
STENCIL_INLINE real stencil_exp_twofold(real high, real low) {
    real x = stencil_at_least(stencil_at_most(high, STENCIL_EXP_CEILING), STENCIL_EXP_FLOOR);
    real rounded = stencil_mad(x, STENCIL_LOG2_E, STENCIL_ROUNDER), n = rounded - STENCIL_ROUNDER;
    stencil_twofold r =
        stencil_exact_sum(stencil_mad(n, -STENCIL_LN2_HIGH, x), stencil_mad(n, -STENCIL_LN2_LOW, x == high ? low : 0));
    stencil_twofold head = stencil_exact_sum(1, r.high);
    real rest = stencil_mad(r.high * r.high, stencil_exp_series(r.high), stencil_mad(r.low, head.high, head.low));
    return stencil_times_power_of_two(head.high + rest, rounded);
}

STENCIL_INLINE real stencil_pow_general(real x, real y) {
    real size = stencil_fabs(x);
    stencil_twofold logarithm = stencil_log_twofold(size);
    real product = y * (size == 0 ? -INFINITY : size < INFINITY ? logarithm.high : size);
    real result =
        stencil_exp_twofold(product, stencil_mad(y, logarithm.low, stencil_residual(y, logarithm.high, product)));
    /* The product is NaN for 1^infinity too. */
    result = product == product ? result : 1;
    bool whole = stencil_trunc(y) == y, odd = whole & (stencil_trunc(y / 2) != y / 2);
    bool undefined = (x != x) | (y != y) | ((x < 0) & (x > -INFINITY) & !whole);
    result = stencil_times_sign(result, odd ? x : 0);
    return x == 1 || y == 0 ? 1 : undefined ? NAN : result;
}

/* A literal exponent leaves only its own line. The same lines serve exponents that are known only at run time, so the
 * bits do not depend on what the compiler can prove. */
STENCIL_INLINE real stencil_pow(real x, real y) {
    real square = x * x, inverse = 1 / x, root = stencil_fabs(stencil_sqrt(x));
    real result = stencil_pow_general(x, y);
    result = y == 1 ? x : result;
    result = y == 2 ? square : result;
    result = y == 3 ? square * x : result;
    result = y == 4 ? square * square : result;
    result = y == -1 ? inverse : result;
    result = y == -2 ? inverse * inverse : result;
    result = y == 0.5f ? (x == -INFINITY ? INFINITY : root) : result;
    return result == result ? result : NAN;
}

#else
STENCIL_DRIVER_1(exp)
STENCIL_DRIVER_1(log)
STENCIL_DRIVER_1(tanh)
STENCIL_DRIVER_2(pow)
#endif
