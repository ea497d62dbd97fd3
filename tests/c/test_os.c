/* What differs between operating systems, and a short run that leans on all of it. With --no-device, it expects to find
 * no driver instead. */
#include <errno.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __SSE__
#include <pmmintrin.h>
#endif

#include "base/cached.h"
#include "base/host.h"
#include "base/os.h"
#include "base/replacement.h"
#include "base/text.h"
#include "lang/reader.h"

static int failures;

static void check(bool holds, const char *claim, int line) {
    if (!holds)
        printf("line %d: %s is false. The last message was \"%s\"\n", line, claim, stencil_last_error());
    failures += !holds;
}

#define CHECK(claim) check(claim, #claim, __LINE__)
#define CHECK_OK(call) CHECK((call) == STENCIL_OK)
#define RUN(test) (puts(#test), (void)fflush(stdout), test())

/* No single code page of Windows has both letters. */
#define FOLDER "os.scratch/\u00e9\u0436"

static void put(const char *path, const char *text) {
    stencil_cached_write(stencil_phrase_format("%s", path).text, &(stencil_bytes){text, strlen(text)}, 1);
}

static bool holds(const char *path, const char *text) {
    char found[64] = "";
    FILE *file = stencil_os_stream(path);
    if (!file)
        return false;
    size_t bytes = fread(found, 1, sizeof found - 1, file);
    return fclose(file) == 0 && bytes == strlen(text) && strcmp(found, text) == 0;
}

static void count_file(void *user, const char *name, const stencil_file_facts *facts) {
    *(int64_t *)user += facts->regular && *name ? facts->bytes : 0;
}

static int64_t bytes_in_folder(void) {
    int64_t bytes = 0;
    stencil_os_list(FOLDER, count_file, &bytes);
    return bytes;
}

static void a_file_is_replaced_whole_and_keeps_every_byte(void) {
    static const char text[] = "a\nb\r\n\032c"; /* Windows' text mode would change all three controls. */
    stencil_replacement file = {0};
    put(FOLDER "/kept", "first");
    put(FOLDER "/kept", "old");
    CHECK_OK(stencil_replacement_open(&file, FOLDER "/kept"));
    int descriptor = stencil_os_open(file.temporary, true);
    CHECK(stencil_os_write(descriptor, text, sizeof text - 1, 0) == sizeof text - 1);
    CHECK(holds(FOLDER "/kept", "old"));
    CHECK_OK(stencil_replacement_finish(&file)); /* While it is open, as for a checkpoint. */
    CHECK(close(descriptor) == 0);
    stencil_replacement_close(&file);
    CHECK(holds(FOLDER "/kept", text));
    CHECK(bytes_in_folder() == sizeof text - 1);
    CHECK(stencil_os_create(FOLDER "/kept", 0600) < 0 && errno == EEXIST);
    CHECK(stencil_os_remove(FOLDER "/kept"));
    CHECK(stencil_os_open(FOLDER "/kept", false) < 0 && errno == ENOENT);
    CHECK(stencil_replacement_open(&file, FOLDER) && strstr(stencil_last_error(), "is not a regular file"));
    stencil_replacement_close(&file);
}

static void a_temporary_file_passes_over_a_name_that_is_taken(void) {
    char *first = NULL, *second = NULL;
    int descriptor = stencil_temporary_create(FOLDER "/new", 0600, &first);
    if (descriptor < 0 || close(descriptor) != 0)
        abort();
    const char *dash = strrchr(first, '-');
    stencil_phrase next =
        stencil_phrase_format("%.*s-%ld.partial", (int)(dash - first), first, strtol(dash + 1, NULL, 10) + 1);
    descriptor = stencil_os_create(next.text, 0600);
    CHECK(stencil_os_write(descriptor, "taken", 5, 0) == 5 && close(descriptor) == 0);
    descriptor = stencil_temporary_create(FOLDER "/new", 0600, &second);
    CHECK(descriptor >= 0 && close(descriptor) == 0 && stencil_os_remove(second));
    CHECK(holds(next.text, "taken") && stencil_os_remove(next.text) && stencil_os_remove(first));
    free(first);
    free(second);
    CHECK(stencil_temporary_create(FOLDER "/absent/new", 0600, &first) < 0 && errno == ENOENT && !first);
}

