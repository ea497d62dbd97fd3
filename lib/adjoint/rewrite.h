/* Derivatives as rewrites of a model. docs/architecture.md has the method.
 *
 * A rewritten model keeps the numbers of the arrays, and adds its own after them. In the adjoint, a variable's number
 * stands for the derivative by it. */
#ifndef STENCIL_ADJOINT_REWRITE_H
#define STENCIL_ADJOINT_REWRITE_H

#include "graph/graph.h"

/* What a derivative is asked for. */
typedef struct {
    stencil_unknowns unknowns;
    stencil_set by_cell; /* The coefficients that count as varying, even if they do not. */
    unsigned recorders;  /* A bit for each that is an output. */
    bool starts;         /* Whether the steps begin with the model's start. */
} stencil_wishes;

/* Start it zeroed. The texts of the new models belong to its unit. */
typedef struct {
    stencil_unit *unit;
    stencil_graph *graph;
    const stencil_model *model;
    stencil_wishes wishes;
    stencil_model *read;     /* The model, as the graph sees it. */
    stencil_results *traces; /* Of each update. One that does not matter has none. */
    /* The model with more arrays, and with the updates of `before` among its own. */
    stencil_model *forward;
    stencil_update *before;
} stencil_rewrite;

/* ---- rewrite.c ---- */

/* Traces the model, and calls `work` within the unit. Release the rewrite even after a failure. */
stencil_status stencil_rewrite_run(stencil_rewrite *rewrite, const stencil_model *model, const stencil_wishes *wishes,
                                   void (*work)(void *context), void *context);
void stencil_rewrite_release(stencil_rewrite *rewrite);

/* For `work`. These refuse a model that has no more room. */
int stencil_rewrite_add_array(const stencil_rewrite *rewrite, stencil_model *model, stencil_array_spec array);
void stencil_rewrite_add_update(const stencil_rewrite *rewrite, stencil_model *model, stencil_update update);
/* Makes `forward` a copy of the model that follows no input, and has only some `recorders`, a bit each. */
void stencil_rewrite_begin_forward(stencil_rewrite *rewrite, unsigned recorders);
/* Gives it its updates. */
void stencil_rewrite_end_forward(const stencil_rewrite *rewrite);

/* Whether an array has a derivative that steps. */
bool stencil_rewrite_varies(const stencil_rewrite *rewrite, int array);

/* ---- reverse.c: the adjoint, and the model that keeps for it what it needs ---- */

/* The columns of both. The adjoint's are followed by the row of the step that it undoes. */
enum { STENCIL_SLOT_COLUMN, STENCIL_GATE_COLUMN, STENCIL_START_COLUMN, STENCIL_STEP_COLUMN, STENCIL_COLUMNS };

/* Values that the adjoint reads from the forward steps. */
typedef struct {
    int stored, read; /* Its array in each model. */
    int raw;          /* Not negative: it is a copy of that array, and is read at neighbours. */
    bool once;        /* Whether it is of the start, and so has no slots. */
} stencil_kept;

/* The sum over the steps of the derivative by a fixed term. */
typedef struct {
    stencil_term term;
    int array;
} stencil_sum;

/* One read's share of the derivative by an array, as seen from the cell that reads. */
typedef struct {
    int array, region, offset[3];
    stencil_term share;
} stencil_tap;

/* The adjoint's arrays that belong to one of the forward model's, or 0. */
typedef struct {
    int past;      /* The derivative by its previous level. */
    int heard[2];  /* That by its sources' amounts, of any stage but the last, and of the last. */
    int held[2];   /* The same for the values to which its cells are held. */
    int seeds;     /* The first of those that hold the derivatives by a recorder's components. */
    int factor[6]; /* Those of its Robin sides. */
} stencil_companions;

typedef struct {
    stencil_rewrite rewrite;
    stencil_model *back;
    stencil_companions companions[STENCIL_MAX_ARRAYS];
    int depths[3][2]; /* The arrays that hold how far a cell is from each end of the whole domain, or 0. */
    int by_series;    /* The history of the derivative by the first series, or 0. */
    stencil_kept kept[STENCIL_MAX_ARRAYS];
    stencil_sum sums[STENCIL_MAX_ARRAYS];
    int kept_count, sum_count;
    stencil_terms fixed; /* All that the sums' terms are made of. */

    /* While it is built: */
    bool uniform; /* Whether gathering may use only weights that are the same in every cell. */
    bool too_far; /* Whether it has had to read coefficients farther than a model may. */
    int stage, gate;
    stencil_set begun;
    stencil_set touched; /* The variables that this forward stage uses. */
    stencil_set passing; /* The arrays that pass values from a stage to its gathering, */
    stencil_set taken;   /* and those of them that this stage has taken. */
    stencil_tap *taps;
    int tap_count, tap_capacity;
    int slabs[3]; /* The regions beside the mirrors. */
} stencil_reversal;

/* Start it zeroed, and release its rewrite even after a failure. */
stencil_status stencil_reversal_build(stencil_reversal *reversal, const stencil_model *model,
                                      const stencil_wishes *wishes);

/* ---- stages.c ---- */

/* The derivative by one of the forward model's variables, as the adjoint's stage has left it. */
stencil_term stencil_reversal_own(stencil_reversal *reversal, int array);
/* The region on which an update is undone. A recorder's seeds are on the whole domain. */
int stencil_reversal_region(const stencil_reversal *reversal, const stencil_update *update);
/* Adds an update to the stage that is being built, unless it would change nothing. */
void stencil_reversal_emit(stencil_reversal *reversal, const stencil_results *results, stencil_update update);
void stencil_reversal_next_stage(stencil_reversal *reversal);

/* ---- pull.c ---- */

/* What one forward update's own cell does to the derivatives. Its reads of neighbours become taps. `by_amount` is the
 * array that gets the derivative by the sources' amount. */
stencil_results stencil_reversal_pull(stencil_reversal *reversal, int update, int by_amount);

/* ---- keep.c ---- */

/* Has the forward model store the fewest values from which the results follow, and has those read them. */
void stencil_reversal_keep(stencil_reversal *reversal, int update, stencil_results *results);

/* ---- gather.c ---- */

/* Adds up the taps, through the sides too, and forgets them. */
void stencil_reversal_gather(stencil_reversal *reversal);
/* Whether a cell's value is one that the array's sides decide. */
stencil_term stencil_reversal_is_edge(stencil_reversal *reversal, int array);

/* ---- forward.c: the model that steps its own changes beside its values ---- */

typedef struct {
    stencil_rewrite rewrite;
    int arrays[STENCIL_MAX_ARRAYS];   /* For each of the model's, the one that holds its change, or 0. */
    int numbers[STENCIL_MAX_NUMBERS]; /* The same for its numbers. The series' change is its one own column. */
} stencil_tangent;

/* As stencil_reversal_build. */
stencil_status stencil_tangent_build(stencil_tangent *tangent, const stencil_model *model,
                                     const stencil_wishes *wishes);

#endif
