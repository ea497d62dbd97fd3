/* Feeds damaged files to the readers, which CI runs under AddressSanitizer. A crash leaves the file that caused it in
 * /tmp. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <stencil/segy.h>
#include <unistd.h>

#include "check.h"
#include "draws.h"

enum { MOST_BYTES = 1 << 15, MOST_VALUES = 1 << 20, MOST_ALLOCATED = 4 << 20 };

typedef struct {
    unsigned char bytes[MOST_BYTES];
    size_t length;
} file;

static char path[] = "/tmp/libstencil-fuzz-XXXXXX";

/* AddressSanitizer calls this with every allocation. */
static _Thread_local size_t largest_allocation;
// NOLINTNEXTLINE(bugprone-reserved-identifier)
void __sanitizer_malloc_hook(const volatile void *pointer __attribute__((unused)), size_t bytes) {
    largest_allocation = bytes > largest_allocation ? bytes : largest_allocation;
}

static uint64_t draw_word(void) {
    const uint64_t words[] = {
        0, draw(4), draw(20), draw(300), -draw(200), (UINT64_C(1) << draw(64)) - draw(2), draw(UINT64_MAX)};
    return words[draw(sizeof words / sizeof *words)];
}

static void take(file *content) {
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    content->length = fread(content->bytes, 1, sizeof content->bytes, stream);
    assert_true(feof(stream));
    assert_int_equal(fclose(stream), 0);
}

/* Truncating to nothing would make some file systems wait for the disk. */
static void offer(const file *content) {
    int descriptor = open(path, O_WRONLY);
    assert_int_equal(write(descriptor, content->bytes, content->length), content->length);
    assert_int_equal(ftruncate(descriptor, (off_t)content->length) || close(descriptor), 0);
    largest_allocation = 0;
}

/* A reader may refuse a file, but only as a bad one, and within the memory that its size justifies. */
static bool accepted(stencil_status status) {
    if (status != STENCIL_OK && status != STENCIL_INVALID && status != STENCIL_UNSUPPORTED)
        fail_msg("status %d: %s", status, stencil_last_error());
    assert_in_range(largest_allocation, 0, MOST_ALLOCATED);
    return status == STENCIL_OK;
}

static void replace(file *content, size_t at, size_t removed, const void *bytes, size_t added) {
    removed = removed < content->length - at ? removed : content->length - at;
    if (content->length - removed + added > MOST_BYTES)
        return;
    memmove(content->bytes + at + added, content->bytes + at + removed, content->length - at - removed);
    memcpy(content->bytes + at, bytes, added);
    content->length += added - removed;
}

/* What knows nothing of the format. */
static void damage(file *content) {
    unsigned char piece[600];
    size_t at = draw(content->length), from = draw(content->length), count = draw(sizeof piece);
    count = count < content->length - from ? count : content->length - from;
    memcpy(piece, content->bytes + from, count);
    switch (draw(6)) {
    case 0: content->length = at; break;
    case 1: replace(content, at, count, "", 0); break;
    case 2: replace(content, at, draw(2) * count, piece, count); break;
    default: content->bytes[at] ^= (unsigned char)(1 + draw(255));
    }
}

