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

stencil_launch stencil_launch_cells(const stencil_arrays *arrays, const stencil_traits *device, int number) {
    const int64_t *size = arrays->model->regions[0].box.end;
    int ndim = arrays->model->grid->ndim;
    /* On a GPU, a group of several rows shares their loads in its cache. */
    bool flat = ndim == 1 || device->kind == STENCIL_CPU;
    stencil_launch launch = {
        .items = {stencil_divide_up(size[2], stencil_plan_channels(arrays->plan)), size[ndim == 3],
                  ndim == 3 ? size[0] : 1},
        .group = {flat ? stencil_min(128, stencil_largest_group(arrays->model, device)) : 64, flat ? 1 : 4, 1},
        .scalars = {1}};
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
        if (spec->field && stencil_model_writes(arrays->model, stage, array) &&
            !stencil_plan_writes_back(arrays->plan, spec))
            STENCIL_TRY(
                stencil_arrays_refresh(arrays, array, spec->usage.in_place ? STENCIL_NOW : STENCIL_PREVIOUS, false));
    }
    return STENCIL_OK;
}
