/* Arguments that only a C caller can give. */
#include "check.h"

static const float six[6] = {1, 2, 3, 4, 5, 6};

static stencil_field *two_by_three(void) {
    return make_field(STENCIL_GRID(.ndim = 2, .shape = {2, 3}), STENCIL_FIELD(.values = STENCIL_FLOATS(six, 6)));
}

TEST(strides_carry_a_fortran_array_in_and_out) {
    stencil_field *u = two_by_three();
    const int64_t strides[] = {sizeof(double), 2 * sizeof(double)};
    const double columns[6] = {1, 4, 2, 5, 3, 6};
    double read[6] = {0};
    float rows[6] = {0};
    assert_ok(stencil_field_read_strided(u, NULL, STENCIL_F64, read, strides));
    assert_memory_equal(read, columns, sizeof columns);
    assert_ok(stencil_field_write(u, NULL, STENCIL_NUMBER(0)));
    assert_ok(
        stencil_field_write(u, NULL, STENCIL_ARRAY(.data = read, .dtype = STENCIL_F64, .ndim = 2, .strides = strides)));
    assert_ok(stencil_field_read(u, NULL, STENCIL_F32, rows, sizeof rows));
    assert_memory_equal(rows, six, sizeof six);
    stencil_field_release(u);
}

TEST(a_wrong_size_or_type_is_refused_and_changes_nothing) {
    stencil_field *u = two_by_three();
    float read[6];
    assert_refused(stencil_field_write(u, NULL, STENCIL_FLOATS(six, 5)),
                   "has 20 bytes, but shape (2, 3) in float32 takes 24");
    assert_refused(stencil_field_write(u, NULL, STENCIL_FLOATS(NULL, 6)), "its data is NULL");
    assert_refused(stencil_field_write(u, NULL, STENCIL_ARRAY(.data = six, .bytes = sizeof six)), "has dtype 0");
    assert_refused(stencil_field_write(u, NULL, STENCIL_ARRAY(.field = u, .value = 1)), "more than one of");
    assert_refused(stencil_field_write(u, STENCIL_BOX(.start = {1, 1}, .shape = {1, 3}), STENCIL_NUMBER(0)),
                   "leaves the grid");
    assert_refused(stencil_field_write(u, STENCIL_BOX(.start = {INT64_MAX, 0}, .shape = {1, 1}), STENCIL_NUMBER(0)),
                   "leaves the grid");
    assert_refused(stencil_field_read(u, NULL, STENCIL_F64, read, sizeof read), "has 24 bytes");
    assert_refused(stencil_field_read(u, NULL, STENCIL_F16, read, sizeof read), "results come as");
    assert_near(reduce(u, STENCIL_SUM), 21, 0);
    stencil_field_release(u);
}

TEST(cells_are_read_as_any_integer_type_that_holds_them) {
    const int32_t large[] = {INT32_MIN, 255, 0, 16777217, 256, INT32_MAX};
    stencil_field *u =
        make_field(STENCIL_GRID(.ndim = 2, .shape = {2, 3}),
                   STENCIL_FIELD(.dtype = STENCIL_I32,
                                 .values = STENCIL_ARRAY(.data = large, .bytes = sizeof large, .dtype = STENCIL_I32)));
    int32_t same[6];
    double wide[6];
    uint8_t narrow[2] = {0};
    assert_ok(stencil_field_read(u, NULL, STENCIL_I32, same, sizeof same));
    assert_ok(stencil_field_read(u, NULL, STENCIL_F64, wide, sizeof wide));
    for (int n = 0; n < 6; n++)
        assert_true(same[n] == large[n] && wide[n] == large[n]);
    assert_ok(stencil_field_read(u, STENCIL_BOX(.start = {0, 1}, .shape = {1, 2}), STENCIL_U8, narrow, 2));
    assert_refused(stencil_field_read(u, STENCIL_BOX(.start = {0, 1}, .shape = {2, 1}), STENCIL_U8, narrow, 2),
                   "the field is 256 at (1, 1), but uint8 holds only");
    assert_true(narrow[0] == 255 && narrow[1] == 0);
    stencil_field_release(u);
}

