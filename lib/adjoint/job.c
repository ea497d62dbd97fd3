/* What a gradient and a tangent share: their quantities, their steps and their reports. */
#include <inttypes.h>

#include "adjoint/tape.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"

static const double seconds_between_reports = 0.05;

stencil_status stencil_tape_check(const stencil_tape *tape) {
    stencil_solver *solver = tape->solver;
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    if (solver->steps != tape->end)
        return stencil_fail(STENCIL_INVALID,
                            "the solver has changed since the tape was recorded: it is at step %" PRId64
                            ", and the tape ends at step %" PRId64 ". Record the steps again",
                            solver->steps, tape->end);
    STENCIL_TRY(stencil_arrays_widen_fields(&solver->arrays));
    STENCIL_TRY(stencil_solver_catch_up(solver));
    STENCIL_TRY(stencil_solver_notice_changes(solver));
    if (solver->changes != tape->changes || solver->rewritten || solver->disturbed ||
        solver->model.array_count != tape->arrays)
        return stencil_fail(STENCIL_INVALID,
                            "the solver has changed since the tape was recorded, in its fields, inputs, "
                            "sides, sources or recorders. Record the steps again");
    return STENCIL_OK;
}

static stencil_status report(stencil_derivation *job) {
    const stencil_derivative_options *options = &job->options;
    /* Ranks report together, since a callback may make collective calls. */
    bool due = job->done == job->total || stencil_grid_has_ranks(job->tape->grid) ||
               stencil_host_seconds() - job->reported >= seconds_between_reports;
    stencil_status status = stencil_team_report(job->tape->grid->team, due ? options->progress : NULL, options->user,
                                                job->done, job->total);
    job->reported = due ? stencil_host_seconds() : job->reported;
    return status;
}

stencil_status stencil_derivation_step(stencil_derivation *job, stencil_solver *solver, int64_t steps, bool count) {
    while (steps > 0) {
        int64_t before = steps;
        STENCIL_TRY(stencil_solver_advance(solver, &steps));
        job->done += count ? before - steps : 0;
        STENCIL_TRY(count || job->done < job->total ? report(job) : STENCIL_OK);
    }
    return STENCIL_OK;
}

typedef struct {
    bool backwards;
    stencil_status (*work)(stencil_derivation *job);
} request;

static uint64_t hash_items(uint64_t hash, const stencil_items *items) {
    for (const stencil_item *item = items->at; item < items->at + items->count; item++)
        hash = stencil_hash_words(
            hash, (int64_t[]){item->kind, item->number, item->given.sources, stencil_item_count(item)}, 4);
    return hash;
}

static stencil_status derive(stencil_derivation *job, const request *asked) {
    const stencil_derivative_options *options = &job->options;
    const stencil_tape *tape = job->tape;
    STENCIL_TRY(stencil_tape_check(tape));
    STENCIL_TRY(stencil_items_read(tape, options->given_count, options->given,
                                   asked->backwards ? STENCIL_GIVEN_OUTPUTS : STENCIL_GIVEN_INPUTS, &job->given));
    STENCIL_TRY(stencil_items_read(tape, options->wanted_count, options->wanted,
                                   asked->backwards ? STENCIL_WANTED_INPUTS : STENCIL_WANTED_OUTPUTS, &job->wanted));
    STENCIL_TRY(stencil_team_compare(tape->grid->team,
                                     hash_items(hash_items(STENCIL_HASH_START, &job->given), &job->wanted),
                                     "the derivatives that they ask for"));
    job->wishes.starts = !tape->started;
    stencil_wishes_add(&job->wishes, &job->given, !asked->backwards);
    stencil_wishes_add(&job->wishes, &job->wanted, asked->backwards);
    STENCIL_TRY(stencil_team_agree(tape->grid->team, asked->work(job)));
    return stencil_items_deliver(&job->wanted, job->scale);
}

static stencil_status derive_part(stencil_call *call) {
    stencil_tape *tape = call->handle;
    stencil_derivation job = {tape, .total = tape->end - tape->first, .reported = stencil_host_seconds(), .scale = 1};
    STENCIL_TRY(stencil_options_read(call->options, &job.options, sizeof job.options, "stencil_derivative_options"));
    stencil_status status = derive(&job, call->more);
    stencil_items_release(&job.given);
    stencil_items_release(&job.wanted);
    return status;
}

stencil_status stencil_tape_derive(const char *name, stencil_tape *tape, const stencil_derivative_options *options,
                                   bool backwards, stencil_status (*work)(stencil_derivation *job)) {
    if (!tape || !options)
        return stencil_fail(STENCIL_INVALID, "%s is NULL in %s", tape ? "options" : "tape", name);
    return stencil_team_run(tape->grid->team, (stencil_call){name, derive_part, .handle = tape, options,
                                                             .more = &(request){backwards, work}});
}
