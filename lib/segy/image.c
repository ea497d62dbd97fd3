/* Writes images and models. */
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stencil/segy.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "segy/arrays.h"
#include "segy/labels.h"
#include "segy/output.h"
#include "segy/words.h"

enum { STACKED = 4 }; /* A sorting code. */

static stencil_status check_axes(const stencil_segy_image_options *image) {
    STENCIL_TRY(stencil_segy_check_ndim(image->ndim));
    for (int axis = 0; axis < image->ndim; axis++) {
        if (image->shape[axis] < 1 || image->shape[axis] > INT_MAX)
            return stencil_fail(STENCIL_INVALID, "the image has shape %s: each count must be from 1 to %d",
                                stencil_phrase_tuple(image->ndim, image->shape).text, INT_MAX);
        if (!(image->spacing[axis] > 0 && isfinite(image->spacing[axis])))
            return stencil_fail(STENCIL_INVALID, "spacing is %g on axis %d: it must be finite and positive",
                                image->spacing[axis], axis);
        if (!isfinite(image->origin[axis]))
            return stencil_fail(STENCIL_INVALID, "origin is %g on axis %d: it must be finite", image->origin[axis],
                                axis);
    }
    return STENCIL_OK;
}

static stencil_status lay_out(const stencil_segy_image_options *image, stencil_segy_layout *layout) {
    int last = image->ndim - 1;
    *layout = (stencil_segy_layout){.ndim = image->ndim,
                                    .feet = image->feet,
                                    .samples = image->shape[last],
                                    .sorting = STACKED,
                                    .title = "DEPTH IMAGE. THE RECORDING DELAY IS THE DEPTH OF THE FIRST SAMPLE",
                                    .note = STENCIL_SEGY_THOUSANDTHS};
    double step = image->spacing[last];
    if (step * 1000 > INT16_MAX + 0.5 && stencil_segy_fit(step, INT16_MAX, &layout->interval))
        layout->note = STENCIL_SEGY_WHOLE_UNITS;
    else if (!stencil_segy_fit(step * 1000, INT32_MAX, &layout->interval) || !layout->interval)
        return stencil_fail(STENCIL_INVALID,
                            "the spacing in depth is %.10g, but SEG-Y holds whole thousandths, up to 2 million units: "
                            "resample the image, or use other units",
                            step);
    if (!stencil_segy_fit_scaled(image->origin[last], &layout->delay, &layout->delay_scalar))
        return stencil_fail(STENCIL_INVALID,
                            "the origin in depth is %.10g, but SEG-Y holds only digits up to 32767, with at most four "
                            "decimals: round it",
                            image->origin[last]);
    return STENCIL_OK;
}

static double coordinate(const stencil_segy_image_options *image, int axis, int64_t index) {
    return axis < image->ndim - 1 ? image->origin[axis] + (double)index * image->spacing[axis] : 0;
}

static stencil_status choose_scalar(const stencil_segy_image_options *image, int32_t *scalar) {
    double largest = 0;
    for (int axis = 0; axis < image->ndim - 1; axis++)
        largest = fmax(largest, fmax(fabs(image->origin[axis]), fabs(coordinate(image, axis, image->shape[axis] - 1))));
    if (!(*scalar = stencil_segy_finest_scalar(largest)))
        return stencil_fail(STENCIL_INVALID, "the image reaches to %g, too far for SEG-Y: use larger units", largest);
    for (int axis = 0; axis < image->ndim - 1; axis++)
        for (int64_t i = 0; i < image->shape[axis]; i++)
            if (stencil_segy_rounding(coordinate(image, axis, i), *scalar) > image->spacing[axis] / 200)
                return stencil_fail(STENCIL_INVALID,
                                    "spacing %g on axis %d is too fine for SEG-Y's coordinates, in steps of %g here: "
                                    "use smaller units, or an origin nearer 0",
                                    image->spacing[axis], axis, stencil_segy_scaled(1, *scalar));
    return STENCIL_OK;
}

static stencil_status check_labels(const stencil_segy_image_options *image, int64_t cells) {
    if (image->labels ? image->traces < 1 || image->traces > cells : image->traces != 0)
        return stencil_fail(STENCIL_INVALID,
                            "traces is %" PRId64 ": it counts the labels, of which there may be %" PRId64,
                            image->traces, image->labels ? cells : 0);
    for (int64_t i = 0; i < image->traces; i++)
        if (image->labels[i * STENCIL_SEGY_LABEL] < 0 || image->labels[i * STENCIL_SEGY_LABEL] >= cells)
            return stencil_fail(STENCIL_INVALID, "label %" PRId64 " is for cell %d, but the image has %" PRId64, i,
                                image->labels[i * STENCIL_SEGY_LABEL], cells);
    return STENCIL_OK;
}

/* A scalar of 0 says that the labels have the coordinates. */
static stencil_status write_traces(stencil_segy_output *output, const stencil_segy_image_options *image,
                                   const stencil_view *view, int32_t scalar) {
    int64_t count = image->labels ? image->traces : view->shape[0] * view->shape[1];
    STENCIL_TRY(stencil_segy_output_check(output, count));
    for (int64_t trace = 0; trace < count; trace++) {
        const int32_t *label = image->labels ? image->labels + trace * STENCIL_SEGY_LABEL : NULL;
        int64_t cell = label ? label[0] : trace;
        int32_t i = (int32_t)(cell / view->shape[1]), j = (int32_t)(cell % view->shape[1]);
        char header[SEGY_TRACE_HEADER_SIZE] = {0};
        segy_set_field(header, SEGY_TR_ENSEMBLE, output->traces + 1);
        segy_set_field(header, SEGY_TR_INLINE, image->ndim == 3 ? i + 1 : 1);
        segy_set_field(header, SEGY_TR_CROSSLINE, image->ndim == 3 ? j + 1 : i + 1);
        segy_set_field(header, SEGY_TR_SOURCE_GROUP_SCALAR, scalar);
        segy_set_field(header, SEGY_TR_CDP_X, stencil_segy_word(coordinate(image, 0, i), scalar));
        segy_set_field(header, SEGY_TR_CDP_Y, stencil_segy_word(coordinate(image, 1, j), scalar));
        if (label)
            stencil_segy_label_write(label, !scalar, header);
        STENCIL_TRY(stencil_segy_output_add(output, header, view, (int64_t[]){i, j, 0}));
    }
    return stencil_segy_output_finish(output, 1);
}

stencil_status stencil_segy_image_write(const char *path, const stencil_segy_image_options *options,
                                        const stencil_array *values) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(path);
    STENCIL_REQUIRE(options);
    stencil_segy_image_options image;
    stencil_segy_layout layout;
    stencil_view view;
    int32_t scalar = 0;
    STENCIL_TRY(stencil_options_read(options, &image, sizeof image, "stencil_segy_image_options"));
    STENCIL_TRY(check_axes(&image));
    STENCIL_TRY(lay_out(&image, &layout));
    const int64_t shape[3] = {image.shape[0], image.ndim == 3 ? image.shape[1] : 1, layout.samples};
    STENCIL_TRY(stencil_segy_view(values, "the image", image.ndim, shape, STENCIL_F32, &view));
    STENCIL_TRY(check_labels(&image, shape[0] * shape[1]));
    if (!stencil_segy_labels_are_placed(image.labels, image.traces))
        STENCIL_TRY(choose_scalar(&image, &scalar));
    stencil_segy_output output = {0};
    stencil_status status = stencil_segy_output_open(&output, path, &layout);
    if (status == STENCIL_OK)
        status = write_traces(&output, &image, &view, scalar);
    stencil_segy_output_close(&output);
    return status;
}
