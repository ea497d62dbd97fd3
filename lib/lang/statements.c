/* The grammar of statements. */
#include "lang/reader.h"

enum { MOST_JUMPS = 4096 };

static stencil_node *parse_statement(stencil_unit *unit);
static void parse_items(stencil_unit *unit, stencil_node *block, const char *closing, bool cases);

static stencil_node *make(stencil_unit *unit, stencil_node_kind kind) {
    return stencil_node_make(unit, kind, unit->last, &stencil_void);
}

static stencil_node *parse_whole(stencil_unit *unit) { return stencil_parse_expression(unit, STENCIL_COMMA_LEVEL); }

static stencil_node *parse_condition(stencil_unit *unit) {
    stencil_expect(unit, "(");
    stencil_node *condition = stencil_as_condition(unit, parse_whole(unit));
    stencil_expect(unit, ")");
    return condition;
}

/* An expression whose value is dropped. */
static stencil_node *check_effect(stencil_unit *unit, stencil_node *node) {
    for (const stencil_node *last = node; last->type != &stencil_void; last = last->parts.at[0]) {
        bool sequence = last->kind == STENCIL_BINARY_NODE && last->op == STENCIL_COMMA;
        const stencil_node *own = sequence ? last->parts.at[1] : last;
        if (!own->effects && own->type != &stencil_void)
            stencil_refuse(unit, own->token, "this value is not used%s",
                           own->kind == STENCIL_BINARY_NODE && own->op == STENCIL_EQUAL ? ": == compares, and = assigns"
                           : unit->function->type != &stencil_void
                               ? ": a function does not return it unless return comes first"
                               : ": assign it to something");
        if (!sequence)
            break;
    }
    return node;
}

/* A chain of else ifs does not count as nesting. */
static stencil_node *parse_if(stencil_unit *unit) {
    stencil_nodes chain = {0};
    stencil_node *rest = NULL;
    for (bool more = true; more;) {
        stencil_node *node = make(unit, STENCIL_IF_NODE);
        stencil_node_add(unit, node, parse_condition(unit));
        stencil_nodes_add(unit, &chain, stencil_node_add(unit, node, parse_statement(unit)));
        bool otherwise = stencil_accept(unit, "else");
        more = otherwise && stencil_accept(unit, "if");
        rest = otherwise && !more ? parse_statement(unit) : NULL;
    }
    while (chain.count-- > 0)
        rest = stencil_node_add(unit, chain.at[chain.count], rest);
    return rest;
}

static stencil_node *parse_loop_body(stencil_unit *unit) {
    unit->loops++;
    stencil_node *body = parse_statement(unit);
    unit->loops--;
    return body;
}

static stencil_node *make_loop(stencil_unit *unit, const stencil_token *token, stencil_node_kind kind,
                               stencil_node *const parts[4]) {
    stencil_node *loop = stencil_node_make(unit, kind, token, &stencil_void);
    for (int n = 0; n < 4; n++)
        stencil_node_add(unit, loop, parts[n]);
    loop->unrolled = unit->needs.setting.library;
    return loop;
}

static stencil_node *parse_for(stencil_unit *unit, const stencil_token *token) {
    stencil_node *start = make(unit, STENCIL_BLOCK_NODE);
    stencil_node *parts[4] = {0};
    stencil_enter_scope(unit);
    stencil_expect(unit, "(");
    if (stencil_sees_type(unit)) {
        stencil_parse_variables(unit, start);
    } else if (!stencil_accept(unit, ";")) {
        stencil_node_add(unit, start, parse_whole(unit));
        stencil_expect(unit, ";");
    }
    parts[0] = stencil_token_is(stencil_peek(unit), ";") ? NULL : stencil_as_condition(unit, parse_whole(unit));
    stencil_expect(unit, ";");
    parts[2] = stencil_token_is(stencil_peek(unit), ")") ? NULL : check_effect(unit, parse_whole(unit));
    stencil_expect(unit, ")");
    parts[1] = parse_loop_body(unit);
    stencil_leave_scope(unit);
    /* Several variables are declared before the loop, in a block around it. */
    parts[3] = start->parts.count == 1 ? start->parts.at[0] : NULL;
    stencil_node *loop = make_loop(unit, token, STENCIL_FOR_NODE, parts);
    return start->parts.count > 1 ? stencil_node_add(unit, start, loop) : loop;
}

