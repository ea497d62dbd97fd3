/* The march schedule, for GPUs. kernels/schedule/march.cl has the method. */
#include "schedule/march/march.h"

#include "base/error.h"
#include "base/integers.h"
#include "kernel_files.h"
#include "schedule/schedulers.h"

enum { STEPS, FIRST_PLANE, END_PLANE };

static int bid(const stencil_problem *problem, const stencil_plan *plan, const char **why) {
    bool cpu = problem->device->kind == STENCIL_CPU;
    *why = cpu ? "it takes the tiling that was asked for" : "a GPU is fastest when it reads each cell once";
    return !cpu ? 50 : stencil_request_tiled(problem->request) ? 40 : plan->image.storage ? 10 : 0;
}

static void print_head(const stencil_page *page) {
    const stencil_plan *plan = page->plan;
    stencil_text_add(page->out, "#define STENCIL_STEPS %d\n#define STENCIL_HEIGHT %d\n#define STENCIL_WIDTH %d\n",
                     (int)plan->steps, (int)plan->cuts.block[1], (int)plan->cuts.block[2]);
    stencil_source_include(page->out, &stencil_file_march_column);
    stencil_source_include(page->out, &stencil_file_march_patch);
}

static void print_kernels(const stencil_page *page) {
    stencil_source_include(page->out, &stencil_file_march);
    for (int stage = 0; stage < page->model->stage_count; stage++)
        stencil_text_add(page->out, "STENCIL_MARCH_KERNEL(%d)\n", stage);
}

static int list(const stencil_arrays *arrays, const stencil_traits *device, stencil_launch *launches) {
    const stencil_cuts *cuts = &arrays->plan->cuts;
    for (int stage = 0; stage < arrays->model->stage_count; stage++) {
        stencil_launch *launch = &launches[stage];
        *launch = stencil_launch_cells(arrays, device, stage);
        for (int axis = 0; axis < 3; axis++) {
            launch->group[axis] = axis < 2 ? cuts->block[2 - axis] : 1;
            launch->items[axis] = cuts->tiles[2 - axis] * launch->group[axis];
        }
        launch->scalars[END_PLANE] = arrays->model->regions[0].box.end[0];
    }
    return arrays->model->stage_count;
}

static stencil_status launch_planes(const stencil_launcher *launcher, int stage, int64_t steps, int64_t first,
                                    int64_t end) {
    stencil_launch launch = launcher->program->launches[stage];
    if (first >= end)
        return STENCIL_OK;
    launch.scalars[STEPS] = steps;
    launch.scalars[FIRST_PLANE] = first;
    launch.scalars[END_PLANE] = end;
    launch.items[2] = stencil_divide_up(end - first, launcher->arrays->plan->cuts.block[0]);
    return stencil_launcher_enqueue(launcher, stage, &launch);
}

/* It leaves out the planes of a halo that nothing will read in the `levels` before the next exchange. If the halos are
 * due, the planes that do not read them are computed while they are on their way. */
static stencil_status launch_stage(const stencil_launcher *launcher, int stage, int64_t steps, int64_t levels) {
    stencil_arrays *arrays = launcher->arrays;
    const stencil_model *model = arrays->model;
    const int64_t *halo = model->halo[0];
    int64_t size = model->regions[0].box.end[0];
    int64_t first = stencil_max(halo[0] - levels * model->reach.margin[0], 0);
    int64_t end = size - stencil_max(halo[1] - levels * model->reach.margin[0], 0);
    if (!arrays->halos.due)
        return launch_planes(launcher, stage, steps, first, end);
    int64_t reach = arrays->plan->steps * model->reach.radius;
    int64_t low = halo[0] ? stencil_min(halo[0] + reach, end) : 0;
    int64_t high = halo[1] ? stencil_max(size - halo[1] - reach, low) : size;
    stencil_parcel parcels[4];
    arrays->halos.due = false;
    STENCIL_TRY(stencil_halos_pack(arrays, 0, false, parcels));
    STENCIL_TRY(launch_planes(launcher, stage, steps, low, high));
    STENCIL_TRY(stencil_context_flush(model->grid->context));
    STENCIL_TRY(stencil_halos_deliver(arrays, 0, parcels));
    STENCIL_TRY(stencil_arrays_wrap(arrays, stage, stage + 1));
    STENCIL_TRY(launch_planes(launcher, stage, steps, first, low));
    return launch_planes(launcher, stage, steps, high, end);
}

static stencil_status launch(const stencil_launcher *launcher, int64_t steps, int64_t later) {
    int stages = launcher->arrays->model->stage_count;
    for (int stage = 0; stage < stages && steps; stage++) {
        STENCIL_TRY(stencil_arrays_wrap(launcher->arrays, stage, stage + 1));
        STENCIL_TRY(launch_stage(launcher, stage, steps, (later + 1) * stages - 1 - stage));
        stencil_arrays_rotate(launcher->arrays, stage);
    }
    return STENCIL_OK;
}

const stencil_scheduler stencil_march = {
    "march",        bid,    stencil_march_plan,   {print_head, NULL, print_kernels},
    list,           launch, .takes_tiling = true, .few_steps = true,
    .exports = true};
