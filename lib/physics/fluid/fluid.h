/* A fluid, as the files of this folder see it. kernels/fluid/lattice.h has the method. */
#ifndef STENCIL_FLUID_FLUID_H
#define STENCIL_FLUID_FLUID_H

#include <string.h>

#include "base/error.h"
#include "solver/solver.h"

/* It needs the types of tables.h. */
#include "fluid/lattice.h"

/* The model's arrays. There is one for each side of the three inner axes. Those from the temperature on are there only
 * with one. Curved walls add the distance and the slack at the end. */
enum {
    FLUID_LINKS,
    FLUID_KINDS,
    FLUID_LAG,
    FLUID_EDDY,
    FLUID_FORCE,
    FLUID_SIDES,
    FLUID_TEMPERATURE = FLUID_SIDES + 6,
    FLUID_FLUX,
    FLUID_RATE,
    FLUID_RESISTIVITY,
    FLUID_LIFT,
    FLUID_WARM_ARRAYS
};

static inline bool stencil_fluid_is_warm(const stencil_model *model) { return model->stage_count > 1; }

/* The distance's array, which the slack's follows, or 0. */
static inline int stencil_fluid_curves(const stencil_model *model) {
    int first = stencil_fluid_is_warm(model) ? FLUID_WARM_ARRAYS : FLUID_TEMPERATURE;
    return model->array_count > first ? first : 0;
}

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
    /* Only with a temperature: */
    FLUID_REFERENCE,
    FLUID_MEAN, /* The fluid's, when the caller last wrote it. */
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
    double diffusivity;   /* That limits dt. */
    double falling;       /* The speed of a free fall under the buoyancy, at the start. */
    double vectors[2][3]; /* The body force and the buoyancy along the grid's axes, if they are a number for each. */
    uint64_t obstacles;   /* Their hash. */
    bool modelled;        /* Whether there is a model of turbulence, */
    bool pushed[2];       /* any body force and any buoyancy, */
    bool screened;        /* any obstacle on an inflow, */
    bool lined;           /* and any on an outflow. */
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
    double speed, pressure, viscosity, acceleration, body_force, force;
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
 * calls it, with no views if it has none of the cells. It skips those where `solid`, unless that is NULL, is not zero.
 * With no cells at all, both are zero. */
stencil_status stencil_fluid_measure(const stencil_grid *grid, const stencil_view *views, int count,
                                     const stencil_view *solid, stencil_extremes *extremes);

/* In the order of the names that stencil_solver_set takes. The vectors' components for each axis follow each other. */
enum {
    FLUID_SOLID,
    FLUID_DISTANCE,
    FLUID_BODIES,
    FLUID_DIFFUSIVITY,
    FLUID_CAPACITY,
    FLUID_KEPT, /* A solver keeps copies of those. */
    FLUID_VISCOSITY = FLUID_KEPT,
    FLUID_SMAGORINSKY,
    FLUID_REFERENCE_TEMPERATURE,
    FLUID_PRESSURE,
    FLUID_VELOCITY,
    FLUID_BODY_FORCE,
    FLUID_BUOYANCY,
    FLUID_VECTORS = 3,
    FLUID_INPUTS = FLUID_VELOCITY + 3 * FLUID_VECTORS
};
static inline int stencil_fluid_input_count(int ndim) { return FLUID_VELOCITY + FLUID_VECTORS * ndim; }
extern const char *const stencil_fluid_input_names[FLUID_INPUTS];

/* Over the cells that the fluid's field covers. */
typedef struct {
    bool given[FLUID_KEPT];
    stencil_view of[FLUID_KEPT];
    stencil_view solid; /* Bytes, or zero: all the obstacles together. */
    int64_t bodies;
} stencil_fluid_copies;

/* Frees those that `others`, unless that is NULL, do not share. */
void stencil_fluid_copies_free(const stencil_fluid_copies *copies, const stencil_fluid_copies *others);

/* The caller's inputs over the grid, checked. Those that are not given are zero. */
typedef struct {
    bool given[FLUID_INPUTS];
    bool starts, shapes; /* Whether there is any velocity or pressure, and any obstacles or labels. */
    bool pushes[2];      /* Whether there is any body force, and any buoyancy. */
    unsigned kept[2];    /* A bit for each of their components that stays as it is. */
    stencil_window windows[FLUID_INPUTS];
    stencil_fluid_copies copies; /* That the solver is to have. They start as its own. */
    stencil_start start;
} stencil_fluid_inputs;

void stencil_fluid_list_components(const stencil_fluid_inputs *in, int first, stencil_view views[3]);
/* Close the inputs even after a failure. `warm` is whether the fluid has a temperature. */
stencil_status stencil_fluid_inputs_open(const stencil_field *field, bool warm, const stencil_array *const *arrays,
                                         stencil_fluid_inputs *in);
