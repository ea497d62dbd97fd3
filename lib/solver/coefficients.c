/* Loads a model's coefficients and series. */
#include <float.h>
#include <limits.h>
#include <math.h>

#include "base/error.h"
#include "base/integers.h"
#include "field/input.h"
#include "solver/solver.h"

/* Refuses a value whose result would be infinite in `dtype`, as happens in extreme units. */
static stencil_status transform(const stencil_coefficient *coefficient, stencil_dtype dtype, int64_t count,
                                double *values) {
    double largest = dtype == STENCIL_F32 ? FLT_MAX : DBL_MAX;
    for (int64_t i = 0; i < count; i++) {
        double value = values[i];
        if (coefficient->power == 0)
            values[i] = value != 0;
        else if (coefficient->power == -1)
            /* Minus zero must not give minus infinity, which would cancel a neighbour's plus infinity. */
            values[i] = value == 0 ? INFINITY : coefficient->scale / value;
        else
            values[i] = coefficient->scale * (coefficient->power == 2 ? value * value : value);
        if (value != 0 && !isinf(value) && !(fabs(values[i]) <= largest))
            return stencil_fail(STENCIL_INVALID, "%s holds %g, which is beyond the range of %s here: use other units%s",
                                coefficient->name, value, stencil_dtype_name(dtype),
                                dtype == STENCIL_F32 ? " or float64" : "");
    }
    return STENCIL_OK;
}

/* The element of the coefficient's view that a coordinate of the domain takes. */
static int64_t source_index(const stencil_model *model, const stencil_coefficient *coefficient, int axis,
                            int64_t coordinate) {
    if (!coefficient->profile)
        return stencil_field_nearest(model->arrays[0].field, axis, coordinate);
    int64_t cells = coefficient->view->shape[axis];
    int64_t rim = coefficient->rimmed && cells > 1;
    return stencil_model_periodic_axes(model) >> axis & 1 ? stencil_wrap(coordinate, cells - 2 * rim) + rim
                                                          : stencil_clamp(coordinate + rim, 0, cells - 1);
}

/* `target` is every stored cell, from `corner` on. */
static stencil_status fill(const stencil_model *model, const stencil_coefficient *coefficient,
                           const stencil_view *target, const int64_t corner[3]) {
    int64_t first =
        coefficient->profile ? -coefficient->rimmed : stencil_field_covered(model->arrays[0].field).begin[2];
    double values[STENCIL_PIECE];
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(target, at, n));) {
        int64_t from[3];
        for (int axis = 0; axis < 3; axis++)
            from[axis] = source_index(model, coefficient, axis, corner[axis] + at[axis]);
        /* Beyond the view's ends, neighbouring cells need not take neighbouring elements. */
        bool inside = from[2] == corner[2] + at[2] - first;
        if (coefficient->view->data) // NOLINT(clang-analyzer-core.NullDereference): only a computed one has no view.
            n = inside ? stencil_min(n, coefficient->view->shape[2] - from[2]) : 1;
        stencil_view_load(coefficient->view, from, n, values);
        STENCIL_TRY(transform(coefficient, target->dtype, n, values));
        stencil_view_store(target, at, n, values);
    }
    return STENCIL_OK;
}

static stencil_status compute(const stencil_coefficient *coefficient, const stencil_view *target,
                              const int64_t corner[3]) {
    double values[STENCIL_PIECE];
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(target, at, n));) {
        coefficient->compute(coefficient->context, (int64_t[]){corner[0] + at[0], corner[1] + at[1], corner[2] + at[2]},
                             n, values);
        STENCIL_TRY(transform(coefficient, target->dtype, n, values));
        stencil_view_store(target, at, n, values);
    }
    return STENCIL_OK;
}

static stencil_status store_part(const stencil_solver *solver, const stencil_coefficient *values,
                                 stencil_store *store) {
    stencil_cells extent = stencil_layout_extent(&store->layout);
    stencil_window target;
    STENCIL_TRY(stencil_window_open(store, solver->grid->ndim, extent, STENCIL_REPLACE, &target));
    return stencil_window_close(&target, values->compute ? compute(values, &target.view, extent.begin)
                                                         : fill(&solver->model, values, &target.view, extent.begin));
}

stencil_status stencil_change_add(stencil_change *change, const stencil_solver *solver, int array,
                                  stencil_coefficient coefficient) {
    const stencil_array_spec *spec = &solver->model.arrays[array];
    stencil_array_state *state = &change->arrays[array];
    unsigned varying = 0;
    for (int64_t part = 0; coefficient.view && part < stencil_model_parts(&solver->model, array); part++)
        varying |= stencil_view_axes(&coefficient.view[part]);
    change->axes[array] = coefficient.profile ? coefficient.profile : varying;
    STENCIL_TRY(stencil_arrays_lay_out(&solver->arrays, array, change->axes[array], &state->layout));
    size_t bytes = (size_t)(state->layout.length * stencil_model_cell_bytes(&solver->model, array));
    STENCIL_TRY(
        stencil_memory_create(solver->grid->context, bytes, NULL, "a coefficient", &state->levels[STENCIL_NOW]));

    stencil_store store = {state->levels[STENCIL_NOW], state->layout, spec->dtype, 0};
    for (int64_t part = 0; part < stencil_model_parts(&solver->model, array); part++) {
        stencil_store own = stencil_store_component(store, part);
        stencil_window old = {0};
        bool kept = part < CHAR_BIT * (int64_t)sizeof coefficient.kept && coefficient.kept >> part & 1;
        STENCIL_TRY(kept ? stencil_arrays_open(&solver->arrays, array, part, &old) : STENCIL_OK);
        stencil_coefficient values = kept ? (stencil_coefficient){&old.view, 1, 1, .name = spec->name} : coefficient;
        values.view = kept || !values.view ? values.view : values.view + part;
        STENCIL_TRY(stencil_window_close(&old, store_part(solver, &values, &own)));
    }
    return STENCIL_OK;
}

stencil_status stencil_change_end(stencil_change *change, stencil_solver *solver, stencil_status status) {
    status = stencil_team_agree(solver->grid->team, status);
    for (int array = 0; array < solver->model.array_count; array++) {
        stencil_array_spec *spec = &solver->model.arrays[array];
        stencil_memory *unwanted = change->arrays[array].levels[STENCIL_NOW];
        if (unwanted && status == STENCIL_OK) {
            unwanted = solver->arrays.of[array].levels[STENCIL_NOW];
            solver->arrays.of[array] = change->arrays[array];
            solver->program.current &= !spec->absent && spec->axes == change->axes[array];
            solver->points.current &= !stencil_solver_is_half(solver); /* They bound its scale. */
            stencil_solver_forget_quiet(solver);
            spec->absent = false;
            spec->axes = change->axes[array];
        }
        stencil_memory_release(unwanted);
    }
    return status;
}

stencil_status stencil_series_read(const stencil_array *array, const char *name, stencil_dtype dtype,
                                   stencil_series *series) {
    int64_t length = 0;
    stencil_view copy;
    STENCIL_TRY(stencil_input_length(array, name, &length));
    STENCIL_TRY(stencil_input_copy(array, 0, name, 1, (int64_t[]){1, 1, length < 0 ? 1 : length}, dtype, false, &copy));
    *series = (stencil_series){.values = (double *)copy.data, .count = length};
    return STENCIL_OK;
}
