/* A tape, as the files that run it see it. */
#ifndef STENCIL_ADJOINT_TAPE_H
#define STENCIL_ADJOINT_TAPE_H

#include "adjoint/rewrite.h"
#include "solver/solver.h"

/* All that later steps depend on, at one step and in no solver's layout. */
typedef struct {
    int64_t step; /* Negative if it is not in use. */
    stencil_memory *memory;
} stencil_state;

struct stencil_tape {
    stencil_siblings siblings;
    const stencil_grid *grid;
    stencil_solver *origin;                /* The caller's. */
    stencil_solver *solver;                /* That took the steps: the same, or its copy. */
    int64_t first, end;                    /* Steps. */
    bool started;                          /* As the solver was at the first. */
    int64_t drives[STENCIL_MAX_ARRAYS][6]; /* The samples that its sides' series were at then. */
    int64_t changes, groups;               /* The solver's counts at the end, */
    int arrays;                            /* with that of its arrays. */

    int64_t budget, state_bytes;
    bool chosen;           /* Whether the caller gave the budget. */
    int64_t length;        /* Of a segment, whose steps are stored together. */
    stencil_state *states; /* The first is that at the start. */
    int64_t state_count;
    bool shuffled; /* Whether a gradient has replaced any. */
    stencil_tape_info info;
};

/* ---- budget.c ---- */

/* Chooses the segments and makes room for the states. Code that cannot be differentiated is refused here. */
stencil_status stencil_tape_plan(stencil_tape *tape, uint64_t memory);
/* Refuses its budget. */
stencil_status stencil_tape_want(const stencil_tape *tape, int64_t least);

/* ---- quantities.c ---- */

/* A caller's quantity, as the tape's solver has it. */
typedef struct {
    enum {
        STENCIL_INPUT_ITEM,
        STENCIL_FIELD_ITEM,
        STENCIL_SOURCES_ITEM,
        STENCIL_RECEIVERS_ITEM,
        STENCIL_RECORDER_ITEM
    } kind;
    int number; /* Of the input, the field's array, or the recorder. */
    /* How an input enters. A field that is only read has one too. */
    stencil_link link;
    stencil_sources *sources;
    stencil_receivers *receivers;
    stencil_quantity given;
    stencil_phrase title;
    stencil_view values; /* Of doubles. A number that stands for all the cells has strides of zero. */
    stencil_view output; /* The caller's room, if it is wanted. */
} stencil_item;

typedef struct {
    stencil_item *at;
    int64_t count;
} stencil_items;

/* What they are for. The last are given to a copy of the solver as they are, and need have no derivative. */
typedef enum {
    STENCIL_GIVEN_OUTPUTS,
    STENCIL_WANTED_OUTPUTS,
    STENCIL_GIVEN_INPUTS,
    STENCIL_WANTED_INPUTS,
    STENCIL_NEW_INPUTS
} stencil_purpose;

/* Those that are wanted start as zeros. Release them even after a failure. */
stencil_status stencil_items_read(const stencil_tape *tape, int64_t count, const stencil_quantity *const *list,
                                  stencil_purpose purpose, stencil_items *items);
void stencil_items_release(stencil_items *items);
/* Gives the caller the wanted values, times `scale`, unless any is not finite. */
stencil_status stencil_items_deliver(const stencil_items *items, double scale);
/* Adds what the items need. `inputs` says whether they are those. */
void stencil_wishes_add(stencil_wishes *wishes, const stencil_items *items, bool inputs);

static inline double *stencil_item_values(const stencil_item *item) { return (double *)item->values.data; }

static inline int64_t stencil_item_count(const stencil_item *item) {
    return item->values.shape[0] * item->values.shape[1] * item->values.shape[2];
}

/* ---- cells.c: between a part's arrays and views over the whole grid ---- */

stencil_status stencil_cells_put(const stencil_solver *solver, int array, int level, const stencil_view *whole);
/* It fills the view on every part, and needs it zeroed. */
stencil_status stencil_cells_take(const stencil_solver *solver, int array, int level, const stencil_view *whole);
/* A previous level is taken as zero on a free surface. Other items stay as they are. */
void stencil_item_pin_past(const stencil_item *item, const stencil_model *model);
/* The view of one component among a recorder's values, and its box in the grid. */
stencil_view stencil_item_component(const stencil_item *item, const stencil_model *model, int component,
                                    stencil_cells *box);
/* Fills an output from the solver, in which its array or its receivers are these. */
stencil_status stencil_item_take(const stencil_item *item, const stencil_solver *solver, int array,
                                 const stencil_receivers *receivers);

/* ---- replica.c: solvers that stand for another ---- */

