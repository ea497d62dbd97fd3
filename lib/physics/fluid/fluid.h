/* A fluid, as the files of this folder see it. kernels/fluid/lattice.h has the method. */
#ifndef STENCIL_FLUID_FLUID_H
#define STENCIL_FLUID_FLUID_H

#include "base/error.h"

#include "solver/solver.h"

/* It needs the types of tables.h. */
#include "fluid/lattice.h"

/* The model's arrays. There is one for each side of the three inner axes. */
enum { FLUID_LINKS, FLUID_KINDS, FLUID_LAG, FLUID_EDDY, FLUID_FORCE, FLUID_SIDES };

/* Its numbers, which the update names by these values. Velocities are in cells a step, along the three inner axes. */
enum {
    FLUID_SCALES,        /* What each side's array is in units of. */
    FLUID_OUTSIDES = 6,  /* The least density beyond each side that is an outflow. */
    FLUID_RETURN = 12,   /* The rate at which outflows return to that. */
    FLUID_SUPPLIED = 13, /* The lowest velocities that the sides give, and then the highest. */
    /* The rest come from the start, and belong to a checkpoint. */
    FLUID_STARTED = 19, /* The same of the cells beside the outflows. */
    FLUID_LEVEL = 25,   /* The middle of the pressures. */
    FLUID_HOLDS,        /* Whether the outflows hold their pressure at every step. */
    FLUID_CHANGED,      /* One more than the step at which an inflow first changed, or 0. */
    FLUID_NUMBERS
};

/* ---- regime.c ---- */

typedef struct {
    double lowest, highest;
} stencil_extremes;

typedef struct {
    stencil_boundary_kind kind; /* STENCIL_FIXED if the side is absent. */
    double speed;
    union {
        stencil_extremes pressures;     /* Of an outflow. */
        stencil_extremes velocities[3]; /* Of any other, along the inner axes. */
    };
} stencil_side_regime;

/* What a solver remembers of its inputs, over the whole grid. */
typedef struct {
    stencil_side_regime sides[6];
    double thinnest, thickest; /* Viscosities. */
    double density;
    double push[3];     /* The body force along the grid's axes, if it is a number for each. */
    uint64_t obstacles; /* Their hash. */
    bool modelled;      /* Whether there is a model of turbulence, */
    bool pushed;        /* any body force, */
    bool screened;      /* any obstacle on an inflow, */
    bool lined;         /* and any on an outflow. */
} stencil_regime;

/* The extremes of the velocity and the pressure with which a flow starts. All are zero if there is no start. */
typedef struct {
    double speed;
    bool pressed; /* Whether the pressure is given. */
    stencil_extremes pressures;
    stencil_extremes edges[3]; /* The velocities beside the outflows, along the inner axes. */
} stencil_start;

stencil_regime stencil_regime_kept(const stencil_solver *solver);
/* These set the numbers that follow from it and the solver's dt. */
void stencil_regime_keep(stencil_solver *solver, const stencil_regime *regime);
void stencil_start_keep(stencil_solver *solver, const stencil_regime *regime, const stencil_start *start);
/* Notes how the sides have changed, before `regime` is kept. */
void stencil_regime_note_change(stencil_solver *solver, const stencil_regime *regime);
/* The pressure that the links count from: the outflows' lowest, or with no outflow the middle of the start's. */
double stencil_fluid_level(const stencil_solver *solver);
/* The furthest that a pressure lies from that, and the largest speed. */
double stencil_regime_pressure(const stencil_regime *regime, const stencil_start *start);
double stencil_regime_speed(const stencil_regime *regime, const stencil_start *start);

/* What 1 on the lattice is in the caller's units. The pressure's is that of a density of 1. */
typedef struct {
    double speed, pressure, viscosity, body_force, force;
} stencil_units;

stencil_units stencil_fluid_units(const stencil_solver *solver);

/* ---- units.c ---- */

/* Settles `dt`, which is 0 if left out, or refuses it. */
stencil_status stencil_regime_settle(const stencil_regime *regime, const stencil_start *start, double spacing,
                                     double *dt);
/* The same for a solver's own dt, after a change. */
stencil_status stencil_regime_check(const stencil_solver *solver, const stencil_regime *regime,
                                    const stencil_start *start);
/* Fails if the flow has passed the limit on the Mach number. `speed` is its largest, in cells a step. */
stencil_status stencil_regime_check_speed(const stencil_solver *solver, double speed);

/* ---- settling.c ---- */

stencil_status stencil_fluid_settling(const stencil_solver *solver, struct stencil_settling *settling);

/* ---- inputs.c ---- */

/* Gives the extremes of one view's values, or of the lengths of the vectors that several make. Every part of the grid
 * calls it, with no views if it has none of the cells. It skips those where `solid`, unless that is NULL, is further
 * than `fluid` from zero. With no cells at all, both are zero. */
