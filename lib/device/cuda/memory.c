/* CUDA's buffers. A handle is the device's address. */
#include "device/cuda/driver.h"

static void *handle_of(cu_address address) {
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): the host never follows it.
}

stencil_status stencil_cuda_create_buffer(stencil_memory *memory, const void *data, size_t bytes) {
    const stencil_cuda_queue *set_up = memory->context->set_up;
    size_t given = data ? bytes : 0;
    cu_address address = 0;
    STENCIL_CUDA_ENTER(set_up->context);
    code = code ? code : stencil_cu.cuMemAlloc(&address, memory->bytes);
    STENCIL_TRY(stencil_cuda_check_allocation(code, memory->bytes));
    memory->handle = handle_of(address);
    if (given < memory->bytes)
        code = stencil_cu.cuMemsetD8Async(address, 0, memory->bytes, set_up->stream);
    if (!code && given)
        code = stencil_cu.cuMemcpyHtoDAsync(address, data, given, set_up->stream);
    return stencil_cuda_check(code ? code : stencil_cu.cuStreamSynchronize(set_up->stream), "fill new memory");
}

stencil_status stencil_cuda_create_part(stencil_memory *part) {
    part->handle = handle_of(stencil_cuda_address(part->whole->handle) + (cu_address)part->start);
    return STENCIL_OK;
}

/* The driver does not promise to wait for the work that uses what it frees. */
void stencil_cuda_free_memory(stencil_memory *memory) {
    if (memory->whole)
        return;
    STENCIL_CUDA_ENTER(memory->context->scope->context);
    if (!code)
        stencil_cuda_settle(memory->context->queue);
    if (memory->image.storage)
        stencil_cuda_free_image(memory->handle);
    else
        stencil_cu.cuMemFree(stencil_cuda_address(memory->handle));
}

stencil_status stencil_cuda_clear(stencil_memory *memory, void *queue) {
    stencil_cuda_queue *own = queue;
    if (memory->image.storage)
        return stencil_cuda_clear_image(memory, own);
    STENCIL_CUDA_ENTER(own->context);
    code = stencil_cuda_begin(own, code);
    if (!code)
        code = stencil_cu.cuMemsetD8Async(stencil_cuda_address(memory->handle), 0, memory->bytes, own->stream);
    return stencil_cuda_end(own, code, "clear device memory");
}

stencil_status stencil_cuda_copy(stencil_memory *to, const stencil_memory *from) {
    stencil_cuda_queue *queue = to->context->queue;
    STENCIL_CUDA_ENTER(queue->context);
    code = stencil_cuda_begin(queue, code);
    if (!code)
        code = stencil_cu.cuMemcpyDtoDAsync(stencil_cuda_address(to->handle), stencil_cuda_address(from->handle),
                                            from->bytes, queue->stream);
    return stencil_cuda_end(queue, code, "copy device memory");
}