static void offsets_have_64_bits(void) {
    const int64_t far = (INT64_C(1) << 32) + 5;
    char found[4] = "";
    stencil_file_facts facts = {0};
    int descriptor = stencil_os_create(FOLDER "/sparse", 0600);
    CHECK(stencil_os_write(descriptor, "end", 3, far) == 3);
    CHECK(close(descriptor) == 0);
    descriptor = stencil_os_open(FOLDER "/sparse", false);
    CHECK(stencil_os_examine_open(descriptor, &facts) && facts.regular && facts.bytes == far + 3);
    CHECK(stencil_os_read(descriptor, found, 4, far) == 3 && strcmp(found, "end") == 0);
    CHECK(stencil_os_read(descriptor, found, 4, far + 3) == 0);
    CHECK(close(descriptor) == 0 && stencil_os_remove(FOLDER "/sparse"));
}

static void numbers_ignore_a_decimal_comma(void) {
    char own[8];
    stencil_table *table = NULL;
    stencil_table_info info = {.size = sizeof info};
    if (!setlocale(LC_ALL, "de_DE.UTF-8") && !setlocale(LC_ALL, "de-DE")) {
        puts("skipped: the locale de_DE.UTF-8 is missing, which tests/run makes");
        return;
    }
    CHECK(strcmp(stencil_phrase_format("%g %g %zu", 0.5, 1e-7, (size_t)1 << 40).text, "0.5 1e-07 1099511627776") == 0);
    CHECK(strcmp(stencil_phrase_bytes(1536).text, "1536 bytes (1.5 KiB)") == 0);
    CHECK(stencil_number_read("0x1.8p1", NULL) == 3 && stencil_number_read("0.1", NULL) == 0.1);
    put(FOLDER "/table", "1.5 2\r\n3 4.25\r\n");
    CHECK_OK(stencil_table_open(FOLDER "/table", &table));
    CHECK(!stencil_table_get_info(table, &info) && info.rows == 2 && info.values[0] == 1.5 && info.values[3] == 4.25);
    stencil_table_release(table);
    CHECK(stencil_os_remove(FOLDER "/table"));
    CHECK(snprintf(own, sizeof own, "%.1f", 0.5) == 3 && strcmp(own, "0,5") == 0);
    CHECK(setlocale(LC_ALL, "C"));
}

static bool is_in_default_mode(void) {
    volatile double least = DBL_MIN, one = 1;
    volatile long double fine = LDBL_EPSILON;
    return least / 2 > 0 && one + least == 1 && 1 + fine > 1;
}

static void the_floating_point_mode_is_taken_and_given_back(void) {
    fesetround(FE_UPWARD);
#ifdef __SSE__
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
    stencil_mode_switch(true);
    CHECK(is_in_default_mode());
    stencil_mode_switch(false);
    CHECK(fegetround() == FE_UPWARD && !is_in_default_mode());
#ifdef __SSE__
    CHECK(_MM_GET_FLUSH_ZERO_MODE() == _MM_FLUSH_ZERO_ON);
#endif
    stencil_os_reset_mode();
}

static void a_quoted_call_is_the_same_whatever_the_sign_of_char(void) {
    stencil_word *word = calloc(1, sizeof *word + 2);
    if (!word)
        abort();
    word->text[0] = 'f';
    CHECK(strcmp(stencil_quote_call(&(stencil_token){.at = "f(1);", .word = word}).text, "f(1)") == 0);
    CHECK(strcmp(stencil_quote_call(&(stencil_token){.at = "f(/* \u00e9 */);", .word = word}).text, "f") == 0);
    free(word);
}

static void the_host_gives_pages_and_explains_a_missing_library(void) {
    char *pages = stencil_os_map(1 << 22);
    CHECK(pages && pages[0] == 0 && pages[(1 << 22) - 1] == 0);
    stencil_os_unmap(pages, 1 << 22);
    CHECK(stencil_os_memory() > 1 << 24 && stencil_host_check(0x1p60, "it") == STENCIL_NO_MEMORY);
    CHECK(!stencil_os_load(FOLDER "/absent") && strstr(stencil_os_load_error(), "absent"));
}

