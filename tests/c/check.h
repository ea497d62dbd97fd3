/* CMocka, with assertions that show the library's own message. */
#ifndef STENCIL_TESTS_CHECK_H
#define STENCIL_TESTS_CHECK_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <stencil/stencil.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline void check_status(stencil_status status, stencil_status expected, const char *words, int line) {
    if (status != expected || !strstr(stencil_last_error(), words))
        fail_msg("line %d: expected status %d with \"%s\", but got %d with \"%s\"", line, expected, words, status,
                 stencil_last_error());
}

#define assert_ok(call) check_status(call, STENCIL_OK, "", __LINE__)
#define assert_fails(call, status, words) check_status(call, status, words, __LINE__)
#define assert_refused(call, words) assert_fails(call, STENCIL_INVALID, words)

static inline void check_near(double value, double expected, double tolerance, int line) {
    if (!(fabs(value - expected) <= tolerance))
        fail_msg("line %d: %.17g is not within %g of %.17g", line, value, tolerance, expected);
}

#define assert_near(value, expected, tolerance) check_near(value, expected, tolerance, __LINE__)

/* A field on a grid of its own. */
static inline stencil_field *make_field(const stencil_grid_options *cells, const stencil_field_options *options) {
    stencil_grid *grid = NULL;
    stencil_field *field = NULL;
    assert_ok(stencil_grid_create(NULL, cells, &grid));
    assert_ok(stencil_field_create(grid, options, &field));
    stencil_grid_release(grid);
    return field;
}

static inline double reduce(const stencil_field *field, stencil_reduction reduction) {
    double result = NAN;
    assert_ok(stencil_field_reduce(field, reduction, &result));
    return result;
}

#endif
