/* Materials from which several coefficients follow together. The solver keeps a copy of each, so that any one can
 * change. */
#ifndef STENCIL_PHYSICS_MEDIA_MEDIUM_H
#define STENCIL_PHYSICS_MEDIA_MEDIUM_H

#include "solver/solver.h"

/* Each view is over the cells that the field covers, and is zeroed if that material was left out. */
typedef struct {
    const stencil_field *field;
    stencil_view of[STENCIL_MAX_KEPT];
    unsigned fresh; /* A bit for each whose memory is not the solver's. */
} stencil_medium;

stencil_medium stencil_medium_of(const stencil_solver *solver);

static inline bool stencil_medium_has(const stencil_medium *medium, int material) { return medium->of[material].ndim; }

/* Replaces a material by `array`, or by `number` if that is NULL. */
stencil_status stencil_medium_read(stencil_medium *medium, int material, const stencil_array *array, double number,
                                   const char *name, stencil_range range);
/* Gives the solver the new materials if `status` is STENCIL_OK, and frees them otherwise. Returns `status`. */
stencil_status stencil_medium_end(stencil_medium *medium, stencil_solver *solver, stencil_status status);

/* The axes along which some materials vary, a bit each, with `more`. */
unsigned stencil_medium_axes(const stencil_medium *medium, unsigned materials, unsigned more);

/* The covered cell whose materials a coordinate takes. */
int64_t stencil_medium_find_cell(const stencil_field *field, int axis, int64_t coordinate);

/* The materials in up to STENCIL_PIECE cells of a row. */
typedef struct {
    double of[STENCIL_MAX_KEPT][STENCIL_PIECE];
} stencil_materials;

/* `cell` is in the field's domain or beyond. Mirrors reflect the materials there, and other sides continue the edge.
 * Only the `wanted` ones are loaded, which have a bit each. */
void stencil_medium_load(const stencil_medium *medium, unsigned wanted, const int64_t cell[3], int64_t count,
                         stencil_materials *row);

/* Goes through this part's cells of the grid, but only once where nothing varies. Start `cell` and `count` zeroed:
 *     for (int64_t cell[3] = {0}, n = 0; (n = stencil_medium_next(medium, cell, n));) */
int64_t stencil_medium_next(const stencil_medium *medium, int64_t cell[3], int64_t count);
/* The caller's index of the cell that is `along` from one in the domain, as text. */
stencil_phrase stencil_medium_name_cell(const stencil_medium *medium, const int64_t cell[3], int64_t along);

#endif