/* Finds their start, and updates `regime`, which has the sides. */
stencil_status stencil_fluid_inputs_measure(const stencil_field *field, stencil_fluid_inputs *in,
                                            stencil_regime *regime);
/* `own` is the solver's copies, or NULL. */
stencil_status stencil_fluid_inputs_close(stencil_fluid_inputs *in, const stencil_fluid_copies *own,
                                          stencil_status status);

/* ---- obstacles.c ---- */

/* Works out the copies' solid cells and count of bodies. `relabelled` is whether their labels are new. */
stencil_status stencil_fluid_unite(const stencil_field *field, stencil_fluid_copies *copies, bool relabelled);

/* ---- cells.c ---- */

static inline bool stencil_fluid_is_shore(int kind) {
    return kind == STENCIL_CELL_SHORE || kind == STENCIL_CELL_CURVED;
}

/* Adds the kind of each cell to a change, and its distance if walls are curved. It updates `regime`, and says whether
 * any link is pinched. */
stencil_status stencil_fluid_add_cells(stencil_change *change, const stencil_solver *solver,
                                       const stencil_fluid_copies *copies, stencil_regime *regime, bool *pinched);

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
/* Adds them to a change, for the kinds of cell that it has, or else for the solver's. */
stencil_status stencil_fluid_add_sides(stencil_change *change, const stencil_solver *solver,
                                       const stencil_fluid_side sides[6], const stencil_regime *regime);

/* ---- contacts.c ---- */

/* Where this part's fluid touches the bodies. Body 0 is the obstacles that have no label. */
typedef struct {
    bool current;
    stencil_contact *list; /* In the order of their bodies. */
    int64_t *firsts;       /* Where each body's start, and then their count. */
    double (*centres)[3];  /* In cells of the whole grid. */
    stencil_contact_run *runs;
    int64_t run_count;
    stencil_memory *list_memory, *runs_memory;
} stencil_contacts;

/* Makes the solver's, unless they are current. Every part calls it. */
stencil_status stencil_contacts_need(const stencil_solver *solver);
void stencil_contacts_release(stencil_contacts *contacts);
/* The cells after which the whole grid repeats along an axis, or 0. */
static inline int64_t stencil_fluid_period(const stencil_field *field, int axis) {
    return field->sides[axis][0].kind == STENCIL_PERIODIC ? field->grid->whole[axis] : 0;
}
/* A body has a load for each axis, and then those of its torque. */
static inline int stencil_fluid_load_count(int ndim) { return ndim == 3 ? 6 : 3; }
/* One of those in the caller's units, from a force and its moment about the body's pivot, along the inner axes. */
double stencil_contacts_load(const stencil_solver *solver, int64_t body, int load, const double sums[6]);
int64_t stencil_contacts_pivot(const stencil_contacts *contacts, int64_t body, int axis);

/* What a solver keeps as its `own`. */
typedef struct {
    stencil_fluid_side sides[6];
    stencil_fluid_copies copies;
    stencil_contacts contacts;
    stencil_store velocities; /* Room for them, once their slopes are wanted. */
    bool referred;            /* Whether the caller has given a reference temperature, */
    double reference;         /* and that. */
} stencil_fluid_state;

static inline stencil_fluid_state *stencil_fluid_own(const stencil_solver *solver) { return solver->annex.state; }

/* ---- temperature.c ---- */

/* Refuses a field that this fluid cannot carry, and settles its dtype. */
stencil_status stencil_fluid_check_temperature(const stencil_grid *grid, const stencil_field *temperature,
                                               const stencil_regime *regime, int64_t *dtype);
/* Whether no heat can cross the sides but what they prescribe. */
bool stencil_fluid_is_sealed(const stencil_field *temperature, const stencil_regime *regime);
/* Gives the fluid's mean temperature, and `regime` the speed of a free fall. */
stencil_status stencil_fluid_measure_heat(const stencil_field *temperature, const stencil_fluid_inputs *in,
                                          stencil_regime *regime, double *mean);
/* Adds the rate and the resistivity to a change. */
stencil_status stencil_fluid_add_heat(stencil_change *change, const stencil_solver *solver,
                                      const stencil_fluid_copies *copies);
stencil_status stencil_fluid_take_temperature(stencil_solver *solver);

/* ---- arrays.c ---- */

/* Adds the arrays and the updates of the steps. `temperature` may be NULL. */
void stencil_fluid_describe_steps(stencil_model *model, const stencil_fluid_inputs *in, const stencil_regime *regime,
                                  stencil_field *temperature);
