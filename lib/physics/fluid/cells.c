/* The kind of each of a fluid's cells, and of those just beyond its domain, and their distances from curved walls. */
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/host.h"
#include "physics/fluid/fluid.h"

static uint8_t *cell_at(const stencil_view *kinds, const int64_t at[3]) {
    return (uint8_t *)kinds->data + at[0] * kinds->stride[0] + at[1] * kinds->stride[1] + at[2];
}

/* The cells near a curved wall are of its kind, with some room for rounding. */
static void mark_solids(const stencil_view *inside, const stencil_fluid_copies *copies, double spacing) {
    double solid[STENCIL_PIECE];
    double distance[STENCIL_PIECE];
    double near = copies->given[FLUID_DISTANCE] ? 1.01 * STENCIL_NEAR * spacing : 0;
    for (int64_t at[3] = {0}, n = 0; copies->solid.data && (n = stencil_view_next(inside, at, n));) {
        uint8_t *row = cell_at(inside, at);
        stencil_view_load(&copies->solid, at, n, solid);
        stencil_view_load(&copies->of[FLUID_DISTANCE], at, n, distance);
        for (int64_t i = 0; i < n; i++)
            row[i] = solid[i] != 0 ? STENCIL_CELL_SOLID : distance[i] < near ? STENCIL_CELL_CURVED : STENCIL_CELL_PLAIN;
    }
}

/* What a cell beyond a side becomes, from what it was and the cell that it lies beside. Beyond a cut, any kind will do
 * that keeps the cells there from being read. Where two sides slip, a link comes straight back. */
static uint8_t kind_beyond(stencil_boundary_kind boundary, uint8_t was, uint8_t beside) {
    if (boundary == STENCIL_SLIP)
        return beside < STENCIL_CELL_SOLID    ? STENCIL_CELL_SLIP
               : beside == STENCIL_CELL_SOLID ? beside
                                              : STENCIL_CELL_WALL;
    return (uint8_t)stencil_max(was, boundary == STENCIL_INFLOW    ? STENCIL_CELL_INFLOW
                                     : boundary == STENCIL_OUTFLOW ? STENCIL_CELL_OUTFLOW
                                                                   : STENCIL_CELL_WALL);
}

static void mark_rim(const stencil_view *kinds, int axis, int side, stencil_boundary_kind boundary) {
    int64_t inwards = (side ? -1 : 1) * kinds->stride[axis];
    int64_t at[3];
    int first = (axis + 1) % 3;
    int second = (axis + 2) % 3;
    at[axis] = side ? kinds->shape[axis] - 1 : 0;
    for (at[first] = 0; at[first] < kinds->shape[first]; at[first]++)
        for (at[second] = 0; at[second] < kinds->shape[second]; at[second]++) {
            uint8_t *cell = cell_at(kinds, at);
            *cell = boundary == STENCIL_PERIODIC ? cell[inwards * (kinds->shape[axis] - 2)]
                                                 : kind_beyond(boundary, *cell, cell[inwards]);
        }
}

/* Sides that slip come first, since the others take their corners. Periodic ones copy whole planes, so they come last.
 */
enum { SLIPPING, OTHERS, PERIODIC };

static void mark_rims(const stencil_field *field, const stencil_regime *regime, const stencil_view *kinds, int turn) {
    for (int i = 0; i < 6; i++) {
        stencil_boundary_kind kind = field->halo[i / 2][i % 2] ? STENCIL_WALL : regime->sides[i].kind;
        if (stencil_grid_has_axis(field->grid, i / 2) && turn == (kind == STENCIL_SLIP       ? SLIPPING
                                                                  : kind == STENCIL_PERIODIC ? PERIODIC
                                                                                             : OTHERS))
            mark_rim(kinds, i / 2, i % 2, kind);
    }
}

static void mark_shores(const stencil_view *inside, bool curved) {
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(inside, at, n));) {
        uint8_t *row = cell_at(inside, at);
        uint8_t near[STENCIL_PIECE] = {0};
        for (int link = 1; link < stencil_links(inside->ndim); link++) {
            const uint8_t *neighbours =
                cell_at(inside, (int64_t[]){at[0] + stencil_link_along(link, 0), at[1] + stencil_link_along(link, 1),
                                            at[2] + stencil_link_along(link, 2)});
            for (int64_t i = 0; i < n; i++)
                near[i] |= neighbours[i];
        }
        for (int64_t i = 0; i < n; i++)
            if (row[i] == STENCIL_CELL_PLAIN && near[i] >= STENCIL_CELL_SOLID)
                row[i] = curved && near[i] & STENCIL_CELL_SOLID ? STENCIL_CELL_CURVED : STENCIL_CELL_SHORE;
    }
}

static uint8_t kind_ahead(const stencil_view *inside, const uint8_t *cell, int link) {
    return cell[stencil_link_along(link, 0) * inside->stride[0] + stencil_link_along(link, 1) * inside->stride[1] +
                stencil_link_along(link, 2)];
}

static bool is_pinched(const stencil_view *inside, const uint8_t *cell) {
    for (int link = 1; link < stencil_links(inside->ndim); link++)
        if (!stencil_link_is_straight(link) && kind_ahead(inside, cell, link) < STENCIL_CELL_SOLID &&
            kind_ahead(inside, cell, stencil_first_part(link)) == STENCIL_CELL_SOLID &&
            kind_ahead(inside, cell, stencil_second_part(link)) == STENCIL_CELL_SOLID)
            return true;
    return false;
}