TEST(any_text_is_refused_or_gives_a_whole_grid) {
    static const char *const seeds[] = {"# 2 3\n1 -2 3.5\n4e-3 5 1200\n",
                                        "Plate,,\r\nx,y,z\r\n1,2,3\r\n,,\r\n4,5,6\r\n",
                                        "\xEF\xBB\xBF\"1,5\";2\n3;4,25 # note\n", "a\tb\n0\t1,5\n1\t2,5\n", "1\n2\n"};
    static const char *const pieces[] = {",",    ";",   "\t",    " ",   "\n",       "\r",    "\"", "#",
                                         "###",  "#NV", "#N/A",  "#X!", "-",        ".",     "0",  "000",
                                         " 500", "e",   "1e999", "nan", "\xE2\x88", "index", "*"};
    static file content;
    long rounds = 20000 * effort, read = 0;
    for (long round = 0; round < rounds; round++) {
        const char *seed = PICK(seeds);
        memcpy(content.bytes, seed, content.length = strlen(seed));
        for (uint64_t changes = 1 + draw(4); changes > 0; changes--) {
            const char *piece = PICK(pieces);
            if (draw(4))
                replace(&content, draw(content.length + 1), draw(3), piece, strlen(piece));
            else
                damage(&content);
        }
        offer(&content);
        stencil_table *table = NULL;
        stencil_table_info info = {.size = sizeof info};
        if (!accepted(stencil_table_open(path, &table)))
            continue;
        assert_ok(stencil_table_get_info(table, &info));
        assert_in_range(info.rows * info.columns, 1, content.length);
        for (int64_t i = 0; i < info.rows * info.columns; i++)
            assert_true(isfinite(info.values[i]));
        stencil_table_release(table);
        read++;
    }
    print_message("%ld of %ld text grids were read\n", read, rounds);
    assert_in_range(read, rounds / 100, rounds / 2);
}

/* The sum that a checkpoint keeps of one value. */
static uint64_t term(const file *content, size_t at, size_t width) {
    uint64_t value = 0;
    memcpy(&value, content->bytes + at, width);
    return mix(value + (at + 1) * UINT64_C(0x9e3779b97f4a7c15));
}

static uint64_t get_word(const file *content, size_t word) {
    uint64_t value = 0;
    memcpy(&value, content->bytes + 8 * word, sizeof value);
    return value;
}

static void set_word(file *content, size_t word, uint64_t value) { memcpy(content->bytes + 8 * word, &value, 8); }

/* Makes word `end` the checksum of those from `begin` up to it. */
static void seal(file *content, size_t begin, size_t end) {
    uint64_t sum = 0;
    for (size_t word = begin; word < end; word++)
        sum += term(content, 8 * word, 8);
    set_word(content, end, sum);
}

/* Changes the preamble, the set-up, a number of the run or a float32 of the body, and repairs the checksums. */
static void forge(file *content) {
    static const char *const numbers[] = {"0", "-1", "9", "nan", "inf", "1e308", "e-99", "99999999999", "\n", " "};
    size_t text = get_word(content, 3), first = 6 + text / 8, end = first + get_word(content, 4);
    size_t last = content->length / 8 - 1, value = 8 * (end + 1) + 4 * draw(2 * (last - end - 2));
    for (uint64_t changes = 1 + draw(2); changes > 0; changes--) {
        const char *number = PICK(numbers);
        uint64_t others = get_word(content, last) - term(content, value, 4);
        switch (draw(5)) {
        case 0: set_word(content, 1 + draw(4), draw_word()); break;
        case 1: memcpy(content->bytes + 48 + draw(text - strlen(number)), number, strlen(number)); break;
        case 2:
            memcpy(content->bytes + value, &(uint32_t){(uint32_t)draw_word()}, 4);
            set_word(content, last, others + term(content, value, 4));
            break;
        default: set_word(content, first + draw(end - first), draw_word());
        }
    }
    seal(content, 0, 5);
    seal(content, 6, end);
}

static stencil_solver *make_solver(bool wave) {
    const double places[] = {3.5, 6, 4, 9.5};
    const stencil_boundary *layer = STENCIL_BOUNDARY(.kind = STENCIL_ABSORBING, .cells = 2);
    stencil_field *field =
        make_field(STENCIL_GRID(.ndim = 2, .shape = {9, 12}), STENCIL_FIELD(.boundary = wave ? layer : NULL));
    stencil_solver *solver = NULL;
    stencil_receivers *line = NULL;
    assert_ok(wave ? stencil_wave_create(field, STENCIL_WAVE(.velocity = 1, .order = 2), &solver)
                   : stencil_heat_create(field, STENCIL_HEAT(.diffusivity = 1), &solver));
    assert_ok(stencil_solver_add_sources(solver, STENCIL_SOURCES(.count = 1, .positions = STENCIL_DOUBLES(places, 2),
                                                                 .samples = 3, .wavelets = STENCIL_NUMBER(1))));
    assert_ok(stencil_solver_add_receivers(
        solver, STENCIL_RECEIVERS(.count = 2, .positions = STENCIL_DOUBLES(places, 4)), &line));
    assert_ok(stencil_solver_step(solver, 5));
    stencil_receivers_release(line);
    stencil_field_release(field);
    return solver;
}

