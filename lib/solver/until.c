/* Runs a solver until a reduction over its fields is small, or until they are near their steady state. */
#include "solver/until.h"

#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/integers.h"
#include "base/options.h"

enum { USUAL_INTERVAL = 100 };
static const double seconds_between_reports = 0.05;

typedef struct {
    stencil_solver *solver;
    stencil_until_options options;
    stencil_formula_options reduction;
    stencil_criterion criterion;
    stencil_steady steady;
    /* A user's stencil is checked against a twin, once it looks settled. */
    bool twin_tried;
    stencil_solver *twin;
    stencil_steady twin_steady;
    bool unbounded[STENCIL_MAX_ARRAYS];
    stencil_convergence result;
    double reported;
} run;

static stencil_status report(run *r, bool last) {
    const stencil_until_options *options = &r->options;
    if (!last && !stencil_grid_has_ranks(r->solver->grid) &&
        stencil_host_seconds() - r->reported < seconds_between_reports)
        return STENCIL_OK;
    bool goes_on =
        !options->progress || STENCIL_CALL_BACK(options->progress(options->user, r->result.steps,
                                                                  last ? r->result.steps : options->max_steps));
    r->reported = stencil_host_seconds();
    return stencil_grid_agree(
        r->solver->grid, goes_on || last
                             ? STENCIL_OK
                             : stencil_fail(STENCIL_CANCELLED, "cancelled after %" PRId64 " steps", r->result.steps));
}

static stencil_status take(run *r, stencil_solver *solver, int64_t steps, bool reports) {
    while (steps > 0) {
        int64_t before = steps;
        stencil_status status = stencil_solver_advance(solver, &steps);
        r->result.steps += solver == r->solver ? before - steps : 0;
        STENCIL_TRY(status);
        if (reports)
            STENCIL_TRY(report(r, false));
    }
    return STENCIL_OK;
}

static stencil_status measure_part(stencil_call *call) {
    const stencil_field *field = ((const stencil_solver *)call->handle)->model.arrays[call->number].field;
    double unwanted = 0;
    return stencil_field_magnitude(field, &field->store, stencil_team_leads() ? call->more : &unwanted);
}

/* An expression can pass over NaN, so a run that has diverged can look settled. A field of distances may
 * hold infinity from the start. */
static stencil_status check_fields(run *r, bool starting) {
    const stencil_model *model = &r->solver->model;
    for (int array = 0; array < model->array_count; array++) {
        double largest = 0;
        if (stencil_array_is_written_field(&model->arrays[array]) && !model->arrays[array].transient)
            STENCIL_TRY(
                stencil_team_run(r->solver->grid->team,
                                 (stencil_call){"measure", measure_part, .handle = r->solver, NULL, array, &largest}));
        r->unbounded[array] |= starting && isinf(largest);
        if (!starting && (isnan(largest) || (isinf(largest) && !r->unbounded[array])))
            return stencil_fail(STENCIL_NOT_FINITE,
                                "the reduction is small, but the field %s became NaN or infinite between steps %" PRId64
                                " and %" PRId64 ": try a smaller dt",
                                model->arrays[array].name, r->solver->steps - r->result.steps, r->solver->steps);
    }
    return STENCIL_OK;
}

/* ---- The twin ---- */

static void drop_twin(run *r) {
    stencil_steady_close(&r->twin_steady);
    stencil_solver_release(r->twin);
    r->twin = NULL;
}

static stencil_status age_part(stencil_call *call) {
    ((stencil_solver *)call->handle)->steps = call->number;
    return STENCIL_OK;
}

/* Code that reads t may have more to do later, so its twin starts in the far future. */
static stencil_status settle_twin(run *r) {
    const stencil_steady *s = &r->twin_steady;
    const int64_t future = INT64_C(1) << 40;
    STENCIL_TRY(r->solver->model.hooks.make_twin(r->solver, &r->twin));
    STENCIL_TRY(
        stencil_team_run(r->twin->grid->team, (stencil_call){"age", age_part, .handle = r->twin, NULL, future}));
    STENCIL_TRY(stencil_steady_open(&r->twin_steady, r->twin));
    while (s->distance >= r->options.tolerance / 8 && stencil_steady_next(s) - future <= r->options.max_steps) {
        STENCIL_TRY(take(r, r->twin, stencil_steady_next(s) - r->twin->steps, true));
        STENCIL_TRY(stencil_steady_look(&r->twin_steady));
    }
    return STENCIL_OK;
}

static stencil_status agree_on_float64(stencil_call *call) {
    const stencil_grid *grid = ((const stencil_solver *)call->handle)->grid;
    double lacking = !stencil_context_traits(grid->context)->float64;
    STENCIL_TRY(stencil_team_maximum(grid->team, &lacking, 1));
    if (stencil_team_leads())
        *(bool *)call->more = lacking == 0;
    return STENCIL_OK;
}

/* No run can show a change that rounding hides, or one that is yet to come. A twin in float64 can, if there is room. */
static stencil_status try_twin(run *r) {
    const stencil_model *model = &r->solver->model;
    bool possible = false;
    r->twin_tried = true;
    if (!model->hooks.make_twin || (r->solver->dtype == STENCIL_F64 && !model->code->time))
        return STENCIL_OK;
    STENCIL_TRY(stencil_team_run(r->solver->grid->team,
                                 (stencil_call){"float64", agree_on_float64, .handle = r->solver, .more = &possible}));
    stencil_status status = possible ? settle_twin(r) : STENCIL_OK;
    if (status == STENCIL_NOT_FINITE)
        r->twin_steady.distance = INFINITY;
    else if (status == STENCIL_NO_MEMORY)
        drop_twin(r);
    else
        return status;
    return STENCIL_OK;
}

