/* Fields in images, which have no ghost cells. A kernel may not read and write one image through two arguments, even in
 * different layers. So each time level is an image of its own, or with STENCIL_ONE_IMAGE some layers of one read-write
 * array. A texel holds STENCIL_CHANNELS cells of a row. */

#if STENCIL_LAYERED
#define STENCIL_IMAGE image2d_array_t
#elif STENCIL_NDIM == 3
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#define STENCIL_IMAGE image3d_t
#else
#define STENCIL_IMAGE image2d_t
#endif

#define stencil_texel_x ((int)stencil_c.k / STENCIL_CHANNELS)
#if STENCIL_NDIM == 3
#define stencil_texel_at(layer) (int4)(stencil_texel_x, (int)stencil_c.j, (int)stencil_c.i + (layer), 0)
#elif STENCIL_LAYERED
#define stencil_texel_at(layer) (int4)(stencil_texel_x, (int)stencil_c.i, layer, 0)
#else
#define stencil_texel_at(layer) (int2)(stencil_texel_x, (int)stencil_c.i)
#endif

#if STENCIL_ONE_IMAGE
/* A level's argument is its first layer. */
#define STENCIL_LEVEL_image(level, array, access) , int stencil_##level##_##array
#define STENCIL_LEVEL_whole(array) , __read_write STENCIL_IMAGE stencil_whole_##array
#define stencil_texel_read(level, array) read_imagef(stencil_whole_##array, stencil_texel_at(stencil_##level##_##array))
#define stencil_texel_write(level, array, texel) \
    write_imagef(stencil_whole_##array, stencil_texel_at(stencil_##level##_##array), texel)
#else
/* Only reads that are unnormalised, nearest and clamped are exact. */
__constant sampler_t stencil_sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
#define STENCIL_LEVEL_image(level, array, access) , __##access##_only STENCIL_IMAGE stencil_##level##_##array
#define stencil_texel_read(level, array) read_imagef(stencil_##level##_##array, stencil_sampler, stencil_texel_at(0))
#define stencil_texel_write(level, array, texel) write_imagef(stencil_##level##_##array, stencil_texel_at(0), texel)
#endif

STENCIL_INLINE real stencil_channel(float4 texel, stencil_long k) {
    if (STENCIL_CHANNELS == 1)
        return texel.x;
    real low = k & 1 ? texel.y : texel.x, high = k & 1 ? texel.w : texel.z;
    return k & 2 ? high : low;
}

#define stencil_read_image(level, array, component) \
    stencil_unscale(array, stencil_channel(stencil_texel_read(level, array), stencil_c.k))

/* An image may round float16 toward zero, so what is written has been rounded already. */
#if STENCIL_CHANNELS == 1
#define stencil_write_image(level, array, component, value) \
    stencil_texel_write(level, array, (float4)(stencil_scale(array, value)))
#else
/* One cell cannot be written alone. The schedule collects four, and writes them with the second macro. */
#define stencil_write_image(level, array, component, value)
#define stencil_write_cells(level, array, cells) \
    stencil_texel_write(level, array, stencil_scale(array, (float4)((cells)[0], (cells)[1], (cells)[2], (cells)[3])))
#endif