static stencil_node *parse_while(stencil_unit *unit, const stencil_token *token) {
    stencil_node *parts[4] = {0};
    bool tests_first = stencil_token_is(token, "while");
    parts[0] = tests_first ? parse_condition(unit) : NULL;
    parts[1] = parse_loop_body(unit);
    if (!tests_first) {
        stencil_expect(unit, "while");
        parts[0] = parse_condition(unit);
        stencil_expect(unit, ";");
    }
    return make_loop(unit, token, tests_first ? STENCIL_FOR_NODE : STENCIL_DO_NODE, parts);
}

static stencil_node *parse_switch(stencil_unit *unit) {
    stencil_node *node = make(unit, STENCIL_SWITCH_NODE);
    stencil_node *value = parse_condition(unit);
    if (!stencil_is_integer(value->type))
        stencil_refuse(unit, value->token, "a switch takes a whole number");
    stencil_expect(unit, "{");
    stencil_node *block = make(unit, STENCIL_BLOCK_NODE);
    /* Its cases take this type. */
    block->type = stencil_type_common(value->type, &stencil_int);
    unit->switches++;
    stencil_enter_scope(unit);
    parse_items(unit, block, "}", true);
    stencil_leave_scope(unit);
    unit->switches--;
    return stencil_node_add(unit, stencil_node_add(unit, node, value), block);
}

static stencil_node *parse_case(stencil_unit *unit, const stencil_node *block) {
    const stencil_token *token = stencil_take(unit);
    stencil_node *node = make(unit, STENCIL_CASE_NODE);
    stencil_node *number = NULL;
    if (stencil_token_is(token, "case"))
        number = stencil_make_integer(unit, token, stencil_parse_constant(unit, "a case"), block->type);
    stencil_expect(unit, ":");
    if (block->parts.count > 4 * MOST_JUMPS)
        stencil_refuse(unit, token, "this switch is too long: use a table");
    for (int n = 0; n < block->parts.count; n++) {
        const stencil_node *other = block->parts.at[n];
        const stencil_node *its = other->kind == STENCIL_CASE_NODE ? other->parts.at[0] : NULL;
        if (other->kind == STENCIL_CASE_NODE && (its && number ? its->value == number->value : its == number))
            stencil_refuse(unit, token, "the switch already has this case");
    }
    return stencil_node_add(unit, node, number);
}

static stencil_node *add_jump(stencil_unit *unit, stencil_node_kind kind, const stencil_token *name) {
    stencil_node *node = stencil_node_make(unit, kind, name, &stencil_void);
    stencil_check_name(unit, name, false);
    if (unit->jumps.count == MOST_JUMPS)
        stencil_refuse(unit, name, "there are over %d labels and gotos", MOST_JUMPS);
    node->text = name->word->text;
    unit->function->has_labels = true;
    stencil_nodes_add(unit, &unit->jumps, node);
    return node;
}

static stencil_node *parse_jump(stencil_unit *unit, const stencil_token *token) {
    const stencil_type *result = unit->function->type;
    stencil_node *node = NULL;
    if (stencil_token_is(token, "goto")) {
        node = add_jump(unit, STENCIL_GOTO_NODE, stencil_expect_name(unit));
    } else if (stencil_token_is(token, "return")) {
        node = make(unit, STENCIL_RETURN_NODE);
        if (stencil_token_is(stencil_peek(unit), ";") != (result == &stencil_void))
            stencil_refuse(unit, token, "%s",
                           result != &stencil_void ? "this function must return a value"
                           : unit->body            ? "a stage returns no value: assign it to a field's name with _next"
                                                   : "a void function returns no value");
        stencil_node_add(unit, node, result == &stencil_void ? NULL : stencil_as_type(unit, parse_whole(unit), result));
        if (unit->body)
            unit->body->returns = true;
    } else {
        bool breaks = stencil_token_is(token, "break");
        if (unit->loops + (breaks ? unit->switches : 0) == 0)
            stencil_refuse(unit, token, "%s is outside any loop", token->word->text);
        node = make(unit, breaks ? STENCIL_BREAK_NODE : STENCIL_CONTINUE_NODE);
    }
    stencil_expect(unit, ";");
    return node;
}

