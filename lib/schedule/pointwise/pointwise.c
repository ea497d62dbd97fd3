/* The pointwise schedule: one work-item for each cell, and one launch for each stage. It is the plain way, against
 * which the others are tested. */
#include "base/error.h"
#include "kernel_files.h"
#include "schedule/schedulers.h"

static int bid(const stencil_problem *problem, const stencil_plan *plan, const char **why) {
    bool streams = stencil_model_streams(problem->model);
    *why = streams ? "each value is read once, which leaves a march nothing to save"
           : problem->device->kind == STENCIL_CPU && plan->image.storage ? "images have no wavefront"
                                                                         : "a march cannot take this problem";
    return stencil_request_tiled(problem->request) ? 0 : streams ? 60 : 20;
}

static stencil_status make_plan(const stencil_problem *problem, stencil_plan *plan) {
    (void)problem;
    plan->constant_pitches = false;
    plan->scalars[0] = "steps";
    plan->scalars[1] = "points_stage";
    plan->why_tiles = (stencil_phrase){"each cell has its own work-item"};
    return STENCIL_OK;
}

/* On direct arrays, points and ghost cells have launches of their own. */
static bool is_direct(const stencil_arrays *arrays) {
    return !stencil_plan_writes_back(arrays->plan, &arrays->model->arrays[0]);
}

static void print_kernels(const stencil_page *page) {
    for (int stage = 0; stage < page->model->stage_count; stage++)
        stencil_text_add(page->out, "STENCIL_CELL_KERNEL(%d)\n", stage);
    if (is_direct(page->arrays))
        stencil_source_include(page->out, &stencil_file_pointwise);
}

static int list(const stencil_arrays *arrays, const stencil_traits *device, stencil_launch *launches) {
    int count = arrays->model->stage_count;
    for (int stage = 0; stage < count; stage++)
        launches[stage] = stencil_launch_cells(arrays, device, stage);
    if (is_direct(arrays))
        launches[count++] = (stencil_launch){"stencil_runs_visit", {1, 1, 1}, .group = {STENCIL_LIST_GROUP, 1, 1}};
    return count;
}

/* The sources that follow a stage, or with -1 the receivers. */
static stencil_status launch_points(const stencil_launcher *launcher, int stage) {
    int kernel = launcher->arrays->model->stage_count;
    stencil_launch launch = launcher->program->launches[kernel];
    launch.items[0] = (stage >= 0 ? &launcher->points->source_taps : &launcher->points->receiver_taps)->run_count;
    launch.scalars[1] = stage;
    return launch.items[0] && is_direct(launcher->arrays) ? stencil_launcher_enqueue(launcher, kernel, &launch)
                                                          : STENCIL_OK;
}

static stencil_status launch_step(const stencil_launcher *launcher, int64_t steps, int64_t later) {
    stencil_arrays *arrays = launcher->arrays;
    (void)later;
    for (int stage = 0; stage < steps * arrays->model->stage_count; stage++) {
        STENCIL_TRY(stencil_arrays_wrap(arrays, stage, stage + 1));
        STENCIL_TRY(stage == 0 ? launch_points(launcher, -1) : STENCIL_OK);
        STENCIL_TRY(stencil_launcher_enqueue(launcher, stage, &launcher->program->launches[stage]));
        STENCIL_TRY(stencil_model_injects(arrays->model, stage) ? launch_points(launcher, stage) : STENCIL_OK);
        STENCIL_TRY(stencil_launcher_refresh(launcher, stage));
        stencil_arrays_rotate(arrays, stage);
    }
    return STENCIL_OK;
}

const stencil_scheduler stencil_pointwise = {"pointwise",          bid, make_plan, {.kernels = print_kernels}, list,
                                             .launch = launch_step};
