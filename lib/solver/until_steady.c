/* Estimates how far a run is from its steady state.
 *
 * One step's change says little: it can be rounding, and a slow mode changes least when it has furthest to go. So the
 * fields are compared over spans of steps, each a fifth to an eighth of the run so far. What decays as the spans before
 * predicted is extrapolated. The rest of the change may belong to the slowest mode that the model could have, and is
 * counted as going on for that long. Only largest magnitudes are taken, so a split grid gets the same numbers. */
#include <float.h>
#include <math.h>

#include "base/error.h"
#include "base/integers.h"
#include "solver/until.h"

enum { FIRST_SPAN = 16, SPANS_TO_DOUBLE = 8 };

/* As shares of a span. They are uneven, so that no oscillation is at the same phase in all of them. */
static const double looks[] = {0.07, 0.19, 0.38, 0.62, 0.83, 1};
enum { LOOKS = sizeof looks / sizeof *looks };

/* The spans that the slowest mode is allowed when the model cannot bound it. */
static const double unknown_spans = 1e6;

/* A field of distances may stay infinite. */
static const char helpers[] = "real moved(real to, real from) { return to == from ? 0 : to - from; }";
static const char largest[] = "x > y ? x : y";

static stencil_status open_field(stencil_steady *s, const char *name) {
    stencil_settler *f = &s->fields[s->field_count++];
    f->name = name;
    STENCIL_TRY(stencil_solver_get_field(s->solver, name, &f->field));
    for (int i = 0; i < 2; i++)
        STENCIL_TRY(stencil_field_create(
            f->field->grid, STENCIL_FIELD(.dtype = stencil_dtype_shown(f->field->store.dtype)), &f->pasts[i]));
    for (int i = 0; i < 2; i++)
        STENCIL_TRY(stencil_map_create(
            f->pasts[i],
            STENCIL_FORMULA(.expression = "u", .fields = STENCIL_FIELDS({"u", i ? f->field : f->pasts[1]})),
            &f->copies[i]));
    STENCIL_TRY(stencil_reduction_create(
        STENCIL_FORMULA(.expression = "fabs(moved(u, b) - (share == 0 ? 0 : share * moved(b, a)))", .preamble = helpers,
                        .fields = STENCIL_FIELDS({"u", f->field}, {"a", f->pasts[0]}, {"b", f->pasts[1]}),
                        .parameters = STENCIL_PARAMETERS({"share", 0}), .combine = largest),
        &f->change));
    return stencil_reduction_create(STENCIL_FORMULA(.expression = "isinf(u) ? 0 : fabs(u)",
                                                    .fields = STENCIL_FIELDS({"u", f->field}), .combine = largest),
                                    &f->magnitude);
}

/* The first step from which every wavelet and series stays as it is. */
static int64_t end_of_inputs(const stencil_solver *solver) {
    int64_t end = solver->steps;
    for (const stencil_sources *group = solver->points.sources; group; group = group->next)
        for (int64_t n = 0; n < group->positions.count * group->samples; n++)
            if (group->wavelets[n] != 0)
                end = stencil_max(end, group->first_step + n % group->samples + 1);
    for (const stencil_series *series = solver->series; series < solver->series + STENCIL_MAX_SERIES; series++)
        for (int64_t n = 0; series->values && n < series->count; n++)
            if (series->values[n] != 0)
                end = stencil_max(end, series->first_step + n + 1);
    for (int i = 0; i < 6 * solver->model.array_count; i++) {
        const stencil_field *field = solver->model.arrays[i / 6].field;
        const stencil_drive *drive = field ? field->sides[i % 6 / 2][i % 2].drive : NULL;
        end = drive ? stencil_max(end, solver->steps + drive->count - drive->step) : end;
    }
    return end;
}

static stencil_status ask_part(stencil_call *call) {
    stencil_solver *solver = call->handle;
    struct stencil_settling unwanted = {0};
    STENCIL_TRY(stencil_solver_catch_up(solver));
    return solver->model.hooks.settling(solver, stencil_team_leads() ? call->more : &unwanted);
}

