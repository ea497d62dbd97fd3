#include "lang/intervals.h"

#include <float.h>
#include <math.h>

#include "lang/reader.h"

static const double largest_exact = 0x1p52;

static bool is_exact(stencil_interval a) { return a.low >= -largest_exact && a.high <= largest_exact; }

stencil_interval stencil_interval_of(const stencil_type *type) {
    if (!stencil_is_integer(type))
        return (stencil_interval){-INFINITY, INFINITY};
    double count = type == &stencil_bool ? 2 : ldexp(1, 8 * (int)type->size);
    return type->is_unsigned ? (stencil_interval){0, count - 1} : (stencil_interval){-count / 2, count / 2 - 1};
}

stencil_interval stencil_interval_at(int64_t value, const stencil_type *type) {
    return stencil_interval_convert((stencil_interval){(double)value, (double)value}, type);
}

stencil_interval stencil_interval_join(stencil_interval a, stencil_interval b) {
    return (stencil_interval){fmin(a.low, b.low), fmax(a.high, b.high)};
}

stencil_interval stencil_interval_convert(stencil_interval a, const stencil_type *type) {
    stencil_interval all = stencil_interval_of(type);
    if (type == &stencil_bool)
        return (stencil_interval){!stencil_interval_holds(a, 0), a.low != 0 || a.high != 0};
    if (type->kind == STENCIL_FLOATING_TYPE && stencil_interval_is_one(a) &&
        (a.low == 0 || isinf(a.low) || (fabs(a.low) >= FLT_MIN && fabs(a.low) <= FLT_MAX))) {
        a.low = a.high = type->size == sizeof(float) ? (float)a.low : a.low;
        return a;
    }
    /* What is not reached may be empty. */
    if (!stencil_is_integer(type) || a.low > a.high)
        return all;
    /* An end that is not exact has been rounded, so it counts as the type's own. */
    if (!is_exact(a))
        return a.low >= all.low && a.high <= all.high && !stencil_interval_is_one(a)
                   ? (stencil_interval){fabs(a.low) > largest_exact ? all.low : a.low,
                                        fabs(a.high) > largest_exact ? all.high : a.high}
                   : all;
    if (stencil_interval_is_one(a))
        a.low = a.high = (double)stencil_integer_convert((int64_t)a.low, type);
    return a.low >= all.low && a.high <= all.high ? a : all;
}

static stencil_interval corners(double a, double b, double c, double d) {
    return (stencil_interval){fmin(fmin(a, b), fmin(c, d)), fmax(fmax(a, b), fmax(c, d))};
}

stencil_operator stencil_comparison_opposite(stencil_operator op) {
    static const stencil_operator opposites[] = {STENCIL_AT_LEAST, STENCIL_AT_MOST, STENCIL_MORE,
                                                 STENCIL_LESS,     STENCIL_UNEQUAL, STENCIL_EQUAL};
    return opposites[op - STENCIL_LESS];
}

stencil_operator stencil_comparison_swapped(stencil_operator op) {
    static const stencil_operator swapped[] = {STENCIL_MORE,    STENCIL_LESS,  STENCIL_AT_LEAST,
                                               STENCIL_AT_MOST, STENCIL_EQUAL, STENCIL_UNEQUAL};
    return swapped[op - STENCIL_LESS];
}

static stencil_interval compare(stencil_operator op, stencil_interval a, stencil_interval b) {
    stencil_interval holding = stencil_interval_narrow(a, op, b);
    stencil_interval failing = stencil_interval_narrow(a, stencil_comparison_opposite(op), b);
    return (stencil_interval){failing.low > failing.high, holding.low <= holding.high};
}

