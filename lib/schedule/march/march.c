/* The march schedule, for GPUs. kernels/schedule/march.cl has the method. */
#include "schedule/march/march.h"

#include <stdio.h>

#include "base/error.h"
#include "base/integers.h"
#include "schedule/schedulers.h"

static int bid(const stencil_problem *problem, const stencil_plan *plan, const char **why) {
    bool cpu = problem->device->kind == STENCIL_CPU;
    *why = cpu ? "it takes the tiling that was asked for" : "a GPU is fastest when it reads each cell once";
    return !cpu ? 50 : stencil_request_tiled(problem->request) ? 40 : plan->image.storage ? 10 : 0;
}

static stencil_launch launch_on_region(const stencil_arrays *arrays, const stencil_traits *device, int number) {
    const stencil_region *region = &arrays->model->regions[number];
    int64_t size[3];
    stencil_cells_measure(region->box, size);
    size[region->axis] -= region->gap_end - region->gap_begin;
    for (int axis = 0; axis < 3; axis++)
        size[axis] += 2 * arrays->plan->halo[axis];
    /* A slab across the last axis is only a few cells wide. */
    int64_t width = number && region->axis == 2 ? 8 : 64;
    int64_t items = stencil_min(256, stencil_largest_group(arrays->model, device));
    return stencil_launch_box(arrays->model, size, stencil_min(width, items), stencil_max(items / width, 1));
}

static stencil_launch launch_of_a_walk(const stencil_plan *plan) {
    const int64_t *tiles = plan->cuts.tiles;
    int64_t across = plan->cuts.block[2] / plan->own[MARCH_LANES];
    int64_t down = plan->cuts.block[1] / plan->own[MARCH_ROWS];
    int64_t groups = stencil_divide_up(tiles[2], stencil_plan_channels(plan));
    return (stencil_launch){.items = {groups * across, tiles[1] * down, tiles[0]}, .group = {across, down, 1}};
}

static int list(const stencil_arrays *arrays, const stencil_traits *device, stencil_launch *launches) {
    const stencil_model *model = arrays->model;
    int count = 0;
    for (stencil_march_kernel kernel = {0}; stencil_march_next(model, arrays->plan, &kernel); count++) {
        stencil_launch *launch = &launches[count];
        *launch = kernel.kind == MARCH_REGION ? launch_on_region(arrays, device, model->updates[kernel.first].region)
                                              : launch_of_a_walk(arrays->plan);
        (void)snprintf(launch->name, sizeof launch->name, "%.24s", kernel.name.text);
        launch->stage = kernel.stage;
        launch->kind = kernel.kind;
        launch->scalars[MARCH_END_PLANE] = model->regions[0].box.end[0];
    }
    return count;
}

static stencil_status launch_walks(const stencil_launcher *launcher, int stage, int64_t steps, int64_t first,
                                   int64_t end) {
    for (int kernel = 0; kernel < launcher->program->listed && first < end; kernel++) {
        stencil_launch launch = launcher->program->launches[kernel];
        launch.scalars[STENCIL_STEPS_SCALAR] = steps;
        launch.scalars[MARCH_FIRST_PLANE] = first;
        launch.scalars[MARCH_END_PLANE] = end;
        launch.items[2] = stencil_divide_up(end - first, launcher->arrays->plan->cuts.block[0]);
        if (launch.stage == stage && launch.kind != MARCH_REGION)
            STENCIL_TRY(stencil_launcher_enqueue(launcher, kernel, &launch));
    }
    return STENCIL_OK;
}

static stencil_status launch_regions(const stencil_launcher *launcher, int stage) {
    const stencil_launch *launches = launcher->program->launches;
    for (int kernel = 0; kernel < launcher->program->listed; kernel++)
        if (launches[kernel].stage == stage && launches[kernel].kind == MARCH_REGION)
            STENCIL_TRY(stencil_launcher_enqueue(launcher, kernel, &launches[kernel]));
    return STENCIL_OK;
}

/* It leaves out the planes of a halo that nothing will read in the `levels` before the next exchange. If the halos are
 * due, the planes that do not read them are computed while they are on their way. */
static stencil_status walk(const stencil_launcher *launcher, int stage, int64_t steps, int64_t levels) {
    stencil_arrays *arrays = launcher->arrays;
    const stencil_model *model = arrays->model;
    const int64_t *halo = model->halo[0];
    int64_t size = model->regions[0].box.end[0];
    int64_t first = stencil_max(halo[0] - levels * model->reach.margin[0], 0);
    int64_t end = size - stencil_max(halo[1] - levels * model->reach.margin[0], 0);
    if (!arrays->halos.due)
        return launch_walks(launcher, stage, steps, first, end);
    int64_t reach = arrays->plan->steps * model->reach.margin[0];
    int64_t low = halo[0] ? stencil_min(halo[0] + reach, end) : 0;
    int64_t high = halo[1] ? stencil_max(size - halo[1] - reach, low) : size;
    stencil_parcel parcels[4];
    arrays->halos.due = false;
    STENCIL_TRY(stencil_halos_pack(arrays, 0, false, parcels));
    STENCIL_TRY(launch_walks(launcher, stage, steps, low, high));
    STENCIL_TRY(stencil_context_flush(model->grid->context));
    STENCIL_TRY(stencil_halos_deliver(arrays, 0, parcels));
    STENCIL_TRY(stencil_halos_refresh_ghosts(arrays));
    STENCIL_TRY(stencil_arrays_wrap(arrays, stage, stage + 1));
    STENCIL_TRY(launch_walks(launcher, stage, steps, first, low));
    return launch_walks(launcher, stage, steps, high, end);
}

static stencil_status launch_steps(const stencil_launcher *launcher, int64_t steps, int64_t later) {
    int stages = launcher->arrays->model->stage_count;
    for (int stage = 0; stage < stages; stage++) {
        STENCIL_TRY(stencil_launcher_begin_stage(launcher, stage));
        STENCIL_TRY(walk(launcher, stage, steps, (later + 1) * stages - 1 - stage));
        STENCIL_TRY(launch_regions(launcher, stage));
        STENCIL_TRY(stencil_launcher_end_stage(launcher, stage));
    }
    return STENCIL_OK;
}

static stencil_status launch(const stencil_launcher *launcher, int64_t steps, int64_t later) {
    /* Points need every step in memory. So do other updates and sides that follow a series, which a model may
     * gain after it is planned. */
    bool has_points = launcher->points->source_taps.run_count || launcher->points->receiver_taps.run_count;
    const stencil_model *model = launcher->arrays->model;
    int64_t taken = stencil_march_is_alone(model) && !has_points && !stencil_model_drives(model) ? steps : 1;
    for (stencil_launcher own = *launcher; steps > 0; own.row += taken) {
        steps -= taken;
        STENCIL_TRY(launch_steps(&own, taken, later + steps));
    }
    return STENCIL_OK;
}

const stencil_scheduler stencil_march = {
    "march",
    bid,
    stencil_march_plan,
    {stencil_march_print_head, stencil_march_print_readers, stencil_march_print_walk, stencil_march_print_kernels},
    list,
    launch,
    .skips = true,
    .takes_tiling = true,
    .few_steps = true,
    .exports = true};
