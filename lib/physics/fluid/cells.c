/* The kind of each of a fluid's cells, and of those just beyond its domain. */
#include <stdlib.h>

#include "base/hash.h"
#include "base/host.h"
#include "physics/fluid/fluid.h"

static uint8_t *cell_at(const stencil_view *kinds, const int64_t at[3]) {
    return (uint8_t *)kinds->data + at[0] * kinds->stride[0] + at[1] * kinds->stride[1] + at[2];
}

static void mark_solids(const stencil_view *inside, const stencil_view *solid) {
    double values[STENCIL_PIECE];
    for (int64_t at[3] = {0}, n = 0; (solid->data || solid->number != 0) && (n = stencil_view_next(inside, at, n));) {
        uint8_t *row = cell_at(inside, at);
        stencil_view_load(solid, at, n, values);
        for (int64_t i = 0; i < n; i++)
            row[i] = values[i] != 0 ? STENCIL_CELL_SOLID : STENCIL_CELL_PLAIN;
    }
}

/* Beyond a cut, any kind will do that keeps the cells there from being read. */
static uint8_t kind_beyond(const stencil_solver *solver, int axis, int side) {
    stencil_boundary_kind boundary = stencil_regime_kept(solver).sides[2 * axis + side].kind;
    return boundary == STENCIL_INFLOW    ? STENCIL_CELL_INFLOW
           : boundary == STENCIL_OUTFLOW ? STENCIL_CELL_OUTFLOW
                                         : STENCIL_CELL_WALL;
}

/* Periodic sides copy whole planes, corners included, so they must come after the others. */
static void mark_rim(const stencil_solver *solver, const stencil_view *kinds, int axis, int side) {
    bool periodic = stencil_field_is_periodic(solver->model.arrays[FLUID_LINKS].field, axis);
    int64_t period = (side ? -1 : 1) * (kinds->shape[axis] - 2) * kinds->stride[axis];
    uint8_t kind = kind_beyond(solver, axis, side);
    int64_t at[3];
    int first = (axis + 1) % 3;
    int second = (axis + 2) % 3;
    at[axis] = side ? kinds->shape[axis] - 1 : 0;
    for (at[first] = 0; at[first] < kinds->shape[first]; at[first]++)
        for (at[second] = 0; at[second] < kinds->shape[second]; at[second]++) {
            uint8_t *cell = cell_at(kinds, at);
            *cell = periodic ? cell[period] : (uint8_t)stencil_max(*cell, kind);
        }
}

static void mark_rims(const stencil_solver *solver, const stencil_view *kinds, bool periodic) {
    for (int i = 0; i < 6; i++)
        if (stencil_grid_has_axis(solver->grid, i / 2) &&
            stencil_field_is_periodic(solver->model.arrays[FLUID_LINKS].field, i / 2) == periodic)
            mark_rim(solver, kinds, i / 2, i % 2);
}

static void mark_shores(const stencil_view *inside) {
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
            row[i] = row[i] == STENCIL_CELL_PLAIN && near[i] >= STENCIL_CELL_SOLID ? STENCIL_CELL_SHORE : row[i];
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
static stencil_status survey(stencil_solver *solver, const stencil_view *inside, stencil_regime *regime) {
    const int64_t *start = solver->grid->start;
    stencil_view own = stencil_view_part(*inside, (int64_t[3]){0}, solver->model.arrays[FLUID_LINKS].field->interior);
    uint64_t hash = 0;
    bool pinched = false;
    bool screened = false;
    bool lined = false;
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&own, at, n));) {
        const uint8_t *row = cell_at(&own, at);
        for (int64_t i = 0; i < n; i++) {
            pinched = pinched || (row[i] == STENCIL_CELL_SHORE && is_pinched(&own, row + i));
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
    solver->model.updates[0].variant |= sums[2] > 0 ? STENCIL_PINCHES : 0;
    return STENCIL_OK;
}

stencil_status stencil_fluid_load_kinds(stencil_solver *solver, const stencil_view *solid, stencil_regime *regime) {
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
    mark_solids(&inside, solid);
    mark_rims(solver, &kinds, false);
    mark_rims(solver, &kinds, true);
    mark_shores(&inside);
    mark_rims(solver, &kinds, true);
    stencil_change change = {0};
    stencil_coefficient values = {&kinds, 1, 1, "solid", STENCIL_ALL_AXES, .rimmed = true};
    stencil_status status =
        stencil_change_end(&change, solver, stencil_change_add(&change, solver, FLUID_KINDS, values));
    if (status == STENCIL_OK)
        status = survey(solver, &inside, regime);
    free(kinds.data);
    return status;
}
