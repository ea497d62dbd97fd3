/* A tape's life. Recording takes the solver's own steps, and only puts its state aside now and then. */
#include "adjoint/tape.h"

#include <inttypes.h>
#include <stdlib.h>

#include "adjoint/replay.h"
#include "base/error.h"
#include "base/host.h"
#include "base/options.h"

static stencil_status take_inputs(stencil_solver *copy, const stencil_items *items) {
    const char *names[STENCIL_MAX_INPUTS];
    const stencil_array *values[STENCIL_MAX_INPUTS];
    int count = 0;
    for (stencil_item *item = items->at; item < items->at + items->count; item++) {
        stencil_field *field = copy->model.arrays[item->number].field;
        if (item->kind == STENCIL_INPUT_ITEM) {
            names[count] = item->given.name;
            values[count++] = item->given.values;
        } else if (item->sources) {
            double *wavelets = stencil_item_values(item);
            item->values.data = NULL;
            copy->disturbed = true;
            STENCIL_TRY(stencil_sources_replace(item->sources, wavelets, copy->dt));
        } else {
            STENCIL_TRY(field ? stencil_field_write(field, NULL, item->given.values)
                              : stencil_solver_continue(copy, item->number, item->given.values));
        }
    }
    return stencil_solver_set_many(copy, count, names, values);
}

static stencil_status detach(stencil_tape *tape, const stencil_tape_options *options) {
    stencil_items items = {0};
    STENCIL_TRY(stencil_replica_copy(tape->origin, &tape->solver));
    stencil_status status = stencil_items_read(tape, options->input_count, options->inputs, STENCIL_NEW_INPUTS, &items);
    if (status == STENCIL_OK)
        status = take_inputs(tape->solver, &items);
    stencil_items_release(&items);
    return status;
}

static stencil_status begin(stencil_tape *tape, const stencil_tape_options *options) {
    stencil_solver *solver = tape->solver;
    STENCIL_TRY(stencil_solver_admit(solver, options->steps));
    STENCIL_TRY(stencil_team_compare(tape->grid->team, (uint64_t)options->steps, "the number of steps"));
    STENCIL_TRY(stencil_solver_ready_values(solver));
    tape->first = solver->steps;
    tape->end = solver->steps + options->steps;
    tape->started = solver->started;
    tape->arrays = solver->model.array_count;
    for (int n = 0; n < 6 * tape->arrays; n++) {
        const stencil_field *field = solver->model.arrays[n / 6].field;
        const stencil_drive *drive = field ? field->sides[n % 6 / 2][n % 2].drive : NULL;
        tape->drives[n / 6][n % 6] = drive ? drive->step : 0;
    }
    STENCIL_TRY(stencil_tape_plan(tape, options->memory));
    tape->info = (stencil_tape_info){.steps = options->steps, .checkpoints = tape->state_count};
    return stencil_team_agree(tape->grid->team, stencil_state_save(tape, solver, tape->states));
}

static stencil_status take_steps(stencil_tape *tape, const stencil_tape_options *options) {
    stencil_derivation job = {tape,
                              {.progress = options->progress, .user = options->user},
                              .total = options->steps,
                              .reported = stencil_host_seconds()};
    stencil_solver *solver = tape->solver;
    int64_t segments = stencil_divide_up(options->steps, tape->length);
    for (int64_t spare = tape->state_count - 1, at = 0; spare > 0 && at < segments - 1; spare--) {
        at += spare >= segments - 1 - at ? 1 : stencil_replay_stride(segments - at, spare);
        STENCIL_TRY(stencil_derivation_step(&job, solver, tape->first + at * tape->length - solver->steps, true));
        STENCIL_TRY(stencil_state_save(tape, solver, &tape->states[spare]));
    }
    STENCIL_TRY(stencil_derivation_step(&job, solver, tape->end - solver->steps, true));
    tape->changes = solver->changes;
    tape->groups = solver->points.groups;
    tape->origin->pace.reads = solver->pace.reads;
    return STENCIL_OK;
}

