/* Where a solver's arrays lie. */
#include "arrays/arrays.h"

#include <string.h>

#include "base/error.h"
#include "base/integers.h"

/* The cells of a region's gap that its arrays do not store. At least a radius of zeros stays between the two pieces,
 * and along the last axis the second piece starts aligned. */
static int64_t skipped_cells(const stencil_model *model, const stencil_region *region) {
    int64_t begin = region->box.begin[region->axis];
    int64_t stored =
        stencil_max(region->gap_begin - begin, 0) + stencil_max(model->reach.radius, model->least_margin[region->axis]);
    stored = stencil_round_up(stored, region->axis == 2 ? STENCIL_ROW_ALIGNMENT : 1);
    return region->gap_begin < region->gap_end ? stencil_max(region->gap_end - begin - stored, 0) : 0;
}

stencil_status stencil_arrays_lay_out(const stencil_arrays *arrays, int array, unsigned axes, stencil_layout *layout) {
    const stencil_model *model = arrays->model;
    const stencil_region *region = &model->regions[model->arrays[array].region];
    int64_t size[3];
    int64_t margin[3];
    if (stencil_plan_in_image(arrays->plan, &model->arrays[array])) {
        *layout = stencil_image_layout(&arrays->plan->image);
        return STENCIL_OK;
    }
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = axes >> axis & 1 ? region->box.end[axis] - region->box.begin[axis] : 0;
        margin[axis] = stencil_max(arrays->plan->halo[axis] + model->reach.margin[axis], model->least_margin[axis]);
    }
    size[region->axis] -= skipped_cells(model, region);
    STENCIL_TRY(stencil_layout_make(arrays->model->grid->context, size, margin, model->dtype,
                                    (size_t)stencil_plan_cell_bytes(arrays->plan, model, array), "the solver", layout));
    /* Components that stream in place lie up to a cell further along each axis. */
    if (stencil_plan_pairs(arrays->plan, model, array))
        layout->length += layout->pitch[0] + layout->pitch[1] + 1;
    if (model->arrays[array].components)
        stencil_layout_stagger(layout, model->arrays[array].dtype);
    return STENCIL_OK;
}

stencil_cuts stencil_arrays_cut(const stencil_arrays *arrays) {
    stencil_cuts cuts = arrays->plan->cuts;
    memcpy(cuts.spare, arrays->model->halo, sizeof cuts.spare);
    for (int axis = 0; axis < 3; axis++) {
        cuts.range.begin[axis] = -arrays->plan->halo[axis];
        cuts.range.end[axis] = arrays->model->regions[0].box.end[axis] + arrays->plan->halo[axis];
    }
    cuts.lively = cuts.range;
    return cuts;
}

void stencil_arrays_locate(const stencil_arrays *arrays, stencil_geometry *geometry) {
    const stencil_model *model = arrays->model;
    *geometry = (stencil_geometry){0};
    for (int axis = 0; axis < 3; axis++) {
        geometry->size[axis] = model->regions[0].box.end[axis];
        geometry->halo[axis] = arrays->plan->halo[axis];
    }
    geometry->owned = stencil_field_owned(model->arrays[0].field);
    geometry->cuts = stencil_arrays_cut(arrays);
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
        const stencil_layout *layout = &arrays->of[array].layout;
        int64_t origin = 2 * layout->origin - stencil_layout_index(layout, region->box.begin);
        geometry->place[array] =
            (stencil_placement){{origin, origin - skipped_cells(model, region) * layout->pitch[region->axis]},
                                {layout->pitch[0], layout->pitch[1]},
                                layout->length};
    }
}

static size_t buffer_bytes(const stencil_arrays *arrays, int array) {
    return (size_t)(arrays->of[array].layout.length * stencil_plan_cell_bytes(arrays->plan, arrays->model, array));
}

stencil_status stencil_arrays_check_budget(stencil_arrays *arrays) {
    long double total = 0;
    for (int array = 0; array < arrays->model->array_count; array++) {
        const stencil_array_spec *spec = &arrays->model->arrays[array];
        if (spec->absent)
            continue;
        STENCIL_TRY(stencil_arrays_lay_out(arrays, array, spec->axes, &arrays->of[array].layout));
        total += (long double)buffer_bytes(arrays, array) * stencil_plan_levels(arrays->plan, spec);
        total -= spec->field ? stencil_memory_bytes(spec->field->store.memory) : 0;
    }
    return stencil_memory_check(arrays->model->grid->context, total, 0, "beside its fields, the solver");
}

