/* The scale that a float16 solver's arrays share. Changing it changes bits, so all that decides it is the same on every
 * schedule and storage, and however calls divide the steps. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "engine/solver.h"
#include "field/cells.h"

/* The levels of an array that are in float16 and that a later step reads. */
static int live_levels(const stencil_array_spec *array) {
    return array->dtype == STENCIL_F16 ? 1 + array->remembered : 0;
}

/* Raises `bound` to the level's largest magnitude. */
static stencil_status measure(const stencil_solver *solver, int array, int level, double *bound) {
    stencil_store store = stencil_solver_level(solver, array, level);
    double largest = 0;
    STENCIL_TRY(stencil_store_magnitude(&store, &largest));
    if (!isfinite(largest))
        return stencil_fail(STENCIL_OVERFLOW,
                            "the float16 field overflowed by step %" PRId64
                            ", having grown over 250-fold within %d steps "
                            "or past the range of float32: use float32, or other units",
                            solver->steps, STENCIL_SCALE_STEPS);
    *bound = fmax(*bound, largest);
    return STENCIL_OK;
}

stencil_status stencil_solver_check_range(const stencil_solver *solver) {
    double bound = 0;
    for (int array = 0; array < solver->model.array_count; array++)
        if (solver->model.arrays[array].field && live_levels(&solver->model.arrays[array]))
            STENCIL_TRY(measure(solver, array, STENCIL_NOW, &bound));
    return STENCIL_OK;
}

stencil_status stencil_solver_open_gain(const stencil_solver *solver, stencil_window *gain) {
    stencil_store store = stencil_solver_level(solver, solver->model.gain, STENCIL_NOW);
    *gain = (stencil_window){.view.number = 1};
    if (!stencil_solver_is_half(solver) || !solver->model.gain)
        return STENCIL_OK;
    return stencil_window_open(&store, 3, solver->model.regions[0].box, STENCIL_READ, gain);
}

stencil_status stencil_solver_measure_forcing(const stencil_solver *solver, const stencil_view *gain, double *largest) {
    const stencil_model *model = &solver->model;
    stencil_store store = stencil_solver_level(solver, model->forcing, STENCIL_NOW);
    stencil_window forcing;
    *largest = 0;
    if (!stencil_solver_is_half(solver) || !model->forcing || model->arrays[model->forcing].absent)
        return STENCIL_OK;
    STENCIL_TRY(stencil_window_open(&store, 3, model->regions[0].box, STENCIL_READ, &forcing));
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&forcing.view, at, n));) {
        double values[2][STENCIL_PIECE];
        stencil_view_load(&forcing.view, at, n, values[0]);
        stencil_view_load(gain, at, n, values[1]);
        for (int64_t i = 0; i < n; i++)
            *largest = fmax(*largest, fabs(values[0][i] * values[1][i]));
    }
    return stencil_window_close(&forcing, STENCIL_OK);
}

/* The most that sources and forcing can add to one cell before the next regular review. */
static double coming_input(const stencil_solver *solver) {

    double total = 0;
    for (int64_t left = STENCIL_SCALE_STEPS - solver->steps % STENCIL_SCALE_STEPS; left-- > 0;) {
        int64_t step = solver->steps + left;
        double loudest = 0;
        for (const stencil_sources *sources = solver->points.sources; sources; sources = sources->next)
            for (int64_t s = 0; s < sources->positions.count && step - sources->first_step < sources->samples; s++)
                loudest = fmax(loudest, fabs(sources->wavelets[s * sources->samples + step - sources->first_step]));
        total += loudest * solver->points.source_taps.heaviest +
                 solver->points.forcing * fabs(stencil_signal_at(&solver->signals[0], step));
    }
    return total;
}

static stencil_status rescale(stencil_solver *solver, int array, int exponent) {
    const stencil_array_spec *spec = &solver->model.arrays[array];
    stencil_array_state *state = &solver->arrays[array];
    for (int level = 0; level < live_levels(spec); level++) {
        stencil_store store = stencil_solver_level(solver, array, level);
        /* The walls' values are in stored units. */
        if (exponent != store.exponent || exponent != solver->exponent) {
            stencil_memory_release(state->walls);
            state->walls = NULL;
        }
        STENCIL_TRY(stencil_store_rescale(&store, exponent));
        *(spec->field && level == STENCIL_NOW ? &spec->field->store.exponent : &state->exponents[level]) = exponent;
    }
    return STENCIL_OK;
}

stencil_status stencil_solver_review_scale(stencil_solver *solver) {
    const stencil_model *model = &solver->model;
    if (!stencil_solver_is_half(solver) ||
        (solver->steps % STENCIL_SCALE_STEPS && !solver->rewritten && !solver->disturbed))
        return STENCIL_OK;
    double bound = coming_input(solver);
    for (int array = 0; array < model->array_count; array++) {
        for (int level = 0; level < live_levels(&model->arrays[array]); level++)
            STENCIL_TRY(measure(solver, array, level, &bound));
        if (model->arrays[array].field)
            bound = fmax(bound, stencil_walls_magnitude(model->arrays[array].field));
    }
    /* A run must not depend on the one before a reset. */
    int exponent = solver->steps > 0 && stencil_scale_suits(bound, solver->exponent) ? solver->exponent
                                                                                     : stencil_scale_choose(bound);
    for (int array = 0; array < model->array_count; array++)
        STENCIL_TRY(rescale(solver, array, exponent));
    solver->exponent = exponent;
    return STENCIL_OK;
}
