/* Tapes from C. A mode of a ring shrinks by the same factor in each step, so its derivatives are known. */
#include "check.h"

enum { CELLS = 16, STEPS = 40 };

static const double diffusivity = 0.2, dt = 0.5;

typedef struct {
    stencil_field *u;
    stencil_solver *heat;
    double mode[CELLS];
} ring;

static double eigenvalue(void) { return 2 * cos(2 * M_PI / CELLS) - 2; }

static double factor(double k) { return 1 + k * dt * eigenvalue(); }

/* Of a cell's last value over its first, by the diffusivity. */
static double slope(double k) { return STEPS * pow(factor(k), STEPS - 1) * dt * eigenvalue(); }

static void make_ring(ring *r) {
    for (int cell = 0; cell < CELLS; cell++)
        r->mode[cell] = cos(2 * M_PI * cell / CELLS);
    r->u = make_field(STENCIL_GRID(.ndim = 1, .shape = {CELLS}),
                      STENCIL_FIELD(.dtype = STENCIL_F64, .values = STENCIL_DOUBLES(r->mode, CELLS),
                                    .boundary = STENCIL_BOUNDARY(.kind = STENCIL_PERIODIC)));
    assert_ok(stencil_heat_create(r->u, STENCIL_HEAT(.diffusivity = diffusivity, .dt = dt), &r->heat));
}

static void release_ring(const ring *r) {
    stencil_solver_release(r->heat);
    stencil_field_release(r->u);
}

static void check_derivatives(stencil_tape *tape, const double *mode, double k) {
    double by_k = 0, cells[CELLS];
    const stencil_quantity *seed = STENCIL_QUANTITY(.name = "u", .values = STENCIL_DOUBLES(mode, CELLS));
    const stencil_quantity *change = STENCIL_QUANTITY(.name = "diffusivity", .values = STENCIL_NUMBER(1));
    const stencil_quantity *wanted[] = {
        STENCIL_QUANTITY(.name = "u", .dtype = STENCIL_F64, .data = cells, .bytes = sizeof cells),
        STENCIL_QUANTITY(.name = "diffusivity", .dtype = STENCIL_F64, .data = &by_k, .bytes = sizeof by_k)};
    assert_ok(stencil_tape_gradient(
        tape, STENCIL_DERIVATIVE(.given_count = 1, .given = &seed, .wanted_count = 2, .wanted = wanted)));
    assert_near(by_k, slope(k) * CELLS / 2, 1e-12);
    assert_near(cells[3], pow(factor(k), STEPS) * mode[3], 1e-14);
    assert_ok(stencil_tape_tangent(
        tape, STENCIL_DERIVATIVE(.given_count = 1, .given = &change, .wanted_count = 1, .wanted = wanted)));
    assert_near(cells[3], slope(k) * mode[3], 1e-13);
    assert_ok(stencil_tape_read(tape, wanted[0]));
    assert_near(cells[3], pow(factor(k), STEPS) * mode[3], 1e-14);
}

TEST(a_tape_outlives_its_solvers_handle) {
    ring r;
    stencil_tape *tape = NULL;
    stencil_tape_info info = {.size = sizeof info};
    make_ring(&r);
    assert_ok(stencil_tape_record(r.heat, STENCIL_TAPE(.steps = STEPS), &tape));
    release_ring(&r);
    check_derivatives(tape, r.mode, diffusivity);
    assert_ok(stencil_tape_get_info(tape, &info));
    assert_true(info.steps == STEPS && info.forward_steps == STEPS && info.memory > 0);
    stencil_tape_release(tape);
}

TEST(a_detached_tape_has_inputs_of_its_own) {
    ring r;
    stencil_tape *tape = NULL;
    const stencil_quantity *input = STENCIL_QUANTITY(.name = "diffusivity", .values = STENCIL_NUMBER(0.3));
    make_ring(&r);
    assert_refused(stencil_tape_record(r.heat, STENCIL_TAPE(.steps = STEPS, .input_count = 1, .inputs = &input), &tape),
                   "only a detached tape");
    assert_ok(stencil_tape_record(
        r.heat, STENCIL_TAPE(.steps = STEPS, .detached = 1, .input_count = 1, .inputs = &input), &tape));
    assert_ok(stencil_solver_step(r.heat, 1));
    assert_near(reduce(r.u, STENCIL_MAX), factor(diffusivity), 1e-15);
    check_derivatives(tape, r.mode, 0.3);
    stencil_tape_release(tape);
    release_ring(&r);
}

TEST(a_bad_quantity_is_refused_and_nothing_is_written) {
    ring r;
    stencil_tape *tape = NULL;
    double cells[CELLS] = {7};
    const stencil_quantity *bad[] = {
        NULL, STENCIL_QUANTITY(.name = "u", .sources = 1),
        STENCIL_QUANTITY(.sources = 5, .dtype = STENCIL_F64, .data = cells, .bytes = sizeof cells),
        STENCIL_QUANTITY(.name = "u", .dtype = STENCIL_F64, .data = cells, .bytes = sizeof cells - 8)};
    const char *const words[] = {"NULL", "needs one of", "not among", "bytes"};
    make_ring(&r);
    assert_refused(stencil_tape_record(r.heat, STENCIL_TAPE(.steps = -1), &tape), "-1");
    assert_ok(stencil_tape_record(r.heat, STENCIL_TAPE(.steps = 2), &tape));
    for (int n = 0; n < 4; n++)
        assert_refused(stencil_tape_gradient(tape, STENCIL_DERIVATIVE(.wanted_count = 1, .wanted = bad + n)), words[n]);
    assert_refused(stencil_tape_gradient(tape, STENCIL_DERIVATIVE(.given_count = 1)), "NULL");
    assert_near(cells[0], 7, 0);
    stencil_tape_release(tape);
    release_ring(&r);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_tape_outlives_its_solvers_handle),
                                       cmocka_unit_test(a_detached_tape_has_inputs_of_its_own),
                                       cmocka_unit_test(a_bad_quantity_is_refused_and_nothing_is_written)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
