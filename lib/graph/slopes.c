/* The derivatives of operators and of the provided functions. */
#include <math.h>

#include "graph/graph.h"

static const char smooth[] =
    "sqrt rsqrt fabs exp exp2 exp10 expm1 log log2 log10 log1p cbrt sin cos tan asin acos atan "
    "sinh cosh tanh asinh acosh atanh erf erfc pow atan2 hypot fmod copysign";

static stencil_term plus(stencil_graph *graph, stencil_term a, stencil_term b) {
    return stencil_term_join(graph, a, STENCIL_PLUS, b);
}

static stencil_term minus(stencil_graph *graph, stencil_term a, stencil_term b) {
    return stencil_term_join(graph, a, STENCIL_MINUS, b);
}

static stencil_term times(stencil_graph *graph, stencil_term a, stencil_term b) {
    return stencil_term_join(graph, a, STENCIL_TIMES, b);
}

static stencil_term over(stencil_graph *graph, stencil_term a, stencil_term b) {
    return stencil_term_join(graph, a, STENCIL_OVER, b);
}

static stencil_term scaled(stencil_graph *graph, double factor, stencil_term a) {
    return times(graph, stencil_term_real(graph, factor), a);
}

static stencil_term of(stencil_graph *graph, const char *name, stencil_term a) {
    return stencil_term_call(graph, name, a, STENCIL_NO_TERM);
}

/* ---- Functions that are made of others ---- */

/* The second where it is beyond the first, as kernels/user/provided.cl has them. */
static stencil_term extreme(stencil_graph *graph, stencil_operator beyond, stencil_term a, stencil_term b) {
    return stencil_term_choice(graph, stencil_term_join(graph, b, beyond, a), b, a);
}

static stencil_term clamp(stencil_graph *graph, stencil_term x, stencil_term low, stencil_term high) {
    return extreme(graph, STENCIL_LESS, extreme(graph, STENCIL_MORE, x, low), high);
}

static stencil_term expand_three(stencil_graph *graph, const char *name, stencil_term a, stencil_term b,
                                 stencil_term c) {
    if (stencil_is_among(name, "mad fma"))
        return plus(graph, times(graph, a, b), c);
    if (stencil_is_among(name, "clamp"))
        return clamp(graph, a, b, c);
    if (stencil_is_among(name, "select"))
        return stencil_term_choice(graph, c, b, a);
    if (stencil_is_among(name, "mix"))
        return plus(graph, a, times(graph, minus(graph, b, a), c));
    if (!stencil_is_among(name, "smoothstep"))
        return STENCIL_NO_TERM;
    stencil_term rise = minus(graph, c, a);
    stencil_term x = clamp(graph, over(graph, rise, minus(graph, b, a)), STENCIL_ZERO, STENCIL_ONE);
    stencil_term square = times(graph, x, x);
    stencil_term cube = times(graph, square, x);
    square = scaled(graph, 3, square);
    return minus(graph, square, scaled(graph, 2, cube));
}

static stencil_term expand_two(stencil_graph *graph, const char *name, stencil_term a, stencil_term b) {
    stencil_operator beyond = stencil_is_among(name, "min fmin") ? STENCIL_LESS : STENCIL_MORE;
    if (stencil_is_among(name, "min max"))
        return extreme(graph, beyond, a, b);
    if (stencil_is_among(name, "fmin fmax")) {
        stencil_term chosen = extreme(graph, beyond, b, a);
        return stencil_term_choice(graph, stencil_term_join(graph, b, STENCIL_UNEQUAL, b), a, chosen);
    }
    if (stencil_is_among(name, "fdim"))
        return extreme(graph, STENCIL_MORE, STENCIL_ZERO, minus(graph, a, b));
    if (stencil_is_among(name, "step"))
        return stencil_term_join(graph, b, STENCIL_AT_LEAST, a);
    if (stencil_is_among(name, "divide"))
        return over(graph, a, b);
    if (stencil_is_among(name, "ldexp"))
        return times(graph, a, of(graph, "exp2", b));
    if (stencil_is_among(name, "pow powr pown") && graph->terms[b].value == 2)
        return times(graph, a, a);
    return stencil_is_among(name, "powr pown") ? stencil_term_call(graph, "pow", a, b) : STENCIL_NO_TERM;
}

