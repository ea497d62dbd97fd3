/* Reads models and images. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "segy/arrays.h"
#include "segy/cells.h"
#include "segy/labels.h"
#include "segy/samples.h"
#include "segy/words.h"

struct stencil_segy_model {
    stencil_segy_input input;
    stencil_segy_header *headers; /* In the file's order. */
    stencil_segy_lattice lattice;
    int ndim;
    bool feet;
    double fill;
};

static stencil_status load(stencil_segy_model *model, const char *path, const stencil_segy_model_options *options) {
    STENCIL_TRY(stencil_segy_input_open(&model->input, path, options->moves));
    STENCIL_TRY(stencil_segy_headers_read(&model->input, &model->headers));
    STENCIL_TRY(stencil_segy_headers_check_delay(
        &model->input, model->headers, model->input.traces,
        "a model's traces must start at one depth. If they do, ignore the word delay (byte 109)"));
    model->lattice.ndim = options->ndim;
    STENCIL_TRY(stencil_segy_cells_assign(&model->input, model->headers, options->fill, &model->lattice));
    stencil_segy_lattice_fit(model->headers, model->input.traces, &model->lattice);
    model->ndim = model->lattice.ndim;
    model->feet = options->feet;
    model->fill = options->fill ? *options->fill : 0;
    return STENCIL_OK;
}

stencil_status stencil_segy_model_open(const char *path, const stencil_segy_model_options *options,
                                       stencil_segy_model **model) {
    STENCIL_ENTER();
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
    STENCIL_ENTER();
    STENCIL_REQUIRE(model);
    STENCIL_REQUIRE(info);
    stencil_segy_model_info ours = {.ndim = model->ndim, .shape = {model->lattice.shape[0], model->lattice.shape[1]}};
    ours.shape[model->ndim - 1] = model->input.samples;
    ours.traces = model->input.traces;
    return stencil_options_write(info, &ours, sizeof ours, "stencil_segy_model_info");
}

/* Revision 2 counts a depth interval in units of length, and custom in thousandths. Steps of 1000 units are unheard of,
 * but below that either could be meant. */
static stencil_status depth_step(const stencil_segy_model *model, double *step) {
    const stencil_segy_input *input = &model->input;
    double interval = 0;
    if ((*step = input->steps[0]) > 0)
        return STENCIL_OK;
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
    STENCIL_ENTER();
    STENCIL_REQUIRE(model);
    STENCIL_REQUIRE(spacing);
    if (model->lattice.no_spacing)
        return stencil_fail(STENCIL_INVALID, "%s %s: supply the spacing", model->input.path, model->lattice.no_spacing);
    STENCIL_TRY(stencil_segy_input_check_unit(&model->input, model->feet));
    double depth = 0;
    STENCIL_TRY(depth_step(model, &depth));
    spacing[model->ndim - 1] = depth;
    memcpy(spacing, model->lattice.spacing, (size_t)(model->ndim - 1) * sizeof *spacing);
    return STENCIL_OK;
}

stencil_status stencil_segy_model_get_origin(const stencil_segy_model *model, double *origin) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(model);
    STENCIL_REQUIRE(origin);
    if (model->lattice.no_origin)
        return stencil_fail(STENCIL_INVALID, "%s %s: supply the origin", model->input.path, model->lattice.no_origin);
    STENCIL_TRY(stencil_segy_input_check_unit(&model->input, model->feet));
    memcpy(origin, model->lattice.origin, (size_t)(model->ndim - 1) * sizeof *origin);
    origin[model->ndim - 1] = model->input.firsts[0] != 0 ? model->input.firsts[0] : model->headers->delay;
    return STENCIL_OK;
}

stencil_status stencil_segy_model_get_frame(const stencil_segy_model *model, stencil_segy_frame *frame) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(model);
    STENCIL_REQUIRE(frame);
    const stencil_segy_lattice *lattice = &model->lattice;
    stencil_segy_frame ours = {.ndim = model->ndim,
                               .shape = {lattice->shape[0], lattice->shape[1]},
                               .spacing = {NAN, NAN, NAN},
                               .origin = {NAN, NAN, NAN},
                               .corner = {lattice->plane.corner[0], lattice->plane.corner[1]},
                               .rounding = lattice->slack / 2};
    ours.shape[model->ndim - 1] = model->input.samples;
    /* That these fail is no failure of this call. */
    char message[STENCIL_MESSAGE_BYTES];
    (void)snprintf(message, sizeof message, "%s", stencil_last_error());
    (void)stencil_segy_model_get_spacing(model, ours.spacing);
    (void)stencil_segy_model_get_origin(model, ours.origin);
    stencil_set_last_error(message);
    const double(*steps)[2] = lattice->plane.step;
    bool mapped = (model->ndim == 2 ? hypot(steps[0][0], steps[0][1]) : stencil_segy_cross(steps[0], steps[1])) != 0;
    for (int axis = 0; axis < model->ndim - 1 && mapped; axis++)
        for (int c = 0; c < 2; c++)
            ours.directions[axis][c] = steps[axis][c] / hypot(steps[axis][0], steps[axis][1]);
    return stencil_options_write(frame, &ours, sizeof ours, "stencil_segy_frame");
}

stencil_status stencil_segy_model_read_labels(stencil_segy_model *model, int32_t *labels, uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(model);
    STENCIL_TRY(
        stencil_segy_check_room(labels, bytes, model->input.traces * (int64_t)STENCIL_SEGY_LABEL, sizeof *labels));
    for (int64_t i = 0; i < model->input.traces; i++) {
        const stencil_segy_header *header = &model->headers[i];
        int64_t cell = header->line[0] * model->lattice.shape[1] + header->line[1];
        STENCIL_TRY(stencil_segy_label_read(&model->input, header, cell, labels + i * STENCIL_SEGY_LABEL));
    }
    return STENCIL_OK;
}

stencil_status stencil_segy_model_read(stencil_segy_model *model, stencil_dtype dtype, void *values, uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(model);
    const stencil_segy_lattice *lattice = &model->lattice;
    const int64_t shape[3] = {lattice->shape[0], lattice->shape[1], model->input.samples};
    stencil_view view;
    STENCIL_TRY(stencil_view_of_output(values, dtype, bytes, NULL, model->ndim, shape, &view));
    if (dtype == STENCIL_F32 && isfinite(model->fill) && fabs(model->fill) > FLT_MAX)
        return stencil_fail(STENCIL_INVALID, "fill is %g, which is too large for float32", model->fill);
    if (shape[0] * shape[1] > model->input.traces) {
        stencil_view fill = view;
        fill.data = NULL;
        fill.number = model->fill;
        stencil_view_copy(&view, &fill);
    }
    for (int trace = 0; trace < model->input.traces; trace++) {
        const int32_t *cell = model->headers[trace].line;
        STENCIL_TRY(stencil_segy_samples_read(&model->input, trace, 0, &view, (int64_t[]){cell[0], cell[1], 0}));
    }
    return STENCIL_OK;
}

void stencil_segy_model_release(stencil_segy_model *model) {
    STENCIL_ENTER();
    if (!model)
        return;
    stencil_segy_input_close(&model->input);
    free(model->headers);
    free(model);
}
