/* The numbers that a solver's kernels read. codegen/arguments.h has their order. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "solver/solver.h"

static int count_numbers(const stencil_model *model) { return stencil_numbers_scale(model, model->array_count); }

static size_t number_bytes(const stencil_solver *solver) {
    return (size_t)count_numbers(&solver->model) * stencil_dtype_bytes(solver->dtype);
}

void stencil_solver_store_numbers(const stencil_solver *solver, const stencil_view *list) {
    for (int axis = 0; axis < 3; axis++)
        stencil_view_store(list, (int64_t[]){0, 0, axis}, 1, (double[]){stencil_grid_aspect(solver->grid, axis)});
    stencil_view_store(list, (int64_t[]){0, 0, 3}, solver->model.number_count, solver->numbers);
}

stencil_status stencil_solver_send_numbers(stencil_solver *solver) {
    const stencil_model *model = &solver->model;
    int *exponents = solver->program.exponents;
    for (int array = 0; array < model->array_count; array++) {
        int exponent = model->arrays[array].dtype == STENCIL_F16 ? stencil_solver_exponent(solver, array) : 0;
        solver->program.numbered &= exponent == exponents[array];
        exponents[array] = exponent;
    }
    if (solver->program.numbered)
        return STENCIL_OK;
    stencil_solver_forget_quiet(solver);
    void *stored = stencil_host_allocate(1, number_bytes(solver), "the solver");
    if (!stored)
        return STENCIL_NO_MEMORY;
    stencil_view view = stencil_view_dense(stored, solver->dtype, 1, (int64_t[]){1, 1, count_numbers(model)});
    stencil_solver_store_numbers(solver, &view);
    for (int array = 0; array < model->array_count; array++)
        stencil_view_store(&view, (int64_t[]){0, 0, stencil_numbers_scale(model, array)}, 2,
                           (double[]){ldexp(1, exponents[array]), ldexp(1, -exponents[array])});
    STENCIL_TRY(stencil_memory_send(solver->program.numbers, stored, number_bytes(solver)));
    solver->program.numbered = true;
    return STENCIL_OK;
}
