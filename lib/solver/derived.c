/* The fields that a caller sees: a model's own, or those that it derives from values which it keeps to itself. */
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "solver/solver.h"

/* The derived fields come first, and then the arrays. */
static int count_places(const stencil_model *model) { return model->derived_count + model->array_count; }

static stencil_field *field_at(const stencil_solver *solver, int place) {
    int array = place - solver->model.derived_count;
    return array < 0 ? solver->derived[place] : stencil_array_shown(&solver->model.arrays[array]);
}

/* NULL for an array that is no field. */
static const char *name_at(const stencil_model *model, int place) {
    int array = place - model->derived_count;
    return array < 0                                    ? model->derived[place]
           : stencil_array_shown(&model->arrays[array]) ? model->arrays[array].name
                                                        : NULL;
}

const char *stencil_solver_name_field(const stencil_solver *solver, const stencil_field *field) {
    for (int place = 0; field && place < count_places(&solver->model); place++)
        if (field_at(solver, place) == field)
            return name_at(&solver->model, place);
    return NULL;
}

stencil_status stencil_solver_find_field(const stencil_solver *solver, const stencil_field *field, const char *what,
                                         const stencil_field **found) {
    int array = 0;
    *found = field;
    if (stencil_solver_name_field(solver, field))
        return STENCIL_OK;
    if (solver->model.derived)
        return stencil_fail(STENCIL_INVALID, "the field for %s must be one that this solver has given, such as its %s",
                            what, solver->model.derived[solver->model.derived_near - 1]);
    STENCIL_TRY(stencil_model_find_field(&solver->model, field, what, &array));
    *found = solver->model.arrays[array].field;
    return STENCIL_OK;
}

static stencil_status fill_derived(void *debtor) {
    stencil_solver *solver = debtor;
    return solver->model.hooks.derive(solver);
}

stencil_status stencil_solver_fill_margins(stencil_solver *solver, int64_t steps, bool changed) {
    stencil_arrays *arrays = &solver->arrays;
    if (solver->grid->team && (changed || arrays->halos.fresh_steps < steps)) {
        STENCIL_TRY(stencil_arrays_widen_fields(arrays));
        STENCIL_TRY(stencil_halos_exchange(arrays, false));
        /* Array 0's ghost cells are constant. */
        for (int array = 1; array < solver->model.array_count; array++)
            arrays->of[array].walled = false;
    }
    unsigned axes = stencil_field_periodic_axes(solver->model.arrays[0].field);
    return stencil_arrays_wrap_level(arrays, 0, STENCIL_NOW,
                                     axes & ~((unsigned)(arrays->rows_wrapped && !changed) << 2));
}

stencil_status stencil_solver_derive(stencil_solver *solver, bool changed) {
    int reach = 0;
    for (int d = 0; d < STENCIL_MAX_DERIVED; d++)
        if (solver->derived[d]) {
            solver->derived[d]->values_version++;
            reach = d < solver->model.derived_near ? 1 : 2;
        }
    if (!reach)
        return STENCIL_OK;
    STENCIL_TRY(stencil_solver_fill_margins(solver, reach, changed));
    solver->debt = (stencil_debt){fill_derived, .debtor = solver};
    for (int d = 0; d < STENCIL_MAX_DERIVED; d++)
        if (solver->derived[d])
            stencil_memory_owe(solver->derived[d]->store.memory, &solver->debt);
    return STENCIL_OK;
}

stencil_status stencil_solver_fill_derived(const stencil_solver *solver) {
    for (int d = 0; d < STENCIL_MAX_DERIVED; d++)
        STENCIL_TRY(solver->derived[d] ? stencil_memory_claim(solver->derived[d]->store.memory) : STENCIL_OK);
    return STENCIL_OK;
}

