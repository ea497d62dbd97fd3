/* The cells around each array: ghost cells, and the margins of periodic axes. */
#include <string.h>

#include "arrays/arrays.h"
#include "base/error.h"

stencil_walled stencil_arrays_walled(const stencil_model *model, int array) {
    stencil_walled walled = {.field = model->arrays[array].field};
    memcpy(walled.reach, model->arrays[array].usage.reach, sizeof walled.reach);
    for (int i = 0; i < 6 && model->arrays[array].shallow; i++)
        walled.reach[i / 2][i % 2] = walled.reach[i / 2][i % 2] > 0;
    return walled;
}

stencil_status stencil_arrays_refresh(stencil_arrays *arrays, int array, int level, bool constants, int64_t steps_on) {
    stencil_walled walled = stencil_arrays_walled(arrays->model, array);
    walled.steps_on = steps_on;
    return stencil_ghosts_refresh(&arrays->ghosts, &walled, &arrays->walls,
                                  stencil_model_fields_before(arrays->model, array),
                                  stencil_arrays_level(arrays, array, level).memory, constants);
}

/* Makes the walls anew if any field's are out of date, and leaves those fields marked so. */
static stencil_status refresh_walls(stencil_arrays *arrays, bool exchanged) {
    stencil_walled fields[STENCIL_MAX_ARRAYS];
    int count = 0;
    bool current = true;
    for (int array = 0; array < arrays->model->array_count; array++) {
        stencil_array_state *state = &arrays->of[array];
        fields[count] = stencil_arrays_walled(arrays->model, array);
        const stencil_field *field = fields[count].field;
        state->walled &= field && !exchanged && state->faces_version == field->faces_version;
        current &= !field || state->walled;
        count += field != NULL;
    }
    if (current)
        return STENCIL_OK;
    stencil_memory_release(arrays->walls.memory);
    arrays->walls = (stencil_wall_tables){.real = stencil_model_real(arrays->model)};
    return stencil_walls_create(fields, count, &arrays->walls);
}

static stencil_status refresh_field(stencil_arrays *arrays, int array, bool exchanged) {
    stencil_field *field = arrays->model->arrays[array].field;
    stencil_array_state *state = &arrays->of[array];
    bool anew = !state->walled;
    if (anew && state->levels[STENCIL_PREVIOUS])
        STENCIL_TRY(stencil_arrays_refresh(arrays, array, STENCIL_PREVIOUS, true, 0));
    if (anew || state->values_version != field->values_version) {
        arrays->rows_wrapped = false;
        STENCIL_TRY(stencil_arrays_refresh(arrays, array, STENCIL_NOW, true, 0));
        if (arrays->model->arrays[array].role == STENCIL_COEFFICIENT)
            STENCIL_TRY(stencil_ghosts_wrap(&arrays->ghosts, stencil_model_wrapped_axes(arrays->model, array),
                                            &field->store, 1, NULL));
    }
    state->walled = true;
    state->faces_version = field->faces_version;
    field->widened &= !exchanged;
    /* This solver is about to step, so any other on the field will have to refresh. */
    state->values_version = ++field->values_version;
    return STENCIL_OK;
}

stencil_status stencil_arrays_refresh_fields(stencil_arrays *arrays, bool exchanged) {
    STENCIL_TRY(refresh_walls(arrays, exchanged));
    for (int array = 0; array < arrays->model->array_count; array++)
        if (arrays->model->arrays[array].field)
            STENCIL_TRY(refresh_field(arrays, array, exchanged));
    return STENCIL_OK;
}

stencil_status stencil_arrays_wrap_level(stencil_arrays *arrays, int array, int level, unsigned axes) {
    int64_t parts = stencil_model_parts(arrays->model, array);
    stencil_store store = stencil_arrays_level(arrays, array, level);
    stencil_shifts shifts = {0};
    if (!stencil_plan_pairs(arrays->plan, arrays->model, array))
        return stencil_ghosts_wrap(&arrays->ghosts, axes, &store, parts, NULL);
    for (int64_t slot = 1; 2 * slot < parts; slot++)
        shifts.of[slot] = stencil_arrays_component(arrays, array, level, 2 * slot - 1).layout.origin -
                          stencil_store_component(store, slot).layout.origin;
    STENCIL_TRY(stencil_ghosts_wrap(&arrays->ghosts, axes, &store, (parts + 1) / 2, &shifts));
    store = stencil_arrays_component(arrays, array, level, 2);
    return stencil_ghosts_wrap(&arrays->ghosts, axes, &store, parts / 2, NULL);
}

stencil_status stencil_arrays_wrap(stencil_arrays *arrays, int first, int end) {
    const stencil_model *model = arrays->model;
    /* A halo that is computed needs all its cells' own values too. Otherwise it is only read, at neighbours. */
    bool computed = arrays->plan->halo[0] || arrays->plan->halo[1] || arrays->plan->halo[2];
    for (int array = 0; array < model->array_count; array++) {
        const stencil_array_spec *spec = &model->arrays[array];
        if (spec->role != STENCIL_VARIABLE || spec->recording || stencil_plan_gathers(arrays->plan, spec))
            continue;
        bool spread = stencil_set_count(&spec->usage.spreaders, end) > stencil_set_count(&spec->usage.spreaders, first);
        unsigned axes = stencil_model_wrapped_axes(model, array) & ~((unsigned)arrays->rows_wrapped << 2);
        for (int level = 0; level < (computed ? 1 + spec->usage.remembered : spread); level++)
            STENCIL_TRY(stencil_arrays_wrap_level(arrays, array, level, axes));
    }
    return STENCIL_OK;
}
