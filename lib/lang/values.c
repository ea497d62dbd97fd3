/* Expressions, run on intervals. flow.h has the method. */
#include <math.h>

#include "lang/flow.h"

enum { LONGEST_PATH = 4, MOST_ENTRIES = 256 };

/* A variable and the subscripts and members that lead into it. */
typedef struct {
    stencil_symbol *root;
    stencil_interval steps[LONGEST_PATH];
    int count; /* Over LONGEST_PATH if some are left out. */
} path;

/* NULL unless it is a variable that only its own name can reach. */
static stencil_slot *slot_of(const stencil_flow *flow, const stencil_symbol *root) {
    return root && root->kind == STENCIL_LOCAL_SYMBOL && !root->addressed ? &flow->now->slots[root->number] : NULL;
}

/* Evaluates what a place is made of, without reading it. */
static void follow(stencil_flow *flow, stencil_node *node, path *way) {
    bool subscript = node->kind == STENCIL_SUBSCRIPT_NODE;
    stencil_node *whole = subscript || node->kind == STENCIL_MEMBER_NODE ? node->parts.at[0] : NULL;
    if (node->kind == STENCIL_NAME_NODE)
        way->root = node->symbol;
    else if (node->kind == STENCIL_UNARY_NODE && node->op == STENCIL_POINTED)
        stencil_flow_evaluate(flow, node->parts.at[0]);
    else if (!whole || whole->type->kind == STENCIL_POINTER_TYPE)
        stencil_flow_evaluate(flow, whole ? whole : node);
    else
        follow(flow, whole, way);
    if (!whole)
        return;
    double member = node->symbol ? node->symbol->number : 0;
    stencil_interval step =
        subscript ? stencil_flow_evaluate(flow, node->parts.at[1]) : (stencil_interval){member, member};
    if (subscript && flow->now->reached)
        stencil_find_subscript(flow, node, step);
    if (whole->type->is_union || whole->type->kind == STENCIL_VECTOR_TYPE)
        way->count = LONGEST_PATH;
    if (way->count++ < LONGEST_PATH)
        way->steps[way->count - 1] = step;
}

/* The entries of an initialiser that a path may lead to. */
static stencil_interval look_up(stencil_flow *flow, const stencil_node *value, const stencil_interval *steps, int count,
                                const stencil_type *type) {
    flow->work++;
    if (!value || count == 0)
        return !value || value->known ? stencil_interval_at(value ? value->value : 0, type) : stencil_interval_of(type);
    double first = fmax(steps->low, 0);
    double last = fmin(steps->high, value->type->element ? (double)value->type->length - 1 : INFINITY);
    if (value->kind != STENCIL_LIST_NODE || last < first || last - first >= MOST_ENTRIES)
        return stencil_interval_of(type);
    stencil_interval all = {INFINITY, -INFINITY};
    for (int n = (int)first; n <= (int)last; n++)
        all = stencil_interval_join(
            all, look_up(flow, n < value->parts.count ? value->parts.at[n] : NULL, steps + 1, count - 1, type));
    return all;
}

static stencil_interval load(stencil_flow *flow, const stencil_node *node, const path *way) {
    const stencil_symbol *root = way->root;
    const stencil_slot *slot = slot_of(flow, root);
    stencil_interval all = stencil_interval_of(node->type);
    if (slot && !slot->set && flow->now->reached) {
        bool own = root->value && root->progress == STENCIL_ENTERED;
        stencil_refuse(flow->unit, node->token, "the variable '%s' is %s", root->name,
                       own              ? "read in its own initialization"
                       : root->assigned ? "uninitialized on some way to this line: give it a value where it is declared"
                                        : "uninitialized when it is read here");
    }
    flow->loops |= slot ? slot->loops : 0;
    if (slot && way->count == 0)
        return (stencil_interval){fmax(slot->value.low, all.low), fmin(slot->value.high, all.high)};
    if (root && root->value && !root->assigned && !root->addressed && way->count <= LONGEST_PATH &&
        stencil_is_integer(node->type) && !(slot && flow->function->has_labels))
        return look_up(flow, root->value, way->steps, way->count, node->type);
    return all;
}

