/* What every schedule's launches share. */
#include <stdio.h>

#include "base/error.h"
#include "base/integers.h"
#include "field/format.h"
#include "schedule/scheduler.h"

/* A CPU's driver keeps the variables of a whole group on one thread's stack. */
enum { GROUP_BYTES = 256 << 10 };

int64_t stencil_largest_group(const stencil_model *model, const stencil_traits *device) {
    bool stacked = device->kind == STENCIL_CPU && model->variable_bytes;
    return stacked ? stencil_clamp(GROUP_BYTES / model->variable_bytes, 1, device->largest_group)
                   : device->largest_group;
}

bool stencil_has_short_axes(const stencil_model *model) {
    const int64_t *size = model->regions[0].box.end;
    return stencil_max(size[0], stencil_max(size[1], size[2])) <= STENCIL_LONGEST_SHORT_AXIS;
}

void stencil_plan_points_apart(stencil_plan *plan) {
    plan->points_apart = !plan->image.storage && !plan->language;
    plan->scalars[STENCIL_STEPS_SCALAR] = "steps";
    plan->scalars[STENCIL_POINTS_SCALAR] = "points_stage";
}

stencil_launch stencil_launch_box(const stencil_model *model, const int64_t size[3], int64_t width, int64_t rows) {
    bool cube = model->grid->ndim == 3;
    return (stencil_launch){.items = {size[2], size[cube], cube ? size[0] : 1}, .group = {width, rows, 1}};
}

stencil_launch stencil_launch_cells(const stencil_arrays *arrays, const stencil_traits *device, int number) {
    const stencil_model *model = arrays->model;
    const int64_t *size = model->regions[0].box.end;
    /* On a GPU, a group of several rows shares their loads in its cache. */
    bool flat = model->grid->ndim == 1 || device->kind == STENCIL_CPU;
    stencil_launch launch = stencil_launch_box(
        model, size, flat ? stencil_min(128, stencil_largest_group(model, device)) : 64, flat ? 1 : 4);
    launch.items[0] = stencil_divide_up(size[2], stencil_plan_channels(arrays->plan));
    launch.scalars[STENCIL_STEPS_SCALAR] = 1;
    launch.stage = number;
    snprintf(launch.name, sizeof launch.name, "stencil_stage_%d", number);
    return launch;
}

static stencil_memory *memory_of(const stencil_launcher *launcher, const stencil_argument *argument) {
    const stencil_points *points = launcher->points;
    switch (argument->kind) {
    case STENCIL_NUMBERS_ARGUMENT: return launcher->program->numbers;
    case STENCIL_WALLS_ARGUMENT: return launcher->arrays->walls.memory;
    case STENCIL_GEOMETRY_ARGUMENT: return launcher->program->geometry;
    case STENCIL_SERIES_ARGUMENT: return points->series;
    case STENCIL_FAULTS_ARGUMENT: return launcher->program->faults;
    case STENCIL_SOURCES_ARGUMENT: return points->source_taps.runs;
    case STENCIL_AMOUNTS_ARGUMENT: return points->source_taps.out;
    case STENCIL_RECEIVERS_ARGUMENT: return points->receiver_taps.runs;
    case STENCIL_RECORDS_ARGUMENT: return points->receiver_taps.in;
    default: return stencil_arrays_level(launcher->arrays, argument->array, argument->level).memory;
    }
}

stencil_status stencil_launcher_enqueue(const stencil_launcher *launcher, int kernel, const stencil_launch *launch) {
    const stencil_arguments *arguments = &launcher->program->arguments;
    stencil_kernel *taker = launcher->program->kernels[kernel];
    stencil_memory *pooled[STENCIL_MAX_ARGUMENTS];
    int count = 0;
    for (const stencil_argument *argument = arguments->at; argument < arguments->at + arguments->count; argument++)
        switch (argument->kind) {
        case STENCIL_POOLED_ARGUMENT: pooled[count++] = memory_of(launcher, argument); break;
        case STENCIL_POOL_ARGUMENT: stencil_kernel_pass_pool(taker, pooled, count); break;
        case STENCIL_IMAGE_ARGUMENT: stencil_kernel_pass_level(taker, memory_of(launcher, argument)); break;
        case STENCIL_STEP_ARGUMENT: stencil_kernel_pass_long(taker, launcher->step + launcher->row); break;
        case STENCIL_ROW_ARGUMENT: stencil_kernel_pass_long(taker, launcher->row); break;
        case STENCIL_SCALAR_ARGUMENT: stencil_kernel_pass_long(taker, launch->scalars[argument->level]); break;
        default: stencil_kernel_pass_memory(taker, memory_of(launcher, argument));
        }
    return stencil_kernel_launch(taker, launch->items, launch->group);
}

stencil_status stencil_launcher_refresh(const stencil_launcher *launcher, int stage) {
    stencil_arrays *arrays = launcher->arrays;
    for (int array = 0; array < arrays->model->array_count; array++) {
        const stencil_array_spec *spec = &arrays->model->arrays[array];
        int level = stencil_plan_levels(arrays->plan, spec) == 1 ? STENCIL_NOW : STENCIL_PREVIOUS;
        if (spec->field && stencil_model_writes(arrays->model, stage, array) &&
            !stencil_plan_gathers(arrays->plan, spec))
            STENCIL_TRY(stencil_arrays_refresh(
                arrays, array, level, false, launcher->row + stencil_model_mirrors_ahead(arrays->model, stage, array)));
    }
    return STENCIL_OK;
}

/* The sources that follow a stage, or with its complement the receivers before it. */
static stencil_status launch_points(const stencil_launcher *launcher, int stage) {
    int kernel = launcher->program->points;
    stencil_launch launch = launcher->program->launches[kernel];
    launch.items[0] = (stage >= 0 ? &launcher->points->source_taps : &launcher->points->receiver_taps)->run_count;
    launch.scalars[STENCIL_POINTS_SCALAR] = stage;
    return kernel && launch.items[0] ? stencil_launcher_enqueue(launcher, kernel, &launch) : STENCIL_OK;
}

stencil_status stencil_launcher_begin_stage(const stencil_launcher *launcher, int stage) {
    STENCIL_TRY(stencil_arrays_wrap(launcher->arrays, stage, stage + 1));
    return stencil_model_records(launcher->arrays->model, stage) ? launch_points(launcher, ~stage) : STENCIL_OK;
}

stencil_status stencil_launcher_end_stage(const stencil_launcher *launcher, int stage) {
    STENCIL_TRY(stencil_model_injects(launcher->arrays->model, stage) ? launch_points(launcher, stage) : STENCIL_OK);
    STENCIL_TRY(stencil_launcher_refresh(launcher, stage));
    stencil_arrays_rotate(launcher->arrays, stage);
    return STENCIL_OK;
}
