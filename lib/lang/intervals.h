/* What is known of a whole number: that it lies between two others. */
#ifndef STENCIL_LANG_INTERVALS_H
#define STENCIL_LANG_INTERVALS_H

#include "lang/tree.h"

/* Both ends belong to it. Doubles hold every type's ends, and a result is exact or else as wide as its type. */
typedef struct {
    double low, high;
} stencil_interval;

static inline bool stencil_interval_is_one(stencil_interval a) { return a.low == a.high; }
static inline bool stencil_interval_holds(stencil_interval a, double value) {
    return a.low <= value && value <= a.high;
}

/* All that a type holds. Nothing else is known of a real, unless it is still the constant that it was given. */
stencil_interval stencil_interval_of(const stencil_type *type);
stencil_interval stencil_interval_at(int64_t value, const stencil_type *type);
stencil_interval stencil_interval_join(stencil_interval a, stencil_interval b);
/* It cannot make a whole number of a real. */
stencil_interval stencil_interval_convert(stencil_interval a, const stencil_type *type);
/* `type` is that in which the operator works. A comparison gives 0, 1 or both. */
stencil_interval stencil_interval_apply(stencil_operator op, stencil_interval a, stencil_interval b,
                                        const stencil_type *type);
/* For min, max, abs and clamp. */
stencil_interval stencil_interval_call(stencil_call_kind kind, const stencil_interval *arguments,
                                       const stencil_type *type);
/* The part of `a` for which a comparison with `b` may hold. */
stencil_interval stencil_interval_narrow(stencil_interval a, stencil_operator op, stencil_interval b);
/* The comparison that holds when this one fails, and the one that means the same with its sides swapped. */
stencil_operator stencil_comparison_opposite(stencil_operator op);
stencil_operator stencil_comparison_swapped(stencil_operator op);

#endif
