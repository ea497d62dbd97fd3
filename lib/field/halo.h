/* On a split grid, a part's domain reaches into its neighbours' cells. It steps those like its own, behind a side that
 * is fixed at zero. What that side spoils moves inwards by a step's reach each step, and an exchange repairs it before
 * it gets to the part's own cells. Nothing but stepping relies on what a halo holds. */
#ifndef STENCIL_FIELD_HALO_H
#define STENCIL_FIELD_HALO_H

#include "field/field.h"

/* The neighbour beyond a side that has a halo, or else -1. */
static inline int64_t stencil_field_neighbour(const stencil_field *field, int axis, int side) {
    return field->halo[axis][side] ? field->grid->neighbours[axis][side] : -1;
}

/* Of a box that includes the field's halos along `axis`: the halo on one side, or the own cells that the neighbour
 * there has as its halo. Either lacks the `fewer` cells that are farthest from the cut. */
stencil_cells stencil_halo_slab(const stencil_field *field, stencil_cells box, int axis, int side, bool own,
                                int64_t fewer);

/* Opens an input over the grid, and checks it. The view then has the part's cells, with the field's halos around them.
 * It repeats along the same axes on every part. Close the window when done. `largest` may be NULL, or gets the largest
 * magnitude on the whole grid. */
stencil_status stencil_halo_open_input(const stencil_field *field, const stencil_array *array, double number,
                                       const char *name, stencil_range range, stencil_dtype dtype, double *largest,
                                       stencil_window *window);
/* Its last step, for a window on the part's own cells. */
stencil_status stencil_halo_surround_input(const stencil_field *field, const char *name, stencil_window *window);

/* Gives all the parts of a float16 field one scale, which writing a rank's own box may have ended. */
stencil_status stencil_field_level_scale(stencil_field *field);

#endif
