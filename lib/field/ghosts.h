/* The cells beyond a domain's ends: ghost cells that carry a boundary, and the margins of periodic axes. */
#ifndef STENCIL_FIELD_GHOSTS_H
#define STENCIL_FIELD_GHOSTS_H

#include "field/field.h"

/* A field, and how far it is read beyond the low and the high end of each axis. */
typedef struct {
    const stencil_field *field;
    int reach[3][2];
    int64_t steps_on; /* Of the step whose samples the sides' series give, from the next. */
    int64_t slot;     /* Which of several arrays in one buffer, each with the field's layout, is meant. */
} stencil_walled;

/* Refuses a boundary that cannot be read through so far. */
stencil_status stencil_ghosts_check(const stencil_walled *walled);

/* The fields' boundaries as a list of stencil_walls tables, for their present layouts and scales, with `reals` of the
 * type `real` after it. Free it when done. NULL means STENCIL_NO_MEMORY. */
stencil_walls *stencil_walls_make(const stencil_walled *fields, int count, stencil_dtype real, int64_t *reals);

/* The same on the device. */
typedef struct {
    stencil_memory *memory;
    stencil_dtype real;
} stencil_wall_tables;

/* `walls` has its type. */
stencil_status stencil_walls_create(const stencil_walled *fields, int count, stencil_wall_tables *walls);
/* The largest offset that any side adds to a ghost cell in the next `steps`. */
double stencil_walls_magnitude(const stencil_field *field, int64_t steps);

/* The kernels that fill whole faces. Each is compiled when first needed. */
typedef struct {
    stencil_kernel *refresh[4], *wrap[4]; /* For reals, float16, int32 and uint8. */
} stencil_ghosts;

void stencil_ghosts_release(stencil_ghosts *ghosts);

/* Enqueues the refreshing of `memory`, which has the field's layout. Its table is number `place` of `walls`. Constant
 * ghost cells need it only once, so axes that have no others are skipped unless `constants`. */
stencil_status stencil_ghosts_refresh(stencil_ghosts *ghosts, const stencil_walled *walled,
                                      const stencil_wall_tables *walls, int place, stencil_memory *memory,
                                      bool constants);

/* Enqueues the filling of a buffer's margins along the periodic `axes`, which have a bit each. `shifts` may be NULL. */
stencil_status stencil_ghosts_wrap(stencil_ghosts *ghosts, unsigned axes, const stencil_store *store,
                                   int64_t components, const stencil_shifts *shifts);
/* Launches both kernels with nothing to do, for the sake of compiling them. `zeros` has one cell, in memory that is
 * long enough for a table of walls. */
stencil_status stencil_ghosts_rehearse(stencil_ghosts *ghosts, const stencil_store *zeros, stencil_dtype real);

#endif
