/* How slowly a wave can settle. All its modes swing, so spans that hold the slowest swing see all that is left. */
#include <math.h>

#include "base/error.h"
#include "physics/wave/wave.h"
#include "solver/settling.h"

stencil_status stencil_wave_settling(const stencil_solver *solver, struct stencil_settling *settling) {
    stencil_window courant;
    double values[STENCIL_PIECE];
    double slowness = 0; /* Squared, in steps for each cell. */
    STENCIL_TRY(stencil_arrays_open(&solver->arrays, STENCIL_WAVE_COURANT, 0, &courant));
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&courant.view, at, n));) {
        stencil_view_load(&courant.view, at, n, values);
        for (int64_t i = 0; i < n; i++)
            slowness = values[i] > 0 ? fmax(slowness, 1 / values[i]) : slowness;
    }
    STENCIL_TRY(stencil_window_close(&courant, STENCIL_OK));
    STENCIL_TRY(stencil_team_maximum(solver->grid->team, &slowness, 1));
    double crossing = stencil_settling_length(solver) * sqrt(slowness);
    /* A quarter of a crossing shows a pulse that is on its way, and the margin of `steps` covers a slower swing. */
    *settling = (struct stencil_settling){.steps = 4 * crossing, .sure = true, .swing = crossing / 4};
    return STENCIL_OK;
}
