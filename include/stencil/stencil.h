/* libstencil: grid simulations on any OpenCL device. This header is the C reference.
 *
 * Axes      A grid has 1 to 3 axes, and every per-axis list gives them in the same order. Arrays are in C order.
 * Units     Cell i sits at origin + i * spacing. Positions are in those units, which are the caller's own.
 * Failures  A call that can fail returns a status and leaves a message for stencil_last_error(). A refused call
 *           changes nothing. After STENCIL_DEVICE_FAILED, values are unspecified but handles can still be released.
 * Handles   They keep what they depend on alive, so release them in any order. Releasing NULL does nothing.
 * Inputs    They are copied during the call and never changed.
 * Options   Each struct starts with its own size and only ever grows at the end. The STENCIL_ macros fill in the size
 *           and zero the rest. C++ wants their members in the order of declaration.
 * Threads   Contexts and grids may be shared. A solver, with its field and receivers, takes one thread at a time.
 */
#ifndef STENCIL_STENCIL_H
#define STENCIL_STENCIL_H

#include <stdint.h>

#if defined(__GNUC__)
#define STENCIL_API __attribute__((visibility("default")))
#else
#define STENCIL_API
#endif

/* A pointer to a filled struct. In C it lives to the end of the block, and in C++ to the end of the statement. */
#ifdef __cplusplus
template <typename T> inline const T *stencil_address_of(const T &options) { return &options; }
#define STENCIL_OPTIONS(type, ...) stencil_address_of(type{.size = sizeof(type), __VA_ARGS__})
extern "C" {
#else
#define STENCIL_OPTIONS(type, ...) (&(const type){.size = sizeof(type), __VA_ARGS__})
#endif

#define STENCIL_MAX_AXES 3

typedef struct stencil_context stencil_context;
typedef struct stencil_grid stencil_grid;
typedef struct stencil_field stencil_field;
typedef struct stencil_solver stencil_solver;
typedef struct stencil_receivers stencil_receivers;
typedef struct stencil_snapshots stencil_snapshots;

/* ---- Failures and versions ---- */

typedef enum stencil_status {
    STENCIL_OK = 0,
    STENCIL_INVALID = 1,       /* A bad argument. */
    STENCIL_NO_MEMORY = 2,     /* The host or the device lacks the memory. */
    STENCIL_NO_DEVICE = 3,     /* No OpenCL driver offers a device. */
    STENCIL_UNSUPPORTED = 4,   /* The device, or this version of the library, cannot do it. */
    STENCIL_DEVICE_FAILED = 5, /* The driver reported an error. */
    STENCIL_FORKED = 6,        /* This process was forked from one that had used OpenCL. */
    STENCIL_CANCELLED = 7,     /* A callback stopped the run. */
    STENCIL_OVERFLOW = 8       /* A float16 field left its range. Write it and reset its solver to go on. */
} stencil_status;

/* The message of this thread's latest failure. It holds until the thread's next one. */
STENCIL_API const char *stencil_last_error(void);

/* The library's version, as "major.minor.patch". */
STENCIL_API const char *stencil_version(void);

/* ---- Arrays ---- */

typedef enum stencil_dtype {
    STENCIL_F32 = 1,
    STENCIL_F64 = 2,
    STENCIL_U8 = 3, /* The integer types are for inputs only, such as masks. */
    STENCIL_I32 = 4,
    STENCIL_F16 = 5 /* A field of this type computes in float32, and the library scales it to fit. */
} stencil_dtype;

/* An input: the caller's memory if `data` is set, a field's present values if `field` is, or else `value` everywhere.
 * The call that takes it says what shape it must have. Types are converted. */
typedef struct stencil_array {
    uint64_t size;
    const void *data;       /* The element whose indices are all 0. */
    uint64_t bytes;         /* The size of the data, which must match the shape. Unused with `strides`. */
    int32_t dtype;          /* A stencil_dtype. */
    int32_t ndim;           /* The length of `shape` and `strides`, when either is given. */
    const int64_t *shape;   /* Optional: checked against the shape that is expected. */
    const int64_t *strides; /* Optional: bytes between neighbours on each axis, of any sign. Default: C order. */
    const stencil_field *field;
    double value;
} stencil_array;

#define STENCIL_ARRAY(...) STENCIL_OPTIONS(stencil_array, __VA_ARGS__)
#define STENCIL_NUMBER(number) STENCIL_ARRAY(.value = (number))
#define STENCIL_FLOATS(pointer, count) \
    STENCIL_ARRAY(.data = (pointer), .bytes = (uint64_t)(count) * sizeof(float), .dtype = STENCIL_F32)
#define STENCIL_DOUBLES(pointer, count) \
    STENCIL_ARRAY(.data = (pointer), .bytes = (uint64_t)(count) * sizeof(double), .dtype = STENCIL_F64)

/* ---- Devices ---- */

typedef enum stencil_device_kind { STENCIL_CPU = 1, STENCIL_GPU = 2, STENCIL_ACCELERATOR = 3 } stencil_device_kind;

/* The strings live as long as the process. */
typedef struct stencil_device_info {
    uint64_t size; /* Set by the caller. */
    int64_t index;
    const char *name;
    const char *platform;
    const char *driver;
    int32_t kind;    /* A stencil_device_kind. */
    int32_t float64; /* Whether it computes in float64. */
    int64_t compute_units;
    uint64_t memory;         /* Bytes in all. */
    uint64_t max_allocation; /* Bytes in one array. */
    uint64_t memory_in_use;  /* Bytes that this process holds there now. */
    int64_t compilations;    /* Programs that this process has compiled for it. */
    int32_t images;          /* Whether it has images. */
    int32_t read_write_images;
} stencil_device_info;

/* Counts the devices of every OpenCL driver. With none, it fails with STENCIL_NO_DEVICE and says what to install. */
STENCIL_API stencil_status stencil_device_count(int64_t *count);
STENCIL_API stencil_status stencil_device_get_info(int64_t index, stencil_device_info *info);

typedef struct stencil_context_options {
    uint64_t size;
    int64_t device_count;   /* 0 or 1. */
    const int64_t *devices; /* Their indices. */
} stencil_context_options;

#define STENCIL_CONTEXT(...) STENCIL_OPTIONS(stencil_context_options, __VA_ARGS__)

/* Opens a device. With no device given (`options` may be NULL), it takes the one that the environment variable
 * STENCIL_DEVICE names, by index or by a part of its name, or else the best: a GPU before a CPU, then more memory.
 * To avoid a driver's fault, the variable STENCIL_AVOID may list "read_write_images" and "single_channel_images". */
STENCIL_API stencil_status stencil_context_create(const stencil_context_options *options, stencil_context **context);
STENCIL_API stencil_status stencil_context_get_device(const stencil_context *context, stencil_device_info *info);
STENCIL_API void stencil_context_release(stencil_context *context);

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
    STENCIL_ABSORBING = 6     /* Waves only: a perfectly matched layer outside the grid. */
} stencil_boundary_kind;

