/* Gathers by subsurface offset. For each lag h along `axis`, cell x of `sums` gets the forward field at x - h times the
 * adjoint one at x + h, over some slots of their histories. Each history has the place of its first cell. A work-item
 * takes `length` cells of a row, for one lag. */
STENCIL_KERNEL stencil_correlate(STENCIL_MESH_ARGUMENTS, STENCIL_GLOBAL const real *restrict forward,
                                 STENCIL_GLOBAL const real *restrict adjoint, STENCIL_GLOBAL real *restrict sums,
                                 stencil_long forward_first, stencil_long adjoint_first, stencil_long pitch0,
                                 stencil_long pitch1, stencil_long slot_pitch, stencil_long slots, stencil_long lags,
                                 stencil_long axis, stencil_long length, STENCIL_SHARE_ARGUMENTS) {
    const stencil_long item = share_begin + stencil_thread(0);
    if (item >= share_end)
        return;
    /* The lags of one row follow each other, since they read the same few rows. */
    const stencil_long pieces = n2 / length, k = item % pieces * length, lag = item / pieces % (2 * lags + 1);
    const stencil_long row = item / pieces / (2 * lags + 1), i = row / n1, j = row % n1;
    const stencil_long h = lag - lags, rim = h < 0 ? -h : h;
    if ((axis == 0 && (i < rim || i >= n0 - rim)) || (axis == 1 && (j < rim || j >= n1 - rim)))
        return;
    const stencil_long begin = axis == 2 ? stencil_max(k, rim) : k;
    const int count = stencil_max((axis == 2 ? stencil_min(k + length, n2 - rim) : k + length) - begin, 0);
    const stencil_long cell = i * pitch0 + j * pitch1 + begin, away = h * (axis == 0 ? pitch0 : axis == 1 ? pitch1 : 1);
    forward += forward_first + cell - away;
    adjoint += adjoint_first + cell + away;
    sums += (lag * n0 * n1 + row) * n2 + begin;
    STENCIL_PLAIN
    for (stencil_long slot = slots - 1; slot >= 0; slot--) {
        STENCIL_LONG(STENCIL_LANES)
        for (int n = 0; n < count; n++)
            sums[n] = stencil_mad(forward[slot * slot_pitch + n], adjoint[slot * slot_pitch + n], sums[n]);
    }
}
