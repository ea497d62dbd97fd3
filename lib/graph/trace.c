/* Statements, run on terms. tracer.h has the method. */
#include "graph/tracer.h"

/* Of a loop: in all, and of those that it may or may not take. */
enum { MOST_TURNS = 1 << 14, MOST_OPEN_TURNS = 256 };

static void run(stencil_tracer *tracer, const stencil_node *node);

static bool goes_on(const stencil_tracer *tracer) { return stencil_path_is_taken(tracer, &tracer->now); }

static void take_in(stencil_tracer *tracer, stencil_path *path) {
    stencil_path_merge(tracer, &tracer->now, path, path->condition);
}

static stencil_term test(stencil_tracer *tracer, const stencil_node *condition) {
    return stencil_tracer_evaluate(tracer, condition, &stencil_bool)->term;
}

void stencil_tracer_declare(stencil_tracer *tracer, const stencil_symbol *variable, const stencil_datum *values) {
    int width = stencil_tracer_width(tracer, variable->type);
    stencil_bound bound = {variable, stencil_tracer_push(tracer, width)};
    tracer->bound =
        stencil_graph_grow(tracer->graph, tracer->bound, tracer->bound_count, &tracer->bound_capacity, sizeof bound);
    tracer->bound[tracer->bound_count++] = bound;
    if (values)
        stencil_tracer_store(tracer, bound.place, values, width);
}

static void run_declaration(stencil_tracer *tracer, const stencil_node *node) {
    const stencil_symbol *variable = node->symbol;
    bool valued = variable->value && goes_on(tracer);
    stencil_tracer_declare(tracer, variable,
                           valued ? stencil_tracer_evaluate(tracer, variable->value, variable->type) : NULL);
}

static void run_block(stencil_tracer *tracer, const stencil_node *node) {
    for (int n = 0; n < node->parts.count; n++)
        run(tracer, node->parts.at[n]);
}

static void run_if(stencil_tracer *tracer, const stencil_node *node) {
    stencil_term condition = test(tracer, node->parts.at[0]);
    stencil_term before = tracer->now.condition;
    int64_t jumps = tracer->jumps;
    stencil_path other = stencil_tracer_branch(tracer, condition);
    run(tracer, node->parts.at[1]);
    stencil_path held = tracer->now;
    tracer->now = other;
    run(tracer, node->parts.at[2]);
    stencil_path_merge(tracer, &tracer->now, &held, condition);
    tracer->now.condition = jumps == tracer->jumps ? before : tracer->now.condition;
}

/* Leaves the loop where its condition fails, and says whether that is in doubt. */
static bool leave_unless(stencil_tracer *tracer, const stencil_node *node) {
    if (!node || !goes_on(tracer))
        return false;
    stencil_path failed = stencil_tracer_branch(tracer, test(tracer, node));
    stencil_path_merge(tracer, tracer->broken, &failed, failed.condition);
    return stencil_path_is_taken(tracer, tracer->broken);
}

static void run_turns(stencil_tracer *tracer, const stencil_node *loop) {
    stencil_node *const *parts = loop->parts.at;
    stencil_path *outer = tracer->continued;
    stencil_path continued = stencil_path_none(tracer);
    tracer->continued = &continued;
    run(tracer, parts[3]);
    for (int turn = 0, open = 0; goes_on(tracer); turn++) {
        if (turn > MOST_TURNS || open > MOST_OPEN_TURNS)
            stencil_refuse(tracer->graph->unit, loop->token,
                           "this loop cannot be differentiated: bound it by a constant, of up to %d turns%s",
                           open ? MOST_OPEN_TURNS : MOST_TURNS, open ? " if it may end early" : "");
        bool doubted = loop->kind == STENCIL_FOR_NODE && leave_unless(tracer, parts[0]);
        run(tracer, parts[1]);
        take_in(tracer, &continued);
        run(tracer, parts[2]);
        doubted |= loop->kind == STENCIL_DO_NODE && leave_unless(tracer, parts[0]);
        open += doubted || stencil_path_is_taken(tracer, tracer->broken);
    }
    tracer->continued = outer;
}

