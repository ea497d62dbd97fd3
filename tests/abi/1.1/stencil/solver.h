/* Heat and waves, and what every solver can do. Include stencil.h, which has the conventions. */
#ifndef STENCIL_SOLVER_H
#define STENCIL_SOLVER_H

#include <stencil/field.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Solvers ---- */

/* Who visits which cell when. The field comes out the same, bit for bit. */
typedef enum stencil_schedule {
    STENCIL_AUTO = 0,
    STENCIL_POINTWISE = 1, /* One work-item for each cell, one step at a time. */
    STENCIL_WAVEFRONT = 2, /* Many steps on each block of cells while it is in a CPU's cache. Buffers only. */
    STENCIL_MARCH = 3      /* A GPU's work-groups walk axis 0, each over a patch of the others. Two or three axes. */
} stencil_schedule;

/* Overrides the wavefront's or the march's own choices. Each list is for every axis or none. What cannot fit the grid
 * or the device is changed until it does. In a march, a block is the planes that a work-group walks and then its cells,
 * and the tiles follow from the block, or give its planes when it is left out. */
typedef struct stencil_tiling {
    uint64_t size;
    int64_t steps;                   /* Steps in one pass over memory. */
    int64_t tiles[STENCIL_MAX_AXES]; /* How many tiles each axis is cut into. Tiles run in parallel. */
    int64_t block[STENCIL_MAX_AXES]; /* The cells of a tile that take those steps together. */
} stencil_tiling;

#define STENCIL_TILING(...) STENCIL_OPTIONS(stencil_tiling, __VA_ARGS__)

/* A property that follows the temperature: straight between these points, and level beyond them. */
typedef struct stencil_curve {
    uint64_t size;
    const stencil_array *temperatures; /* A rising list of up to 510. */
    const stencil_array *values;       /* As many, all positive. */
} stencil_curve;

#define STENCIL_CURVE(...) STENCIL_OPTIONS(stencil_curve, __VA_ARGS__)

/* C du/dt = div(k grad u) + s(t) q + w (a - u), by forward Euler at second order in space. Give k and C, or else a
 * diffusivity, which is k with C = 1. An array has the grid's shape and takes the place of its number. stencil/heat.h
 * has steady states and implicit steps. */
typedef struct stencil_heat_options {
    uint64_t size;
    double diffusivity;
    double conductivity; /* k. Between two cells it is their harmonic mean. */
    double capacity;     /* C, for each unit of volume. */
    const stencil_array *diffusivity_array;
    const stencil_array *conductivity_array;
    const stencil_array *capacity_array;
    const stencil_array *source; /* q. */
    const stencil_array *power;  /* s: a number, or a value for each step from the next, and then zero. Default: 1. */
    const stencil_array *held;   /* Cells where this is not zero keep their value. */
    double dt;        /* At most the stability limit. Default: 0.9 of the longest with which no cell overshoots. */
    int64_t schedule; /* A stencil_schedule. */
    const stencil_tiling *tiling;
    /* None of the following takes float16. */
    const stencil_array *axis_conductivity[STENCIL_MAX_AXES]; /* In place of k: one for each axis. */
    const stencil_curve *conductivity_curve;                  /* These two multiply k and C, which then default to 1. */
    const stencil_curve *capacity_curve;
    const stencil_array *exchange; /* w. */
    const stencil_array *ambient;  /* a. */
    /* Cells where this is not zero keep their value and carry no heat. Each face beside one is insulated, or has the
     * `surface`, whose arrays are over the grid and are read in the void cell. */
    const stencil_array *voids;
    const stencil_boundary *surface;
    const stencil_array *latent; /* The heat that melts a unit of volume, evenly from the solidus to the liquidus. */
    double solidus;
    double liquidus;
} stencil_heat_options;

#define STENCIL_HEAT(...) STENCIL_OPTIONS(stencil_heat_options, __VA_ARGS__)

STENCIL_API stencil_status stencil_heat_create(stencil_field *field, const stencil_heat_options *options,
                                               stencil_solver **solver);

