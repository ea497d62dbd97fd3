#include "tune/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"

/* A prime, so that whole and short passes both occur. */
enum { CHECKED_STEPS = 11, MOST_TIMED_PASSES = 1024 };
static const double timed_seconds = 0.03;

/* The user's own values may all be zero, which would check nothing. Rows are shifted copies of one list of noise. */
static stencil_status fill(stencil_field *field, float amplitude, uint64_t seed) {
    const stencil_grid *grid = field->grid;
    int64_t shape[3];
    int64_t strides[3];
    int64_t count = 0;
    for (int outer = 0; outer < grid->ndim; outer++) {
        shape[outer] = grid->shape[stencil_axis_inner(grid->ndim, outer)];
        strides[outer] = (grid->ndim - outer) * (int64_t)sizeof(float);
        count += (grid->ndim - outer) * shape[outer];
    }
    float *noise = stencil_host_allocate(count, sizeof *noise, "the tuner's values");
    if (!noise)
        return STENCIL_NO_MEMORY;
    for (int64_t i = 0; i < count; i++) {
        seed = stencil_hash_word(seed, (uint64_t)i);
        noise[i] = amplitude * ((float)(seed % 2039) / 1019 - 1);
    }
    stencil_status status = stencil_field_write(
        field, NULL,
        STENCIL_ARRAY(.data = noise, .dtype = STENCIL_F32, .ndim = grid->ndim, .shape = shape, .strides = strides));
    free(noise);
    return status;
}

static stencil_status digest_field(const stencil_field *field, uint64_t *digest) {
    stencil_window window;
    STENCIL_TRY(stencil_window_open(&field->store, 3, stencil_store_domain(&field->store), STENCIL_READ, &window));
    const stencil_view *view = &window.view;
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(view, at, n));) {
        double values[STENCIL_PIECE];
        int64_t words[STENCIL_PIECE];
        stencil_view_load(view, at, n, values);
        /* Which NaN an operation gives is the compiler's choice. */
        for (int64_t i = 0; i < n; i++)
            values[i] = isnan(values[i]) ? NAN : values[i];
        memcpy(words, values, (size_t)n * sizeof *words);
        *digest = stencil_hash_words(*digest, words, (size_t)n);
    }
    return stencil_window_close(&window, STENCIL_OK);
}

stencil_status stencil_trial_begin(const stencil_solver *solver, const stencil_request *request, stencil_trial *trial) {
    *trial = (stencil_trial){.digest = STENCIL_HASH_START};
    STENCIL_TRY(stencil_solver_make_scratch(solver, request, &trial->solver));
    STENCIL_TRY(stencil_receivers_copy(&trial->solver->points, &solver->points, &trial->receivers));
    const stencil_model *model = &trial->solver->model;
    for (int array = 0; array < model->array_count; array++) {
        stencil_field *field = model->arrays[array].field;
        /* A field that is only read, or has integers, keeps its values, on which the steps may depend to stay stable.
         */
        if (stencil_array_holds_state(&model->arrays[array]))
            STENCIL_TRY(
                stencil_model_steps(model, array) && !stencil_dtype_is_integer(field->store.dtype)
                    ? fill(field, model->limit ? (float)model->limit / 256 : 1, STENCIL_HASH_START + (uint64_t)array)
                    : stencil_field_write(field, NULL, STENCIL_ARRAY(.field = field->original)));
    }
    STENCIL_TRY(stencil_solver_step(trial->solver, CHECKED_STEPS));
    for (int array = 0; array < model->array_count; array++)
        if (stencil_array_holds_state(&model->arrays[array]))
            STENCIL_TRY(digest_field(model->arrays[array].field, &trial->digest));
    return STENCIL_OK;
}

void stencil_trial_end(stencil_trial *trial) {
    stencil_receivers_release(trial->receivers);
    stencil_solver_release(trial->solver);
    *trial = (stencil_trial){0};
}

stencil_status stencil_trial_time(stencil_trial *trial, double *seconds) {
    stencil_solver *solver = trial->solver;
    double passes = ceil(timed_seconds / (solver->pace.seconds_per_step * (double)solver->plan.steps));
    int64_t steps = solver->plan.steps * (int64_t)fmin(passes, MOST_TIMED_PASSES);
    stencil_receivers_forget(trial->receivers);
    double began = stencil_host_seconds();
    STENCIL_TRY(stencil_solver_step(solver, steps));
    *seconds = solver->pace.seconds_per_step = (stencil_host_seconds() - began) / (double)steps;
    return STENCIL_OK;
}
