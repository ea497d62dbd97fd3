/* Fluids from C. */
#include "check.h"

enum { LENGTH = 3, HEIGHT = 8 };

/* Between a row of solid cells and a wall that slides. */
static stencil_solver *make_shear(const stencil_context_options *devices) {
    static const uint8_t solid[LENGTH][HEIGHT + 1] = {{1}, {1}, {1}};
    const stencil_boundary *periodic = STENCIL_BOUNDARY(.kind = STENCIL_PERIODIC);
    const stencil_boundary *wall = STENCIL_BOUNDARY(.kind = STENCIL_WALL);
    const stencil_boundary *lid = STENCIL_BOUNDARY(.kind = STENCIL_WALL, .velocity = {2});
    stencil_context *context = NULL;
    stencil_grid *grid = NULL;
    stencil_solver *flow = NULL;
    assert_ok(stencil_context_create(devices, &context));
    assert_ok(stencil_grid_create(
        context, STENCIL_GRID(.ndim = 2, .shape = {LENGTH, HEIGHT + 1}, .spacing = {0.5, 0.5}), &grid));
    assert_ok(stencil_fluid_create(
        grid,
        STENCIL_FLUID(.viscosity = 3, .density = 7, .sides = {{periodic, periodic}, {wall, lid}},
                      .solid = STENCIL_ARRAY(.data = solid, .bytes = sizeof solid, .dtype = STENCIL_U8),
                      .velocity = {STENCIL_NUMBER(1)}),
        &flow));
    stencil_grid_release(grid);
    stencil_context_release(context);
    return flow;
}

static void assert_shears(const stencil_context_options *devices) {
    stencil_solver *flow = make_shear(devices);
    stencil_field *along = NULL;
    double force[STENCIL_MAX_AXES];
    assert_ok(stencil_solver_get_field(flow, "velocity0", &along));
    const stencil_boundary *slower = STENCIL_BOUNDARY(.kind = STENCIL_WALL, .velocity = {1});
    assert_ok(stencil_fluid_set_boundaries(flow, (const stencil_boundary *[]){NULL, NULL, NULL, slower}, 4));
    assert_ok(stencil_solver_step(flow, 2000));
    assert_ok(stencil_fluid_get_force(flow, NULL, force));
    stencil_solver_release(flow);
    assert_near(force[0], 7 * 3 * (1 / (0.5 * HEIGHT)) * (0.5 * LENGTH), 1e-3);
    assert_near(reduce(along, STENCIL_MAX), 1 - 0.5 / HEIGHT, 1e-5);
    stencil_field_release(along);
}

TEST(a_shear_has_newtons_stress_and_its_field_outlives_the_solver) { assert_shears(NULL); }

TEST(two_devices_give_the_same) { assert_shears(STENCIL_CONTEXT(.device_count = 2, .devices = (int64_t[]){0, 0})); }

