/* The distance from cells to the nearest of many triangles. A work-item takes a brick of cells through a tree of boxes,
 * and passes over each box that is too far from all of them. lib/shapes/shapes.h describes the records. */

#define STENCIL_SIDE 4
#define STENCIL_BRICK (STENCIL_SIDE * STENCIL_SIDE * STENCIL_SIDE)
#define STENCIL_RECORD 16

/* The cells count from the brick's middle. */
typedef struct {
    real middle[3], at[3][STENCIL_BRICK];
    real nearest[STENCIL_BRICK], wanted[STENCIL_BRICK]; /* Squares: of the least distance, and of one worth finding. */
} stencil_brick;

/* A record's own coordinates: where they have the brick's middle, and their directions. */
typedef struct {
    real middle[3], axes[3][3];
} stencil_frame;

STENCIL_INLINE real stencil_above(real a, real b) { return a > b ? a : b; }
STENCIL_INLINE real stencil_below(real a, real b) { return a < b ? a : b; }

STENCIL_INLINE stencil_frame stencil_frame_of(STENCIL_GLOBAL const real *record, const stencil_brick *brick) {
    stencil_frame frame = {{0}, {{0}}};
    STENCIL_UNROLLED
    for (int own = 0; own < 3; own++) {
        STENCIL_UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            frame.axes[own][axis] = record[3 + 3 * own + axis];
            frame.middle[own] =
                stencil_mad(frame.axes[own][axis], brick->middle[axis] - record[axis], frame.middle[own]);
        }
    }
    return frame;
}

STENCIL_INLINE real stencil_along(const stencil_frame *frame, int own, const stencil_brick *brick, int cell) {
    real sum = frame->middle[own];
    STENCIL_UNROLLED
    for (int axis = 0; axis < 3; axis++)
        sum = stencil_mad(frame->axes[own][axis], brick->at[axis][cell], sum);
    return sum;
}

/* The square of the distance from a box to a place in its own coordinates. */
STENCIL_INLINE real stencil_outside(const real *halves, real x, real y, real z) {
    x = stencil_above(stencil_above(x, -x) - halves[0], 0);
    y = stencil_above(stencil_above(y, -y) - halves[1], 0);
    z = stencil_above(stencil_above(z, -z) - halves[2], 0);
    return stencil_mad(x, x, stencil_mad(y, y, z * z));
}

STENCIL_INLINE real stencil_from_middle(STENCIL_GLOBAL const real *box, const stencil_brick *brick) {
    const stencil_frame frame = stencil_frame_of(box, brick);
    const real halves[3] = {box[12], box[13], box[14]};
    return stencil_outside(halves, frame.middle[0], frame.middle[1], frame.middle[2]);
}

STENCIL_INLINE bool stencil_is_wanted(STENCIL_GLOBAL const real *box, const stencil_brick *brick) {
    const stencil_frame frame = stencil_frame_of(box, brick);
    const real halves[3] = {box[12], box[13], box[14]};
    int any = 0;
    STENCIL_VECTORISED(8)
    for (int cell = 0; cell < STENCIL_BRICK; cell++)
        any |= stencil_outside(halves, stencil_along(&frame, 0, brick, cell), stencil_along(&frame, 1, brick, cell),
                               stencil_along(&frame, 2, brick, cell)) < brick->wanted[cell];
    return any;
}

/* The square of the distance in a plane to the edge from the origin to (u, v), whose length squared is 1 / `inverse`.
 */
STENCIL_INLINE real stencil_from_edge(real x, real y, real u, real v, real inverse) {
    const real share = stencil_below(stencil_above(stencil_mad(x, u, y * v) * inverse, 0), 1);
    x = stencil_mad(-share, u, x);
    y = stencil_mad(-share, v, y);
    return stencil_mad(x, x, y * y);
}

