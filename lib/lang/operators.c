/* C's operators: the types that they take and give, and their values where those are known. */
#include "lang/reader.h"

static bool is_arithmetic(const stencil_type *type) {
    return stencil_is_number(type) || type->kind == STENCIL_VECTOR_TYPE;
}

static bool is_whole(const stencil_type *type) {
    return stencil_is_integer(type->kind == STENCIL_VECTOR_TYPE ? type->element : type);
}

/* A vector's comparisons give signed integers of its own width. */
static const stencil_type *truth_of(stencil_unit *unit, const stencil_type *type) {
    return type->kind == STENCIL_VECTOR_TYPE
               ? stencil_type_derive(unit, NULL, STENCIL_VECTOR_TYPE, stencil_integer_type(type->element->size, false),
                                     type->length)
               : &stencil_int;
}

/* What is made of plain numbers becomes one. A constant that has a name keeps it. */
static stencil_node *settle(stencil_unit *unit, stencil_node *node, int64_t value) {
    bool plain = true;
    for (int n = 0; n < node->parts.count; n++)
        plain &= node->parts.at[n]->kind == STENCIL_NUMBER_NODE;
    node->known = true;
    node->value = stencil_integer_convert(value, node->type);
    return plain ? stencil_make_integer(unit, node->token, value, node->type) : node;
}

static bool is_place(const stencil_node *node) {
    if (node->kind == STENCIL_MEMBER_NODE)
        return is_place(node->parts.at[0]);
    return node->kind == STENCIL_NAME_NODE || node->kind == STENCIL_SUBSCRIPT_NODE ||
           (node->kind == STENCIL_UNARY_NODE && node->op == STENCIL_POINTED);
}

static const stencil_type *type_unary(stencil_unit *unit, const stencil_token *token, stencil_operator op,
                                      stencil_node *a) {
    if (op == STENCIL_ADDRESS) {
        bool literal = a->kind == STENCIL_CAST_NODE && a->parts.at[0]->kind == STENCIL_LIST_NODE;
        if ((!is_place(a) && !literal) || (a->kind == STENCIL_MEMBER_NODE && !a->symbol))
            stencil_refuse(unit, token, "this has no address: copy it to a variable first");
        a->op = a->kind == STENCIL_SUBSCRIPT_NODE ? STENCIL_ADDRESS : a->op;
        return stencil_take_address(unit, a, a->type);
    }
    const stencil_type *type = stencil_as_value(unit, a);
    if (op == STENCIL_POINTED && type->kind == STENCIL_POINTER_TYPE && type->element->size)
        return type->element;
    if (op == STENCIL_NOT && type->kind != STENCIL_RECORD_TYPE)
        return truth_of(unit, type);
    if (op == STENCIL_POINTED || !(op == STENCIL_INVERT ? is_whole(type) : is_arithmetic(type)))
        stencil_refuse(unit, token, "%s cannot take %s", token->word->text, stencil_type_noun(type));
    return stencil_type_common(type, &stencil_int);
}

stencil_node *stencil_make_unary(stencil_unit *unit, const stencil_token *token, stencil_operator op, stencil_node *a) {
    if (op == STENCIL_POINTED && a->type->kind == STENCIL_ARRAY_TYPE)
        return stencil_make_subscript(unit, token, a, stencil_make_integer(unit, token, 0, &stencil_int));
    stencil_node *node = stencil_node_make(unit, STENCIL_UNARY_NODE, token, type_unary(unit, token, op, a));
    stencil_node_add(unit, node, a)->op = op;
    node->constant &= op != STENCIL_ADDRESS && op != STENCIL_POINTED;
    if (!a->known || op == STENCIL_ADDRESS)
        return node;
    uint64_t value = (uint64_t)a->value;
    /* A number with its sign still counts as written. */
    node->token = op == STENCIL_PLUS || op == STENCIL_MINUS ? a->token : token;
    return settle(unit, node,
                  (int64_t)(op == STENCIL_NOT      ? !value
                            : op == STENCIL_INVERT ? ~value
                            : op == STENCIL_MINUS  ? -value
                                                   : value));
}

/* NULL if the operator cannot take them. At least one of the two is a pointer. */
static const stencil_type *type_pointers(stencil_operator op, const stencil_type *first, const stencil_type *second,
                                         bool null) {
    const stencil_type *pointer = first->kind == STENCIL_POINTER_TYPE ? first : second;
    bool alike = stencil_type_equal(first, second);
    if (stencil_is_comparison(op))
        return alike || null ? &stencil_int : NULL;
    if (pointer->element->size == 0 || (op != STENCIL_PLUS && op != STENCIL_MINUS))
        return NULL;
    if (op == STENCIL_MINUS && alike)
        return &stencil_int64;
    return stencil_is_integer(second) || (op == STENCIL_PLUS && stencil_is_integer(first)) ? pointer : NULL;
}

