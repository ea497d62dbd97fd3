/* OpenCL's own functions of scalars, for users' code on the CUDA back end. The front end has given the arguments their
 * types. Those that CUDA has under the same name, such as ldexp, are left to it. */

#define STENCIL_GENERIC template <class T> STENCIL_INLINE
#define STENCIL_PI_IN(type) ((type)3.14159265358979323846)

STENCIL_GENERIC T acospi(T x) { return acos(x) / STENCIL_PI_IN(T); }
STENCIL_GENERIC T asinpi(T x) { return asin(x) / STENCIL_PI_IN(T); }
STENCIL_GENERIC T atanpi(T x) { return atan(x) / STENCIL_PI_IN(T); }
STENCIL_GENERIC T atan2pi(T y, T x) { return atan2(y, x) / STENCIL_PI_IN(T); }
STENCIL_GENERIC T tanpi(T x) { return sinpi(x) / cospi(x); }
STENCIL_GENERIC T degrees(T x) { return x * (T)(180 / STENCIL_PI_IN(double)); }
STENCIL_GENERIC T radians(T x) { return x * (T)(STENCIL_PI_IN(double) / 180); }
STENCIL_GENERIC T maxmag(T x, T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }
STENCIL_GENERIC T minmag(T x, T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }
STENCIL_GENERIC T powr(T x, T y) { return x < 0 ? (T)NAN : pow(x, y); }
STENCIL_GENERIC T pown(T x, int n) { return pow(x, (T)n); }
STENCIL_GENERIC T rootn(T x, int n) {
    const T size = (T)pow(fabs((double)x), 1.0 / n);
    return n % 2 ? copysign(size, x) : n == 0 || x < 0 ? (T)NAN : size;
}
STENCIL_GENERIC T step(T edge, T x) { return x < edge ? 0 : 1; }
STENCIL_GENERIC T mad(T a, T b, T c) { return fma(a, b, c); }
STENCIL_GENERIC T mix(T x, T y, T share) { return x + (y - x) * share; }
STENCIL_GENERIC T smoothstep(T low, T high, T x) {
    const T t = fmin(fmax((x - low) / (high - low), (T)0), (T)1);
    return t * t * (3 - 2 * t);
}
STENCIL_GENERIC T fract(T x, T *whole) {
    *whole = floor(x);
    return x != x ? x : *whole == x ? 0 : fmin(x - *whole, nextafter((T)1, (T)0));
}
STENCIL_GENERIC T stencil_sincos(T x, T *cosine) { return *cosine = cos(x), sin(x); }
#define sincos(...) stencil_sincos(__VA_ARGS__)
STENCIL_GENERIC T length(T x) { return fabs(x); }
STENCIL_GENERIC T dot(T x, T y) { return x * y; }
STENCIL_GENERIC T distance(T x, T y) { return fabs(x - y); }
STENCIL_GENERIC T normalize(T x) { return x == 0 || x != x ? x : copysign((T)1, x); }
#define fast_length(...) length(__VA_ARGS__)
#define fast_distance(...) distance(__VA_ARGS__)
#define fast_normalize(...) normalize(__VA_ARGS__)
STENCIL_GENERIC float stencil_nan(T code) { return NAN; }
#define nan(...) stencil_nan(__VA_ARGS__)

#define STENCIL_QUICK(name, parameters, value) \
    STENCIL_GENERIC T native_##name parameters { return value; } \
    STENCIL_GENERIC T half_##name parameters { return value; }
#define STENCIL_QUICK_1(name) STENCIL_QUICK(name, (T x), name(x))
STENCIL_QUICK_1(cos)
STENCIL_QUICK_1(sin)
STENCIL_QUICK_1(tan)
STENCIL_QUICK_1(exp)
STENCIL_QUICK_1(exp2)
STENCIL_QUICK_1(exp10)
STENCIL_QUICK_1(log)
STENCIL_QUICK_1(log2)
STENCIL_QUICK_1(log10)
STENCIL_QUICK_1(sqrt)
STENCIL_QUICK_1(rsqrt)
STENCIL_QUICK(recip, (T x), 1 / x)
STENCIL_QUICK(divide, (T x, T y), x / y)
STENCIL_QUICK(powr, (T x, T y), powr(x, y))

