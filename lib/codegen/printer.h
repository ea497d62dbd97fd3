/* What the files that print trees share. */
#ifndef STENCIL_CODEGEN_PRINTER_H
#define STENCIL_CODEGEN_PRINTER_H

#include "codegen/print.h"

typedef struct {
    stencil_text *out;
    const stencil_needs *needs;
    bool in_body; /* Otherwise it is in a function. */
    int indent;
} stencil_printer;

/* print_expression.c */
stencil_phrase stencil_print_symbol(const stencil_printer *p, const stencil_symbol *symbol);
/* A declaration of `name`, which may be empty. */
void stencil_print_typed(const stencil_printer *p, const stencil_type *type, const char *name);
/* It gets brackets if it binds less tightly than `level`. */
void stencil_print_expression(const stencil_printer *p, const stencil_node *node, int level);
/* The macro that stands for a difference of an operand. */
stencil_phrase stencil_print_difference(const stencil_node *node);

#endif
