/* libstencil inside a program that uses OpenCL itself. The conventions are those of stencil.h. */
#ifndef STENCIL_OPENCL_H
#define STENCIL_OPENCL_H

#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif
#include <stencil/stencil.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Names the library of a driver that is opened only if the OpenCL loader offers no device, as one that a program
 * brings with it. It counts until the devices are first listed. */
STENCIL_API stencil_status stencil_opencl_set_reserve(const char *driver);

/* Works on the caller's queue, with its context and device, and retains them. The queue must be in order. Programs are
 * compiled once for each context made this way, so keep it. */
STENCIL_API stencil_status stencil_context_adopt(cl_command_queue queue, stencil_context **context);

/* The queue that a context works on. It is not retained for the caller. */
STENCIL_API stencil_status stencil_context_get_queue(const stencil_context *context, cl_command_queue *queue);

/* Where a field's current values are.
 *
 * In a buffer, cell (i, j, k) is element offset + i * pitch[0] + j * pitch[1] + k * pitch[2].
 * In an image, add `corner` to the cell. The last axis is then x, with `channels` cells in each texel, and the axis
 * before it is y. The first of three axes is z. In an image array, add `first_layer` to z, which otherwise is 0. */
typedef struct stencil_loan {
    uint64_t size; /* Set by the caller. */
    cl_mem memory; /* It is not retained for the caller. */
    int64_t storage;
    int64_t dtype;
    double scale; /* What is stored is the value times this. It is 1, except in float16. */
    int64_t offset;
    int64_t pitch[STENCIL_MAX_AXES];
    int64_t corner[STENCIL_MAX_AXES];
    int64_t channels;
    int64_t first_layer;
} stencil_loan;

/* Lends the field's memory without waiting, for reading the grid's cells, and unless `writes` is zero for writing them
 * and no others. Use it on the context's queue, or after an event from stencil_solver_enqueue. The loan ends when the
 * field is taken back, stepped, written, tuned or given to a new solver. */
STENCIL_API stencil_status stencil_field_lend(stencil_field *field, int writes, stencil_loan *loan);

/* Ends a loan without waiting. Later work on the field follows the `count` events, and refreshes the ghost cells of
 * what was written. */
STENCIL_API stencil_status stencil_field_take_back(stencil_field *field, int64_t count, const cl_event *events);

/* Enqueues steps behind `count` events, and returns without waiting for either. `done` may be NULL, or gets an event
 * for the caller to release. The solver counts the steps at once. Calls that read or change values wait for them, as
 * does releasing the last handle on a context or on receivers. Every launch stays queued until it has run, so keep
 * `steps` in the thousands.
 *
 * It waits only if another solver has moved the field since this one last stepped. Float16 is refused, because the host
 * has to watch its scale. */
STENCIL_API stencil_status stencil_solver_enqueue(stencil_solver *solver, int64_t steps, int64_t count,
                                                  const cl_event *events, cl_event *done);

#ifdef __cplusplus
}
#endif

#endif
