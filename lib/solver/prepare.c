/* Compiles now what a run would compile later. A CPU's driver finishes a kernel only at its first launch, so each is
 * given some work that changes nothing. */
#include "base/error.h"
#include "base/host.h"
#include "field/cells.h"
#include "field/extent.h"
#include "solver/solver.h"

/* The passes that go by an array's type alone, on one cell of zeros. */
static stencil_status rehearse_type(stencil_solver *solver, stencil_dtype dtype, stencil_memory *const zeros[2]) {
    stencil_store store = {zeros[0], {.size = {1, 1, 1}, .length = 1}, .dtype = dtype};
    stencil_cells cell = stencil_store_domain(&store);
    stencil_cells found;
    stencil_extent extent;
    STENCIL_TRY(dtype == STENCIL_F16 ? stencil_store_rescale(&store, 1) : STENCIL_OK);
    STENCIL_TRY(stencil_ghosts_rehearse(&solver->arrays.ghosts, &store, solver->dtype));
    STENCIL_TRY(stencil_store_pack(&store, cell, zeros[1], 0));
    STENCIL_TRY(stencil_store_rehearse_reductions(&store));
    if (!stencil_solver_may_skip(solver))
        return STENCIL_OK;
    STENCIL_TRY(stencil_extent_begin(solver->grid->context, cell, &extent));
    return stencil_extent_end(&extent, stencil_extent_add(&extent, &store, cell, cell.begin), &found);
}

static stencil_status rehearse(stencil_solver *solver, stencil_memory *const zeros[2]) {
    const stencil_model *model = &solver->model;
    unsigned types = 1U << solver->dtype;
    STENCIL_TRY(stencil_launch_rehearse(stencil_solver_launcher(solver), zeros[0]));
    STENCIL_TRY(model->derived && !model->readings ? STENCIL_OK : stencil_batch_rehearse(&solver->points));
    STENCIL_TRY(model->hooks.rehearse ? model->hooks.rehearse(solver) : STENCIL_OK);
    for (const stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++)
        types |= spec->field ? 1U << spec->dtype : 0;
    for (int dtype = 0; types >> dtype; dtype++)
        STENCIL_TRY(types >> dtype & 1 ? rehearse_type(solver, (stencil_dtype)dtype, zeros) : STENCIL_OK);
    return stencil_context_finish(solver->grid->context);
}

static stencil_status prepare_part(stencil_call *call) { return stencil_solver_prepare(call->handle); }

stencil_status stencil_solver_prepare(stencil_solver *solver) {
    STENCIL_ENTER();
    STENCIL_ON_EACH_PART(solver, prepare_part, .number = 0);
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    stencil_memory *zeros[2] = {0};
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    STENCIL_TRY(stencil_arrays_house_fields(&solver->arrays));
    STENCIL_TRY(stencil_solver_take_sides(solver));
    stencil_solver_specialise(solver);
    stencil_status status = stencil_solver_compile(solver);
    for (int n = 0; n < 2 && status == STENCIL_OK; n++)
        status = stencil_memory_create(solver->grid->context, sizeof(stencil_geometry), NULL, "a trial", &zeros[n]);
    if (status == STENCIL_OK)
        status = rehearse(solver, zeros);
    stencil_memory_release(zeros[0]);
    stencil_memory_release(zeros[1]);
    return status;
}
