/* Goes through all that a body calls. It lists the functions and tables in the order of their need, and refuses what
 * no kernel could hold once every call is inlined. */
#include "lang/reader.h"

enum { MOST_NODES = 1 << 21 };

static void visit(stencil_unit *unit, stencil_symbol *owner, const stencil_node *node, int depth);

static void keep(stencil_unit *unit, stencil_symbol *owner, const stencil_token *place, int64_t bytes) {
    owner->bytes += bytes;
    if (owner->bytes > STENCIL_MOST_CELL_BYTES)
        stencil_refuse(unit, place,
                       "a cell's arrays and structs take over %d KiB here: put constants in a table of "
                       "the preamble, and other values in fields",
                       STENCIL_MOST_CELL_BYTES >> 10);
}

static void need(stencil_unit *unit, const stencil_node *use, int depth) {
    stencil_symbol *symbol = use->symbol;
    if (symbol->progress == STENCIL_ENTERED)
        stencil_refuse(unit, use->token, "%s ends up calling itself, which a kernel cannot: use a loop", symbol->name);
    if (!symbol->value)
        stencil_refuse(unit, use->token, "the function %s is not defined", symbol->name);
    if (symbol->progress == STENCIL_NEEDED)
        return;
    symbol->progress = STENCIL_ENTERED;
    for (const stencil_symbol *argument = symbol->arguments; argument; argument = argument->next)
        keep(unit, symbol, argument->token, stencil_is_aggregate(argument->type) ? argument->type->size : 0);
    visit(unit, symbol, symbol->value, depth);
    symbol->progress = STENCIL_NEEDED;
    if (unit->last_definition)
        unit->last_definition->next = symbol;
    else
        unit->needs.definitions = symbol;
    unit->last_definition = symbol;
}

static void need_typed(stencil_unit *unit, const stencil_node *call) {
    stencil_nodes *typed = &unit->needs.typed;
    for (int n = 0; n < typed->count; n++)
        if (strcmp(typed->at[n]->type->name, call->type->name) == 0)
            return;
    stencil_nodes_add(unit, typed, (stencil_node *)call);
}

/* A variable stays in registers if each of its subscripts is known, and one that never changes is the same in all. */
static bool may_need_memory(const stencil_node *node) {
    const stencil_symbol *root = stencil_node_root(node);
    if (node->type->kind == STENCIL_POINTER_TYPE || (root && root->addressed))
        return true;
    if (node->kind != STENCIL_SUBSCRIPT_NODE || node->parts.at[1]->known)
        return false;
    return !root || root->assigned || !root->value || !root->value->constant;
}

/* It looks only a few levels down, and takes the rest to vary. */
static bool may_vary(const stencil_node *node, int levels) {
    bool varies = levels == 0 || node->kind == STENCIL_READ_NODE ||
                  (node->kind == STENCIL_NAME_NODE && node->symbol->kind != STENCIL_VALUE_SYMBOL);
    for (int n = 0; n < node->parts.count && !varies; n++)
        varies = node->parts.at[n] && may_vary(node->parts.at[n], levels - 1);
    return varies;
}

static void visit(stencil_unit *unit, stencil_symbol *owner, const stencil_node *node, int depth) {
    if (depth > STENCIL_DEEPEST_TREE + STENCIL_DEEPEST_NESTING)
        stencil_refuse(unit, node->token, "the calls that lead here are nested too deeply");
    bool calls = node->kind == STENCIL_CALL_NODE && node->symbol && !node->symbol->external;
    if (calls || (node->kind == STENCIL_NAME_NODE && node->symbol->kind == STENCIL_TABLE_SYMBOL))
        need(unit, node, depth + 2);
    if (node->call >= STENCIL_MIN_CALL && node->call <= STENCIL_CLAMP_CALL)
        need_typed(unit, node);
    const stencil_type *kept = node->kind == STENCIL_DECLARATION_NODE ? node->symbol->type
                               : node->kind == STENCIL_CAST_NODE      ? node->type
                                                                      : &stencil_void;
    keep(unit, owner, node->token, calls ? node->symbol->bytes : stencil_is_aggregate(kept) ? kept->size : 0);
    owner->nodes += 1 + (calls ? node->symbol->nodes : 0);
    if (owner->nodes > MOST_NODES)
        stencil_refuse(unit, node->token, "the code is too large once its calls are inlined");
    unit->needs.addresses |= !unit->needs.setting.library && may_need_memory(node);
    unit->needs.divides |= (node->kind == STENCIL_BINARY_NODE || node->kind == STENCIL_ASSIGNMENT_NODE) &&
                           node->op == STENCIL_OVER && node->type->kind == STENCIL_FLOATING_TYPE && may_vary(node, 4);
    for (int n = 0; n < node->parts.count; n++)
        if (node->parts.at[n])
            visit(unit, owner, node->parts.at[n], depth + 1);
}

void stencil_find_needs(stencil_unit *unit, stencil_symbol *function) { visit(unit, function, function->value, 0); }
