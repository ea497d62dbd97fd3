/* The automatic plan, for machines and grids that are only described. */
#include "check.h"
#include "engine/plan.h"

static stencil_plan plan_for(stencil_device_kind kind, int64_t cores, int ndim, const int64_t shape[3], int order,
                             stencil_boundary_kind sides) {
    stencil_traits device = {.kind = kind, .cores = cores, .vector_bytes = 32, .cache_bytes = cores * (4 << 20)};
    stencil_grid grid = {.ndim = ndim, .least_spacing = 1};
    stencil_field field = {.grid = &grid, .store.dtype = STENCIL_F32};
    for (int axis = 0; axis < 3; axis++) {
        field.store.layout.size[axis] = shape[axis];
        field.faces[axis][0].kind = stencil_grid_has_axis(&grid, axis) ? sides : STENCIL_FIXED;
    }
    stencil_model model;
    stencil_plan plan;
    stencil_model_begin(&model, "test", &field, order);
    stencil_model_add_update(&model, (stencil_update){0});
    assert_ok(stencil_plan_make(&model, &device, STENCIL_AUTO, NULL, &plan));
    return plan;
}

static int64_t tiles_of(const stencil_plan *plan) {
    return plan->cuts.tiles[0] * plan->cuts.tiles[1] * plan->cuts.tiles[2];
}

TEST(large_grids_give_every_core_a_tile_and_several_steps) {
    static const struct {
        int ndim;
        int64_t shape[3];
    } grids[] = {{1, {1, 1, 1 << 28}},  {2, {8192, 1, 8192}}, {2, {3450, 1, 750}},   {2, {750, 1, 3450}},
                 {2, {20, 1, 1 << 22}}, {3, {512, 512, 512}}, {3, {2000, 2000, 40}}, {3, {40, 2000, 2000}}};
    static const int64_t cores[] = {1, 2, 6, 16, 64};
    for (size_t g = 0; g < sizeof grids / sizeof *grids; g++)
        for (size_t c = 0; c < sizeof cores / sizeof *cores; c++)
            for (int order = 2; order <= 8; order += 6) {
                stencil_plan plan =
                    plan_for(STENCIL_CPU, cores[c], grids[g].ndim, grids[g].shape, order, STENCIL_FIXED);
                assert_int_equal(plan.schedule, STENCIL_WAVEFRONT);
                assert_int_equal(tiles_of(&plan), cores[c]);
                assert_in_range(plan.steps, 4, 1024);
            }
}

TEST(a_small_grid_takes_many_steps_in_one_tile) {
    stencil_plan plan = plan_for(STENCIL_CPU, 64, 2, (int64_t[]){64, 1, 64}, 2, STENCIL_FIXED);
    assert_int_equal(tiles_of(&plan), 1);
    assert_in_range(plan.steps, 100, 1024);
}

TEST(periodic_halos_keep_a_large_grid_within_15_percent_of_its_memory) {
    for (int order = 2; order <= 8; order += 6) {
        stencil_plan plan = plan_for(STENCIL_CPU, 2, 2, (int64_t[]){8192, 1, 8192}, order, STENCIL_PERIODIC);
        assert_in_range(plan.steps, 4, 1024);
        assert_in_range((8192 + 2 * plan.halo[0]) * (8192 + 2 * plan.halo[2]), 1, 8192 * 8192 / 100 * 115);
    }
}

TEST(a_gpu_takes_pointwise) {
    stencil_plan plan = plan_for(STENCIL_GPU, 132, 3, (int64_t[]){512, 512, 512}, 8, STENCIL_FIXED);
    assert_int_equal(plan.schedule, STENCIL_POINTWISE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_grids_give_every_core_a_tile_and_several_steps),
        cmocka_unit_test(a_small_grid_takes_many_steps_in_one_tile),
        cmocka_unit_test(periodic_halos_keep_a_large_grid_within_15_percent_of_its_memory),
        cmocka_unit_test(a_gpu_takes_pointwise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
