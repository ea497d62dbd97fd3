/* A fluid, as the files of this folder see it. kernels/fluid/lattice.h has the method. */
#ifndef STENCIL_FLUID_FLUID_H
#define STENCIL_FLUID_FLUID_H

#include "base/error.h"
#include "engine/solver.h"
#include "fluid/lattice.h"

/* The model's arrays. There is one for each side of the three inner axes. */
enum { FLUID_LINKS, FLUID_KINDS, FLUID_LAG, FLUID_EDDY, FLUID_FORCE, FLUID_SIDES };

/* What it keeps among the solver's numbers, for the host alone. Each side has a kind, a speed and a pressure. */
enum {
    FLUID_DENSITY,
    FLUID_THINNEST,
    FLUID_THICKEST,
    FLUID_MODELLED,
    FLUID_BOUNDARIES,
    FLUID_SPEEDS = FLUID_BOUNDARIES + 6,
    FLUID_PRESSURES = FLUID_SPEEDS + 6
};

/* ---- units.c ---- */

/* The extremes of some inputs, over the whole grid. */
typedef struct {
    double speed, pressure;
    double thinnest, thickest; /* Viscosities. */
    bool modelled;             /* Whether there is a model of turbulence. */
    double density;
} stencil_regime;

/* Those that a solver keeps. The speed and the pressure are those of its sides. */
stencil_regime stencil_regime_kept(const stencil_solver *solver);
/* Settles `dt`, which is 0 if left out, or refuses it. */
stencil_status stencil_regime_settle(const stencil_regime *regime, double spacing, double *dt);
/* The same for a solver's own dt, after a change. */
stencil_status stencil_regime_check(const stencil_solver *solver, const stencil_regime *regime);
/* Raises `largest`, and lowers `least` unless it is NULL, to the lengths of the vectors that `count` views make. */
stencil_status stencil_regime_measure(const stencil_grid *grid, const stencil_view *views, int count, double *least,
                                      double *largest);

/* What 1 on the lattice is in the caller's units. The pressure's is that of a density of 1. */
typedef struct {
    double speed, pressure, viscosity, body_force, force;
} stencil_units;

stencil_units stencil_fluid_units(const stencil_solver *solver);

/* ---- settling.c ---- */

stencil_status stencil_fluid_settling(const stencil_solver *solver, struct stencil_settling *settling);

/* ---- inputs.c ---- */

/* In the order of the names that stencil_solver_set takes. Those of each axis follow each other. */
enum { FLUID_VISCOSITY, FLUID_SMAGORINSKY, FLUID_PRESSURE, FLUID_VELOCITY, FLUID_BODY_FORCE, FLUID_INPUTS = 9 };
static inline int stencil_fluid_input_count(int ndim) { return FLUID_VELOCITY + 2 * ndim; }
extern const char *const stencil_fluid_input_names[FLUID_INPUTS];

/* The caller's inputs over the grid, checked. Those that are not given are zero. */
typedef struct {
    bool given[FLUID_INPUTS];
    bool pushes, starts; /* Whether there is any body force, and any velocity or pressure. */
    stencil_window windows[FLUID_INPUTS];
} stencil_fluid_inputs;

/* Updates `regime`. Close the inputs even after a failure. */
stencil_status stencil_fluid_inputs_open(const stencil_field *field, const stencil_array *const *arrays,
                                         stencil_regime *regime, stencil_fluid_inputs *in);
stencil_status stencil_fluid_inputs_close(stencil_fluid_inputs *in, stencil_status status);
/* Gives the solver the coefficients that are there, and the regime. */
stencil_status stencil_fluid_inputs_load(stencil_solver *solver, const stencil_fluid_inputs *in,
                                         const stencil_regime *regime);

/* ---- cells.c ---- */

/* Gives the solver the kind of each cell. `solid` is over the cells that its field covers. */
stencil_status stencil_fluid_load_kinds(stencil_solver *solver, const stencil_view *solid);

/* ---- sides.c ---- */

typedef struct {
    stencil_boundary_kind kind; /* STENCIL_FIXED if the side is absent, or stays as it is. */
    bool acts;                  /* Whether it does more than a resting wall. */
    double speed, pressure;     /* The largest. */
    stencil_view values[4];     /* The velocities along the grid's axes, and then the pressure: over the whole face. */
} stencil_fluid_side;

/* `given` has the low and high side of each of the grid's axes, or NULL, and `sides` those of the inner axes. It
 * updates `regime`. Free the sides even after a failure. */
stencil_status stencil_fluid_sides_read(const stencil_grid *grid, const stencil_boundary *const *given,
                                        stencil_regime *regime, stencil_fluid_side sides[6]);
void stencil_fluid_sides_free(stencil_fluid_side sides[6]);
/* The solver must have its kinds of cell. */
stencil_status stencil_fluid_sides_load(stencil_solver *solver, const stencil_fluid_side sides[6]);

/* ---- moments.c ---- */

/* The second puts the fluid in equilibrium with the inputs' velocity and pressure. The first does all of it that could
 * be refused, and makes room for those inputs on the device. Release that when done. */
stencil_status stencil_fluid_prepare_start(stencil_solver *solver, stencil_store *room);
stencil_status stencil_fluid_start(stencil_solver *solver, const stencil_fluid_inputs *in, stencil_store given);
stencil_status stencil_fluid_derive(stencil_solver *solver);

/* Refuses any other solver. `call` is the public function. */
static inline stencil_status stencil_fluid_check(const stencil_solver *solver, const char *call) {
    STENCIL_TRY(stencil_solver_check_idle(solver, call));
    if (solver->model.derive != stencil_fluid_derive)
        return stencil_fail(STENCIL_INVALID, "%s needs a fluid, not a %s solver", call, solver->model.name);
    return STENCIL_OK;
}

#endif
