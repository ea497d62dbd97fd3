/* Sources and receivers. Kernels only add to runs of cells or copy from them. A sparse matrix turns wavelets into those
 * cells' amounts before a batch of steps, and another turns the copies into traces after it. */
#ifndef STENCIL_POINTS_POINTS_H
#define STENCIL_POINTS_POINTS_H

#include "arrays/arrays.h"
#include "model/series.h"

/* ---- positions.c ---- */

/* A point on one field. Those that share a wavelet or a trace make a line. */
typedef struct {
    double cell[3]; /* From the first of the user's grid. A point on a cell has whole numbers. */
    int array;      /* Its field. */
    char row;       /* Among that field's rows of sources, or the model's readings. */
    bool joined;    /* Whether it is in the line of the point before it. */
    char scaling; /* Not zero: its weight is `unscaled` times a factor of the materials, which this tells the equation.
                   */
    bool turned;  /* Whether a source is weighed as a receiver, or the reverse. */
    double weight, unscaled;
    /* Of a probe of heat: how far it lies towards a surface along each axis, where 1 or -1 is on it. */
    float beyond[3];
} stencil_position;

typedef struct stencil_positions {
    int64_t count; /* Of the lines. */
    stencil_position *at;
    int64_t joined; /* How many more points there are. */
} stencil_positions;

static inline int64_t stencil_positions_total(stencil_positions positions) {
    return positions.count + positions.joined;
}

/* `noun` is "source" or "receiver". They may also lie in the half cell at the field's end where it has values, or
 * before a wall that mirrors a whole equation, or with `walls` before any. Free `at` when done. */
stencil_status stencil_positions_read(const stencil_field *field, const stencil_array *values, int64_t count, int array,
                                      const char *noun, bool walls, stencil_positions *positions);

/* The same, from a view of shape (count, ndim) into the caller's memory, and between the first and the last cell. */
stencil_status stencil_positions_place(const stencil_grid *grid, const stencil_view *view, const char *noun, int array,
                                       stencil_position *at);

/* A copy, which is on another field unless `array` is negative. `at` is NULL if memory ran out. */
stencil_positions stencil_positions_copy(stencil_positions positions, int array);

/* Whether any of their weights follows the materials. */
bool stencil_positions_are_scaled(stencil_positions positions);

/* Whether any lies towards a surface. */
bool stencil_positions_go_beyond(stencil_positions positions);

/* Checkpoints hold it. */
uint64_t stencil_positions_hash(stencil_positions positions);

/* `all` and `capacity` start zeroed. */
stencil_status stencil_positions_append(stencil_positions *all, stencil_positions more, int64_t *capacity);

/* ---- weights.c: from positions to cells ---- */

/* A sinc under Kaiser's window. */
double stencil_windowed_sinc(double distance, double half_width, double shape);

enum { STENCIL_SPREAD_CELLS = 8 };

/* A point's weights along one axis, on distinct cells of the whole grid's domain. */
typedef struct {
    int count;
    int64_t cell[STENCIL_SPREAD_CELLS];
    double weight[STENCIL_SPREAD_CELLS];
} stencil_spread;

stencil_spread stencil_spread_point(const stencil_field *field, stencil_interpolation interpolation, const double at[3],
                                    int axis);

/* Number n of the cells of a point's spreads along the three axes, counted from the part's first. Returns its weight,
 * or 0 if it is another part's. The field must have no layers. */
double stencil_spread_pick(const stencil_spread along[3], int n, const stencil_grid *grid, int64_t cell[3]);

/* Whether a point's weights reach beyond a side that has values. */
bool stencil_spread_crosses(const stencil_field *field, stencil_interpolation interpolation, const double at[3]);
/* What the values of some `sides` add to a receiver's reading. They have a bit for the low and the high one of each
 * axis. */
double stencil_spread_offset(const stencil_field *field, stencil_interpolation interpolation, const double at[3],
                             unsigned sides);
/* How much more a source gives a cell of the whole grid's domain. One that lies on an even mirror is its own image. */
double stencil_spread_gain(const stencil_field *field, int axis, int64_t cell);

/* ---- taps.c: the cells and matrix of all the sources, or all the receivers ---- */

typedef struct {
    stencil_memory *runs; /* A stencil_runs table. */
    stencil_memory *first, *column,
        *weight; /* The matrix, in compressed rows. Constants follow the weights, as kernels/ops/sparse.cl has them. */
    stencil_memory *in, *out; /* Its vectors, for each step of a batch. */
    int64_t run_count, rows, columns, drives;
    stencil_cells bounds; /* Of the runs. */
    bool crossing;        /* Whether the matrix depends on the boundary's values. */
    double heaviest;      /* The largest sum of the magnitudes of one cell's weights, times its gain. */
} stencil_taps;

/* Makes all but `in` and `out`. Sources have a row for each cell in each of their fields, and a column for each point,
 * and receivers the reverse. `gain` is over the domain. Release the taps even after a failure. */
stencil_status stencil_taps_make(const stencil_model *model, const int64_t halo[3], stencil_positions positions,
                                 bool sources, const stencil_view *gain, stencil_taps *taps);
void stencil_taps_release(stencil_taps *taps);

/* ---- wavelets.c ---- */

/* Wavelets from which a group's own follow, once dt is known. */
typedef struct {
    double *wavelets; /* NULL if the group's are the caller's own. */
    int64_t count, samples;
    double *delays; /* Optional. */
    bool rates;     /* Whether the group takes their derivatives. */
    bool held;      /* Whether it has as many more, of ones. */
} stencil_signals;

