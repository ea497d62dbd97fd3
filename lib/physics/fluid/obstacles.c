/* A fluid's obstacles, as the caller gives them: a mask, a signed distance and labels. */
#include <inttypes.h>
#include <math.h>

#include "base/host.h"
#include "physics/fluid/fluid.h"

enum { MOST_BODIES = 1 << 20 };

static stencil_phrase name_cell(const stencil_field *field, const int64_t at[3], int64_t along) {
    int64_t cell[3];
    for (int axis = 0; axis < 3; axis++)
        cell[axis] = stencil_field_column(field, axis, at[axis] + (axis == 2 ? along : 0));
    return stencil_phrase_axes(field->grid->ndim, cell);
}

/* Fills a piece of a row of the solid cells, which were `before`. */
static stencil_status unite_piece(const stencil_field *field, const stencil_fluid_copies *copies,
                                  const stencil_view *before, const int64_t at[3], int64_t count, double *largest) {
    double values[FLUID_BODIES + 1][STENCIL_PIECE];
    double was[STENCIL_PIECE];
    bool shaped = copies->given[FLUID_SOLID] || copies->given[FLUID_DISTANCE];
    uint8_t *solid = (uint8_t *)copies->solid.data + at[0] * copies->solid.stride[0] + at[1] * copies->solid.stride[1];
    for (int input = FLUID_SOLID; input <= FLUID_BODIES; input++)
        stencil_view_load(&copies->of[input], at, count, values[input]);
    if (before)
        stencil_view_load(before, at, count, was);
    for (int64_t i = 0; i < count; i++) {
        double label = values[FLUID_BODIES][i];
        bool inside = shaped ? values[FLUID_SOLID][i] != 0 || values[FLUID_DISTANCE][i] < 0 : label > 0;
        if (isnan(values[FLUID_DISTANCE][i]))
            return stencil_fail(STENCIL_INVALID, "distance is NaN at %s", name_cell(field, at, i).text);
        if (before && inside && label == 0 && was[i] == 0)
            return stencil_fail(STENCIL_INVALID,
                                "the cell %s becomes solid, but the old bodies have no label there: give bodies too",
                                name_cell(field, at, i).text);
        solid[at[2] + i] = inside;
        *largest = label > *largest ? label : *largest;
    }
    return STENCIL_OK;
}

stencil_status stencil_fluid_unite(const stencil_field *field, stencil_fluid_copies *copies, bool relabelled) {
    stencil_view before = copies->solid;
    stencil_cells covered = stencil_field_covered(field);
    bool labelled = copies->given[FLUID_BODIES];
    double largest = !labelled;
    int64_t shape[3];
    stencil_cells_measure(covered, shape);
    void *room = stencil_host_allocate(stencil_cells_count(covered), 1, "the obstacles");
    if (!room)
        return STENCIL_NO_MEMORY;
    copies->solid = stencil_view_dense(room, STENCIL_U8, field->grid->ndim, shape);
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&copies->solid, at, n));)
        STENCIL_TRY(unite_piece(field, copies, labelled && !relabelled ? &before : NULL, at, n, &largest));
    STENCIL_TRY(stencil_team_maximum(field->grid->team, &largest, 1));
    copies->bodies = (int64_t)largest;
    if (copies->bodies > MOST_BODIES)
        return stencil_fail(STENCIL_INVALID,
                            "bodies holds the label %" PRId64 ", and the limit is %d: number them from 1",
                            copies->bodies, MOST_BODIES);
    return STENCIL_OK;
}
