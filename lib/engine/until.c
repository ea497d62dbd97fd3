/* Runs a solver until a reduction over its fields is small. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/integers.h"
#include "base/options.h"
#include "engine/solver.h"
#include "field/named.h"

enum { USUAL_INTERVAL = 100 };
static const double seconds_between_reports = 0.05;

typedef struct {
    stencil_solver *solver;
    stencil_until_options options;
    stencil_formula_options reduction;
    stencil_phrase expression; /* The default. */
    /* What the reduction sees. Each list has room for one too many, which the formula refuses, and for its end. */
    stencil_named_field fields[STENCIL_MAX_FIELDS + 2];
    stencil_parameter parameters[STENCIL_MAX_PARAMETERS + 2];
    int field_count, parameter_count;
    /* For each field whose past the reduction reads: that name, a field to hold it, and the map that fills that. */
    stencil_phrase names[STENCIL_MAX_ARRAYS];
    stencil_field *pasts[STENCIL_MAX_ARRAYS];
    stencil_formula *copies[STENCIL_MAX_ARRAYS];
    stencil_formula *formula;
    bool timed; /* Whether it reads the solver's time. */
    bool unbounded[STENCIL_MAX_ARRAYS];
    stencil_convergence result;
    double reported;
} run;

/* Whether the reduction uses a name that the caller has not given a meaning. */
static bool is_wanted(const run *r, const char *name) {
    for (int f = 0; f < r->field_count; f++)
        if (strcmp(r->fields[f].name, name) == 0)
            return false;
    for (int p = 0; p < r->parameter_count; p++)
        if (strcmp(r->parameters[p].name, name) == 0)
            return false;
    return stencil_code_mentions(r->reduction.expression, name) || stencil_code_mentions(r->reduction.preamble, name) ||
           stencil_code_mentions(r->reduction.combine, name);
}

static void add_field(run *r, stencil_named_field field) {
    if (r->field_count <= STENCIL_MAX_FIELDS)
        r->fields[r->field_count++] = field;
}

static void add_parameter(run *r, stencil_parameter parameter) {
    if (r->parameter_count <= STENCIL_MAX_PARAMETERS)
        r->parameters[r->parameter_count++] = parameter;
}

/* Adds the solver's field of this name, and its past, if the reduction reads them, or the field `always`. */
static stencil_status add_own(run *r, int place, const char *name, bool always) {
    stencil_field *field = NULL;
    r->names[place] = stencil_phrase_format("%s_prev", name);
    bool recalled = is_wanted(r, r->names[place].text);
    bool read = always || is_wanted(r, name);
    if (!recalled && !read)
        return STENCIL_OK;
    STENCIL_TRY(stencil_solver_get_field(r->solver, name, &field));
    /* The solver keeps it. */
    stencil_field_release(field);
    if (read)
        add_field(r, (stencil_named_field){name, field});
    if (!recalled)
        return STENCIL_OK;
    STENCIL_TRY(stencil_field_create(field->grid, STENCIL_FIELD(.dtype = r->solver->dtype), &r->pasts[place]));
    add_field(r, (stencil_named_field){r->names[place].text, r->pasts[place]});
    return stencil_map_create(
        r->pasts[place], STENCIL_FORMULA(.expression = "u", .fields = STENCIL_FIELDS({"u", field})), &r->copies[place]);
}

static stencil_status choose_expression(run *r) {
    const stencil_model *model = &r->solver->model;
    const char *name = model->arrays[0].name;
    for (int array = 1; array < model->array_count; array++)
        if (model->arrays[array].field && stencil_model_writers(model, array))
            return stencil_fail(
                STENCIL_INVALID,
                "this solver writes several fields: give the expression to watch, such as fabs(%s - %s_prev)", name,
                name);
    r->expression = stencil_phrase_format("abs(%s - %s_prev)", name, name);
    r->reduction.expression = model->change ? model->change : r->expression.text;
    return STENCIL_OK;
}

