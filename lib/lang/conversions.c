/* Where a value of one type may serve as another. */
#include "lang/reader.h"

bool stencil_is_in_table(const stencil_node *place) {
    while (place->kind == STENCIL_MEMBER_NODE || place->kind == STENCIL_SUBSCRIPT_NODE ||
           (place->kind == STENCIL_UNARY_NODE && place->op == STENCIL_POINTED)) {
        place = place->parts.at[0];
        if (place->type->kind == STENCIL_POINTER_TYPE)
            return place->type->to_table;
    }
    return place->kind == STENCIL_NAME_NODE && place->symbol->kind == STENCIL_TABLE_SYMBOL;
}

const stencil_type *stencil_take_address(stencil_unit *unit, const stencil_node *node, const stencil_type *element) {
    stencil_type *type = stencil_type_derive(unit, node->token, STENCIL_POINTER_TYPE, element, 0);
    stencil_symbol *root = stencil_node_root(node);
    type->to_table = stencil_is_in_table(node);
    if (root && !type->to_table)
        root->addressed = true;
    return type;
}

const stencil_type *stencil_as_value(stencil_unit *unit, stencil_node *node) {
    if (node->type->size == 0)
        stencil_refuse(unit, node->token, "this has no value");
    return node->type->kind == STENCIL_ARRAY_TYPE ? stencil_take_address(unit, node, node->type->element) : node->type;
}

static void check_space(stencil_unit *unit, const stencil_node *node, const stencil_type *own,
                        const stencil_type *type) {
    if (own->to_table != type->to_table)
        stencil_refuse(unit, node->token,
                       "a pointer to a table of the preamble is declared as __constant real *, and points to nothing "
                       "else");
}

stencil_node *stencil_as_condition(stencil_unit *unit, stencil_node *node) {
    const stencil_type *type = stencil_as_value(unit, node);
    if (!stencil_is_number(type) && type->kind != STENCIL_POINTER_TYPE)
        stencil_refuse(unit, node->token, "%s is neither true nor false", stencil_type_noun(type));
    return node;
}

stencil_node *stencil_as_type(stencil_unit *unit, stencil_node *node, const stencil_type *type) {
    const stencil_type *own = stencil_as_value(unit, node);
    bool pointers = own->kind == STENCIL_POINTER_TYPE && type->kind == STENCIL_POINTER_TYPE;
    if (pointers)
        check_space(unit, node, own, type);
    if (stencil_type_equal(own, type) ||
        (stencil_is_number(own) && (stencil_is_number(type) || type->kind == STENCIL_VECTOR_TYPE)) ||
        (own->kind == STENCIL_POINTER_TYPE && type == &stencil_bool) ||
        (type->kind == STENCIL_POINTER_TYPE && node->known && node->value == 0) ||
        (pointers && (own->element == &stencil_void || type->element == &stencil_void)))
        return node;
    stencil_refuse(unit, node->token, "this is %s, where %s%s is needed", stencil_type_noun(node->type),
                   stencil_type_noun(type), own->kind == type->kind ? " of another type" : "");
}

stencil_node *stencil_make_cast(stencil_unit *unit, const stencil_token *token, const stencil_type *type,
                                stencil_node *a) {
    if (type != &stencil_void && a->kind != STENCIL_LIST_NODE) {
        const stencil_type *own = stencil_as_value(unit, a);
        if (own->kind != STENCIL_POINTER_TYPE || type->kind != STENCIL_POINTER_TYPE)
            stencil_as_type(unit, a, type);
        else
            check_space(unit, a, own, type);
        if (type->kind == STENCIL_RECORD_TYPE)
            return a;
    }
    if (a->kind == STENCIL_NUMBER_NODE && !a->known && stencil_is_integer(type) && type != &stencil_bool &&
        a->fraction >= 0 && a->fraction < INT16_MAX)
        return stencil_make_integer(unit, token, (int64_t)a->fraction, type);
    bool known = a->known && stencil_is_integer(type);
    if (known && a->kind == STENCIL_NUMBER_NODE)
        return stencil_make_integer(unit, token, a->value, type);
    stencil_node *node = stencil_node_add(unit, stencil_node_make(unit, STENCIL_CAST_NODE, token, type), a);
    node->known = known;
    node->value = known ? stencil_integer_convert(a->value, type) : 0;
    return node;
}

stencil_node *stencil_make_vector(stencil_unit *unit, const stencil_token *token, const stencil_type *type,
                                  const stencil_nodes *parts, bool padded) {
    stencil_node *list = stencil_node_make(unit, STENCIL_LIST_NODE, token, type);
    int64_t length = 0;
    for (int n = 0; n < parts->count; n++) {
        const stencil_type *own = parts->at[n]->type;
        bool piece = own->kind == STENCIL_VECTOR_TYPE && stencil_type_equal(own->element, type->element);
        stencil_node_add(unit, list, piece ? parts->at[n] : stencil_as_type(unit, parts->at[n], type->element));
        length += piece ? own->length : 1;
    }
    for (; padded && length < type->length; length++)
        stencil_node_add(unit, list, stencil_make_integer(unit, token, 0, &stencil_int));
    if (length != 1 && length != type->length)
        stencil_refuse(unit, token, "a %s takes 1 or %d numbers", type->name, (int)type->length);
    return stencil_make_cast(unit, token, type, list);
}

void stencil_check_count(stencil_unit *unit, const stencil_token *name, const stencil_nodes *arguments, int count) {
    if (arguments->count != count)
        stencil_refuse(unit, name, "%s takes %d argument%s", name->word->text, count, count == 1 ? "" : "s");
}

const stencil_type *stencil_arguments_type(stencil_unit *unit, const stencil_token *name,
                                           const stencil_nodes *arguments, int count) {
    const stencil_type *common = arguments->at[0]->type == &stencil_bool ? &stencil_int : arguments->at[0]->type;
    for (int n = 0; n < count; n++) {
        const stencil_type *type = arguments->at[n]->type;
        if (!stencil_is_number(type) && type->kind != STENCIL_VECTOR_TYPE)
            stencil_refuse(unit, name, "%s takes numbers, and this is %s", name->word->text, stencil_type_noun(type));
        common = type == common ? type : stencil_type_common(type, common);
    }
    return common;
}