TEST(any_checkpoint_is_refused_or_gives_a_run_that_can_go_on) {
    static file good, content;
    long rounds = 1500 * effort, loaded = 0;
    for (int wave = 0; wave < 2; wave++) {
        stencil_solver *solver = make_solver(wave);
        assert_ok(stencil_solver_save(solver, path));
        take(&good);
        for (long round = 0; round < rounds; round++) {
            content = good;
            (draw(4) ? forge : damage)(&content);
            offer(&content);
            if (accepted(stencil_solver_load(solver, path)) && ++loaded % 8 == 0) {
                stencil_status status = stencil_solver_step(solver, 2);
                assert_true(status == STENCIL_OK || status == STENCIL_NOT_FINITE);
            }
        }
        offer(&good);
        assert_ok(stencil_solver_load(solver, path));
        stencil_solver_release(solver);
    }
    print_message("%ld of %ld checkpoints were loaded\n", loaded, 2 * rounds);
    assert_in_range(loaded, rounds / 20, rounds);
}

#ifdef WITH_SEGY
enum { HEADERS = 3600, SAMPLES = 6, TRACES = 12, SEGY_SEEDS = 6 };

typedef struct {
    file content;
    size_t start, each;
} seed;

static void put(file *content, size_t at, size_t width, uint64_t value) {
    for (size_t i = 0; i < width && at + width <= content->length; i++)
        content->bytes[at + i] = (unsigned char)(value >> 8 * (width - 1 - i));
}

static void write_gathers(int32_t ndim) {
    stencil_segy_writer *writer = NULL;
    assert_ok(stencil_segy_writer_create(
        path, STENCIL_SEGY_WRITER(.ndim = ndim, .samples = SAMPLES, .sample_interval = ndim == 2 ? 0.05 : 0.004),
        &writer));
    for (int shot = 0; shot < 3; shot++) {
        double points[5 * 3];
        for (int i = 0; i < 5 * ndim; i++)
            points[i] = i % ndim == ndim - 1 ? 5 : (3 + i % ndim) * (i - i % ndim + 4 * shot);
        assert_ok(
            stencil_segy_writer_add(writer, STENCIL_SEGY_SHOT(.count = 4, .source = STENCIL_DOUBLES(points, ndim),
                                                              .receivers = STENCIL_DOUBLES(points + ndim, 4 * ndim),
                                                              .traces = STENCIL_NUMBER(1.5))));
    }
    assert_ok(stencil_segy_writer_finish(writer));
    stencil_segy_writer_release(writer);
}

/* Gathers, a line and a cube, and then Seismic Unix, and revision 2 with extensions and a textual header. */
static void make_seeds(seed seeds[SEGY_SEEDS]) {
    static const char extension[240] = {[232] = 'S', 'E', 'G', '0', '0', '0', '0', '1'},
                      text[3200] = "((SEG: EndText))";
    for (int i = 0; i < SEGY_SEEDS; i++) {
        stencil_segy_image_options image = {sizeof image, .ndim = 3, .shape = {3, 4, SAMPLES}, .spacing = {25, 10, 5}};
        if (i == 2)
            image =
                (stencil_segy_image_options){sizeof image, .ndim = 2, .shape = {TRACES, SAMPLES}, .spacing = {9, 5}};
        if (i == 2 || i == 3)
            assert_ok(stencil_segy_image_write(path, &image, STENCIL_NUMBER(2)));
        else
            write_gathers(2 + (i == 1 || i == 4));
        seeds[i] = (seed){.start = HEADERS, .each = 240 + 4 * SAMPLES};
        take(&seeds[i].content);
    }
    replace(&seeds[4].content, 0, HEADERS, "", seeds[4].start = 0);
    file *newer = &seeds[5].content;
    for (size_t trace = TRACES; trace-- > 0;)
        replace(newer, HEADERS + trace * seeds[5].each + 240, 0, extension, sizeof extension);
    replace(newer, HEADERS, 0, text, sizeof text);
    put(newer, 3504, 2, UINT64_MAX);
    put(newer, 3506, 4, 1);
    seeds[5].start += sizeof text;
    seeds[5].each += sizeof extension;
}