static stencil_interval apply(stencil_flow *flow, stencil_node *node, stencil_interval a, stencil_interval b) {
    bool shifts = node->op == STENCIL_LEFT || node->op == STENCIL_RIGHT;
    const stencil_type *type =
        stencil_type_common(node->parts.at[0]->type, shifts ? &stencil_int : node->parts.at[1]->type);
    if ((node->op == STENCIL_OVER || node->op == STENCIL_MODULO) && flow->now->reached)
        stencil_find_division(flow, node, a, b);
    return stencil_interval_convert(stencil_interval_apply(node->op, a, b, type), node->type);
}

static stencil_interval assign(stencil_flow *flow, stencil_node *node) {
    uint32_t outer = flow->loops;
    path way = {0};
    flow->loops = 0;
    stencil_node *given = node->parts.at[1];
    stencil_interval value = stencil_flow_convert(flow, given, node->op == STENCIL_BECOMES ? node->type : given->type);
    follow(flow, node->parts.at[0], &way);
    stencil_interval old = node->op == STENCIL_BECOMES ? value : load(flow, node->parts.at[0], &way);
    value = node->op == STENCIL_BECOMES ? value : apply(flow, node, old, value);
    stencil_slot *slot = slot_of(flow, way.root);
    uint32_t innermost =
        flow->open_count && flow->open_count <= STENCIL_TRACKED_LOOPS ? 1U << (flow->open_count - 1) : 0;
    if (slot)
        *slot = (stencil_slot){value, flow->loops | innermost, true, slot->lenient};
    flow->loops |= outer;
    return node->kind == STENCIL_POSTFIX_NODE ? old : value;
}

/* The loops that its parts depend on are then all that `loops` has. */
static void evaluate_parts(stencil_flow *flow, const stencil_node *node, stencil_interval values[4]) {
    flow->loops = 0;
    for (int n = 0; n < node->parts.count; n++)
        if (node->parts.at[n])
            values[n % 4] = stencil_flow_evaluate(flow, node->parts.at[n]);
}

static stencil_interval call_function(stencil_flow *flow, const stencil_node *node) {
    stencil_symbol *caller = flow->function;
    flow->function = node->symbol;
    stencil_facts *arguments = stencil_facts_take(flow);
    flow->function = caller;
    const stencil_symbol *parameter = node->symbol->arguments;
    for (int n = 0; n < node->parts.count; n++, parameter = parameter->next) {
        stencil_interval value = stencil_flow_convert(flow, node->parts.at[n], parameter->type);
        arguments->slots[n] = (stencil_slot){value, flow->loops, true, false};
    }
    arguments->reached = flow->now->reached;
    return stencil_flow_call(flow, node->symbol, arguments);
}

/* A read, a list, or a call of anything but the code's own functions. */
static stencil_interval evaluate_leaf(stencil_flow *flow, const stencil_node *node) {
    uint32_t outer = flow->loops;
    stencil_interval parts[4] = {0};
    stencil_interval value = stencil_interval_of(node->type);
    evaluate_parts(flow, node, parts);
    if (node->kind == STENCIL_READ_NODE && flow->now->reached)
        stencil_find_read(flow, node, parts);
    if (node->call >= STENCIL_COORD_CALL && flow->now->reached)
        stencil_find_axis(flow, node, parts[0]);
    if (node->call >= STENCIL_MIN_CALL && node->call <= STENCIL_CLAMP_CALL)
        value = stencil_interval_call(node->call, parts, node->type);
    value.low = node->call == STENCIL_INDEX_CALL ? 0 : value.low;
    flow->loops = outer | (node->kind == STENCIL_READ_NODE ? 0 : flow->loops);
    return node->call == STENCIL_AXIS_CALL ? parts[0] : value;
}

