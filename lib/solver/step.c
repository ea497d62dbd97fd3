/* Stepping, in batches that are short enough for progress and cancellation. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "device/opencl/interop.h"
#include "field/named.h"
#include "solver/solver.h"

static const double usual_seconds = 0.1;
/* A pass of the wavefront cannot be interrupted, so it is shortened. The first time leaves room for a busy machine
 * within a second. Passes below GOOD_PASS steps are slower, so they are taken only to stay under the second time. */
static const double long_seconds = 0.5;
static const double longest_seconds = 0.8;
static const double reads_to_specialise = 5e10;
enum { GOOD_PASS = 8, SHORTEST_PASS = 4, MOST_BATCHES_AHEAD = 8 };

static int64_t steps_within(const stencil_solver *solver, double seconds) {
    return (int64_t)fmin(seconds / solver->pace.seconds_per_step, (double)solver->points.batch);
}

/* The steps from `step` to the next at which the host must look at the fields. */
static int64_t steps_to_look(const stencil_solver *solver, int64_t step) {
    int64_t steps = solver->checks.every > 0 ? solver->checks.every - step % solver->checks.every : INT64_MAX;
    return stencil_solver_is_half(solver) && !solver->model.limit
               ? stencil_min(steps, stencil_solver_steps_to_review(solver, step))
               : steps;
}

/* The results do not depend on this choice. */
static int64_t batch_steps(const stencil_solver *solver, int64_t remaining) {
    int64_t pass = stencil_min(solver->grid->team ? stencil_halos_steps(&solver->model) : solver->plan.steps,
                               solver->points.batch);
    int64_t most = steps_within(solver, usual_seconds) / pass * pass;
    if (most == 0) {
        int64_t least = stencil_clamp(steps_within(solver, longest_seconds), SHORTEST_PASS, GOOD_PASS);
        most = stencil_min(stencil_max(steps_within(solver, long_seconds), least), pass);
    }
    remaining = stencil_min(remaining, steps_to_look(solver, solver->steps));
    return stencil_divide_up(remaining, stencil_divide_up(remaining, most));
}

stencil_status stencil_solver_admit(stencil_solver *solver, int64_t steps) {
    if (steps < 0 || steps > INT64_MAX - solver->steps)
        return stencil_fail(STENCIL_INVALID, "cannot take %" PRId64 " steps: the count must be from 0 to %" PRId64,
                            steps, INT64_MAX - solver->steps);
    return steps ? stencil_receivers_reserve(&solver->points, steps) : STENCIL_OK;
}

stencil_status stencil_solver_compile(stencil_solver *solver) {
    if (solver->program.current)
        return STENCIL_OK;
    STENCIL_TRY(stencil_program_compile(&solver->program, &solver->arrays));
    return stencil_launch_batch(stencil_solver_launcher(solver), 0);
}

/* Enqueues all that must come before a batch. Unless `waits`, the host does not look at the values. */
static stencil_status prepare(stencil_solver *solver, bool waits) {
    STENCIL_TRY(stencil_arrays_widen_fields(&solver->arrays));
    STENCIL_TRY(stencil_solver_catch_up(solver));
    STENCIL_TRY(stencil_batch_prepare(&solver->points));
    STENCIL_TRY(stencil_solver_adopt_fields(solver));
    if (waits && solver->model.hooks.take_values && (!solver->started || solver->rewritten))
        STENCIL_TRY(solver->model.hooks.take_values(solver));
    STENCIL_TRY(stencil_solver_compile(solver));
    STENCIL_TRY(stencil_solver_send_numbers(solver));
    if (!solver->started || solver->rewritten || solver->disturbed)
        stencil_solver_forget_quiet(solver);
    if (!solver->started || solver->rewritten) {
        solver->checks.bounded = (stencil_set){0};
        STENCIL_TRY(waits ? stencil_solver_note_infinities(solver) : STENCIL_OK);
        STENCIL_TRY(stencil_launch_once(stencil_solver_launcher(solver), STENCIL_STAGE_RESUME));
    }
    if (!solver->started)
        STENCIL_TRY(stencil_launch_once(stencil_solver_launcher(solver), STENCIL_STAGE_START));
    solver->arrays.halos.fresh_steps = solver->started ? solver->arrays.halos.fresh_steps : 0;
    solver->started = true;
    solver->changes += solver->rewritten || solver->disturbed;
    solver->rewritten = solver->disturbed = false;
    return STENCIL_OK;
}

stencil_status stencil_solver_ready_values(stencil_solver *solver) {
    STENCIL_TRY(stencil_solver_fill_derived(solver));
    bool started = solver->started;
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    STENCIL_TRY(prepare(solver, false));
    solver->started = started;
    return stencil_context_finish(solver->grid->context);
}

