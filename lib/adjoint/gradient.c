/* A gradient. The forward steps are taken again a segment at a time, from the last, and the adjoint undoes each. */
#include <math.h>
#include <stdlib.h>

#include "adjoint/replay.h"
#include "adjoint/tape.h"
#include "base/error.h"
#include "base/host.h"

typedef struct {
    stencil_derivation *job;
    stencil_tape *tape;
    stencil_pair *pair;
    stencil_hearing hearing;
    int64_t length; /* Of a segment. */
    int64_t begin;  /* The first step of the present one. */
    int64_t replayed;
    double *by_steps; /* The derivative by the series in each, if it is wanted. */
} run;

static void fill_forward(const void *context, int64_t step, double *values) {
    const run *r = context;
    values[STENCIL_SLOT_COLUMN] = (double)stencil_clamp(step - r->begin, 0, r->length - 1);
    values[STENCIL_GATE_COLUMN] = step >= r->begin;
}

/* The first step and the last undo no other. They are for the points, and the last also for the start. */
static void fill_back(const void *context, int64_t step, double *values) {
    const run *r = context;
    const stencil_solver *solver = r->tape->solver;
    int64_t undone = stencil_clamp(r->tape->end - step, r->tape->first, r->tape->end);
    bool last = r->tape->end - step < r->tape->first;
    values[STENCIL_SLOT_COLUMN] = (double)stencil_clamp(undone - r->begin, 0, r->length - 1);
    values[STENCIL_GATE_COLUMN] = step > 0 && !last;
    values[STENCIL_START_COLUMN] = last;
    values[STENCIL_STEP_COLUMN] = (double)undone;
    stencil_model_fill_row(&solver->model, solver->series, solver->dt, undone, 0, values + STENCIL_COLUMNS);
}

/* ---- Seeds ---- */

/* The adjoint is linear, so a power of two keeps its products within float32 and changes no other bit. */
static void scale_seeds(stencil_derivation *job) {
    const stencil_items *given = &job->given;
    double largest = 0;
    for (int turn = 0; turn < 2; turn++) {
        job->scale = isnormal(largest) ? ldexp(1, ilogb(largest)) : 1;
        for (const stencil_item *item = given->at; item < given->at + given->count; item++) {
            double factor = (item->kind == STENCIL_RECORDER_ITEM && !turn ? job->tape->solver->dt : 1) / job->scale;
            for (int64_t n = 0; n < stencil_item_count(item); n++)
                largest = fmax(largest, fabs(stencil_item_values(item)[n] *= factor));
        }
    }
}

/* An edge cell that a side decides passes its seed to the cell that it follows from. */
static void unfold_seeds(const stencil_field *field, const stencil_item *item) {
    const int64_t *shape = item->values.shape;
    double *values = stencil_item_values(item);
    bool any = false;
    for (int i = 0; i < 6; i++)
        any |= stencil_face_takes_edge(&field->sides[i / 2][i % 2]);
    for (int64_t n = 0; any && n < stencil_item_count(item); n++) {
        int64_t cell[3] = {n / shape[2] / shape[1], n / shape[2] % shape[1], n % shape[2]};
        bool edge = false;
        for (int axis = 0; axis < 3; axis++)
            edge |= stencil_grid_has_axis(field->grid, axis) && (cell[axis] == 0 || cell[axis] == shape[axis] - 1);
        double seed = values[n] * (edge ? stencil_field_unfold(field, cell) : 1);
        values[n] = 0;
        values[(cell[0] * shape[1] + cell[1]) * shape[2] + cell[2]] += seed;
    }
}

typedef struct {
    const stencil_field *first; /* The adjoint's. */
    stencil_view values;
    stencil_cells box;
} seeding;

static void compute_seeds(void *context, const int64_t cell[3], int64_t count, double *values) {
    const seeding *own = context;
    const stencil_field *first = own->first;
    for (int64_t i = 0; i < count; i++) {
        int64_t at[3];
        bool inside = true;
        for (int axis = 0; axis < 3; axis++) {
            at[axis] = cell[axis] + (axis == 2 ? i : 0) - first->interior.begin[axis] + first->grid->start[axis];
            at[axis] = first->sides[axis][0].kind == STENCIL_PERIODIC ? stencil_wrap(at[axis], first->grid->whole[axis])
                                                                      : at[axis];
            inside &= at[axis] >= own->box.begin[axis] && at[axis] < own->box.end[axis];
            at[axis] -= own->box.begin[axis];
        }
        values[i] = inside ? stencil_view_get(&own->values, at) : 0;
    }
}