/* d2u/dt2 = c^2 (rho div(grad u / rho) + f). */
typedef struct stencil_wave_options {
    uint64_t size;
    double velocity; /* c. Cells where it is zero are a vacuum, in which u is zero. */
    const stencil_array *velocity_array;
    const stencil_array *previous; /* u at t = -dt. Default: the field is at rest when the first step begins. */
    int64_t order;                 /* In space: even, from 2 to 16. Default: 8. */
    double dt;                     /* Default: 0.9 of the stability limit. More than the limit is refused. */
    int64_t schedule;              /* A stencil_schedule. */
    const stencil_tiling *tiling;
    int64_t
        time_order; /* 2 is leapfrog, and a step of 4 costs about twice as much. Default: 2 with `dt`, and 4 without. */
    const stencil_array *density; /* rho. Default: uniform, which changes nothing. */
    /* Either of these makes the medium lossy, over a decade of frequencies about the reference. There, c is the phase
     * velocity. The first is a constant Q. The second is in nepers for each unit of length at the reference, and goes
     * as a power of the frequency. */
    const stencil_array *quality;
    const stencil_array *attenuation;
    double attenuation_power; /* Up to 2. Default: 1. */
    double reference_frequency;
} stencil_wave_options;

#define STENCIL_WAVE(...) STENCIL_OPTIONS(stencil_wave_options, __VA_ARGS__)

STENCIL_API stencil_status stencil_wave_create(stencil_field *field, const stencil_wave_options *options,
                                               stencil_solver **solver);
STENCIL_API void stencil_solver_release(stencil_solver *solver);

/* Returns when the steps are done. Stepping a and then b times equals stepping a + b times. Steps in which a wave would
 * be lost to rounding are refused. */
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

enum { STENCIL_CHECK_AUTOMATICALLY = -1 };

/* A solver checks the fields that it writes, which costs a pass over them. If one holds NaN or infinity, the run stops
 * with STENCIL_NOT_FINITE, and the message names the field and the steps between which it happened. By default it
 * checks after each call and during long ones, but only as often as takes about 2% of the time. A rule's field may then
 * hold infinity if it was given some, or if the code names INFINITY. With a count, the check is whenever the solver's
 * steps reach a multiple of it. 0 turns it off. */
STENCIL_API stencil_status stencil_solver_set_check_every(stencil_solver *solver, int64_t steps);

/* Replaces an input between steps, and checks stability again. Heat has "diffusivity", "conductivity", "capacity",
 * "source", "power" and "held". One made with any later option also has "conductivity_0" and so on, "exchange",
 * "ambient", "void" and "latent". Heat and rules have "dt". Waves have "velocity", "previous", and those of "density",
 * "quality" and "attenuation" that they were made with. stencil/waves.h lists more. A rule has its parameters, and
 * "u_prev" for each field u whose past it reads. stencil/fluid.h lists a fluid's. The second form changes several as
 * one. A coefficient that is given as another field than the solver's, here or at creation, is followed: a write to it
 * counts from the next step. */
STENCIL_API stencil_status stencil_solver_set(stencil_solver *solver, const char *name, const stencil_array *value);
STENCIL_API stencil_status stencil_solver_set_many(stencil_solver *solver, int64_t count, const char *const *names,
                                                   const stencil_array *const *values);

/* Compiles now all that later steps, points, snapshots and reductions of its fields would, for a program that cannot
 * wait then. It changes no result. Call it again after what needs a new kernel: an input that becomes an array or a
 * number, or the first sources or receivers on one of a rule's fields. */
STENCIL_API stencil_status stencil_solver_prepare(stencil_solver *solver);

/* Returns to step 0, with empty traces and layers. The field keeps its values, and a wave starts from rest again. All
 * sources and receivers stay, and count their samples from this new start. */
STENCIL_API stencil_status stencil_solver_reset(stencil_solver *solver);

/* Gives a handle, for the caller to release, to the field of that name: "u" for heat and waves, a rule's own names, or
 * those of stencil/fluid.h and stencil/waves.h. */
STENCIL_API stencil_status stencil_solver_get_field(stencil_solver *solver, const char *name, stencil_field **field);
/* Gives the name of one of the fields that take memory now, counted from 0, or NULL past the last. It lasts as long as
 * the solver does. */
STENCIL_API stencil_status stencil_solver_get_field_name(const stencil_solver *solver, int64_t index,
                                                         const char **name);

