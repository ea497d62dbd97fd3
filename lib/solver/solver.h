/* The solver, as the engine's files and the models see it. */
#ifndef STENCIL_ENGINE_SOLVER_H
#define STENCIL_ENGINE_SOLVER_H

#include "arrays/plan.h"
#include "field/ghosts.h"
#include "field/packer.h"
#include "points/points.h"

enum { STENCIL_MAX_INPUTS = STENCIL_MAX_NUMBERS, STENCIL_MAX_DERIVED = 4, STENCIL_MAX_FOLLOWED = 16 };

/* An array's buffers or images. With two, the next level overwrites the previous one, and with more it goes to a spare.
 */
enum { STENCIL_NOW, STENCIL_PREVIOUS, STENCIL_SPARE, STENCIL_SECOND_SPARE, STENCIL_LEVELS };

typedef struct {
    stencil_layout layout;
    /* A field owns its current level. The first entry is then NULL, or else the field's place in a read-write array. */
    stencil_memory *levels[STENCIL_LEVELS];
    int exponents[2]; /* Of the first two levels, in float16. */
    /* Fields only: */
    bool walled;                            /* False when its walls and all its ghost cells must be made anew. */
    uint64_t values_version, faces_version; /* As this solver last saw them. */
} stencil_array_state;

/* Made by stencil_solver_compile. */
typedef struct {
    bool current;
    bool numbered;                     /* Whether `numbers` holds the solver's. */
    int exponents[STENCIL_MAX_ARRAYS]; /* Of the float16 arrays' scales there. */
    stencil_memory *geometry, *numbers;
    stencil_kernel *wavefront, *points;
    stencil_kernel *stages[STENCIL_MAX_STAGES + 2]; /* By stencil_stage_number. */
} stencil_compiled;

typedef struct {
    double *values; /* One for each step from `first_step`, and zero after them. NULL when it is always 1. */
    int64_t count;  /* -1 when the first value holds for ever. */
    double slope;   /* Not zero: it is this times the step instead. */
    int64_t first_step;
} stencil_series;

/* A float16 field's scale, as it was last reviewed. */
typedef struct {
    int exponent;
    double bound;     /* That the scale was to hold. */
    double magnitude; /* At the last regular review. */
} stencil_scale;

/* The automatic checks. When they come depends on the batches, so a checkpoint has none of this. */
typedef struct {
    double debt;        /* Their work that steps have yet to pay for. */
    int64_t step;       /* Of the last one. */
    uint64_t unbounded; /* A bit for each field in which infinity may be meant. */
} stencil_watch;

typedef struct {
    stencil_field *field;
    uint64_t version; /* Of its values, when they were last taken. */
} stencil_followed;

struct stencil_solver {
    stencil_siblings siblings;
    stencil_references references; /* The caller, and any snapshots. */
    stencil_model model;
    stencil_request asked; /* By the caller. */
    stencil_plan plan;
    const stencil_grid *grid; /* The fields keep it alive. */
    stencil_dtype dtype;      /* That it computes in. */
    double dt;
    int64_t steps;
    bool started;            /* Whether the previous time level is there. */
    bool rewritten;          /* Whether the caller has written a time level since the last step. */
    bool disturbed;          /* Whether the caller has changed any other input since then. */
    double seconds_per_step; /* As last measured. */
    double reads;            /* Of cells, in all its steps, those before a reset included. */

    stencil_array_state arrays[STENCIL_MAX_ARRAYS];
    stencil_series series[STENCIL_MAX_SERIES];
    stencil_followed followed[STENCIL_MAX_FOLLOWED]; /* For each input. */
    bool catching_up;       /* Whether the model is given only those of them that have been written. */
    uint64_t sides_version; /* Of the sides that the model last took. */
    stencil_points points;
    double numbers[STENCIL_MAX_NUMBERS];
    stencil_scale scales[STENCIL_MAX_ARRAYS];
    int64_t check_every; /* As in stencil_solver_set_check_every. */
    int64_t checked;     /* The step of the last check at a multiple of that. */
    stencil_watch watch;

    bool rows_wrapped; /* Whether the last pass left the margins of a periodic last axis filled. */

    stencil_field *derived[STENCIL_MAX_DERIVED]; /* NULL until asked for. */
    stencil_kernel *own_kernels[6];              /* For the model to make and use outside steps. */

    /* On a split grid: */
    int64_t fresh_steps;    /* That the halos will last. */
    bool halos_due;         /* Whether a march is to exchange them during its next launch. */
    bool moved;             /* Whether a field has lost its halos to another solver. */
    stencil_packer parcels; /* Room for an exchange. */

    stencil_compiled compiled;
    stencil_ghosts ghosts;
    stencil_memory *walls; /* A table for each field. */

    stencil_text description;
};

/* ---- For models ---- */

/* Whether a constructor must first go to each part of a split grid. That is what the second does. */
static inline bool stencil_solver_awaited(const stencil_grid *grid) { return grid && stencil_team_awaits(grid->team); }
stencil_status stencil_solver_create_parts(const stencil_grid *grid, stencil_call call, stencil_solver **solver);

