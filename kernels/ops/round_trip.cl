/* Copies an image a texel at a time, the way that the engine reads and writes one. */

STENCIL_KERNEL stencil_round_trip(STENCIL_GLOBAL float *seen, stencil_layout layout,
#if STENCIL_ONE_IMAGE
                                  STENCIL_WHOLE_IMAGE whole,
#endif
                                  STENCIL_READ_IMAGE now, STENCIL_WRITTEN_IMAGE next) {
    stencil_long n = stencil_thread(0);
    stencil_cell cell = {n / layout.pitch[0], n % layout.pitch[0] / layout.size[2], n % layout.size[2], 0};
    if (cell.i >= layout.size[0])
        return;
    float4 texel = stencil_texel_read(whole, now, cell);
    seen[n] = stencil_channel(texel, cell.k);
    if (cell.k % STENCIL_CHANNELS == 0)
        stencil_texel_write(whole, next, cell, texel);
}
