/* Reads models and images. */
#include <inttypes.h>
#include <stdlib.h>
#include <stencil/segy.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "segy/arrays.h"
#include "segy/lattice.h"
#include "segy/words.h"

struct stencil_segy_model {
    stencil_segy_input input;
    stencil_segy_header *headers;
    stencil_segy_lattice lattice;
    int ndim;
    bool feet;
};

static int line_order(const void *a, const void *b) {
    const int32_t *first = ((const stencil_segy_header *)a)->line, *second = ((const stencil_segy_header *)b)->line;
    int axis = first[0] == second[0];
    return (first[axis] > second[axis]) - (first[axis] < second[axis]);
}

static bool varies(const stencil_segy_model *model, int axis) {
    for (int i = 1; i < model->input.traces; i++)
        if (model->headers[i].line[axis] != model->headers[0].line[axis])
            return true;
    return false;
}

/* Sorts the traces, and checks that evenly numbered inlines and crosslines meet in one trace each. */
static stencil_status arrange_cube(stencil_segy_model *model, int64_t shape[2]) {
    stencil_segy_header *headers = model->headers;
    int64_t count = model->input.traces, across = 1;
    qsort(headers, (size_t)count, sizeof *headers, line_order);
    while (across < count && headers[across].line[0] == headers[0].line[0])
        across++;
    int64_t step[2] = {across < count ? (int64_t)headers[across].line[0] - headers[0].line[0] : 1,
                       across > 1 ? (int64_t)headers[1].line[1] - headers[0].line[1] : 1};
    for (int64_t i = 0; i < count || i % across; i++) {
        int64_t line[2] = {headers[0].line[0] + i / across * step[0], headers[0].line[1] + i % across * step[1]};
        bool twice = i > 0 && i < count && !line_order(&headers[i - 1], &headers[i]);
        if (twice || i >= count || headers[i].line[0] != line[0] || headers[i].line[1] != line[1])
            return stencil_fail(STENCIL_INVALID,
                                "%s is not a full cube: it has %s at inline %" PRId64 ", crossline %" PRId64
                                ". It may be truncated, or ndim 2 reads its traces in the file's order",
                                model->input.path, twice ? "several traces" : "no trace",
                                twice ? headers[i].line[0] : line[0], twice ? headers[i].line[1] : line[1]);
    }
    shape[0] = count / across;
    shape[1] = across;
    return STENCIL_OK;
}

static stencil_status load(stencil_segy_model *model, const char *path, const stencil_segy_model_options *options) {
    STENCIL_TRY(stencil_segy_input_open(&model->input, path));
    STENCIL_TRY(stencil_segy_headers_read(&model->input, &model->headers));
    STENCIL_TRY(stencil_segy_headers_check_delay(&model->input, model->headers, model->input.traces,
                                                 "a model's traces must start at one depth"));
    bool cube = (varies(model, 0) && varies(model, 1)) || strstr(model->input.text, STENCIL_SEGY_THREE_AXES);
    model->ndim = options->ndim ? options->ndim : 2 + cube;
    model->feet = options->feet;
    int64_t shape[2] = {model->input.traces, 1};
    if (model->ndim == 3)
        STENCIL_TRY(arrange_cube(model, shape));
    model->lattice = stencil_segy_lattice_fit(model->headers, model->ndim, shape);
    return STENCIL_OK;
}

stencil_status stencil_segy_model_open(const char *path, const stencil_segy_model_options *options,
                                       stencil_segy_model **model) {
    STENCIL_REQUIRE(path);
    STENCIL_REQUIRE(model);
    stencil_segy_model_options ours;
    STENCIL_TRY(stencil_options_read(options, &ours, sizeof ours, "stencil_segy_model_options"));
    if (ours.ndim)
        STENCIL_TRY(stencil_segy_check_ndim(ours.ndim));
    stencil_segy_model *opened = stencil_host_allocate(1, sizeof *opened, "a model");
    stencil_status status = opened ? load(opened, path, &ours) : STENCIL_NO_MEMORY;
    if (status == STENCIL_OK)
        *model = opened;
    else
        stencil_segy_model_release(opened);
    return status;
}

