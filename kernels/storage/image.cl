/* Fields in images, which have no ghost cells. A kernel may not read and write one image through two arguments, even in
 * different layers. So each time level is an image of its own, or with STENCIL_ONE_IMAGE some layers of one read-write
 * array. A texel holds STENCIL_CHANNELS cells of a row. */

#if STENCIL_DIALECT
/* CUDA reads through a texture, which widens float16, and writes bits through a surface, whose x counts bytes. */
typedef struct {
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
} STENCIL_READ_IMAGE, STENCIL_WRITTEN_IMAGE;

#define stencil_texel_x(c) ((int)(c).k / STENCIL_CHANNELS)
#define stencil_texel_y(c) ((int)(STENCIL_NDIM == 3 ? (c).j : (c).i))
#define stencil_texel_z(c) (STENCIL_NDIM == 3 ? (int)(c).i : 0)

STENCIL_INLINE float4 stencil_texture_read(STENCIL_READ_IMAGE image, stencil_cell c) {
    const float x = stencil_texel_x(c) + 0.5f, y = stencil_texel_y(c) + 0.5f;
#if STENCIL_LAYERED
    return tex2DLayered<float4>(image.texture, x, y, stencil_texel_z(c));
#elif STENCIL_NDIM == 3
    return tex3D<float4>(image.texture, x, y, stencil_texel_z(c) + 0.5f);
#else
    return tex2D<float4>(image.texture, x, y);
#endif
}

STENCIL_INLINE void stencil_surface_write(STENCIL_WRITTEN_IMAGE image, stencil_cell c, float4 texel) {
#if STENCIL_HALF && STENCIL_CHANNELS == 4
    const ushort4 bits = {stencil_narrow(texel.x), stencil_narrow(texel.y), stencil_narrow(texel.z),
                          stencil_narrow(texel.w)};
#elif STENCIL_HALF
    const ushort bits = stencil_narrow(texel.x);
#elif STENCIL_CHANNELS == 4
    const float4 bits = texel;
#else
    const float bits = texel.x;
#endif
    const int x = stencil_texel_x(c) * (int)sizeof bits;
#if STENCIL_LAYERED
    surf2DLayeredwrite(bits, image.surface, x, stencil_texel_y(c), stencil_texel_z(c));
#elif STENCIL_NDIM == 3
    surf3Dwrite(bits, image.surface, x, stencil_texel_y(c), stencil_texel_z(c));
#else
    surf2Dwrite(bits, image.surface, x, stencil_texel_y(c));
#endif
}

#define stencil_texel_read(whole, level, c) stencil_texture_read(level, c)
#define stencil_texel_write(whole, level, c, texel) stencil_surface_write(level, c, texel)
#define stencil_texel_of(value) make_float4(value, 0, 0, 0)

/* What the schedules use of OpenCL's vectors. */
STENCIL_INLINE float4 vload4(int offset, const float *cells) {
    return make_float4(cells[4 * offset], cells[4 * offset + 1], cells[4 * offset + 2], cells[4 * offset + 3]);
}
STENCIL_INLINE float4 operator*(float4 a, float b) { return make_float4(a.x * b, a.y * b, a.z * b, a.w * b); }
#else
#define stencil_texel_of(value) (float4)(value)

#if STENCIL_LAYERED
#define STENCIL_IMAGE image2d_array_t
#elif STENCIL_NDIM == 3
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#define STENCIL_IMAGE image3d_t
#else
#define STENCIL_IMAGE image2d_t
#endif

#if STENCIL_NDIM == 3
#define stencil_texel_at(c, layer) (int4)((int)(c).k / STENCIL_CHANNELS, (int)(c).j, (int)(c).i + (layer), 0)
#elif STENCIL_LAYERED
#define stencil_texel_at(c, layer) (int4)((int)(c).k / STENCIL_CHANNELS, (int)(c).i, layer, 0)
#else
#define stencil_texel_at(c, layer) (int2)((int)(c).k / STENCIL_CHANNELS, (int)(c).i)
#endif

#if STENCIL_ONE_IMAGE
/* A level's argument is its first layer in the whole image. */
typedef int STENCIL_READ_IMAGE, STENCIL_WRITTEN_IMAGE;
#define STENCIL_WHOLE_IMAGE __read_write STENCIL_IMAGE
#define stencil_texel_read(whole, level, c) read_imagef(whole, stencil_texel_at(c, level))
#define stencil_texel_write(whole, level, c, texel) write_imagef(whole, stencil_texel_at(c, level), texel)
#else
/* Only reads that are unnormalised, nearest and clamped are exact. */
__constant sampler_t stencil_sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
#define STENCIL_READ_IMAGE __read_only STENCIL_IMAGE
#define STENCIL_WRITTEN_IMAGE __write_only STENCIL_IMAGE
#define stencil_texel_read(whole, level, c) read_imagef(level, stencil_sampler, stencil_texel_at(c, 0))
#define stencil_texel_write(whole, level, c, texel) write_imagef(level, stencil_texel_at(c, 0), texel)
#endif
#endif

STENCIL_INLINE real stencil_channel(float4 texel, stencil_long k) {
    if (STENCIL_CHANNELS == 1)
        return texel.x;
    real low = k & 1 ? texel.y : texel.x, high = k & 1 ? texel.w : texel.z;
    return k & 2 ? high : low;
}

#define stencil_image_read(whole, level, c) stencil_channel(stencil_texel_read(whole, level, c), (c).k)

/* An image may round float16 toward zero, so what is written has been rounded already. With four channels, one cell
 * cannot be written alone. The schedule then collects four, and writes them as a texel. */
#define stencil_image_write(whole, level, c, value) \
    if (STENCIL_CHANNELS == 1) \
    stencil_texel_write(whole, level, c, stencil_texel_of(value))
