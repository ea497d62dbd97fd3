/* Power, sides and wavelets over an implicit step. A sample lasts for dt, and a step may span thousands. Each series is
 * replaced by its nearest parabola, which the step integrates exactly, so no heat is lost. The step is cut short until
 * that is near enough, so no pulse is missed. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "physics/heat/network.h"

/* A place this near to a whole sample is on it. */
static const double rounding = 1e-6;

static stencil_load load_of(stencil_series series, int64_t step) {
    stencil_load load = {series, (double)(step - series.first_step) + series.phase, .reach = INFINITY, .sent = NAN};
    load.fit[0] = stencil_series_at(&series, step);
    load.series.first_step = 0;
    return load;
}

/* The samples that are left before it stays as it is. */
static double left_of(const stencil_load *load) {
    return load->series.values ? (double)load->series.count - load->place : 0;
}

/* ---- Points ---- */

/* Counts a point's taps on the part's cells, and adds them if there is a list. */
static void add_taps(stencil_loads *loads, const stencil_position *at, int64_t line) {
    const stencil_solver *solver = loads->network->solver;
    const stencil_grid *grid = solver->grid;
    stencil_spread along[3];
    double scale = solver->model.source_scale * at->weight;
    for (int axis = 0; axis < 3; axis++) {
        along[axis] = stencil_spread_point(loads->network->field, STENCIL_MULTILINEAR, at->cell, axis);
        scale /= stencil_grid_has_axis(grid, axis) ? grid->spacing[axis] : 1;
    }
    for (int n = 0; n < along[0].count * along[1].count * along[2].count; n++) {
        stencil_load_tap tap = {.line = line};
        tap.weight = scale * stencil_spread_pick(along, n, grid, tap.cell);
        bool own = tap.weight != 0;
        if (own && loads->taps)
            loads->taps[loads->tap_count] = tap;
        loads->tap_count += own;
    }
}

static void add_points(stencil_loads *loads) {
    const stencil_solver *solver = loads->network->solver;
    loads->count = HEAT_SERIES;
    loads->tap_count = 0;
    for (const stencil_sources *group = solver->points.sources; group; group = group->next) {
        const stencil_position *at = group->positions.at;
        for (int64_t n = 0, line = 0; n < stencil_positions_total(group->positions); n++) {
            if (!at[n].joined && loads->of)
                loads->of[loads->count] = load_of(stencil_sources_wavelet(group, line++), solver->steps);
            loads->count += !at[n].joined;
            add_taps(loads, &at[n], loads->count - 1);
        }
    }
}

static stencil_status send_points(stencil_loads *loads) {
    stencil_network *network = loads->network;
    stencil_window window;
    STENCIL_TRY(
        stencil_network_lend(network, network->vectors[HEAT_EXTRA], network->workers.dtype, STENCIL_MODIFY, &window));
    for (int adding = 0; adding < 2; adding++)
        for (const stencil_load_tap *tap = loads->taps; tap < loads->taps + loads->tap_count; tap++) {
            double heat =
                adding ? stencil_view_get(&window.view, tap->cell) + tap->weight * loads->of[tap->line].sent : 0;
            stencil_view_store(&window.view, tap->cell, 1, &heat);
        }
    return stencil_window_close(&window, STENCIL_OK);
}

stencil_status stencil_loads_apply(stencil_loads *loads, double share) {
    double x = 2 * share - 1;
    bool changed = false;
    for (int64_t n = 0; n < loads->count; n++) {
        stencil_load *load = &loads->of[n];
        double value = load->fit[0] + load->fit[1] * x + load->fit[2] * (3 * x * x - 1) / 2;
        changed |= n >= HEAT_SERIES && value != load->sent;
        *(n < HEAT_SERIES ? &loads->network->numbers[HEAT_SAMPLES + n] : &load->sent) = value;
    }
    return changed && loads->tap_count ? send_points(loads) : STENCIL_OK;
}

stencil_status stencil_loads_open(stencil_network *network, stencil_loads *loads) {
    const stencil_solver *solver = network->solver;
    *loads = (stencil_loads){network, .count = 0};
    for (const stencil_sources *group = solver->points.sources; group; group = group->next)
        if (group->signals.held)
            return stencil_fail(STENCIL_INVALID, "only explicit steps take sources that hold cells: use held instead");
    add_points(loads);
    loads->of = stencil_host_allocate(loads->count, sizeof *loads->of, "the loads");
    loads->taps = stencil_host_allocate(loads->tap_count, sizeof *loads->taps, "the loads");
    if (!loads->of || !loads->taps)
        return STENCIL_NO_MEMORY;
    add_points(loads);
    for (int side = 0; side < 6; side++) {
        stencil_drive *drive = network->field->sides[side / 2][side % 2].drive;
        loads->of[side] =
            drive ? load_of((stencil_series){drive->values, drive->count, .holds = true, .phase = drive->phase},
                            drive->step)
                  : load_of((stencil_series){0}, 0);
    }
    loads->of[HEAT_POWER] = load_of(solver->series[0], solver->steps);
    loads->of[HEAT_SWING] = load_of(solver->series[1], solver->steps);
    STENCIL_TRY(loads->tap_count ? stencil_network_need(network, HEAT_EXTRA) : STENCIL_OK);
    return stencil_loads_apply(loads, 0);
}