/* ---- From one check to the next ---- */

static int64_t steps_to_check(const run *r) {
    int64_t every = r->options.every ? r->options.every : USUAL_INTERVAL;
    return stencil_min(every - r->result.steps % every, r->options.max_steps - r->result.steps);
}

static stencil_status reduce_next(run *r) {
    STENCIL_TRY(take(r, r->solver, steps_to_check(r) - 1, true));
    STENCIL_TRY(stencil_criterion_remember(&r->criterion));
    STENCIL_TRY(take(r, r->solver, 1, false));
    return stencil_criterion_measure(&r->criterion, &r->result.value);
}

/* The looks have times of their own. The run ends at the first check after one that finds it settled. */
static stencil_status estimate_next(run *r) {
    stencil_steady *s = &r->steady;
    double gap = 0;
    int64_t left = stencil_max(stencil_steady_next(s) - r->solver->steps, 1);
    /* No check before the next look can pass where the last one failed. */
    int64_t skipped = stencil_min(left, r->options.max_steps - r->result.steps) - 1;
    STENCIL_TRY(take(r, r->solver, skipped, true));
    for (left = steps_to_check(r); left > 0 && !isnan(s->distance);) {
        int64_t steps = stencil_min(left, stencil_steady_next(s) - r->solver->steps);
        left -= steps;
        STENCIL_TRY(take(r, r->solver, steps, left > 0));
        STENCIL_TRY(stencil_steady_look(s));
    }
    if (s->distance < r->options.tolerance && !r->twin_tried)
        STENCIL_TRY(try_twin(r));
    r->result.value = s->distance + (r->twin ? 0 : s->rounding);
    if (!r->twin || isnan(s->distance))
        return STENCIL_OK;
    STENCIL_TRY(stencil_steady_compare(s, &r->twin_steady, &gap));
    gap += r->twin_steady.distance + r->twin_steady.rounding;
    r->result.value = isnan(gap) ? INFINITY : fmax(s->distance, gap);
    return STENCIL_OK;
}

static stencil_status take_leg(run *r) {
    const char *expression = r->reduction.expression;
    int64_t start = r->solver->steps;
    STENCIL_TRY(expression ? reduce_next(r) : estimate_next(r));
    if (isnan(r->result.value))
        return stencil_fail(STENCIL_NOT_FINITE, "%s%.200s became NaN between steps %" PRId64 " and %" PRId64,
                            expression ? "the reduction of " : "a field", expression ? expression : "", start,
                            r->solver->steps);
    if (r->result.value < r->options.tolerance)
        STENCIL_TRY(check_fields(r, false));
    r->result.converged = r->result.value < r->options.tolerance;
    return report(r, r->result.converged || r->result.steps == r->options.max_steps);
}

static stencil_status read_options(run *r, const stencil_until_options *given, stencil_convergence *convergence) {
    const stencil_until_options *options = &r->options;
    STENCIL_TRY(stencil_solver_check_idle(r->solver, "stencil_solver_run_until"));
    STENCIL_TRY(stencil_options_read(given, &r->options, sizeof r->options, "stencil_until_options"));
    STENCIL_TRY(stencil_options_write(convergence, &r->result, sizeof r->result, "stencil_convergence"));
    if (options->max_steps < 1 || options->every < 0 || isnan(options->tolerance))
        return stencil_fail(STENCIL_INVALID,
                            "cannot run for up to %" PRId64 " steps, checking every %" PRId64
                            " against %g: both counts must be positive, and the tolerance a number",
                            options->max_steps, options->every ? options->every : USUAL_INTERVAL, options->tolerance);
    return stencil_options_read(options->reduction, &r->reduction, sizeof r->reduction, "stencil_formula_options");
}

static stencil_status compare_part(stencil_call *call) {
    const stencil_solver *solver = call->handle;
    const stencil_until_options *options = call->options;
    uint64_t hash = stencil_hash_words(STENCIL_HASH_START, (int64_t[]){options->max_steps, options->every}, 2);
    return stencil_team_compare(solver->grid->team, stencil_hash_reals(hash, &options->tolerance, 1),
                                "the tolerance, or in how long they run or how often they look");
}

static stencil_status converge(run *r) {
    const stencil_until_options *options = &r->options;
    STENCIL_TRY(
        stencil_team_run(r->solver->grid->team, (stencil_call){"until", compare_part, .handle = r->solver, options}));
    STENCIL_TRY(r->reduction.expression ? stencil_criterion_open(&r->criterion, r->solver, &r->reduction)
                                        : stencil_steady_open(&r->steady, r->solver));
    STENCIL_TRY(check_fields(r, true));
    while (!r->result.converged && r->result.steps < options->max_steps)
        STENCIL_TRY(take_leg(r));
    return STENCIL_OK;
}

stencil_status stencil_solver_run_until(stencil_solver *solver, const stencil_until_options *options,
                                        stencil_convergence *convergence) {
    STENCIL_ENTER();
    run r = {.solver = solver, .result.value = NAN, .reported = stencil_host_seconds()};
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(convergence);
    STENCIL_TRY(stencil_grid_agree(solver->grid, read_options(&r, options, convergence)));
    stencil_status status = converge(&r);
    stencil_criterion_close(&r.criterion);
    stencil_steady_close(&r.steady);
    drop_twin(&r);
    STENCIL_TRY(stencil_options_write(convergence, &r.result, sizeof r.result, "stencil_convergence"));
    return status;
}
