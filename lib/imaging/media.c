#include "imaging/media.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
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
                                   stencil_cells box, stencil_range range, stencil_dtype dtype, stencil_view *copy) {
    stencil_array given;
    stencil_window input;
    int64_t shape[3];
    STENCIL_TRY(stencil_medium_check_place(part, array, name));
    STENCIL_TRY(stencil_options_read(array, &given, sizeof given, name));
    const stencil_field *field = part->team ? stencil_team_own(given.field) : NULL;
    bool split = field && field->grid == part;
    stencil_grid whole = {.ndim = part->ndim};
    memcpy(whole.shape, part->whole, sizeof whole.shape);
    memcpy(whole.whole, part->whole, sizeof whole.whole);
    const stencil_grid *grid = split ? part : &whole;
    STENCIL_TRY(stencil_input_open_part(grid, NULL, array, 0, name, &input));
    stencil_cells_measure(box, shape);
    *copy = stencil_view_dense(NULL, STENCIL_F64, part->ndim, shape);
    copy->data = stencil_host_allocate(stencil_cells_count(box), sizeof(double), name);
    stencil_cells common = stencil_cells_common(box, stencil_grid_own(grid));
    stencil_view from = stencil_view_part(input.view, grid->start, common);
    stencil_view to = stencil_view_part(*copy, box.begin, common);
    stencil_status status = copy->data ? STENCIL_OK : STENCIL_NO_MEMORY;
    if (status == STENCIL_OK && stencil_cells_count(common))
        status = stencil_view_check(&from, name, range, dtype, NULL);
    if (status == STENCIL_OK && stencil_cells_count(common))
        stencil_view_copy(&to, &from);
    memcpy(copy->first, box.begin, sizeof copy->first);
    STENCIL_TRY(stencil_window_close(&input, status));
    return split ? stencil_team_sum(part->team, (double *)copy->data, stencil_cells_count(box)) : STENCIL_OK;
}
