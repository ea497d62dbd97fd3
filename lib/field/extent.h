/* The least box that holds all of some stores' cells that are not zero. Along the last axis it may be a vector wider.
 */
#ifndef STENCIL_FIELD_EXTENT_H
#define STENCIL_FIELD_EXTENT_H

#include "field/store.h"

typedef struct {
    stencil_cells frame; /* Which holds every box that is added. */
    stencil_memory *marks;
} stencil_extent;

stencil_status stencil_extent_begin(stencil_context *context, stencil_cells frame, stencil_extent *extent);
/* Enqueues the search of a buffer's `box`, which starts at `corner` in the frame. Minus zero is not zero. */
stencil_status stencil_extent_add(const stencil_extent *extent, const stencil_store *store, stencil_cells box,
                                  const int64_t corner[3]);
/* Waits, and releases the extent. It passes on `status` if that is a failure. */
stencil_status stencil_extent_end(stencil_extent *extent, stencil_status status, stencil_cells *found);

#endif
