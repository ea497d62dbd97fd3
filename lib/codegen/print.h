/* Prints the front end's trees as C that OpenCL, CUDA and HIP all take, in the names that were written. */
#ifndef STENCIL_CODEGEN_PRINT_H
#define STENCIL_CODEGEN_PRINT_H

#include "lang/unit.h"

/* A name as kernels have it. One that could meet another word ends in one more _. */
stencil_phrase stencil_print_name(const char *name);
const char *stencil_value_spelling(stencil_value_type type);
/* Adds a text as a comment, which nothing in it can end or prolong. */
void stencil_print_quoted(stencil_text *out, const char *text);

/* All that a unit's bodies need before them: maths, types, tables and functions. `earlier` is optional, and has had
 * its own printed. */
void stencil_print_definitions(stencil_text *out, const stencil_unit *unit, const stencil_unit *earlier);

/* Prints a body within a function. An expression's value is then `stencil_value`. These must come before it:
 *
 *   name_at(offsets)       a macro for each operand that it reads
 *   name_next, name_prev   a variable for each that it uses
 *   stencil_coord(axis), stencil_index(axis)   if it uses them
 *
 * If the unit has checks, the number of one that failed is then in `stencil_fault[0]`, and otherwise 0. */
void stencil_print_body(stencil_text *out, const stencil_body *body);

#endif
