/* Plain passes over a buffer. A work-item takes STENCIL_SPAN neighbouring cells, which the host defines.
 * It also defines stencil_element, stencil_shown for what a copy holds, and STENCIL_WIDENS if those differ. */

STENCIL_KERNEL stencil_rescale(STENCIL_GLOBAL stencil_stored *cells, stencil_long count, float factor) {
    for (stencil_long n = stencil_thread(0) * STENCIL_SPAN;
         n < stencil_min(count, (stencil_thread(0) + 1) * STENCIL_SPAN); n++)
        stencil_stored_store(cells + n, stencil_stored_load(cells + n) * factor);
}

/* Copies a box to where `to` lays it out. */
STENCIL_KERNEL stencil_unload(STENCIL_GLOBAL const stencil_element *restrict cells, stencil_layout box, float unscale,
                              STENCIL_GLOBAL stencil_shown *restrict values, stencil_layout to) {
    stencil_long spans = (box.size[2] + STENCIL_SPAN - 1) / STENCIL_SPAN;
    stencil_long row = stencil_thread(0) / spans, first = stencil_thread(0) % spans * STENCIL_SPAN;
    if (row >= box.size[0] * box.size[1])
        return;
    cells += box.origin + row / box.size[1] * box.pitch[0] + row % box.size[1] * box.pitch[1];
    values += to.origin + row / box.size[1] * to.pitch[0] + row % box.size[1] * to.pitch[1];
    for (stencil_long k = first; k < stencil_min(box.size[2], first + STENCIL_SPAN); k++)
#if STENCIL_WIDENS
        values[k] = stencil_element_load(cells + k * box.pitch[2]) * unscale;
#else
        values[k] = cells[k * box.pitch[2]];
#endif
}
