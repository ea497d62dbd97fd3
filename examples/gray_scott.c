/* Two chemicals react and diffuse, and three drops grow into a maze. It writes gray_scott.png. */
#include "example.h"

enum { STEPS = 10000, SIDE = 256, CELLS = SIDE * SIDE };

static const char code[] = "real r = u(0, 0) * v(0, 0) * v(0, 0);\n"
                           "u_next = u(0, 0) + dt * (0.16 * laplace(u) - r + feed * (1 - u(0, 0)));\n"
                           "v_next = v(0, 0) + dt * (0.08 * laplace(v) + r - (feed + kill) * v(0, 0));\n";

int main(void) {
    float *values = allocate(CELLS, sizeof *values);
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            if (hypot(i - 70, j - 80) < 8 || hypot(i - 110, j - 180) < 8 || hypot(i - 190, j - 120) < 8)
                values[i * SIDE + j] = 0.25F;

    stencil_grid *grid = NULL;
    stencil_field *u = NULL, *v = NULL;
    const stencil_boundary *periodic = STENCIL_BOUNDARY(.kind = STENCIL_PERIODIC);
    check(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {SIDE, SIDE}), &grid));
    check(stencil_field_create(grid, STENCIL_FIELD(.boundary = periodic), &u));
    check(stencil_field_create(grid, STENCIL_FIELD(.boundary = periodic, .values = STENCIL_FLOATS(values, CELLS)), &v));
    const stencil_named_field *fields = STENCIL_FIELDS({"u", u}, {"v", v});
    const stencil_parameter *rates = STENCIL_PARAMETERS({"feed", 0.037}, {"kill", 0.06});
    check(stencil_field_map(u, STENCIL_FORMULA(.expression = "1 - 2 * v", .fields = fields)));

    stencil_solver *rule = NULL;
    check(stencil_rule_create(STENCIL_RULE(.code = code, .fields = fields, .parameters = rates, .dt = 1), &rule));
    check(stencil_solver_step(rule, STEPS));

    /* The reaction only turns u into v, so a settled pattern loses as much as it is fed. */
    double low = 0, high = 0, fed = 0, removed = 0;
    check(stencil_formula_reduce(STENCIL_FORMULA(.expression = "feed * (1 - u)", .fields = fields, .parameters = rates),
                                 &fed));
    check(stencil_formula_reduce(
        STENCIL_FORMULA(.expression = "(feed + kill) * v", .fields = fields, .parameters = rates), &removed));
    check(stencil_field_reduce(v, STENCIL_MIN, &low));
    check(stencil_field_reduce(v, STENCIL_MAX, &high));
    printf("after %d steps: v from %.3f to %.3f, fed %.1f, removed %.1f\n", STEPS, low, high, fed, removed);

    write_picture("gray_scott.png", v, STENCIL_RENDER(.width = 512, .height = 512));

    stencil_solver_release(rule);
    stencil_field_release(u);
    stencil_field_release(v);
    stencil_grid_release(grid);
    free(values);
    return 0;
}
