/* Ghost cells, refreshed by whoever wrote the cells that they mirror. */

/* How a ghost cell follows from its mirror image, in stored units. */
typedef struct {
    real factor, offset;
    bool fixed; /* Whether it is the offset alone. */
} stencil_reflection;

/* `column` picks the pair, and the mirror image lies `away` cells off. */
STENCIL_INLINE stencil_reflection stencil_reflection_at(STENCIL_GLOBAL const stencil_walls *walls, stencil_wall wall,
                                                        stencil_cell column, stencil_long away) {
    STENCIL_GLOBAL const real *pair = (STENCIL_GLOBAL const real *)(walls + 1);
    pair += 2 * (wall.origin + column.i * wall.pitch[0] + column.j * wall.pitch[1] + column.k * wall.pitch[2]);
    stencil_reflection reflection = {pair[0], pair[1], wall.rule == STENCIL_GHOST_CONSTANT};
    if (wall.rule == STENCIL_GHOST_SLOPE)
        reflection.offset *= stencil_driver(fabs)((real)away);
    return reflection;
}

STENCIL_INLINE stencil_reflection stencil_driven(stencil_reflection reflection, real drive) {
    reflection.offset *= drive;
    return reflection;
}

STENCIL_INLINE real stencil_reflect(stencil_reflection reflection, real mirrored) {
    return reflection.fixed ? reflection.offset : reflection.offset + reflection.factor * mirrored;
}

STENCIL_INLINE int stencil_reflect_whole(stencil_reflection reflection, int mirrored) {
    return reflection.fixed ? (int)reflection.factor * 65536 + (int)reflection.offset : mirrored;
}

/* The ghost cells of one side whose mirror images lie in `box`. */
STENCIL_INLINE stencil_cells stencil_ghosts_of(STENCIL_GLOBAL const stencil_walls *walls, int axis, int side,
                                               stencil_cells box, stencil_long *reflection) {
    const stencil_long size = walls->layout.size[axis], inset = walls->wall[axis][side].inset;
    const stencil_long depth = walls->wall[axis][side].rule >= STENCIL_GHOST_MIRROR ? walls->wall[axis][side].depth : 0;
    const stencil_long within = inset == STENCIL_PAST_EDGE;
    /* A ghost cell within the domain may be updated after its image, so it stands for that too. */
    if (within && side && box.end[axis] == size)
        box.begin[axis] = stencil_min(box.begin[axis], size - 2);
    if (within && !side && box.begin[axis] == 0)
        box.end[axis] = stencil_max(box.end[axis], 2);
    /* A cell's coordinate and its mirror image's add up to this. */
    *reflection = side ? 2 * size - 1 - inset : inset - 1;
    stencil_long begin = *reflection - box.end[axis] + 1, end = *reflection - box.begin[axis] + 1;
    /* The one on the mirror follows from the edge cell. */
    end += inset == STENCIL_ON_GHOST && box.begin[axis] == 0;
    box.begin[axis] = stencil_max(begin, side ? size - within : -depth);
    box.end[axis] = stencil_min(end, side ? size + depth : within);
    return box;
}

/* A row whose cells all follow alike, from the row that lies `apart` elements on. */
STENCIL_INLINE void stencil_reflect_row(STENCIL_GLOBAL stencil_stored *row, stencil_long apart, stencil_long count,
                                        stencil_reflection reflection) {
    STENCIL_VECTORISED(8)
    for (stencil_long k = 0; k < count; k++)
        stencil_stored_store(row + k, stencil_reflect(reflection, stencil_stored_load(row + k + apart)));
}

#if STENCIL_INTEGERS
STENCIL_INLINE void stencil_wall_apply_whole(STENCIL_GLOBAL stencil_byte *bytes,
                                             STENCIL_GLOBAL const stencil_walls *walls, int axis, stencil_wall wall,
                                             const stencil_cells *box, stencil_long reflection) {
    STENCIL_GLOBAL int *ints = (STENCIL_GLOBAL int *)bytes;
    stencil_cell c = {0, 0, 0, 0};
    for (c.i = box->begin[0]; c.i < box->end[0]; c.i++)
        for (c.j = box->begin[1]; c.j < box->end[1]; c.j++) {
            STENCIL_PLAIN
            for (c.k = box->begin[2]; c.k < box->end[2]; c.k++) {
                const stencil_long at =
                    walls->layout.origin + c.i * walls->layout.pitch[0] + c.j * walls->layout.pitch[1] + c.k;
                const stencil_long away = reflection - 2 * (axis == 0 ? c.i : axis == 1 ? c.j : c.k);
                const stencil_long from =
                    wall.rule == STENCIL_GHOST_CONSTANT ? at : at + away * walls->layout.pitch[axis];
                const stencil_reflection rule = stencil_reflection_at(walls, wall, c, away);
                if (walls->whole_bytes == 1)
                    bytes[at] = stencil_reflect_whole(rule, bytes[from]);
                else
                    ints[at] = stencil_reflect_whole(rule, ints[from]);
            }
        }
}
#endif

