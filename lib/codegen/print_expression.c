/* Names, types and expressions, with no more brackets than C needs. */
#include <inttypes.h>
#include <string.h>

#include "codegen/printer.h"

static void add(const stencil_printer *p, const char *text) { stencil_text_add(p->out, "%s", text); }

stencil_phrase stencil_print_name(const char *name) {
    return stencil_phrase_format("%s%s", name, stencil_name_is_taken(name) ? "_" : "");
}

/* What lies outside functions could meet any name in the driver's headers. */
stencil_phrase stencil_print_symbol(const stencil_printer *p, const stencil_symbol *symbol) {
    bool global = symbol->kind == STENCIL_TABLE_SYMBOL || symbol->kind == STENCIL_FUNCTION_SYMBOL;
    if (symbol->kind == STENCIL_NEXT_SYMBOL || symbol->kind == STENCIL_PREVIOUS_SYMBOL ||
        (global && p->needs->setting.library))
        return stencil_phrase_format("%s", symbol->name);
    return global ? stencil_phrase_format("%s_", symbol->name) : stencil_print_name(symbol->name);
}

static void print_before_name(const stencil_printer *p, const stencil_type *type) {
    if (type->kind == STENCIL_RECORD_TYPE) {
        stencil_text_add(p->out, "%s %s%s_%d ", type->is_union ? "union" : "struct",
                         p->needs->setting.library ? "stencil_" : "", type->name ? type->name : "record", type->number);
    } else if (type->name) {
        stencil_text_add(p->out, "%s ", type->name);
    } else {
        print_before_name(p, type->element);
        add(p, type->to_table ? "STENCIL_IN_TABLE " : "");
        if (type->kind == STENCIL_POINTER_TYPE)
            add(p, type->element->kind == STENCIL_ARRAY_TYPE ? "(*" : "*");
    }
}

void stencil_print_typed(const stencil_printer *p, const stencil_type *type, const char *name) {
    print_before_name(p, type);
    if (!*name && !p->out->failed && p->out->data[p->out->length - 1] == ' ')
        p->out->length--;
    add(p, name);
    for (; type->kind == STENCIL_POINTER_TYPE || type->kind == STENCIL_ARRAY_TYPE; type = type->element)
        if (type->kind == STENCIL_ARRAY_TYPE)
            stencil_text_add(p->out, type->length ? "[%" PRId64 "]" : "[]", type->length);
        else if (type->element->kind == STENCIL_ARRAY_TYPE)
            add(p, ")");
}

stencil_phrase stencil_print_difference(const stencil_node *node) {
    static const char *const forms[] = {"diff", "diff_up", "diff_down"};
    return node->value < 0 ? stencil_phrase_format("stencil_laplace_%s", node->symbol->name)
                           : stencil_phrase_format("stencil_%s_%d_%s", forms[node->value / 3], (int)node->value % 3,
                                                   node->symbol->name);
}

static void print_number(const stencil_printer *p, const stencil_node *node) {
    bool is_unsigned = node->type->is_unsigned && node->type->size >= 4;
    const char *suffix = !node->known            ? ""
                         : node->type->size == 8 ? (is_unsigned ? "UL" : "L")
                         : is_unsigned           ? "U"
                                                 : "";
    if (node->text)
        stencil_text_add(p->out, "%s%s", node->text, suffix);
    else if (is_unsigned)
        stencil_text_add(p->out, "%" PRIu64 "%s", (uint64_t)node->value, suffix);
    else if (node->value == (node->type->size == 8 ? INT64_MIN : INT32_MIN))
        stencil_text_add(p->out, "(%" PRId64 "%s - 1)", node->value + 1, suffix);
    else
        stencil_text_add(p->out, "%" PRId64 "%s", node->value, suffix);
}

static void print_parts(const stencil_printer *p, const stencil_node *node) {
    for (int n = 0; n < node->parts.count; n++) {
        add(p, n ? ", " : "");
        stencil_print_expression(p, node->parts.at[n], STENCIL_ASSIGNMENT_LEVEL);
    }
}

