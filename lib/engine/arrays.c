/* Where a solver's arrays lie, and which buffer holds which time level. */
#include "base/error.h"
#include "base/integers.h"
#include "engine/solver.h"

/* The cells of a region's gap that its arrays do not store. At least a radius of zeros stays between the two pieces,
 * and along the last axis the second piece starts aligned. */
static int64_t skipped_cells(const stencil_model *model, const stencil_region *region) {
    int64_t begin = region->box.begin[region->axis];
    int64_t stored = stencil_max(region->gap_begin - begin, 0) + stencil_model_radius(model);
    stored = stencil_round_up(stored, region->axis == 2 ? STENCIL_ROW_ALIGNMENT : 1);
    return region->gap_begin < region->gap_end ? stencil_max(region->gap_end - begin - stored, 0) : 0;
}

stencil_status stencil_solver_lay_out(const stencil_solver *solver, int array, unsigned axes, stencil_layout *layout) {
    const stencil_model *model = &solver->model;
    const stencil_region *region = &model->regions[model->arrays[array].region];
    int64_t size[3];
    int64_t margin[3];
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = axes >> axis & 1 ? region->box.end[axis] - region->box.begin[axis] : 0;
        margin[axis] = solver->plan.halo[axis];
        margin[axis] += stencil_grid_has_axis(solver->grid, axis) ? stencil_model_radius(model) : 0;
    }
    size[region->axis] -= skipped_cells(model, region);
    return stencil_layout_make(solver->grid->context, size, margin, solver->dtype,
                               (size_t)stencil_model_cell_bytes(model, array), "the solver", layout);
}

void stencil_solver_locate(const stencil_solver *solver, stencil_geometry *geometry) {
    const stencil_model *model = &solver->model;
    *geometry = (stencil_geometry){0};
    for (int axis = 0; axis < 3; axis++) {
        geometry->size[axis] = model->regions[0].box.end[axis];
        geometry->halo[axis] = solver->plan.halo[axis];
    }
    for (int r = 0; r < model->region_count; r++) {
        const stencil_region *region = &model->regions[r];
        stencil_cells *pieces = geometry->piece[r];
        for (int axis = 0; axis < 3; axis++) {
            pieces[0].begin[axis] = region->box.begin[axis] - geometry->halo[axis];
            pieces[0].end[axis] = region->box.end[axis] + geometry->halo[axis];
        }
        if (region->gap_begin < region->gap_end) {
            pieces[1] = pieces[0];
            pieces[0].end[region->axis] = region->gap_begin;
            pieces[1].begin[region->axis] = region->gap_end;
        }
    }
    for (int array = 0; array < model->array_count; array++) {
        const stencil_region *region = &model->regions[model->arrays[array].region];
        const stencil_layout *layout = &solver->arrays[array].layout;
        geometry->layout[array] = *layout;
        geometry->origin[array][0] = 2 * layout->origin - stencil_layout_index(layout, region->box.begin);
        geometry->origin[array][1] =
            geometry->origin[array][0] - skipped_cells(model, region) * layout->pitch[region->axis];
    }
}

static size_t buffer_bytes(const stencil_solver *solver, int array) {
    return (size_t)(solver->arrays[array].layout.length * stencil_model_cell_bytes(&solver->model, array));
}

/* Refuses the whole solver before any of it is allocated. */
static stencil_status check_budget(stencil_solver *solver) {
    long double total = 0;
    for (int array = 0; array < solver->model.array_count; array++) {
        const stencil_array_spec *spec = &solver->model.arrays[array];
        if (spec->absent)
            continue;
        STENCIL_TRY(stencil_solver_lay_out(solver, array, spec->axes, &solver->arrays[array].layout));
        total += (long double)buffer_bytes(solver, array) * (spec->role == STENCIL_DOUBLE_BUFFERED ? 2 : 1);
        total -= spec->field ? stencil_memory_bytes(spec->field->store.memory) : 0;
    }
    return stencil_memory_check(solver->grid->context, total, 0, "beside its fields, the solver");
}

