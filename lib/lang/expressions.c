/* The grammar of expressions, read by precedence climbing. */
#include "lang/reader.h"

static stencil_node *parse_unary(stencil_unit *unit);

/* The opening bracket has been taken. */
static stencil_nodes parse_arguments(stencil_unit *unit) {
    stencil_nodes arguments = {0};
    if (stencil_accept(unit, ")"))
        return arguments;
    do
        stencil_nodes_add(unit, &arguments, stencil_parse_expression(unit, STENCIL_ASSIGNMENT_LEVEL));
    while (stencil_accept(unit, ","));
    stencil_expect(unit, ")");
    return arguments;
}

/* ---- Names ---- */

static void put_back_as(stencil_unit *unit, const stencil_token *place, const char *text) {
    stencil_token token = *place;
    token.word = stencil_word_of(unit, text, stencil_token_measure(text, &token.kind));
    stencil_put_back(unit, &token);
}

/* Reads `(name(offsets))`, which it puts before the text that is still to come. */
static stencil_node *sample_macro(stencil_unit *unit, const stencil_token *name, const int offsets[3], int count) {
    put_back_as(unit, name, ")");
    for (int n = count - 1; n >= 0; n--) {
        put_back_as(unit, name, n == count - 1 ? ")" : ",");
        put_back_as(unit, name, ")");
        put_back_as(unit, name, stencil_phrase_format("%d", offsets[n] < 0 ? -offsets[n] : offsets[n]).text);
        put_back_as(unit, name, offsets[n] < 0 ? "-" : "+");
        put_back_as(unit, name, "(");
    }
    put_back_as(unit, name, "(");
    stencil_put_back(unit, name);
    stencil_node *value = stencil_parse_expression(unit, STENCIL_COMMA_LEVEL);
    stencil_expect(unit, ")");
    return value;
}

/* A variable may have an operand's name and leave its reads as they are, as in `real u = u(0, 0)`. */
static stencil_symbol *find_operand(const stencil_token *name) {
    stencil_symbol *symbol = name->word->symbol;
    while (symbol && symbol->kind != STENCIL_OPERAND_SYMBOL)
        symbol = symbol->hidden;
    return symbol;
}

static stencil_node *parse_difference(stencil_unit *unit, const stencil_token *call) {
    bool has_axis = !stencil_token_is(call, "laplace");
    stencil_form form = stencil_token_among(call, "diff_up mean_up")       ? STENCIL_UP
                        : stencil_token_among(call, "diff_down mean_down") ? STENCIL_DOWN
                                                                           : STENCIL_CENTRED;
    stencil_check_in_cell(unit, call);
    stencil_differenced f = {call, stencil_take(unit), .sample = sample_macro};
    f.operand = find_operand(f.name);
    bool named = f.operand || (f.name->word->macro && !f.name->final);
    if (!named || !stencil_token_among(stencil_peek(unit), ", )"))
        stencil_refuse(unit, call,
                       "%s takes the name of a field. For an expression, store it in a field in an earlier stage, or "
                       "name a macro that takes the offsets",
                       call->word->text);
    stencil_node *axis = stencil_accept(unit, ",") ? stencil_parse_expression(unit, STENCIL_ASSIGNMENT_LEVEL) : NULL;
    if (has_axis != (axis != NULL) || !stencil_accept(unit, ")"))
        stencil_refuse(unit, call, "%s takes %s", call->word->text, has_axis ? "a field and an axis" : "one field");
    if (stencil_token_among(call, "mean_up mean_down"))
        return stencil_make_mean(unit, &f, form, axis);
    return axis ? stencil_make_diff(unit, &f, form, axis) : stencil_make_laplace(unit, &f);
}