stencil_status stencil_segy_model_get_info(const stencil_segy_model *model, stencil_segy_model_info *info) {
    STENCIL_REQUIRE(model);
    STENCIL_REQUIRE(info);
    stencil_segy_model_info ours = {.ndim = model->ndim, .shape = {model->lattice.shape[0], model->lattice.shape[1]}};
    ours.shape[model->ndim - 1] = model->input.samples;
    return stencil_options_write(info, &ours, sizeof ours, "stencil_segy_model_info");
}

/* Revision 2 counts a depth interval in units of length, and custom in thousandths. Steps of 1000 units are unheard of,
 * but below that either could be meant. */
static stencil_status depth_step(const stencil_segy_model *model, double *step) {
    const stencil_segy_input *input = &model->input;
    double interval = 0;
    STENCIL_TRY(stencil_segy_headers_interval(input, model->headers, input->traces, "supply the spacing", &interval));
    bool whole = strstr(input->text, STENCIL_SEGY_WHOLE_UNITS);
    if (!whole && interval < 1000 && !strstr(input->text, STENCIL_SEGY_THOUSANDTHS))
        return stencil_fail(STENCIL_INVALID,
                            "%s has a sample interval of %g, which may be a depth step of %g or of %g: supply the "
                            "spacing",
                            input->path, interval, interval, interval / 1000);
    *step = whole ? interval : interval / 1000;
    return STENCIL_OK;
}

stencil_status stencil_segy_model_get_spacing(const stencil_segy_model *model, double *spacing) {
    STENCIL_REQUIRE(model);
    STENCIL_REQUIRE(spacing);
    if (model->lattice.no_spacing)
        return stencil_fail(STENCIL_INVALID, "%s %s: supply the spacing", model->input.path, model->lattice.no_spacing);
    STENCIL_TRY(stencil_segy_input_check_unit(&model->input, model->feet));
    STENCIL_TRY(depth_step(model, &spacing[model->ndim - 1]));
    memcpy(spacing, model->lattice.spacing, (size_t)(model->ndim - 1) * sizeof *spacing);
    return STENCIL_OK;
}

stencil_status stencil_segy_model_get_origin(const stencil_segy_model *model, double *origin) {
    STENCIL_REQUIRE(model);
    STENCIL_REQUIRE(origin);
    if (model->lattice.no_origin)
        return stencil_fail(STENCIL_INVALID, "%s %s: supply the origin", model->input.path, model->lattice.no_origin);
    STENCIL_TRY(stencil_segy_input_check_unit(&model->input, model->feet));
    memcpy(origin, model->lattice.origin, (size_t)(model->ndim - 1) * sizeof *origin);
    origin[model->ndim - 1] = model->headers->delay;
    return STENCIL_OK;
}

stencil_status stencil_segy_model_read(stencil_segy_model *model, stencil_dtype dtype, void *values, uint64_t bytes) {
    STENCIL_REQUIRE(model);
    const stencil_segy_lattice *lattice = &model->lattice;
    const int64_t shape[3] = {lattice->shape[0], lattice->shape[1], model->input.samples};
    stencil_view view;
    STENCIL_TRY(stencil_view_of_output(values, dtype, bytes, NULL, model->ndim, shape, &view));
    for (int64_t i = 0; i < shape[0]; i++)
        for (int64_t j = 0; j < shape[1]; j++) {
            int trace = model->headers[lattice->first + i * lattice->stride[0] + j * lattice->stride[1]].index;
            STENCIL_TRY(stencil_segy_input_read(&model->input, trace, &view, (int64_t[]){i, j, 0}));
        }
    return STENCIL_OK;
}

void stencil_segy_model_release(stencil_segy_model *model) {
    if (!model)
        return;
    stencil_segy_input_close(&model->input);
    free(model->headers);
    free(model);
}