/* An array over the face has the grid's shape without the face's axis, and takes the place of its number. */
typedef struct stencil_boundary {
    uint64_t size;
    int64_t kind; /* A stencil_boundary_kind. */
    double value;
    double a;
    double b;
    int64_t cells; /* The width of an absorbing layer. Default: 20. */
    const stencil_array *value_array;
    const stencil_array *a_array;
    const stencil_array *b_array;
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
    int64_t dtype;                    /* STENCIL_F32 (the default), STENCIL_F64 or STENCIL_F16. */
    const stencil_array *values;      /* Default: 0. */
    const stencil_boundary *boundary; /* For all sides. Default: fixed at 0. */
    /* In place of `boundary`: the low and the high side of every axis. */
    const stencil_boundary *sides[STENCIL_MAX_AXES][2];
    int64_t storage; /* A stencil_storage. One that the device cannot give is refused. */
} stencil_field_options;

#define STENCIL_FIELD(...) STENCIL_OPTIONS(stencil_field_options, __VA_ARGS__)

/* `options` may be NULL. A field too large for the device fails with STENCIL_NO_MEMORY, and the message has its bytes.
 */
STENCIL_API stencil_status stencil_field_create(stencil_grid *grid, const stencil_field_options *options,
                                                stencil_field **field);
STENCIL_API void stencil_field_release(stencil_field *field);

typedef struct stencil_field_info {
    uint64_t size;   /* Set by the caller. */
    int64_t dtype;   /* A stencil_dtype. */
    int64_t storage; /* The stencil_storage that it is in now. */
} stencil_field_info;

STENCIL_API stencil_status stencil_field_get_info(const stencil_field *field, stencil_field_info *info);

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
 * be finite. Reads give STENCIL_F32 or STENCIL_F64, either in C order, where `bytes` must be exact, or with a stride in
 * bytes for each axis. */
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

/* Runs on the device, and repeats exactly from run to run. Any NaN in the field gives NaN. */
STENCIL_API stencil_status stencil_field_reduce(const stencil_field *field, stencil_reduction reduction,
                                                double *result);

/* ---- Solvers ---- */

