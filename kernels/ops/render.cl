/* A picture in three passes: each pixel's value, the range of those, and their colours. */

/* The cells that a pixel covers along one side, counted from this part's first. */
STENCIL_INLINE void stencil_pixel_span(stencil_picture_side side, stencil_long pixel, stencil_long *begin,
                                       stencil_long *end) {
    pixel = side.reversed ? side.pixels - 1 - pixel : pixel;
    bool shrinks = side.cells >= side.pixels;
    *begin = (shrinks ? pixel * side.cells : (2 * pixel + 1) * side.cells / 2) / side.pixels - side.first;
    *end = shrinks ? (pixel + 1) * side.cells / side.pixels - side.first : *begin + 1;
}

/* Gives each pixel this part's share of its mean. */
STENCIL_KERNEL stencil_average(STENCIL_GLOBAL const stencil_element *restrict cells, stencil_long origin,
                               stencil_long exponent, stencil_picture_side across, stencil_picture_side down,
                               STENCIL_GLOBAL real *restrict means) {
    stencil_long pixel = stencil_thread(0), left, right, top, bottom;
    if (pixel >= across.pixels * down.pixels)
        return;
    stencil_pixel_span(across, pixel % across.pixels, &left, &right);
    stencil_pixel_span(down, pixel / across.pixels, &top, &bottom);
    stencil_wide mean = 0;
    for (stencil_long y = stencil_max(top, 0); y < stencil_min(bottom, down.own); y++) {
        stencil_wide row = 0;
        for (stencil_long x = stencil_max(left, 0); x < stencil_min(right, across.own); x++)
            row += stencil_element_load(cells + origin + y * down.pitch + x * across.pitch);
        mean += row / (right - left);
    }
    means[pixel] = mean / (bottom - top) * ldexp((stencil_wide)1, (int)exponent);
}

/* Each of `shares` work-items leaves the least and the largest of its finite means. */
STENCIL_KERNEL stencil_range(STENCIL_GLOBAL const real *restrict means, stencil_long count, stencil_long shares,
                             STENCIL_GLOBAL real *restrict ends) {
    stencil_long share = stencil_thread(0);
    real low = INFINITY, high = -INFINITY;
    for (stencil_long pixel = share * count / shares; pixel < (share + 1) * count / shares; pixel++) {
        real mean = means[pixel];
        low = mean < low && mean > -INFINITY ? mean : low;
        high = mean > high && mean < INFINITY ? mean : high;
    }
    ends[2 * share] = low;
    ends[2 * share + 1] = high;
}

/* The palette has 256 colours from `low` to `high`, and then one for what is not finite. Halving keeps the difference
 * of the ends finite. */
STENCIL_KERNEL stencil_colour(STENCIL_GLOBAL const real *restrict means, stencil_long count, real low, real high,
                              STENCIL_GLOBAL const unsigned *restrict palette,
                              STENCIL_GLOBAL unsigned *restrict pixels) {
    stencil_long pixel = stencil_thread(0);
    if (pixel >= count)
        return;
    real mean = means[pixel], level = (mean / 2 - low / 2) / (high / 2 - low / 2) * 256;
    pixels[pixel] = palette[!(mean > -INFINITY && mean < INFINITY) ? 256
                            : level > 255                          ? 255
                            : level > 0                            ? (int)level
                                                                   : 0];
}
