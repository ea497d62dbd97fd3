/* Which memory holds which time level, and the cells around each. */
#include "base/error.h"
#include "field/halo.h"
#include "solver/solver.h"

stencil_store stencil_solver_level(const stencil_solver *solver, int array, int level) {
    const stencil_array_spec *spec = &solver->model.arrays[array];
    const stencil_array_state *state = &solver->arrays[array];
    if (spec->field && level == STENCIL_NOW)
        return spec->field->store;
    return (stencil_store){state->levels[level], state->layout, spec->dtype, state->exponents[level != STENCIL_NOW]};
}

stencil_store stencil_solver_component(const stencil_solver *solver, int array, int level, int64_t part) {
    if (!stencil_plan_pairs(&solver->plan, &solver->model, array))
        return stencil_store_component(stencil_solver_level(solver, array, level), part);
    stencil_store store = stencil_store_component(stencil_solver_level(solver, array, STENCIL_NOW), (part + 1) / 2);
    if (part > 0 && part % 2 == 0)
        store.memory = solver->arrays[array].levels[STENCIL_PREVIOUS];
    for (int i = 0; i < 6 && part % 2; i++)
        store.layout.origin +=
            (i % 2 ? 1 : -1) * (int64_t)(solver->model.towards[i / 2][i % 2] >> part & 1) * store.layout.pitch[i / 2];
    return store;
}

/* `first` is the earlier of the two. */
static void exchange(stencil_solver *solver, int array, int first, int second) {
    stencil_field *field = solver->model.arrays[array].field;
    stencil_memory **levels = solver->arrays[array].levels;
    stencil_memory **place = field && first == STENCIL_NOW ? &field->store.memory : &levels[first];
    stencil_memory *leaving = *place;
    *place = levels[second];
    levels[second] = leaving;
    if (place != &levels[first] && levels[STENCIL_NOW]) {
        stencil_memory_release(levels[STENCIL_NOW]);
        levels[STENCIL_NOW] = stencil_memory_retain(*place);
    }
}

void stencil_solver_rotate(stencil_solver *solver, int stage) {
    for (int array = 0; array < solver->model.array_count; array++) {
        const stencil_array_spec *spec = &solver->model.arrays[array];
        int count = stencil_plan_levels(&solver->plan, spec);
        if (count == 1 || !stencil_model_writes(&solver->model, stage, array))
            continue;
        bool starting = stage == STENCIL_STAGE_START && spec->role == STENCIL_DOUBLE_BUFFERED;
        if (!starting)
            exchange(solver, array, STENCIL_NOW, count > 2 ? STENCIL_SPARE : STENCIL_PREVIOUS);
        /* A launch of several steps has written the level before its last one to the second spare. */
        if (count > 2)
            exchange(solver, array, STENCIL_PREVIOUS, count > 3 && !starting ? STENCIL_SECOND_SPARE : STENCIL_SPARE);
    }
}

stencil_status stencil_solver_refresh(stencil_solver *solver, int array, int level, bool constants) {
    return stencil_ghosts_refresh(&solver->ghosts, solver->model.arrays[array].field, solver->walls,
                                  stencil_model_fields_before(&solver->model, array),
                                  stencil_solver_level(solver, array, level).memory, constants);
}

/* Makes the walls anew if any field's are out of date, and leaves those fields marked so. */
static stencil_status refresh_walls(stencil_solver *solver, bool exchanged) {
    const stencil_field *fields[STENCIL_MAX_ARRAYS];
    int count = 0;
    bool current = true;
    for (int array = 0; array < solver->model.array_count; array++) {
        stencil_array_state *state = &solver->arrays[array];
        const stencil_field *field = fields[count] = solver->model.arrays[array].field;
        state->walled &= field && !exchanged && state->faces_version == field->faces_version;
        current &= !field || state->walled;
        count += field != NULL;
    }
    if (current)
        return STENCIL_OK;
    stencil_memory_release(solver->walls);
    solver->walls = NULL;
    return stencil_walls_create(fields, count, &solver->walls);
}

static stencil_status refresh_field(stencil_solver *solver, int array, bool exchanged) {
    stencil_field *field = solver->model.arrays[array].field;
    stencil_array_state *state = &solver->arrays[array];
    bool anew = !state->walled;
    if (anew && state->levels[STENCIL_PREVIOUS])
        STENCIL_TRY(stencil_solver_refresh(solver, array, STENCIL_PREVIOUS, true));
    if (anew || state->values_version != field->values_version) {
        solver->rows_wrapped = false;
        STENCIL_TRY(stencil_solver_refresh(solver, array, STENCIL_NOW, true));
        if (solver->model.arrays[array].role == STENCIL_COEFFICIENT)
            STENCIL_TRY(stencil_ghosts_wrap(&solver->ghosts, stencil_model_wrapped_axes(&solver->model, array),
                                            &field->store, 1, NULL));
    }
    state->walled = true;
    state->faces_version = field->faces_version;
    field->widened &= !exchanged;
    /* This solver is about to step, so any other on the field will have to refresh. */
    state->values_version = ++field->values_version;
    return STENCIL_OK;
}

