/* Copies a box's bits into C order, or back if it `writes`. A work-item takes `span` neighbouring cells of a row. */

#define STENCIL_COPY_AS(type) \
    for (stencil_long k = 0; k < count && element == sizeof(type); k++) \
    ((STENCIL_GLOBAL type *)to)[k] = ((STENCIL_GLOBAL const type *)from)[k]

STENCIL_KERNEL stencil_copy_packed(STENCIL_GLOBAL stencil_byte *cells, stencil_layout box,
                                   STENCIL_GLOBAL stencil_byte *packed, stencil_long offset, stencil_long element,
                                   stencil_long span, stencil_long writes) {
    const stencil_long spans = (box.size[2] + span - 1) / span;
    const stencil_long row = stencil_thread(0) / spans, first = stencil_thread(0) % spans * span;
    const stencil_long count = stencil_min(span, box.size[2] - first);
    if (row >= box.size[0] * box.size[1])
        return;
    cells += (box.origin + row / box.size[1] * box.pitch[0] + row % box.size[1] * box.pitch[1] + first) * element;
    packed += offset + (row * box.size[2] + first) * element;
    STENCIL_GLOBAL stencil_byte *to = writes ? cells : packed, *from = writes ? packed : cells;
    STENCIL_COPY_AS(stencil_byte);
    STENCIL_COPY_AS(unsigned short);
    STENCIL_COPY_AS(unsigned);
    STENCIL_COPY_AS(stencil_long);
}
