/* The pointwise schedule: one work-item for each cell, and one launch for each stage. It is the plain way, against
 * which the others are tested. */
#include "base/error.h"
#include "schedule/schedulers.h"

static int bid(const stencil_problem *problem, const stencil_plan *plan, const char **why) {
    bool streams = stencil_model_streams(problem->model);
    *why = streams ? "each value is read once, which leaves a march nothing to save"
           : problem->device->kind == STENCIL_CPU && plan->image.storage ? "images have no wavefront"
                                                                         : "a march cannot take this problem";
    return stencil_request_tiled(problem->request) ? 0 : streams ? 60 : 20;
}

static stencil_status make_plan(const stencil_problem *problem, stencil_plan *plan) {
    bool cpu = problem->device->kind == STENCIL_CPU;
    plan->constant_pitches &= !cpu;
    plan->short_axes = !cpu && stencil_has_short_axes(problem->model);
    plan->rereads = !cpu;
    stencil_plan_points_apart(plan);
    plan->why_tiles = (stencil_phrase){"each cell has its own work-item"};
    return STENCIL_OK;
}

static void print_kernels(const stencil_page *page) {
    for (int stage = 0; stage < page->model->stage_count; stage++)
        stencil_text_add(page->out, "STENCIL_CELL_KERNEL(%d)\n", stage);
}

static int list(const stencil_arrays *arrays, const stencil_traits *device, stencil_launch *launches) {
    for (int stage = 0; stage < arrays->model->stage_count; stage++)
        launches[stage] = stencil_launch_cells(arrays, device, stage);
    return arrays->model->stage_count;
}

static stencil_status launch_step(const stencil_launcher *launcher, int64_t steps, int64_t later) {
    (void)later;
    for (int stage = 0; stage < steps * launcher->arrays->model->stage_count; stage++) {
        STENCIL_TRY(stencil_launcher_begin_stage(launcher, stage));
        STENCIL_TRY(stencil_launcher_enqueue(launcher, stage, &launcher->program->launches[stage]));
        STENCIL_TRY(stencil_launcher_end_stage(launcher, stage));
    }
    return STENCIL_OK;
}

const stencil_scheduler stencil_pointwise = {"pointwise",          bid, make_plan, {.kernels = print_kernels}, list,
                                             .launch = launch_step};
