/* Places points on the grid. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "field/input.h"
#include "points/points.h"

static stencil_status refuse_point(const stencil_grid *grid, const char *noun, int64_t index, const double *position,
                                   int outer) {
    int axis = stencil_axis_inner(grid->ndim, outer);
    stencil_phrase place = {""};
    for (int other = 0; other < grid->ndim; other++)
        place = stencil_phrase_format("%s%s%.12g", place.text, other ? ", " : "", position[other]);
    return stencil_fail(STENCIL_INVALID, "%s %" PRId64 " at (%s) lies outside the grid: axis %d spans %.12g to %.12g",
                        noun, index, place.text, outer, grid->origin[axis],
                        grid->origin[axis] + (double)(grid->whole[axis] - 1) * grid->spacing[axis]);
}

stencil_status stencil_positions_place(const stencil_grid *grid, const stencil_view *view, const char *noun, int array,
                                       stencil_position *at) {
    double epsilon = view->dtype == STENCIL_F32 ? FLT_EPSILON : DBL_EPSILON;
    for (int64_t point = 0; point < view->shape[0]; point++) {
        double position[3];
        at[point].array = array;
        stencil_view_load(view, (int64_t[]){point, 0, 0}, grid->ndim, position);
        for (int outer = 0; outer < grid->ndim; outer++) {
            int axis = stencil_axis_inner(grid->ndim, outer);
            double cell = (position[outer] - grid->origin[axis]) / grid->spacing[axis];
            /* A point that is off a cell by no more than the rounding of its numbers is on that cell. */
            double rounding = 2 * epsilon * (fabs(position[outer]) + fabs(grid->origin[axis])) / grid->spacing[axis];
            if (fabs(cell - round(cell)) <= fmin(1e-9 + rounding, 1e-3))
                cell = round(cell);
            if (!(cell >= 0 && cell <= (double)(grid->whole[axis] - 1)))
                return refuse_point(grid, noun, point, position, outer);
            at[point].cell[axis] = cell;
        }
    }
    return STENCIL_OK;
}

stencil_status stencil_positions_read(const stencil_grid *grid, const stencil_array *values, int64_t count, int array,
                                      const char *noun, stencil_positions *positions) {
    stencil_window window;
    if (count < 0 || (count > 0 && !values))
        return stencil_fail(STENCIL_INVALID, "the count of %ss is %" PRId64 "%s", noun, count,
                            count < 0 ? "" : ", but their positions are NULL");
    STENCIL_TRY(stencil_input_open(values, 0, "the array of positions", 2, (int64_t[]){count, 1, grid->ndim}, &window));
    *positions = (stencil_positions){count, stencil_host_allocate(count, sizeof *positions->at, "the positions")};
    return stencil_window_close(&window, positions->at
                                             ? stencil_positions_place(grid, &window.view, noun, array, positions->at)
                                             : STENCIL_NO_MEMORY);
}

stencil_positions stencil_positions_copy(stencil_positions positions, int array) {
    positions.at = stencil_host_copy(positions.at, positions.count, sizeof *positions.at, "the positions");
    for (int64_t point = 0; positions.at && point < positions.count; point++)
        positions.at[point].array = array;
    return positions;
}

uint64_t stencil_positions_hash(stencil_positions positions) {
    uint64_t hash = STENCIL_HASH_START;
    for (int64_t point = 0; point < positions.count; point++)
        hash = stencil_hash_reals(hash, positions.at[point].cell, 3);
    return hash;
}

stencil_status stencil_positions_append(stencil_positions *all, stencil_positions more, int64_t *capacity) {
    if (more.count == 0)
        return STENCIL_OK;
    if (!all->at || all->count + more.count > *capacity) {
        *capacity = 2 * all->count + more.count;
        void *grown = stencil_host_resize(all->at, *capacity, sizeof *all->at, "the positions");
        if (!grown)
            return STENCIL_NO_MEMORY;
        all->at = grown;
    }
    memcpy(all->at + all->count, more.at, (size_t)more.count * sizeof *more.at);
    all->count += more.count;
    return STENCIL_OK;
}
