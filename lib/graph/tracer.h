/* Runs a body on terms in place of numbers, as trace.c, evaluate.c and paths.c share it.
 *
 * Variables are slots in one row, with a slot for each number or pointer, and a pointer is a slot's address. Both ways
 * of a branch are run, each on its own copy of the row, and a choice joins them where they meet. So the counter of a
 * loop stays a constant, and the loop unrolls, even if it may break early. */
#ifndef STENCIL_GRAPH_TRACER_H
#define STENCIL_GRAPH_TRACER_H

#include "graph/graph.h"

/* A number, or an address within `begin` and `end`. */
typedef struct {
    stencil_term term;
    int begin, end;
} stencil_datum;

/* One way through the code. A slot that it lacks is zero. */
typedef struct {
    stencil_term condition; /* On which it is taken. */
    stencil_datum *slots;
    int count, capacity;
} stencil_path;

typedef struct {
    const stencil_symbol *symbol;
    stencil_datum place;
} stencil_bound;

typedef struct {
    stencil_graph *graph;
    const stencil_update *update;
    const stencil_body *body;
    stencil_path now, tables;
    stencil_path *broken, *continued, *returned; /* What jumps have brought. */
    int64_t jumps, returns;                      /* That have been reached. */
    int top;                                     /* The first free slot. */
    stencil_bound *bound, *bound_tables;
    int bound_count, bound_capacity, table_count, table_capacity;
    stencil_datum result; /* Where the function leaves its own. */
    const stencil_type *result_type;
    stencil_datum next[STENCIL_MAX_OPERANDS]; /* Where each operand's new value lies. */
} stencil_tracer;

/* ---- paths.c ---- */

_Noreturn void stencil_tracer_refuse(const stencil_tracer *tracer, const char *what);
/* The slots that a type takes. */
int stencil_tracer_width(const stencil_tracer *tracer, const stencil_type *type);
/* These give the address of new slots. The first lasts until `top` is lowered. */
stencil_datum stencil_tracer_push(stencil_tracer *tracer, int width);
stencil_datum stencil_tracer_add_table(stencil_tracer *tracer, const stencil_datum *values, int width);
stencil_datum *stencil_tracer_load(stencil_tracer *tracer, stencil_datum place, const stencil_type *type);
void stencil_tracer_store(stencil_tracer *tracer, stencil_datum place, const stencil_datum *values, int width);
stencil_datum stencil_datum_choose(stencil_graph *graph, stencil_term condition, stencil_datum a, stencil_datum b);

/* A path that is never taken. */
stencil_path stencil_path_none(const stencil_tracer *tracer);
bool stencil_path_is_taken(const stencil_tracer *tracer, const stencil_path *path);
/* Goes on where a condition holds, and returns the path on which it does not. */
stencil_path stencil_tracer_branch(stencil_tracer *tracer, stencil_term condition);
/* Joins `from` into `to`, and ends it. `selector` holds on `from` but not on `to`. */
void stencil_path_merge(stencil_tracer *tracer, stencil_path *to, stencil_path *from, stencil_term selector);

/* ---- evaluate.c and trace.c call each other, as expressions and statements do ---- */

/* A value of `type`, with a datum for each of its slots. A void one is NULL. */
stencil_datum *stencil_tracer_evaluate(stencil_tracer *tracer, const stencil_node *node, const stencil_type *type);
/* Gives a variable its slots, and `values` if there are any. */
void stencil_tracer_declare(stencil_tracer *tracer, const stencil_symbol *variable, const stencil_datum *values);
stencil_datum *stencil_tracer_call(stencil_tracer *tracer, const stencil_node *call);

/* ---- leaves.c: what a body is given ---- */

/* `parts` are a read's own. */
stencil_term stencil_tracer_read(const stencil_tracer *tracer, int operand, const stencil_term *parts, int count);
stencil_term stencil_tracer_previous(const stencil_tracer *tracer, int operand);
stencil_term stencil_tracer_value(const stencil_tracer *tracer, int value);
/* A call of a function that the text does not define. */
stencil_term stencil_tracer_external(const stencil_tracer *tracer, const stencil_node *call,
                                     const stencil_term *arguments);

#endif
