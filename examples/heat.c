/* Heat spreads through a plate for 500 steps. It writes heat.png.
 *
 *     heat         CSC's test problem: a cold disc in a warm plate, between walls of four temperatures
 *     heat GRID    an insulated plate, from a text file with a line of temperatures for each row
 */
#include "example.h"

enum { STEPS = 500, CELLS = 2000, PIXELS = 800 };

static double *make_disc(void) {
    double *start = allocate((int64_t)CELLS * CELLS, sizeof *start);
    for (int i = 0; i < CELLS; i++)
        for (int j = 0; j < CELLS; j++)
            start[i * CELLS + j] = hypot(i - 998, j - 998) < CELLS / 6.0 ? 5 : 65;
    return start;
}

int main(int argc, char **argv) {
    if (argc > 2 || (argc == 2 && argv[1][0] == '-'))
        FAIL("usage: heat [GRID]");
    stencil_table *table = NULL;
    double *disc = argc == 2 ? NULL : make_disc();
    stencil_table_info plate = {.size = sizeof plate, .rows = CELLS, .columns = CELLS, .values = disc};
    if (argc == 2) {
        check(stencil_table_open(argv[1], &table));
        check(stencil_table_get_info(table, &plate));
    }
    long long rows = plate.rows, columns = plate.columns, cells = rows * columns;

    const stencil_field_options *insulated =
        STENCIL_FIELD(.dtype = STENCIL_F64, .values = STENCIL_DOUBLES(plate.values, cells),
                      .boundary = STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN));
    const stencil_field_options *walled =
        STENCIL_FIELD(.dtype = STENCIL_F64, .values = STENCIL_DOUBLES(plate.values, cells),
                      .sides = {{STENCIL_BOUNDARY(.value = 85), STENCIL_BOUNDARY(.value = 5)},
                                {STENCIL_BOUNDARY(.value = 20), STENCIL_BOUNDARY(.value = 70)}});
    stencil_grid *grid = NULL;
    stencil_field *u = NULL;
    stencil_solver *heat = NULL;
    check(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {rows, columns}, .spacing = {0.01, 0.01}), &grid));
    check(stencil_field_create(grid, argc == 2 ? insulated : walled, &u));
    check(stencil_heat_create(u, STENCIL_HEAT(.diffusivity = 0.5, .dt = 5e-5), &heat));

    check(stencil_solver_step(heat, 1)); /* The driver finishes compiling in the first step. */
    double began = seconds();
    check(stencil_solver_step(heat, STEPS - 1));
    printf("heat on %lld x %lld in float64: %.2f billion cell updates a second\n", rows, columns,
           (double)cells * (STEPS - 1) / (seconds() - began) / 1e9);

    double mean = 0, low = 0, high = 0;
    check(stencil_field_reduce(u, STENCIL_MEAN, &mean));
    check(stencil_field_reduce(u, STENCIL_MIN, &low));
    check(stencil_field_reduce(u, STENCIL_MAX, &high));
    printf("after %d steps: mean %.6f, from %.6f to %.6f\n", STEPS, mean, low, high);
    double zoom = PIXELS / (double)(rows > columns ? rows : columns);
    write_picture("heat.png", u,
                  STENCIL_RENDER(.width = ceil(zoom * (double)columns), .height = ceil(zoom * (double)rows),
                                 .orientation = STENCIL_ORIENT_MATRIX));

    stencil_solver_release(heat);
    stencil_field_release(u);
    stencil_grid_release(grid);
    stencil_table_release(table);
    free(disc);
    return 0;
}
