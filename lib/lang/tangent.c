/* The part of a body that is linear in the stretches of its differences.
 *
 * A value is tainted if it follows from a stretched difference. The body is linear if those are only added, picked, or
 * multiplied and divided by others that are not. Its tangent has the same statements, in which a tainted variable's
 * shadow stands for its change. Of the others it keeps those that the factors need. */
#include "lang/reader.h"

typedef struct {
    stencil_unit *unit;
    int axis;
    bool linear, changed;
} pass;

static bool holds_reals(const stencil_type *type) {
    return type->kind == STENCIL_ARRAY_TYPE ? holds_reals(type->element) : type->kind == STENCIL_FLOATING_TYPE;
}

/* Whether a node is linear in one of its parts. */
static bool passes(const stencil_node *node, int part) {
    bool adds = node->op == STENCIL_PLUS || node->op == STENCIL_MINUS;
    if (!node->type || !holds_reals(node->type))
        return false;
    switch (node->kind) {
    case STENCIL_UNARY_NODE: return adds;
    case STENCIL_BINARY_NODE: return adds || node->op == STENCIL_TIMES || (node->op == STENCIL_OVER && part == 0);
    case STENCIL_CHOICE_NODE: return part > 0;
    case STENCIL_SUBSCRIPT_NODE: return part == 0;
    default: return node->kind == STENCIL_CAST_NODE || node->kind == STENCIL_LIST_NODE;
    }
}

/* ---- Taints ---- */

static unsigned taint(pass *p, const stencil_node *node) {
    unsigned all = 0;
    if (!node)
        return 0;
    if (node->kind == STENCIL_NAME_NODE || node->kind == STENCIL_DECLARATION_NODE) {
        all = node->symbol->taint;
        p->linear &= !all || (node->kind == STENCIL_NAME_NODE && !node->symbol->addressed);
    }
    for (int n = 0; n < node->parts.count; n++) {
        unsigned own = taint(p, node->parts.at[n]);
        bool squares = all && node->kind == STENCIL_BINARY_NODE && node->op == STENCIL_TIMES;
        p->linear &= !own || (passes(node, n) && !squares && !node->effects);
        all |= own;
    }
    for (int axis = 0; axis < 3 && node->stretch; axis++)
        all |= (unsigned)(node->stretch[axis] != NULL) << axis;
    return all;
}

static void assign(pass *p, stencil_symbol *variable, const stencil_node *value) {
    unsigned own = taint(p, value);
    if (!own && !(variable && variable->taint))
        return;
    p->linear &= variable && holds_reals(variable->type) && !(value && value->effects);
    p->changed |= variable && own & ~variable->taint;
    if (variable)
        variable->taint |= own;
}

static bool adds_or_replaces(const stencil_node *node) {
    return node->op == STENCIL_BECOMES || node->op == STENCIL_PLUS || node->op == STENCIL_MINUS;
}

static bool has_statements(const stencil_node *node, int part) {
    return node->kind == STENCIL_BLOCK_NODE || (node->kind == STENCIL_IF_NODE && part > 0) ||
           (node->kind >= STENCIL_FOR_NODE && node->kind <= STENCIL_SWITCH_NODE && part == 1);
}

static void scan(pass *p, const stencil_node *node) {
    if (node->kind == STENCIL_DECLARATION_NODE) {
        assign(p, node->symbol, node->symbol->value);
    } else if (node->kind == STENCIL_ASSIGNMENT_NODE) {
        taint(p, node->parts.at[0]);
        p->linear &= adds_or_replaces(node) || !taint(p, node->parts.at[1]);
        assign(p, stencil_node_root(node->parts.at[0]), node->parts.at[1]);
    } else if (node->kind < STENCIL_BLOCK_NODE) {
        p->linear &= !taint(p, node);
    } else {
        p->linear &= node->kind < STENCIL_RETURN_NODE;
        for (int n = 0; n < node->parts.count; n++)
            if (node->parts.at[n] && has_statements(node, n))
                scan(p, node->parts.at[n]);
            else
                p->linear &= !taint(p, node->parts.at[n]);
    }
}

