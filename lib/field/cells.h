/* Passes over a store's cells on the device, and the scale that keeps float16 in range. */
#ifndef STENCIL_FIELD_CELLS_H
#define STENCIL_FIELD_CELLS_H

#include "field/store.h"

/* The reals of a pass over cells of `dtype`. Integers get float64 where the device has it, which holds them all. */
stencil_dtype stencil_pass_real(const stencil_context *context, stencil_dtype dtype);
/* Begins the source of such a pass. It has the cells' type as `stencil_element`, and `stencil_element_load(pointer)`,
 * which gives an integer as it is and anything else as a real, in stored units. */
void stencil_pass_begin(stencil_text *source, const stencil_context *context, stencil_dtype dtype);

/* The largest magnitude in a box, or NaN. */
stencil_status stencil_store_magnitude(const stencil_store *store, stencil_cells box, double *largest);

/* The best exponent for values up to `bound`, and whether another will do. Either lets them grow 256-fold. */
int stencil_scale_choose(double bound);
bool stencil_scale_suits(double bound, int exponent);

/* Enqueues the change of a float16 store to another exponent. Its ghost cells are then stale. */
stencil_status stencil_store_rescale(stencil_store *store, int exponent);

/* Enqueues a copy of `box` into a buffer, as values of stencil_dtype_shown. Its first cell goes to the origin of `to`,
 * whose rows are contiguous. The buffer may be the store's own, if the two boxes do not overlap. */
stencil_status stencil_store_unload(const stencil_store *store, stencil_cells box, const stencil_memory *values,
                                    const stencil_layout *to);
/* The same in C order, from element `offset` on. */
stencil_status stencil_store_pack(const stencil_store *store, stencil_cells box, const stencil_memory *packed,
                                  int64_t offset);
/* Enqueues a copy of a box's stored bits to as large a box of another store, of the same type and context. */
stencil_status stencil_store_copy_within(const stencil_store *to, stencil_cells target, const stencil_store *from,
                                         stencil_cells box);
/* Takes each kind of reduction, for the sake of compiling it. */
stencil_status stencil_store_rehearse_reductions(const stencil_store *store);

#endif
