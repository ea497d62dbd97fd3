/* Structs from callers that are older or newer than the library. */
#include "check.h"

TEST(a_shorter_struct_takes_defaults_for_the_rest) {
    stencil_grid_options older = {offsetof(stencil_grid_options, spacing), .ndim = 1, .shape = {5}, .spacing = {-1}};
    stencil_grid_options info = {.size = sizeof info};
    stencil_grid *grid = NULL;
    assert_ok(stencil_grid_create(NULL, &older, &grid));
    assert_ok(stencil_grid_get_info(grid, &info));
    assert_near(info.spacing[0], 1, 0);
    stencil_grid_release(grid);
}

TEST(a_longer_struct_works_only_if_its_tail_is_zero) {
    struct {
        stencil_grid_options known;
        int64_t unknown;
    } newer = {.known = {.size = sizeof newer, .ndim = 1, .shape = {5}}, .unknown = 1};
    stencil_grid *grid = NULL;
    assert_fails(stencil_grid_create(NULL, &newer.known, &grid), STENCIL_UNSUPPORTED, "upgrade the library");
    newer.unknown = 0;
    assert_ok(stencil_grid_create(NULL, &newer.known, &grid));
    stencil_grid_release(grid);
}

TEST(a_struct_without_its_size_is_refused) {
    stencil_grid *grid = NULL;
    assert_refused(stencil_grid_create(NULL, &(stencil_grid_options){.ndim = 1, .shape = {5}}, &grid), "has size 0");
    assert_refused(stencil_device_get_info(0, &(stencil_device_info){0}), "has size 0");
}

TEST(results_fill_exactly_the_size_that_the_caller_set) {
    stencil_device_info older = {.size = offsetof(stencil_device_info, platform), .platform = "untouched"};
    assert_ok(stencil_device_get_info(0, &older));
    assert_non_null(older.name);
    assert_string_equal(older.platform, "untouched");
    assert_int_equal(older.size, offsetof(stencil_device_info, platform));

    struct {
        stencil_device_info known;
        int64_t unknown;
    } newer = {.known.size = sizeof newer, .unknown = 1};
    assert_ok(stencil_device_get_info(0, &newer.known));
    assert_int_equal(newer.unknown, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shorter_struct_takes_defaults_for_the_rest),
        cmocka_unit_test(a_longer_struct_works_only_if_its_tail_is_zero),
        cmocka_unit_test(a_struct_without_its_size_is_refused),
        cmocka_unit_test(results_fill_exactly_the_size_that_the_caller_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
