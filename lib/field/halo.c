#include "field/halo.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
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

static stencil_status surround(const stencil_field *field, const char *name, stencil_window *window) {
    const stencil_view *own = &window->view;
    stencil_cells covered = stencil_field_covered(field);
    int64_t shape[3];
    stencil_cells_measure(covered, shape);
    /* Ranks may each give a number of their own, or only some of them an array. */
    bool wide = own->dtype == STENCIL_F64 || own->dtype == STENCIL_I32;
    double all[] = {own->data != NULL, wide, own->number, -own->number};
    STENCIL_TRY(stencil_team_maximum(field->grid->team, all, 4));
    if (all[0] == 0 && all[2] == -all[3])
        return STENCIL_OK;
    stencil_dtype dtype = all[1] != 0 ? STENCIL_F64 : STENCIL_F32;
    void *room = stencil_host_allocate(stencil_cells_count(covered), stencil_dtype_bytes(dtype), name);
    if (!room)
        return STENCIL_NO_MEMORY;
    stencil_view view = stencil_view_dense(room, dtype, own->ndim, shape);
    stencil_view middle = stencil_view_part(view, covered.begin, field->interior);
    stencil_view_copy(&middle, own);
    stencil_status status = stencil_window_close(window, STENCIL_OK);
    *window = (stencil_window){view, .owned = room};
    for (int i = 0; i < 6 && status == STENCIL_OK; i++)
        if (field->grid->parts[i / 2] > 1)
            status = shift_view(field, &view, i / 2, i % 2);
    return status;
}

stencil_status stencil_halo_open_input(const stencil_field *field, const stencil_array *array, double number,
                                       const char *name, stencil_range range, stencil_dtype dtype, double *largest,
                                       stencil_window *window) {
    STENCIL_TRY(stencil_input_open_part(field->grid, NULL, array, number, name, window));
    STENCIL_TRY(stencil_view_check(&window->view, name, range, dtype, largest));
    if (largest)
        STENCIL_TRY(stencil_team_magnitude(field->grid->team, largest));
    return field->grid->team ? surround(field, name, window) : STENCIL_OK;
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
