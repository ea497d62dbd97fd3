#include "field/halo.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "field/cells.h"
#include "field/input.h"

stencil_cells stencil_halo_slab(const stencil_field *field, stencil_cells box, int axis, int side, bool own,
                                int64_t fewer) {
    int64_t depth = stencil_max(field->halo[axis][side] - fewer, 0);
    int64_t cut = side ? box.end[axis] - field->halo[axis][side] : box.begin[axis] + field->halo[axis][side];
    box.begin[axis] = side == own ? cut - depth : cut;
    box.end[axis] = box.begin[axis] + depth;
    return box;
}

/* Sends the own cells at one side of `view`, and receives the halo at the other. */
static stencil_status shift_view(const stencil_field *field, const stencil_view *view, int axis, int side) {
    stencil_cells all = {.end = {view->shape[0], view->shape[1], view->shape[2]}};
    stencil_view slabs[2];
    stencil_view packed[2];
    for (int in = 0; in < 2; in++) {
        stencil_cells slab = stencil_halo_slab(field, all, axis, in ? !side : side, !in, 0);
        void *room = stencil_host_allocate(stencil_cells_count(slab), stencil_dtype_bytes(view->dtype), "a halo");
        slabs[in] = stencil_view_part(*view, all.begin, slab);
        packed[in] = stencil_view_dense(room, view->dtype, view->ndim, slabs[in].shape);
    }
    stencil_status status = packed[0].data && packed[1].data ? STENCIL_OK : STENCIL_NO_MEMORY;
    if (status == STENCIL_OK) {
        stencil_view_copy(&packed[0], &slabs[0]);
        status =
            stencil_team_shift(field->grid->team, packed[0].data, packed[0].shape[0] * packed[0].stride[0],
                               stencil_field_neighbour(field, axis, side), packed[1].data,
                               packed[1].shape[0] * packed[1].stride[0], stencil_field_neighbour(field, axis, !side));
    }
    if (status == STENCIL_OK)
        stencil_view_copy(&slabs[1], &packed[1]);
    free(packed[0].data);
    free(packed[1].data);
    return status;
}

/* The cells of `box` that differ, if values vary along `axes` only. */
static stencil_cells distinct_cells(stencil_cells box, unsigned axes) {
    for (int axis = 0; axis < 3; axis++)
        box.end[axis] = axes >> axis & 1 ? box.end[axis] : box.begin[axis] + 1;
    return box;
}

static stencil_view distinct_view(const stencil_view *view, unsigned axes) {
    stencil_cells all = {.end = {view->shape[0], view->shape[1], view->shape[2]}};
    return stencil_view_part(*view, all.begin, distinct_cells(all, axes));
}

static uint64_t hash_view(const stencil_view *view) {
    uint64_t hash = STENCIL_HASH_START;
    double values[STENCIL_PIECE];
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(view, at, n));) {
        stencil_view_load(view, at, n, values);
        hash = stencil_hash_reals(hash, values, (size_t)n);
    }
    return hash;
}

/* Adds the axes that any part has flagged. */
static stencil_status join_axes(const stencil_grid *grid, double flags[3], unsigned *axes) {
    STENCIL_TRY(stencil_team_maximum(grid->team, flags, 3));
    for (int axis = 0; axis < 3; axis++)
        *axes |= (unsigned)(flags[axis] != 0) << axis;
    return STENCIL_OK;
}

/* The axes along which an input varies over the whole grid. Ranks may each give a number or a profile of their own, so
 * what repeats within every part may still change at a cut. */
static stencil_status find_axes(const stencil_grid *grid, const stencil_view *own, unsigned *axes) {
    double flags[3];
    for (int axis = 0; axis < 3; axis++)
        flags[axis] = own->data && own->stride[axis] != 0 && grid->whole[axis] > 1;
    STENCIL_TRY(join_axes(grid, flags, axes));
    stencil_view distinct = distinct_view(own, *axes);
    for (int axis = 0; axis < 3; axis++) {
        if (grid->parts[axis] == 1 || *axes >> axis & 1)
            continue;
        uint64_t hash = hash_view(&distinct);
        uint64_t other = 0;
        STENCIL_TRY(stencil_team_shift(grid->team, &hash, sizeof hash, grid->neighbours[axis][1], &other, sizeof other,
                                       grid->neighbours[axis][0]));
        flags[axis] = hash != other;
    }
    return join_axes(grid, flags, axes);
}

stencil_status stencil_halo_surround_input(const stencil_field *field, const char *name, stencil_window *window) {
    if (!field->grid->team)
        return STENCIL_OK;
    const stencil_view *own = &window->view;
    unsigned axes = 0;
    enum { ARRAY, WIDE };
    double any[] = {[ARRAY] = own->data != NULL, [WIDE] = own->dtype == STENCIL_F64 || own->dtype == STENCIL_I32};
    STENCIL_TRY(stencil_team_maximum(field->grid->team, any, 2));
    STENCIL_TRY(find_axes(field->grid, own, &axes));
    if (any[ARRAY] == 0 && !axes)
        return STENCIL_OK;
    stencil_cells covered = stencil_field_covered(field);
    stencil_cells stored = distinct_cells(covered, axes);
    int64_t shape[3];
    stencil_cells_measure(stored, shape);
    stencil_dtype dtype = any[WIDE] != 0 ? STENCIL_F64 : STENCIL_F32;
    void *room = stencil_host_allocate(stencil_cells_count(stored), stencil_dtype_bytes(dtype), name);
    if (!room)
        return STENCIL_NO_MEMORY;
    stencil_view compact = stencil_view_dense(room, dtype, own->ndim, shape);
    stencil_view view = compact;
    stencil_cells_measure(covered, view.shape);
    for (int axis = 0; axis < 3; axis++)
        view.stride[axis] *= axes >> axis & 1;
    stencil_view middle = stencil_view_part(view, covered.begin, distinct_cells(field->interior, axes));
    stencil_view distinct = distinct_view(own, axes);
    stencil_view_copy(&middle, &distinct);
    stencil_status status = stencil_window_close(window, STENCIL_OK);
    *window = (stencil_window){view, .owned = room};
    for (int i = 0; i < 6 && status == STENCIL_OK; i++)
        if (field->grid->parts[i / 2] > 1 && axes >> i / 2 & 1)
            status = shift_view(field, &compact, i / 2, i % 2);
    return status;
}

stencil_status stencil_halo_open_input(const stencil_field *field, const stencil_array *array, double number,
                                       const char *name, stencil_range range, stencil_dtype dtype, double *largest,
                                       stencil_window *window) {
    STENCIL_TRY(stencil_input_open_part(field->grid, NULL, array, number, name, window));
    STENCIL_TRY(stencil_view_check(&window->view, name, range, dtype, largest));
    if (largest)
        STENCIL_TRY(stencil_team_magnitude(field->grid->team, largest));
    return stencil_halo_surround_input(field, name, window);
}

stencil_status stencil_field_level_scale(stencil_field *field) {
    double exponents[] = {field->store.exponent, -field->store.exponent};
    double largest = 0;
    if (field->store.dtype != STENCIL_F16)
        return STENCIL_OK;
    STENCIL_TRY(stencil_team_maximum(field->grid->team, exponents, 2));
    if (exponents[0] == -exponents[1])
        return STENCIL_OK;
    STENCIL_TRY(stencil_field_magnitude(field, &field->store, &largest));
    field->values_version++;
    return stencil_store_rescale(&field->store, stencil_scale_choose(isfinite(largest) ? largest : 0));
}