bool stencil_find_taints(stencil_node *statements) {
    pass p = {.linear = true, .changed = true};
    while (p.linear && p.changed) {
        p.changed = false;
        scan(&p, statements);
    }
    return p.linear;
}

/* ---- Tangents ---- */

stencil_symbol *stencil_shadow_of(stencil_unit *unit, stencil_symbol *variable, int axis) {
    if (variable->shadows[axis])
        return variable->shadows[axis];
    stencil_symbol *shadow = stencil_unit_allocate(unit, sizeof *shadow);
    *shadow = *variable;
    if (variable->kind == STENCIL_NEXT_SYMBOL)
        shadow->name = stencil_unit_format(unit, "stencil_change%d", variable->number);
    shadow->kind = STENCIL_LOCAL_SYMBOL;
    return variable->shadows[axis] = shadow;
}

/* Takes a node as it is. A correction comes after the stage has replaced a field's past and its own next value. */
static stencil_node *keep(pass *p, stencil_node *node) {
    stencil_symbol *symbol = node && node->kind == STENCIL_NAME_NODE ? node->symbol : NULL;
    if (symbol && (symbol->kind == STENCIL_NEXT_SYMBOL || symbol->kind == STENCIL_PREVIOUS_SYMBOL))
        p->linear &= p->unit->operands[symbol->number].role == STENCIL_MEMORY_OPERAND;
    if (symbol && symbol->kind == STENCIL_LOCAL_SYMBOL && !symbol->needed)
        symbol->needed = p->changed = true;
    for (int n = 0; node && n < node->parts.count; n++)
        keep(p, node->parts.at[n]);
    return node;
}

/* A copy whose parts are all NULL. */
static stencil_node *copy(const pass *p, const stencil_node *node) {
    stencil_node *own = stencil_unit_allocate(p->unit, sizeof *own);
    *own = *node;
    own->parts.at = stencil_unit_allocate(p->unit, (size_t)(node->parts.count + 1) * sizeof(stencil_node *));
    own->parts.capacity = node->parts.count + 1;
    return own;
}

static stencil_node *zero(const pass *p, const stencil_node *like) {
    return stencil_make_real(p->unit, like->token, 0);
}

static stencil_node *tangent(pass *p, stencil_node *node);

static stencil_node *tangent_of_sum(pass *p, const stencil_node *node) {
    stencil_node *a = tangent(p, node->parts.at[0]);
    stencil_node *b = tangent(p, node->parts.at[1]);
    if (a && b)
        return stencil_make_binary(p->unit, node->token, node->op, a, b);
    return b && node->op == STENCIL_MINUS ? stencil_make_unary(p->unit, node->token, STENCIL_MINUS, b) : a ? a : b;
}

/* NULL stands for zero. */
static stencil_node *tangent(pass *p, stencil_node *node) {
    if (!node || node->stretch)
        return node ? keep(p, node->stretch[p->axis]) : NULL;
    if (node->kind == STENCIL_NAME_NODE)
        return node->symbol->taint >> p->axis & 1
                   ? stencil_make_name(p->unit, node->token, stencil_shadow_of(p->unit, node->symbol, p->axis))
                   : NULL;
    if (node->kind == STENCIL_BINARY_NODE && (node->op == STENCIL_PLUS || node->op == STENCIL_MINUS))
        return tangent_of_sum(p, node);
    stencil_node *own = NULL;
    for (int n = 0; n < node->parts.count; n++) {
        stencil_node *part = passes(node, n) ? tangent(p, node->parts.at[n]) : NULL;
        own = part && !own ? copy(p, node) : own;
        if (part)
            own->parts.at[n] = part;
    }
    for (int n = 0; own && node->kind != STENCIL_LIST_NODE && n < node->parts.count; n++)
        if (!own->parts.at[n])
            own->parts.at[n] = node->kind == STENCIL_CHOICE_NODE && n > 0 ? zero(p, node) : keep(p, node->parts.at[n]);
    return own;
}

