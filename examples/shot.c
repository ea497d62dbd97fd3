/* One seismic shot, recorded along the surface. It writes shot.png, with distance across and time down.
 *
 *     shot                              through dipping, faulted layers
 *     shot MODEL WIDTH DEPTH SPACING    through WIDTH x DEPTH velocities, as raw float32 with depth varying fastest
 */
#include <errno.h>
#include <string.h>

#include "example.h"

enum { MOST_CELLS = 100000 };

typedef struct {
    int64_t width, depth;
    double spacing;
    float *velocity;
} earth;

static earth make_layers(void) {
    earth model = {1200, 350, 10, allocate((int64_t)1200 * 350, sizeof(float))};
    for (int x = 0; x < model.width; x++)
        for (int z = 0; z < model.depth; z++) {
            double layer = floor((z + x / 30.0 + 12 * sin(x / 90.0) - (x > 640 + z ? 25 : 0)) / 55);
            model.velocity[x * model.depth + z] = z < 40 ? 1500 : (float)(1800 + 350 * layer);
        }
    return model;
}

static double positive(const char *text, const char *name, double most) {
    char *end = NULL;
    double value = strtod(text, &end);
    if (*end || !(value > 0 && value <= most))
        FAIL("%s is \"%s\": give a number above 0 and at most %g", name, text, most);
    return value;
}

static earth read_model(char **argv) {
    earth model = {(int64_t)positive(argv[2], "WIDTH", MOST_CELLS), (int64_t)positive(argv[3], "DEPTH", MOST_CELLS),
                   positive(argv[4], "SPACING", 1e9), NULL};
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

/* Later arrivals are weaker, so they get a gain. The colours span three times the mean amplitude. */
static void draw_traces(const stencil_receivers *line, int64_t count, int64_t steps) {
    int64_t skip = (steps + count - 1) / count, rows = steps / skip;
    float *traces = allocate(count * steps, sizeof *traces), *picture = allocate(count * rows, sizeof *picture);
    double total = 0;
    check(stencil_receivers_read(line, STENCIL_F32, traces, count * steps * sizeof *traces));
    for (int64_t i = 0; i < count * rows; i++) {
        int64_t sample = i / count * skip;
        picture[i] = traces[i % count * steps + sample] * (float)sample;
        total += fabsf(picture[i]);
    }
    double clip = 3 * total / (double)(count * rows);
    write_picture("shot.png", picture, rows, count, -clip, clip);
    free(traces);
    free(picture);
}

int main(int argc, char **argv) {
    if (argc != 1 && argc != 5)
        FAIL("usage: shot [MODEL WIDTH DEPTH SPACING]");
    earth model = argc == 5 ? read_model(argv) : make_layers();
    int64_t width = model.width, cells = width * model.depth;
    double h = model.spacing, slowest = INFINITY, fastest = 0;
    for (int64_t i = 0; i < cells; i++) {
        slowest = fmin(slowest, model.velocity[i]);
        fastest = fmax(fastest, model.velocity[i]);
    }
    if (!(slowest > 0 && fastest < 100 * slowest))
        FAIL("the velocities span %g to %g: are they positive, and in this machine's byte order?", slowest, fastest);

    stencil_grid *grid = NULL;
    stencil_field *p = NULL;
    stencil_solver *wave = NULL;
    stencil_solver_info info = {.size = sizeof info};
    check(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {width, model.depth}, .spacing = {h, h}), &grid));
    check(stencil_field_create(grid, STENCIL_FIELD(.boundary = STENCIL_BOUNDARY(.kind = STENCIL_ABSORBING)), &p));
    check(stencil_wave_create(p, STENCIL_WAVE(.velocity_array = STENCIL_FLOATS(model.velocity, cells)), &wave));
    check(stencil_solver_get_info(wave, &info));

    /* Ten cells to a wavelength at the source, and time for echoes from the bottom. */
    double frequency = model.velocity[width / 2 * model.depth] / (10 * h),
           source[] = {h * (double)(width - 1) / 2, 2 * h};
    int64_t steps = (int64_t)(6 * h * (double)model.depth / (slowest + fastest) / info.dt);
    double *wavelet = allocate(steps, sizeof *wavelet), *positions = allocate(2 * width, sizeof *positions);
    for (int64_t x = 0; x < width; x++) {
        positions[2 * x] = h * (double)x;
        positions[2 * x + 1] = 2 * h;
    }
    stencil_receivers *line = NULL;
    check(stencil_wavelet_ricker(frequency, info.dt, steps, 1.5 / frequency, wavelet));
    check(stencil_solver_add_sources(wave,
                                     STENCIL_SOURCES(.count = 1, .positions = STENCIL_DOUBLES(source, 2),
                                                     .samples = steps, .wavelets = STENCIL_DOUBLES(wavelet, steps))));
    check(stencil_solver_add_receivers(
        wave, STENCIL_RECEIVERS(.count = width, .positions = STENCIL_DOUBLES(positions, 2 * width)), &line));

    check(stencil_solver_step(wave, 1)); /* The driver finishes compiling in the first step. */
    double began = seconds();
    check(stencil_solver_step(wave, steps - 1));
    printf("shot on %lld x %lld for %lld steps: %.2f billion cell updates a second\n", (long long)width,
           (long long)model.depth, (long long)steps, (double)(cells * (steps - 1)) / (seconds() - began) / 1e9);
    draw_traces(line, width, steps);

    stencil_receivers_release(line);
    stencil_solver_release(wave);
    stencil_field_release(p);
    stencil_grid_release(grid);
    free(model.velocity);
    free(wavelet);
    free(positions);
    return 0;
}
