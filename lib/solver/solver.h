/* The solver, as the engine's files and the models see it. */
#ifndef STENCIL_SOLVER_SOLVER_H
#define STENCIL_SOLVER_SOLVER_H

#include "schedule/schedule.h"

enum {
    STENCIL_MAX_INPUTS = STENCIL_MAX_NUMBERS,
    STENCIL_MAX_DERIVED = 8,
    STENCIL_MAX_FOLLOWED = 24,
    STENCIL_MAX_KEPT = 5
};

/* A float16 field's scale, as it was last reviewed. */
typedef struct {
    int exponent;
    double bound;     /* That the scale was to hold. */
    double magnitude; /* At the last regular review. */
} stencil_scale;

/* Of finite.c. When automatic checks come depends on the batches, so a checkpoint has only the first two. */
typedef struct {
    int64_t every;        /* As in stencil_solver_set_check_every. */
    int64_t last_regular; /* The step of the last check at a multiple of that. */
    int64_t last;         /* That of the last one of any kind. */
    double debt;          /* The work of automatic ones that steps have yet to pay for. */
    stencil_set bounded;  /* The fields of a user's code in which infinity cannot be meant. */
} stencil_checks;

typedef struct {
    stencil_field *field;
    uint64_t version; /* Of its values, when they were last taken. */
} stencil_followed;

/* Of follow.c. */
typedef struct {
    stencil_followed followed[STENCIL_MAX_FOLLOWED]; /* For each input. */
    bool catching_up;                    /* Whether the model is given only those of them that have been written. */
    uint64_t sides_version;              /* Of the sides that the model last took. */
    double dt;                           /* While the model takes inputs: a new one, or 0. */
    stencil_view kept[STENCIL_MAX_KEPT]; /* Copies of inputs, for a model that cannot work them out again. */
} stencil_inputs;

/* From `step` on, each step takes `dt`. */
typedef struct {
    int64_t step;
    double time, dt;
} stencil_leg;

/* Of clock.c. It has no legs while every step has had the solver's dt. */
typedef struct {
    stencil_leg *legs; /* As far back as any samples of receivers. */
    int64_t count, capacity;
    bool retimed;  /* Whether the caller has set dt. */
    double stride; /* What the next implicit step should try, or 0. */
} stencil_clock;

/* What an equation keeps beside its model. Copies of the solver have none. */
typedef struct {
    void *state;
    void (*release)(void *state);
    int64_t bytes; /* On the device. */
} stencil_annex;

/* Of step.c. */
typedef struct {
    double seconds_per_step; /* As last measured. */
    double reads;            /* Of cells, in all its steps, those before a reset included. */
} stencil_pace;

/* Of quiet.c. Zeroing it forgets all that is known. */
typedef struct {
    enum { STENCIL_UNTRIED, STENCIL_ON_TRIAL, STENCIL_SKIPPING, STENCIL_LOUD } state;
    stencil_cells box; /* Outside it there are no sources, and all was zero at the last look. */
    int64_t steps;     /* Since that look, or since all was forgotten. */
} stencil_quiet;

struct stencil_solver {
    stencil_siblings siblings;
    stencil_references references; /* The caller, and any snapshots. */
    const stencil_grid *grid;      /* The fields keep it alive. */
    stencil_dtype dtype;           /* That it computes in. */

    /* The problem, and how it runs: */
    stencil_model model;
    stencil_request asked; /* By the caller. */
    stencil_plan plan;
    stencil_arrays arrays;
    stencil_points points;
    stencil_program_state program;

    /* The run: */
    double dt;
    stencil_spares spares; /* Of its tapes. */
    double damped_speed;   /* Layers are damped for waves at least so fast, from the next change of materials on. */
    int64_t steps;
    stencil_clock clock;
    bool started;    /* Whether the previous time level is there. */
    bool rewritten;  /* Whether the caller has written a time level since the last step. */
    bool disturbed;  /* Whether the caller has changed any other input since then. */
    int64_t changes; /* How often steps have gone on after either of those, or a reset. */
    double numbers[STENCIL_MAX_NUMBERS];
    stencil_series series[STENCIL_MAX_SERIES];
    stencil_scale scales[STENCIL_MAX_ARRAYS];
    stencil_inputs inputs;
    stencil_checks checks;
    stencil_pace pace;
    stencil_quiet quiet;

