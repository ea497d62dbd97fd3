/* A solver's kernels, and the tables that they read. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "solver/solver.h"

static stencil_status create_kernel(const stencil_solver *solver, const stencil_text *source, const char *name,
                                    stencil_kernel **kernel) {
    unsigned flags = STENCIL_FLUSH_SUBNORMALS | (solver->plan.image.read_write ? STENCIL_READ_WRITE_IMAGES : 0);
    return stencil_code_create_kernel(solver->model.code, solver->grid->context, source, flags, name, kernel);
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

static int count_numbers(const stencil_model *model) { return 3 + model->number_count + 2 * model->array_count; }

static size_t number_bytes(const stencil_solver *solver) {
    return (size_t)count_numbers(&solver->model) * stencil_dtype_bytes(solver->dtype);
}

static stencil_status create_tables(stencil_solver *solver) {
    stencil_context *context = solver->grid->context;
    stencil_geometry geometry;
    stencil_solver_locate(solver, &geometry);
    STENCIL_TRY(stencil_memory_create(context, sizeof geometry, &geometry, "the solver", &solver->compiled.geometry));
    return stencil_memory_create(context, number_bytes(solver), NULL, "the solver", &solver->compiled.numbers);
}

void stencil_solver_store_numbers(const stencil_solver *solver, const stencil_view *list) {
    for (int axis = 0; axis < 3; axis++)
        stencil_view_store(list, (int64_t[]){0, 0, axis}, 1, (double[]){stencil_grid_aspect(solver->grid, axis)});
    stencil_view_store(list, (int64_t[]){0, 0, 3}, solver->model.number_count, solver->numbers);
}

stencil_status stencil_solver_send_numbers(stencil_solver *solver) {
    const stencil_model *model = &solver->model;
    int *exponents = solver->compiled.exponents;
    for (int array = 0; array < model->array_count; array++) {
        int exponent = model->arrays[array].dtype == STENCIL_F16 ? stencil_solver_exponent(solver, array) : 0;
        solver->compiled.numbered &= exponent == exponents[array];
        exponents[array] = exponent;
    }
    if (solver->compiled.numbered)
        return STENCIL_OK;
    void *stored = stencil_host_allocate(1, number_bytes(solver), "the solver");
    if (!stored)
        return STENCIL_NO_MEMORY;
    stencil_view view = stencil_view_dense(stored, solver->dtype, 1, (int64_t[]){1, 1, count_numbers(model)});
    stencil_solver_store_numbers(solver, &view);
    for (int array = 0; array < model->array_count; array++)
        stencil_view_store(&view, (int64_t[]){0, 0, 3 + model->number_count + 2 * array}, 2,
                           (double[]){ldexp(1, exponents[array]), ldexp(1, -exponents[array])});
    STENCIL_TRY(stencil_memory_send(solver->compiled.numbers, stored, number_bytes(solver)));
    solver->compiled.numbered = true;
    return STENCIL_OK;
}

void stencil_compiled_release(stencil_compiled *compiled) {
    stencil_kernel_release(compiled->wavefront);
    stencil_kernel_release(compiled->points);
    for (size_t number = 0; number < sizeof compiled->stages / sizeof(stencil_kernel *); number++)
        stencil_kernel_release(compiled->stages[number]);
    stencil_memory_release(compiled->geometry);
    stencil_memory_release(compiled->numbers);
    *compiled = (stencil_compiled){0};
}

stencil_status stencil_solver_compile(stencil_solver *solver) {
    stencil_text source = {0};
    stencil_compiled_release(&solver->compiled);
    stencil_solver_compose(solver, stencil_context_traits(solver->grid->context), "", &source);
    stencil_status status = create_kernels(solver, &source);
    free(source.data);
    STENCIL_TRY(status);
    STENCIL_TRY(create_tables(solver));
    solver->compiled.current = true;
    return STENCIL_OK;
}

stencil_status stencil_solver_get_build(stencil_solver *solver, stencil_build **build) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(build);
    const stencil_compiled *compiled = &solver->compiled;
    const stencil_model *model = &solver->model;
    stencil_kernel *kernels[STENCIL_MAX_STAGES + 3];
    int64_t groups[STENCIL_MAX_STAGES + 3][3] = {{1, 1, 1}};
    int64_t items[3];
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    if (!compiled->current)
        STENCIL_TRY(stencil_solver_compile(solver));
    kernels[0] = compiled->wavefront;
    int count = compiled->wavefront != NULL;
    for (int number = 0; number < model->stage_count + 2; number++)
        if (compiled->stages[number]) {
            stencil_solver_shape_launch(solver, stencil_context_traits(solver->grid->context),
                                        number < model->stage_count ? number : STENCIL_STAGE_START, items,
                                        groups[count]);
            kernels[count++] = compiled->stages[number];
        }
    kernels[count] = compiled->points;
    groups[count][0] = STENCIL_LIST_GROUP;
    return stencil_build_create(count + (compiled->points != NULL), kernels, (const int64_t(*)[3])groups, build);
}
