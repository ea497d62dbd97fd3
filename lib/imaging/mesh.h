/* Kernels on plain arrays over a grid, as kernels/imaging/mesh.cl has it. */
#ifndef STENCIL_IMAGING_MESH_H
#define STENCIL_IMAGING_MESH_H

#include "field/grid.h"

typedef struct {
    const stencil_grid *grid;
    stencil_dtype dtype;
    /* Whether the work is shaped for a GPU: many small work-items, where a CPU has few with vectors. */
    bool fine;
} stencil_mesh;

/* The values in one of a CPU's vectors, or 1. */
int stencil_mesh_lanes(const stencil_mesh *mesh);
int64_t stencil_mesh_bytes(const stencil_mesh *mesh);

/* `names` ends with NULL. */
stencil_status stencil_mesh_compile(const stencil_mesh *mesh, const stencil_file *file, int lanes, int group,
                                    const char *const *names, stencil_kernel **kernels);
void stencil_mesh_pass(const stencil_mesh *mesh, stencil_kernel *kernel);
void stencil_mesh_pass_real(const stencil_mesh *mesh, stencil_kernel *kernel, double value);

/* A display's driver resets a kernel that runs for a second or two, so each launch has a bounded share of the work.
 * That is counted in taps: adding a trace to a cell takes one. A slow core takes about 0.1 s over its share.
 * The first gives the most items of `work` each, and the second the most work for each of `items`. */
int64_t stencil_mesh_most_items(const stencil_mesh *mesh, int64_t work);
int64_t stencil_mesh_most_work(const stencil_mesh *mesh, int64_t items);
/* Passes `begin` and `end` as the last arguments, and starts `items` work-items. A `group` of 0 is the usual one. */
stencil_status stencil_mesh_launch(const stencil_mesh *mesh, stencil_kernel *kernel, int64_t begin, int64_t end,
                                   int64_t items, int64_t group);

/* Between doubles and the first `count` reals of a buffer, times `scale`. Both wait. */
stencil_status stencil_mesh_write(const stencil_mesh *mesh, stencil_memory *memory, int64_t count, double scale,
                                  const double *values);
stencil_status stencil_mesh_read(const stencil_mesh *mesh, stencil_memory *memory, int64_t count, double *values);
stencil_status stencil_mesh_allocate(const stencil_mesh *mesh, int64_t count, const char *what,
                                     stencil_memory **memory);

#endif
