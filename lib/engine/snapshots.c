/* Snapshots. The device packs a box into a buffer of its own and steps on, while a second queue brings that buffer to
 * pinned memory. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "base/options.h"
#include "engine/solver.h"
#include "field/cells.h"

struct stencil_snapshots {
    stencil_solver *solver;
    int array;
    stencil_cells box;
    int64_t every;
    int64_t leg;   /* The steps that are not yet enqueued, up to the next snapshot or the end. */
    int64_t later; /* The steps after those. */
    bool due;      /* Whether a snapshot follows the leg. */
    bool ahead;    /* Whether the last call left steps running. */
    bool open;     /* Whether it keeps others from changing the solver. */
    stencil_memory *packed;
    stencil_channel *channel;
};

static void begin_leg(stencil_snapshots *run) {
    run->due = run->later >= run->every;
    run->leg = stencil_min(run->later, run->every);
    run->later -= run->leg;
}

static void set_open(stencil_snapshots *run, bool open) {
    const stencil_model *model = &run->solver->model;
    for (int array = 0; array < model->array_count && open != run->open; array++)
        if (model->arrays[array].field)
            model->arrays[array].field->recording = open;
    run->open = open;
}

static stencil_status set_up(stencil_snapshots *run, const stencil_snapshot_options *options) {
    stencil_solver *solver = run->solver;
    if (options->every < 0)
        return stencil_fail(STENCIL_INVALID, "a snapshot every %" PRId64 " steps: the count must be positive",
                            options->every);
    STENCIL_TRY(stencil_model_find_field(&solver->model, options->field, "the snapshots", &run->array));
    STENCIL_TRY(stencil_field_locate(solver->model.arrays[run->array].field, options->box, &run->box));
    /* Traces get room a leg at a time, since the caller may drain them. */
    STENCIL_TRY(stencil_solver_admit(solver, stencil_min(options->steps, stencil_max(options->every, 1))));
    size_t bytes = stencil_dtype_bytes(solver->dtype);
    for (int axis = 0; axis < 3; axis++)
        bytes *= (size_t)(run->box.end[axis] - run->box.begin[axis]);
    run->every = stencil_max(options->every, 1);
    run->later = options->steps;
    begin_leg(run);
    STENCIL_TRY(stencil_memory_create(solver->grid->context, bytes, NULL, "a snapshot", &run->packed));
    return stencil_channel_create(solver->grid->context, bytes, true, &run->channel);
}

stencil_status stencil_snapshots_create(stencil_solver *solver, const stencil_snapshot_options *options,
                                        stencil_snapshots **snapshots) {
    stencil_snapshot_options given;
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    STENCIL_REQUIRE(options);
    STENCIL_REQUIRE(snapshots);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_snapshot_options"));
    stencil_snapshots *created = stencil_host_allocate(1, sizeof *created, "snapshots");
    if (!created)
        return STENCIL_NO_MEMORY;
    stencil_references_add(&solver->references);
    created->solver = solver;
    set_open(created, true);
    stencil_status status = set_up(created, &given);
    if (status == STENCIL_OK)
        *snapshots = created;
    else
        stencil_snapshots_release(created);
    return status;
}

void stencil_snapshots_release(stencil_snapshots *snapshots) {
    if (!snapshots)
        return;
    stencil_context_drain(snapshots->solver->grid->context);
    set_open(snapshots, false);
    stencil_channel_release(snapshots->channel);
    stencil_memory_release(snapshots->packed);
    stencil_solver_release(snapshots->solver);
    free(snapshots);
}

/* The steps towards the next snapshot are enqueued before this one is waited for. */
static stencil_status take(stencil_snapshots *run, const void **values) {
    stencil_solver *solver = run->solver;
    STENCIL_TRY(stencil_solver_admit(solver, stencil_min(run->later, run->every)));
    STENCIL_TRY(stencil_store_pack(&solver->model.arrays[run->array].field->store, run->box, run->packed));
    STENCIL_TRY(stencil_channel_start(run->channel, run->packed, false));
    begin_leg(run);
    STENCIL_TRY(stencil_solver_run_ahead(solver, &run->leg));
    return stencil_channel_wait(run->channel, values);
}

stencil_status stencil_snapshots_advance(stencil_snapshots *snapshots, stencil_snapshot *snapshot) {
    STENCIL_REQUIRE(snapshots);
    STENCIL_REQUIRE(snapshot);
    stencil_solver *solver = snapshots->solver;
    stencil_snapshot filled = {.dtype = solver->dtype};
    STENCIL_TRY(stencil_options_write(snapshot, &filled, sizeof filled, "stencil_snapshot"));
    /* Steps that ran ahead are waited for in a call of their own, which keeps each call short. */
    if (snapshots->ahead)
        STENCIL_TRY(stencil_solver_settle(solver));
    else
        STENCIL_TRY(stencil_solver_take_batch(solver, &snapshots->leg));
    filled.step = solver->steps;
    filled.time = (double)solver->steps * solver->dt;
    filled.remaining = snapshots->leg + snapshots->later;
    snapshots->ahead = snapshots->leg == 0 && snapshots->due;
    if (snapshots->ahead)
        STENCIL_TRY(take(snapshots, &filled.values));
    set_open(snapshots, filled.remaining > 0);
    for (int outer = 0; outer < solver->grid->ndim; outer++) {
        int axis = stencil_axis_inner(solver->grid->ndim, outer);
        filled.shape[outer] = snapshots->box.end[axis] - snapshots->box.begin[axis];
    }
    return stencil_options_write(snapshot, &filled, sizeof filled, "stencil_snapshot");
}

static stencil_status deliver(stencil_snapshots *run, stencil_snapshot_callback callback, void *user) {
    stencil_snapshot snapshot = {.size = sizeof snapshot};
    do {
        STENCIL_TRY(stencil_snapshots_advance(run, &snapshot));
        if (snapshot.values && !callback(user, &snapshot) && snapshot.remaining > 0)
            return stencil_fail(STENCIL_CANCELLED,
                                "cancelled at the snapshot of step %" PRId64 ", with the solver at step %" PRId64,
                                snapshot.step, run->solver->steps);
    } while (snapshot.remaining > 0);
    return STENCIL_OK;
}

stencil_status stencil_solver_record(stencil_solver *solver, const stencil_snapshot_options *options,
                                     stencil_snapshot_callback callback, void *user) {
    stencil_snapshots *run = NULL;
    STENCIL_REQUIRE(callback);
    STENCIL_TRY(stencil_snapshots_create(solver, options, &run));
    stencil_status status = deliver(run, callback, user);
    stencil_snapshots_release(run);
    return status;
}
