/* How slowly a flow can settle: viscosity must carry momentum across the grid, and sound must have crossed it. */
#include <math.h>

#include "physics/fluid/fluid.h"
#include "solver/settling.h"

/* Heat must cross it too. That bounds nothing if materials differ, or if a side resists it. */
static void add_heat(const stencil_solver *solver, const stencil_regime *regime, struct stencil_settling *settling) {
    const stencil_field *temperature = solver->model.arrays[FLUID_TEMPERATURE].field;
    double length = stencil_settling_length(solver);
    double diffusivity = regime->diffusivity / stencil_fluid_units(solver).viscosity;
    settling->steps += diffusivity > 0 ? length * length / 2 / diffusivity : 0;
    settling->sure = diffusivity > 0 && !solver->model.arrays[FLUID_RESISTIVITY].axes;
    for (int i = 0; i < 6; i++)
        settling->sure &= temperature->sides[i / 2][i % 2].kind != STENCIL_ROBIN;
    /* Rounding is judged by the largest value. The velocity's is not dithered, but may be negligible beside that. */
    double speed = fmax(stencil_regime_speed(regime, &(stencil_start){0}), regime->falling);
    settling->dithered = solver->dtype == STENCIL_F32 && fabs(solver->numbers[FLUID_MEAN]) > 16 * speed;
}

stencil_status stencil_fluid_settling(const stencil_solver *solver, struct stencil_settling *settling) {
    stencil_regime regime = stencil_regime_kept(solver);
    double length = stencil_settling_length(solver);
    double unit = stencil_fluid_units(solver).viscosity;
    double crossing = length * sqrt(3);
    double viscous = length * length / 2 / (regime.thinnest / unit);
    /* In gaps of two cells, pressure diffuses instead, and the more slowly the thicker the fluid. */
    double seeping = length * length * 9 * (regime.thickest / unit);
    *settling = (struct stencil_settling){
        .steps = viscous + seeping + 4 * crossing, .sure = true, .swing = crossing / 4, .derived = solver->grid->ndim};
    if (stencil_fluid_is_warm(&solver->model))
        add_heat(solver, &regime, settling);
    return STENCIL_OK;
}