/* Both have been converted, and are not both single. */
static stencil_interval estimate(stencil_operator op, stencil_interval a, stencil_interval b,
                                 const stencil_type *type) {
    double divisor = fmax(fabs(b.low), fabs(b.high));
    bool counts = b.low >= 0 && b.high < 8 * (double)type->size;
    if (op == STENCIL_MODULO && divisor > 0)
        return (stencil_interval){a.low < 0 ? fmax(a.low, 1 - divisor) : 0, a.high > 0 ? fmin(a.high, divisor - 1) : 0};
    if (op == STENCIL_BOTH_BITS && (a.low >= 0 || b.low >= 0))
        return (stencil_interval){0, fmin(a.low >= 0 ? a.high : INFINITY, b.low >= 0 ? b.high : INFINITY)};
    if ((op == STENCIL_ANY_BIT || op == STENCIL_ONE_BIT) && a.low >= 0 && b.low >= 0)
        return (stencil_interval){0, ldexp(1, ilogb(fmax(a.high, b.high)) + 1) - 1};
    if ((op == STENCIL_LEFT || op == STENCIL_RIGHT) && counts) {
        double near = ldexp(1, (op == STENCIL_LEFT ? 1 : -1) * (int)b.low);
        double far = ldexp(1, (op == STENCIL_LEFT ? 1 : -1) * (int)b.high);
        return corners(floor(a.low * near), floor(a.low * far), floor(a.high * near), floor(a.high * far));
    }
    if (!is_exact(a) || !is_exact(b))
        return stencil_interval_of(type);
    if (op == STENCIL_OVER && !stencil_interval_holds(b, 0))
        return corners(trunc(a.low / b.low), trunc(a.low / b.high), trunc(a.high / b.low), trunc(a.high / b.high));
    if (op == STENCIL_TIMES)
        return corners(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
    if (op == STENCIL_PLUS)
        return (stencil_interval){a.low + b.low, a.high + b.high};
    return op == STENCIL_MINUS ? (stencil_interval){a.low - b.high, a.high - b.low} : stencil_interval_of(type);
}

stencil_interval stencil_interval_apply(stencil_operator op, stencil_interval a, stencil_interval b,
                                        const stencil_type *type) {
    a = stencil_interval_convert(a, type);
    b = stencil_interval_convert(b, type);
    if (!stencil_is_integer(type) && stencil_is_comparison(op) && stencil_interval_is_one(a) &&
        stencil_interval_is_one(b))
        return stencil_interval_at(stencil_integer_apply(op, (a.low > b.low) - (a.low < b.low), 0, &stencil_int),
                                   &stencil_int);
    if (!stencil_is_integer(type))
        return stencil_interval_of(stencil_is_comparison(op) ? &stencil_bool : type);
    if (stencil_interval_is_one(a) && stencil_interval_is_one(b))
        return stencil_interval_at(stencil_integer_apply(op, (int64_t)a.low, (int64_t)b.low, type), type);
    return stencil_is_comparison(op) ? compare(op, a, b) : stencil_interval_convert(estimate(op, a, b, type), type);
}

stencil_interval stencil_interval_call(stencil_call_kind kind, const stencil_interval *arguments,
                                       const stencil_type *type) {
    stencil_interval a = stencil_interval_convert(arguments[0], type);
    if (!stencil_is_integer(type))
        return stencil_interval_of(type);
    if (kind == STENCIL_ABS_CALL)
        return stencil_interval_convert((stencil_interval){fmax(fmax(a.low, -a.high), 0), fmax(-a.low, a.high)}, type);
    stencil_interval b = stencil_interval_convert(arguments[1], type);
    if (kind != STENCIL_MIN_CALL)
        a = (stencil_interval){fmax(a.low, b.low), fmax(a.high, b.high)};
    b = kind == STENCIL_CLAMP_CALL ? stencil_interval_convert(arguments[2], type) : b;
    return kind == STENCIL_MAX_CALL ? a : (stencil_interval){fmin(a.low, b.low), fmin(a.high, b.high)};
}

stencil_interval stencil_interval_narrow(stencil_interval a, stencil_operator op, stencil_interval b) {
    if (op == STENCIL_LESS || op == STENCIL_AT_MOST || op == STENCIL_EQUAL)
        a.high = fmin(a.high, b.high - (op == STENCIL_LESS));
    if (op == STENCIL_MORE || op == STENCIL_AT_LEAST || op == STENCIL_EQUAL)
        a.low = fmax(a.low, b.low + (op == STENCIL_MORE));
    if (op == STENCIL_UNEQUAL && stencil_interval_is_one(b))
        a = (stencil_interval){a.low + (a.low == b.low), a.high - (a.high == b.low)};
    return a;
}
