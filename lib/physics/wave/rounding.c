/* Refuses the steps in which a wave would be lost to rounding. That happens to a small signal on a large background,
 * and to one that changes very little in a step. docs/numerics.md has the estimate. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/integers.h"
#include "physics/media/sampling.h"
#include "physics/wave/wave.h"

/* Over plane waves, pulses and point sources, float32's error was about 1% where its estimate was this. */
static const double largest_estimate = 1.6e-3;
/* A wave that lasts for so many periods is no case of bad scaling, and may go on for ever. */
static const double ample_periods = 1000;
/* In float16, a signal must be this share of the field, and a step must change it by this many halves of a gap. */
static const double least_half_share = 0.05, least_half_change = 4;

/* Float16's layers absorb nothing that turns more slowly than this, in radians for each cell at the largest velocity.
 */
static const double least_half_wavenumber = 0.025;

enum { SAMPLES = 5 };

typedef struct {
    double amplitude;
    double wavenumber; /* In radians for each cell. */
    double pace;       /* The velocity where it is, over the largest. */
} signal;

/* The least value is negated, so that the parts can take the largest of each. */
enum { HIGH, LOW, SLOPE, LARGEST, EXTREMES };
/* Of the squared slopes, and of those times c dt / h. For each side, of its cells, their values and their ghosts'. */
enum { WEIGHT, COURANT, CELLS, EDGES = CELLS + 6, GHOSTS = EDGES + 6, SUMS = GHOSTS + 6 };

/* What the host has seen of one of the field's levels. */
typedef struct {
    const stencil_field *field;
    stencil_store store;
    const stencil_view *courants; /* Their squares, over the cells that the field covers. */
    double ramp[3];               /* Of the background, for each cell along each axis. */
    double extremes[EXTREMES], sums[SUMS];
} sight;

static void raise_to(double *extreme, double value) { *extreme = value > *extreme ? value : *extreme; }

/* Both are less the ramp. */
static void see(sight *s, double value, double neighbour, double courant) {
    double slope = value - neighbour;
    raise_to(&s->extremes[HIGH], value);
    raise_to(&s->extremes[LOW], -value);
    raise_to(&s->extremes[SLOPE], fabs(slope));
    s->sums[WEIGHT] += slope * slope;
    s->sums[COURANT] += slope * slope * courant;
}

/* A side that disagrees with the field sends a wave in. */
static void see_ghosts(sight *s, const int64_t cell[3], double value, double background, double courant) {
    for (int i = 0; i < 6; i++) {
        const stencil_face *face = &s->field->sides[i / 2][i % 2];
        if (cell[i / 2] != i % 2 * (s->field->grid->whole[i / 2] - 1) || !face->pairs || face->kind == STENCIL_PERIODIC)
            continue;
        const double *pair = stencil_face_pair(face, cell);
        double ghost = pair[0] * value + pair[1] * stencil_face_drive(face, 0);
        double rise = i % 2 ? s->ramp[i / 2] : -s->ramp[i / 2];
        see(s, ghost - background - rise, value - background, courant);
        s->sums[CELLS + i]++;
        s->sums[EDGES + i] += value;
        s->sums[GHOSTS + i] += ghost;
    }
}

/* Looks at the part's planes from `first` to `end`. */
static stencil_status see_planes(sight *s, int64_t first, int64_t end) {
    const stencil_field *field = s->field;
    const int64_t *start = field->grid->start;
    stencil_cells box = field->interior;
    stencil_window window;
    box.end[0] = box.begin[0] + end;
    box.begin[0] += first;
    stencil_view medium = *s->courants;
    medium = medium.data ? stencil_view_part(medium, stencil_field_covered(field).begin, box) : medium;
    STENCIL_TRY(stencil_window_open(&s->store, field->grid->ndim, box, STENCIL_READ, &window));
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&window.view, at, n));) {
        double values[3][STENCIL_PIECE];
        double squares[STENCIL_PIECE];
        stencil_view_load(&medium, at, n, squares);
        stencil_view_load(&window.view, at, n, values[2]);
        stencil_view_load(&window.view, (int64_t[]){at[0] - (at[0] > 0), at[1], at[2]}, n, values[0]);
        stencil_view_load(&window.view, (int64_t[]){at[0], at[1] - (at[1] > 0), at[2]}, n, values[1]);
        for (int64_t i = 0; i < n; i++) {
            const int64_t cell[3] = {start[0] + first + at[0], start[1] + at[1], start[2] + at[2] + i};
            const bool follows[3] = {at[0] > 0, at[1] > 0, i > 0};
            double courant = sqrt(squares[i]);
            double background = 0;
            for (int axis = 0; axis < 3; axis++)
                background += s->ramp[axis] * (double)cell[axis];
            for (int axis = 0; axis < 3; axis++)
                see(s, values[2][i] - background,
                    values[axis][i - (axis == 2 && i > 0)] - background + follows[axis] * s->ramp[axis], courant);
            raise_to(&s->extremes[LARGEST], fabs(values[2][i]));
            see_ghosts(s, cell, values[2][i], background, courant);
        }
    }
    return stencil_window_close(&window, STENCIL_OK);
}

