/* A fluid's part in saving and loading checkpoints. */
#include <inttypes.h>

#include "physics/fluid/fluid.h"

void stencil_fluid_add_set_up(const stencil_solver *solver, stencil_text *text, int version) {
    stencil_regime regime = stencil_regime_kept(solver);
    int ndim = solver->grid->ndim;
    stencil_text_add(text, "density %.17g\nsides:", regime.density);
    for (int i = 0; i < 2 * ndim; i++)
        stencil_text_add(text, " %s",
                         stencil_face_kind_name(regime.sides[2 * stencil_axis_inner(ndim, i / 2) + i % 2].kind));
    stencil_text_add(text, "\n");
    if (version > 1)
        stencil_text_add(text, "obstacles %016" PRIx64 "\n", regime.obstacles);
}

/* A coefficient is `scale` times its input, and was `ratio` times less. An input that was a number for each component
 * is in `numbers`, so that it gets the bits that it would have had from the first. */
static stencil_status rescale(stencil_change *change, const stencil_solver *solver, int array, const double *numbers,
                              double scale, double ratio) {
    const stencil_array_spec *spec = &solver->model.arrays[array];
    stencil_window old[3] = {0};
    stencil_view views[3] = {0};
    stencil_status status = STENCIL_OK;
    for (int64_t part = 0; part < stencil_model_parts(&solver->model, array) && status == STENCIL_OK; part++) {
        status = spec->axes ? stencil_arrays_open(&solver->arrays, array, part, &old[part]) : STENCIL_OK;
        views[part] = spec->axes ? old[part].view : (stencil_view){.number = numbers[part], .shape = {1, 1, 1}};
    }
    if (status == STENCIL_OK && !spec->absent)
        status = stencil_change_add(change, solver, array,
                                    (stencil_coefficient){views, spec->axes ? ratio : scale, 1, .name = spec->name});
    for (int part = 0; part < 3; part++)
        status = stencil_window_close(&old[part], status);
    return status;
}

stencil_status stencil_fluid_retime(stencil_solver *solver, double dt) {
    stencil_regime regime = stencil_regime_kept(solver);
    stencil_change change = {0};
    double own = solver->dt;
    if (stencil_regime_settle(&regime, &(stencil_start){0}, solver->grid->least_spacing, &dt) != STENCIL_OK)
        return stencil_fail(STENCIL_INVALID, "the checkpoint's dt does not suit this fluid: %s",
                            stencil_phrase_format("%s", stencil_last_error()).text);
    solver->dt = dt;
    stencil_units units = stencil_fluid_units(solver);
    double ratio = dt / own;
    stencil_status status = rescale(&change, solver, FLUID_LAG, &regime.thinnest, 3 / units.viscosity, ratio);
    if (status == STENCIL_OK)
        status = rescale(&change, solver, FLUID_FORCE, regime.vectors[0], 1 / units.body_force, ratio * ratio);
    if (status == STENCIL_OK && stencil_fluid_is_warm(&solver->model))
        status = rescale(&change, solver, FLUID_LIFT, regime.vectors[1], 1 / units.acceleration, ratio * ratio);
    if (status == STENCIL_OK && stencil_fluid_is_warm(&solver->model))
        status = stencil_fluid_add_heat(&change, solver, &stencil_fluid_own(solver)->copies);
    status = stencil_change_end(&change, solver, status);
    solver->dt = status == STENCIL_OK ? dt : own;
    STENCIL_TRY(status);
    stencil_regime_keep(solver, &regime);
    for (int number = FLUID_STARTED; number < FLUID_LEVEL; number++)
        stencil_solver_set_number(solver, number, solver->numbers[number] * ratio);
    return STENCIL_OK;
}

/* In version 1, the links hold the whole pressure. */
stencil_status stencil_fluid_migrate(stencil_solver *solver, int version) {
    stencil_regime regime = stencil_regime_kept(solver);
    stencil_regime_keep(solver, &regime);
    if (stencil_fluid_own(solver)->referred)
        stencil_solver_set_number(solver, FLUID_REFERENCE, stencil_fluid_own(solver)->reference);
    /* The receivers' weights hold the units and the level. */
    solver->points.current = false;
    double level = stencil_fluid_level(solver);
    return version > 1 || level == 0 ? STENCIL_OK : stencil_fluid_lower(solver, level);
}
