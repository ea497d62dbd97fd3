/* Copies an image a texel at a time, the way that the engine reads and writes one. */

#if STENCIL_ONE_IMAGE
#define STENCIL_WHOLE STENCIL_LEVEL_whole(0)
#else
#define STENCIL_WHOLE
#endif

STENCIL_KERNEL stencil_round_trip(STENCIL_GLOBAL float *seen,
                                  stencil_layout layout STENCIL_WHOLE STENCIL_LEVEL_image(now, 0, read)
                                      STENCIL_LEVEL_image(out, 0, write)) {
    stencil_long cell = stencil_thread(0);
    stencil_cell stencil_c = {cell / layout.pitch[0], cell % layout.pitch[0] / layout.size[2], cell % layout.size[2],
                              0};
    if (stencil_c.i >= layout.size[0])
        return;
    float4 texel = stencil_texel_read(now, 0);
    seen[cell] = stencil_channel(texel, stencil_c.k);
    if (stencil_c.k % STENCIL_CHANNELS == 0)
        stencil_texel_write(out, 0, texel);
}
