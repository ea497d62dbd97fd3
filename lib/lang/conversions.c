/* Where a value of one type may serve as another. */
#include "lang/reader.h"

void stencil_take_address(stencil_unit *unit, const stencil_node *node) {
    stencil_symbol *root = stencil_node_root(node);
    /* OpenCL keeps tables in an address space of their own. */
    if (root && root->kind == STENCIL_TABLE_SYMBOL)
        stencil_refuse(unit, node->token,
                       "a pointer cannot point to a table of the preamble: use the table by its own name");
    if (root)
        root->addressed = true;
}

const stencil_type *stencil_as_value(stencil_unit *unit, stencil_node *node) {
    if (node->type->size == 0)
        stencil_refuse(unit, node->token, "this has no value");
    if (node->type->kind != STENCIL_ARRAY_TYPE)
        return node->type;
    stencil_take_address(unit, node);
    return stencil_type_derive(unit, node->token, STENCIL_POINTER_TYPE, node->type->element, 0);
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
        if (type->kind == STENCIL_RECORD_TYPE)
            return a;
    }
    bool known = a->known && stencil_is_integer(type);
    if (known && a->kind == STENCIL_NUMBER_NODE)
        return stencil_make_integer(unit, token, a->value, type);
    stencil_node *node = stencil_node_add(unit, stencil_node_make(unit, STENCIL_CAST_NODE, token, type), a);
    node->known = known;
    node->value = known ? stencil_integer_convert(a->value, type) : 0;
    return node;
}