/* A #pragma unroll has left its #. */
static stencil_node *parse_unrolled(stencil_unit *unit) {
    stencil_node *node = parse_statement(unit);
    bool wrapped = node->kind == STENCIL_BLOCK_NODE && node->parts.count;
    (wrapped ? node->parts.at[node->parts.count - 1] : node)->unrolled = true;
    return node;
}

static stencil_node *parse_plain(stencil_unit *unit, const stencil_token *token) {
    if (token->kind == STENCIL_WORD && !stencil_token_among(token, "case default") && stencil_accept(unit, ":")) {
        stencil_node *block =
            stencil_node_add(unit, make(unit, STENCIL_BLOCK_NODE), add_jump(unit, STENCIL_LABEL_NODE, token));
        return stencil_token_among(stencil_peek(unit), "} case default") || stencil_sees_type(unit) ||
                       stencil_peek(unit)->kind == STENCIL_END
                   ? block
                   : stencil_node_add(unit, block, parse_statement(unit));
    }
    if (stencil_token_among(token, "case default"))
        stencil_refuse(unit, token, "%s must stand directly in the braces of a switch", token->word->text);
    stencil_token again = *token;
    again.final = true;
    stencil_put_back(unit, &again);
    stencil_node *node = parse_whole(unit);
    stencil_expect(unit, ";");
    return check_effect(unit, node);
}

static stencil_node *parse_statement(stencil_unit *unit) {
    const stencil_token *token = stencil_take(unit);
    stencil_node *node = NULL;
    stencil_nest(unit, token);
    if (stencil_token_among(token, "{ ;")) {
        node = make(unit, STENCIL_BLOCK_NODE);
        stencil_enter_scope(unit);
        if (stencil_token_is(token, "{"))
            parse_items(unit, node, "}", false);
        stencil_leave_scope(unit);
    } else {
        node = token->kind == STENCIL_END                                 ? NULL
               : stencil_token_is(token, "#")                             ? parse_unrolled(unit)
               : stencil_token_is(token, "if")                            ? parse_if(unit)
               : stencil_token_is(token, "for")                           ? parse_for(unit, token)
               : stencil_token_among(token, "while do")                   ? parse_while(unit, token)
               : stencil_token_is(token, "switch")                        ? parse_switch(unit)
               : stencil_token_among(token, "goto return break continue") ? parse_jump(unit, token)
                                                                          : parse_plain(unit, token);
    }
    if (!node)
        stencil_refuse(unit, token, "expected a statement");
    unit->nesting--;
    return node;
}

static void parse_items(stencil_unit *unit, stencil_node *block, const char *closing, bool cases) {
    while (!stencil_accept(unit, closing))
        if (cases && stencil_token_among(stencil_peek(unit), "case default"))
            stencil_node_add(unit, block, parse_case(unit, block));
        else if (stencil_sees_type(unit))
            stencil_parse_variables(unit, block);
        else if (!stencil_accept(unit, ";"))
            stencil_node_add(unit, block, parse_statement(unit));
}

stencil_node *stencil_parse_statements(stencil_unit *unit, const char *closing) {
    stencil_node *block = make(unit, STENCIL_BLOCK_NODE);
    unit->jumps.count = 0;
    parse_items(unit, block, closing, false);
    for (int n = 0; n < unit->jumps.count; n++) {
        const stencil_node *jump = unit->jumps.at[n];
        int labels = 0;
        for (int other = 0; other < unit->jumps.count; other++)
            labels += unit->jumps.at[other]->kind == STENCIL_LABEL_NODE && unit->jumps.at[other]->text == jump->text;
        if (labels != 1)
            stencil_refuse(unit, jump->token, "there %s label %s", labels ? "is more than one" : "is no", jump->text);
    }
    return block;
}
