/* Whole runs from C: the lives of their handles, and their progress. */
#include "check.h"

enum { HANDLES = 5, STEPS = 40 };

typedef struct {
    stencil_context *context;
    stencil_grid *grid;
    stencil_field *p;
    stencil_solver *wave;
    stencil_receivers *line;
} shot;

/* Two receivers lie at mirror images about a source. */
static shot start_shot(stencil_schedule schedule) {
    shot s = {0};
    double wavelet[STEPS];
    const double source[] = {15, 7.5};
    const double receivers[] = {11.5, 3, 18.5, 3};
    const stencil_boundary *layer = STENCIL_BOUNDARY(.kind = STENCIL_ABSORBING, .cells = 4);
    const stencil_boundary *surface = STENCIL_BOUNDARY(.kind = STENCIL_FREE_SURFACE);
    assert_ok(stencil_context_create(NULL, &s.context));
    assert_ok(stencil_grid_create(s.context, STENCIL_GRID(.ndim = 2, .shape = {31, 20}), &s.grid));
    assert_ok(stencil_field_create(s.grid, STENCIL_FIELD(.sides = {{layer, layer}, {surface, layer}}), &s.p));
    assert_ok(stencil_wave_create(s.p, STENCIL_WAVE(.velocity = 1, .dt = 0.5, .schedule = schedule), &s.wave));
    assert_ok(stencil_wavelet_ricker(0.15, 0.5, STEPS, 8, wavelet));
    assert_ok(stencil_solver_add_sources(s.wave, STENCIL_SOURCES(.count = 1, .positions = STENCIL_DOUBLES(source, 2),
                                                                 .samples = STEPS,
                                                                 .wavelets = STENCIL_DOUBLES(wavelet, STEPS))));
    assert_ok(stencil_solver_add_receivers(
        s.wave, STENCIL_RECEIVERS(.count = 2, .positions = STENCIL_DOUBLES(receivers, 4)), &s.line));
    return s;
}

static void release(const shot *s, int handle) {
    switch (handle) {
    case 0: stencil_context_release(s->context); break;
    case 1: stencil_grid_release(s->grid); break;
    case 2: stencil_field_release(s->p); break;
    case 3: stencil_solver_release(s->wave); break;
    default: stencil_receivers_release(s->line);
    }
}

static uint64_t memory_in_use(void) {
    stencil_context *context = NULL;
    stencil_device_info info = {.size = sizeof info};
    assert_ok(stencil_context_create(NULL, &context));
    assert_ok(stencil_context_get_device(context, &info));
    stencil_context_release(context);
    return info.memory_in_use;
}

TEST(handles_can_be_released_in_any_order) {
    /* Each stride visits all five, since five is prime. */
    for (int order = 0; order < HANDLES * (HANDLES - 1); order++) {
        shot s = start_shot(order % 2 ? STENCIL_POINTWISE : STENCIL_WAVEFRONT);
        for (int turn = 0, stepping = 1; turn < HANDLES; turn++) {
            int handle = (order + turn * (1 + order / HANDLES)) % HANDLES;
            if (stepping)
                assert_ok(stencil_solver_step(s.wave, 2));
            release(&s, handle);
            stepping = stepping && handle != 3;
        }
        assert_int_equal(memory_in_use(), 0);
    }
    for (int handle = 0; handle < HANDLES; handle++)
        release(&(shot){0}, handle);
}

TEST(a_shot_gives_equal_traces_at_mirror_images) {
    shot s = start_shot(STENCIL_AUTO);
    double traces[2][STEPS];
    double peak = 0;
    int64_t count = 0;
    int64_t samples = 0;
    assert_ok(stencil_solver_step(s.wave, STEPS));
    assert_refused(stencil_receivers_drain(s.line, STENCIL_F32, traces, sizeof traces), "takes 320");
    assert_ok(stencil_receivers_drain(s.line, STENCIL_F64, traces, sizeof traces));
    for (int n = 0; n < STEPS; n++) {
        assert_near(traces[0][n], traces[1][n], 1e-7);
        peak = fmax(peak, traces[0][n]);
    }
    assert_true(peak > 0.01);
    assert_ok(stencil_receivers_get_shape(s.line, &count, &samples));
    assert_true(count == 2 && samples == 0);
    for (int handle = 0; handle < HANDLES; handle++)
        release(&s, handle);
}

typedef struct {
    const stencil_field *u;
    int64_t done;
    int calls_left;
} watcher;

/* Each step adds exactly 1 to every cell. */
static int watch(void *user, int64_t done, int64_t total) {
    watcher *w = user;
    assert_true(w->done < done && done <= total);
    assert_near(reduce(w->u, STENCIL_MIN), (double)done, 0);
    assert_near(reduce(w->u, STENCIL_MAX), (double)done, 0);
    w->done = done;
    return --w->calls_left > 0;
}

TEST(progress_sees_whole_steps_and_can_cancel) {
    stencil_field *u =
        make_field(STENCIL_GRID(.ndim = 2, .shape = {30, 70}),
                   STENCIL_FIELD(.dtype = STENCIL_F64, .boundary = STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN)));
    stencil_solver *heat = NULL;
    stencil_solver_info info = {.size = sizeof info};
    watcher w = {.u = u, .calls_left = 1};
    assert_ok(stencil_heat_create(u, STENCIL_HEAT(.diffusivity = 1, .source = STENCIL_NUMBER(8), .dt = 0.125), &heat));
    /* At the end there is nothing left to cancel. */
    assert_ok(stencil_solver_run(heat, 1, watch, &w));
    assert_int_equal(w.done, 1);

    w = (watcher){.u = u, .calls_left = 3};
    assert_ok(stencil_solver_reset(heat));
    assert_ok(stencil_field_write(u, NULL, STENCIL_NUMBER(0)));
    assert_fails(stencil_solver_run(heat, INT64_MAX, watch, &w), STENCIL_CANCELLED, "cancelled after");
    assert_ok(stencil_solver_get_info(heat, &info));
    assert_int_equal(w.calls_left, 0);
    assert_int_equal(info.steps, w.done);
    stencil_solver_release(heat);
    stencil_field_release(u);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(handles_can_be_released_in_any_order),
        cmocka_unit_test(a_shot_gives_equal_traces_at_mirror_images),
        cmocka_unit_test(progress_sees_whole_steps_and_can_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
