/* Expressions, run on terms. tracer.h has the method. */
#include "graph/tracer.h"

static stencil_datum *single(const stencil_tracer *tracer, stencil_datum datum) {
    return memcpy(stencil_unit_allocate(tracer->graph->unit, sizeof datum), &datum, sizeof datum);
}

static stencil_datum *number(const stencil_tracer *tracer, stencil_term term) {
    return single(tracer, (stencil_datum){.term = term});
}

/* An array becomes the address of its first element. */
static stencil_datum scalar(stencil_tracer *tracer, const stencil_node *node) {
    static const stencil_type pointer = {STENCIL_POINTER_TYPE, .size = 1};
    return *stencil_tracer_evaluate(tracer, node, node->type->kind == STENCIL_ARRAY_TYPE ? &pointer : node->type);
}

/* ---- Places ---- */

static stencil_datum advance(stencil_tracer *tracer, stencil_datum place, stencil_operator op, stencil_term count,
                             int width) {
    stencil_graph *graph = tracer->graph;
    count = stencil_term_cast(graph, &stencil_int, count);
    count = stencil_term_join(graph, count, STENCIL_TIMES, stencil_term_whole(graph, width, &stencil_int));
    place.term = stencil_term_join(graph, place.term, op, count);
    return place;
}

static stencil_datum find_variable(stencil_tracer *tracer, const stencil_symbol *symbol) {
    if (symbol->kind == STENCIL_NEXT_SYMBOL)
        return tracer->next[symbol->number];
    for (int n = tracer->bound_count - 1; n >= 0; n--)
        if (tracer->bound[n].symbol == symbol)
            return tracer->bound[n].place;
    for (int n = 0; n < tracer->table_count; n++)
        if (tracer->bound_tables[n].symbol == symbol)
            return tracer->bound_tables[n].place;
    if (symbol->kind != STENCIL_TABLE_SYMBOL)
        stencil_tracer_refuse(tracer, "a variable within its own initialiser");
    const stencil_datum *values = stencil_tracer_evaluate(tracer, symbol->value, symbol->type);
    stencil_bound table = {symbol,
                           stencil_tracer_add_table(tracer, values, stencil_tracer_width(tracer, symbol->type))};
    tracer->bound_tables = stencil_graph_grow(tracer->graph, tracer->bound_tables, tracer->table_count,
                                              &tracer->table_capacity, sizeof table);
    tracer->bound_tables[tracer->table_count++] = table;
    return table.place;
}

static stencil_datum locate(stencil_tracer *tracer, const stencil_node *node) {
    stencil_node *const *parts = node->parts.at;
    int width = stencil_tracer_width(tracer, node->type);
    if (node->kind == STENCIL_NAME_NODE && node->symbol->kind < STENCIL_PREVIOUS_SYMBOL)
        return find_variable(tracer, node->symbol);
    if (node->kind == STENCIL_UNARY_NODE && node->op == STENCIL_POINTED)
        return scalar(tracer, parts[0]);
    if (node->kind == STENCIL_SUBSCRIPT_NODE) {
        stencil_datum first = scalar(tracer, parts[0]);
        return advance(tracer, first, STENCIL_PLUS, scalar(tracer, parts[1]).term, width);
    }
    if (node->kind == STENCIL_MEMBER_NODE) {
        stencil_datum whole = locate(tracer, parts[0]);
        for (const stencil_symbol *other = parts[0]->type->members; other != node->symbol; other = other->next)
            whole = advance(tracer, whole, STENCIL_PLUS, STENCIL_ONE, stencil_tracer_width(tracer, other->type));
        return whole;
    }
    const stencil_datum *values = stencil_tracer_evaluate(tracer, node, node->type);
    stencil_datum place = stencil_tracer_push(tracer, width);
    stencil_tracer_store(tracer, place, values, width);
    return place;
}

/* ---- Operators ---- */

static stencil_datum apply(stencil_tracer *tracer, const stencil_node *node, stencil_datum a, stencil_datum b) {
    stencil_graph *graph = tracer->graph;
    const stencil_type *types[] = {node->parts.at[0]->type, node->parts.at[1]->type};
    if ((types[0]->element || types[1]->element) && !stencil_is_comparison(node->op)) {
        int width = stencil_tracer_width(tracer, types[!types[0]->element]->element);
        if (!types[0]->element || !types[1]->element)
            return advance(tracer, types[0]->element ? a : b, node->op, (types[0]->element ? b : a).term, width);
        stencil_term apart = stencil_term_join(graph, a.term, STENCIL_MINUS, b.term);
        stencil_term each = stencil_term_whole(graph, width, &stencil_int);
        return (stencil_datum){.term = stencil_term_join(graph, apart, STENCIL_OVER, each)};
    }
    /* Both ways of a branch are computed, and one may divide by zero. */
    if ((node->op == STENCIL_OVER || node->op == STENCIL_MODULO) && stencil_is_integer(types[0]) &&
        stencil_is_integer(types[1]))
        b.term = stencil_term_choice(graph, b.term, b.term, stencil_term_cast(graph, types[1], STENCIL_ONE));
    return (stencil_datum){.term = stencil_term_join(graph, a.term, node->op, b.term)};
}

