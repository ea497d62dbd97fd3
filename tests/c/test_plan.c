/* The automatic plan, for machines and grids that are only described. */
#include "check.h"
#include "schedule/march/march.h"
#include "tune/tune.h"

static stencil_traits device_of(stencil_device_kind kind, int64_t cores) {
    return (stencil_traits){.name = "test",
                            .kind = kind,
                            .cores = cores,
                            .vector_bytes = 32,
                            .cache_bytes = cores * (4 << 20),
                            .memory_bytes = INT64_C(80) << 30,
                            .local_bytes = 48 << 10,
                            .largest_group = 1024};
}

static const stencil_file spread = {"spread.cl", "u_next = u + laplace(u) / 16;\n"};
/* Of the latest plan. */
static stencil_grid grid;
static stencil_field field;
static stencil_model model;

static stencil_plan plan_on(stencil_traits device, int ndim, const int64_t shape[3], int order,
                            stencil_boundary_kind sides) {
    grid = (stencil_grid){.ndim = ndim, .spacing = {1, 1, 1}, .least_spacing = 1};
    field = (stencil_field){.grid = &grid, .store.dtype = STENCIL_F32};
    for (int axis = 0; axis < 3; axis++) {
        field.store.layout.size[axis] = shape[axis];
        field.faces[axis][0].kind = field.faces[axis][1].kind =
            stencil_grid_has_axis(&grid, axis) ? sides : STENCIL_FIXED;
    }
    stencil_plan plan;
    stencil_model_begin(&model, "test", &field, order);
    stencil_model_add_update(&model, (stencil_update){&spread, .bindings = {{"u", 0}}});
    assert_ok(stencil_model_derive(&model));
    assert_ok(stencil_plan_make(&model, &device, &(stencil_request){0}, &plan));
    return plan;
}

static stencil_plan plan_for(stencil_device_kind kind, int64_t cores, int ndim, const int64_t shape[3], int order,
                             stencil_boundary_kind sides) {
    return plan_on(device_of(kind, cores), ndim, shape, order, sides);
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

TEST(a_gpu_marches_with_groups_for_every_core_and_several_steps_at_small_radii) {
    for (int ndim = 2; ndim <= 3; ndim++)
        for (int order = 2; order <= 16; order += 2) {
            const int64_t *shape = ndim == 2 ? (const int64_t[]){8192, 1, 8192} : (const int64_t[]){512, 512, 512};
            stencil_plan plan = plan_for(STENCIL_GPU, 132, ndim, shape, order, STENCIL_FIXED);
            assert_int_equal(plan.schedule, STENCIL_MARCH);
            assert_int_equal(plan.steps > 1, order <= 4);
            assert_in_range(tiles_of(&plan), 4 * 132, 16 * 132);
        }
    assert_int_equal(plan_for(STENCIL_GPU, 132, 1, (int64_t[]){1, 1, 1 << 20}, 2, STENCIL_FIXED).schedule,
                     STENCIL_POINTWISE);
}

TEST(a_march_fits_a_small_gpus_groups_and_local_memory) {
    stencil_traits device = device_of(STENCIL_GPU, 4);
    device.largest_group = 128;
    device.local_bytes = 4 << 10;
    for (int64_t radius = 1; radius <= 8; radius++) {
        stencil_plan plan = plan_on(device, 3, (int64_t[]){99, 99, 99}, 2 * (int)radius, STENCIL_FIXED);
        const int64_t *block = plan.cuts.block;
        stencil_texts texts;
        stencil_walk walk;
        assert_ok(stencil_model_read(&model, true, &texts));
        stencil_walk_fit(&model, &plan, model.updates, texts.bodies[0], &walk);
        stencil_unit_release(texts.unit);
        assert_in_range(block[1] / plan.own[MARCH_ROWS] * (block[2] / plan.own[MARCH_LANES]), 1, 128);
        assert_in_range(4 * plan.own[MARCH_LANES] * walk.shown, radius <= 4, 4 << 10);
    }
}

/* A bit for each storage that the tuner would try. */
static unsigned storages_tried(stencil_device_kind kind, stencil_request asked) {
    stencil_traits device = device_of(kind, 8);
    stencil_plan plan = plan_on(device, 2, (int64_t[]){999, 1, 999}, 2, STENCIL_FIXED);
    unsigned storages = 0;
    for (int move = 0; move < stencil_move_count(); move++) {
        stencil_request request = asked;
        if (stencil_request_move(&plan, &(stencil_problem){&model, &device, &asked}, move, &request))
            storages |= 1U << (request.storage ? request.storage : STENCIL_BUFFER);
    }
    return storages;
}

TEST(the_tuner_tries_images_only_on_a_gpu_and_when_no_storage_was_named) {
    const unsigned buffer = 1U << STENCIL_BUFFER;
    assert_int_equal(storages_tried(STENCIL_GPU, (stencil_request){0}),
                     buffer | 1U << STENCIL_IMAGE | 1U << STENCIL_IMAGE_ARRAY);
    assert_int_equal(storages_tried(STENCIL_GPU, (stencil_request){.storage = STENCIL_BUFFER}), buffer);
    assert_int_equal(storages_tried(STENCIL_CPU, (stencil_request){0}), buffer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_grids_give_every_core_a_tile_and_several_steps),
        cmocka_unit_test(a_small_grid_takes_many_steps_in_one_tile),
        cmocka_unit_test(periodic_halos_keep_a_large_grid_within_15_percent_of_its_memory),
        cmocka_unit_test(a_gpu_marches_with_groups_for_every_core_and_several_steps_at_small_radii),
        cmocka_unit_test(a_march_fits_a_small_gpus_groups_and_local_memory),
        cmocka_unit_test(the_tuner_tries_images_only_on_a_gpu_and_when_no_storage_was_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
