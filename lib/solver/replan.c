/* The same problem under another plan. */
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "solver/solver.h"

/* Plans differ only in the margins of periodic axes, which repeat the cells inside. */
static void copy_with_margins(unsigned periodic, const stencil_view *to, const stencil_layout *to_layout,
                              const stencil_view *from, const stencil_layout *from_layout) {
    double values[STENCIL_PIECE];
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(to, at, n));) {
        int64_t source[3];
        for (int axis = 0; axis < 3; axis++) {
            int64_t cell = at[axis] - to_layout->margin[axis];
            source[axis] =
                (periodic >> axis & 1 ? stencil_wrap(cell, to_layout->size[axis]) : cell) + from_layout->margin[axis];
        }
        n = stencil_min(n, from->shape[2] - source[2]);
        stencil_view_load(from, source, n, values);
        stencil_view_store(to, at, n, values);
    }
}

static stencil_status copy_component(unsigned periodic, stencil_store to, stencil_store from) {
    stencil_window source;
    stencil_window target = {0};
    STENCIL_TRY(stencil_window_open(&from, 3, stencil_layout_extent(&from.layout), STENCIL_READ, &source));
    stencil_status status = stencil_window_open(&to, 3, stencil_layout_extent(&to.layout), STENCIL_REPLACE, &target);
    if (status == STENCIL_OK)
        copy_with_margins(periodic, &target.view, &to.layout, &source.view, &from.layout);
    return stencil_window_close(&source, stencil_window_close(&target, status));
}

static stencil_status copy_coefficient(stencil_solver *to, const stencil_solver *from, int array) {
    stencil_array_state *state = &to->arrays.of[array];
    stencil_store old = stencil_arrays_level(&from->arrays, array, STENCIL_NOW);
    /* A coefficient is only ever replaced whole, so two solvers can share it. */
    if (stencil_layout_equal(&state->layout, &old.layout)) {
        state->levels[STENCIL_NOW] = stencil_memory_retain(old.memory);
        return STENCIL_OK;
    }
    STENCIL_TRY(stencil_memory_create(to->grid->context,
                                      (size_t)(state->layout.length * stencil_model_cell_bytes(&to->model, array)),
                                      NULL, "a coefficient", &state->levels[STENCIL_NOW]));
    for (int64_t part = 0; part < stencil_model_parts(&to->model, array); part++)
        STENCIL_TRY(copy_component(stencil_model_periodic_axes(&to->model),
                                   stencil_store_component(stencil_arrays_level(&to->arrays, array, STENCIL_NOW), part),
                                   stencil_store_component(old, part)));
    return STENCIL_OK;
}

static stencil_status copy_coefficients(stencil_solver *to, const stencil_solver *from) {
    for (int array = 0; array < to->model.array_count; array++)
        if (to->model.arrays[array].role == STENCIL_COEFFICIENT && !to->model.arrays[array].absent &&
            !to->model.arrays[array].field)
            STENCIL_TRY(copy_coefficient(to, from, array));
    return STENCIL_OK;
}

static stencil_status copy_level(stencil_solver *to, const stencil_solver *from, int array, int level) {
    to->arrays.of[array].exponents[level] = from->arrays.of[array].exponents[level];
    for (int64_t part = 0; part < stencil_model_parts(&to->model, array); part++) {
        stencil_store source = stencil_arrays_component(&from->arrays, array, level, part);
        stencil_store target = stencil_arrays_component(&to->arrays, array, level, part);
        STENCIL_TRY(stencil_store_copy(&target, (int64_t[3]){0}, &source, stencil_store_domain(&source)));
    }
    return STENCIL_OK;
}

/* The current levels of the caller's fields have moved already. */
static stencil_status copy_values(stencil_solver *to, const stencil_solver *from) {
    for (int array = 0; array < to->model.array_count; array++) {
        const stencil_array_spec *spec = &to->model.arrays[array];
        if (spec->transient) {
            spec->field->store.exponent = from->model.arrays[array].field->store.exponent;
            continue;
        }
        to->arrays.of[array].values_version = from->arrays.of[array].values_version;
        to->arrays.of[array].faces_version = from->arrays.of[array].faces_version;
        if (spec->role != STENCIL_COEFFICIENT && (!spec->field || spec->components))
            STENCIL_TRY(copy_level(to, from, array, STENCIL_NOW));
        if (spec->usage.remembered)
            STENCIL_TRY(copy_level(to, from, array, STENCIL_PREVIOUS));
    }
    return STENCIL_OK;
}

static void exchange_bytes(void *first, void *second, size_t bytes) {
    for (unsigned char *a = first, *b = second; bytes > 0; a++, b++, bytes--) {
        unsigned char kept = *a;
        *a = *b;
        *b = kept;
    }
}