/* The plane is a slab's top, in a section one cell thick. The film on it falls under its own buoyancy. */
TEST(a_film_on_a_plane_from_a_mesh_has_nusselts_profile) {
    static const double vertices[] = {-9, -9, 1.3, 99, -9, 1.3, -9, 99, 1.3, 0, 0, -99};
    static const int32_t faces[] = {0, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2};
    const double depth = HEIGHT - 0.5 - 1.3, pull = 1e-4, viscosity = 0.1;
    const stencil_boundary *periodic = STENCIL_BOUNDARY(.kind = STENCIL_PERIODIC);
    const stencil_boundary *slip = STENCIL_BOUNDARY(.kind = STENCIL_SLIP);
    const stencil_boundary *insulated = STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN);
    float distance[LENGTH][HEIGHT];
    double forces[2], recorded[3][1];
    stencil_grid *section = NULL, *grid = NULL;
    stencil_field *warm = NULL, *along = NULL;
    stencil_solver *flow = NULL;
    stencil_receivers *gauges = NULL;
    assert_ok(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 3, .shape = {LENGTH, 1, HEIGHT}), &section));
    assert_ok(stencil_grid_distance(
        section,
        STENCIL_TRIANGLES(.vertex_count = 4, .vertices = STENCIL_DOUBLES(vertices, 12), .face_count = 4,
                          .faces = STENCIL_ARRAY(.data = faces, .bytes = sizeof faces, .dtype = STENCIL_I32)),
        NULL, STENCIL_F32, distance, sizeof distance));
    assert_ok(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {LENGTH, HEIGHT}), &grid));
    assert_ok(stencil_field_create(
        grid, STENCIL_FIELD(.values = STENCIL_NUMBER(3), .sides = {{periodic, periodic}, {insulated, insulated}}),
        &warm));
    assert_ok(stencil_fluid_create(
        grid,
        STENCIL_FLUID(.viscosity = viscosity, .dt = 1, .sides = {{periodic, periodic}, {slip, slip}},
                      .distance = STENCIL_FLOATS(*distance, (size_t)LENGTH * HEIGHT), .temperature = warm,
                      .diffusivity = STENCIL_NUMBER(0.1), .buoyancy = {STENCIL_NUMBER(pull)},
                      .reference_temperature = STENCIL_NUMBER(2), .schedule = STENCIL_POINTWISE),
        &flow));
    assert_ok(stencil_solver_step(flow, 3000));
    assert_ok(stencil_solver_get_field(flow, "velocity0", &along));
    assert_near(reduce(along, STENCIL_MAX) / (pull * (depth * depth - 0.25) / (2 * viscosity)), 1, 0.01);
    assert_ok(stencil_fluid_get_loads(flow, 1, forces, NULL, NULL));
    assert_near(forces[0] / (pull * LENGTH * (HEIGHT - 2)), 1, 1e-4);
    assert_ok(stencil_fluid_add_gauges(flow, &gauges));
    assert_ok(stencil_solver_step(flow, 1));
    assert_ok(stencil_receivers_read(gauges, STENCIL_F64, recorded, sizeof recorded));
    assert_near(recorded[0][0] / forces[0], 1, 1e-5);
    stencil_receivers_release(gauges);
    stencil_solver_release(flow);
    stencil_field_release(along);
    stencil_field_release(warm);
    stencil_grid_release(grid);
    stencil_grid_release(section);
}

TEST(calls_that_do_not_suit_the_solver_are_refused) {
    stencil_solver *flow = make_shear(NULL);
    stencil_solver *heat = NULL;
    stencil_field *field = NULL;
    stencil_receivers *receivers = NULL;
    stencil_snapshots *snapshots = NULL;
    double force[STENCIL_MAX_AXES];
    assert_refused(stencil_solver_get_field(flow, "velocity2", &field), "it has velocity0, velocity1, pressure");
    assert_refused(stencil_solver_add_receivers(flow, STENCIL_RECEIVERS(.count = 0), &receivers), "its own velocities");
    assert_fails(stencil_solver_add_sources(flow, STENCIL_SOURCES(.count = 0)), STENCIL_UNSUPPORTED,
                 "no field for the sources");
    assert_refused(stencil_fluid_get_loads(flow, 2, NULL, NULL, NULL), "has 1 bodies, not 2");
    assert_refused(stencil_snapshots_create(flow, STENCIL_SNAPSHOTS(.steps = 1), &snapshots), "such as its pressure");
    assert_refused(stencil_fluid_set_boundaries(flow, (const stencil_boundary *[]){NULL}, 1), "4 sides");
    stencil_field *u = make_field(STENCIL_GRID(.ndim = 1, .shape = {5}), NULL);
    assert_ok(stencil_heat_create(u, STENCIL_HEAT(.diffusivity = 1), &heat));
    assert_refused(stencil_fluid_get_force(heat, NULL, force), "needs a fluid");
    assert_ok(stencil_solver_get_field(heat, "u", &field));
    assert_ptr_equal(field, u);
    stencil_field_release(field);
    stencil_field_release(u);
    stencil_solver_release(heat);
    stencil_solver_release(flow);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shear_has_newtons_stress_and_its_field_outlives_the_solver),
        cmocka_unit_test(two_devices_give_the_same),
        cmocka_unit_test(a_film_on_a_plane_from_a_mesh_has_nusselts_profile),
        cmocka_unit_test(calls_that_do_not_suit_the_solver_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
