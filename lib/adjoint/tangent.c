/* A forward derivative: the tape's steps once more, with their changes beside them. */
#include <stdlib.h>

#include "adjoint/tape.h"
#include "base/error.h"
#include "base/host.h"

typedef struct {
    stencil_derivation *job;
    const stencil_solver *own; /* The tape's. */
    stencil_tangent model;
    stencil_solver *solver;
    stencil_series series;         /* Its change. */
    stencil_receivers **receivers; /* For each wanted item. */
} run;

static void fill_series(const void *context, int64_t step, double *values) {
    *values = stencil_series_at(context, step);
}

static stencil_status load_coefficients(const run *r) {
    const stencil_items *given = &r->job->given;
    stencil_change change = {0};
    stencil_status status = STENCIL_OK;
    for (int array = 0; array < r->own->model.array_count && status == STENCIL_OK; array++)
        if (stencil_set_has(&r->job->wishes.unknowns.coefficients, array))
            status = stencil_chain_push(&change, r->solver, r->model.arrays[array], r->own, array, given);
    for (const stencil_item *item = given->at; item < given->at + given->count && status == STENCIL_OK; item++)
        if (item->link.kind == STENCIL_NUMBER_LINK)
            status = stencil_change_add(
                &change, r->solver, r->model.numbers[item->link.number],
                (stencil_coefficient){&(stencil_view){.number = *stencil_item_values(item), .shape = {1, 1, 1}}, 1, 1,
                                      .name = item->title.text});
    return stencil_change_end(&change, r->solver, status);
}

static stencil_status load_others(run *r) {
    const stencil_items *given = &r->job->given;
    for (const stencil_item *item = given->at; item < given->at + given->count; item++) {
        bool past = item->link.kind == STENCIL_PAST_LINK;
        const stencil_series *series = &r->own->series[0];
        if (item->link.kind == STENCIL_SERIES_LINK)
            r->series = (stencil_series){stencil_item_values(item), series->values ? series->count : -1,
                                         .first_step = series->first_step};
        if (!past && (item->kind != STENCIL_FIELD_ITEM || item->link.kind))
            continue;
        int array = r->model.arrays[past ? item->link.number : item->number];
        int level = past && r->solver->model.arrays[array].field ? STENCIL_PREVIOUS : STENCIL_NOW;
        stencil_item_pin_past(item, &r->own->model);
        STENCIL_TRY(stencil_cells_put(r->solver, array, level, &item->values));
    }
    return STENCIL_OK;
}

/* Replaces the points' weights by their changes. */
static stencil_status tilt(const run *r, stencil_positions positions) {
    const stencil_items *given = &r->job->given;
    stencil_positions slopes = stencil_positions_copy(positions, -1);
    stencil_status status = slopes.at ? STENCIL_OK : STENCIL_NO_MEMORY;
    for (int64_t n = 0; n < stencil_positions_total(positions); n++)
        positions.at[n].weight = 0;
    for (const stencil_item *item = given->at; item < given->at + given->count && status == STENCIL_OK; item++) {
        if (item->link.kind != STENCIL_CELLS_LINK)
            continue;
        status = r->own->model.hooks.tilt_points(r->own, item->number, slopes);
        for (int64_t n = 0; n < stencil_positions_total(positions) && status == STENCIL_OK; n++)
            if (slopes.at[n].scaling)
                positions.at[n].weight +=
                    slopes.at[n].weight * *stencil_item_at_point(item, r->own->grid, &slopes.at[n]);
    }
    free(slopes.at);
    return status;
}

static void move_points(const run *r, stencil_positions positions) {
    for (int64_t n = 0; n < stencil_positions_total(positions); n++) {
        positions.at[n].array = r->model.arrays[positions.at[n].array];
        positions.at[n].scaling = 0;
    }
}

