/* Statements, and the functions and bodies that hold them. */
#include <stdlib.h>
#include <string.h>

#include "codegen/printer.h"
#include "kernel_files.h"

static void print_statement(stencil_printer *p, const stencil_node *node);

const char *stencil_value_spelling(stencil_value_type type) {
    static const char *const spellings[] = {"real", "stencil_wide", "uchar", "int", "stencil_long"};
    return spellings[type];
}

static void add(const stencil_printer *p, const char *text) { stencil_text_add(p->out, "%s", text); }

static void begin_line(const stencil_printer *p) { stencil_text_add(p->out, "%*s", 4 * p->indent, ""); }

void stencil_print_quoted(stencil_text *out, const char *text) {
    for (size_t length = 0; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        stencil_text_add(out, "// %.*s\n", (int)length, text);
        for (size_t i = 0; i < length && !out->failed; i++) {
            char *c = out->data + out->length - 1 - length + i;
            if (*c == '\t' || *c == '\r' || *c == '\\' || (*c == '?' && c[1] == '?'))
                *c = ' ';
            else if (*c < ' ' || *c > '~')
                *c = '_';
        }
    }
}

/* The front end cannot tell which parts of an array are set, or what a pointer sets, so those start as zeros. */
static void print_variable(const stencil_printer *p, const stencil_symbol *variable) {
    bool parted = variable->type->kind == STENCIL_ARRAY_TYPE || variable->type->kind == STENCIL_RECORD_TYPE;
    if (variable->kind == STENCIL_LOCAL_SYMBOL && variable->is_const && variable->value && !variable->addressed)
        add(p, "const ");
    stencil_print_typed(p, variable->type, stencil_print_symbol(p, variable).text);
    if (variable->value) {
        add(p, " = ");
        stencil_print_expression(p, variable->value, STENCIL_ASSIGNMENT_LEVEL);
    } else if (!p->needs->setting.library && (parted || variable->addressed || variable->type->element)) {
        add(p, parted ? " = {0}" : " = 0");
    }
}

static void print_clause(const stencil_printer *p, const char *before, const stencil_node *node) {
    add(p, before);
    if (node && node->kind == STENCIL_DECLARATION_NODE)
        print_variable(p, node->symbol);
    else if (node)
        stencil_print_expression(p, node, STENCIL_COMMA_LEVEL);
}

static void print_items(stencil_printer *p, const stencil_node *node) {
    p->indent++;
    for (int n = 0; n < (node->kind == STENCIL_BLOCK_NODE ? node->parts.count : 1); n++)
        print_statement(p, node->kind == STENCIL_BLOCK_NODE ? node->parts.at[n] : node);
    p->indent--;
}

static void print_braced(stencil_printer *p, const char *before, const stencil_node *node) {
    stencil_text_add(p->out, "%s{\n", before);
    print_items(p, node);
    begin_line(p);
    add(p, "}");
}

static void print_if(stencil_printer *p, const stencil_node *node) {
    for (; node && node->kind == STENCIL_IF_NODE; node = node->parts.at[2]) {
        print_clause(p, "if (", node->parts.at[0]);
        print_braced(p, ") ", node->parts.at[1]);
        add(p, node->parts.at[2] ? " else " : "");
    }
    if (node)
        print_braced(p, "", node);
}

static void print_loop(stencil_printer *p, const stencil_node *loop) {
    stencil_node *const *parts = loop->parts.at;
    if (loop->unrolled && !loop->unbounded) {
        add(p, "STENCIL_UNROLLED\n");
        begin_line(p);
    }
    if (loop->kind == STENCIL_DO_NODE) {
        print_braced(p, "do ", parts[1]);
        print_clause(p, " while (", parts[0]);
        add(p, ");");
        return;
    }
    if (parts[0] && !parts[2] && !parts[3]) {
        print_clause(p, "while (", parts[0]);
    } else {
        print_clause(p, "for (", parts[3]);
        print_clause(p, "; ", parts[0]);
        print_clause(p, "; ", parts[2]);
    }
    print_braced(p, ") ", parts[1]);
}

static void print_jump(const stencil_printer *p, const stencil_node *node) {
    if (node->kind == STENCIL_GOTO_NODE || node->kind == STENCIL_LABEL_NODE)
        stencil_text_add(p->out,
                         node->kind == STENCIL_GOTO_NODE ? "goto %s" : "%s:", stencil_print_name(node->text).text);
    else if (node->kind == STENCIL_CASE_NODE)
        print_clause(p, node->parts.at[0] ? "case " : "default", node->parts.at[0]);
    else if (node->kind == STENCIL_RETURN_NODE)
        print_clause(p, p->in_body ? "goto stencil_end" : node->parts.at[0] ? "return " : "return", node->parts.at[0]);
    else
        add(p, node->kind == STENCIL_BREAK_NODE ? "break" : "continue");
    add(p, node->kind == STENCIL_CASE_NODE ? ":;" : ";");
}

static void print_statement(stencil_printer *p, const stencil_node *node) {
    begin_line(p);
    if (node->kind == STENCIL_BLOCK_NODE) {
        print_braced(p, "", node);
    } else if (node->kind == STENCIL_IF_NODE) {
        print_if(p, node);
    } else if (node->kind == STENCIL_FOR_NODE || node->kind == STENCIL_DO_NODE) {
        print_loop(p, node);
    } else if (node->kind == STENCIL_SWITCH_NODE) {
        print_clause(p, "switch (", node->parts.at[0]);
        print_braced(p, ") ", node->parts.at[1]);
    } else if (node->kind >= STENCIL_CASE_NODE) {
        print_jump(p, node);
    } else {
        print_clause(p, "", node);
        add(p, ";");
    }
    add(p, "\n");
}