stencil_status stencil_fluid_measure(const stencil_grid *grid, const stencil_view *views, int count,
                                     const stencil_view *solid, double fluid, stencil_extremes *extremes);

/* In the order of the names that stencil_solver_set takes. Those of each axis follow each other. */
enum { FLUID_VISCOSITY, FLUID_SMAGORINSKY, FLUID_PRESSURE, FLUID_VELOCITY, FLUID_BODY_FORCE, FLUID_INPUTS = 9 };
static inline int stencil_fluid_input_count(int ndim) { return FLUID_VELOCITY + 2 * ndim; }
extern const char *const stencil_fluid_input_names[FLUID_INPUTS];

/* The caller's inputs over the grid, checked. Those that are not given are zero. */
typedef struct {
    bool given[FLUID_INPUTS];
    bool pushes, starts; /* Whether there is any body force, and any velocity or pressure. */
    stencil_window windows[FLUID_INPUTS];
    unsigned kept; /* A bit for each component of the force that stays as it is. */
    stencil_start start;
} stencil_fluid_inputs;

/* Close the inputs even after a failure. */
stencil_status stencil_fluid_inputs_open(const stencil_field *field, const stencil_array *const *arrays,
                                         stencil_fluid_inputs *in);
/* Finds their start, and updates `regime`, which has the sides. `solid` and `fluid` are as above. */
stencil_status stencil_fluid_inputs_measure(const stencil_field *field, stencil_fluid_inputs *in,
                                            const stencil_view *solid, double fluid, stencil_regime *regime);
stencil_status stencil_fluid_inputs_close(stencil_fluid_inputs *in, stencil_status status);
/* Gives the solver the coefficients that are there, and the regime. */
stencil_status stencil_fluid_inputs_load(stencil_solver *solver, const stencil_fluid_inputs *in,
                                         const stencil_regime *regime);

/* ---- cells.c ---- */

/* Gives the solver the kind of each cell, and updates `regime`. `solid` is over the cells that its field covers. */
stencil_status stencil_fluid_load_kinds(stencil_solver *solver, const stencil_view *solid, stencil_regime *regime);

/* ---- sides.c ---- */

typedef struct {
    stencil_boundary_kind kind; /* STENCIL_FIXED if the side is absent, or stays as it is. */
    bool acts;                  /* Whether it does more than a resting wall. */
    stencil_view values[4];     /* The velocities along the grid's axes, and then the pressure: over the whole face. */
} stencil_fluid_side;

/* `given` has the low and high side of each of the grid's axes, or NULL, and `sides` those of the inner axes. It
 * updates `regime`. Free the sides even after a failure. */
stencil_status stencil_fluid_sides_read(const stencil_grid *grid, const stencil_boundary *const *given,
                                        stencil_regime *regime, stencil_fluid_side sides[6]);
void stencil_fluid_sides_free(stencil_fluid_side sides[6]);
/* Gives the solver the sides and the regime. It must have its kinds of cell. */
stencil_status stencil_fluid_sides_load(stencil_solver *solver, const stencil_fluid_side sides[6],
                                        const stencil_regime *regime);

/* ---- resume.c ---- */

/* The model's calls for checkpoints. */
void stencil_fluid_add_set_up(const stencil_solver *solver, stencil_text *text, int version);
stencil_status stencil_fluid_retime(stencil_solver *solver, double dt);
stencil_status stencil_fluid_migrate(stencil_solver *solver, int version);

/* ---- moments.c ---- */

/* The second puts the fluid in equilibrium with the inputs' velocity and pressure. The first does all of it that could
 * be refused, and makes room for those inputs on the device. Release that when done. */
stencil_status stencil_fluid_prepare_start(stencil_solver *solver, stencil_store *room);
stencil_status stencil_fluid_start(stencil_solver *solver, const stencil_fluid_inputs *in, stencil_store given);
stencil_status stencil_fluid_derive(stencil_solver *solver);
/* Takes a pressure from all of the fluid. */
stencil_status stencil_fluid_lower(stencil_solver *solver, double pressure);
/* Fails if the flow has become too fast. */
stencil_status stencil_fluid_check_speed(stencil_solver *solver);
stencil_status stencil_fluid_rehearse(stencil_solver *solver);

/* Refuses any other solver. `call` is the public function. */
static inline stencil_status stencil_fluid_check(const stencil_solver *solver, const char *call) {
    STENCIL_TRY(stencil_solver_check_idle(solver, call));
    if (solver->model.hooks.derive != stencil_fluid_derive)
        return stencil_fail(STENCIL_INVALID, "%s needs a fluid, not a %s solver", call, solver->model.name);
    return STENCIL_OK;
}

#endif