/* These give a solver what curved walls need, and what receivers do, unless it has that. */
stencil_status stencil_fluid_grow_curves(stencil_solver *solver);
stencil_status stencil_fluid_grow_readings(stencil_solver *solver);

/* ---- change.c ---- */

/* Gives the solver the inputs that are there, and the regime. It takes over their copies. */
stencil_status stencil_fluid_load(stencil_solver *solver, stencil_fluid_inputs *in, stencil_regime *regime);
stencil_status stencil_fluid_set(stencil_solver *solver, const stencil_array *const *values);

/* ---- probes.c: the model's calls for receivers ---- */

stencil_status stencil_fluid_add_probes(stencil_solver *solver, const stencil_receiver_options *options,
                                        stencil_receivers **receivers);
stencil_status stencil_fluid_expand_receivers(const stencil_solver *solver, const stencil_positions *given,
                                              stencil_positions *all, int64_t *capacity);

/* ---- resume.c ---- */

/* The model's calls for checkpoints. */
void stencil_fluid_add_set_up(const stencil_solver *solver, stencil_text *text, int version);
stencil_status stencil_fluid_retime(stencil_solver *solver, double dt);
stencil_status stencil_fluid_migrate(stencil_solver *solver, int version);

/* ---- kernels.c: those of kernels/fluid/moments.cl ---- */

typedef enum {
    FLUID_CONVERT,
    FLUID_START,
    FLUID_DERIVE,
    FLUID_SWIRL,
    FLUID_REFILL,
    FLUID_LOWER,
    FLUID_SPEEDS,
    FLUID_IMPACTS
} stencil_fluid_job;

stencil_status stencil_fluid_need_kernel(stencil_solver *solver, stencil_fluid_job job);
/* Passes STENCIL_LATTICE_ARGUMENTS. */
stencil_kernel *stencil_fluid_begin(const stencil_solver *solver, stencil_fluid_job job, stencil_cells box);
void stencil_fluid_pass_real(const stencil_solver *solver, stencil_kernel *kernel, double value);
/* Its memory, which may be NULL, and a box of it. */
void stencil_fluid_pass_store(stencil_kernel *kernel, stencil_store store, stencil_cells box);
/* The work-items that take a box. */
int64_t stencil_fluid_count_spans(const stencil_solver *solver, stencil_fluid_job job, stencil_cells box);

/* Room for a row of up to six results from each work-item. */
typedef struct {
    stencil_view rows;
    stencil_memory *memory;
} stencil_fluid_sums;

/* The first makes the kernel and the room. The second launches the kernel, which lacks only that last argument, gives
 * `fold` each row in turn with its number, and frees the room. */
stencil_status stencil_fluid_prepare_sums(stencil_solver *solver, stencil_fluid_job job, stencil_view rows,
                                          stencil_fluid_sums *sums);
stencil_status stencil_fluid_sum(stencil_kernel *kernel, stencil_fluid_sums sums,
                                 void (*fold)(void *total, int64_t number, const double *row), void *total);

/* ---- loads.c ---- */

stencil_status stencil_fluid_rehearse_loads(stencil_solver *solver);

/* ---- moments.c ---- */

/* The second puts the fluid in equilibrium with the inputs' velocity and pressure. The first does all of it that could
 * be refused, and makes room for those inputs on the device. Release that when done. */
stencil_status stencil_fluid_prepare_start(stencil_solver *solver, stencil_store *room);
stencil_status stencil_fluid_start(stencil_solver *solver, const stencil_fluid_inputs *in, stencil_store given);
/* Mends the links after the obstacles have changed from the kinds `before`. Its kernel must be there, and the margins.
 */
stencil_status stencil_fluid_refill(stencil_solver *solver, stencil_memory *before);
stencil_status stencil_fluid_derive(stencil_solver *solver);
/* Takes a pressure from all of the fluid. */
stencil_status stencil_fluid_lower(stencil_solver *solver, double pressure);
/* Fails if the flow has become too fast. */
stencil_status stencil_fluid_check_speed(stencil_solver *solver);
stencil_status stencil_fluid_rehearse(stencil_solver *solver);

/* These refuse any other solver, and the second also one that is busy. `call` is the public function. */
static inline stencil_status stencil_fluid_check_kind(const stencil_solver *solver, const char *call) {
    if (strcmp(solver->model.name, "fluid") != 0)
        return stencil_fail(STENCIL_INVALID, "%s needs a fluid, not a %s solver", call, solver->model.name);
    return STENCIL_OK;
}

static inline stencil_status stencil_fluid_check(const stencil_solver *solver, const char *call) {
    STENCIL_TRY(stencil_solver_check_idle(solver, call));
    return stencil_fluid_check_kind(solver, call);
}

#endif
