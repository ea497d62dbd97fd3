/* SEG-Y from C, in a folder that each test must leave empty. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <stencil/segy.h>
#include <sys/resource.h>
#include <unistd.h>

#include "check.h"

static char folder[4096], path[4200];

static int make_folder(void **state __attribute__((unused))) {
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/stencil-segy-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(folder))
        return -1;
    snprintf(path, sizeof path, "%s/test.sgy", folder);
    return 0;
}

static int remove_folder(void **state __attribute__((unused))) { return rmdir(folder); }

static const double source[] = {100.25, 7.5}, line[] = {0, 1, 12.5, 2, 25, 3};
static const float samples[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};

static stencil_segy_writer *make_writer(void) {
    stencil_segy_writer *writer = NULL;
    assert_ok(stencil_segy_writer_create(
        path, STENCIL_SEGY_WRITER(.ndim = 2, .samples = 4, .sample_interval = 0.002, .start_time = -0.0125), &writer));
    return writer;
}

static stencil_status add(stencil_segy_writer *writer, int64_t count, const stencil_array *traces) {
    return stencil_segy_writer_add(writer,
                                   STENCIL_SEGY_SHOT(.count = count, .source = STENCIL_DOUBLES(source, 2),
                                                     .receivers = STENCIL_DOUBLES(line, 2 * count), .traces = traces));
}

/* Shots of 3 and 2 receivers. */
static stencil_segy_gathers *make_gathers(void) {
    stencil_segy_writer *writer = make_writer();
    stencil_segy_gathers *gathers = NULL;
    assert_ok(add(writer, 3, STENCIL_FLOATS(samples, 12)));
    assert_ok(add(writer, 2, STENCIL_FLOATS(samples + 4, 8)));
    assert_int_equal(access(path, F_OK), -1);
    assert_ok(stencil_segy_writer_finish(writer));
    assert_refused(add(writer, 3, STENCIL_FLOATS(samples, 12)), "is finished");
    stencil_segy_writer_release(writer);
    assert_ok(stencil_segy_gathers_open(path, NULL, &gathers));
    return gathers;
}

TEST(shots_of_unequal_size_come_back_with_their_geometry) {
    stencil_segy_gathers *gathers = make_gathers();
    stencil_segy_gathers_info info = {.size = sizeof info};
    stencil_segy_shot_info shot = {.size = sizeof shot};
    double sources[2][2], receivers[5][2];
    float traces[8];
    assert_ok(stencil_segy_gathers_get_info(gathers, &info));
    assert_true(info.ndim == 2 && info.shots == 2 && info.traces == 5 && info.samples == 4);
    assert_near(info.sample_interval, 0.002, 0);
    assert_near(info.start_time, -0.0125, 0);
    assert_ok(stencil_segy_gathers_get_shot(gathers, 1, &shot));
    assert_true(shot.record == 2 && shot.receivers == 2 && shot.first == 3);
    assert_ok(stencil_segy_gathers_get_sources(gathers, *sources, sizeof sources));
    assert_ok(stencil_segy_gathers_get_receivers(gathers, *receivers, sizeof receivers));
    assert_memory_equal(sources[1], source, sizeof source);
    assert_memory_equal(receivers, line, sizeof line);
    assert_memory_equal(receivers[3], line, 4 * sizeof(double));
    assert_ok(stencil_segy_gathers_read(gathers, 1, STENCIL_F32, traces, sizeof traces));
    assert_memory_equal(traces, samples + 4, sizeof traces);
    assert_refused(stencil_segy_gathers_read(gathers, 0, STENCIL_F32, traces, sizeof traces), "(3, 4)");
    assert_refused(stencil_segy_gathers_read(gathers, 2, STENCIL_F32, traces, sizeof traces), "no shot 2");
    stencil_segy_gathers_release(gathers);
    assert_int_equal(unlink(path), 0);
}

TEST(supplied_positions_are_taken_whole_or_not_at_all) {
    stencil_segy_gathers *gathers = make_gathers();
    double sources[4];
    assert_refused(stencil_segy_gathers_set_positions(gathers, STENCIL_DOUBLES(line, 4), STENCIL_DOUBLES(line, 6)),
                   "(5, 2)");
    assert_ok(stencil_segy_gathers_get_sources(gathers, sources, sizeof sources));
    assert_memory_equal(sources, source, sizeof source);
    for (int first = 0; first < 2; first++) {
        assert_ok(stencil_segy_gathers_set_positions(gathers, STENCIL_DOUBLES(line + first, 4), NULL));
        assert_ok(stencil_segy_gathers_get_sources(gathers, sources, sizeof sources));
        assert_memory_equal(sources, line + first, sizeof sources);
    }
    stencil_segy_gathers_release(gathers);
    assert_int_equal(unlink(path), 0);
}

