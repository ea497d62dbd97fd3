/* Sources and receivers in reverse.
 *
 * The adjoint's step m undoes the forward step `end - m`, from m = 1 on. Its sources are the derivatives by the traces,
 * and also the forward sources' own amounts, which the derivatives by the coefficients need. What it hears at the
 * forward sources is the derivative by their wavelets. A weight that follows the materials is heard by itself. */
#include <stdlib.h>

#include "adjoint/tape.h"
#include "base/error.h"
#include "base/host.h"

/* Receivers that serve one group. */
struct stencil_ear {
    stencil_ear *next;
    stencil_receivers *receivers;
    const stencil_sources *sources; /* NULL if they are the forward solver's, for the receivers of `item`. */
    const stencil_item *item;
    bool last;             /* Whether they are for the sources of the last stage. */
    stencil_positions own; /* Unless they hear whole lines: the scaled points, */
    int64_t *lines;        /* the line of each, */
    double *by_weights;    /* and the derivative by its weight. */
};

static int64_t count_steps(const stencil_tape *tape) { return tape->end - tape->first; }

/* The forward step whose sources the adjoint's step undoes. */
static int64_t step_for(const stencil_tape *tape, int64_t step, bool last) { return tape->end - step - last; }

static bool is_taped(const stencil_tape *tape, int64_t step) { return step >= tape->first && step < tape->end; }

bool stencil_sources_are_scaled(const stencil_solver *solver) {
    for (const stencil_sources *group = solver->points.sources; group; group = group->next)
        if (stencil_positions_are_scaled(group->positions))
            return true;
    return false;
}

static bool wants_materials(const stencil_hearing *hearing) {
    for (int64_t n = 0; n < hearing->wanted->count; n++)
        if (hearing->wanted->at[n].link.kind == STENCIL_CELLS_LINK)
            return true;
    return false;
}

static stencil_ear *add_ear(stencil_hearing *hearing, stencil_ear ear) {
    ear.next = hearing->ears;
    stencil_ear *own = stencil_host_copy(&ear, 1, sizeof ear, "the receivers");
    hearing->ears = own ? own : hearing->ears;
    return own;
}

/* Has each scaled point heard by itself, with a weight of 1. */
static stencil_status hear_weights(stencil_ear *ear, stencil_positions positions, stencil_solver *solver) {
    int64_t total = stencil_positions_total(positions);
    if (!ear)
        return STENCIL_NO_MEMORY;
    ear->own.at = stencil_host_allocate(total, sizeof *ear->own.at, "the positions");
    ear->lines = stencil_host_allocate(total, sizeof *ear->lines, "the positions");
    ear->by_weights = stencil_host_allocate(total, sizeof *ear->by_weights, "the positions");
    if (!ear->own.at || !ear->lines || !ear->by_weights)
        return STENCIL_NO_MEMORY;
    for (int64_t n = 0, line = -1; n < total; n++) {
        stencil_position *at = &ear->own.at[ear->own.count];
        ear->lines[ear->own.count] = line += !positions.at[n].joined;
        *at = positions.at[n];
        at->joined = false;
        at->weight = 1;
        ear->own.count += at->scaling != 0;
    }
    return stencil_receivers_attach(&solver->points, ear->own, -1, &ear->receivers);
}

/* Lines of a group, on the adjoint's arrays that stand for theirs. `at` is NULL if memory ran out. */
static stencil_positions carry(const stencil_hearing *hearing, stencil_positions positions, bool last, bool turned) {
    positions = stencil_positions_copy(positions, -1);
    for (int64_t n = 0; positions.at && n < stencil_positions_total(positions); n++) {
        stencil_position *at = &positions.at[n];
        const stencil_companions *companions = &hearing->pair->reversal.companions[at->array];
        at->array = at->row ? companions->held[last] : companions->heard[last];
        at->turned = turned != (at->row != 0);
        at->row = 0;
    }
    return positions;
}

