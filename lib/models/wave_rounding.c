/* Refuses the steps in which a wave would be lost to rounding. That happens to a small signal on a large background,
 * and to one that changes very little in a step. docs/numerics.md has the estimate. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/integers.h"
#include "models/sampling.h"
#include "models/wave.h"

/* Over plane waves, pulses and point sources, float32's error was about 1% where its estimate was this. */
static const double largest_estimate = 1.6e-3;
/* A wave that lasts for so many periods is no case of bad scaling, and may go on for ever. */
static const double ample_periods = 1000;
/* In float16, a signal must be this share of the field, and a step must change it by this many halves of a gap. */
static const double least_half_share = 0.05, least_half_change = 4;

enum { SAMPLES = 5 };

typedef struct {
    double amplitude;
    double wavenumber; /* In radians for each cell. */
} signal;

/* What the host has seen of the field. Its least value is negated, so that the parts can take the largest of each. */
enum { HIGH, LOW, SLOPE, EXTREMES };

static void see(double *extremes, double value, double neighbour) {
    extremes[HIGH] = value > extremes[HIGH] ? value : extremes[HIGH];
    extremes[LOW] = -value > extremes[LOW] ? -value : extremes[LOW];
    extremes[SLOPE] = fabs(value - neighbour) > extremes[SLOPE] ? fabs(value - neighbour) : extremes[SLOPE];
}

/* A side that disagrees with the field sends a wave in. */
static void see_ghosts(const stencil_field *field, const int64_t at[3], int64_t count, const double *values,
                       double *extremes) {
    const stencil_grid *grid = field->grid;
    for (int i = 0; i < 6; i++) {
        const stencil_face *face = &field->sides[i / 2][i % 2];
        int64_t edge = i % 2 * (grid->whole[i / 2] - 1) - grid->start[i / 2] - at[i / 2];
        bool touches = face->pairs && face->kind != STENCIL_PERIODIC && edge >= 0 && edge < (i < 4 ? 1 : count);
        for (int64_t n = i < 4 ? 0 : edge; touches && n < (i < 4 ? count : edge + 1); n++) {
            const double *pair = stencil_face_pair(
                face, (int64_t[]){grid->start[0] + at[0], grid->start[1] + at[1], grid->start[2] + at[2] + n});
            see(extremes, pair[0] * values[n] + pair[1], values[n]);
        }
    }
}

/* Looks at the part's planes from `first` to `end`. */
static stencil_status see_planes(const stencil_field *field, int64_t first, int64_t end, double *extremes) {
    stencil_cells box = field->interior;
    stencil_window window;
    box.end[0] = box.begin[0] + end;
    box.begin[0] += first;
    STENCIL_TRY(stencil_window_open(&field->store, field->grid->ndim, box, STENCIL_READ, &window));
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&window.view, at, n));) {
        double values[3][STENCIL_PIECE];
        stencil_view_load(&window.view, at, n, values[2]);
        stencil_view_load(&window.view, (int64_t[]){at[0] - (at[0] > 0), at[1], at[2]}, n, values[0]);
        stencil_view_load(&window.view, (int64_t[]){at[0], at[1] - (at[1] > 0), at[2]}, n, values[1]);
        for (int64_t i = 0; i < n; i++)
            for (int axis = 0; axis < 3; axis++)
                see(extremes, values[2][i], values[axis][i - (axis == 2 && i > 0)]);
        see_ghosts(field, (int64_t[]){first + at[0], at[1], at[2]}, n, values[2], extremes);
    }
    return stencil_window_close(&window, STENCIL_OK);
}

