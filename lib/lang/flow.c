/* Statements, run on intervals. flow.h has the method. */
#include "lang/flow.h"

#include <math.h>

/* A loop is run turn by turn for so many turns, while the whole pass has done less than so much work. */
enum { MOST_TURNS = 64, CAREFUL_WORK = 1 << 22 };

static void run(stencil_flow *flow, stencil_node *node);

static void declare(stencil_flow *flow, stencil_node *node) {
    stencil_symbol *variable = node->symbol;
    stencil_slot slot = {{INFINITY, -INFINITY},
                         .lenient = !stencil_is_number(variable->type) && variable->type->kind != STENCIL_POINTER_TYPE};
    flow->now->slots[variable->number] = slot;
    if (!variable->value)
        return;
    uint32_t outer = flow->loops;
    flow->loops = 0;
    variable->progress = STENCIL_ENTERED;
    slot.value = stencil_flow_convert(flow, variable->value, variable->type);
    variable->progress = STENCIL_UNSEEN;
    slot.loops = flow->loops;
    slot.set = true;
    flow->now->slots[variable->number] = slot;
    flow->loops = outer;
}

static void run_if(stencil_flow *flow, stencil_node *node) {
    stencil_facts *failed = stencil_flow_branch(flow, node->parts.at[0]);
    run(flow, node->parts.at[1]);
    stencil_facts *held = flow->now;
    flow->now = failed;
    run(flow, node->parts.at[2]);
    stencil_facts_merge(flow, held);
}

/* Leaves the loop where its condition fails, and says whether it may also go on. */
static bool test(stencil_flow *flow, stencil_node *condition) {
    if (!condition || !flow->now->reached)
        return false;
    stencil_facts *failed = stencil_flow_branch(flow, condition);
    bool uncertain = failed->reached && flow->now->reached;
    stencil_facts_join(flow, flow->broken, failed, false);
    stencil_facts_give(flow, failed);
    return uncertain;
}

static void run_turns(stencil_flow *flow, stencil_node *loop) {
    stencil_facts *start = stencil_facts_take(flow);
    bool uncertain = false;
    /* A label lets a loop be entered from within. */
    for (int turn = 0; flow->now->reached || (turn == 0 && flow->function->has_labels); turn++) {
        if (uncertain || turn >= MOST_TURNS || (turn > 0 && flow->work > CAREFUL_WORK)) {
            loop->unbounded = flow->unit->needs.open_loops = uncertain = true;
            if (!stencil_facts_join(flow, start, flow->now, true) && turn > 0)
                break;
            stencil_facts_join(flow, flow->now, start, false);
        }
        uncertain |= loop->kind == STENCIL_FOR_NODE && test(flow, loop->parts.at[0]);
        flow->continued = stencil_facts_take(flow);
        run(flow, loop->parts.at[1]);
        stencil_facts_merge(flow, flow->continued);
        run(flow, loop->parts.at[2]);
        uncertain |= loop->kind == STENCIL_DO_NODE && test(flow, loop->parts.at[0]);
    }
    flow->now->reached = false;
    stencil_facts_give(flow, start);
}

static void run_loop(stencil_flow *flow, stencil_node *loop) {
    stencil_facts *broken = flow->broken;
    stencil_facts *continued = flow->continued;
    int64_t leaps = flow->leaps;
    if (flow->open_count++ < STENCIL_TRACKED_LOOPS)
        flow->open[flow->open_count - 1] = loop;
    run(flow, loop->parts.at[3]);
    bool entered = flow->now->reached;
    flow->broken = stencil_facts_take(flow);
    run_turns(flow, loop);
    if (entered && !flow->broken->reached && flow->leaps == leaps)
        stencil_refuse(flow->unit, loop->token, "this loop never ends");
    stencil_facts_merge(flow, flow->broken);
    flow->open_count--;
    flow->broken = broken;
    flow->continued = continued;
}