static void print_list(const stencil_printer *p, const stencil_node *list) {
    const stencil_symbol *member = list->type->members;
    bool first = true;
    add(p, "{");
    for (int n = 0; n < list->parts.count; n++, member = member ? member->next : NULL) {
        const stencil_type *type = member ? member->type : list->type->element;
        if (list->type->is_union && !list->parts.at[n])
            continue;
        add(p, first ? "" : n % 16 ? ", " : ",\n    ");
        if (list->type->is_union && member && n)
            stencil_text_add(p->out, ".%s = ", stencil_print_name(member->name).text);
        if (list->parts.at[n])
            stencil_print_expression(p, list->parts.at[n], STENCIL_ASSIGNMENT_LEVEL);
        else
            add(p, type->kind == STENCIL_ARRAY_TYPE || type->kind == STENCIL_RECORD_TYPE ? "{0}" : "0");
        first = false;
    }
    add(p, first ? "0}" : "}");
}

static void print_checked_division(const stencil_printer *p, const stencil_node *node) {
    const stencil_type *a = node->parts.at[0]->type;
    const stencil_type *b = node->parts.at[1]->type;
    int64_t size = a->size > b->size ? a->size : b->size;
    bool is_unsigned = size >= 4 && ((a->size == size && a->is_unsigned) || (b->size == size && b->is_unsigned));
    stencil_text_add(p->out, "stencil_%s_%s%s(", node->op == STENCIL_OVER ? "quotient" : "remainder",
                     is_unsigned ? "u" : "", size == 8 ? "long" : "int");
    print_parts(p, node);
    stencil_text_add(p->out, ", stencil_fault, %d)", node->check);
}

/* Operators whose order few readers are sure of keep their brackets. */
static int level_within(const stencil_node *node, const stencil_node *part, int level) {
    bool odd = node->op == STENCIL_LEFT || node->op == STENCIL_RIGHT ||
               (node->op >= STENCIL_BOTH_BITS && node->op <= STENCIL_ANY_BIT);
    bool mixed = part->kind == STENCIL_BINARY_NODE && part->op != node->op;
    return mixed && (odd || (node->op == STENCIL_OR && part->op == STENCIL_AND)) ? STENCIL_PREFIX_LEVEL : level;
}

static void print_binary(const stencil_printer *p, const stencil_node *node) {
    int level = stencil_operators[node->op].level;
    if (node->check) {
        print_checked_division(p, node);
        return;
    }
    stencil_print_expression(p, node->parts.at[0], level_within(node, node->parts.at[0], level));
    stencil_text_add(p->out, node->op == STENCIL_COMMA ? "%s " : " %s ", stencil_operators[node->op].text);
    stencil_print_expression(p, node->parts.at[1], level_within(node, node->parts.at[1], level + 1));
}

static void print_assignment(const stencil_printer *p, const stencil_node *node) {
    bool postfix = node->kind == STENCIL_POSTFIX_NODE;
    add(p, node->text && !postfix ? node->text : "");
    stencil_print_expression(p, node->parts.at[0], postfix ? STENCIL_SUFFIX_LEVEL : STENCIL_PREFIX_LEVEL);
    if (node->text) {
        add(p, postfix ? node->text : "");
        return;
    }
    stencil_text_add(p->out, " %s= ", node->check ? "" : stencil_operators[node->op].text);
    /* A real that a narrow integer cannot hold would become one thing in a vector, and another alone. */
    bool narrows = node->op == STENCIL_BECOMES && node->type->kind == STENCIL_INTEGER_TYPE && node->type->size < 4 &&
                   strcmp(node->type->name, "bool") != 0 && node->parts.at[1]->type->kind == STENCIL_FLOATING_TYPE;
    add(p, narrows ? "(int)" : "");
    if (node->check)
        print_checked_division(p, node);
    else
        stencil_print_expression(p, node->parts.at[1], narrows ? STENCIL_PREFIX_LEVEL : STENCIL_ASSIGNMENT_LEVEL);
}

static void print_unary(const stencil_printer *p, const stencil_node *node) {
    /* Two signs must not become ++ or --. */
    bool signed_ = node->op == STENCIL_PLUS || node->op == STENCIL_MINUS;
    add(p, stencil_operators[node->op].text);
    stencil_print_expression(p, node->parts.at[0], signed_ ? STENCIL_SUFFIX_LEVEL : STENCIL_PREFIX_LEVEL);
}

static void print_choice(const stencil_printer *p, const stencil_node *node) {
    stencil_print_expression(p, node->parts.at[0], STENCIL_CHOICE_LEVEL + 1);
    add(p, " ? ");
    stencil_print_expression(p, node->parts.at[1], STENCIL_CHOICE_LEVEL + 1);
    add(p, " : ");
    stencil_print_expression(p, node->parts.at[2], STENCIL_CHOICE_LEVEL);
}

