/* The wavefront's geometry. A level is one stage of one step, counted from the launch.
 *
 * Along an axis that is cut, the first launch takes the tiles between the cuts, which shrink by the skew at each level.
 * The second takes the gaps around the cuts, which grow. With several such axes there is a launch for each combination.
 * The two walls count as one more cut, whose gap comes in two halves, so every launch has the same number of tiles. */

/* Axes that the grid lacks are known when compiling. */
#define STENCIL_HAS_AXIS(axis) ((axis) == 2 || STENCIL_NDIM > 1 + (axis))

/* Narrows `box` to `limit`, and says whether any cell is left. */
STENCIL_INLINE bool stencil_cells_clip(stencil_cells *box, stencil_cells limit) {
    bool any = true;
    STENCIL_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        if (!STENCIL_HAS_AXIS(axis))
            continue;
        box->begin[axis] = stencil_max(box->begin[axis], limit.begin[axis]);
        box->end[axis] = stencil_min(box->end[axis], limit.end[axis]);
        any &= box->begin[axis] < box->end[axis];
    }
    return any;
}

/* A tile along one axis. At level l it spans from begin + l * slope to end - l * slope. */
typedef struct {
    stencil_long begin, end, slope;
} stencil_span;

/* How far into a periodic halo a level must compute, for the later ones to find the `needed` cells. */
STENCIL_INLINE stencil_long stencil_halo_reach(STENCIL_GLOBAL const stencil_geometry *geometry,
                                               const stencil_cuts *cuts, int axis, stencil_long needed) {
    /* The quantum is a power of two. */
    stencil_long reach = (needed + cuts->quantum[axis] - 1) & -cuts->quantum[axis];
    return stencil_min(reach, geometry->halo[axis]);
}

/* The tile after cut number `cut`, or the gap around that cut. */
STENCIL_INLINE stencil_span stencil_span_at(const stencil_cuts *cuts, int axis, stencil_long cut, bool gap) {
    stencil_long quantum = cuts->quantum[axis], tiles = cuts->tiles[axis];
    stencil_long first = cuts->range.begin[axis] - cuts->overhang[axis][0];
    stencil_long quanta = (cuts->range.end[axis] + cuts->overhang[axis][1] - first + quantum - 1) / quantum;
    stencil_span span = {first + quanta * cut / tiles * quantum, first + quanta * (cut + 1) / tiles * quantum, 0};
    if (gap)
        span.end = span.begin;
    if (tiles > 1)
        span.slope = gap ? -cuts->skew[axis] : cuts->skew[axis];
    return span;
}

STENCIL_INLINE stencil_long stencil_trail(const stencil_cuts *cuts, int axis, stencil_long level) {
    return STENCIL_STAGES == 2 ? (level + 1) / 2 * cuts->trail[axis][0] + level / 2 * cuts->trail[axis][1]
                               : level * cuts->skew[axis];
}

/* What the block that starts at `corner` computes at one level, if anything. Each level trails the one before along
 * every axis, so it reads only what this block and the blocks before it have finished. `row` steps of the batch came
 * before the launch. */
STENCIL_INLINE bool stencil_block_at(STENCIL_GLOBAL const stencil_geometry *geometry, const stencil_cuts *cuts,
                                     const stencil_span *spans, const stencil_long *corner, stencil_long level,
                                     stencil_long levels, stencil_long row, stencil_cells *box) {
    stencil_cells limit;
    STENCIL_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const stencil_long needed = stencil_late_reach(axis, levels - 1 - level);
        stencil_long reach = stencil_halo_reach(geometry, cuts, axis, needed);
        box->begin[axis] = STENCIL_HAS_AXIS(axis) ? corner[axis] - stencil_trail(cuts, axis, level) : 0;
        box->end[axis] = STENCIL_HAS_AXIS(axis) ? box->begin[axis] + cuts->block[axis] : 1;
        const stencil_long grown = (row + level / STENCIL_STAGES + 1) * cuts->growth[axis];
        stencil_long begin = stencil_max(cuts->spare[axis][0] - needed, cuts->lively.begin[axis] - grown);
        stencil_long end =
            stencil_min(geometry->size[axis] - cuts->spare[axis][1] + needed, cuts->lively.end[axis] + grown);
        begin &= -cuts->quantum[axis];
        end = (end + cuts->quantum[axis] - 1) & -cuts->quantum[axis];
        limit.begin[axis] = stencil_max(spans[axis].begin + level * spans[axis].slope, stencil_max(begin, -reach));
        limit.end[axis] =
            stencil_min(spans[axis].end - level * spans[axis].slope, stencil_min(end, geometry->size[axis] + reach));
    }
    return stencil_cells_clip(box, limit);
}
