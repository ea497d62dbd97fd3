/* The copy stands in for its field as a `twin`: the same sides over the padded store, with halos as deep as the reach.
 * So it gets its ghost cells as a solver's field does. */
#include "field/padded.h"

#include <inttypes.h>

#include "base/error.h"
#include "field/cells.h"
#include "field/halo.h"

void stencil_padded_release(stencil_padded *padded) {
    stencil_packer_release(&padded->parcels);
    stencil_ghosts_release(&padded->ghosts);
    stencil_memory_release(padded->store.memory);
    *padded = (stencil_padded){0};
}

/* A halo must not hold an edge cell that the boundary decides, which only its own part does. */
static stencil_status check_cut(const stencil_field *field, int axis, int64_t reach) {
    const stencil_grid *grid = field->grid;
    const stencil_face *sides = field->sides[axis];
    int64_t needed = reach + stencil_max(stencil_max(sides[0].inset, sides[1].inset), 0);
    if (grid->parts[axis] == 1 || grid->thinnest[axis] >= needed)
        return STENCIL_OK;
    return stencil_fail(STENCIL_INVALID,
                        "an offset of %" PRId64 " needs parts of %" PRId64 " cells, but one has only %" PRId64
                        " along axis %d: use fewer %s, or other cuts",
                        reach, needed, grid->thinnest[axis], stencil_grid_outer_axis(grid, axis),
                        grid->team->ranks ? "ranks" : "devices");
}

static stencil_walled as_walled(const stencil_field *twin) {
    stencil_walled walled = {.field = twin};
    for (int i = 0; i < 6; i++)
        walled.reach[i / 2][i % 2] = (int)twin->store.layout.margin[i / 2];
    return walled;
}

/* The twin is left without memory. */
static stencil_status lay_out(const stencil_field *field, const int reach[3], stencil_field *twin) {
    const stencil_grid *grid = field->grid;
    int64_t size[3];
    int64_t margin[3];
    *twin = *field;
    twin->store = (stencil_store){.dtype = stencil_dtype_shown(field->store.dtype)};
    for (int axis = 0; axis < 3; axis++) {
        bool wraps = grid->parts[axis] > 1 && field->sides[axis][0].kind == STENCIL_PERIODIC;
        int64_t *halo = twin->halo[axis];
        margin[axis] = stencil_grid_has_axis(grid, axis) ? reach[axis] : 0;
        STENCIL_TRY(check_cut(field, axis, margin[axis]));
        halo[0] = wraps || grid->start[axis] > 0 ? margin[axis] : 0;
        halo[1] = wraps || grid->start[axis] + grid->shape[axis] < grid->whole[axis] ? margin[axis] : 0;
        twin->interior.begin[axis] = stencil_face_layer(&field->faces[axis][0]) + halo[0];
        twin->interior.end[axis] = twin->interior.begin[axis] + grid->shape[axis];
        size[axis] = twin->interior.end[axis] + stencil_face_layer(&field->faces[axis][1]) + halo[1];
    }
    STENCIL_TRY(stencil_layout_make(grid->context, size, margin, twin->store.dtype,
                                    stencil_dtype_bytes(twin->store.dtype), "a field with its neighbours",
                                    &twin->store.layout));
    stencil_walled walled = as_walled(twin);
    STENCIL_TRY(stencil_field_check_plain(field));
    return stencil_ghosts_check(&walled);
}

static stencil_status house(stencil_padded *padded, stencil_field *twin) {
    stencil_context *context = twin->grid->context;
    stencil_store *store = &twin->store;
    const stencil_store *old = &padded->store;
    if (old->memory && stencil_memory_context(old->memory) == context && old->dtype == store->dtype &&
        stencil_layout_equal(&old->layout, &store->layout)) {
        store->memory = old->memory;
    } else {
        stencil_padded_release(padded);
        STENCIL_TRY(stencil_memory_create(context, (size_t)store->layout.length * stencil_dtype_bytes(store->dtype),
                                          NULL, "a field with its neighbours", &store->memory));
    }
    padded->store = *store;
    padded->interior = twin->interior;
    return STENCIL_OK;
}

/* Fills the box `to` of the twin from the box `from` of a store. */
static stencil_status copy_box(const stencil_field *twin, stencil_cells to, const stencil_store *store,
                               stencil_cells from) {
    stencil_layout place = stencil_layout_part(&twin->store.layout, to);
    return stencil_store_unload(store, from, twin->store.memory, &place);
}

/* Sends the own cells at one side, and receives the halo at the other. */
static stencil_status shift_halo(stencil_packer *parcels, const stencil_field *twin, int axis, int side) {
    const stencil_store *store = &twin->store;
    stencil_cells out = stencil_halo_slab(twin, stencil_store_domain(store), axis, side, true, 0);
    stencil_cells in = stencil_halo_slab(twin, stencil_store_domain(store), axis, !side, false, 0);
    int64_t sent = stencil_packed_bytes(out, store->dtype);
    int64_t received = stencil_packed_bytes(in, store->dtype);
    STENCIL_TRY(stencil_packer_reserve(parcels, twin->grid->context, stencil_max(sent, received), 2));
    STENCIL_TRY(stencil_packer_copy(parcels, 0, store, out, false));
    STENCIL_TRY(stencil_packer_transfer(parcels, 0, sent, false));
    STENCIL_TRY(stencil_context_finish(twin->grid->context));
    STENCIL_TRY(stencil_team_shift(twin->grid->team, parcels->host, sent, stencil_field_neighbour(twin, axis, side),
                                   parcels->host + sent, received, stencil_field_neighbour(twin, axis, !side)));
    STENCIL_TRY(stencil_packer_transfer(parcels, sent, received, true));
    return stencil_packer_copy(parcels, 0, store, in, true);
}

static stencil_status fill_margins(stencil_ghosts *ghosts, const stencil_field *twin) {
    stencil_walled walled = as_walled(twin);
    stencil_wall_tables walls = {.real = stencil_dtype_real(twin->store.dtype)};
    STENCIL_TRY(stencil_walls_create(&walled, 1, &walls));
    stencil_status status = stencil_ghosts_refresh(ghosts, &walled, &walls, 0, twin->store.memory, true);
    stencil_memory_release(walls.memory);
    STENCIL_TRY(status);
    return stencil_ghosts_wrap(ghosts, stencil_field_periodic_axes(twin), &twin->store, 1, NULL);
}

stencil_status stencil_padded_fill(stencil_padded *padded, const stencil_field *field, const int reach[3]) {
    stencil_field twin;
    STENCIL_TRY(lay_out(field, reach, &twin));
    STENCIL_TRY(house(padded, &twin));
    STENCIL_TRY(copy_box(&twin, stencil_field_owned(&twin), &field->store, stencil_field_owned(field)));
    /* A later axis passes on the halos of the earlier ones, which fills the corners. */
    for (int i = 0; i < 6; i++)
        if (field->grid->parts[i / 2] > 1 && twin.store.layout.margin[i / 2])
            STENCIL_TRY(shift_halo(&padded->parcels, &twin, i / 2, i % 2));
    return fill_margins(&padded->ghosts, &twin);
}
