/* A caller's velocities and images. */
#ifndef STENCIL_IMAGING_MEDIA_H
#define STENCIL_IMAGING_MEDIA_H

#include "field/grid.h"

/* Refuses a field of the grid's shape whose cells lie elsewhere. */
stencil_status stencil_medium_check_place(const stencil_grid *grid, const stencil_array *array, const char *name);

/* Checks an input over the whole grid, and copies all of it into new doubles, on every part. */
stencil_status stencil_medium_copy(const stencil_grid *part, const stencil_array *array, const char *name,
                                   stencil_dtype dtype, stencil_view *copy);

#endif