static stencil_status seed_recorder(const run *r, const stencil_item *item) {
    const stencil_model *model = &r->tape->solver->model;
    int array = model->recorders[item->number].array;
    stencil_solver *back = r->pair->back;
    stencil_change change = {0};
    stencil_status status = STENCIL_OK;
    for (int part = 0; part < model->arrays[array].components && status == STENCIL_OK; part++) {
        seeding own = {.first = back->model.arrays[0].field};
        own.values = stencil_item_component(item, model, part, &own.box);
        status = stencil_change_add(&change, back, r->pair->reversal.companions[array].seeds + part,
                                    (stencil_coefficient){NULL, 1, 1, item->title.text, STENCIL_ALL_AXES,
                                                          .compute = compute_seeds, .context = &own});
    }
    return stencil_change_end(&change, back, status);
}

static stencil_status seed(const run *r) {
    const stencil_items *given = &r->job->given;
    for (const stencil_item *item = given->at; item < given->at + given->count; item++) {
        STENCIL_TRY(item->kind == STENCIL_RECORDER_ITEM ? seed_recorder(r, item) : STENCIL_OK);
        if (item->kind != STENCIL_FIELD_ITEM)
            continue;
        unfold_seeds(r->tape->solver->model.arrays[item->number].field, item);
        STENCIL_TRY(stencil_cells_put(r->pair->back, item->number, STENCIL_NOW, &item->values));
    }
    return STENCIL_OK;
}

/* ---- The steps ---- */

static stencil_status replay(run *r, int64_t end) {
    int64_t steps = end - r->pair->forward->steps;
    r->replayed += steps;
    return stencil_derivation_step(r->job, r->pair->forward, steps, false);
}

static bool is_spare(const run *r, const stencil_state *state) { return state->step < 0 || state->step > r->begin; }

/* Brings the forward solver to the segment's start from the latest state before it, and leaves others on its way. */
static stencil_status approach(run *r) {
    stencil_tape *tape = r->tape;
    const stencil_state *best = tape->states;
    int64_t spare = 0;
    for (const stencil_state *state = tape->states; state < tape->states + tape->state_count; state++) {
        spare += is_spare(r, state);
        best = !is_spare(r, state) && state->step > best->step ? state : best;
    }
    STENCIL_TRY(stencil_state_restore(tape, r->pair->forward, best));
    for (int64_t ahead = stencil_divide_up(r->begin - best->step, r->length); ahead > 0; spare--) {
        ahead -= stencil_replay_stride(ahead + 1, spare);
        STENCIL_TRY(replay(r, r->begin - ahead * r->length));
        stencil_state *state = tape->states;
        while (ahead > 0 && !is_spare(r, state))
            state++;
        tape->shuffled |= ahead > 0;
        STENCIL_TRY(ahead > 0 ? stencil_state_save(tape, r->pair->forward, state) : STENCIL_OK);
    }
    return STENCIL_OK;
}

/* Adds each step's derivative by the series, over this part's cells. */
static stencil_status add_series(const run *r, int64_t steps) {
    const stencil_solver *back = r->pair->back;
    for (int64_t slot = 0; slot < steps; slot++) {
        stencil_store store = stencil_arrays_component(&back->arrays, r->pair->reversal.by_series, STENCIL_NOW, slot);
        stencil_window window;
        double values[STENCIL_PIECE];
        STENCIL_TRY(
            stencil_window_open(&store, 3, stencil_field_owned(back->model.arrays[0].field), STENCIL_READ, &window));
        double sum = 0;
        for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&window.view, at, n));) {
            stencil_view_load(&window.view, at, n, values);
            for (int64_t i = 0; i < n; i++)
                sum += values[i];
        }
        r->by_steps[r->begin + slot - r->tape->first] = sum;
        STENCIL_TRY(stencil_window_close(&window, STENCIL_OK));
    }
    return STENCIL_OK;
}

static bool keeps(const stencil_reversal *reversal, bool once) {
    for (int n = 0; n < reversal->kept_count; n++)
        if (reversal->kept[n].once == once)
            return true;
    return false;
}

static stencil_status undo_segment(run *r, int64_t steps) {
    if (keeps(&r->pair->reversal, false) || stencil_hearing_listens(&r->hearing)) {
        STENCIL_TRY(approach(r));
        STENCIL_TRY(replay(r, r->begin + steps));
        STENCIL_TRY(stencil_hearing_take(&r->hearing, steps));
        stencil_state_drive(r->tape, r->pair->forward, r->begin);
        STENCIL_TRY(stencil_pair_complete(r->pair, steps));
    }
    STENCIL_TRY(stencil_derivation_step(r->job, r->pair->back, steps, true));
    return r->by_steps ? add_series(r, steps) : STENCIL_OK;
}

