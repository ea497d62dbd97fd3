/* Makes terms by C's rules for numbers. Every floating type counts as `real`. */
#include <math.h>

#include "graph/graph.h"

static bool is_constant(const stencil_graph *graph, stencil_term term) {
    return graph->terms[term].kind == STENCIL_CONSTANT_TERM;
}

static bool equals(const stencil_graph *graph, stencil_term term, double value) {
    return is_constant(graph, term) && graph->terms[term].value == value;
}

stencil_term stencil_term_real(stencil_graph *graph, double value) {
    return stencil_term_intern(
        graph, (stencil_term_spec){STENCIL_CONSTANT_TERM, .type = graph->real, .value = value == 0 ? 0 : value});
}

stencil_term stencil_term_whole(stencil_graph *graph, int64_t value, const stencil_type *type) {
    value = stencil_integer_convert(value, type);
    return stencil_term_intern(
        graph, (stencil_term_spec){STENCIL_CONSTANT_TERM, .type = type, .whole = value,
                                   .value = type->is_unsigned ? (double)(uint64_t)value : (double)value});
}

stencil_term stencil_term_given(stencil_graph *graph, stencil_term_kind kind, int number) {
    const stencil_unknowns *unknowns = &graph->unknowns;
    stencil_term_spec spec = {kind, .type = kind == STENCIL_STEP_TERM ? &stencil_int64 : graph->real, .number = number};
    if (kind == STENCIL_ASPECT_TERM && stencil_grid_is_even(graph->model->grid))
        return STENCIL_ONE;
    spec.causes = kind == STENCIL_AMOUNT_TERM ? STENCIL_BY_OWN : kind >= STENCIL_SERIES_TERM ? STENCIL_BY_STEP : 0;
    spec.active = kind == STENCIL_NUMBER_TERM   ? unknowns->numbers[number]
                  : kind == STENCIL_SERIES_TERM ? unknowns->series && number == 0
                                                : kind == STENCIL_AMOUNT_TERM && unknowns->amounts;
    return stencil_term_intern(graph, spec);
}

stencil_term stencil_term_read(stencil_graph *graph, stencil_term_kind kind, int array, int component,
                               const int offset[3]) {
    const stencil_array_spec *own = &graph->model->arrays[array];
    stencil_term_spec spec = {kind, .type = stencil_type_of(graph->unit, stencil_value_type_of(own->dtype)),
                              .number = array, .component = component, .causes = STENCIL_BY_STATE};
    for (int axis = 0; axis < 3 && offset; axis++)
        spec.offset[axis] = own->axes >> axis & 1 && stencil_grid_has_axis(graph->model->grid, axis) ? offset[axis] : 0;
    if (own->role == STENCIL_COEFFICIENT)
        spec.causes = (own->axes ? STENCIL_BY_CELL : 0) | (own->region || own->components ? STENCIL_BY_DEVICE : 0);
    spec.active = spec.type == graph->real &&
                  (own->role != STENCIL_COEFFICIENT || stencil_set_has(&graph->unknowns.coefficients, array));
    return stencil_term_intern(graph, spec);
}

stencil_term stencil_term_own(stencil_graph *graph, int array, const stencil_type *type, const int offset[3]) {
    stencil_term_spec spec = {STENCIL_OWN_TERM, .type = type, .number = array, .causes = STENCIL_BY_OWN};
    if (offset)
        memcpy(spec.offset, offset, sizeof spec.offset);
    return stencil_term_intern(graph, spec);
}

static stencil_term add(stencil_graph *graph, stencil_term_spec spec) {
    for (int n = spec.kind == STENCIL_CHOICE_TERM; n < spec.count && spec.type == graph->real; n++)
        spec.active |= graph->terms[spec.parts[n]].active;
    if (spec.type != graph->real && !stencil_term_is_truth(&spec))
        spec.causes |= STENCIL_BY_DEVICE;
    return stencil_term_intern(graph, spec);
}

bool stencil_term_is_truth(const stencil_term_spec *spec) {
    return (spec->kind == STENCIL_BINARY_TERM &&
            (stencil_is_comparison(spec->op) || spec->op == STENCIL_AND || spec->op == STENCIL_OR)) ||
           (spec->kind == STENCIL_UNARY_TERM && spec->op == STENCIL_NOT);
}

stencil_term stencil_term_truth(stencil_graph *graph, stencil_term a) {
    const stencil_type *type = graph->terms[a].type;
    if (is_constant(graph, a))
        return stencil_term_whole(graph, graph->terms[a].value != 0, &stencil_int);
    if (stencil_term_is_truth(&graph->terms[a]))
        return a;
    stencil_term zero = type == graph->real ? STENCIL_ZERO : stencil_term_whole(graph, 0, type);
    return add(graph, (stencil_term_spec){STENCIL_BINARY_TERM, STENCIL_UNEQUAL, &stencil_int, 2, .parts = {a, zero}});
}

