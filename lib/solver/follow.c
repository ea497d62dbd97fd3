/* Coefficients that were given as fields, or that come from a field's sides. A change counts from the next step. */
#include "base/error.h"
#include "base/options.h"
#include "field/halo.h"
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

stencil_status stencil_solver_weigh(const stencil_solver *solver, stencil_positions positions, bool *current) {
    if (!stencil_positions_are_scaled(positions))
        return STENCIL_OK;
    *current = false;
    return solver->model.hooks.weigh_points(solver, positions);
}

static stencil_status weigh_all(stencil_solver *solver) {
    for (const stencil_sources *group = solver->points.sources; group; group = group->next)
        STENCIL_TRY(stencil_solver_weigh(solver, group->positions, &solver->points.current));
    for (const stencil_receivers *group = solver->points.receivers; group; group = group->next)
        STENCIL_TRY(stencil_solver_weigh(solver, group->positions, &solver->points.current));
    return STENCIL_OK;
}

stencil_status stencil_solver_apply(stencil_solver *solver, const stencil_array *const *values) {
    STENCIL_TRY(stencil_arrays_widen_fields(&solver->arrays));
    STENCIL_TRY(solver->model.hooks.set(solver, values));
    if (solver->inputs.dt != 0) {
        solver->clock.retimed = true;
        stencil_clock_set(solver, stencil_solver_time(solver, solver->steps), solver->inputs.dt);
    }
    stencil_solver_follow(solver, values);
    solver->disturbed = true;
    STENCIL_TRY(weigh_all(solver));
    return stencil_solver_derive(solver, true);
}

static stencil_status take_drive(stencil_solver *solver, int array) {
    stencil_array_spec *spec = &solver->model.arrays[array];
    stencil_walled walled = stencil_arrays_walled(&solver->model, array);
    unsigned driven = 0;
    for (int i = 0; i < 6; i++)
        driven |= (unsigned)(spec->field->sides[i / 2][i % 2].drive != NULL) << i;
    STENCIL_TRY(solver->model.surfaces || spec->usage.central ? STENCIL_OK : stencil_field_check_plain(spec->field));
    if (driven == spec->driven)
        return STENCIL_OK;
    if (driven && !stencil_model_steps(&solver->model, array))
        return stencil_fail(
            STENCIL_INVALID,
            "the field %s is only read, so its sides cannot follow a series: assign %s_next in the code", spec->name,
            spec->name);
    STENCIL_TRY(stencil_ghosts_check(&walled));
    STENCIL_TRY(stencil_plan_check_sides(&solver->plan, &solver->model));
    spec->driven = driven;
    solver->program.current = solver->points.current = false;
    return STENCIL_OK;
}

stencil_status stencil_solver_take_drives(stencil_solver *solver) {
    for (int array = 0; array < solver->model.array_count; array++)
        STENCIL_TRY(solver->model.arrays[array].field ? take_drive(solver, array) : STENCIL_OK);
    return STENCIL_OK;
}

/* A scratch field shares the series of its original, which keeps the count. */
void stencil_solver_count_drives(stencil_solver *solver, int64_t steps) {
    const stencil_model *model = &solver->model;
    for (const stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++)
        for (int i = 0; i < 6 && spec->field && !spec->field->original; i++) {
            stencil_drive *drive = spec->field->sides[i / 2][i % 2].drive;
            if (drive) {
                drive->step = steps ? stencil_min(drive->step + steps, drive->count) : 0;
                drive->phase = steps ? drive->phase : 0;
            }
        }
}

stencil_status stencil_solver_take_sides(stencil_solver *solver) {
    STENCIL_TRY(stencil_solver_take_drives(solver));
    uint64_t sides = solver->model.arrays[0].field->faces_version;
    STENCIL_TRY(solver->model.hooks.take_sides && sides != solver->inputs.sides_version
                    ? solver->model.hooks.take_sides(solver)
                    : STENCIL_OK);
    solver->inputs.sides_version = sides;
    return STENCIL_OK;
}

stencil_status stencil_solver_continue(stencil_solver *solver, int array, const stencil_array *values) {
    const char *name = solver->model.arrays[array].name;
    stencil_window window = {0};
    stencil_change change = {0};
    stencil_status status = stencil_halo_open_input(solver->model.arrays[0].field, values, 0, name, STENCIL_FINITE,
                                                    STENCIL_F64, NULL, &window);
    if (status == STENCIL_OK)
        status = stencil_change_add(&change, solver, array, (stencil_coefficient){&window.view, 1, 1, .name = name});
    solver->changes++;
    return stencil_change_end(&change, solver, stencil_window_close(&window, status));
}

/* Copies a field that the code continues into the layers, if it has been written. */
static stencil_status copy_continued(stencil_solver *solver, int array) {
    const stencil_field *field = solver->model.arrays[array].continued;
    const stencil_array given = {sizeof given, .field = field};
    double written = field->values_version != solver->arrays.of[array].values_version;
    STENCIL_TRY(stencil_team_maximum(solver->grid->team, &written, 1));
    STENCIL_TRY(written != 0 ? stencil_solver_continue(solver, array, &given) : STENCIL_OK);
    solver->arrays.of[array].values_version = field->values_version;
    return STENCIL_OK;
}

stencil_status stencil_solver_catch_up(stencil_solver *solver) {
    stencil_array arrays[STENCIL_MAX_FOLLOWED];
    const stencil_array *values[STENCIL_MAX_INPUTS] = {0};
    bool any = false;
    STENCIL_TRY(stencil_solver_take_sides(solver));
    for (int array = 0; array < solver->model.array_count; array++)
        STENCIL_TRY(solver->model.arrays[array].continued ? copy_continued(solver, array) : STENCIL_OK);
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
