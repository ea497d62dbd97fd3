/* From a solid's speeds to its moduli. */
#include <math.h>

#include "base/error.h"
#include "physics/elastic/elastic.h"

static stencil_relaxed relax(const stencil_solid *solid, double quality) {
    return stencil_medium_has(&solid->medium, STENCIL_QUALITY)
               ? stencil_relaxation_at(&solid->relaxation, stencil_loss_of_quality(quality))
               : (stencil_relaxed){.speedup = 1};
}

static stencil_status check_cell(const stencil_solid *solid, const stencil_materials *row, const int64_t cell[3],
                                 int64_t i) {
    double vp = row->of[STENCIL_VP][i];
    double vs = row->of[STENCIL_VS][i];
    if (4 * vs * vs >= 3 * vp * vp)
        return stencil_fail(
            STENCIL_INVALID,
            "vs is %g at %s, where vp is %g: it must be under %g, or the solid would not resist being squeezed", vs,
            stencil_medium_name_cell(&solid->medium, cell, i).text, vp, vp * sqrt(0.75));
    if (stencil_medium_has(&solid->medium, STENCIL_QUALITY) && !(row->of[STENCIL_QUALITY][i] >= STENCIL_LEAST_QUALITY))
        return stencil_fail(STENCIL_INVALID, "quality is %g at %s: it must be from %d to infinity",
                            row->of[STENCIL_QUALITY][i], stencil_medium_name_cell(&solid->medium, cell, i).text,
                            STENCIL_LEAST_QUALITY);
    return STENCIL_OK;
}

stencil_status stencil_solid_measure(stencil_solid *solid) {
    const stencil_medium *medium = &solid->medium;
    stencil_materials row;
    double extremes[] = {0, -INFINITY};
    for (int64_t cell[3] = {0}, n = 0; (n = stencil_medium_next(medium, cell, n));) {
        stencil_medium_load(medium, (1U << STENCIL_SOLID_INPUTS) - 1, cell, n, &row);
        for (int64_t i = 0; i < n; i++) {
            STENCIL_TRY(check_cell(solid, &row, cell, i));
            extremes[0] = fmax(extremes[0], row.of[STENCIL_VP][i] * relax(solid, row.of[STENCIL_QUALITY][i]).speedup);
            extremes[1] = fmax(extremes[1], -row.of[row.of[STENCIL_VS][i] > 0 ? STENCIL_VS : STENCIL_VP][i]);
        }
    }
    STENCIL_TRY(stencil_team_maximum(medium->field->grid->team, extremes, 2));
    solid->fastest = extremes[0];
    solid->slowest = -extremes[1];
    return STENCIL_OK;
}

unsigned stencil_solid_materials(int modulus) {
    if (modulus == STENCIL_MASS || modulus >= STENCIL_WEIGHT)
        return 1U << (modulus == STENCIL_MASS ? STENCIL_DENSITY : STENCIL_QUALITY);
    return (1U << STENCIL_SOLID_INPUTS) - 1 - (modulus == STENCIL_SHEAR ? 1U << STENCIL_VP : 0);
}

unsigned stencil_solid_axes(const stencil_solid *solid, int modulus) {
    unsigned surfaces = 0;
    for (int i = 0; i < 6 && modulus == STENCIL_LAMBDA; i++)
        surfaces |= (unsigned)(solid->medium.field->sides[i / 2][i % 2].kind == STENCIL_FREE_SURFACE) << i / 2;
    return stencil_medium_axes(&solid->medium, stencil_solid_materials(modulus), surfaces);
}

bool stencil_solid_is_surface(const stencil_field *field, int axis, int64_t cell) {
    return (cell == 0 && field->sides[axis][0].kind == STENCIL_FREE_SURFACE) ||
           (cell == stencil_field_length(field, axis) - 1 && field->sides[axis][1].kind == STENCIL_FREE_SURFACE);
}

static bool is_surface(const stencil_field *field, int axis, int64_t coordinate) {
    return stencil_solid_is_surface(field, axis, coordinate + stencil_field_offset(field, axis));
}