stencil_status stencil_solver_notice_changes(stencil_solver *solver) {
    for (int array = 0; array < solver->model.array_count; array++) {
        stencil_field *field = solver->model.arrays[array].transient ? NULL : solver->model.arrays[array].field;
        STENCIL_TRY(field ? stencil_field_level_scale(field) : STENCIL_OK);
        solver->rewritten |= field && solver->arrays[array].values_version != field->values_version;
        solver->disturbed |= field && solver->arrays[array].faces_version != field->faces_version;
        solver->moved |= field && field->widened;
    }
    double changes[] = {solver->rewritten, solver->disturbed, solver->moved};
    STENCIL_TRY(stencil_team_maximum(solver->grid->team, changes, 3));
    solver->rewritten = changes[0] != 0;
    solver->disturbed = changes[1] != 0;
    solver->moved = changes[2] != 0;
    return STENCIL_OK;
}

static stencil_status refresh_fields(stencil_solver *solver, bool exchanged) {
    STENCIL_TRY(refresh_walls(solver, exchanged));
    for (int array = 0; array < solver->model.array_count; array++)
        if (solver->model.arrays[array].field)
            STENCIL_TRY(refresh_field(solver, array, exchanged));
    return STENCIL_OK;
}

stencil_status stencil_solver_adopt_fields(stencil_solver *solver) {
    STENCIL_TRY(stencil_solver_house_fields(solver));
    STENCIL_TRY(stencil_solver_notice_changes(solver));
    STENCIL_TRY(stencil_solver_review_scale(solver));
    /* This also zeroes free surfaces, which a neighbour's halo may reach. */
    STENCIL_TRY(refresh_fields(solver, false));
    if (solver->grid->team && (solver->rewritten || solver->moved || !solver->started)) {
        STENCIL_TRY(stencil_solver_exchange(solver, true));
        STENCIL_TRY(refresh_fields(solver, true));
    }
    solver->moved = false;
    return STENCIL_OK;
}

stencil_status stencil_solver_wrap_level(stencil_solver *solver, int array, int level, unsigned axes) {
    int64_t parts = stencil_model_parts(&solver->model, array);
    stencil_store store = stencil_solver_level(solver, array, level);
    stencil_shifts shifts = {0};
    if (!stencil_plan_pairs(&solver->plan, &solver->model, array))
        return stencil_ghosts_wrap(&solver->ghosts, axes, &store, parts, NULL);
    for (int64_t slot = 1; 2 * slot < parts; slot++)
        shifts.of[slot] = stencil_solver_component(solver, array, level, 2 * slot - 1).layout.origin -
                          stencil_store_component(store, slot).layout.origin;
    STENCIL_TRY(stencil_ghosts_wrap(&solver->ghosts, axes, &store, (parts + 1) / 2, &shifts));
    store = stencil_solver_component(solver, array, level, 2);
    return stencil_ghosts_wrap(&solver->ghosts, axes, &store, parts / 2, NULL);
}

stencil_status stencil_solver_wrap(stencil_solver *solver) {
    const stencil_model *model = &solver->model;
    /* A halo that is computed needs all its cells' own values too. Otherwise it is only read, at neighbours. */
    bool computed = solver->plan.halo[0] || solver->plan.halo[1] || solver->plan.halo[2];
    for (int array = 0; array < model->array_count; array++) {
        const stencil_array_spec *spec = &model->arrays[array];
        if (spec->role == STENCIL_COEFFICIENT || stencil_plan_carries(&solver->plan, spec))
            continue;
        int count = computed ? 1 + spec->remembered : spec->role == STENCIL_DOUBLE_BUFFERED && !spec->central;
        unsigned axes = stencil_model_wrapped_axes(model, array) & ~((unsigned)solver->rows_wrapped << 2);
        for (int level = 0; level < count; level++)
            STENCIL_TRY(stencil_solver_wrap_level(solver, array, level, axes));
    }
    return STENCIL_OK;
}

stencil_status stencil_solver_open_array(const stencil_solver *solver, int array, int64_t part,
                                         stencil_window *window) {
    stencil_store store = stencil_solver_component(solver, array, STENCIL_NOW, part);
    stencil_cells box = stencil_field_covered(solver->model.arrays[0].field);
    const stencil_cells *region = &solver->model.regions[solver->model.arrays[array].region].box;
    for (int axis = 0; axis < 3; axis++) {
        box.begin[axis] -= region->begin[axis];
        box.end[axis] -= region->begin[axis];
    }
    return stencil_window_open(&store, solver->grid->ndim, box, STENCIL_READ, window);
}

void stencil_solver_lend(stencil_solver *solver, int array, stencil_memory *memory) {
    stencil_memory_retain(memory);
    stencil_memory_release(solver->arrays[array].levels[STENCIL_NOW]);
    solver->arrays[array].levels[STENCIL_NOW] = memory;
}

stencil_status stencil_solver_write_past(stencil_solver *solver, int array, const stencil_array *values,
                                         const char *name) {
    const stencil_field *field = solver->model.arrays[solver->model.arrays[array].owner].field;
    int level = solver->model.arrays[array].field ? STENCIL_PREVIOUS : STENCIL_NOW;
    stencil_store store = stencil_solver_level(solver, array, level);
    STENCIL_TRY(stencil_field_write_store(field, &store, values, name));
    solver->arrays[array].exponents[level] = store.exponent;
    solver->rewritten = true;
    for (int i = 0; i < 6; i++) {
        stencil_cells edge = field->interior;
        edge.begin[i / 2] = i % 2 ? edge.end[i / 2] - 1 : edge.begin[i / 2];
        edge.end[i / 2] = edge.begin[i / 2] + 1;
        if (field->faces[i / 2][i % 2].kind == STENCIL_FREE_SURFACE)
            STENCIL_TRY(stencil_store_zero(&store, edge));
    }
    return STENCIL_OK;
}