/* Gives a model's fields their halos, before it is described. `spread` has a bit for each that is read at neighbours,
 * and `reach` is the sum of the stages' radii. */
stencil_status stencil_fields_surround(stencil_field *const *fields, int count, uint32_t spread, int64_t reach,
                                       const stencil_tiling *tiling);

/* Plans. The model then loads its coefficients through a change, and calls stencil_solver_finish. */
stencil_status stencil_solver_create(const stencil_model *model, double dt, int64_t schedule,
                                     const stencil_tiling *tiling, stencil_solver **solver);
/* Compiles and allocates `created` and hands it over in `solver`, or releases it if that or `status` is a failure. */
stencil_status stencil_solver_finish(stencil_solver *created, stencil_status status, stencil_solver **solver);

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

/* Lends the host an array's cells that the field covers, which its region holds. `part` counts components, then slots.
 */
stencil_status stencil_solver_open_array(const stencil_solver *solver, int array, int64_t part, stencil_window *window);

/* Gives a history other memory, with at least as many slots. Several solvers may share it. */
void stencil_solver_lend(stencil_solver *solver, int array, stencil_memory *memory);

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

/* Enqueues the bringing of the derived fields up to date. `changed` is for values that no step has made. */
stencil_status stencil_solver_derive(stencil_solver *solver, bool changed);

/* Sets the previous time level of a field, or the cells of an array that is updated in place. */
stencil_status stencil_solver_write_past(stencil_solver *solver, int array, const stencil_array *values,
                                         const char *name);

static inline void stencil_solver_set_number(stencil_solver *solver, int number, double value) {
    solver->numbers[number] = value;
    solver->compiled.numbered = false;
}

/* Copies a caller's number or list. Free `values` unless it goes into the solver. */
stencil_status stencil_series_read(const stencil_array *array, const char *name, stencil_dtype dtype,
                                   stencil_series *series);

/* ---- Within the engine ---- */

static inline bool stencil_solver_is_half(const stencil_solver *solver) {
    return solver->model.arrays[0].dtype == STENCIL_F16;
}

/* The value of a series or a wavelet at one of its steps. */
static inline double stencil_series_at(const stencil_series *series, int64_t step) {
    if (series->slope != 0)
        return series->slope * (double)step;
    if (!series->values || series->count < 0)
        return series->values ? series->values[0] : 1;
    return step - series->first_step < series->count ? series->values[step - series->first_step] : 0;
}

/* solver.c */
stencil_settings stencil_solver_settings(const stencil_solver *solver);
/* Refuses a NULL solver, or one whose fields are being recorded. `call` is the public function. */
stencil_status stencil_solver_check_idle(const stencil_solver *solver, const char *call);
/* As stencil_solver_create, with request that have been checked. */
stencil_status stencil_solver_make(const stencil_model *model, double dt, const stencil_request *request,
                                   stencil_solver **solver);

/* Has the model take new inputs. */
stencil_status stencil_solver_apply(stencil_solver *solver, const stencil_array *const *values);

/* follow.c */
/* Takes the followed fields that have been written, and the sides that have changed. */
stencil_status stencil_solver_catch_up(stencil_solver *solver);

/* arrays.c */
/* Lays out every array, and refuses the whole solver before any of it is allocated. */
stencil_status stencil_solver_check_budget(stencil_solver *solver);
/* All but the coefficients. */
stencil_status stencil_solver_allocate(stencil_solver *solver);
stencil_status stencil_solver_lay_out(const stencil_solver *solver, int array, unsigned axes, stencil_layout *layout);
void stencil_solver_locate(const stencil_solver *solver, stencil_geometry *geometry);
/* Moves each field into this solver's storage and layout, unless it is there. The first gives it just its halos. */
stencil_status stencil_solver_widen_fields(stencil_solver *solver);
stencil_status stencil_solver_house_fields(stencil_solver *solver);
/* As stencil_store_transfer, for a box of the domain that lies in one piece of the array's region. */
stencil_status stencil_solver_transfer(const stencil_solver *solver, int array, int level, int64_t part,
                                       stencil_cells box, bool writes, void *packed);
/* Where such a box is in the array's store. */
stencil_cells stencil_solver_stored_box(const stencil_solver *solver, int array, stencil_cells box);

/* halos.c */
/* The steps that one exchange is good for. */
int64_t stencil_solver_halo_steps(const stencil_solver *solver);
/* What goes to one neighbour, or comes from it. */
typedef struct {
    int axis, side;
    bool inputs;           /* Whether the fields that are only read go too. */
    bool received;         /* Otherwise it is sent. */
    int64_t offset, bytes; /* In the solver's room on the device. */
} stencil_parcel;

/* The two halves of an exchange along one axis. Between them, work that reads no halo may be enqueued. */
stencil_status stencil_halos_pack(stencil_solver *solver, int axis, bool inputs, stencil_parcel parcels[4]);
stencil_status stencil_halos_deliver(const stencil_solver *solver, int axis, stencil_parcel parcels[4]);
/* All of it, along every axis. Ghost cells are then stale. */
stencil_status stencil_solver_exchange(stencil_solver *solver, bool inputs);
/* Makes sure that the halos will last `steps`, which are about to be taken. */
stencil_status stencil_solver_spend_halos(stencil_solver *solver, int64_t steps);

