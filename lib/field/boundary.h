/* One side's boundary, as the host keeps it. */
#ifndef STENCIL_FIELD_BOUNDARY_H
#define STENCIL_FIELD_BOUNDARY_H

#include "base/integers.h"
#include "field/grid.h"

/* The sinc weights of a point on the grid reach this far beyond it, so a layer's damping starts after them. */
enum { STENCIL_UNDAMPED_CELLS = 3 };

/* A series that a side's values are multiplied by. */
typedef struct {
    int64_t step; /* The sample that the next step takes. The solver that steps the field counts it. */
    int64_t count;
    double phase; /* As in a stencil_series. */
    double values[];
} stencil_drive;

enum { STENCIL_WIDEST_LAYER = 1 << 20 };

/* A ghost cell is factor * (its mirror image) + offset. The face's rule in tables.h has the details. */
typedef struct {
    stencil_boundary_kind kind;
    int64_t cells;        /* Of an absorbing layer's damping. */
    bool automatic;       /* Whether the caller left that width out. */
    double *pairs;        /* (factor, offset) for each cell of the face. NULL on an absent axis. */
    int64_t pitch[3];     /* In pairs. Zero along the face's own axis, and along all when there is one pair. */
    int inset;            /* As in a stencil_wall. */
    bool padded;          /* Whether the domain has one more cell beyond it, for the values that lie on the wall. */
    stencil_drive *drive; /* Optional. */
    /* Not NULL: a surface's terms for each pair, as field/surface.h has them. Its ghost cells are an insulator's. */
    double *terms;
} stencil_face;

static inline double stencil_face_drive(const stencil_face *face, int64_t steps_on) {
    const stencil_drive *drive = face->drive;
    return drive ? drive->values[stencil_min(drive->step + steps_on, drive->count - 1)] : 1;
}

static inline bool stencil_kind_is_fluids(int64_t kind) {
    return (kind >= STENCIL_WALL && kind <= STENCIL_OUTFLOW) || kind == STENCIL_SLIP;
}

static inline bool stencil_face_pins(const stencil_face *face) { return face->inset % 2 && face->pairs[0] < 0; }

/* Whether the boundary decides the domain's edge cell, whatever an update makes of it. */
static inline bool stencil_face_takes_edge(const stencil_face *face) {
    return face->inset == STENCIL_PAST_EDGE || (face->inset == STENCIL_ON_EDGE && stencil_face_pins(face));
}

/* Whether kernels/engine/boundary.cl can work out its ghost cells. */
static inline bool stencil_face_is_plain(const stencil_face *face) {
    return !face->drive && (face->inset == 0 || (face->inset == STENCIL_ON_EDGE && face->kind != STENCIL_DIRICHLET));
}

/* Refuses a caller's options unless they have one boundary for `all` sides, or every side, or neither. */
stencil_status stencil_sides_check(const stencil_boundary *all,
                                   const stencil_boundary *const sides[STENCIL_MAX_AXES][2], int ndim);
/* Copies a caller's boundary, and refuses members that its kind does not take. `where` names the side. */
stencil_status stencil_boundary_read(const stencil_grid *grid, const stencil_boundary *options, const char *where,
                                     stencil_boundary *given);

/* Copies an input over a face of the whole grid into new doubles: one for each cell, or for a number just one, with
 * strides of zero. */
stencil_status stencil_face_copy(const stencil_grid *grid, int axis, const stencil_array *array, double number,
                                 const char *name, stencil_view *copy);

/* Copies a caller's series. */
stencil_status stencil_drive_make(stencil_dtype dtype, const stencil_array *series, const char *where,
                                  stencil_drive **drive);

/* What a side's ghost cells depend on, beside its boundary. */
typedef struct {
    stencil_dtype dtype;
    int axis, side;
    bool staggered; /* Along that axis. */
    /* Not zero: the field is a component in one of the library's equations, whose mirrors multiply it by this. */
    int parity;
} stencil_siding;

/* The width of a matched layer on an axis, if it is left out. */
int64_t stencil_layer_default(const stencil_grid *grid, int axis);

/* `given` may be NULL, for a side fixed at zero. Free the face even after a failure. */
stencil_status stencil_face_make(const stencil_grid *grid, stencil_siding siding, const stencil_boundary *given,
                                 stencil_face *face);
/* Unless it is `valued`, the copy adds nothing to its ghost cells. Free it even after a failure. */
stencil_status stencil_face_duplicate(const stencil_grid *grid, const stencil_face *face, bool valued,
                                      stencil_face *copy);
void stencil_face_free(stencil_face *face);

/* The pair for a cell of the user's grid. */
static inline const double *stencil_face_pair(const stencil_face *face, const int64_t cell[3]) {
    return face->pairs + 2 * (cell[0] * face->pitch[0] + cell[1] * face->pitch[1] + cell[2] * face->pitch[2]);
}

/* The pairs that a face has. */
static inline int64_t stencil_face_count(const stencil_grid *grid, const stencil_face *face) {
    const int64_t last[3] = {grid->whole[0] - 1, grid->whole[1] - 1, grid->whole[2] - 1};
    return face->pairs ? (stencil_face_pair(face, last) - face->pairs) / 2 + 1 : 0;
}

/* "the low side of axis 1" */
stencil_phrase stencil_face_name(const stencil_grid *grid, int axis, int side);
const char *stencil_face_kind_name(stencil_boundary_kind kind);

#endif
