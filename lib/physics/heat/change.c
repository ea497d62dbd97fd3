/* Makes coefficients of heat's inputs, at the start and between steps. */
#include <stdlib.h>

#include "base/error.h"
#include "physics/heat/heat.h"

/* The rates for another dt, from those that the solver has. */
static stencil_status rescale_rates(stencil_change *change, const stencil_solver *solver, double dt) {
    double area = solver->grid->least_spacing * solver->grid->least_spacing;
    stencil_window kept = {.view = {.number = solver->numbers[HEAT_UNIFORM_CAPACITY], .shape = {1, 1, 1}}};
    stencil_coefficient rate = {&kept.view, dt / area, -1, .name = "capacity"};
    if (solver->model.arrays[HEAT_RATE].axes) {
        STENCIL_TRY(stencil_arrays_open(&solver->arrays, HEAT_RATE, 0, &kept));
        rate = (stencil_coefficient){&kept.view, dt / solver->dt, 1, .name = "capacity"};
    }
    return stencil_window_close(&kept, stencil_change_add(change, solver, HEAT_RATE, rate));
}

static stencil_status add_inputs(stencil_change *change, const stencil_solver *solver, const stencil_heat_inputs *in,
                                 double dt) {
    double area = solver->grid->least_spacing * solver->grid->least_spacing;
    for (int array = HEAT_RESISTIVITY; array < HEAT_SURFACE; array++) {
        int input = stencil_heat_array_input(in, &solver->model, solver->grid->ndim, array);
        if (input < 0)
            continue;
        stencil_coefficient values = {&in->windows[input].view, 1, 1, .name = stencil_heat_input_names[input]};
        if (array == HEAT_HEATING || array == HEAT_EXCHANGE || array == HEAT_RATE)
            values.scale = array == HEAT_RATE ? dt / area : area;
        if (input <= HEAT_CAPACITY || input >= HEAT_ALONG_AXES || input == HEAT_HELD || input == HEAT_VOID)
            values.power = input == HEAT_HELD || input == HEAT_VOID ? 0 : -1;
        STENCIL_TRY(stencil_change_add(change, solver, array, values));
    }
    return dt != solver->dt && !in->given[HEAT_CAPACITY] ? rescale_rates(change, solver, dt) : STENCIL_OK;
}

stencil_status stencil_heat_load(stencil_solver *solver, stencil_heat_inputs *in, double dt, stencil_change *change) {
    STENCIL_TRY(stencil_change_end(change, solver, add_inputs(change, solver, in, dt)));
    if (solver->model.surfaces)
        stencil_solver_set_number(solver, HEAT_AREA_RATE,
                                  solver->grid->least_spacing * solver->grid->least_spacing / dt);
    if (in->given[HEAT_CAPACITY])
        solver->numbers[HEAT_UNIFORM_CAPACITY] = in->windows[HEAT_CAPACITY].view.number;
    if (in->given[HEAT_POWER_INPUT]) {
        stencil_series old = solver->series[0];
        solver->series[0] = in->power;
        solver->series[0].first_step = solver->steps;
        in->power = old;
    }
    return STENCIL_OK;
}

/* Refuses what the model has no place for. */
static stencil_status check_new(const stencil_solver *solver, const stencil_array *const *values) {
    const stencil_model *model = &solver->model;
    for (int input = HEAT_VOID; input < model->input_count; input++) {
        int array = input < HEAT_ALONG_AXES ? stencil_heat_input_array(solver->grid->ndim, input) : HEAT_RESISTIVITY_0;
        if (values[input] && !stencil_heat_has(model, array) && (input < HEAT_ALONG_AXES || solver->grid->ndim > 1))
            return stencil_fail(STENCIL_INVALID, "heat can only set %s if it was made with %s",
                                stencil_heat_input_names[input],
                                input < HEAT_ALONG_AXES ? "that" : "a conductivity for each axis");
    }
    if (model->input_count > HEAT_VOID && values[HEAT_VOID] && solver->points.receivers)
        return stencil_fail(STENCIL_INVALID,
                            "the voids cannot change while there are receivers, which lie beside them");
    return STENCIL_OK;
}

stencil_status stencil_heat_set(stencil_solver *solver, const stencil_array *const *values) {
    const stencil_field *field = solver->model.arrays[HEAT_U].field;
    stencil_heat_inputs in = {0};
    double dt = solver->inputs.dt != 0 ? solver->inputs.dt : solver->dt;
    bool own_dt = solver->numbers[HEAT_OWN_DT] != 0 && solver->inputs.dt == 0;
    bool conducts = values[HEAT_DIFFUSIVITY] || values[HEAT_CONDUCTIVITY];
    bool by_axis = values[HEAT_ALONG_AXES] || values[HEAT_ALONG_AXES + 1] || values[HEAT_ALONG_AXES + 2];
    bool weighs = conducts || by_axis || values[HEAT_HELD] || values[HEAT_VOID];
    STENCIL_TRY(stencil_receivers_vote(&solver->points));
    if (values[HEAT_VOID])
        stencil_receivers_drop_released(&solver->points);
    STENCIL_TRY(check_new(solver, values));
    stencil_status status = stencil_heat_open_inputs(field, values, (double[HEAT_INPUTS]){0},
                                                     stencil_heat_has(&solver->model, HEAT_HOLLOW), &in);
    if (status == STENCIL_OK &&
        (weighs || values[HEAT_CAPACITY] || values[HEAT_EXCHANGE_INPUT] || solver->inputs.dt != 0))
        status = stencil_heat_settle_dt(field, &in, solver, solver->numbers, own_dt, &dt);
    if (status == STENCIL_OK)
        status = stencil_heat_load(solver, &in, dt, &(stencil_change){0});
    STENCIL_TRY(stencil_heat_close_inputs(&in, status));
    solver->numbers[HEAT_OWN_DT] = own_dt;
    if (weighs)
        stencil_heat_forget_weights(solver);
    /* Inputs that replace each other are no longer followed. */
    const bool replaced[HEAT_INPUTS] = {conducts || by_axis || values[HEAT_CAPACITY],
                                        conducts || by_axis,
                                        values[HEAT_DIFFUSIVITY],
                                        [HEAT_ALONG_AXES] = conducts,
                                        conducts,
                                        conducts};
    for (int input = 0; input < HEAT_INPUTS; input++)
        if (replaced[input] && !values[input])
            stencil_solver_unfollow(solver, input);
    return STENCIL_OK;
}
