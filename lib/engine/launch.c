/* A solver's kernels, and the launches that make up a step on each schedule. */
#include <stdlib.h>

#include "base/error.h"
#include "base/integers.h"
#include "engine/solver.h"

/* In the order of STENCIL_STATE_ARGUMENTS. `row` is the step's place in its batch. */
static void pass_state(const stencil_solver *solver, stencil_kernel *kernel, int64_t row) {
    const stencil_array_spec *specs = solver->model.arrays;
    int count = solver->model.array_count;
    for (int array = 0; array < count; array++)
        if (specs[array].role == STENCIL_COEFFICIENT && !specs[array].absent)
            stencil_kernel_pass_memory(kernel, solver->arrays[array].now);
    for (int array = 0; array < count; array++)
        if (specs[array].role == STENCIL_IN_PLACE || specs[array].role == STENCIL_HISTORY)
            stencil_kernel_pass_memory(kernel, solver->arrays[array].now);
    for (int array = 0; array < count; array++)
        if (specs[array].role == STENCIL_DOUBLE_BUFFERED) {
            stencil_kernel_pass_memory(kernel, stencil_solver_now(solver, array));
            stencil_kernel_pass_memory(kernel, solver->arrays[array].next);
        }
    for (int array = 0; array < count; array++)
        if (specs[array].field)
            stencil_kernel_pass_memory(kernel, solver->arrays[array].walls);
    stencil_kernel_pass_memory(kernel, solver->geometry);
    stencil_kernel_pass_memory(kernel, solver->aspect);
    stencil_kernel_pass_memory(kernel, solver->points.signals);
    stencil_kernel_pass_long(kernel, solver->steps + row);
    stencil_kernel_pass_long(kernel, row);
}

/* In the order of STENCIL_POINT_ARGUMENTS. */
static void pass_points(const stencil_points *points, stencil_kernel *kernel) {
    stencil_kernel_pass_memory(kernel, points->source_taps.runs);
    stencil_kernel_pass_memory(kernel, points->source_taps.out);
    stencil_kernel_pass_memory(kernel, points->receiver_taps.runs);
    stencil_kernel_pass_memory(kernel, points->receiver_taps.in);
}

/* ---- Pointwise ---- */

static stencil_status launch_cells(const stencil_solver *solver, stencil_kernel *kernel, int64_t row) {
    const int64_t *size = solver->model.regions[0].box.end;
    int ndim = solver->grid->ndim;
    int64_t items[3] = {size[2], ndim == 3 ? size[1] : size[0], ndim == 3 ? size[0] : 1};
    /* On a GPU, a group of several rows shares their loads in its cache. */
    bool flat = ndim == 1 || stencil_context_traits(solver->grid->context)->kind == STENCIL_CPU;
    pass_state(solver, kernel, row);
    return stencil_kernel_launch(kernel, items, flat ? (int64_t[]){128, 1, 1} : (int64_t[]){64, 4, 1});
}

static stencil_status launch_points(const stencil_solver *solver, int64_t row, bool injecting) {
    const stencil_taps *taps = injecting ? &solver->points.source_taps : &solver->points.receiver_taps;
    if (taps->run_count == 0)
        return STENCIL_OK;
    pass_state(solver, solver->point_kernel, row);
    pass_points(&solver->points, solver->point_kernel);
    stencil_kernel_pass_long(solver->point_kernel, injecting);
    return stencil_kernel_launch_list(solver->point_kernel, taps->run_count);
}

static stencil_status enqueue_stage(stencil_solver *solver, int64_t row, int stage) {
    const stencil_model *model = &solver->model;
    STENCIL_TRY(stencil_solver_wrap(solver));
    if (stage == 0)
        STENCIL_TRY(launch_points(solver, row, false));
    STENCIL_TRY(launch_cells(solver, solver->stages[stage], row));
    if (stage == model->stage_count - 1)
        STENCIL_TRY(launch_points(solver, row, true));
    for (int array = 0; array < model->array_count; array++) {
        const stencil_array_state *state = &solver->arrays[array];
        if (model->arrays[array].field && stencil_model_writers(model, array) >> stage & 1)
            STENCIL_TRY(
                stencil_ghosts_refresh(&solver->ghosts, model->arrays[array].field, state->walls, state->next, false));
    }
    stencil_solver_flip(solver, stage);
    return STENCIL_OK;
}

stencil_status stencil_solver_enqueue_start(stencil_solver *solver) {
    if (!solver->start)
        return STENCIL_OK;
    STENCIL_TRY(stencil_solver_wrap(solver));
    return launch_cells(solver, solver->start, 0);
}

/* ---- Wavefront ---- */