/* Who visits which cell when. The field comes out the same, bit for bit. */
typedef enum stencil_schedule {
    STENCIL_AUTO = 0,
    STENCIL_POINTWISE = 1, /* One work-item for each cell, one step at a time. */
    STENCIL_WAVEFRONT = 2, /* Many steps on each block of cells while it is in a CPU's cache. Buffers only. */
    STENCIL_MARCH = 3      /* A GPU's work-groups walk axis 0, each over a patch of the others. Two or three axes. */
} stencil_schedule;

/* Overrides the wavefront's or the march's own choices. Each list is for every axis or none. What cannot fit the grid
 * or the device is changed until it does. In a march, a block is the planes that a work-group walks and then its shape,
 * and the tiles follow from the block, or give its planes when it is left out. */
typedef struct stencil_tiling {
    uint64_t size;
    int64_t steps;                   /* Steps in one pass over memory. */
    int64_t tiles[STENCIL_MAX_AXES]; /* How many tiles each axis is cut into. Tiles run in parallel. */
    int64_t block[STENCIL_MAX_AXES]; /* The cells of a tile that take those steps together. */
} stencil_tiling;

#define STENCIL_TILING(...) STENCIL_OPTIONS(stencil_tiling, __VA_ARGS__)

/* C du/dt = div(k grad u) + s(t) q, by forward Euler at second order in space. Give k and C, or else a diffusivity,
 * which is k with C = 1. An array has the grid's shape and takes the place of its number. */
typedef struct stencil_heat_options {
    uint64_t size;
    double diffusivity;
    double conductivity; /* k. Between two cells it is their harmonic mean. */
    double capacity;     /* C, for each unit of volume. */
    const stencil_array *diffusivity_array;
    const stencil_array *conductivity_array;
    const stencil_array *capacity_array;
    const stencil_array *source; /* q. */
    const stencil_array *power;  /* s: a number, or one value for each step from step 0 and then zero. Default: 1. */
    const stencil_array *held;   /* Cells where this is not zero keep their value. */
    double dt;                   /* Default: 0.9 of the stability limit. More than the limit is refused. */
    int64_t schedule;            /* A stencil_schedule. */
    const stencil_tiling *tiling;
} stencil_heat_options;

#define STENCIL_HEAT(...) STENCIL_OPTIONS(stencil_heat_options, __VA_ARGS__)

STENCIL_API stencil_status stencil_heat_create(stencil_field *field, const stencil_heat_options *options,
                                               stencil_solver **solver);

/* d2u/dt2 = c^2 (laplace u + f), by leapfrog. */
typedef struct stencil_wave_options {
    uint64_t size;
    double velocity; /* c. */
    const stencil_array *velocity_array;
    const stencil_array *previous; /* u at t = -dt. Default: the field is at rest when the first step begins. */
    int64_t order;                 /* In space: even, from 2 to 16. Default: 8. */
    double dt;                     /* Default: 0.9 of the stability limit. More than the limit is refused. */
    int64_t schedule;              /* A stencil_schedule. */
    const stencil_tiling *tiling;
} stencil_wave_options;

#define STENCIL_WAVE(...) STENCIL_OPTIONS(stencil_wave_options, __VA_ARGS__)

STENCIL_API stencil_status stencil_wave_create(stencil_field *field, const stencil_wave_options *options,
                                               stencil_solver **solver);
STENCIL_API void stencil_solver_release(stencil_solver *solver);

/* Returns when the steps are done. Stepping a and then b times equals stepping a + b times. */
STENCIL_API stencil_status stencil_solver_step(stencil_solver *solver, int64_t steps);

/* Called on the caller's thread, between whole steps, about ten times a second and at the end. It may read the field
 * and the traces. Return non-zero to go on, or zero to cancel. */
typedef int (*stencil_progress)(void *user, int64_t done, int64_t total);

/* Steps with a callback, which may be NULL. If it cancels, the status is STENCIL_CANCELLED and `done` steps stand. */
STENCIL_API stencil_status stencil_solver_run(stencil_solver *solver, int64_t steps, stencil_progress progress,
                                              void *user);

/* For a host with a loop of its own: takes as many of the `remaining` steps as pass between two progress calls, which
 * is at least one if any remain, and subtracts them. */
STENCIL_API stencil_status stencil_solver_advance(stencil_solver *solver, int64_t *remaining);

/* Replaces an input between steps, and checks stability again. Heat has "diffusivity", "conductivity", "capacity",
 * "source", "power" and "held". Waves have "velocity" and "previous". The second form changes several as one. */