static _Noreturn void refuse_name(stencil_unit *unit, const stencil_token *name, bool called) {
    const char *text = name->word->text;
    if (name->word->role)
        stencil_check_in_cell(unit, name);
    if (called && (strncmp(text, "get_", 4) == 0 || stencil_token_is(name, "barrier")))
        stencil_refuse(unit, name, "%.80s is not provided: a cell's place is index(axis) or coord(axis)", text);
    if (called)
        stencil_refuse(unit, name, "the function %.80s is not defined", text);
    if (stencil_function_is_provided(text) || name->word->macro || name->word->symbol)
        stencil_refuse(unit, name, "%.80s is a function, and needs its arguments", text);
    bool later_stage = unit->body && !unit->body->draft.is_expression && unit->body_count > 1;
    stencil_refuse(unit, name, "use of undeclared identifier '%.80s'%s", text,
                   stencil_token_among(name, "pi PI") ? ". C calls it M_PI"
                   : !unit->body ? ". A helper function sees no field or parameter unless it is passed"
                   : later_stage ? ". A variable ends with its stage, and only fields pass to the next"
                                 : "");
}

static stencil_node *parse_call(stencil_unit *unit, const stencil_token *name) {
    stencil_symbol *symbol = name->word->symbol;
    stencil_symbol *operand = find_operand(name);
    /* Nor does a variable or a parameter hide a function that is provided. */
    bool provided = !operand && (!symbol || symbol->kind != STENCIL_FUNCTION_SYMBOL);
    if (symbol && (symbol->kind == STENCIL_NEXT_SYMBOL || symbol->kind == STENCIL_PREVIOUS_SYMBOL))
        stencil_refuse(unit, name, "%s is a value of this cell alone, so it takes no offsets", symbol->name);
    if (provided && stencil_token_among(name, "laplace diff diff_up diff_down mean_up mean_down"))
        return parse_difference(unit, name);
    if (provided && symbol && !stencil_function_is_provided(symbol->name))
        stencil_refuse(unit, name, "%s is no function or field here, so it takes no arguments", symbol->name);
    if (provided && !stencil_function_is_provided(name->word->text))
        refuse_name(unit, name, true);
    stencil_nodes arguments = parse_arguments(unit);
    return provided  ? stencil_make_provided_call(unit, name, &arguments)
           : operand ? stencil_make_read(unit, name, operand, &arguments)
                     : stencil_make_call(unit, name, symbol, &arguments);
}

static stencil_node *parse_name(stencil_unit *unit, const stencil_token *name) {
    if (stencil_accept(unit, "("))
        return parse_call(unit, name);
    stencil_symbol *symbol = name->word->symbol;
    stencil_node *constant = symbol || name->word->role ? NULL : stencil_constant_provided(unit, name);
    if (constant)
        return constant;
    if (!symbol || symbol->kind == STENCIL_FUNCTION_SYMBOL)
        refuse_name(unit, name, false);
    if (symbol->kind == STENCIL_OPERAND_SYMBOL)
        return stencil_make_read(unit, name, symbol, NULL);
    if (symbol->kind == STENCIL_ENUMERATOR_SYMBOL)
        return stencil_make_integer(unit, name, symbol->value->value, symbol->type);
    stencil_node *node = stencil_make_name(unit, name, symbol);
    node->constant = (symbol->is_const || symbol->kind == STENCIL_TABLE_SYMBOL) && symbol->value &&
                     symbol->value->constant && stencil_is_number(symbol->type);
    node->known = node->constant && symbol->value->known && stencil_is_integer(symbol->type);
    node->value = node->known ? stencil_integer_convert(symbol->value->value, symbol->type) : 0;
    if (symbol->kind == STENCIL_NEXT_SYMBOL)
        unit->body->uses[symbol->number].written = true;
    else if (symbol->kind == STENCIL_PREVIOUS_SYMBOL)
        unit->body->uses[symbol->number].recalled = true;
    else if (symbol->kind == STENCIL_VALUE_SYMBOL)
        unit->body->uses_value[symbol->number] = true;
    return node;
}

/* ---- Operators ---- */

static stencil_node *make_step(stencil_unit *unit, const stencil_token *token, stencil_node *a,
                               stencil_node_kind kind) {
    stencil_node *node =
        stencil_make_assignment(unit, token, stencil_token_is(token, "++") ? STENCIL_PLUS : STENCIL_MINUS, a,
                                stencil_make_integer(unit, token, 1, &stencil_int));
    node->kind = kind;
    node->text = token->word->text;
    return node;
}

