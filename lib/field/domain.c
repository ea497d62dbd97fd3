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
