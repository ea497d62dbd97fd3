#include "physics/media/guides.h"

#include "base/error.h"

/* Whether any of `count` cells in a row differs from the next one along an axis. */
static bool differs(const stencil_medium *medium, unsigned materials, const int64_t cell[3], int64_t count, int axis) {
    stencil_materials row;
    stencil_materials next;
    bool found = false;
    stencil_medium_load(medium, materials, cell, count, &row);
    stencil_medium_load(medium, materials,
                        (int64_t[]){cell[0] + (axis == 0), cell[1] + (axis == 1), cell[2] + (axis == 2)}, count, &next);
    for (int material = 0; material < STENCIL_MAX_KEPT; material++)
        for (int64_t i = 0; i < count && materials >> material & 1; i++)
            found |= row.of[material][i] != next.of[material][i];
    return found;
}

/* Sets to 1 each axis along which this part's share of a side varies. */
static void survey(const stencil_medium *medium, unsigned materials, int across, int side, double varies[3]) {
    const stencil_cells *own = &medium->field->interior;
    unsigned axes = stencil_medium_axes(medium, materials, 0) & ~(1U << across);
    stencil_view face = {0};
    for (int axis = 0; axis < 3; axis++)
        face.shape[axis] = axes >> axis & 1 ? own->end[axis] - own->begin[axis] : 1;
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&face, at, n));) {
        int64_t cell[3] = {own->begin[0] + at[0], own->begin[1] + at[1], own->begin[2] + at[2]};
        cell[across] = side ? own->end[across] - 1 : own->begin[across];
        for (int axis = 0; axis < 3; axis++)
            if (axes >> axis & 1 && varies[axis] == 0)
                varies[axis] = differs(medium, materials, cell, n, axis);
    }
}

stencil_status stencil_medium_find_guides(const stencil_medium *medium, unsigned materials, bool *found) {
    double varies[6][3] = {0};
    *found = false;
    if (medium->field->grid->ndim < 3)
        return STENCIL_OK;
    for (int i = 0; i < 6; i++)
        if (medium->field->faces[i / 2][i % 2].cells)
            survey(medium, materials, i / 2, i % 2, varies[i]);
    STENCIL_TRY(stencil_team_maximum(medium->field->grid->team, (double *)varies, sizeof varies / sizeof(double)));
    for (int i = 0; i < 6; i++)
        *found |= varies[i][0] + varies[i][1] + varies[i][2] == 2;
    return STENCIL_OK;
}