#define STENCIL_RELATION(name, test) \
    STENCIL_GENERIC int stencil_##name(T x, T y) { return test; }
STENCIL_RELATION(lessgreater, (x < y || x > y))
STENCIL_RELATION(ordered, (x == x && y == y))
STENCIL_GENERIC int stencil_normal(T x) { return fabs(x) >= (sizeof x == 4 ? FLT_MIN : DBL_MIN) && fabs(x) < INFINITY; }
#define isequal(x, y) ((int)((x) == (y)))
#define isnotequal(x, y) ((int)((x) != (y)))
#define isgreater(x, y) ((int)((x) > (y)))
#define isgreaterequal(x, y) ((int)((x) >= (y)))
#define isless(x, y) ((int)((x) < (y)))
#define islessequal(x, y) ((int)((x) <= (y)))
#define islessgreater(...) stencil_lessgreater(__VA_ARGS__)
#define isordered(...) stencil_ordered(__VA_ARGS__)
#define isunordered(x, y) ((int)!stencil_ordered(x, y))
#define isnormal(...) stencil_normal(__VA_ARGS__)

/* ---- Integers ---- */

#define stencil_bits_in(T) (8 * (int)sizeof(T))
#define stencil_is_signed(T) ((T)-1 < 0)
#define stencil_largest(T) (T)(~0ULL >> (64 - stencil_bits_in(T) + stencil_is_signed(T)))
#define stencil_least(T) (T)(stencil_is_signed(T) ? -1 - stencil_largest(T) : 0)

/* The unsigned type of that many bytes. */
STENCIL_INLINE uchar stencil_unsigned_of(char (*)[1]) { return 0; }
STENCIL_INLINE ushort stencil_unsigned_of(char (*)[2]) { return 0; }
STENCIL_INLINE uint stencil_unsigned_of(char (*)[4]) { return 0; }
STENCIL_INLINE ulong stencil_unsigned_of(char (*)[8]) { return 0; }
#define stencil_unsigned(bytes) decltype(stencil_unsigned_of((char(*)[bytes])0))

template <class To, class From> STENCIL_INLINE To stencil_as(From x) {
    union {
        From from;
        To to;
    } both = {x};
    return both.to;
}
#define stencil_raw(x) stencil_as<stencil_unsigned(sizeof(x))>(x)

STENCIL_GENERIC int stencil_sign_bit(T x) { return x < 0; }
#define any(...) stencil_sign_bit(__VA_ARGS__)
#define all(...) stencil_sign_bit(__VA_ARGS__)
STENCIL_GENERIC T clz(T x) { return __clzll(stencil_raw(x)) - (64 - stencil_bits_in(T)); }
STENCIL_GENERIC T popcount(T x) { return __popcll(stencil_raw(x)); }
STENCIL_GENERIC T hadd(T x, T y) { return (x >> 1) + (y >> 1) + (x & y & 1); }
STENCIL_GENERIC T rhadd(T x, T y) { return (x >> 1) + (y >> 1) + ((x | y) & 1); }
#define mul24(x, y) ((x) * (y))
#define mad24(x, y, z) ((x) * (y) + (z))
STENCIL_GENERIC T add_sat(T x, T y) {
    return y > 0 ? (x > stencil_largest(T) - y ? stencil_largest(T) : x + y)
                 : (x < stencil_least(T) - y ? stencil_least(T) : x + y);
}
STENCIL_GENERIC T sub_sat(T x, T y) {
    return y > 0 ? (x < stencil_least(T) + y ? stencil_least(T) : x - y)
                 : (x > stencil_largest(T) + y ? stencil_largest(T) : x - y);
}
STENCIL_GENERIC T mul_hi(T x, T y) {
    if constexpr (sizeof(T) == 8)
        return stencil_is_signed(T) ? __mul64hi(x, y) : __umul64hi(x, y);
    else
        return (ulong)x * (ulong)y >> stencil_bits_in(T);
}
STENCIL_GENERIC T mad_hi(T x, T y, T z) { return (ulong)mul_hi(x, y) + z; }
STENCIL_GENERIC T rotate(T x, T by) {
    const int left = by & (stencil_bits_in(T) - 1);
    return (ulong)stencil_raw(x) << left | (ulong)stencil_raw(x) >> (-left & (stencil_bits_in(T) - 1));
}
STENCIL_GENERIC stencil_unsigned(sizeof(T)) abs_diff(T x, T y) { return x > y ? (ulong)x - y : (ulong)y - x; }
STENCIL_GENERIC T bitselect(T x, T y, T mask) {
    stencil_unsigned(sizeof(T)) chosen = (stencil_raw(x) & ~stencil_raw(mask)) | (stencil_raw(y) & stencil_raw(mask));
    return stencil_as<T>(chosen);
}
template <class T, class Test> STENCIL_INLINE T stencil_select(T x, T y, Test test) { return test ? y : x; }
#define select(...) stencil_select(__VA_ARGS__)
#define STENCIL_UPSAMPLE(twice, high, low) \
    STENCIL_INLINE twice upsample(high x, low y) { return (ulong)x << stencil_bits_in(low) | y; }
