#include "segy/lattice.h"

#include <math.h>
#include <string.h>

const stencil_segy_point stencil_segy_model_points[] = {STENCIL_SEGY_MIDPOINT, STENCIL_SEGY_SOURCE,
                                                        STENCIL_SEGY_RECEIVER};

typedef struct {
    const stencil_segy_header *headers;
    int64_t count;
    stencil_segy_point point;
} traces;

static int64_t cell_of(const traces *all, const stencil_segy_lattice *lattice, int64_t trace, int axis) {
    return lattice->ndim == 3 ? all->headers[trace].line[axis] : axis ? 0 : trace;
}

static const double *point_at(const traces *all, const stencil_segy_lattice *lattice, int64_t i, int64_t j) {
    for (int64_t trace = 0; trace < all->count; trace++)
        if (cell_of(all, lattice, trace, 0) == i && cell_of(all, lattice, trace, 1) == j)
            return all->headers[trace].points[all->point];
    return NULL;
}

static stencil_segy_plane fit_plane(const traces *all, const stencil_segy_lattice *lattice) {
    stencil_segy_sums sums = {0};
    for (int64_t i = 0; i < all->count; i++)
        stencil_segy_sums_add(&sums, (double)cell_of(all, lattice, i, 0), (double)cell_of(all, lattice, i, 1),
                              all->headers[i].points[all->point]);
    stencil_segy_plane plane = stencil_segy_plane_fit(&sums);
    /* What the sums' own rounding left goes, so that 25 stays 25. */
    for (int c = 0; c < 2; c++) {
        plane.corner[c] = round(plane.corner[c] * 1e6) / 1e6 + 0;
        for (int axis = 0; axis < 2; axis++)
            plane.step[axis][c] = round(plane.step[axis][c] * 1e8) / 1e8;
    }
    return plane;
}

/* Through the corners, so that the grid ends exactly at them, unless the outline is ragged there. */
static stencil_segy_plane find_plane(const traces *all, const stencil_segy_lattice *lattice) {
    const int64_t *shape = lattice->shape;
    const double *corner = point_at(all, lattice, 0, 0);
    const double *ends[2] = {point_at(all, lattice, shape[0] - 1, 0), point_at(all, lattice, 0, shape[1] - 1)};
    if (!corner || !ends[0] || !ends[1])
        return fit_plane(all, lattice);
    stencil_segy_plane plane = {.corner = {corner[0], corner[1]}};
    for (int axis = 0; axis < 2; axis++)
        for (int c = 0; c < 2 && shape[axis] > 1; c++)
            plane.step[axis][c] = (ends[axis][c] - corner[c]) / (double)(shape[axis] - 1);
    return plane;
}

/* Gives the lattice that plane, and returns how far a trace's x or y is from its cell's at most. */
static double try_plane(const traces *all, stencil_segy_lattice *lattice, stencil_segy_plane plane) {
    double worst = 0;
    lattice->plane = plane;
    for (int axis = 0; axis < 2; axis++)
        lattice->spacing[axis] = hypot(plane.step[axis][0], plane.step[axis][1]);
    for (int64_t i = 0; i < all->count; i++)
        for (int c = 0; c < 2; c++) {
            double expected = plane.corner[c] + (double)cell_of(all, lattice, i, 0) * plane.step[0][c] +
                              (double)cell_of(all, lattice, i, 1) * plane.step[1][c];
            double error = fabs(all->headers[i].points[all->point][c] - expected);
            worst = isnan(error) ? INFINITY : fmax(worst, error);
        }
    return worst;
}

static bool is_regular(const traces *all, stencil_segy_lattice *lattice) {
    double worst = try_plane(all, lattice, find_plane(all, lattice)), least = INFINITY, loose = INFINITY;
    lattice->slack = 2 * stencil_segy_headers_unit(all->headers, all->count);
    /* However coarse the words are, a missing trace must show. It puts others half a cell off, or less among few. */
    for (int axis = 0; axis < 2; axis++)
        if (lattice->shape[axis] > 1) {
            least = fmin(least, lattice->spacing[axis]);
            loose = fmin(loose, 0.3 * lattice->spacing[axis] * (1 - 1.9 / (double)lattice->shape[axis]));
        }
    lattice->fitted = worst > fmin(fmax(lattice->slack, least / 100), least / 4);
    if (lattice->fitted) {
        worst = try_plane(all, lattice, fit_plane(all, lattice));
        lattice->slack = fmax(lattice->slack, 2 * worst);
    }
    return least > 0 && (!lattice->fitted || worst < loose);
}

