/* Solvers that stand for another, on fields of their own. */
#include <stdlib.h>

#include "adjoint/tape.h"
#include "base/error.h"
#include "base/host.h"

/* An adjoint's field has the same domain and no mirrors. It is periodic where any of the model's is. */
static stencil_status make_plain(const stencil_model *model, stencil_field **made) {
    static double zeros[2];
    const stencil_field *first = model->arrays[0].field;
    stencil_face sides[3][2];
    for (int i = 0; i < 6; i++) {
        const stencil_face *own = &first->sides[i / 2][i % 2];
        stencil_face *side = &sides[i / 2][i % 2];
        *side = (stencil_face){own->kind == STENCIL_ABSORBING ? own->kind : STENCIL_FIXED, own->cells,
                               .pairs = own->pairs ? zeros : NULL, .padded = own->padded};
        for (const stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++)
            side->kind =
                spec->field && spec->field->sides[i / 2][0].kind == STENCIL_PERIODIC ? STENCIL_PERIODIC : side->kind;
    }
    return stencil_field_make_apart(first, stencil_model_real(model), (const stencil_face(*)[2])sides, false, made);
}

stencil_status stencil_replica_plan(const stencil_solver *solver, stencil_model *model, stencil_solver **replica) {
    stencil_request request = solver->asked;
    stencil_status status = STENCIL_OK;
    for (stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++) {
        const stencil_field *own = spec->field;
        spec->field = spec->continued = NULL;
        if (own && status == STENCIL_OK)
            status = spec->like ? make_plain(&solver->model, &spec->field)
                     : spec->transient
                         ? stencil_field_make_scratch(model->arrays[spec->owner].field, &spec->field)
                         : stencil_field_make_apart(own, spec->dtype, own->sides, !spec->derivative, &spec->field);
    }
    request.storage = STENCIL_ANY_STORAGE;
    /* Halos that are computed would lie on the walls of the fields that are not periodic. */
    if (model->arrays[0].like && stencil_model_mixes_boundaries(&solver->model))
        request = (stencil_request){.schedule = STENCIL_POINTWISE};
    if (status == STENCIL_OK)
        status = stencil_solver_make(model, solver->dt, &request, replica);
    for (int array = 0; array < model->array_count; array++)
        stencil_field_release(model->arrays[array].field);
    STENCIL_TRY(status);
    (*replica)->checks.every = 0;
    (*replica)->pace.reads = solver->pace.reads;
    return STENCIL_OK;
}

stencil_status stencil_replica_fill(stencil_solver *replica, const stencil_solver *solver) {
    STENCIL_TRY(stencil_arrays_allocate(&replica->arrays));
    STENCIL_TRY(stencil_solver_copy_inputs(replica, solver));
    replica->points.groups = solver->points.groups;
    for (int array = 0; array < solver->model.array_count; array++) {
        const stencil_field *own = solver->model.arrays[array].field;
        if (own && !solver->model.arrays[array].transient)
            STENCIL_TRY(stencil_store_copy(&replica->model.arrays[array].field->store, (int64_t[3]){0}, &own->store,
                                           stencil_store_domain(&own->store)));
    }
    return STENCIL_OK;
}

static stencil_status copy_kept(const stencil_view *own, stencil_view *copy) {
    int64_t bytes = (int64_t)stencil_dtype_bytes(own->dtype);
    for (int axis = 0; axis < 3; axis++)
        bytes += (own->shape[axis] - 1) * own->stride[axis];
    *copy = *own;
    copy->data = own->data ? stencil_host_copy(own->data, bytes, 1, "the materials") : NULL;
    return copy->data || !own->data ? STENCIL_OK : STENCIL_NO_MEMORY;
}

/* The copy holds them itself. */
static stencil_status copy_receivers(stencil_points *points, const stencil_receivers *group) {
    stencil_receivers *own = NULL;
    for (; group; group = group->next) {
        STENCIL_TRY(stencil_receivers_attach(points, group->positions, group->array, &own));
        own->serial = group->serial;
    }
    return STENCIL_OK;
}

/* A solver that is at step 0 may have been given its past. */
static stencil_status copy_past(stencil_solver *copy, const stencil_solver *solver) {
    for (int array = 0; array < solver->model.array_count; array++)
        for (int level = solver->model.arrays[array].field != NULL;
             level < stencil_model_live_levels(&solver->model, array) && !solver->model.arrays[array].region; level++) {
            stencil_store own = stencil_arrays_level(&solver->arrays, array, level);
            stencil_store target = stencil_arrays_level(&copy->arrays, array, level);
            STENCIL_TRY(stencil_store_copy(&target, (int64_t[3]){0}, &own, stencil_store_domain(&own)));
        }
    copy->started = solver->started;
    return STENCIL_OK;
}

stencil_status stencil_replica_copy(stencil_solver *solver, stencil_solver **copy) {
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    STENCIL_TRY(stencil_arrays_widen_fields(&solver->arrays));
    STENCIL_TRY(stencil_solver_catch_up(solver));
    STENCIL_TRY(stencil_receivers_vote(&solver->points));
    stencil_receivers_drop_released(&solver->points);
    stencil_model *model = stencil_host_copy(&solver->model, 1, sizeof *model, "the solver");
    stencil_status status = model ? stencil_replica_plan(solver, model, copy) : STENCIL_NO_MEMORY;
    free(model);
    STENCIL_TRY(status);
    stencil_solver *own = *copy;
    own->checks.every = solver->checks.every;
    own->inputs.sides_version = solver->inputs.sides_version;
    STENCIL_TRY(stencil_replica_fill(own, solver));
    for (int input = 0; input < STENCIL_MAX_KEPT; input++)
        STENCIL_TRY(copy_kept(&solver->inputs.kept[input], &own->inputs.kept[input]));
    STENCIL_TRY(copy_receivers(&own->points, solver->points.receivers));
    return solver->steps ? stencil_solver_reset(own) : copy_past(own, solver);
}
