/* Arrays of cells on the device, and how they are laid out. */
#ifndef STENCIL_FIELD_STORE_H
#define STENCIL_FIELD_STORE_H

#include "base/view.h"
#include "device/device.h"
#include "field/boxes.h"

/* Long rows start on a multiple of this many elements: a cache line of float32, and the widest vector. */
enum { STENCIL_ROW_ALIGNMENT = 16 };

/* The cells of a row that the device computes at once, each of `element` bytes. It divides the alignment. */
int stencil_row_lanes(const stencil_traits *device, size_t element);

/* `size` is 0 along an axis on which the array does not vary. Pitches suit `dtype`, so arrays of other types can share
 * them. Refuses what the device cannot hold in one array, at `cell_bytes` for each cell. */
stencil_status stencil_layout_make(const stencil_context *context, const int64_t size[3], const int64_t margin[3],
                                   stencil_dtype dtype, size_t cell_bytes, const char *what, stencil_layout *layout);
/* Lengthens it a little, so that components that are walked together use different cache sets. */
void stencil_layout_stagger(stencil_layout *layout, stencil_dtype dtype);
bool stencil_layout_equal(const stencil_layout *a, const stencil_layout *b);
/* Every stored cell, margins included. */
stencil_cells stencil_layout_extent(const stencil_layout *layout);
int64_t stencil_layout_index(const stencil_layout *layout, const int64_t cell[3]);

typedef struct {
    stencil_memory *memory;
    stencil_layout layout;
    stencil_dtype dtype;
    int exponent; /* In float16, cells hold their value times 2 to this power. */
} stencil_store;

/* Components, and a history's slots, follow each other in one buffer. */
static inline stencil_store stencil_store_component(stencil_store store, int64_t component) {
    store.layout.origin += component * store.layout.length;
    return store;
}

/* An image's layout is that of its copy in a buffer. */
stencil_layout stencil_image_layout(const stencil_image *image);
stencil_storage stencil_store_storage(const stencil_store *store);
/* The cells without the margins. */
stencil_cells stencil_store_domain(const stencil_store *store);

/* A store as a buffer: its own memory, or a copy of some planes of its image. Only stepping works on images. */
typedef struct {
    stencil_store buffer;
    stencil_memory *original;
    int64_t first, planes;
    bool writes;
} stencil_borrowed;

/* Neither waits for the queue. The second ignores what is zeroed, and passes on `status` if that is a failure. */
stencil_status stencil_store_borrow(const stencil_store *store, stencil_cells box, bool writes,
                                    stencil_borrowed *borrowed);
stencil_status stencil_store_give_back(stencil_borrowed *borrowed, stencil_status status);

/* A box of a store, lent to the host until it is closed. One whose cells lie far apart is copied, so that only their
 * own bytes move. Closing a zeroed or closed window does nothing. */
typedef struct {
    stencil_view view;
    stencil_borrowed borrowed;
    stencil_cells box;
    void *mapped; /* NULL for a copy. */
    void *owned;  /* Host memory that closing frees. */
} stencil_window;

stencil_status stencil_window_open(const stencil_store *store, int ndim, stencil_cells box, stencil_access access,
                                   stencil_window *window);
/* Passes on `status` if that is a failure already. */
stencil_status stencil_window_close(stencil_window *window, stencil_status status);

/* Copies a box between stores of one type and scale. In `to` it starts at `corner`. */
stencil_status stencil_store_copy(const stencil_store *to, const int64_t corner[3], const stencil_store *from,
                                  stencil_cells box);
/* Enqueues a copy of a box's stored bits to or from `packed`, in C order. */
stencil_status stencil_store_transfer(const stencil_store *store, stencil_cells box, bool writes, void *packed);
/* Copies host values into a box. */
stencil_status stencil_store_write(const stencil_store *store, stencil_cells box, const stencil_view *values);
stencil_status stencil_store_zero(const stencil_store *store, stencil_cells box);

/* `box` of a store, as a layout of its own. */
stencil_layout stencil_layout_part(const stencil_layout *layout, stencil_cells box);

#endif