    stencil_field *derived[STENCIL_MAX_DERIVED]; /* NULL until asked for. */
    stencil_debt debt;                           /* To those. */
    stencil_kernel *own_kernels[8];              /* For the model to make and use outside steps. */
    stencil_annex annex;
    stencil_text description;
};

struct stencil_recorder {
    stencil_solver *solver;
    int number;
};

/* ---- For models ---- */

/* Whether a constructor must first go to each part of a split grid. That is what the second does. */
static inline bool stencil_solver_awaited(const stencil_grid *grid) { return grid && stencil_team_awaits(grid->team); }
stencil_status stencil_solver_create_parts(const stencil_grid *grid, stencil_call call, stencil_solver **solver);

/* Plans. The model then loads its coefficients through a change, and calls stencil_solver_finish. */
stencil_status stencil_solver_create(const stencil_model *model, double dt, int64_t schedule,
                                     const stencil_tiling *tiling, stencil_solver **solver);
/* Compiles and allocates `created` and hands it over in `solver`, or releases it if that or `status` is a failure. */
stencil_status stencil_solver_finish(stencil_solver *created, stencil_status status, stencil_solver **solver);

/* The same for one that is finished, as a constructor's last step. The series of its fields' sides start again. */
stencil_status stencil_solver_hand_over(stencil_solver *created, stencil_status status, stencil_solver **solver);

/* Follows those of the inputs that are fields, and stops following those that are not. `values` is as for the model's
 * `set`, and has been taken. A constructor calls it last. */
void stencil_solver_follow(stencil_solver *solver, const stencil_array *const *values);
void stencil_solver_unfollow(stencil_solver *solver, int input);

/* Settles `dt`, which is 0 if left out, against the stability limit. `cause` completes "the limit is ... for". */
stencil_status stencil_solver_settle_dt(double limit, const char *cause, double *dt);

/* A coefficient's values, as the kernels want them: scale * value^power, where `power` is 1, 2 or -1. With power 0,
 * they are 1 where the value is not zero and 0 elsewhere. */
typedef struct {
    const stencil_view *view; /* Over the cells that the field covers. One for each component. */
    double scale;
    int power;
    const char *name;
    /* Not zero: the view is over the cells that the array's region stores, and varies along these axes, a bit each. */
    unsigned profile;
    bool rimmed;   /* Whether a profile has one more cell beyond each end, for the margin there. */
    unsigned kept; /* A bit for each component that keeps the values which it has, and needs no view. */
    /* In place of a view: gives the values of `count` cells of the domain or its margins, along the last axis from
     * `cell`. They vary along the axes of `profile`. */
    void (*compute)(void *context, const int64_t cell[3], int64_t count, double *values);
    void *context;
} stencil_coefficient;

/* New coefficients, which take effect together or not at all. Start it zeroed. */
typedef struct {
    stencil_array_state arrays[STENCIL_MAX_ARRAYS];
    unsigned axes[STENCIL_MAX_ARRAYS];
} stencil_change;

stencil_status stencil_change_add(stencil_change *change, const stencil_solver *solver, int array,
                                  stencil_coefficient coefficient);
/* Applies the change if `status` is STENCIL_OK, and discards it otherwise. Returns `status`. */
stencil_status stencil_change_end(stencil_change *change, stencil_solver *solver, stencil_status status);

/* A copy, on the device, of all that later steps depend on. It is for solvers on buffers, and starts zeroed. */
typedef struct {
    int64_t steps;
    stencil_memory *levels[STENCIL_MAX_ARRAYS][2];
} stencil_saved;

int64_t stencil_saved_bytes(const stencil_solver *solver);
/* These two only enqueue. A state that was never saved to is step 0, with zeros everywhere, ghost cells included. */
stencil_status stencil_solver_save_state(const stencil_solver *solver, stencil_saved *saved);
stencil_status stencil_solver_restore_state(stencil_solver *solver, const stencil_saved *saved);
void stencil_saved_release(stencil_saved *saved);

/* follow.c: sets the weights that follow the materials, and clears `current` if the points have any. */
stencil_status stencil_solver_weigh(const stencil_solver *solver, stencil_positions positions, bool *current);
/* recorders.c: gives a model of the same fields, which has no recorders, those of another. */
void stencil_model_copy_recorders(stencil_model *model, const stencil_model *from);
/* Takes in what has been added to the solver's model, whose arrays keep their places, or else goes back to the model
 * `before`. New coefficients are the caller's to load. */
