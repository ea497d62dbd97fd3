/* Which memory holds which time level. */
#include "arrays/arrays.h"

stencil_store stencil_arrays_level(const stencil_arrays *arrays, int array, int level) {
    const stencil_array_spec *spec = &arrays->model->arrays[array];
    const stencil_array_state *state = &arrays->of[array];
    if (spec->field && level == STENCIL_NOW)
        return spec->field->store;
    return (stencil_store){state->levels[level], state->layout, spec->dtype, state->exponents[level != STENCIL_NOW]};
}

stencil_store stencil_arrays_component(const stencil_arrays *arrays, int array, int level, int64_t part) {
    if (!stencil_plan_pairs(arrays->plan, arrays->model, array))
        return stencil_store_component(stencil_arrays_level(arrays, array, level), part);
    stencil_store store = stencil_store_component(stencil_arrays_level(arrays, array, STENCIL_NOW), (part + 1) / 2);
    if (part > 0 && part % 2 == 0)
        store.memory = arrays->of[array].levels[STENCIL_PREVIOUS];
    for (int i = 0; i < 6 && part % 2; i++)
        store.layout.origin +=
            (i % 2 ? 1 : -1) * (int64_t)(arrays->model->towards[i / 2][i % 2] >> part & 1) * store.layout.pitch[i / 2];
    return store;
}

/* `first` is the earlier of the two. */
static void exchange(stencil_arrays *arrays, int array, int first, int second) {
    stencil_field *field = arrays->model->arrays[array].field;
    stencil_memory **levels = arrays->of[array].levels;
    stencil_memory **place = field && first == STENCIL_NOW ? &field->store.memory : &levels[first];
    stencil_memory *leaving = *place;
    *place = levels[second];
    levels[second] = leaving;
    if (place != &levels[first] && levels[STENCIL_NOW]) {
        stencil_memory_release(levels[STENCIL_NOW]);
        levels[STENCIL_NOW] = stencil_memory_retain(*place);
    }
}

void stencil_arrays_rotate(stencil_arrays *arrays, int stage) {
    for (int array = 0; array < arrays->model->array_count; array++) {
        const stencil_array_spec *spec = &arrays->model->arrays[array];
        int count = stencil_plan_levels(arrays->plan, spec);
        if (count == 1 || !stencil_model_writes(arrays->model, stage, array))
            continue;
        bool starting = stage == STENCIL_STAGE_START && !spec->usage.in_place;
        if (!starting)
            exchange(arrays, array, STENCIL_NOW, count > 2 ? STENCIL_SPARE : STENCIL_PREVIOUS);
        if (count > 2)
            exchange(arrays, array, STENCIL_PREVIOUS, STENCIL_SPARE);
    }
}

stencil_status stencil_arrays_open(const stencil_arrays *arrays, int array, int64_t part, stencil_window *window) {
    stencil_store store = stencil_arrays_component(arrays, array, STENCIL_NOW, part);
    stencil_cells box = stencil_field_covered(arrays->model->arrays[0].field);
    const stencil_cells *region = &arrays->model->regions[arrays->model->arrays[array].region].box;
    for (int axis = 0; axis < 3; axis++) {
        box.begin[axis] -= region->begin[axis];
        box.end[axis] -= region->begin[axis];
    }
    return stencil_window_open(&store, arrays->model->grid->ndim, box, STENCIL_READ, window);
}

void stencil_arrays_lend(stencil_arrays *arrays, int array, stencil_memory *memory) {
    stencil_memory_retain(memory);
    stencil_memory_release(arrays->of[array].levels[STENCIL_NOW]);
    arrays->of[array].levels[STENCIL_NOW] = memory;
}
