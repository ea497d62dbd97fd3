/* OpenCL's queues and events. */
#include <inttypes.h>
#include <sched.h>

#include "base/host.h"
#include "device/opencl/driver.h"

stencil_status stencil_opencl_finish(void *queue, const char *action) {
    cl_int code = clFinish(queue);
    return action ? stencil_opencl_check(code, action) : STENCIL_OK;
}

stencil_status stencil_opencl_mark(stencil_context *context, cl_event *done) {
    if (done)
        STENCIL_TRY(stencil_opencl_check(clEnqueueMarkerWithWaitList(context->queue, 0, NULL, done), "make an event"));
    cl_int code = clFlush(context->queue);
    if (code != CL_SUCCESS && done) {
        clReleaseEvent(*done);
        *done = NULL;
    }
    return stencil_opencl_check(code, "start the queued work");
}

stencil_status stencil_opencl_flush(stencil_context *context, double seconds) {
    if (seconds == 0)
        return stencil_opencl_mark(context, NULL);
    cl_event done = NULL;
    cl_int state = CL_QUEUED;
    double until = stencil_host_seconds() + seconds;
    STENCIL_TRY(stencil_opencl_mark(context, &done));
    while (state > CL_COMPLETE && stencil_host_seconds() < until &&
           clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL) == CL_SUCCESS)
        sched_yield();
    clReleaseEvent(done);
    return STENCIL_OK;
}

stencil_status stencil_opencl_follow(stencil_context *context, int64_t count, const cl_event *events) {
    if (count < 0 || count > CL_INT_MAX || (count > 0 && !events))
        return stencil_fail(STENCIL_INVALID, "there are %" PRId64 " events%s", count, events ? "" : ", at NULL");
    for (int64_t i = 0; i < count; i++) {
        cl_context owner = NULL;
        if (!events[i] || clGetEventInfo(events[i], CL_EVENT_CONTEXT, sizeof(cl_context), &owner, NULL) != CL_SUCCESS ||
            owner != context->scope->context)
            return stencil_fail(STENCIL_INVALID, "event %" PRId64 " is NULL, or from another OpenCL context", i);
    }
    if (count == 0)
        return STENCIL_OK;
    return stencil_opencl_check(clEnqueueBarrierWithWaitList(context->queue, (cl_uint)count, events, NULL),
                                "wait for events");
}

stencil_status stencil_opencl_open_channel(stencil_channel *channel) {
    const stencil_scope *scope = channel->context->scope;
    cl_int code = CL_SUCCESS;
    channel->queue = clCreateCommandQueue(scope->context, scope->id, 0, &code);
    STENCIL_TRY(stencil_opencl_check(code, "open a queue for transfers"));
    if (channel->data)
        return STENCIL_OK;
    /* A driver pins the buffers that it allocates on the host. */
    channel->pinned = clCreateBuffer(scope->context, CL_MEM_ALLOC_HOST_PTR, channel->bytes, NULL, &code);
    if (code == CL_SUCCESS)
        channel->data = clEnqueueMapBuffer(channel->queue, channel->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                           channel->bytes, 0, NULL, NULL, &code);
    return stencil_opencl_check(code, "pin host memory");
}

void stencil_opencl_close_channel(stencil_channel *channel) {
    if (channel->pinned && channel->data)
        clEnqueueUnmapMemObject(channel->queue, channel->pinned, channel->data, 0, NULL, NULL);
    clFinish(channel->queue);
    if (channel->pinned)
        clReleaseMemObject(channel->pinned);
    clReleaseCommandQueue(channel->queue);
}

stencil_status stencil_opencl_start_channel(stencil_channel *channel, stencil_memory *buffer, bool to_device) {
    cl_event ready = NULL;
    STENCIL_TRY(stencil_opencl_mark(channel->context, &ready));
    cl_int code = to_device ? clEnqueueWriteBuffer(channel->queue, buffer->handle, CL_FALSE, 0, channel->bytes,
                                                   channel->data, 1, &ready, NULL)
                            : clEnqueueReadBuffer(channel->queue, buffer->handle, CL_FALSE, 0, channel->bytes,
                                                  channel->data, 1, &ready, NULL);
    clReleaseEvent(ready);
    return stencil_opencl_check(code == CL_SUCCESS ? clFlush(channel->queue) : code, "start a transfer");
}
