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

/* The cells between which points may lie. */
typedef struct {
    double ends[3][2];
    bool halves; /* Whether values lie between cells too. */
} span;

static span span_of(const stencil_grid *grid, const stencil_field *field, bool walls) {
    span within = {0};
    for (int i = 0; i < 6; i++) {
        stencil_boundary_kind kind = field ? field->sides[i / 2][i % 2].kind : STENCIL_FREE_SURFACE;
        bool wider = kind >= STENCIL_CONDUCTOR || (walls && kind != STENCIL_FREE_SURFACE) ||
                     (field && i % 2 && field->stagger >> i / 2 & 1);
        int64_t last = grid->whole[i / 2] - 1;
        within.ends[i / 2][i % 2] = i % 2 ? (double)last + 0.5 * wider : -0.5 * wider;
        within.halves |= wider;
    }
    return within;
}

static stencil_status refuse_point(const stencil_grid *grid, const span *within, const char *noun, int64_t index,
                                   const double *position, int outer) {
    int axis = stencil_axis_inner(grid->ndim, outer);
    stencil_phrase place = {""};
    for (int other = 0; other < grid->ndim; other++)
        place = stencil_phrase_format("%s%s%.12g", place.text, other ? ", " : "", position[other]);
    return stencil_fail(STENCIL_INVALID, "%s %" PRId64 " at (%s) lies outside the grid: axis %d spans %.12g to %.12g",
                        noun, index, place.text, outer,
                        grid->origin[axis] + within->ends[axis][0] * grid->spacing[axis],
                        grid->origin[axis] + within->ends[axis][1] * grid->spacing[axis]);
}

static stencil_status place(const stencil_grid *grid, span within, const stencil_view *view, const char *noun,
                            int array, stencil_position *at) {
    double epsilon = view->dtype == STENCIL_F32 ? FLT_EPSILON : DBL_EPSILON;
    for (int64_t point = 0; point < view->shape[0]; point++) {
        double position[3];
        at[point] = (stencil_position){.array = array, .weight = 1};
        stencil_view_load(view, (int64_t[]){point, 0, 0}, grid->ndim, position);
        for (int outer = 0; outer < grid->ndim; outer++) {
            int axis = stencil_axis_inner(grid->ndim, outer);
            double cell = (position[outer] - grid->origin[axis]) / grid->spacing[axis];
            double nearest = within.halves ? round(2 * cell) / 2 : round(cell);
            /* A point that is off a cell by no more than the rounding of its numbers is on that cell. */
            double rounding = 2 * epsilon * (fabs(position[outer]) + fabs(grid->origin[axis])) / grid->spacing[axis];
            if (fabs(cell - nearest) <= fmin(1e-9 + rounding, 1e-3))
                cell = nearest;
            if (!(cell >= within.ends[axis][0] && cell <= within.ends[axis][1]))
                return refuse_point(grid, &within, noun, point, position, outer);
            at[point].cell[axis] = cell;
        }
    }
    return STENCIL_OK;
}

stencil_status stencil_positions_place(const stencil_grid *grid, const stencil_view *view, const char *noun, int array,
                                       stencil_position *at) {
    return place(grid, span_of(grid, NULL, false), view, noun, array, at);
}

stencil_status stencil_positions_read(const stencil_field *field, const stencil_array *values, int64_t count, int array,
                                      const char *noun, bool walls, stencil_positions *positions) {
    const stencil_grid *grid = field->grid;
    stencil_window window;
    if (count < 0 || (count > 0 && !values))
        return stencil_fail(STENCIL_INVALID, "the count of %ss is %" PRId64 "%s", noun, count,
                            count < 0 ? "" : ", but their positions are NULL");
    STENCIL_TRY(stencil_input_open(values, 0, "the array of positions", 2, (int64_t[]){count, 1, grid->ndim}, &window));
    *positions = (stencil_positions){count, .at = stencil_host_allocate(count, sizeof *positions->at, "the positions")};
    return stencil_window_close(
        &window, positions->at ? place(grid, span_of(grid, field, walls), &window.view, noun, array, positions->at)
                               : STENCIL_NO_MEMORY);
}

stencil_positions stencil_positions_copy(stencil_positions positions, int array) {
    positions.at =
        stencil_host_copy(positions.at, stencil_positions_total(positions), sizeof *positions.at, "the positions");
    for (int64_t point = 0; positions.at && array >= 0 && point < stencil_positions_total(positions); point++)
        positions.at[point].array = array;
    return positions;
}

uint64_t stencil_positions_hash(stencil_positions positions) {
    uint64_t hash = STENCIL_HASH_START;
    for (int64_t point = 0; point < stencil_positions_total(positions); point++)
        hash = stencil_hash_reals(hash, positions.at[point].cell, 3);
    return hash;
}

stencil_status stencil_positions_append(stencil_positions *all, stencil_positions more, int64_t *capacity) {
    if (more.count == 0)
        return STENCIL_OK;
    int64_t had = stencil_positions_total(*all);
    int64_t added = stencil_positions_total(more);
    if (!all->at || had + added > *capacity) {
        *capacity = 2 * had + added;
        void *grown = stencil_host_resize(all->at, *capacity, sizeof *all->at, "the positions");
        if (!grown)
            return STENCIL_NO_MEMORY;
        all->at = grown;
    }
    memcpy(all->at + had, more.at, (size_t)added * sizeof *more.at);
    all->count += more.count;
    all->joined += more.joined;
    return STENCIL_OK;
}

bool stencil_positions_are_scaled(stencil_positions positions) {
    for (int64_t n = 0; n < stencil_positions_total(positions); n++)
        if (positions.at[n].scaling)
            return true;
    return false;
}

bool stencil_positions_go_beyond(stencil_positions positions) {
    for (const stencil_position *at = positions.at; at < positions.at + positions.count; at++)
        if (at->beyond[0] != 0 || at->beyond[1] != 0 || at->beyond[2] != 0)
            return true;
    return false;
}
