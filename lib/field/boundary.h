/* One side's boundary, as the host keeps it. */
#ifndef STENCIL_FIELD_BOUNDARY_H
#define STENCIL_FIELD_BOUNDARY_H

#include "field/grid.h"

/* The sinc weights of a point on the grid reach this far beyond it, so a layer's damping starts after them. */
enum { STENCIL_UNDAMPED_CELLS = 3 };

/* A ghost cell is factor * (its mirror image) + offset. The face's rule in tables.h has the details. */
typedef struct {
    stencil_boundary_kind kind;
    int64_t cells;    /* Of an absorbing layer's damping. */
    double *pairs;    /* (factor, offset) for each cell of the face. NULL on an absent axis. */
    int64_t pitch[3]; /* In pairs. Zero along the face's own axis, and along all when there is one pair. */
} stencil_face;

/* `given` may be NULL, for a side fixed at zero. Free `pairs` when done. */
stencil_status stencil_face_make(const stencil_grid *grid, stencil_dtype dtype, int axis, int side,
                                 const stencil_boundary *given, stencil_face *face);

/* The pair for a cell of the user's grid. */
static inline const double *stencil_face_pair(const stencil_face *face, const int64_t cell[3]) {
    return face->pairs + 2 * (cell[0] * face->pitch[0] + cell[1] * face->pitch[1] + cell[2] * face->pitch[2]);
}

/* "the low side of axis 1" */
stencil_phrase stencil_face_name(const stencil_grid *grid, int axis, int side);
const char *stencil_face_kind_name(stencil_boundary_kind kind);

#endif