/* With dt = h^2 / 4, a spike spreads by the binomial weights of twice the steps. */
static void heat_on_two_threads_resumes_from_a_checkpoint(void) {
    stencil_context *two = NULL;
    stencil_grid *grid = NULL;
    stencil_field *u = NULL;
    stencil_solver *heat = NULL;
    double cells[32] = {0};
    CHECK_OK(stencil_context_create(STENCIL_CONTEXT(.device_count = 2, .devices = (int64_t[]){0, 0}), &two));
    CHECK_OK(stencil_grid_create(two, STENCIL_GRID(.ndim = 1, .shape = {32}), &grid));
    CHECK_OK(stencil_field_create(grid, NULL, &u));
    CHECK_OK(stencil_field_write(u, STENCIL_BOX(.start = {15}, .shape = {1}), STENCIL_NUMBER(256)));
    CHECK_OK(stencil_heat_create(u, STENCIL_HEAT(.diffusivity = 1, .dt = 0.25), &heat));
    for (int saved = 0; saved < 2; saved++) {
        CHECK_OK(stencil_solver_step(heat, 1));
        CHECK_OK(stencil_solver_save(heat, FOLDER "/heat"));
    }
    CHECK_OK(stencil_solver_step(heat, 5));
    CHECK_OK(stencil_solver_load(heat, FOLDER "/heat"));
    CHECK_OK(stencil_solver_step(heat, 2));
    CHECK_OK(stencil_field_read(u, NULL, STENCIL_F64, cells, sizeof cells));
    CHECK(cells[15] == 70 && cells[16] == 56 && cells[17] == 28 && cells[18] == 8 && cells[19] == 1);
    CHECK(stencil_os_remove(FOLDER "/heat") && bytes_in_folder() == 0);
    stencil_solver_release(heat);
    stencil_field_release(u);
    stencil_grid_release(grid);
    stencil_context_release(two);
}

/* The front end leaves by longjmp, which on Windows unwinds the stack. */
static void a_users_map_runs_and_a_wrong_one_is_refused(void) {
    stencil_grid *grid = NULL;
    stencil_field *u = NULL;
    double sum = 0;
    CHECK_OK(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 1, .shape = {8}), &grid));
    CHECK_OK(stencil_field_create(grid, NULL, &u));
    CHECK(stencil_field_map(u, STENCIL_FORMULA(.expression = "1 +")) == STENCIL_INVALID);
    CHECK_OK(stencil_field_map(u, STENCIL_FORMULA(.expression = "0.5 * coord(0)")));
    CHECK(stencil_field_reduce(u, STENCIL_SUM, &sum) == STENCIL_OK && sum == 14);
    stencil_field_release(u);
    stencil_grid_release(grid);
}

static void no_device_is_explained(void) {
    int64_t count = 0;
    CHECK(stencil_device_count(&count) == STENCIL_NO_DEVICE && strstr(stencil_last_error(), "no OpenCL device found"));
}

int main(int count, char **arguments) {
    if (count > 1 && strcmp(arguments[1], "--no-device") == 0) {
        RUN(no_device_is_explained);
    } else {
        RUN(a_file_is_replaced_whole_and_keeps_every_byte);
        RUN(a_temporary_file_passes_over_a_name_that_is_taken);
        RUN(offsets_have_64_bits);
        RUN(numbers_ignore_a_decimal_comma);
        RUN(the_floating_point_mode_is_taken_and_given_back);
        RUN(a_quoted_call_is_the_same_whatever_the_sign_of_char);
        RUN(the_host_gives_pages_and_explains_a_missing_library);
        RUN(heat_on_two_threads_resumes_from_a_checkpoint);
        RUN(a_users_map_runs_and_a_wrong_one_is_refused);
    }
    printf("%d checks failed\n", failures);
    return failures != 0;
}
