/* Pieces of a body that nothing cools. Such a piece has a steady state only if its sources cancel, and the heat that it
 * holds then sets its level. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "physics/heat/network.h"

/* The rows. Each is in one piece, so that parts can add up the shared islands' numbers. */
enum { SUM, SIZES, CELLS, ENERGY, FIRST, MISSING, BELOW, ABOVE, SHIFT, ROWS };
enum { MOST_SHIFTS = 100 };

static double *row_of(const stencil_islands *islands, int row) { return islands->rows + row * islands->count; }

static const int32_t *labels_at(const stencil_islands *islands, const int64_t at[3]) {
    return islands->labels + stencil_layout_index(&islands->network->layout, at);
}

/* Fills the rows SUM, SIZES and CELLS from a vector. */
static stencil_status add_up(stencil_islands *islands, stencil_memory *vector, stencil_dtype dtype) {
    stencil_window window;
    STENCIL_TRY(stencil_network_lend(islands->network, vector, dtype, STENCIL_READ, &window));
    memset(islands->rows, 0, (size_t)(ENERGY * islands->count) * sizeof(double));
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&window.view, at, n));) {
        const int32_t *labels = labels_at(islands, at);
        double values[STENCIL_PIECE];
        stencil_view_load(&window.view, at, n, values);
        for (int64_t i = 0; i < n; i++)
            for (int row = SUM; row <= CELLS && labels[i] >= 0; row++)
                row_of(islands, row)[labels[i]] += row == SUM ? values[i] : row == SIZES ? fabs(values[i]) : 1;
    }
    STENCIL_TRY(stencil_window_close(&window, STENCIL_OK));
    for (int row = SUM; row <= CELLS; row++)
        STENCIL_TRY(stencil_team_sum(islands->network->field->grid->team, row_of(islands, row), islands->shared));
    return STENCIL_OK;
}

static stencil_status measure(stencil_islands *islands, int task, int which) {
    stencil_network *network = islands->network;
    STENCIL_TRY(stencil_network_run(network, task, which, NULL));
    return add_up(islands, network->vectors[HEAT_CHANGE], network->workers.dtype);
}

/* Adds each island's SHIFT to its cells, and gives the sum of the squares of them all. */
static stencil_status shift(stencil_islands *islands, stencil_memory *vector, stencil_dtype dtype, double *squares) {
    stencil_window window;
    STENCIL_TRY(stencil_network_lend(islands->network, vector, dtype, STENCIL_MODIFY, &window));
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&window.view, at, n));) {
        const int32_t *labels = labels_at(islands, at);
        double values[STENCIL_PIECE];
        stencil_view_load(&window.view, at, n, values);
        for (int64_t i = 0; i < n; i++) {
            values[i] += labels[i] < 0 ? 0 : row_of(islands, SHIFT)[labels[i]];
            *squares += values[i] * values[i];
        }
        stencil_view_store(&window.view, at, n, values);
    }
    return stencil_window_close(&window, STENCIL_OK);
}

/* FIRST is minus the number of each island's first cell in the whole grid. */
static stencil_status find_firsts(stencil_islands *islands) {
    const stencil_grid *grid = islands->network->field->grid;
    stencil_view cells = stencil_view_dense(NULL, STENCIL_F64, grid->ndim, grid->shape);
    double *firsts = row_of(islands, FIRST);
    for (int64_t island = 0; island < islands->count; island++)
        firsts[island] = -INFINITY;
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&cells, at, n));) {
        const int32_t *labels = labels_at(islands, at);
        int64_t first = ((grid->start[0] + at[0]) * grid->whole[1] + grid->start[1] + at[1]) * grid->whole[2] +
                        grid->start[2] + at[2];
        for (int64_t i = 0; i < n; i++)
            if (labels[i] >= 0 && isinf(firsts[labels[i]]))
                firsts[labels[i]] = -(double)(first + i);
    }
    return stencil_team_maximum(grid->team, firsts, (int)islands->shared);
}

static void find_first(const stencil_islands *islands, int64_t island, int64_t cell[3]) {
    const int64_t *whole = islands->network->field->grid->whole;
    for (int64_t axis = 2, rest = (int64_t)-row_of(islands, FIRST)[island]; axis >= 0; rest /= whole[axis--])
        cell[axis] = rest % whole[axis];
}

static stencil_status check_gains(stencil_islands *islands) {
    const stencil_solver *solver = islands->network->solver;
    const stencil_grid *grid = solver->grid;
    double epsilon = solver->dtype == STENCIL_F64 ? 1e-10 : 8 * FLT_EPSILON;
    STENCIL_TRY(measure(islands, HEAT_GAIN, 0));
    for (int64_t island = 0; island < islands->count; island++) {
        double net = row_of(islands, SUM)[island];
        int64_t cell[3];
        if (fabs(net) <= epsilon * row_of(islands, SIZES)[island])
            continue;
        find_first(islands, island, cell);
        return stencil_fail(STENCIL_INVALID,
                            "there is no steady state: the piece of %.0f cells at %s %s %g in unit time, and nothing "
                            "can make up for that. Give it a side, surface, exchange or held cell with a temperature",
                            row_of(islands, CELLS)[island], stencil_phrase_axes(grid->ndim, cell).text,
                            net > 0 ? "gains" : "loses", fabs(net) * stencil_network_heat_unit(grid));
    }
    return STENCIL_OK;
}