static stencil_status record(stencil_tape *tape, const stencil_tape_options *options) {
    const stencil_model *model = &tape->origin->model;
    const char *why = stencil_model_streams(model)  ? "a fluid has no derivatives"
                      : model->dtype == STENCIL_F16 ? "float16 steps have no derivatives: use float32"
                                                    : model->no_tape;
    if (why)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s", why);
    if (options->steps > INT32_MAX)
        return stencil_fail(STENCIL_INVALID, "a tape takes at most %d steps, not %" PRId64, INT32_MAX, options->steps);
    if (options->input_count && !options->detached)
        return stencil_fail(STENCIL_INVALID, "only a detached tape takes inputs: give any other's to the solver");
    if (options->detached) {
        STENCIL_TRY(detach(tape, options));
    } else {
        stencil_references_add(&tape->origin->references);
        tape->solver = tape->origin;
    }
    STENCIL_TRY(begin(tape, options));
    return take_steps(tape, options);
}

static stencil_status record_part(stencil_call *call) {
    stencil_solver *solver = call->handle;
    stencil_tape_options given;
    STENCIL_TRY(stencil_solver_check_idle(solver, call->name));
    STENCIL_TRY(stencil_options_read(call->options, &given, sizeof given, "stencil_tape_options"));
    stencil_tape *tape = stencil_host_allocate(1, sizeof *tape, "a tape");
    if (!tape)
        return STENCIL_NO_MEMORY;
    stencil_references_add(&solver->references);
    tape->grid = solver->grid;
    tape->origin = solver;
    stencil_status status = record(tape, &given);
    if (status == STENCIL_OK)
        call->made = tape;
    else
        stencil_tape_release(tape);
    return status;
}

static void release_part(void *tape) { stencil_tape_release(tape); }

stencil_status stencil_tape_record(stencil_solver *solver, const stencil_tape_options *options, stencil_tape **tape) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(options);
    STENCIL_REQUIRE(tape);
    return stencil_team_make(solver->grid->team, (stencil_call){__func__, record_part, .handle = solver, options},
                             release_part, tape);
}

void stencil_tape_release(stencil_tape *tape) {
    STENCIL_ENTER();
    if (!tape)
        return;
    stencil_siblings_release(&tape->siblings, release_part);
    for (int64_t n = 0; tape->states && n < tape->state_count; n++) {
        stencil_spares_offer(&tape->origin->spares, tape->states[n].memory);
        stencil_memory_release(tape->states[n].memory);
    }
    free(tape->states);
    /* The handles of a copy's receivers are the tape's. */
    for (stencil_receivers *group = tape->solver && tape->solver != tape->origin ? tape->solver->points.receivers
                                                                                 : NULL;
         group; group = group->next)
        stencil_receivers_release(group);
    stencil_solver_release(tape->solver);
    stencil_solver_release(tape->origin);
    free(tape);
}

static stencil_status read_part(stencil_call *call) {
    const stencil_tape *tape = call->handle;
    const stencil_quantity *output = call->options;
    stencil_items items = {0};
    STENCIL_TRY(stencil_tape_check(tape));
    stencil_status status = stencil_items_read(tape, 1, &output, STENCIL_WANTED_OUTPUTS, &items);
    if (status == STENCIL_OK) {
        const stencil_item *item = items.at;
        int array =
            item->kind == STENCIL_RECORDER_ITEM ? tape->solver->model.recorders[item->number].array : item->number;
        status = stencil_item_take(item, tape->solver, array, item->receivers);
    }
    if (status == STENCIL_OK && stencil_team_leads())
        stencil_view_copy(&items.at->output, &items.at->values);
    stencil_items_release(&items);
    return status;
}

stencil_status stencil_tape_read(stencil_tape *tape, const stencil_quantity *output) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(tape);
    STENCIL_REQUIRE(output);
    return stencil_team_run(tape->grid->team, (stencil_call){__func__, read_part, .handle = tape, output});
}

stencil_status stencil_tape_get_info(const stencil_tape *tape, stencil_tape_info *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(tape);
    STENCIL_REQUIRE(info);
    return stencil_options_write(info, &tape->info, sizeof tape->info, "stencil_tape_info");
}
