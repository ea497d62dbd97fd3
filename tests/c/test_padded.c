/* Padded copies of fields, against the definitions of the boundaries. */
#include "base/error.h"
#include "check.h"
#include "field/padded.h"

enum { PLANES = 6, ROWS = 4, COLUMNS = 19, CELLS = PLANES * ROWS * COLUMNS, WALL = 3 };
static const int64_t shape[3] = {PLANES, ROWS, COLUMNS};

typedef struct {
    stencil_dtype dtype;
    stencil_boundary_kind kinds[3];
    int reach[3];
    int64_t parts[3];
} problem;

/* Those of int32 are too large for float32. */
static double cell_value(const problem *p, const int64_t at[3]) {
    return (p->dtype == STENCIL_I32 ? 2e9 : 1) + (double)((at[0] * 37 + at[1] * 11 + at[2] * 5) % 251);
}

/* A fixed side varies along the last of its own axes. Beyond that one's ends it continues, or wraps. */
static double fixed_value(const problem *p, int axis, const int64_t at[3]) {
    int along = axis == 2 ? 1 : 2;
    int64_t column = p->kinds[along] == STENCIL_PERIODIC ? stencil_wrap(at[along], shape[along])
                                                         : stencil_clamp(at[along], 0, shape[along] - 1);
    return (p->dtype == STENCIL_I32 ? -2e9 : p->dtype == STENCIL_F16 ? 1e6 : 50) + (double)(column + 20L * axis);
}

/* The later axis decides a corner, so the axes are undone from the last. */
static double expected(const problem *p, const int64_t cell[3]) {
    int64_t at[3] = {cell[0], cell[1], cell[2]};
    double factor = 1;
    double offset = 0;
    for (int axis = 2; axis >= 0; axis--) {
        int64_t last = shape[axis] - 1;
        stencil_boundary_kind kind = p->kinds[axis];
        if (kind == STENCIL_FREE_SURFACE && (at[axis] == 0 || at[axis] == last))
            return offset;
        if (at[axis] >= 0 && at[axis] <= last)
            continue;
        if (kind == STENCIL_FIXED || kind == STENCIL_ABSORBING)
            return offset + (kind == STENCIL_FIXED ? factor * fixed_value(p, axis, at) : 0);
        int64_t inset = kind == STENCIL_FREE_SURFACE;
        int64_t mirrored = (at[axis] < 0 ? inset - 1 : 2 * last + 1 - inset) - at[axis];
        at[axis] = kind == STENCIL_PERIODIC ? stencil_wrap(at[axis], shape[axis]) : mirrored;
        offset += kind == STENCIL_DIRICHLET ? factor * 2 * WALL : 0;
        factor *= kind == STENCIL_DIRICHLET || kind == STENCIL_FREE_SURFACE ? -1 : 1;
    }
    return offset + factor * cell_value(p, at);
}

static stencil_grid *make_grid(const int64_t parts[3]) {
    stencil_context *context = NULL;
    stencil_grid *grid = NULL;
    int64_t count = parts[0] * parts[1] * parts[2];
    assert_ok(stencil_context_create(STENCIL_CONTEXT(.device_count = count, .devices = (int64_t[8]){0}), &context));
    assert_ok(stencil_grid_create_split(context, STENCIL_GRID(.ndim = 3, .shape = {PLANES, ROWS, COLUMNS}),
                                        STENCIL_SPLIT(.parts = {parts[0], parts[1], parts[2]}), NULL, &grid));
    stencil_context_release(context);
    return grid;
}

static stencil_field *make_problem(const problem *p) {
    double values[CELLS];
    double fixed[3][COLUMNS];
    stencil_array arrays[3];
    stencil_boundary sides[3];
    stencil_field_options options = *STENCIL_FIELD(.dtype = p->dtype, .values = STENCIL_DOUBLES(values, CELLS));
    for (int64_t n = 0; n < CELLS; n++)
        values[n] = cell_value(p, (int64_t[]){n / COLUMNS / ROWS, n / COLUMNS % ROWS, n % COLUMNS});
    for (int axis = 0; axis < 3; axis++) {
        const int64_t *length = &shape[axis == 2 ? 1 : 2];
        for (int64_t n = 0; n < *length; n++)
            fixed[axis][n] = fixed_value(p, axis, (int64_t[]){n, n, n});
        arrays[axis] = *STENCIL_DOUBLES(fixed[axis], *length);
        arrays[axis].ndim = 1;
        arrays[axis].shape = length;
        sides[axis] = *STENCIL_BOUNDARY(.kind = p->kinds[axis], .value = p->kinds[axis] == STENCIL_DIRICHLET ? WALL : 0,
                                        .value_array = p->kinds[axis] == STENCIL_FIXED ? &arrays[axis] : NULL,
                                        .a = p->kinds[axis] == STENCIL_ROBIN);
        options.sides[axis][0] = options.sides[axis][1] = &sides[axis];
    }
    stencil_grid *grid = make_grid(p->parts);
    stencil_field *field = NULL;
    assert_ok(stencil_field_create(grid, &options, &field));
    stencil_grid_release(grid);
    return field;
}

