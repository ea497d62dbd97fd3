/* A solver that changes its plan between steps, for the tuner or to stay interruptible, and the tuner's copies. */
#include "check.h"
#include "tune/trial.h"

enum { ROWS = 13, COLUMNS = 70, CELLS = ROWS * COLUMNS, STEPS = 5 };

static const stencil_request plans[] = {
    {STENCIL_WAVEFRONT, .steps = 3},
    {STENCIL_MARCH, STENCIL_IMAGE_ARRAY, .steps = 2, .block = {4, 1, 16}},
    {STENCIL_POINTWISE, .storage = STENCIL_IMAGE},
    {STENCIL_WAVEFRONT, .steps = 2},
};
enum { PLANS = sizeof plans / sizeof *plans };

/* The halo of its periodic axis differs from plan to plan. */
static stencil_solver *make_wave(stencil_dtype dtype) {
    double values[CELLS];
    for (int cell = 0; cell < CELLS; cell++)
        values[cell] = 2 + sin(cell * cell);
    const stencil_boundary *periodic = STENCIL_BOUNDARY(.kind = STENCIL_PERIODIC);
    stencil_field *u = make_field(STENCIL_GRID(.ndim = 2, .shape = {ROWS, COLUMNS}),
                                  STENCIL_FIELD(.dtype = dtype, .values = STENCIL_DOUBLES(values, CELLS),
                                                .sides = {{periodic, periodic},
                                                          {STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN, .value = 1),
                                                           STENCIL_BOUNDARY(.kind = STENCIL_ABSORBING, .cells = 4)}}));
    stencil_solver *wave = NULL;
    assert_ok(stencil_wave_create(
        u, STENCIL_WAVE(.velocity_array = STENCIL_DOUBLES(values, CELLS), .order = 4, .schedule = STENCIL_POINTWISE),
        &wave));
    const double position[] = {0.5, 30};
    assert_ok(stencil_solver_add_sources(wave, STENCIL_SOURCES(.count = 1, .positions = STENCIL_DOUBLES(position, 2),
                                                               .samples = 99, .wavelets = STENCIL_NUMBER(3))));
    stencil_field_release(u);
    return wave;
}

static void solve(stencil_dtype dtype, bool replanning, float *values) {
    stencil_solver *wave = make_wave(dtype);
    for (int p = 0; p < PLANS; p++) {
        assert_ok(stencil_solver_step(wave, STEPS));
        if (replanning)
            assert_ok(stencil_solver_replan(wave, &plans[p]));
    }
    assert_ok(stencil_solver_step(wave, STEPS));
    assert_ok(stencil_field_read(wave->model.arrays[0].field, NULL, STENCIL_F32, values, CELLS * sizeof *values));
    stencil_solver_release(wave);
}

TEST(changing_storage_and_schedule_between_steps_changes_no_bit) {
    float ours[CELLS];
    float plain[CELLS];
    solve(STENCIL_F16, true, ours);
    solve(STENCIL_F16, false, plain);
    assert_memory_equal(ours, plain, sizeof plain);
}

static void solve_flow(bool replanning, float *values) {
    static const stencil_request ways[] = {{STENCIL_MARCH, .storage = STENCIL_BUFFER},
                                           {STENCIL_WAVEFRONT, STENCIL_BUFFER, .steps = 3}};
    const stencil_boundary *periodic = STENCIL_BOUNDARY(.kind = STENCIL_PERIODIC);
    const stencil_boundary *wall = STENCIL_BOUNDARY(.kind = STENCIL_WALL, .velocity = {0.1});
    const uint8_t solid[CELLS] = {[5] = 1, [CELLS / 2] = 1};
    stencil_grid *grid = NULL;
    stencil_solver *flow = NULL;
    stencil_field *pressure = NULL;
    assert_ok(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {ROWS, COLUMNS}), &grid));
    assert_ok(
        stencil_fluid_create(grid,
                             STENCIL_FLUID(.viscosity = 0.1, .sides = {{periodic, periodic}, {wall, wall}},
                                           .solid = STENCIL_ARRAY(.data = solid, .bytes = CELLS, .dtype = STENCIL_U8),
                                           .dtype = STENCIL_F16, .schedule = STENCIL_POINTWISE),
                             &flow));
    for (int w = 0; w < 3; w++) {
        assert_ok(stencil_solver_step(flow, STEPS));
        if (replanning && w < 2)
            assert_ok(stencil_solver_replan(flow, &ways[w]));
    }
    assert_ok(stencil_solver_get_field(flow, "pressure", &pressure));
    assert_ok(stencil_field_read(pressure, NULL, STENCIL_F32, values, CELLS * sizeof *values));
    assert_true(reduce(pressure, STENCIL_MAX) > 0);
    stencil_field_release(pressure);
    stencil_solver_release(flow);
    stencil_grid_release(grid);
}

TEST(a_fluid_moves_between_one_level_and_two_with_its_bits) {
    float ours[CELLS];
    float plain[CELLS];
    solve_flow(true, ours);
    solve_flow(false, plain);
    assert_memory_equal(ours, plain, sizeof plain);
}

static uint64_t digest(const stencil_solver *solver, const stencil_request *request) {
    stencil_trial trial;
    assert_ok(stencil_trial_begin(solver, request, &trial));
    uint64_t result = trial.digest;
    stencil_trial_end(&trial);
    return result;
}

TEST(trials_agree_across_plans_and_notice_another_result) {
    stencil_solver *wave = make_wave(STENCIL_F16);
    uint64_t expected = digest(wave, &wave->asked);
    for (int p = 0; p < PLANS; p++)
        assert_int_equal(digest(wave, &plans[p]), expected);
    assert_ok(stencil_solver_clear_sources(wave));
    assert_int_not_equal(digest(wave, &wave->asked), expected);
    stencil_solver_release(wave);
}

/* The solver is told how slow its steps are, so nothing is timed. */
TEST(a_pass_is_shortened_as_its_steps_get_slower) {
    static const struct {
        double seconds_per_step;
        int64_t steps;
    } cases[] = {{0.01, 24}, {0.04, 12}, {0.09, 8}, {0.13, 6}, {5, 4}};
    stencil_field *u = make_field(STENCIL_GRID(.ndim = 1, .shape = {999}), NULL);
    stencil_solver *heat = NULL;
    assert_ok(stencil_heat_create(
        u, STENCIL_HEAT(.diffusivity = 1, .schedule = STENCIL_WAVEFRONT, .tiling = STENCIL_TILING(.steps = 24)),
        &heat));
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        int64_t remaining = 48;
        heat->pace.seconds_per_step = cases[c].seconds_per_step;
        assert_ok(stencil_solver_advance(heat, &remaining));
        assert_int_equal(48 - remaining, cases[c].steps);
    }
    stencil_solver_release(heat);
    stencil_field_release(u);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changing_storage_and_schedule_between_steps_changes_no_bit),
        cmocka_unit_test(a_fluid_moves_between_one_level_and_two_with_its_bits),
        cmocka_unit_test(trials_agree_across_plans_and_notice_another_result),
        cmocka_unit_test(a_pass_is_shortened_as_its_steps_get_slower),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
