/* How slowly heat can settle. A body's slowest mode takes at most its resistance times its capacity: along the worst
 * line of cells to even out, and then through its sides and held cells to reach their level.
 *
 * Everything is in the kernel's units, in which that product is a number of steps. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "physics/heat/heat.h"

/* Sums over the cells that conduct and are not held. */
enum {
    CAPACITY,
    GROUND, /* The conductance to fixed temperatures. */
    NET,    /* Of the heat that comes in, with its sign and without. */
    GROSS,
    VOIDS,
    SEALED, /* Voids that are heated. */
    RADIATING,
    LOOSE, /* For each axis, the cells at its ends that are not tied firmly to a temperature. */
    TOTALS = LOOSE + 3
};

typedef struct {
    const stencil_solver *solver;
    stencil_window windows[HEAT_KNOTS];
    double power; /* Once its series has ended. */
    /* The totals, and then for each axis the resistance and the capacity of each of the whole grid's lines. */
    double *sums;
    int64_t lines[4]; /* Where those of each axis start, and where the last end. */
} survey;

static void add_heat(survey *s, double heat) {
    s->sums[NET] += heat;
    s->sums[GROSS] += fabs(heat);
}

/* Radiation counts with its slope at the ambient temperature, or not at all if that is zero. */
static void add_surface(survey *s, int axis, const double terms[STENCIL_TERMS], double sample, double conductance) {
    double given = terms[STENCIL_STEADY_TERM] + terms[STENCIL_DRIVEN_TERM] * sample;
    double share = s->solver->numbers[HEAT_SHARES + axis];
    double radiation =
        terms[STENCIL_LINEAR_TERM] > 0 ? 0 : pow(terms[STENCIL_QUARTIC_TERM] * pow(fabs(given), 3), 0.25);
    double transfer = share * (terms[STENCIL_LINEAR_TERM] + radiation);
    s->sums[GROUND] += transfer > 0 ? 1 / (1 / transfer + 0.5 / conductance) : 0;
    s->sums[RADIATING] += terms[STENCIL_QUARTIC_TERM] > 0;
    add_heat(s, share * given);
}

static void add_side(survey *s, int axis, int side, const int64_t cell[3], double conductance) {
    const stencil_face *face = &s->solver->model.arrays[HEAT_U].field->sides[axis][side];
    const double *pair = face->kind == STENCIL_PERIODIC ? (const double[]){1, 0} : stencil_face_pair(face, cell);
    double sample = stencil_face_drive(face, face->drive ? face->drive->count : 0);
    s->sums[LOOSE + axis] += pair[0] > -0.5;
    s->sums[GROUND] += conductance * (1 - pair[0]);
    add_heat(s, conductance * pair[1] * sample);
    if (face->terms)
        add_surface(s, axis, stencil_face_terms(face, cell), sample, conductance);
}

/* `values` are those of the model's arrays. */
static void add_cell(survey *s, const int64_t cell[3], const double values[HEAT_KNOTS]) {
    const stencil_grid *grid = s->solver->grid;
    double heat = values[HEAT_HEATING] * s->power;
    const double *numbers = s->solver->numbers;
    double capacity =
        numbers[HEAT_MOST_HOLDS] / values[HEAT_RATE] +
        (values[HEAT_LATENT] > 0 ? values[HEAT_LATENT] * numbers[HEAT_AREA_RATE] / numbers[HEAT_MELTING_RANGE] : 0);
    if (values[HEAT_HOLLOW] != 0 ||
        isinf(values[HEAT_RESISTIVITY] + values[HEAT_RESISTIVITY_0] + values[HEAT_RESISTIVITY_1])) {
        s->sums[VOIDS]++;
        s->sums[SEALED] += heat != 0 && values[HEAT_MASK] == 0 && !s->solver->model.surfaces;
        return;
    }
    if (values[HEAT_MASK] != 0) {
        s->sums[GROUND] += numbers[HEAT_LEAST_CONDUCTS] / values[HEAT_RESISTIVITY];
    } else {
        s->sums[CAPACITY] += capacity;
        s->sums[GROUND] += values[HEAT_EXCHANGE];
        add_heat(s, heat);
    }
    for (int outer = 0; outer < grid->ndim; outer++) {
        int axis = stencil_axis_inner(grid->ndim, outer);
        int next = (axis + 1) % 3;
        int last = (axis + 2) % 3;
        double resistance = values[stencil_heat_resistivity(&s->solver->model, axis)] / numbers[HEAT_LEAST_CONDUCTS] /
                            stencil_grid_aspect(grid, axis);
        double *line = s->sums + s->lines[axis] + 2 * (cell[next] * grid->whole[last] + cell[last]);
        line[0] += resistance;
        line[1] += values[HEAT_MASK] == 0 ? capacity : 0;
        for (int side = 0; side < 2 && values[HEAT_MASK] == 0; side++)
            if (cell[axis] == side * (grid->whole[axis] - 1))
                add_side(s, axis, side, cell, 1 / resistance);
    }
}

