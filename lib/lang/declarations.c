/* The grammar of declarations: variables, tables, types' names, and the heads of functions. */
#include "lang/reader.h"

enum { MOST_ARGUMENTS = 127 };

static void declare_type(stencil_unit *unit, const stencil_token *name, const stencil_type *type) {
    const stencil_symbol *other = name->word->symbol;
    if (type->kind == STENCIL_RECORD_TYPE && !type->name)
        ((stencil_type *)type)->name = name->word->text;
    if (!other || other->kind != STENCIL_TYPE_SYMBOL || !stencil_type_equal(other->type, type))
        stencil_declare(unit, name, STENCIL_TYPE_SYMBOL, type);
}

static stencil_symbol *declare_variable(stencil_unit *unit, const stencil_token *name, const stencil_type *type,
                                        const stencil_specifiers *specifiers) {
    bool table = !unit->function;
    stencil_symbol *symbol = stencil_declare(unit, name, table ? STENCIL_TABLE_SYMBOL : STENCIL_LOCAL_SYMBOL, type);
    const stencil_type *leaf = type;
    while (leaf->kind == STENCIL_ARRAY_TYPE)
        leaf = leaf->element;
    /* Before a pointer, const is said of what it points to, which nothing here relies on. */
    symbol->is_const = specifiers->is_const && leaf->kind != STENCIL_POINTER_TYPE;
    if (specifiers->is_static && !symbol->is_const && !table)
        stencil_refuse(unit, name, "a variable cannot last from cell to cell: keep it in a field");
    if (stencil_accept(unit, "="))
        symbol->value = stencil_parse_initialiser(unit, &symbol->type);
    if (symbol->type->size == 0)
        stencil_refuse(unit, name, "the size of %s is not known", symbol->name);
    if (table && (!symbol->value || !symbol->value->constant))
        stencil_refuse(unit, name,
                       "%s is shared by all the cells, so it needs a constant value, made of numbers and "
                       "operators",
                       symbol->name);
    unit->table_bytes += table ? symbol->type->size : 0;
    if (unit->table_bytes > STENCIL_LARGEST_TYPE)
        stencil_refuse(unit, name, "the tables take over %d MiB: put large ones in fields", STENCIL_LARGEST_TYPE >> 20);
    return symbol;
}

static const stencil_type *parse_named(stencil_unit *unit, const stencil_specifiers *specifiers,
                                       const stencil_token **name) {
    const stencil_type *type = stencil_parse_declarator(unit, specifiers, name);
    *name = *name ? *name : stencil_expect_name(unit);
    return type;
}

void stencil_parse_variables(stencil_unit *unit, stencil_node *block) {
    stencil_specifiers specifiers = stencil_parse_specifiers(unit);
    if (stencil_accept(unit, ";"))
        return;
    do {
        const stencil_token *name = NULL;
        const stencil_type *type = parse_named(unit, &specifiers, &name);
        if (stencil_token_is(stencil_peek(unit), "("))
            stencil_refuse(unit, name, "a function belongs in the preamble, outside any other");
        if (specifiers.is_typedef) {
            declare_type(unit, name, type);
            continue;
        }
        stencil_node *node = stencil_node_make(unit, STENCIL_DECLARATION_NODE, name, &stencil_void);
        node->symbol = declare_variable(unit, name, type, &specifiers);
        stencil_node_add(unit, block, stencil_node_add(unit, node, node->symbol->value));
    } while (stencil_accept(unit, ","));
    stencil_expect(unit, ";");
}

/* Declares them in the scope that has been entered. */
static void parse_arguments(stencil_unit *unit, stencil_symbol *function) {
    for (stencil_symbol **link = &function->arguments; !stencil_accept(unit, ")"); link = &(*link)->next) {
        const stencil_token *name = NULL;
        if (function->argument_count)
            stencil_expect(unit, ",");
        stencil_specifiers specifiers = stencil_parse_specifiers(unit);
        const stencil_type *type = stencil_parse_declarator(unit, &specifiers, &name);
        if (type == &stencil_void && !name && !function->argument_count && stencil_accept(unit, ")"))
            return;
        if (type->kind == STENCIL_ARRAY_TYPE) {
            stencil_type *pointer = stencil_type_derive(unit, name, STENCIL_POINTER_TYPE, type->element, 0);
            pointer->to_table = specifiers.in_table && type->element->kind != STENCIL_POINTER_TYPE;
            type = pointer;
        }
        if (type->size == 0 || ++function->argument_count > MOST_ARGUMENTS)
            stencil_refuse(unit, unit->last, "a function takes up to %d arguments of known sizes", MOST_ARGUMENTS);
        name =
            name ? name : stencil_given_name(unit, stencil_unit_format(unit, "stencil_%d", function->argument_count));
        *link = stencil_declare(unit, name, STENCIL_LOCAL_SYMBOL, type);
        (*link)->is_const = specifiers.is_const && type->kind != STENCIL_POINTER_TYPE;
    }
}

static bool is_alike(const stencil_symbol *first, const stencil_symbol *second) {
    if (first->argument_count != second->argument_count || !stencil_type_equal(first->type, second->type))
        return false;
    for (const stencil_symbol *a = first->arguments, *b = second->arguments; a && b; a = a->next, b = b->next)
        if (!stencil_type_equal(a->type, b->type))
            return false;
    return true;
}

/* Returns the function if its statements follow. It may have been declared before. */
static stencil_symbol *parse_function(stencil_unit *unit, const stencil_token *name, const stencil_type *type) {
    stencil_symbol *function = name->word->symbol;
    bool first = !function || function->kind != STENCIL_FUNCTION_SYMBOL;
    stencil_symbol head = {.type = type};
    if (type->kind == STENCIL_ARRAY_TYPE || (type->size == 0 && type != &stencil_void))
        stencil_refuse(unit, name, "a function cannot return %s of this kind", stencil_type_noun(type));
    function = first ? stencil_declare(unit, name, STENCIL_FUNCTION_SYMBOL, type) : function;
    unit->function = function;
    stencil_enter_scope(unit);
    parse_arguments(unit, &head);
    bool defines = stencil_accept(unit, "{");
    if (!first && (!is_alike(function, &head) || (defines && function->value)))
        stencil_refuse(unit, name, "%s is already %s", function->name,
                       is_alike(function, &head) ? "defined" : "declared with other types");
    if (first || defines) {
        function->arguments = head.arguments;
        function->argument_count = head.argument_count;
        function->external = !defines && unit->needs.setting.library;
    }
    if (defines)
        return function;
    stencil_leave_scope(unit);
    return unit->function = NULL;
}

stencil_symbol *stencil_parse_definition(stencil_unit *unit) {
    if (stencil_accept(unit, ";"))
        return NULL;
    stencil_specifiers specifiers = stencil_parse_specifiers(unit);
    if (stencil_accept(unit, ";"))
        return NULL;
    do {
        const stencil_token *name = NULL;
        const stencil_type *type = parse_named(unit, &specifiers, &name);
        stencil_symbol *function = NULL;
        if (specifiers.is_typedef)
            declare_type(unit, name, type);
        else if (!stencil_accept(unit, "("))
            declare_variable(unit, name, type, &specifiers);
        else if ((function = parse_function(unit, name, type)))
            return function;
    } while (stencil_accept(unit, ","));
    stencil_expect(unit, ";");
    return NULL;
}
