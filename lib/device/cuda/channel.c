/* Transfers on a stream of their own, beside the steps. */
#include "device/cuda/driver.h"

stencil_status stencil_cuda_open_channel(stencil_channel *channel) {
    void *context = channel->context->scope->context;
    void *pinned = NULL;
    STENCIL_CUDA_ENTER(context);
    STENCIL_TRY(stencil_cuda_check(code, "open a stream for transfers"));
    STENCIL_TRY(stencil_cuda_create_queue(context, NULL, &channel->queue));
    if (channel->data)
        return STENCIL_OK;
    code = stencil_cu.cuMemHostAlloc(&pinned, channel->bytes ? channel->bytes : 1, 0);
    channel->data = channel->pinned = code ? NULL : pinned;
    return stencil_cuda_check(code, "pin host memory");
}

void stencil_cuda_close_channel(stencil_channel *channel) {
    stencil_cuda_free_queue(channel->queue);
    STENCIL_CUDA_ENTER(channel->context->scope->context);
    if (!code && channel->pinned)
        stencil_cu.cuMemFreeHost(channel->pinned);
}

/* An event may be destroyed while a stream still waits for it. */
static int follow(void *stream, void *earlier) {
    void *ready = NULL;
    int code = stencil_cu.cuEventCreate(&ready, OUR_CU_EVENT_DISABLE_TIMING);
    if (code)
        return code;
    code = stencil_cu.cuEventRecord(ready, earlier);
    code = code ? code : stencil_cu.cuStreamWaitEvent(stream, ready, 0);
    stencil_cu.cuEventDestroy(ready);
    return code;
}

stencil_status stencil_cuda_start_channel(stencil_channel *channel, stencil_memory *buffer, bool to_device) {
    stencil_cuda_queue *steps = channel->context->queue;
    void *stream = ((stencil_cuda_queue *)channel->queue)->stream;
    cu_address address = stencil_cuda_address(buffer->handle);
    buffer->exposed = true;
    STENCIL_CUDA_ENTER(steps->context);
    code = stencil_cuda_begin(steps, code);
    STENCIL_TRY(stencil_cuda_end(steps, code ? code : follow(stream, steps->stream), "start a transfer"));
    if (channel->bytes)
        code = to_device ? stencil_cu.cuMemcpyHtoDAsync(address, channel->data, channel->bytes, stream)
                         : stencil_cu.cuMemcpyDtoHAsync(channel->data, address, channel->bytes, stream);
    return stencil_cuda_check(code, "start a transfer");
}