typedef struct stencil_solver_info {
    uint64_t size; /* Set by the caller. */
    int64_t steps;
    double dt;
    double time;      /* The sum of the steps taken. */
    uint64_t memory;  /* Bytes in its arrays on this process's devices, the field included. */
    int64_t schedule; /* The stencil_schedule that it took. */
    /* The tiling as taken, or zeros on the pointwise schedule. */
    int64_t tile_steps;
    int64_t tiles[STENCIL_MAX_AXES];
    int64_t block[STENCIL_MAX_AXES];
    int64_t check_every;
    int64_t time_order;                  /* A wave's, or 0. */
    int64_t layers[STENCIL_MAX_AXES][2]; /* The cells of each side's absorbing layer, or 0. */
    int64_t sources; /* The number by which stencil/gradients.h knows the latest group of sources, or 0. */
} stencil_solver_info;

STENCIL_API stencil_status stencil_solver_get_info(const stencil_solver *solver, stencil_solver_info *info);

/* Gives the time before each of the last `count` steps, which is that of receivers' last `count` samples. Steps from
 * before every sample that is kept may have been forgotten, and are then refused. */
STENCIL_API stencil_status stencil_solver_get_times(const stencil_solver *solver, int64_t count, double *times);

/* Says in words which device, schedule, tile and memory the solver took, and why. The text belongs to the solver, and
 * holds until the next such call. */
STENCIL_API stencil_status stencil_solver_describe(stencil_solver *solver, const char **text);

/* ---- Checkpoints ---- */

/* Writes all that the run has computed: time levels, layers, traces, and its steps. The file takes the place of an old
 * one only when it is whole, and is the same on any schedule, storage and split. Ranks must all reach its folder. */
STENCIL_API stencil_status stencil_solver_save(stencil_solver *solver, const char *path);

/* Restores a checkpoint into a solver that was set up alike, with the same groups of sources and receivers in the same
 * order. Coefficients, parameters, boundary values and wavelets are the caller's to set, before this call. A dt, a
 * layer's width or another setting that was left out follows the file. A damaged file or another set-up is
 * STENCIL_INVALID, a newer format is STENCIL_UNSUPPORTED, and the solver then stays as it was. */
STENCIL_API stencil_status stencil_solver_load(stencil_solver *solver, const char *path);

/* ---- Tuning ---- */