static stencil_term expand_one(stencil_graph *graph, const char *name, stencil_term a) {
    if (stencil_is_among(name, "unfused") || strstr(name, "_stored"))
        return a;
    if (stencil_is_among(name, "abs") && graph->terms[a].type != graph->real)
        return extreme(graph, STENCIL_MORE, a, stencil_term_unary(graph, STENCIL_MINUS, a));
    if (stencil_is_among(name, "abs round_away"))
        return of(graph, *name == 'a' ? "fabs" : "round", a);
    if (stencil_is_among(name, "recip"))
        return over(graph, STENCIL_ONE, a);
    if (stencil_is_among(name, "degrees radians"))
        return scaled(graph, *name == 'd' ? 180 / M_PI : M_PI / 180, a);
    if (stencil_is_among(name, "sinpi cospi tanpi"))
        return of(graph, *name == 's' ? "sin" : *name == 'c' ? "cos" : "tan", scaled(graph, M_PI, a));
    return stencil_is_among(name, "convert_float convert_double") ? a : STENCIL_NO_TERM;
}

stencil_term stencil_term_provided(stencil_graph *graph, const char *name, const stencil_type *type,
                                   const stencil_term *arguments, int count) {
    static const char *const prefixes[] = {"stencil_", "native_", "half_"};
    stencil_term_spec spec = {STENCIL_CALL_TERM, .count = count, .causes = STENCIL_BY_DEVICE | STENCIL_BY_RISK};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        name += strncmp(name, prefixes[i], strlen(prefixes[i])) == 0 ? strlen(prefixes[i]) : 0;
    stencil_term made = count == 1   ? expand_one(graph, name, arguments[0])
                        : count == 2 ? expand_two(graph, name, arguments[0], arguments[1])
                                     : expand_three(graph, name, arguments[0], arguments[1], arguments[2]);
    if (made != STENCIL_NO_TERM)
        return stencil_term_cast(graph, type, made);
    if (stencil_is_among(name, smooth) || stencil_is_among(name, "floor ceil rint trunc round sign logb"))
        return stencil_term_call(graph, name, arguments[0], count > 1 ? arguments[1] : STENCIL_NO_TERM);
    spec.name = name;
    spec.type = graph->terms[stencil_term_cast(graph, type, STENCIL_ONE)].type;
    for (int n = 0; n < count; n++) {
        spec.parts[n] = arguments[n];
        if (graph->terms[arguments[n]].active && (spec.type == graph->real || strncmp(name, "as_", 3) == 0))
            stencil_refuse(graph->unit, graph->token, "%s cannot be differentiated", name);
    }
    return stencil_term_intern(graph, spec);
}

/* ---- Slopes ---- */

/* A root's slope counts as zero where it is infinite, which is what the length of a zero vector needs. */
static stencil_term over_unless_zero(stencil_graph *graph, stencil_term a, stencil_term b) {
    return stencil_term_choice(graph, b, over(graph, a, b), STENCIL_ZERO);
}

static stencil_term slope_of_inverse(stencil_graph *graph, const char *name, stencil_term x) {
    stencil_term square = times(graph, x, x);
    stencil_term sum = stencil_is_among(name, "atan asinh") ? plus(graph, STENCIL_ONE, square)
                       : stencil_is_among(name, "acosh")    ? minus(graph, square, STENCIL_ONE)
                                                            : minus(graph, STENCIL_ONE, square);
    if (stencil_is_among(name, "atan atanh"))
        return over(graph, STENCIL_ONE, sum);
    return scaled(graph, stencil_is_among(name, "acos") ? -1 : 1, of(graph, "rsqrt", sum));
}

/* Of y = name(x). */
static stencil_term slope_of_one(stencil_graph *graph, const char *name, stencil_term x, stencil_term y) {
    double base = strchr(name, '2') ? M_LN2 : strchr(name, '0') ? M_LN10 : 1;
    if (stencil_is_among(name, "exp exp2 exp10 expm1"))
        return scaled(graph, base, stencil_is_among(name, "expm1") ? plus(graph, y, STENCIL_ONE) : y);
    if (stencil_is_among(name, "log log2 log10 log1p"))
        return over(graph, stencil_term_real(graph, 1 / base), strchr(name, 'p') ? plus(graph, x, STENCIL_ONE) : x);
    if (stencil_is_among(name, "sqrt"))
        return over_unless_zero(graph, stencil_term_real(graph, 0.5), y);
    if (stencil_is_among(name, "rsqrt cbrt"))
        return over_unless_zero(graph, scaled(graph, *name == 'r' ? -0.5 : 1.0 / 3, y), x);
    if (stencil_is_among(name, "fabs"))
        return of(graph, "sign", x);
    if (stencil_is_among(name, "sin sinh"))
        return of(graph, name[3] ? "cosh" : "cos", x);
    if (stencil_is_among(name, "cos cosh"))
        return name[3] ? of(graph, "sinh", x) : scaled(graph, -1, of(graph, "sin", x));
    if (stencil_is_among(name, "tan tanh"))
        return stencil_term_join(graph, STENCIL_ONE, name[3] ? STENCIL_MINUS : STENCIL_PLUS, times(graph, y, y));
    if (stencil_is_among(name, "erf erfc"))
        return scaled(graph, name[3] ? -M_2_SQRTPI : M_2_SQRTPI,
                      of(graph, "exp", scaled(graph, -1, times(graph, x, x))));
    return slope_of_inverse(graph, name, x);
}

