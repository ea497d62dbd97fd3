/* Sources that a wave cannot do justice to. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/diagnostics.h"
#include "base/error.h"
#include "physics/media/samples.h"
#include "physics/media/sampling.h"
#include "physics/wave/wave.h"

bool stencil_points_are_silent(const stencil_field *field, stencil_positions points) {
    for (int64_t p = 0; p < stencil_positions_total(points); p++) {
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
    if (!solver->model.arrays[STENCIL_WAVE_COURANT].axes && !stencil_wave_is_acoustic(solver))
        solver->numbers[STENCIL_WAVE_SLOWEST] = solver->numbers[STENCIL_WAVE_FASTEST];
    if (solver->numbers[STENCIL_WAVE_SLOWEST] != 0)
        return STENCIL_OK;
    STENCIL_TRY(stencil_arrays_widen_fields(&solver->arrays));
    STENCIL_TRY(stencil_arrays_open(&solver->arrays, STENCIL_WAVE_COURANT, 0, &courant));
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&courant.view, at, n));) {
        stencil_view_load(&courant.view, at, n, values);
        for (int64_t i = 0; i < n; i++)
            least = values[i] > 0 && values[i] < least ? values[i] : least;
    }
    least = -least;
    STENCIL_TRY(stencil_window_close(&courant, STENCIL_OK));
    STENCIL_TRY(stencil_team_maximum(solver->grid->team, &least, 1));
    solver->numbers[STENCIL_WAVE_SLOWEST] = sqrt(-least) * solver->grid->least_spacing / solver->dt;
    return STENCIL_OK;
}

stencil_status stencil_wave_sample(const stencil_solver *solver, stencil_positions positions, double **values) {
    const stencil_field *field = solver->model.arrays[0].field;
    const stencil_view *kept = solver->inputs.kept;
    stencil_window courant;
    if (stencil_wave_is_acoustic(solver))
        return stencil_materials_sample(
            field, (stencil_view[]){kept[STENCIL_WAVE_VELOCITY], kept[STENCIL_WAVE_DENSITY]}, 2, positions, values);
    STENCIL_TRY(stencil_arrays_open(&solver->arrays, STENCIL_WAVE_COURANT, 0, &courant));
    stencil_status status = stencil_materials_sample(field, (stencil_view[]){courant.view, {0}}, 2, positions, values);
    for (int64_t n = 0; status == STENCIL_OK && n < stencil_positions_total(positions); n++)
        (*values)[2 * n] = sqrt((*values)[2 * n]) * solver->grid->least_spacing / solver->dt;
    stencil_status closed = stencil_window_close(&courant, status);
    if (status == STENCIL_OK && closed != STENCIL_OK)
        free(*values);
    return closed;
}

static stencil_status doubt_vacuum(const stencil_solver *solver, stencil_positions positions) {
    double vacuum = stencil_wave_has_vacuum(solver);
    double *found = NULL;
    STENCIL_TRY(stencil_team_maximum(solver->grid->team, &vacuum, 1));
    STENCIL_TRY(vacuum != 0 ? stencil_wave_sample(solver, positions, &found) : STENCIL_OK);
    for (int64_t n = 0, line = -1; found && n < stencil_positions_total(positions) && stencil_team_leads(); n++) {
        line += !positions.at[n].joined;
        if (found[2 * n] == 0) {
            stencil_diagnose(
                STENCIL_DOUBTFUL,
                "source %" PRId64
                " lies in a vacuum, where the velocity is 0, so it sends little or nothing: put it below the surface",
                line);
            break;
        }
    }
    free(found);
    return STENCIL_OK;
}

stencil_status stencil_wave_check_sources(stencil_solver *solver, const stencil_sources *sources) {
    if (stencil_points_are_silent(solver->model.arrays[0].field, sources->positions))
        return stencil_fail(STENCIL_INVALID, "every source lies on a free surface, where the wave is always zero: give "
                                             "their depths below it, or make that side absorbing");
    STENCIL_TRY(find_slowest(solver));
    STENCIL_TRY(doubt_vacuum(solver, sources->positions));
    return stencil_wave_doubt_sampling(solver->grid, solver->model.order, solver->numbers[STENCIL_WAVE_SLOWEST],
                                       solver->dt, sources->wavelets, sources->positions.count, sources->samples);
}
