/* The maths functions that the driver supplies, under names that take and return `real`. */

#define STENCIL_DRIVER_1(name) \
    STENCIL_INLINE real stencil_##name(real x) { return name(x); }
#define STENCIL_DRIVER_2(name) \
    STENCIL_INLINE real stencil_##name(real x, real y) { return name(x, y); }

STENCIL_DRIVER_1(sqrt)
STENCIL_DRIVER_1(rsqrt)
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
STENCIL_DRIVER_1(fabs)
STENCIL_DRIVER_1(floor)
STENCIL_DRIVER_1(ceil)
STENCIL_DRIVER_1(rint)
STENCIL_DRIVER_1(trunc)
STENCIL_DRIVER_2(fmin)
STENCIL_DRIVER_2(fmax)
STENCIL_DRIVER_2(fmod)
STENCIL_DRIVER_2(copysign)
STENCIL_INLINE real stencil_round_away(real x) { return round(x); }
STENCIL_INLINE real stencil_fma(real a, real b, real c) { return fma(a, b, c); }
STENCIL_INLINE real stencil_sign(real x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }
STENCIL_INLINE int stencil_isnan(real x) { return isnan(x) != 0; }
STENCIL_INLINE int stencil_isinf(real x) { return isinf(x) != 0; }
STENCIL_INLINE int stencil_isfinite(real x) { return isfinite(x) != 0; }