/* A choice, or what a condition gives as a number. */
static stencil_interval choose(stencil_flow *flow, stencil_node *node) {
    bool choice = node->kind == STENCIL_CHOICE_NODE;
    stencil_facts *other = stencil_flow_branch(flow, choice ? node->parts.at[0] : node);
    stencil_interval all = {INFINITY, -INFINITY};
    for (int side = 0; side < 2; side++) {
        if (flow->now->reached) {
            stencil_interval value =
                choice ? stencil_flow_evaluate(flow, node->parts.at[1 + side]) : (stencil_interval){!side, !side};
            all = stencil_interval_join(all, stencil_interval_convert(value, node->type));
        }
        stencil_facts *done = flow->now;
        flow->now = other;
        other = done;
    }
    stencil_facts_merge(flow, other);
    return all.low <= all.high ? all : stencil_interval_of(node->type);
}

static stencil_interval evaluate_unary(stencil_flow *flow, stencil_node *node) {
    if (node->op == STENCIL_ADDRESS) {
        follow(flow, node->parts.at[0], &(path){0});
        return stencil_interval_of(node->type);
    }
    stencil_interval a = stencil_flow_evaluate(flow, node->parts.at[0]);
    if (node->op == STENCIL_MINUS && node->type->kind == STENCIL_FLOATING_TYPE)
        return (stencil_interval){-a.high, -a.low};
    if (node->op == STENCIL_MINUS || node->op == STENCIL_INVERT)
        return stencil_interval_apply(
            STENCIL_MINUS, stencil_interval_at(node->op == STENCIL_INVERT ? -1 : 0, node->type), a, node->type);
    return node->op == STENCIL_PLUS ? a : stencil_interval_of(node->type);
}

static stencil_interval evaluate_place(stencil_flow *flow, stencil_node *node) {
    path way = {0};
    follow(flow, node, &way);
    return load(flow, node, &way);
}

static bool is_logical(const stencil_node *node) {
    bool operates = node->kind == STENCIL_UNARY_NODE || node->kind == STENCIL_BINARY_NODE;
    return operates && node->type == &stencil_int &&
           (node->op == STENCIL_AND || node->op == STENCIL_OR || node->op == STENCIL_NOT);
}

static stencil_interval evaluate_binary(stencil_flow *flow, stencil_node *node) {
    stencil_interval a = stencil_flow_evaluate(flow, node->parts.at[0]);
    stencil_interval b = stencil_flow_evaluate(flow, node->parts.at[1]);
    return node->op == STENCIL_COMMA ? b : apply(flow, node, a, b);
}

static stencil_interval evaluate_other(stencil_flow *flow, stencil_node *node) {
    if (node->kind == STENCIL_NUMBER_NODE)
        return stencil_interval_convert((stencil_interval){node->fraction, node->fraction}, node->type);
    if (node->kind == STENCIL_CAST_NODE || node->kind == STENCIL_DIFFERENCE_NODE)
        return stencil_flow_convert(flow, node->parts.at[0], node->type);
    bool own = node->kind == STENCIL_CALL_NODE && node->symbol && !node->symbol->external;
    return own ? call_function(flow, node) : evaluate_leaf(flow, node);
}

stencil_interval stencil_flow_evaluate(stencil_flow *flow, stencil_node *node) {
    /* Through a table, so that the frames of a deep tree stay small. */
    static stencil_interval (*const ways[STENCIL_BLOCK_NODE])(stencil_flow *, stencil_node *) = {
        [STENCIL_NAME_NODE] = evaluate_place,      [STENCIL_MEMBER_NODE] = evaluate_place,
        [STENCIL_SUBSCRIPT_NODE] = evaluate_place, [STENCIL_UNARY_NODE] = evaluate_unary,
        [STENCIL_BINARY_NODE] = evaluate_binary,   [STENCIL_ASSIGNMENT_NODE] = assign,
        [STENCIL_POSTFIX_NODE] = assign,           [STENCIL_CHOICE_NODE] = choose};
    stencil_flow_enter(flow, node);
    stencil_interval value = node->known        ? stencil_interval_at(node->value, node->type)
                             : is_logical(node) ? choose(flow, node)
                             : ways[node->kind] ? ways[node->kind](flow, node)
                                                : evaluate_other(flow, node);
    flow->depth--;
    return value;
}

