/* First arrivals on the device, from several sources at once. kernels/imaging/eikonal.cl has the method. */
#ifndef STENCIL_IMAGING_EIKONAL_H
#define STENCIL_IMAGING_EIKONAL_H

#include "imaging/mesh.h"
#include "imaging/survey.h"

typedef struct {
    stencil_mesh mesh;
    int lanes, group;
    int64_t groups;
    double *slowness; /* The time for the least spacing, in each cell. */
    double slowest;
    stencil_kernel *kernels[2];
    stencil_memory *medium, *tau, *table, *places;
} stencil_eikonal;

/* It solves for up to `most` sources at once, and takes the mesh's bytes once for each and once more. Release it even
 * after a failure. */
stencil_status stencil_eikonal_make(stencil_mesh mesh, int64_t most, stencil_eikonal *eikonal);
void stencil_eikonal_release(stencil_eikonal *eikonal);

/* Takes checked velocities. Times will be counted in `unit`. `changed` says whether they differ from the last. */
stencil_status stencil_eikonal_load(stencil_eikonal *eikonal, const double *velocity, double unit, bool *changed);

/* Writes each source's times to the array of that number among `times`. A source's times do not depend on the others.
 * `task` may be NULL, or gets chances to cancel. */
stencil_status stencil_eikonal_solve(stencil_eikonal *eikonal, stencil_positions sources, const int64_t *places,
                                     stencil_memory *times, stencil_task *task);

#endif
