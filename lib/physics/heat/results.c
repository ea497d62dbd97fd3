/* The heat that a body holds, and that which flows. */
#include <inttypes.h>

#include "base/error.h"
#include "base/host.h"
#include "physics/heat/network.h"

typedef struct {
    int task;
    int64_t axis, side;
    const stencil_array *into;
} question;

static stencil_status check_axis(const stencil_grid *grid, int64_t axis) {
    return axis >= 0 && axis < grid->ndim
               ? STENCIL_OK
               : stencil_fail(STENCIL_INVALID, "there is no axis %" PRId64 ": the grid has %d", axis, grid->ndim);
}

static stencil_status find_side(const stencil_solver *solver, const question *asked, int *side) {
    STENCIL_TRY(check_axis(solver->grid, asked->axis));
    if (asked->side != 0 && asked->side != 1)
        return stencil_fail(STENCIL_INVALID, "there is no side %" PRId64 ": the low one is 0, and the high one 1",
                            asked->side);
    *side = 2 * stencil_axis_inner(solver->grid->ndim, (int)asked->axis) + (int)asked->side;
    return STENCIL_OK;
}

static stencil_status sum_part(stencil_call *call) {
    stencil_solver *solver = call->handle;
    const question *asked = call->options;
    stencil_network *network = NULL;
    double found[HEAT_RESULTS];
    int which = asked->into ? -1 : 0;
    STENCIL_TRY(stencil_heat_begin(solver, call->name));
    STENCIL_TRY(asked->task == HEAT_FLOW && !asked->into ? find_side(solver, asked, &which) : STENCIL_OK);
    STENCIL_TRY(stencil_team_compare(solver->grid->team, (uint64_t)which, "the flow that they ask for"));
    STENCIL_TRY(stencil_network_open(solver, false, &network));
    STENCIL_TRY(asked->into ? stencil_network_fill(network, HEAT_CHANGE, asked->into, "the mask") : STENCIL_OK);
    STENCIL_TRY(stencil_network_run(network, asked->task, which, found));
    if (stencil_team_leads())
        *(double *)call->more = found[0] * stencil_network_heat_unit(solver->grid);
    return STENCIL_OK;
}

static stencil_status sum(stencil_solver *solver, const char *name, question asked, double *result) {
    return stencil_team_run(solver->grid->team,
                            (stencil_call){name, sum_part, .handle = solver, &asked, .more = result});
}

stencil_status stencil_heat_get_side_flow(stencil_solver *solver, int64_t axis, int64_t side, double *flow) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(flow);
    return sum(solver, __func__, (question){HEAT_FLOW, axis, side, NULL}, flow);
}

stencil_status stencil_heat_get_flow(stencil_solver *solver, const stencil_array *into, double *flow) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(into);
    STENCIL_REQUIRE(flow);
    return sum(solver, __func__, (question){HEAT_FLOW, .into = into}, flow);
}

stencil_status stencil_heat_get_energy(stencil_solver *solver, double *energy) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(energy);
    return sum(solver, __func__, (question){.task = HEAT_ENERGY}, energy);
}

static stencil_status flux_part(stencil_call *call) {
    stencil_solver *solver = call->handle;
    stencil_field *flux = stencil_team_own(call->more);
    stencil_network *network = NULL;
    stencil_window window;
    STENCIL_TRY(stencil_heat_begin(solver, call->name));
    STENCIL_TRY(check_axis(solver->grid, call->number));
    int axis = stencil_axis_inner(solver->grid->ndim, (int)call->number);
    if (flux == solver->model.arrays[HEAT_U].field || flux->stagger & ~(1U << axis) ||
        stencil_dtype_is_integer(flux->store.dtype))
        return stencil_fail(STENCIL_INVALID, "the flux needs another field of reals, which is "
                                             "staggered along no other axis");
    STENCIL_TRY(stencil_field_check_writable(flux));
    STENCIL_TRY(stencil_network_open(solver, false, &network));
    STENCIL_TRY(stencil_network_run(network, HEAT_FLUX, 2 * axis + (flux->stagger != 0), NULL));
    STENCIL_TRY(
        stencil_network_lend(network, network->vectors[HEAT_CHANGE], network->workers.dtype, STENCIL_READ, &window));
    return stencil_window_close(&window, stencil_field_write_own(flux, &window, "the flux"));
}

stencil_status stencil_heat_get_flux(stencil_solver *solver, int64_t axis, stencil_field *flux) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(flux);
    if (flux->grid != solver->grid)
        return stencil_fail(STENCIL_INVALID, "the field for the flux is on another grid than the solver");
    return stencil_team_run(solver->grid->team,
                            (stencil_call){__func__, flux_part, .handle = solver, NULL, axis, flux});
}
