/* What is known of a function's variables at one place, and where places meet. */
#include <math.h>

#include "lang/flow.h"

enum { MOST_WORK = 1 << 25 };

void stencil_flow_enter(stencil_flow *flow, const stencil_node *node) {
    if (++flow->depth > 2 * STENCIL_DEEPEST_TREE || ++flow->work > MOST_WORK)
        stencil_refuse(flow->unit, node->token, "the loops and calls around this are nested too deeply to follow");
}

stencil_facts *stencil_facts_take(stencil_flow *flow) {
    stencil_symbol *function = flow->function;
    stencil_facts *facts = function->spare_facts;
    if (!facts)
        return stencil_unit_allocate(flow->unit, sizeof *facts + (size_t)function->slot_count * sizeof(stencil_slot));
    function->spare_facts = facts->spare;
    facts->reached = false;
    return facts;
}

void stencil_facts_give(stencil_flow *flow, stencil_facts *facts) {
    facts->spare = flow->function->spare_facts;
    flow->function->spare_facts = facts;
}

bool stencil_facts_join(stencil_flow *flow, stencil_facts *to, const stencil_facts *from, bool widens) {
    int count = from->reached ? flow->function->slot_count : 0;
    bool changed = from->reached && !to->reached;
    flow->work += count / 16;
    if (changed) {
        memcpy(to->slots, from->slots, (size_t)count * sizeof(stencil_slot));
        return to->reached = true;
    }
    for (int n = 0; n < count; n++) {
        stencil_slot *own = &to->slots[n];
        const stencil_slot *other = &from->slots[n];
        bool set = own->lenient ? own->set || other->set : own->set && other->set;
        changed |= other->value.low < own->value.low || other->value.high > own->value.high || (own->set && !set);
        if (other->value.low < own->value.low)
            own->value.low = widens ? -INFINITY : other->value.low;
        if (other->value.high > own->value.high)
            own->value.high = widens ? INFINITY : other->value.high;
        own->loops |= other->loops;
        own->set = set;
    }
    return changed;
}

void stencil_facts_merge(stencil_flow *flow, stencil_facts *facts) {
    stencil_facts_join(flow, flow->now, facts, false);
    stencil_facts_give(flow, facts);
}