stencil_status stencil_solver_grow(stencil_solver *solver, const stencil_model *before);

/* Fills the halos and periodic margins of array 0, unless they will do for `steps`. `changed` is as below. */
stencil_status stencil_solver_fill_margins(stencil_solver *solver, int64_t steps, bool changed);
/* Has the derived fields brought up to date when they are next used. `changed` is for values that no step has made. */
stencil_status stencil_solver_derive(stencil_solver *solver, bool changed);

/* Sets the previous time level of a field, or the cells of an array that is updated in place. */
stencil_status stencil_solver_write_past(stencil_solver *solver, int array, const stencil_array *values,
                                         const char *name);

static inline void stencil_solver_set_number(stencil_solver *solver, int number, double value) {
    solver->numbers[number] = value;
    solver->program.numbered = false;
}

/* Copies a caller's number or list. Free `values` unless it goes into the solver. */
stencil_status stencil_series_read(const stencil_array *array, const char *name, stencil_dtype dtype,
                                   stencil_series *series);

/* ---- Within the engine ---- */

static inline bool stencil_solver_is_half(const stencil_solver *solver) { return solver->model.dtype == STENCIL_F16; }

/* solver.c */
stencil_settings stencil_solver_settings(const stencil_solver *solver);
/* Refuses a NULL solver, or one whose fields are being recorded. `call` is the public function. */
stencil_status stencil_solver_check_idle(const stencil_solver *solver, const char *call);
/* Has its wavelets and series start at step 0. */
void stencil_solver_rewind(stencil_solver *solver);
/* As stencil_solver_create, with a request that has been checked. */
stencil_status stencil_solver_make(const stencil_model *model, double dt, const stencil_request *request,
                                   stencil_solver **solver);

/* clock.c */
/* The time before one of its steps. */
double stencil_solver_time(const stencil_solver *solver, int64_t step);
/* Makes room for `legs` more, which is all that can fail. The first also forgets those that no sample needs. */
stencil_status stencil_clock_begin(stencil_solver *solver);
stencil_status stencil_clock_reserve(stencil_clock *clock, int64_t legs);
/* Sets the time and dt, from the solver's next step on. There must be room for two legs. */
void stencil_clock_set(stencil_solver *solver, double time, double dt);
/* Has code that reads t follow the clock. */
void stencil_clock_apply(stencil_solver *solver);
/* Reads a caller's new dt, and refuses it if the solver's points or recorders count on the old one. */
stencil_status stencil_clock_read_dt(stencil_solver *solver, const stencil_array *given, double *dt);

/* follow.c */
/* Has the model take new inputs. */
stencil_status stencil_solver_apply(stencil_solver *solver, const stencil_array *const *values);
/* Finds the sides that follow a series. */
stencil_status stencil_solver_take_drives(stencil_solver *solver);
/* Moves their series on by `steps`, or with none back to the start. */
void stencil_solver_count_drives(stencil_solver *solver, int64_t steps);
/* Gives other values to the copy of a field that the user's code continues. */
stencil_status stencil_solver_continue(stencil_solver *solver, int array, const stencil_array *values);
/* The first takes the sides that have changed, and the second also the followed fields that have been written. */
stencil_status stencil_solver_take_sides(stencil_solver *solver);
stencil_status stencil_solver_catch_up(stencil_solver *solver);

/* fields.c */
/* Brings each field's place, scale and ghost cells up to date with what others have done to it. */
stencil_status stencil_solver_adopt_fields(stencil_solver *solver);
/* Notes in `rewritten` and `disturbed` what others have done to the fields, on any part. */
stencil_status stencil_solver_notice_changes(stencil_solver *solver);

/* scale.c */
/* The steps until a float16 solver's next regular review. There is also one when the caller has changed something. */
int64_t stencil_solver_steps_to_review(const stencil_solver *solver, int64_t step);
/* The exponent that kernels take for a float16 array. */
int stencil_solver_exponent(const stencil_solver *solver, int array);
stencil_status stencil_solver_review_scale(stencil_solver *solver);
stencil_status stencil_solver_check_range(const stencil_solver *solver);