static stencil_status add_cells(survey *s) {
    const stencil_grid *grid = s->solver->grid;
    const stencil_field *field = s->solver->model.arrays[HEAT_U].field;
    const stencil_cells covered = stencil_field_covered(field);
    stencil_view own = stencil_view_dense(NULL, STENCIL_F64, grid->ndim, grid->shape);
    double rows[HEAT_KNOTS][STENCIL_PIECE] = {{0}};
    for (int array = HEAT_RESISTIVITY; array < HEAT_SURFACE; array++)
        if (stencil_heat_has(&s->solver->model, array))
            STENCIL_TRY(stencil_arrays_open(&s->solver->arrays, array, 0, &s->windows[array]));
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&own, at, n));) {
        int64_t from[3];
        for (int axis = 0; axis < 3; axis++)
            from[axis] = at[axis] + field->interior.begin[axis] - covered.begin[axis];
        for (int array = HEAT_RESISTIVITY; array < HEAT_SURFACE; array++)
            if (stencil_heat_has(&s->solver->model, array))
                stencil_view_load(&s->windows[array].view, from, n, rows[array]);
        for (int64_t i = 0; i < n; i++) {
            double values[HEAT_KNOTS] = {0};
            for (int array = HEAT_RESISTIVITY; array < HEAT_SURFACE; array++)
                values[array] = rows[array][i];
            add_cell(s, (int64_t[]){grid->start[0] + at[0], grid->start[1] + at[1], grid->start[2] + at[2] + i},
                     values);
        }
    }
    return STENCIL_OK;
}

static stencil_status conclude(survey *s, struct stencil_settling *settling) {
    const double *sums = s->sums;
    double tied = INFINITY;
    STENCIL_TRY(stencil_team_sum(s->solver->grid->team, s->sums, s->lines[3]));
    for (int axis = 0; axis < 3; axis++) {
        double slowest = 0;
        for (const double *line = sums + s->lines[axis]; line < sums + s->lines[axis + 1]; line += 2)
            slowest = fmax(slowest, line[0] * line[1]);
        settling->steps = fmax(settling->steps, slowest);
        /* A line that is tied at both ends needs no other way out, and has two halves side by side. */
        if (slowest > 0 && sums[LOOSE + axis] == 0 && sums[VOIDS] == 0)
            tied = fmin(tied, slowest / 4);
    }
    double outward = sums[GROUND] > 0 ? 1 / sums[GROUND] : 0;
    settling->steps = fmin(settling->steps + sums[CAPACITY] * outward, tied);
    /* With no way out, what comes in must cancel, to the rounding of the coefficients. */
    double epsilon = s->solver->dtype == STENCIL_F64 ? 1e3 * DBL_EPSILON : FLT_EPSILON;
    bool open = sums[RADIATING] > 0 || (s->solver->model.surfaces && sums[VOIDS] > 0);
    if (sums[SEALED] > 0 || (sums[GROUND] == 0 && !open && fabs(sums[NET]) > epsilon * sums[GROSS]))
        settling->steps = INFINITY;
    /* Between voids, heat may have to go a long way round. */
    settling->sure = sums[VOIDS] == 0 && (sums[GROUND] > 0 || !open);
    settling->dithered = s->solver->model.arrays[HEAT_U].dtype != STENCIL_F64;
    /* The dither's errors walk at random for as long as the body remembers them. The factor is a measured one. */
    settling->ulps = settling->dithered ? sqrt(settling->steps) / 32 : 0;
    return STENCIL_OK;
}

stencil_status stencil_heat_settling(const stencil_solver *solver, struct stencil_settling *settling) {
    const stencil_grid *grid = solver->grid;
    survey s = {solver, .power = stencil_series_at(&solver->series[0], INT64_MAX / 2), .lines = {TOTALS}};
    for (int axis = 0; axis < 3; axis++) {
        int64_t lines = grid->whole[(axis + 1) % 3] * grid->whole[(axis + 2) % 3];
        s.lines[axis + 1] = s.lines[axis] + (stencil_grid_has_axis(grid, axis) ? 2 * lines : 0);
    }
    s.sums = stencil_host_allocate(s.lines[3], sizeof *s.sums, "the lines of a grid");
    if (!s.sums)
        return STENCIL_NO_MEMORY;
    stencil_status status = add_cells(&s);
    for (int array = HEAT_RESISTIVITY; array < HEAT_SURFACE; array++)
        status = stencil_window_close(&s.windows[array], status);
    if (status == STENCIL_OK)
        status = conclude(&s, settling);
    free(s.sums);
    return status;
}
