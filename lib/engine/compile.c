/* A solver's kernels, and the tables that they read. */
#include <stdlib.h>

#include "base/error.h"
#include "engine/solver.h"

static stencil_status create_kernel(const stencil_solver *solver, const stencil_text *source, const char *name,
                                    stencil_kernel **kernel) {
    unsigned flags = STENCIL_FLUSH_SUBNORMALS | (solver->plan.image.read_write ? STENCIL_READ_WRITE_IMAGES : 0);
    return stencil_kernel_create(solver->grid->context, source, flags, name, kernel);
}

static stencil_status create_kernels(stencil_solver *solver, const stencil_text *source) {
    const stencil_model *model = &solver->model;
    stencil_compiled *compiled = &solver->compiled;
    bool wavefront = solver->plan.schedule == STENCIL_WAVEFRONT;
    for (int stage = STENCIL_STAGE_RESUME; stage < (wavefront ? 0 : model->stage_count); stage++) {
        int number = stencil_stage_number(model, stage);
        if (stage != STENCIL_STAGE_SOURCES && stencil_model_has_stage(model, stage))
            STENCIL_TRY(create_kernel(solver, source, stencil_phrase_format("stencil_stage_%d", number).text,
                                      &compiled->stages[number]));
    }
    if (wavefront)
        return create_kernel(solver, source, "stencil_wavefront", &compiled->wavefront);
    if (stencil_plan_carries(&solver->plan, &model->arrays[0]))
        return STENCIL_OK;
    return create_kernel(solver, source, "stencil_runs_visit", &compiled->points);
}

static stencil_status create_tables(stencil_solver *solver) {
    stencil_context *context = solver->grid->context;
    stencil_geometry geometry;
    stencil_solver_locate(solver, &geometry);
    STENCIL_TRY(stencil_memory_create(context, sizeof geometry, &geometry, "the solver", &solver->compiled.geometry));
    double aspect[3];
    double stored[3] = {0};
    for (int axis = 0; axis < 3; axis++)
        aspect[axis] = stencil_grid_aspect(solver->grid, axis);
    stencil_view view = stencil_view_dense(stored, solver->dtype, 1, (int64_t[]){1, 1, 3});
    stencil_view_store(&view, (int64_t[3]){0}, 3, aspect);
    return stencil_memory_create(context, sizeof stored, stored, "the solver", &solver->compiled.aspect);
}

void stencil_compiled_release(stencil_compiled *compiled) {
    stencil_kernel_release(compiled->wavefront);
    stencil_kernel_release(compiled->points);
    for (size_t number = 0; number < sizeof compiled->stages / sizeof(stencil_kernel *); number++)
        stencil_kernel_release(compiled->stages[number]);
    stencil_memory_release(compiled->geometry);
    stencil_memory_release(compiled->aspect);
    *compiled = (stencil_compiled){0};
}

stencil_status stencil_solver_compile(stencil_solver *solver) {

    stencil_text source = {0};
    stencil_compiled_release(&solver->compiled);
    stencil_solver_compose(solver, &source);
    stencil_status status = create_kernels(solver, &source);
    free(source.data);
    STENCIL_TRY(status);
    STENCIL_TRY(create_tables(solver));
    solver->compiled.current = true;
    return STENCIL_OK;
}
