/* Plain passes over a buffer. A work-item takes STENCIL_SPAN neighbouring cells, which the host defines.
 * It also defines stencil_element, and stencil_shown for what a caller gets. */

STENCIL_KERNEL stencil_rescale(STENCIL_GLOBAL stencil_stored *cells, stencil_long count, float factor) {
    for (stencil_long n = stencil_thread(0) * STENCIL_SPAN;
         n < stencil_min(count, (stencil_thread(0) + 1) * STENCIL_SPAN); n++)
        stencil_stored_store(cells + n, stencil_stored_load(cells + n) * factor);
}

/* Copies a box into C order, as values. */
STENCIL_KERNEL stencil_pack(STENCIL_GLOBAL const stencil_element *restrict cells, stencil_layout box, float unscale,
                            STENCIL_GLOBAL stencil_shown *restrict packed, stencil_long offset) {
    stencil_long spans = (box.size[2] + STENCIL_SPAN - 1) / STENCIL_SPAN;
    stencil_long row = stencil_thread(0) / spans, first = stencil_thread(0) % spans * STENCIL_SPAN;
    if (row >= box.size[0] * box.size[1])
        return;
    cells += box.origin + row / box.size[1] * box.pitch[0] + row % box.size[1] * box.pitch[1];
    packed += offset + row * box.size[2];
    for (stencil_long k = first; k < stencil_min(box.size[2], first + STENCIL_SPAN); k++)
#if STENCIL_HALF
        packed[k] = stencil_element_load(cells + k) * unscale;
#else
        packed[k] = cells[k];
#endif
}
