/* Finds how far the cells of a box that are not zero reach. The host defines stencil_bits as an unsigned type of a
 * cell's size, so that minus zero counts too. A work-item takes STENCIL_SPAN cells of a row, STENCIL_CHUNK at a time.
 */

STENCIL_INLINE bool stencil_any_set(STENCIL_GLOBAL const stencil_bits *cells, stencil_long count) {
    stencil_bits any = 0;
    if (count >= STENCIL_CHUNK) {
        STENCIL_VECTORISED(STENCIL_CHUNK)
        for (int n = 0; n < STENCIL_CHUNK; n++)
            any |= cells[n];
    } else {
        STENCIL_PLAIN
        for (int n = 0; n < count; n++)
            any |= cells[n];
    }
    return any != 0;
}

/* `marks` has a byte for each coordinate along each axis. The box's first cell has those at `first`. Of each span, only
 * the first and the last chunk that are set get marked along the row. */
STENCIL_KERNEL stencil_mark_extent(STENCIL_GLOBAL const stencil_bits *restrict cells, stencil_layout box,
                                   STENCIL_GLOBAL stencil_byte *restrict marks, stencil_cells first) {
    const stencil_long i = stencil_thread(box.size[1] > 1 ? 2 : 1), j = box.size[1] > 1 ? stencil_thread(1) : 0;
    stencil_long begin = stencil_thread(0) * STENCIL_SPAN, end = stencil_min(begin + STENCIL_SPAN, box.size[2]);
    if (i >= box.size[0] || j >= box.size[1])
        return;
    cells += box.origin + i * box.pitch[0] + j * box.pitch[1];
    while (begin < end && !stencil_any_set(cells + begin, end - begin))
        begin += STENCIL_CHUNK;
    if (begin >= end)
        return;
    while (end - STENCIL_CHUNK > begin && !stencil_any_set(cells + end - STENCIL_CHUNK, STENCIL_CHUNK))
        end -= STENCIL_CHUNK;
    marks[first.begin[0] + i] = marks[first.begin[1] + j] = 1;
    marks[first.begin[2] + begin] = marks[first.begin[2] + end - 1] = 1;
}
