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

/* Colours the values from blue at `low`, through white, to red at `high`. */
static inline void write_picture(const char *path, const float *values, int64_t rows, int64_t columns, double low,
                                 double high) {
    static const double blue[] = {20, 60, 140}, red[] = {170, 20, 30};
    png_byte *pixels = allocate(rows * columns, 3);
    for (int64_t cell = 0; cell < rows * columns; cell++) {
        double level = high > low ? (2 * values[cell] - low - high) / (high - low) : 0;
        for (int i = 0; i < 3; i++)
            pixels[3 * cell + i] = (png_byte)(255 + fmin(fabs(level), 1) * ((level < 0 ? blue : red)[i] - 255));
    }
    png_image image = {.version = PNG_IMAGE_VERSION, .width = columns, .height = rows, .format = PNG_FORMAT_RGB};
    if (!png_image_write_to_file(&image, path, 0, pixels, 0, NULL))
        FAIL("cannot write %s: %s", path, image.message);
    free(pixels);
    printf("wrote %s\n", path);
}

#endif