/* Changes a word that the readers heed: of the binary header, of one trace, or of all of them in step. */
static void reword(file *content, const seed *from) {
    static const size_t binary[][2] = {{3217, 2}, {3221, 2}, {3225, 2}, {3255, 2}, {3269, 4}, {3273, 8}, {3297, 4},
                                       {3501, 1}, {3502, 1}, {3505, 2}, {3507, 2}, {3513, 8}, {3521, 8}, {3529, 4}};
    static const size_t own[][2] = {{9, 4},   {29, 2},  {37, 4},  {41, 4},  {49, 4},  {69, 2},  {71, 2},  {73, 8},
                                    {73, 4},  {81, 8},  {85, 4},  {89, 2},  {99, 2},  {109, 2}, {115, 2}, {117, 2},
                                    {169, 2}, {181, 4}, {185, 4}, {189, 8}, {189, 4}, {193, 4}, {215, 2}, {241, 4},
                                    {257, 8}, {337, 8}, {353, 8}, {369, 8}, {385, 8}, {397, 2}, {401, 8}};
    const size_t *word = draw(4) ? PICK(own) : PICK(binary);
    uint64_t value = draw_word(), step = draw(3) ? 0 : draw_word();
    size_t first = draw(2) ? 0 : draw(TRACES), end = first ? first + 1 : TRACES;
    if (word[0] > 3200)
        put(content, word[0] - 1, word[1], value);
    for (size_t trace = first; trace < end && word[0] + word[1] <= from->each; trace++)
        put(content, from->start + trace * from->each + word[0] - 1, word[1], value + trace * step);
}

static double room[MOST_VALUES];

static uint64_t doubles(int64_t count) {
    assert_in_range(count, 1, MOST_VALUES);
    return (uint64_t)count * sizeof *room;
}

static bool read_traces(const stencil_segy_move *moves) {
    stencil_segy_traces *traces = NULL;
    stencil_segy_traces_info info = {.size = sizeof info};
    if (!accepted(stencil_segy_traces_open(path, STENCIL_SEGY_TRACES(.moves = moves), &traces)))
        return false;
    assert_ok(stencil_segy_traces_get_info(traces, &info));
    accepted(stencil_segy_traces_read(traces, 0, info.traces, STENCIL_F64, room, doubles(info.traces * info.samples)));
    accepted(
        stencil_segy_traces_read_header(traces, (int64_t)draw(500), (int64_t)draw(18), room, doubles(info.traces)));
    stencil_segy_traces_release(traces);
    return true;
}

/* It leaves its frame for the gathers of this file and later ones. */
static void read_model(const stencil_segy_move *moves, stencil_segy_frame *frame) {
    static const int32_t ndims[] = {0, 0, 2, 3};
    stencil_segy_model *model = NULL;
    stencil_segy_model_info info = {.size = sizeof info};
    if (!accepted(stencil_segy_model_open(
            path, STENCIL_SEGY_MODEL(.ndim = PICK(ndims), .moves = moves, .fill = draw(2) ? &(double){0} : NULL),
            &model)))
        return;
    assert_ok(stencil_segy_model_get_info(model, &info));
    uint64_t bytes = doubles(info.shape[0] * info.shape[1] * (info.ndim == 3 ? info.shape[2] : 1));
    accepted(stencil_segy_model_read(model, STENCIL_F32, room, bytes / 2));
    assert_ok(stencil_segy_model_read_labels(model, (void *)room, doubles(info.traces * STENCIL_SEGY_LABEL) / 2));
    if (accepted(stencil_segy_model_get_origin(model, room)))
        assert_ok(stencil_segy_model_get_frame(model, frame));
    stencil_segy_model_release(model);
}

