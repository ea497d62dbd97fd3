#include "physics/rule/varying.h"

#include "base/error.h"
#include "base/options.h"
#include "field/halo.h"

stencil_status stencil_varying_open(const stencil_code *code, const stencil_field *field,
                                    const stencil_array *const *values, stencil_varying *varying) {
    stencil_dtype dtype = stencil_unit_needs(code->unit)->setting.float64 ? STENCIL_F64 : STENCIL_F32;
    for (int p = code->number_count; p < code->parameter_count; p++) {
        stencil_array given;
        const char *name = code->parameters[p];
        varying->given[p] = values[p] != NULL;
        if (!values[p])
            continue;
        STENCIL_TRY(stencil_options_read(values[p], &given, sizeof given, name));
        if (given.field)
            return stencil_fail(STENCIL_INVALID, "the parameter %s is given a field: that must be among the fields",
                                name);
        STENCIL_TRY(
            stencil_halo_open_input(field, values[p], 0, name, STENCIL_FINITE, dtype, NULL, &varying->windows[p]));
    }
    return STENCIL_OK;
}

static int array_of(const stencil_model *model, int parameter) {
    return model->field_arrays[stencil_code_operand(model->code, parameter)];
}

stencil_status stencil_varying_add(const stencil_varying *varying, const stencil_solver *solver,
                                   stencil_change *change) {
    const stencil_code *code = solver->model.code;
    bool widened = stencil_cells_count(solver->model.regions[0].box) >
                   stencil_cells_count(stencil_field_covered(solver->model.arrays[0].field));
    for (int p = code->number_count; p < code->parameter_count; p++) {
        const stencil_view *view = &varying->windows[p].view;
        /* As a profile, it wraps along every axis on which any of the fields does. Layers make them all alike. */
        stencil_coefficient values = {view, 1, 1, code->parameters[p],
                                      .profile = widened ? 0 : stencil_view_axes(view)};
        STENCIL_TRY(varying->given[p] ? stencil_change_add(change, solver, array_of(&solver->model, p), values)
                                      : STENCIL_OK);
    }
    return STENCIL_OK;
}

stencil_status stencil_varying_close(stencil_varying *varying, stencil_status status) {
    for (int p = 0; p < STENCIL_MAX_PARAMETERS; p++)
        status = stencil_window_close(&varying->windows[p], status);
    return status;
}

/* The two solvers' halos may differ, so only the part's own cells are taken. */
static stencil_status open_own(const stencil_solver *from, int parameter, const stencil_field *field,
                               stencil_window *window) {
    stencil_store store = stencil_arrays_level(&from->arrays, array_of(&from->model, parameter), STENCIL_NOW);
    stencil_cells own;
    for (int axis = 0; axis < 3; axis++) {
        own.begin[axis] = from->model.halo[axis][0] + stencil_face_layer(&from->model.arrays[0].field->faces[axis][0]);
        own.end[axis] = own.begin[axis] + from->grid->shape[axis];
    }
    STENCIL_TRY(stencil_window_open(&store, from->grid->ndim, own, STENCIL_READ, window));
    return stencil_halo_surround_input(field, from->model.code->parameters[parameter], window);
}

stencil_status stencil_varying_copy(stencil_solver *to, const stencil_solver *from) {
    stencil_varying varying = {0};
    stencil_change change = {0};
    stencil_status status = STENCIL_OK;
    for (int p = to->model.code->number_count; p < to->model.code->parameter_count && status == STENCIL_OK; p++) {
        varying.given[p] = true;
        status = open_own(from, p, to->model.arrays[0].field, &varying.windows[p]);
    }
    if (status == STENCIL_OK)
        status = stencil_varying_add(&varying, to, &change);
    return stencil_change_end(&change, to, stencil_varying_close(&varying, status));
}
