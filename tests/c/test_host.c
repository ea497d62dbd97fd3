/* The host program's locale, signals and floating-point mode. Each test needs its own kernels to be compiled. */
#include <fenv.h>
#include <float.h>
#include <locale.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>
#ifdef __SSE__
#include <pmmintrin.h>
#elif defined(__aarch64__)
#include <fpu_control.h>
#endif

#include "check.h"
#include "scenarios.h"

#ifdef __aarch64__
enum { FLUSH_TO_ZERO = 1 << 24 };

static fpu_control_t arm_control(void) {
    fpu_control_t control = 0;
    _FPU_GETCW(control);
    return control;
}
#endif

/* Every trap that a host can run under, rounding upwards, no subnormal numbers, and one flag already raised. */
static void take_odd_mode(void) {
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_UNDERFLOW);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
#ifdef __SSE__
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
#elif defined(__aarch64__)
    _FPU_SETCW(arm_control() | FLUSH_TO_ZERO);
#endif
}

/* The mode as one number, with the `flags` among those that are raised. */
static uint64_t mode_now(int flags) {
    uint64_t mode = (uint64_t)fegetround() << 32 | (uint64_t)fegetexcept() << 24 | (uint64_t)fetestexcept(flags) << 16;
#ifdef __SSE__
    mode |= _mm_getcsr() & ~(unsigned)_MM_EXCEPT_MASK;
#elif defined(__aarch64__)
    mode |= (arm_control() & FLUSH_TO_ZERO) != 0;
#endif
    return mode;
}

static double run_scenario(const scenario *chosen) {
    char path[64];
    (void)snprintf(path, sizeof path, "host-%ld.scratch", (long)getpid());
    scene s = {.path = path};
    assert_ok(stencil_context_create(NULL, &s.shared));
    assert_ok(chosen->run(&s));
    scene_release(&s);
    stencil_context_release(s.shared);
    return s.result;
}

/* This comes first, so that the driver starts its threads under the traps. The scenarios round a little themselves. */
TEST(traps_and_another_rounding_change_no_result_and_are_left_as_they_were) {
    for (const scenario *each = scenarios; each->name; each++) {
        take_odd_mode();
        uint64_t before = mode_now(FE_ALL_EXCEPT & ~FE_INEXACT);
        double found = run_scenario(each);
        uint64_t after = mode_now(FE_ALL_EXCEPT & ~FE_INEXACT);
        fesetenv(FE_DFL_ENV);
        assert_int_equal(after, before);
        assert_near(found, run_scenario(each), 1e-14 * fabs(found));
    }
}

static uint64_t odd_mode;
static atomic_int callbacks, callbacks_in_odd_mode;

static void note_mode(void) {
    callbacks++;
    callbacks_in_odd_mode += mode_now(FE_ALL_EXCEPT) == odd_mode;
}

static int on_progress(void *user, int64_t done, int64_t total) {
    (void)user, (void)done, (void)total;
    note_mode();
    return 1;
}

static int on_shot(void *user, stencil_shot *shot) {
    (void)user, (void)shot;
    note_mode();
    return 1;
}

static int on_snapshot(void *user, const stencil_snapshot *snapshot) {
    (void)user, (void)snapshot;
    note_mode();
    return 1;
}

static void on_report(void *user, int64_t kind, const char *message) {
    (void)user, (void)kind, (void)message;
    note_mode();
}

