/* A copy of a field that a kernel can read at neighbours, with the values that a stencil would find there. */
#ifndef STENCIL_FIELD_PADDED_H
#define STENCIL_FIELD_PADDED_H

#include "field/ghosts.h"
#include "field/packer.h"

/* Start it zeroed. */
typedef struct stencil_padded {
    stencil_store store;    /* A buffer of stencil_dtype_shown, so float16 has become float32, and has no scale. */
    stencil_cells interior; /* The part's cells of the grid, in the store's coordinates. */
    stencil_ghosts ghosts;
    stencil_packer parcels;
} stencil_padded;

/* Enqueues the copy. Every cell up to `reach` beyond the interior, along each inner axis that the grid has and in the
 * corners, then holds the field's boundary, its absorbing layer or another part's cell. A free surface is zero in the
 * copy, and the field itself stays as it is. The buffer is kept for the next call if it still suits.
 *
 * On a split grid every part calls it at once, with the same `reach`. */
stencil_status stencil_padded_fill(stencil_padded *padded, const stencil_field *field, const int reach[3]);

/* Leaves it zeroed. */
void stencil_padded_release(stencil_padded *padded);

#endif
