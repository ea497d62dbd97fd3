/* One seismic shot, recorded along the surface. It writes shot.png, with distance across and time down.
 *
 *     shot                              through dipping, faulted layers
 *     shot MODEL WIDTH DEPTH SPACING    through WIDTH x DEPTH velocities, as raw float32 with depth varying fastest
 */
#include "earth.h"

/* Later arrivals are weaker, so they get a gain. The colours span three times the mean amplitude. */
static void draw_traces(const stencil_receivers *line, int64_t count, int64_t steps) {
    float *traces = allocate(count * steps, sizeof *traces);
    double total = 0;
    check(stencil_receivers_read(line, STENCIL_F32, traces, count * steps * sizeof *traces));
    for (int64_t i = 0; i < count * steps; i++) {
        traces[i] *= (float)(i % steps);
        total += fabsf(traces[i]);
    }
    write_section("shot.png", traces, count, steps, count * 2 / 3 + 1, 3 * total / (double)(count * steps));
    free(traces);
}

int main(int argc, char **argv) {
    earth model = take_model(argc, argv, 1);
    int64_t width = model.width, cells = width * model.depth;
    double h = model.spacing;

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
    int64_t steps = (int64_t)(6 * h * (double)model.depth / (model.slowest + model.fastest) / info.dt);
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
