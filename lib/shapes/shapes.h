/* Triangle meshes, as the files of this folder see them. The host finds which cells are inside, in exact arithmetic,
 * and the device how far each is from the surface. */
#ifndef STENCIL_SHAPES_SHAPES_H
#define STENCIL_SHAPES_SHAPES_H

#include "base/error.h"
#include "field/boxes.h"
#include "field/grid.h"

/* ---- mesh.c ---- */

/* Vertices are rounded to one part in 2 to this power of a cell, and those that then coincide are one. */
enum { STENCIL_FRACTION_BITS = 24 };

typedef struct {
    int32_t corners[3];
    int32_t shell; /* Triangles that share an edge have one shell, which is numbered by one of them. */
} stencil_facet;

/* A closed mesh. Start it zeroed, and free it even after a failure. */
typedef struct {
    double (*cells)[3];    /* Where each vertex lies, in cells from the grid's first. */
    int64_t (*rounded)[3]; /* The same in those parts. */
    stencil_facet *triangles;
    int64_t count;
    bool *tangled; /* For each shell: whether its triangles are wound both ways. */
} stencil_shell;

stencil_status stencil_shell_read(const stencil_grid *grid, const stencil_triangles *mesh, stencil_shell *surface);
void stencil_shell_free(stencil_shell *surface);

/* ---- inside.c ---- */

/* Fills a zeroed byte for each cell of a box, in C order, with STENCIL_INSIDE if it lies strictly inside. */
enum { STENCIL_INSIDE = 2 };
stencil_status stencil_shell_fill(const stencil_shell *surface, stencil_cells box, uint8_t *inside);

/* ---- tree.c ---- */

/* A record has a place, three directions at right angles, and three lengths. For a box, those are its middle, its axes
 * and its half widths. For a triangle, they are the start of its longest edge, the directions of that edge, of its
 * height and of its normal, and that edge's length, how far along it the apex lies, and its height. */
enum { STENCIL_RECORD = 16 };

/* As kernels/shapes/distance.cl takes it. Start it zeroed, and release its memory even after a failure. */
typedef struct {
    stencil_memory *boxes, *triangles;
    int64_t leaves;
} stencil_tree;

/* `setting` has where the tree is to have the grid's first cell, and then the spacings. */
stencil_status stencil_tree_make(stencil_context *context, const stencil_shell *surface, const double setting[6],
                                 stencil_dtype dtype, stencil_tree *tree);

static inline double stencil_dot_3(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void stencil_cross_3(const double a[3], const double b[3], double product[3]) {
    for (int axis = 0; axis < 3; axis++)
        product[axis] = a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3];
}

#endif
