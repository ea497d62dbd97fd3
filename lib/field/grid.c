#include "field/grid.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"

/* Far beyond any memory, and small enough that coordinates never overflow. */
static const int64_t longest_axis = INT64_C(1) << 56;

stencil_status stencil_grid_read_list(int ndim, const int64_t outer[STENCIL_MAX_AXES], const char *name,
                                      int64_t inner[3]) {
    bool given = outer[0] || outer[1] || outer[2];
    inner[0] = inner[1] = inner[2] = given;
    for (int axis = 0; given && axis < STENCIL_MAX_AXES; axis++) {
        if (axis >= ndim && outer[axis] != 0)
            return stencil_fail(STENCIL_INVALID, "%s has a value for axis %d, but the grid has %d axes", name, axis,
                                ndim);
        if (axis < ndim && (outer[axis] <= 0 || outer[axis] > longest_axis))
            return stencil_fail(STENCIL_INVALID, "%s is %s: every axis needs a value from 1 to 2^56", name,
                                stencil_phrase_tuple(ndim, outer).text);
        if (axis < ndim)
            inner[stencil_axis_inner(ndim, axis)] = outer[axis];
    }
    return STENCIL_OK;
}

static bool any(const double values[STENCIL_MAX_AXES]) { return values[0] != 0 || values[1] != 0 || values[2] != 0; }

static stencil_status place_axis(const stencil_grid_options *options, int axis, stencil_grid *grid) {
    const double(*bounds)[2] = options->bounds;
    bool bounded = false;
    for (int other = 0; other < STENCIL_MAX_AXES; other++)
        bounded = bounded || bounds[other][0] != 0 || bounds[other][1] != 0;
    double spacing = any(options->spacing) ? options->spacing[axis] : 1;
    double origin = options->origin[axis];
    if (bounded) {
        if (any(options->spacing) || any(options->origin))
            return stencil_fail(STENCIL_INVALID, "give a grid either its bounds, or its spacing and origin");
        if (!(bounds[axis][0] < bounds[axis][1]) || !isfinite(bounds[axis][1] - bounds[axis][0]))
            return stencil_fail(STENCIL_INVALID, "the bounds of axis %d are %g and %g: they must be finite and rise",
                                axis, bounds[axis][0], bounds[axis][1]);
        spacing = (bounds[axis][1] - bounds[axis][0]) / (double)options->shape[axis];
        origin = bounds[axis][0] + spacing / 2;
    }
    /* Within this range the cell's volume and its inverse are ordinary doubles. */
    if (!(spacing >= 1e-100 && spacing <= 1e100))
        return stencil_fail(STENCIL_INVALID,
                            "the spacing of axis %d is %g: every axis needs a positive one, from 1e-100 to 1e100", axis,
                            spacing);
    if (!isfinite(origin))
        return stencil_fail(STENCIL_INVALID, "the origin of axis %d is %g: it must be finite", axis, origin);
    grid->spacing[stencil_axis_inner(grid->ndim, axis)] = spacing;
    grid->origin[stencil_axis_inner(grid->ndim, axis)] = origin;
    grid->least_spacing = fmin(grid->least_spacing, spacing);
    return STENCIL_OK;
}

static stencil_status place(const stencil_grid_options *options, stencil_grid *grid) {
    if (options->ndim < 1 || options->ndim > STENCIL_MAX_AXES)
        return stencil_fail(STENCIL_INVALID, "a grid has 1, 2 or 3 axes, not %" PRId64, options->ndim);
    *grid =
        (stencil_grid){.ndim = (int)options->ndim, .spacing = {1, 1, 1}, .least_spacing = INFINITY, .parts = {1, 1, 1}};
    STENCIL_TRY(stencil_grid_read_list(grid->ndim, options->shape, "the shape", grid->shape));
    memcpy(grid->whole, grid->shape, sizeof grid->whole);
    if (grid->shape[2] == 0)
        return stencil_fail(STENCIL_INVALID, "the shape is %s: every axis needs at least one cell",
                            stencil_phrase_tuple(grid->ndim, options->shape).text);
    for (int axis = 0; axis < STENCIL_MAX_AXES; axis++) {
        if (axis < grid->ndim)
            STENCIL_TRY(place_axis(options, axis, grid));
        else if (options->spacing[axis] != 0 || options->origin[axis] != 0 || options->bounds[axis][0] != 0 ||
                 options->bounds[axis][1] != 0)
            return stencil_fail(STENCIL_INVALID, "axis %d has a spacing, origin or bounds, but the grid has %d axes",
                                axis, grid->ndim);
    }
    return STENCIL_OK;
}

