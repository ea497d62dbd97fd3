/* Elastic and electromagnetic waves. Include stencil.h, which has the conventions. */
#ifndef STENCIL_WAVES_H
#define STENCIL_WAVES_H

#include <stencil/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These solvers make their own staggered fields, which stencil_solver_get_field gives by name. Materials are given at
 * the cells, and stencil_solver_set takes them by their members' names. One that is impossible is refused, with its
 * first cell.
 *
 * Steps are leapfrog. Velocities and E are at the solver's time, and once it has stepped, stresses and H are half a
 * step behind. Sample n of every wavelet and trace is at n dt. Left out, dt is stable for the materials, and so short
 * that its error is no more than the grid's in the shortest waves that the grid carries well. */

/* An isotropic solid on two axes, in plane strain, or on three. Its fields are the velocities "v0" to "v2", and the
 * stresses "s00", "s01" and so on. A source on a velocity is a force. */
typedef struct stencil_elastic_options {
    uint64_t size;
    const stencil_array *vp;
    const stencil_array *vs; /* Zero in a fluid. */
    const stencil_array *density;
    const stencil_array *quality; /* Optional: a Q for both waves, as for stencil_wave_create. */
    double reference_frequency;
    /* STENCIL_ABSORBING, which is the default, STENCIL_FREE_SURFACE, STENCIL_SYMMETRIC or STENCIL_PERIODIC. */
    const stencil_boundary *boundary;
    const stencil_boundary *sides[STENCIL_MAX_AXES][2]; /* In place of `boundary`. */
    int64_t order;                                      /* In space: even, from 2 to 16. Default: 8. */
    double dt;
    int64_t dtype;    /* STENCIL_F32, which is the default, or STENCIL_F64. */
    int64_t schedule; /* A stencil_schedule. */
    const stencil_tiling *tiling;
} stencil_elastic_options;

#define STENCIL_ELASTIC(...) STENCIL_OPTIONS(stencil_elastic_options, __VA_ARGS__)

STENCIL_API stencil_status stencil_elastic_create(stencil_grid *grid, const stencil_elastic_options *options,
                                                  stencil_solver **solver);

/* Maxwell's equations in SI units. The fields are "e0" to "e2" and "h0" to "h2". On fewer than three axes they make two
 * sets that never meet, and each takes memory only once one of its fields is asked for. A source on E is a current
 * density, and one on H a magnetic one. */
typedef struct stencil_maxwell_options {
    uint64_t size;
    const stencil_array *permittivity; /* Relative, as is the next. Default: 1. */
    const stencil_array *permeability;
    const stencil_array *conductivity; /* Infinite in a perfect conductor. Default: 0. */
    /* STENCIL_ABSORBING, which is the default, STENCIL_CONDUCTOR, STENCIL_SYMMETRIC or STENCIL_PERIODIC. */
    const stencil_boundary *boundary;
    const stencil_boundary *sides[STENCIL_MAX_AXES][2]; /* In place of `boundary`. */
    int64_t order;                                      /* In space: even, from 2 to 16. Default: 2. */
    double dt;
    int64_t dtype;    /* STENCIL_F32, which is the default, or STENCIL_F64. */
    int64_t schedule; /* A stencil_schedule. */
    const stencil_tiling *tiling;
} stencil_maxwell_options;

#define STENCIL_MAXWELL(...) STENCIL_OPTIONS(stencil_maxwell_options, __VA_ARGS__)

STENCIL_API stencil_status stencil_maxwell_create(stencil_grid *grid, const stencil_maxwell_options *options,
                                                  stencil_solver **solver);

#ifdef __cplusplus
}
#endif

#endif