TEST(a_shape_that_broadcasts_repeats_its_elements) {
    const float column[] = {1, 2};
    const float row[] = {3, 4, 5};
    float cells[2][3];
    stencil_array given = *STENCIL_FLOATS(column, 2);
    given.ndim = 2;
    given.shape = (int64_t[]){2, 1};
    stencil_field *u = make_field(STENCIL_GRID(.ndim = 2, .shape = {2, 3}), STENCIL_FIELD(.values = &given));
    assert_ok(stencil_field_read(u, NULL, STENCIL_F32, cells, sizeof cells));
    assert_memory_equal(cells, ((float[]){1, 1, 1, 2, 2, 2}), sizeof cells);
    given.ndim = 1;
    assert_refused(stencil_field_write(u, NULL, &given), "(2, 3) is expected, or a shape that broadcasts to it");
    given.shape = (int64_t[]){3};
    assert_refused(stencil_field_write(u, NULL, &given), "has 8 bytes, but shape (3) in float32 takes 12");
    assert_refused(stencil_field_write(u, NULL, STENCIL_FLOATS(row, 3)), "has 12 bytes");
    given.data = row;
    given.bytes = sizeof row;
    assert_ok(stencil_field_write(u, NULL, &given));
    assert_ok(stencil_field_read(u, NULL, STENCIL_F32, cells, sizeof cells));
    assert_memory_equal(cells, ((float[]){3, 4, 5, 3, 4, 5}), sizeof cells);
    stencil_field_release(u);
}

TEST(a_partly_filled_list_is_refused) {
    stencil_grid *grid = NULL;
    stencil_field *u = NULL;
    stencil_solver *heat = NULL;
    assert_refused(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {5}), &grid), "every axis needs");
    assert_refused(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 1, .shape = {5, 5}), &grid), "a value for axis 1");
    assert_refused(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {5, 5}, .spacing = {2}), &grid),
                   "spacing of axis 1");
    assert_null(grid);
    assert_ok(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {5, 5}), &grid));
    assert_refused(stencil_field_create(grid, STENCIL_FIELD(.sides = {{STENCIL_BOUNDARY(.value = 1)}}), &u),
                   "both sides");
    assert_ok(stencil_field_create(grid, NULL, &u));
    assert_refused(
        stencil_heat_create(u, STENCIL_HEAT(.diffusivity = 1, .tiling = STENCIL_TILING(.tiles = {2})), &heat),
        "every axis needs");
    stencil_field_release(u);
    stencil_grid_release(grid);
}

TEST(values_outside_an_enumeration_are_refused) {
    stencil_grid *grid = NULL;
    stencil_field *u = NULL;
    stencil_solver *heat = NULL;
    assert_ok(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 1, .shape = {5}), &grid));
    assert_refused(stencil_field_create(grid, STENCIL_FIELD(.dtype = 99), &u), "not dtype 99");
    assert_refused(stencil_field_create(grid, STENCIL_FIELD(.boundary = STENCIL_BOUNDARY(.kind = 99)), &u), "kind 99");
    assert_refused(stencil_field_create(grid, STENCIL_FIELD(.boundary = STENCIL_BOUNDARY(.cells = 9)), &u),
                   "takes no cells");
    assert_ok(stencil_field_create(grid, NULL, &u));
    assert_refused(stencil_heat_create(u, STENCIL_HEAT(.diffusivity = 1, .schedule = 99), &heat),
                   "no stencil_schedule");
    assert_refused(stencil_field_reduce(u, 0, &(double){0}), "no stencil_reduction");
    stencil_field_release(u);
    stencil_grid_release(grid);
}

TEST(null_pointers_are_refused_by_name) {
    stencil_field *u = two_by_three();
    stencil_solver *heat = NULL;
    assert_refused(stencil_device_count(NULL), "count is NULL");
    assert_refused(stencil_context_create(NULL, NULL), "context is NULL");
    assert_refused(stencil_field_create(NULL, NULL, &u), "grid is NULL");
    assert_refused(stencil_field_read(u, NULL, STENCIL_F32, NULL, sizeof six), "the output is NULL");
    assert_refused(stencil_field_write(u, NULL, NULL), "values is NULL");
    assert_refused(stencil_heat_create(u, NULL, &heat), "needs a diffusivity");
    assert_refused(stencil_wave_create(u, NULL, &heat), "velocity is 0");
    assert_refused(stencil_solver_step(NULL, 1), "solver is NULL");
    assert_ok(stencil_heat_create(u, STENCIL_HEAT(.diffusivity = 1), &heat));
    assert_refused(stencil_solver_set(heat, NULL, STENCIL_NUMBER(1)), "is NULL");
    assert_refused(stencil_solver_add_sources(heat, STENCIL_SOURCES(.count = 1)), "positions are NULL");
    assert_refused(stencil_solver_add_receivers(heat, STENCIL_RECEIVERS(.count = 0), NULL), "receivers is NULL");
    stencil_solver_release(heat);
    stencil_field_release(u);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strides_carry_a_fortran_array_in_and_out),
        cmocka_unit_test(a_wrong_size_or_type_is_refused_and_changes_nothing),
        cmocka_unit_test(cells_are_read_as_any_integer_type_that_holds_them),
        cmocka_unit_test(a_shape_that_broadcasts_repeats_its_elements),
        cmocka_unit_test(a_partly_filled_list_is_refused),
        cmocka_unit_test(values_outside_an_enumeration_are_refused),
        cmocka_unit_test(null_pointers_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
