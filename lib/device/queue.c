/* The order of work: waiting, events, and transfers that run beside a context's queue. */
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "device/driver.h"

/* Waking a thread on an idle core takes from 10 to 50 microseconds. */
static const double polling_seconds = 2e-4;

stencil_status stencil_context_finish(stencil_context *context) {
    STENCIL_TRY(stencil_process_claim());
    return stencil_driver_check(clFinish(context->queue), "finish the queued work");
}

stencil_status stencil_context_await(stencil_context *context, double seconds) {
    cl_event done = NULL;
    cl_int state = CL_QUEUED;
    if (seconds < polling_seconds) {
        double until = stencil_host_seconds() + polling_seconds;
        stencil_status status = stencil_context_flush(context, &done);
        while (status == STENCIL_OK && state > CL_COMPLETE && stencil_host_seconds() < until &&
               clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL) == CL_SUCCESS)
            sched_yield();
        if (done)
            clReleaseEvent(done);
        STENCIL_TRY(status);
    }
    return stencil_context_finish(context);
}

void stencil_context_drain(stencil_context *context) {
    if (!stencil_process_forked())
        clFinish(context->queue);
}

stencil_status stencil_context_flush(stencil_context *context, cl_event *done) {
    STENCIL_TRY(stencil_process_claim());
    if (done)
        STENCIL_TRY(stencil_driver_check(clEnqueueMarkerWithWaitList(context->queue, 0, NULL, done), "make an event"));
    cl_int code = clFlush(context->queue);
    if (code != CL_SUCCESS && done) {
        clReleaseEvent(*done);
        *done = NULL;
    }
    return stencil_driver_check(code, "start the queued work");
}

stencil_status stencil_context_follow(stencil_context *context, int64_t count, const cl_event *events) {
    STENCIL_TRY(stencil_process_claim());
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
    return stencil_driver_check(clEnqueueBarrierWithWaitList(context->queue, (cl_uint)count, events, NULL),
                                "wait for events");
}

struct stencil_channel {
    stencil_context *context;
    cl_command_queue queue;
    cl_mem pinned; /* A driver pins the buffers that it allocates on the host. `data` is then its mapping. */
    void *data;
    size_t bytes;
};

static stencil_status open_channel(stencil_channel *channel, bool pinned) {
    const stencil_scope *scope = channel->context->scope;
    cl_int code = CL_SUCCESS;
    STENCIL_TRY(stencil_process_claim());
    STENCIL_TRY(stencil_host_check(channel->bytes, "a transfer"));
    channel->queue = clCreateCommandQueue(scope->context, scope->id, 0, &code);
    STENCIL_TRY(stencil_driver_check(code, "open a queue for transfers"));
    if (!pinned) {
        channel->data = stencil_host_allocate(1, channel->bytes, "a transfer");
        return channel->data ? STENCIL_OK : STENCIL_NO_MEMORY;
    }
    channel->pinned = clCreateBuffer(scope->context, CL_MEM_ALLOC_HOST_PTR, channel->bytes, NULL, &code);
    if (code == CL_SUCCESS)
        channel->data = clEnqueueMapBuffer(channel->queue, channel->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                           channel->bytes, 0, NULL, NULL, &code);
    return stencil_driver_check(code, "pin host memory");
}

stencil_status stencil_channel_create(stencil_context *context, size_t bytes, bool pinned, stencil_channel **channel) {
    stencil_channel *created = stencil_host_allocate(1, sizeof *created, "a transfer");
    if (!created)
        return STENCIL_NO_MEMORY;
    *created = (stencil_channel){.context = stencil_context_retain(context), .bytes = bytes};
    stencil_status status = open_channel(created, pinned);
    if (status == STENCIL_OK)
        *channel = created;
    else
        stencil_channel_release(created);
    return status;
}

void stencil_channel_release(stencil_channel *channel) {
    if (!channel)
        return;
    if (channel->queue && !stencil_process_forked()) {
        if (channel->pinned && channel->data)
            clEnqueueUnmapMemObject(channel->queue, channel->pinned, channel->data, 0, NULL, NULL);
        clFinish(channel->queue);
        if (channel->pinned)
            clReleaseMemObject(channel->pinned);
        clReleaseCommandQueue(channel->queue);
    }
    if (!channel->pinned)
        free(channel->data);
    stencil_context_release(channel->context);
    free(channel);
}

stencil_status stencil_channel_start(stencil_channel *channel, stencil_memory *buffer, bool to_device) {
    cl_event ready = NULL;
    STENCIL_TRY(stencil_context_flush(channel->context, &ready));
    cl_int code = to_device ? clEnqueueWriteBuffer(channel->queue, buffer->handle, CL_FALSE, 0, channel->bytes,
                                                   channel->data, 1, &ready, NULL)
                            : clEnqueueReadBuffer(channel->queue, buffer->handle, CL_FALSE, 0, channel->bytes,
                                                  channel->data, 1, &ready, NULL);
    clReleaseEvent(ready);
    return stencil_driver_check(code == CL_SUCCESS ? clFlush(channel->queue) : code, "start a transfer");
}

stencil_status stencil_channel_wait(stencil_channel *channel, const void **data) {
    *data = channel->data;
    return stencil_driver_check(clFinish(channel->queue), "finish a transfer");
}