STENCIL_UPSAMPLE(short, char, uchar)
STENCIL_UPSAMPLE(ushort, uchar, uchar)
STENCIL_UPSAMPLE(int, short, ushort)
STENCIL_UPSAMPLE(uint, ushort, ushort)
STENCIL_UPSAMPLE(long, int, uint)
STENCIL_UPSAMPLE(ulong, uint, uint)

/* ---- Conversions. Those to floating types round only to the nearest. ---- */

template <class To, class T> STENCIL_INLINE To stencil_saturated(T x) {
    if constexpr ((T)0.5 != 0)
        return x != x                     ? 0
               : x <= stencil_least(To)   ? stencil_least(To)
               : x >= stencil_largest(To) ? stencil_largest(To)
                                          : (To)x;
    else if (x < 0)
        return (long)x < (long)stencil_least(To) ? stencil_least(To) : (To)x;
    else
        return (ulong)x > (ulong)stencil_largest(To) ? stencil_largest(To) : (To)x;
}

#define STENCIL_ROUNDED(type, mode, whole) \
    STENCIL_GENERIC type convert_##type##mode(T x) { return (T)0.5 != 0 ? (type)whole((double)x) : (type)x; } \
    STENCIL_GENERIC type convert_##type##_sat##mode(T x) { \
        return (T)0.5 != 0 ? stencil_saturated<type>(whole((double)x)) : stencil_saturated<type>(x); \
    }
#define STENCIL_TO_INTEGER(type) \
    STENCIL_GENERIC type as_##type(T x) { return stencil_as<type>(x); } \
    STENCIL_ROUNDED(type, , trunc) \
    STENCIL_ROUNDED(type, _rtz, trunc) \
    STENCIL_ROUNDED(type, _rte, rint) \
    STENCIL_ROUNDED(type, _rtp, ceil) \
    STENCIL_ROUNDED(type, _rtn, floor)
#define STENCIL_TO_FLOATING(type) \
    STENCIL_GENERIC type as_##type(T x) { return stencil_as<type>(x); } \
    STENCIL_GENERIC type convert_##type(T x) { return (type)x; } \
    STENCIL_GENERIC type convert_##type##_rte(T x) { return (type)x; }
STENCIL_TO_INTEGER(char)
STENCIL_TO_INTEGER(uchar)
STENCIL_TO_INTEGER(short)
STENCIL_TO_INTEGER(ushort)
STENCIL_TO_INTEGER(int)
STENCIL_TO_INTEGER(uint)
STENCIL_TO_INTEGER(long)
STENCIL_TO_INTEGER(ulong)
STENCIL_TO_FLOATING(float)
STENCIL_TO_FLOATING(double)