static stencil_node *parse_suffixes(stencil_unit *unit, stencil_node *node) {
    while (stencil_token_among(stencil_peek(unit), "[ . -> ++ --")) {
        const stencil_token *token = stencil_take(unit);
        if (stencil_token_is(token, "[")) {
            node = stencil_make_subscript(unit, token, node, stencil_parse_expression(unit, STENCIL_COMMA_LEVEL));
            stencil_expect(unit, "]");
        } else if (stencil_token_among(token, "++ --")) {
            node = make_step(unit, token, node, STENCIL_POSTFIX_NODE);
        } else {
            node = stencil_token_is(token, "->") ? stencil_make_unary(unit, token, STENCIL_POINTED, node) : node;
            node = stencil_make_member(unit, stencil_expect_name(unit), node);
        }
    }
    return node;
}

/* The opening bracket has been taken. */
static const stencil_type *parse_type_name(stencil_unit *unit) {
    const stencil_token *name = NULL;
    stencil_specifiers specifiers = stencil_parse_specifiers(unit);
    const stencil_type *type = stencil_parse_declarator(unit, &specifiers, &name);
    if (name)
        stencil_refuse(unit, name, "expected ')'");
    stencil_expect(unit, ")");
    return type;
}

static stencil_node *parse_brackets(stencil_unit *unit, const stencil_token *bracket) {
    if (!stencil_sees_type(unit)) {
        stencil_node *node = stencil_parse_expression(unit, STENCIL_COMMA_LEVEL);
        stencil_expect(unit, ")");
        node->regroups = false;
        return parse_suffixes(unit, node);
    }
    const stencil_type *type = parse_type_name(unit);
    if (type->kind == STENCIL_VECTOR_TYPE && stencil_accept(unit, "(")) {
        stencil_nodes parts = parse_arguments(unit);
        return parse_suffixes(unit, stencil_make_vector(unit, bracket, type, &parts, false));
    }
    if (!stencil_token_is(stencil_peek(unit), "{"))
        return stencil_make_cast(unit, bracket, type, parse_unary(unit));
    stencil_node *value = stencil_parse_initialiser(unit, &type);
    return parse_suffixes(unit, stencil_make_cast(unit, bracket, type, value));
}

static stencil_node *parse_size(stencil_unit *unit, const stencil_token *token) {
    const stencil_token *bracket = stencil_peek(unit);
    bool bracketed = stencil_accept(unit, "(");
    const stencil_type *type = !bracketed                ? parse_unary(unit)->type
                               : stencil_sees_type(unit) ? parse_type_name(unit)
                                                         : parse_brackets(unit, bracket)->type;
    if (type->size == 0)
        stencil_refuse(unit, token, "this has no size");
    return stencil_make_integer(unit, token, type->size, &stencil_uint64);
}

static stencil_node *parse_prefixed(stencil_unit *unit) {
    static const struct {
        const char *marks;
        stencil_operator op;
    } prefixes[] = {{"+", STENCIL_PLUS},   {"-", STENCIL_MINUS},   {"! not", STENCIL_NOT},
                    {"~", STENCIL_INVERT}, {"&", STENCIL_ADDRESS}, {"*", STENCIL_POINTED}};
    bool typed = stencil_sees_type(unit);
    const stencil_token *token = stencil_take(unit);
    if (token->kind == STENCIL_INTEGER || token->kind == STENCIL_FRACTION)
        return parse_suffixes(unit, stencil_read_number(unit, token));
    if (stencil_token_is(token, "("))
        return parse_brackets(unit, token);
    if (stencil_token_is(token, "sizeof"))
        return parse_size(unit, token);
    if (stencil_token_among(token, "++ --"))
        return make_step(unit, token, parse_unary(unit), STENCIL_ASSIGNMENT_NODE);
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes && !token->word->symbol; i++)
        if (stencil_token_among(token, prefixes[i].marks))
            return stencil_make_unary(unit, token, prefixes[i].op, parse_unary(unit));
    if (token->kind != STENCIL_WORD || typed || stencil_token_among(token, "if else for while do return break switch"))
        stencil_refuse(unit, token, "expected expression");
    return parse_suffixes(unit, parse_name(unit, token));
}

