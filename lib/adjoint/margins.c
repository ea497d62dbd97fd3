/* A history is good only in a part's own cells, and the adjoint reads it in halos and ghost cells too. These fill them,
 * for many steps at once. Beyond a halo's end they fill the margin as well, so that reading there spoils nothing. */
#include "adjoint/tape.h"
#include "base/error.h"
#include "field/halo.h"

/* The cells beside the cuts of one axis, in so many slots of one of the adjoint's arrays. */
typedef struct {
    const stencil_arrays *arrays;
    const stencil_model *forward;
    int array, axis;
    int64_t slots;
    bool margins; /* Whether they are those beyond the halo. */
    stencil_packer packer;
} trade;

static stencil_cells box_of(const trade *t, int side, bool own, int piece) {
    const stencil_model *model = t->arrays->model;
    const stencil_field *field = model->arrays[0].field;
    const stencil_region *region = &model->regions[model->arrays[t->array].region];
    stencil_cells box = stencil_layout_extent(&t->arrays->of[t->array].layout);
    int64_t halo = field->halo[t->axis][side];
    int64_t depth = !halo ? 0 : t->margins ? t->forward->reach.margin[t->axis] : halo;
    int64_t cut = side ? model->regions[0].box.end[t->axis] - halo : halo;
    int64_t near = t->margins ? halo : 0;
    if (region != model->regions) {
        /* Both parts know these cells, whatever else their regions hold. */
        int64_t width = region->live[piece] ? region->live[piece] + t->forward->reach.margin[region->axis] : 0;
        int64_t begin =
            (piece ? stencil_field_length(field, region->axis) - width : 0) - stencil_field_offset(field, region->axis);
        box = model->regions[0].box;
        box.begin[region->axis] = stencil_max(begin, 0);
        box.end[region->axis] = stencil_min(begin + width, box.end[region->axis]);
    }
    stencil_cells slab = box;
    slab.begin[t->axis] = side == own ? cut - near - depth : cut + near;
    slab.end[t->axis] = slab.begin[t->axis] + depth;
    return region != model->regions ? stencil_cells_common(slab, box) : piece ? (stencil_cells){0} : slab;
}

static stencil_status pack(const trade *t, int side, bool own, bool copies, int64_t *bytes) {
    stencil_store store = stencil_arrays_level(t->arrays, t->array, STENCIL_NOW);
    *bytes = 0;
    for (int64_t n = 0; n < 2 * t->slots; n++) {
        stencil_cells box = box_of(t, side, own, (int)(n % 2));
        stencil_store slot = stencil_store_component(store, n / 2);
        if (copies)
            STENCIL_TRY(stencil_packer_copy(&t->packer, *bytes, &slot,
                                            stencil_arrays_stored_box(t->arrays, t->array, box), !own));
        *bytes += stencil_packed_bytes(box, store.dtype);
    }
    return STENCIL_OK;
}

static stencil_status shift(trade *t, int side) {
    const stencil_field *field = t->arrays->model->arrays[0].field;
    int64_t sent = 0;
    int64_t received = 0;
    STENCIL_TRY(pack(t, side, true, false, &sent));
    STENCIL_TRY(pack(t, !side, false, false, &received));
    STENCIL_TRY(
        stencil_packer_reserve(&t->packer, field->grid->context, stencil_max(stencil_max(sent, received), 1), 2));
    STENCIL_TRY(pack(t, side, true, true, &sent));
    STENCIL_TRY(stencil_packer_transfer(&t->packer, 0, sent, false));
    STENCIL_TRY(stencil_context_finish(field->grid->context));
    STENCIL_TRY(stencil_team_shift(field->grid->team, t->packer.host, sent,
                                   stencil_field_neighbour(field, t->axis, side), t->packer.host + sent, received,
                                   stencil_field_neighbour(field, t->axis, !side)));
    STENCIL_TRY(stencil_packer_transfer(&t->packer, sent, received, true));
    STENCIL_TRY(pack(t, !side, false, true, &received));
    return stencil_context_finish(field->grid->context);
}

/* A later axis passes on what the earlier ones have brought, which fills the corners. */
static stencil_status exchange(const stencil_pair *pair, int array, int64_t slots, bool halos) {
    const stencil_arrays *arrays = &pair->back->arrays;
    const stencil_array_spec *spec = &arrays->model->arrays[array];
    trade t = {arrays, pair->reversal.rewrite.model, array, .slots = slots};
    stencil_status status = STENCIL_OK;
    for (int n = 0; n < 12 && status == STENCIL_OK; n++) {
        t.axis = n / 4;
        t.margins = n / 2 % 2;
        if (arrays->model->grid->parts[t.axis] > 1 && spec->axes >> t.axis & 1 &&
            (t.margins ? !spec->usage.central && !spec->region : halos))
            status = shift(&t, n % 2);
    }
    stencil_packer_release(&t.packer);
    return status;
}

static stencil_status mirror(stencil_arrays *arrays, const stencil_kept *kept, int64_t slots) {
    stencil_walled walled = stencil_arrays_walled(arrays->model, kept->raw);
    bool constants = walled.field && stencil_walls_magnitude(walled.field, INT64_MAX) != 0;
    for (; walled.field && walled.slot < slots; walled.steps_on = ++walled.slot)
        STENCIL_TRY(stencil_ghosts_refresh(&arrays->ghosts, &walled, &arrays->walls,
                                           stencil_model_fields_before(arrays->model, kept->raw),
                                           arrays->of[kept->stored].levels[STENCIL_NOW], constants));
    return STENCIL_OK;
}

stencil_status stencil_pair_complete(const stencil_pair *pair, int64_t slots) {
    const stencil_reversal *reversal = &pair->reversal;
    stencil_arrays *arrays = &pair->back->arrays;
    const int64_t *halo = arrays->plan->halo;
    for (const stencil_kept *kept = reversal->kept; kept < reversal->kept + reversal->kept_count; kept++) {
        stencil_store store = stencil_arrays_level(arrays, kept->read, STENCIL_NOW);
        int64_t count = stencil_max(slots, 1);
        if (kept->once != (slots == 0))
            continue;
        bool spread = !arrays->model->arrays[kept->read].usage.central;
        unsigned wrapped = 0;
        for (int axis = 0; axis < 3; axis++)
            wrapped |= spread || halo[axis] ? stencil_model_periodic_axes(arrays->model) & 1U << axis : 0;
        STENCIL_TRY(kept->raw >= 0 && spread ? mirror(&pair->forward->arrays, kept, count) : STENCIL_OK);
        STENCIL_TRY(wrapped ? stencil_ghosts_wrap(&arrays->ghosts, wrapped, &store, count, NULL) : STENCIL_OK);
        STENCIL_TRY(exchange(pair, kept->read, count, true));
    }
    return STENCIL_OK;
}

stencil_status stencil_pair_complete_coefficients(const stencil_pair *pair) {
    const stencil_model *model = &pair->back->model;
    for (int array = 0; array < pair->reversal.rewrite.model->array_count; array++)
        if (model->arrays[array].role == STENCIL_COEFFICIENT && !model->arrays[array].absent)
            STENCIL_TRY(exchange(pair, array, stencil_model_parts(model, array), false));
    return STENCIL_OK;
}
