/* Passes over a store's cells on the device, and the scale that keeps float16 in range. */
#ifndef STENCIL_FIELD_CELLS_H
#define STENCIL_FIELD_CELLS_H

#include "field/store.h"

/* The largest magnitude in a box, or NaN. */
stencil_status stencil_store_magnitude(const stencil_store *store, stencil_cells box, double *largest);

/* The best exponent for values up to `bound`, and whether another will do. Either lets them grow 256-fold. */
int stencil_scale_choose(double bound);
bool stencil_scale_suits(double bound, int exponent);

/* Enqueues the change of a float16 store to another exponent. Its ghost cells are then stale. */
stencil_status stencil_store_rescale(stencil_store *store, int exponent);

/* Enqueues a copy of `box` into `packed`, as reals in C order from element `offset` on. */
stencil_status stencil_store_pack(const stencil_store *store, stencil_cells box, const stencil_memory *packed,
                                  int64_t offset);

#endif
