/* Coefficients that were given as fields, or that come from a field's sides. A change counts from the next step. */
#include "base/error.h"
#include "base/options.h"
#include "solver/solver.h"

void stencil_solver_unfollow(stencil_solver *solver, int input) {
    stencil_field_release(solver->inputs.followed[input].field);
    solver->inputs.followed[input].field = NULL;
}

void stencil_solver_follow(stencil_solver *solver, const stencil_array *const *values) {
    for (int input = 0; input < STENCIL_MAX_FOLLOWED; input++) {
        stencil_array given;
        if (!(solver->model.followed >> input & 1) || !values[input] ||
            stencil_options_read(values[input], &given, sizeof given, "") != STENCIL_OK)
            continue;
        stencil_field *field = stencil_team_own(given.field);
        /* Its own field changes within a batch, so it stands for the values that it has now. */
        field = field && !stencil_solver_name_field(solver, field) ? stencil_field_retain(field) : NULL;
        stencil_solver_unfollow(solver, input);
        solver->inputs.followed[input] = (stencil_followed){field, field ? field->values_version : 0};
    }
}

stencil_status stencil_solver_apply(stencil_solver *solver, const stencil_array *const *values) {
    STENCIL_TRY(stencil_arrays_widen_fields(&solver->arrays));
    STENCIL_TRY(solver->model.hooks.set(solver, values));
    stencil_solver_follow(solver, values);
    solver->disturbed = true;
    return stencil_solver_derive(solver, true);
}

stencil_status stencil_solver_take_sides(stencil_solver *solver) {
    uint64_t sides = solver->model.arrays[0].field->faces_version;
    STENCIL_TRY(solver->model.hooks.take_sides && sides != solver->inputs.sides_version
                    ? solver->model.hooks.take_sides(solver)
                    : STENCIL_OK);
    solver->inputs.sides_version = sides;
    return STENCIL_OK;
}

stencil_status stencil_solver_catch_up(stencil_solver *solver) {
    stencil_array arrays[STENCIL_MAX_FOLLOWED];
    const stencil_array *values[STENCIL_MAX_INPUTS] = {0};
    bool any = false;
    STENCIL_TRY(stencil_solver_take_sides(solver));
    for (int input = 0; input < STENCIL_MAX_FOLLOWED && solver->model.followed >> input; input++) {
        const stencil_followed *followed = &solver->inputs.followed[input];
        /* On a split grid, every part follows the same inputs, and a write may have reached only some of them. */
        double written = followed->field && followed->field->values_version != followed->version;
        STENCIL_TRY(followed->field ? stencil_team_maximum(solver->grid->team, &written, 1) : STENCIL_OK);
        arrays[input] = (stencil_array){sizeof *arrays, .field = followed->field};
        values[input] = written != 0 ? &arrays[input] : NULL;
        any |= written != 0;
    }
    solver->inputs.catching_up = true;
    stencil_status status = any ? stencil_solver_apply(solver, values) : STENCIL_OK;
    solver->inputs.catching_up = false;
    return status;
}