/* The value of the first way where the condition holds, and of the second elsewhere. NULL is the condition's own. */
static stencil_datum *choose(stencil_tracer *tracer, stencil_term condition, const stencil_node *const ways[2],
                             const stencil_type *type) {
    stencil_graph *graph = tracer->graph;
    stencil_datum *values[2] = {0};
    stencil_path paths[2] = {0};
    stencil_term before = tracer->now.condition;
    bool known = graph->terms[condition].kind == STENCIL_CONSTANT_TERM;
    bool forks = !known && ((ways[0] && ways[0]->effects) || (ways[1] && ways[1]->effects));
    paths[1] = forks ? stencil_tracer_branch(tracer, condition) : stencil_path_none(tracer);
    for (int way = 0; way < 2; way++) {
        if (known && way == (graph->terms[condition].value != 0))
            continue;
        values[way] = ways[way] ? stencil_tracer_evaluate(tracer, ways[way], type)
                                : number(tracer, stencil_term_whole(graph, !way, &stencil_int));
        if (known)
            return values[way];
        paths[0] = forks && !way ? tracer->now : paths[0];
        tracer->now = forks && !way ? paths[1] : tracer->now;
    }
    if (forks)
        stencil_path_merge(tracer, &tracer->now, &paths[0], condition);
    tracer->now.condition = before;
    for (int n = 0; values[0] && values[1] && n < stencil_tracer_width(tracer, type); n++)
        values[0][n] = stencil_datum_choose(graph, condition, values[0][n], values[1][n]);
    return values[0];
}

static stencil_datum *evaluate_choice(stencil_tracer *tracer, const stencil_node *node) {
    stencil_term condition = scalar(tracer, node->parts.at[0]).term;
    return choose(tracer, condition, (const stencil_node *[]){node->parts.at[1], node->parts.at[2]}, node->type);
}

static stencil_datum *evaluate_binary(stencil_tracer *tracer, const stencil_node *node) {
    stencil_node *const *parts = node->parts.at;
    if (node->op == STENCIL_COMMA) {
        stencil_tracer_evaluate(tracer, parts[0], &stencil_void);
        return stencil_tracer_evaluate(tracer, parts[1], node->type);
    }
    stencil_datum a = scalar(tracer, parts[0]);
    bool logical = node->op == STENCIL_AND || node->op == STENCIL_OR;
    if (logical && (parts[1]->effects || tracer->graph->terms[a.term].kind == STENCIL_CONSTANT_TERM))
        return choose(tracer, a.term,
                      (const stencil_node *[]){node->op == STENCIL_AND ? parts[1] : NULL,
                                               node->op == STENCIL_OR ? parts[1] : NULL},
                      &stencil_bool);
    stencil_datum b = scalar(tracer, parts[1]);
    return logical ? number(tracer, stencil_term_join(tracer->graph, a.term, node->op, b.term))
                   : single(tracer, apply(tracer, node, a, b));
}

static stencil_datum *evaluate_unary(stencil_tracer *tracer, const stencil_node *node) {
    if (node->op == STENCIL_ADDRESS)
        return single(tracer, locate(tracer, node->parts.at[0]));
    if (node->op == STENCIL_POINTED)
        return stencil_tracer_load(tracer, locate(tracer, node), node->type);
    return number(tracer, stencil_term_unary(tracer->graph, node->op, scalar(tracer, node->parts.at[0]).term));
}

static stencil_datum *evaluate_assignment(stencil_tracer *tracer, const stencil_node *node) {
    stencil_node *const *parts = node->parts.at;
    bool replaces = node->op == STENCIL_BECOMES;
    stencil_datum *values = stencil_tracer_evaluate(tracer, parts[1], replaces ? node->type : parts[1]->type);
    stencil_datum place = locate(tracer, parts[0]);
    stencil_datum *old = replaces ? NULL : stencil_tracer_load(tracer, place, node->type);
    if (old) {
        *values = apply(tracer, node, *old, *values);
        values->term = node->type->element ? values->term : stencil_term_cast(tracer->graph, node->type, values->term);
    }
    stencil_tracer_store(tracer, place, values, stencil_tracer_width(tracer, node->type));
    return node->kind == STENCIL_POSTFIX_NODE ? old : values;
}

/* ---- The other kinds ---- */