/* Unless `thorough`, a few pairs of planes stand for the rest. */
static stencil_status measure_field(const stencil_field *field, bool thorough, signal *found, double *largest) {
    double extremes[EXTREMES] = {-INFINITY, -INFINITY, 0};
    int64_t planes = field->grid->shape[0];
    STENCIL_TRY(stencil_field_magnitude(field, &field->store, largest));
    *found = (signal){stencil_walls_magnitude(field), 1};
    if (*largest == 0 || !isfinite(*largest))
        return STENCIL_OK;
    if (thorough || planes < 2 * SAMPLES)
        STENCIL_TRY(see_planes(field, 0, planes, extremes));
    for (int64_t n = 0; n < SAMPLES && !thorough && planes >= 2 * SAMPLES; n++)
        STENCIL_TRY(
            see_planes(field, (planes - 2) * n / (SAMPLES - 1), (planes - 2) * n / (SAMPLES - 1) + 2, extremes));
    STENCIL_TRY(stencil_team_maximum(field->grid->team, extremes, EXTREMES));
    double range = extremes[HIGH] + extremes[LOW];
    double unseen = *largest - fmax(extremes[HIGH], extremes[LOW]);
    *found = unseen > range ? (signal){unseen, 1} : (signal){range, range > 0 ? 2 * extremes[SLOPE] / range : 1};
    return STENCIL_OK;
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
    *found = amplitude > found->amplitude ? (signal){amplitude, wavenumber} : *found;
    return STENCIL_OK;
}

/* `turn` is the radians of a step, and `burden` is the field's size over the signal's. */
static double count_safe_steps(stencil_dtype dtype, double burden, double turn, double courant) {
    if (dtype == STENCIL_F16)
        return burden * least_half_share > 1 || turn < least_half_change * burden * 0x1p-11 ? 0.1 / turn : INFINITY;
    /* Each rounding is a kick, whose effect grows until the wave's own stiffness holds it. */
    double room = largest_estimate / (burden * 0x1p-24);
    double steps = fmax(pow(room, 2.0 / 3), room * room * turn * courant);
    return steps * turn > 2 * M_PI * ample_periods ? INFINITY : steps;
}

static stencil_status assess(stencil_solver *solver, bool thorough) {
    const stencil_grid *grid = solver->grid;
    double courant = solver->numbers[STENCIL_WAVE_FASTEST] * solver->dt / grid->least_spacing;
    /* The grid's lowest mode follows anything slower. */
    double longest = M_PI / (double)stencil_max(grid->whole[0], stencil_max(grid->whole[1], grid->whole[2]));
    double largest = 0;
    signal found;
    STENCIL_TRY(measure_field(solver->model.arrays[0].field, thorough, &found, &largest));
    STENCIL_TRY(measure_sources(solver, courant, longest, &found));
    double *numbers = solver->numbers;
    numbers[STENCIL_WAVE_BURDEN] = found.amplitude > 0 ? fmax(largest / found.amplitude, 1) : 0;
    numbers[STENCIL_WAVE_TURN] = courant * fmax(found.wavenumber, longest);
    numbers[STENCIL_WAVE_SAFE_STEPS] = count_safe_steps(solver->model.arrays[0].dtype, numbers[STENCIL_WAVE_BURDEN],
                                                        numbers[STENCIL_WAVE_TURN], courant);
    return STENCIL_OK;
}

static bool is_safe(const stencil_solver *solver, int64_t steps) {
    const double *numbers = solver->numbers;
    return numbers[STENCIL_WAVE_BURDEN] == 0 ||
           (double)solver->steps + (double)steps <= numbers[STENCIL_WAVE_BEGUN] + numbers[STENCIL_WAVE_SAFE_STEPS];
}

stencil_status stencil_wave_check_rounding(stencil_solver *solver, int64_t steps) {
    double *numbers = solver->numbers;
    stencil_dtype dtype = solver->model.arrays[0].dtype;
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
                        stencil_dtype_name(dtype),
                        floor(numbers[STENCIL_WAVE_BEGUN] + numbers[STENCIL_WAVE_SAFE_STEPS]),
                        numbers[STENCIL_WAVE_BURDEN], 2 * M_PI / numbers[STENCIL_WAVE_TURN]);
}
