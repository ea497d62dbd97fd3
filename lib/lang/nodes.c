/* Builds the tree, and keeps its depth within what the passes can recurse through. */
#include "lang/reader.h"

stencil_node *stencil_node_make(stencil_unit *unit, stencil_node_kind kind, const stencil_token *token,
                                const stencil_type *type) {
    stencil_node *node = stencil_unit_allocate(unit, sizeof *node);
    *node = (stencil_node){kind, .type = type, .token = token};
    node->constant = kind == STENCIL_NUMBER_NODE || kind == STENCIL_UNARY_NODE || kind == STENCIL_BINARY_NODE ||
                     kind == STENCIL_CHOICE_NODE || kind == STENCIL_CAST_NODE || kind == STENCIL_LIST_NODE;
    return node;
}

stencil_node *stencil_node_add(stencil_unit *unit, stencil_node *node, stencil_node *part) {
    stencil_nodes_add(unit, &node->parts, part);
    if (!part)
        return node;
    node->constant &= part->constant;
    node->effects |= part->effects;
    node->depth = part->depth >= node->depth ? part->depth + 1 : node->depth;
    if (node->depth > STENCIL_DEEPEST_TREE)
        stencil_refuse(unit, node->token, "this chain has over %d links: use a loop, or several statements",
                       STENCIL_DEEPEST_TREE);
    return node;
}

stencil_node *stencil_make_name(stencil_unit *unit, const stencil_token *token, stencil_symbol *symbol) {
    stencil_node *node = stencil_node_make(unit, STENCIL_NAME_NODE, token, symbol->type);
    node->symbol = symbol;
    return node;
}

stencil_symbol *stencil_node_root(const stencil_node *node) {
    while (node->kind == STENCIL_MEMBER_NODE ||
           (node->kind == STENCIL_SUBSCRIPT_NODE && node->parts.at[0]->type->kind != STENCIL_POINTER_TYPE))
        node = node->parts.at[0];
    return node->kind == STENCIL_NAME_NODE ? node->symbol : NULL;
}