static stencil_status add_sources(const run *r, const stencil_sources *group) {
    const stencil_items *given = &r->job->given;
    stencil_points *points = &r->solver->points;
    const stencil_item *item = NULL;
    int64_t shape[3];
    for (int64_t n = 0; n < given->count; n++)
        item = given->at[n].sources == group ? &given->at[n] : item;
    if (stencil_positions_are_scaled(group->positions)) {
        STENCIL_TRY(stencil_sources_add_copy(points, group));
        STENCIL_TRY(tilt(r, points->sources->positions));
        move_points(r, points->sources->positions);
    }
    /* A cell that is held does not change, unless its values do. */
    if (!item && !group->signals.held)
        return STENCIL_OK;
    stencil_sources_measure(group, shape);
    STENCIL_TRY(stencil_sources_add_copy(points, group));
    move_points(r, points->sources->positions);
    return stencil_sources_replace(
        points->sources,
        item ? stencil_host_copy(stencil_item_values(item), shape[0] * shape[2], sizeof(double), "the wavelets")
             : stencil_host_allocate(shape[0] * shape[2], sizeof(double), "the wavelets"),
        r->own->dt);
}

/* A line hears the changes with its weights, and the values with the changes of those. */
static stencil_status add_receivers(const run *r, stencil_positions own, stencil_receivers **receivers) {
    int64_t total = stencil_positions_total(own);
    stencil_positions tilted = stencil_positions_copy(own, -1);
    stencil_positions all = {own.count, stencil_host_allocate(2 * total, sizeof *all.at, "the positions"), -own.count};
    stencil_status status = !tilted.at || !all.at               ? STENCIL_NO_MEMORY
                            : stencil_positions_are_scaled(own) ? tilt(r, tilted)
                                                                : STENCIL_OK;
    for (int64_t n = 0; n < total && status == STENCIL_OK; n++) {
        stencil_position *at = all.at + stencil_positions_total(all);
        at[0] = own.at[n];
        move_points(r, (stencil_positions){1, .at = at});
        at[1] = tilted.at[n];
        at[1].joined = true;
        all.joined += 1 + (own.at[n].scaling != 0);
    }
    if (status == STENCIL_OK)
        status = stencil_receivers_attach(&r->solver->points, all, -1, receivers);
    free(tilted.at);
    free(all.at);
    return status;
}

static stencil_status derive(run *r) {
    const stencil_tape *tape = r->job->tape;
    const stencil_items *wanted = &r->job->wanted;
    STENCIL_TRY(stencil_tangent_build(&r->model, &r->own->model, &r->job->wishes));
    stencil_model *model = r->model.rewrite.forward;
    model->own = (stencil_columns){model->own.count, fill_series, &r->series};
    STENCIL_TRY(stencil_replica_plan(r->own, model, &r->solver));
    STENCIL_TRY(stencil_replica_fill(r->solver, r->own));
    STENCIL_TRY(stencil_state_restore(tape, r->solver, tape->states));
    r->solver->started = tape->started;
    STENCIL_TRY(load_coefficients(r));
    STENCIL_TRY(load_others(r));
    for (const stencil_sources *group = r->own->points.sources; group; group = group->next)
        STENCIL_TRY(add_sources(r, group));
    for (int64_t n = 0; n < wanted->count; n++)
        STENCIL_TRY(wanted->at[n].receivers ? add_receivers(r, wanted->at[n].receivers->positions, &r->receivers[n])
                                            : STENCIL_OK);
    STENCIL_TRY(stencil_solver_ready_values(r->solver));
    STENCIL_TRY(stencil_derivation_step(r->job, r->solver, r->job->total, true));
    for (const stencil_item *item = wanted->at; item < wanted->at + wanted->count; item++) {
        int array = item->kind == STENCIL_RECORDER_ITEM ? model->recorders[item->number].array : item->number;
        STENCIL_TRY(stencil_item_take(item, r->solver, r->model.arrays[array], r->receivers[item - wanted->at]));
    }
    return STENCIL_OK;
}

static stencil_status work(stencil_derivation *job) {
    run r = {job, job->tape->solver,
             .receivers = stencil_host_allocate(job->wanted.count, sizeof(void *), "the receivers")};
    stencil_status status = r.receivers ? derive(&r) : STENCIL_NO_MEMORY;
    for (int64_t n = 0; r.receivers && n < job->wanted.count; n++)
        stencil_receivers_release(r.receivers[n]);
    free((void *)r.receivers);
    stencil_solver_release(r.solver);
    stencil_rewrite_release(&r.model.rewrite);
    return status;
}

stencil_status stencil_tape_tangent(stencil_tape *tape, const stencil_derivative_options *options) {
    STENCIL_ENTER();
    return stencil_tape_derive(__func__, tape, options, false, work);
}