static stencil_status adopt_part(stencil_call *call) {
    stencil_solver *solver = call->handle;
    STENCIL_TRY(stencil_team_compare(solver->grid->team, (uint64_t)call->number, "the field that they ask for"));
    stencil_field *field = solver->derived[call->number] = stencil_field_retain(stencil_team_own(call->more));
    field->derived = true;
    stencil_status status = stencil_solver_derive(solver, true);
    /* The first filling compiles, which may fail. Later ones then have little that can. */
    status =
        stencil_team_agree(solver->grid->team, status == STENCIL_OK ? stencil_solver_fill_derived(solver) : status);
    if (status != STENCIL_OK) {
        solver->derived[call->number] = NULL;
        stencil_memory_owe(field->store.memory, NULL);
        stencil_field_release(field);
    }
    return status;
}

static stencil_status create_derived(stencil_solver *solver, int place) {
    const stencil_field *own = solver->model.arrays[0].field;
    const stencil_boundary *kinds[] = {STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN),
                                       STENCIL_BOUNDARY(.kind = STENCIL_PERIODIC)};
    stencil_field_options options = {sizeof options, .dtype = solver->dtype, .storage = STENCIL_BUFFER};
    stencil_field *field = NULL;
    for (int i = 0; i < 2 * own->grid->ndim; i++)
        options.sides[i / 2][i % 2] =
            kinds[own->sides[stencil_axis_inner(own->grid->ndim, i / 2)][0].kind == STENCIL_PERIODIC];
    if (own->recording)
        return stencil_fail(STENCIL_INVALID,
                            "the solver is running ahead of its snapshots: ask for its %s before they begin",
                            solver->model.derived[place]);
    STENCIL_TRY(stencil_field_create(own->grid, &options, &field));
    stencil_status status = stencil_team_run(
        solver->grid->team, (stencil_call){"derive", adopt_part, .handle = solver, NULL, place, field});
    stencil_field_release(field);
    return status;
}

static stencil_status take_up_part(stencil_call *call) {
    stencil_solver *solver = call->handle;
    STENCIL_TRY(stencil_team_compare(solver->grid->team, (uint64_t)call->number, "the field that they ask for"));
    return solver->model.hooks.take_up(solver, (int)call->number);
}

/* The caller gets an offered field only from here. */
static stencil_status take_up(stencil_solver *solver, const char *name) {
    for (int f = 0; f < STENCIL_MAX_OFFERED && solver->model.offered[f]; f++)
        if (strcmp(solver->model.offered_names[f], name) == 0)
            return stencil_team_run(solver->grid->team,
                                    (stencil_call){"take up", take_up_part, .handle = solver, NULL, f});
    return STENCIL_OK;
}

stencil_status stencil_solver_get_field(stencil_solver *solver, const char *name, stencil_field **field) {
    STENCIL_ENTER();
    stencil_phrase known = {""};
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(name);
    STENCIL_REQUIRE(field);
    STENCIL_TRY(take_up(solver, name));
    for (int place = 0; place < count_places(&solver->model); place++) {
        const char *own = name_at(&solver->model, place);
        if (own && strcmp(own, name) == 0) {
            STENCIL_TRY(field_at(solver, place) ? STENCIL_OK : create_derived(solver, place));
            *field = stencil_field_retain(field_at(solver, place));
            return STENCIL_OK;
        }
        known = own ? stencil_phrase_format("%s%s%s", known.text, known.text[0] ? ", " : "", own) : known;
    }
    for (int f = 0; f < STENCIL_MAX_OFFERED && solver->model.offered[f]; f++)
        known = stencil_phrase_format("%s%s%s", f ? known.text : "", f ? ", " : "", solver->model.offered_names[f]);
    return stencil_fail(STENCIL_INVALID, "a %s solver has no field \"%.80s\": it has %s", solver->model.name, name,
                        known.text);
}

stencil_status stencil_solver_get_field_name(const stencil_solver *solver, int64_t index, const char **name) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_REQUIRE(name);
    *name = NULL;
    for (int place = 0; place < count_places(&solver->model) && !*name; place++)
        if (field_at(solver, place) && index-- == 0)
            *name = name_at(&solver->model, place);
    return STENCIL_OK;
}