/* Unless `thorough`, a few pairs of planes stand for the rest. */
static stencil_status look(sight *s, bool thorough) {
    const stencil_grid *grid = s->field->grid;
    int64_t planes = grid->shape[0];
    int64_t samples = thorough || planes / 2 < SAMPLES ? 0 : SAMPLES;
    memset(s->sums, 0, sizeof s->sums);
    memcpy(s->extremes, (double[EXTREMES]){-INFINITY, -INFINITY}, sizeof s->extremes);
    STENCIL_TRY(samples ? STENCIL_OK : see_planes(s, 0, planes));
    for (int64_t n = 0; n < samples; n++)
        STENCIL_TRY(see_planes(s, (planes - 2) * n / (samples - 1), (planes - 2) * n / (samples - 1) + 2));
    STENCIL_TRY(stencil_team_maximum(grid->team, s->extremes, EXTREMES));
    return stencil_team_sum(grid->team, s->sums, SUMS);
}

/* A ramp that the sides continue, as a hydrostatic one is, stands still and so is no signal. */
static bool find_ramp(sight *s) {
    bool any = false;
    for (int axis = 0, low = 0; axis < 3; axis++, low += 2) {
        const double *cells = s->sums + CELLS + low;
        const double *edges = s->sums + EDGES + low;
        const double *ghosts = s->sums + GHOSTS + low;
        double length = (double)(s->field->grid->whole[axis] - 1);
        if (cells[0] == 0 || cells[1] == 0 || length == 0)
            continue;
        double ramp = (edges[1] / cells[1] - edges[0] / cells[0]) / length;
        double beyond[] = {(edges[0] - ghosts[0]) / cells[0], (ghosts[1] - edges[1]) / cells[1]};
        s->ramp[axis] = beyond[0] * ramp > 0 && beyond[1] * ramp > 0 ? ramp : 0;
        any |= s->ramp[axis] != 0;
    }
    return any;
}

/* `largest` is the level's magnitude. */
static stencil_status measure_level(sight *s, bool thorough, double largest, double fastest, signal *found) {
    STENCIL_TRY(look(s, thorough));
    STENCIL_TRY(find_ramp(s) ? look(s, thorough) : STENCIL_OK);
    double range = s->extremes[HIGH] + s->extremes[LOW];
    double unseen = largest - s->extremes[LARGEST];
    double pace = s->sums[WEIGHT] > 0 ? s->sums[COURANT] / s->sums[WEIGHT] / fastest : 1;
    *found =
        unseen > range ? (signal){unseen, 1, 1} : (signal){range, range > 0 ? 2 * s->extremes[SLOPE] / range : 1, pace};
    return STENCIL_OK;
}

/* A field that is uniform may still be given a rate of change, through its previous level. */
static stencil_status measure_field(const stencil_solver *solver, bool thorough, double fastest, signal *found,
                                    double *largest) {
    const stencil_field *field = solver->model.arrays[0].field;
    stencil_window medium = {.view.number = fastest * fastest};
    sight now = {field, field->store, .courants = &medium.view};
    sight past = {field, stencil_arrays_level(&solver->arrays, 0, STENCIL_PREVIOUS), .courants = &medium.view};
    STENCIL_TRY(stencil_field_magnitude(field, &field->store, largest));
    *found = (signal){stencil_walls_magnitude(field, INT64_MAX), 1, 1};
    if (*largest == 0 || !isfinite(*largest))
        return STENCIL_OK;
    if (solver->model.arrays[STENCIL_WAVE_COURANT].axes)
        STENCIL_TRY(stencil_arrays_open(&solver->arrays, STENCIL_WAVE_COURANT, 0, &medium));
    stencil_status status = measure_level(&now, thorough, *largest, fastest, found);
    if (status == STENCIL_OK && found->amplitude == 0 && solver->started && !stencil_solver_is_half(solver)) {
        status = measure_level(&past, thorough, 0, fastest, found);
        found->amplitude /= fmin(found->wavenumber * found->pace * fastest, 1);
    }
    return stencil_window_close(&medium, status);
}

/* Takes the loudest source's wave, a few cells from it, if that is louder than `found`. */
static stencil_status measure_sources(const stencil_solver *solver, double courant, double longest, signal *found) {
    const stencil_grid *grid = solver->grid;
    const double *wavelet = NULL;
    int64_t samples = 0;
    double loudest = 0;
    stencil_band band;
    for (const stencil_sources *group = solver->points.sources; group; group = group->next)
        for (int64_t i = 0; i < group->positions.count * group->samples; i++)
            if (fabs(group->wavelets[i]) > loudest) {
                loudest = fabs(group->wavelets[i]);
                samples = group->samples;
                wavelet = group->wavelets + i / samples * samples;
            }
    STENCIL_TRY(stencil_wavelet_band(wavelet, samples, 0.1, &band));
    double wavenumber = fmax(2 * M_PI * fmax(band.peak, band.highest / 3) / courant, longest);
    double amount = loudest * solver->model.source_scale / (grid->spacing[0] * grid->spacing[1] * grid->spacing[2]);
    double amplitude = amount * (grid->ndim == 1 ? 0.5 / wavenumber : 0.1);
    *found = amplitude > found->amplitude ? (signal){amplitude, wavenumber, 1} : *found;
    return STENCIL_OK;
}