STENCIL_API stencil_status stencil_solver_set(stencil_solver *solver, const char *name, const stencil_array *value);
STENCIL_API stencil_status stencil_solver_set_many(stencil_solver *solver, int64_t count, const char *const *names,
                                                   const stencil_array *const *values);

/* Returns to step 0, with empty traces and layers. The field keeps its values, and a wave starts from rest again. All
 * sources and receivers stay, and count their samples from this new start. */
STENCIL_API stencil_status stencil_solver_reset(stencil_solver *solver);

typedef struct stencil_solver_info {
    uint64_t size; /* Set by the caller. */
    int64_t steps;
    double dt;
    double time;      /* steps * dt. */
    uint64_t memory;  /* Bytes of device memory in its arrays, the field included. */
    int64_t schedule; /* The stencil_schedule that it took. */
    /* The tiling as taken, or zeros on the pointwise schedule. */
    int64_t tile_steps;
    int64_t tiles[STENCIL_MAX_AXES];
    int64_t block[STENCIL_MAX_AXES];
} stencil_solver_info;

STENCIL_API stencil_status stencil_solver_get_info(const stencil_solver *solver, stencil_solver_info *info);

/* Says in words which device, schedule, tile and memory the solver took, and why. The text belongs to the solver, and
 * holds until the next such call. */
STENCIL_API stencil_status stencil_solver_describe(stencil_solver *solver, const char **text);

/* ---- Tuning ---- */

typedef struct stencil_tune_options {
    uint64_t size;
    double seconds;    /* No candidate starts that is expected to end later. Default: 20. */
    const char *cache; /* A file's path, or "" for none. Default: libstencil/tuning in $XDG_CACHE_HOME or ~/.cache. */
    int64_t again;     /* Not zero: time the candidates even if the cache has an answer. */
    /* Optional: called between candidates, with milliseconds. Cancelling leaves the solver and the cache as they are.
     */
    stencil_progress progress;
    void *user;
} stencil_tune_options;

#define STENCIL_TUNE(...) STENCIL_OPTIONS(stencil_tune_options, __VA_ARGS__)

typedef struct stencil_tuning {
    uint64_t size;    /* Set by the caller. */
    int64_t timed;    /* How many candidates it timed: 0 if the cache had the answer. */
    int64_t rejected; /* How many of them did not give the bits of the pointwise schedule. */
    double speedup;   /* Over the automatic choice, as it was measured. */
} stencil_tuning;

/* Times schedules, storages and tilings on scratch copies of the problem, two at a time, and moves
 * the solver to the fastest. Its values and results stay the same. A schedule, storage or tiling that the caller named
 * is kept. A cached answer serves unless it was cut short by a smaller budget. A cache that is missing, damaged or
 * read-only is no failure. `options` and `tuning` may be NULL. */
STENCIL_API stencil_status stencil_solver_tune(stencil_solver *solver, const stencil_tune_options *options,
                                               stencil_tuning *tuning);

/* ---- Snapshots ----
 * While the caller works on one snapshot, the device goes on towards the next, and never past it. So the solver may be
 * ahead of the snapshot in hand, and a slow caller costs no memory. Until the run ends or is released, calls that would
 * change the solver or its field are refused. Traces can be read and drained. */

typedef struct stencil_snapshot_options {
    uint64_t size;
    int64_t steps;          /* In all. */
    int64_t every;          /* A snapshot follows each this many of them. Default: 1. */
    const stencil_box *box; /* Default: the whole field. */
} stencil_snapshot_options;

#define STENCIL_SNAPSHOTS(...) STENCIL_OPTIONS(stencil_snapshot_options, __VA_ARGS__)

typedef struct stencil_snapshot {
    uint64_t size;      /* Set by the caller of stencil_snapshots_advance. */
    const void *values; /* In C order. They hold until the next snapshot is asked for. */
    int64_t dtype;      /* STENCIL_F64 for a field of that type, and otherwise STENCIL_F32. */
    int64_t shape[STENCIL_MAX_AXES];
    int64_t step; /* The solver's count of steps when it was taken. */
    double time;
    int64_t remaining; /* The steps of the run that come after it. */
} stencil_snapshot;

/* Called on the caller's thread. Return non-zero to go on, or zero to cancel. */
typedef int (*stencil_snapshot_callback)(void *user, const stencil_snapshot *snapshot);

STENCIL_API stencil_status stencil_solver_record(stencil_solver *solver, const stencil_snapshot_options *options,
                                                 stencil_snapshot_callback callback, void *user);

/* The same, for a host with a loop of its own. Advance until `remaining` is 0. A call returns about as often as
 * progress is reported, with NULL `values` if no snapshot is due. */
