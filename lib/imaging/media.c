#include "imaging/media.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/options.h"
#include "field/field.h"
#include "field/input.h"

/* In cells. Positions that have been through a file are rounded. */
static const double largest_shift = 0.1;

static stencil_phrase phrase_lengths(int ndim, const double inner[3]) {
    return ndim == 1   ? stencil_phrase_format("(%.10g)", inner[2])
           : ndim == 2 ? stencil_phrase_format("(%.10g, %.10g)", inner[0], inner[2])
                       : stencil_phrase_format("(%.10g, %.10g, %.10g)", inner[0], inner[1], inner[2]);
}

stencil_status stencil_medium_check_place(const stencil_grid *grid, const stencil_array *array, const char *name) {
    stencil_array given;
    STENCIL_TRY(stencil_options_read(array, &given, sizeof given, name));
    const stencil_grid *own = given.field ? given.field->grid : grid;
    if (own->ndim != grid->ndim || memcmp(own->whole, grid->whole, sizeof grid->whole) != 0)
        return STENCIL_OK;
    for (int axis = 0; axis < 3; axis++) {
        double first = own->origin[axis] - grid->origin[axis];
        double last = first + (own->spacing[axis] - grid->spacing[axis]) * (double)(grid->whole[axis] - 1);
        if (stencil_grid_has_axis(grid, axis) && fmax(fabs(first), fabs(last)) > largest_shift * grid->spacing[axis])
            return stencil_fail(
                STENCIL_INVALID,
                "%s has spacing %s and origin %s, but the grid has spacing %s and origin %s: "
                "resample it, or use its own grid",
                name, phrase_lengths(grid->ndim, own->spacing).text, phrase_lengths(grid->ndim, own->origin).text,
                phrase_lengths(grid->ndim, grid->spacing).text, phrase_lengths(grid->ndim, grid->origin).text);
    }
    return STENCIL_OK;
}

/* A field that is split like the grid is added up from the parts' cells. */
stencil_status stencil_medium_copy(const stencil_grid *part, const stencil_array *array, const char *name,
                                   stencil_dtype dtype, stencil_view *copy) {
    stencil_array given;
    stencil_window own;
    STENCIL_TRY(stencil_medium_check_place(part, array, name));
    STENCIL_TRY(stencil_options_read(array, &given, sizeof given, name));
    const stencil_field *field = part->team ? stencil_team_own(given.field) : NULL;
    if (!field || field->grid != part)
        return stencil_input_copy_cells(array, 0, name, part->ndim, part->whole, dtype, false, copy);
    STENCIL_TRY(stencil_input_copy(NULL, 0, name, part->ndim, part->whole, dtype, false, copy));
    STENCIL_TRY(stencil_input_open_part(part, NULL, array, 0, name, &own));
    stencil_view cells = stencil_view_part(*copy, (int64_t[3]){0}, stencil_grid_own(part));
    stencil_view_copy(&cells, &own.view);
    STENCIL_TRY(stencil_window_close(&own, STENCIL_OK));
    STENCIL_TRY(stencil_team_sum(part->team, (double *)copy->data, stencil_cells_count(stencil_grid_all(part))));
    return stencil_view_check(copy, name, STENCIL_FINITE, dtype, NULL);
}