static const stencil_type *type_binary(stencil_unit *unit, const stencil_token *token, stencil_operator op,
                                       stencil_node *a, stencil_node *b) {
    if (op == STENCIL_COMMA)
        return b->type == &stencil_void ? b->type : stencil_as_value(unit, b);
    const stencil_type *first = stencil_as_value(unit, a);
    const stencil_type *second = stencil_as_value(unit, b);
    const stencil_type *common = stencil_type_common(first, second);
    const stencil_type *type = NULL;
    bool logical = op == STENCIL_AND || op == STENCIL_OR;
    bool shifts = op == STENCIL_LEFT || op == STENCIL_RIGHT;
    bool whole = shifts || op == STENCIL_MODULO || (op >= STENCIL_BOTH_BITS && op <= STENCIL_ANY_BIT);
    if (whole && is_arithmetic(common) && !(is_whole(first) && is_whole(second)))
        stencil_refuse(unit, token, "%s is for whole numbers: reals have pow, fmod, && and ||",
                       stencil_operators[op].text);
    if (common->kind == STENCIL_POINTER_TYPE)
        type = logical ? &stencil_int
                       : type_pointers(op, first, second, (a->known && !a->value) || (b->known && !b->value));
    else if (is_arithmetic(common) &&
             (first->kind != second->kind || stencil_is_number(first) || stencil_type_equal(first, second)))
        type = logical || stencil_is_comparison(op) ? truth_of(unit, common)
               : shifts                             ? stencil_type_common(first, &stencil_int)
                                                    : common;
    if (!type)
        stencil_refuse(unit, token, "%s cannot take %s and %s", stencil_operators[op].text, stencil_type_noun(a->type),
                       stencil_type_noun(b->type));
    return type;
}

stencil_node *stencil_make_binary(stencil_unit *unit, const stencil_token *token, stencil_operator op, stencil_node *a,
                                  stencil_node *b) {
    stencil_node *node = stencil_node_make(unit, STENCIL_BINARY_NODE, token, type_binary(unit, token, op, a, b));
    stencil_node_add(unit, stencil_node_add(unit, node, a), b)->op = op;
    bool logical = (op == STENCIL_AND || op == STENCIL_OR) && node->type == &stencil_int;
    if (logical && a->known && (a->value != 0) == (op == STENCIL_OR))
        return stencil_make_integer(unit, token, op == STENCIL_OR, &stencil_int);
    /* A division by zero is a fault only if it is reached. */
    bool divides = (op == STENCIL_OVER || op == STENCIL_MODULO) && stencil_is_integer(node->type);
    node->constant &= op != STENCIL_COMMA && !(divides && b->known && b->value == 0);
    if (!a->known || !b->known || !node->constant)
        return node;
    if (op == STENCIL_OVER && token->amid_numbers && a->token->kind == STENCIL_INTEGER && b->value > 0 &&
        a->value % b->value)
        stencil_refuse(unit, token, "%lld / %lld is %lld in C: write %lld.0 / %lld", (long long)a->value,
                       (long long)b->value, (long long)(a->value / b->value), (long long)a->value, (long long)b->value);
    bool shifts = op == STENCIL_LEFT || op == STENCIL_RIGHT;
    return settle(
        unit, node,
        stencil_integer_apply(op, a->value, b->value, shifts ? node->type : stencil_type_common(a->type, b->type)));
}

static void check_writable(stencil_unit *unit, const stencil_node *place) {
    stencil_symbol *root = stencil_node_root(place);
    if (place->kind == STENCIL_READ_NODE && unit->body->draft.operands[place->symbol->number].steps)
        stencil_refuse(unit, place->token, "%s can only be read: assign the cell's new value to %s_next",
                       place->symbol->name, place->symbol->name);
    if (root && root->kind == STENCIL_PREVIOUS_SYMBOL)
        stencil_refuse(unit, place->token,
                       "a field's present and past are only read: its new value goes to its name with _next");
    if (root && root->kind == STENCIL_VALUE_SYMBOL)
        stencil_refuse(
            unit, place->token,
            "%s cannot change. Parameters are only read, and a field's new value goes to its name with _next",
            root->name);
    if (root && (root->is_const || root->kind == STENCIL_TABLE_SYMBOL))
        stencil_refuse(unit, place->token, "%s is %s, so it cannot change", root->name,
                       root->is_const ? "const" : "shared by all the cells");
    if (stencil_is_in_table(place))
        stencil_refuse(unit, place->token, "a table is shared by all the cells, so it cannot change");
    if (!is_place(place) || place->type->kind == STENCIL_ARRAY_TYPE)
        stencil_refuse(unit, place->token, "this cannot be assigned to");
    if (root)
        root->assigned = true;
}