static stencil_node *declare(pass *p, stencil_node *node) {
    stencil_symbol *variable = node->symbol;
    if (!(variable->taint >> p->axis & 1))
        return variable->needed || (variable->value && variable->value->effects) ? keep(p, node) : NULL;
    stencil_node *own = copy(p, node);
    stencil_node *value = tangent(p, variable->value);
    own->symbol = stencil_shadow_of(p->unit, variable, p->axis);
    /* An array without an initialiser is printed with zeros. */
    own->symbol->value = own->parts.at[0] = value || variable->type->kind == STENCIL_ARRAY_TYPE ? value : zero(p, node);
    return own;
}

static stencil_node *reassign(pass *p, stencil_node *node) {
    const stencil_symbol *variable = stencil_node_root(node->parts.at[0]);
    if (!variable || !variable->taint) {
        bool effects = node->parts.at[0]->effects || node->parts.at[1]->effects;
        return !variable || variable->needed || effects ? keep(p, node) : NULL;
    }
    p->linear &= !node->parts.at[0]->effects;
    stencil_node *own = copy(p, node);
    own->parts.at[0] = tangent(p, node->parts.at[0]);
    if (!own->parts.at[0])
        return NULL;
    own->parts.at[1] = adds_or_replaces(node) ? tangent(p, node->parts.at[1]) : keep(p, node->parts.at[1]);
    if (!own->parts.at[1] && node->op == STENCIL_BECOMES)
        own->parts.at[1] = zero(p, node);
    return own->parts.at[1] ? own : NULL;
}

/* NULL if nothing is left of it. Later statements come first, since they say what is needed of the earlier. */
static stencil_node *rewrite(pass *p, stencil_node *node) {
    if (!node || node->kind == STENCIL_DECLARATION_NODE)
        return node ? declare(p, node) : NULL;
    if (node->kind == STENCIL_ASSIGNMENT_NODE)
        return reassign(p, node);
    if (node->kind < STENCIL_BLOCK_NODE || node->kind >= STENCIL_CASE_NODE)
        return keep(p, node);
    stencil_node *own = copy(p, node);
    bool matters = false;
    for (int n = node->parts.count - 1; n >= 0; n--) {
        own->parts.at[n] = has_statements(node, n) ? rewrite(p, node->parts.at[n]) : NULL;
        matters |= own->parts.at[n] || (!has_statements(node, n) && node->parts.at[n] && node->parts.at[n]->effects);
    }
    for (int n = 0; matters && n < node->parts.count; n++)
        if (!has_statements(node, n))
            own->parts.at[n] = keep(p, node->parts.at[n]);
        else if (!own->parts.at[n] && node->parts.at[n])
            own->parts.at[n] = stencil_node_make(p->unit, STENCIL_BLOCK_NODE, node->token, &stencil_void);
    int count = 0;
    for (int n = 0; matters && node->kind == STENCIL_BLOCK_NODE && n < node->parts.count; n++)
        if (own->parts.at[n]->kind != STENCIL_BLOCK_NODE || own->parts.at[n]->parts.count)
            own->parts.at[count++] = own->parts.at[n];
    own->parts.count = node->kind == STENCIL_BLOCK_NODE ? count : own->parts.count;
    return matters ? own : NULL;
}

stencil_node *stencil_make_tangent(stencil_unit *unit, stencil_node *statements, int axis) {
    pass p = {unit, axis, true, true};
    stencil_node *own = NULL;
    while (p.linear && p.changed) {
        p.changed = false;
        own = rewrite(&p, statements);
    }
    return !p.linear ? NULL : own ? own : stencil_node_make(unit, STENCIL_BLOCK_NODE, statements->token, &stencil_void);
}
