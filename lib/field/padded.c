/* The copy stands in for its field as a `twin`: the same sides over the padded store, with halos as deep as the reach.
 * So it gets its ghost cells as a solver's field does. */
#include "field/padded.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "field/cells.h"
#include "field/halo.h"

void stencil_padded_release(stencil_padded *padded) {
    stencil_packer_release(&padded->parcels);
    stencil_ghosts_release(&padded->ghosts);
    stencil_memory_release(padded->store.memory);
    *padded = (stencil_padded){0};
}

/* A halo must not hold a free surface, which only its own part zeroes. */
static stencil_status check_cut(const stencil_field *field, int axis, int64_t reach) {
    const stencil_grid *grid = field->grid;
    const stencil_face *sides = field->sides[axis];
    int64_t needed = reach + (sides[0].kind == STENCIL_FREE_SURFACE || sides[1].kind == STENCIL_FREE_SURFACE);
    if (grid->parts[axis] == 1 || grid->thinnest[axis] >= needed)
        return STENCIL_OK;
    return stencil_fail(STENCIL_INVALID,
                        "an offset of %" PRId64 " needs parts of %" PRId64 " cells, but one has only %" PRId64
                        " along axis %d: use fewer %s, or other cuts",
                        reach, needed, grid->thinnest[axis], stencil_grid_outer_axis(grid, axis),
                        grid->team->ranks ? "ranks" : "devices");
}

/* Each axis has a reach of its own, so it is checked without the other axes' sides. */
static stencil_status check_sides(stencil_field twin, int axis) {
    for (int i = 0; i < 6; i++)
        if (i / 2 != axis)
            twin.faces[i / 2][i % 2] = (stencil_face){.kind = STENCIL_FIXED};
    return stencil_ghosts_check(&twin, twin.store.layout.margin[axis]);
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
    for (int axis = 0; axis < 3; axis++)
        STENCIL_TRY(check_sides(*twin, axis));
    return STENCIL_OK;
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

static stencil_status fill_reals(stencil_ghosts *ghosts, const stencil_field *twin) {
    stencil_memory *walls = NULL;
    STENCIL_TRY(stencil_walls_create(&twin, 1, &walls));
    stencil_status status = stencil_ghosts_refresh(ghosts, twin, walls, 0, twin->store.memory, true);
    stencil_memory_release(walls);
    STENCIL_TRY(status);
    return stencil_ghosts_wrap(ghosts, stencil_field_periodic_axes(twin), &twin->store, 1, NULL);
}

/* ---- Integers. Their ghost cells are plain copies, which must not pass through the boundary's reals. ---- */

/* Uploads the value of each column that differs, and repeats those over the box. */
static stencil_status fix_integers(const stencil_field *twin, const stencil_face *face, stencil_cells ghosts) {
    stencil_store values = {.dtype = twin->store.dtype};
    int64_t shape[3];
    int64_t count = 1;
    for (int axis = 2; axis >= 0; axis--) {
        shape[axis] = face->pitch[axis] ? ghosts.end[axis] - ghosts.begin[axis] : 1;
        values.layout.pitch[axis] = face->pitch[axis] ? count : 0;
        count *= shape[axis];
    }
    size_t element = stencil_dtype_bytes(values.dtype);
    stencil_view view =
        stencil_view_dense(stencil_host_allocate(count, element, "boundary values"), values.dtype, 3, shape);
    if (!view.data)
        return STENCIL_NO_MEMORY;
    for (int64_t n = 0; n < count; n++) {
        int64_t at[3] = {n / shape[2] / shape[1], n / shape[2] % shape[1], n % shape[2]};
        int64_t column[3];
        for (int axis = 0; axis < 3; axis++)
            column[axis] = stencil_field_column(twin, axis, ghosts.begin[axis] + at[axis]);
        stencil_view_store(&view, at, 1, stencil_face_pair(face, column) + 1);
    }
    stencil_status status = stencil_memory_create(twin->grid->context, (size_t)count * element, view.data,
                                                  "boundary values", &values.memory);
    free(view.data);
    STENCIL_TRY(status);
    status = copy_box(twin, ghosts, &values, stencil_cells_move(ghosts, ghosts.begin, (int64_t[3]){0}));
    stencil_memory_release(values.memory);
    return status;
}

/* Reads the store backwards along `axis`, from the other side of the wall before the cell `wall`. */
static stencil_status mirror_integers(const stencil_field *twin, int axis, int64_t wall, stencil_cells ghosts) {
    stencil_store mirrored = twin->store;
    mirrored.layout.origin += (2 * wall - 1) * mirrored.layout.pitch[axis];
    mirrored.layout.pitch[axis] *= -1;
    return copy_box(twin, ghosts, &mirrored, ghosts);
}

/* A margin may be deeper than the period. */
static stencil_status wrap_integers(const stencil_field *twin, int axis, stencil_cells ghosts) {
    int64_t period = twin->store.layout.size[axis];
    for (int64_t first = ghosts.begin[axis], end = ghosts.end[axis]; first < end; first = ghosts.end[axis]) {
        stencil_cells from = ghosts;
        from.begin[axis] = stencil_wrap(first, period);
        from.end[axis] = stencil_min(period, from.begin[axis] + end - first);
        ghosts.begin[axis] = first;
        ghosts.end[axis] = first + from.end[axis] - from.begin[axis];
        STENCIL_TRY(copy_box(twin, ghosts, &twin->store, from));
    }
    return STENCIL_OK;
}

/* Each axis spans the others' margins, so the later one decides a corner. */
static stencil_status fill_integers(const stencil_field *twin) {
    const stencil_layout *layout = &twin->store.layout;
    for (int i = 0; i < 6; i++) {
        int axis = i / 2;
        int side = i % 2;
        const stencil_face *face = &twin->faces[axis][side];
        int64_t wall = side * layout->size[axis];
        stencil_cells ghosts = stencil_layout_extent(layout);
        (side ? ghosts.begin : ghosts.end)[axis] = wall;
        if (layout->margin[axis] == 0 || twin->halo[axis][side])
            continue;
        STENCIL_TRY(face->kind == STENCIL_PERIODIC  ? wrap_integers(twin, axis, ghosts)
                    : face->kind == STENCIL_NEUMANN ? mirror_integers(twin, axis, wall, ghosts)
                                                    : fix_integers(twin, face, ghosts));
    }
    return STENCIL_OK;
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
    return stencil_dtype_is_integer(twin.store.dtype) ? fill_integers(&twin) : fill_reals(&padded->ghosts, &twin);
}
