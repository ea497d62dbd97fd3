/* Surveys from C: outputs, callbacks, budgets and refusals. */
#include <stdlib.h>

#include "check.h"

enum { WIDTH = 30, DEPTH = 22, CELLS = WIDTH * DEPTH, SAMPLES = 120, TRACES = 5, VALUES = TRACES * SAMPLES };

static const double sources[] = {100, 30, 203.5, 41};
static const double receivers[] = {20, 20, 150, 24.5, 280, 20, 60, 100, 250, 10};
static const int64_t counts[] = {3, 2};
static const stencil_array velocity = {.size = sizeof velocity, .value = 2000};

/* It outlives its grid's handle, and its inputs. */
static stencil_survey *make_survey(uint64_t memory) {
    stencil_grid *grid = NULL;
    stencil_survey *survey = NULL;
    double wavelet[SAMPLES];
    assert_ok(stencil_wavelet_ricker(30, 2e-3, SAMPLES, 0.05, wavelet));
    assert_ok(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {WIDTH, DEPTH}, .spacing = {10, 10}), &grid));
    assert_ok(stencil_survey_create(
        grid,
        STENCIL_SURVEY(.shots = 2, .sources = STENCIL_DOUBLES(sources, 4), .receiver_counts = counts,
                       .receivers = STENCIL_DOUBLES(receivers, 10), .wavelet_samples = SAMPLES,
                       .wavelets = STENCIL_DOUBLES(wavelet, SAMPLES), .dt = 2e-3, .order = 4, .dtype = STENCIL_F64,
                       .boundary = STENCIL_BOUNDARY(.kind = STENCIL_ABSORBING, .cells = 5), .memory = memory,
                       .wavelet_start = -0.05, .samples = SAMPLES, .time_order = memory ? 2 : 4),
        &survey));
    stencil_grid_release(grid);
    return survey;
}

