/* A solver's halos on a split grid: how deep they are, and their exchange. field/halo.h has the method. */
#include <inttypes.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/options.h"
#include "field/halo.h"
#include "solver/solver.h"

/* A halo is computed twice, so it is kept to a share of the thinnest part. A few cells cost less than their exchanges.
 */
enum { HALO_SHARE = 16, USUAL_LEAST_DEPTH = 8, MOST_STEPS = 32 };

/* Whether the halos go round the ends of a cut axis. They would then lie on another field's wall. */
static stencil_status find_wrapping(stencil_field *const *fields, int count, uint32_t spread, int axis, bool *wraps) {
    bool walled = false;
    for (int f = 0; f < count; f++) {
        const stencil_face *sides = fields[f]->sides[axis];
        *wraps |= spread >> f & 1 && sides->kind == STENCIL_PERIODIC;
        walled |= spread >> f & 1 && sides->kind != STENCIL_PERIODIC;
        walled |= sides[0].kind == STENCIL_FREE_SURFACE || sides[1].kind == STENCIL_FREE_SURFACE;
    }
    if (*wraps && walled)
        return stencil_fail(STENCIL_UNSUPPORTED,
                            "axis %d is cut, and is Periodic for some fields but has walls for others: give the grid "
                            "parts that leave that axis whole",
                            stencil_grid_outer_axis(fields[0]->grid, axis));
    return STENCIL_OK;
}

