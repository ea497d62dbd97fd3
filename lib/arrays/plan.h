/* The choice of storage, schedule and tiles, from the model's size and the device's traits. */
#ifndef STENCIL_ENGINE_PLAN_H
#define STENCIL_ENGINE_PLAN_H

#include "model/model.h"

/* What the caller or the tuner asks for. Zero leaves the choice to the plan. The lists are over the inner axes. */
typedef struct {
    int64_t schedule, storage;
    int64_t steps, tiles[3], block[3];
    int64_t tuned; /* Whether the tuner is who asks. */
} stencil_request;

typedef struct {
    stencil_schedule schedule;
    stencil_language language; /* Zero, unless this is the plan of an export. */
    stencil_image image;       /* Zero when the fields are in buffers. */
    int64_t steps;             /* In one launch. */
    int64_t halo[3];           /* Computed beyond each end of a periodic axis. */
    bool constant_pitches;     /* They free registers, but cost a compilation for each shape. */
    /* A march has a tile for each work-group. Its block is the planes that a group walks, and then the group's shape.
     */
    stencil_cuts cuts;
    /* The wavefront only: */
    int lanes, planes; /* The patch of cells that one iteration computes. */
    bool by_stage;     /* Whether a launch takes one stage alone. */
    bool wraps_rows;   /* Whether whoever writes a periodic row fills its margins, in place of a halo. */
    int ahead;         /* How many cells along the row it prefetches, or 0. */
    stencil_phrase why_storage, why_schedule, why_tiles, why_block;
} stencil_plan;

/* Checks the caller's request. `tiling` may be NULL, and the fields say which storage they want. */
stencil_status stencil_request_read(const stencil_model *model, int64_t schedule, const stencil_tiling *tiling,
                                    stencil_request *request);

static inline bool stencil_request_tiled(const stencil_request *request) {
    return request->steps || request->tiles[0] || request->block[0];
}

/* The reason for a choice that was requested. */
stencil_phrase stencil_request_reason(const stencil_request *request);

stencil_status stencil_plan_make(const stencil_model *model, const stencil_traits *device,
                                 const stencil_request *request, stencil_plan *plan);

/* These two complete a plan that has its storage and schedule. */
void stencil_plan_wavefront(const stencil_model *model, const stencil_traits *device, const stencil_request *request,
                            stencil_plan *plan);
stencil_status stencil_plan_march(const stencil_model *model, const stencil_traits *device,
                                  const stencil_request *request, stencil_plan *plan);

/* The same for plans that run alike, whatever their reasons. */
uint64_t stencil_plan_hash(const stencil_plan *plan);
const char *stencil_schedule_name(stencil_schedule schedule);

/* ---- What a plan means for an array ---- */

bool stencil_plan_in_image(const stencil_plan *plan, const stencil_array_spec *array);
/* Whether kernels reach it as kernels/engine/carry.cl describes. */
bool stencil_plan_carries(const stencil_plan *plan, const stencil_array_spec *array);
/* Whether it streams in place, as kernels/storage/paired.cl describes. */
bool stencil_plan_pairs(const stencil_plan *plan, const stencil_model *model, int array);
/* The bytes of a cell in one of its buffers. */
int64_t stencil_plan_cell_bytes(const stencil_plan *plan, const stencil_model *model, int array);
/* How many buffers or images it takes turns in. */
int stencil_plan_levels(const stencil_plan *plan, const stencil_array_spec *array);
/* Whether its two levels are one buffer. No stage both reads and writes a transient array. */
static inline bool stencil_plan_overwrites(const stencil_plan *plan, const stencil_array_spec *array) {
    return array->transient && !stencil_plan_carries(plan, array);
}
/* The cells in a texel, or 1 without images. */
static inline int stencil_plan_channels(const stencil_plan *plan) {
    return plan->image.storage ? plan->image.channels : 1;
}

#endif