static void run_cases(stencil_tracer *tracer, const stencil_node *node) {
    stencil_graph *graph = tracer->graph;
    const stencil_node *block = node->parts.at[1];
    stencil_term value = stencil_tracer_evaluate(tracer, node->parts.at[0], block->type)->term;
    stencil_path *entries = stencil_unit_allocate(graph->unit, (size_t)block->parts.count * sizeof *entries);
    for (int n = 0; n < block->parts.count; n++) {
        const stencil_node *item = block->parts.at[n];
        if (item->kind != STENCIL_CASE_NODE || !item->parts.at[0])
            continue;
        stencil_term own = stencil_term_whole(graph, item->parts.at[0]->value, block->type);
        entries[n] = stencil_tracer_branch(tracer, stencil_term_join(graph, value, STENCIL_UNEQUAL, own));
    }
    stencil_path missed = tracer->now;
    tracer->now = stencil_path_none(tracer);
    for (int n = 0; n < block->parts.count; n++)
        if (block->parts.at[n]->kind == STENCIL_CASE_NODE)
            take_in(tracer, block->parts.at[n]->parts.at[0] ? &entries[n] : &missed);
        else
            run(tracer, block->parts.at[n]);
    take_in(tracer, &missed);
}

/* A loop or a switch. */
static void run_breakable(stencil_tracer *tracer, const stencil_node *node) {
    stencil_path *outer = tracer->broken;
    stencil_path broken = stencil_path_none(tracer);
    stencil_term before = tracer->now.condition;
    int64_t jumps = tracer->jumps;
    int64_t returns = tracer->returns;
    tracer->broken = &broken;
    (node->kind == STENCIL_SWITCH_NODE ? run_cases : run_turns)(tracer, node);
    take_in(tracer, &broken);
    tracer->broken = outer;
    /* Every way in has then come out here. */
    if (node->kind != STENCIL_SWITCH_NODE && returns == tracer->returns) {
        tracer->now.condition = before;
        tracer->jumps = jumps;
    }
}

static void run_jump(stencil_tracer *tracer, const stencil_node *node) {
    bool returns = node->kind == STENCIL_RETURN_NODE;
    if (node->kind >= STENCIL_GOTO_NODE)
        stencil_tracer_refuse(tracer, "a goto");
    if (returns && node->parts.at[0])
        stencil_tracer_store(tracer, tracer->result,
                             stencil_tracer_evaluate(tracer, node->parts.at[0], tracer->result_type),
                             stencil_tracer_width(tracer, tracer->result_type));
    tracer->jumps++;
    tracer->returns += returns;
    stencil_path *target = returns                            ? tracer->returned
                           : node->kind == STENCIL_BREAK_NODE ? tracer->broken
                                                              : tracer->continued;
    stencil_path_merge(tracer, target, &tracer->now, tracer->now.condition);
}

static void run(stencil_tracer *tracer, const stencil_node *node) {
    int top = tracer->top;
    int bound = tracer->bound_count;
    if (!node || (!goes_on(tracer) && node->kind != STENCIL_DECLARATION_NODE))
        return;
    tracer->graph->token = node->token;
    switch (node->kind) {
    case STENCIL_DECLARATION_NODE: run_declaration(tracer, node); return;
    case STENCIL_BLOCK_NODE: run_block(tracer, node); break;
    case STENCIL_IF_NODE: run_if(tracer, node); break;
    case STENCIL_FOR_NODE:
    case STENCIL_DO_NODE:
    case STENCIL_SWITCH_NODE: run_breakable(tracer, node); break;
    default:
        if (node->kind < STENCIL_BLOCK_NODE) {
            stencil_tracer_evaluate(tracer, node, &stencil_void);
            return;
        }
        run_jump(tracer, node);
    }
    tracer->top = top;
    tracer->bound_count = bound;
}

