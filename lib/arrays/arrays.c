/* Where a solver's arrays lie. */
#include "base/error.h"
#include "base/integers.h"
#include "solver/solver.h"

/* The cells of a region's gap that its arrays do not store. At least a radius of zeros stays between the two pieces,
 * and along the last axis the second piece starts aligned. */
static int64_t skipped_cells(const stencil_model *model, const stencil_region *region) {
    int64_t begin = region->box.begin[region->axis];
    int64_t stored = stencil_max(region->gap_begin - begin, 0) + model->radius;
    stored = stencil_round_up(stored, region->axis == 2 ? STENCIL_ROW_ALIGNMENT : 1);
    return region->gap_begin < region->gap_end ? stencil_max(region->gap_end - begin - stored, 0) : 0;
}

stencil_status stencil_solver_lay_out(const stencil_solver *solver, int array, unsigned axes, stencil_layout *layout) {
    const stencil_model *model = &solver->model;
    const stencil_region *region = &model->regions[model->arrays[array].region];
    int64_t size[3];
    int64_t margin[3];
    if (stencil_plan_in_image(&solver->plan, &model->arrays[array])) {
        *layout = stencil_image_layout(&solver->plan.image);
        return STENCIL_OK;
    }
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = axes >> axis & 1 ? region->box.end[axis] - region->box.begin[axis] : 0;
        margin[axis] = solver->plan.halo[axis];
        margin[axis] += stencil_grid_has_axis(solver->grid, axis) && !region->central ? model->radius : 0;
    }
    size[region->axis] -= skipped_cells(model, region);
    STENCIL_TRY(stencil_layout_make(solver->grid->context, size, margin, model->arrays[0].dtype,
                                    (size_t)stencil_plan_cell_bytes(&solver->plan, model, array), "the solver",
                                    layout));
    /* Components that stream in place lie up to a cell further along each axis. */
    if (stencil_plan_pairs(&solver->plan, model, array))
        layout->length += layout->pitch[0] + layout->pitch[1] + 1;
    if (model->arrays[array].components)
        stencil_layout_stagger(layout, model->arrays[array].dtype);
    return STENCIL_OK;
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
    return (size_t)(solver->arrays[array].layout.length *
                    stencil_plan_cell_bytes(&solver->plan, &solver->model, array));
}

stencil_status stencil_solver_check_budget(stencil_solver *solver) {
    long double total = 0;
    for (int array = 0; array < solver->model.array_count; array++) {
        const stencil_array_spec *spec = &solver->model.arrays[array];
        if (spec->absent)
            continue;
        STENCIL_TRY(stencil_solver_lay_out(solver, array, spec->axes, &solver->arrays[array].layout));
        total += (long double)buffer_bytes(solver, array) *
                 (stencil_plan_levels(&solver->plan, spec) - stencil_plan_overwrites(&solver->plan, spec));
        total -= spec->field ? stencil_memory_bytes(spec->field->store.memory) : 0;
    }
    return stencil_memory_check(solver->grid->context, total, 0, "beside its fields, the solver");
}

static stencil_status create_level(const stencil_solver *solver, int array, stencil_memory **level) {
    if (stencil_plan_in_image(&solver->plan, &solver->model.arrays[array]))
        return stencil_image_create(solver->grid->context, &solver->plan.image, 1, "the solver", level);
    return stencil_memory_create(solver->grid->context, buffer_bytes(solver, array), NULL, "the solver", level);
}

static bool is_housed(const stencil_solver *solver, int array) {
    const stencil_array_spec *spec = &solver->model.arrays[array];
    const stencil_array_state *state = &solver->arrays[array];
    const stencil_store *store = &spec->field->store;
    if (state->levels[STENCIL_NOW])
        return store->memory == state->levels[STENCIL_NOW];
    stencil_storage wanted = stencil_plan_in_image(&solver->plan, spec) ? solver->plan.image.storage : STENCIL_BUFFER;
    return store->memory && stencil_store_storage(store) == wanted &&
           stencil_layout_equal(&store->layout, &state->layout);
}

stencil_status stencil_solver_widen_fields(stencil_solver *solver) {
    const stencil_model *model = &solver->model;
    for (const stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++) {
        if (spec->transient)
            stencil_field_copy_sides(spec->field, model->arrays[spec->owner].field);
        STENCIL_TRY(spec->field ? stencil_field_widen(spec->field, model->halo) : STENCIL_OK);
    }
    return STENCIL_OK;
}

stencil_status stencil_solver_house_fields(stencil_solver *solver) {
    STENCIL_TRY(stencil_solver_widen_fields(solver));
    for (int array = 0; array < solver->model.array_count; array++) {
        stencil_array_state *state = &solver->arrays[array];
        stencil_memory *memory = state->levels[STENCIL_NOW];
        if (!solver->model.arrays[array].field || is_housed(solver, array))
            continue;
        if (memory)
            stencil_memory_retain(memory);
        else
            STENCIL_TRY(create_level(solver, array, &memory));
        state->walled = false;
        solver->moved = true;
        STENCIL_TRY(stencil_field_move(solver->model.arrays[array].field, memory, &state->layout));
    }
    return STENCIL_OK;
}

stencil_status stencil_solver_allocate(stencil_solver *solver) {
    const stencil_plan *plan = &solver->plan;
    const stencil_array_spec *specs = solver->model.arrays;
    for (int array = 0; array < solver->model.array_count; array++)
        if (plan->image.read_write && stencil_plan_in_image(plan, &specs[array]))
            STENCIL_TRY(stencil_image_create(solver->grid->context, &plan->image,
                                             stencil_plan_levels(plan, &specs[array]), "the solver",
                                             solver->arrays[array].levels));
    /* Moving a field takes its memory twice for a moment, so that comes before the rest. */
    STENCIL_TRY(stencil_solver_house_fields(solver));
    for (int array = 0; array < solver->model.array_count; array++) {
        stencil_memory **levels = solver->arrays[array].levels;
        int count = specs[array].role == STENCIL_COEFFICIENT ? 0 : stencil_plan_levels(plan, &specs[array]);
        if (stencil_plan_overwrites(plan, &specs[array]))
            levels[STENCIL_PREVIOUS] = stencil_memory_retain(specs[array].field->store.memory);
        for (int level = specs[array].field ? STENCIL_PREVIOUS : STENCIL_NOW; level < count; level++)
            if (!levels[level])
                STENCIL_TRY(create_level(solver, array, &levels[level]));
    }
    return STENCIL_OK;
}

stencil_cells stencil_solver_stored_box(const stencil_solver *solver, int array, stencil_cells box) {
    const stencil_region *region = &solver->model.regions[solver->model.arrays[array].region];
    int64_t corner[3] = {0};
    if (box.begin[region->axis] >= region->gap_end)
        corner[region->axis] = -skipped_cells(&solver->model, region);
    return stencil_cells_move(box, region->box.begin, corner);
}

stencil_status stencil_solver_transfer(const stencil_solver *solver, int array, int level, int64_t part,
                                       stencil_cells box, bool writes, void *packed) {
    stencil_store store = stencil_solver_component(solver, array, level, part);
    return stencil_store_transfer(&store, stencil_solver_stored_box(solver, array, box), writes, packed);
}
