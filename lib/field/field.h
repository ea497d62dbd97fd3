/* Fields. A field's domain is its grid with any absorbing layers around it. */
#ifndef STENCIL_FIELD_FIELD_H
#define STENCIL_FIELD_FIELD_H

#include "field/boundary.h"
#include "field/store.h"

struct stencil_field {
    stencil_references references;
    stencil_grid *grid;
    stencil_store store;    /* The current time level, over the domain. */
    stencil_cells interior; /* The user's grid within the domain. */
    stencil_face faces[3][2];
    stencil_storage asked;   /* What the caller named, if anything. */
    stencil_field *original; /* Of a scratch field, which shares its faces. */
    bool recording;          /* Whether a run of snapshots is open on it. */
    /* Counters that tell a solver what others have changed. */
    uint64_t values_version, faces_version;
};

stencil_field *stencil_field_retain(stencil_field *field);

static inline bool stencil_field_is_periodic(const stencil_field *field, int axis) {
    return field->faces[axis][0].kind == STENCIL_PERIODIC;
}

/* A bit for each. */
static inline unsigned stencil_field_periodic_axes(const stencil_field *field) {
    return (unsigned)(stencil_field_is_periodic(field, 0) | stencil_field_is_periodic(field, 1) << 1 |
                      stencil_field_is_periodic(field, 2) << 2);
}

/* The index on the user's grid whose medium and boundary values a domain coordinate takes: the nearest one, or on a
 * periodic axis the one that it repeats. */
int64_t stencil_field_nearest(const stencil_field *field, int axis, int64_t coordinate);

/* A zeroed field like `field`, in a buffer. Release it even after a failure. */
stencil_status stencil_field_make_scratch(stencil_field *field, stencil_field **scratch);

/* Moves the values into `memory`, which it takes over, even after a failure. Ghost cells are then stale. */
stencil_status stencil_field_move(stencil_field *field, stencil_memory *memory, const stencil_layout *layout);

/* A caller's box, or the whole grid for NULL, in the domain. */
stencil_status stencil_field_locate(const stencil_field *field, const stencil_box *box, stencil_cells *cells);

const char *stencil_storage_name(stencil_storage storage);

/* Zeroes the absorbing layers. */
stencil_status stencil_field_clear_layers(stencil_field *field);

/* Refuses a caller's array that could not be written to the whole field. */
stencil_status stencil_field_check_values(const stencil_field *field, const stencil_array *values, const char *name);

/* Refuses a change to the field, or to a solver on it, while snapshots are being taken. */
stencil_status stencil_field_check_idle(const stencil_field *field);

/* Writes a caller's array into the cells `box` of a store over this field's domain. */
stencil_status stencil_field_write_store(const stencil_field *field, stencil_store *store, stencil_cells box,
                                         const stencil_array *values, const char *name);

#endif
