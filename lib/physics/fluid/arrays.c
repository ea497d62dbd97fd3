/* A fluid's arrays and updates, as it starts and as it gains curved walls or receivers. */
#include <stdlib.h>

#include "base/host.h"
#include "kernel_files.h"
#include "physics/fluid/fluid.h"

/* The fluid's update and the receivers' have the same arrays. */
static void add_bound(stencil_model *model, const char *name, stencil_array_spec spec) {
    int array = stencil_model_add_array(model, spec);
    for (stencil_update *update = model->updates; update < model->updates + model->update_count; update++) {
        int count = 0;
        while (update->bindings[count].name)
            count++;
        if (update->stage <= 0)
            update->bindings[count] = (stencil_binding){name, array};
    }
}

static unsigned vector_axes(const stencil_fluid_inputs *in, int first) {
    stencil_view views[3];
    stencil_fluid_list_components(in, first, views);
    return stencil_view_axes(&views[0]) | stencil_view_axes(&views[1]) | stencil_view_axes(&views[2]);
}

static void describe_flow(stencil_model *model, const stencil_fluid_inputs *in, const stencil_regime *regime) {
    static const char *const sides[] = {"low_0", "high_0", "low_1", "high_1", "low_2", "high_2"};
    int ndim = model->grid->ndim;
    stencil_update update = {&stencil_file_fluid, .number = FLUID_REFERENCE, .bindings = {{"f", FLUID_LINKS}},
                             .guard = FLUID_KINDS, .rare_guard = STENCIL_CELL_OUTFLOW};
    for (int i = 0; i < 6; i++) {
        stencil_boundary_kind kind = regime->sides[i].kind;
        update.variant |= (kind == STENCIL_OUTFLOW) << i | (kind == STENCIL_SLIP) << (STENCIL_SLIPS + i) |
                          (kind == STENCIL_INFLOW ? STENCIL_FED : 0);
    }
    update.rare_sides = (unsigned)update.variant & STENCIL_OUTFLOWS;
    stencil_model_add_update(model, update);
    add_bound(model, "kind",
              (stencil_array_spec){.name = "the kind of cell", .dtype = STENCIL_U8, .axes = STENCIL_ALL_AXES});
    add_bound(model, "lag",
              (stencil_array_spec){.name = "3 viscosity dt / h^2",
                                   .axes = stencil_view_axes(&in->windows[FLUID_VISCOSITY].view)});
    add_bound(model, "eddy",
              (stencil_array_spec){.name = "18 smagorinsky^2",
                                   .axes = stencil_view_axes(&in->windows[FLUID_SMAGORINSKY].view),
                                   .absent = !in->given[FLUID_SMAGORINSKY]});
    add_bound(model, "force",
              (stencil_array_spec){.name = "body_force dt^2 / (density h)",
                                   .components = ndim,
                                   .axes = vector_axes(in, FLUID_BODY_FORCE),
                                   .absent = !in->pushes[0]});
    for (int i = 0; i < 6; i++)
        add_bound(model, sides[i], (stencil_array_spec){.name = "what a side adds", .components = 2 * ndim - 1});
}

static void describe_heat(stencil_model *model, const stencil_fluid_inputs *in, const stencil_regime *regime,
                          stencil_field *temperature) {
    int ndim = model->grid->ndim;
    unsigned capacity = stencil_view_axes(&in->copies.of[FLUID_CAPACITY]);
    add_bound(model, "temperature",
              (stencil_array_spec){STENCIL_VARIABLE, temperature, "temperature", FLUID_TEMPERATURE, .shallow = true});
    add_bound(model, "flux",
              (stencil_array_spec){STENCIL_VARIABLE, .name = "the flow through the cells' faces",
                                   .components = 2 * ndim, .transient = true});
    stencil_model_add_array(model, (stencil_array_spec){.name = "dt / (capacity h^2)", .axes = capacity});
    stencil_model_add_array(
        model, (stencil_array_spec){.name = "1 / (capacity diffusivity)",
                                    .axes = capacity | stencil_view_axes(&in->copies.of[FLUID_DIFFUSIVITY])});
    add_bound(model, "buoyancy",
              (stencil_array_spec){.name = "buoyancy dt^2 / h",
                                   .components = ndim,
                                   .axes = vector_axes(in, FLUID_BUOYANCY),
                                   .absent = !in->pushes[1]});
    stencil_model_add_update(model, (stencil_update){&stencil_file_fluid_heat, 1, .number = FLUID_MEAN,
                                                     .bindings = {{"temperature", FLUID_TEMPERATURE},
                                                                  {"flux", FLUID_FLUX},
                                                                  {"rate", FLUID_RATE},
                                                                  {"resistivity", FLUID_RESISTIVITY}},
                                                     .variant = stencil_fluid_is_sealed(temperature, regime),
                                                     .head = &stencil_file_heat_dither});
}

static void describe_curves(stencil_model *model) {
    model->updates[0].scarce_guard = STENCIL_CELL_CURVED;
    add_bound(model, "distance",
              (stencil_array_spec){.name = "distance / h", .scarce = true, .axes = STENCIL_ALL_AXES, .absent = true});
    add_bound(model, "slack",
              (stencil_array_spec){STENCIL_VARIABLE, .name = "the curved walls' slack", .scarce = true});
}

/* The coefficients' loading settles along which axes they vary. Until then, that only serves the plan. */
void stencil_fluid_describe_steps(stencil_model *model, const stencil_fluid_inputs *in, const stencil_regime *regime,
                                  stencil_field *temperature) {
    describe_flow(model, in, regime);
    if (temperature)
        describe_heat(model, in, regime, temperature);
    if (in->given[FLUID_DISTANCE])
        describe_curves(model);
}

static void describe_readings(stencil_model *model) {
    stencil_update update = model->updates[0];
    update.file = &stencil_file_fluid_probe;
    update.stage = STENCIL_STAGE_RECEIVERS;
    stencil_model_add_update(model, update);
    model->readings = STENCIL_READ_BLOWS + stencil_links(model->grid->ndim) - 1;
}

static stencil_status grow(stencil_solver *solver, void (*describe)(stencil_model *model)) {
    stencil_model *before = stencil_host_copy(&solver->model, 1, sizeof *before, "the solver");
    if (!before)
        return STENCIL_NO_MEMORY;
    describe(&solver->model);
    stencil_status status = stencil_solver_grow(solver, before);
    free(before);
    return status;
}

stencil_status stencil_fluid_grow_curves(stencil_solver *solver) {
    return stencil_fluid_curves(&solver->model) ? STENCIL_OK : grow(solver, describe_curves);
}

stencil_status stencil_fluid_grow_readings(stencil_solver *solver) {
    return solver->model.readings ? STENCIL_OK : grow(solver, describe_readings);
}
