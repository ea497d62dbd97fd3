/* Shapes from triangle meshes. Include stencil.h, which has the conventions. */
#ifndef STENCIL_SHAPES_H
#define STENCIL_SHAPES_H

#include <stencil/field.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stencil_triangles {
    uint64_t size;
    int64_t vertex_count;
    const stencil_array *vertices; /* vertex_count x 3, in the grid's units, and within 2^30 cells of it. */
    int64_t face_count;            /* Up to 2^28. */
    const stencil_array *faces;    /* face_count x 3: the numbers of each triangle's vertices, from 0. */
} stencil_triangles;

#define STENCIL_TRIANGLES(...) STENCIL_OPTIONS(stencil_triangles, __VA_ARGS__)

/* The signed distance from each cell of a grid of three axes to a closed mesh, negative inside. A NULL `box` is the
 * whole grid. `distances` gets STENCIL_F32 or STENCIL_F64 in C order, and `bytes` must be exact. A split grid's first
 * device does it all, and a rank calls it alone.
 *
 * Vertices may be repeated, and triangles wound either way. A mesh with a hole is refused, and the message says where.
 * Bodies that overlap count as one, and a surface that lies wholly within another bounds a cavity. Beyond 50000
 * triangles, a distance of more than three cells may be 0.5% too large. */
STENCIL_API stencil_status stencil_grid_distance(stencil_grid *grid, const stencil_triangles *mesh,
                                                 const stencil_box *box, stencil_dtype dtype, void *distances,
                                                 uint64_t bytes);

#ifdef __cplusplus
}
#endif

#endif