static stencil_datum *evaluate_number(stencil_tracer *tracer, const stencil_node *node) {
    return number(tracer, node->known ? stencil_term_whole(tracer->graph, node->value, &stencil_int64)
                                      : stencil_term_real(tracer->graph, node->fraction));
}

static stencil_datum *evaluate_place(stencil_tracer *tracer, const stencil_node *node) {
    if (node->kind == STENCIL_NAME_NODE && node->symbol->kind == STENCIL_PREVIOUS_SYMBOL)
        return number(tracer, stencil_tracer_previous(tracer, node->symbol->number));
    if (node->kind == STENCIL_NAME_NODE && node->symbol->kind == STENCIL_VALUE_SYMBOL)
        return number(tracer, stencil_tracer_value(tracer, node->symbol->number));
    return stencil_tracer_load(tracer, locate(tracer, node), node->type);
}

static stencil_datum *evaluate_call(stencil_tracer *tracer, const stencil_node *node) {
    stencil_term parts[4];
    if (node->kind == STENCIL_CALL_NODE && node->symbol && !node->symbol->external)
        return stencil_tracer_call(tracer, node);
    for (int n = 0; n < node->parts.count; n++) {
        if (!stencil_is_number(node->parts.at[n]->type))
            stencil_tracer_refuse(tracer, stencil_phrase_format("%s, with more than plain numbers,", node->text).text);
        parts[n] = scalar(tracer, node->parts.at[n]).term;
    }
    tracer->graph->token = node->token;
    return number(tracer, node->kind == STENCIL_READ_NODE
                              ? stencil_tracer_read(tracer, node->symbol->number, parts, node->parts.count)
                              : stencil_tracer_external(tracer, node, parts));
}

static stencil_datum *evaluate_inner(stencil_tracer *tracer, const stencil_node *node) {
    const stencil_type *from = node->parts.at[0]->type;
    if (node->type->kind == STENCIL_POINTER_TYPE && from->element &&
        !stencil_type_equal(node->type->element, from->element))
        stencil_tracer_refuse(tracer, "a pointer that is cast to another type");
    return stencil_tracer_evaluate(tracer, node->parts.at[0], node->type);
}

static stencil_datum *evaluate_list(stencil_tracer *tracer, const stencil_node *node) {
    size_t all = (size_t)stencil_tracer_width(tracer, node->type);
    stencil_datum *values = stencil_unit_allocate(tracer->graph->unit, all * sizeof *values);
    const stencil_symbol *member = node->type->members;
    for (int n = 0, at = 0; n < node->parts.count; n++, member = member ? member->next : NULL) {
        const stencil_type *type = member ? member->type : node->type->element;
        int width = stencil_tracer_width(tracer, type);
        if (node->parts.at[n])
            memcpy(values + at, stencil_tracer_evaluate(tracer, node->parts.at[n], type),
                   (size_t)width * sizeof *values);
        at += width;
    }
    return values;
}

stencil_datum *stencil_tracer_evaluate(stencil_tracer *tracer, const stencil_node *node, const stencil_type *type) {
    static stencil_datum *(*const ways[])(stencil_tracer *, const stencil_node *) = {
        [STENCIL_NUMBER_NODE] = evaluate_number,      [STENCIL_NAME_NODE] = evaluate_place,
        [STENCIL_READ_NODE] = evaluate_call,          [STENCIL_UNARY_NODE] = evaluate_unary,
        [STENCIL_BINARY_NODE] = evaluate_binary,      [STENCIL_ASSIGNMENT_NODE] = evaluate_assignment,
        [STENCIL_POSTFIX_NODE] = evaluate_assignment, [STENCIL_CHOICE_NODE] = evaluate_choice,
        [STENCIL_CAST_NODE] = evaluate_inner,         [STENCIL_CALL_NODE] = evaluate_call,
        [STENCIL_MEMBER_NODE] = evaluate_place,       [STENCIL_SUBSCRIPT_NODE] = evaluate_place,
        [STENCIL_LIST_NODE] = evaluate_list,          [STENCIL_DIFFERENCE_NODE] = evaluate_inner};
    stencil_graph *graph = tracer->graph;
    graph->token = node->token ? node->token : graph->token;
    stencil_tracer_width(tracer, node->type);
    stencil_datum *values = node->type->kind == STENCIL_ARRAY_TYPE && type->kind != STENCIL_ARRAY_TYPE
                                ? single(tracer, locate(tracer, node))
                            : node->known && !node->effects ? evaluate_number(tracer, node)
                                                            : ways[node->kind](tracer, node);
    if (type->kind == STENCIL_VOID_TYPE)
        return NULL;
    if (stencil_is_number(node->type))
        values->term = stencil_term_cast(graph, node->type, values->term);
    if (!stencil_is_aggregate(type))
        values->term = stencil_term_cast(graph, stencil_is_number(type) ? type : &stencil_int, values->term);
    return values;
}
