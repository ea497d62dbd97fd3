/* What the library's equations on staggered grids share. Each is a file in the users' language: a preamble, a stage for
 * the fields that live halfway between steps, and one for the others. A line that starts a comment with "Stage" begins
 * each. */
#ifndef STENCIL_PHYSICS_MEDIA_SYSTEM_H
#define STENCIL_PHYSICS_MEDIA_SYSTEM_H

#include "physics/media/medium.h"

enum { STENCIL_MAX_COMPONENTS = 9, STENCIL_SYSTEM_PARAMETERS = 3 };

/* The solver's numbers that kernels do not see. */
enum {
    STENCIL_SYSTEM_SLOWEST = STENCIL_NUMBER_PARAMETERS + STENCIL_SYSTEM_PARAMETERS,
    STENCIL_SYSTEM_OWN /* For the equation to use. */
};

/* One of the fields. Its sets of axes have a bit for each of the caller's, and may name some that the grid lacks. */
typedef struct {
    const char *name;
    unsigned stagger;
    unsigned tractions; /* The axes whose free surfaces it is zero on. */
    bool halfway;
} stencil_component;

/* The options that the equations share. */
typedef struct {
    const stencil_boundary *boundary;
    const stencil_boundary *const (*sides)[2];
    int64_t order, dtype, schedule;
    double dt;
    const stencil_tiling *tiling;
} stencil_system_options;

typedef struct {
    const char *name;
    const stencil_file *file;
    const char *macros;
    stencil_boundary_kind stiff; /* The mirror on which the values that lie there are zero. */
    stencil_boundary_kind other; /* The other kind of mirror that it takes. */
    bool passive;                /* As in stencil_setting. */
    bool filters_halfway;        /* Which fields such layers filter. Those must have no losses of their own. */
    int count;
    stencil_component components[STENCIL_MAX_COMPONENTS];
    stencil_field *fields[STENCIL_MAX_COMPONENTS]; /* The first is written by the last stage. */
    /* These end with NULL. The hidden variables are optional. */
    const char *const *hidden, *const *parameters, *const *coefficients;
} stencil_system;

/* Makes the fields, and then makes `call` on each part, which is to make the solver. */
stencil_status stencil_system_create(stencil_grid *grid, stencil_system *system, const stencil_system_options *shared,
                                     stencil_call call, stencil_solver **solver);
/* A part's copy of the system in `call`, with halos around its fields. Those allow for passive layers if it
 * `may_filter`. */
stencil_status stencil_system_take_part(const stencil_call *call, const stencil_system_options *shared, bool may_filter,
                                        stencil_system *system);

/* Gives a model that has been begun the system's code, with the arrays that it lacks. Release the model's code even
 * after a failure. */
stencil_status stencil_system_describe(const stencil_system *system, stencil_model *model);
/* Begins a model on the system's first field. */
void stencil_system_begin(const stencil_system *system, int order, stencil_model *model);

/* The limit on dt in a uniform medium of that speed. */
double stencil_system_limit(const stencil_grid *grid, int order, double speed);
/* Settles `dt`, which is 0 if left out. `sure` is a further limit, or infinite. */
stencil_status stencil_system_settle_dt(const stencil_grid *grid, int order, double fastest, double slowest,
                                        double sure, double *dt);

/* Sets the numbers that follow from the grid, dt and the waves. */
void stencil_system_take_numbers(stencil_solver *solver, double slowest);
/* Adds a coefficient of that name to `change`. */
stencil_status stencil_system_compute(stencil_change *change, const stencil_solver *solver,
                                      stencil_coefficient coefficient);
/* Allocates `created` and hands it over. Its program waits for the first step, by when it has its points. */
stencil_status stencil_system_finish(stencil_solver *created, stencil_status status, stencil_solver **solver);

#endif
