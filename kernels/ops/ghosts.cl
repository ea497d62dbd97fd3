/* Whole faces of ghost and halo cells. One work-item takes the column along `axis` through one cell of `face`. */

STENCIL_INLINE bool stencil_column(stencil_cells face, int axis, stencil_cells *column) {
    stencil_long item = stencil_thread(0);
    *column = face;
    STENCIL_PLAIN
    for (int other = 2; other >= 0; other--) {
        if (other == axis)
            continue;
        stencil_long length = face.end[other] - face.begin[other];
        column->begin[other] += item % length;
        column->end[other] = column->begin[other] + 1;
        item /= length;
    }
    return item == 0;
}

STENCIL_KERNEL stencil_refresh(STENCIL_GLOBAL stencil_stored *u, STENCIL_GLOBAL const stencil_walls *walls,
                               stencil_cells face, stencil_long axis) {
    stencil_cells column;
    if (!stencil_column(face, axis, &column))
        return;
    stencil_mirror_axis(u, walls, axis, &column);
    STENCIL_PLAIN
    for (int side = 0; side < 2; side++) {
        column.begin[axis] = side ? walls->layout.size[axis] : -walls->layout.margin[axis];
        column.end[axis] = column.begin[axis] + walls->layout.margin[axis];
        if (walls->wall[axis][side].rule == STENCIL_GHOST_CONSTANT)
            stencil_wall_apply(u, walls, axis, side, &column, STENCIL_GHOST_CONSTANT, 0);
    }
}

/* Fills both margins of a periodic axis. Each cell copies the one a period nearer, so margins may exceed it. */
STENCIL_KERNEL stencil_wrap(STENCIL_GLOBAL stencil_stored *u, stencil_layout layout, stencil_long components,
                            stencil_cells face, stencil_long axis) {
    stencil_cells column;
    if (!stencil_column(face, axis, &column))
        return;
    stencil_long pitch = layout.pitch[axis], period = layout.size[axis] * pitch;
    u += layout.origin + column.begin[0] * layout.pitch[0] + column.begin[1] * layout.pitch[1] + column.begin[2];
    STENCIL_PLAIN
    for (stencil_long component = 0; component < components; component++, u += layout.length) {
        STENCIL_PLAIN
        for (stencil_long depth = 0; depth < layout.margin[axis]; depth++) {
            u[period + depth * pitch] = u[depth * pitch];
            u[(-1 - depth) * pitch] = u[period + (-1 - depth) * pitch];
        }
    }
}