static bool is_on(int kind, const stencil_view *inside, const uint8_t *cell) {
    for (int i = 0; i < 6; i++)
        if ((inside->ndim == 3 || i / 2 != 1) && kind_ahead(inside, cell, stencil_link_on(i / 2, i % 2)) == kind)
            return true;
    return false;
}

/* Finds what all the parts' own cells have. The obstacles' hash is a sum over their cells, so that the parts' add up.
 */
static stencil_status survey(const stencil_solver *solver, const stencil_view *inside, stencil_regime *regime,
                             bool *any_pinched) {
    const int64_t *start = solver->grid->start;
    stencil_view own = stencil_view_part(*inside, (int64_t[3]){0}, solver->model.arrays[FLUID_LINKS].field->interior);
    uint64_t hash = 0;
    bool pinched = false;
    bool screened = false;
    bool lined = false;
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&own, at, n));) {
        const uint8_t *row = cell_at(&own, at);
        for (int64_t i = 0; i < n; i++) {
            pinched = pinched || (stencil_fluid_is_shore(row[i]) && is_pinched(&own, row + i));
            if (row[i] != STENCIL_CELL_SOLID)
                continue;
            /* The zeros stir the last coordinate in. */
            const int64_t place[] = {start[0] + at[0], start[1] + at[1], start[2] + at[2] + i, 0, 0};
            hash += stencil_hash_words(STENCIL_HASH_START, place, sizeof place / sizeof *place);
            screened = screened || is_on(STENCIL_CELL_INFLOW, &own, row + i);
            lined = lined || is_on(STENCIL_CELL_OUTFLOW, &own, row + i);
        }
    }
    /* Doubles add the halves exactly. */
    double sums[] = {(double)(hash >> 32), (double)(hash & UINT32_MAX), pinched, screened, lined};
    STENCIL_TRY(stencil_team_sum(solver->grid->team, sums, 5));
    regime->obstacles = ((uint64_t)sums[0] << 32) + (uint64_t)sums[1];
    regime->screened = sums[3] > 0;
    regime->lined = sums[4] > 0;
    *any_pinched = sums[2] > 0;
    return STENCIL_OK;
}

typedef struct {
    const stencil_field *field;
    const stencil_view *inside, *distance;
} distances;

/* As kernels/fluid/lattice.h has them. No cell lies so near a wall that a quotient of these could overflow. */
static void compute_distances(void *context, const int64_t cell[3], int64_t count, double *values) {
    const distances *d = context;
    int64_t from[3];
    int64_t seen[3];
    for (int64_t i = 0; i < count; i++) {
        for (int axis = i ? 2 : 0; axis < 3; axis++) {
            int64_t at = cell[axis] + (axis == 2 ? i : 0);
            from[axis] = stencil_field_nearest(d->field, axis, at);
            seen[axis] =
                stencil_field_is_periodic(d->field, axis) ? from[axis] : stencil_clamp(at, -1, d->inside->shape[axis]);
        }
        uint8_t kind = *cell_at(d->inside, seen);
        double value = kind == STENCIL_CELL_CURVED || kind == STENCIL_CELL_SOLID
                           ? stencil_view_get(d->distance, from) / d->field->grid->least_spacing
                           : INFINITY;
        values[i] = value < 0                    ? fmax(fmin(value, -0x1p-40), -STENCIL_FAR)
                    : kind == STENCIL_CELL_SOLID ? STENCIL_FAR
                                                 : fmin(value, STENCIL_FAR);
    }
}

stencil_status stencil_fluid_add_cells(stencil_change *change, const stencil_solver *solver,
                                       const stencil_fluid_copies *copies, stencil_regime *regime, bool *pinched) {
    const stencil_field *field = solver->model.arrays[FLUID_LINKS].field;
    stencil_cells domain = solver->model.regions[0].box;
    int64_t corner[3];
    int64_t shape[3];
    for (int axis = 0; axis < 3; axis++) {
        corner[axis] = -(int64_t)stencil_grid_has_axis(solver->grid, axis);
        shape[axis] = domain.end[axis] - 2 * corner[axis];
    }
    int64_t count = shape[0] * shape[1] * shape[2];
    stencil_view kinds =
        stencil_view_dense(stencil_host_allocate(count, 1, "the obstacles"), STENCIL_U8, solver->grid->ndim, shape);
    if (!kinds.data)
        return STENCIL_NO_MEMORY;
    stencil_view inside = stencil_view_part(kinds, corner, domain);
    mark_solids(&inside, copies, solver->grid->least_spacing);
    for (int turn = SLIPPING; turn <= PERIODIC; turn++)
        mark_rims(field, regime, &kinds, turn);
    mark_shores(&inside, copies->given[FLUID_DISTANCE]);
    mark_rims(field, regime, &kinds, PERIODIC);
    stencil_status status = stencil_change_add(
        change, solver, FLUID_KINDS, (stencil_coefficient){&kinds, 1, 1, "solid", STENCIL_ALL_AXES, .rimmed = true});
    if (status == STENCIL_OK && copies->given[FLUID_DISTANCE])
        status = stencil_change_add(
            change, solver, stencil_fluid_curves(&solver->model),
            (stencil_coefficient){NULL, 1, 1, "distance", STENCIL_ALL_AXES, .compute = compute_distances,
                                  .context = &(distances){field, &inside, &copies->of[FLUID_DISTANCE]}});
    if (status == STENCIL_OK)
        status = survey(solver, &inside, regime, pinched);
    free(kinds.data);
    return status;
}