static stencil_status set_up(run *r) {
    const stencil_model *model = &r->solver->model;
    stencil_formula_options *reduction = &r->reduction;
    for (const stencil_named_field *field = reduction->fields; field && field->name; field++)
        add_field(r, *field);
    for (const stencil_parameter *parameter = reduction->parameters; parameter && parameter->name; parameter++)
        add_parameter(r, *parameter);
    for (int d = 0; d < model->derived_count; d++)
        STENCIL_TRY(add_own(r, d, model->derived[d], false));
    for (int array = 0; array < model->array_count && !model->derived; array++)
        if (model->arrays[array].field)
            STENCIL_TRY(add_own(r, array, model->arrays[array].name, false));
    for (int p = 0; model->code && p < model->code->parameter_count; p++)
        if (is_wanted(r, model->code->parameters[p]))
            add_parameter(
                r, (stencil_parameter){model->code->parameters[p], r->solver->numbers[STENCIL_NUMBER_PARAMETERS + p]});
    if (is_wanted(r, "dt"))
        add_parameter(r, (stencil_parameter){"dt", r->solver->dt});
    r->timed = is_wanted(r, "t");
    if (r->timed)
        add_parameter(r, (stencil_parameter){"t", 0});
    if (r->field_count == 0)
        STENCIL_TRY(add_own(r, 0, model->derived ? model->derived[0] : model->arrays[0].name, true));
    if (!reduction->combine) {
        /* The largest, or NaN. */
        reduction->combine = "x != x || x > y ? x : y";
        reduction->identity = -INFINITY;
    }
    reduction->size = sizeof *reduction;
    reduction->fields = r->fields;
    reduction->parameters = r->parameters;
    return stencil_reduction_create(reduction, &r->formula);
}

static stencil_status report(run *r, bool last) {
    const stencil_until_options *options = &r->options;
    if (!last && !stencil_grid_has_ranks(r->solver->grid) &&
        stencil_host_seconds() - r->reported < seconds_between_reports)
        return STENCIL_OK;
    bool goes_on = !options->progress ||
                   options->progress(options->user, r->result.steps, last ? r->result.steps : options->max_steps);
    r->reported = stencil_host_seconds();
    return stencil_grid_agree(
        r->solver->grid, goes_on || last
                             ? STENCIL_OK
                             : stencil_fail(STENCIL_CANCELLED, "cancelled after %" PRId64 " steps", r->result.steps));
}

static stencil_status take(run *r, int64_t steps, bool reports) {
    while (steps > 0) {
        int64_t before = steps;
        stencil_status status = stencil_solver_advance(r->solver, &steps);
        r->result.steps += before - steps;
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

/* A combination such as fmax passes over NaN, so a run that has diverged can look settled. A field of distances may
 * hold infinity from the start. */
static stencil_status check_fields(run *r, bool starting) {
    const stencil_model *model = &r->solver->model;
    for (int array = 0; array < model->array_count; array++) {
        double largest = 0;
        if (stencil_array_is_written_field(&model->arrays[array]))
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

static stencil_status take_leg(run *r) {
    int64_t steps =
        stencil_min(r->options.every ? r->options.every : USUAL_INTERVAL, r->options.max_steps - r->result.steps);
    STENCIL_TRY(take(r, steps - 1, true));
    for (int array = 0; array < r->solver->model.array_count; array++)
        if (r->copies[array])
            STENCIL_TRY(stencil_formula_run(r->copies[array], NULL));
    STENCIL_TRY(take(r, 1, false));
    if (r->timed)
        STENCIL_TRY(
            stencil_formula_set(r->formula, STENCIL_PARAMETERS({"t", (double)r->solver->steps * r->solver->dt})));
    STENCIL_TRY(stencil_formula_run(r->formula, &r->result.value));
    if (isnan(r->result.value))
        return stencil_fail(STENCIL_NOT_FINITE,
                            "the reduction of %.200s became NaN between steps %" PRId64 " and %" PRId64,
                            r->reduction.expression, r->solver->steps - steps, r->solver->steps);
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
    STENCIL_TRY(
        stencil_options_read(options->reduction, &r->reduction, sizeof r->reduction, "stencil_formula_options"));
    return r->reduction.expression ? STENCIL_OK : choose_expression(r);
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
    STENCIL_TRY(set_up(r));
    STENCIL_TRY(check_fields(r, true));
    while (!r->result.converged && r->result.steps < options->max_steps)
        STENCIL_TRY(take_leg(r));
    return STENCIL_OK;
}

stencil_status stencil_solver_run_until(stencil_solver *solver, const stencil_until_options *options,
                                        stencil_convergence *convergence) {
    run r = {.solver = solver, .result.value = NAN, .reported = stencil_host_seconds()};
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(convergence);
    STENCIL_TRY(stencil_grid_agree(solver->grid, read_options(&r, options, convergence)));
    stencil_status status = converge(&r);
    stencil_formula_release(r.formula);
    for (int array = 0; array < STENCIL_MAX_ARRAYS; array++) {
        stencil_formula_release(r.copies[array]);
        stencil_field_release(r.pasts[array]);
    }
    STENCIL_TRY(stencil_options_write(convergence, &r.result, sizeof r.result, "stencil_convergence"));
    return status;
}
