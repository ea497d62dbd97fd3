/* The checks that a solver's fields stay finite, or within its model's limit. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "engine/solver.h"

static stencil_status check_every_part(stencil_call *call) {
    return stencil_solver_set_check_every(call->handle, call->number);
}

stencil_status stencil_solver_set_check_every(stencil_solver *solver, int64_t steps) {
    STENCIL_ON_EACH_PART(solver, check_every_part, .number = steps);
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    if (steps < 0)
        return stencil_fail(STENCIL_INVALID, "a check every %" PRId64 " steps: the count must be positive", steps);
    STENCIL_TRY(stencil_team_compare(solver->grid->team, (uint64_t)steps, "how often they check"));
    solver->check_every = steps;
    return STENCIL_OK;
}

/* The first component will do, since a step mixes them all. The tuner's scratch copies step noise, and go unchecked. */
stencil_status stencil_solver_check_limit(const stencil_solver *solver) {
    const stencil_field *field = solver->model.arrays[0].field;
    double largest = 0;
    STENCIL_TRY(field->original ? STENCIL_OK : stencil_field_magnitude(field, &field->store, &largest));
    if (!(largest < solver->model.limit))
        return stencil_fail(STENCIL_NOT_FINITE, "the %s has diverged by step %" PRId64 ", at time %g: %s",
                            solver->model.name, solver->steps, (double)solver->steps * solver->dt,
                            solver->model.remedy);
    return STENCIL_OK;
}

stencil_status stencil_solver_check_finite(stencil_solver *solver) {
    const stencil_model *model = &solver->model;
    stencil_phrase names = {""};
    int count = 0;
    if (!solver->check_every || solver->steps % solver->check_every || solver->steps == solver->checked)
        return STENCIL_OK;
    for (const stencil_array_spec *array = model->arrays; array < model->arrays + model->array_count; array++) {
        double largest = 0;
        if (stencil_array_is_written_field(array))
            STENCIL_TRY(stencil_field_magnitude(array->field, &array->field->store, &largest));
        if (!isfinite(largest))
            names = stencil_phrase_format("%s%s%s", names.text, count++ ? ", " : "", array->name);
    }
    if (count)
        return stencil_fail(STENCIL_NOT_FINITE,
                            "the field%s %s became NaN or infinite between steps %" PRId64 " and %" PRId64
                            ": try a smaller dt, and look for a division by zero or such a value in the inputs",
                            count > 1 ? "s" : "", names.text, solver->checked, solver->steps);
    solver->checked = solver->steps;
    return STENCIL_OK;
}
