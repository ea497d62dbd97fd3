#include "physics/media/guides.h"

#include <math.h>

#include "base/error.h"

enum { MATERIALS = STENCIL_GUIDING_MATERIALS, JUMP_CELLS = 2 };

static void add_row(const stencil_medium *medium, stencil_guide_rules rules, int across, const int64_t cell[3],
                    int64_t count, stencil_face_survey *found) {
    stencil_materials row;
    stencil_materials next;
    stencil_medium_load(medium, (1U << MATERIALS) - 1, cell, count, &row);
    for (int material = 0; material < MATERIALS; material++)
        for (int64_t i = 0; i < count; i++) {
            found->most[material] = fmax(found->most[material], row.of[material][i]);
            found->minus_least[material] = fmax(found->minus_least[material], -row.of[material][i]);
        }
    for (int n = 0; n < 3 * JUMP_CELLS; n++) {
        int64_t at[3] = {cell[0], cell[1], cell[2]};
        int axis = n % 3;
        if (axis == across)
            continue;
        at[axis] += 1 + n / 3;
        stencil_medium_load(medium, (1U << MATERIALS) - 1, at, count, &next);
        for (int64_t i = 0; i < count; i++) {
            found->jumps[axis][0] = fmax(found->jumps[axis][0], rules.contrast(&next, &row, i));
            found->jumps[axis][1] = fmax(found->jumps[axis][1], rules.contrast(&row, &next, i));
        }
    }
}

static stencil_status survey(const stencil_medium *medium, stencil_guide_rules rules, int across, int side,
                             stencil_face_survey *found) {
    const stencil_cells *own = &medium->field->interior;
    unsigned axes = stencil_medium_axes(medium, (1U << MATERIALS) - 1, 0) & ~(1U << across);
    stencil_view face = {0};
    *found = (stencil_face_survey){.minus_least = {-INFINITY, -INFINITY, -INFINITY}};
    for (int axis = 0; axis < 3; axis++)
        face.shape[axis] = axes >> axis & 1 ? own->end[axis] - own->begin[axis] : 1;
    for (int64_t at[3] = {0}, n = 0;
         medium->field->faces[across][side].cells && (n = stencil_view_next(&face, at, n));) {
        int64_t cell[3] = {own->begin[0] + at[0], own->begin[1] + at[1], own->begin[2] + at[2]};
        cell[across] = side ? own->end[across] - 1 : own->begin[across];
        add_row(medium, rules, across, cell, n, found);
    }
    return stencil_team_maximum(medium->field->grid->team, (double *)found, sizeof *found / sizeof(double));
}

stencil_status stencil_medium_find_guides(const stencil_medium *medium, stencil_guide_rules rules,
                                          stencil_guide guides[3][2]) {
    bool guided = false;
    for (int i = 0; i < 6; i++) {
        stencil_face_survey found;
        bool absorbs = medium->field->sides[i / 2][i % 2].cells;
        STENCIL_TRY(absorbs ? survey(medium, rules, i / 2, i % 2, &found) : STENCIL_OK);
        guides[i / 2][i % 2] = absorbs ? rules.judge(medium->field, i / 2, &found) : STENCIL_UNGUIDED;
        guided |= guides[i / 2][i % 2] != STENCIL_UNGUIDED;
    }
    /* Such a layer returns the longest waves, and so guides them into the others. */
    for (int i = 0; i < 6 && guided; i++)
        guides[i / 2][i % 2] = guides[i / 2][i % 2] ? guides[i / 2][i % 2] : STENCIL_STRATA;
    return STENCIL_OK;
}