/* levels.c */
/* Its memory is NULL if the array has no such level. */
stencil_store stencil_solver_level(const stencil_solver *solver, int array, int level);
/* One of a level's components or slots. Only the first of a streaming array's is sure to be in the level's memory. */
stencil_store stencil_solver_component(const stencil_solver *solver, int array, int level, int64_t part);
/* Enqueues the filling of one level's margins along `axes`, which have a bit each. */
stencil_status stencil_solver_wrap_level(stencil_solver *solver, int array, int level, unsigned axes);
/* Makes what `stage` has written the current level, or after the start stage the previous one. */
void stencil_solver_rotate(stencil_solver *solver, int stage);
/* Enqueues the refreshing of the ghost cells of one of a field's levels, as stencil_ghosts_refresh does. */
stencil_status stencil_solver_refresh(stencil_solver *solver, int array, int level, bool constants);
/* Brings each field's place, scale and ghost cells up to date with what others have done to it. */
stencil_status stencil_solver_adopt_fields(stencil_solver *solver);
/* Notes in `rewritten` and `disturbed` what others have done to the fields, on any part. */
stencil_status stencil_solver_notice_changes(stencil_solver *solver);
/* Enqueues the filling of periodic margins. */
stencil_status stencil_solver_wrap(stencil_solver *solver);

/* scale.c */
/* The steps until a float16 solver's next regular review. There is also one when the caller has changed something. */
int64_t stencil_solver_steps_to_review(const stencil_solver *solver, int64_t step);
/* The exponent that kernels take for a float16 array. */
int stencil_solver_exponent(const stencil_solver *solver, int array);
/* The model's gain over the domain, or 1 if there is no scale that needs it. */
stencil_status stencil_solver_open_gain(const stencil_solver *solver, stencil_window *gain);
/* The largest product of a cell's gain and forcing. */
stencil_status stencil_solver_measure_forcing(const stencil_solver *solver, const stencil_view *gain, double *largest);
stencil_status stencil_solver_review_scale(stencil_solver *solver);
stencil_status stencil_solver_check_range(const stencil_solver *solver);

/* finite.c */
void stencil_solver_earn_checks(stencil_solver *solver, int64_t steps);
/* Before steps on values that the caller has written. A user's field of distances may hold infinity from the start. */
stencil_status stencil_solver_note_infinities(stencil_solver *solver);
/* Fails if a check is due, and finds a field that is not finite or a run that has diverged. `last` is at the end of the
 * caller's steps. The queue must be finished. */
stencil_status stencil_solver_check_values(stencil_solver *solver, bool last);

/* derived.c */
/* NULL if the caller cannot see the field in this solver. */
const char *stencil_solver_name_field(const stencil_solver *solver, const stencil_field *field);
/* Finds one of the fields that the caller can see. NULL will do if there is no other. `what` is as in the model's. */
stencil_status stencil_solver_find_field(const stencil_solver *solver, const stencil_field *field, const char *what,
                                         const stencil_field **found);

/* compose.c */
/* The kernels number the start and resume stages after those of a step. */
static inline int stencil_stage_number(const stencil_model *model, int stage) {
    return stage >= 0 ? stage : model->stage_count + (stage == STENCIL_STAGE_RESUME);
}
/* `tables` is empty, or for an export what takes the place of most arguments. */
void stencil_solver_compose(const stencil_solver *solver, const stencil_traits *device, const char *tables,
                            stencil_text *source);

/* compose_arrays.c */
void stencil_solver_define_arrays(const stencil_solver *solver, stencil_text *source);

/* compile.c */
stencil_status stencil_solver_compile(stencil_solver *solver);
/* Writes the kernels' `numbers` to the start of a list. */
void stencil_solver_store_numbers(const stencil_solver *solver, const stencil_view *list);
/* Enqueues the sending of the numbers, if they have changed. */
stencil_status stencil_solver_send_numbers(stencil_solver *solver);
void stencil_compiled_release(stencil_compiled *compiled);

/* launch.c */
/* The work-items and the group with which a stage's own kernel is launched on `device`. */
void stencil_solver_shape_launch(const stencil_solver *solver, const stencil_traits *device, int stage,
                                 int64_t items[3], int64_t group[3]);
/* The rest only enqueue. */
/* The start or the resume stage, if the model has it. */
stencil_status stencil_solver_launch_once(stencil_solver *solver, int stage);
/* A pass of no steps, at which a CPU's driver finishes compiling a wavefront. */
stencil_status stencil_solver_launch_nothing(stencil_solver *solver);
stencil_status stencil_solver_launch_batch(stencil_solver *solver, int64_t steps);

/* step.c */
/* Refuses a count of steps, or makes room for its traces. */
stencil_status stencil_solver_admit(stencil_solver *solver, int64_t steps);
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
/* The same problem on zeroed fields of its own, at step 0. */
stencil_status stencil_solver_make_scratch(const stencil_solver *solver, const stencil_request *request,
                                           stencil_solver **scratch);

#endif
