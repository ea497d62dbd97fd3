/* Checkpoints from C, and a fuzzer for their reader, which CI also runs under AddressSanitizer. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "check.h"

enum { MOST_WORDS = 512, ROUNDS = 20000, CELLS = 9 * 12 };

typedef struct {
    stencil_field *field;
    stencil_solver *wave;
    stencil_receivers *line;
} run;

typedef struct {
    uint64_t words[MOST_WORDS];
    size_t bytes;
} file;

static char path[] = "/tmp/libstencil-checkpoint-XXXXXX";

/* AddressSanitizer calls this with every allocation. */
static _Thread_local size_t largest_allocation;
// NOLINTNEXTLINE(bugprone-reserved-identifier)
void __sanitizer_malloc_hook(const volatile void *pointer __attribute__((unused)), size_t bytes) {
    largest_allocation = bytes > largest_allocation ? bytes : largest_allocation;
}

static run make_run(int64_t devices, int64_t steps) {
    const double places[] = {3.5, 6, 4, 9.5};
    stencil_device_info device = {.size = sizeof device};
    stencil_context *context = NULL;
    stencil_grid *grid = NULL;
    run made = {0};
    assert_ok(stencil_context_create(NULL, &context));
    assert_ok(stencil_context_get_device(context, &device));
    stencil_context_release(context);
    assert_ok(stencil_context_create(
        STENCIL_CONTEXT(.device_count = devices, .devices = (int64_t[]){device.index, device.index}), &context));
    assert_ok(stencil_grid_create(context, STENCIL_GRID(.ndim = 2, .shape = {9, 12}), &grid));
    const stencil_boundary *fixed = STENCIL_BOUNDARY(.kind = STENCIL_FIXED);
    const stencil_boundary *layer = STENCIL_BOUNDARY(.kind = STENCIL_ABSORBING, .cells = 2);
    assert_ok(stencil_field_create(grid, STENCIL_FIELD(.dtype = STENCIL_F16, .sides = {{fixed, fixed}, {fixed, layer}}),
                                   &made.field));
    stencil_context_release(context);
    stencil_grid_release(grid);
    assert_ok(stencil_wave_create(made.field, STENCIL_WAVE(.velocity = 1, .order = 2), &made.wave));
    assert_ok(stencil_solver_add_sources(made.wave, STENCIL_SOURCES(.count = 1, .positions = STENCIL_DOUBLES(places, 2),
                                                                    .samples = 3, .wavelets = STENCIL_NUMBER(1))));
    assert_ok(stencil_solver_add_receivers(
        made.wave, STENCIL_RECEIVERS(.count = 2, .positions = STENCIL_DOUBLES(places, 4)), &made.line));
    assert_ok(stencil_solver_step(made.wave, steps));
    return made;
}

static void release_run(run made) {
    stencil_solver_release(made.wave);
    stencil_field_release(made.field);
    stencil_receivers_release(made.line);
}

static file save(run made) {
    file saved = {0};
    assert_ok(stencil_solver_save(made.wave, path));
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    saved.bytes = fread(saved.words, 1, sizeof saved.words, stream);
    assert_true(feof(stream));
    assert_int_equal(fclose(stream), 0);
    return saved;
}

/* Truncating to nothing would make some file systems wait for the disk. */
static stencil_status load(run made, const file *content) {
    FILE *stream = fopen(path, "r+b");
    assert_non_null(stream);
    assert_int_equal(fwrite(content->words, 1, content->bytes, stream), content->bytes);
    assert_int_equal(fclose(stream), 0);
    assert_int_equal(truncate(path, (off_t)content->bytes), 0);
    return stencil_solver_load(made.wave, path);
}

