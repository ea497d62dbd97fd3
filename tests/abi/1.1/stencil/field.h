/* Grids, boundaries and fields. Include stencil.h, which has the conventions. */
#ifndef STENCIL_FIELD_H
#define STENCIL_FIELD_H

#include <stencil/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Grids ---- */

typedef struct stencil_grid_options {
    uint64_t size;
    int64_t ndim;
    int64_t shape[STENCIL_MAX_AXES];
    double spacing[STENCIL_MAX_AXES];   /* For every axis or none. Default: 1. */
    double origin[STENCIL_MAX_AXES];    /* The position of the first cell. */
    double bounds[STENCIL_MAX_AXES][2]; /* In place of spacing and origin: where each axis's two walls lie. */
} stencil_grid_options;

#define STENCIL_GRID(...) STENCIL_OPTIONS(stencil_grid_options, __VA_ARGS__)

/* A grid takes no memory for its cells. A NULL `context` opens the default device. */
STENCIL_API stencil_status stencil_grid_create(stencil_context *context, const stencil_grid_options *options,
                                               stencil_grid **grid);
/* Fills all of `info`, whose size the caller sets. */
STENCIL_API stencil_status stencil_grid_get_info(const stencil_grid *grid, stencil_grid_options *info);
/* Gives a handle, for the caller to release. */
STENCIL_API stencil_status stencil_grid_get_context(const stencil_grid *grid, stencil_context **context);
STENCIL_API void stencil_grid_release(stencil_grid *grid);

/* ---- Boundaries ---- */

/* A wall lies half a spacing outside the edge cell, and n is the outward direction. */
typedef enum stencil_boundary_kind {
    STENCIL_FIXED = 0,        /* Every cell outside holds `value`. */
    STENCIL_DIRICHLET = 1,    /* u = value on the wall. */
    STENCIL_NEUMANN = 2,      /* du/dn = value on the wall. */
    STENCIL_ROBIN = 3,        /* a u + b du/dn = value on the wall. Radius 1 only; a b >= 0, not both zero. */
    STENCIL_PERIODIC = 4,     /* Both sides of the axis must say so. */
    STENCIL_FREE_SURFACE = 5, /* u = 0 on the edge cell itself, with odd reflection about it. */
    STENCIL_ABSORBING = 6,    /* For waves and rules: a layer outside the grid, matched or passive. */
    /* A fluid takes these three and STENCIL_PERIODIC, and a field takes none of the three: */
    STENCIL_WALL = 7,    /* The fluid sticks to it. It rests, or slides along itself at `velocity`. */
    STENCIL_INFLOW = 8,  /* The fluid crosses the wall at `velocity`. */
    STENCIL_OUTFLOW = 9, /* The pressure on the wall is `value`, and the fluid crosses it freely. */
    /* For the equations of stencil/waves.h: */
    STENCIL_CONDUCTOR = 10, /* The wall is a perfect electric conductor. */
    STENCIL_SYMMETRIC = 11, /* Beyond the wall lies the mirror image of the medium, its sources and its waves. */
    /* For a fluid too: */
    STENCIL_SLIP = 12, /* The fluid slides along it with no shear, as on a plane of symmetry. */
    /* Surfaces, for heat alone. With w as u on the wall, each unit of its area loses: */
    STENCIL_CONVECTION = 13, /* transfer (w - value) */
    STENCIL_FLUX = 14,       /* -value */
    STENCIL_RADIATION = 15   /* transfer sigma (w^4 - value^4), in kelvin and SI units. `transfer` is the emissivity. */
} stencil_boundary_kind;

/* An array over the face has the grid's shape without the face's axis, and takes the place of its number. */
typedef struct stencil_boundary {
    uint64_t size;
    int64_t kind; /* A stencil_boundary_kind. */
    double value;
    double a;
    double b;
    int64_t cells; /* An absorbing layer's width. Default: enough for the waves that graze or meet the side. */
    const stencil_array *value_array;
    const stencil_array *a_array;
    const stencil_array *b_array;
    double velocity[STENCIL_MAX_AXES]; /* Along each of the grid's axes. */
    const stencil_array *velocity_arrays[STENCIL_MAX_AXES];
    /* A field's `value` is multiplied by sample n in the nth step from now, and by the last after that. A reset or a
     * new solver starts it again. */
    const stencil_array *series;
    double transfer;
    const stencil_array *transfer_array;
    /* Optional: a further surface, whose loss adds to this one's. One of them may have a series. */
    const struct stencil_boundary *plus;
} stencil_boundary;

#define STENCIL_BOUNDARY(...) STENCIL_OPTIONS(stencil_boundary, __VA_ARGS__)

/* ---- Fields ---- */

