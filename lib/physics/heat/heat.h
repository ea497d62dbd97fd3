/* What heat's files share. A model with real materials or surfaces is a body, whose updates are kernels/heat/body.cl.
 */
#ifndef STENCIL_PHYSICS_HEAT_HEAT_H
#define STENCIL_PHYSICS_HEAT_HEAT_H

#include "field/surface.h"
#include "heat/laws.h"
#include "heat/tasks.h"
#include "solver/settling.h"

/* The solver's numbers. A body's kernels see the first four. */
enum {
    HEAT_AREA_RATE, /* h^2 / dt */
    HEAT_SHARES,    /* h^2 over each axis's spacing. */
    HEAT_UNIFORM_CAPACITY = HEAT_SHARES + 3,
    HEAT_OWN_DT, /* Whether dt is the default for its material. */
    /* The ranges of the curves. */
    HEAT_LEAST_CONDUCTS,
    HEAT_MOST_CONDUCTS,
    HEAT_LEAST_HOLDS,
    HEAT_MOST_HOLDS,
    HEAT_MELTING_RANGE, /* Or 0. */
    HEAT_MOST_TRANSFER, /* The largest h on the faces of voids. */
    HEAT_VOIDS_RADIATE
};

static inline bool stencil_heat_has(const stencil_model *model, int array) {
    return (array <= HEAT_MASK || model->surfaces) && !model->arrays[array].absent;
}

static inline int stencil_heat_resistivity(const stencil_model *model, int axis) {
    return axis < 2 && stencil_heat_has(model, HEAT_RESISTIVITY_0 + axis) ? HEAT_RESISTIVITY_0 + axis
                                                                          : HEAT_RESISTIVITY;
}

/* ---- inputs.c ---- */

/* A solver that is no body takes those up to the power. */
enum {
    HEAT_DIFFUSIVITY,
    HEAT_CONDUCTIVITY,
    HEAT_CAPACITY,
    HEAT_SOURCE,
    HEAT_HELD,
    HEAT_POWER_INPUT,
    HEAT_EXCHANGE_INPUT,
    HEAT_AMBIENT_INPUT,
    HEAT_VOID,
    HEAT_LATENT_INPUT,
    HEAT_ALONG_AXES, /* The caller's. */
    HEAT_INPUTS = HEAT_ALONG_AXES + 3
};

extern const char *const stencil_heat_input_names[HEAT_INPUTS];

/* The caller's inputs, checked. A diffusivity has become a conductivity with a capacity of 1. */
typedef struct {
    bool given[HEAT_INPUTS];
    stencil_window windows[HEAT_INPUTS];
    stencil_series power;
} stencil_heat_inputs;

/* `voids` is whether the body has any, in which it needs no capacity. Close the inputs even after a failure. */
stencil_status stencil_heat_open_inputs(const stencil_field *field, const stencil_array *const arrays[HEAT_INPUTS],
                                        const double numbers[HEAT_INPUTS], bool voids, stencil_heat_inputs *in);
stencil_status stencil_heat_close_inputs(stencil_heat_inputs *in, stencil_status status);
/* The array that an input fills, or 0. */
int stencil_heat_input_array(int ndim, int input);
/* The input from which an array of a model, which may be NULL, takes new values, or -1. */
int stencil_heat_array_input(const stencil_heat_inputs *in, const stencil_model *model, int ndim, int array);

/* ---- change.c ---- */

/* Adds the inputs that are there to `change`, for steps of `dt`, and ends it. */
stencil_status stencil_heat_load(stencil_solver *solver, stencil_heat_inputs *in, double dt, stencil_change *change);
stencil_status stencil_heat_set(stencil_solver *solver, const stencil_array *const *values);

/* ---- limit.c ---- */

/* The limit is the least, over the body's cells, of the capacity divided by the sum of k / h^2 over the cell's faces
 * and half its exchange. If `monotone`, whatever pulls harder than a neighbour counts for more, so that no cell
 * overshoots. The materials are the inputs', and else those of `solver`, which may be NULL. `numbers` are as a
 * solver's. */
stencil_status stencil_heat_settle_dt(const stencil_field *field, const stencil_heat_inputs *in,
                                      const stencil_solver *solver, const double *numbers, bool monotone, double *dt);

/* ---- curves.c ---- */

enum { HEAT_MOST_ROWS = 1024 };

/* As kernels/heat/laws.h has it. */
typedef struct {
    int rows;
    double at[HEAT_MOST_ROWS][STENCIL_COLUMNS];
} stencil_heat_table;

/* It has no rows if the options have no curve and no melting. `numbers` gets the curves' ranges. */
stencil_status stencil_heat_make_table(const stencil_field *field, const stencil_heat_options *options,
                                       const stencil_heat_inputs *in, stencil_heat_table *table, double *numbers);
stencil_status stencil_heat_load_table(stencil_change *change, const stencil_solver *solver,
                                       const stencil_heat_table *table);
/* From the solver's own, which may be rounded. */
stencil_status stencil_heat_read_table(const stencil_solver *solver, stencil_heat_table *table);

/* ---- sides.c ---- */

/* Gives an update to each side whose heat its ghost cells do not carry, or would round away. */
stencil_status stencil_heat_take_sides(stencil_solver *solver);
/* One of a body's updates, with the bindings that they all have. */
stencil_update stencil_heat_body_update(const stencil_model *model, int variant, int axis);
/* Reads the surface of a body's voids, which may be NULL, and puts its part in `numbers`. Free its terms and its drive
 * even after a failure. */
stencil_status stencil_heat_read_surface(const stencil_field *field, const stencil_boundary *given,
                                         stencil_surface *surface, double *numbers);
stencil_status stencil_heat_load_surface(stencil_solver *solver, const stencil_surface *surface, const double *numbers);

/* ---- probes.c ---- */

stencil_status stencil_heat_place_probes(const stencil_solver *solver, stencil_positions positions);
stencil_status stencil_heat_finish_probes(const stencil_solver *solver, const stencil_receivers *group, int64_t steps);

/* ---- settling.c ---- */

stencil_status stencil_heat_settling(const stencil_solver *solver, struct stencil_settling *settling);

/* ---- network.c ---- */

/* Has the next solve build its multigrid anew. */
void stencil_heat_forget_weights(stencil_solver *solver);
/* Refuses a solver that is NULL, busy or for another equation, and brings its inputs up to date. */
stencil_status stencil_heat_begin(stencil_solver *solver, const char *call);

#endif
