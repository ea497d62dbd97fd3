/* Grids on several devices, from C. The Python tests compare their results. */
#include "check.h"

static stencil_grid *make_grid(const stencil_split *split) {
    stencil_context *context = NULL;
    stencil_grid *grid = NULL;
    assert_ok(stencil_context_create(STENCIL_CONTEXT(.device_count = 3, .devices = (int64_t[]){0, 0, 0}), &context));
    assert_ok(stencil_grid_create_split(context, STENCIL_GRID(.ndim = 2, .shape = {6, 30}), split, NULL, &grid));
    stencil_context_release(context);
    return grid;
}

static uint64_t memory_in_use(void) {
    stencil_device_info info = {.size = sizeof info};
    assert_ok(stencil_device_get_info(0, &info));
    return info.memory_in_use;
}

static int keep_first_cell(void *user, const stencil_snapshot *snapshot) {
    *(float *)user = *(const float *)snapshot->values;
    return 1;
}

TEST(handles_own_all_their_parts_and_go_in_any_order) {
    stencil_grid *grid = make_grid(STENCIL_SPLIT(.share_count = 3, .shares = (double[]){1, 2, 3}));
    stencil_field *u = NULL;
    stencil_solver *rule = NULL;
    stencil_formula *search = NULL;
    stencil_receivers *line = NULL;
    float first = 0;
    float traces[5];
    double found = 0;
    int64_t cells[6][2];
    assert_ok(stencil_field_create(grid, NULL, &u));
    stencil_grid_release(grid);
    assert_refused(stencil_heat_create(u, STENCIL_HEAT(.diffusivity = 1, .dt = 9), &rule), "unstable");
    assert_ok(
        stencil_rule_create(STENCIL_RULE(.code = "u_next = u(0, 1) + 1;", .fields = STENCIL_FIELDS({"u", u})), &rule));
    assert_ok(
        stencil_where_create(STENCIL_FORMULA(.expression = "u == 1", .fields = STENCIL_FIELDS({"u", u})), &search));
    assert_ok(stencil_solver_add_receivers(
        rule, STENCIL_RECEIVERS(.count = 1, .positions = STENCIL_DOUBLES(((double[]){2, 27}), 2)), &line));
    stencil_field_release(u);
    assert_ok(stencil_solver_record(rule, STENCIL_SNAPSHOTS(.steps = 5), keep_first_cell, &first));
    stencil_solver_release(rule);
    assert_ok(stencil_formula_run(search, &found));
    assert_ok(stencil_where_read(search, &cells[0][0], sizeof cells));
    stencil_formula_release(search);
    assert_ok(stencil_receivers_read(line, STENCIL_F32, traces, sizeof traces));
    stencil_receivers_release(line);
    assert_true(first == 5 && found == 6 && cells[5][0] == 5 && cells[5][1] == 29);
    assert_memory_equal(traces, ((float[]){0, 1, 2, 3, 3}), sizeof traces);
    assert_int_equal(memory_in_use(), 0);
}

TEST(a_strided_read_gathers_the_parts) {
    stencil_grid *grid = make_grid(STENCIL_SPLIT(.parts = {3, 1}));
    stencil_field *u = NULL;
    double turned[30][6];
    assert_ok(stencil_field_create(grid, NULL, &u));
    assert_ok(stencil_field_map(u, STENCIL_FORMULA(.expression = "100 * coord(0) + coord(1)")));
    assert_ok(stencil_field_read_strided(u, NULL, STENCIL_F64, turned, (int64_t[]){sizeof(double), sizeof turned[0]}));
    for (int i = 0; i < 6; i++)
        for (int k = 0; k < 30; k++)
            assert_near(turned[k][i], 100 * i + k, 0);
    assert_refused(stencil_field_reduce(u, STENCIL_SUM, NULL), "result is NULL");
    stencil_field_release(u);
    stencil_grid_release(grid);
}

static stencil_status lose_contact(void *user, double *values, int64_t count) {
    (void)user;
    values[count - 1] = 0;
    stencil_set_last_error("no contact");
    return STENCIL_TRANSPORT_FAILED;
}

static stencil_status no_broadcast(void *user, void *data, uint64_t bytes, int64_t root) {
    fail_msg("a broadcast of %p, %p, %d, %d came after the failure", user, data, (int)bytes, (int)root);
    return STENCIL_OK;
}

static stencil_status no_shift(void *user, const void *sent, uint64_t sent_bytes, int64_t to, void *received,
                               uint64_t received_bytes, int64_t from) {
    return no_broadcast(user, sent ? received : NULL, sent_bytes + received_bytes, to + from);
}

static void count_release(void *user) { ++*(int *)user; }

TEST(a_transport_that_fails_is_released_once) {
    int releases = 0;
    stencil_grid *grid = NULL;
    stencil_transport transport = {sizeof transport, 0, 2, 0, &releases, lose_contact, no_broadcast, no_shift,
                                   count_release};
    const stencil_grid_options *cells = STENCIL_GRID(.ndim = 1, .shape = {9});
    assert_fails(stencil_grid_create_split(NULL, cells, NULL, &transport, &grid), STENCIL_TRANSPORT_FAILED,
                 "no contact");
    transport.rank = 2;
    assert_refused(stencil_grid_create_split(NULL, cells, NULL, &transport, &grid), "a rank among its ranks");
    assert_int_equal(releases, 2);
    assert_null(grid);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(handles_own_all_their_parts_and_go_in_any_order),
        cmocka_unit_test(a_strided_read_gathers_the_parts),
        cmocka_unit_test(a_transport_that_fails_is_released_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
