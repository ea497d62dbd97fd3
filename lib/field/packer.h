/* Boxes of stores on their way to or from the host. They are packed on the device, so that they move in one transfer.
 */
#ifndef STENCIL_FIELD_PACKER_H
#define STENCIL_FIELD_PACKER_H

#include "field/store.h"

/* Start it zeroed. It has room on the device, and that or a multiple of it on the host. */
typedef struct {
    stencil_kernel *kernel;
    stencil_memory *memory;
    char *host;
} stencil_packer;

/* The room that a box takes, which keeps the next one aligned. */
static inline int64_t stencil_packed_bytes(stencil_cells box, stencil_dtype dtype) {
    return stencil_round_up(stencil_cells_count(box) * (int64_t)stencil_dtype_bytes(dtype), sizeof(double));
}

/* Makes room for `bytes`, and `rooms` times that on the host. What the packer held is lost if it has to grow. */
stencil_status stencil_packer_reserve(stencil_packer *packer, stencil_context *context, int64_t bytes, int rooms);
/* Waits for the queue, which may still be using the host's room. */
void stencil_packer_release(stencil_packer *packer);

/* Enqueues a copy of a box's stored bits, in C order, to the device's room at `offset`, or from there if it `writes`.
 */
stencil_status stencil_packer_copy(const stencil_packer *packer, int64_t offset, const stencil_store *store,
                                   stencil_cells box, bool writes);
/* Enqueues the transfer of the device's first bytes to the host's room at `offset`, or from there if it `writes`. */
stencil_status stencil_packer_transfer(const stencil_packer *packer, int64_t offset, int64_t bytes, bool writes);

#endif
