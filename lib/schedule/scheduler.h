/* What a schedule is to the rest of the engine: one table of functions. schedulers.h lists the tables, and nothing else
 * asks which schedule it has. */
#ifndef STENCIL_SCHEDULE_SCHEDULER_H
#define STENCIL_SCHEDULE_SCHEDULER_H

#include "codegen/page.h"
#include "points/points.h"

/* What the caller or the tuner asks for. Zero leaves the choice to the plan. The lists are over the inner axes. */
typedef struct {
    int64_t schedule, storage;
    int64_t steps, tiles[3], block[3];
    int64_t tuned; /* Whether the tuner is who asks. */
} stencil_request;

static inline bool stencil_request_tiled(const stencil_request *request) {
    return request->steps || request->tiles[0] || request->block[0];
}

/* The reason for a choice that was requested. */
static inline stencil_phrase stencil_request_reason(const stencil_request *request) {
    return stencil_phrase_format(request->tuned ? "the tuner settled on it" : "the caller asked for it");
}

typedef struct {
    const stencil_model *model;
    const stencil_traits *device;
    const stencil_request *request;
} stencil_problem;

/* A kernel, and its launch over all the cells. The first scalar is the steps to take. */
typedef struct {
    char name[32];
    int64_t items[3], group[3];
    int64_t scalars[STENCIL_MAX_SCALARS];
    int stage;
    int kind; /* For the schedule to use. */
} stencil_launch;

enum { STENCIL_MAX_KERNELS = STENCIL_MAX_UPDATES + STENCIL_MAX_STAGES + 3 };

/* A solver's kernels on the device, and the tables that they read. */
typedef struct {
    bool current;
    bool numbered;                     /* Whether `numbers` holds the solver's. */
    int exponents[STENCIL_MAX_ARRAYS]; /* Of the float16 arrays' scales there. */
    stencil_memory *geometry, *numbers, *faults;
    stencil_cuts cuts; /* As the geometry has them. */
    int64_t pass;      /* The most steps of a launch that those allow. */
    stencil_arguments arguments;
    /* Those that the schedule lists, and then any for the points, the start and the resume stage. */
    stencil_launch launches[STENCIL_MAX_KERNELS];
    stencil_kernel *kernels[STENCIL_MAX_KERNELS];
    int count, listed, points, start, resume;
} stencil_program_state;

/* All that a launch needs. */
typedef struct {
    stencil_arrays *arrays;
    const stencil_points *points;
    const stencil_program_state *program;
    int64_t step; /* At which the batch starts. */
    int64_t row;  /* The steps of the batch that have been enqueued. */
} stencil_launcher;

typedef struct {
    const char *name;
    /* How well it suits a problem that names no schedule, or 0 for not at all. The highest bid that can be planned is
     * taken. The plan has only its storage. */
    int (*bid)(const stencil_problem *problem, const stencil_plan *plan, const char **why);
    /* Completes the plan, or says why it does not fit. */
    stencil_status (*plan)(const stencil_problem *problem, stencil_plan *plan);
    stencil_skeleton skeleton;
    /* Its kernels. An export launches them all, in this order. Returns their count. */
    int (*list)(const stencil_arrays *arrays, const stencil_traits *device, stencil_launch *launches);
    /* Enqueues up to the plan's steps. The halos must last `later` more. With none, a driver may finish compiling. */
    stencil_status (*launch)(const stencil_launcher *launcher, int64_t steps, int64_t later);
    /* Optional: fits a plan's cuts and steps to a narrower range of those cuts. */
    void (*focus)(const stencil_problem *problem, stencil_plan *plan);
    bool skips; /* Whether its kernels leave out what lies beyond that range. */
    bool takes_tiling;
    bool few_steps; /* Whether the tuner tries them one by one, and leaves the tiles to follow from the block. */
    bool exports;   /* Whether an export keeps it when the caller has asked for it. */
} stencil_scheduler;

/* ---- launch.c: for the schedules. These only enqueue. ---- */

/* One of the program's kernels, in this shape. */
stencil_status stencil_launcher_enqueue(const stencil_launcher *launcher, int kernel, const stencil_launch *launch);
/* The ghost cells of the direct fields that a stage has just written. */
stencil_status stencil_launcher_refresh(const stencil_launcher *launcher, int stage);
/* For a schedule that runs a stage at a time, and leaves points and ghost cells to launches of their own. The first
 * completes its plan, and takes its first two scalars. The others go around each stage's kernels. */
enum { STENCIL_STEPS_SCALAR, STENCIL_POINTS_SCALAR, STENCIL_FREE_SCALAR };
void stencil_plan_points_apart(stencil_plan *plan);
stencil_status stencil_launcher_begin_stage(const stencil_launcher *launcher, int stage);
stencil_status stencil_launcher_end_stage(const stencil_launcher *launcher, int stage);
/* Twice this fits a coordinate of 32 bits. */
enum { STENCIL_LONGEST_SHORT_AXIS = 1000000000 };
bool stencil_has_short_axes(const stencil_model *model);
/* A work-item for each of so many cells, as kernels/engine/cell_kernel.cl counts them, in groups of this shape. */
stencil_launch stencil_launch_box(const stencil_model *model, const int64_t size[3], int64_t width, int64_t rows);
/* That over the domain, for a stage's number. */
stencil_launch stencil_launch_cells(const stencil_arrays *arrays, const stencil_traits *device, int number);
/* How many work-items a group can have, for the memory that each keeps. */
int64_t stencil_largest_group(const stencil_model *model, const stencil_traits *device);

#endif
