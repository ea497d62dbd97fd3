/* Reads a side as the caller gives it. boundary.h declares these. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "field/boundary.h"
#include "field/input.h"
#include "field/surface.h"

stencil_phrase stencil_face_name(const stencil_grid *grid, int axis, int side) {
    return stencil_phrase_format("the %s side of axis %d", side ? "high" : "low", stencil_grid_outer_axis(grid, axis));
}

const char *stencil_face_kind_name(stencil_boundary_kind kind) {
    static const char *const names[] = {"Fixed",     "Dirichlet",  "Neumann", "Robin",    "Periodic",  "FreeSurface",
                                        "Absorbing", "Wall",       "Inflow",  "Outflow",  "Conductor", "Symmetric",
                                        "Slip",      "Convection", "Flux",    "Radiation"};
    return names[kind];
}

stencil_status stencil_sides_check(const stencil_boundary *all,
                                   const stencil_boundary *const sides[STENCIL_MAX_AXES][2], int ndim) {
    int given = 0;
    int misplaced = 0;
    for (int axis = 0; axis < STENCIL_MAX_AXES; axis++)
        for (int side = 0; side < 2; side++) {
            given += sides[axis][side] != NULL;
            misplaced += sides[axis][side] && axis >= ndim;
        }
    if (given && all)
        return stencil_fail(STENCIL_INVALID, "give either one boundary or its sides, not both");
    if (given && (given != 2 * ndim || misplaced))
        return stencil_fail(STENCIL_INVALID, "sides must hold both sides of each of the grid's %d axes, and no others",
                            ndim);
    return STENCIL_OK;
}

stencil_status stencil_boundary_read(const stencil_grid *grid, const stencil_boundary *options, const char *where,
                                     stencil_boundary *given) {
    STENCIL_TRY(stencil_options_read(options, given, sizeof *given, "stencil_boundary"));
    if (given->kind < STENCIL_FIXED || given->kind > STENCIL_RADIATION)
        return stencil_fail(STENCIL_INVALID, "%s has kind %" PRId64 ", which is no stencil_boundary_kind", where,
                            given->kind);
    const char *unused = NULL;
    bool moves = given->kind == STENCIL_WALL || given->kind == STENCIL_INFLOW;
    for (int outer = 0; outer < STENCIL_MAX_AXES; outer++)
        if ((given->velocity[outer] != 0 || given->velocity_arrays[outer]) && (!moves || outer >= grid->ndim))
            unused = moves ? "velocity along an axis that the grid lacks" : "velocity";
    bool valued = given->kind <= STENCIL_ROBIN || stencil_kind_is_surface(given->kind);
    if (!valued && given->kind != STENCIL_OUTFLOW && (given->value != 0 || given->value_array))
        unused = "value";
    if (!valued && given->series)
        unused = "series";
    if (given->kind != STENCIL_ROBIN && (given->a != 0 || given->b != 0 || given->a_array || given->b_array))
        unused = "a or b";
    if (given->kind != STENCIL_CONVECTION && given->kind != STENCIL_RADIATION &&
        (given->transfer != 0 || given->transfer_array))
        unused = "transfer";
    if (!stencil_kind_is_surface(given->kind) && given->plus)
        unused = "further boundary";
    if (given->kind != STENCIL_ABSORBING && given->cells != 0)
        unused = "cells";
    if (unused)
        return stencil_fail(STENCIL_INVALID, "%s is %s, which takes no %s", where,
                            stencil_face_kind_name((stencil_boundary_kind)given->kind), unused);
    if (given->cells < 0 || given->cells > STENCIL_WIDEST_LAYER)
        return stencil_fail(STENCIL_INVALID, "the layer on %s has %" PRId64 " cells: it needs 1 to %d", where,
                            given->cells, STENCIL_WIDEST_LAYER);
    return STENCIL_OK;
}

stencil_status stencil_face_copy(const stencil_grid *grid, int axis, const stencil_array *array, double number,
                                 const char *name, stencil_view *copy) {
    int64_t shape[3] = {1, 1, 1};
    for (int other = 0, outer = 0; other < 3; other++)
        if (other != axis && stencil_grid_has_axis(grid, other))
            shape[stencil_axis_inner(grid->ndim - 1, outer++)] = grid->whole[other];
    return stencil_input_copy_cells(array, number, name, grid->ndim - 1, shape, STENCIL_F64, true, copy);
}

stencil_status stencil_drive_make(stencil_dtype dtype, const stencil_array *series, const char *where,
                                  stencil_drive **drive) {
    stencil_phrase name = stencil_phrase_format("the series on %s", where);
    int64_t count = 0;
    stencil_view copy;
    STENCIL_TRY(stencil_input_length(series, name.text, &count));
    if (count < 1)
        return stencil_fail(STENCIL_INVALID, "%s must be a list with a number for each step, and not none", name.text);
    if (stencil_dtype_is_integer(dtype))
        return stencil_fail(STENCIL_INVALID, "%s has a series, which a field of %s cannot follow", where,
                            stencil_dtype_name(dtype));
    STENCIL_TRY(
        stencil_input_copy(series, 0, name.text, 1, (int64_t[]){1, 1, count}, stencil_dtype_real(dtype), false, &copy));
    *drive = stencil_host_allocate(1, sizeof **drive + (size_t)count * sizeof(double), name.text);
    if (*drive) {
        (*drive)->count = count;
        memcpy((*drive)->values, copy.data, (size_t)count * sizeof(double));
    }
    free(copy.data);
    return *drive ? STENCIL_OK : STENCIL_NO_MEMORY;
}