TEST(a_run_on_two_devices_goes_on_on_one) {
    run split = make_run(2, 11);
    run whole = make_run(1, 0);
    float fields[2][CELLS];
    save(split);
    assert_ok(stencil_solver_load(whole.wave, path));
    for (int i = 0; i < 2; i++) {
        assert_ok(stencil_solver_step((i ? split : whole).wave, 9));
        assert_ok(stencil_field_read((i ? split : whole).field, NULL, STENCIL_F32, fields[i], sizeof fields[i]));
    }
    assert_true(reduce(split.field, STENCIL_NORM) > 0.1);
    assert_memory_equal(fields[0], fields[1], sizeof fields[0]);
    assert_refused(stencil_solver_save(split.wave, NULL), "path is NULL");
    assert_refused(stencil_solver_load(NULL, path), "solver is NULL");
    release_run(split);
    release_run(whole);
}

static uint64_t mix(uint64_t word) {
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

static uint64_t draw(uint64_t below) {
    static uint64_t count;
    return mix(++count) % below;
}

/* Makes word `end` the checksum of those from `begin` up to it. */
static void seal(file *content, uint64_t begin, uint64_t end) {
    content->words[end] = 0;
    for (uint64_t w = begin; w < end; w++)
        content->words[end] += mix(content->words[w] + (8 * w + 1) * UINT64_C(0x9e3779b97f4a7c15));
}

TEST(no_changed_byte_or_length_gets_past_the_checks) {
    run made = make_run(1, 11);
    const file good = save(made);
    assert_ok(stencil_solver_step(made.wave, 2));
    const file before = save(made);
    for (size_t byte = 0; byte < good.bytes; byte++) {
        file changed = good;
        ((unsigned char *)changed.words)[byte] ^= (unsigned char)(1 + draw(255));
        assert_int_equal(load(made, &changed), STENCIL_INVALID);
        changed = good;
        changed.bytes = byte;
        assert_int_equal(load(made, &changed), STENCIL_INVALID);
    }
    const file after = save(made);
    assert_memory_equal(&before, &after, sizeof before);
    release_run(made);
}

/* With checksums that fit, the numbers reach the code behind them. What loads is a run that can go on. */
TEST(any_header_is_refused_or_loaded_within_the_memory_that_its_file_justifies) {
    run made = make_run(1, 11);
    const file good = save(made);
    uint64_t numbers = 6 + good.words[3] / 8;
    uint64_t end = numbers + good.words[4];
    int loaded = 0;
    for (int round = 0; round < ROUNDS; round++) {
        file changed = good;
        for (uint64_t changes = 1 + draw(3); changes > 0; changes--) {
            uint64_t places[] = {1 + draw(4), 6 + draw(end - 6), numbers + draw(good.words[4]), end - 1};
            uint64_t *word = &changed.words[places[draw(4)]];
            uint64_t values[] = {*word + draw(17) - 8, (UINT64_C(1) << draw(64)) - draw(2), -draw(200),
                                 draw(UINT64_MAX)};
            *word = values[draw(4)];
        }
        seal(&changed, 0, 5);
        seal(&changed, 6, end);
        largest_allocation = 0;
        stencil_status status = load(made, &changed);
        assert_in_range(largest_allocation, 0, 4 << 20); /* The buffer for a piece. */
        assert_true(status == STENCIL_OK || status == STENCIL_INVALID || status == STENCIL_UNSUPPORTED);
        if (status == STENCIL_OK && ++loaded % 8 == 0) {
            status = stencil_solver_step(made.wave, 2);
            assert_true(status == STENCIL_OK || status == STENCIL_OVERFLOW);
        }
    }
    assert_in_range(loaded, 100, ROUNDS / 2);
    release_run(made);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_on_two_devices_goes_on_on_one),
        cmocka_unit_test(no_changed_byte_or_length_gets_past_the_checks),
        cmocka_unit_test(any_header_is_refused_or_loaded_within_the_memory_that_its_file_justifies),
    };
    int descriptor = mkstemp(path);
    if (descriptor < 0 || close(descriptor))
        return 1;
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    return unlink(path) || failed;
}
