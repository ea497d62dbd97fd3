/* Long jobs are cut into short launches. This program stands between the library and OpenCL, and counts them. */
#define CL_TARGET_OPENCL_VERSION 120

#include <dlfcn.h>
#include <stdlib.h>
#include <stencil/opencl.h>

#include "check.h"

/* A slow core takes about 0.1 s over so many visits of a sweep, or so many sums of a trace and a cell. */
static const double most_visits = 1 << 20, most_sums = 1 << 23;

static const char *counted = "";
static int64_t launches;

typedef cl_int enqueue(cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *, const size_t *, cl_uint,
                       const cl_event *, cl_event *);

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): they differ between versions of the headers.
__attribute__((visibility("default"))) cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel,
                                                                     cl_uint axes, const size_t *offset,
                                                                     const size_t *items, const size_t *group,
                                                                     cl_uint waits, const cl_event *awaited,
                                                                     cl_event *done) {
    char name[64] = "";
    enqueue *real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel");
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    launches += strcmp(name, counted) == 0;
    return real(queue, kernel, axes, offset, items, group, waits, awaited, done);
}

static void count(const char *kernel) {
    counted = kernel;
    launches = 0;
}

TEST(a_sweep_of_travel_times_takes_several_launches) {
    enum { WIDTH = 1301, DEPTH = 1699, CELLS = WIDTH * DEPTH };
    stencil_grid *grid = NULL;
    float *times = malloc(CELLS * sizeof *times);
    float *velocity = malloc(CELLS * sizeof *velocity);
    for (int cell = 0; cell < CELLS; cell++)
        velocity[cell] = (float)(1500 + cell % DEPTH);
    assert_ok(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {WIDTH, DEPTH}), &grid));
    count("stencil_eikonal");
    assert_ok(stencil_grid_traveltime(grid, STENCIL_FLOATS(velocity, CELLS), STENCIL_DOUBLES(((double[]){0, 0}), 2),
                                      STENCIL_F32, times, CELLS * sizeof *times));
    /* A round has four sweeps, and the last only finds that nothing has moved. */
    assert_true(launches >= 2 * 4 * CELLS / most_visits);
    for (int cell = 1; cell < CELLS; cell++) {
        int x = cell / DEPTH, z = cell % DEPTH;
        assert_near(times[cell] / acosh(1 + (x * x + z * z) / (2.0 * 1500 * (1500 + z))), 1, 2e-3);
    }
    stencil_grid_release(grid);
    free(times);
    free(velocity);
}

enum { SIDE = 47, VOLUME = SIDE * SIDE * SIDE, TRACES = 400, SAMPLES = 400, VALUES = TRACES * SAMPLES };

/* All the receivers are in one place, which needs one table. */
static stencil_survey *make_survey(stencil_grid *grid, int64_t traces, int64_t schedule) {
    stencil_survey *survey = NULL;
    double wavelet[SAMPLES];
    assert_ok(stencil_wavelet_ricker(0.05, 0.5, SAMPLES, 30, wavelet));
    assert_ok(stencil_survey_create(grid,
                                    STENCIL_SURVEY(.shots = 1, .sources = STENCIL_NUMBER(9), .receiver_count = traces,
                                                   .receivers = STENCIL_NUMBER(30), .wavelet_samples = SAMPLES,
                                                   .wavelets = STENCIL_DOUBLES(wavelet, SAMPLES), .dt = 0.5,
                                                   .dtype = STENCIL_F64, .schedule = schedule),
                                    &survey));
    return survey;
}

/* The march shapes the kernels for a GPU. A single trace on a CPU takes one launch, and so checks the others. */
TEST(kirchhoffs_sums_take_several_launches_and_miss_no_cell) {
    static double change[VOLUME], images[2][VOLUME], data[2][VALUES];
    stencil_grid *grid = NULL;
    stencil_context *context = NULL;
    stencil_device_info device = {.size = sizeof device};
    assert_ok(stencil_context_create(NULL, &context));
    assert_ok(stencil_context_get_device(context, &device));
    assert_ok(stencil_grid_create(context, STENCIL_GRID(.ndim = 3, .shape = {SIDE, SIDE, SIDE}), &grid));
    for (int cell = 0; cell < VOLUME; cell++)
        change[cell] = sin((double)cell * cell);
    for (int turn = 0; turn < 3; turn++) {
        int64_t traces = turn ? TRACES : 1;
        double least = (double)traces * VOLUME / most_sums / (double)device.compute_units;
        double *image = images[turn > 0], *own = data[turn > 0];
        stencil_survey *survey = make_survey(grid, traces, turn == 2 ? STENCIL_MARCH : STENCIL_AUTO);
        stencil_job job = {sizeof job, STENCIL_NUMBER(1), .perturbation = STENCIL_DOUBLES(change, VOLUME)};
        count("stencil_demigrate");
        assert_ok(stencil_survey_demigrate(survey, &job, STENCIL_F64, own, traces * SAMPLES * sizeof *own));
        assert_true(launches >= least);
        count("stencil_migrate");
        job = (stencil_job){sizeof job, job.velocity, .data = STENCIL_DOUBLES(own, traces * SAMPLES)};
        assert_ok(stencil_survey_kirchhoff(survey, &job, STENCIL_F64, image, sizeof images[0]));
        assert_true(launches >= least);
        for (int n = 0; n < traces * SAMPLES; n++)
            assert_near(own[n], data[0][n % SAMPLES], 1e-12);
        for (int cell = 0; cell < VOLUME; cell++)
            assert_near(image[cell] / (double)traces, images[0][cell], 1e-16);
        stencil_survey_release(survey);
    }
    stencil_grid_release(grid);
    stencil_context_release(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sweep_of_travel_times_takes_several_launches),
        cmocka_unit_test(kirchhoffs_sums_take_several_launches_and_miss_no_cell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