static double find_fastest(const stencil_solver *solver) {
    return solver->numbers[STENCIL_WAVE_FASTEST] * solver->dt / solver->grid->least_spacing;
}

static double find_length(const stencil_grid *grid) {
    return (double)stencil_max(grid->whole[0], stencil_max(grid->whole[1], grid->whole[2]));
}

/* The radians of a step. */
static double find_turn(const stencil_solver *solver) {
    return find_fastest(solver) * solver->numbers[STENCIL_WAVE_PACE] * solver->numbers[STENCIL_WAVE_NUMBER];
}

static bool has_layers(const stencil_solver *solver) {
    int64_t cells = 0;
    for (int i = 0; i < 6; i++)
        cells += solver->model.layers[i / 2][i % 2];
    return cells > 0;
}

static double count_safe_steps(const stencil_solver *solver) {
    double burden = solver->numbers[STENCIL_WAVE_BURDEN]; /* The field's size over the signal's. */
    double courant = find_fastest(solver) * solver->numbers[STENCIL_WAVE_PACE];
    double turn = find_turn(solver);
    if (burden == 0)
        return INFINITY;
    if (stencil_solver_is_half(solver)) {
        bool echoes = solver->model.broadband && turn < least_half_wavenumber * find_fastest(solver);
        bool lost = burden * least_half_share > 1 || turn < least_half_change * burden * 0x1p-11;
        return echoes || lost ? 0.1 / turn : INFINITY;
    }
    /* Each rounding is a kick, whose effect grows until the wave's own stiffness holds it. */
    double room = largest_estimate / (burden * 0x1p-24);
    double steps = fmax(pow(room, 2.0 / 3), room * room * turn * courant);
    /* A wave that leaves takes its errors with it, but a background stays. */
    bool leaves = has_layers(solver) && burden < 2 && steps * courant > 3 * find_length(solver->grid);
    return leaves || steps * turn > 2 * M_PI * ample_periods ? INFINITY : steps;
}

static stencil_status assess(stencil_solver *solver, bool thorough) {
    /* The grid's lowest mode follows anything slower, unless the wave goes on beyond the grid. */
    double longest = M_PI / find_length(solver->grid);
    double least = stencil_solver_is_half(solver) && has_layers(solver) ? 1e-6 : longest;
    double largest = 0;
    signal found;
    STENCIL_TRY(stencil_arrays_widen_fields(&solver->arrays));
    STENCIL_TRY(measure_field(solver, thorough, find_fastest(solver), &found, &largest));
    STENCIL_TRY(measure_sources(solver, find_fastest(solver), least, &found));
    double *numbers = solver->numbers;
    numbers[STENCIL_WAVE_BURDEN] = found.amplitude > 0 ? fmax(largest / found.amplitude, 1) : 0;
    numbers[STENCIL_WAVE_NUMBER] = fmax(found.wavenumber, least);
    numbers[STENCIL_WAVE_PACE] = found.pace;
    return STENCIL_OK;
}

static bool is_safe(const stencil_solver *solver, int64_t steps) {
    return (double)solver->steps + (double)steps <= solver->numbers[STENCIL_WAVE_BEGUN] + count_safe_steps(solver);
}

stencil_status stencil_wave_check_rounding(stencil_solver *solver, int64_t steps) {
    double *numbers = solver->numbers;
    stencil_dtype dtype = solver->model.dtype;
    bool judges = solver->steps == 0;
    if (dtype == STENCIL_F64)
        return STENCIL_OK;
    /* It is judged when it first has something to carry. */
    if (!judges && numbers[STENCIL_WAVE_BURDEN] == 0) {
        STENCIL_TRY(stencil_solver_notice_changes(solver));
        judges = solver->rewritten || solver->disturbed;
    }
    numbers[STENCIL_WAVE_BEGUN] = judges ? (double)solver->steps : numbers[STENCIL_WAVE_BEGUN];
    STENCIL_TRY(judges ? assess(solver, false) : STENCIL_OK);
    if (!is_safe(solver, steps) || (judges && numbers[STENCIL_WAVE_BURDEN] == 0))
        STENCIL_TRY(assess(solver, true));
    if (is_safe(solver, steps))
        return STENCIL_OK;
    return stencil_fail(STENCIL_INVALID,
                        "%s would lose this wave to rounding after step %.0f, since the field is %.3g times its signal "
                        "and a period takes about %.3g steps: use float64, or take the background out, or use a "
                        "larger spacing and dt",
                        stencil_dtype_name(dtype), floor(numbers[STENCIL_WAVE_BEGUN] + count_safe_steps(solver)),
                        numbers[STENCIL_WAVE_BURDEN], 2 * M_PI / find_turn(solver));
}
