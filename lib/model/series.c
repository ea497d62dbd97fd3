/* The row of numbers that kernels get for each step. */
#include <math.h>

#include "model/model.h"

int stencil_model_series_count(const stencil_model *model) {
    int count = 0;
    while (count < STENCIL_MAX_SERIES && model->series[count])
        count++;
    return count;
}

int stencil_model_recorder_column(const stencil_model *model, int recorder) {
    int column = stencil_model_series_count(model);
    while (recorder-- > 0)
        column += (int)stencil_max((int64_t)2 * model->recorders[recorder].count, 1);
    return column;
}

int stencil_model_drive_column(const stencil_model *model, int array, int side) {
    int before = side ? stencil_bits_below(model->arrays[array].driven, side) : 0;
    while (array-- > 0)
        before += model->arrays[array].driven ? stencil_bits_below(model->arrays[array].driven, 6) : 0;
    return stencil_model_recorder_column(model, model->recorder_count) + model->own.count + 2 * before;
}

int stencil_model_drives(const stencil_model *model) {
    return (stencil_model_row_length(model) - stencil_model_drive_column(model, 0, 0)) / 2;
}

bool stencil_model_mirrors_ahead(const stencil_model *model, int stage, int array) {
    const stencil_usage *usage = &model->arrays[array].usage;
    return stage >= 0 && stencil_set_count(&usage->spreaders, stage + 1) > 0 &&
           stencil_set_count(&usage->writers, stage + 1) == stencil_set_count(&usage->writers, model->stage_count);
}

/* A field that lives halfway is recorded once the step has written it. */
static double *add_weights(const stencil_model *model, const stencil_recorded *recorder, double dt, int64_t step,
                           double *row) {
    bool open = step >= recorder->start;
    double time = dt * ((double)step + (model->arrays[recorder->field].halfway ? 0.5 : 0));
    for (int k = 0; k < recorder->count; k++) {
        double phase = 2 * M_PI * fmod(recorder->frequencies[k] * time, 1);
        *row++ = open ? cos(phase) : 0;
        *row++ = open ? -sin(phase) : 0;
    }
    if (!recorder->count)
        *row++ = open;
    return row;
}

void stencil_model_fill_row(const stencil_model *model, const stencil_series *series, double dt, int64_t next,
                            int64_t steps_on, double *row) {
    for (int s = 0; s < stencil_model_series_count(model); s++)
        *row++ = stencil_series_at(&series[s], next + steps_on);
    for (int r = 0; r < model->recorder_count; r++)
        row = add_weights(model, &model->recorders[r], dt, next + steps_on, row);
    if (model->own.count)
        model->own.fill(model->own.context, next + steps_on, row);
    row += model->own.count;
    for (const stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++)
        for (int i = 0; spec->driven >> i / 2; i++)
            if (spec->driven >> i / 2 & 1)
                *row++ = stencil_face_drive(&spec->field->sides[i / 4][i / 2 % 2], steps_on + i % 2);
}
