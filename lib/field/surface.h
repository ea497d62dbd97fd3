/* Surfaces that lose heat by convection and radiation, or are given it. */
#ifndef STENCIL_FIELD_SURFACE_H
#define STENCIL_FIELD_SURFACE_H

#include "field/boundary.h"

#define STENCIL_SURFACE_KINDS "Convection, Flux or Radiation"

/* With w as u on the wall and s as the drive's sample, a unit of area loses LINEAR w + QUARTIC w^4 - STEADY - DRIVEN s.
 */
enum { STENCIL_LINEAR_TERM, STENCIL_QUARTIC_TERM, STENCIL_STEADY_TERM, STENCIL_DRIVEN_TERM, STENCIL_TERMS };

typedef struct {
    double *terms; /* For each cell in C order, or just once. */
    int64_t count;
    stencil_drive *drive; /* Optional. */
} stencil_surface;

static inline bool stencil_kind_is_surface(int64_t kind) {
    return kind >= STENCIL_CONVECTION && kind <= STENCIL_RADIATION;
}

/* Adds up a chain of boundaries over the face of `axis`, or over the whole grid if that is -1. Free the terms and the
 * drive even after a failure. */
stencil_status stencil_surface_read(const stencil_grid *grid, stencil_siding siding, const stencil_boundary *given,
                                    const char *where, stencil_surface *surface);
/* As stencil_face_make. */
stencil_status stencil_surface_make_face(const stencil_grid *grid, stencil_siding siding, const stencil_boundary *given,
                                         const char *where, stencil_face *face);

/* The terms for a cell of the user's grid. */
static inline const double *stencil_face_terms(const stencil_face *face, const int64_t cell[3]) {
    return face->terms + (stencil_face_pair(face, cell) - face->pairs) / 2 * STENCIL_TERMS;
}

#endif