void stencil_loads_close(stencil_loads *loads) {
    if (loads->network) {
        stencil_memory_release(loads->network->vectors[HEAT_EXTRA]);
        loads->network->vectors[HEAT_EXTRA] = NULL;
    }
    free(loads->of);
    free(loads->taps);
}

static stencil_status sense_points(stencil_loads *loads, double *pulls) {
    const stencil_solver *solver = loads->network->solver;
    const int64_t *first = loads->network->field->interior.begin;
    stencil_window rates;
    STENCIL_TRY(stencil_arrays_open(&solver->arrays, HEAT_RATE, 0, &rates));
    for (const stencil_load_tap *tap = loads->taps; tap < loads->taps + loads->tap_count; tap++) {
        double rate = stencil_view_get(
            &rates.view, (int64_t[]){first[0] + tap->cell[0], first[1] + tap->cell[1], first[2] + tap->cell[2]});
        pulls[tap->line] = fmax(pulls[tap->line], isfinite(rate) ? fabs(tap->weight) * rate : 0);
    }
    STENCIL_TRY(stencil_window_close(&rates, STENCIL_OK));
    /* The sum over the parts is as good a bound as their largest, and takes one exchange. */
    return stencil_team_sum(solver->grid->team, pulls + HEAT_SERIES, loads->count - HEAT_SERIES);
}

stencil_status stencil_loads_sense(stencil_loads *loads) {
    double *pulls = stencil_host_allocate(loads->count, sizeof *pulls, "the loads");
    stencil_status status = !pulls                       ? STENCIL_NO_MEMORY
                            : loads->count > HEAT_SERIES ? sense_points(loads, pulls)
                                                         : STENCIL_OK;
    for (int64_t n = 0; n < loads->count && status == STENCIL_OK; n++) {
        double found[HEAT_RESULTS] = {[HEAT_SUMS] = pulls[n]};
        bool sensed = n < HEAT_SERIES && left_of(&loads->of[n]) > 0;
        status = sensed ? stencil_network_run(loads->network, HEAT_SENSE, (int)n, found) : STENCIL_OK;
        loads->of[n].pull = found[HEAT_SUMS] / loads->network->solver->numbers[HEAT_LEAST_HOLDS];
        loads->of[n].reach = sensed && n != HEAT_POWER ? found[HEAT_SUMS + 1] : INFINITY;
    }
    free(pulls);
    return status;
}

/* ---- Fitting ---- */

/* How long it keeps its value, up to `span`. */
static double find_run(const stencil_load *load, double span) {
    if (left_of(load) <= 0 || load->pull == 0)
        return span;
    int64_t first = (int64_t)load->place;
    double value = stencil_series_at(&load->series, first);
    for (int64_t n = first + 1; n <= load->series.count && (double)n < load->place + span; n++)
        if (stencil_series_at(&load->series, n) != value)
            return (double)n - load->place;
    return span;
}

/* The integrals of Legendre's polynomials over the part of sample n that lies in the span, which runs from -1 to 1. */
static void integrate(const stencil_load *load, double span, int64_t n, double integrals[3]) {
    double low = fmax(((double)n - load->place) * 2 / span - 1, -1);
    double high = fmin(((double)(n + 1) - load->place) * 2 / span - 1, 1);
    integrals[0] = high - low;
    integrals[1] = integrals[0] * (high + low) / 2;
    integrals[2] = integrals[0] * (high * high + high * low + low * low - 1) / 2;
}

/* The parabola's means over the samples' times are fitted to them, so a smooth series is no staircase.
 *
 * Returns a bound on what the misfit does to u. Heat spreads, so it is no more than the misfit's largest running sum
 * would do to one cell, and through a side no more than the largest misfit itself would in the end. */
