/* Solves a grid's network of conductances, as kernels/multigrid/passes.h defines it, by conjugate gradients with
 * aggregation multigrid. On a split grid every part makes each call. */
#ifndef STENCIL_MULTIGRID_MULTIGRID_H
#define STENCIL_MULTIGRID_MULTIGRID_H

#include "field/grid.h"
#include "multigrid/passes.h"

/* ---- workers.c: kernels that share out a list, as kernels/multigrid/shares.cl has it ---- */

typedef struct {
    const stencil_grid *grid;
    stencil_kernel *kernel;
    stencil_dtype dtype; /* Of its reals. */
    stencil_memory *results;
    int64_t groups; /* Of the last launch. */
} stencil_workers;

enum { STENCIL_MOST_RESULTS = 7 };

/* The widest reals that the device has. */
stencil_dtype stencil_wide_dtype(const stencil_grid *grid);
/* `macros` come first, and the files end with NULL. Release the workers even after a failure. */
stencil_status stencil_workers_create(stencil_workers *workers, const char *macros, const stencil_file *const *files,
                                      const char *name);
void stencil_workers_release(stencil_workers *workers);
void stencil_workers_pass_real(const stencil_workers *workers, stencil_dtype dtype, double value);
/* Passes the last argument, which is for the results. On a CPU a work-item takes at least `least` entries. */
stencil_status stencil_workers_launch(stencil_workers *workers, int64_t entries, int64_t least);
/* Waits, and joins the results of all the groups and parts. */
stencil_status stencil_workers_collect(const stencil_workers *workers, int count, int sums, double *results);

/* ---- The solver ---- */

typedef struct stencil_multigrid stencil_multigrid;

/* Where a part's cells lie in every vector. There is a margin beyond each side that is periodic or cut. Refuses a part
 * with too many. `periodic` has a bit for each axis. */
stencil_status stencil_multigrid_lay_out(const stencil_grid *grid, unsigned periodic, stencil_layout *layout);

/* Whether the host does all the work, since launches would take longer. The vectors must then be of float64. */
bool stencil_multigrid_is_tiny(const stencil_grid *grid);

/* `weights` has three vectors of floats, with the weight of each cell's upper face along each axis, and of the margins'
 * faces to cells. The largest is within a few powers of ten of 1, and zero at walls. It must not change. `grounds` has
 * one more, of typical grounds, which only guides the groups. Later vectors are of `dtype`. */
stencil_status stencil_multigrid_create(const stencil_grid *grid, unsigned periodic, stencil_memory *weights,
                                        stencil_memory *grounds, stencil_dtype dtype, stencil_multigrid **multigrid);
void stencil_multigrid_release(stencil_multigrid *multigrid);
int64_t stencil_multigrid_bytes(const stencil_multigrid *multigrid);

/* The caller fills these for its cells. A cell that takes no part has a ground of -1, no edges and a residual of 0. */
stencil_memory *stencil_multigrid_ground(const stencil_multigrid *multigrid);
stencil_memory *stencil_multigrid_residual(const stencil_multigrid *multigrid);

/* Takes in a new ground. `floating` says whether any connected piece of the network has none, which no solve allows. */
stencil_status stencil_multigrid_take_ground(stencil_multigrid *multigrid, bool *floating);
/* Numbers those pieces. Each entry of the vector `labels` is a number below `count`, or -1. The first `shared` pieces
 * are known to every part. Free the labels even after a failure. */
stencil_status stencil_multigrid_label(const stencil_multigrid *multigrid, int32_t **labels, int64_t *count,
                                       int64_t *shared);

/* Fills the margins of a vector of the widest reals. */
stencil_status stencil_multigrid_surround(stencil_multigrid *multigrid, stencil_memory *vector);

typedef struct {
    stencil_memory *total; /* Of the widest reals. It gains `gain` times the solution. */
    double gain;
    /* The solve ends once the residual's norm is `enough`, an iteration changes no entry of the total by more than
     * `settled`, or it has taken `most` iterations. */
    double enough, settled;
    int64_t most;
    stencil_status (*watch)(void *watcher, int64_t iterations); /* Optional: called after each, and may fail. */
    void *watcher;

    /* The results: */
    int64_t iterations;
    double norm, change; /* Of the residual that is left, and of the last iteration. */
} stencil_solve;

/* The residual's norm should be within a few powers of ten of 1. It is left as what remains. */
stencil_status stencil_multigrid_solve(stencil_multigrid *multigrid, stencil_solve *solve);

#endif
