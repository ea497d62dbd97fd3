/* How slowly a flow can settle: viscosity must carry momentum across the grid, and sound must have crossed it. */
#include <math.h>

#include "physics/fluid/fluid.h"
#include "solver/settling.h"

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
    return STENCIL_OK;
}