/* Of y = name(a, b). */
static stencil_term slope_of_two(stencil_graph *graph, const stencil_term_spec *call, int part, stencil_term y) {
    stencil_term a = call->parts[0];
    stencil_term b = call->parts[1];
    if (stencil_is_among(call->name, "pow") && part)
        return stencil_term_choice(graph, a, times(graph, y, of(graph, "log", a)), STENCIL_ZERO);
    if (stencil_is_among(call->name, "pow")) {
        stencil_term slope = times(graph, b, stencil_term_call(graph, "pow", a, minus(graph, b, STENCIL_ONE)));
        stencil_term steep = stencil_term_join(graph, b, STENCIL_LESS, STENCIL_ONE);
        steep = stencil_term_join(graph, steep, STENCIL_AND, stencil_term_unary(graph, STENCIL_NOT, a));
        return stencil_term_choice(graph, steep, STENCIL_ZERO, slope);
    }
    if (stencil_is_among(call->name, "hypot"))
        return over_unless_zero(graph, call->parts[part], y);
    if (stencil_is_among(call->name, "fmod"))
        return part ? of(graph, "rint", over(graph, minus(graph, y, a), b)) : STENCIL_ONE;
    if (stencil_is_among(call->name, "copysign")) {
        stencil_term sign = stencil_term_call(graph, "copysign", STENCIL_ONE, b);
        return part ? STENCIL_ZERO : times(graph, sign, of(graph, "sign", a));
    }
    stencil_term square = times(graph, a, a);
    square = plus(graph, square, times(graph, b, b));
    return over_unless_zero(graph, part ? scaled(graph, -1, a) : b, square);
}

stencil_term stencil_term_pass(stencil_graph *graph, stencil_term term, int part, stencil_term change) {
    const stencil_term_spec spec = graph->terms[term];
    if (change == STENCIL_ZERO)
        return change;
    if (spec.kind == STENCIL_CHOICE_TERM)
        return stencil_term_choice(graph, spec.parts[0], part == 1 ? change : STENCIL_ZERO,
                                   part == 2 ? change : STENCIL_ZERO);
    if (spec.kind != STENCIL_CALL_TERM && spec.op != STENCIL_TIMES && spec.op != STENCIL_OVER)
        return spec.op == STENCIL_MINUS && part == spec.count - 1 ? stencil_term_unary(graph, STENCIL_MINUS, change)
                                                                  : change;
    stencil_term slope = spec.parts[!part];
    if (spec.kind == STENCIL_CALL_TERM)
        slope = spec.count == 1 ? slope_of_one(graph, spec.name, spec.parts[0], term)
                                : slope_of_two(graph, &spec, part, term);
    else if (spec.op == STENCIL_OVER)
        slope = over(graph, part ? stencil_term_unary(graph, STENCIL_MINUS, term) : STENCIL_ONE, spec.parts[1]);
    stencil_term product = times(graph, slope, change);
    /* In a branch that is not taken the change is zero, and the slope may be NaN. */
    return graph->terms[slope].causes & STENCIL_BY_RISK ? stencil_term_choice(graph, change, product, STENCIL_ZERO)
                                                        : product;
}

void stencil_results_differentiate(stencil_graph *graph, stencil_results *results, stencil_replacer replace,
                                   const void *context) {
    stencil_terms list = stencil_graph_list_results(graph, results);
    stencil_term *changes = stencil_unit_allocate(graph->unit, (size_t)list.count * sizeof *changes);
    for (int n = 0; n < list.count; n++) {
        const stencil_term_spec spec = graph->terms[list.at[n]];
        changes[n] = spec.active && !spec.count ? replace(graph, list.at[n], context) : STENCIL_ZERO;
        for (int part = spec.kind == STENCIL_CHOICE_TERM; part < spec.count && spec.active; part++) {
            stencil_term change = changes[stencil_terms_find(&list, spec.parts[part])];
            changes[n] = plus(graph, changes[n], stencil_term_pass(graph, list.at[n], part, change));
        }
    }
    for (int n = 0; n < results->count; n++)
        results->at[n].value = changes[stencil_terms_find(&list, results->at[n].value)];
}