static void run_function(stencil_tracer *tracer, const stencil_node *statements) {
    stencil_path *outer = tracer->returned;
    stencil_path returned = stencil_path_none(tracer);
    stencil_term before = tracer->now.condition;
    int64_t jumps = tracer->jumps;
    int64_t returns = tracer->returns;
    tracer->returned = &returned;
    /* Its conditions then do not depend on where it is called. */
    tracer->now.condition = stencil_term_whole(tracer->graph, 1, &stencil_int);
    run(tracer, statements);
    take_in(tracer, &returned);
    tracer->now.condition = before;
    tracer->returned = outer;
    tracer->jumps = jumps;
    tracer->returns = returns;
}

stencil_datum *stencil_tracer_call(stencil_tracer *tracer, const stencil_node *call) {
    const stencil_symbol *function = call->symbol;
    stencil_datum **values = stencil_unit_allocate(tracer->graph->unit, (size_t)call->parts.count * sizeof(void *));
    const stencil_symbol *argument = function->arguments;
    for (int n = 0; n < call->parts.count; n++, argument = argument->next)
        values[n] = stencil_tracer_evaluate(tracer, call->parts.at[n], argument->type);
    const stencil_datum outer = tracer->result;
    const stencil_type *outer_type = tracer->result_type;
    int top = tracer->top;
    int bound = tracer->bound_count;
    stencil_datum result = tracer->result = stencil_tracer_push(tracer, stencil_tracer_width(tracer, function->type));
    tracer->result_type = function->type;
    argument = function->arguments;
    for (int n = 0; n < call->parts.count; n++, argument = argument->next)
        stencil_tracer_declare(tracer, argument, values[n]);
    run_function(tracer, function->value);
    stencil_datum *given = function->type == &stencil_void ? NULL : stencil_tracer_load(tracer, result, function->type);
    tracer->result = outer;
    tracer->result_type = outer_type;
    tracer->top = top;
    tracer->bound_count = bound;
    return given;
}

static void add_results(stencil_tracer *tracer, int operand, stencil_results *results) {
    stencil_graph *graph = tracer->graph;
    const stencil_update *update = tracer->update;
    int array = stencil_model_operand(graph->model, update, tracer->body, operand);
    const stencil_array_spec *spec = &graph->model->arrays[array];
    bool starts = update->stage == STENCIL_STAGE_START && !spec->usage.in_place;
    if (!stencil_set_has(&update->outputs, array))
        return;
    for (int address = tracer->next[operand].begin; address < tracer->next[operand].end; address++)
        stencil_results_add(
            graph, results,
            (stencil_result){array, address - tracer->next[operand].begin, tracer->now.slots[address].term, starts});
    if (spec->usage.remembered && update->stage >= 0 && !stencil_model_has_begun(graph->model, update, array))
        stencil_results_add(
            graph, results,
            (stencil_result){array, 0, stencil_term_read(graph, STENCIL_NOW_TERM, array, 0, NULL), .previous = true});
}

stencil_results stencil_graph_trace(stencil_graph *graph, const stencil_update *update, const stencil_body *body) {
    /* No variable has the address of a null pointer. */
    stencil_tracer tracer = {graph, update, body, .top = 1};
    stencil_results results = {0};
    for (int operand = 0; operand < body->draft.operand_count; operand++) {
        int array = stencil_model_operand(graph->model, update, body, operand);
        stencil_term_kind kind =
            stencil_model_has_begun(graph->model, update, array) ? STENCIL_NEXT_TERM : STENCIL_NOW_TERM;
        int width = (int)stencil_max(graph->model->arrays[array].components, 1);
        if (!stencil_set_has(&update->outputs, array))
            continue;
        stencil_datum *values = stencil_unit_allocate(graph->unit, (size_t)width * sizeof *values);
        for (int n = 0; n < width; n++)
            values[n].term = stencil_term_read(graph, kind, array, n, NULL);
        tracer.next[operand] = stencil_tracer_push(&tracer, width);
        stencil_tracer_store(&tracer, tracer.next[operand], values, width);
    }
    run_function(&tracer, body->tree);
    for (int operand = 0; operand < body->draft.operand_count; operand++)
        add_results(&tracer, operand, &results);
    graph->token = NULL;
    return results;
}
