/* Device memory: its budget, its allocation, and the host's access to it. */
#include <stdlib.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "device/driver.h"

enum {
    SMALL_PAGE = 4 << 10,
    HUGE_PAGE = 2 << 20,
    /* Arrays that are walked together start this far apart, so that they use different cache sets. It is a multiple of
     * 128, which is the alignment that CPU drivers need to use our memory as it is. */
    STAGGER = 11 * 128,
    STAGGERS = 32
};

stencil_status stencil_memory_check(const stencil_context *context, long double total, long double largest,
                                    const char *what) {
    const stencil_device_info *info = &context->device->info;
    long double used = atomic_load(&context->device->bytes_in_use);
    if (largest > info->max_allocation)
        return stencil_fail(STENCIL_NO_MEMORY, "%s needs an array of %s, and %s allows at most %s in one", what,
                            stencil_phrase_bytes(largest).text, info->name,
                            stencil_phrase_bytes(info->max_allocation).text);
    if (used + total > info->memory)
        return stencil_fail(STENCIL_NO_MEMORY, "%s needs %s, and %s has %s left", what,
                            stencil_phrase_bytes(total).text, info->name,
                            stencil_phrase_bytes(info->memory - used).text);
    return STENCIL_OK;
}

/* Our own pages behind a CPU device's buffer. The mapping begins with its own length. */
static void CL_CALLBACK unmap_pages(cl_mem buffer, void *mapping) {
    (void)buffer;
    munmap(mapping, *(size_t *)mapping);
}

/* A large array on a CPU gets huge pages, which save most misses of the address cache. */
static cl_mem create_on_huge_pages(cl_context context, size_t bytes, cl_int *code) {
    static atomic_uint created;
    size_t length = bytes + 2 * (size_t)HUGE_PAGE;
    char *mapping = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) { // NOLINT(performance-no-int-to-ptr): the system's own constant.
        *code = CL_OUT_OF_HOST_MEMORY;
        return NULL;
    }
    *(size_t *)mapping = length;
    char *aligned = mapping + (HUGE_PAGE - (uintptr_t)mapping % HUGE_PAGE);
    size_t offset = (size_t)(atomic_fetch_add(&created, 1) % STAGGERS) * STAGGER;
#ifdef MADV_HUGEPAGE
    madvise(aligned, offset + bytes, MADV_HUGEPAGE);
#endif
    /* Fresh pages hold zeros, and need only a touch. Intel's driver would take 64 MiB more while it filled them. */
    for (size_t page = 0; page < offset + bytes; page += SMALL_PAGE)
        aligned[page] = 0;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, aligned + offset, code);
    if (*code == CL_SUCCESS)
        *code = clSetMemObjectDestructorCallback(buffer, unmap_pages, mapping);
    if (*code == CL_SUCCESS)
        return buffer;
    if (buffer)
        clReleaseMemObject(buffer);
    munmap(mapping, length);
    return NULL;
}

static stencil_status clear(stencil_memory *memory, cl_command_queue queue) {
    static const cl_ulong2 zero;
    if (memory->image.storage)
        return stencil_image_clear(memory, queue);
    return stencil_driver_check(
        clEnqueueFillBuffer(queue, memory->handle, &zero, sizeof zero, 0, memory->bytes, 0, NULL, NULL),
        "clear device memory");
}

/* Allocation is lazy, so the memory is touched here, where a failure is still harmless. */
static stencil_status allocate(stencil_memory *memory, const void *data, size_t bytes) {
    const stencil_context *context = memory->context;
    cl_int code = CL_SUCCESS;
    bool own_pages = context->traits.kind == STENCIL_CPU && memory->bytes >= HUGE_PAGE;
    if (own_pages)
        memory->handle = create_on_huge_pages(context->scope->context, memory->bytes, &code);
    else
        memory->handle = clCreateBuffer(context->scope->context, CL_MEM_READ_WRITE, memory->bytes, NULL, &code);
    if (code == CL_SUCCESS && data && bytes)
        code = clEnqueueWriteBuffer(context->set_up, memory->handle, CL_TRUE, 0, bytes, data, 0, NULL, NULL);
    else if (code == CL_SUCCESS && !own_pages)
        STENCIL_TRY(clear(memory, context->set_up));
    return stencil_driver_check(code == CL_SUCCESS ? clFinish(context->set_up) : code,
                                stencil_phrase_format("allocate %s", stencil_phrase_bytes(bytes).text).text);
}

stencil_status stencil_memory_reserve(stencil_context *context, size_t bytes, const char *what,
                                      stencil_memory **memory) {
    STENCIL_TRY(stencil_process_claim());
    STENCIL_TRY(stencil_memory_check(context, bytes, bytes, what));
    *memory = stencil_host_allocate(1, sizeof **memory, what);
    if (!*memory)
        return STENCIL_NO_MEMORY;
    (*memory)->context = stencil_context_retain(context);
    (*memory)->bytes = (size_t)stencil_round_up(stencil_max((int64_t)bytes, 1), sizeof(cl_ulong2));
    atomic_fetch_add(&context->device->bytes_in_use, (*memory)->bytes);
    return STENCIL_OK;
}

