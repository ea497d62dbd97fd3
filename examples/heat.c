/* Heat spreads through a plate for 500 steps. It writes heat.png.
 *
 *     heat         CSC's test problem: a cold disc in a warm plate, between walls of four temperatures
 *     heat GRID    an insulated plate, from a text file: "# rows columns", then a line of temperatures for each row
 */
#include <errno.h>
#include <string.h>

#include "example.h"

enum { STEPS = 500, CELLS = 2000, MOST_CELLS = 30000 };

static double *make_disc(void) {
    double *start = allocate((int64_t)CELLS * CELLS, sizeof *start);
    for (int i = 0; i < CELLS; i++)
        for (int j = 0; j < CELLS; j++)
            start[i * CELLS + j] = hypot(i - 998, j - 998) < CELLS / 6.0 ? 5 : 65;
    return start;
}

static double *read_grid(const char *path, int *rows, int *columns) {
    char word[64], *end = NULL;
    FILE *file = fopen(path, "r");
    if (!file)
        FAIL("cannot read %s: %s", path, strerror(errno));
    /* Editors on Windows may put a byte order mark first. */
    if (fscanf(file, "%3[\xEF\xBB\xBF]", word) == EOF || fscanf(file, " # %6d %6d", rows, columns) != 2 || *rows < 1 ||
        *rows > MOST_CELLS || *columns < 1 || *columns > MOST_CELLS)
        FAIL("%s must start with \"# rows columns\" in plain text, each from 1 to %d", path, MOST_CELLS);
    double *start = allocate((int64_t)*rows * *columns, sizeof *start);
    for (int i = 0; i < *rows * *columns; i++) {
        if (fscanf(file, "%63s%*[ \t\r]", word) != 1)
            FAIL("%s holds fewer values than %d x %d", path, *rows, *columns);
        start[i] = strtod(word, &end);
        if (*end || !isfinite(start[i]))
            FAIL("%s: \"%s\" in row %d is not a number such as 1.5", path, word, i / *columns + 1);
        int next = ungetc(getc(file), file);
        if ((next == '\n' || next == EOF) != ((i + 1) % *columns == 0))
            FAIL("%s says %d x %d values, but row %d has another length", path, *rows, *columns, i / *columns + 1);
    }
    if (fscanf(file, "%63s", word) == 1)
        FAIL("%s goes on after its %d x %d values, with \"%s\"", path, *rows, *columns, word);
    fclose(file);
    return start;
}

int main(int argc, char **argv) {
    if (argc > 2 || (argc == 2 && argv[1][0] == '-'))
        FAIL("usage: heat [GRID]");
    int rows = CELLS, columns = CELLS;
    double *start = argc == 2 ? read_grid(argv[1], &rows, &columns) : make_disc();
    int64_t cells = (int64_t)rows * columns;

    const stencil_field_options *insulated =
        STENCIL_FIELD(.dtype = STENCIL_F64, .values = STENCIL_DOUBLES(start, cells),
                      .boundary = STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN));
    const stencil_field_options *walled =
        STENCIL_FIELD(.dtype = STENCIL_F64, .values = STENCIL_DOUBLES(start, cells),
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
    printf("heat on %d x %d in float64: %.2f billion cell updates a second\n", rows, columns,
           (double)cells * (STEPS - 1) / (seconds() - began) / 1e9);

    double mean = 0, low = 0, high = 0;
    float *end = allocate(cells, sizeof *end);
    check(stencil_field_reduce(u, STENCIL_MEAN, &mean));
    check(stencil_field_reduce(u, STENCIL_MIN, &low));
    check(stencil_field_reduce(u, STENCIL_MAX, &high));
    check(stencil_field_read(u, NULL, STENCIL_F32, end, cells * sizeof *end));
    printf("after %d steps: mean %.6f, from %.6f to %.6f\n", STEPS, mean, low, high);
    write_picture("heat.png", end, rows, columns, low, high);

    stencil_solver_release(heat);
    stencil_field_release(u);
    stencil_grid_release(grid);
    free(start);
    free(end);
    return 0;
}