STENCIL_INLINE void stencil_try(STENCIL_GLOBAL const real *triangle, stencil_brick *brick, real exact, real enough) {
    const stencil_frame frame = stencil_frame_of(triangle, brick);
    const real base = triangle[12], left = triangle[13], right = base - left, height = triangle[14];
    const real over_left = 1 / stencil_above(stencil_mad(left, left, height * height), 0x1p-100f);
    const real over_right = 1 / stencil_above(stencil_mad(right, right, height * height), 0x1p-100f);
    STENCIL_VECTORISED(8)
    for (int cell = 0; cell < STENCIL_BRICK; cell++) {
        const real x = stencil_along(&frame, 0, brick, cell), y = stencil_along(&frame, 1, brick, cell);
        const real z = stencil_along(&frame, 2, brick, cell), back = base - x;
        const real past = stencil_below(stencil_below(x, back), 0);
        const real edges = stencil_below(stencil_mad(past, past, y * y),
                                         stencil_below(stencil_from_edge(x, y, left, height, over_left),
                                                       stencil_from_edge(back, y, right, height, over_right)));
        const bool over = (past == 0) & (y >= 0) & (x * height >= y * left) & (back * height >= y * right);
        const real square = stencil_below(stencil_mad(z, z, over ? 0 : edges), brick->nearest[cell]);
        brick->nearest[cell] = square;
        brick->wanted[cell] = stencil_above(stencil_below(square, exact), enough * square);
    }
}

/* Takes `count` of the bricks in a box of them, in C order from number `first`. The tree has `leaves`, which share the
 * triangles evenly, and box n holds boxes 2n and 2n + 1. `setting` has the place of the grid's first cell, its
 * spacings, the square of the distance up to which results are exact, and beyond that the share of a square worth
 * finding. */
STENCIL_KERNEL stencil_distances(STENCIL_GLOBAL const real *restrict boxes, stencil_long leaves,
                                 STENCIL_GLOBAL const real *restrict triangles, stencil_long triangle_count,
                                 STENCIL_GLOBAL const real *restrict setting, stencil_cells bricks, stencil_long first,
                                 stencil_long count, STENCIL_GLOBAL real *restrict distances) {
    stencil_brick brick;
    int pending[32], depth = 1;
    if (stencil_thread(0) >= count)
        return;
    stencil_long number = first + stencil_thread(0);
    STENCIL_UNROLLED
    for (int axis = 2; axis >= 0; axis--) {
        const stencil_long length = bricks.end[axis] - bricks.begin[axis];
        const real cell = (real)(STENCIL_SIDE * (bricks.begin[axis] + number % length)) + 0.5f * (STENCIL_SIDE - 1);
        brick.middle[axis] = stencil_mad(cell, setting[3 + axis], setting[axis]);
        number /= length;
        for (int n = 0; n < STENCIL_BRICK; n++)
            brick.at[axis][n] = ((real)(n >> 2 * (2 - axis) & 3) - 0.5f * (STENCIL_SIDE - 1)) * setting[3 + axis];
    }
    for (int n = 0; n < STENCIL_BRICK; n++)
        brick.nearest[n] = brick.wanted[n] = INFINITY;
    pending[0] = 1;
    while (depth > 0) {
        const stencil_long box = pending[--depth], leaf = box - leaves;
        if (!stencil_is_wanted(boxes + STENCIL_RECORD * box, &brick))
            continue;
        if (leaf < 0) {
            const int second = stencil_from_middle(boxes + STENCIL_RECORD * (2 * box + 1), &brick) <
                               stencil_from_middle(boxes + STENCIL_RECORD * 2 * box, &brick);
            pending[depth++] = (int)(2 * box) + !second;
            pending[depth++] = (int)(2 * box) + second;
            continue;
        }
        STENCIL_PLAIN
        for (stencil_long t = leaf * triangle_count / leaves; t < (leaf + 1) * triangle_count / leaves; t++)
            stencil_try(triangles + STENCIL_RECORD * t, &brick, setting[6], setting[7]);
    }
    for (int n = 0; n < STENCIL_BRICK; n++)
        distances[STENCIL_BRICK * stencil_thread(0) + n] = sqrt(brick.nearest[n]);
}