static double fit_load(stencil_load *load, double span) {
    const int64_t first = left_of(load) > 0 ? (int64_t)load->place : stencil_max(load->series.count, 0);
    const double base = stencil_series_at(&load->series, first);
    const int64_t end = find_run(load, span) < span - rounding ? (int64_t)ceil(load->place + span - rounding) : first;
    double *fit = load->fit;
    double norms[3] = {0};
    double most[2] = {0};
    double parts[3];
    fit[0] = fit[1] = fit[2] = 0;
    for (int64_t n = first; n < end; n++) {
        integrate(load, span, n, parts);
        for (int k = 0; k < 3; k++) {
            fit[k] += (stencil_series_at(&load->series, n) - base) * parts[k];
            norms[k] += parts[k] * parts[k] / parts[0];
        }
    }
    for (int k = 0; k < 3; k++)
        fit[k] = norms[k] > rounding ? fit[k] / norms[k] : 0;
    double sum = 0;
    for (int64_t n = first; n < end; n++) {
        integrate(load, span, n, parts);
        double missed =
            (stencil_series_at(&load->series, n) - base - fit[0]) * parts[0] - fit[1] * parts[1] - fit[2] * parts[2];
        most[0] = fmax(most[0], fabs(sum += missed));
        most[1] = fmax(most[1], fabs(missed) / parts[0]);
    }
    fit[0] += base;
    return end > first ? fmin(most[0] * span * load->pull, most[1] * load->reach) : 0;
}

static double fit_all(stencil_loads *loads, double span) {
    double worst = 0;
    for (stencil_load *load = loads->of; load < loads->of + loads->count; load++)
        worst = fmax(worst, fit_load(load, span));
    return worst;
}

bool stencil_loads_are_smooth(stencil_loads *loads, double tolerance) {
    bool varies = false;
    for (const stencil_load *load = loads->of; load < loads->of + loads->count; load++)
        varies |= find_run(load, 2) < 2;
    return varies && stencil_loads_fit(loads, HEAT_FEWEST_FITTED + 1, tolerance) >= HEAT_FEWEST_FITTED;
}

double stencil_loads_fit(stencil_loads *loads, double wanted, double tolerance) {
    double run = wanted;
    double bad = wanted;
    for (const stencil_load *load = loads->of; load < loads->of + loads->count; load++) {
        double own = find_run(load, wanted);
        run = own < wanted - rounding ? fmin(run, own) : run;
        bad = own < wanted - rounding ? fmin(bad, fmax(left_of(load), own)) : bad;
    }
    /* Whole samples are added to the run, so a step that reaches a jump ends on it. */
    bad = run + floor(bad - run + rounding);
    bad = fabs(bad - wanted) <= rounding ? wanted : bad;
    double good = bad == run || (bad >= HEAT_FEWEST_FITTED && fit_all(loads, bad) <= tolerance) ? bad : run;
    while (bad > 1.2 * fmax(good, HEAT_FEWEST_FITTED) && bad - good > 1.5) {
        double tried = good + fmax(floor(sqrt(fmax(good, HEAT_FEWEST_FITTED) * bad) - good), 1);
        *(fit_all(loads, tried) <= tolerance ? &good : &bad) = tried;
    }
    fit_all(loads, good);
    return good;
}

/* Gives the sample that explicit steps take next, and leaves the rest in `phase`. */
static int64_t move_on(stencil_load *load, double span, double *phase) {
    double place = fmin(load->place + span, (double)stencil_max(load->series.count, 0));
    load->place = fabs(place - round(place)) <= rounding ? round(place) : place;
    *phase = load->place - round(load->place);
    return llround(load->place);
}

void stencil_loads_use_up(stencil_loads *loads, double span) {
    stencil_solver *solver = loads->network->solver;
    stencil_load *load = loads->of + HEAT_SERIES;
    for (int side = 0; side < 6; side++) {
        stencil_drive *drive = loads->network->field->sides[side / 2][side % 2].drive;
        if (drive)
            drive->step = move_on(&loads->of[side], span, &drive->phase);
    }
    for (int s = 0; s < 2; s++)
        solver->series[s].first_step =
            solver->steps - move_on(&loads->of[s ? HEAT_SWING : HEAT_POWER], span, &solver->series[s].phase);
    for (stencil_sources *group = solver->points.sources; group; group = group->next)
        for (int64_t line = 0; line < group->positions.count; line++)
            group->first_step = solver->steps - move_on(load++, span, &group->phase);
}

void stencil_loads_average(stencil_loads *loads, double span) {
    for (stencil_load *load = loads->of; load < loads->of + loads->count; load++) {
        double varying = fmin(fmax(left_of(load), 0), span);
        double last = stencil_series_at(&load->series, stencil_max(load->series.count, 0));
        if (varying > 0)
            fit_load(load, varying);
        load->fit[0] = last + (varying > 0 ? (load->fit[0] - last) * varying / span : 0);
        load->fit[1] = load->fit[2] = 0;
    }
}
