/* Arrays of cells on the device, and how they are laid out. */
#ifndef STENCIL_FIELD_STORE_H
#define STENCIL_FIELD_STORE_H

#include "base/view.h"
#include "device/device.h"
#include "tables.h"

/* Long rows start on a multiple of this many elements: a cache line of float32, and the widest vector. */
enum { STENCIL_ROW_ALIGNMENT = 16 };

/* `size` is 0 along an axis on which the array does not vary. Pitches suit `dtype`, so arrays of other types can share
 * them. Refuses what the device cannot hold in one array, at `cell_bytes` for each cell. */
stencil_status stencil_layout_make(const stencil_context *context, const int64_t size[3], const int64_t margin[3],
                                   stencil_dtype dtype, size_t cell_bytes, const char *what, stencil_layout *layout);
bool stencil_layout_equal(const stencil_layout *a, const stencil_layout *b);
/* Every stored cell, margins included. */
stencil_cells stencil_layout_extent(const stencil_layout *layout);
int64_t stencil_layout_index(const stencil_layout *layout, const int64_t cell[3]);

typedef struct {
    stencil_memory *memory;
    stencil_layout layout;
    stencil_dtype dtype;
} stencil_store;

/* A box of a store, lent to the host until it is closed. Closing a zeroed or closed window does nothing. */
typedef struct {
    stencil_view view;
    stencil_memory *memory;
} stencil_window;

stencil_status stencil_window_open(const stencil_store *store, int ndim, stencil_cells box, stencil_access access,
                                   stencil_window *window);
/* Passes on `status` if that is a failure already. */
stencil_status stencil_window_close(stencil_window *window, stencil_status status);

#endif
