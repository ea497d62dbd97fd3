/* A model that the library does not have, on every schedule: staggered acoustics in two stages and two fields, with an
 * accumulator of two components and a history. All of it is described here, and the engine knows none of it. */
#include "check.h"
#include "solver/solver.h"

enum { ROWS = 23, COLUMNS = 70, CELLS = ROWS * COLUMNS, SLOTS = 3, STEPS = 26 };
enum { PRESSURE, FLOW, TOTALS, PAST };
enum { SOURCE_ROW = 21, SOURCE_COLUMN = 1 };

static const stencil_file push = {"push.cl", "v_next = v(0, 0, 0) - (p(1, 0, 1) - p(0, 0, 0)) / 4;\n"};
static const stencil_file squeeze = {"squeeze.cl", "p_next = p(0, 0, 0) - (v(0, 0, 0) - v(-1, 0, -1)) / 2;\n"
                                                   "totals_next[0] += p_next * p_next;\n"
                                                   "totals_next[1] += v(0, 0, 0);\n"
                                                   "past_next = p(0, 0, 0);\n"};
static const stencil_file sound = {"sound.cl", "p_next += amount;\n"};

typedef struct {
    double p[ROWS][COLUMNS], v[ROWS][COLUMNS], totals[2][ROWS][COLUMNS], past[SLOTS][ROWS][COLUMNS];
} arrays;

/* Both fields have walls on axis 1. On axis 0 they are periodic, or else the pressure is fixed at 1 and the flow at 0.
 */
static stencil_field *make_part(stencil_grid *grid, bool periodic, bool pressure, const void *values) {
    const stencil_boundary *fixed = STENCIL_BOUNDARY(.value = pressure);
    const stencil_boundary *end = periodic ? STENCIL_BOUNDARY(.kind = STENCIL_PERIODIC) : fixed;
    const stencil_boundary *wall = STENCIL_BOUNDARY(.kind = pressure ? STENCIL_NEUMANN : STENCIL_DIRICHLET);
    stencil_field *field = NULL;
    assert_ok(stencil_field_create(grid,
                                   STENCIL_FIELD(.dtype = STENCIL_F64, .values = STENCIL_DOUBLES(values, CELLS),
                                                 .sides = {{end, end}, {wall, wall}}),
                                   &field));
    return field;
}

static void describe(stencil_field *p, stencil_field *v, stencil_model *model) {
    stencil_model_begin(model, "acoustics", p, 2);
    model->series[0] = "slot";
    stencil_model_add_array(model, (stencil_array_spec){.role = STENCIL_VARIABLE, .field = v});
    stencil_model_add_array(model, (stencil_array_spec){.role = STENCIL_VARIABLE, .components = 2});
    stencil_model_add_array(model, (stencil_array_spec){.role = STENCIL_HISTORY, .slots = SLOTS});
    stencil_model_add_update(model, (stencil_update){&push, .bindings = {{"v", FLOW}, {"p", PRESSURE}}});
    stencil_model_add_update(
        model, (stencil_update){&squeeze, .stage = 1,
                                .bindings = {{"p", PRESSURE}, {"v", FLOW}, {"totals", TOTALS}, {"past", PAST}}});
    stencil_model_add_update(model, (stencil_update){&sound, STENCIL_STAGE_SOURCES, .bindings = {{"p", PRESSURE}}});
}

static void start(arrays *a) {
    *a = (arrays){0};
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++) {
            a->p[i][j] = sin(i * i + 3 * j);
            a->v[i][j] = cos(5 * i + j * j);
        }
}

static void read_part(const stencil_solver *solver, int array, int part, void *values) {
    stencil_window window;
    stencil_view view = stencil_view_dense(values, STENCIL_F64, 2, (int64_t[]){ROWS, 1, COLUMNS});
    assert_ok(stencil_arrays_open(&solver->arrays, array, part, &window));
    stencil_view_copy(&view, &window.view);
    assert_ok(stencil_window_close(&window, STENCIL_OK));
}