static stencil_status create_level(const stencil_arrays *arrays, int array, stencil_memory **level) {
    if (stencil_plan_in_image(arrays->plan, &arrays->model->arrays[array]))
        return stencil_image_create(arrays->model->grid->context, &arrays->plan->image, 1, "the solver", level);
    return stencil_memory_create(arrays->model->grid->context, buffer_bytes(arrays, array), NULL, "the solver", level);
}

static bool is_housed(const stencil_arrays *arrays, int array) {
    const stencil_array_spec *spec = &arrays->model->arrays[array];
    const stencil_array_state *state = &arrays->of[array];
    const stencil_store *store = &spec->field->store;
    if (state->levels[STENCIL_NOW])
        return store->memory == state->levels[STENCIL_NOW];
    stencil_storage wanted = stencil_plan_in_image(arrays->plan, spec) ? arrays->plan->image.storage : STENCIL_BUFFER;
    return store->memory && stencil_store_storage(store) == wanted &&
           stencil_layout_equal(&store->layout, &state->layout);
}

stencil_status stencil_arrays_widen_fields(stencil_arrays *arrays) {
    const stencil_model *model = arrays->model;
    for (const stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++) {
        if (spec->transient && spec->field)
            stencil_field_copy_sides(spec->field, model->arrays[spec->owner].field);
        STENCIL_TRY(spec->field ? stencil_field_widen(spec->field, model->halo) : STENCIL_OK);
    }
    return STENCIL_OK;
}

stencil_status stencil_arrays_house_fields(stencil_arrays *arrays) {
    STENCIL_TRY(stencil_arrays_widen_fields(arrays));
    for (int array = 0; array < arrays->model->array_count; array++) {
        stencil_array_state *state = &arrays->of[array];
        stencil_memory *memory = state->levels[STENCIL_NOW];
        /* A loan ends when a solver uses the field. */
        if (arrays->model->arrays[array].field && arrays->model->arrays[array].field->store.memory)
            stencil_memory_take_back(arrays->model->arrays[array].field->store.memory);
        if (!arrays->model->arrays[array].field || is_housed(arrays, array))
            continue;
        if (memory)
            stencil_memory_retain(memory);
        else
            STENCIL_TRY(create_level(arrays, array, &memory));
        state->walled = false;
        arrays->halos.lost = true;
        STENCIL_TRY(stencil_field_move(arrays->model->arrays[array].field, memory, &state->layout));
    }
    return STENCIL_OK;
}

stencil_status stencil_arrays_allocate(stencil_arrays *arrays) {
    const stencil_plan *plan = arrays->plan;
    const stencil_array_spec *specs = arrays->model->arrays;
    for (int array = 0; array < arrays->model->array_count; array++)
        if (plan->image.read_write && stencil_plan_in_image(plan, &specs[array]) && !arrays->of[array].levels[0])
            STENCIL_TRY(stencil_image_create(arrays->model->grid->context, &plan->image,
                                             stencil_plan_levels(plan, &specs[array]), "the solver",
                                             arrays->of[array].levels));
    /* Moving a field takes its memory twice for a moment, so that comes before the rest. */
    STENCIL_TRY(stencil_arrays_house_fields(arrays));
    for (int array = 0; array < arrays->model->array_count; array++) {
        stencil_memory **levels = arrays->of[array].levels;
        int count = specs[array].role == STENCIL_COEFFICIENT ? 0 : stencil_plan_levels(plan, &specs[array]);
        for (int level = specs[array].field ? STENCIL_PREVIOUS : STENCIL_NOW; level < count; level++)
            if (!levels[level])
                STENCIL_TRY(create_level(arrays, array, &levels[level]));
    }
    return STENCIL_OK;
}

stencil_cells stencil_arrays_stored_box(const stencil_arrays *arrays, int array, stencil_cells box) {
    const stencil_region *region = &arrays->model->regions[arrays->model->arrays[array].region];
    int64_t corner[3] = {0};
    if (box.begin[region->axis] >= region->gap_end)
        corner[region->axis] = -skipped_cells(arrays->model, region);
    return stencil_cells_move(box, region->box.begin, corner);
}

void stencil_arrays_release(stencil_arrays *arrays) {
    stencil_packer_release(&arrays->halos.parcels);
    stencil_ghosts_release(&arrays->ghosts);
    stencil_memory_release(arrays->walls.memory);
    for (int array = 0; array < arrays->model->array_count; array++)
        for (int level = 0; level < STENCIL_LEVELS; level++)
            stencil_memory_release(arrays->of[array].levels[level]);
}
