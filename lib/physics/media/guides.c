#include "physics/media/guides.h"

#include <math.h>

#include "base/error.h"

enum { MATERIALS = 3, WANTED = (1 << MATERIALS) - 1, JUMP_CELLS = 2 };

/* How a face changes along an axis. */
enum { UNIFORM, GRADED, STEPPED };

/* That of `count` cells in a row. */
static int compare(const stencil_medium *medium, stencil_reflects *reflects, const int64_t cell[3], int64_t count,
                   int axis) {
    stencil_materials row;
    stencil_materials next;
    int64_t at[3] = {cell[0], cell[1], cell[2]};
    int found = UNIFORM;
    stencil_medium_load(medium, WANTED, cell, count, &row);
    while (at[axis]++ < cell[axis] + JUMP_CELLS) {
        stencil_medium_load(medium, WANTED, at, count, &next);
        for (int64_t i = 0; i < count; i++) {
            if (reflects(&row, &next, i) || reflects(&next, &row, i))
                return STEPPED;
            for (int material = 0; material < MATERIALS; material++)
                found = row.of[material][i] != next.of[material][i] ? GRADED : found;
        }
    }
    return found;
}

/* Goes through this part's share of a face. */
static void survey(const stencil_medium *medium, stencil_reflects *reflects, int across, int side, double changes[3]) {
    const stencil_cells *own = &medium->field->interior;
    unsigned axes = stencil_medium_axes(medium, WANTED, 0) & ~(1U << across);
    stencil_view face = {0};
    for (int axis = 0; axis < 3; axis++)
        face.shape[axis] = axes >> axis & 1 ? own->end[axis] - own->begin[axis] : 1;
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&face, at, n));) {
        int64_t cell[3] = {own->begin[0] + at[0], own->begin[1] + at[1], own->begin[2] + at[2]};
        cell[across] = side ? own->end[across] - 1 : own->begin[across];
        for (int axis = 0; axis < 3; axis++)
            if (axes >> axis & 1 && stencil_grid_has_axis(medium->field->grid, axis))
                changes[axis] = fmax(changes[axis], compare(medium, reflects, cell, n, axis));
    }
}

/* Between mirrors, a uniform medium is as good as open. */
static int64_t find_width(const stencil_field *field, const double changes[3]) {
    int64_t cells = STENCIL_OPEN_CELLS;
    for (int axis = 0; axis < 3; axis++) {
        const stencil_face *sides = field->sides[axis];
        bool free = sides[0].kind == STENCIL_FREE_SURFACE || sides[1].kind == STENCIL_FREE_SURFACE;
        if (!sides[0].cells && !sides[1].cells && (free || changes[axis] != UNIFORM))
            return STENCIL_PLATE_CELLS;
        if (changes[axis] == STEPPED)
            cells = field->grid->ndim == 2 ? STENCIL_SECTION_CELLS : STENCIL_STRATA_CELLS;
    }
    return cells;
}

stencil_status stencil_medium_find_guides(const stencil_medium *medium, stencil_reflects *reflects,
                                          stencil_guides *guides) {
    const stencil_field *field = medium->field;
    double changes[6][3] = {0};
    for (int i = 0; i < 6; i++)
        if (field->faces[i / 2][i % 2].cells)
            survey(medium, reflects, i / 2, i % 2, changes[i]);
    STENCIL_TRY(stencil_team_maximum(field->grid->team, (double *)changes, sizeof changes / sizeof(double)));
    *guides = (stencil_guides){0};
    for (int i = 0; i < 6; i++) {
        guides->rods |= changes[i][(i / 2 + 1) % 3] != UNIFORM && changes[i][(i / 2 + 2) % 3] != UNIFORM;
        guides->least.of[i / 2] = stencil_max(guides->least.of[i / 2], find_width(field, changes[i]));
    }
    return STENCIL_OK;
}
