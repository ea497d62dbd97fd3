/* The calls behind stencil/opencl.h, which take or give OpenCL's own objects. */
#ifndef STENCIL_DEVICE_OPENCL_INTEROP_H
#define STENCIL_DEVICE_OPENCL_INTEROP_H

#include <stencil/opencl.h>

struct stencil_memory;

/* Refuses `what` on another back end. Events are refused there too. */
stencil_status stencil_context_check_opencl(const stencil_context *context, const char *what);
/* Starts what is in the queue, and gives an event for all of it. */
stencil_status stencil_context_mark(stencil_context *context, cl_event *done);
/* Makes all later work wait for the caller's events. */
stencil_status stencil_context_follow(stencil_context *context, int64_t count, const cl_event *events);
/* Lends the memory, which cannot move into a pool until it is taken back. NULL on another back end. */
cl_mem stencil_memory_handle(struct stencil_memory *memory);

#endif