stencil_status stencil_solver_allocate(stencil_solver *solver) {
    const stencil_model *model = &solver->model;
    stencil_context *context = solver->grid->context;
    STENCIL_TRY(check_budget(solver));
    /* Moving a field takes its memory twice for a moment, so that comes first. */
    for (int array = 0; array < model->array_count; array++)
        if (model->arrays[array].field)
            STENCIL_TRY(stencil_field_lay_out(model->arrays[array].field, &solver->arrays[array].layout));
    for (int array = 0; array < model->array_count; array++) {
        const stencil_array_spec *spec = &model->arrays[array];
        stencil_array_state *state = &solver->arrays[array];
        if (spec->role != STENCIL_COEFFICIENT && !spec->field)
            STENCIL_TRY(stencil_memory_create(context, buffer_bytes(solver, array), NULL, "the solver", &state->now));
        if (spec->role == STENCIL_DOUBLE_BUFFERED)
            STENCIL_TRY(stencil_memory_create(context, buffer_bytes(solver, array), NULL, "the solver", &state->next));
    }
    return STENCIL_OK;
}

stencil_memory *stencil_solver_now(const stencil_solver *solver, int array) {
    const stencil_field *field = solver->model.arrays[array].field;
    return field ? field->store.memory : solver->arrays[array].now;
}

void stencil_solver_flip(stencil_solver *solver, int stage) {
    for (int array = 0; array < solver->model.array_count; array++) {
        stencil_field *field = solver->model.arrays[array].field;
        stencil_array_state *state = &solver->arrays[array];
        if (!state->next || !(stencil_model_writers(&solver->model, array) >> stage & 1))
            continue;
        stencil_memory *written = state->next;
        state->next = stencil_solver_now(solver, array);
        *(field ? &field->store.memory : &state->now) = written;
    }
}

static stencil_status adopt_field(stencil_solver *solver, stencil_field *field, stencil_array_state *state) {
    STENCIL_TRY(stencil_field_lay_out(field, &state->layout));
    bool new_faces = state->faces_version != field->faces_version;
    if (new_faces) {
        stencil_memory *walls = NULL;
        STENCIL_TRY(stencil_walls_create(field, &walls));
        stencil_memory_release(state->walls);
        state->walls = walls;
        STENCIL_TRY(stencil_ghosts_refresh(&solver->ghosts, field, state->walls, state->next, true));
    }
    if (new_faces || state->values_version != field->values_version)
        STENCIL_TRY(stencil_ghosts_refresh(&solver->ghosts, field, state->walls, field->store.memory, true));
    state->faces_version = field->faces_version;
    /* This solver is about to step, so any other on the field will have to refresh. */
    state->values_version = ++field->values_version;
    return STENCIL_OK;
}

stencil_status stencil_solver_adopt_fields(stencil_solver *solver) {
    for (int array = 0; array < solver->model.array_count; array++)
        if (solver->model.arrays[array].field)
            STENCIL_TRY(adopt_field(solver, solver->model.arrays[array].field, &solver->arrays[array]));
    return STENCIL_OK;
}

stencil_status stencil_solver_wrap(stencil_solver *solver) {
    const stencil_model *model = &solver->model;
    const stencil_field *field = model->arrays[0].field;
    /* Cells of the halo that are computed need all their centre values too. Otherwise it is only read, at neighbours.
     */
    bool computed = solver->plan.halo[0] || solver->plan.halo[1] || solver->plan.halo[2];
    for (int array = 0; array < model->array_count; array++) {
        const stencil_array_state *state = &solver->arrays[array];
        int64_t parts = stencil_model_cell_bytes(model, array) / (int64_t)stencil_dtype_bytes(solver->dtype);
        if (state->next || (computed && model->arrays[array].role != STENCIL_COEFFICIENT))
            STENCIL_TRY(
                stencil_ghosts_wrap(&solver->ghosts, field, &state->layout, parts, stencil_solver_now(solver, array)));
        if (state->next && computed)
            STENCIL_TRY(stencil_ghosts_wrap(&solver->ghosts, field, &state->layout, parts, state->next));
    }
    return STENCIL_OK;
}

stencil_status stencil_solver_open_array(const stencil_solver *solver, int array, int64_t part,
                                         stencil_window *window) {
    stencil_store store = {stencil_solver_now(solver, array), solver->arrays[array].layout,
                           solver->model.arrays[array].dtype};
    store.layout.origin += part * store.layout.length;
    return stencil_window_open(&store, solver->grid->ndim, solver->model.arrays[0].field->interior, STENCIL_READ,
                               window);
}

stencil_status stencil_solver_write_previous(stencil_solver *solver, const stencil_array *values) {
    const stencil_field *field = solver->model.arrays[0].field;
    stencil_store store = {solver->arrays[0].next, solver->arrays[0].layout, solver->dtype};
    STENCIL_TRY(stencil_field_write_store(field, &store, field->interior, values, "previous"));
    solver->started = true;
    return STENCIL_OK;
}
