/* Reverse time migration of shots that are modelled first. It writes migration.png, with depth down.
 *
 *     migration                              of dipping, faulted layers
 *     migration MODEL WIDTH DEPTH SPACING    of WIDTH x DEPTH velocities, as raw float32 with depth varying fastest
 */
#include "earth.h"

enum { SHOTS = 24, SMOOTHING_PASSES = 75 };

/* Averages the slowness, which keeps the travel times. */
static float *smoothed(const earth *model) {
    int64_t depth = model->depth, cells = model->width * depth;
    float *smooth = allocate(cells, sizeof *smooth), *slowness = allocate(cells, sizeof *slowness);
    memcpy(smooth, model->velocity, cells * sizeof *smooth);
    for (int pass = 0; pass < SMOOTHING_PASSES; pass++) {
        for (int64_t i = 0; i < cells; i++)
            slowness[i] = 1 / smooth[i];
        for (int64_t i = 0; i < cells; i++) {
            float down = slowness[i - (i % depth > 0)] + slowness[i + (i % depth < depth - 1)];
            float across = slowness[i < depth ? i : i - depth] + slowness[i + depth < cells ? i + depth : i];
            smooth[i] = 6 / (2 * slowness[i] + down + across);
        }
    }
    /* The sea stays as it is, so that both models have the same direct wave. */
    for (int64_t top = 0; top < cells; top += depth)
        for (int64_t i = top; i < top + depth && model->velocity[i] == model->velocity[0]; i++)
            smooth[i] = model->velocity[0];
    free(slowness);
    return smooth;
}

/* Each shot is heard out to an offset equal to the model's depth. A wavelength at the surface has eight cells. */
static stencil_survey *make_survey(const earth *model, stencil_grid *grid, int64_t *traces) {
    double h = model->spacing, dt = 0.5 * h / model->fastest, frequency = model->velocity[0] / (8 * h);
    int64_t steps = (int64_t)(6 * h * (double)model->depth / (model->slowest + model->fastest) / dt) + 1;
    int64_t counts[SHOTS] = {0};
    double sources[SHOTS][2], (*receivers)[2] = allocate(SHOTS * model->width, sizeof *receivers);
    double *wavelet = allocate(steps, sizeof *wavelet);
    for (int shot = 0; shot < SHOTS; shot++) {
        sources[shot][0] = h * (double)(model->width - 1) * (shot + 0.5) / SHOTS;
        sources[shot][1] = h;
        for (int64_t x = 0; x < model->width; x += 2)
            if (fabs(h * (double)x - sources[shot][0]) <= h * (double)model->depth) {
                receivers[*traces][0] = h * (double)x;
                receivers[(*traces)++][1] = h;
                counts[shot]++;
            }
    }
    stencil_survey *survey = NULL;
    double delay = 1.5 / frequency; /* The data is of zero phase: its time zero is at the wavelet's peak. */
    check(stencil_wavelet_ricker(frequency, dt, steps, delay, wavelet));
    check(stencil_survey_create(
        grid,
        STENCIL_SURVEY(.shots = SHOTS, .sources = STENCIL_DOUBLES(sources[0], (int64_t)2 * SHOTS),
                       .receiver_counts = counts, .receivers = STENCIL_DOUBLES(receivers[0], 2 * *traces),
                       .wavelet_samples = steps, .wavelets = STENCIL_DOUBLES(wavelet, steps), .dt = dt,
                       .wavelet_start = -delay, .sample_interval = 0.1 / frequency),
        &survey));
    free(receivers);
    free(wavelet);
    return survey;
}

/* An edge cell also holds the layer beyond it, so it takes its neighbour's value instead. */
static void trim(const earth *model, float *image) {
    int64_t depth = model->depth, cells = model->width * depth;
    for (int64_t top = 0; top < cells; top += depth) {
        image[top] = image[top + 1];
        image[top + depth - 1] = image[top + depth - 2];
    }
    memcpy(image, image + depth, depth * sizeof *image);
    memcpy(image + cells - depth, image + cells - 2 * depth, depth * sizeof *image);
}

/* Waves weaken on their way down, and as much again on their way up, so each depth gets a gain. */
static void draw(const earth *model, const float *image, const float *light) {
    int64_t width = model->width, depth = model->depth;
    float *picture = allocate(width * depth, sizeof *picture);
    double total = 0;
    for (int64_t z = 0; z < depth; z++) {
        double lit = 0;
        for (int64_t x = 0; x < width; x++)
            lit += light[x * depth + z];
        for (int64_t x = 0; x < width; x++) {
            picture[x * depth + z] = (float)(image[x * depth + z] / (lit * lit));
            total += fabsf(picture[x * depth + z]);
        }
    }
    write_section("migration.png", picture, width, depth, depth, 5 * total / (double)(width * depth));
    free(picture);
}

int main(int argc, char **argv) {
    earth model = take_model(argc, argv, 3);
    int64_t cells = model.width * model.depth, traces = 0;
    double h = model.spacing;
    stencil_grid *grid = NULL;
    stencil_survey_info info = {.size = sizeof info};
    check(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {model.width, model.depth}, .spacing = {h, h}),
                              &grid));
    stencil_survey *survey = make_survey(&model, grid, &traces);
    check(stencil_survey_get_info(survey, &info));

    /* Taking away the waves that the smooth model has too leaves the reflections. */
    int64_t values = traces * info.samples;
    float *smooth = smoothed(&model), *data = allocate(values, sizeof *data), *direct = allocate(values, sizeof *data);
    check(stencil_survey_model(survey, STENCIL_JOB(.velocity = STENCIL_FLOATS(model.velocity, cells)), STENCIL_F32,
                               data, values * sizeof *data));
    check(stencil_survey_model(survey, STENCIL_JOB(.velocity = STENCIL_FLOATS(smooth, cells)), STENCIL_F32, direct,
                               values * sizeof *data));
    for (int64_t i = 0; i < values; i++)
        data[i] -= direct[i];

    uint64_t bytes = cells * sizeof(float);
    float *image = allocate(cells, sizeof *image), *light = allocate(cells, sizeof *light);
    double began = seconds();
    check(stencil_survey_migrate(survey,
                                 STENCIL_JOB(.velocity = STENCIL_FLOATS(smooth, cells),
                                             .data = STENCIL_FLOATS(data, values), .illumination = light,
                                             .illumination_bytes = bytes),
                                 STENCIL_F32, image, bytes));
    printf("%d shots: reverse time %.1f s\n", SHOTS, seconds() - began);
    trim(&model, image);
    check(stencil_grid_laplacian_filter(grid, STENCIL_FLOATS(image, cells), STENCIL_F32, image, bytes));
    draw(&model, image, light);

    stencil_survey_release(survey);
    stencil_grid_release(grid);
    void *owned[] = {model.velocity, smooth, data, direct, image, light};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
    return 0;
}