static stencil_status enqueue_pass(stencil_solver *solver, int64_t row, int64_t steps) {
    const stencil_cuts *cuts = &solver->plan.cuts;
    int64_t cut_axes = (cuts->tiles[0] > 1) | (cuts->tiles[1] > 1) << 1 | (cuts->tiles[2] > 1) << 2;
    STENCIL_TRY(stencil_solver_wrap(solver));
    /* A launch needs only those whose gap axes are among its own, and counting up takes them first. */
    for (int64_t gaps = 0; gaps <= cut_axes; gaps++) {
        if (gaps & ~cut_axes || (gaps && steps * solver->model.stage_count <= 1))
            continue;
        pass_state(solver, solver->wavefront, row);
        pass_points(&solver->points, solver->wavefront);
        stencil_kernel_pass_value(solver->wavefront, cuts, sizeof *cuts);
        stencil_kernel_pass_long(solver->wavefront, steps);
        stencil_kernel_pass_long(solver->wavefront, gaps);
        STENCIL_TRY(stencil_kernel_launch(solver->wavefront, cuts->tiles, (int64_t[]){1, 1, 1}));
    }
    /* Two whole steps bring every array back to its buffer. */
    for (int stage = 0; steps % 2 && stage < solver->model.stage_count; stage++)
        stencil_solver_flip(solver, stage);
    return STENCIL_OK;
}

stencil_status stencil_solver_enqueue(stencil_solver *solver, int64_t steps) {
    if (solver->plan.schedule == STENCIL_POINTWISE) {
        for (int64_t row = 0; row < steps; row++)
            for (int stage = 0; stage < solver->model.stage_count; stage++)
                STENCIL_TRY(enqueue_stage(solver, row, stage));
        return STENCIL_OK;
    }
    /* A short pass costs as much memory traffic as a full one, so the passes share the steps evenly. */
    for (int64_t row = 0, passes = stencil_divide_up(steps, solver->plan.steps); passes > 0; passes--) {
        int64_t taken = stencil_divide_up(steps - row, passes);
        STENCIL_TRY(enqueue_pass(solver, row, taken));
        row += taken;
    }
    return STENCIL_OK;
}

/* ---- Kernels ---- */

static stencil_status create_kernel(const stencil_solver *solver, const stencil_text *source, const char *name,
                                    stencil_kernel **kernel) {
    return stencil_kernel_create(solver->grid->context, source, STENCIL_FLUSH_SUBNORMALS, name, kernel);
}

static stencil_status create_stage(const stencil_solver *solver, const stencil_text *source, int number,
                                   stencil_kernel **kernel) {
    return create_kernel(solver, source, stencil_phrase_format("stencil_stage_%d", number).text, kernel);
}

static stencil_status create_kernels(stencil_solver *solver, const stencil_text *source) {
    if (stencil_model_has_stage(&solver->model, STENCIL_STAGE_START))
        STENCIL_TRY(create_stage(solver, source, solver->model.stage_count, &solver->start));
    if (solver->plan.schedule == STENCIL_WAVEFRONT)
        return create_kernel(solver, source, "stencil_wavefront", &solver->wavefront);
    for (int stage = 0; stage < solver->model.stage_count; stage++)
        STENCIL_TRY(create_stage(solver, source, stage, &solver->stages[stage]));
    return create_kernel(solver, source, "stencil_points", &solver->point_kernel);
}

static stencil_status create_tables(stencil_solver *solver) {
    stencil_context *context = solver->grid->context;
    stencil_geometry geometry;
    stencil_solver_locate(solver, &geometry);
    STENCIL_TRY(stencil_memory_create(context, sizeof geometry, &geometry, "the solver", &solver->geometry));
    double aspect[3];
    double stored[3] = {0};
    for (int axis = 0; axis < 3; axis++)
        aspect[axis] = stencil_grid_aspect(solver->grid, axis);
    stencil_view view = stencil_view_dense(stored, solver->dtype, 1, (int64_t[]){1, 1, 3});
    stencil_view_store(&view, (int64_t[3]){0}, 3, aspect);
    return stencil_memory_create(context, sizeof stored, stored, "the solver", &solver->aspect);
}

void stencil_solver_release_kernels(stencil_solver *solver) {
    stencil_kernel_release(solver->wavefront);
    stencil_kernel_release(solver->point_kernel);
    stencil_kernel_release(solver->start);
    solver->wavefront = solver->point_kernel = solver->start = NULL;
    for (int stage = 0; stage < solver->model.stage_count; stage++) {
        stencil_kernel_release(solver->stages[stage]);
        solver->stages[stage] = NULL;
    }
    stencil_memory_release(solver->geometry);
    stencil_memory_release(solver->aspect);
    solver->geometry = solver->aspect = NULL;
}

stencil_status stencil_solver_compile(stencil_solver *solver) {
    if (solver->compiled)
        return STENCIL_OK;
    stencil_text source = {0};
    stencil_solver_release_kernels(solver);
    stencil_solver_compose(solver, &source);
    stencil_status status = create_kernels(solver, &source);
    free(source.data);
    STENCIL_TRY(status);
    STENCIL_TRY(create_tables(solver));
    /* CPU drivers finish compiling at the first launch. An empty pass keeps that out of the first steps' pace. */
    if (solver->wavefront)
        STENCIL_TRY(enqueue_pass(solver, 0, 0));
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    solver->compiled = true;
    return STENCIL_OK;
}
