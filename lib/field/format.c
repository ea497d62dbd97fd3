#include "field/format.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "kernel_files.h"

enum { PLANES = 2, ROWS = 2, COLUMNS = 8, MOST_LEVELS = 4 };

void stencil_image_include(const stencil_image *image, stencil_text *source) {
    stencil_text_add(source, "#define STENCIL_LAYERED %d\n#define STENCIL_ONE_IMAGE %d\n",
                     image->storage == STENCIL_IMAGE_ARRAY, image->read_write);
    stencil_source_include(source, &stencil_file_image);
}

void stencil_kernel_pass_level(stencil_kernel *kernel, const stencil_memory *level) {
    const stencil_image *image = stencil_memory_image(level);
    int32_t layer = (int32_t)stencil_image_first_layer(level);
    if (image && image->read_write)
        stencil_kernel_pass_value(kernel, &layer, sizeof layer);
    else
        stencil_kernel_pass_memory(kernel, level);
}

/* Distinct numbers of both signs that float16 holds exactly, from its subnormals up. */
static double pattern(int64_t cell) { return ldexp(cell % 2 ? -3 : 3, (int)cell - 24); }

/* Writes the pattern, or else counts the cells that do not hold it. */
static stencil_status visit(const stencil_store *store, bool write, int *wrong) {
    stencil_window window;
    STENCIL_TRY(
        stencil_window_open(store, 3, stencil_store_domain(store), write ? STENCIL_MODIFY : STENCIL_READ, &window));
    for (int64_t cell = 0; cell < store->layout.length; cell++) {
        int64_t at[3] = {cell / store->layout.pitch[0], cell % store->layout.pitch[0] / COLUMNS, cell % COLUMNS};
        double value = pattern(cell);
        if (write)
            stencil_view_store(&window.view, at, 1, &value);
        else
            *wrong += stencil_view_get(&window.view, at) != value;
    }
    return stencil_window_close(&window, STENCIL_OK);
}

static stencil_status copy_in_kernel(const stencil_image *image, const stencil_store *seen,
                                     stencil_memory *const levels[2]) {
    stencil_context *context = stencil_memory_context(seen->memory);
    stencil_text source = {0};
    stencil_kernel *kernel = NULL;
    stencil_source_begin(&source, context, image->dtype);
    stencil_text_add(&source, "#define STENCIL_NDIM %d\n#define STENCIL_CHANNELS %d\n", image->ndim, image->channels);
    stencil_image_include(image, &source);
    stencil_source_include(&source, &stencil_file_round_trip);
    stencil_status status = stencil_kernel_create(
        context, &source, STENCIL_FLUSH_SUBNORMALS | (image->read_write ? STENCIL_READ_WRITE_IMAGES : 0),
        "stencil_round_trip", &kernel);
    free(source.data);
    STENCIL_TRY(status);
    stencil_kernel_pass_memory(kernel, seen->memory);
    stencil_kernel_pass_value(kernel, &seen->layout, sizeof seen->layout);
    if (image->read_write)
        stencil_kernel_pass_memory(kernel, levels[0]);
    stencil_kernel_pass_level(kernel, levels[0]);
    stencil_kernel_pass_level(kernel, levels[1]);
    status = stencil_kernel_launch_list(kernel, seen->layout.length);
    stencil_kernel_release(kernel);
    return status;
}

/* The pattern goes from the host to one image, through a kernel's reads and writes to another, and back. */
static stencil_status travel(const stencil_image *image, const stencil_store *seen, stencil_memory *const levels[2],
                             int *wrong) {
    STENCIL_TRY(visit(&(stencil_store){levels[0], seen->layout, image->dtype, 0}, true, wrong));
    STENCIL_TRY(copy_in_kernel(image, seen, levels));
    STENCIL_TRY(visit(seen, false, wrong));
    return visit(&(stencil_store){levels[1], seen->layout, image->dtype, 0}, false, wrong);
}

static stencil_status round_trip(stencil_context *context, stencil_image image, int *wrong) {
    image.ndim = image.ndim == 3 ? 3 : 2;
    image.size[0] = PLANES;
    image.size[1] = image.ndim == 3 ? ROWS : 1;
    image.size[2] = COLUMNS;
    stencil_layout layout = stencil_image_layout(&image);
    stencil_memory *levels[2] = {0};
    stencil_store seen = {.layout = layout, .dtype = STENCIL_F32};
    stencil_status status = stencil_image_create(context, &image, 2, "an image", levels);
    if (status == STENCIL_OK)
        status = stencil_memory_create(context, (size_t)layout.length * sizeof(float), NULL, "an image", &seen.memory);
    if (status == STENCIL_OK)
        status = travel(&image, &seen, levels, wrong);
    stencil_memory_release(levels[0]);
    stencil_memory_release(levels[1]);
    stencil_memory_release(seen.memory);
    return status;
}

/* Only what the round trip has seen is remembered. A failure of the driver is tried again, and keeps its message. */
static stencil_status check_format(stencil_context *context, const stencil_image *image) {
    _Atomic int *verdict = stencil_image_verdict(context, image);
    int wrong = 0;
    STENCIL_TRY(stencil_image_check(context, image, image->read_write ? MOST_LEVELS : 1));
    if (*verdict == 0) {
        STENCIL_TRY(round_trip(context, *image, &wrong));
        *verdict = wrong ? -1 : 1;
    }
    if (*verdict < 0)
        return stencil_fail(STENCIL_UNSUPPORTED, "images of %s lose values on %s: use buffer storage",
                            stencil_dtype_name(image->dtype), stencil_context_traits(context)->name);
    return STENCIL_OK;
}

stencil_status stencil_image_choose(stencil_context *context, stencil_image *image) {
    const stencil_traits *device = stencil_context_traits(context);
    if (image->dtype == STENCIL_F64)
        return stencil_fail(STENCIL_INVALID, "there are no images of float64: use buffer storage, or float32");
    /* One channel is the faster format, and one array needs read-write images. The last choice is always tried. */
    stencil_status status = STENCIL_UNSUPPORTED;
    for (int choice = 0; choice < 4 && (status == STENCIL_UNSUPPORTED || status == STENCIL_DEVICE_FAILED); choice++) {
        image->channels = choice < 2 ? 1 : 4;
        image->read_write = choice % 2 == 0;
        if ((image->channels == 4 || device->single_channel_images) &&
            (!image->read_write || (device->read_write_images && image->storage == STENCIL_IMAGE_ARRAY)))
            status = check_format(context, image);
    }
    return status;
}