static stencil_status compare(const problem *p, const stencil_grid *grid, const stencil_padded *padded) {
    stencil_cells box = padded->interior;
    stencil_window window;
    for (int axis = 0; axis < 3; axis++) {
        box.begin[axis] -= p->reach[axis];
        box.end[axis] += p->reach[axis];
    }
    STENCIL_TRY(stencil_window_open(&padded->store, 3, box, STENCIL_READ, &window));
    stencil_status status = STENCIL_OK;
    for (int64_t at[3] = {0}, n = 0; status == STENCIL_OK && stencil_view_next(&window.view, at, n); n = 1) {
        int64_t cell[3];
        for (int axis = 0; axis < 3; axis++)
            cell[axis] = grid->start[axis] + at[axis] - p->reach[axis];
        if (stencil_view_get(&window.view, at) != expected(p, cell))
            status = stencil_fail(STENCIL_INVALID, "%s holds %.10g, not %.10g", stencil_phrase_tuple(3, cell).text,
                                  stencil_view_get(&window.view, at), expected(p, cell));
    }
    return stencil_window_close(&window, status);
}

/* The second filling needs a larger buffer, and the third keeps it. */
static stencil_status pad_part(stencil_call *call) {
    const stencil_field *field = call->handle;
    const problem *p = call->options;
    stencil_padded padded = {0};
    stencil_status status = stencil_padded_fill(&padded, field, (int[]){0, 0, 0});
    for (int again = 0; again < 2 && status == STENCIL_OK; again++) {
        status = stencil_padded_fill(&padded, field, p->reach);
        status = status == STENCIL_OK ? compare(p, field->grid, &padded) : status;
    }
    stencil_padded_release(&padded);
    return status;
}

static stencil_status pad(problem p) {
    stencil_field *field = make_problem(&p);
    stencil_status status = stencil_team_run(field->grid->team, (stencil_call){"pad", pad_part, .handle = field, &p});
    stencil_field_release(field);
    return status;
}

/* Each kind comes on each axis, in one part and with every axis cut. */
static void check_in_turn(stencil_dtype dtype, const stencil_boundary_kind *kinds, int count) {
    for (int first = 0; first < count; first++)
        for (int64_t parts = 1; parts <= 2; parts++)
            assert_ok(pad((problem){dtype,
                                    {kinds[first], kinds[(first + 1) % count], kinds[(first + 2) % count]},
                                    {2, 1, 3},
                                    {parts, parts, parts}}));
}

TEST(reals_continue_through_every_kind_of_side) {
    const stencil_boundary_kind kinds[] = {STENCIL_FIXED,   STENCIL_PERIODIC,     STENCIL_DIRICHLET,
                                           STENCIL_NEUMANN, STENCIL_FREE_SURFACE, STENCIL_ABSORBING};
    check_in_turn(STENCIL_F32, kinds, 6);
}

TEST(integers_continue_exactly) {
    const stencil_boundary_kind kinds[] = {STENCIL_FIXED, STENCIL_PERIODIC, STENCIL_NEUMANN, STENCIL_FIXED};
    check_in_turn(STENCIL_I32, kinds, 4);
    check_in_turn(STENCIL_U8, kinds, 3);
}

TEST(a_side_may_be_far_beyond_the_scale_of_float16) {
    assert_ok(pad((problem){STENCIL_F16, {STENCIL_FIXED, STENCIL_NEUMANN, STENCIL_FIXED}, {1, 0, 2}, {2, 1, 1}}));
}

TEST(a_periodic_axis_may_be_shorter_than_the_reach) {
    problem p = {STENCIL_F32, {STENCIL_PERIODIC, STENCIL_PERIODIC, STENCIL_FIXED}, {8, 7, 0}, {1, 1, 1}};
    assert_ok(pad(p));
    p.dtype = STENCIL_I32;
    assert_ok(pad(p));
}

TEST(a_reach_that_a_side_or_a_part_cannot_serve_is_refused) {
    assert_refused(pad((problem){STENCIL_U8, {STENCIL_NEUMANN}, {7, 0, 0}, {1, 1, 1}}), "mirrors 7 cells");
    assert_refused(pad((problem){STENCIL_F32, {STENCIL_ROBIN}, {2, 0, 0}, {1, 1, 1}}), "needs radius 1");
    assert_refused(pad((problem){STENCIL_F32, {STENCIL_FIXED}, {4, 0, 0}, {2, 1, 1}}), "has only 3 along axis 0");
    assert_ok(pad((problem){STENCIL_F32, {STENCIL_ROBIN}, {0, 0, 2}, {1, 1, 1}}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reals_continue_through_every_kind_of_side),
        cmocka_unit_test(integers_continue_exactly),
        cmocka_unit_test(a_side_may_be_far_beyond_the_scale_of_float16),
        cmocka_unit_test(a_periodic_axis_may_be_shorter_than_the_reach),
        cmocka_unit_test(a_reach_that_a_side_or_a_part_cannot_serve_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
