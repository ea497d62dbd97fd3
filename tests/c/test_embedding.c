/* The library inside a program with its own OpenCL context, and snapshots for a callback. */
#define CL_TARGET_OPENCL_VERSION 120
#include <stencil/opencl.h>

#include "check.h"

enum { CELLS = 40, HOT = 20 };

typedef struct {
    cl_context cl;
    cl_command_queue queue;
    stencil_field *u;
    stencil_solver *heat;
} rod;

/* Our own context on the library's default device. */
static cl_command_queue open_queue(cl_command_queue_properties properties, cl_context *cl) {
    stencil_context *context = NULL;
    cl_command_queue queue = NULL;
    cl_device_id device = NULL;
    assert_ok(stencil_context_create(NULL, &context));
    assert_ok(stencil_context_get_queue(context, &queue));
    assert_int_equal(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL), CL_SUCCESS);
    stencil_context_release(context);
    *cl = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    return clCreateCommandQueue(*cl, device, properties, NULL);
}

/* With dt = 1/4, n steps spread a unit of heat as the binomial distribution of 2n coins. */
static rod make_rod(void) {
    rod made = {0};
    stencil_context *context = NULL;
    stencil_grid *grid = NULL;
    made.queue = open_queue(0, &made.cl);
    assert_ok(stencil_context_adopt(made.queue, &context));
    assert_ok(stencil_grid_create(context, STENCIL_GRID(.ndim = 1, .shape = {CELLS}), &grid));
    assert_ok(stencil_field_create(grid, NULL, &made.u));
    assert_ok(stencil_heat_create(made.u, STENCIL_HEAT(.diffusivity = 1, .dt = 0.25), &made.heat));
    stencil_grid_release(grid);
    stencil_context_release(context);
    return made;
}

static double middle_after(int64_t steps) {
    double share = 1;
    for (int64_t n = 1; n <= steps; n++)
        share *= 1 - 0.5 / (double)n;
    return share;
}

static void release_rod(rod *r) {
    clReleaseCommandQueue(r->queue);
    clReleaseContext(r->cl);
    stencil_solver_release(r->heat);
    stencil_field_release(r->u);
}

TEST(steps_follow_the_callers_write_without_blocking_and_the_callers_read_follows_them) {
    rod r = make_rod();
    cl_event gate = clCreateUserEvent(r.cl, NULL);
    cl_event written = NULL;
    cl_event done = NULL;
    stencil_loan loan = {.size = sizeof loan};
    float value = 1;
    cl_int status = CL_COMPLETE;
    assert_ok(stencil_field_lend(r.u, 1, &loan));
    size_t offset = (size_t)(loan.offset + HOT * loan.pitch[0]) * sizeof value;
    assert_int_equal(
        clEnqueueWriteBuffer(r.queue, loan.memory, CL_FALSE, offset, sizeof value, &value, 1, &gate, &written),
        CL_SUCCESS);
    assert_ok(stencil_field_take_back(r.u, 1, &written));
    assert_ok(stencil_solver_enqueue(r.heat, 7, 1, &gate, &done));
    clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    clSetUserEventStatus(gate, CL_COMPLETE);
    assert_int_not_equal(status, CL_COMPLETE);
    assert_ok(stencil_field_lend(r.u, 0, &loan));
    assert_int_equal(clEnqueueReadBuffer(r.queue, loan.memory, CL_TRUE, offset, sizeof value, &value, 1, &done, NULL),
                     CL_SUCCESS);
    assert_near(value, middle_after(7), 1e-7);
    clReleaseEvent(gate);
    clReleaseEvent(written);
    clReleaseEvent(done);
    release_rod(&r);
}

TEST(a_queue_that_is_out_of_order_and_missing_events_are_refused) {
    rod r = make_rod();
    cl_context cl = NULL;
    stencil_context *context = NULL;
    cl_command_queue queue = open_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &cl);
    if (queue) {
        assert_refused(stencil_context_adopt(queue, &context), "in order");
        clReleaseCommandQueue(queue);
    }
    clReleaseContext(cl);
    assert_refused(stencil_context_adopt(NULL, &context), "queue is NULL");
    assert_refused(stencil_solver_enqueue(r.heat, 1, 2, NULL, NULL), "2 events, at NULL");
    release_rod(&r);
}

/* Cancels at the third. */
static int check_snapshot(void *user, const stencil_snapshot *snapshot) {
    int *count = user;
    assert_int_equal(snapshot->step, 4 * ++*count);
    assert_int_equal(snapshot->shape[0], 2);
    assert_near(((const float *)snapshot->values)[1], middle_after(snapshot->step), 1e-7);
    return *count < 3;
}

TEST(a_callback_gets_each_snapshot_until_it_cancels) {
    rod r = make_rod();
    int count = 0;
    assert_ok(stencil_field_write(r.u, STENCIL_BOX(.start = {HOT}, .shape = {1}), STENCIL_NUMBER(1)));
    const stencil_box *box = STENCIL_BOX(.start = {HOT - 1}, .shape = {2});
    assert_fails(
        stencil_solver_record(r.heat, STENCIL_SNAPSHOTS(.steps = 99, .every = 4, .box = box), check_snapshot, &count),
        STENCIL_CANCELLED, "snapshot of step 12");
    assert_int_equal(count, 3);
    release_rod(&r);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_follow_the_callers_write_without_blocking_and_the_callers_read_follows_them),
        cmocka_unit_test(a_queue_that_is_out_of_order_and_missing_events_are_refused),
        cmocka_unit_test(a_callback_gets_each_snapshot_until_it_cancels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