/* Plans `model`, whose fields are the solver's own or stand for copies of them. */
stencil_status stencil_replica_plan(const stencil_solver *solver, stencil_model *model, stencil_solver **replica);
/* Gives it memory, and the solver's inputs and its fields' values. */
stencil_status stencil_replica_fill(stencil_solver *replica, const stencil_solver *solver);
/* A copy at step 0, which takes inputs as the solver does. Release it even after a failure. */
stencil_status stencil_replica_copy(stencil_solver *solver, stencil_solver **copy);

/* ---- states.c ---- */

int64_t stencil_state_bytes(const stencil_solver *solver);
/* `solver` is the tape's, or a replica of it. */
stencil_status stencil_state_save(const stencil_tape *tape, const stencil_solver *solver, stencil_state *state);
stencil_status stencil_state_restore(const stencil_tape *tape, stencil_solver *replica, const stencil_state *state);
/* Moves the series of a replica's sides to a step. */
void stencil_state_drive(const stencil_tape *tape, const stencil_solver *replica, int64_t step);

/* ---- pair.c: an adjoint, with the forward solver that feeds it ---- */

typedef struct {
    stencil_reversal reversal;
    stencil_solver *forward, *back;
    stencil_spares *spares;          /* For the histories. Set it before the pair is filled. */
    int64_t bytes;                   /* Of the two, without their histories. */
    int64_t slot_bytes, widest_slot; /* Of all of those, and of the largest. */
} stencil_pair;

/* Rewrites and plans, and takes no memory of the device. Release it even after a failure. */
stencil_status stencil_pair_plan(const stencil_solver *solver, const stencil_wishes *wishes, stencil_pair **pair);
stencil_status stencil_pair_fill(stencil_pair *pair, const stencil_solver *solver, int64_t slots);
void stencil_pair_release(stencil_pair *pair);

/* ---- margins.c: what the adjoint reads beyond the cells that the forward steps have left good ---- */

/* Of so many slots of the histories, or with none of what the start has kept. The sides' series must be at the first.
 */
stencil_status stencil_pair_complete(const stencil_pair *pair, int64_t slots);
stencil_status stencil_pair_complete_coefficients(const stencil_pair *pair);

/* ---- chain.c: between coefficients and the inputs that they follow from ---- */

/* Adds to the wanted inputs what the adjoint's sums give them in this part's cells. */
stencil_status stencil_chain_pull_back(const stencil_pair *pair, const stencil_solver *solver,
                                       const stencil_items *wanted);
/* Gives `change` the array `into` of a tangent solver: the change of the solver's `array`, by those of the inputs. */
stencil_status stencil_chain_push(stencil_change *change, const stencil_solver *tangent, int into,
                                  const stencil_solver *solver, int array, const stencil_items *given);
/* The element of an item over the grid that belongs to a point's nearest cell. */
double *stencil_item_at_point(const stencil_item *item, const stencil_grid *grid, const stencil_position *at);

/* ---- points.c: sources and receivers in reverse ---- */

typedef struct stencil_ear stencil_ear;

typedef struct {
    const stencil_tape *tape;
    const stencil_pair *pair;
    const stencil_items *given, *wanted;
    stencil_ear *ears;
} stencil_hearing;

/* Whether the weights of any of the solver's sources follow its materials. */
bool stencil_sources_are_scaled(const stencil_solver *solver);
/* Gives the two solvers their points. Release the hearing even after a failure. */
stencil_status stencil_hearing_begin(stencil_hearing *hearing);
/* Whether the forward steps have anything to hear, and the taking in of the latest `steps` of them. */
bool stencil_hearing_listens(const stencil_hearing *hearing);
stencil_status stencil_hearing_take(const stencil_hearing *hearing, int64_t steps);
/* Once the adjoint's steps are done: adds to the wanted inputs, on the part that leads. */
stencil_status stencil_hearing_end(const stencil_hearing *hearing);
void stencil_hearing_release(stencil_hearing *hearing);

/* ---- job.c: what a gradient and a tangent share ---- */

typedef struct {
    stencil_tape *tape;
    stencil_derivative_options options;
    stencil_items given, wanted;
    stencil_wishes wishes;
    int64_t done, total; /* Steps. */
    double reported;
    double scale; /* Of the results. */
} stencil_derivation;

/* Refuses a tape whose solver has changed. */
stencil_status stencil_tape_check(const stencil_tape *tape);
/* Takes steps, and reports as they count towards `total` if they `count`. */
stencil_status stencil_derivation_step(stencil_derivation *job, stencil_solver *solver, int64_t steps, bool count);
/* Runs `work` on each part. `backwards` says whether outputs are given. */
stencil_status stencil_tape_derive(const char *name, stencil_tape *tape, const stencil_derivative_options *options,
                                   bool backwards, stencil_status (*work)(stencil_derivation *job));

#endif