/* Traces that are crooked or uneven still show where the model starts and which way it runs. Stray words do not. */
static bool find_course(const traces *all, stencil_segy_lattice *lattice) {
    double worst = try_plane(all, lattice, find_plane(all, lattice));
    return 4 * worst < fmax(lattice->spacing[0] * (double)(lattice->shape[0] - 1),
                            lattice->spacing[1] * (double)(lattice->shape[1] - 1));
}

/* Finds the first kind of point that lies on a grid, or says why none does and keeps the first course, if any. */
static const char *choose_point(traces *all, stencil_segy_lattice *lattice) {
    const char *reason = "has no coordinates, as bytes 73-88 and 181-188 are zero in every trace";
    bool has_course = false;
    for (int choice = 0; choice < STENCIL_SEGY_POINTS; choice++) {
        stencil_segy_lattice tried = *lattice;
        all->point = stencil_segy_model_points[choice];
        if (!stencil_segy_headers_have(all->headers, all->count, all->point))
            continue;
        for (int64_t i = 0; i < all->count; i++)
            if (all->headers[i].angles)
                return STENCIL_SEGY_ANGLES;
        if (is_regular(all, &tried)) {
            *lattice = tried;
            return NULL;
        }
        if (!has_course && find_course(all, &tried)) {
            has_course = true;
            lattice->plane = tried.plane;
        }
        reason = "has traces that are not evenly spaced";
    }
    return reason;
}

bool stencil_segy_lattice_is_line(const stencil_segy_header *headers, int64_t count) {
    return !choose_point(&(traces){.headers = headers, .count = count},
                         &(stencil_segy_lattice){.ndim = 2, .shape = {count, 1}});
}

/* Whether `axis` keeps coordinate `c` the same from end to end. */
static bool keeps(const stencil_segy_lattice *lattice, int axis, int c) {
    double drift = fabs(lattice->plane.step[axis][c]) * (double)(lattice->shape[axis] - 1);
    return drift <= fmin(lattice->slack / 2, lattice->spacing[axis] / 4);
}

/* Makes the old axis `along_x` the first, and both rise. */
static void turn(stencil_segy_header *headers, const traces *all, stencil_segy_lattice *lattice, int along_x) {
    const stencil_segy_lattice old = *lattice;
    int64_t first[2];
    lattice->plane = (stencil_segy_plane){.corner = {old.plane.corner[0], old.plane.corner[1]}};
    for (int c = 0; c < 2; c++) {
        int axis = c ^ along_x;
        first[axis] = old.plane.step[axis][c] < 0 ? old.shape[axis] - 1 : 0;
        lattice->shape[c] = old.shape[axis];
        lattice->spacing[c] = lattice->plane.step[c][c] = old.spacing[axis];
        lattice->plane.corner[c] += (double)first[axis] * old.plane.step[axis][c];
    }
    const double *corner = old.fitted ? NULL : point_at(all, &old, first[0], first[1]);
    for (int c = 0; c < 2; c++)
        lattice->origin[c] = lattice->plane.corner[c] = corner ? corner[c] : lattice->plane.corner[c];
    for (int64_t i = 0; i < all->count; i++) {
        const int32_t cell[2] = {headers[i].line[0], headers[i].line[1]};
        for (int axis = 0; axis < 2; axis++)
            headers[i].line[axis ^ along_x] = first[axis] ? (int32_t)first[axis] - cell[axis] : cell[axis];
    }
}

static double start_of_line(const traces *all, const stencil_segy_plane *plane) {
    stencil_segy_line line = stencil_segy_line_fit(all->headers, all->count, all->point, all->point);
    line.tolerance = 0;
    stencil_segy_line_aim(&line, (double[2]){0}, plane->step[0]);
    return stencil_segy_dot(line.direction, plane->corner) + 0;
}

void stencil_segy_lattice_fit(stencil_segy_header *headers, int64_t count, stencil_segy_lattice *lattice) {
    traces all = {.headers = headers, .count = count};
    if ((lattice->no_spacing = lattice->no_origin = choose_point(&all, lattice)))
        return;
    if (keeps(lattice, 0, 1) && keeps(lattice, 1, 0))
        turn(headers, &all, lattice, 0);
    else if (lattice->ndim == 2)
        lattice->origin[0] = start_of_line(&all, &lattice->plane);
    else if (keeps(lattice, 0, 0) && keeps(lattice, 1, 1))
        turn(headers, &all, lattice, 1);
    else
        lattice->no_origin = "has a grid that is rotated from x and y, so it has no origin on them";
    if (lattice->shape[0] == 1 || (lattice->ndim == 3 && lattice->shape[1] == 1))
        lattice->no_spacing = "has an axis with only one trace, which shows no spacing";
}