stencil_status stencil_steady_open(stencil_steady *s, stencil_solver *solver) {
    const stencil_model *model = &solver->model;
    *s = (stencil_steady){solver, .span = FIRST_SPAN, .look = -1, .before = NAN, .ratio = NAN, .distance = INFINITY};
    s->began = s->start = end_of_inputs(solver);
    if (model->hooks.settling)
        STENCIL_TRY(stencil_team_run(solver->grid->team,
                                     (stencil_call){"settling", ask_part, .handle = solver, .more = &s->known}));
    for (int d = 0; d < s->known.derived; d++)
        STENCIL_TRY(open_field(s, model->derived[d]));
    for (int array = 0; array < model->array_count; array++)
        if (stencil_array_is_callers(&model->arrays[array]) && stencil_model_steps(model, array))
            STENCIL_TRY(open_field(s, model->arrays[array].name));
    return stencil_steady_look(s);
}

void stencil_steady_close(stencil_steady *s) {
    for (stencil_settler *f = s->fields; f < s->fields + s->field_count; f++) {
        stencil_formula_release(f->change);
        stencil_formula_release(f->magnitude);
        for (int i = 0; i < 2; i++) {
            stencil_formula_release(f->copies[i]);
            stencil_field_release(f->pasts[i]);
        }
        stencil_field_release(f->field);
    }
    s->field_count = 0;
}

/* ---- Measuring ---- */

static double larger(double a, double b) { return isnan(a) || a > b ? a : b; }

/* The largest change in this span, less `share` of the change in the span before. */
static stencil_status measure_change(const stencil_steady *s, double share, double *change) {
    *change = 0;
    for (const stencil_settler *f = s->fields; f < s->fields + s->field_count; f++) {
        double own = 0;
        STENCIL_TRY(stencil_formula_set(f->change, STENCIL_PARAMETERS({"share", fabs(share) < FLT_MIN ? 0 : share})));
        STENCIL_TRY(stencil_formula_run(f->change, &own));
        *change = larger(*change, own);
    }
    return STENCIL_OK;
}

/* A unit in the last place of the largest value, as it is stored. */
static stencil_status measure_ulp(const stencil_steady *s, double *ulp) {
    stencil_dtype dtype = s->solver->model.dtype;
    double magnitude = 0;
    for (const stencil_settler *f = s->fields; f < s->fields + s->field_count; f++) {
        double own = 0;
        STENCIL_TRY(stencil_formula_run(f->magnitude, &own));
        magnitude = fmax(magnitude, own);
    }
    double epsilon = dtype == STENCIL_F64 ? DBL_EPSILON : dtype == STENCIL_F32 ? FLT_EPSILON : 0x1p-10;
    *ulp = magnitude > 0 ? ldexp(epsilon, ilogb(magnitude)) : 0;
    return STENCIL_OK;
}

stencil_status stencil_steady_compare(const stencil_steady *s, const stencil_steady *other, double *gap) {
    *gap = 0;
    for (int f = 0; f < s->field_count; f++) {
        double own = 0;
        STENCIL_TRY(stencil_formula_reduce(
            STENCIL_FORMULA(.expression = "fabs(moved(a, b))", .preamble = helpers, .combine = largest,
                            .fields = STENCIL_FIELDS({"a", s->fields[f].field}, {"b", other->fields[f].field})),
            &own));
        *gap = larger(*gap, own);
    }
    return STENCIL_OK;
}

/* ---- Judging a span ---- */

typedef struct {
    double steps;
    double change;      /* From its start to its end. */
    double unexplained; /* By the decay that was predicted. Infinite if none was. */
    double ulp;
} findings;

/* What rounding errors add up to in a span, as a random walk. */
static double noise_of(const findings *f) { return f->ulp * (4 + sqrt(f->steps)); }

/* How far the slowest mode would still go, if it made all of this change. */
static double at_slowest(const stencil_steady *s, const findings *f, double change) {
    /* A dithered cell moves a whole unit now and then, and may not yet have had its turn. */
    double unseen = s->known.dithered ? 3 * f->ulp : 0;
    double distance = change + fmax(change, unseen) * s->known.steps / f->steps;
    return s->known.sure ? distance : distance + fmax(change - noise_of(f), 0) * unknown_spans;
}

