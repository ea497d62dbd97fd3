/* Images: their limits, their allocation, and copies to and from buffers. */
#include <inttypes.h>

#include "base/error.h"
#include "base/integers.h"
#include "base/view.h"
#include "device/common.h"

stencil_status stencil_image_check(const stencil_context *context, const stencil_image *image, int levels) {
    const stencil_traits *device = &context->traits;
    if (!device->images)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s has no images: use buffer storage", device->name);
    if (stencil_image_is_3d(image) && !device->writes_3d_images)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s cannot write 3D images: use image_array or buffer storage",
                            device->name);
    size_t texels[3];
    stencil_image_measure(image, texels);
    texels[2] *= (size_t)levels;
    for (int i = 0; i < 3; i++) {
        int64_t most = stencil_image_is_3d(image) ? device->image_3d[i]
                       : i < 2                    ? device->image_2d[i]
                                                  : device->image_layers;
        if ((int64_t)texels[i] > stencil_max(most, 1))
            return stencil_fail(STENCIL_UNSUPPORTED,
                                "the image needs %zu texels along %c, with any layers, and %s allows %" PRId64
                                ": use buffer storage",
                                texels[i], "xyz"[i], device -> name, most);
    }
    return STENCIL_OK;
}

/* One image, with room for `levels`. */
static stencil_status allocate(stencil_context *context, const stencil_image *image, int levels, const char *what,
                               stencil_memory **memory) {
    size_t texels[3];
    stencil_image_measure(image, texels);
    size_t bytes =
        texels[0] * texels[1] * texels[2] * (size_t)(levels * image->channels) * stencil_dtype_bytes(image->dtype);
    STENCIL_TRY(stencil_memory_reserve(context, bytes, what, memory));
    (*memory)->image = *image;
    return context->backend->create_image(*memory, levels);
}

static stencil_status make_level(stencil_memory *array, int level, int count, stencil_memory **memory) {
    size_t texels[3];
    stencil_image_measure(&array->image, texels);
    STENCIL_TRY(stencil_memory_divide(array, level * (int64_t)texels[2], array->bytes / (size_t)count, memory));
    (*memory)->handle = array->handle;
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
            status = context->backend->clear(levels[level], context->set_up);
    }
    if (status == STENCIL_OK)
        status = context->backend->finish(context->set_up, "allocate an image");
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

int64_t stencil_image_first_layer(const stencil_memory *memory) { return memory->image.storage ? memory->start : 0; }

stencil_status stencil_image_copy(stencil_memory *image, stencil_memory *buffer, int64_t first, int64_t planes,
                                  bool to_image) {
    size_t origin[3] = {0, 0, (size_t)image->start};
    size_t texels[3];
    int along = image->image.ndim == 3 ? 2 : 1;
    stencil_image_measure(&image->image, texels);
    origin[along] += (size_t)first;
    texels[along] = (size_t)planes;
    return image->context->backend->copy_texels(image, buffer, origin, texels, to_image);
}

_Atomic int *stencil_image_verdict(const stencil_context *context, const stencil_image *image) {
    return &context->device
                ->verdicts[(image->storage == STENCIL_IMAGE) | (image->ndim == 3) << 1 |
                           (image->dtype == STENCIL_F16) << 2 | (image->channels == 1) << 3 | image->read_write << 4];
}