TEST(callbacks_run_in_the_hosts_mode_on_every_thread_and_no_flag_is_raised) {
    static const double places[] = {3, 8, 21, 16}, wavelet[] = {0, 1, 0, -1, 0, 0};
    stencil_context *two = NULL;
    stencil_grid *grid = NULL;
    stencil_field *u = NULL;
    stencil_solver *heat = NULL;
    stencil_survey *survey = NULL;
    stencil_convergence result = {.size = sizeof result};
    take_odd_mode();
    odd_mode = mode_now(FE_ALL_EXCEPT);
    stencil_set_diagnostics(on_report, NULL);
    assert_ok(stencil_context_create(STENCIL_CONTEXT(.device_count = 2, .devices = (int64_t[]){0, 0}), &two));
    assert_ok(stencil_grid_create(two, STENCIL_GRID(.ndim = 1, .shape = {30}), &grid));
    assert_ok(stencil_field_create(grid, STENCIL_FIELD(.dtype = STENCIL_F64, .values = STENCIL_NUMBER(1)), &u));
    assert_ok(stencil_heat_create(u, STENCIL_HEAT(.diffusivity = 3), &heat));
    assert_ok(stencil_solver_run(heat, 3, on_progress, NULL));
    assert_ok(stencil_solver_run_until(heat, STENCIL_UNTIL(.max_steps = 2, .progress = on_progress), &result));
    assert_ok(stencil_solver_record(heat, STENCIL_SNAPSHOTS(.steps = 2), on_snapshot, NULL));
    const stencil_survey_options *shots =
        STENCIL_SURVEY(.shots = 2, .sources = STENCIL_DOUBLES(places, 2), .receiver_count = 2,
                       .receivers = STENCIL_DOUBLES(places + 2, 2), .wavelet_samples = 6,
                       .wavelets = STENCIL_DOUBLES(wavelet, 6), .dt = 0.25, .order = 2);
    assert_ok(stencil_survey_create(grid, shots, &survey));
    assert_ok(stencil_survey_model(
        survey, STENCIL_JOB(.velocity = STENCIL_NUMBER(1), .write = on_shot, .progress = on_progress), STENCIL_F32,
        NULL, 0));
    stencil_set_diagnostics(NULL, NULL);
    stencil_survey_release(survey);
    stencil_solver_release(heat);
    stencil_field_release(u);
    stencil_grid_release(grid);
    stencil_context_release(two);
    uint64_t after = mode_now(FE_ALL_EXCEPT);
    fesetenv(FE_DFL_ENV);
    assert_int_equal(after, odd_mode);
    assert_true(callbacks >= 7);
    assert_int_equal(callbacks_in_odd_mode, callbacks);
}

/* One step from rest spreads a spike by the Taylor weights, so its neighbour becomes (c dt / h)^2 w_1 / 2. */
static void assert_first_weight(int64_t order, double weight) {
    stencil_field *u = make_field(STENCIL_GRID(.ndim = 1, .shape = {9}, .spacing = {0.5}), NULL);
    stencil_solver *wave = NULL;
    double cells[9];
    assert_ok(stencil_field_write(u, STENCIL_BOX(.start = {4}, .shape = {1}), STENCIL_NUMBER(1)));
    assert_refused(stencil_wave_create(u, STENCIL_WAVE(.velocity = 1.5, .dt = 7.25), &wave), "dt 7.25 is unstable");
    assert_ok(stencil_wave_create(u, STENCIL_WAVE(.velocity = 1, .order = order, .dt = 0.25), &wave));
    assert_ok(stencil_solver_step(wave, 1));
    assert_ok(stencil_field_read(u, NULL, STENCIL_F64, cells, sizeof cells));
    assert_near(cells[5], weight / 8, 1e-7);
    stencil_solver_release(wave);
    stencil_field_release(u);
}

TEST(signal_handlers_and_the_floating_point_mode_are_left_alone) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGFPE, SIGSEGV, SIGILL, SIGABRT, SIGUSR1, SIGPIPE};
    enum { COUNT = sizeof numbers / sizeof *numbers };
    struct sigaction before[COUNT];
    for (int i = 0; i < COUNT; i++)
        sigaction(numbers[i], NULL, &before[i]);
    assert_first_weight(4, 4.0 / 3);
    for (int i = 0; i < COUNT; i++) {
        struct sigaction after;
        sigaction(numbers[i], NULL, &after);
        assert_true(after.sa_handler == before[i].sa_handler);
    }
    volatile float least = FLT_MIN;
    assert_true(least / 2 > 0);
    assert_int_equal(fegetround(), FE_TONEAREST);
}

TEST(a_decimal_comma_changes_nothing) {
    char text[8];
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) {
        print_message("the locale de_DE.UTF-8 is missing: tests/run makes it\n");
        skip();
    }
    assert_first_weight(6, 3.0 / 2);
    assert_int_equal(snprintf(text, sizeof text, "%.1f", 0.5), 3);
    assert_string_equal(text, "0,5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(traps_and_another_rounding_change_no_result_and_are_left_as_they_were),
        cmocka_unit_test(callbacks_run_in_the_hosts_mode_on_every_thread_and_no_flag_is_raised),
        cmocka_unit_test(signal_handlers_and_the_floating_point_mode_are_left_alone),
        cmocka_unit_test(a_decimal_comma_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