static void print_record(const stencil_printer *p, const stencil_type *record) {
    stencil_print_typed(p, record, "{\n");
    for (const stencil_symbol *member = record->members; member; member = member->next) {
        add(p, "    ");
        stencil_print_typed(p, member->type, stencil_print_name(member->name).text);
        add(p, ";\n");
    }
    add(p, "};\n");
}

/* Functions are inlined, which lets the loops around them be vectorised. */
static void print_function(stencil_printer *p, const stencil_symbol *function) {
    stencil_text head = {0};
    stencil_printer inner = {&head, .needs = p->needs};
    stencil_text_add(&head, "%s(", stencil_print_symbol(p, function).text);
    for (const stencil_symbol *argument = function->arguments; argument; argument = argument->next) {
        stencil_print_typed(&inner, argument->type, stencil_print_symbol(p, argument).text);
        add(&inner, argument->next || p->needs->checks.count ? ", " : "");
    }
    add(&inner, p->needs->checks.count ? "int *stencil_fault)" : function->arguments ? ")" : "void)");
    add(p, "STENCIL_INLINE ");
    stencil_print_typed(p, function->type, head.failed ? "?" : head.data);
    p->out->failed |= head.failed;
    free(head.data);
    print_braced(p, " ", function->value);
    add(p, "\n");
}

/* How many of the files of kernels/maths/ it needs. The user's code always has the first. */
static int count_maths(const stencil_unit *unit) {
    const stencil_needs *needs = unit ? stencil_unit_needs(unit) : NULL;
    return !needs ? 0 : needs->maths ? 4 : needs->plain_maths || !needs->setting.library;
}

static void include_provided(stencil_text *out, const stencil_needs *needs) {
    stencil_text_add(out, "#define STENCIL_ADDRESSES %d\n#define STENCIL_CHECKS %d\n", needs->addresses,
                     needs->checks.count);
    stencil_source_include(out, &stencil_file_provided);
    for (int n = 0; n < needs->typed.count; n++)
        stencil_text_add(out, "STENCIL_CHOICES(%s)\n", needs->typed.at[n]->type->name);
}

void stencil_print_definitions(stencil_text *out, const stencil_unit *unit, const stencil_unit *earlier) {
    const stencil_file *const maths[] = {&stencil_file_driver, &stencil_file_exponential, &stencil_file_circular,
                                         &stencil_file_derived};
    stencil_printer p = {out, .needs = stencil_unit_needs(unit)};
    for (int n = count_maths(earlier); n < count_maths(unit); n++)
        stencil_source_include(out, maths[n]);
    if (!p.needs->setting.library)
        include_provided(out, p.needs);
    for (const stencil_type *record = p.needs->records; record; record = record->next)
        print_record(&p, record);
    for (const stencil_symbol *symbol = p.needs->definitions; symbol; symbol = symbol->next)
        if (symbol->kind == STENCIL_FUNCTION_SYMBOL) {
            print_function(&p, symbol);
        } else {
            add(&p, "STENCIL_CONSTANT const ");
            print_variable(&p, symbol);
            add(&p, ";\n");
        }
}

/* Each operand has a Laplacian, and three derivatives along each axis. */
enum { DIFFERENCES = 10 };

static void find_differences(const stencil_node *node, const stencil_node **found) {
    if (node->kind == STENCIL_DIFFERENCE_NODE && node->symbol)
        found[DIFFERENCES * (int64_t)node->symbol->number + node->value + 1] = node;
    for (int n = 0; n < node->parts.count; n++)
        if (node->parts.at[n])
            find_differences(node->parts.at[n], found);
}

static void print_differences(const stencil_printer *p, const stencil_body *body, bool ended) {
    const stencil_node *found[DIFFERENCES * STENCIL_MAX_OPERANDS] = {0};
    find_differences(body->tree, found);
    for (int n = 0; n < DIFFERENCES * body->draft.operand_count; n++) {
        if (!found[n])
            continue;
        stencil_text_add(p->out, ended ? "#undef %s" : "#define %s ", stencil_print_difference(found[n]).text);
        if (!ended)
            stencil_print_expression(p, found[n]->parts.at[0], STENCIL_SUFFIX_LEVEL);
        add(p, "\n");
    }
}

void stencil_print_body(stencil_text *out, const stencil_body *body) {
    stencil_printer p = {out, stencil_unit_needs(body->unit), true, 1};
    print_differences(&p, body, false);
    for (int n = 0; n < body->draft.value_count; n++)
        if (body->uses_value[n])
            stencil_text_add(out, "    const %s %s = %s;\n", stencil_value_spelling(body->draft.values[n].type),
                             stencil_print_name(body->draft.values[n].name).text, body->draft.values[n].text);
    add(&p, p.needs->checks.count ? "    int stencil_fault[1] = {0};\n" : "");
    if (body->draft.is_expression) {
        add(&p, "    const ");
        stencil_print_typed(&p, body->tree->type, "stencil_value = ");
        stencil_print_expression(&p, body->tree, STENCIL_ASSIGNMENT_LEVEL);
        add(&p, ";\n");
    } else {
        add(&p, p.needs->setting.library ? "    {\n" : "    { STENCIL_FUSING\n");
        print_items(&p, body->tree);
        add(&p, body->returns ? "    }\nstencil_end:;\n" : "    }\n");
    }
    print_differences(&p, body, true);
}