stencil_node *stencil_make_assignment(stencil_unit *unit, const stencil_token *token, stencil_operator op,
                                      stencil_node *a, stencil_node *b) {
    check_writable(unit, a);
    if (op == STENCIL_BECOMES)
        stencil_as_type(unit, b, a->type);
    else
        stencil_as_type(unit, stencil_node_make(unit, STENCIL_BINARY_NODE, token, type_binary(unit, token, op, a, b)),
                        a->type);
    stencil_node *node = stencil_node_make(unit, STENCIL_ASSIGNMENT_NODE, token, a->type);
    stencil_node_add(unit, stencil_node_add(unit, node, a), b)->op = op;
    node->effects = true;
    return node;
}

stencil_node *stencil_make_choice(stencil_unit *unit, const stencil_token *token, stencil_node *condition,
                                  stencil_node *a, stencil_node *b) {
    const stencil_type *type = &stencil_void;
    if (condition->type->kind != STENCIL_VECTOR_TYPE)
        stencil_as_condition(unit, condition);
    if (a->type != type || b->type != type) {
        type = stencil_type_common(stencil_as_value(unit, a), stencil_as_value(unit, b));
        stencil_as_type(unit, a, type);
        stencil_as_type(unit, b, type);
    }
    stencil_node *node = stencil_node_make(unit, STENCIL_CHOICE_NODE, token, type);
    if (condition->kind == STENCIL_NUMBER_NODE && condition->known && stencil_is_number(type)) {
        stencil_node *chosen = condition->value ? a : b;
        chosen->regroups = false;
        return chosen->type == type ? chosen : stencil_make_cast(unit, token, type, chosen);
    }
    stencil_node_add(unit, stencil_node_add(unit, stencil_node_add(unit, node, condition), a), b);
    return condition->known && a->known && b->known ? settle(unit, node, condition->value ? a->value : b->value) : node;
}

stencil_node *stencil_make_subscript(stencil_unit *unit, const stencil_token *token, stencil_node *a, stencil_node *b) {
    if (stencil_is_integer(a->type) && b->type->element)
        return stencil_make_subscript(unit, token, b, a);
    if (!a->type->element || a->type->element->size == 0)
        stencil_refuse(unit, token, "%s takes no subscript%s", stencil_type_noun(a->type),
                       a->kind == STENCIL_READ_NODE ? ". A field takes its offsets in round brackets" : "");
    if (!stencil_is_integer(b->type))
        stencil_refuse(unit, b->token, "a subscript must be a whole number, and this is %s",
                       stencil_type_noun(b->type));
    stencil_node *node = stencil_node_make(unit, STENCIL_SUBSCRIPT_NODE, token, a->type->element);
    return stencil_node_add(unit, stencil_node_add(unit, node, a), b);
}

/* How many of a vector's elements a name such as xy, s01 or lo picks, or 0. */
static int64_t count_picked(const char *name, int64_t length) {
    size_t count = strlen(name);
    bool numbered = (*name == 's' || *name == 'S') && count > 1;
    if (stencil_is_among(name, "lo hi even odd"))
        return (length + 1) / 2;
    for (const char *c = name + numbered; *c; c++) {
        const char *letters = numbered ? "0123456789abcdef" : "xyzw";
        const char *found = strchr(letters, numbered && *c >= 'A' && *c <= 'F' ? *c - 'A' + 'a' : *c);
        if (!found || found - letters >= length)
            return 0;
    }
    count -= numbered;
    return count <= 4 || count == 8 || count == 16 ? (int64_t)count : 0;
}

stencil_node *stencil_make_member(stencil_unit *unit, const stencil_token *name, stencil_node *a) {
    stencil_symbol *member = a->type->members;
    while (member && member->name != name->word->text)
        member = member->next;
    int64_t picked = a->type->kind == STENCIL_VECTOR_TYPE ? count_picked(name->word->text, a->type->length) : 0;
    if (!member && !picked)
        stencil_refuse(unit, name, "this is %s with no member %.80s", stencil_type_noun(a->type), name->word->text);
    const stencil_type *type = member ? member->type
                               : picked == 1
                                   ? a->type->element
                                   : stencil_type_derive(unit, name, STENCIL_VECTOR_TYPE, a->type->element, picked);
    stencil_node *node = stencil_node_add(unit, stencil_node_make(unit, STENCIL_MEMBER_NODE, name, type), a);
    node->symbol = member;
    node->text = name->word->text;
    return node;
}