static double estimate_distance(const stencil_steady *s, const findings *f) {
    if (isnan(s->before) || isinf(s->known.steps) || f->steps < s->known.swing || isinf(s->excursion))
        return INFINITY;
    double distance = at_slowest(s, f, s->excursion);
    if (isfinite(f->unexplained))
        distance = fmin(distance, (f->change * s->ratio + at_slowest(s, f, f->unexplained)) / (1 - s->ratio));
    if (f->change <= noise_of(f))
        return distance;
    /* Whatever the model says, the latest decay must lead there too. A tail like 1 / t goes twice as far. */
    double ratio = f->change / s->before;
    return ratio < 1 ? fmax(distance, 2 * f->change * ratio / (1 - ratio)) : INFINITY;
}

/* A step loses a change of under half a unit, so a decay stalls at that times the steps in which it falls by e. */
static double estimate_rounding(stencil_steady *s, const findings *f) {
    double elapsed = (double)(s->solver->steps - s->began);
    double stalling = f->ulp / 2 * f->steps;
    if (s->before > 4 * stalling) {
        double fall = log(s->before / fmax(f->change, f->ulp));
        double decay = fall > 0 ? fmin(fmax(f->steps / fall, 1), elapsed) : elapsed;
        /* A stall cuts a decay short. */
        s->decay = f->change < stalling ? fmax(decay, s->decay) : decay;
        s->creeping = 0;
    } else if (f->change > noise_of(f)) {
        /* From there to the noise is a fall by e about three times over. */
        s->creeping += f->steps / 3;
    }
    /* With no decay to go by, the field may have stalled before the run began. Float64 does so only very near its
     * steady state, and is given the time of a diffusion across the grid. */
    double length = stencil_settling_length(s->solver);
    double unseen = s->solver->dtype == STENCIL_F64 ? length * length : unknown_spans;
    double steps = fmax(s->decay > 0 ? s->decay : s->known.steps > 0 ? s->known.steps : unseen, s->creeping);
    steps = s->known.dithered ? 0 : s->known.sure ? fmin(steps, s->known.steps) : steps;
    /* Diffusion's lowest mode peaks at 4 / pi times what drives it. */
    return f->ulp > 0 ? f->ulp * (2 + s->known.ulps + 2 / M_PI * steps) : 0;
}

static stencil_status judge(stencil_steady *s, double change) {
    findings f = {.steps = (double)s->span, .change = change, .unexplained = INFINITY};
    STENCIL_TRY(measure_ulp(s, &f.ulp));
    if (s->ratio < 1 && isfinite(s->before) && isfinite(change)) {
        STENCIL_TRY(measure_change(s, s->ratio, &f.unexplained));
        /* A decay is furthest from its start at its end. */
        f.unexplained = fmax(f.unexplained, s->excursion - change);
    }
    s->distance = estimate_distance(s, &f);
    s->rounding = estimate_rounding(s, &f);
    s->ratio = change / s->before;
    s->before = change;
    return STENCIL_OK;
}

/* The last two spans become one, when the next is twice as long. */
static stencil_status begin_span(stencil_steady *s) {
    bool doubles = s->solver->steps - s->began >= SPANS_TO_DOUBLE * s->span;
    if (doubles) {
        STENCIL_TRY(measure_change(s, -1, &s->before));
        s->ratio *= s->ratio;
        s->span *= 2;
    }
    for (const stencil_settler *f = s->fields; f < s->fields + s->field_count; f++)
        for (int i = doubles; i < 2; i++)
            STENCIL_TRY(stencil_formula_run(f->copies[i], NULL));
    s->start = s->solver->steps;
    s->look = 0;
    s->excursion = 0;
    return STENCIL_OK;
}

int64_t stencil_steady_next(const stencil_steady *s) {
    return s->start + (s->look < 0 ? 0 : (int64_t)(looks[s->look] * (double)s->span));
}

stencil_status stencil_steady_look(stencil_steady *s) {
    double change = 0;
    if (s->solver->steps < stencil_steady_next(s))
        return STENCIL_OK;
    if (s->look < 0)
        return begin_span(s);
    STENCIL_TRY(measure_change(s, 0, &change));
    s->excursion = larger(s->excursion, change);
    s->distance = larger(s->distance, change / 2);
    if (++s->look < LOOKS || isnan(change))
        return STENCIL_OK;
    STENCIL_TRY(judge(s, change));
    return begin_span(s);
}
