/* Elastic and electromagnetic waves, recorders and driven sides, from C. */
#include "check.h"

enum { CELLS = 300, STEPS = 400 };

static stencil_field *field_of(stencil_solver *solver, const char *name) {
    stencil_field *field = NULL;
    assert_ok(stencil_solver_get_field(solver, name, &field));
    return field;
}

/* The largest value that a sheet of sources of peak 1 sends to the middle of the last axis. It releases the solver. */
static double peak_from_sheet(stencil_solver *solver, const char *name, int64_t ndim) {
    stencil_solver_info info = {.size = sizeof info};
    stencil_field *field = field_of(solver, name);
    stencil_recorder *recorder = NULL;
    double wavelet[STEPS];
    double peak = 0;
    const double place[] = {0, CELLS / 2.0 - 40};
    stencil_box box = {.size = sizeof box, .shape = {1, ndim - 1}};
    box.start[ndim - 1] = CELLS / 2;
    assert_ok(stencil_solver_get_info(solver, &info));
    assert_ok(stencil_wavelet_ricker(0.01 / info.dt, info.dt, STEPS, 150 * info.dt, wavelet));
    assert_ok(stencil_solver_add_sources(
        solver, STENCIL_SOURCES(.count = 1, .positions = STENCIL_DOUBLES(place + 2 - ndim, ndim), .samples = STEPS,
                                .wavelets = STENCIL_DOUBLES(wavelet, STEPS), .field = field)));
    assert_ok(stencil_solver_add_recorder(solver, STENCIL_RECORDER(.kind = STENCIL_PEAK, .field = field, .box = &box),
                                          &recorder));
    assert_ok(stencil_solver_step(solver, STEPS));
    stencil_field_release(field);
    stencil_solver_release(solver);
    assert_refused(stencil_recorder_read(recorder, STENCIL_F32, &peak, sizeof peak), "bytes");
    assert_ok(stencil_recorder_read(recorder, STENCIL_F64, &peak, sizeof peak));
    stencil_recorder_release(recorder);
    return peak;
}

TEST(a_sheet_of_force_moves_a_solid_by_its_impedance) {
    const stencil_boundary *periodic = STENCIL_BOUNDARY(.kind = STENCIL_PERIODIC);
    const stencil_boundary *absorbing = STENCIL_BOUNDARY(.kind = STENCIL_ABSORBING);
    stencil_grid *grid = NULL;
    stencil_solver *solid = NULL;
    assert_ok(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {1, CELLS}), &grid));
    assert_refused(stencil_elastic_create(grid, STENCIL_ELASTIC(.vp = STENCIL_NUMBER(3)), &solid), "vs and a density");
    assert_ok(stencil_elastic_create(grid,
                                     STENCIL_ELASTIC(.dt = 0.125, .vp = STENCIL_NUMBER(3), .vs = STENCIL_NUMBER(2),
                                                     .density = STENCIL_NUMBER(5),
                                                     .sides = {{periodic, periodic}, {absorbing, absorbing}}),
                                     &solid));
    stencil_grid_release(grid);
    assert_near(peak_from_sheet(solid, "v0", 2), 1 / (2 * 5 * 2.0), 1e-4);
}

TEST(a_sheet_of_current_makes_a_field_by_the_vacuums_impedance) {
    stencil_grid *grid = NULL;
    stencil_solver *light = NULL;
    stencil_field *field = NULL;
    const char *name = NULL;
    assert_ok(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 1, .shape = {CELLS}), &grid));
    assert_ok(stencil_maxwell_create(grid, STENCIL_MAXWELL(.permittivity = STENCIL_NUMBER(4)), &light));
    stencil_grid_release(grid);
    assert_refused(stencil_solver_get_field(light, "e3", &field), "it has e2, h0, h1, e0, e1, h2");
    stencil_field_release(field_of(light, "h2"));
    assert_ok(stencil_solver_get_field_name(light, 0, &name));
    assert_string_equal(name, "e0");
    assert_ok(stencil_solver_get_field_name(light, 3, &name));
    assert_null(name);
    assert_near(peak_from_sheet(light, "e1", 1), 376.73 / 2 / 2, 0.2);
}

TEST(a_side_follows_its_series_and_then_holds) {
    const double series[] = {1, 2, 3};
    stencil_solver *rule = NULL;
    const stencil_boundary *side = STENCIL_BOUNDARY(.value = 10, .series = STENCIL_DOUBLES(series, 3));
    stencil_field *u =
        make_field(STENCIL_GRID(.ndim = 1, .shape = {8}), STENCIL_FIELD(.boundary = side, .stagger = {0.5}));
    assert_ok(stencil_rule_create(STENCIL_RULE(.code = "u_next = u(-1);", .fields = STENCIL_FIELDS({"u", u})), &rule));
    assert_ok(stencil_solver_step(rule, 5));
    assert_near(reduce(u, STENCIL_SUM), 10 + 20 + 3 * 30, 0);
    stencil_solver_release(rule);
    stencil_field_release(u);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sheet_of_force_moves_a_solid_by_its_impedance),
        cmocka_unit_test(a_sheet_of_current_makes_a_field_by_the_vacuums_impedance),
        cmocka_unit_test(a_side_follows_its_series_and_then_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