static stencil_status send_amounts(const stencil_hearing *hearing, const stencil_sources *group, int64_t first,
                                   bool last) {
    const stencil_tape *tape = hearing->tape;
    stencil_positions lines = {group->positions.count - first, group->positions.at + first, group->positions.joined};
    int64_t samples = count_steps(tape) + 1;
    double *amounts = stencil_host_allocate(lines.count, (size_t)samples * sizeof *amounts, "the wavelets");
    for (int64_t n = 0; amounts && n < lines.count * samples; n++) {
        int64_t step = step_for(tape, n % samples, last);
        amounts[n] =
            is_taped(tape, step) ? stencil_sources_take(&tape->solver->model, group, first + n / samples, step) : 0;
    }
    lines = carry(hearing, lines, last, false);
    stencil_status status = lines.at
                                ? stencil_sources_attach(&hearing->pair->back->points, lines, -1, samples, amounts, 0)
                                : (free(amounts), STENCIL_NO_MEMORY);
    free(lines.at);
    return status;
}

static stencil_status undo_sources(stencil_hearing *hearing, const stencil_sources *group, bool last) {
    const stencil_position *first = group->positions.at;
    const stencil_companions *companions = &hearing->pair->reversal.companions[first->array];
    const stencil_item *item = NULL;
    /* Cells that are held have a line for their values, and then one that counts them. */
    int64_t valued = group->positions.count / (first->row ? 2 : 1);
    if (!(first->row ? companions->held : companions->heard)[last])
        return STENCIL_OK;
    for (int64_t n = 0; n < hearing->wanted->count; n++)
        item = hearing->wanted->at[n].sources == group ? &hearing->wanted->at[n] : item;
    STENCIL_TRY(send_amounts(hearing, group, first->row ? valued : 0, last));
    stencil_positions lines =
        carry(hearing, (stencil_positions){valued, group->positions.at, group->positions.joined}, last, true);
    stencil_status status = lines.at ? STENCIL_OK : STENCIL_NO_MEMORY;
    const stencil_ear plain = {.sources = group, .item = item, .last = last};
    if (status == STENCIL_OK && item) {
        stencil_ear *ear = add_ear(hearing, plain);
        status = ear ? stencil_receivers_attach(&hearing->pair->back->points, lines, -1, &ear->receivers)
                     : STENCIL_NO_MEMORY;
    }
    if (status == STENCIL_OK && wants_materials(hearing) && stencil_positions_are_scaled(lines))
        status = hear_weights(add_ear(hearing, plain), lines, hearing->pair->back);
    free(lines.at);
    return status;
}

static stencil_status undo_receivers(stencil_hearing *hearing, const stencil_item *item) {
    stencil_positions positions = item->receivers->positions;
    int64_t steps = count_steps(hearing->tape);
    if (wants_materials(hearing) && stencil_positions_are_scaled(positions))
        STENCIL_TRY(hear_weights(add_ear(hearing, (stencil_ear){.item = item}), positions, hearing->pair->forward));
    double *amounts = stencil_host_allocate(positions.count, (size_t)(steps + 1) * sizeof *amounts, "the traces");
    for (int64_t line = 0; amounts && line < positions.count; line++)
        for (int64_t n = 0; n < steps; n++)
            amounts[line * (steps + 1) + steps - n] = stencil_item_values(item)[line * steps + n];
    stencil_points *points = &hearing->pair->back->points;
    STENCIL_TRY(stencil_sources_attach(points, positions, -1, steps + 1, amounts, 0));
    for (int64_t n = 0; n < stencil_positions_total(positions); n++)
        points->sources->positions.at[n].turned = true;
    return STENCIL_OK;
}

stencil_status stencil_hearing_begin(stencil_hearing *hearing) {
    for (const stencil_sources *group = hearing->tape->solver->points.sources; group; group = group->next)
        for (int last = 0; last < 2 && group->positions.count; last++)
            STENCIL_TRY(undo_sources(hearing, group, last));
    for (const stencil_item *item = hearing->given->at; item < hearing->given->at + hearing->given->count; item++)
        STENCIL_TRY(item->receivers ? undo_receivers(hearing, item) : STENCIL_OK);
    return STENCIL_OK;
}

bool stencil_hearing_listens(const stencil_hearing *hearing) { return hearing->pair->forward->points.receivers; }

/* Free the result. Only the part that leads has any traces. */
static stencil_status read_traces(const stencil_ear *ear, double **traces) {
    int64_t count = ear->receivers->positions.count * ear->receivers->samples;
    if (!(*traces = stencil_host_allocate(count, sizeof **traces, "the traces")))
        return STENCIL_NO_MEMORY;
    return count ? stencil_receivers_drain(ear->receivers, STENCIL_F64, *traces, (uint64_t)count * sizeof **traces)
                 : STENCIL_OK;
}

