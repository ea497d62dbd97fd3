/* The user's own stencils and formulas, from C. */
#include <stdlib.h>

#include "check.h"

enum { ROWS = 3, COLUMNS = 4, CELLS = ROWS * COLUMNS };

/* u is each cell's number in C order, and v is zero. Both are periodic. */
typedef struct {
    stencil_field *u, *v;
} pair;

static pair make_pair(void) {
    pair p = {0};
    stencil_grid *grid = NULL;
    const stencil_field_options *options =
        STENCIL_FIELD(.dtype = STENCIL_F64, .boundary = STENCIL_BOUNDARY(.kind = STENCIL_PERIODIC));
    assert_ok(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {ROWS, COLUMNS}), &grid));
    assert_ok(stencil_field_create(grid, options, &p.u));
    assert_ok(stencil_field_create(grid, options, &p.v));
    stencil_grid_release(grid);
    assert_ok(stencil_field_map(p.u, STENCIL_FORMULA(.expression = "4 * coord(0) + coord(1)")));
    return p;
}

static void release_pair(pair p) {
    stencil_field_release(p.u);
    stencil_field_release(p.v);
}

TEST(a_rule_runs_its_stages_with_the_parameters_of_the_moment) {
    pair p = make_pair();
    stencil_solver *rule = NULL;
    double v[CELLS];
    assert_ok(stencil_rule_create(
        STENCIL_RULE(.stages = STENCIL_STAGES("u_next = u(0, 1);", "v_next = v_prev + twice(gain) * u(1, 0);"),
                     .preamble = "real twice(real x) { return 2 * x; }",
                     .fields = STENCIL_FIELDS({"u", p.u}, {"v", p.v}), .parameters = STENCIL_PARAMETERS({"gain", 1}),
                     .previous = STENCIL_ARRAYS({"v", STENCIL_ARRAY(.value = 100)})),
        &rule));
    assert_ok(stencil_solver_set(rule, "gain", STENCIL_ARRAY(.value = 3)));
    assert_refused(stencil_solver_set(rule, "loss", STENCIL_ARRAY(.value = 3)), "loss");
    assert_ok(stencil_solver_step(rule, 1));
    assert_ok(stencil_field_read(p.v, NULL, STENCIL_F64, v, sizeof v));
    for (int cell = 0; cell < CELLS; cell++) {
        int diagonal = (cell / COLUMNS + 1) % ROWS * COLUMNS + (cell + 1) % COLUMNS;
        assert_near(v[cell], 100 + 6 * diagonal, 0);
    }
    release_pair(p);
    assert_ok(stencil_solver_step(rule, 1));
    stencil_solver_release(rule);
}

TEST(a_search_lists_its_cells_in_c_order) {
    pair p = make_pair();
    stencil_formula *search = NULL;
    int64_t cells[3][2];
    double count = 0;
    assert_ok(
        stencil_where_create(STENCIL_FORMULA(.expression = "fmod(u, n) == 1", .fields = STENCIL_FIELDS({"u", p.u}),
                                             .parameters = STENCIL_PARAMETERS({"n", 2})),
                             &search));
    release_pair(p);
    assert_refused(stencil_where_read(search, cells[0], sizeof cells), "has been run");
    assert_ok(stencil_formula_set(search, STENCIL_PARAMETERS({"n", 5})));
    assert_ok(stencil_formula_run(search, &count));
    assert_near(count, 3, 0);
    assert_refused(stencil_where_read(search, cells[0], 8), "take 48 bytes");
    assert_ok(stencil_where_read(search, cells[0], sizeof cells));
    assert_memory_equal(cells, ((int64_t[]){0, 1, 1, 2, 2, 3}), sizeof cells);
    stencil_formula_release(search);
}

TEST(a_reduction_takes_its_own_combination_and_needs_no_identity) {
    pair p = make_pair();
    double factorial = 0;
    assert_ok(stencil_formula_reduce(
        STENCIL_FORMULA(.expression = "u + 1", .fields = STENCIL_FIELDS({"u", p.u}), .combine = "x * y"), &factorial));
    assert_near(factorial, tgamma(CELLS + 1), 0.5);
    release_pair(p);
}

TEST(heat_runs_until_it_has_spread_evenly) {
    pair p = make_pair();
    stencil_solver *heat = NULL;
    stencil_convergence result = {.size = sizeof result};
    assert_ok(stencil_heat_create(p.u, STENCIL_HEAT(.diffusivity = 1), &heat));
    assert_refused(stencil_solver_run_until(heat, STENCIL_UNTIL(.tolerance = 1), &result), "must be positive");
    assert_ok(stencil_solver_run_until(heat, STENCIL_UNTIL(.tolerance = 1e-9, .max_steps = 1000, .every = 7), &result));
    assert_true(result.converged && result.steps % 7 == 0 && result.value < 1e-9);
    assert_near(reduce(p.u, STENCIL_MAX), 5.5, 1e-8);
    stencil_solver_release(heat);
    release_pair(p);
}

