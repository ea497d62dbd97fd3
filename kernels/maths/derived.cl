/* The relatives of the exponential and circular functions, built from the parts in exponential.cl and circular.cl. */

#if STENCIL_ON_CPU

/* Below this, x^2 is lost beside x. */
#define STENCIL_LINEAR STENCIL_BY_PRECISION(0x1p-25f, 0x1p-54)

STENCIL_INLINE real stencil_exp2(real x) {
    real bounded = stencil_at_least(stencil_at_most(x, STENCIL_EXPONENT_BIAS + 1), STENCIL_BY_PRECISION(-151, -1076));
    real rounded = bounded + STENCIL_ROUNDER;
    real r = (bounded - (rounded - STENCIL_ROUNDER)) * (STENCIL_LN2_HIGH + STENCIL_LN2_LOW);
    real result = stencil_times_power_of_two(1 + stencil_expm1_near_zero(r), rounded);
    return x == x ? result : x;
}

STENCIL_INLINE real stencil_exp10(real x) {
    real ln10 = STENCIL_BY_PRECISION(2.3025851f, 2.302585092994046), high = x * ln10;
    real ln10_low = STENCIL_BY_PRECISION(-3.1975436e-08f, -2.1707562233822494e-16);
    real result = stencil_exp_twofold(high, stencil_mad(x, ln10_low, stencil_residual(x, ln10, high)));
    return x == x ? result : x;
}

/* This, sinh and cosh work on a quarter of e^x, which is finite wherever their results are. */
STENCIL_INLINE real stencil_expm1(real x) {
    real bounded = stencil_at_least(stencil_at_most(x, STENCIL_EXP_CEILING), -STENCIL_EXP_NEGLIGIBLE);
    real result = 4 * stencil_expm1_shifted(bounded, -2);
    return stencil_fabs(x) >= STENCIL_LINEAR ? result : x;
}

STENCIL_INLINE real stencil_sinh(real x) {
    real grown = stencil_expm1_shifted(stencil_at_most(stencil_fabs(x), STENCIL_EXP_CEILING), -2);
    real result = stencil_times_sign(stencil_mad(grown / (grown + 0.25f), 0.5f, 2 * grown), x);
    return stencil_fabs(x) >= STENCIL_LINEAR ? result : x;
}

STENCIL_INLINE real stencil_cosh(real x) {
    real grown = stencil_expm1_shifted(stencil_at_most(stencil_fabs(x), STENCIL_EXP_CEILING), -2);
    real result = stencil_mad(grown / (grown + 0.25f), 2 * grown, 1);
    return x == x ? result : x;
}

/* log x in a base b, given log_b(2) and log_b(e) in two parts each. n times the first part must be exact. */
STENCIL_INLINE real stencil_log_in_base(real x, real of_two, real of_two_low, real of_e, real of_e_low) {
    stencil_log_parts parts = stencil_log_split(x);
    real f = parts.excess, product = f * of_e;
    stencil_twofold head = stencil_exact_sum(parts.n * of_two, product);
    real small =
        stencil_mad(f, of_e_low, stencil_residual(f, of_e, product)) + stencil_mad(parts.n, of_two_low, head.low);
    return stencil_log_or_special(x, head.high + stencil_mad(stencil_log_shortfall(f), -of_e, small));
}

STENCIL_INLINE real stencil_log2(real x) {
    return stencil_log_in_base(x, 1, 0, STENCIL_LOG2_E, STENCIL_BY_PRECISION(1.925963e-08f, 2.0355273740931033e-17));
}

STENCIL_INLINE real stencil_log10(real x) {
    return stencil_log_in_base(x, STENCIL_BY_PRECISION(0x1.344p-2f, 0x1.34413509f8p-2),
                               STENCIL_BY_PRECISION(4.605039e-06f, -8.532344317057107e-14),
                               STENCIL_BY_PRECISION(0.4342945f, 0.4342944819032518),
                               STENCIL_BY_PRECISION(-1.010305e-08f, 1.098319650216765e-17));
}

STENCIL_INLINE real stencil_log1p(real x) {
    /* What rounding takes from 1 + x comes back through the slope of the logarithm. */
    real sum = 1 + x, lost = (x - (sum - 1)) / sum;
    stencil_log_parts parts = stencil_log_split(sum);
    real small = stencil_mad(parts.n, STENCIL_LN2_LOW, lost) - stencil_log_shortfall(parts.excess);
    real result = stencil_log_or_special(sum, stencil_mad(parts.n, STENCIL_LN2_HIGH, parts.excess + small));
    return stencil_fabs(x) < STENCIL_LINEAR ? x : result;
}

STENCIL_INLINE real stencil_atan2(real y, real x) {
    real rise = stencil_fabs(y), run = stencil_fabs(x), level = 1 - stencil_copysign(1, x);
    bool steep = rise > run;
    /* Two infinities lie on the diagonal, and two zeros along the axis. */
    real slope = stencil_at_most((steep ? run : rise) / (steep ? rise : run), 1);
    real angle = stencil_times_sign(stencil_atan_to_one(rise == 0 ? 0 : slope), x);
    /* The angle is measured from the nearest axis, which lies at 0, 1 or 2 quarter turns. */
    real quarters = steep ? 1 : level;
    angle = stencil_mad(quarters, STENCIL_HALF_PI_LOW, steep ? -angle : angle);
    real result = stencil_times_sign(stencil_mad(quarters, STENCIL_HALF_PI, angle), y);
    return x == x && y == y ? result : NAN;
}

STENCIL_INLINE real stencil_hypot(real x, real y) {
    /* A power of two keeps the squares from overflow, and from underflow while they count. */
    real a = stencil_fabs(x), b = stencil_fabs(y), larger = stencil_at_least(a, b);
    real least = STENCIL_BY_PRECISION(0x1p-40f, 0x1p-400), step = STENCIL_BY_PRECISION(0x1p100f, 0x1p700);
    real factor = larger > least * step ? 1 / step : larger < least ? step : 1;
    real inverse = larger > least * step ? step : larger < least ? 1 / step : 1;
    real result = stencil_sqrt(stencil_mad(a * factor, a * factor, b * factor * (b * factor))) * inverse;
    return a == INFINITY || b == INFINITY ? INFINITY : result == result ? result : NAN;
}

#else
STENCIL_DRIVER_1(exp2)
STENCIL_DRIVER_1(exp10)
STENCIL_DRIVER_1(expm1)
STENCIL_DRIVER_1(log2)
STENCIL_DRIVER_1(log10)
STENCIL_DRIVER_1(log1p)
STENCIL_DRIVER_1(sinh)
STENCIL_DRIVER_1(cosh)
STENCIL_DRIVER_2(atan2)
STENCIL_DRIVER_2(hypot)
#endif

#if STENCIL_ON_CPU && STENCIL_HAS_FLOAT64
STENCIL_INLINE real stencil_tan(real x) {
    real result = stencil_times_sign(stencil_sine(stencil_fabs(x), 0) / stencil_sine(stencil_fabs(x), 0.5), x);
    return stencil_fabs(x) < INFINITY ? result : NAN;
}
#else
STENCIL_DRIVER_1(tan)
#endif
