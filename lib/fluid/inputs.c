/* A fluid's inputs over the grid, which the constructor and stencil_solver_set share. */
#include <math.h>

#include "field/halo.h"
#include "fluid/fluid.h"

const char *const stencil_fluid_input_names[] = {"viscosity", "smagorinsky", "pressure",  "velocity0",  "body_force0",
                                                 "velocity1", "body_force1", "velocity2", "body_force2"};

static void list_components(const stencil_fluid_inputs *in, int first, stencil_view views[3]) {
    for (int outer = 0; outer < 3; outer++)
        views[outer] = in->windows[first + 2 * outer].view;
}

static stencil_status measure(const stencil_grid *grid, const stencil_fluid_inputs *in, stencil_regime *regime) {
    stencil_view velocity[3];
    double eddy = 0;
    list_components(in, FLUID_VELOCITY, velocity);
    STENCIL_TRY(stencil_regime_measure(grid, velocity, grid->ndim, NULL, &regime->speed));
    STENCIL_TRY(stencil_regime_measure(grid, &in->windows[FLUID_PRESSURE].view, 1, NULL, &regime->pressure));
    STENCIL_TRY(stencil_regime_measure(grid, &in->windows[FLUID_SMAGORINSKY].view, 1, NULL, &eddy));
    regime->modelled = in->given[FLUID_SMAGORINSKY] ? eddy > 0 : regime->modelled;
    if (!in->given[FLUID_VISCOSITY])
        return STENCIL_OK;
    regime->thinnest = INFINITY;
    regime->thickest = 0;
    return stencil_regime_measure(grid, &in->windows[FLUID_VISCOSITY].view, 1, &regime->thinnest, &regime->thickest);
}

stencil_status stencil_fluid_inputs_open(const stencil_field *field, const stencil_array *const *arrays,
                                         stencil_regime *regime, stencil_fluid_inputs *in) {
    int count = stencil_fluid_input_count(field->grid->ndim);
    uint64_t given = 0;
    for (int i = 0; i < count; i++) {
        bool force = i >= FLUID_BODY_FORCE && (i - FLUID_BODY_FORCE) % 2 == 0;
        in->given[i] = arrays[i] != NULL;
        in->pushes |= in->given[i] && force;
        in->starts |= in->given[i] && !force && i >= FLUID_PRESSURE;
        given = 2 * given + in->given[i];
    }
    STENCIL_TRY(stencil_team_compare(field->grid->team, given, "which inputs they give"));
    for (int i = 0; i < count; i++) {
        stencil_range range = i == FLUID_SMAGORINSKY              ? STENCIL_NOT_NEGATIVE
                              : i == FLUID_VISCOSITY && arrays[i] ? STENCIL_POSITIVE
                                                                  : STENCIL_FINITE;
        STENCIL_TRY(stencil_halo_open_input(field, arrays[i], 0, stencil_fluid_input_names[i], range,
                                            stencil_dtype_real(field->store.dtype), NULL, &in->windows[i]));
    }
    return measure(field->grid, in, regime);
}

stencil_status stencil_fluid_inputs_close(stencil_fluid_inputs *in, stencil_status status) {
    for (int i = 0; i < FLUID_INPUTS; i++)
        status = stencil_window_close(&in->windows[i], status);
    return status;
}

stencil_status stencil_fluid_inputs_load(stencil_solver *solver, const stencil_fluid_inputs *in,
                                         const stencil_regime *regime) {
    stencil_units units = stencil_fluid_units(solver);
    stencil_view force[3];
    list_components(in, FLUID_BODY_FORCE, force);
    const struct {
        bool given;
        int array;
        stencil_coefficient values;
    } coefficients[] = {{in->given[FLUID_VISCOSITY],
                         FLUID_LAG,
                         {&in->windows[FLUID_VISCOSITY].view, 3 / units.viscosity, 1, .name = "viscosity"}},
                        {in->given[FLUID_SMAGORINSKY],
                         FLUID_EDDY,
                         {&in->windows[FLUID_SMAGORINSKY].view, 18, 2, .name = "smagorinsky"}},
                        {in->pushes, FLUID_FORCE, {force, 1 / units.body_force, 1, .name = "body_force"}}};
    stencil_change change = {0};
    stencil_status status = STENCIL_OK;
    for (size_t i = 0; i < sizeof coefficients / sizeof *coefficients && status == STENCIL_OK; i++)
        if (coefficients[i].given)
            status = stencil_change_add(&change, solver, coefficients[i].array, coefficients[i].values);
    STENCIL_TRY(stencil_change_end(&change, solver, status));
    solver->numbers[FLUID_THINNEST] = regime->thinnest;
    solver->numbers[FLUID_THICKEST] = regime->thickest;
    solver->numbers[FLUID_MODELLED] = regime->modelled;
    return STENCIL_OK;
}