void stencil_solver_exchange_plans(stencil_solver *solver, stencil_solver *other) {
    exchange_bytes(&solver->model, &other->model, sizeof solver->model);
    exchange_bytes(&solver->plan, &other->plan, sizeof solver->plan);
    exchange_bytes(&solver->program, &other->program, sizeof solver->program);
    exchange_bytes(solver->arrays.of, other->arrays.of, sizeof solver->arrays.of);
    exchange_bytes(&solver->pace.seconds_per_step, &other->pace.seconds_per_step, sizeof solver->pace.seconds_per_step);
    exchange_bytes(&solver->arrays.walls, &other->arrays.walls, sizeof solver->arrays.walls);
    for (int array = 0; array < stencil_min(solver->model.array_count, other->model.array_count); array++) {
        stencil_field *own = other->model.arrays[array].field;
        stencil_field *scratch = solver->model.arrays[array].field;
        if (!own || !scratch || scratch->original != own)
            continue;
        stencil_field_exchange_domains(own, scratch);
        solver->model.arrays[array].field = own;
        other->model.arrays[array].field = scratch;
    }
    solver->points.current = solver->arrays.rows_wrapped = false;
    stencil_solver_forget_quiet(solver);
}

/* Where the cells of a model's own fields lie depends on the plan, so they are made anew. */
static stencil_status make_own(const stencil_model *model, int array, stencil_field **made) {
    const stencil_field *own = model->arrays[array].field;
    unsigned periodic = 0;
    if (model->arrays[array].transient)
        return stencil_field_make_scratch(model->arrays[model->arrays[array].owner].field, made);
    if (!own || !own->components)
        return STENCIL_OK;
    for (int i = 0; i < 6; i++)
        periodic |= (unsigned)stencil_field_is_periodic(own, i / 2) << i;
    STENCIL_TRY(stencil_field_make_own(own->grid, own->store.dtype, periodic, own->components, made));
    (*made)->store.exponent = own->store.exponent;
    return STENCIL_OK;
}

static stencil_status make_other(const stencil_solver *solver, const stencil_request *request, stencil_solver **other) {
    stencil_model model = solver->model;
    stencil_field *made[STENCIL_MAX_ARRAYS] = {0};
    stencil_status status = STENCIL_OK;
    for (int array = 0; array < model.array_count && status == STENCIL_OK; array++) {
        status = make_own(&solver->model, array, &made[array]);
        model.arrays[array].field = made[array] ? made[array] : model.arrays[array].field;
    }
    if (status == STENCIL_OK)
        status = stencil_solver_make(&model, solver->dt, request, other);
    for (int array = 0; array < model.array_count; array++)
        stencil_field_release(made[array]);
    return status;
}

stencil_status stencil_solver_replan(stencil_solver *solver, const stencil_request *request) {
    stencil_solver *other = NULL;
    STENCIL_TRY(stencil_solver_fill_derived(solver));
    stencil_status status = make_other(solver, request, &other);
    STENCIL_TRY(stencil_solver_finish(other, status == STENCIL_OK ? copy_coefficients(other, solver) : status, &other));
    status = copy_values(other, solver);
    if (status == STENCIL_OK)
        stencil_solver_exchange_plans(solver, other);
    stencil_solver_release(other);
    return status;
}

static stencil_status copy_inputs(stencil_solver *to, const stencil_solver *from) {
    STENCIL_TRY(copy_coefficients(to, from));
    memcpy(to->numbers, from->numbers, sizeof to->numbers);
    for (int s = 0; s < STENCIL_MAX_SERIES; s++) {
        const stencil_series *series = &from->series[s];
        to->series[s].slope = series->slope;
        if (!series->values)
            continue;
        to->series[s] = (stencil_series){
            stencil_host_copy(series->values, series->count < 0 ? 1 : series->count, sizeof(double), "a series"),
            series->count, .first_step = 0};
        if (!to->series[s].values)
            return STENCIL_NO_MEMORY;
    }
    return stencil_sources_copy(&to->points, &from->points);
}

stencil_status stencil_solver_make_scratch(const stencil_solver *solver, const stencil_request *request,
                                           stencil_solver **scratch) {
    stencil_model model = solver->model;
    stencil_solver *created = NULL;
    stencil_status status = STENCIL_OK;
    for (int array = 0; array < model.array_count; array++) {
        stencil_field *field =
            solver->model.arrays[model.arrays[array].transient ? model.arrays[array].owner : array].field;
        model.arrays[array].field = NULL;
        if (field && status == STENCIL_OK)
            status = stencil_field_make_scratch(field, &model.arrays[array].field);
    }
    if (status == STENCIL_OK)
        status = stencil_solver_make(&model, solver->dt, request, &created);
    for (int array = 0; array < model.array_count; array++)
        stencil_field_release(model.arrays[array].field);
    return stencil_solver_finish(created, status == STENCIL_OK ? copy_inputs(created, solver) : status, scratch);
}
