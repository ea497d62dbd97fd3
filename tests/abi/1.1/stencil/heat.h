/* Heat's steady states, implicit steps and results. Include stencil.h, which has the conventions. */
#ifndef STENCIL_HEAT_H
#define STENCIL_HEAT_H

#include <stencil/code.h>
#include <stencil/gradients.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Steady states and long times ----
 * These take a solver from stencil_heat_create. They work in float64 where the device has it, whatever the field's
 * type, and keep about 100 bytes a cell for later calls. docs/heat.md has the methods. */

typedef struct stencil_steady_options {
    uint64_t size;
    /* The norm of the cells' heat balances, over that of what sources and sides give them. Default: 1e-8, or as near to
     * that as rounding allows. */
    double tolerance;
    int64_t max_steps;         /* Iterations. Default: 1000, and running out of them is then a warning too. */
    stencil_progress progress; /* Optional. Cancelling leaves the field as it was. */
    void *user;
} stencil_steady_options;

#define STENCIL_STEADY(...) STENCIL_OPTIONS(stencil_steady_options, __VA_ARGS__)

/* Brings the field to its steady state, with each series at its next sample. The clock stands still. A part of the body
 * that nothing cools keeps its heat, and is refused if it gains or loses any. Running out of iterations is no failure:
 * see `converged`. `options` may be NULL. */
STENCIL_API stencil_status stencil_heat_steady(stencil_solver *solver, const stencil_steady_options *options,
                                               stencil_convergence *convergence);

/* Finds the steady state with the default options, and then by one more solve a scalar's derivatives. The one given
 * quantity is its derivative by "u". Those that may be wanted are "conductivity", "diffusivity", "conductivity_0" and
 * so on, "source", "power", "exchange", "ambient", and "u" for the held cells. Each is over the grid, or its sum. */
STENCIL_API stencil_status stencil_heat_steady_gradient(stencil_solver *solver,
                                                        const stencil_derivative_options *options);

typedef struct stencil_advance_options {
    uint64_t size;
    double duration;
    double tolerance; /* About the largest error in u. Default: 1e-4 of the range that u has covered in this call. */
    stencil_progress progress; /* Optional, in millionths of the duration. If it cancels, whole steps stand. */
    void *user;
} stencil_advance_options;

#define STENCIL_ADVANCE(...) STENCIL_OPTIONS(stencil_advance_options, __VA_ARGS__)

/* Takes implicit steps, which choose their own size. Each counts among the solver's, and gives receivers a sample. A
 * sample of a series lasts for dt, as in explicit steps. Recorders and sources that hold cells are refused. */
STENCIL_API stencil_status stencil_heat_advance(stencil_solver *solver, const stencil_advance_options *options);

/* ---- Loads ---- */

/* Adds a source q, over the grid, with a power of its own. That is as in stencil_heat_options, and may be NULL. The
 * heater is a group of sources, and `number` gets the group's. It takes about 100 bytes for each cell that it heats. */
STENCIL_API stencil_status stencil_heat_add_heater(stencil_solver *solver, const stencil_array *source,
                                                   const stencil_array *power, int64_t *number);
/* Gives a heater a new power, from the next step on. */
STENCIL_API stencil_status stencil_heat_set_heater(stencil_solver *solver, int64_t number, const stencil_array *power);
/* Replaces the surface of a solver that was made with voids. */
STENCIL_API stencil_status stencil_heat_set_surface(stencil_solver *solver, const stencil_boundary *surface);

/* ---- Results ----
 * Until the field is written, these use the unrounded values of the last solve. On fewer than three axes, heat is for
 * each unit of the others. The body is the cells that are neither held nor void. */

/* The heat that leaves the body in unit time, by the low (0) or the high (1) side of an axis. */
STENCIL_API stencil_status stencil_heat_get_side_flow(stencil_solver *solver, int64_t axis, int64_t side, double *flow);
/* The same into those of the held and void cells where `into` is not zero. */
STENCIL_API stencil_status stencil_heat_get_flow(stencil_solver *solver, const stencil_array *into, double *flow);
/* The heat that the body holds, latent heat included, over what it would at u = 0. */
STENCIL_API stencil_status stencil_heat_get_energy(stencil_solver *solver, double *energy);
/* Writes -k du/dx along an axis to another field on the grid: on each cell's upper face if that field is staggered
 * along the axis, and otherwise the mean of both faces, or 0 in a void. */
STENCIL_API stencil_status stencil_heat_get_flux(stencil_solver *solver, int64_t axis, stencil_field *flux);
/* Gives u now at `positions`, count x ndim, which may lie on walls and on the faces of voids. */
STENCIL_API stencil_status stencil_heat_probe(stencil_solver *solver, int64_t count, const stencil_array *positions,
                                              double *values);

#ifdef __cplusplus
}
#endif

#endif
