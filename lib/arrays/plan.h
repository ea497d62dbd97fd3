/* How a model is to run, and what that means for its arrays. schedule/ makes plans. */
#ifndef STENCIL_ARRAYS_PLAN_H
#define STENCIL_ARRAYS_PLAN_H

#include "model/model.h"

enum { STENCIL_MAX_SCALARS = 4 };

typedef struct {
    stencil_schedule schedule;
    stencil_language language; /* Zero, unless this is the plan of an export. */
    stencil_image image;       /* Zero when the fields are in buffers. */
    int64_t steps;             /* In one launch. */
    int64_t halo[3];           /* Computed beyond each end of a periodic axis. */
    bool constant_pitches;     /* They free registers, but cost a compilation for each shape. */

    /* What the schedule's kernels are like: */
    bool points_apart;   /* Whether they leave the points to kernels/engine/points_kernel.cl. */
    bool overlaps;       /* Whether several work-items compute a cell, so that none may overwrite what it reads. */
    bool short_axes;     /* Whether their coordinates have 32 bits. */
    bool rereads;        /* Whether the compiler would read a number again after each barrier or store. */
    bool specialises;    /* Whether constant pitches come to repay their compilation on a small grid too. */
    bool hides_exchange; /* Whether it exchanges halos that are due along axis 0 while it computes. */
    const char *scalars[STENCIL_MAX_SCALARS]; /* The names of their own arguments. An export takes the first. */

    /* For a schedule that takes a tiling: */
    stencil_cuts cuts;
    int64_t block[3]; /* As the caller sees it. */
    int64_t own[5];   /* For the schedule to use. */
    stencil_phrase why_storage, why_schedule, why_tiles, why_block;
} stencil_plan;

bool stencil_plan_in_image(const stencil_plan *plan, const stencil_array_spec *array);
/* Whether it has no ghost cells, so that kernels work them out as kernels/engine/boundary.cl does. */
bool stencil_plan_gathers(const stencil_plan *plan, const stencil_array_spec *array);
/* Refuses sides whose ghost cells would have to be worked out so, and cannot be. */
stencil_status stencil_plan_check_sides(const stencil_plan *plan, const stencil_model *model);
/* Whether kernels reach it as kernels/engine/write_back.cl describes. Otherwise it is direct. */
bool stencil_plan_writes_back(const stencil_plan *plan, const stencil_array_spec *array);
/* Whether it streams in place, as kernels/storage/paired.cl describes. */
bool stencil_plan_pairs(const stencil_plan *plan, const stencil_model *model, int array);
/* The bytes of a cell in one of its buffers. */
int64_t stencil_plan_cell_bytes(const stencil_plan *plan, const stencil_model *model, int array);
/* How many buffers or images it takes turns in. */
int stencil_plan_levels(const stencil_plan *plan, const stencil_array_spec *array);
/* The cells in a texel, or 1 without images. */
static inline int stencil_plan_channels(const stencil_plan *plan) {
    return plan->image.storage ? plan->image.channels : 1;
}

#endif