TEST(a_cube_comes_back_with_its_grid) {
    const stencil_segy_image_options image = {sizeof image, .ndim = 3, .shape = {2, 3, 2}, .spacing = {12.5, 25, 2.5},
                                              .origin = {-50, 1000, 7.5}};
    stencil_segy_model *model = NULL;
    stencil_segy_model_info info = {.size = sizeof info};
    double spacing[3], origin[3], values[12];
    assert_ok(stencil_segy_image_write(path, &image, STENCIL_FLOATS(samples, 12)));
    assert_ok(stencil_segy_model_open(path, NULL, &model));
    assert_ok(stencil_segy_model_get_info(model, &info));
    assert_ok(stencil_segy_model_get_spacing(model, spacing));
    assert_ok(stencil_segy_model_get_origin(model, origin));
    assert_ok(stencil_segy_model_read(model, STENCIL_F64, values, sizeof values));
    assert_memory_equal(info.shape, image.shape, sizeof info.shape);
    assert_memory_equal(spacing, image.spacing, sizeof spacing);
    assert_memory_equal(origin, image.origin, sizeof origin);
    for (int i = 0; i < 12; i++)
        assert_near(values[i], samples[i], 0);
    stencil_segy_model_release(model);
    assert_int_equal(unlink(path), 0);
}

TEST(gathers_go_on_a_models_grid_and_an_image_takes_its_labels) {
    enum { CELLS = 5 };
    int32_t labels[CELLS][STENCIL_SEGY_LABEL] = {0}, back[CELLS][STENCIL_SEGY_LABEL];
    /* A line along (3, 4), 5 apart, with its crosslines, and its x and y at bytes 181 and 185. */
    for (int32_t i = 0; i < CELLS; i++)
        memcpy(labels[i],
               (int32_t[STENCIL_SEGY_LABEL]){i, 9, [7] = 1, [9] = 70 + i, [12] = 1, [17] = 600 + 3 * i, 800 + 4 * i},
               sizeof *labels);
    stencil_segy_model *model = NULL;
    stencil_segy_frame frame = {.size = sizeof frame};
    assert_ok(stencil_segy_image_write(
        path, STENCIL_SEGY_IMAGE(.ndim = 2, .shape = {CELLS, 4}, .spacing = {5, 5}, .traces = CELLS, .labels = *labels),
        STENCIL_NUMBER(1)));
    assert_ok(stencil_segy_model_open(path, NULL, &model));
    assert_ok(stencil_segy_model_get_frame(model, &frame));
    assert_ok(stencil_segy_model_read_labels(model, *back, sizeof back));
    assert_memory_equal(back, labels, sizeof back);
    stencil_segy_model_release(model);
    assert_int_equal(unlink(path), 0);

    stencil_segy_gathers *gathers = NULL;
    stencil_segy_gathers_info info = {.size = sizeof info};
    const double sources[] = {603, 804, 0, 900, 900, 0},
                 places[] = {606, 808, 5, 0, 0, 0, 612, 816, 15, 0, 0, 0, 0, 0, 0};
    double receivers[2][2], channels[2];
    int64_t indices[2];
    stencil_segy_gathers_release(make_gathers());
    assert_ok(stencil_segy_gathers_open(path, STENCIL_SEGY_GATHERS(.ndim = 3), &gathers));
    assert_ok(stencil_segy_gathers_set_positions(gathers, STENCIL_DOUBLES(sources, 6), STENCIL_DOUBLES(places, 15)));
    assert_refused(stencil_segy_gathers_place(gathers, &frame, NULL), "3 of the 5 traces");
    frame.origin[0] = 0;
    assert_ok(stencil_segy_gathers_place(gathers, &frame, STENCIL_SEGY_PLACE(.drop_outside = 1)));
    assert_refused(stencil_segy_gathers_place(gathers, &frame, NULL), "placed already");
    assert_ok(stencil_segy_gathers_get_info(gathers, &info));
    assert_true(info.ndim == 2 && info.shots == 1 && info.traces == 2 && info.dropped == 3);
    assert_ok(stencil_segy_gathers_get_receivers(gathers, *receivers, sizeof receivers));
    assert_ok(stencil_segy_gathers_get_indices(gathers, 0, indices, sizeof indices));
    assert_ok(stencil_segy_gathers_read_header(gathers, STENCIL_SEGY_ALL, 13, 0, channels, sizeof channels));
    for (int i = 0; i < 2; i++) {
        assert_near(receivers[i][0], 10 + 10 * i, 1e-12);
        assert_true(receivers[i][1] == 5 + 10 * i && indices[i] == 2L * i && channels[i] == 1 + 2 * i);
    }
    stencil_segy_gathers_release(gathers);
    assert_int_equal(unlink(path), 0);
}