static void print_cast(const stencil_printer *p, const stencil_node *node) {
    const stencil_node *value = node->parts.at[0];
    add(p, "(");
    stencil_print_typed(p, node->type, "");
    add(p, ")");
    if (node->type->kind != STENCIL_VECTOR_TYPE || value->kind != STENCIL_LIST_NODE) {
        stencil_print_expression(p, value, STENCIL_PREFIX_LEVEL);
        return;
    }
    add(p, "(");
    print_parts(p, value);
    add(p, value->parts.count ? ")" : "0)");
}

static void print_call(const stencil_printer *p, const stencil_node *node) {
    bool checked = node->kind == STENCIL_CALL_NODE && node->symbol && p->needs->checks.count;
    if (node->kind == STENCIL_READ_NODE)
        stencil_text_add(p->out, "%s_at(", node->symbol->name);
    else
        stencil_text_add(p->out, "%s(", node->symbol ? stencil_print_symbol(p, node->symbol).text : node->text);
    print_parts(p, node);
    add(p, !checked ? ")" : node->parts.count ? ", stencil_fault)" : "stencil_fault)");
}

static void print_member(const stencil_printer *p, const stencil_node *node) {
    const stencil_node *whole = node->parts.at[0];
    bool pointed = whole->kind == STENCIL_UNARY_NODE && whole->op == STENCIL_POINTED && node->symbol;
    stencil_print_expression(p, pointed ? whole->parts.at[0] : whole, STENCIL_SUFFIX_LEVEL);
    stencil_text_add(p->out, "%s%s", pointed ? "->" : ".",
                     node->symbol ? stencil_print_name(node->text).text : node->text);
}

static void print_subscript(const stencil_printer *p, const stencil_node *node) {
    stencil_print_expression(p, node->parts.at[0], STENCIL_SUFFIX_LEVEL);
    add(p, node->check ? "[stencil_subscript(" : "[");
    stencil_print_expression(p, node->parts.at[1], STENCIL_ASSIGNMENT_LEVEL);
    if (node->check)
        stencil_text_add(p->out, ", %" PRId64 ", stencil_fault, %d)", stencil_subscript_count(node), node->check);
    add(p, "]");
}

static void print_named(const stencil_printer *p, const stencil_node *node) {
    if (node->kind == STENCIL_NAME_NODE)
        add(p, stencil_print_symbol(p, node->symbol).text);
    else if (node->symbol)
        add(p, stencil_print_difference(node).text);
    else
        stencil_print_expression(p, node->parts.at[0], STENCIL_SUFFIX_LEVEL);
}

static int level_of(const stencil_node *node) {
    switch (node->kind) {
    case STENCIL_NUMBER_NODE: return node->value < 0 && !node->text ? STENCIL_PREFIX_LEVEL : STENCIL_SUFFIX_LEVEL;
    case STENCIL_UNARY_NODE:
    case STENCIL_CAST_NODE: return STENCIL_PREFIX_LEVEL;
    case STENCIL_BINARY_NODE: return node->check ? STENCIL_SUFFIX_LEVEL : stencil_operators[node->op].level;
    case STENCIL_ASSIGNMENT_NODE: return node->text ? STENCIL_PREFIX_LEVEL : STENCIL_ASSIGNMENT_LEVEL;
    case STENCIL_CHOICE_NODE: return STENCIL_CHOICE_LEVEL;
    default: return STENCIL_SUFFIX_LEVEL;
    }
}

void stencil_print_expression(const stencil_printer *p, const stencil_node *node, int level) {
    static void (*const ways[])(const stencil_printer *, const stencil_node *) = {
        [STENCIL_NUMBER_NODE] = print_number,      [STENCIL_NAME_NODE] = print_named,
        [STENCIL_READ_NODE] = print_call,          [STENCIL_UNARY_NODE] = print_unary,
        [STENCIL_BINARY_NODE] = print_binary,      [STENCIL_ASSIGNMENT_NODE] = print_assignment,
        [STENCIL_POSTFIX_NODE] = print_assignment, [STENCIL_CHOICE_NODE] = print_choice,
        [STENCIL_CAST_NODE] = print_cast,          [STENCIL_CALL_NODE] = print_call,
        [STENCIL_MEMBER_NODE] = print_member,      [STENCIL_SUBSCRIPT_NODE] = print_subscript,
        [STENCIL_LIST_NODE] = print_list,          [STENCIL_DIFFERENCE_NODE] = print_named};
    bool bracketed = level_of(node) < level;
    add(p, bracketed ? "(" : "");
    ways[node->kind](p, node);
    add(p, bracketed ? ")" : "");
}