/* The host takes samples to a surface by the sides as they were, so it waits for each batch. */
static bool awaits_samples(const stencil_solver *solver) {
    for (const stencil_receivers *group = solver->points.receivers; group && solver->model.surfaces;
         group = group->next)
        if (stencil_positions_go_beyond(group->positions))
            return true;
    return false;
}

stencil_status stencil_solver_finish_samples(stencil_solver *solver, int64_t steps) {
    STENCIL_TRY(stencil_receivers_add_up(&solver->points, steps));
    for (const stencil_receivers *group = solver->points.receivers; group && solver->model.surfaces;
         group = group->next)
        STENCIL_TRY(stencil_positions_go_beyond(group->positions)
                        ? solver->model.hooks.finish_probes(solver, group, steps)
                        : STENCIL_OK);
    return STENCIL_OK;
}

static stencil_status enqueue_batch(stencil_solver *solver, int64_t steps, int64_t *remaining) {
    STENCIL_TRY(stencil_solver_focus(solver, steps));
    STENCIL_TRY(stencil_batch_feed(&solver->points, solver->series, solver->dt, solver->steps, steps));
    STENCIL_TRY(stencil_launch_batch(stencil_solver_launcher(solver), steps));
    STENCIL_TRY(stencil_batch_collect(&solver->points, steps));
    if (awaits_samples(solver)) {
        STENCIL_TRY(stencil_context_finish(solver->grid->context));
        STENCIL_TRY(stencil_solver_finish_samples(solver, steps));
    }
    stencil_solver_earn_checks(solver, steps);
    stencil_solver_count_drives(solver, steps);
    solver->steps += steps;
    *remaining -= steps;
    return STENCIL_OK;
}

/* The parts of a split grid take the shortest of their batches, in stretches that their halos last. */
static stencil_status enqueue_together(stencil_solver *solver, int64_t *steps, int64_t *remaining) {
    double shortest = -(double)*steps;
    STENCIL_TRY(stencil_team_maximum(solver->grid->team, &shortest, 1));
    *steps = (int64_t)-shortest;
    for (int64_t left = *steps; left > 0;) {
        int64_t stretch = stencil_min(left, stencil_halos_steps(&solver->model));
        STENCIL_TRY(stencil_halos_spend(&solver->arrays, stretch));
        STENCIL_TRY(enqueue_batch(solver, stretch, remaining));
        left -= stretch;
    }
    STENCIL_TRY(stencil_context_await(solver->grid->context, (double)*steps * solver->pace.seconds_per_step));
    return awaits_samples(solver) ? STENCIL_OK : stencil_solver_finish_samples(solver, *steps);
}

stencil_status stencil_solver_settle(stencil_solver *solver, bool last) {
    STENCIL_TRY(stencil_solver_derive(solver, false));
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    if (solver->program.faults)
        STENCIL_TRY(stencil_faults_check(solver->model.code, solver->grid, solver->program.faults,
                                         solver->model.arrays[0].field->original != NULL));
    STENCIL_TRY(solver->model.limit ? STENCIL_OK : stencil_solver_check_range(solver));
    return stencil_solver_check_values(solver, last);
}

static double reads_of_a_step(const stencil_model *model) {
    const int64_t *size = model->regions[0].box.end;
    return (double)(size[0] * size[1] * size[2]) * (double)(model->stage_count * stencil_model_reads(model));
}

void stencil_solver_specialise(stencil_solver *solver) {
    if (!solver->plan.specialises || solver->plan.constant_pitches)
        return;
    solver->plan.constant_pitches = true;
    solver->program.current = false;
}

stencil_status stencil_solver_take_batch(stencil_solver *solver, int64_t *remaining) {
    if (*remaining == 0)
        return STENCIL_OK;
    /* This comes first, since it is also what refuses a forked process. */
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    STENCIL_TRY(stencil_team_compare(solver->grid->team, (uint64_t)*remaining, "the number of steps"));
    STENCIL_TRY(stencil_receivers_vote(&solver->points));
    stencil_receivers_drop_released(&solver->points);
    STENCIL_TRY(stencil_solver_admit(solver, *remaining));
    STENCIL_TRY(solver->model.hooks.check_steps ? solver->model.hooks.check_steps(solver, *remaining) : STENCIL_OK);
    /* A small grid waits until it has worked for about as long as compiling takes. */
    if (solver->pace.reads >= reads_to_specialise)
        stencil_solver_specialise(solver);
    STENCIL_TRY(prepare(solver, true));
    int64_t steps = *remaining;
    STENCIL_TRY(stencil_solver_review_quiet(solver, &steps));
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    steps = batch_steps(solver, steps);
    double began = stencil_host_seconds();
    STENCIL_TRY(enqueue_together(solver, &steps, remaining));
    solver->pace.reads += (double)steps * reads_of_a_step(&solver->model);
    /* A step of a short pass costs more, which says little about a full one. */
    double measured = (stencil_host_seconds() - began) / (double)steps;
    /* Nor does one that left cells out, since the next may have to compute them. */
    bool typical = solver->quiet.state == STENCIL_UNTRIED || solver->quiet.state == STENCIL_LOUD;
    if (typical && (*remaining > 0 || steps >= solver->plan.steps || measured < solver->pace.seconds_per_step))
        solver->pace.seconds_per_step = measured;
    return stencil_solver_settle(solver, *remaining == 0);
}

