/* The host program's locale, signals and floating-point mode. Each test needs its own kernels to be compiled. */
#include <fenv.h>
#include <float.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>

#include "check.h"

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
        cmocka_unit_test(signal_handlers_and_the_floating_point_mode_are_left_alone),
        cmocka_unit_test(a_decimal_comma_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
