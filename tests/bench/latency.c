/* Times stencil_solver_step(solver, 1) on a small grid, as a host code with a loop of its own would call it. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <stencil/opencl.h>

enum { CELLS = 64, CALLS = 20001, TARGET_MICROSECONDS = 50 };

static void require(stencil_status status) {
    if (status == STENCIL_OK)
        return;
    fprintf(stderr, "%s\n", stencil_last_error());
    exit(1);
}

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void step(void *solver) { require(stencil_solver_step(solver, 1)); }

typedef struct {
    cl_command_queue queue;
    cl_kernel kernel;
} launch;

static void run_and_wait(void *user) {
    const launch *empty = user;
    size_t one = 1;
    if (clEnqueueNDRangeKernel(empty->queue, empty->kernel, 1, NULL, &one, &one, 0, NULL, NULL) ||
        clFinish(empty->queue))
        exit(1);
}

/* Prints a row but for its end, and returns the median. */
static double report(const char *name, void (*work)(void *), void *user) {
    static double times[CALLS];
    for (int call = 0; call < CALLS; call++) {
        double began = microseconds();
        work(user);
        times[call] = microseconds() - began;
    }
    qsort(times, CALLS, sizeof *times, compare);
    printf("%-8s %8.1f %8.1f %8.1f", name, times[CALLS / 2], times[CALLS / 10], times[CALLS - CALLS / 10]);
    return times[CALLS / 2];
}

static void report_solver(const char *name, stencil_solver *solver) {
    puts(report(name, step, solver) < TARGET_MICROSECONDS ? "" : "  short of the target");
    stencil_solver_release(solver);
}

static void report_driver(const stencil_grid *grid) {
    const char *source = "kernel void empty(void) {}";
    stencil_context *ours = NULL;
    cl_context context = NULL;
    launch empty = {0};
    require(stencil_grid_get_context(grid, &ours));
    require(stencil_context_get_queue(ours, &empty.queue));
    clGetCommandQueueInfo(empty.queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    empty.kernel = clCreateKernel(program, "empty", NULL);
    report("driver", run_and_wait, &empty);
    puts("  an empty kernel and clFinish");
    clReleaseKernel(empty.kernel);
    clReleaseProgram(program);
    stencil_context_release(ours);
}

int main(void) {
    stencil_grid *grid = NULL;
    stencil_field *u = NULL;
    stencil_solver *solver = NULL;
    require(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {CELLS, CELLS}), &grid));
    require(stencil_field_create(grid, STENCIL_FIELD(.boundary = STENCIL_BOUNDARY(.value = 1)), &u));
    printf("Microseconds for a call that takes one step on %d x %d cells\n", CELLS, CELLS);
    printf("%-8s %8s %8s %8s\n", "solver", "median", "10%", "90%");
    require(stencil_heat_create(u, STENCIL_HEAT(.diffusivity = 1), &solver));
    report_solver("heat", solver);
    require(stencil_field_write(u, NULL, STENCIL_NUMBER(0)));
    require(stencil_wave_create(u, STENCIL_WAVE(.velocity = 1), &solver));
    report_solver("wave", solver);
    report_driver(grid);
    stencil_field_release(u);
    stencil_grid_release(grid);
    return 0;
}