static stencil_status undo_all(run *r) {
    stencil_tape *tape = r->tape;
    stencil_solver *forward = r->pair->forward;
    for (int64_t n = 1; n < tape->state_count && tape->shuffled; n++)
        tape->states[n].step = -1;
    STENCIL_TRY(stencil_derivation_step(r->job, r->pair->back, 1, false));
    for (int64_t end = tape->end; end > tape->first; end = r->begin) {
        r->begin = end - 1 - (end - 1 - tape->first) % r->length;
        STENCIL_TRY(undo_segment(r, end - r->begin));
    }
    if (keeps(&r->pair->reversal, true)) {
        STENCIL_TRY(stencil_state_restore(tape, forward, tape->states));
        forward->started = false;
        STENCIL_TRY(stencil_solver_ready_values(forward));
        STENCIL_TRY(stencil_pair_complete(r->pair, 0));
    }
    return stencil_derivation_step(r->job, r->pair->back, 1, false);
}

/* ---- The results ---- */

/* In the order of the steps, so that the segments change no bit. */
static void take_series(const run *r, const stencil_item *item) {
    const stencil_series *series = &r->tape->solver->series[0];
    for (int64_t step = r->tape->first; r->by_steps && step < r->tape->end; step++) {
        int64_t sample = series->values && series->count >= 0 ? step - series->first_step : 0;
        if (sample < stencil_item_count(item))
            stencil_item_values(item)[sample] += r->by_steps[step - r->tape->first];
    }
}

static stencil_status collect(const run *r) {
    const stencil_items *wanted = &r->job->wanted;
    STENCIL_TRY(stencil_chain_pull_back(r->pair, r->tape->solver, wanted));
    for (const stencil_item *item = wanted->at; item < wanted->at + wanted->count; item++) {
        bool past = item->link.kind == STENCIL_PAST_LINK;
        int array = past ? item->link.number : item->number;
        array = past && r->pair->reversal.companions[array].past ? r->pair->reversal.companions[array].past : array;
        if (item->link.kind == STENCIL_SERIES_LINK)
            take_series(r, item);
        if (!item->sources)
            STENCIL_TRY(item->link.kind && !past
                            ? stencil_team_sum(r->tape->grid->team, stencil_item_values(item), stencil_item_count(item))
                            : stencil_cells_take(r->pair->back, array, STENCIL_NOW, &item->values));
        stencil_item_pin_past(item, &r->tape->solver->model);
    }
    return stencil_hearing_end(&r->hearing);
}

static stencil_status prepare(run *r) {
    stencil_tape *tape = r->tape;
    stencil_wishes *wishes = &r->job->wishes;
    wishes->unknowns.amounts |= stencil_sources_are_scaled(tape->solver);
    STENCIL_TRY(stencil_pair_plan(tape->solver, wishes, &r->pair));
    stencil_pair *pair = r->pair;
    int64_t others = pair->bytes + tape->state_count * tape->state_bytes;
    r->length = pair->slot_bytes ? stencil_min(tape->length, (tape->budget - others) / pair->slot_bytes) : tape->length;
    if (r->length < 1 || others > tape->budget)
        return stencil_tape_want(tape, others + pair->slot_bytes);
    pair->forward->model.own = (stencil_columns){pair->forward->model.own.count, fill_forward, r};
    pair->back->model.own = (stencil_columns){pair->back->model.own.count, fill_back, r};
    if (pair->reversal.by_series &&
        !(r->by_steps = stencil_host_allocate(tape->end - tape->first, sizeof(double), "the steps")))
        return STENCIL_NO_MEMORY;
    pair->spares = &tape->origin->spares;
    STENCIL_TRY(stencil_pair_fill(pair, tape->solver, r->length));
    tape->info.memory = (uint64_t)(others + r->length * pair->slot_bytes);
    tape->info.stored_steps = pair->slot_bytes ? r->length : 0;
    scale_seeds(r->job);
    r->hearing = (stencil_hearing){tape, pair, &r->job->given, .wanted = &r->job->wanted};
    STENCIL_TRY(stencil_hearing_begin(&r->hearing));
    return seed(r);
}

static stencil_status work(stencil_derivation *job) {
    run r = {job, job->tape, .begin = job->tape->first};
    stencil_status status = prepare(&r);
    if (status == STENCIL_OK)
        status = undo_all(&r);
    if (status == STENCIL_OK)
        status = collect(&r);
    job->tape->info.forward_steps = r.replayed;
    stencil_hearing_release(&r.hearing);
    stencil_pair_release(r.pair);
    free(r.by_steps);
    return status;
}

stencil_status stencil_tape_gradient(stencil_tape *tape, const stencil_derivative_options *options) {
    STENCIL_ENTER();
    return stencil_tape_derive(__func__, tape, options, true, work);
}
