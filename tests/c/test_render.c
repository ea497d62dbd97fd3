/* Pictures from C: defaults and refusals. tests/python/test_render.py checks the pixels at large. */
#include "check.h"

TEST(by_default_a_cell_is_a_pixel_and_the_second_axis_runs_up) {
    const float cells[] = {0, 1, 2, 3, 4, 5};
    stencil_field *u =
        make_field(STENCIL_GRID(.ndim = 2, .shape = {3, 2}), STENCIL_FIELD(.values = STENCIL_FLOATS(cells, 6)));
    stencil_rendering taken = {.size = sizeof taken};
    uint8_t pixels[2][3][4];
    assert_ok(stencil_field_render(u, STENCIL_RENDER(.colormap = STENCIL_GRAY), **pixels, sizeof pixels, &taken));
    assert_true(taken.low == 0 && taken.high == 5);
    for (int cell = 0; cell < 6; cell++)
        assert_int_equal(pixels[1 - cell % 2][cell / 2][1], 51 * cell);
    assert_ok(stencil_field_render(u, STENCIL_RENDER(.colormap = STENCIL_DIVERGING), **pixels, sizeof pixels, &taken));
    assert_true(taken.low == -5 && taken.high == 5);
    stencil_field_release(u);
}

TEST(a_refused_picture_leaves_the_pixels_alone) {
    stencil_field *u = make_field(STENCIL_GRID(.ndim = 3, .shape = {2, 2, 2}), NULL);
    const uint8_t colors[8] = {0};
    uint8_t pixels[16] = {7};
    const struct {
        const stencil_render_options *options;
        const char *cause;
    } cases[] = {{STENCIL_RENDER(.width = 3, .height = 2), "takes 24 bytes"},
                 {STENCIL_RENDER(.width = 3), "both a width and a height"},
                 {STENCIL_RENDER(.width = 1, .height = 16385), "height from 1 to 16384"},
                 {STENCIL_RENDER(.width = -1, .height = 1), "width from 1"},
                 {STENCIL_RENDER(.box = STENCIL_BOX(.shape = {2, 2, 2})), "one cell thick"},
                 {STENCIL_RENDER(.orientation = 3), "no stencil_orientation"},
                 {STENCIL_RENDER(.colormap = 3), "no stencil_colormap"},
                 {STENCIL_RENDER(.low = 1), "must rise"},
                 {STENCIL_RENDER(.high = NAN), "must rise"},
                 {STENCIL_RENDER(.high = 1e60), "fit the field's type"},
                 {STENCIL_RENDER(.color_count = 2), "at NULL"},
                 {STENCIL_RENDER(.color_count = 1, .colors = colors), "from 2 to 256"},
                 {STENCIL_RENDER(.colormap = STENCIL_GRAY, .color_count = 2, .colors = colors), "either"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(stencil_field_render(u, cases[i].options, pixels, sizeof pixels, NULL), cases[i].cause);
    assert_refused(stencil_field_render(u, NULL, pixels, sizeof pixels, &(stencil_rendering){0}), "has size 0");
    assert_refused(stencil_field_render(u, NULL, NULL, sizeof pixels, NULL), "at NULL");
    assert_int_equal(pixels[0], 7);
    stencil_field_release(u);
}

TEST(nan_is_opaque_green) {
    stencil_field *u = make_field(STENCIL_GRID(.ndim = 1, .shape = {2}),
                                  STENCIL_FIELD(.values = STENCIL_FLOATS(((float[]){1, NAN}), 2)));
    uint8_t pixels[2][4];
    assert_ok(stencil_field_render(u, NULL, *pixels, sizeof pixels, NULL));
    assert_memory_equal(pixels[1], ((uint8_t[]){0, 255, 0, 255}), 4);
    stencil_field_release(u);
}

TEST(a_field_gives_its_grid) {
    stencil_field *u = make_field(STENCIL_GRID(.ndim = 1, .shape = {7}), NULL);
    stencil_grid_options info = {.size = sizeof info};
    stencil_grid *grid = NULL;
    assert_ok(stencil_field_get_grid(u, &grid));
    stencil_field_release(u);
    assert_ok(stencil_grid_get_info(grid, &info));
    assert_int_equal(info.shape[0], 7);
    stencil_grid_release(grid);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(by_default_a_cell_is_a_pixel_and_the_second_axis_runs_up),
        cmocka_unit_test(a_refused_picture_leaves_the_pixels_alone),
        cmocka_unit_test(nan_is_opaque_green),
        cmocka_unit_test(a_field_gives_its_grid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
