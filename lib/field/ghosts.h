/* The cells beyond a domain's ends: ghost cells that carry a boundary, and the margins of periodic axes. */
#ifndef STENCIL_FIELD_GHOSTS_H
#define STENCIL_FIELD_GHOSTS_H

#include "field/field.h"

/* Refuses a boundary that a stencil of this radius cannot read through. */
stencil_status stencil_ghosts_check(const stencil_field *field, int64_t radius);

/* The fields' boundaries as a list of stencil_walls tables, for their present layouts and scales, with `reals` after
 * it. Free it when done. NULL means STENCIL_NO_MEMORY. */
stencil_walls *stencil_walls_make(const stencil_field *const *fields, int count, int64_t *reals);
/* The same on the device. */
stencil_status stencil_walls_create(const stencil_field *const *fields, int count, stencil_memory **walls);
/* The largest offset that any side adds to a ghost cell. */
double stencil_walls_magnitude(const stencil_field *field);

/* The kernels that fill whole faces. Each is compiled when first needed. */
typedef struct {
    stencil_kernel *refresh[2], *wrap[2]; /* The second of each is for float16. */
} stencil_ghosts;

void stencil_ghosts_release(stencil_ghosts *ghosts);

/* Enqueues the refreshing of `memory`, which has the field's layout. Its table is number `place` of `walls`. Constant
 * ghost cells need it only once, so axes that have no others are skipped unless `constants`. */
stencil_status stencil_ghosts_refresh(stencil_ghosts *ghosts, const stencil_field *field, const stencil_memory *walls,
                                      int place, stencil_memory *memory, bool constants);

/* Enqueues the filling of a buffer's margins along the periodic `axes`, which have a bit each. `shifts` may be NULL. */
stencil_status stencil_ghosts_wrap(stencil_ghosts *ghosts, unsigned axes, const stencil_store *store,
                                   int64_t components, const stencil_shifts *shifts);

#endif
