/* Fails each allocation and each OpenCL call in turn. faults.h has put its hooks into the library. */
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "scenarios.h"

enum { CALLS_OF_A_COMPILATION = 8, PATIENCE_MILLISECONDS = 5000 };

static atomic_long countdown, held;
static const char *struck_file;
static int struck_line;

bool fault_strikes(const char *file, int line) {
    if (atomic_fetch_sub(&countdown, 1) != 1)
        return false;
    struck_file = file;
    struck_line = line;
    return true;
}

void fault_count_held(int change) { atomic_fetch_add(&held, change); }

static void arm(long call) {
    struck_file = NULL;
    stencil_set_last_error("");
    countdown = call;
}

static stencil_status step_a_cell(void) {
    stencil_grid *grid = NULL;
    stencil_field *u = NULL;
    stencil_solver *heat = NULL;
    stencil_status status = stencil_grid_create(NULL, STENCIL_GRID(.ndim = 1, .shape = {1}), &grid);
    status = status ? status : stencil_field_create(grid, NULL, &u);
    countdown = 0;
    status = status ? status : stencil_heat_create(u, STENCIL_HEAT(.diffusivity = 1), &heat);
    status = status ? status : stencil_solver_step(heat, 1);
    stencil_solver_release(heat);
    stencil_field_release(u);
    stencil_grid_release(grid);
    return status;
}

/* A process looks for devices once, so each failure needs a new one. This test must come first. */
TEST(a_fault_while_finding_devices_leaves_an_error_or_a_device_that_works) {
    enum { SURVIVED = 20, UNTOUCHED = 21 };
    for (long call = 1;; call++) {
        int ending = 0;
        pid_t child = fork();
        if (child == 0) {
            arm(call);
            bool sound = step_a_cell() == STENCIL_OK || *stencil_last_error();
            _exit(!sound ? 1 : struck_file ? SURVIVED : UNTOUCHED);
        }
        assert_int_equal(waitpid(child, &ending, 0), child);
        if (!WIFEXITED(ending) || (WEXITSTATUS(ending) != SURVIVED && WEXITSTATUS(ending) != UNTOUCHED))
            fail_msg("after failing call %ld, the process ended with %#x", call, ending);
        if (WEXITSTATUS(ending) == UNTOUCHED) {
            assert_true(call > 20);
            return;
        }
    }
}

static stencil_device_info device_of(const stencil_context *context) {
    stencil_device_info info = {.size = sizeof info};
    assert_ok(stencil_context_get_device(context, &info));
    return info;
}

/* A process keeps each program, with its text. The driver's callbacks free some things a little later. */
static long leaked(const stencil_context *context, long before) {
    for (int waited = 0; held - 2 * device_of(context).compilations != before && waited < PATIENCE_MILLISECONDS;
         waited++)
        usleep(1000);
    return held - 2 * device_of(context).compilations - before;
}

/* Returns whether the run got as far as that call. */
static bool fail_call(const scenario *chosen, stencil_context *context, const char *path, long call, double *result) {
    scene s = {.shared = context, .path = path};
    long before = held - 2 * device_of(context).compilations;
    arm(call);
    stencil_status status = chosen->run(&s);
    scene_release(&s);
    countdown = 0;
    const char *problem = NULL;
    if (status != STENCIL_OK && !(struck_file && (status == STENCIL_NO_MEMORY || status == STENCIL_DEVICE_FAILED)))
        problem = "the status names another cause";
    else if (status != STENCIL_OK && !*stencil_last_error())
        problem = "there is no message";
    else if (status == STENCIL_OK && !isnan(*result) && s.result != *result)
        problem = "it went on to another result";
    else if (leaked(context, before) || device_of(context).memory_in_use)
        problem = "something is still held";
    if (problem)
        fail_msg("%s, with call %ld failing at %s:%d: %s. The status is %d: %s", chosen->name, call,
                 struck_file ? struck_file : "none", struck_line, problem, status, stencil_last_error());
    *result = status == STENCIL_OK ? s.result : *result;
    return struck_file;
}

static void each_fault_is_an_error_or_harmless_and_leaks_nothing(void **state) {
    const scenario *chosen = *state;
    stencil_context *context = NULL;
    char path[64];
    double result = NAN;
    snprintf(path, sizeof path, "faults-%ld.scratch", (long)getpid());
    assert_ok(stencil_context_create(NULL, &context));
    long call = 1;
    for (int64_t compiled = device_of(context).compilations; fail_call(chosen, context, path, call, &result); call++) {
        /* The next run will skip that compilation, so the calls after it come sooner. */
        if (device_of(context).compilations > compiled && call > CALLS_OF_A_COMPILATION)
            call -= CALLS_OF_A_COMPILATION;
        compiled = device_of(context).compilations;
    }
    print_message("%ld calls\n", call - 1);
    assert_true(call > 10 && result != 0);
    stencil_context_release(context);
}

int main(int argc, char **argv) {
    struct CMUnitTest tests[32] = {
        cmocka_unit_test(a_fault_while_finding_devices_leaves_an_error_or_a_device_that_works)};
    size_t count = 1;
    for (const scenario *each = scenarios; each->name; each++)
        tests[count++] = (struct CMUnitTest){.name = each->name,
                                             .test_func = each_fault_is_an_error_or_harmless_and_leaks_nothing,
                                             .initial_state = (void *)each};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests("faults", tests, count, NULL, NULL);
}