/* `later` may be NULL, or is a plan to move to in the middle of the run. */
static void solve(bool periodic, stencil_schedule schedule, const stencil_tiling *tiling, const stencil_request *later,
                  arrays *a) {
    stencil_grid *grid = NULL;
    stencil_solver *solver = NULL;
    stencil_model model;
    start(a);
    assert_ok(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {ROWS, COLUMNS}), &grid));
    stencil_field *p = make_part(grid, periodic, true, a->p);
    stencil_field *v = make_part(grid, periodic, false, a->v);
    describe(p, v, &model);
    assert_ok(stencil_solver_create(&model, 1, schedule, tiling, &solver));
    assert_ok(stencil_solver_finish(solver, STENCIL_OK, &solver));
    double slots[STEPS];
    for (int step = 0; step < STEPS; step++)
        slots[step] = step % SLOTS;
    assert_ok(stencil_series_read(STENCIL_DOUBLES(slots, STEPS), "slot", STENCIL_F64, &solver->series[0]));
    const double position[] = {SOURCE_ROW, SOURCE_COLUMN};
    assert_ok(stencil_solver_add_sources(solver, STENCIL_SOURCES(.count = 1, .positions = STENCIL_DOUBLES(position, 2),
                                                                 .samples = STEPS, .wavelets = STENCIL_NUMBER(0.5),
                                                                 .field = p)));
    assert_ok(stencil_solver_step(solver, 7));
    if (later)
        assert_ok(stencil_solver_replan(solver, later));
    assert_ok(stencil_solver_step(solver, STEPS - 7));
    read_part(solver, PRESSURE, 0, a->p);
    read_part(solver, FLOW, 0, a->v);
    for (int part = 0; part < 2; part++)
        read_part(solver, TOTALS, part, a->totals[part]);
    for (int slot = 0; slot < SLOTS; slot++)
        read_part(solver, PAST, slot, a->past[slot]);
    stencil_solver_release(solver);
    stencil_field_release(p);
    stencil_field_release(v);
    stencil_grid_release(grid);
}

/* A field at most one cell outside the grid. Axis 1 mirrors with `sign`, and decides the corners. */
static double outside(double field[ROWS][COLUMNS], int i, int j, bool periodic, double fixed, double sign) {
    int column = j < 0 ? 0 : j == COLUMNS ? COLUMNS - 1 : j;
    double value = periodic || (i >= 0 && i < ROWS) ? field[(i + ROWS) % ROWS][column] : fixed;
    return column == j ? value : sign * value;
}

static void solve_plainly(bool periodic, arrays *a) {
    start(a);
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < ROWS; i++)
            for (int j = 0; j < COLUMNS; j++)
                a->v[i][j] -= (outside(a->p, i + 1, j + 1, periodic, 1, 1) - a->p[i][j]) / 4;
        for (int i = 0; i < ROWS; i++)
            for (int j = 0; j < COLUMNS; j++) {
                a->past[step % SLOTS][i][j] = a->p[i][j];
                a->p[i][j] -= (a->v[i][j] - outside(a->v, i - 1, j - 1, periodic, 0, -1)) / 2;
                a->totals[0][i][j] += a->p[i][j] * a->p[i][j];
                a->totals[1][i][j] += a->v[i][j];
            }
        a->p[SOURCE_ROW][SOURCE_COLUMN] += 0.5;
    }
}

TEST(pointwise_equals_a_plain_loop) {
    static arrays ours;
    static arrays plain;
    for (int periodic = 0; periodic < 2; periodic++) {
        solve(periodic, STENCIL_POINTWISE, NULL, NULL, &ours);
        solve_plainly(periodic, &plain);
        assert_memory_equal(&ours, &plain, sizeof plain);
    }
}

TEST(wavefront_equals_a_plain_loop_however_it_is_tiled) {
    static arrays ours;
    static arrays plain;
    const stencil_tiling *tilings[] = {
        NULL,
        STENCIL_TILING(.steps = 1, .tiles = {3, 5}, .block = {1, 1}),
        STENCIL_TILING(.steps = 2, .tiles = {3, 4}, .block = {5, 7}),
        STENCIL_TILING(.steps = 3, .tiles = {2, 1}, .block = {4, 16}),
        STENCIL_TILING(.steps = 5, .tiles = {1, 3}, .block = {2, 9}),
    };
    for (int periodic = 0; periodic < 2; periodic++) {
        solve_plainly(periodic, &plain);
        for (size_t t = 0; t < sizeof tilings / sizeof(stencil_tiling *); t++) {
            solve(periodic, STENCIL_WAVEFRONT, tilings[t], NULL, &ours);
            assert_memory_equal(&ours, &plain, sizeof plain);
        }
    }
}

TEST(march_equals_a_plain_loop) {
    static arrays ours;
    static arrays plain;
    for (int periodic = 0; periodic < 2; periodic++) {
        solve_plainly(periodic, &plain);
        solve(periodic, STENCIL_MARCH, STENCIL_TILING(.steps = 3, .block = {5, 16}), NULL, &ours);
        assert_memory_equal(&ours, &plain, sizeof plain);
    }
}

TEST(a_change_of_plan_keeps_every_array) {
    static arrays ours;
    static arrays plain;
    solve_plainly(true, &plain);
    solve(true, STENCIL_WAVEFRONT, STENCIL_TILING(.steps = 3), &(stencil_request){STENCIL_MARCH, .block = {5, 1, 16}},
          &ours);
    assert_memory_equal(&ours, &plain, sizeof plain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pointwise_equals_a_plain_loop),
        cmocka_unit_test(wavefront_equals_a_plain_loop_however_it_is_tiled),
        cmocka_unit_test(march_equals_a_plain_loop),
        cmocka_unit_test(a_change_of_plan_keeps_every_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