void stencil_solid_compute(const stencil_solid *solid, int modulus, const int64_t cell[3], int64_t count,
                           double *values) {
    const stencil_field *field = solid->medium.field;
    int surfaces = is_surface(field, 0, cell[0]) + is_surface(field, 1, cell[1]);
    stencil_materials row;
    stencil_medium_load(&solid->medium, stencil_solid_materials(modulus), cell, count, &row);
    for (int64_t i = 0; i < count; i++) {
        if (modulus == STENCIL_MASS || modulus >= STENCIL_WEIGHT) {
            values[i] = modulus == STENCIL_MASS
                            ? row.of[STENCIL_DENSITY][i]
                            : relax(solid, row.of[STENCIL_QUALITY][i]).weights[modulus - STENCIL_WEIGHT];
            continue;
        }
        double speedup = relax(solid, row.of[STENCIL_QUALITY][i]).speedup;
        double mass = row.of[STENCIL_DENSITY][i] * speedup * speedup;
        double shear = values[i] = mass * row.of[STENCIL_VS][i] * row.of[STENCIL_VS][i];
        if (modulus == STENCIL_SHEAR)
            continue;
        values[i] = mass * row.of[STENCIL_VP][i] * row.of[STENCIL_VP][i] - 2 * shear;
        /* A free surface gives way along its normal, which leaves the other directions less stiff. */
        for (int n = surfaces + is_surface(field, 2, cell[2] + i); n > 0 && values[i] != 0; n--)
            values[i] *= 2 * shear / (values[i] + 2 * shear);
    }
}

void stencil_solid_find_slopes(const stencil_solid *solid, int modulus, stencil_slopes *slopes) {
    const stencil_field *field = solid->medium.field;
    const int64_t *cell = slopes->cell;
    int input = slopes->input;
    int surfaces = is_surface(field, 0, cell[0]) + is_surface(field, 1, cell[1]);
    stencil_materials row;
    stencil_medium_load(&solid->medium, (1U << STENCIL_SOLID_INPUTS) - 1, cell, slopes->count, &row);
    for (int64_t i = 0; i < slopes->count; i++) {
        double quality = row.of[STENCIL_QUALITY][i];
        double by_loss = input == STENCIL_QUALITY ? stencil_loss_by_quality(quality) : 0;
        stencil_relaxed relaxing = by_loss != 0
                                       ? stencil_relaxation_slope(&solid->relaxation, stencil_loss_of_quality(quality))
                                       : (stencil_relaxed){0};
        if (modulus == STENCIL_MASS || modulus >= STENCIL_WEIGHT) {
            slopes->by_own[i] = modulus == STENCIL_MASS ? 1 : by_loss * relaxing.weights[modulus - STENCIL_WEIGHT];
            continue;
        }
        double speedup = relax(solid, quality).speedup;
        double mass = row.of[STENCIL_DENSITY][i] * speedup * speedup;
        double growth =
            (input == STENCIL_DENSITY) / row.of[STENCIL_DENSITY][i] + 2 * by_loss * relaxing.speedup / speedup;
        double vp = row.of[STENCIL_VP][i];
        double vs = row.of[STENCIL_VS][i];
        double shear = mass * vs * vs;
        double by_shear = growth * shear + (input == STENCIL_VS) * 2 * mass * vs;
        double lambda = mass * vp * vp - 2 * shear;
        double by_lambda = mass * vp * (growth * vp + (input == STENCIL_VP) * 2) - 2 * by_shear;
        for (int n = surfaces + is_surface(field, 2, cell[2] + i); n > 0 && lambda + 2 * shear != 0; n--) {
            double sum = lambda + 2 * shear;
            by_lambda = (4 * shear * shear * by_lambda + 2 * lambda * lambda * by_shear) / (sum * sum);
            lambda *= 2 * shear / sum;
        }
        /* The coefficient is one over the shear modulus. */
        slopes->by_own[i] = modulus == STENCIL_LAMBDA ? by_lambda : shear > 0 ? -by_shear / shear / shear : 0;
    }
}
