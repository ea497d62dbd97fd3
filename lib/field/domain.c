/* Where cells lie in a field's domain. */
#include "base/integers.h"
#include "field/field.h"

stencil_cells stencil_field_owned(const stencil_field *field) {
    stencil_cells box = stencil_store_domain(&field->store);
    for (int axis = 0; axis < 3; axis++) {
        box.begin[axis] += field->halo[axis][0];
        box.end[axis] -= field->halo[axis][1];
    }
    return box;
}

stencil_cells stencil_field_covered(const stencil_field *field) {
    stencil_cells box = field->interior;
    for (int axis = 0; axis < 3; axis++) {
        box.begin[axis] -= field->halo[axis][0];
        box.end[axis] += field->halo[axis][1];
    }
    return box;
}

int64_t stencil_field_nearest(const stencil_field *field, int axis, int64_t coordinate) {
    int64_t index = coordinate - field->interior.begin[axis] + field->halo[axis][0];
    int64_t cells = field->halo[axis][0] + field->grid->shape[axis] + field->halo[axis][1];
    return stencil_field_is_periodic(field, axis) ? stencil_wrap(index, cells) : stencil_clamp(index, 0, cells - 1);
}

int64_t stencil_field_column(const stencil_field *field, int axis, int64_t coordinate) {
    int64_t cell = field->grid->start[axis] - field->halo[axis][0] + stencil_field_nearest(field, axis, coordinate);
    return stencil_wrap(cell, field->grid->whole[axis]);
}

stencil_cells stencil_field_locate(const stencil_field *field, stencil_cells box) {
    return stencil_cells_move(stencil_cells_common(box, stencil_grid_own(field->grid)), field->grid->start,
                              field->interior.begin);
}

/* The later axis decides a corner, so it is undone first. */
double stencil_field_unfold(const stencil_field *field, int64_t cell[3]) {
    const int64_t *whole = field->grid->whole;
    double factor = 1;
    for (int axis = 2; axis >= 0; axis--) {
        int64_t column[3];
        for (int other = 0; other < 3; other++)
            column[other] = field->sides[other][0].kind == STENCIL_PERIODIC
                                ? stencil_wrap(cell[other], whole[other])
                                : stencil_clamp(cell[other], 0, whole[other] - 1);
        /* A mirror's image may be the other side's pinned cell. */
        for (int turn = 0; turn < 4 && field->sides[axis][0].pairs && field->sides[axis][0].kind != STENCIL_PERIODIC;
             turn++) {
            const stencil_face *face = &field->sides[axis][turn % 2];
            int64_t depth = stencil_face_layer(face) + (turn % 2 ? whole[axis] - 1 - cell[axis] : cell[axis]);
            bool on = 2 * depth == face->inset - 1;
            factor *= on && stencil_face_pins(face) ? 0 : 1;
            if (depth >= (face->inset == STENCIL_PAST_EDGE))
                continue;
            factor *= stencil_face_pair(face, column)[0];
            cell[axis] += (turn % 2 ? -1 : 1) * (face->inset - 1 - 2 * depth + on);
        }
        cell[axis] = field->sides[axis][0].kind == STENCIL_PERIODIC ? column[axis]
                                                                    : stencil_clamp(cell[axis], 0, whole[axis] - 1);
    }
    return factor;
}
