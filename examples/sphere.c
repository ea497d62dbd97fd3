/* Air flows past a small sphere at Reynolds number 100. It prints the drag, and writes sphere.png: the velocity along
 * the stream in the middle plane, which is dark where it is slow. */
#include "example.h"

enum { ACROSS = 12, WIDTH = 6 * ACROSS, LENGTH = 12 * ACROSS, ZOOM = 6 };

/* In metres, seconds and kilograms. */
static const double diameter = 0.003, wind = 0.5, viscosity = 1.5e-5, density = 1.2;

static stencil_solver *create_flow(stencil_grid *grid) {
    const int64_t cells = (int64_t)WIDTH * WIDTH * LENGTH;
    uint8_t *solid = allocate(cells, 1);
    for (int64_t i = 0; i < WIDTH; i++)
        for (int64_t j = 0; j < WIDTH; j++)
            for (int64_t k = 0; k < LENGTH; k++)
                solid[(i * WIDTH + j) * LENGTH + k] =
                    hypot(hypot((double)i - (WIDTH - 1) / 2.0, (double)j - (WIDTH - 1) / 2.0),
                          (double)k - 3.5 * ACROSS) < ACROSS / 2.0;

    /* The wind blows along the last axis, and the tunnel's walls move with it. */
    const stencil_boundary *wall = STENCIL_BOUNDARY(.kind = STENCIL_WALL, .velocity = {0, 0, wind});
    const stencil_boundary *inflow = STENCIL_BOUNDARY(.kind = STENCIL_INFLOW, .velocity = {0, 0, wind});
    const stencil_boundary *outflow = STENCIL_BOUNDARY(.kind = STENCIL_OUTFLOW);
    stencil_solver *flow = NULL;
    check(stencil_fluid_create(grid,
                               STENCIL_FLUID(.viscosity = viscosity,
                                             .sides = {{wall, wall}, {wall, wall}, {inflow, outflow}},
                                             .solid = STENCIL_ARRAY(.data = solid, .bytes = cells, .dtype = STENCIL_U8),
                                             .velocity = {NULL, NULL, STENCIL_NUMBER(wind)}, .density = density),
                               &flow));
    free(solid);
    return flow;
}

static void draw(stencil_solver *flow) {
    stencil_field *along = NULL;
    check(stencil_solver_get_field(flow, "velocity2", &along));
    write_picture("sphere.png", along,
                  STENCIL_RENDER(.width = (int64_t)ZOOM * LENGTH, .height = (int64_t)ZOOM * WIDTH,
                                 .orientation = STENCIL_ORIENT_MATRIX));
    stencil_field_release(along);
}

int main(void) {
    const double spacing = diameter / ACROSS;
    stencil_grid *grid = NULL;
    check(stencil_grid_create(
        NULL, STENCIL_GRID(.ndim = 3, .shape = {WIDTH, WIDTH, LENGTH}, .spacing = {spacing, spacing, spacing}), &grid));
    stencil_solver *flow = create_flow(grid);
    stencil_solver_info info = {.size = sizeof info};
    check(stencil_solver_get_info(flow, &info));
    check(stencil_solver_step(flow, (int64_t)(10 * diameter / wind / info.dt)));

    /* The sudden start leaves sound in the tunnel, so the drag is a mean over its longest period. */
    enum { SAMPLES = 25, PERIOD = 7 * LENGTH };
    double drag = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        double force[STENCIL_MAX_AXES];
        check(stencil_solver_step(flow, PERIOD / SAMPLES));
        check(stencil_fluid_get_force(flow, NULL, force));
        drag += force[2] / SAMPLES;
    }
    double area = acos(-1) * diameter * diameter / 4;
    printf("drag %.2f micronewtons, coefficient %.2f\n", 1e6 * drag, drag / (density * wind * wind / 2 * area));
    draw(flow);

    stencil_solver_release(flow);
    stencil_grid_release(grid);
    return 0;
}