stencil_status stencil_hearing_take(const stencil_hearing *hearing, int64_t steps) {
    int64_t first = hearing->pair->forward->steps - steps - hearing->tape->first;
    for (const stencil_ear *ear = hearing->ears; ear && stencil_team_leads(); ear = ear->next) {
        int64_t samples = ear->receivers->samples;
        double *traces = NULL;
        stencil_status status = ear->sources ? STENCIL_OK : read_traces(ear, &traces);
        /* From the last step on, as the segments come, so that those change no bit. */
        for (int64_t n = ear->own.count * steps - 1; traces && status == STENCIL_OK && n >= 0; n--)
            ear->by_weights[n / steps] +=
                traces[(n / steps + 1) * samples - steps + n % steps] *
                stencil_item_values(ear->item)[ear->lines[n / steps] * count_steps(hearing->tape) + first + n % steps];
        free(traces);
        STENCIL_TRY(status);
    }
    return STENCIL_OK;
}

/* What one line has heard of each forward step, a step later, goes to its weight or to its wavelet. */
static void take_line(const stencil_tape *tape, const stencil_ear *ear, int64_t line, const double *heard,
                      double *by_wavelet) {
    const stencil_sources *group = ear->sources;
    const stencil_model *model = &tape->solver->model;
    const stencil_series wavelet = {by_wavelet, group->samples, .first_step = group->first_step, .holds = group->holds};
    for (int64_t sample = 1; sample < count_steps(tape) + 2; sample++) {
        int64_t step = step_for(tape, sample - 1, ear->last);
        if (!is_taped(tape, step))
            continue;
        if (ear->lines)
            ear->by_weights[line] += heard[sample] * stencil_sources_take(model, group, ear->lines[line], step);
        else if (!group->positions.at->row)
            stencil_wavelet_give(model, group->positions.at->array, &wavelet, step, heard[sample]);
        else if (step + 1 - group->first_step < group->samples)
            by_wavelet[step + 1 - group->first_step] += heard[sample];
    }
}

static stencil_status take_sources(const stencil_tape *tape, const stencil_ear *ear) {
    const stencil_sources *group = ear->sources;
    int64_t count = ear->receivers->positions.count;
    bool sampled = !ear->lines && group->signals.wavelets;
    double *traces = NULL;
    double *sums = sampled ? stencil_host_allocate(count * group->samples, sizeof *sums, "the wavelets") : NULL;
    stencil_status status = sampled && !sums ? STENCIL_NO_MEMORY : read_traces(ear, &traces);
    for (int64_t line = 0; status == STENCIL_OK && line < count; line++)
        take_line(tape, ear, line, traces + line * (count_steps(tape) + 2),
                  ear->lines ? NULL : (sums ? sums : stencil_item_values(ear->item)) + line * group->samples);
    if (status == STENCIL_OK && sampled)
        stencil_signals_pull_back(&group->signals, tape->solver->dt, sums, group->samples,
                                  stencil_item_values(ear->item));
    free(traces);
    free(sums);
    return status;
}

stencil_status stencil_hearing_end(const stencil_hearing *hearing) {
    const stencil_solver *solver = hearing->tape->solver;
    const stencil_items *wanted = hearing->wanted;
    for (const stencil_ear *ear = hearing->ears; ear; ear = ear->next) {
        STENCIL_TRY(ear->sources && stencil_team_leads() ? take_sources(hearing->tape, ear) : STENCIL_OK);
        for (const stencil_item *item = wanted->at; item < wanted->at + wanted->count && ear->lines; item++) {
            if (item->link.kind != STENCIL_CELLS_LINK)
                continue;
            STENCIL_TRY(solver->model.hooks.tilt_points(solver, item->number, ear->own));
            for (int64_t n = 0; n < ear->own.count; n++)
                *stencil_item_at_point(item, solver->grid, &ear->own.at[n]) +=
                    ear->own.at[n].weight * ear->by_weights[n];
        }
    }
    return STENCIL_OK;
}

void stencil_hearing_release(stencil_hearing *hearing) {
    while (hearing->ears) {
        stencil_ear *ear = hearing->ears;
        hearing->ears = ear->next;
        stencil_receivers_release(ear->receivers);
        free(ear->own.at);
        free(ear->lines);
        free(ear->by_weights);
        free(ear);
    }
}