/* Applies `rule` to the cells of `box`, with its offsets times `drive`. */
STENCIL_OUTLINE void stencil_wall_apply(STENCIL_GLOBAL stencil_stored *u, STENCIL_GLOBAL const stencil_walls *walls,
                                        int axis, int side, const stencil_cells *box, stencil_long rule,
                                        stencil_long reflection, real drive) {
    stencil_wall wall = walls->wall[axis][side];
    wall.rule = rule;
    stencil_long pitch_0 = walls->layout.pitch[0], pitch_1 = walls->layout.pitch[1], pitch = walls->layout.pitch[axis];
#if STENCIL_INTEGERS
    if (walls->whole_bytes) {
        stencil_wall_apply_whole((STENCIL_GLOBAL stencil_byte *)u, walls, axis, wall, box, reflection);
        return;
    }
#endif
    u += walls->layout.origin;
    STENCIL_PLAIN
    for (stencil_long i = box->begin[0]; i < box->end[0]; i++) {
        STENCIL_PLAIN
        for (stencil_long j = box->begin[1]; j < box->end[1]; j++) {
            STENCIL_GLOBAL stencil_stored *row = u + i * pitch_0 + j * pitch_1;
            stencil_cell column = {i, j, box->begin[2], 0};
            if (axis < 2 && wall.pitch[2] == 0) {
                stencil_long away = reflection - 2 * (axis == 0 ? i : j);
                stencil_reflect_row(row + column.k, rule == STENCIL_GHOST_CONSTANT ? 0 : away * pitch,
                                    box->end[2] - column.k,
                                    stencil_driven(stencil_reflection_at(walls, wall, column, away), drive));
                continue;
            }
            STENCIL_PLAIN
            for (; column.k < box->end[2]; column.k++) {
                stencil_long away = reflection - 2 * (axis == 0 ? i : axis == 1 ? j : column.k);
                real mirrored = rule == STENCIL_GHOST_CONSTANT ? 0 : stencil_stored_load(row + column.k + away * pitch);
                stencil_stored_store(
                    row + column.k,
                    stencil_reflect(stencil_driven(stencil_reflection_at(walls, wall, column, away), drive), mirrored));
            }
        }
    }
}

/* Refreshes the ghost cells along one axis that mirror cells of `box`. `drives` has what the values of its two sides
 * are multiplied by, or is null for ones. */
STENCIL_OUTLINE void stencil_mirror_axis(STENCIL_GLOBAL stencil_stored *u, STENCIL_GLOBAL const stencil_walls *walls,
                                         int axis, const stencil_cells *box, const real *drives) {
    /* On a short axis one side mirrors the other's pinned cell, so both of those come first. */
    STENCIL_PLAIN
    for (int side = 0; side < 2; side++) {
        stencil_cells edge = *box;
        edge.begin[axis] = side ? walls->layout.size[axis] - 1 : 0;
        edge.end[axis] = edge.begin[axis] + 1;
        if (walls->wall[axis][side].pinned && walls->wall[axis][side].inset == STENCIL_ON_EDGE &&
            box->begin[axis] <= edge.begin[axis] && edge.end[axis] <= box->end[axis])
            stencil_wall_apply(u, walls, axis, side, &edge, STENCIL_GHOST_CONSTANT, 0, (drives ? drives[side] : 1) / 2);
    }
    STENCIL_PLAIN
    for (int side = 0; side < 2; side++) {
        const stencil_long rule = walls->wall[axis][side].rule, pinned = walls->wall[axis][side].pinned;
        const real drive = drives ? drives[side] : 1;
        stencil_long reflection;
        stencil_cells ghosts = stencil_ghosts_of(walls, axis, side, *box, &reflection);
        if (walls->wall[axis][side].inset == STENCIL_ON_GHOST && ghosts.begin[axis] < 0 && ghosts.end[axis] == 0) {
            /* Unless it is pinned, the cell on the mirror continues the edge cell. */
            stencil_cells on = ghosts;
            on.begin[axis] = ghosts.end[axis] = -1;
            stencil_wall_apply(u, walls, axis, side, &on, pinned ? STENCIL_GHOST_CONSTANT : rule, -1,
                               pinned ? drive / 2 : drive);
        }
        if (ghosts.begin[axis] < ghosts.end[axis])
            stencil_wall_apply(u, walls, axis, side, &ghosts, rule, reflection, drive);
    }
}

/* Refreshes every ghost cell that follows from the cells of `written`. Each axis also mirrors the ghost cells that the
 * axes before it made, so the later axis decides a corner. */
STENCIL_OUTLINE void stencil_mirror_box(STENCIL_GLOBAL stencil_stored *u, STENCIL_GLOBAL const stencil_walls *walls,
                                        const stencil_cells *written, const real *drives) {
    stencil_cells boxes[9];
    int count = 1;
    boxes[0] = *written;
    STENCIL_PLAIN
    for (int axis = 0; axis < 3; axis++) {
        if (written->begin[axis] >= walls->quiet.begin[axis] && written->end[axis] <= walls->quiet.end[axis])
            continue;
        STENCIL_PLAIN
        for (int b = count - 1; b >= 0; b--) {
            stencil_mirror_axis(u, walls, axis, &boxes[b], drives ? drives + 2 * axis : drives);
            STENCIL_PLAIN
            for (int side = 0; side < 2 && axis < 2; side++) {
                stencil_long reflection;
                stencil_cells ghosts = stencil_ghosts_of(walls, axis, side, boxes[b], &reflection);
                if (ghosts.begin[axis] < ghosts.end[axis])
                    boxes[count++] = ghosts;
            }
        }
    }
}

STENCIL_INLINE void stencil_mirror(STENCIL_GLOBAL stencil_stored *u, STENCIL_GLOBAL const stencil_walls *walls,
                                   stencil_cells written, const real *drives) {
    bool quiet = true;
    STENCIL_UNROLLED
    for (int axis = 0; axis < 3; axis++)
        quiet &= (written.begin[axis] >= walls->quiet.begin[axis]) & (written.end[axis] <= walls->quiet.end[axis]);
    if (!quiet) {
        stencil_cells copy = written;
        stencil_mirror_box(u, walls, &copy, drives);
    }
}
