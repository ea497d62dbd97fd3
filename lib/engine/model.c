#include "engine/model.h"

#include "base/integers.h"

int stencil_model_add_array(stencil_model *model, stencil_array_spec array) {
    if (array.role != STENCIL_COEFFICIENT)
        array.axes = STENCIL_ALL_AXES;
    if (!array.dtype)
        array.dtype = array.field ? array.field->store.dtype : stencil_dtype_real(model->arrays[0].dtype);
    model->arrays[model->array_count] = array;
    return model->array_count++;
}

int stencil_model_add_region(stencil_model *model, stencil_region region) {
    model->regions[model->region_count] = region;
    return model->region_count++;
}

int stencil_model_add_update(stencil_model *model, stencil_update update) {
    model->stage_count = (int)stencil_max(model->stage_count, update.stage + 1);
    model->updates[model->update_count] = update;
    return model->update_count++;
}

void stencil_model_begin(stencil_model *model, const char *name, stencil_field *field, int order) {
    const int64_t *size = field->store.layout.size;
    double spacing = field->grid->least_spacing;
    *model = (stencil_model){.name = name, .order = order, .source_scale = spacing * spacing};
    stencil_model_add_array(model, (stencil_array_spec){.role = STENCIL_DOUBLE_BUFFERED, .field = field});
    stencil_model_add_region(model, (stencil_region){.box.end = {size[0], size[1], size[2]}});
}

bool stencil_model_writes(const stencil_model *model, int stage, int array) {
    for (const stencil_update *update = model->updates; update < model->updates + model->update_count; update++)
        for (int b = 0; b < STENCIL_MAX_BINDINGS && update->stage == stage; b++)
            if (update->bindings[b].output && update->bindings[b].array == array)
                return true;
    return false;
}

unsigned stencil_model_writers(const stencil_model *model, int array) {
    unsigned stages = 0;
    for (int stage = 0; stage < model->stage_count; stage++)
        stages |= (unsigned)stencil_model_writes(model, stage, array) << stage;
    return stages;
}

bool stencil_model_has_stage(const stencil_model *model, int stage) {
    for (int u = 0; u < model->update_count; u++)
        if (model->updates[u].stage == stage)
            return true;
    return false;
}

int64_t stencil_model_parts(const stencil_model *model, int array) {
    return stencil_max(model->arrays[array].components, 1) * stencil_max(model->arrays[array].slots, 1);
}

int64_t stencil_model_cell_bytes(const stencil_model *model, int array) {
    return (int64_t)stencil_dtype_bytes(model->arrays[array].dtype) * stencil_model_parts(model, array);
}

int stencil_model_signal_count(const stencil_model *model) {
    int count = 0;
    while (count < STENCIL_MAX_SIGNALS && model->signals[count])
        count++;
    return count;
}

double stencil_taylor_weight(int derivative, int radius, int k) {
    /* (-1)^(k + 1) R!^2 / ((R - k)! (R + k)!), times 1 / k or 2 / k^2. Both integers are exact in a double. */
    double numerator = k % 2 ? derivative : -derivative;
    double denominator = derivative == 1 ? k : k * k;
    for (int m = 1; m <= k; m++) {
        numerator *= radius - m + 1;
        denominator *= radius + m;
    }
    return numerator / denominator;
}
