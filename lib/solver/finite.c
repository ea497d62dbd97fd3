/* The checks that a solver's fields stay finite, and within the range of its method. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "solver/solver.h"

/* Work is counted in reads of a neighbour, not timed, so that all the parts of a grid check together. */
static const double reads_to_check_a_cell = 16, reads_to_launch = 1e6;
/* Automatic checks take this share of the steps' work. They may also borrow a few milliseconds, or two checks, so that
 * a program of a few short calls has each one checked. */
static const double checking_share = 0.015, reads_to_borrow = 1e8;

static stencil_status check_every_part(stencil_call *call) {
    return stencil_solver_set_check_every(call->handle, call->number);
}

stencil_status stencil_solver_set_check_every(stencil_solver *solver, int64_t steps) {
    STENCIL_ENTER();
    STENCIL_ON_EACH_PART(solver, check_every_part, .number = steps);
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    if (steps < STENCIL_CHECK_AUTOMATICALLY)
        return stencil_fail(STENCIL_INVALID,
                            "a check every %" PRId64 " steps: the count must be positive, or 0 for no check", steps);
    STENCIL_TRY(stencil_team_compare(solver->grid->team, (uint64_t)steps, "how often they check"));
    solver->checks.every = steps;
    return STENCIL_OK;
}

static double count_cells(const stencil_grid *grid) {
    return (double)grid->whole[0] * (double)grid->whole[1] * (double)grid->whole[2];
}

/* Whether `count` more automatic checks can be afforded. If so, the first is paid for. */
static bool afford(stencil_solver *solver, int count) {
    const stencil_model *model = &solver->model;
    double cells = count_cells(solver->grid);
    double cost = model->hooks.check ? reads_to_launch + cells * (double)stencil_model_reads(model) : 0;
    for (int array = 0; array < model->array_count; array++)
        if (stencil_array_is_written_field(&model->arrays[array]))
            cost += reads_to_launch + cells * reads_to_check_a_cell;
    bool affordable = solver->checks.debt + count * cost <= fmax(2 * cost, reads_to_borrow);
    solver->checks.debt += affordable ? cost : 0;
    return affordable;
}

void stencil_solver_earn_checks(stencil_solver *solver, int64_t steps) {
    double reads =
        count_cells(solver->grid) * (double)(solver->model.stage_count * stencil_model_reads(&solver->model));
    double earned = checking_share * (reads_to_launch + (double)steps * reads);
    solver->checks.debt = fmax(solver->checks.debt - earned, 0);
}

/* Finds the written fields that hold NaN, and those that stay within the model's limit. For a field with components the
 * first will do, since a step mixes them all. */
static stencil_status measure(const stencil_solver *solver, stencil_set *nan, stencil_set *bounded) {
    const stencil_model *model = &solver->model;
    *nan = *bounded = (stencil_set){0};
    for (int array = 0; array < model->array_count; array++) {
        const stencil_array_spec *spec = &model->arrays[array];
        double largest = 0;
        if (spec->field && !stencil_dtype_is_integer(spec->dtype) && stencil_model_live_levels(model, array))
            STENCIL_TRY(stencil_field_magnitude(spec->field, &spec->field->store, &largest));
        stencil_set_add_if(nan, array, isnan(largest));
        stencil_set_add_if(bounded, array, largest < (model->limit && array == 0 ? model->limit : INFINITY));
    }
    return STENCIL_OK;
}

static bool means_infinity(const stencil_solver *solver) {
    bool given = false;
    for (int number = 0; number < solver->model.number_count; number++)
        given |= isinf(solver->numbers[number]) != 0;
    for (int part = 0; part <= solver->model.code->part_count; part++)
        given |= stencil_code_mentions(solver->model.code->texts[part], "INFINITY");
    return given;
}

stencil_status stencil_solver_note_infinities(stencil_solver *solver) {
    stencil_set nan;
    if (!stencil_model_is_users(&solver->model) || solver->checks.every != STENCIL_CHECK_AUTOMATICALLY)
        return STENCIL_OK;
    if (means_infinity(solver) || !afford(solver, 2))
        return STENCIL_OK;
    return measure(solver, &nan, &solver->checks.bounded);
}

static stencil_status refuse(const stencil_solver *solver, const stencil_set *spoilt, int64_t since) {
    const stencil_model *model = &solver->model;
    stencil_phrase names = {""};
    int count = 0;
    if (model->limit)
        return stencil_fail(STENCIL_NOT_FINITE, "the %s has diverged by step %" PRId64 ", at time %g: %s", model->name,
                            solver->steps, stencil_solver_time(solver, solver->steps), model->remedy);
    for (int array = 0; array < model->array_count; array++)
        if (stencil_set_has(spoilt, array))
            names = stencil_phrase_format("%s%s%s", names.text, count++ ? ", " : "", model->arrays[array].name);
    return stencil_fail(STENCIL_NOT_FINITE,
                        "the field%s %s became NaN or infinite between steps %" PRId64 " and %" PRId64
                        ": try a smaller dt, and look for a division by zero or such a value in the inputs",
                        count > 1 ? "s" : "", names.text, since, solver->steps);
}

stencil_status stencil_solver_check_values(stencil_solver *solver, bool last) {
    int64_t every = solver->checks.every;
    bool due = every > 0 && solver->steps % every == 0 && solver->steps != solver->checks.last_regular;
    stencil_set spoilt;
    stencil_set bounded;
    /* A check within a call leaves enough for one at its end. */
    if (!due && !((every < 0 || (every > 0 && solver->model.limit)) && afford(solver, last ? 1 : 2)))
        return STENCIL_OK;
    STENCIL_TRY(measure(solver, &spoilt, &bounded));
    for (int array = 0; array < solver->model.array_count; array++)
        stencil_set_add_if(&spoilt, array,
                           !stencil_set_has(&bounded, array) && (due || !stencil_model_is_users(&solver->model) ||
                                                                 stencil_set_has(&solver->checks.bounded, array)));
    if (stencil_set_count(&spoilt, solver->model.array_count))
        return refuse(solver, &spoilt,
                      due ? solver->checks.last_regular : stencil_min(solver->checks.last, solver->steps - 1));
    solver->checks.last = solver->steps;
    solver->checks.last_regular = due ? solver->steps : solver->checks.last_regular;
    return solver->model.hooks.check ? solver->model.hooks.check(solver) : STENCIL_OK;
}
