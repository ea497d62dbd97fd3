/* Snapshots. The device packs a box into a buffer of its own and steps on, while a second queue brings that buffer to
 * pinned memory. The parts of a split grid stop for each snapshot instead. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/integers.h"
#include "base/options.h"
#include "field/cells.h"
#include "solver/solver.h"

struct stencil_snapshots {
    stencil_solver *solver;
    const stencil_field *fields[STENCIL_MAX_FIELDS];
    int field_count;
    stencil_dtype dtype; /* In which the caller gets them all. */
    stencil_cells box;   /* Of the grid. */
    int64_t every;
    int64_t leg;   /* The steps that are not yet enqueued, up to the next snapshot or the end. */
    int64_t later; /* The steps after those. */
    bool due;      /* Whether a snapshot follows the leg. */
    bool ahead;    /* Whether the last call left steps running. */
    bool open;     /* Whether it keeps others from changing the solver. */
    stencil_memory *packed;
    stencil_channel *channel;
    stencil_view gathered; /* On a split grid, in place of those two. */
};

static void begin_leg(stencil_snapshots *run) {
    run->due = run->later >= run->every;
    run->leg = stencil_min(run->later, run->every);
    run->later -= run->leg;
}

static void set_open(stencil_snapshots *run, bool open) {
    for (int local = 0; open != run->open && stencil_sibling(run->solver, local); local++) {
        const stencil_model *model = &((stencil_solver *)stencil_sibling(run->solver, local))->model;
        for (int array = 0; array < model->array_count; array++)
            if (model->arrays[array].field)
                model->arrays[array].field->recording = open;
    }
    run->open = open;
}

static stencil_status find_fields(stencil_snapshots *run, const stencil_snapshot_options *options) {
    if (options->field_count < 0 || options->field_count > STENCIL_MAX_FIELDS ||
        !options->field_count != !options->fields || (options->fields && options->field))
        return stencil_fail(STENCIL_INVALID, "give snapshots either one field, or a list of 1 to %d with its count",
                            STENCIL_MAX_FIELDS);
    for (; run->field_count < stencil_max(options->field_count, 1); run->field_count++)
        STENCIL_TRY(stencil_solver_find_field(run->solver,
                                              options->fields ? options->fields[run->field_count] : options->field,
                                              "the snapshots", &run->fields[run->field_count]));
    run->dtype = stencil_dtype_shown(run->fields[0]->store.dtype);
    for (int f = 1; f < run->field_count; f++)
        if (stencil_dtype_shown(run->fields[f]->store.dtype) != run->dtype)
            return stencil_fail(STENCIL_INVALID, "one snapshot cannot hold both %s and %s: list fields of one type",
                                stencil_dtype_name(run->dtype), stencil_dtype_name(run->fields[f]->store.dtype));
    return STENCIL_OK;
}

static stencil_status set_up(stencil_snapshots *run, const stencil_snapshot_options *options) {
    stencil_solver *solver = run->solver;
    if (options->every < 0)
        return stencil_fail(STENCIL_INVALID, "a snapshot every %" PRId64 " steps: the count must be positive",
                            options->every);
    STENCIL_TRY(find_fields(run, options));
    STENCIL_TRY(stencil_grid_read_box(solver->grid, options->box, &run->box));
    /* Traces get room a leg at a time, since the caller may drain them. */
    STENCIL_TRY(stencil_solver_admit(solver, stencil_min(options->steps, stencil_max(options->every, 1))));
    size_t bytes = stencil_dtype_bytes(run->dtype) * (size_t)(stencil_cells_count(run->box) * run->field_count);
    run->every = stencil_max(options->every, 1);
    run->later = options->steps;
    begin_leg(run);
    if (solver->grid->team) {
        int64_t shape[3];
        stencil_cells_measure(run->box, shape);
        run->gathered =
            stencil_view_dense(stencil_host_allocate(1, bytes, "a snapshot"), run->dtype, solver->grid->ndim, shape);
        return run->gathered.data ? STENCIL_OK : STENCIL_NO_MEMORY;
    }
    STENCIL_TRY(stencil_memory_create(solver->grid->context, bytes, NULL, "a snapshot", &run->packed));
    return stencil_channel_create(solver->grid->context, bytes, true, &run->channel);
}

static stencil_status create(stencil_solver *solver, const stencil_snapshot_options *options, stencil_snapshots **run) {
    stencil_snapshot_options given;
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_snapshot_options"));
    if (!(*run = stencil_host_allocate(1, sizeof **run, "snapshots")))
        return STENCIL_NO_MEMORY;
    stencil_references_add(&solver->references);
    (*run)->solver = solver;
    set_open(*run, true);
    return set_up(*run, &given);
}

