/* The scales of a float16 solver's arrays. Changing one changes bits, so all that decides them is the same on every
 * schedule and storage, and however calls divide the steps. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "field/cells.h"
#include "solver/solver.h"

enum { REVIEW_STEPS = 128 };

int64_t stencil_solver_steps_to_review(const stencil_solver *solver, int64_t step) {
    /* Nothing is known of how the user's own fields grow, so those are also reviewed after 1, 2, 4... steps. */
    int64_t next = solver->model.code ? 1 : REVIEW_STEPS;
    while (next <= step && next < REVIEW_STEPS)
        next *= 2;
    return next - step % next;
}

int stencil_solver_exponent(const stencil_solver *solver, int array) {
    const stencil_array_spec *spec = &solver->model.arrays[array];
    return spec->role == STENCIL_COEFFICIENT ? spec->field->store.exponent : solver->scales[spec->owner].exponent;
}

/* The levels of a written array that are in float16 and that a later step reads. */
static int live_levels(const stencil_array_spec *array) {
    return array->dtype == STENCIL_F16 && array->role != STENCIL_COEFFICIENT ? 1 + array->usage.remembered : 0;
}

/* Raises `bound` to the level's largest magnitude. */
static stencil_status measure(const stencil_solver *solver, int array, int level, double *bound) {
    stencil_store store = stencil_arrays_level(&solver->arrays, array, level);
    double largest = 0;
    STENCIL_TRY(stencil_field_magnitude(solver->model.arrays[0].field, &store, &largest));
    if (!(largest <= FLT_MAX))
        return stencil_fail(STENCIL_OVERFLOW,
                            "the float16 field %s overflowed by step %" PRId64
                            ", having grown over 250-fold within %d steps "
                            "or past the range of float32: use float32, or other units",
                            solver->model.arrays[solver->model.arrays[array].owner].name, solver->steps, REVIEW_STEPS);
    *bound = fmax(*bound, largest);
    return STENCIL_OK;
}

stencil_status stencil_solver_check_range(const stencil_solver *solver) {
    double bound = 0;
    for (int array = 0; array < solver->model.array_count; array++)
        if (stencil_array_is_callers(&solver->model.arrays[array]) && live_levels(&solver->model.arrays[array]))
            STENCIL_TRY(measure(solver, array, STENCIL_NOW, &bound));
    return STENCIL_OK;
}

/* The most that sources and forcing can add to one cell of a field, up to the next multiple of REVIEW_STEPS. */
static double coming_input(const stencil_solver *solver, int array) {
    double total = 0;
    for (int64_t left = REVIEW_STEPS - solver->steps % REVIEW_STEPS; left-- > 0;) {
        int64_t step = solver->steps + left;
        double loudest = 0;
        for (const stencil_sources *sources = solver->points.sources; sources; sources = sources->next)
            for (int64_t s = 0; sources->array == array && s < sources->positions.count &&
                                step - sources->first_step < sources->samples;
                 s++)
                loudest = fmax(loudest, fabs(sources->wavelets[s * sources->samples + step - sources->first_step]));
        total += loudest * solver->points.source_taps.heaviest +
                 solver->points.forcing * fabs(stencil_series_at(&solver->series[0], step));
    }
    return total;
}

static stencil_status rescale(stencil_solver *solver, int array, int exponent) {
    const stencil_array_spec *spec = &solver->model.arrays[array];
    stencil_array_state *state = &solver->arrays.of[array];
    for (int level = 0; level < live_levels(spec); level++) {
        stencil_store store = stencil_arrays_level(&solver->arrays, array, level);
        /* The walls' values are in stored units. */
        if (exponent != store.exponent || exponent != solver->scales[spec->owner].exponent)
            state->walled = false;
        STENCIL_TRY(stencil_store_rescale(&store, exponent));
        *(spec->field && level == STENCIL_NOW ? &spec->field->store.exponent : &state->exponents[level]) = exponent;
    }
    return STENCIL_OK;
}

static bool has_scale(const stencil_model *model, int array) {
    return model->arrays[array].owner == array && live_levels(&model->arrays[array]);
}

/* Measures the arrays that share the scale of field `owner`, and finds what they must hold until the next review. */
static stencil_status find_bound(const stencil_solver *solver, int owner, bool regular, stencil_scale *scale) {
    const stencil_model *model = &solver->model;
    const stencil_scale *last = &solver->scales[owner];
    double magnitude = 0;
    double bound = coming_input(solver, owner);
    for (int array = 0; array < model->array_count; array++) {
        bool owned = model->arrays[array].owner == owner && !model->arrays[array].transient;
        for (int level = 0; owned && level < live_levels(&model->arrays[array]); level++)
            STENCIL_TRY(measure(solver, array, level, &magnitude));
        if (owned && stencil_array_is_written_field(&model->arrays[array]))
            bound = fmax(bound, stencil_walls_magnitude(model->arrays[array].field,
                                                        1 + REVIEW_STEPS - solver->steps % REVIEW_STEPS));
    }
    /* A field that another one drives may be on its way up from zero. It keeps room to go on growing as it has. */
    if (model->code && solver->steps > 0 && magnitude > last->magnitude)
        bound = fmax(bound, fmin(magnitude * pow(magnitude / last->magnitude, 2), last->bound));
    *scale = (stencil_scale){last->exponent, fmax(bound, magnitude), regular ? magnitude : last->magnitude};
    return STENCIL_OK;
}

stencil_status stencil_solver_review_scale(stencil_solver *solver) {
    const stencil_model *model = &solver->model;
    stencil_scale scales[STENCIL_MAX_ARRAYS] = {0};
    double largest = 0;
    bool regular = solver->steps == 0 || stencil_solver_steps_to_review(solver, solver->steps - 1) == 1;
    if (solver->model.limit)
        solver->scales[0].exponent = model->arrays[0].field->store.exponent;
    if (!stencil_solver_is_half(solver) || model->limit || (!regular && !solver->rewritten && !solver->disturbed))
        return STENCIL_OK;
    for (int array = 0; array < model->array_count; array++)
        if (has_scale(model, array)) {
            STENCIL_TRY(find_bound(solver, array, regular, &scales[array]));
            largest = fmax(largest, scales[array].bound);
        }
    for (stencil_scale *scale = scales; scale < scales + model->array_count; scale++) {
        scale->bound = scale->bound > 0 ? scale->bound : largest;
        /* A run must not depend on the one before a reset. */
        if (solver->steps == 0 || !stencil_scale_suits(scale->bound, scale->exponent))
            scale->exponent = stencil_scale_choose(scale->bound);
    }
    for (int array = 0; array < model->array_count; array++)
        STENCIL_TRY(rescale(solver, array, scales[model->arrays[array].owner].exponent));
    memcpy(solver->scales, scales, sizeof scales);
    return STENCIL_OK;
}
