/* CUDA's buffers. A handle is the device's address. */
#include "device/cuda/driver.h"

enum { LARGEST_SPARE = 64 << 10 };

static void *handle_of(cu_address address) {
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): the host never follows it.
}

/* Returns what the queue had, or 0. With no `given` buffer, only one of that size is taken. */
static cu_address exchange_spare(stencil_cuda_queue *queue, cu_address given, size_t bytes) {
    pthread_mutex_lock(&queue->lock);
    cu_address taken = given || queue->spare_bytes == bytes ? queue->spare : 0;
    if (given || taken) {
        queue->spare = given;
        queue->spare_bytes = bytes;
    }
    pthread_mutex_unlock(&queue->lock);
    return taken;
}

stencil_status stencil_cuda_create_buffer(stencil_memory *memory, const void *data, size_t bytes) {
    const stencil_cuda_queue *set_up = memory->context->set_up;
    size_t given = data ? bytes : 0;
    STENCIL_CUDA_ENTER(set_up->context);
    cu_address address = code ? 0 : exchange_spare(memory->context->queue, 0, memory->bytes);
    code = code || address ? code : stencil_cu.cuMemAlloc(&address, memory->bytes);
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
    stencil_cuda_queue *queue = memory->context->queue;
    cu_address address = stencil_cuda_address(memory->handle);
    STENCIL_CUDA_ENTER(queue->context);
    if (!code && !memory->image.storage && !memory->exposed && memory->bytes <= LARGEST_SPARE) {
        stencil_cuda_finish(queue, NULL);
        address = exchange_spare(queue, address, memory->bytes);
    }
    if (!code && address)
        stencil_cuda_settle(queue);
    if (memory->image.storage)
        stencil_cuda_free_image(memory->handle);
    else if (address)
        stencil_cu.cuMemFree(address);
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
