/* Arithmetic on boxes of cells. */
#ifndef STENCIL_FIELD_BOXES_H
#define STENCIL_FIELD_BOXES_H

#include "base/integers.h"
#include "base/view.h"
#include "tables.h"

static inline int64_t stencil_cells_count(stencil_cells box) {
    int64_t count = 1;
    for (int axis = 0; axis < 3; axis++)
        count *= stencil_max(box.end[axis] - box.begin[axis], 0);
    return count;
}

static inline void stencil_cells_measure(stencil_cells box, int64_t shape[3]) {
    for (int axis = 0; axis < 3; axis++)
        shape[axis] = stencil_max(box.end[axis] - box.begin[axis], 0);
}

static inline stencil_cells stencil_cells_common(stencil_cells a, stencil_cells b) {
    for (int axis = 0; axis < 3; axis++) {
        a.begin[axis] = stencil_max(a.begin[axis], b.begin[axis]);
        a.end[axis] = stencil_max(stencil_min(a.end[axis], b.end[axis]), a.begin[axis]);
    }
    return a;
}

/* The least box that holds both. */
static inline stencil_cells stencil_cells_enclose(stencil_cells a, stencil_cells b) {
    if (stencil_cells_count(a) == 0 || stencil_cells_count(b) == 0)
        return stencil_cells_count(a) ? a : b;
    for (int axis = 0; axis < 3; axis++) {
        a.begin[axis] = stencil_min(a.begin[axis], b.begin[axis]);
        a.end[axis] = stencil_max(a.end[axis], b.end[axis]);
    }
    return a;
}

/* Cuts the cells of `box` that are not in `hole` into boxes, and returns their count. */
static inline int stencil_cells_subtract(stencil_cells box, stencil_cells hole, stencil_cells pieces[6]) {
    int count = 0;
    hole = stencil_cells_common(hole, box);
    if (stencil_cells_count(hole) == 0) {
        pieces[0] = box;
        return stencil_cells_count(box) > 0;
    }
    for (int i = 0; i < 6; i++) {
        int axis = i / 2;
        pieces[count] = box;
        if (i % 2)
            box.end[axis] = pieces[count].begin[axis] = hole.end[axis];
        else
            box.begin[axis] = pieces[count].end[axis] = hole.begin[axis];
        count += stencil_cells_count(pieces[count]) > 0;
    }
    return count;
}

/* The same cells, in coordinates that give the cell `from` the number `to`. */
static inline stencil_cells stencil_cells_move(stencil_cells box, const int64_t from[3], const int64_t to[3]) {
    for (int axis = 0; axis < 3; axis++) {
        box.begin[axis] += to[axis] - from[axis];
        box.end[axis] += to[axis] - from[axis];
    }
    return box;
}

/* Moves `piece`, which starts zeroed, on to the next run of up to `most` of the box's cells in C order. */
static inline bool stencil_cells_next(stencil_cells box, int64_t most, stencil_cells *piece) {
    int64_t shape[3];
    stencil_cells_measure(box, shape);
    if (stencil_cells_count(box) == 0)
        return false;
    int64_t steps[3] = {stencil_max(most / (shape[1] * shape[2]), 1), stencil_max(most / shape[2], 1), most};
    bool first = stencil_cells_count(*piece) == 0;
    bool carry = true;
    for (int axis = 2; axis >= 0 && carry; axis--) {
        carry = first || piece->end[axis] == box.end[axis];
        piece->begin[axis] = carry ? box.begin[axis] : piece->end[axis];
        piece->end[axis] = stencil_min(piece->begin[axis] + steps[axis], box.end[axis]);
    }
    return first || !carry;
}

/* The cells `box` of a view whose first element is the cell `first`. */
static inline stencil_view stencil_view_part(stencil_view view, const int64_t first[3], stencil_cells box) {
    stencil_cells_measure(box, view.shape);
    for (int axis = 0; axis < 3; axis++) {
        int64_t skipped = stencil_cells_count(box) ? box.begin[axis] - first[axis] : 0;
        view.data = view.data ? view.data + skipped * view.stride[axis] : NULL;
        view.first[axis] += skipped;
    }
    return view;
}

#endif
