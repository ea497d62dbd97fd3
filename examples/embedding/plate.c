/* A hot spot spreads through an insulated plate, from C. */
#include <stdio.h>

#include <stencil/stencil.h>

int main(void) {
    stencil_grid *grid = NULL;
    stencil_field *u = NULL;
    stencil_solver *heat = NULL;
    double centre = 0;

    const stencil_field_options *plate = STENCIL_FIELD(.dtype = STENCIL_F64, .values = STENCIL_NUMBER(20),
                                                       .boundary = STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN));
    int failed =
        stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {200, 300}), &grid) ||
        stencil_field_create(grid, plate, &u) ||
        stencil_field_write(u, STENCIL_BOX(.start = {40, 90}, .shape = {20, 20}), STENCIL_NUMBER(500)) ||
        stencil_heat_create(u, STENCIL_HEAT(.diffusivity = 1, .dt = 0.1), &heat) || stencil_solver_step(heat, 1000) ||
        stencil_field_read(u, STENCIL_BOX(.start = {49, 99}, .shape = {1, 1}), STENCIL_F64, &centre, sizeof centre);
    if (failed)
        fprintf(stderr, "%s\n", stencil_last_error());
    else
        printf("the centre is at %.12f\n", centre);

    stencil_solver_release(heat);
    stencil_field_release(u);
    stencil_grid_release(grid);
    return failed;
}
