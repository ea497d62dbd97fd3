/* What a caller has left to a default follows the checkpoint. A line that makes no sense here is left to the comparison
 * of the set-ups, which quotes it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "checkpoint/checkpoint.h"

typedef struct {
    char text[256];
} line;

/* The set-up need not end with a zero, and a damaged one may have some inside. */
static const char *find(const char *set_up, size_t length, const char *text) {
    size_t bytes = strlen(text);
    for (size_t at = 0; at + bytes <= length; at++)
        if (set_up[at] == *text && memcmp(set_up + at, text, bytes) == 0)
            return set_up + at;
    return NULL;
}

/* What follows `start` on the first line that has it, or nothing. */
static line find_line(const char *set_up, size_t length, const char *start) {
    line rest = {""};
    const char *found = find(set_up, length, start);
    size_t at = found ? (size_t)(found - set_up) + strlen(start) : length;
    for (size_t n = 0; n + 1 < sizeof rest.text && at + n < length && set_up[at + n] != '\n'; n++)
        rest.text[n] = set_up[at + n];
    return rest;
}

static void follow_dt(line saved, bool any_sign, double *dt) {
    double value = stencil_number_read(saved.text, NULL);
    *dt = (value > 0 || (any_sign && value < 0)) && isfinite(value) ? value : *dt;
}

/* The line names each side in turn, with a layer as Absorbing(cells). A file has at least a byte for each cell. */
static void follow_layers(const stencil_field *field, line saved, int64_t file_bytes, int64_t layers[3][2]) {
    static const char layer[] = " Absorbing(";
    int ndim = field->grid->ndim;
    int64_t found[3][2];
    double cells = 1;
    const char *word = saved.text;
    memcpy(found, layers, sizeof found);
    for (int i = 0; i < 2 * ndim && *word; i++, word += 1 + strcspn(word + 1, " ")) {
        int axis = stencil_axis_inner(ndim, i / 2);
        if (field->sides[axis][i % 2].automatic && strncmp(word, layer, strlen(layer)) == 0)
            found[axis][i % 2] = stencil_clamp(strtoll(word + strlen(layer), NULL, 10), 1, file_bytes);
    }
    for (int axis = 0; axis < 3; axis++)
        cells *= (double)field->grid->whole[axis] + (double)found[axis][0] + (double)found[axis][1];
    if (cells <= (double)file_bytes)
        memcpy(layers, found, sizeof found);
}

stencil_status stencil_fields_follow(stencil_solver *solver, const stencil_preamble *preamble, const char *set_up) {
    const stencil_model *model = &solver->model;
    for (int64_t at = 0; at < preamble->text_bytes; at++)
        for (int f = 0; set_up[at] == '\n' && f < STENCIL_MAX_OFFERED && model->offered[f]; f++) {
            stencil_phrase start = stencil_phrase_format("\nsides of %s:", model->offered_names[f]);
            if ((int64_t)strlen(start.text) <= preamble->text_bytes - at &&
                memcmp(set_up + at, start.text, strlen(start.text)) == 0)
                STENCIL_TRY(model->hooks.take_up(solver, f));
        }
    for (int array = 0; array < model->array_count && model->offered[0]; array++) {
        stencil_array_spec *spec = &solver->model.arrays[array];
        stencil_phrase end = stencil_phrase_format(": %s\n", spec->name);
        spec->unsaved =
            spec->role == STENCIL_VARIABLE && !spec->recording && !find(set_up, (size_t)preamble->text_bytes, end.text);
    }
    return STENCIL_OK;
}

void stencil_settings_follow(const stencil_solver *solver, const stencil_preamble *preamble, const char *set_up,
                             stencil_settings *settings) {
    const stencil_model *model = &solver->model;
    size_t length = (size_t)preamble->text_bytes;
    *settings = stencil_solver_settings(solver);
    if (model->time_order_default)
        settings->time_order = strcmp(find_line(set_up, length, "\norder in time ").text, "4") == 0 ? 4 : 2;
    if (model->hooks.reshape) {
        follow_layers(model->arrays[0].field,
                      find_line(set_up, length, stencil_phrase_format("\nsides of %s:", model->arrays[0].name).text),
                      preamble->file_bytes, settings->layers);
        settings->broadband = strcmp(find_line(set_up, length, "\nlayers ").text, "broadband") == 0;
    }
    if (model->interpolation_default)
        settings->interpolation = strcmp(find_line(set_up, length, "\ninterpolation ").text, "sinc") == 0
                                      ? STENCIL_SINC
                                      : STENCIL_MULTILINEAR;
    settings->legs =
        stencil_clamp(strtoll(find_line(set_up, length, "\nclock of ").text, NULL, 10), 0, preamble->word_count);
    settings->retimed = model->takes_dt && strcmp(find_line(set_up, length, "\nthe caller has set ").text, "dt") == 0;
    if (model->hooks.retime || model->dt_default || settings->retimed)
        follow_dt(find_line(set_up, length, "\ndt "), settings->retimed, &settings->dt);
}
