/* Sources that a wave cannot do justice to. */
#include <math.h>

#include "base/error.h"
#include "physics/wave/sampling.h"
#include "physics/wave/wave.h"

bool stencil_points_are_silent(const stencil_field *field, stencil_positions points) {
    for (int64_t p = 0; p < points.count; p++) {
        bool on = false;
        for (int i = 0; i < 6; i++) {
            int64_t edge = i % 2 * (field->grid->whole[i / 2] - 1);
            on |= field->sides[i / 2][i % 2].kind == STENCIL_FREE_SURFACE && points.at[p].cell[i / 2] == (double)edge;
        }
        if (!on)
            return false;
    }
    return points.count > 0;
}

/* It takes a pass over the medium, so it waits until there are sources. */
static stencil_status find_slowest(stencil_solver *solver) {
    stencil_window courant;
    double values[STENCIL_PIECE];
    double least = INFINITY;
    if (!solver->model.arrays[STENCIL_WAVE_COURANT].axes)
        solver->numbers[STENCIL_WAVE_SLOWEST] = solver->numbers[STENCIL_WAVE_FASTEST];
    if (solver->numbers[STENCIL_WAVE_SLOWEST] != 0)
        return STENCIL_OK;
    STENCIL_TRY(stencil_arrays_widen_fields(&solver->arrays));
    STENCIL_TRY(stencil_arrays_open(&solver->arrays, STENCIL_WAVE_COURANT, 0, &courant));
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&courant.view, at, n));) {
        stencil_view_load(&courant.view, at, n, values);
        for (int64_t i = 0; i < n; i++)
            least = values[i] < least ? values[i] : least;
    }
    least = -least;
    STENCIL_TRY(stencil_window_close(&courant, STENCIL_OK));
    STENCIL_TRY(stencil_team_maximum(solver->grid->team, &least, 1));
    solver->numbers[STENCIL_WAVE_SLOWEST] = sqrt(-least) * solver->grid->least_spacing / solver->dt;
    return STENCIL_OK;
}

stencil_status stencil_wave_check_sources(stencil_solver *solver, const stencil_sources *sources) {
    if (stencil_points_are_silent(solver->model.arrays[0].field, sources->positions))
        return stencil_fail(STENCIL_INVALID, "every source lies on a free surface, where the wave is always zero: give "
                                             "their depths below it, or make that side absorbing");
    STENCIL_TRY(find_slowest(solver));
    return stencil_wave_doubt_sampling(solver->grid, solver->model.order, solver->numbers[STENCIL_WAVE_SLOWEST],
                                       solver->dt, sources->wavelets, sources->positions.count, sources->samples);
}
