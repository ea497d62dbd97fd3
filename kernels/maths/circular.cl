/* sin, cos and atan. Each polynomial is a minimax fit, and its stated error is relative, with the coefficients as
 * rounded here. Where two figures are given, they are for float32 and float64. */

#if STENCIL_ON_CPU

#define STENCIL_HALF_PI STENCIL_BY_PRECISION(1.5707964f, 1.5707963267948966)
#define STENCIL_HALF_PI_LOW STENCIL_BY_PRECISION(-4.371139e-08f, 6.123233995736766e-17)

/* atan t for 0 <= t <= 1. The polynomial is (atan t - t) / t^3 in t^2, and gives atan within 2^-25 and 2^-55. */
STENCIL_INLINE real stencil_atan_to_one(real t) {
    real z = t * t;
#if STENCIL_REAL_BITS == 64
    real p = -2.0259098618203227e-05;
    p = stencil_horner(z, 0.0038560432400982047, -0.001164096250852894, 0.00022302777852087997, p);
    p = stencil_horner(z, -0.02582698623840437, 0.016978217426596602, -0.00918468989798879, p);
    p = stencil_horner(z, 0.046739540761128864, -0.040926475655746516, 0.03406796226399117, p);
    p = stencil_horner(z, -0.06665860462576953, 0.05877308237546439, -0.05239234651086105, p);
    p = stencil_horner(z, 0.11111110678880702, -0.09090901237140368, 0.07692212946166298, p);
    p = stencil_horner(z, -0.3333333333333186, 0.19999999999755178, -0.14285714271340996, p);
#else
    real p = stencil_mad(0.0029194227f, z, -0.016363192f);
    p = stencil_horner(z, 0.10665769f, -0.075516604f, 0.043204732f, p);
    p = stencil_horner(z, -0.33333153f, 0.19993767f, -0.14211002f, p);
#endif
    return stencil_mad(t * z, p, t);
}

STENCIL_INLINE real stencil_atan(real x) {
    real size = stencil_fabs(x), inverse = 1 / size;
    real angle = stencil_atan_to_one(inverse < size ? inverse : size);
    real result = stencil_times_sign(inverse < size ? STENCIL_HALF_PI - (angle - STENCIL_HALF_PI_LOW) : angle, x);
    return x == x ? result : x;
}

#else
STENCIL_DRIVER_1(atan)
#endif

#if STENCIL_ON_CPU && STENCIL_HAS_FLOAT64 && STENCIL_REAL_BITS == 32

/* sin(x + shift pi) for finite x >= 0, where `shift` is 0 or 1/2.
 *
 * A float32 can lie within 2^-30 pi of a zero, so x / pi is needed to about 2^-57, but only modulo 2. From 2^(k + 24)
 * up, x is a multiple of 2^(k + 1), so multiples of 2^-k in 1 / pi do not count. `high` and `low` are what is left of
 * 1 / pi without them, for k = 26, 52 and 78. */
STENCIL_INLINE float stencil_sine(float x, double shift) {
    double wide = x, high = 0x1.45f306dc9c883p-2, low = -0x1.6b01ec5417056p-56;
    high = wide < 0x1p50 ? high : -0x1.1b1bbead603d9p-29;
    low = wide < 0x1p50 ? low : 0x1.5f47d4d377037p-83;
    high = wide < 0x1p76 ? high : -0x1.5ac07b1505c16p-54;
    low = wide < 0x1p76 ? low : 0x1.a6ee06db14acdp-108;
    high = wide < 0x1p102 ? high : -0x1.505c1596447e5p-82;
    low = wide < 0x1p102 ? low : 0x1.b14acc9e21c82p-136;
#if STENCIL_HAS_FMA
#define STENCIL_WIDE_MAD(a, b, c) fma((double)(a), (double)(b), (double)(c))
    double rounded = fma(wide, high, shift) + 0x1.8p52;
    double r = fma(wide, high, shift - (rounded - 0x1.8p52));
#else
#define STENCIL_WIDE_MAD(a, b, c) ((a) * (b) + (c))
    /* Each half of `high` has an exact product with x. */
    double upper = as_double(as_ulong(high) >> 27 << 27), rounded = wide * high + shift + 0x1.8p52;
    double r = wide * upper + (shift - (rounded - 0x1.8p52)) + wide * (high - upper);
#endif
    r = STENCIL_WIDE_MAD(wide, low, r);
    /* sin(pi r) / r in r^2, for |r| <= 0.57, within 2^-33. */
    double z = r * r, p = STENCIL_WIDE_MAD(-0.006918119526671129, z, 0.08197722814613272);
    p = STENCIL_WIDE_MAD(STENCIL_WIDE_MAD(p, z, -0.5992351885682242), z, 2.550161704270981);
    p = STENCIL_WIDE_MAD(STENCIL_WIDE_MAD(p, z, -5.167712710932542), z, 3.141592653249817);
    return (float)as_double(as_ulong(r * p) ^ as_ulong(rounded) << 63);
}

#elif STENCIL_ON_CPU && STENCIL_REAL_BITS == 64

/* An angle as n pi / 2 + rest, where `rounded` is n + STENCIL_ROUNDER, and only n modulo 4 is meant. */
typedef struct {
    double rounded;
    stencil_twofold rest;
} stencil_quadrant;