stencil_term stencil_term_cast(stencil_graph *graph, const stencil_type *type, stencil_term a) {
    const stencil_term_spec own = graph->terms[a];
    if (type == &stencil_bool)
        return stencil_term_truth(graph, a);
    type = stencil_is_integer(type) ? stencil_integer_type(type->size, type->is_unsigned) : graph->real;
    if (own.type == type)
        return a;
    if (own.kind == STENCIL_CONSTANT_TERM && type == graph->real)
        return stencil_term_real(graph, own.value);
    if (own.kind == STENCIL_CONSTANT_TERM)
        return stencil_term_whole(graph,
                                  own.type != graph->real    ? own.whole
                                  : fabs(own.value) < 0x1p63 ? (int64_t)own.value
                                                             : 0,
                                  type);
    return add(graph, (stencil_term_spec){STENCIL_CAST_TERM, .type = type, 1, {a}});
}

static bool is_negated(const stencil_graph *graph, stencil_term a) {
    return graph->terms[a].kind == STENCIL_UNARY_TERM && graph->terms[a].op == STENCIL_MINUS;
}

stencil_term stencil_term_unary(stencil_graph *graph, stencil_operator op, stencil_term a) {
    a = op == STENCIL_NOT ? stencil_term_truth(graph, a)
                          : stencil_term_cast(graph, stencil_type_common(graph->terms[a].type, &stencil_int), a);
    const stencil_term_spec own = graph->terms[a];
    if (op == STENCIL_PLUS)
        return a;
    if (own.kind == STENCIL_UNARY_TERM && own.op == op)
        return own.parts[0];
    if (own.kind != STENCIL_CONSTANT_TERM)
        return add(graph, (stencil_term_spec){STENCIL_UNARY_TERM, op, own.type, 1, .parts = {a}});
    if (own.type == graph->real)
        return stencil_term_real(graph, -own.value);
    uint64_t bits = (uint64_t)own.whole;
    return stencil_term_whole(graph,
                              (int64_t)(op == STENCIL_NOT      ? !bits
                                        : op == STENCIL_INVERT ? ~bits
                                                               : -bits),
                              own.type);
}

bool stencil_reals_compare(stencil_operator op, double a, double b) {
    switch (op) {
    case STENCIL_LESS: return a < b;
    case STENCIL_MORE: return a > b;
    case STENCIL_AT_MOST: return a <= b;
    case STENCIL_AT_LEAST: return a >= b;
    case STENCIL_EQUAL: return a == b;
    case STENCIL_UNEQUAL: return a != b;
    case STENCIL_AND: return a != 0 && b != 0;
    default: return a != 0 || b != 0;
    }
}

static stencil_term work_out(stencil_graph *graph, stencil_term_spec a, stencil_operator op, stencil_term_spec b) {
    if (a.type != graph->real)
        return stencil_term_whole(graph, stencil_integer_apply(op, a.whole, b.whole, a.type),
                                  stencil_is_comparison(op) ? &stencil_int : a.type);
    if (stencil_is_comparison(op))
        return stencil_term_whole(graph, stencil_reals_compare(op, a.value, b.value), &stencil_int);
    return stencil_term_real(graph, op == STENCIL_PLUS    ? a.value + b.value
                                    : op == STENCIL_MINUS ? a.value - b.value
                                    : op == STENCIL_TIMES ? a.value * b.value
                                                          : a.value / b.value);
}

static stencil_term join_truths(stencil_graph *graph, stencil_term a, stencil_operator op, stencil_term b) {
    a = stencil_term_truth(graph, a);
    b = stencil_term_truth(graph, b);
    if (is_constant(graph, a) || is_constant(graph, b))
        return equals(graph, a, op == STENCIL_OR) || equals(graph, b, op == STENCIL_AND) ? a : b;
    return a == b ? a : add(graph, (stencil_term_spec){STENCIL_BINARY_TERM, op, &stencil_int, 2, .parts = {a, b}});
}

/* STENCIL_NO_TERM if it is no simpler than it looks. */
static stencil_term simplify(stencil_graph *graph, stencil_term a, stencil_operator op, stencil_term b) {
    bool adds = op == STENCIL_PLUS || op == STENCIL_MINUS;
    bool scales = op == STENCIL_TIMES || op == STENCIL_OVER;
    if ((adds && equals(graph, b, 0)) || (scales && (equals(graph, b, 1) || equals(graph, a, 0))))
        return a;
    if (adds && equals(graph, a, 0))
        return stencil_term_unary(graph, op, b);
    if (adds && is_negated(graph, b))
        return stencil_term_join(graph, a, op == STENCIL_PLUS ? STENCIL_MINUS : STENCIL_PLUS, graph->terms[b].parts[0]);
    if (op == STENCIL_TIMES && (equals(graph, b, 0) || equals(graph, a, 1)))
        return b;
    /* The host then differentiates the quotient, whose square may be beyond float32. */
    if (op == STENCIL_OVER && graph->terms[b].type == graph->real && stencil_term_is_fixed(&graph->terms[b]) &&
        !stencil_term_is_fixed(&graph->terms[a]))
        return stencil_term_join(graph, a, STENCIL_TIMES, stencil_term_join(graph, STENCIL_ONE, STENCIL_OVER, b));
    return STENCIL_NO_TERM;
}

