/* The same problem under another plan. */
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "solver/solver.h"

/* A coefficient in two layouts, which differ in their margins and in how much of a region's gap they store. */
typedef struct {
    unsigned periodic;
    const stencil_region *region;
    stencil_store to, from;
} relaying;

/* Both count from the first stored cell. */
static int64_t source_of(const relaying *r, int axis, int64_t at) {
    const stencil_layout *from = &r->from.layout;
    int64_t cell = at - r->to.layout.margin[axis];
    int64_t gap = r->region->gap_begin - r->region->box.begin[axis];
    if (axis == r->region->axis && r->region->gap_end && cell >= gap)
        cell = stencil_max(cell + from->size[axis] - r->to.layout.size[axis], gap);
    cell = r->periodic >> axis & 1 ? stencil_wrap(cell, from->size[axis]) : cell;
    return stencil_clamp(cell + from->margin[axis], 0, from->size[axis] + 2 * from->margin[axis] - 1);
}

static void copy_with_margins(const relaying *r, const stencil_view *to, const stencil_view *from) {
    double values[STENCIL_PIECE];
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(to, at, n));) {
        const int64_t source[] = {source_of(r, 0, at[0]), source_of(r, 1, at[1]), source_of(r, 2, at[2])};
        while (n > 1 && (source[2] + n > from->shape[2] || source_of(r, 2, at[2] + n - 1) != source[2] + n - 1))
            n /= 2;
        stencil_view_load(from, source, n, values);
        stencil_view_store(to, at, n, values);
    }
}

static stencil_status copy_component(const relaying *r) {
    stencil_window source;
    stencil_window target = {0};
    STENCIL_TRY(stencil_window_open(&r->from, 3, stencil_layout_extent(&r->from.layout), STENCIL_READ, &source));
    stencil_status status =
        stencil_window_open(&r->to, 3, stencil_layout_extent(&r->to.layout), STENCIL_REPLACE, &target);
    if (status == STENCIL_OK)
        copy_with_margins(r, &target.view, &source.view);
    return stencil_window_close(&source, stencil_window_close(&target, status));
}

stencil_status stencil_solver_copy_coefficient(stencil_solver *to, const stencil_solver *from, int array) {
    stencil_array_state *state = &to->arrays.of[array];
    stencil_store old = stencil_arrays_level(&from->arrays, array, STENCIL_NOW);
    /* A coefficient is only ever replaced whole, so two solvers can share it. A field is written in place. */
    if (stencil_layout_equal(&state->layout, &old.layout) && !from->model.arrays[array].field) {
        state->levels[STENCIL_NOW] = stencil_memory_retain(old.memory);
        return STENCIL_OK;
    }
    STENCIL_TRY(stencil_memory_create(to->grid->context,
                                      (size_t)(state->layout.length * stencil_model_cell_bytes(&to->model, array)),
                                      NULL, "a coefficient", &state->levels[STENCIL_NOW]));
    unsigned periodic = from->model.arrays[array].field ? stencil_model_wrapped_axes(&from->model, array)
                                                        : stencil_model_periodic_axes(&to->model);
    for (int64_t part = 0; part < stencil_model_parts(&to->model, array); part++)
        STENCIL_TRY(copy_component(&(relaying){periodic, &to->model.regions[to->model.arrays[array].region],
                                               stencil_arrays_component(&to->arrays, array, STENCIL_NOW, part),
                                               stencil_store_component(old, part)}));
    return STENCIL_OK;
}

static stencil_status copy_coefficients(stencil_solver *to, const stencil_solver *from) {
    for (int array = 0; array < from->model.array_count; array++)
        if (to->model.arrays[array].role == STENCIL_COEFFICIENT && !to->model.arrays[array].absent &&
            !to->model.arrays[array].field)
            STENCIL_TRY(stencil_solver_copy_coefficient(to, from, array));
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
        if (spec->transient && spec->field)
            spec->field->store.exponent = from->model.arrays[array].field->store.exponent;
        if (spec->transient)
            continue;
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
    if (own && model->arrays[array].transient)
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

stencil_status stencil_solver_copy_inputs(stencil_solver *to, const stencil_solver *from) {
    STENCIL_TRY(copy_coefficients(to, from));
    memcpy(to->numbers, from->numbers, sizeof to->numbers);
    for (int s = 0; s < STENCIL_MAX_SERIES; s++) {
        const stencil_series *series = &from->series[s];
        to->series[s] = *series;
        if (!series->values)
            continue;
        to->series[s].values =
            stencil_host_copy(series->values, series->count < 0 ? 1 : series->count, sizeof(double), "a series");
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
        bool copy = model.arrays[array].transient && model.arrays[array].field;
        stencil_field *field = solver->model.arrays[copy ? model.arrays[array].owner : array].field;
        model.arrays[array].field = NULL;
        if (field && status == STENCIL_OK)
            status = stencil_field_make_scratch(field, &model.arrays[array].field);
    }
    if (status == STENCIL_OK)
        status = stencil_solver_make(&model, solver->dt, request, &created);
    for (int array = 0; array < model.array_count; array++)
        stencil_field_release(model.arrays[array].field);
    STENCIL_TRY(stencil_solver_finish(
        created, status == STENCIL_OK ? stencil_solver_copy_inputs(created, solver) : status, scratch));
    stencil_solver_rewind(created);
    return STENCIL_OK;
}
