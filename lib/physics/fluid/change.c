/* Gives a fluid its inputs, at first and between steps: all of them, or none. */
#include "physics/fluid/fluid.h"

static stencil_status add_coefficients(stencil_change *change, const stencil_solver *solver,
                                       const stencil_fluid_inputs *in) {
    stencil_units units = stencil_fluid_units(solver);
    stencil_view force[3];
    stencil_view buoyancy[3];
    stencil_fluid_list_components(in, FLUID_BODY_FORCE, force);
    stencil_fluid_list_components(in, FLUID_BUOYANCY, buoyancy);
    const struct {
        bool given;
        int array;
        stencil_coefficient values;
    } coefficients[] = {
        {in->given[FLUID_VISCOSITY],
         FLUID_LAG,
         {&in->windows[FLUID_VISCOSITY].view, 3 / units.viscosity, 1, .name = "viscosity"}},
        {in->given[FLUID_SMAGORINSKY],
         FLUID_EDDY,
         {&in->windows[FLUID_SMAGORINSKY].view, 18, 2, .name = "smagorinsky"}},
        {in->pushes[0], FLUID_FORCE, {force, 1 / units.body_force, 1, .name = "body_force", .kept = in->kept[0]}},
        {in->pushes[1], FLUID_LIFT, {buoyancy, 1 / units.acceleration, 1, .name = "buoyancy", .kept = in->kept[1]}}};
    for (size_t i = 0; i < sizeof coefficients / sizeof *coefficients; i++)
        if (coefficients[i].given)
            STENCIL_TRY(stencil_change_add(change, solver, coefficients[i].array, coefficients[i].values));
    bool conducts = in->given[FLUID_DIFFUSIVITY] || in->given[FLUID_CAPACITY];
    return conducts ? stencil_fluid_add_heat(change, solver, &in->copies) : STENCIL_OK;
}

stencil_status stencil_fluid_load(stencil_solver *solver, stencil_fluid_inputs *in, stencil_regime *regime) {
    stencil_fluid_state *own = stencil_fluid_own(solver);
    stencil_change change = {0};
    bool pinched = false;
    bool shapes = in->shapes || !solver->arrays.of[FLUID_KINDS].levels[STENCIL_NOW];
    stencil_status status =
        shapes ? stencil_fluid_add_cells(&change, solver, &in->copies, regime, &pinched) : STENCIL_OK;
    if (status == STENCIL_OK && shapes)
        status = stencil_fluid_add_sides(&change, solver, own->sides, regime);
    STENCIL_TRY(
        stencil_change_end(&change, solver, status == STENCIL_OK ? add_coefficients(&change, solver, in) : status));

    /* Once compiled, the care for pinches stays. */
    int *variant = &solver->model.updates[0].variant;
    solver->program.current &= !pinched || *variant & STENCIL_PINCHES;
    *variant |= pinched ? STENCIL_PINCHES : 0;
    own->contacts.current &= !shapes;
    solver->points.current &= !shapes && !in->starts;
    stencil_fluid_copies_free(&own->copies, &in->copies);
    own->copies = in->copies;
    if (in->given[FLUID_REFERENCE_TEMPERATURE]) {
        own->referred = true;
        own->reference = stencil_view_get(&in->windows[FLUID_REFERENCE_TEMPERATURE].view, (int64_t[3]){0});
        stencil_solver_set_number(solver, FLUID_REFERENCE, own->reference);
    }
    if (in->starts)
        stencil_start_keep(solver, regime, &in->start);
    stencil_regime_keep(solver, regime);
    return STENCIL_OK;
}

/* New obstacles take the place of old ones in a flow that goes on. */
static stencil_status reshape(stencil_solver *solver, stencil_fluid_inputs *in, stencil_regime *regime) {
    STENCIL_TRY(stencil_fluid_need_kernel(solver, FLUID_REFILL));
    STENCIL_TRY(stencil_solver_fill_margins(solver, 1, true));
    stencil_memory *before = stencil_memory_retain(solver->arrays.of[FLUID_KINDS].levels[STENCIL_NOW]);
    stencil_status status = stencil_fluid_load(solver, in, regime);
    if (status == STENCIL_OK)
        status = stencil_fluid_refill(solver, before);
    stencil_memory_release(before);
    return status;
}

static stencil_status apply(stencil_solver *solver, stencil_fluid_inputs *in, stencil_store *room) {
    stencil_regime regime = stencil_regime_kept(solver);
    STENCIL_TRY(stencil_fluid_inputs_measure(solver->model.arrays[FLUID_LINKS].field, in, &regime));
    STENCIL_TRY(stencil_regime_check(solver, &regime, &in->start));
    STENCIL_TRY(in->starts ? stencil_fluid_prepare_start(solver, room) : STENCIL_OK);
    STENCIL_TRY(in->given[FLUID_DISTANCE] ? stencil_fluid_grow_curves(solver) : STENCIL_OK);
    bool shaped = in->copies.given[FLUID_SOLID] || in->copies.given[FLUID_DISTANCE];
    if (!in->starts && (shaped ? in->given[FLUID_SOLID] || in->given[FLUID_DISTANCE] : in->shapes))
        return reshape(solver, in, &regime);
    STENCIL_TRY(stencil_fluid_load(solver, in, &regime));
    return in->starts ? stencil_fluid_start(solver, in, *room) : STENCIL_OK;
}

stencil_status stencil_fluid_set(stencil_solver *solver, const stencil_array *const *values) {
    const stencil_fluid_copies *own = &stencil_fluid_own(solver)->copies;
    stencil_fluid_inputs in = {.copies = *own};
    stencil_store room = {0};
    int components = solver->inputs.catching_up ? 0 : solver->grid->ndim;
    for (int i = 0; i < 2 * solver->grid->ndim && solver->inputs.catching_up; i++)
        in.kept[i % 2] |= (unsigned)!values[FLUID_BODY_FORCE + i % 2 + FLUID_VECTORS * (i / 2)] << i / 2;
    stencil_status status = stencil_fluid_inputs_open(solver->model.arrays[FLUID_LINKS].field,
                                                      stencil_fluid_is_warm(&solver->model), values, &in);
    if (status == STENCIL_OK)
        status = apply(solver, &in, &room);
    stencil_memory_release(room.memory);
    STENCIL_TRY(stencil_fluid_inputs_close(&in, own, status));
    /* The components of a vector that the caller left out are now zero. */
    for (int i = 0; i < 2 * components; i++)
        if (in.pushes[i % 2])
            stencil_solver_unfollow(solver, FLUID_BODY_FORCE + i % 2 + FLUID_VECTORS * (i / 2));
    return STENCIL_OK;
}
