/* A solver's halos on a split grid: how deep they are, and their exchange. field/halo.h has the method. */
#include <inttypes.h>

#include "arrays/arrays.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/options.h"
#include "field/halo.h"

/* A halo is computed twice, so it is kept to a share of the thinnest part. A few cells cost less than their exchanges.
 */
enum { HALO_SHARE = 16, USUAL_LEAST_DEPTH = 8, MOST_STEPS = 32 };

/* Whether the halos go round the ends of a cut axis. They would then lie on another field's wall. */
static stencil_status find_wrapping(stencil_field *const *fields, int count, const bool *spread, int axis,
                                    bool *wraps) {
    bool walled = false;
    for (int f = 0; f < count; f++) {
        const stencil_face *sides = fields[f]->sides[axis];
        *wraps |= (!spread || spread[f]) && sides->kind == STENCIL_PERIODIC;
        walled |= (!spread || spread[f]) && sides->kind != STENCIL_PERIODIC;
        walled |= stencil_face_takes_edge(&sides[0]) || stencil_face_takes_edge(&sides[1]);
    }
    if (*wraps && walled)
        return stencil_fail(STENCIL_UNSUPPORTED,
                            "axis %d is cut, and is Periodic for some fields but has walls for others: give the grid "
                            "parts that leave that axis whole",
                            stencil_grid_outer_axis(fields[0]->grid, axis));
    return STENCIL_OK;
}

static stencil_status choose_steps(const stencil_grid *grid, const int reaches[3], int64_t requested, int64_t *steps) {
    *steps = requested > 0 ? requested : MOST_STEPS;
    for (int axis = 0; axis < 3; axis++) {
        int64_t depth = grid->thinnest[axis];
        int64_t reach = reaches[axis];
        if (grid->parts[axis] == 1)
            continue;
        if (depth < reach)
            return stencil_fail(STENCIL_INVALID,
                                "a step reaches %" PRId64 " cells, but a part has only %" PRId64 " along axis %d: use "
                                "fewer %s, other cuts or a lower order",
                                reach, depth, stencil_grid_outer_axis(grid, axis),
                                grid->team->ranks ? "ranks" : "devices");
        depth = requested > 0 ? depth : stencil_max(depth / HALO_SHARE, stencil_min(depth, USUAL_LEAST_DEPTH));
        *steps = stencil_clamp(depth / reach, 1, *steps);
    }
    return STENCIL_OK;
}

stencil_status stencil_fields_surround(stencil_field *const *fields, int count, const bool *spread, const int reach[3],
                                       const stencil_tiling *tiling) {
    const stencil_grid *grid = fields[0]->grid;
    stencil_tiling given;
    int64_t steps = 0;
    int64_t halo[3][2] = {0};
    if (!grid->team)
        return STENCIL_OK;
    STENCIL_TRY(stencil_options_read(tiling, &given, sizeof given, "stencil_tiling"));
    STENCIL_TRY(choose_steps(grid, reach, given.steps, &steps));
    STENCIL_TRY(stencil_team_compare(
        grid->team, stencil_hash_words(STENCIL_HASH_START, (int64_t[]){reach[0], reach[1], reach[2], steps, count}, 5),
        "the solver's order, fields or tiling"));
    for (int axis = 0; axis < 3; axis++) {
        bool wraps = false;
        if (grid->parts[axis] == 1)
            continue;
        STENCIL_TRY(find_wrapping(fields, count, spread, axis, &wraps));
        halo[axis][0] = wraps || grid->start[axis] > 0 ? steps * reach[axis] : 0;
        halo[axis][1] = wraps || grid->start[axis] + grid->shape[axis] < grid->whole[axis] ? steps * reach[axis] : 0;
    }
    for (int f = 0; f < count; f++) {
        STENCIL_TRY(stencil_field_check_idle(fields[f]));
        STENCIL_TRY(stencil_field_widen(fields[f], (const int64_t(*)[2])halo));
    }
    return STENCIL_OK;
}

int64_t stencil_halos_steps(const stencil_model *model) {
    int64_t steps = INT64_MAX;
    for (int i = 0; i < 6; i++)
        if (model->halo[i / 2][i % 2])
            steps = stencil_min(steps, model->halo[i / 2][i % 2] / model->reach.step[i / 2]);
    return steps;
}

/* Counts a slab of all that later steps read, or `copies` it between the arrays and a parcel. The first stage spoils
 * the outermost cells, so they need only what it reads at neighbours. */
