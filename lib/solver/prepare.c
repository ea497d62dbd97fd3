/* Compiles now what a run would compile later. A CPU's driver finishes a kernel only at its first launch, so each is
 * given some work that changes nothing. */
#include "base/error.h"
#include "base/host.h"
#include "field/cells.h"
#include "field/extent.h"
#include "solver/solver.h"

/* The passes that go by a field's type alone, on one cell of zeros. */
static stencil_status rehearse_passes(stencil_store store, stencil_memory *room, bool searches) {
    stencil_cells cell = stencil_store_domain(&store);
    stencil_cells found;
    stencil_extent extent;
    STENCIL_TRY(store.dtype == STENCIL_F16 ? stencil_store_rescale(&store, 1) : STENCIL_OK);
    STENCIL_TRY(stencil_store_pack(&store, cell, room, 0));
    STENCIL_TRY(stencil_store_rehearse_reductions(&store));
    if (!searches)
        return STENCIL_OK;
    STENCIL_TRY(stencil_extent_begin(stencil_memory_context(room), cell, &extent));
    return stencil_extent_end(&extent, stencil_extent_add(&extent, &store, cell, cell.begin), &found);
}

static stencil_status rehearse_type(const stencil_solver *solver, stencil_dtype dtype) {
    stencil_store store = {.layout = {.size = {1, 1, 1}, .length = 1}, .dtype = dtype};
    stencil_memory *room = NULL;
    stencil_status status = stencil_memory_create(solver->grid->context, sizeof(double), NULL, "a trial", &room);
    if (status == STENCIL_OK)
        status = stencil_memory_create(solver->grid->context, sizeof(double), NULL, "a trial", &store.memory);
    if (status == STENCIL_OK)
        status = rehearse_passes(store, room, stencil_solver_may_skip(solver));
    stencil_memory_release(store.memory);
    stencil_memory_release(room);
    return status;
}

static stencil_status prepare_part(stencil_call *call) { return stencil_solver_prepare(call->handle); }

stencil_status stencil_solver_prepare(stencil_solver *solver) {
    STENCIL_ENTER();
    STENCIL_ON_EACH_PART(solver, prepare_part, .number = 0);
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    const stencil_model *model = &solver->model;
    unsigned types = 1U << solver->dtype;
    stencil_solver_specialise(solver);
    STENCIL_TRY(stencil_solver_ready_values(solver));
    STENCIL_TRY(stencil_arrays_wrap(&solver->arrays, 0, model->stage_count));
    STENCIL_TRY(model->derived ? STENCIL_OK : stencil_batch_rehearse(&solver->points));
    STENCIL_TRY(model->hooks.rehearse ? model->hooks.rehearse(solver) : STENCIL_OK);
    for (const stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++)
        types |= spec->field ? 1U << spec->dtype : 0;
    for (int dtype = 0; types >> dtype; dtype++)
        STENCIL_TRY(types >> dtype & 1 ? rehearse_type(solver, (stencil_dtype)dtype) : STENCIL_OK);
    return stencil_context_finish(solver->grid->context);
}