stencil_status stencil_memory_create(stencil_context *context, size_t bytes, const void *data, const char *what,
                                     stencil_memory **memory) {
    stencil_memory *created = NULL;
    STENCIL_TRY(stencil_memory_reserve(context, bytes, what, &created));
    stencil_status status = allocate(created, data, bytes);
    if (status == STENCIL_OK)
        *memory = created;
    else
        stencil_memory_release(created);
    return status;
}

stencil_memory *stencil_memory_retain(stencil_memory *memory) {
    stencil_references_add(&memory->references);
    return memory;
}

stencil_context *stencil_memory_context(const stencil_memory *memory) { return memory->context; }

cl_mem stencil_memory_handle(const stencil_memory *memory) { return memory->handle; }

void stencil_memory_release(stencil_memory *memory) {
    while (memory && stencil_references_drop(&memory->references)) {
        stencil_memory *array = memory->array;
        if (!array && memory->handle && !stencil_process_forked())
            clReleaseMemObject(memory->handle);
        if (!array)
            atomic_fetch_sub(&memory->context->device->bytes_in_use, memory->bytes);
        stencil_context_release(memory->context);
        free(memory);
        memory = array;
    }
}

size_t stencil_memory_bytes(const stencil_memory *memory) { return memory ? memory->bytes : 0; }

stencil_status stencil_memory_clear(stencil_memory *memory) {
    STENCIL_TRY(stencil_process_claim());
    return clear(memory, memory->context->queue);
}

stencil_status stencil_memory_copy(stencil_memory *to, const stencil_memory *from) {
    STENCIL_TRY(stencil_process_claim());
    return stencil_driver_check(
        clEnqueueCopyBuffer(to->context->queue, from->handle, to->handle, 0, 0, from->bytes, 0, NULL, NULL),
        "copy device memory");
}

stencil_status stencil_memory_map(stencil_memory *memory, size_t offset, size_t bytes, stencil_access access,
                                  void **pointer) {
    static const cl_map_flags flags[] = {[STENCIL_READ] = CL_MAP_READ,
                                         [STENCIL_MODIFY] = CL_MAP_READ | CL_MAP_WRITE,
                                         [STENCIL_REPLACE] = CL_MAP_WRITE_INVALIDATE_REGION};
    cl_int code = CL_SUCCESS;
    STENCIL_TRY(stencil_process_claim());
    *pointer = clEnqueueMapBuffer(memory->context->queue, memory->handle, CL_TRUE, flags[access], offset, bytes, 0,
                                  NULL, NULL, &code);
    STENCIL_TRY(stencil_driver_check(code, "map device memory"));
    stencil_references_add(&memory->references);
    return STENCIL_OK;
}

stencil_status stencil_memory_unmap(stencil_memory *memory, void *pointer) {
    cl_int code = clEnqueueUnmapMemObject(memory->context->queue, memory->handle, pointer, 0, NULL, NULL);
    if (code == CL_SUCCESS)
        code = clFinish(memory->context->queue);
    stencil_memory_release(memory);
    return stencil_driver_check(code, "unmap device memory");
}

static void CL_CALLBACK free_sent(cl_event event, cl_int status, void *data) {
    (void)event;
    (void)status;
    free(data);
}

stencil_status stencil_memory_send(stencil_memory *memory, void *data, size_t bytes) {
    cl_event sent = NULL;
    cl_int code =
        clEnqueueWriteBuffer(memory->context->queue, memory->handle, CL_FALSE, 0, bytes, data, 0, NULL, &sent);
    if (code != CL_SUCCESS) {
        free(data);
    } else if (clSetEventCallback(sent, CL_COMPLETE, free_sent, data) != CL_SUCCESS) {
        code = clWaitForEvents(1, &sent);
        free(data);
    }
    if (sent)
        clReleaseEvent(sent);
    return stencil_driver_check(code, "copy to the device");
}

stencil_status stencil_memory_fetch(const stencil_memory *memory, size_t offset, size_t bytes, size_t pitch,
                                    size_t count, void *rows) {
    STENCIL_TRY(stencil_process_claim());
    return stencil_driver_check(
        clEnqueueReadBufferRect(memory->context->queue, memory->handle, CL_FALSE, (size_t[]){offset, 0, 0},
                                (size_t[3]){0}, (size_t[]){bytes, count, 1}, pitch, 0, bytes, 0, rows, 0, NULL, NULL),
        "copy from the device");
}

stencil_status stencil_memory_put(stencil_memory *memory, size_t offset, size_t bytes, size_t pitch, size_t count,
                                  const void *rows) {
    STENCIL_TRY(stencil_process_claim());
    return stencil_driver_check(
        clEnqueueWriteBufferRect(memory->context->queue, memory->handle, CL_FALSE, (size_t[]){offset, 0, 0},
                                 (size_t[3]){0}, (size_t[]){bytes, count, 1}, pitch, 0, bytes, 0, rows, 0, NULL, NULL),
        "copy to the device");
}
