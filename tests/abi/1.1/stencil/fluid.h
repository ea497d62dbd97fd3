/* Fluids, by lattice Boltzmann. Include stencil.h, which has the conventions. */
#ifndef STENCIL_FLUID_H
#define STENCIL_FLUID_H

#include <stencil/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Incompressible flow on two or three axes of equal spacing, in the caller's own units. An array has the grid's shape
 * and takes the place of its number. A vector has an entry for each axis, and NULL there is zero. */
typedef struct stencil_fluid_options {
    uint64_t size;
    double viscosity; /* Kinematic. */
    const stencil_array *viscosity_array;
    /* Default: what gives the largest speed in the inputs Mach 0.1, and Bernoulli's between the outflows' pressures
     * Mach 0.15, up to a relaxation time of 1. Refused are Mach numbers over 0.4, and relaxation times over 10 or,
     * without the turbulence model, under 0.502. There is no default if only a body force drives the flow. A default
     * follows a checkpoint that is loaded. With a temperature, it also gives a free fall under the buoyancy Mach 0.15,
     * and keeps to the limit of the diffusion. */
    double dt;
    /* For all sides: STENCIL_WALL, STENCIL_SLIP, STENCIL_INFLOW, STENCIL_OUTFLOW or STENCIL_PERIODIC. Default: resting
     * walls. */
    const stencil_boundary *boundary;
    const stencil_boundary *sides[STENCIL_MAX_AXES][2]; /* In place of `boundary`. */
    const stencil_array *solid;                         /* Cells where this is not zero are resting obstacles. */
    const stencil_array *velocity[STENCIL_MAX_AXES];    /* At the start. */
    const stencil_array *pressure;                      /* At the start. Default: the outflows' lowest, or 0. */
    const stencil_array *body_force[STENCIL_MAX_AXES];  /* For each unit of volume. */
    double density;                                     /* Default: 1. */
    double smagorinsky; /* The constant of the turbulence model, usually 0.1 to 0.2. Default: no model. */
    int64_t dtype;      /* STENCIL_F32 (the default), STENCIL_F64, or STENCIL_F16 for 16-bit storage. */
    int64_t schedule;   /* A stencil_schedule. */
    const stencil_tiling *tiling;
    /* The signed distance to more obstacles, negative inside. Their walls are curved: they lie where it is zero. */
    const stencil_array *distance;
    /* The obstacles' labels, from 1 to 2^20, or 0 for none. They count only in solid cells. Without `solid` and
     * `distance`, the labelled cells are the obstacles. Default: all are body 1. */
    const stencil_array *bodies;
    /* A field that the flow carries, and that is conducted through fluid and obstacles alike. It keeps its own
     * boundary, which is periodic where the fluid's is. It is a buffer of float32 or float64, and `dtype` then defaults
     * to that. The rest need it. */
    stencil_field *temperature;
    const stencil_array *diffusivity; /* Needed. Zero insulates. */
    /* For each unit of volume, and the same throughout the fluid. The conductivity is this times the diffusivity, and
     * only ratios matter. Default: 1. */
    const stencil_array *capacity;
    /* The fluid gains an acceleration of this times its temperature less the reference. */
    const stencil_array *buoyancy[STENCIL_MAX_AXES];
    /* One number. Default: the fluid's mean temperature now, or that of a checkpoint that is loaded. */
    const stencil_array *reference_temperature;
} stencil_fluid_options;

#define STENCIL_FLUID(...) STENCIL_OPTIONS(stencil_fluid_options, __VA_ARGS__)

/* A run that diverges, or speeds up past Mach 0.4, stops with STENCIL_NOT_FINITE unless its steps are enqueued. Only
 * differences in pressure matter. A fluid takes no sources or recorders.
 *
 * stencil_solver_get_field gives "pressure", "velocity0", "velocity1" and "velocity2" along the axes, "q_criterion",
 * and "vorticity0" and so on, or on two axes "vorticity". Each takes memory from the first time that it is asked for,
 * and is then kept up to date. They are zero in obstacles, and cannot be written. Beyond an axis that is not periodic,
 * they repeat the edge. They are float32 unless the fluid is float64. It also gives "temperature".
 *
 * stencil_solver_add_receivers takes a velocity, the pressure or the temperature as its field, and interpolates
 * linearly along each axis. Beside an obstacle, the pressure is that of the fluid cells alone.
 *
 * stencil_solver_set takes "viscosity", "smagorinsky", "solid", "distance", "bodies", "diffusivity", "capacity",
 * "reference_temperature", "body_force0" and "buoyancy0" and so on, the velocities and the pressure. Setting any
 * component of a vector zeroes those that are left out. The velocities and the pressure start the flow anew, and those
 * that are left out take their defaults. Cells that an obstacle leaves start at rest. */
STENCIL_API stencil_status stencil_fluid_create(stencil_grid *grid, const stencil_fluid_options *options,
                                                stencil_solver **solver);

/* Changes the sides' velocities and pressures between steps, as stencil_field_set_boundaries does a field's values.
 * The whole fluid's pressure moves with the outflows' lowest. */
STENCIL_API stencil_status stencil_fluid_set_boundaries(stencil_solver *solver, const stencil_boundary *const *sides,
                                                        int64_t count);

/* The force on the solid cells during the last step, along each axis. On two axes it is for each unit of depth. `box`
 * may be NULL, or picks the solid cells inside it. Pressures count from the outflows' lowest, or with no outflow from
 * the middle of the start's. Ranks call it together. It is refused while snapshots are being taken, and so is asking
 * for a field for the first time. */
STENCIL_API stencil_status stencil_fluid_get_force(stencil_solver *solver, const stencil_box *box,
                                                   double force[STENCIL_MAX_AXES]);

/* The largest label, or without labels 1 if it was given any obstacles. */
STENCIL_API stencil_status stencil_fluid_count_bodies(const stencil_solver *solver, int64_t *count);

/* The same as stencil_fluid_get_force, with a row for each of the `count` bodies, which must be all. Any of the results
 * may be NULL. A force and a centre have a number for each axis. A torque has three, or on two axes one, which turns
 * axis 0 towards axis 1. It is about the centre, which is the mean position of the body's cells, or NaN if it has none.
 * Along a periodic axis, each cell counts where it is nearest to the rest. */
STENCIL_API stencil_status stencil_fluid_get_loads(stencil_solver *solver, int64_t count, double *forces,
                                                   double *torques, double *centres);

/* Adds receivers that record those forces and torques before each step. Each of the present bodies has 6 of them, or on
 * two axes 3: its force, and then its torque. */
STENCIL_API stencil_status stencil_fluid_add_gauges(stencil_solver *solver, stencil_receivers **receivers);

#ifdef __cplusplus
}
#endif

#endif