stencil_status stencil_snapshots_create(stencil_solver *solver, const stencil_snapshot_options *options,
                                        stencil_snapshots **snapshots) {
    STENCIL_ENTER();
    stencil_snapshots *created = NULL;
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(options);
    STENCIL_REQUIRE(snapshots);
    stencil_status status = stencil_grid_agree(solver->grid, create(solver, options, &created));
    if (status == STENCIL_OK)
        *snapshots = created;
    else
        stencil_snapshots_release(created);
    return status;
}

void stencil_snapshots_release(stencil_snapshots *snapshots) {
    STENCIL_ENTER();
    if (!snapshots)
        return;
    /* Derived fields stay at the snapshot in hand while steps run ahead. A failure here shows at the next call. */
    if (snapshots->ahead && snapshots->open && !snapshots->solver->grid->team)
        (void)stencil_solver_derive(snapshots->solver, false);
    stencil_context_drain(snapshots->solver->grid->context);
    set_open(snapshots, false);
    stencil_channel_release(snapshots->channel);
    stencil_memory_release(snapshots->packed);
    free(snapshots->gathered.data);
    stencil_solver_release(snapshots->solver);
    free(snapshots);
}

static stencil_status step_part(stencil_call *call) {
    return stencil_solver_take_batch(call->handle, stencil_team_leads() ? call->more : &call->number);
}

static stencil_status gather_part(stencil_call *call) {
    const stencil_solver *solver = call->handle;
    const stencil_snapshots *run = call->options;
    stencil_view view = run->gathered;
    uint64_t hash = stencil_hash_words(STENCIL_HASH_START, (const int64_t *)&run->box, 6);
    for (int f = 0; f < run->field_count; f++)
        hash = stencil_hash_text(hash, stencil_solver_name_field(run->solver, run->fields[f]));
    STENCIL_TRY(stencil_team_compare(solver->grid->team, hash, "the snapshots' field or box"));
    for (int f = 0; f < run->field_count; f++, view.data += view.shape[0] * view.stride[0])
        STENCIL_TRY(stencil_field_gather(stencil_team_own(run->fields[f]), run->box, &view));
    return STENCIL_OK;
}

/* The steps towards the next snapshot are enqueued before this one is waited for. */
static stencil_status take(stencil_snapshots *run, const void **values) {
    stencil_solver *solver = run->solver;
    if (solver->grid->team) {
        *values = run->gathered.data;
        begin_leg(run);
        return stencil_team_run(solver->grid->team, (stencil_call){"snapshot", gather_part, .handle = solver, run});
    }
    STENCIL_TRY(stencil_solver_admit(solver, stencil_min(run->later, run->every)));
    for (int f = 0; f < run->field_count; f++)
        STENCIL_TRY(stencil_store_pack(&run->fields[f]->store, stencil_field_locate(run->fields[f], run->box),
                                       run->packed, f * stencil_cells_count(run->box)));
    STENCIL_TRY(stencil_channel_start(run->channel, run->packed, false));
    begin_leg(run);
    STENCIL_TRY(stencil_solver_run_ahead(solver, &run->leg));
    return stencil_channel_wait(run->channel, values);
}

stencil_status stencil_snapshots_advance(stencil_snapshots *snapshots, stencil_snapshot *snapshot) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(snapshots);
    STENCIL_REQUIRE(snapshot);
    stencil_solver *solver = snapshots->solver;
    stencil_snapshot filled = {.dtype = snapshots->dtype};
    STENCIL_TRY(stencil_options_write(snapshot, &filled, sizeof filled, "stencil_snapshot"));
    /* Steps that ran ahead are waited for in a call of their own, which keeps each call short. */
    if (snapshots->ahead && !solver->grid->team)
        STENCIL_TRY(stencil_solver_settle(solver, snapshots->leg + snapshots->later == 0));
    else
        STENCIL_TRY(stencil_team_run(solver->grid->team, (stencil_call){"snapshots", step_part, .handle = solver, NULL,
                                                                        snapshots->leg, &snapshots->leg}));
    filled.step = solver->steps;
    filled.time = stencil_solver_time(solver, solver->steps);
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
        bool cancels = snapshot.values && !STENCIL_CALL_BACK(callback(user, &snapshot)) && snapshot.remaining > 0;
        STENCIL_TRY(
            stencil_grid_agree(run->solver->grid, cancels ? stencil_fail(STENCIL_CANCELLED,
                                                                         "cancelled at the snapshot of step %" PRId64
                                                                         ", with the solver at step %" PRId64,
                                                                         snapshot.step, run->solver->steps)
                                                          : STENCIL_OK));
    } while (snapshot.remaining > 0);
    return STENCIL_OK;
}

stencil_status stencil_solver_record(stencil_solver *solver, const stencil_snapshot_options *options,
                                     stencil_snapshot_callback callback, void *user) {
    STENCIL_ENTER();
    stencil_snapshots *run = NULL;
    STENCIL_REQUIRE(callback);
    STENCIL_TRY(stencil_snapshots_create(solver, options, &run));
    stencil_status status = deliver(run, callback, user);
    stencil_snapshots_release(run);
    return status;
}
