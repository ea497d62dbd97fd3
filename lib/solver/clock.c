/* A solver's time, once its steps differ in length. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "field/named.h"
#include "solver/solver.h"

/* The last leg that starts by `step`, or else the first. */
static int64_t find_leg(const stencil_clock *clock, int64_t step) {
    int64_t low = 0;
    for (int64_t high = clock->count; high - low > 1;) {
        int64_t middle = (low + high) / 2;
        *(clock->legs[middle].step <= step ? &low : &high) = middle;
    }
    return low;
}

double stencil_solver_time(const stencil_solver *solver, int64_t step) {
    if (!solver->clock.count)
        return (double)step * solver->dt;
    const stencil_leg *leg = &solver->clock.legs[find_leg(&solver->clock, step)];
    return leg->time + (double)(step - leg->step) * leg->dt;
}

stencil_status stencil_clock_reserve(stencil_clock *clock, int64_t legs) {
    if (clock->count + legs <= clock->capacity)
        return STENCIL_OK;
    stencil_leg *grown = stencil_host_resize(clock->legs, 2 * clock->count + legs, sizeof *grown, "the steps' times");
    if (!grown)
        return STENCIL_NO_MEMORY;
    clock->legs = grown;
    clock->capacity = 2 * clock->count + legs;
    return STENCIL_OK;
}

stencil_status stencil_clock_begin(stencil_solver *solver) {
    stencil_clock *clock = &solver->clock;
    double samples = 0;
    for (const stencil_receivers *group = solver->points.receivers; group; group = group->next)
        samples = fmax(samples, (double)group->samples);
    STENCIL_TRY(stencil_clock_reserve(clock, 2));
    STENCIL_TRY(stencil_team_maximum(solver->grid->team, &samples, 1));
    int64_t old = find_leg(clock, solver->steps - (int64_t)samples);
    clock->count -= old;
    memmove(clock->legs, clock->legs + old, old ? (size_t)clock->count * sizeof *clock->legs : 0);
    return STENCIL_OK;
}

void stencil_clock_apply(stencil_solver *solver) {
    const stencil_clock *clock = &solver->clock;
    const stencil_leg leg = clock->count ? clock->legs[clock->count - 1] : (stencil_leg){0};
    if (solver->series[0].slope != 0)
        solver->series[0] = (stencil_series){.slope = solver->dt, .first_step = leg.step, .start = leg.time};
}

void stencil_clock_set(stencil_solver *solver, double time, double dt) {
    stencil_clock *clock = &solver->clock;
    if (!clock->count)
        clock->legs[clock->count++] = (stencil_leg){.dt = solver->dt};
    clock->count += clock->legs[clock->count - 1].step != solver->steps;
    clock->legs[clock->count - 1] = (stencil_leg){solver->steps, time, dt};
    solver->dt = dt;
    stencil_clock_apply(solver);
}

stencil_status stencil_clock_read_dt(stencil_solver *solver, const stencil_array *given, double *dt) {
    stencil_array array;
    STENCIL_TRY(stencil_options_read(given, &array, sizeof array, "dt"));
    if (*dt != 0 || array.data || array.field)
        return stencil_fail(STENCIL_INVALID, "%s", *dt != 0 ? "dt is given twice" : "dt must be one number");
    if (array.value == 0 || !isfinite(array.value))
        return stencil_fail(STENCIL_INVALID, "dt is %g: it must be finite, and not zero", array.value);
    for (int r = 0; r < solver->model.recorder_count; r++)
        if (solver->model.recorders[r].kind != STENCIL_PEAK)
            return stencil_fail(STENCIL_INVALID, "dt cannot change, since a recorder's sums need even steps");
    for (const stencil_sources *group = solver->points.sources; group; group = group->next)
        if (group->signals.delays)
            return stencil_fail(STENCIL_INVALID, "dt cannot change while sources have delays: clear the sources first");
    *dt = array.value;
    return solver->model.code ? stencil_parameter_check("dt", *dt, solver->dtype) : STENCIL_OK;
}

stencil_status stencil_solver_get_times(const stencil_solver *solver, int64_t count, double *times) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    int64_t known = solver->steps - (solver->clock.count ? solver->clock.legs[0].step : 0);
    if (count < 0 || count > known)
        return stencil_fail(STENCIL_INVALID, "the times of the last %" PRId64 " steps are known, not of %" PRId64,
                            known, count);
    if (count)
        STENCIL_REQUIRE(times);
    for (int64_t n = 0; n < count; n++)
        times[n] = stencil_solver_time(solver, solver->steps - count + n);
    return STENCIL_OK;
}
