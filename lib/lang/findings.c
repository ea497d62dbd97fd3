/* What follows from the values that offsets, axes, subscripts and divisors may have. */
#include <math.h>

#include "lang/flow.h"

/* A schedule keeps neighbours in registers only if the compiler sees which one each read takes. */
static void unroll_loops(stencil_flow *flow) {
    for (int n = 0; n < flow->open_count && n < STENCIL_TRACKED_LOOPS; n++)
        flow->open[n]->unrolled |= flow->loops >> n & 1;
}

static void check_reach(stencil_flow *flow, const stencil_node *read, stencil_interval offset) {
    int stated = flow->unit->needs.setting.radius;
    /* Beside a mirror past the edge cell, an adjoint reads one cell more. */
    int radius = stated < 0 ? STENCIL_MAX_RADIUS + flow->unit->needs.setting.library : stated;
    double reach = fmax(-offset.low, offset.high);
    if (reach <= radius)
        return;
    if (reach > INT8_MAX && !stencil_interval_is_one(offset))
        stencil_refuse(flow->unit, read->token,
                       "nothing bounds the offsets of %s: they must be constants, the int variable of a for loop with "
                       "constant bounds, or the like of clamp((int)x, -2, 2)",
                       stencil_quote_call(read->token).text);
    stencil_refuse(flow->unit, read->token, "%s %s %.0f cells away, beyond the %s radius of %d",
                   stencil_quote_call(read->token).text, stencil_interval_is_one(offset) ? "reads" : "may read", reach,
                   stated < 0 ? "largest" : "stated", radius);
}

void stencil_find_read(stencil_flow *flow, const stencil_node *read, const stencil_interval *offsets) {
    const stencil_setting *setting = &flow->unit->needs.setting;
    stencil_body *body = flow->unit->body;
    int moved = 0;
    offsets += body->draft.operands[read->symbol->number].components != 0;
    for (int outer = 0; outer < setting->ndim; outer++) {
        int axis = stencil_axis_inner(setting->ndim, outer);
        stencil_interval offset = offsets[setting->library ? axis : outer];
        int *reach = body->uses[read->symbol->number].reach[axis];
        check_reach(flow, read, offset);
        reach[0] = (int)fmax(reach[0], -offset.low);
        reach[1] = (int)fmax(reach[1], offset.high);
        moved += offset.low != 0 || offset.high != 0;
    }
    body->diagonal |= moved > 1;
    body->uses[read->symbol->number].oblique |= moved > 1 && (offsets[0].low != 0 || offsets[0].high != 0);
    unroll_loops(flow);
}

void stencil_find_axis(stencil_flow *flow, const stencil_node *call, stencil_interval axis) {
    stencil_body *body = flow->unit->body;
    int ndim = flow->unit->needs.setting.ndim;
    if (axis.low < 0 || axis.high >= ndim)
        stencil_refuse(flow->unit, call->token, "%s %s no axis of the grid: they are numbered from 0 to %d",
                       stencil_quote_call(call->token).text, stencil_interval_is_one(axis) ? "names" : "may name",
                       ndim - 1);
    unsigned axes = (2U << (int)axis.high) - (1U << (int)axis.low);
    body->coordinates |= call->call == STENCIL_COORD_CALL ? axes : 0;
    body->indices |= call->call == STENCIL_INDEX_CALL ? axes : 0;
    body->spacings |= call->call == STENCIL_SPACING_CALL ? axes : 0;
    unroll_loops(flow);
}

static void add_check(stencil_flow *flow, stencil_node *node) {
    stencil_nodes *checks = &flow->unit->needs.checks;
    if (node->check || flow->unit->needs.setting.library)
        return;
    stencil_nodes_add(flow->unit, checks, node);
    node->check = checks->count;
}

void stencil_find_subscript(stencil_flow *flow, stencil_node *node, stencil_interval index) {
    const stencil_type *array = node->parts.at[0]->type;
    if (array->kind == STENCIL_POINTER_TYPE || (index.low >= 0 && index.high < (double)stencil_subscript_count(node)))
        return;
    if (node->parts.at[1]->known)
        stencil_refuse(flow->unit, node->token, "the subscript %lld is %s of the array, which goes from 0 to %lld",
                       (long long)node->parts.at[1]->value, index.low < 0 ? "before the start" : "past the end",
                       (long long)array->length - 1);
    add_check(flow, node);
}

void stencil_find_division(stencil_flow *flow, stencil_node *node, stencil_interval a, stencil_interval b) {
    const stencil_node *divisor = node->parts.at[1];
    const stencil_type *type = stencil_type_common(node->parts.at[0]->type, divisor->type);
    if (type->kind == STENCIL_VECTOR_TYPE && stencil_is_integer(type->element) &&
        !(divisor->known && divisor->value > 0))
        stencil_refuse(flow->unit, node->token, "a vector of whole numbers can be divided only by a positive constant");
    if (!stencil_is_integer(type))
        return;
    if (divisor->known && divisor->value == 0)
        stencil_refuse(flow->unit, node->token, "this divides a whole number by zero");
    b = stencil_interval_convert(b, type);
    /* A processor also traps on the one quotient that overflows. */
    bool overflows = !type->is_unsigned && stencil_interval_holds(b, -1) && a.low <= stencil_interval_of(type).low;
    if ((!stencil_interval_holds(b, 0) && !overflows) || (divisor->known && divisor->value != -1))
        return;
    if (node->kind == STENCIL_ASSIGNMENT_NODE && node->parts.at[0]->effects)
        stencil_refuse(flow->unit, node->token, "this changes two things at once: write the division on its own");
    add_check(flow, node);
}