/* For finite x >= 1/2. A float64 can lie within 2^-61 of a multiple of pi / 2, so x is multiplied by 2 / pi as in long
 * multiplication, keeping the four columns that are neither multiples of 4 nor too small to count. */
STENCIL_INLINE stencil_quadrant stencil_find_quadrant(double x) {
    /* 2 / pi is the sum of digits[k] 2^(3 - 52 k). Every index is a constant once the loops are unrolled. */
    double digits[36] = {0x0000000000000,  0x145f306dc9c88,  0x2a53f84eafa3f,  -0x596447e493ad5, 0x3278872083fca,
                         0x2c757bd778ac3,  0x6e48dc74849ba,  0x5c00c925dd414,  -0x5cdbc603c429c, -0x69dacb1822efc,
                         0x6bea5d768909d,  0x338e04d68befd,  -0x7d8cdc538cf96, 0x673e93908bf17,  0x7bf250763ff13,
                         -0x00043f4cfe022, 0x5e2316b414da4,  -0x125930261b06a, 0x136e9e8c7ecd4,  -0x3402ba515b08a,
                         -0x7028341d0985f, -0x18c10eb5ada2b, -0x2809409dc0e54, -0x5ef53f99f7207};
    /* Bring x below 2^51, and the five digits that it needs to the front. */
    STENCIL_UNROLLED
    for (int stage = 0; stage < 5; stage++) {
        int skip = 16 >> stage;
        bool large = x >= stencil_from_bits((stencil_bits)(1022 + 52 * skip) << 52);
        x *= large ? stencil_from_bits((stencil_bits)(1023 - 52 * skip) << 52) : 1;
        STENCIL_UNROLLED
        for (int k = 0; k < 20; k++) {
            double kept = digits[k], later = digits[k + skip];
            digits[k] = large ? later : kept;
        }
    }
    stencil_bits exponent = stencil_to_bits(x) >> 52 << 52;
    double significand = stencil_from_bits(stencil_to_bits(x) - exponent + stencil_to_bits(1));
    double unit = stencil_from_bits(exponent) * 0x1p-49, columns[4];
    STENCIL_UNROLLED
    for (int k = 0; k < 4; k++) {
        double left = stencil_residual(significand, digits[k], stencil_rint(significand * digits[k]));
        columns[k] = stencil_mad(left, 0x1p52, stencil_rint(significand * digits[k + 1])) * unit;
        unit *= 0x1p-52;
    }
    /* Each sum is exact, since its first term is a multiple of the last place of its second. */
    double turn = stencil_mad(stencil_rint(columns[0] / 4), -4, columns[0]);
    double rounded = turn + columns[1] + STENCIL_ROUNDER;
    stencil_twofold head = stencil_exact_sum(turn - (rounded - STENCIL_ROUNDER), columns[1]);
    stencil_twofold r = stencil_exact_sum(head.high, columns[2]);
    double high = r.high * STENCIL_HALF_PI;
    double low = stencil_mad(r.high, STENCIL_HALF_PI_LOW, stencil_residual(r.high, STENCIL_HALF_PI, high));
    stencil_quadrant quadrant = {rounded, {high, stencil_mad(head.low + r.low + columns[3], STENCIL_HALF_PI, low)}};
    return quadrant;
}

/* sin(x + shift pi) for finite x >= 0, where `shift` is 0 or 1/2. */
STENCIL_INLINE double stencil_sine(double x, double shift) {
    stencil_quadrant quadrant = stencil_find_quadrant(x);
    bool small = x < 0.75;
    double r = small ? x : quadrant.rest.high, low = small ? 0 : quadrant.rest.low, z = r * r;
    /* (sin r - r) / r^3 in r^2, for |r| <= 0.79. It gives sin within 2^-57. */
    double p = stencil_mad(stencil_mad(1.5893462443367908e-10, z, -2.5050701020875026e-08), z, 2.755731332988461e-06);
    p = stencil_horner(z, -0.16666666666666627, 0.008333333333321128, -0.00019841269828771587, p);
    /* (cos r - 1 + r^2 / 2) / r^4 likewise. It gives cos within 2^-63. */
    double q = stencil_mad(stencil_mad(-1.135726457488291e-11, z, 2.08756768430978e-09), z, -2.7557314007378015e-07);
    q = stencil_horner(z, 0.04166666666666659, -0.0013888888888872167, 2.4801587288274793e-05, q);
    double sine = r + stencil_mad(r * z, p, low), cosine = 1 + stencil_mad(z, stencil_mad(z, q, -0.5), -r * low);
    stencil_bits n = stencil_to_bits((small ? STENCIL_ROUNDER : quadrant.rounded) + 2 * shift);
    return stencil_times_sign(n & 1 ? cosine : sine, stencil_from_bits(n << 62));
}

#endif

#if STENCIL_ON_CPU && STENCIL_HAS_FLOAT64

STENCIL_INLINE real stencil_sin(real x) {
    real result = stencil_times_sign(stencil_sine(stencil_fabs(x), 0), x);
    return stencil_fabs(x) < INFINITY ? result : NAN;
}

STENCIL_INLINE real stencil_cos(real x) {
    real result = stencil_sine(stencil_fabs(x), 0.5);
    return stencil_fabs(x) < INFINITY ? result : NAN;
}

#else
STENCIL_DRIVER_1(sin)
STENCIL_DRIVER_1(cos)
#endif
