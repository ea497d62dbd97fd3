/* The wavefront schedule, for CPUs. kernels/schedule/wavefront.cl has the method. */
#include "schedule/wavefront/wavefront.h"

#include <string.h>

#include "base/error.h"
#include "schedule/schedulers.h"

enum { LEVELS, FIRST, GAPS, LATER };

static int bid(const stencil_problem *problem, const stencil_plan *plan, const char **why) {
    bool suits = problem->device->kind == STENCIL_CPU && !plan->image.storage;
    *why = suits ? "a CPU is fastest when it takes many steps on what is in its cache"
                 : "it takes the tiling that was asked for";
    return suits ? 70 : stencil_request_tiled(problem->request) ? 30 : 0;
}

static int list(const stencil_arrays *arrays, const stencil_traits *device, stencil_launch *launches) {
    const int64_t *tiles = arrays->plan->cuts.tiles;
    (void)device;
    *launches = (stencil_launch){"stencil_wavefront", {tiles[0], tiles[1], tiles[2]}, .group = {1, 1, 1}};
    return 1;
}

/* `later` levels follow these before the next exchange of halos. */
static stencil_status launch_levels(const stencil_launcher *launcher, int first, int64_t levels, int64_t later) {
    stencil_launch launch = launcher->program->launches[0];
    memcpy(launch.items, launcher->program->cuts.tiles, sizeof launch.items);
    int64_t cut_axes = (launch.items[0] > 1) | (launch.items[1] > 1) << 1 | (launch.items[2] > 1) << 2;
    launch.scalars[LEVELS] = levels;
    launch.scalars[FIRST] = first;
    launch.scalars[LATER] = later;
    /* A launch needs only those whose gap axes are among its own, and counting up takes them first. */
    for (int64_t gaps = 0; gaps <= cut_axes; gaps++) {
        launch.scalars[GAPS] = gaps;
        if (!(gaps & ~cut_axes) && (!gaps || levels > 1))
            STENCIL_TRY(stencil_launcher_enqueue(launcher, 0, &launch));
    }
    return STENCIL_OK;
}

static stencil_status launch(const stencil_launcher *launcher, int64_t steps, int64_t later) {
    stencil_arrays *arrays = launcher->arrays;
    int stages = arrays->model->stage_count;
    if (steps == 0)
        return launch_levels(launcher, 0, 0, 0);
    if (stencil_model_mixes_boundaries(arrays->model)) {
        for (int stage = 0; stage < stages; stage++) {
            STENCIL_TRY(stencil_arrays_wrap(arrays, stage, stage + 1));
            STENCIL_TRY(launch_levels(launcher, stage, 1, (later + 1) * stages - 1 - stage));
            stencil_arrays_rotate(arrays, stage);
        }
        return STENCIL_OK;
    }
    STENCIL_TRY(stencil_arrays_wrap(arrays, 0, stages));
    STENCIL_TRY(launch_levels(launcher, 0, steps * stages, later * stages));
    arrays->rows_wrapped = arrays->plan->own[WAVEFRONT_WRAPS_ROWS];
    /* Two whole steps bring every array back to its buffer. */
    for (int stage = 0; steps % 2 && stage < stages; stage++)
        stencil_arrays_rotate(arrays, stage);
    return STENCIL_OK;
}

const stencil_scheduler stencil_wavefront = {"wavefront",
                                             bid,
                                             stencil_wavefront_plan,
                                             {stencil_wavefront_print_head, stencil_wavefront_print_readers,
                                              stencil_wavefront_print_update, stencil_wavefront_print_kernels},
                                             list,
                                             launch,
                                             stencil_wavefront_focus,
                                             .skips = true,
                                             .takes_tiling = true};