static stencil_status pack(const stencil_arrays *arrays, stencil_parcel *parcel, bool copies) {
    const stencil_model *model = arrays->model;
    parcel->bytes = 0;
    for (int array = 0; array < model->array_count; array++) {
        const stencil_array_spec *spec = &model->arrays[array];
        int levels = (int)stencil_max(stencil_model_live_levels(model, array), parcel->inputs && spec->field);
        for (int64_t i = 0; i < 2 * stencil_model_parts(model, array) * levels; i++) {
            int level = (int)(i / 2 % levels);
            bool central =
                level == STENCIL_PREVIOUS || (!parcel->inputs && !stencil_set_has(&spec->usage.spreaders, 0));
            int spoilt = model->reach.stages[0][parcel->axis][parcel->received ? parcel->side : !parcel->side];
            stencil_cells box = stencil_halo_slab(model->arrays[0].field, model->regions[0].box, parcel->axis,
                                                  parcel->side, !parcel->received, central ? spoilt : 0);
            box = stencil_cells_common(box, stencil_model_live_box(model, array, (int)(i % 2)));
            if (copies) {
                stencil_store store = stencil_arrays_component(arrays, array, level, i / 2 / levels);
                STENCIL_TRY(stencil_packer_copy(&arrays->halos.parcels, parcel->offset + parcel->bytes, &store,
                                                stencil_arrays_stored_box(arrays, array, box), parcel->received));
            }
            parcel->bytes += stencil_packed_bytes(box, spec->dtype);
        }
    }
    return STENCIL_OK;
}

/* Both sides leave the device in one transfer, so that neighbours do not wait for each other's copies. */
stencil_status stencil_halos_pack(stencil_arrays *arrays, int axis, bool inputs, stencil_parcel parcels[4]) {
    int64_t bytes[2] = {0}; /* What is received takes the place on the device of what has been sent. */
    for (int i = 0; i < 4; i++) {
        parcels[i] = (stencil_parcel){axis, i % 2, inputs, .received = i >= 2, .offset = bytes[i / 2]};
        STENCIL_TRY(pack(arrays, &parcels[i], false));
        bytes[i / 2] += parcels[i].bytes;
    }
    STENCIL_TRY(stencil_packer_reserve(&arrays->halos.parcels, arrays->model->grid->context,
                                       stencil_max(bytes[0], bytes[1]), 2));
    STENCIL_TRY(pack(arrays, &parcels[0], true));
    STENCIL_TRY(pack(arrays, &parcels[1], true));
    STENCIL_TRY(stencil_packer_transfer(&arrays->halos.parcels, 0, bytes[0], false));
    return stencil_context_finish(arrays->model->grid->context);
}

/* Nothing waits for what arrives: the next exchange finishes the queue before it touches the host's room. */
stencil_status stencil_halos_deliver(const stencil_arrays *arrays, int axis, stencil_parcel parcels[4]) {
    const stencil_field *field = arrays->model->arrays[0].field;
    char *room = arrays->halos.parcels.host;
    int64_t sent = parcels[0].bytes + parcels[1].bytes;
    for (int side = 0; side < 2; side++) {
        const stencil_parcel *out = &parcels[side];
        const stencil_parcel *in = &parcels[2 + !side];
        STENCIL_TRY(stencil_team_shift(arrays->model->grid->team, room + out->offset, out->bytes,
                                       stencil_field_neighbour(field, axis, side), room + sent + in->offset, in->bytes,
                                       stencil_field_neighbour(field, axis, !side)));
    }
    STENCIL_TRY(stencil_packer_transfer(&arrays->halos.parcels, sent, parcels[2].bytes + parcels[3].bytes, true));
    STENCIL_TRY(pack(arrays, &parcels[2], true));
    return pack(arrays, &parcels[3], true);
}

/* A later axis passes on the halos of the earlier ones, which fills the corners. */
stencil_status stencil_halos_exchange(stencil_arrays *arrays, bool inputs) {
    for (int axis = 0; axis < 3; axis++)
        if (arrays->model->grid->parts[axis] > 1) {
            stencil_parcel parcels[4];
            STENCIL_TRY(stencil_halos_pack(arrays, axis, inputs, parcels));
            STENCIL_TRY(stencil_halos_deliver(arrays, axis, parcels));
        }
    arrays->halos.fresh_steps = stencil_halos_steps(arrays->model);
    arrays->rows_wrapped = false;
    return STENCIL_OK;
}

stencil_status stencil_halos_refresh_ghosts(stencil_arrays *arrays) {
    const stencil_model *model = arrays->model;
    for (int array = 0; array < model->array_count; array++) {
        const stencil_array_spec *spec = &model->arrays[array];
        if (spec->field && stencil_model_live_levels(model, array) && !stencil_plan_gathers(arrays->plan, spec))
            STENCIL_TRY(stencil_arrays_refresh(arrays, array, STENCIL_NOW, false, 0));
    }
    return STENCIL_OK;
}

stencil_status stencil_halos_spend(stencil_arrays *arrays, int64_t steps) {
    if (!arrays->model->grid->team)
        return STENCIL_OK;
    arrays->halos.due = arrays->halos.fresh_steps < steps && arrays->plan->hides_exchange &&
                        arrays->model->grid->parts[0] == arrays->model->grid->team->count;
    if (arrays->halos.due) {
        arrays->halos.fresh_steps = stencil_halos_steps(arrays->model);
    } else if (arrays->halos.fresh_steps < steps) {
        STENCIL_TRY(stencil_halos_exchange(arrays, false));
        STENCIL_TRY(stencil_halos_refresh_ghosts(arrays));
    }
    arrays->halos.fresh_steps -= steps;
    return STENCIL_OK;
}
