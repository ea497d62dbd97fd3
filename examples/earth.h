/* What the seismic examples in C share: a velocity model from the command line. */
#ifndef EARTH_H
#define EARTH_H

#include <errno.h>
#include <string.h>

#include "example.h"

enum { MOST_CELLS = 100000 };

typedef struct {
    int64_t width, depth;
    double spacing;
    float *velocity;
    double slowest, fastest;
} earth;

/* Dipping and faulted, in cells of 10 m times `coarsen`. */
static inline earth make_layers(int coarsen) {
    earth model = {.width = 1200 / coarsen, .depth = 350 / coarsen, .spacing = 10 * coarsen};
    model.velocity = allocate(model.width * model.depth, sizeof(float));
    for (int i = 0; i < model.width; i++)
        for (int k = 0; k < model.depth; k++) {
            int x = i * coarsen, z = k * coarsen;
            double layer = floor((z + x / 30.0 + 12 * sin(x / 90.0) - (x > 640 + z ? 25 : 0)) / 55);
            model.velocity[i * model.depth + k] = z < 40 ? 1500 : (float)(1800 + 350 * layer);
        }
    return model;
}

static inline double positive(const char *text, const char *name, double most) {
    char *end = NULL;
    double value = strtod(text, &end);
    if (*end || !(value > 0 && value <= most))
        FAIL("%s is \"%s\": give a number above 0 and at most %g", name, text, most);
    return value;
}

static inline earth read_model(char **argv) {
    earth model = {(int64_t)positive(argv[2], "WIDTH", MOST_CELLS), (int64_t)positive(argv[3], "DEPTH", MOST_CELLS),
                   positive(argv[4], "SPACING", 1e9), .velocity = NULL};
    size_t cells = model.width * model.depth;
    FILE *file = fopen(argv[1], "rb");
    if (!file)
        FAIL("cannot read %s: %s", argv[1], strerror(errno));
    model.velocity = allocate((int64_t)cells + 1, sizeof(float));
    if (fread(model.velocity, 1, cells * sizeof(float) + 1, file) != cells * sizeof(float))
        FAIL("%s must hold %zu bytes for %s x %s float32 values", argv[1], cells * sizeof(float), argv[2], argv[3]);
    fclose(file);
    return model;
}

static inline earth take_model(int argc, char **argv, int coarsen) {
    if (argc != 1 && argc != 5)
        FAIL("usage: %s [MODEL WIDTH DEPTH SPACING]", argv[0]);
    earth model = argc == 5 ? read_model(argv) : make_layers(coarsen);
    model.slowest = INFINITY;
    for (int64_t i = 0; i < model.width * model.depth; i++) {
        model.slowest = fmin(model.slowest, model.velocity[i]);
        model.fastest = fmax(model.fastest, model.velocity[i]);
    }
    if (!(model.slowest > 0 && model.fastest < 100 * model.slowest))
        FAIL("the velocities span %g to %g: are they positive, and in this machine's byte order?", model.slowest,
             model.fastest);
    return model;
}

#endif