static double dot(const double *a, const double *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

typedef stencil_status (*method)(stencil_survey *, const stencil_job *, stencil_dtype, void *, uint64_t);

TEST(each_migration_is_an_adjoint_even_in_little_memory) {
    const method pairs[][2] = {{stencil_survey_born, stencil_survey_migrate},
                               {stencil_survey_demigrate, stencil_survey_kirchhoff}};
    stencil_survey *survey = make_survey(500000);
    stencil_survey_info info = {.size = sizeof info};
    double change[CELLS], image[CELLS], data[VALUES];
    for (int i = 0; i < CELLS; i++)
        change[i] = 1e-8 * sin(i * i);
    for (int turn = 0; turn < 3; turn++) {
        const method *pair = pairs[turn % 2];
        assert_ok(pair[0](survey, STENCIL_JOB(.velocity = &velocity, .perturbation = STENCIL_DOUBLES(change, CELLS)),
                          STENCIL_F64, data, sizeof data));
        assert_ok(pair[1](survey, STENCIL_JOB(.velocity = &velocity, .data = STENCIL_DOUBLES(data, VALUES)),
                          STENCIL_F64, image, sizeof image));
        assert_near(dot(image, change, CELLS) / dot(data, data, VALUES), 1, 1e-10);
    }
    assert_ok(stencil_survey_get_info(survey, &info));
    assert_true(info.memory <= 500000 && info.forward_steps > info.steps);
    stencil_survey_release(survey);
}

static double *rows(void *data, const stencil_shot *shot) {
    return (double *)data + shot->number * counts[0] * SAMPLES;
}

static int keep(void *data, stencil_shot *shot) {
    memcpy(rows(data, shot), shot->traces, shot->receivers * shot->samples * sizeof(double));
    return 1;
}

static int give(void *data, stencil_shot *shot) {
    memcpy(shot->traces, rows(data, shot), shot->receivers * shot->samples * sizeof(double));
    return 1;
}

static int least_squares(void *data, stencil_shot *shot) {
    for (int64_t i = 0; i < shot->receivers * shot->samples; i++) {
        shot->traces[i] -= rows(data, shot)[i];
        shot->misfit += shot->traces[i] * shot->traces[i] / 2;
    }
    return 1;
}

static int only_the_first(void *data __attribute__((unused)), stencil_shot *shot) { return shot->place == 0; }

TEST(callbacks_stand_in_for_arrays_and_can_cancel) {
    stencil_survey *survey = make_survey(0);
    double data[VALUES], kept[VALUES], misfits[2];
    float gradient[CELLS], again[CELLS];
    const stencil_array *faster = &(stencil_array){.size = sizeof *faster, .value = 2100};
    assert_ok(stencil_survey_model(survey, STENCIL_JOB(.velocity = faster), STENCIL_F64, data, sizeof data));
    assert_ok(stencil_survey_model(
        survey,
        STENCIL_JOB(.velocity = faster, .shot_count = 2, .shots = (int64_t[]){1, 0}, .write = keep, .user = kept),
        STENCIL_F64, NULL, 0));
    assert_memory_equal(data, kept, sizeof data);

    assert_ok(stencil_survey_gradient(survey, STENCIL_JOB(.velocity = &velocity, .data = STENCIL_DOUBLES(data, VALUES)),
                                      STENCIL_F32, gradient, sizeof gradient, &misfits[0]));
    const stencil_job *jobs[] = {STENCIL_JOB(.velocity = &velocity, .read = give, .user = data),
                                 STENCIL_JOB(.velocity = &velocity, .misfit = least_squares, .user = data)};
    for (int i = 0; i < 2; i++) {
        assert_ok(stencil_survey_gradient(survey, jobs[i], STENCIL_F32, again, sizeof again, &misfits[1]));
        assert_near(misfits[1] / misfits[0], 1, 1e-12);
        assert_memory_equal(gradient, again, sizeof again);
    }
    assert_fails(stencil_survey_gradient(survey, STENCIL_JOB(.velocity = &velocity, .misfit = only_the_first),
                                         STENCIL_F32, again, sizeof again, &misfits[1]),
                 STENCIL_CANCELLED, "cancelled at shot 1");
    assert_memory_equal(gradient, again, sizeof again);
    stencil_survey_release(survey);
}

TEST(a_bad_job_is_refused_with_its_cause) {
    stencil_survey *survey = make_survey(1000);
    double data[VALUES] = {0}, image[CELLS];
    const stencil_array *traces = STENCIL_DOUBLES(data, VALUES);
    const struct {
        const stencil_job *job;
        const char *cause;
    } cases[] = {{NULL, "migrate needs a velocity"},
                 {STENCIL_JOB(.velocity = &velocity), "needs either data or a callback"},
                 {STENCIL_JOB(.velocity = &velocity, .data = traces, .read = give), "needs either data or a callback"},
                 {STENCIL_JOB(.velocity = &velocity, .data = traces, .aperture = 1), "migrate takes no aperture"},
                 {STENCIL_JOB(.velocity = &velocity, .data = traces, .shot_count = 1), "its shots are NULL"},
                 {STENCIL_JOB(.velocity = &velocity, .data = traces, .shot_count = 1, .shots = (int64_t[]){2}),
                  "there is no shot 2"},
                 {STENCIL_JOB(.velocity = &velocity, .data = STENCIL_DOUBLES(data, VALUES - 1)), "the data"},
                 {STENCIL_JOB(.velocity = &velocity, .data = traces), "is too small: this needs at least"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(stencil_survey_migrate(survey, cases[i].job, STENCIL_F64, image, sizeof image), cases[i].cause);
    assert_refused(stencil_survey_model(survey, cases[1].job, STENCIL_F32, data, sizeof data), "bytes");
    assert_refused(stencil_survey_model(NULL, cases[1].job, STENCIL_F64, data, sizeof data), "survey is NULL");
    stencil_survey_release(survey);
    stencil_survey_release(NULL);
}

TEST(a_field_that_lies_elsewhere_is_refused) {
    stencil_survey *survey = make_survey(0);
    stencil_grid *grid = NULL;
    double data[VALUES], cells[CELLS];
    stencil_field *field =
        make_field(STENCIL_GRID(.ndim = 2, .shape = {WIDTH, DEPTH}, .spacing = {10, 10}, .origin = {0, 5}),
                   STENCIL_FIELD(.values = &velocity));
    const stencil_array other = {.size = sizeof other, .field = field};
    const char *both = "has spacing (10, 10) and origin (0, 5), but the grid has spacing (10, 10) and origin (0, 0)";
    assert_ok(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {WIDTH, DEPTH}, .spacing = {10, 10}), &grid));
    assert_refused(stencil_survey_model(survey, STENCIL_JOB(.velocity = &other), STENCIL_F64, data, sizeof data), both);
    assert_refused(stencil_survey_born(survey, STENCIL_JOB(.velocity = &velocity, .perturbation = &other), STENCIL_F64,
                                       data, sizeof data),
                   both);
    assert_refused(stencil_grid_traveltime(grid, &other, STENCIL_DOUBLES(sources, 2), STENCIL_F64, cells, sizeof cells),
                   both);
    assert_refused(stencil_grid_laplacian_filter(grid, &other, STENCIL_F64, cells, sizeof cells), both);
    stencil_grid_release(grid);
    stencil_field_release(field);
    stencil_survey_release(survey);
}

TEST(filters_and_new_wavelets_reach_the_traces) {
    stencil_survey *survey = make_survey(0);
    const stencil_mute *mutes[] = {STENCIL_MUTE(.time = -0.02, .velocity = 2500, .taper = 0.02)};
    double wavelet[SAMPLES], found[SAMPLES], plain[VALUES], data[VALUES], filtered[VALUES];
    assert_ok(stencil_survey_model(survey, STENCIL_JOB(.velocity = &velocity), STENCIL_F64, plain, sizeof plain));
    assert_ok(stencil_wavelet_ricker(30, 2e-3, SAMPLES, 0.05, wavelet));
    for (int n = 0; n < SAMPLES; n++)
        wavelet[n] *= -2;
    assert_refused(stencil_survey_set_wavelets(survey, 3, SAMPLES / 3, STENCIL_DOUBLES(wavelet, SAMPLES)),
                   "3 wavelets");
    assert_ok(stencil_survey_set_wavelets(survey, 1, SAMPLES, STENCIL_DOUBLES(wavelet, SAMPLES)));
    stencil_job job = {sizeof job, &velocity, .band = {0, 0, 20, 40}, .mute_count = 1, .mutes = mutes};
    assert_ok(stencil_survey_model(survey, &job, STENCIL_F64, data, sizeof data));
    job.data = STENCIL_DOUBLES(plain, VALUES);
    assert_ok(stencil_survey_filter(survey, &job, 0, STENCIL_F64, filtered, sizeof filtered));
    assert_near(dot(data, filtered, VALUES) / dot(filtered, filtered, VALUES), -2, 1e-12);
    assert_ok(stencil_survey_estimate_wavelets(survey, STENCIL_JOB(.velocity = &velocity, .data = job.data), NULL,
                                               STENCIL_F64, found, sizeof found));
    assert_near(dot(found, wavelet, SAMPLES) / dot(wavelet, wavelet, SAMPLES), -0.5, 1e-4);
    stencil_survey_release(survey);
}

TEST(gathers_and_materials_by_name_are_grids_in_a_row) {
    stencil_survey *survey = make_survey(0);
    const double edges[] = {0, 60, 1000};
    double data[VALUES], image[CELLS], gathers[2][CELLS], again[VALUES];
    const stencil_material *materials[] = {STENCIL_MATERIAL(.name = "velocity", .values = &velocity, .fixed = 1),
                                           STENCIL_MATERIAL(.name = "velocity", .values = &velocity), NULL};
    assert_ok(stencil_survey_model(survey, STENCIL_JOB(.velocity = &velocity), STENCIL_F64, data, sizeof data));
    stencil_job job = {sizeof job, &velocity, .data = STENCIL_DOUBLES(data, VALUES)};
    assert_ok(stencil_survey_migrate(survey, &job, STENCIL_F64, image, sizeof image));
    job.offsets = STENCIL_DOUBLES(edges, 3);
    assert_refused(stencil_survey_migrate(survey, &job, STENCIL_F64, image, sizeof image), "10560");
    assert_ok(stencil_survey_migrate(survey, &job, STENCIL_F64, gathers, sizeof gathers));
    assert_near((dot(gathers[0], image, CELLS) + dot(gathers[1], image, CELLS)) / dot(image, image, CELLS), 1, 1e-12);
    job.materials = materials;
    job.material_count = 1;
    assert_refused(stencil_survey_migrate(survey, &job, STENCIL_F64, gathers, sizeof gathers), "takes no velocity");
    job.velocity = NULL;
    assert_refused(stencil_survey_migrate(survey, &job, STENCIL_F64, gathers, sizeof gathers),
                   "every material is fixed");
    job.material_count = 2;
    assert_refused(stencil_survey_migrate(survey, &job, STENCIL_F64, gathers, sizeof gathers), "velocity twice");
    job.materials = materials + 1;
    assert_refused(stencil_survey_migrate(survey, &job, STENCIL_F64, gathers, sizeof gathers),
                   "material 1 needs a name");
    assert_ok(stencil_survey_model(survey, STENCIL_JOB(.material_count = 1, .materials = materials), STENCIL_F64, again,
                                   sizeof again));
    assert_near(dot(again, data, VALUES) / dot(data, data, VALUES), 1, 1e-10);
    stencil_survey_release(survey);
}

TEST(a_wave_crosses_one_material_in_straight_lines) {
    stencil_grid *grid = NULL;
    float times[WIDTH][DEPTH];
    assert_ok(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {WIDTH, DEPTH}, .spacing = {10, 10}), &grid));
    assert_ok(stencil_grid_traveltime(grid, &velocity, STENCIL_DOUBLES(sources, 2), STENCIL_F32, times, sizeof times));
    assert_near(times[22][19], 200.0 / 2000, 1e-6);
    stencil_grid_release(grid);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_migration_is_an_adjoint_even_in_little_memory),
        cmocka_unit_test(callbacks_stand_in_for_arrays_and_can_cancel),
        cmocka_unit_test(a_bad_job_is_refused_with_its_cause),
        cmocka_unit_test(a_field_that_lies_elsewhere_is_refused),
        cmocka_unit_test(filters_and_new_wavelets_reach_the_traces),
        cmocka_unit_test(gathers_and_materials_by_name_are_grids_in_a_row),
        cmocka_unit_test(a_wave_crosses_one_material_in_straight_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
