/* Images, as CUDA's arrays. */
#include <stdlib.h>

#include "base/host.h"
#include "base/view.h"
#include "device/cuda/driver.h"

enum { ZERO_BYTES = 4 << 20 };

static int create_objects(stencil_cuda_image *image) {
    enum { CLAMP = OUR_CU_TR_ADDRESS_MODE_CLAMP };
    /* Only reads that are unnormalised, nearest and clamped are exact. */
    const cu_sampler sampler = {{CLAMP, CLAMP, CLAMP}, .filter_mode = OUR_CU_TR_FILTER_MODE_POINT};
    const cu_resource resource = {OUR_CU_RESOURCE_TYPE_ARRAY, .array = image->array};
    int code = stencil_cu.cuTexObjectCreate(&image->objects.texture, &resource, &sampler, NULL);
    return code ? code : stencil_cu.cuSurfObjectCreate(&image->objects.surface, &resource);
}

stencil_status stencil_cuda_create_image(stencil_memory *memory, int levels) {
    const stencil_image *image = &memory->image;
    bool layered = image->storage == STENCIL_IMAGE_ARRAY;
    size_t texels[3];
    stencil_image_measure(image, texels);
    const cu_array_shape shape = {texels[0],
                                  texels[1],
                                  layered || stencil_image_is_3d(image) ? texels[2] * (size_t)levels : 0,
                                  image->dtype == STENCIL_F16 ? OUR_CU_AD_FORMAT_HALF : OUR_CU_AD_FORMAT_FLOAT,
                                  (unsigned)image->channels,
                                  OUR_CUDA_ARRAY3D_SURFACE_LDST | (layered ? OUR_CUDA_ARRAY3D_LAYERED : 0)};
    stencil_cuda_image *own = memory->handle = stencil_host_allocate(1, sizeof *own, "an image");
    if (!own)
        return STENCIL_NO_MEMORY;
    STENCIL_CUDA_ENTER(memory->context->scope->context);
    code = code ? code : stencil_cu.cuArray3DCreate(&own->array, &shape);
    STENCIL_TRY(stencil_cuda_check_allocation(code, memory->bytes));
    return stencil_cuda_check(create_objects(own), "create a texture");
}

void stencil_cuda_free_image(stencil_cuda_image *image) {
    if (image->objects.surface)
        stencil_cu.cuSurfObjectDestroy(image->objects.surface);
    if (image->objects.texture)
        stencil_cu.cuTexObjectDestroy(image->objects.texture);
    if (image->array)
        stencil_cu.cuArrayDestroy(image->array);
    free(image);
}

static size_t texel_bytes(const stencil_image *image) {
    return (size_t)image->channels * stencil_dtype_bytes(image->dtype);
}

/* The buffer has no gaps. */
static int move_texels(const stencil_memory *image, cu_address buffer, const size_t origin[3], const size_t texels[3],
                       bool to_image, void *stream) {
    size_t row = texels[0] * texel_bytes(&image->image);
    const cu_place array = {origin[0] * texel_bytes(&image->image), origin[1], origin[2],
                            .memory_type = OUR_CU_MEMORYTYPE_ARRAY,
                            .array = ((stencil_cuda_image *)image->handle)->array};
    const cu_place plain = {
        .memory_type = OUR_CU_MEMORYTYPE_DEVICE, .device = buffer, .pitch = row, .height = texels[1]};
    if (!row || !texels[1] || !texels[2])
        return 0;
    return stencil_cu.cuMemcpy3DAsync(
        &(cu_copy){to_image ? plain : array, to_image ? array : plain, row, texels[1], texels[2]}, stream);
}

stencil_status stencil_cuda_copy_texels(stencil_memory *image, stencil_memory *buffer, const size_t origin[3],
                                        const size_t texels[3], bool to_image) {
    stencil_cuda_queue *queue = image->context->queue;
    STENCIL_CUDA_ENTER(queue->context);
    code = stencil_cuda_begin(queue, code);
    if (!code)
        code = move_texels(image, stencil_cuda_address(buffer->handle), origin, texels, to_image, queue->stream);
    return stencil_cuda_end(queue, code, "copy an image");
}

/* The driver cannot fill an array, so this copies a few rows or planes of zeros over it. */
static int spread_zeros(const stencil_memory *image, void *stream) {
    size_t all[3];
    stencil_image_measure(&image->image, all);
    int64_t row = (int64_t)(all[0] * texel_bytes(&image->image));
    size_t rows = (size_t)stencil_clamp(ZERO_BYTES / row, 1, (int64_t)all[1]);
    size_t planes = (size_t)stencil_clamp(ZERO_BYTES / row / (int64_t)all[1], 1, (int64_t)all[2]);
    cu_address zeros = 0;
    int code = stencil_cu.cuMemAlloc(&zeros, (size_t)row * rows * planes);
    if (code)
        return code;
    code = stencil_cu.cuMemsetD8Async(zeros, 0, (size_t)row * rows * planes, stream);
    for (size_t z = 0; z < all[2] && !code; z += planes)
        for (size_t y = 0; y < all[1] && !code; y += rows) {
            const size_t texels[3] = {all[0], rows < all[1] - y ? rows : all[1] - y,
                                      planes < all[2] - z ? planes : all[2] - z};
            code = move_texels(image, zeros, (size_t[]){0, y, z + (size_t)image->start}, texels, true, stream);
        }
    int waited = stencil_cu.cuStreamSynchronize(stream);
    stencil_cu.cuMemFree(zeros);
    return code ? code : waited;
}

stencil_status stencil_cuda_clear_image(stencil_memory *memory, stencil_cuda_queue *queue) {
    STENCIL_CUDA_ENTER(queue->context);
    code = stencil_cuda_begin(queue, code);
    return stencil_cuda_end(queue, code ? code : spread_zeros(memory, queue->stream), "clear an image");
}
