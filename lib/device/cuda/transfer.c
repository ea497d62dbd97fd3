/* Copies between buffers and the host. */
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "device/cuda/driver.h"

/* Each of these two stands before its data, which it leaves aligned. */
typedef struct {
    _Alignas(max_align_t) size_t offset;
    size_t bytes;
    stencil_access access;
} mapping;

typedef struct {
    _Alignas(max_align_t) void *rows;
    size_t bytes;
} delivery;

static cu_place on_host(const void *data, size_t pitch) {
    return (cu_place){.memory_type = OUR_CU_MEMORYTYPE_HOST, .host = data, .pitch = pitch};
}

static cu_place on_device(const stencil_memory *memory, size_t offset, size_t pitch) {
    return (cu_place){.memory_type = OUR_CU_MEMORYTYPE_DEVICE,
                      .device = stencil_cuda_address(memory->handle) + offset,
                      .pitch = pitch};
}

static int move_row(const cu_place *to, const cu_place *from, size_t row, size_t bytes, void *stream) {
    size_t there = row * to->pitch;
    size_t here = row * from->pitch;
    if (to->memory_type == OUR_CU_MEMORYTYPE_HOST)
        return stencil_cu.cuMemcpyDtoHAsync((char *)to->host + there, from->device + here, bytes, stream);
    if (from->memory_type == OUR_CU_MEMORYTYPE_HOST)
        return stencil_cu.cuMemcpyHtoDAsync(to->device + there, (const char *)from->host + here, bytes, stream);
    return stencil_cu.cuMemcpyDtoDAsync(to->device + there, from->device + here, bytes, stream);
}

/* The driver's 2D copy may refuse, within a device, pitches that it did not choose. Its 3D copy takes any. */
int stencil_cuda_move_rows(const stencil_context *context, cu_place to, cu_place from, size_t bytes, size_t count) {
    void *stream = ((stencil_cuda_queue *)context->queue)->stream;
    size_t largest = stencil_cuda_device_of(context)->largest_pitch;
    int code = 0;
    if (!bytes || !count)
        return 0;
    if (count == 1 || (to.pitch == bytes && from.pitch == bytes))
        return move_row(&to, &from, 0, bytes * count, stream);
    to.height = from.height = count;
    if (to.pitch <= largest && from.pitch <= largest && to.pitch >= bytes && from.pitch >= bytes)
        return stencil_cu.cuMemcpy3DAsync(&(cu_copy){from, to, bytes, count, 1}, stream);
    for (size_t row = 0; row < count && !code; row++)
        code = move_row(&to, &from, row, bytes, stream);
    return code;
}

/* It waits even after a failure, since the host's memory may then go. */
static stencil_status move_and_wait(const stencil_context *context, cu_place to, cu_place from, size_t bytes) {
    stencil_cuda_queue *queue = context->queue;
    const char *action = to.memory_type == OUR_CU_MEMORYTYPE_HOST ? "copy from the device" : "copy to the device";
    STENCIL_CUDA_ENTER(queue->context);
    code = stencil_cuda_begin(queue, code);
    stencil_status status =
        stencil_cuda_end(queue, code ? code : stencil_cuda_move_rows(context, to, from, bytes, 1), action);
    stencil_status waited = stencil_cuda_finish(queue, status == STENCIL_OK ? action : NULL);
    return status == STENCIL_OK ? waited : status;
}

stencil_status stencil_cuda_map(stencil_memory *memory, size_t offset, size_t bytes, stencil_access access,
                                void **pointer) {
    mapping *copy = stencil_host_allocate(1, sizeof *copy + bytes, "a copy of device memory");
    if (!copy)
        return STENCIL_NO_MEMORY;
    *copy = (mapping){offset, bytes, access};
    stencil_status status = move_and_wait(memory->context, on_host(copy + 1, 0), on_device(memory, offset, 0),
                                          access == STENCIL_REPLACE ? 0 : bytes);
    if (status == STENCIL_OK)
        *pointer = copy + 1;
    else
        free(copy);
    return status;
}

stencil_status stencil_cuda_unmap(stencil_memory *memory, void *pointer) {
    mapping *copy = (mapping *)pointer - 1;
    stencil_status status = move_and_wait(memory->context, on_device(memory, copy->offset, 0), on_host(pointer, 0),
                                          copy->access == STENCIL_READ ? 0 : copy->bytes);
    free(copy);
    return status;
}

/* The driver calls it on a thread of its own, in the stream's order. */
static void deliver(void *staged) {
    const delivery *parcel = staged;
    memcpy(parcel->rows, parcel + 1, parcel->bytes);
}

/* `staged` says whether the rows went through pinned memory. */
static stencil_status transfer(const stencil_memory *memory, cu_place device, size_t bytes, size_t count, void *rows,
                               bool to_device, bool *staged) {
    const stencil_context *context = memory->context;
    stencil_cuda_queue *queue = context->queue;
    STENCIL_CUDA_ENTER(queue->context);
    code = stencil_cuda_begin(queue, code);
    delivery *parcel = code || !bytes || !count ? NULL : stencil_cuda_stage(queue, sizeof *parcel + bytes * count);
    cu_place host = on_host(parcel ? (void *)(parcel + 1) : rows, bytes);
    *staged = parcel != NULL;
    if (parcel)
        *parcel = (delivery){rows, bytes * count};
    if (parcel && to_device)
        memcpy(parcel + 1, rows, parcel->bytes);
    if (!code)
        code = stencil_cuda_move_rows(context, to_device ? device : host, to_device ? host : device, bytes, count);
    if (!code && parcel && !to_device)
        code = stencil_cu.cuLaunchHostFunc(queue->stream, deliver, parcel);
    return stencil_cuda_end(queue, code, to_device ? "copy to the device" : "copy from the device");
}

stencil_status stencil_cuda_send(stencil_memory *memory, void *data, size_t bytes) {
    bool staged = false;
    stencil_status status = transfer(memory, on_device(memory, 0, bytes), bytes, 1, data, true, &staged);
    if (!staged && status == STENCIL_OK)
        status = stencil_cuda_finish(memory->context->queue, "copy to the device");
    else if (!staged)
        stencil_cuda_finish(memory->context->queue, NULL);
    free(data);
    return status;
}

stencil_status stencil_cuda_copy_rows(const stencil_memory *memory, size_t offset, size_t bytes, size_t pitch,
                                      size_t count, void *rows, bool to_device) {
    bool staged = false;
    return transfer(memory, on_device(memory, offset, pitch ? pitch : bytes), bytes, count, rows, to_device, &staged);
}
