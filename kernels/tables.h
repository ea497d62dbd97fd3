/* The tables that the host writes and kernels read. Both compile this file, and every member has 64 bits, so they agree
 * on the layout.
 *
 * Coordinates are over three axes, of which the last is contiguous. They count from the first cell of the domain, which
 * is the user's grid with its absorbing layers. Ghost and halo cells lie outside it. */
#ifndef STENCIL_TABLES_H
#define STENCIL_TABLES_H

#ifndef STENCIL_KERNEL
#include <stdint.h>
typedef int64_t stencil_long;
#endif

enum { STENCIL_MAX_ARRAYS = 208, STENCIL_MAX_REGIONS = 16 };

/* A check that fails leaves its number in one of so many ints. The lanes of a vector then store to different ones. */
enum { STENCIL_FAULT_SLOTS = 64 };

/* A box. `end` is one past the last cell. */
typedef struct {
    stencil_long begin[3], end[3];
} stencil_cells;

/* Where an array's cells lie in its memory, in elements. */
typedef struct {
    stencil_long size[3];
    stencil_long margin[3]; /* Cells stored beyond each end. */
    stencil_long pitch[3];  /* Zero along an axis on which the array does not vary. */
    stencil_long origin;    /* Of cell (0, 0, 0). */
    stencil_long length;    /* Of one component. */
} stencil_layout;

/* How far the first components of a buffer lie from where their layout has them, in elements. */
enum { STENCIL_MAX_SHIFTED = 16 };
typedef struct {
    stencil_long of[STENCIL_MAX_SHIFTED];
} stencil_shifts;

/* How one side's ghost cells follow from the cells inside. */
enum {
    STENCIL_GHOST_NONE,     /* The axis is absent, or periodic. */
    STENCIL_GHOST_CONSTANT, /* offset */
    STENCIL_GHOST_MIRROR,   /* factor * (the mirror image in the wall) + offset */
    STENCIL_GHOST_SLOPE     /* The same, with the offset once for each spacing between the two. */
};

/* Where a mirror lies, in half cells inwards from between the first ghost cell and the edge cell. */
enum {
    STENCIL_ON_GHOST = -1,
    STENCIL_ON_EDGE = 1,
    STENCIL_PAST_EDGE = 2 /* The edge cell is then a ghost cell too, which replaces what an update makes of it. */
};

typedef struct {
    stencil_long rule;
    stencil_long depth; /* The ghost cells that are read. */
    stencil_long inset;
    stencil_long pinned; /* Whether the mirror is odd, and so fixes a cell that lies on it at half the offset. */
    stencil_long origin, pitch[3]; /* Which pair (factor, offset) a cell's column has. */
} stencil_wall;

/* A field's boundary. The pairs lie after it in memory, as reals, with their offsets in the field's stored units. */
typedef struct {
    stencil_layout layout;
    stencil_wall wall[3][2];
    stencil_cells quiet; /* Writing inside this box changes no ghost cell. */
    stencil_cells live;  /* The domain without its pinned cells. */
    /* Not zero: the field has integers of this size. Its ghost cells are then copies, or else constants whose pair
     * holds their high and low 16 bits. */
    stencil_long whole_bytes;
} stencil_walls;

/* How a schedule cuts the domain. */
typedef struct {
    stencil_long tiles[3];
    stencil_long block[3];
    stencil_long skew[3]; /* How far a tile shrinks at each stage: at least its reach. */
    stencil_long trail[3]
                      [2]; /* How far a block's odd stages trail the ones before, and its even ones: up to the skew. */
    stencil_long quantum[3];  /* Cuts, skews and halos are multiples of this, which keeps vectors whole. */
    stencil_long spare[3][2]; /* A split grid's halos. A launch leaves out the cells of them that nothing will read. */
    /* How far the outermost tiles reach beyond the walls, which leaves less to their gap. */
    stencil_long overhang[3][2];
    /* Schedules may leave out what is known to stay zero. That is all but `lively` at the start of the batch, which
     * gains `growth` cells on each side in a step, and never passes `range`. That is what the tiles share. */
    stencil_cells lively, range;
    stencil_long growth[3];
} stencil_cuts;

/* Where one of a solver's arrays lies, in elements. */
typedef struct {
    stencil_long origin[2]; /* Of the domain's cell (0, 0, 0), as seen from each piece of its region. */
    stencil_long pitch[2];
    stencil_long length; /* Of one component. */
} stencil_placement;

/* Where a solver's arrays and regions lie. A region has one or two pieces. */
typedef struct {
    stencil_long size[3];
    stencil_long halo[3]; /* Cells beyond each end of a periodic axis that can be computed. */
    stencil_cells owned;  /* The domain without a split grid's halos. */
    stencil_cuts cuts;
    stencil_cells piece[STENCIL_MAX_REGIONS][2];
    stencil_placement place[STENCIL_MAX_ARRAYS];
} stencil_geometry;

/* Neighbouring cells of one row that sources or receivers touch. Their values lie in a list, from `slot` on. */
typedef struct {
    stencil_long i, j, begin, end, slot;
} stencil_run;

/* After this header come, for each plane of `bounds` and one more, the number of runs before it, and then the runs in
 * C order. A step's row of values has `slot_count` for each field that has such points. */
typedef struct {
    stencil_long run_count, slot_count;
    stencil_cells bounds;
} stencil_runs;

/* One side of a picture, with the slice's axis that runs along it. */
typedef struct {
    stencil_long pixels, cells, reversed;
    stencil_long first, own; /* The cells that this part of a split grid holds. */
    stencil_long pitch;
} stencil_picture_side;

#endif
