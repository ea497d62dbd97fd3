/* The solver, as the engine's files and the models see it. */
#ifndef STENCIL_ENGINE_SOLVER_H
#define STENCIL_ENGINE_SOLVER_H

#include "engine/plan.h"
#include "engine/points.h"
#include "field/ghosts.h"

enum { STENCIL_MAX_INPUTS = 16 };

typedef struct {
    stencil_layout layout;
    stencil_memory *now;  /* NULL for a field, which owns its current level. */
    stencil_memory *next; /* Of a double-buffered array: its previous level, which the next one overwrites. */
    /* Fields only: */
    stencil_memory *walls;
    uint64_t values_version, faces_version; /* What the ghost cells were made from. */
} stencil_array_state;

typedef struct {
    double *values; /* One for each step from step 0, and zero after them. NULL when it is always 1. */
    int64_t count;  /* -1 when the first value holds for ever. */
} stencil_signal;

struct stencil_solver {
    stencil_model model;
    stencil_plan plan;
    const stencil_grid *grid; /* The fields keep it alive. */
    stencil_dtype dtype;
    double dt;
    int64_t steps;
    bool started;            /* Whether the previous time level is there. */
    double seconds_per_step; /* As last measured. */

    stencil_array_state arrays[STENCIL_MAX_ARRAYS];
    stencil_signal signals[STENCIL_MAX_SIGNALS];
    stencil_points points;

    /* Made by stencil_solver_compile. */
    bool compiled;
    stencil_memory *geometry, *aspect;
    stencil_kernel *wavefront, *point_kernel, *start, *stages[STENCIL_MAX_UPDATES];
    stencil_ghosts ghosts;

    stencil_text description;
};

/* ---- For models ---- */

/* Plans and allocates. The model then loads its coefficients through a change, and calls stencil_solver_finish. */
stencil_status stencil_solver_create(const stencil_model *model, double dt, int64_t schedule,
                                     const stencil_tiling *tiling, stencil_solver **solver);
/* Compiles `created` and hands it over in `solver`, or releases it if that or `status` is a failure. */
stencil_status stencil_solver_finish(stencil_solver *created, stencil_status status, stencil_solver **solver);

/* Settles `dt`, which is 0 if left out, against the stability limit. `cause` completes "the limit is ... for". */
stencil_status stencil_solver_settle_dt(double limit, const char *cause, double *dt);

/* A coefficient's values, as the kernels want them: scale * value^power, where `power` is 1, 2 or -1. With power 0,
 * they are 1 where the value is not zero and 0 elsewhere. */
typedef struct {
    const stencil_view *view; /* Over the user's grid. */
    double scale;
    int power;
    const char *name;
    bool profile; /* The view is over the domain instead, and varies along the array's own axes. */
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

/* Lends the host a whole-domain array's cells on the user's grid. `part` counts components, and then slots. */
stencil_status stencil_solver_open_array(const stencil_solver *solver, int array, int64_t part, stencil_window *window);

/* Sets the previous time level of array 0, in place of the start stage. */
stencil_status stencil_solver_write_previous(stencil_solver *solver, const stencil_array *values);

/* Copies a caller's number or list. Free `values` unless it goes into the solver. */
stencil_status stencil_signal_read(const stencil_array *array, const char *name, stencil_dtype dtype,
                                   stencil_signal *signal);

/* ---- Within the engine ---- */

/* arrays.c */
stencil_status stencil_solver_allocate(stencil_solver *solver);
stencil_status stencil_solver_lay_out(const stencil_solver *solver, int array, unsigned axes, stencil_layout *layout);
void stencil_solver_locate(const stencil_solver *solver, stencil_geometry *geometry);
stencil_memory *stencil_solver_now(const stencil_solver *solver, int array);
/* Exchanges the two levels of every array that `stage` writes. */
void stencil_solver_flip(stencil_solver *solver, int stage);
/* Brings each field's layout and ghost cells up to date with what others have done to it. */
stencil_status stencil_solver_adopt_fields(stencil_solver *solver);
/* Enqueues the filling of periodic margins. */
stencil_status stencil_solver_wrap(stencil_solver *solver);

/* compose.c */
void stencil_solver_compose(const stencil_solver *solver, stencil_text *source);

/* launch.c */
stencil_status stencil_solver_compile(stencil_solver *solver);
void stencil_solver_release_kernels(stencil_solver *solver);
stencil_status stencil_solver_enqueue_start(stencil_solver *solver);
/* Enqueues a batch of steps. */
stencil_status stencil_solver_enqueue(stencil_solver *solver, int64_t steps);

#endif