TEST(a_build_and_an_export_outlive_their_solver) {
    pair p = make_pair();
    stencil_solver *rule = NULL;
    stencil_build *build = NULL;
    stencil_export *exported = NULL;
    stencil_build_info info = {.size = sizeof info};
    stencil_kernel_info kernel = {.size = sizeof kernel};
    stencil_export_array array = {.size = sizeof array};
    assert_ok(stencil_rule_create(STENCIL_RULE(.code = "u_next = -u;", .fields = STENCIL_FIELDS({"u", p.u})), &rule));
    assert_ok(stencil_solver_get_build(rule, &build));
    assert_ok(stencil_solver_export(rule, STENCIL_CUDA, &exported));
    stencil_solver_release(rule);
    release_pair(p);

    assert_ok(stencil_build_get_info(build, &info));
    assert_non_null(strstr(info.source, "u_next = -u;"));
    assert_ok(stencil_build_get_kernel(build, 0, &kernel));
    assert_true(kernel.largest_group >= kernel.group[0]);
    assert_refused(stencil_build_get_kernel(build, info.kernel_count, &kernel), "no kernel");
    stencil_build_release(build);

    assert_ok(stencil_export_get_array(exported, 0, &array));
    double *cells = calloc((size_t)array.count, sizeof *cells);
    assert_ok(stencil_export_read(exported, 0, cells, (uint64_t)array.count * sizeof *cells));
    assert_near(cells[array.offset + 2 * array.pitch[0] + array.pitch[1]], 9, 0);
    free(cells);
    stencil_export_release(exported);
}

/* Under AddressSanitizer this shows that the reader stays within text that ends anywhere. */
TEST(code_that_is_cut_short_anywhere_is_refused) {
    static const char text[] =
        "#define A(f) \\\n f(1, -1) /* a */\n#if 1\nconst real w[] = {1e-3, 0x1p+2, 4 / 2};\n"
        "#endif\nenum { B, C = 1 << 2 };\nreal g(real x) { return x < 1 ? pow(x, 2) : -x; } // b";
    pair p = make_pair();
    stencil_solver *rule = NULL;
    for (size_t length = 0; length < sizeof text; length++) {
        char *cut = strndup(text, length);
        /* The last stage keeps each of these from reaching the compiler. */
        assert_refused(stencil_rule_create(STENCIL_RULE(.stages = STENCIL_STAGES("u_next = 1;", "u(0);"),
                                                        .preamble = cut, .fields = STENCIL_FIELDS({"u", p.u})),
                                           &rule),
                       "line ");
        assert_refused(stencil_rule_create(STENCIL_RULE(.code = cut, .fields = STENCIL_FIELDS({"u", p.u})), &rule),
                       "the code");
        free(cut);
    }
    assert_null(rule);
    release_pair(p);
}

TEST(missing_arguments_are_refused) {
    pair p = make_pair();
    stencil_solver *rule = NULL;
    double result = 0;
    assert_refused(stencil_rule_create(NULL, &rule), "options");
    assert_refused(stencil_rule_create(STENCIL_RULE(.code = "u_next = 1;"), &rule), "no fields");
    assert_refused(stencil_rule_create(STENCIL_RULE(.fields = STENCIL_FIELDS({"u", p.u})), &rule), "its code");
    assert_refused(stencil_rule_create(STENCIL_RULE(.code = "", .fields = STENCIL_FIELDS({"u", NULL})), &rule), "NULL");
    assert_refused(stencil_formula_reduce(NULL, &result), "expression is NULL");
    assert_refused(stencil_field_map(p.u, STENCIL_FORMULA(.expression = "1", .combine = "x")), "only a reduction");
    release_pair(p);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_runs_its_stages_with_the_parameters_of_the_moment),
        cmocka_unit_test(a_search_lists_its_cells_in_c_order),
        cmocka_unit_test(a_reduction_takes_its_own_combination_and_needs_no_identity),
        cmocka_unit_test(heat_runs_until_it_has_spread_evenly),
        cmocka_unit_test(a_build_and_an_export_outlive_their_solver),
        cmocka_unit_test(code_that_is_cut_short_anywhere_is_refused),
        cmocka_unit_test(missing_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
