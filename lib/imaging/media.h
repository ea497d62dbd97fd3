/* A caller's velocities and images. */
#ifndef STENCIL_IMAGING_MEDIA_H
#define STENCIL_IMAGING_MEDIA_H

#include "field/grid.h"

/* Refuses a field of the grid's shape whose cells lie elsewhere. */
stencil_status stencil_medium_check_place(const stencil_grid *grid, const stencil_array *array, const char *name);

/* Copies a box of an input over the whole grid into new doubles, on every part. They must be in `range` and fit
 * `dtype`. Free them even after a failure. */
stencil_status stencil_medium_copy(const stencil_grid *part, const stencil_array *array, const char *name,
                                   stencil_cells box, stencil_range range, stencil_dtype dtype, stencil_view *copy);

#endif