stencil_term stencil_term_join(stencil_graph *graph, stencil_term a, stencil_operator op, stencil_term b) {
    if (op == STENCIL_AND || op == STENCIL_OR)
        return join_truths(graph, a, op, b);
    bool shifts = op == STENCIL_LEFT || op == STENCIL_RIGHT;
    const stencil_type *type = stencil_type_common(graph->terms[a].type, shifts ? &stencil_int : graph->terms[b].type);
    a = stencil_term_cast(graph, type, a);
    b = stencil_term_cast(graph, type, b);
    if (is_constant(graph, a) && is_constant(graph, b))
        return work_out(graph, graph->terms[a], op, graph->terms[b]);
    stencil_term simpler = simplify(graph, a, op, b);
    if (simpler != STENCIL_NO_TERM)
        return simpler;
    bool turned = (op == STENCIL_PLUS || op == STENCIL_TIMES) && a > b;
    stencil_term_spec spec = {STENCIL_BINARY_TERM, op, stencil_is_comparison(op) ? &stencil_int : graph->terms[a].type,
                              2, .parts = {turned ? b : a, turned ? a : b}};
    spec.causes = op == STENCIL_OVER && stencil_model_is_users(graph->model) ? STENCIL_BY_RISK : 0;
    return add(graph, spec);
}

stencil_term stencil_term_choice(stencil_graph *graph, stencil_term condition, stencil_term a, stencil_term b) {
    const stencil_type *types[] = {graph->terms[a].type, graph->terms[b].type};
    const stencil_type *type = types[0] == types[1] || b == STENCIL_ZERO ? types[0]
                               : a == STENCIL_ZERO                       ? types[1]
                                                                         : stencil_type_common(types[0], types[1]);
    condition = stencil_term_truth(graph, condition);
    a = stencil_term_cast(graph, type, a);
    b = stencil_term_cast(graph, type, b);
    if (is_constant(graph, condition) || a == b)
        return equals(graph, condition, 0) ? b : a;
    return add(graph, (stencil_term_spec){STENCIL_CHOICE_TERM, .type = graph->terms[a].type, 3, {condition, a, b}});
}

stencil_term stencil_term_call(stencil_graph *graph, const char *name, stencil_term a, stencil_term b) {
    stencil_term_spec spec = {STENCIL_CALL_TERM, .type = graph->real, .name = name,
                              .causes = STENCIL_BY_DEVICE | STENCIL_BY_RISK};
    spec.parts[spec.count++] = stencil_term_cast(graph, graph->real, a);
    if (b != STENCIL_NO_TERM)
        spec.parts[spec.count++] = stencil_term_cast(graph, graph->real, b);
    return stencil_is_among(name, "floor ceil rint trunc round sign logb") ? stencil_term_intern(graph, spec)
                                                                           : add(graph, spec);
}

stencil_term stencil_term_replace(stencil_graph *graph, stencil_term root, stencil_replacer replace,
                                  const void *context) {
    stencil_terms list = stencil_graph_list(graph, &root, 1);
    stencil_term *images = stencil_unit_allocate(graph->unit, (size_t)list.count * sizeof *images);
    for (int n = 0; n < list.count; n++) {
        images[n] = replace(graph, list.at[n], context);
        stencil_term_spec spec = graph->terms[list.at[n]];
        for (int part = 0; part < spec.count; part++)
            spec.parts[part] = images[stencil_terms_find(&list, spec.parts[part])];
        images[n] = images[n] != STENCIL_NO_TERM ? images[n] : stencil_term_intern(graph, spec);
    }
    return images[list.count - 1];
}

static stencil_term shift_read(stencil_graph *graph, stencil_term term, const void *context) {
    stencil_term_spec spec = graph->terms[term];
    for (int axis = 0; axis < 3; axis++)
        spec.offset[axis] += ((const int *)context)[axis];
    return spec.kind == STENCIL_OWN_TERM ? stencil_term_own(graph, spec.number, spec.type, spec.offset)
           : spec.kind == STENCIL_NOW_TERM
               ? stencil_term_read(graph, spec.kind, spec.number, spec.component, spec.offset)
               : STENCIL_NO_TERM;
}

stencil_term stencil_term_shift(stencil_graph *graph, stencil_term root, const int by[3]) {
    return stencil_term_replace(graph, root, shift_read, by);
}