TEST(any_run_of_traces_reads_in_the_files_order) {
    stencil_segy_traces *traces = NULL;
    float values[8];
    double records[5];
    stencil_segy_gathers_release(make_gathers());
    assert_ok(stencil_segy_traces_open(path, STENCIL_SEGY_TRACES(.moves = STENCIL_SEGY_MOVES({169, 9, 0})), &traces));
    assert_ok(stencil_segy_traces_read(traces, 2, 2, STENCIL_F32, values, sizeof values));
    assert_true(values[0] == samples[8] / 2 && values[4] == samples[4] / 4);
    assert_ok(stencil_segy_traces_read_header(traces, 9, 0, records, sizeof records));
    assert_memory_equal(records, ((double[]){1, 1, 1, 2, 2}), sizeof records);
    assert_refused(stencil_segy_traces_read(traces, 4, 2, STENCIL_F32, values, sizeof values), "traces 0 to 4");
    assert_refused(stencil_segy_traces_read_header(traces, 9, 0, records, 8), "5 values take 40");
    stencil_segy_traces_release(traces);
    assert_int_equal(unlink(path), 0);
}

TEST(a_file_cut_anywhere_is_refused) {
    enum { HEADERS = 3600, TRACE = 240 + 4 * sizeof(float) };
    stencil_segy_gathers_release(make_gathers());
    for (int bytes = HEADERS + 5 * TRACE - 1; bytes >= 0; bytes--) {
        stencil_segy_gathers *gathers = NULL;
        stencil_segy_model *model = NULL;
        assert_int_equal(truncate(path, bytes), 0);
        assert_refused(stencil_segy_gathers_open(path, NULL, &gathers), "truncated");
        assert_refused(stencil_segy_model_open(path, NULL, &model), "truncated");
        assert_true(!gathers && !model);
    }
    assert_int_equal(unlink(path), 0);
}

TEST(refused_shots_add_nothing_and_an_unfinished_file_is_removed) {
    stencil_segy_writer *writer = make_writer();
    assert_refused(add(writer, 3, STENCIL_FLOATS(samples, 8)), "(3, 4)");
    assert_refused(add(writer, 1, STENCIL_FLOATS(((float[]){0, 0, NAN, 0}), 4)), "nan at (0, 2)");
    assert_refused(add(writer, 1, NULL), "the data of shot 0 is missing");
    assert_refused(stencil_segy_writer_finish(writer), "no shots");
    assert_ok(add(writer, 3, STENCIL_NUMBER(1)));
    stencil_segy_writer_release(writer);
    assert_int_equal(access(path, F_OK), -1);
}

TEST(a_write_that_runs_out_of_room_leaves_no_file) {
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10000, before.rlim_max});
    stencil_status status = stencil_segy_image_write(
        path, STENCIL_SEGY_IMAGE(.ndim = 2, .shape = {100, 100}, .spacing = {1, 1}), STENCIL_NUMBER(1));
    setrlimit(RLIMIT_FSIZE, &before);
    assert_fails(status, STENCIL_FILE_FAILED, "cannot be written");
    assert_int_equal(access(path, F_OK), -1);
}

TEST(bad_arguments_are_refused) {
    stencil_segy_model *model = NULL;
    stencil_segy_writer *writer = NULL;
    assert_fails(stencil_segy_model_open(path, NULL, &model), STENCIL_FILE_FAILED, "cannot be opened");
    assert_fails(stencil_segy_model_open(folder, NULL, &model), STENCIL_FILE_FAILED, "not a regular file");
    assert_refused(stencil_segy_model_open(NULL, NULL, &model), "path is NULL");
    assert_refused(stencil_segy_model_open(path, STENCIL_SEGY_MODEL(.ndim = 1), &model), "ndim is 1");
    assert_refused(stencil_segy_model_open(path, &(stencil_segy_model_options){0}, &model), "has size 0");
    assert_refused(stencil_segy_writer_create(path, STENCIL_SEGY_WRITER(.ndim = 2, .samples = 4), &writer),
                   "sample_interval is 0");
    assert_refused(stencil_segy_image_write(path, STENCIL_SEGY_IMAGE(.ndim = 2, .shape = {2, 2}), STENCIL_NUMBER(1)),
                   "spacing is 0");
    stencil_segy_model_release(NULL);
    stencil_segy_gathers_release(NULL);
    stencil_segy_writer_release(NULL);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(shots_of_unequal_size_come_back_with_their_geometry),
        IN_FOLDER(supplied_positions_are_taken_whole_or_not_at_all),
        IN_FOLDER(a_cube_comes_back_with_its_grid),
        IN_FOLDER(gathers_go_on_a_models_grid_and_an_image_takes_its_labels),
        IN_FOLDER(any_run_of_traces_reads_in_the_files_order),
        IN_FOLDER(a_file_cut_anywhere_is_refused),
        IN_FOLDER(refused_shots_add_nothing_and_an_unfinished_file_is_removed),
        IN_FOLDER(a_write_that_runs_out_of_room_leaves_no_file),
        IN_FOLDER(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