stencil_status stencil_islands_open(stencil_network *network, stencil_islands *islands) {
    *islands = (stencil_islands){network, .count = 0};
    STENCIL_TRY(stencil_multigrid_label(network->multigrid, &islands->labels, &islands->count, &islands->shared));
    if (!(islands->rows = stencil_host_allocate(islands->count, ROWS * sizeof(double), "the pieces of a body")))
        return STENCIL_NO_MEMORY;
    STENCIL_TRY(find_firsts(islands));
    STENCIL_TRY(check_gains(islands));
    STENCIL_TRY(measure(islands, HEAT_ENERGY, 0));
    memcpy(row_of(islands, ENERGY), row_of(islands, SUM), (size_t)islands->count * sizeof(double));
    return STENCIL_OK;
}

void stencil_islands_close(stencil_islands *islands) {
    free(islands->labels);
    free(islands->rows);
}

/* With no net residual, the tie carries no heat and changes no solution. */
stencil_status stencil_islands_tie(stencil_islands *islands, stencil_balance *balance) {
    const stencil_network *network = islands->network;
    const stencil_grid *grid = network->field->grid;
    stencil_memory *residual = stencil_multigrid_residual(network->multigrid);
    stencil_window ground;
    double squares = 0;
    STENCIL_TRY(add_up(islands, residual, network->carried));
    for (int64_t island = 0; island < islands->count; island++)
        row_of(islands, SHIFT)[island] = -row_of(islands, SUM)[island] / row_of(islands, CELLS)[island];
    STENCIL_TRY(shift(islands, residual, network->carried, &squares));
    STENCIL_TRY(stencil_team_sum(grid->team, &squares, 1));
    balance->residual = sqrt(squares) / network->numbers[HEAT_PER_RESIDUAL];
    STENCIL_TRY(stencil_network_lend(network, stencil_multigrid_ground(network->multigrid), network->carried,
                                     STENCIL_MODIFY, &ground));
    for (int64_t island = 0; island < islands->count; island++) {
        int64_t cell[3];
        bool own = true;
        find_first(islands, island, cell);
        for (int axis = 0; axis < 3; axis++)
            own &= (cell[axis] -= grid->start[axis]) >= 0 && cell[axis] < grid->shape[axis];
        if (own)
            stencil_view_store(&ground.view, cell, 1, &(double){1});
    }
    return stencil_window_close(&ground, STENCIL_OK);
}

/* Newton's method, or halving where that would leave the bounds on what is left to go. Returns the largest share of an
 * island's heat that is missing. */
static double choose_shifts(const stencil_islands *islands, bool first) {
    double worst = 0;
    for (int64_t island = 0; island < islands->count; island++) {
        double missing = row_of(islands, MISSING)[island];
        double *below = row_of(islands, BELOW) + island;
        double *above = row_of(islands, ABOVE) + island;
        double *step = row_of(islands, SHIFT) + island;
        *below = missing > 0 ? 0 : first ? -INFINITY : *below - *step;
        *above = missing < 0 ? 0 : first ? INFINITY : *above - *step;
        *step = missing / row_of(islands, SUM)[island];
        *step = missing == 0 || (*step > *below && *step < *above) ? *step : (*below + *above) / 2;
        worst = fmax(worst, fabs(missing));
    }
    return worst;
}

stencil_status stencil_islands_level(stencil_islands *islands) {
    stencil_network *network = islands->network;
    double epsilon = network->workers.dtype == STENCIL_F64 ? 1e-11 : 8 * FLT_EPSILON;
    for (int round = 0; round < (network->nonlinear ? MOST_SHIFTS : 1); round++) {
        STENCIL_TRY(measure(islands, HEAT_ENERGY, 0));
        for (int64_t island = 0; island < islands->count; island++) {
            double missing = row_of(islands, ENERGY)[island] - row_of(islands, SUM)[island];
            bool near = round > 0 && fabs(missing) <= epsilon * row_of(islands, SIZES)[island];
            row_of(islands, MISSING)[island] = near ? 0 : missing;
        }
        STENCIL_TRY(measure(islands, HEAT_ENERGY, 1));
        double worst = choose_shifts(islands, round == 0);
        STENCIL_TRY(stencil_team_maximum(network->field->grid->team, &worst, 1));
        if (worst == 0)
            break;
        STENCIL_TRY(shift(islands, network->vectors[HEAT_NOW], network->workers.dtype, &(double){0}));
    }
    return STENCIL_OK;
}