static stencil_status choose_steps(const stencil_grid *grid, int64_t reach, int64_t requested, int64_t *steps) {
    *steps = requested > 0 ? requested : MOST_STEPS;
    for (int axis = 0; axis < 3; axis++) {
        int64_t depth = grid->thinnest[axis];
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

stencil_status stencil_fields_surround(stencil_field *const *fields, int count, uint32_t spread, int64_t reach,
                                       const stencil_tiling *tiling) {
    const stencil_grid *grid = fields[0]->grid;
    stencil_tiling given;
    int64_t steps = 0;
    int64_t halo[3][2] = {0};
    if (!grid->team)
        return STENCIL_OK;
    STENCIL_TRY(stencil_options_read(tiling, &given, sizeof given, "stencil_tiling"));
    STENCIL_TRY(choose_steps(grid, reach, given.steps, &steps));
    STENCIL_TRY(stencil_team_compare(grid->team,
                                     stencil_hash_words(STENCIL_HASH_START, (int64_t[]){reach, steps, count}, 3),
                                     "the solver's order, fields or tiling"));
    for (int axis = 0; axis < 3; axis++) {
        bool wraps = false;
        if (grid->parts[axis] == 1)
            continue;
        STENCIL_TRY(find_wrapping(fields, count, spread, axis, &wraps));
        halo[axis][0] = wraps || grid->start[axis] > 0 ? steps * reach : 0;
        halo[axis][1] = wraps || grid->start[axis] + grid->shape[axis] < grid->whole[axis] ? steps * reach : 0;
    }
    for (int f = 0; f < count; f++) {
        STENCIL_TRY(stencil_field_check_idle(fields[f]));
        STENCIL_TRY(stencil_field_widen(fields[f], (const int64_t(*)[2])halo));
    }
    return STENCIL_OK;
}

int64_t stencil_solver_halo_steps(const stencil_solver *solver) {
    int64_t depth = 0;
    for (int i = 0; i < 6; i++)
        depth = stencil_max(depth, solver->model.halo[i / 2][i % 2]);
    return depth ? depth / ((int64_t)solver->model.stage_count * solver->model.radius) : INT64_MAX;
}

/* Counts a slab of all that later steps read, or `copies` it between the arrays and a parcel. What is read at the
 * centre only is not needed in the outermost cells, which the first stage spoils. */
static stencil_status pack(const stencil_solver *solver, stencil_parcel *parcel, bool copies) {
    const stencil_model *model = &solver->model;
    parcel->bytes = 0;
    for (int array = 0; array < model->array_count; array++) {
        const stencil_array_spec *spec = &model->arrays[array];
        int levels = (int)stencil_max(stencil_model_live_levels(model, array), parcel->inputs && spec->field);
        for (int64_t i = 0; i < 2 * stencil_model_parts(model, array) * levels; i++) {
            int level = (int)(i / 2 % levels);
            bool central = level == STENCIL_PREVIOUS || spec->role == STENCIL_IN_PLACE;
            stencil_cells box = stencil_halo_slab(model->arrays[0].field, model->regions[0].box, parcel->axis,
                                                  parcel->side, !parcel->received, central ? model->radius : 0);
            box = stencil_cells_common(box, stencil_model_live_box(model, array, (int)(i % 2)));
            if (copies) {
                stencil_store store = stencil_solver_component(solver, array, level, i / 2 / levels);
                STENCIL_TRY(stencil_packer_copy(&solver->parcels, parcel->offset + parcel->bytes, &store,
                                                stencil_solver_stored_box(solver, array, box), parcel->received));
            }
            parcel->bytes += stencil_packed_bytes(box, spec->dtype);
        }
    }
    return STENCIL_OK;
}

/* Both sides leave the device in one transfer, so that neighbours do not wait for each other's copies. */
stencil_status stencil_halos_pack(stencil_solver *solver, int axis, bool inputs, stencil_parcel parcels[4]) {
    int64_t bytes[2] = {0}; /* What is received takes the place on the device of what has been sent. */
    for (int i = 0; i < 4; i++) {
        parcels[i] = (stencil_parcel){axis, i % 2, inputs, .received = i >= 2, .offset = bytes[i / 2]};
        STENCIL_TRY(pack(solver, &parcels[i], false));
        bytes[i / 2] += parcels[i].bytes;
    }
    STENCIL_TRY(stencil_packer_reserve(&solver->parcels, solver->grid->context, stencil_max(bytes[0], bytes[1]), 2));
    STENCIL_TRY(pack(solver, &parcels[0], true));
    STENCIL_TRY(pack(solver, &parcels[1], true));
    STENCIL_TRY(stencil_packer_transfer(&solver->parcels, 0, bytes[0], false));
    return stencil_context_finish(solver->grid->context);
}

/* Nothing waits for what arrives: the next exchange finishes the queue before it touches the host's room. */
stencil_status stencil_halos_deliver(const stencil_solver *solver, int axis, stencil_parcel parcels[4]) {
    const stencil_field *field = solver->model.arrays[0].field;
    char *room = solver->parcels.host;
    int64_t sent = parcels[0].bytes + parcels[1].bytes;
    for (int side = 0; side < 2; side++) {
        const stencil_parcel *out = &parcels[side];
        const stencil_parcel *in = &parcels[2 + !side];
        STENCIL_TRY(stencil_team_shift(solver->grid->team, room + out->offset, out->bytes,
                                       stencil_field_neighbour(field, axis, side), room + sent + in->offset, in->bytes,
                                       stencil_field_neighbour(field, axis, !side)));
    }
    STENCIL_TRY(stencil_packer_transfer(&solver->parcels, sent, parcels[2].bytes + parcels[3].bytes, true));
    STENCIL_TRY(pack(solver, &parcels[2], true));
    return pack(solver, &parcels[3], true);
}

/* A later axis passes on the halos of the earlier ones, which fills the corners. */
stencil_status stencil_solver_exchange(stencil_solver *solver, bool inputs) {
    for (int axis = 0; axis < 3; axis++)
        if (solver->grid->parts[axis] > 1) {
            stencil_parcel parcels[4];
            STENCIL_TRY(stencil_halos_pack(solver, axis, inputs, parcels));
            STENCIL_TRY(stencil_halos_deliver(solver, axis, parcels));
        }
    solver->fresh_steps = stencil_solver_halo_steps(solver);
    solver->rows_wrapped = false;
    return STENCIL_OK;
}

stencil_status stencil_solver_spend_halos(stencil_solver *solver, int64_t steps) {
    const stencil_model *model = &solver->model;
    if (!solver->grid->team)
        return STENCIL_OK;
    solver->halos_due = solver->fresh_steps < steps && solver->plan.schedule == STENCIL_MARCH &&
                        solver->grid->parts[0] == solver->grid->team->count;
    if (solver->halos_due) {
        solver->fresh_steps = stencil_solver_halo_steps(solver);
    } else if (solver->fresh_steps < steps) {
        STENCIL_TRY(stencil_solver_exchange(solver, false));
        for (int array = 0; array < model->array_count; array++) {
            const stencil_array_spec *spec = &model->arrays[array];
            if (spec->field && stencil_model_live_levels(model, array) && !stencil_plan_carries(&solver->plan, spec))
                STENCIL_TRY(stencil_solver_refresh(solver, array, STENCIL_NOW, false));
        }
    }
    solver->fresh_steps -= steps;
    return STENCIL_OK;
}
