/* A solver's program on the device, and the passes that make up a batch of steps. */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "schedule/schedule.h"

void stencil_program_discard(stencil_program_state *program) {
    for (int k = 0; k < program->count; k++)
        stencil_kernel_release(program->kernels[k]);
    stencil_memory_release(program->geometry);
    stencil_memory_release(program->numbers);
    stencil_memory_release(program->faults);
    *program = (stencil_program_state){0};
}

static int list_once(stencil_program_state *program, const stencil_arrays *arrays, int stage) {
    const stencil_model *model = arrays->model;
    if (!stencil_model_has_stage(model, stage))
        return 0;
    program->launches[program->count] =
        stencil_launch_cells(arrays, stencil_context_traits(model->grid->context), stencil_stage_number(model, stage));
    return program->count++;
}

static stencil_status create_tables(stencil_program_state *program, const stencil_arrays *arrays) {
    const stencil_model *model = arrays->model;
    stencil_context *context = model->grid->context;
    stencil_geometry geometry;
    size_t numbers = (size_t)stencil_numbers_scale(model, model->array_count);
    stencil_arrays_locate(arrays, &geometry);
    program->cuts = geometry.cuts;
    program->pass = arrays->plan->steps;
    STENCIL_TRY(stencil_memory_create(context, sizeof geometry, &geometry, "the solver", &program->geometry));
    if (model->code && stencil_unit_needs(model->code->unit)->checks.count)
        STENCIL_TRY(stencil_memory_create(context, STENCIL_FAULT_SLOTS * sizeof(int32_t), NULL, "the solver",
                                          &program->faults));
    return stencil_memory_create(context, numbers * stencil_dtype_bytes(stencil_model_real(model)), NULL, "the solver",
                                 &program->numbers);
}

stencil_status stencil_program_compile(stencil_program_state *program, const stencil_arrays *arrays) {
    const stencil_scheduler *scheduler = stencil_scheduler_of(arrays->plan->schedule);
    stencil_context *context = arrays->model->grid->context;
    const stencil_traits *device = stencil_context_traits(context);
    unsigned flags = STENCIL_FLUSH_SUBNORMALS | (arrays->plan->image.read_write ? STENCIL_READ_WRITE_IMAGES : 0);
    stencil_text source = {0};
    stencil_program_discard(program);
    stencil_arguments_list(arrays, device, &program->arguments);
    program->count = program->listed = scheduler->list(arrays, device, program->launches);
    if (arrays->plan->points_apart)
        program->launches[program->points = program->count++] =
            (stencil_launch){"stencil_runs_visit", {1, 1, 1}, .group = {STENCIL_LIST_GROUP, 1, 1}};
    program->start = list_once(program, arrays, STENCIL_STAGE_START);
    program->resume = list_once(program, arrays, STENCIL_STAGE_RESUME);
    stencil_status status = stencil_program_print(arrays, device, &scheduler->skeleton, "", &source);
    for (int k = 0; k < program->count && status == STENCIL_OK; k++)
        status = stencil_kernel_create(context, &source, flags, program->launches[k].name, &program->kernels[k]);
    free(source.data);
    STENCIL_TRY(status);
    STENCIL_TRY(create_tables(program, arrays));
    program->current = true;
    return STENCIL_OK;
}

stencil_status stencil_program_describe(const stencil_program_state *program, stencil_build **build) {
    int64_t groups[STENCIL_MAX_KERNELS][3];
    for (int i = 0; i < 3 * program->count; i++)
        groups[i / 3][i % 3] = program->launches[i / 3].group[i % 3];
    return stencil_build_create(program->count, program->kernels, (const int64_t(*)[3])groups, build);
}

stencil_status stencil_program_focus(stencil_program_state *program, const stencil_arrays *arrays,
                                     const stencil_problem *problem, const stencil_focus *focus) {
    const stencil_model *model = arrays->model;
    stencil_plan plan = *arrays->plan;
    plan.cuts = stencil_arrays_cut(arrays);
    for (int axis = 0; axis < 3 && focus; axis++) {
        if (stencil_model_periodic_axes(model) >> axis & 1)
            continue;
        plan.cuts.lively.begin[axis] = focus->first.begin[axis];
        plan.cuts.lively.end[axis] = focus->first.end[axis];
        plan.cuts.range.begin[axis] = focus->all.begin[axis];
        plan.cuts.range.end[axis] = focus->all.end[axis];
        plan.cuts.growth[axis] = stencil_model_late_reach(model, axis, model->stage_count);
    }
    if (focus && stencil_scheduler_of(plan.schedule)->focus)
        stencil_scheduler_of(plan.schedule)->focus(problem, &plan);
    program->pass = plan.steps;
    if (memcmp(&plan.cuts, &program->cuts, sizeof plan.cuts) == 0)
        return STENCIL_OK;
    stencil_geometry *geometry = stencil_host_allocate(1, sizeof *geometry, "the solver");
    if (!geometry)
        return STENCIL_NO_MEMORY;
    stencil_arrays_locate(arrays, geometry);
    geometry->cuts = plan.cuts;
    STENCIL_TRY(stencil_memory_send(program->geometry, geometry, offsetof(stencil_geometry, piece)));
    program->cuts = plan.cuts;
    return STENCIL_OK;
}

stencil_status stencil_launch_once(stencil_launcher launcher, int stage) {
    stencil_arrays *arrays = launcher.arrays;
    int kernel = stage == STENCIL_STAGE_START ? launcher.program->start : launcher.program->resume;
    int number = stencil_stage_number(arrays->model, stage);
    if (!kernel)
        return STENCIL_OK;
    STENCIL_TRY(stencil_arrays_wrap(arrays, number, number + 1));
    STENCIL_TRY(stencil_launcher_enqueue(&launcher, kernel, &launcher.program->launches[kernel]));
    STENCIL_TRY(stage == STENCIL_STAGE_RESUME ? stencil_launcher_refresh(&launcher, stage) : STENCIL_OK);
    arrays->rows_wrapped = false;
    stencil_arrays_rotate(arrays, stage);
    return STENCIL_OK;
}

stencil_status stencil_launch_rehearse(stencil_launcher launcher, stencil_memory *zeros) {
    stencil_program_state *idle = stencil_host_copy(launcher.program, 1, sizeof *idle, "the solver");
    if (!idle)
        return STENCIL_NO_MEMORY;
    idle->geometry = zeros;
    launcher.program = idle;
    stencil_status status = STENCIL_OK;
    for (int turn = 0; turn < 2 && status == STENCIL_OK; turn++) {
        int kernel = turn ? idle->resume : idle->start;
        status = kernel ? stencil_launcher_enqueue(&launcher, kernel, &idle->launches[kernel]) : STENCIL_OK;
    }
    free(idle);
    return status;
}

stencil_status stencil_launch_batch(stencil_launcher launcher, int64_t steps) {
    const stencil_plan *plan = launcher.arrays->plan;
    /* A short pass costs as much memory traffic as a full one, so the passes share the steps evenly. */
    for (int64_t passes = stencil_max(stencil_divide_up(steps, launcher.program->pass), 1); passes > 0; passes--) {
        int64_t taken = stencil_divide_up(steps - launcher.row, passes);
        int64_t later = launcher.arrays->halos.fresh_steps + steps - launcher.row - taken;
        STENCIL_TRY(stencil_scheduler_of(plan->schedule)->launch(&launcher, taken, later));
        launcher.row += taken;
    }
    return STENCIL_OK;
}
