/* The choice of schedule and tiles, from the model's size and the device's caches and cores. */
#ifndef STENCIL_ENGINE_PLAN_H
#define STENCIL_ENGINE_PLAN_H

#include "engine/model.h"

typedef struct {
    stencil_schedule schedule;
    int64_t steps;   /* In one launch. */
    int64_t halo[3]; /* Computed beyond each end of a periodic axis. */
    /* The wavefront only: */
    stencil_cuts cuts;
    int lanes, planes, rows; /* The patch of cells that one iteration computes. */
    int ahead;               /* How many cells along the row it prefetches, or 0. */
    bool constant_pitches;   /* They free registers, but cost a compilation for each shape. */
    stencil_phrase why_schedule, why_tiles, why_block;
} stencil_plan;

/* `schedule` and `tiling` are the caller's wishes, and `tiling` may be NULL. */
stencil_status stencil_plan_make(const stencil_model *model, const stencil_traits *device, int64_t schedule,
                                 const stencil_tiling *tiling, stencil_plan *plan);

#endif
