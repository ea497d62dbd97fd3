/* A bound on a solid's highest frequency. Where a light cell lies within the differences' reach of a stiff one, that is
 * far above what any speed suggests.
 *
 * The strain energy is at most a sum of squared differences of single velocities, each along one axis and times a
 * modulus. For a uniform solid's fastest mode the two are equal. The bound is then the largest row sum of that form's
 * matrix, with the weights' magnitudes, and scaled by the roots of the densities. Each axis is
 * counted as if it were as stiff as the worst. So the bound is that of a uniform solid of some speed, and falls as that
 * one's does when a layer shrinks the derivatives along an axis. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "physics/elastic/elastic.h"

enum { DENSITY = STENCIL_MASS, LAMBDA = STENCIL_LAMBDA, SHEAR = STENCIL_SHEAR, ROOT, WORK, PRESSED, SUM, ARRAYS };

/* The part's own cells and as many as they reach, in flat arrays. What is worked out near their ends means nothing. */
typedef struct {
    const stencil_grid *grid;
    int radius;
    stencil_cells own;
    int64_t size[3], pitch[3]; /* A pitch is zero along an axis on which nothing varies. */
    int64_t count;
    float *of[ARRAYS];
} block;

static void fill(const stencil_solid *solid, block *b, const int64_t corner[3]) {
    double values[STENCIL_PIECE];
    for (int array = DENSITY; array <= SHEAR; array++) {
        stencil_view view = stencil_view_dense(b->of[array], STENCIL_F32, 3, b->size);
        for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&view, at, n));) {
            stencil_solid_compute(solid, array, (int64_t[]){corner[0] + at[0], corner[1] + at[1], corner[2] + at[2]}, n,
                                  values);
            /* Moduli are in units of the fastest speed. */
            for (int64_t i = 0; i < n && array != DENSITY; i++)
                values[i] = fmax(values[i], 0) / solid->fastest / solid->fastest;
            stencil_view_store(&view, at, n, values);
        }
    }
}

/* Adds the values around each cell along an axis to `out`. They are half a cell above it if `up`, and else half below.
 */
static void add_around(const block *b, const float *restrict in, int axis, bool up, float *restrict out) {
    int64_t pitch = b->pitch[axis];
    for (int k = 1; k <= b->radius; k++) {
        float weight = (float)fabs(stencil_staggered_weight(b->radius, k));
        for (int64_t n = b->radius * pitch; n < b->count - b->radius * pitch; n++)
            out[n] += weight * (in[n + (k - !up) * pitch] + in[n + (up - k) * pitch]);
    }
}

/* Adds to `sum` what one modulus gives the rows, through the differences of the velocity along one axis that are taken
 * along another. */
static void add_term(const block *b, int modulus, int along, int across, float *sum) {
    const float *shear = b->of[SHEAR];
    float *work = b->of[WORK];
    int64_t first = b->pitch[along];
    int64_t second = b->pitch[across];
    memset(work, 0, (size_t)b->count * sizeof *work);
    add_around(b, b->of[ROOT], across, along != across, work);
    for (int64_t n = 0; n < b->count - first - second; n++)
        work[n] *=
            modulus == LAMBDA ? b->of[LAMBDA][n]
            : along == across
                ? 2 * shear[n]
                : 8 / (1 / shear[n] + 1 / shear[n + first] + 1 / shear[n + second] + 1 / shear[n + first + second]);
    add_around(b, work, across, along == across, sum);
}

static double find_largest_row(const block *b) {
    double largest = 0;
    for (int64_t i = b->own.begin[0]; i < b->own.end[0]; i++)
        for (int64_t j = b->own.begin[1]; j < b->own.end[1]; j++)
            for (int64_t k = b->own.begin[2]; k < b->own.end[2]; k++) {
                int64_t n = i * b->pitch[0] + j * b->pitch[1] + k * b->pitch[2];
                largest = fmax(largest, b->of[ROOT][n] * b->of[SUM][n]);
            }
    return largest;
}

static double find_largest(const block *b, int along) {
    size_t bytes = (size_t)b->count * sizeof(float);
    double largest = 0;
    for (int64_t n = 0; n < b->count - b->pitch[along]; n++)
        b->of[ROOT][n] = sqrtf(2 / (b->of[DENSITY][n] + b->of[DENSITY][n + b->pitch[along]]));
    memset(b->of[PRESSED], 0, bytes);
    add_term(b, LAMBDA, along, along, b->of[PRESSED]);
    for (int across = 0; across < 3; across++) {
        if (!stencil_grid_has_axis(b->grid, across))
            continue;
        memcpy(b->of[SUM], b->of[PRESSED], bytes);
        add_term(b, SHEAR, along, across, b->of[SUM]);
        largest = fmax(largest, find_largest_row(b));
    }
    return largest;
}

stencil_status stencil_solid_limit(const stencil_solid *solid, int order, double *limit) {
    const stencil_field *field = solid->medium.field;
    unsigned axes = stencil_medium_axes(&solid->medium, ~0U, 0);
    stencil_cells owned = stencil_field_owned(field);
    block b = {field->grid, order / 2, .count = 1};
    int64_t corner[3];
    double largest = 0;
    for (int axis = 2; axis >= 0; axis--) {
        bool varies = axes >> axis & 1 && stencil_grid_has_axis(field->grid, axis);
        /* Along any other axis it takes a cell that is no free surface. */
        corner[axis] = varies ? owned.begin[axis] - order - 1 : -1 - stencil_field_offset(field, axis);
        b.own.begin[axis] = varies ? order + 1 : 0;
        b.own.end[axis] = b.own.begin[axis] + (varies ? owned.end[axis] - owned.begin[axis] : 1);
        b.size[axis] = b.own.end[axis] + b.own.begin[axis];
        b.pitch[axis] = varies ? b.count : 0;
        b.count *= b.size[axis];
    }
    float *room = stencil_host_allocate(b.count, ARRAYS * sizeof *room, "the search for a stable dt");
    if (!room)
        return STENCIL_NO_MEMORY;
    for (int array = 0; array < ARRAYS; array++)
        b.of[array] = room + array * b.count;
    fill(solid, &b, corner);
    for (int along = 0; along < 3; along++)
        largest = stencil_grid_has_axis(b.grid, along) ? fmax(largest, find_largest(&b, along)) : largest;
    free(room);
    STENCIL_TRY(stencil_team_maximum(b.grid->team, &largest, 1));
    double aspects = stencil_grid_aspect(b.grid, 0) + stencil_grid_aspect(b.grid, 1) + stencil_grid_aspect(b.grid, 2);
    *limit = 2 * b.grid->least_spacing / solid->fastest / sqrt(largest * aspects);
    return STENCIL_OK;
}
