/* Fields. A field's domain is its part of the grid, with any absorbing layers and halos around it. */
#ifndef STENCIL_FIELD_FIELD_H
#define STENCIL_FIELD_FIELD_H

#include "field/boundary.h"
#include "field/store.h"

struct stencil_field {
    stencil_siblings siblings;
    stencil_references references;
    stencil_grid *grid;
    stencil_store store;      /* The current time level, over the domain. */
    stencil_cells interior;   /* The part's cells of the user's grid, within the domain. */
    stencil_face sides[3][2]; /* Of the whole grid. */
    stencil_face faces[3][2]; /* Of the domain: those sides, or zeros at a cut. */
    int64_t halo[3][2];       /* As field/halo.h describes. */
    unsigned stagger;         /* A bit for each axis along which its values lie half a cell on. */
    int parity[3][2];         /* As in a stencil_siding. */
    bool dormant;             /* Whether it has no memory until a solver houses it. It then starts as zeros. */
    bool widened;             /* Whether those are new, and no solver has filled them. */
    stencil_storage asked;    /* What the caller named, if anything. Integers ask for a buffer. */
    stencil_field *original;  /* Of a scratch field, which shares its faces. */
    bool recording;           /* Whether a run of snapshots is open on it. */
    int components;           /* Not zero: it is one solver's own, which gives it its memory. */
    bool derived;             /* Whether a solver fills it from values of its own. */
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

/* The cells that a side adds to the domain. */
static inline int64_t stencil_face_layer(const stencil_face *face) {
    return face->kind == STENCIL_ABSORBING ? face->cells + STENCIL_UNDAMPED_CELLS : face->padded;
}

/* The length of the domain that the field would have on one device, and where this part's starts in that. */
static inline int64_t stencil_field_length(const stencil_field *field, int axis) {
    return stencil_face_layer(&field->sides[axis][0]) + field->grid->whole[axis] +
           stencil_face_layer(&field->sides[axis][1]);
}

static inline int64_t stencil_field_offset(const stencil_field *field, int axis) {
    return stencil_face_layer(&field->sides[axis][0]) + field->grid->start[axis] - field->interior.begin[axis];
}

/* The domain without its halos, and the domain without its layers. */
stencil_cells stencil_field_owned(const stencil_field *field);
stencil_cells stencil_field_covered(const stencil_field *field);

/* The covered cell, counted from the first, whose medium and boundary values a domain coordinate takes: the nearest
 * one, or on a periodic axis the one that it repeats. */
int64_t stencil_field_nearest(const stencil_field *field, int axis, int64_t coordinate);

/* The same cell, counted in the whole grid. */
int64_t stencil_field_column(const stencil_field *field, int axis, int64_t coordinate);

/* Moves a cell of the whole grid, or one beyond it, to that from which the sides derive its value. Returns the factor.
 */
double stencil_field_unfold(const stencil_field *field, int64_t cell[3]);

/* Moves the field to a domain with these halos, unless it has them. Their cells are then zero. */
stencil_status stencil_field_widen(stencil_field *field, const int64_t halo[3][2]);

/* The largest magnitude over all the parts, or NaN, of a store over this field's domain. */
stencil_status stencil_field_magnitude(const stencil_field *field, const stencil_store *store, double *largest);

/* A field with components, for a model to keep to itself. It is fixed at zero beyond the sides that are not `periodic`,
 * which has a bit for the low and the high one of each inner axis. Release it even after a failure. */
stencil_status stencil_field_make_own(stencil_grid *grid, int64_t dtype, unsigned periodic, int components,
                                      stencil_field **field);

/* A dormant field for one of the library's equations. `odd` has a bit for the low and the high side of each inner axis
 * whose mirror changes its sign. This is called from outside the parts. */
stencil_status stencil_field_create_component(stencil_grid *grid, const stencil_field_options *options, unsigned odd,
                                              stencil_field **field);

/* Frees the memory of such a field, which no solver steps and the caller has never seen. It passes over NULL. */
void stencil_field_lull(stencil_field *field);
/* Gives a field other absorbing layers, if it is dormant. */
stencil_status stencil_field_fit_dormant(stencil_field *field, const int64_t layers[3][2]);

/* Gives any field other absorbing layers, which then hold zeros. */
stencil_status stencil_field_set_layers(stencil_field *field, const int64_t layers[3][2]);
/* Copies all but the layers' cells between fields that differ only in their widths. */
stencil_status stencil_field_copy_within_layers(stencil_field *to, const stencil_field *from);

/* Its stagger, with a bit for each of the caller's axes. */
static inline unsigned stencil_field_outer_stagger(const stencil_field *field) {
    return (field->stagger & 3) | (field->stagger >> 2) << (field->grid->ndim - 1);
}

/* A zeroed field like `field`, in a buffer. Release it even after a failure. */
stencil_status stencil_field_make_scratch(stencil_field *field, stencil_field **scratch);
/* The same in another type. */
stencil_status stencil_field_make_scratch_as(stencil_field *field, stencil_dtype dtype, stencil_field **scratch);

/* The same with layers of these widths. */
stencil_status stencil_field_make_layered(stencil_field *field, const int64_t layers[3][2], stencil_field **scratch);
/* A dormant field on the same domain, with copies of these sides. Unless it is `valued`, their values are zero. Release
 * it even after a failure. */
stencil_status stencil_field_make_apart(const stencil_field *field, stencil_dtype dtype, const stencil_face sides[3][2],
                                        bool valued, stencil_field **made);
/* Gives a scratch field the boundary values that its original has now. */
void stencil_field_copy_sides(stencil_field *scratch, const stencil_field *original);
/* Gives each of a field and its scratch copy the other's layers and cells. */
void stencil_field_exchange_domains(stencil_field *field, stencil_field *scratch);

/* Moves the values into `memory`, which it takes over, even after a failure. Ghost cells are then stale. Components
 * are left for their solver to copy. */
stencil_status stencil_field_move(stencil_field *field, stencil_memory *memory, const stencil_layout *layout);

/* This part's cells of a box of the grid, in the domain. */
stencil_cells stencil_field_locate(const stencil_field *field, stencil_cells box);
/* Fills a view over a box of the grid, from all the parts. */
stencil_status stencil_field_gather(const stencil_field *field, stencil_cells box, const stencil_view *output);

const char *stencil_storage_name(stencil_storage storage);

/* Zeroes the absorbing layers. */
stencil_status stencil_field_clear_layers(stencil_field *field);

/* Refuses a caller's array that could not be written to the whole field. */
stencil_status stencil_field_check_values(const stencil_field *field, const stencil_array *values, const char *name);

/* Refuses an integer type for the field of an equation. `solver` is such as "a wave". */
stencil_status stencil_dtype_check_steppable(int64_t dtype, const char *solver);
/* The same for a field, which must not be staggered either. */
stencil_status stencil_field_check_steppable(const stencil_field *field, const char *solver);

/* Refuses a field with a side whose ghost cells do not carry it. */
stencil_status stencil_field_check_plain(const stencil_field *field);

/* Refuses a change to the field, or to a solver on it, while snapshots are being taken. */
stencil_status stencil_field_check_idle(const stencil_field *field);
/* The same for a change to its values, which a derived field never takes. */
stencil_status stencil_field_check_writable(const stencil_field *field);

/* Writes this part's cells, as every part must. */
stencil_status stencil_field_write_own(stencil_field *field, const stencil_window *values, const char *name);

/* Writes a caller's array over the whole grid into a store over this field's domain. */
stencil_status stencil_field_write_store(const stencil_field *field, stencil_store *store, const stencil_array *values,
                                         const char *name);

#endif