static void read_gathers(const stencil_segy_move *moves, const stencil_segy_frame *frame) {
    stencil_segy_gathers *gathers = NULL;
    stencil_segy_gathers_info info = {.size = sizeof info};
    if (!accepted(stencil_segy_gathers_open(path,
                                            STENCIL_SEGY_GATHERS(.ndim = draw(3) ? 0 : 2, .by_source = !draw(4),
                                                                 .moves = moves, .component = -(int64_t)draw(2),
                                                                 .statics = (int64_t)draw(3) - 1),
                                            &gathers)))
        return;
    if (draw(2))
        accepted(stencil_segy_gathers_place(gathers, frame, STENCIL_SEGY_PLACE(.drop_outside = draw(4) > 0)));
    assert_ok(stencil_segy_gathers_get_info(gathers, &info));
    accepted(stencil_segy_gathers_get_sources(gathers, room, doubles(info.shots * info.ndim)));
    if (accepted(stencil_segy_gathers_get_receivers(gathers, room, doubles(info.traces * info.ndim))))
        for (int64_t i = 0; i < info.traces * info.ndim; i++)
            assert_true(isfinite(room[i]));
    assert_ok(stencil_segy_gathers_read_statics(gathers, STENCIL_SEGY_ALL, room, doubles(info.traces)));
    for (int64_t shot = 0; shot < info.shots; shot++) {
        stencil_segy_shot_info own = {.size = sizeof own};
        assert_ok(stencil_segy_gathers_get_shot(gathers, shot, &own));
        accepted(stencil_segy_gathers_read(gathers, shot, STENCIL_F64, room, doubles(own.receivers * info.samples)));
    }
    stencil_segy_gathers_release(gathers);
}

TEST(any_seismic_file_is_refused_or_read_within_its_size) {
    static const int64_t words[] = {9, 37, 71, 73, 81, 99, 109, 115, 117, 169, 181, 185, 189, 193, 215};
    static seed seeds[SEGY_SEEDS];
    static file content;
    stencil_segy_frame frame = {.size = sizeof frame};
    long rounds = 5000 * effort, read = 0;
    make_seeds(seeds);
    for (long round = 0; round < rounds; round++) {
        const seed *from = &PICK(seeds);
        const stencil_segy_move moves[2] = {{PICK(words), (int64_t)draw(250), (int64_t)draw(17)}};
        content = from->content;
        /* Without our notes, it is any other program's file. */
        memset(content.bytes, 0x40, from->start && draw(4) ? 3200 : 0);
        for (uint64_t changes = 1 + draw(4); changes > 0; changes--)
            if (draw(8))
                reword(&content, from);
            else
                damage(&content);
        offer(&content);
        bool moved = !draw(6);
        read += read_traces(moved ? moves : NULL);
        read_model(moved ? moves : NULL, &frame);
        read_gathers(moved ? moves : NULL, &frame);
    }
    print_message("%ld of %ld seismic files were read\n", read, rounds);
    assert_in_range(read, rounds / 4, rounds - rounds / 20);
}
#endif

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_is_refused_or_gives_a_whole_grid),
        cmocka_unit_test(any_checkpoint_is_refused_or_gives_a_run_that_can_go_on),
#ifdef WITH_SEGY
        cmocka_unit_test(any_seismic_file_is_refused_or_read_within_its_size),
#endif
    };
    read_effort_and_seed(count, arguments);
    int descriptor = mkstemp(path);
    if (descriptor < 0 || close(descriptor))
        return 1;
    return cmocka_run_group_tests(tests, NULL, NULL) || unlink(path);
}