static stencil_node *parse_unary(stencil_unit *unit) {
    stencil_nest(unit, stencil_peek(unit));
    stencil_node *node = parse_prefixed(unit);
    unit->nesting--;
    return node;
}

static stencil_node *parse_right(stencil_unit *unit, stencil_operator op, stencil_node *left) {
    const stencil_token *token = stencil_take(unit);
    const stencil_token *after = stencil_peek(unit);
    if (op == STENCIL_TIMES && stencil_token_is(after, "*") && after->at == token->at + 1)
        stencil_refuse(unit, token, "C has no ** for a power: write x * x, or pow(x, y)");
    stencil_node *right = stencil_parse_expression(unit, stencil_operators[op].level + 1);
    /* Dividing a Laplacian by the spacing then costs a cell nothing, if the factor before it is the same for all. */
    if (op == STENCIL_TIMES && right->regroups) {
        left = stencil_make_binary(unit, token, op, left, right->parts.at[0]);
        right = right->parts.at[1];
    }
    return stencil_make_binary(unit, token, op, left, right);
}

/* A chain of choices is as long as a table, so it does not count as nesting. */
static stencil_node *parse_choices(stencil_unit *unit, stencil_node *node) {
    stencil_nodes links = {0};
    while (stencil_accept(unit, "?")) {
        stencil_nodes_add(unit, &links, node);
        stencil_nest(unit, unit->last);
        stencil_nodes_add(unit, &links, stencil_parse_expression(unit, STENCIL_COMMA_LEVEL));
        unit->nesting--;
        stencil_expect(unit, ":");
        node = stencil_parse_expression(unit, STENCIL_CHOICE_LEVEL + 1);
    }
    for (int n = links.count - 2; n >= 0; n -= 2)
        node = stencil_make_choice(unit, links.at[n]->token, links.at[n], links.at[n + 1], node);
    return node;
}

static stencil_node *parse_assignment(stencil_unit *unit, stencil_node *place) {
    const stencil_token *token = stencil_take(unit);
    stencil_token mark = *token;
    mark.word = stencil_word_of(unit, token->word->text, strlen(token->word->text) - 1);
    stencil_place outer = unit->place;
    if (place->kind == STENCIL_NAME_NODE && place->symbol->kind == STENCIL_NEXT_SYMBOL)
        unit->place = (stencil_place){.stagger = unit->body->draft.operands[place->symbol->number].stagger};
    stencil_nest(unit, token);
    stencil_node *value = stencil_parse_expression(unit, STENCIL_ASSIGNMENT_LEVEL);
    unit->nesting--;
    unit->place = outer;
    return stencil_make_assignment(unit, token, stencil_operator_of(&mark), place, value);
}

stencil_node *stencil_parse_expression(stencil_unit *unit, int level) {
    stencil_node *node = parse_unary(unit);
    for (bool ordered = false;;) {
        const stencil_token *token = stencil_peek(unit);
        stencil_operator op = stencil_operator_of(token);
        bool orders = op >= STENCIL_LESS && op <= STENCIL_AT_LEAST;
        if (ordered && orders)
            stencil_refuse(unit, token, "comparisons do not chain in C: write a < b && b < c");
        if (stencil_operators[op].level >= level)
            node = parse_right(unit, op, node);
        else if (level <= STENCIL_CHOICE_LEVEL && stencil_token_is(token, "?"))
            node = parse_choices(unit, node);
        else if (level <= STENCIL_ASSIGNMENT_LEVEL && stencil_token_among(token, "= += -= *= /= %= &= |= ^= <<= >>="))
            node = parse_assignment(unit, node);
        else
            return node;
        ordered = orders;
    }
}

int64_t stencil_parse_constant(stencil_unit *unit, const char *noun) {
    const stencil_token *token = stencil_peek(unit);
    const stencil_node *node = stencil_parse_expression(unit, STENCIL_CHOICE_LEVEL);
    if (!node->known)
        stencil_refuse(unit, token, "%s must be a constant whole number", noun);
    return node->value;
}
