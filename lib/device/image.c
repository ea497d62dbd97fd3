/* Images: their limits, their allocation, and copies to and from buffers. */
#include <inttypes.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "base/view.h"
#include "device/driver.h"

static bool is_3d(const stencil_image *image) { return image->storage == STENCIL_IMAGE && image->ndim == 3; }

/* The texels of one level along x, y and z. */
static void measure(const stencil_image *image, size_t texels[3]) {
    texels[0] = (size_t)stencil_divide_up(image->size[2], image->channels);
    texels[1] = (size_t)image->size[image->ndim == 3 ? 1 : 0];
    texels[2] = (size_t)(image->ndim == 3 ? image->size[0] : 1);
}

stencil_status stencil_image_check(const stencil_context *context, const stencil_image *image, int levels) {
    const stencil_traits *device = &context->traits;
    if (!device->images)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s has no images: use buffer storage", device->name);
    if (is_3d(image) && !device->writes_3d_images)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s cannot write 3D images: use image_array or buffer storage",
                            device->name);
    size_t texels[3];
    measure(image, texels);
    texels[2] *= (size_t)levels;
    for (int i = 0; i < 3; i++) {
        int64_t most = is_3d(image) ? device->image_3d[i] : i < 2 ? device->image_2d[i] : device->image_layers;
        if ((int64_t)texels[i] > stencil_max(most, 1))
            return stencil_fail(STENCIL_UNSUPPORTED,
                                "the image needs %zu texels along %c, with any layers, and %s allows %" PRId64
                                ": use buffer storage",
                                texels[i], "xyz"[i], device -> name, most);
    }
    return STENCIL_OK;
}

stencil_status stencil_image_clear(stencil_memory *memory, cl_command_queue queue) {
    static const cl_float4 zero;
    size_t texels[3];
    measure(&memory->image, texels);
    return stencil_driver_check(clEnqueueFillImage(queue, memory->handle, &zero,
                                                   (size_t[]){0, 0, (size_t)memory->first_layer}, texels, 0, NULL,
                                                   NULL),
                                "clear an image");
}

/* One OpenCL image, with room for `levels`. */
static stencil_status allocate(stencil_context *context, const stencil_image *image, int levels, const char *what,
                               stencil_memory **memory) {
    size_t texels[3];
    measure(image, texels);
    size_t bytes =
        texels[0] * texels[1] * texels[2] * (size_t)(levels * image->channels) * stencil_dtype_bytes(image->dtype);
    STENCIL_TRY(stencil_memory_reserve(context, bytes, what, memory));
    cl_image_format format = {image->channels == 1 ? CL_R : CL_RGBA,
                              image->dtype == STENCIL_F16 ? CL_HALF_FLOAT : CL_FLOAT};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = texels[0], .image_height = texels[1]};
    if (is_3d(image)) {
        /* Some drivers keep the rule of OpenCL 1.1, that a 3D image is more than one texel deep. */
        shape.image_type = CL_MEM_OBJECT_IMAGE3D;
        shape.image_depth = (size_t)stencil_max((int64_t)texels[2], 2);
    } else if (image->storage == STENCIL_IMAGE_ARRAY) {
        shape.image_type = CL_MEM_OBJECT_IMAGE2D_ARRAY;
        shape.image_array_size = texels[2] * (size_t)levels;
    }
    cl_int code = CL_SUCCESS;
    (*memory)->image = *image;
    (*memory)->handle = clCreateImage(context->scope->context, CL_MEM_READ_WRITE, &format, &shape, NULL, &code);
    return stencil_driver_check(code, "allocate an image");
}

static stencil_status make_level(stencil_memory *array, int level, int count, stencil_memory **memory) {
    size_t texels[3];
    measure(&array->image, texels);
    *memory = stencil_host_allocate(1, sizeof **memory, "an image");
    if (!*memory)
        return STENCIL_NO_MEMORY;
    **memory = (stencil_memory){.context = stencil_context_retain(array->context),
                                .handle = array->handle,
                                .bytes = array->bytes / (size_t)count,
                                .image = array->image,
                                .array = stencil_memory_retain(array),
                                .first_layer = level * (int64_t)texels[2]};
    return STENCIL_OK;
}

stencil_status stencil_image_create(stencil_context *context, const stencil_image *image, int count, const char *what,
                                    stencil_memory **levels) {
    stencil_memory *array = NULL;
    stencil_status status = image->read_write ? allocate(context, image, count, what, &array) : STENCIL_OK;
    for (int level = 0; level < count; level++) {
        levels[level] = NULL;
        if (status == STENCIL_OK)
            status = array ? make_level(array, level, count, &levels[level])
                           : allocate(context, image, 1, what, &levels[level]);
        if (status == STENCIL_OK)
            status = stencil_image_clear(levels[level], context->set_up);
    }
    if (status == STENCIL_OK)
        status = stencil_driver_check(clFinish(context->set_up), "allocate an image");
    for (int level = 0; level < count && status != STENCIL_OK; level++) {
        stencil_memory_release(levels[level]);
        levels[level] = NULL;
    }
    stencil_memory_release(array);
    return status;
}

const stencil_image *stencil_memory_image(const stencil_memory *memory) {
    return memory && memory->image.storage ? &memory->image : NULL;
}

int64_t stencil_image_first_layer(const stencil_memory *memory) { return memory->first_layer; }

stencil_status stencil_image_copy(stencil_memory *image, stencil_memory *buffer, int64_t first, int64_t planes,
                                  bool to_image) {
    cl_command_queue queue = image->context->queue;
    size_t origin[3] = {0, 0, (size_t)image->first_layer};
    size_t texels[3];
    int along = image->image.ndim == 3 ? 2 : 1;
    measure(&image->image, texels);
    origin[along] += (size_t)first;
    texels[along] = (size_t)planes;
    cl_int code =
        to_image ? clEnqueueCopyBufferToImage(queue, buffer->handle, image->handle, 0, origin, texels, 0, NULL, NULL)
                 : clEnqueueCopyImageToBuffer(queue, image->handle, buffer->handle, origin, texels, 0, 0, NULL, NULL);
    return stencil_driver_check(code, "copy an image");
}

_Atomic int *stencil_image_verdict(const stencil_context *context, const stencil_image *image) {
    return &context->device
                ->verdicts[(image->storage == STENCIL_IMAGE) | (image->ndim == 3) << 1 |
                           (image->dtype == STENCIL_F16) << 2 | (image->channels == 1) << 3 | image->read_write << 4];
}
