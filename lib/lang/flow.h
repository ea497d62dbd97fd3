/* The pass that runs a body on intervals in place of numbers, as flow.c and values.c share it.
 *
 * It takes each branch that may be taken, and joins what is known where they meet. A loop is run turn by turn while its
 * condition is certain. After that, what still changes is widened to its whole type until nothing does. So it finds how
 * far each read reaches, which divisions and subscripts need a check, and which variables may be read before they are
 * set. */
#ifndef STENCIL_LANG_FLOW_H
#define STENCIL_LANG_FLOW_H

#include "lang/intervals.h"
#include "lang/reader.h"

typedef struct {
    stencil_interval value;
    uint32_t loops; /* A bit for each enclosing loop whose turn the value depends on. */
    bool set;       /* Whether it surely has a value. For an array or a struct: whether any part may have one. */
    bool lenient;   /* Whether `set` has that second meaning. */
} stencil_slot;

/* What is known at one place in a function. */
typedef struct stencil_facts {
    struct stencil_facts *spare;
    bool reached;
    stencil_slot slots[];
} stencil_facts;

enum { STENCIL_TRACKED_LOOPS = 32 };

typedef struct {
    stencil_unit *unit;
    stencil_symbol *function;
    stencil_facts *now;
    stencil_facts *broken, *continued; /* What the jumps of the innermost loop or switch have brought. */
    stencil_interval result;           /* Of the function, so far. */
    int64_t leaps;                     /* The returns and gotos that have been reached. */
    uint32_t loops;                    /* Of all the variables that have been read since this was cleared. */
    stencil_node *open[STENCIL_TRACKED_LOOPS];
    int open_count, depth;
    int64_t work;
} stencil_flow;

/* facts.c. What is taken starts as not reached, and is given back when it is merged. */
stencil_facts *stencil_facts_take(stencil_flow *flow);
void stencil_facts_give(stencil_flow *flow, stencil_facts *facts);
/* Makes `to` allow all that `from` does, and says whether that changed it. */
bool stencil_facts_join(stencil_flow *flow, stencil_facts *to, const stencil_facts *from, bool widens);
/* Joins them into what is known now. */
void stencil_facts_merge(stencil_flow *flow, stencil_facts *facts);
/* Counts the work on a node, and refuses too much. Decrease `depth` to leave it. */
void stencil_flow_enter(stencil_flow *flow, const stencil_node *node);

/* findings.c: these take a node, and what its parts may be. */
void stencil_find_read(stencil_flow *flow, const stencil_node *read, const stencil_interval *offsets);
void stencil_find_axis(stencil_flow *flow, const stencil_node *call, stencil_interval axis);
void stencil_find_subscript(stencil_flow *flow, stencil_node *node, stencil_interval index);
void stencil_find_division(stencil_flow *flow, stencil_node *node, stencil_interval a, stencil_interval b);

/* values.c. Expressions call functions, so it and flow.c call each other. */
stencil_interval stencil_flow_evaluate(stencil_flow *flow, stencil_node *node);
stencil_interval stencil_flow_convert(stencil_flow *flow, stencil_node *node, const stencil_type *type);
/* Goes on where a condition holds, and returns what is known where it does not. */
stencil_facts *stencil_flow_branch(stencil_flow *flow, stencil_node *condition);

/* flow.c. It takes over `arguments`, which are facts of that function. */
stencil_interval stencil_flow_call(stencil_flow *flow, stencil_symbol *function, stencil_facts *arguments);

#endif