static stencil_status advance_part(stencil_call *call) {
    return stencil_solver_advance(call->handle, stencil_team_leads() ? call->more : &call->number);
}

stencil_status stencil_solver_advance(stencil_solver *solver, int64_t *remaining) {
    STENCIL_ENTER();
    STENCIL_ON_EACH_PART(solver, advance_part, .number = remaining ? *remaining : 0, .more = remaining);
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    STENCIL_REQUIRE(remaining);
    return stencil_solver_take_batch(solver, remaining);
}

stencil_status stencil_solver_run_ahead(stencil_solver *solver, int64_t *remaining) {
    STENCIL_TRY(solver->model.hooks.check_steps && *remaining ? solver->model.hooks.check_steps(solver, *remaining)
                                                              : STENCIL_OK);
    for (int64_t taken = 0, batches = 0; *remaining > 0 && batches < MOST_BATCHES_AHEAD; batches++) {
        /* Looking would wait for the steps before. */
        if (taken && steps_to_look(solver, solver->steps - 1) == 1)
            break;
        STENCIL_TRY(prepare(solver, true));
        int64_t steps = *remaining;
        STENCIL_TRY(stencil_solver_review_quiet(solver, &steps));
        steps = batch_steps(solver, steps);
        if (taken && (double)(taken + steps) * solver->pace.seconds_per_step > longest_seconds)
            break;
        STENCIL_TRY(enqueue_batch(solver, steps, remaining));
        taken += steps;
    }
    return stencil_context_flush(solver->grid->context);
}

stencil_status stencil_solver_enqueue(stencil_solver *solver, int64_t steps, int64_t count, const cl_event *events,
                                      cl_event *done) {
    STENCIL_ENTER();
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    STENCIL_TRY(stencil_grid_check_whole(solver->grid, "enqueueing steps"));
    if (stencil_solver_is_half(solver))
        return stencil_fail(STENCIL_UNSUPPORTED, "float16 steps cannot be enqueued, since the host must watch their "
                                                 "scale: take them with step, or use float32");
    if (solver->checks.every > 0)
        return stencil_fail(STENCIL_UNSUPPORTED, "steps cannot be enqueued while the host checks that they stay "
                                                 "finite: take them with step, or turn the check off");
    STENCIL_TRY(stencil_solver_admit(solver, steps));
    STENCIL_TRY(stencil_context_follow(solver->grid->context, count, events));
    if (steps > 0)
        STENCIL_TRY(prepare(solver, false));
    while (steps > 0)
        STENCIL_TRY(enqueue_batch(solver, stencil_min(steps, solver->points.batch), &steps));
    STENCIL_TRY(stencil_solver_derive(solver, false));
    STENCIL_TRY(stencil_solver_fill_derived(solver));
    return done ? stencil_context_mark(solver->grid->context, done) : stencil_context_flush(solver->grid->context);
}

stencil_status stencil_solver_run(stencil_solver *solver, int64_t steps, stencil_progress progress, void *user) {
    STENCIL_ENTER();
    int64_t remaining = steps;
    double reported = stencil_host_seconds();
    do {
        STENCIL_TRY(stencil_solver_advance(solver, &remaining));
        /* Ranks report together, since a callback may make collective calls. */
        if (remaining > 0 && !stencil_grid_has_ranks(solver->grid) &&
            stencil_host_seconds() - reported < usual_seconds / 2)
            continue;
        bool cancels = progress && !STENCIL_CALL_BACK(progress(user, steps - remaining, steps)) && remaining > 0;
        STENCIL_TRY(stencil_grid_agree(
            solver->grid, cancels ? stencil_fail(STENCIL_CANCELLED, "cancelled after %" PRId64 " of %" PRId64 " steps",
                                                 steps - remaining, steps)
                                  : STENCIL_OK));
        reported = stencil_host_seconds();
    } while (remaining > 0);
    return STENCIL_OK;
}

stencil_status stencil_solver_step(stencil_solver *solver, int64_t steps) {
    STENCIL_ENTER();
    return stencil_solver_run(solver, steps, NULL, NULL);
}