typedef struct stencil_tune_options {
    uint64_t size;
    double seconds; /* No candidate starts that is expected to end later. Default: 20. */
    /* A file's path, or "" for none. Default: libstencil/tuning in $XDG_CACHE_HOME, or else ~/.cache. That is
     * ~/Library/Caches on macOS, and Windows has %LOCALAPPDATA% for both. */
    const char *cache;
    int64_t again; /* Not zero: time the candidates even if the cache has an answer. */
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
    int64_t steps;              /* In all. */
    int64_t every;              /* A snapshot follows each this many of them. Default: 1. */
    const stencil_box *box;     /* Default: the whole field. */
    const stencil_field *field; /* Needed if the solver has several. */
    /* In place of `field`: several of the solver's, whose values follow each other in a snapshot. */
    int64_t field_count;
    stencil_field *const *fields;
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

/* ---- Sources and receivers ----
 * A point on a cell uses that cell alone. Between cells, waves use a Kaiser-windowed sinc and heat uses multilinear
 * weights. Points must lie between the first and the last cell of each axis, but heat's receivers may lie on walls.
 * Samples count from the step at which the point was added. */

typedef enum stencil_interpolation { STENCIL_SINC = 0, STENCIL_MULTILINEAR = 1 } stencil_interpolation;

/* Makes each of a wave's points the middle of a face: a disc or a bowl, or on two axes a line or an arc. */
typedef struct stencil_aperture {
    uint64_t size;
    const stencil_array *directions; /* count x ndim: where each faces, as a vector of any length. */
    double diameter;
    double curvature_radius; /* At least half the diameter. Default: flat. */
} stencil_aperture;

#define STENCIL_APERTURE(...) STENCIL_OPTIONS(stencil_aperture, __VA_ARGS__)

/* What the wavelets of faces are. A face sends its wave both ways, as if it lay in a rigid baffle. */
typedef enum stencil_signal {
    STENCIL_FACE_PRESSURE = 0, /* That of the plane wave which a wide face would send. */
    STENCIL_FACE_VELOCITY = 1  /* Along its normal. The wave needs a density. */
} stencil_signal;

typedef struct stencil_source_options {
    uint64_t size;
    int64_t count;
    const stencil_array *positions; /* count x ndim. */
    int64_t samples;
    const stencil_array *wavelets; /* count x samples. Step n uses sample n, and zero past the end. */
    const stencil_field *field;    /* Needed if the solver has several. */
    const stencil_array *delays;   /* count: the time by which each wavelet comes later. It need not be whole steps. */
    /* Not zero: each point is a cell, which from the next step on has its wavelet's sample n at step n, until that
     * ends. */
    int64_t hold;
    const stencil_aperture *aperture;
    int64_t signal; /* A stencil_signal. */
    /* For a solid, in place of `field`. The rate of each point's moment is its wavelet times a symmetric tensor, as
     * count x ndim x ndim in a list of count rows. With `pressure` not zero, that is the identity: an explosion. */
    const stencil_array *moments;
    int64_t pressure;
} stencil_source_options;

#define STENCIL_SOURCES(...) STENCIL_OPTIONS(stencil_source_options, __VA_ARGS__)

/* Adds w(t) delta(x - position) to f for waves, to the heating for heat, or to a rule's field after its last stage.
 * Amplitudes do not depend on the spacing. A wave refuses sources that all lie on free surfaces. */
STENCIL_API stencil_status stencil_solver_add_sources(stencil_solver *solver, const stencil_source_options *options);
STENCIL_API stencil_status stencil_solver_clear_sources(stencil_solver *solver);

/* Fills `wavelet` with (1 - 2 x^2) exp(-x^2), where x = pi frequency (n dt - delay). A delay of 1.5 / frequency lets it
 * start smoothly from zero. */
STENCIL_API stencil_status stencil_wavelet_ricker(double frequency, double dt, int64_t samples, double delay,
                                                  double *wavelet);

typedef struct stencil_receiver_options {
    uint64_t size;
    int64_t count;
    const stencil_array *positions;   /* count x ndim. */
    const stencil_field *field;       /* Needed if the solver has several. */
    const stencil_aperture *aperture; /* Each then records the mean over its face. */
    int64_t pressure; /* Not zero, for a solid in place of `field`: minus the mean of the normal stresses. */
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

/* ---- Recorders ----
 * A recorder gathers something of a field's values in every cell of a box, over the steps. Like a receiver, it takes
 * the value u_n before each step n. A solver can have 8, which last as long as it does. A reset empties them. */

typedef struct stencil_recorder stencil_recorder;

typedef enum stencil_recording {
    STENCIL_PEAK = 1,   /* The largest magnitude. */
    STENCIL_RMS = 2,    /* The root of the mean square. */
    STENCIL_FOURIER = 3 /* For each frequency f, the sum of u_n exp(-2 pi i f n dt) dt. */
} stencil_recording;

typedef struct stencil_recorder_options {
    uint64_t size;
    int64_t kind;                     /* A stencil_recording. */
    const stencil_field *field;       /* Needed if the solver has several. */
    const stencil_box *box;           /* Default: the whole field. */
    int64_t start;                    /* The first step that counts, unless the solver is past it. */
    const stencil_array *frequencies; /* A list of up to 32. */
} stencil_recorder_options;

#define STENCIL_RECORDER(...) STENCIL_OPTIONS(stencil_recorder_options, __VA_ARGS__)

STENCIL_API stencil_status stencil_solver_add_recorder(stencil_solver *solver, const stencil_recorder_options *options,
                                                       stencil_recorder **recorder);
/* Copies the box's results in C order, as STENCIL_F32 or STENCIL_F64. Fourier sums come as a box for each frequency,
 * with a real and an imaginary part for each cell. `bytes` must be exact. Ranks all call it, and each gets the whole.
 */
STENCIL_API stencil_status stencil_recorder_read(const stencil_recorder *recorder, stencil_dtype dtype, void *data,
                                                 uint64_t bytes);
STENCIL_API void stencil_recorder_release(stencil_recorder *recorder);

#ifdef __cplusplus
}
#endif

#endif
