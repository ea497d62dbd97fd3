/* What the C examples share: stopping on a failure, a clock, and writing a picture. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <stencil/stencil.h>

#define FAIL(...) (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), exit(EXIT_FAILURE))

static inline void check(stencil_status status) {
    if (status != STENCIL_OK)
        FAIL("%s", stencil_last_error());
}

static inline void *allocate(int64_t count, size_t size) {
    void *memory = calloc((size_t)count, size);
    if (!memory)
        FAIL("there is no memory for %lld values", (long long)count);
    return memory;
}

static inline double seconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Writes what the device makes of a field. `options` must give the width and the height. */
static inline void write_picture(const char *path, const stencil_field *field, const stencil_render_options *options) {
    uint8_t *pixels = allocate(options->width * options->height, 4);
    check(stencil_field_render(field, options, pixels, options->width * options->height * 4, NULL));
    png_image image = {
        .version = PNG_IMAGE_VERSION, .width = options->width, .height = options->height, .format = PNG_FORMAT_RGBA};
    if (!png_image_write_to_file(&image, path, 0, pixels, 0, NULL))
        FAIL("cannot write %s: %s", path, image.message);
    free(pixels);
    printf("wrote %s\n", path);
}

/* The same for values on the host whose last axis is depth or time, from -clip in blue to clip in red. */
static inline void write_section(const char *path, const float *values, int64_t width, int64_t depth, int64_t height,
                                 double clip) {
    stencil_grid *grid = NULL;
    stencil_field *section = NULL;
    check(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {width, depth}), &grid));
    check(stencil_field_create(grid, STENCIL_FIELD(.values = STENCIL_FLOATS(values, width * depth)), &section));
    write_picture(path, section,
                  STENCIL_RENDER(.width = width < 4000 ? width : 4000, .height = height < 4000 ? height : 4000,
                                 .orientation = STENCIL_ORIENT_DEPTH, .low = -clip, .high = clip,
                                 .colormap = STENCIL_DIVERGING));
    stencil_field_release(section);
    stencil_grid_release(grid);
}

#endif
