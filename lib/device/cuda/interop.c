/* What stencil/cuda.h needs. These calls stand above the table, and check which back end they are on. */
#include "device/cuda/interop.h"

#include <inttypes.h>

#include "base/host.h"
#include "device/common.h"
#include "device/cuda/driver.h"

stencil_status stencil_cuda_add_folder(const char *folder) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(folder);
    return stencil_nvrtc_add_folder(folder);
}

/* Starts the driver, even where the devices are listed by OpenCL. */
static stencil_status start_driver(void) {
    stencil_handlers handlers;
    STENCIL_TRY(stencil_process_claim());
    stencil_handlers_save(&handlers);
    stencil_status status = stencil_cuda_require();
    stencil_handlers_restore(&handlers);
    return status;
}

static stencil_status find_device(int64_t ordinal, stencil_device **device) {
    int64_t count = 0;
    int known = 0;
    STENCIL_TRY(stencil_device_count(&count));
    for (int64_t index = 0; index < count; index++) {
        STENCIL_TRY(stencil_device_find(index, device));
        if ((*device)->backend == &stencil_cuda && (*device)->ordinal == ordinal)
            return STENCIL_OK;
    }
    STENCIL_TRY(start_driver());
    STENCIL_TRY(stencil_cuda_check(stencil_cu.cuDeviceGetCount(&known), "count the devices"));
    if (ordinal < 0 || ordinal >= known)
        return stencil_fail(STENCIL_INVALID, "CUDA has no device %" PRId64 ": they are numbered 0 to %d", ordinal,
                            known - 1);
    return stencil_fail(STENCIL_UNSUPPORTED,
                        "this process does not reach CUDA's device %" PRId64 " through CUDA: set STENCIL_BACKEND=cuda "
                        "before its first call",
                        ordinal);
}

stencil_status stencil_context_adopt_stream(int64_t ordinal, void *stream, stencil_context **context) {
    STENCIL_ENTER();
    stencil_device *device = NULL;
    STENCIL_REQUIRE(context);
    STENCIL_TRY(find_device(ordinal, &device));
    stencil_context *created = stencil_host_allocate(1, sizeof *created, "a context");
    if (!created)
        return STENCIL_NO_MEMORY;
    created->device = device;
    return stencil_context_complete(created, stencil_cuda_adopt(stream, created), context);
}

stencil_status stencil_context_get_stream(stencil_context *context, void **stream) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(context);
    STENCIL_REQUIRE(stream);
    if (context->backend != &stencil_cuda)
        return stencil_fail(STENCIL_UNSUPPORTED,
                            "a stream needs CUDA, and this context reaches %s through %s: set STENCIL_BACKEND=cuda",
                            context->traits.name, context->backend->name);
    STENCIL_TRY(stencil_context_flush(context));
    *stream = ((stencil_cuda_queue *)context->queue)->stream;
    return STENCIL_OK;
}

/* The driver knows single addresses, so this asks about both ends. */
static stencil_status locate(const char *address, size_t bytes, int *ordinal) {
    cu_address ends[2] = {stencil_cuda_address(address) + (bytes ? bytes - 1 : 0), stencil_cuda_address(address)};
    for (int end = 0; end < 2; end++)
        if (stencil_cu.cuPointerGetAttribute(ordinal, OUR_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, ends[end]) ||
            *ordinal < 0)
            return stencil_fail(STENCIL_INVALID, "the %zu bytes at %p are not in a CUDA device's memory", bytes,
                                (const void *)address);
    return STENCIL_OK;
}

static int fetch_within(void *primary, const void *address, void *data, size_t bytes) {
    STENCIL_CUDA_ENTER(primary);
    code = code ? code : stencil_cu.cuCtxSynchronize();
    code = code ? code : stencil_cu.cuMemcpyDtoHAsync(data, stencil_cuda_address(address), bytes, NULL);
    return code ? code : stencil_cu.cuStreamSynchronize(NULL);
}

stencil_status stencil_cuda_fetch(void *address, void *data, uint64_t bytes) {
    STENCIL_ENTER();
    int ordinal = 0;
    int device = 0;
    void *primary = NULL;
    if (bytes == 0)
        return STENCIL_OK;
    STENCIL_REQUIRE(address);
    STENCIL_REQUIRE(data);
    STENCIL_TRY(start_driver());
    STENCIL_TRY(locate(address, bytes, &ordinal));
    int code = stencil_cu.cuDeviceGet(&device, ordinal);
    STENCIL_TRY(
        stencil_cuda_check(code ? code : stencil_cu.cuDevicePrimaryCtxRetain(&primary, device), "open the device"));
    code = fetch_within(primary, address, data, bytes);
    stencil_cu.cuDevicePrimaryCtxRelease(device);
    return stencil_cuda_check(code, "copy from the device");
}

stencil_status stencil_memory_await_foreign(const stencil_memory *memory, const char *address, size_t bytes,
                                            bool *reaches) {
    const stencil_context *context = memory->context;
    cu_address own = stencil_cuda_address(memory->handle);
    cu_address other = stencil_cuda_address(address);
    int ordinal = 0;
    *reaches = false;
    if (context->backend != &stencil_cuda || memory->image.storage ||
        (other < own + memory->bytes && own < other + bytes))
        return STENCIL_OK;
    STENCIL_TRY(stencil_process_claim());
    STENCIL_TRY(locate(address, bytes, &ordinal));
    *reaches = ordinal == context->device->ordinal;
    STENCIL_CUDA_ENTER(context->scope->context);
    return stencil_cuda_check(code || !*reaches ? code : stencil_cu.cuCtxSynchronize(), "wait for the device");
}

stencil_status stencil_memory_put_foreign(stencil_memory *memory, stencil_foreign_rows rows) {
    stencil_cuda_queue *queue = memory->context->queue;
    const cu_place from = {
        .memory_type = OUR_CU_MEMORYTYPE_DEVICE, .device = stencil_cuda_address(rows.from), .pitch = rows.from_pitch};
    const cu_place to = {.memory_type = OUR_CU_MEMORYTYPE_DEVICE,
                         .device = stencil_cuda_address(memory->handle) + rows.offset,
                         .pitch = rows.pitch};
    STENCIL_CUDA_ENTER(queue->context);
    code = stencil_cuda_begin(queue, code);
    code = code ? code : stencil_cuda_move_rows(memory->context, to, from, rows.bytes, rows.count);
    return stencil_cuda_end(queue, code, "copy device memory");
}
