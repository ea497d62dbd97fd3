/* Spreads a point over the cells around it. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/integers.h"
#include "points/points.h"

/* The modified Bessel function, from its power series. */
static double bessel_i0(double x) {
    double sum = 1;
    double term = 1;
    for (int k = 1; term > sum * DBL_EPSILON / 4; k++) {
        term *= x * x / (4 * k * k);
        sum += term;
    }
    return sum;
}

double stencil_windowed_sinc(double distance, double half_width, double shape) {
    double across = distance / half_width;
    if (distance == 0 || fabs(across) >= 1)
        return distance == 0;
    double window = bessel_i0(shape * sqrt(1 - across * across)) / bessel_i0(shape);
    return window * sin(M_PI * distance) / (M_PI * distance);
}

/* A cell of the whole grid's domain or beyond it, as factor * (a cell within) + offset. */
typedef struct {
    int64_t cell;
    double factor, offset;
} image;

/* As the boundary would, with the values of some `sides`. `column` is the cell of the grid whose boundary values count.
 */
static image fold(const stencil_field *field, int axis, const int64_t column[3], int64_t cell, unsigned sides) {
    const stencil_face *faces = field->sides[axis];
    int64_t size = stencil_field_length(field, axis);
    int64_t first = faces[0].inset == STENCIL_PAST_EDGE;
    int64_t end = size - (faces[1].inset == STENCIL_PAST_EDGE);
    image folded = {faces[0].kind == STENCIL_PERIODIC ? stencil_wrap(cell, size) : cell, 1, 0};
    /* An axis can be shorter than the sinc, which then folds more than once. */
    while (folded.factor != 0 && (folded.cell < first || folded.cell >= end)) {
        int side = folded.cell >= end;
        const stencil_face *face = &faces[side];
        const double *pair = stencil_face_pair(face, column);
        int64_t mirror = (side ? 2 * size - 1 - face->inset : face->inset - 1) - folded.cell;
        bool pinned = mirror == folded.cell && stencil_face_pins(face);
        mirror += mirror == folded.cell;
        double times = face->kind == STENCIL_NEUMANN ? (double)llabs(mirror - folded.cell) : pinned ? 0.5 : 1;
        folded.offset += sides >> (2 * axis + side) & 1 ? folded.factor * pair[1] * times : 0;
        folded.factor *= pinned || (face->inset > 0 && end - first <= 1) ? 0 : pair[0];
        folded.cell = mirror;
    }
    return folded;
}

/* A point's weights along one axis before they are folded. They sum to 1. */
static stencil_spread spread_freely(const stencil_field *field, stencil_interpolation interpolation, double at,
                                    int axis) {
    stencil_spread spread = {0};
    at -= 0.5 * (field->stagger >> axis & 1);
    int64_t below = (int64_t)floor(at);
    double fraction = at - (double)below;
    double sum = 0;
    int reach = interpolation == STENCIL_SINC ? STENCIL_SPREAD_CELLS / 2 : 1;
    for (int offset = fraction == 0 ? 0 : 1 - reach; offset <= (fraction == 0 ? 0 : reach); offset++) {
        spread.cell[spread.count] = below + offset + stencil_face_layer(&field->sides[axis][0]);
        /* The shape is from Hicks (2002). It errs by at most 0.2% down to four cells a wavelength. */
        sum += spread.weight[spread.count++] = interpolation == STENCIL_SINC
                                                   ? stencil_windowed_sinc(offset - fraction, reach, 6.31)
                                                   : 1 - fabs(offset - fraction);
    }
    for (int i = 0; i < spread.count; i++)
        spread.weight[i] /= sum;
    return spread;
}

static void find_column(const stencil_field *field, const double at[3], int64_t column[3]) {
    for (int axis = 0; axis < 3; axis++)
        column[axis] =
            stencil_clamp(llround(at[axis] - 0.5 * (field->stagger >> axis & 1)), 0, field->grid->whole[axis] - 1);
}

static void add_weight(stencil_spread *spread, int64_t cell, double weight) {
    int i = 0;
    while (i < spread->count && spread->cell[i] != cell)
        i++;
    spread->count += i == spread->count;
    spread->cell[i] = cell;
    spread->weight[i] += weight;
}

