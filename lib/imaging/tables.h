/* What Kirchhoff's method keeps on the device: travel times from as many stations as fit, and room for some traces. A
 * station is a position that sources or receivers have. */
#ifndef STENCIL_IMAGING_TABLES_H
#define STENCIL_IMAGING_TABLES_H

#include "imaging/eikonal.h"

/* The reals of a station in kernels/imaging/kirchhoff.cl. */
enum { STENCIL_NEIGHBOUR = 3, STENCIL_TABLE, STENCIL_STATION };
/* The most copies in a trace's bank. The last is smoothed over 3500 steps each way. */
enum { STENCIL_MOST_LEVELS = 24 };
enum { STENCIL_MIGRATE, STENCIL_DEMIGRATE, STENCIL_FILTER, STENCIL_KIRCHHOFF_KERNELS };

struct stencil_time_tables {
    stencil_mesh mesh;
    stencil_eikonal eikonal;
    int64_t station_count, capacity, next;
    int64_t *station_of;  /* For each source, and then each receiver. */
    int64_t *table_of;    /* For each station, or -1. */
    int64_t *holder;      /* For each table: its station, or -1. */
    int64_t *last_wanted; /* For each table, in requests. */
    int64_t requests;
    int64_t traces; /* The most at a time. */
    int64_t copies; /* That their banks hold in all, so deep banks go fewer at a time. */
    stencil_memory *times, *stations, *samples, *banks, *taps, *image;
    stencil_kernel *kernels[STENCIL_KIRCHHOFF_KERNELS];
};

/* Makes the survey's tables if need be, and empties them if the velocity has changed. */
stencil_status stencil_time_tables_ready(stencil_task *task);

/* Finds the tables of a source and of up to `traces` receivers, which lie in the survey's own lists, and computes those
 * that are missing. Their numbers go to `stations`. */
stencil_status stencil_time_tables_fetch(stencil_task *task, const stencil_position *source,
                                         stencil_positions receivers, double *stations);

/* How far each receiver is from the nearest other, across the last axis and in least spacings. It is 0 if there is
 * none.
 */
stencil_status stencil_find_neighbours(const stencil_grid *grid, stencil_positions receivers, double *distances);

#endif
