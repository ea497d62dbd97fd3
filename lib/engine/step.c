/* Stepping, in batches that are short enough for progress and cancellation. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "engine/solver.h"

static const double usual_seconds = 0.1;
/* A pass of the wavefront cannot be interrupted. It is shortened to stay under this, but not so far that it is slow. */
static const double longest_seconds = 0.8;
enum { SHORTEST_PASS = 4 };

static int64_t steps_within(const stencil_solver *solver, double seconds) {
    return (int64_t)fmin(seconds / solver->seconds_per_step, (double)solver->points.batch);
}

/* The results do not depend on this choice. */
static int64_t batch_steps(const stencil_solver *solver, int64_t remaining) {
    int64_t pass = stencil_min(solver->plan.steps, solver->points.batch);
    int64_t most = steps_within(solver, usual_seconds) / pass * pass;
    if (most == 0)
        most = stencil_clamp(steps_within(solver, longest_seconds), stencil_min(pass, SHORTEST_PASS), pass);
    return stencil_divide_up(remaining, stencil_divide_up(remaining, most));
}

static stencil_status take_batch(stencil_solver *solver, int64_t steps) {
    STENCIL_TRY(stencil_batch_feed(solver, steps));
    STENCIL_TRY(stencil_solver_enqueue(solver, steps));
    STENCIL_TRY(stencil_batch_collect(solver, steps));
    return stencil_context_finish(solver->grid->context);
}

stencil_status stencil_solver_advance(stencil_solver *solver, int64_t *remaining) {
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(remaining);
    if (*remaining < 0 || *remaining > INT64_MAX - solver->steps)
        return stencil_fail(STENCIL_INVALID, "cannot take %" PRId64 " steps: the count must be from 0 to %" PRId64,
                            *remaining, INT64_MAX - solver->steps);
    if (*remaining == 0)
        return STENCIL_OK;
    /* This comes first, since it is also what refuses a forked process. */
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    STENCIL_TRY(stencil_receivers_reserve(&solver->points, *remaining));
    STENCIL_TRY(stencil_batch_prepare(solver));
    STENCIL_TRY(stencil_solver_adopt_fields(solver));
    STENCIL_TRY(stencil_solver_compile(solver));
    if (!solver->started) {
        STENCIL_TRY(stencil_solver_enqueue_start(solver));
        STENCIL_TRY(stencil_context_finish(solver->grid->context));
        solver->started = true;
    }
    int64_t steps = batch_steps(solver, *remaining);
    double began = stencil_host_seconds();
    STENCIL_TRY(take_batch(solver, steps));
    /* A step of a short pass costs more, which says little about a full one. */
    double measured = (stencil_host_seconds() - began) / (double)steps;
    if (steps < *remaining || steps >= solver->plan.steps || measured < solver->seconds_per_step)
        solver->seconds_per_step = measured;
    solver->steps += steps;
    *remaining -= steps;
    return STENCIL_OK;
}

stencil_status stencil_solver_run(stencil_solver *solver, int64_t steps, stencil_progress progress, void *user) {
    int64_t remaining = steps;
    double reported = stencil_host_seconds();
    do {
        STENCIL_TRY(stencil_solver_advance(solver, &remaining));
        if (!progress || (remaining > 0 && stencil_host_seconds() - reported < usual_seconds / 2))
            continue;
        if (!progress(user, steps - remaining, steps) && remaining > 0)
            return stencil_fail(STENCIL_CANCELLED, "cancelled after %" PRId64 " of %" PRId64 " steps",
                                steps - remaining, steps);
        reported = stencil_host_seconds();
    } while (remaining > 0);
    return STENCIL_OK;
}

stencil_status stencil_solver_step(stencil_solver *solver, int64_t steps) {
    return stencil_solver_run(solver, steps, NULL, NULL);
}