stencil_interval stencil_flow_convert(stencil_flow *flow, stencil_node *node, const stencil_type *type) {
    stencil_interval value = stencil_flow_evaluate(flow, node);
    return stencil_is_integer(type) && !stencil_is_integer(node->type) ? stencil_interval_of(type)
                                                                       : stencil_interval_convert(value, type);
}

/* Keeps, of a variable that a node names, the values for which a comparison may hold. */
static void narrow(const stencil_flow *flow, stencil_facts *facts, const stencil_node *node, stencil_operator op,
                   stencil_interval own, stencil_interval other) {
    if (node->kind == STENCIL_NAME_NODE && slot_of(flow, node->symbol) && stencil_is_integer(node->type))
        facts->slots[node->symbol->number].value = stencil_interval_narrow(own, op, other);
}

static stencil_facts *compare(stencil_flow *flow, stencil_node *condition) {
    bool compares = condition->kind == STENCIL_BINARY_NODE && stencil_is_comparison(condition->op) && !condition->known;
    stencil_node *a = compares ? condition->parts.at[0] : condition;
    stencil_operator op = compares ? condition->op : STENCIL_UNEQUAL;
    stencil_interval first = stencil_flow_evaluate(flow, a);
    stencil_interval second = compares ? stencil_flow_evaluate(flow, condition->parts.at[1]) : (stencil_interval){0, 0};
    const stencil_type *type = stencil_type_common(a->type, compares ? condition->parts.at[1]->type : &stencil_int);
    stencil_interval truth = stencil_interval_apply(op, first, second, type);
    stencil_facts *sides[2] = {stencil_facts_take(flow), flow->now};
    if (truth.low == 0)
        stencil_facts_join(flow, sides[0], flow->now, false);
    flow->now->reached &= truth.high != 0;
    /* A negative number that is compared as unsigned is not what it seems. */
    bool plain =
        stencil_is_integer(type) && !condition->effects && (!type->is_unsigned || (first.low >= 0 && second.low >= 0));
    for (int holds = 0; holds < 2 && plain; holds++) {
        stencil_operator own = holds ? op : stencil_comparison_opposite(op);
        narrow(flow, sides[holds], a, own, first, second);
        if (compares)
            narrow(flow, sides[holds], condition->parts.at[1], stencil_comparison_swapped(own), second, first);
    }
    return sides[0];
}

static stencil_facts *swap(stencil_flow *flow, stencil_facts *facts) {
    stencil_facts *old = flow->now;
    flow->now = facts;
    return old;
}

stencil_facts *stencil_flow_branch(stencil_flow *flow, stencil_node *condition) {
    if (condition->known || !is_logical(condition))
        return compare(flow, condition);
    stencil_flow_enter(flow, condition);
    stencil_facts *failed = stencil_flow_branch(flow, condition->parts.at[0]);
    if (condition->op == STENCIL_NOT) {
        failed = swap(flow, failed);
    } else if (condition->op == STENCIL_OR) {
        stencil_facts *held = swap(flow, failed);
        failed = stencil_flow_branch(flow, condition->parts.at[1]);
        stencil_facts_merge(flow, held);
    } else {
        stencil_facts *second = stencil_flow_branch(flow, condition->parts.at[1]);
        stencil_facts_join(flow, failed, second, false);
        stencil_facts_give(flow, second);
    }
    flow->depth--;
    return failed;
}