stencil_spread stencil_spread_point(const stencil_field *field, stencil_interpolation interpolation, const double at[3],
                                    int axis) {
    stencil_spread unfolded = spread_freely(field, interpolation, at[axis], axis);
    stencil_spread spread = {0};
    int64_t column[3];
    find_column(field, at, column);
    for (int i = 0; i < unfolded.count; i++) {
        image folded = fold(field, axis, column, unfolded.cell[i], 0);
        if (unfolded.weight[i] * folded.factor != 0)
            add_weight(&spread, folded.cell, unfolded.weight[i] * folded.factor);
    }
    return spread;
}

double stencil_spread_pick(const stencil_spread along[3], int n, const stencil_grid *grid, int64_t cell[3]) {
    double weight = 1;
    for (int axis = 0; axis < 3; n /= along[axis++].count) {
        cell[axis] = along[axis].cell[n % along[axis].count] - grid->start[axis];
        weight *= cell[axis] >= 0 && cell[axis] < grid->shape[axis] ? along[axis].weight[n % along[axis].count] : 0;
    }
    return weight;
}

double stencil_spread_gain(const stencil_field *field, int axis, int64_t cell) {
    double gain = 1;
    for (int side = 0; side < 2; side++) {
        const stencil_face *face = &field->sides[axis][side];
        if (face->inset == STENCIL_ON_EDGE && !stencil_face_pins(face) &&
            cell == side * (stencil_field_length(field, axis) - 1))
            gain *= 2;
    }
    return gain;
}

bool stencil_spread_crosses(const stencil_field *field, stencil_interpolation interpolation, const double at[3]) {
    for (int i = 0; i < 6; i++) {
        int axis = i / 2;
        double own = at[axis] - 0.5 * (field->stagger >> axis & 1);
        double inside = i % 2 ? (double)(field->grid->whole[axis] - 1) - own : own;
        if (field->sides[i / 2][i % 2].kind <= STENCIL_ROBIN &&
            inside < (interpolation == STENCIL_SINC ? STENCIL_UNDAMPED_CELLS : 0) && inside != floor(inside))
            return true;
    }
    return false;
}

/* What a cell holds when all those within the domain hold zero. Each axis takes its turn, as for ghost cells. A Robin
 * side's offset goes with its factor, which is that of the point's `own` column. */
static double ghost_offset(const stencil_field *field, const int64_t own[3], const int64_t cell[3], unsigned sides) {
    int64_t inner[3];
    int64_t column[3];
    double value = 0;
    for (int axis = 0; axis < 3; axis++)
        inner[axis] = fold(field, axis, own, cell[axis], 0).cell;
    for (int axis = 0; axis < 3; axis++) {
        for (int other = 0; other < 3; other++) {
            bool beyond = other < axis && field->sides[other][0].kind != STENCIL_PERIODIC;
            column[other] = stencil_clamp((beyond ? cell : inner)[other] - stencil_face_layer(&field->sides[other][0]),
                                          0, field->grid->whole[other] - 1);
        }
        bool robin = field->sides[axis][0].kind == STENCIL_ROBIN || field->sides[axis][1].kind == STENCIL_ROBIN;
        image folded = fold(field, axis, robin ? own : column, cell[axis], sides);
        for (int side = 0; side < 2; side++)
            if (field->sides[axis][side].inset == STENCIL_ON_EDGE && stencil_face_pins(&field->sides[axis][side]) &&
                folded.cell == side * (stencil_field_length(field, axis) - 1))
                value = 0;
        value = folded.offset + folded.factor * value;
    }
    return value;
}

double stencil_spread_offset(const stencil_field *field, stencil_interpolation interpolation, const double at[3],
                             unsigned sides) {
    stencil_spread along[3];
    int64_t own[3];
    double sum = 0;
    if (!stencil_spread_crosses(field, interpolation, at))
        return 0;
    find_column(field, at, own);
    for (int axis = 0; axis < 3; axis++)
        along[axis] = spread_freely(field, interpolation, at[axis], axis);
    for (int i = 0; i < along[0].count; i++)
        for (int j = 0; j < along[1].count; j++)
            for (int k = 0; k < along[2].count; k++)
                sum +=
                    along[0].weight[i] * along[1].weight[j] * along[2].weight[k] *
                    ghost_offset(field, own, (int64_t[]){along[0].cell[i], along[1].cell[j], along[2].cell[k]}, sides);
    return sum;
}