stencil_status stencil_grid_create_whole(stencil_context *context, const stencil_grid_options *options,
                                         stencil_grid **grid) {
    stencil_grid_options given;
    STENCIL_REQUIRE(options);
    STENCIL_REQUIRE(grid);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_grid_options"));
    stencil_grid *created = stencil_host_allocate(1, sizeof *created, "a grid");
    if (!created)
        return STENCIL_NO_MEMORY;
    stencil_status status = place(&given, created);
    if (status == STENCIL_OK && context)
        created->context = stencil_context_retain(context);
    else if (status == STENCIL_OK)
        status = stencil_context_create(NULL, &created->context);
    if (status == STENCIL_OK)
        *grid = created;
    else
        free(created);
    return status;
}

stencil_status stencil_grid_copy_whole(const stencil_grid *grid, stencil_grid **copy) {
    stencil_grid_options options = {.size = sizeof options};
    STENCIL_TRY(stencil_grid_get_info(grid, &options));
    memset(options.bounds, 0, sizeof options.bounds);
    return stencil_grid_create_whole(grid->context, &options, copy);
}

stencil_status stencil_grid_read_box(const stencil_grid *grid, const stencil_box *box, stencil_cells *cells) {
    stencil_box given;
    int64_t shape[3];
    *cells = stencil_grid_all(grid);
    if (!box)
        return STENCIL_OK;
    STENCIL_TRY(stencil_options_read(box, &given, sizeof given, "stencil_box"));
    STENCIL_TRY(stencil_grid_read_list(grid->ndim, given.shape, "the box's shape", shape));
    bool inside = shape[2] > 0;
    for (int outer = 0; outer < STENCIL_MAX_AXES && inside; outer++) {
        int axis = stencil_axis_inner(grid->ndim, outer);
        int64_t start = given.start[outer];
        inside = outer < grid->ndim ? start >= 0 && start <= grid->whole[axis] - shape[axis] : start == 0;
        if (inside && outer < grid->ndim) {
            cells->begin[axis] = start;
            cells->end[axis] = start + shape[axis];
        }
    }
    if (!inside)
        return stencil_fail(STENCIL_INVALID, "the box of shape %s at %s is empty or leaves the grid of shape %s",
                            stencil_phrase_tuple(grid->ndim, given.shape).text,
                            stencil_phrase_tuple(grid->ndim, given.start).text,
                            stencil_phrase_axes(grid->ndim, grid->whole).text);
    return STENCIL_OK;
}

stencil_status stencil_grid_get_context(const stencil_grid *grid, stencil_context **context) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(grid);
    STENCIL_REQUIRE(context);
    *context = stencil_context_retain(grid->context);
    return STENCIL_OK;
}

stencil_status stencil_grid_get_info(const stencil_grid *grid, stencil_grid_options *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(grid);
    STENCIL_REQUIRE(info);
    stencil_grid_options filled = {.ndim = grid->ndim};
    for (int axis = 0; axis < grid->ndim; axis++) {
        int inner = stencil_axis_inner(grid->ndim, axis);
        filled.shape[axis] = grid->whole[inner];
        filled.spacing[axis] = grid->spacing[inner];
        filled.origin[axis] = grid->origin[inner];
        filled.bounds[axis][0] = grid->origin[inner] - grid->spacing[inner] / 2;
        filled.bounds[axis][1] = filled.bounds[axis][0] + (double)grid->whole[inner] * grid->spacing[inner];
    }
    return stencil_options_write(info, &filled, sizeof filled, "stencil_grid_options");
}

double stencil_grid_aspect(const stencil_grid *grid, int inner) {
    double ratio = grid->least_spacing / grid->spacing[inner];
    return stencil_grid_has_axis(grid, inner) ? ratio * ratio : 0;
}

stencil_grid *stencil_grid_retain(stencil_grid *grid) {
    stencil_references_add(&grid->references);
    return grid;
}

static void release_sibling(void *grid) { stencil_grid_release(grid); }

void stencil_grid_release(stencil_grid *grid) {
    STENCIL_ENTER();
    if (!grid || !stencil_references_drop(&grid->references))
        return;
    stencil_siblings_release(&grid->siblings, release_sibling);
    /* A forked process must leave its parent's transport alone. */
    if (grid->members.transport.release && !stencil_process_forked())
        STENCIL_CALL_BACK(grid->members.transport.release(grid->members.transport.user));
    stencil_context_release(grid->context);
    free(grid->boxes);
    free(grid);
}

bool stencil_grid_is_even(const stencil_grid *grid) {
    for (int axis = 0; axis < 3; axis++)
        if (stencil_grid_has_axis(grid, axis) && stencil_grid_aspect(grid, axis) != 1)
            return false;
    return true;
}
