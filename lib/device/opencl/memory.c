/* OpenCL's buffers and images. */
#include <stdlib.h>

#include "base/os.h"
#include "device/opencl/driver.h"

enum {
    SMALL_PAGE = 4 << 10,
    HUGE_PAGE = 2 << 20,
    /* Arrays that are walked together start this far apart, so that they use different cache sets. It is a multiple of
     * 128, which is the alignment that CPU drivers need to use our memory as it is. */
    STAGGER = 11 * 128,
    STAGGERS = 32
};

/* Our own pages behind a CPU device's buffer. The mapping begins with its own length. */
static void CL_CALLBACK unmap_pages(cl_mem buffer, void *mapping) {
    (void)buffer;
    stencil_os_unmap(mapping, *(size_t *)mapping);
}

/* A large array on a CPU gets huge pages, which save most misses of the address cache. */
static cl_mem create_on_huge_pages(cl_context context, size_t bytes, cl_int *code) {
    static atomic_uint created;
    size_t length = bytes + 2 * (size_t)HUGE_PAGE;
    char *mapping = stencil_os_map(length);
    if (!mapping) {
        *code = CL_OUT_OF_HOST_MEMORY;
        return NULL;
    }
    *(size_t *)mapping = length;
    char *aligned = mapping + (HUGE_PAGE - (uintptr_t)mapping % HUGE_PAGE);
    size_t offset = (size_t)(atomic_fetch_add(&created, 1) % STAGGERS) * STAGGER;
    stencil_os_prefer_huge_pages(aligned, offset + bytes);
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
    stencil_os_unmap(mapping, length);
    return NULL;
}

stencil_status stencil_opencl_clear(stencil_memory *memory, void *queue) {
    static const cl_float4 zero;
    _Static_assert(STENCIL_MEMORY_GRAIN % sizeof zero == 0, "a buffer holds whole patterns");
    if (!memory->image.storage)
        return stencil_opencl_check(
            clEnqueueFillBuffer(queue, memory->handle, &zero, sizeof zero, 0, memory->bytes, 0, NULL, NULL),
            "clear device memory");
    size_t origin[3] = {0, 0, (size_t)memory->start};
    size_t texels[3];
    stencil_image_measure(&memory->image, texels);
    return stencil_opencl_check(clEnqueueFillImage(queue, memory->handle, &zero, origin, texels, 0, NULL, NULL),
                                "clear an image");
}

/* Allocation is lazy, so the memory is touched here, where a failure is still harmless. */
stencil_status stencil_opencl_create_buffer(stencil_memory *memory, const void *data, size_t bytes) {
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
        STENCIL_TRY(stencil_opencl_clear(memory, context->set_up));
    return stencil_opencl_check(code == CL_SUCCESS ? clFinish(context->set_up) : code,
                                stencil_phrase_format("allocate %s", stencil_phrase_bytes(bytes).text).text);
}

stencil_status stencil_opencl_create_image(stencil_memory *memory, int levels) {
    const stencil_image *image = &memory->image;
    size_t texels[3];
    stencil_image_measure(image, texels);
    cl_image_format format = {image->channels == 1 ? CL_R : CL_RGBA,
                              image->dtype == STENCIL_F16 ? CL_HALF_FLOAT : CL_FLOAT};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = texels[0], .image_height = texels[1]};
    if (stencil_image_is_3d(image)) {
        /* Some drivers keep the rule of OpenCL 1.1, that a 3D image is more than one texel deep. */
        shape.image_type = CL_MEM_OBJECT_IMAGE3D;
        shape.image_depth = (size_t)stencil_max((int64_t)texels[2], 2);
    } else if (image->storage == STENCIL_IMAGE_ARRAY) {
        shape.image_type = CL_MEM_OBJECT_IMAGE2D_ARRAY;
        shape.image_array_size = texels[2] * (size_t)levels;
    }
    cl_int code = CL_SUCCESS;
    memory->handle = clCreateImage(memory->context->scope->context, CL_MEM_READ_WRITE, &format, &shape, NULL, &code);
    return stencil_opencl_check(code, "allocate an image");
}

stencil_status stencil_opencl_create_part(stencil_memory *part) {
    cl_buffer_region region = {(size_t)part->start, part->bytes};
    cl_int code = CL_SUCCESS;
    part->handle = clCreateSubBuffer(part->whole->handle, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    return stencil_opencl_check(code, "divide a pool");
}

void stencil_opencl_free_memory(stencil_memory *memory) { clReleaseMemObject(memory->handle); }

stencil_status stencil_opencl_copy(stencil_memory *to, const stencil_memory *from) {
    return stencil_opencl_check(
        clEnqueueCopyBuffer(to->context->queue, from->handle, to->handle, 0, 0, from->bytes, 0, NULL, NULL),
        "copy device memory");
}

stencil_status stencil_opencl_map(stencil_memory *memory, size_t offset, size_t bytes, stencil_access access,
                                  void **pointer) {
    static const cl_map_flags flags[] = {[STENCIL_READ] = CL_MAP_READ,
                                         [STENCIL_MODIFY] = CL_MAP_READ | CL_MAP_WRITE,
                                         [STENCIL_REPLACE] = CL_MAP_WRITE_INVALIDATE_REGION};
    cl_int code = CL_SUCCESS;
    *pointer = clEnqueueMapBuffer(memory->context->queue, memory->handle, CL_TRUE, flags[access], offset, bytes, 0,
                                  NULL, NULL, &code);
    return stencil_opencl_check(code, "map device memory");
}

stencil_status stencil_opencl_unmap(stencil_memory *memory, void *pointer) {
    cl_int code = clEnqueueUnmapMemObject(memory->context->queue, memory->handle, pointer, 0, NULL, NULL);
    if (code == CL_SUCCESS)
        code = clFinish(memory->context->queue);
    return stencil_opencl_check(code, "unmap device memory");
}

static void CL_CALLBACK free_sent(cl_event event, cl_int status, void *data) {
    (void)event;
    (void)status;
    free(data);
}

stencil_status stencil_opencl_send(stencil_memory *memory, void *data, size_t bytes) {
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
    return stencil_opencl_check(code, "copy to the device");
}

stencil_status stencil_opencl_copy_rows(const stencil_memory *memory, size_t offset, size_t bytes, size_t pitch,
                                        size_t count, void *rows, bool to_device) {
    cl_command_queue queue = memory->context->queue;
    const size_t origin[3] = {offset, 0, 0};
    const size_t zero[3] = {0};
    const size_t region[3] = {bytes, count, 1};
    cl_int code = to_device ? clEnqueueWriteBufferRect(queue, memory->handle, CL_FALSE, origin, zero, region, pitch, 0,
                                                       bytes, 0, rows, 0, NULL, NULL)
                            : clEnqueueReadBufferRect(queue, memory->handle, CL_FALSE, origin, zero, region, pitch, 0,
                                                      bytes, 0, rows, 0, NULL, NULL);
    return stencil_opencl_check(code, to_device ? "copy to the device" : "copy from the device");
}

stencil_status stencil_opencl_copy_texels(stencil_memory *image, stencil_memory *buffer, const size_t origin[3],
                                          const size_t texels[3], bool to_image) {
    cl_command_queue queue = image->context->queue;
    cl_int code =
        to_image ? clEnqueueCopyBufferToImage(queue, buffer->handle, image->handle, 0, origin, texels, 0, NULL, NULL)
                 : clEnqueueCopyImageToBuffer(queue, image->handle, buffer->handle, origin, texels, 0, 0, NULL, NULL);
    return stencil_opencl_check(code, "copy an image");
}
