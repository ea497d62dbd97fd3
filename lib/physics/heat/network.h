/* Heat as a network of conductances, for steady states, implicit steps and results. It reads the solver's own
 * coefficients, and keeps u in the device's widest reals. On a split grid every part makes each call. */
#ifndef STENCIL_PHYSICS_HEAT_NETWORK_H
#define STENCIL_PHYSICS_HEAT_NETWORK_H

#include "multigrid/multigrid.h"
#include "physics/heat/heat.h"

/* As kernels/heat/tasks.h uses them. The last has the point sources' heat. */
enum { HEAT_NOW, HEAT_CHANGE, HEAT_BEFORE, HEAT_FIRST, HEAT_SECOND, HEAT_EXTRA, HEAT_VECTORS };

typedef struct {
    stencil_solver *solver;
    stencil_field *field;
    stencil_workers workers;
    stencil_layout layout;
    unsigned periodic; /* A bit for each such axis of the whole grid. */
    stencil_memory *plan, *values, *kinds, *vectors[HEAT_VECTORS];
    stencil_multigrid *multigrid; /* Or NULL. */
    stencil_dtype carried;        /* Its vectors' type. */
    double numbers[HEAT_NUMBERS];
    bool radiates, nonlinear;
    /* The field's version and the solver's steps, when u was last written to the field. */
    uint64_t version;
    int64_t steps;
} stencil_network;

/* The norms that HEAT_BALANCE gives. */
typedef struct {
    double residual, load, gross, size;
} stencil_balance;

/* What turns the tasks' heat into the caller's: a cell's volume over h^2. */
static inline double stencil_network_heat_unit(const stencil_grid *grid) {
    double unit = 1 / (grid->least_spacing * grid->least_spacing);
    for (int axis = 0; axis < 3; axis++)
        unit *= stencil_grid_has_axis(grid, axis) ? grid->spacing[axis] : 1;
    return unit;
}

/* ---- network.c ---- */

/* The solver keeps it. If it is `solving`, it has a multigrid and u is the field's. Otherwise u may be the unrounded
 * values that the field came from. Each series is at its next sample. */
stencil_status stencil_network_open(stencil_solver *solver, bool solving, stencil_network **network);
/* Makes a vector, unless it is there. */
stencil_status stencil_network_need(stencil_network *network, int vector);
/* Lends the host the part's cells of a vector of `dtype`. */
stencil_status stencil_network_lend(const stencil_network *network, stencil_memory *vector, stencil_dtype dtype,
                                    stencil_access access, stencil_window *window);
/* Fills a vector, margins included, from a caller's array over the grid. */
stencil_status stencil_network_fill(stencil_network *network, int vector, const stencil_array *values,
                                    const char *name);
/* Writes u to the field. If it is `dithered`, changes that are too small for the field's type add up over calls. */
stencil_status stencil_network_store(stencil_network *network, bool dithered);

/* `results` may be NULL, or gets HEAT_RESULTS of all the parts. */
stencil_status stencil_network_run(stencil_network *network, int task, int which, double *results);
/* Either task of that name. It leaves the multigrid a residual of a size that it can work with. */
stencil_status stencil_network_balance(stencil_network *network, int task, stencil_balance *balance);
/* `solve` has its norms in the balance's units. */
stencil_status stencil_network_solve(stencil_network *network, int total, stencil_solve *solve);

/* Tells a caller's callback how far a call is, and fails if that cancels it. */
typedef struct {
    stencil_progress progress;
    void *user;
    double reported;
} stencil_reporter;

stencil_status stencil_reporter_due(const stencil_reporter *reporter, const stencil_grid *grid, bool *due);
stencil_status stencil_reporter_tell(stencil_reporter *reporter, const stencil_grid *grid, int64_t done, int64_t total);

/* ---- loads.c: what follows a series, over the `span` of a step, in samples ---- */

/* A parabola would pass through fewer samples, whatever they are. */
enum { HEAT_FEWEST_FITTED = 8 };

typedef struct {
    stencil_series series; /* From its first sample on. */
    double place;          /* Of now. */
    double pull, reach;    /* The most that one unit of it warms a cell in the time of a sample, and at all. */
    double fit[3];         /* Legendre's coefficients over the step. */
    double sent;           /* A wavelet's value in the network. */
} stencil_load;

typedef struct {
    int64_t cell[3], line;
    double weight;
} stencil_load_tap;

typedef struct {
    stencil_network *network;
    stencil_load *of; /* The HEAT_SERIES, and then the wavelets. */
    int64_t count;
    stencil_load_tap *taps;
    int64_t tap_count;
} stencil_loads;

/* Gives the network each load at its next sample. Close them even after a failure. */
stencil_status stencil_loads_open(stencil_network *network, stencil_loads *loads);
void stencil_loads_close(stencil_loads *loads);
/* Finds each one's pull and reach. */
stencil_status stencil_loads_sense(stencil_loads *loads);
/* Fits a parabola to each, over about the longest span up to `wanted` for which that errs by `tolerance` in u. */
double stencil_loads_fit(stencil_loads *loads, double wanted, double tolerance);
/* Whether some change with every sample, and yet parabolas fit the next few. */
bool stencil_loads_are_smooth(stencil_loads *loads, double tolerance);
/* Replaces each by its mean over a span. */
void stencil_loads_average(stencil_loads *loads, double span);
/* Gives the network their values at a share of that span. */
stencil_status stencil_loads_apply(stencil_loads *loads, double share);
/* Moves the solver's series on, once it has counted the step. */
void stencil_loads_use_up(stencil_loads *loads, double span);

/* ---- islands.c: the pieces of a body that nothing cools ---- */

typedef struct {
    stencil_network *network;
    int32_t *labels;
    int64_t count, shared;
    double *rows; /* Several numbers for each. */
} stencil_islands;

/* Notes their heat, and refuses any that gain or lose some. Close them even after a failure. */
stencil_status stencil_islands_open(stencil_network *network, stencil_islands *islands);
void stencil_islands_close(stencil_islands *islands);
/* After a balance: takes what rounding has left of each one's net gain from the residual, and ties one cell down. */
stencil_status stencil_islands_tie(stencil_islands *islands, stencil_balance *balance);
/* Moves each one's level until it holds the heat that it had. */
stencil_status stencil_islands_level(stencil_islands *islands);

/* ---- steady.c ---- */

/* With the task HEAT_BALANCE, finds the steady state and writes it to the field. With HEAT_BALANCE_ADJOINT, finds its
 * adjoint. */
stencil_status stencil_network_settle(stencil_network *network, int task, stencil_steady_options options,
                                      stencil_convergence *result);

/* ---- probes.c ---- */

/* Gives each group of receivers a sample of a vector. */
stencil_status stencil_network_sample(stencil_network *network, int vector);

#endif
