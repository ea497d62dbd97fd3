#include "physics/media/samples.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"

stencil_status stencil_materials_sample(const stencil_field *field, const stencil_view *views, int count,
                                        stencil_positions positions, double **values) {
    const stencil_grid *grid = field->grid;
    int64_t total = stencil_positions_total(positions);
    double *found = stencil_host_allocate(total * count, sizeof *found, "the materials at the points");
    if (!found)
        return STENCIL_NO_MEMORY;
    for (int64_t point = 0; point < total; point++) {
        int64_t cell[3];
        bool own = true;
        for (int axis = 0; axis < 3; axis++) {
            cell[axis] =
                stencil_clamp(llround(positions.at[point].cell[axis]), 0, grid->whole[axis] - 1) - grid->start[axis];
            own &= cell[axis] >= 0 && cell[axis] < grid->shape[axis];
            cell[axis] += field->halo[axis][0];
        }
        for (int view = 0; view < count && own; view++)
            found[point * count + view] = stencil_view_get(&views[view], cell);
    }
    stencil_status status = stencil_team_sum(grid->team, found, total * count);
    if (status == STENCIL_OK)
        *values = found;
    else
        free(found);
    return status;
}