STENCIL_API stencil_status stencil_snapshots_create(stencil_solver *solver, const stencil_snapshot_options *options,
                                                    stencil_snapshots **snapshots);
STENCIL_API stencil_status stencil_snapshots_advance(stencil_snapshots *snapshots, stencil_snapshot *snapshot);
STENCIL_API void stencil_snapshots_release(stencil_snapshots *snapshots);

/* ---- Bandwidth ---- */

typedef enum stencil_traffic {
    STENCIL_TRAFFIC_COPY = 0, /* Counts the bytes that are read and those that are written. */
    STENCIL_TRAFFIC_READ = 1,
    STENCIL_TRAFFIC_WRITE = 2,
    STENCIL_TRAFFIC_UPLOAD = 3, /* From the host to a buffer. */
    STENCIL_TRAFFIC_DOWNLOAD = 4
} stencil_traffic;

typedef struct stencil_bandwidth_options {
    uint64_t size;
    int64_t traffic;    /* A stencil_traffic. */
    int64_t storage;    /* STENCIL_BUFFER (the default) or STENCIL_IMAGE. */
    int64_t bytes;      /* In each array: a power of two, from 64 KiB. Default: 1 GiB. */
    int64_t item_bytes; /* For each work-item: 4, 8, 16 (the default), 32 or 64. */
    int64_t group;      /* Work-items in a group: a power of two, up to 1024. Default: 256. */
    int64_t pinned;     /* Not zero: the host's side of a transfer is in pinned memory. */
} stencil_bandwidth_options;

#define STENCIL_BANDWIDTH(...) STENCIL_OPTIONS(stencil_bandwidth_options, __VA_ARGS__)

/* The best of three timings. What the device cannot run is STENCIL_UNSUPPORTED or STENCIL_NO_MEMORY. */
STENCIL_API stencil_status stencil_context_measure(stencil_context *context, const stencil_bandwidth_options *options,
                                                   double *bytes_per_second);

/* ---- Sources and receivers ----
 * A point on a cell uses that cell alone. Between cells, waves use a Kaiser-windowed sinc and heat uses multilinear
 * weights. Points must lie between the first and the last cell of each axis. Samples count from the step at which the
 * point was added. */

typedef struct stencil_source_options {
    uint64_t size;
    int64_t count;
    const stencil_array *positions; /* count x ndim. */
    int64_t samples;
    const stencil_array *wavelets; /* count x samples. Step n uses sample n, and zero past the end. */
} stencil_source_options;

#define STENCIL_SOURCES(...) STENCIL_OPTIONS(stencil_source_options, __VA_ARGS__)

/* Adds w(t) delta(x - position) to f for waves, or to the heating for heat. Amplitudes do not depend on the spacing. */
STENCIL_API stencil_status stencil_solver_add_sources(stencil_solver *solver, const stencil_source_options *options);
STENCIL_API stencil_status stencil_solver_clear_sources(stencil_solver *solver);

/* Fills `wavelet` with (1 - 2 x^2) exp(-x^2), where x = pi frequency (n dt - delay). A delay of 1.5 / frequency lets it
 * start smoothly from zero. */
STENCIL_API stencil_status stencil_wavelet_ricker(double frequency, double dt, int64_t samples, double delay,
                                                  double *wavelet);

typedef struct stencil_receiver_options {
    uint64_t size;
    int64_t count;
    const stencil_array *positions; /* count x ndim. */
} stencil_receiver_options;

#define STENCIL_RECEIVERS(...) STENCIL_OPTIONS(stencil_receiver_options, __VA_ARGS__)

/* The receivers record u before each step, until their handle is released. Traces are kept on the host, and a run whose
 * traces would pass half of its memory is refused before it starts. */
STENCIL_API stencil_status stencil_solver_add_receivers(stencil_solver *solver, const stencil_receiver_options *options,
                                                        stencil_receivers **receivers);
STENCIL_API stencil_status stencil_receivers_get_shape(const stencil_receivers *receivers, int64_t *count,
                                                       int64_t *samples);
/* Copies the traces, count x samples, as STENCIL_F32 or STENCIL_F64. `bytes` must be exact. */
STENCIL_API stencil_status stencil_receivers_read(const stencil_receivers *receivers, stencil_dtype dtype, void *data,
                                                  uint64_t bytes);
/* Reads the traces and then forgets them, so that a long run needs little memory. */
STENCIL_API stencil_status stencil_receivers_drain(stencil_receivers *receivers, stencil_dtype dtype, void *data,
                                                   uint64_t bytes);
STENCIL_API void stencil_receivers_release(stencil_receivers *receivers);

#ifdef __cplusplus
}
#endif

#endif