/* finite.c */
void stencil_solver_earn_checks(stencil_solver *solver, int64_t steps);
/* Before steps on values that the caller has written. A user's field of distances may hold infinity from the start. */
stencil_status stencil_solver_note_infinities(stencil_solver *solver);
/* Fails if a check is due, and finds a field that is not finite or a run that has diverged. `last` is at the end of the
 * caller's steps. The queue must be finished. */
stencil_status stencil_solver_check_values(stencil_solver *solver, bool last);

/* quiet.c */
bool stencil_solver_may_skip(const stencil_solver *solver);
/* Whoever changes a solver's values or inputs, other than by its steps, must call this before the next. */
static inline void stencil_solver_forget_quiet(stencil_solver *solver) { solver->quiet = (stencil_quiet){0}; }
/* Before a batch. It may wait to look at the values, and lowers the `steps` that remain to those until its next look.
 */
stencil_status stencil_solver_review_quiet(stencil_solver *solver, int64_t *steps);
/* Enqueues what tells the kernels which cells the next `steps` must compute. */
stencil_status stencil_solver_focus(stencil_solver *solver, int64_t steps);

/* derived.c */
/* Enqueues what stencil_solver_derive has put off. It must come before any change that is not followed by that. */
stencil_status stencil_solver_fill_derived(const stencil_solver *solver);
/* NULL if the caller cannot see the field in this solver. */
const char *stencil_solver_name_field(const stencil_solver *solver, const stencil_field *field);
/* Finds one of the fields that the caller can see. NULL will do if there is no other. `what` is as in the model's. */
stencil_status stencil_solver_find_field(const stencil_solver *solver, const stencil_field *field, const char *what,
                                         const stencil_field **found);

/* numbers.c */
/* Writes the kernels' `numbers` to the start of a list. */
void stencil_solver_store_numbers(const stencil_solver *solver, const stencil_view *list);
/* Enqueues the sending of the numbers, if they have changed. */
stencil_status stencil_solver_send_numbers(stencil_solver *solver);

static inline stencil_launcher stencil_solver_launcher(stencil_solver *solver) {
    return (stencil_launcher){&solver->arrays, &solver->points, &solver->program, .step = solver->steps};
}

/* step.c */
/* If its program is out of date. The fields must be in their places. */
stencil_status stencil_solver_compile(stencil_solver *solver);
/* Has the next step take a kernel for the grid's own shape, if the schedule gains by one. */
void stencil_solver_specialise(stencil_solver *solver);
/* Refuses a count of steps, or makes room for its traces. */
stencil_status stencil_solver_admit(stencil_solver *solver, int64_t steps);
/* Completes the receivers' latest samples, which the queue has delivered. */
stencil_status stencil_solver_finish_samples(stencil_solver *solver, int64_t steps);
/* Gives every array the values that the next step would start from, and waits. That step still starts as it would have.
 */
stencil_status stencil_solver_ready_values(stencil_solver *solver);
/* As stencil_solver_advance, for the snapshots that keep others from it. */
stencil_status stencil_solver_take_batch(stencil_solver *solver, int64_t *remaining);
/* Enqueues admitted steps, for about as long as a caller may be kept from cancelling, and subtracts them. */
stencil_status stencil_solver_run_ahead(stencil_solver *solver, int64_t *remaining);
/* Waits for the enqueued steps, and checks them. `last` is at the end of the caller's steps. */
stencil_status stencil_solver_settle(stencil_solver *solver, bool last);

/* replan.c */
/* Moves the solver to the plan for `request`, with all its values. A failure leaves it as it was. */
stencil_status stencil_solver_replan(stencil_solver *solver, const stencil_request *request);
/* Gives each of the two the other's model, plan and arrays, so that doing it again undoes it. If the other's field is a
 * scratch copy of the solver's, those change their domains instead of their places. */
void stencil_solver_exchange_plans(stencil_solver *solver, stencil_solver *other);
/* Gives `to` the coefficients, numbers, series and sources of a solver whose arrays are its own first ones. */
stencil_status stencil_solver_copy_inputs(stencil_solver *to, const stencil_solver *from);
stencil_status stencil_solver_copy_coefficient(stencil_solver *to, const stencil_solver *from, int array);
/* The same problem on zeroed fields of its own, at step 0. */
stencil_status stencil_solver_make_scratch(const stencil_solver *solver, const stencil_request *request,
                                           stencil_solver **scratch);

#endif