/* Free the result. */
stencil_status stencil_signals_sample(const stencil_signals *signals, double dt, double **wavelets, int64_t *samples);
/* The transpose of that, which spoils `by_wavelets`. It adds to `by_signals`. */
void stencil_signals_pull_back(const stencil_signals *signals, double dt, double *by_wavelets, int64_t samples,
                               double *by_signals);
/* What a step takes of a wavelet, which is given as a series, for sources on that array. */
double stencil_wavelet_take(const stencil_model *model, int array, const stencil_series *wavelet, int64_t step);
/* The transpose of that, which adds to the wavelet's values. */
void stencil_wavelet_give(const stencil_model *model, int array, const stencil_series *wavelet, int64_t step,
                          double amount);

/* ---- sources.c, receivers.c, batch.c ---- */

typedef struct stencil_sources {
    struct stencil_sources *next;
    stencil_positions positions;
    int array;
    int64_t samples;
    int64_t first_step;
    double phase; /* These two are as in a series. */
    bool holds;
    double *wavelets; /* count x samples */
    stencil_signals signals;
    int64_t serial; /* Counts a solver's groups of points from 1. */
} stencil_sources;

static inline stencil_series stencil_sources_wavelet(const stencil_sources *group, int64_t line) {
    return (stencil_series){group->wavelets + line * group->samples, group->samples, .first_step = group->first_step,
                            .holds = group->holds, .phase = group->phase};
}

/* The shape of the wavelets that the caller gave, over the inner axes. */
void stencil_sources_measure(const stencil_sources *group, int64_t shape[3]);
/* Replaces those by others of that shape, which it takes over. */
stencil_status stencil_sources_replace(stencil_sources *group, double *wavelets, double dt);
/* What a step takes of one line. */
double stencil_sources_take(const stencil_model *model, const stencil_sources *group, int64_t line, int64_t step);

/* Some of the traces, with a row of receivers for each step. It never moves, so that the device can fill it later. */
typedef struct stencil_chunk {
    struct stencil_chunk *earlier;
    int64_t samples, capacity;
    char rows[];
} stencil_chunk;

/* With the earlier ones. */
void stencil_chunks_free(stencil_chunk *chunk);

struct stencil_receivers {
    stencil_references references; /* The caller, and the solver. */
    stencil_receivers *next;
    stencil_context *context;
    stencil_positions positions;
    int array;
    bool held; /* On a split grid: whether any process still had its handle, when they last voted. */
    stencil_dtype dtype;
    int64_t samples;
    stencil_chunk *chunk; /* The latest. */
    int64_t serial;       /* As for sources. */
    const void *points;   /* That it was added to. Only its address is used. */
};

typedef struct {
    const stencil_arrays *arrays;
    const stencil_solver *solver; /* For its model's hooks. */
    stencil_sources *sources;     /* Both lists have the newest first. */
    stencil_receivers *receivers;
    int64_t groups;         /* Of both kinds, that have ever been added. */
    bool current;           /* Whether the members below match the lists. */
    uint64_t faces_version; /* Weights fold back through the boundary. */
    stencil_taps source_taps, receiver_taps;
    stencil_memory *series; /* The model's, for each step of a batch. */
    int64_t ones;           /* The steps for which those are known to be all 1. */
    int64_t batch;          /* The steps that these vectors hold. */
    double forcing;         /* The most that the model's forcing adds to a float16 cell in a step, before its series. */
    stencil_kernel *multiply;
} stencil_points;

/* These add points that have been checked, on fields that the model has them for, and copy the positions. The first
 * takes over `wavelets`, even after a failure. */
stencil_status stencil_sources_attach(stencil_points *points, stencil_positions positions, int array, int64_t samples,
                                      double *wavelets, int64_t first_step);
stencil_status stencil_receivers_attach(stencil_points *points, stencil_positions positions, int array,
                                        stencil_receivers **receivers);

/* Adds a copy of a group. */
stencil_status stencil_sources_add_copy(stencil_points *points, const stencil_sources *group);
/* These give points that have none the others' sources as they are, and all their receivers as one group. */
stencil_status stencil_sources_copy(stencil_points *points, const stencil_points *others);
stencil_status stencil_receivers_copy(stencil_points *points, const stencil_points *others,
                                      stencil_receivers **receivers);

/* Makes the wavelets that depend on dt anew. */
stencil_status stencil_sources_retime(stencil_points *points, double dt);
void stencil_sources_release(stencil_points *points);

int64_t stencil_receiver_groups(const stencil_points *points);

/* On a split grid, the first finds which receivers are still held, and the second completes their latest `steps`. */
stencil_status stencil_receivers_vote(stencil_points *points);
stencil_status stencil_receivers_add_up(stencil_points *points, int64_t steps);

/* Drops the receivers that the caller has released, which waits for the queue. */
void stencil_receivers_drop_released(stencil_points *points);
/* Gives each one's latest chunk room for `steps` more samples. */
stencil_status stencil_receivers_reserve(stencil_points *points, int64_t steps);
/* Empties the traces. The queue must be finished. */
void stencil_receivers_forget(stencil_receivers *receivers);

/* Brings the taps and vectors up to date. */
stencil_status stencil_batch_prepare(stencil_points *points);
/* Launches their kernel on no steps, for the sake of compiling it. */
stencil_status stencil_batch_rehearse(stencil_points *points);
/* Before and after the batch's `steps`, from step `first` on, are enqueued. Neither waits. */
stencil_status stencil_batch_feed(stencil_points *points, const stencil_series *series, double dt, int64_t first,
                                  int64_t steps);
stencil_status stencil_batch_collect(stencil_points *points, int64_t steps);
void stencil_points_release(stencil_points *points);

#endif
