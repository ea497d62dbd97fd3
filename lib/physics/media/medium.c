#include "physics/media/medium.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "field/halo.h"

stencil_medium stencil_medium_of(const stencil_solver *solver) {
    stencil_medium medium = {.field = solver->model.arrays[0].field};
    memcpy(medium.of, solver->inputs.kept, sizeof medium.of);
    return medium;
}

stencil_status stencil_medium_read(stencil_medium *medium, int material, const stencil_array *array, double number,
                                   const char *name, stencil_range range) {
    stencil_window window = {0};
    stencil_status status =
        stencil_halo_open_input(medium->field, array, array ? 0 : number, name, range, STENCIL_F64, NULL, &window);
    if (status == STENCIL_OK) {
        medium->fresh |= 1U << material;
        bool wide = window.view.dtype == STENCIL_F64 || window.view.dtype == STENCIL_I32;
        status = stencil_view_duplicate(&window.view, wide ? STENCIL_F64 : STENCIL_F32, name, &medium->of[material]);
        medium->of[material].ndim = medium->field->grid->ndim;
    }
    return stencil_window_close(&window, status);
}

stencil_status stencil_medium_end(stencil_medium *medium, stencil_solver *solver, stencil_status status) {
    for (int material = 0; material < STENCIL_MAX_KEPT; material++) {
        if (!(medium->fresh >> material & 1))
            continue;
        free(status == STENCIL_OK ? solver->inputs.kept[material].data : medium->of[material].data);
        if (status == STENCIL_OK)
            solver->inputs.kept[material] = medium->of[material];
    }
    medium->fresh = 0;
    return status;
}

unsigned stencil_medium_axes(const stencil_medium *medium, unsigned materials, unsigned more) {
    unsigned own = 0;
    for (int material = 0; material < STENCIL_MAX_KEPT; material++)
        more |= materials >> material & 1 ? stencil_view_axes(&medium->of[material]) : 0;
    for (int axis = 0; axis < 3; axis++)
        own |= (unsigned)stencil_grid_has_axis(medium->field->grid, axis) << axis;
    return (more & own) == own ? STENCIL_ALL_AXES : more & own;
}

int64_t stencil_medium_find_cell(const stencil_field *field, int axis, int64_t coordinate) {
    int64_t index = coordinate - field->interior.begin[axis] + field->halo[axis][0];
    int64_t cells = field->halo[axis][0] + field->grid->shape[axis] + field->halo[axis][1];
    if (index >= 0 && index < cells)
        return index;
    stencil_boundary_kind kind = field->faces[axis][index > 0].kind;
    int64_t inset = kind == STENCIL_FREE_SURFACE;
    if (kind == STENCIL_PERIODIC)
        return stencil_wrap(index, cells);
    if (kind != STENCIL_FIXED && kind != STENCIL_ABSORBING)
        index = (index < 0 ? inset - 1 : 2 * cells - 1 - inset) - index;
    return stencil_clamp(index, 0, cells - 1);
}

void stencil_medium_load(const stencil_medium *medium, unsigned wanted, const int64_t cell[3], int64_t count,
                         stencil_materials *row) {
    const stencil_field *field = medium->field;
    stencil_cells covered = stencil_field_covered(field);
    int64_t from[3] = {stencil_medium_find_cell(field, 0, cell[0]), stencil_medium_find_cell(field, 1, cell[1])};
    for (int64_t done = 0, n = 0; done < count; done += n) {
        int64_t k = cell[2] + done;
        from[2] = stencil_medium_find_cell(field, 2, k);
        n = k >= covered.begin[2] && k < covered.end[2] ? stencil_min(count - done, covered.end[2] - k) : 1;
        for (int material = 0; material < STENCIL_MAX_KEPT; material++)
            if (wanted >> material & 1)
                stencil_view_load(&medium->of[material], from, n, row->of[material] + done);
    }
}

int64_t stencil_medium_next(const stencil_medium *medium, int64_t cell[3], int64_t count) {
    const stencil_cells *own = &medium->field->interior;
    unsigned axes = stencil_medium_axes(medium, ~0U, 0);
    stencil_view distinct = {0};
    int64_t at[3];
    for (int axis = 0; axis < 3; axis++) {
        distinct.shape[axis] = axes >> axis & 1 ? own->end[axis] - own->begin[axis] : 1;
        at[axis] = count ? cell[axis] - own->begin[axis] : 0;
    }
    count = stencil_view_next(&distinct, at, count);
    for (int axis = 0; axis < 3; axis++)
        cell[axis] = at[axis] + own->begin[axis];
    return count;
}

stencil_phrase stencil_medium_name_cell(const stencil_medium *medium, const int64_t cell[3], int64_t along) {
    int64_t index[3];
    for (int axis = 0; axis < 3; axis++)
        index[axis] = stencil_field_column(medium->field, axis, cell[axis] + (axis == 2 ? along : 0));
    return stencil_phrase_axes(medium->field->grid->ndim, index);
}
