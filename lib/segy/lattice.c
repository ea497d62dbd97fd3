#include "segy/lattice.h"

#include <math.h>

#include "segy/words.h"

typedef struct {
    const double *corner;
    double step[2][2]; /* In x and y, for each axis. */
    double slack;      /* What the rounding of the words explains. */
} plane;

static plane through_corners(const stencil_segy_header *headers, stencil_segy_point point,
                             const stencil_segy_lattice *lattice) {
    plane fit = {.corner = headers->points[point]};
    for (int64_t i = 0; i < lattice->shape[0] * lattice->shape[1]; i++)
        fit.slack = fmax(fit.slack, 2 * stencil_segy_scaled(1, headers[i].scalar));
    for (int axis = 0; axis < 2; axis++) {
        int64_t steps = lattice->shape[axis] - 1;
        for (int c = 0; c < 2 && steps; c++)
            fit.step[axis][c] =
                (headers[steps * lattice->stride[axis]].points[point][c] - fit.corner[c]) / (double)steps;
    }
    return fit;
}

static bool is_regular(const stencil_segy_header *headers, stencil_segy_point point,
                       const stencil_segy_lattice *lattice, const plane *fit) {
    double least = INFINITY;
    for (int axis = 0; axis < 2; axis++)
        if (lattice->shape[axis] > 1)
            least = fmin(least, lattice->spacing[axis]);
    /* However coarse the words are, a missing trace must show. */
    double tolerance = fmin(fmax(fit->slack, least / 100), least / 4);
    for (int64_t i = 0; i < lattice->shape[0]; i++)
        for (int64_t j = 0; j < lattice->shape[1]; j++)
            for (int c = 0; c < 2; c++) {
                double expected = fit->corner[c] + (double)i * fit->step[0][c] + (double)j * fit->step[1][c];
                if (fabs(headers[i * lattice->shape[1] + j].points[point][c] - expected) > tolerance)
                    return false;
            }
    return least > 0;
}

/* Whether `axis` keeps coordinate `c` the same from end to end. */
static bool keeps(const stencil_segy_lattice *lattice, const plane *fit, int axis, int c) {
    double drift = fabs(fit->step[axis][c]) * (double)(lattice->shape[axis] - 1);
    return drift <= fmin(fit->slack / 2, lattice->spacing[axis] / 4);
}

/* Makes the old axis `along_x` the first, and both rise. */
static void turn(stencil_segy_lattice *lattice, const plane *fit, int along_x) {
    stencil_segy_lattice old = *lattice;
    for (int c = 0; c < 2; c++) {
        int axis = c ^ along_x;
        int64_t reversed = fit->step[axis][c] < 0 ? old.shape[axis] - 1 : 0;
        lattice->shape[c] = old.shape[axis];
        lattice->spacing[c] = old.spacing[axis];
        lattice->stride[c] = reversed ? -old.stride[axis] : old.stride[axis];
        lattice->first += reversed * old.stride[axis];
    }
}

static stencil_segy_lattice unplaced(stencil_segy_lattice lattice, const char *reason) {
    lattice.no_spacing = lattice.no_origin = reason;
    return lattice;
}

stencil_segy_lattice stencil_segy_lattice_fit(const stencil_segy_header *headers, int ndim, const int64_t shape[2]) {
    stencil_segy_lattice lattice = {.shape = {shape[0], shape[1]}, .stride = {shape[1], 1}};
    int64_t count = shape[0] * shape[1];
    stencil_segy_point point = STENCIL_SEGY_MIDPOINT;
    while (point < STENCIL_SEGY_POINTS && !stencil_segy_headers_have(headers, count, point, 0) &&
           !stencil_segy_headers_have(headers, count, point, 1))
        point++;
    if (point == STENCIL_SEGY_POINTS)
        return unplaced(lattice, "has no coordinates, as bytes 73-88 and 181-188 are zero in every trace");
    for (int64_t i = 0; i < count; i++)
        if (headers[i].angles)
            return unplaced(lattice, "gives coordinates in degrees or seconds of arc");
    plane fit = through_corners(headers, point, &lattice);
    for (int axis = 0; axis < 2; axis++)
        lattice.spacing[axis] = hypot(fit.step[axis][0], fit.step[axis][1]);
    if (!is_regular(headers, point, &lattice, &fit))
        return unplaced(lattice, "has traces that are not evenly spaced");
    if (keeps(&lattice, &fit, 0, 1) && keeps(&lattice, &fit, 1, 0))
        turn(&lattice, &fit, 0);
    else if (ndim == 3 && keeps(&lattice, &fit, 0, 0) && keeps(&lattice, &fit, 1, 1))
        turn(&lattice, &fit, 1);
    else
        lattice.no_origin = "has a grid that is rotated from x and y, so it has no origin on them";
    for (int c = 0; c < 2; c++)
        lattice.origin[c] = headers[lattice.first].points[point][c];
    if (shape[0] == 1 || (ndim == 3 && shape[1] == 1))
        lattice.no_spacing = "has an axis with only one trace, which shows no spacing";
    return lattice;
}
