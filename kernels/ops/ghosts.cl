/* Whole faces of ghost and halo cells. The host defines stencil_element as the field's own type. */

/* One work-item takes the columns along `axis` through `span` neighbouring cells of `face`. */
STENCIL_INLINE bool stencil_columns(stencil_cells face, int axis, stencil_cells span, stencil_cells *columns) {
    stencil_long item = stencil_thread(0);
    *columns = face;
    STENCIL_PLAIN
    for (int other = 2; other >= 0; other--) {
        if (other == axis)
            continue;
        stencil_long spans = (face.end[other] - face.begin[other] + span.end[other] - 1) / span.end[other];
        columns->begin[other] += item % spans * span.end[other];
        columns->end[other] = stencil_min(columns->begin[other] + span.end[other], face.end[other]);
        item /= spans;
    }
    return item == 0;
}

STENCIL_KERNEL stencil_refresh(STENCIL_GLOBAL stencil_byte *bytes, stencil_long skipped,
                               STENCIL_GLOBAL const stencil_walls *all_walls, stencil_long place, real low_drive,
                               real high_drive, stencil_cells face, stencil_long axis, stencil_cells span) {
    STENCIL_GLOBAL stencil_stored *u = (STENCIL_GLOBAL stencil_stored *)(bytes + skipped);
    STENCIL_GLOBAL const stencil_walls *walls = all_walls + place;
    stencil_cells column;
    if (!stencil_columns(face, axis, span, &column))
        return;
    const real drives[2] = {low_drive, high_drive};
    stencil_mirror_axis(u, walls, axis, &column, drives);
    STENCIL_PLAIN
    for (int side = 0; side < 2; side++) {
        column.begin[axis] = side ? walls->layout.size[axis] : -walls->layout.margin[axis];
        column.end[axis] = column.begin[axis] + walls->layout.margin[axis];
        if (walls->wall[axis][side].rule == STENCIL_GHOST_CONSTANT)
            stencil_wall_apply(u, walls, axis, side, &column, STENCIL_GHOST_CONSTANT, 0, 1);
    }
}

/* Fills both margins of a periodic axis. Each cell copies the one a period nearer, so margins may exceed it.
 * A work-item takes `span` columns that are neighbours `along` an axis. The launch's second axis counts components. */
STENCIL_KERNEL stencil_wrap(STENCIL_GLOBAL stencil_element *u, stencil_layout layout, stencil_shifts shifts,
                            stencil_long axis, stencil_long along, stencil_long span) {
    const stencil_long across = 3 - axis - along, component = stencil_thread(1);
    const stencil_long stored = layout.size[along] + 2 * layout.margin[along], spans = (stored + span - 1) / span;
    const stencil_long line = stencil_thread(0) / spans, first = stencil_thread(0) % spans * span;
    if (line >= layout.size[across] + 2 * layout.margin[across])
        return;
    const stencil_long count = stencil_min(span, stored - first), apart = layout.pitch[along];
    const stencil_long pitch = layout.pitch[axis], period = layout.size[axis] * pitch;
    u += layout.origin + component * layout.length + (component < STENCIL_MAX_SHIFTED ? shifts.of[component] : 0);
    u += (line - layout.margin[across]) * layout.pitch[across] + (first - layout.margin[along]) * apart;
    STENCIL_PLAIN
    for (stencil_long depth = 0; depth < layout.margin[axis]; depth++) {
        STENCIL_GLOBAL stencil_element *high = u + period + depth * pitch, *low = u - (1 + depth) * pitch;
        for (stencil_long n = 0; n < count; n++)
            high[n * apart] = high[n * apart - period];
        for (stencil_long n = 0; n < count; n++)
            low[n * apart] = low[n * apart + period];
    }
}