static void run_switch(stencil_flow *flow, stencil_node *node) {
    const stencil_node *block = node->parts.at[1];
    stencil_interval value = stencil_flow_convert(flow, node->parts.at[0], block->type);
    stencil_facts *broken = flow->broken;
    stencil_facts *start = flow->now;
    double matches = 0;
    for (int n = 0; n < block->parts.count; n++) {
        const stencil_node *number =
            block->parts.at[n]->kind == STENCIL_CASE_NODE ? block->parts.at[n]->parts.at[0] : NULL;
        matches += number && stencil_interval_holds(value, (double)number->value);
    }
    bool may_miss = matches <= value.high - value.low;
    flow->broken = stencil_facts_take(flow);
    flow->now = stencil_facts_take(flow);
    for (int n = 0; n < block->parts.count; n++) {
        stencil_node *item = block->parts.at[n];
        const stencil_node *number = item->kind == STENCIL_CASE_NODE ? item->parts.at[0] : NULL;
        stencil_interval own = number ? stencil_interval_at(number->value, number->type) : value;
        if (item->kind == STENCIL_DECLARATION_NODE)
            start->slots[item->symbol->number] = (stencil_slot){.value = {INFINITY, -INFINITY}};
        if (item->kind != STENCIL_CASE_NODE)
            run(flow, item);
        else if (number ? own.low <= value.high && own.high >= value.low : may_miss)
            stencil_facts_join(flow, flow->now, start, false);
        may_miss &= item->kind != STENCIL_CASE_NODE || number;
    }
    start->reached &= may_miss;
    stencil_facts_merge(flow, start);
    stencil_facts_merge(flow, flow->broken);
    flow->broken = broken;
}

static void run_jump(stencil_flow *flow, stencil_node *node) {
    if (node->kind == STENCIL_RETURN_NODE && node->parts.at[0]) {
        stencil_interval value = stencil_flow_convert(flow, node->parts.at[0], flow->function->type);
        flow->result = stencil_interval_join(flow->result, value);
    }
    if (node->kind == STENCIL_BREAK_NODE || node->kind == STENCIL_CONTINUE_NODE)
        stencil_facts_join(flow, node->kind == STENCIL_BREAK_NODE ? flow->broken : flow->continued, flow->now, false);
    else
        flow->leaps++;
    flow->now->reached = false;
}

/* A goto may bring anything. */
static void run_label(stencil_flow *flow, stencil_node *node) {
    (void)node;
    flow->work += flow->function->slot_count / 16;
    flow->now->reached = true;
    for (int n = 0; n < flow->function->slot_count; n++)
        flow->now->slots[n] = (stencil_slot){{-INFINITY, INFINITY}, .set = true};
}

static void run_block(stencil_flow *flow, stencil_node *node) {
    for (int n = 0; n < node->parts.count; n++)
        run(flow, node->parts.at[n]);
}

static void run(stencil_flow *flow, stencil_node *node) {
    static void (*const ways[])(stencil_flow *, stencil_node *) = {
        [STENCIL_BLOCK_NODE] = run_block, [STENCIL_DECLARATION_NODE] = declare, [STENCIL_IF_NODE] = run_if,
        [STENCIL_FOR_NODE] = run_loop,    [STENCIL_DO_NODE] = run_loop,         [STENCIL_SWITCH_NODE] = run_switch,
        [STENCIL_BREAK_NODE] = run_jump,  [STENCIL_CONTINUE_NODE] = run_jump,   [STENCIL_RETURN_NODE] = run_jump,
        [STENCIL_GOTO_NODE] = run_jump,   [STENCIL_LABEL_NODE] = run_label};
    if (!node)
        return;
    bool may_hold_label = flow->function->has_labels && node->kind >= STENCIL_BLOCK_NODE &&
                          node->kind != STENCIL_DECLARATION_NODE && ways[node->kind] != run_jump;
    if (!flow->now->reached && !may_hold_label)
        return;
    stencil_flow_enter(flow, node);
    if (ways[node->kind])
        ways[node->kind](flow, node);
    else
        stencil_flow_evaluate(flow, node);
    flow->depth--;
}

stencil_interval stencil_flow_call(stencil_flow *flow, stencil_symbol *function, stencil_facts *arguments) {
    stencil_symbol *caller = flow->function;
    stencil_facts *outer = flow->now;
    stencil_interval so_far = flow->result;
    int64_t leaps = flow->leaps;
    flow->function = function;
    flow->now = arguments;
    flow->result = (stencil_interval){INFINITY, -INFINITY};
    run(flow, function->value);
    if (flow->now->reached && function->type != &stencil_void)
        stencil_refuse(flow->unit, function->token, "%s does not return a value on every way through it",
                       function->name);
    stencil_interval result = flow->result;
    stencil_facts_give(flow, flow->now);
    flow->function = caller;
    flow->now = outer;
    flow->result = so_far;
    flow->leaps = leaps;
    return result.low <= result.high ? result : stencil_interval_of(function->type);
}

void stencil_follow_flow(stencil_unit *unit, stencil_symbol *function) {
    stencil_flow flow = {unit, .function = function};
    stencil_facts *start = stencil_facts_take(&flow);
    start->reached = true;
    stencil_flow_call(&flow, function, start);
}