/* Where a field's cells are kept. They hold the same bits in each. Images have no float64, and are slow on CPUs. */
typedef enum stencil_storage {
    STENCIL_ANY_STORAGE = 0, /* A buffer, unless stencil_solver_tune measures another to be faster. */
    STENCIL_BUFFER = 1,
    STENCIL_IMAGE = 2,      /* A 2D or 3D image for each time level. */
    STENCIL_IMAGE_ARRAY = 3 /* Planes as layers. With read-write images, one array holds all the time levels. */
} stencil_storage;

typedef struct stencil_field_options {
    uint64_t size;
    int64_t dtype;                    /* Any stencil_dtype. Default: STENCIL_F32. */
    const stencil_array *values;      /* Default: 0. */
    const stencil_boundary *boundary; /* For all sides. Default: fixed at 0. */
    /* In place of `boundary`: the low and the high side of every axis. */
    const stencil_boundary *sides[STENCIL_MAX_AXES][2];
    int64_t storage;                  /* A stencil_storage. One that the device cannot give is refused. */
    double stagger[STENCIL_MAX_AXES]; /* Each 0 or 0.5: cell i's value lies at origin + (i + stagger) * spacing. */
} stencil_field_options;

#define STENCIL_FIELD(...) STENCIL_OPTIONS(stencil_field_options, __VA_ARGS__)

/* `options` may be NULL. A field too large for the device fails with STENCIL_NO_MEMORY, and the message has its bytes.
 *
 * A field of STENCIL_I32 or STENCIL_U8 is always in a buffer. Its sides are STENCIL_FIXED with values that it can hold,
 * STENCIL_PERIODIC, or STENCIL_NEUMANN with the value 0. Heat, waves and fluids take it as an input, but cannot step
 * it.
 */
STENCIL_API stencil_status stencil_field_create(stencil_grid *grid, const stencil_field_options *options,
                                                stencil_field **field);
STENCIL_API void stencil_field_release(stencil_field *field);

typedef struct stencil_field_info {
    uint64_t size;   /* Set by the caller. */
    int64_t dtype;   /* A stencil_dtype. */
    int64_t storage; /* The stencil_storage that it is in now. */
    double stagger[STENCIL_MAX_AXES];
} stencil_field_info;

STENCIL_API stencil_status stencil_field_get_info(const stencil_field *field, stencil_field_info *info);
/* Gives a handle, for the caller to release. */
STENCIL_API stencil_status stencil_field_get_grid(const stencil_field *field, stencil_grid **grid);

/* Changes boundary values between steps. `sides` holds the low and high side of axis 0, then of axis 1, and so on:
 * `count` is twice the number of axes. A NULL entry stays as it is. Kinds and layer widths cannot change. */
STENCIL_API stencil_status stencil_field_set_boundaries(stencil_field *field, const stencil_boundary *const *sides,
                                                        int64_t count);

/* Part of a grid, in cell indices. */
typedef struct stencil_box {
    uint64_t size;
    int64_t start[STENCIL_MAX_AXES];
    int64_t shape[STENCIL_MAX_AXES];
} stencil_box;

#define STENCIL_BOX(...) STENCIL_OPTIONS(stencil_box, __VA_ARGS__)

/* In these three, a NULL `box` is the whole field. A write changes the current time level only, and in float16 it must
 * be finite. Reads give any type but STENCIL_F16, either in C order, where `bytes` must be exact, or with a stride in
 * bytes for each axis. Nothing is rounded to an integer type: a value that it cannot hold is refused, the message names
 * its cell, and the field stays as it was. */
STENCIL_API stencil_status stencil_field_write(stencil_field *field, const stencil_box *box,
                                               const stencil_array *values);
STENCIL_API stencil_status stencil_field_read(const stencil_field *field, const stencil_box *box, stencil_dtype dtype,
                                              void *data, uint64_t bytes);
STENCIL_API stencil_status stencil_field_read_strided(const stencil_field *field, const stencil_box *box,
                                                      stencil_dtype dtype, void *data, const int64_t *strides);

typedef enum stencil_reduction {
    STENCIL_SUM = 1,
    STENCIL_MEAN = 2,
    STENCIL_MIN = 3,
    STENCIL_MAX = 4,
    STENCIL_NORM = 5 /* The square root of the sum of squares. */
} stencil_reduction;

/* Runs on the device, and repeats exactly from run to run. Any NaN in the field gives NaN. The extremes of integers
 * are exact, and so is their sum up to 2^53. */
STENCIL_API stencil_status stencil_field_reduce(const stencil_field *field, stencil_reduction reduction,
                                                double *result);

#ifdef __cplusplus
}
#endif

#endif
