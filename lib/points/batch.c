/* What goes to the device before a batch of steps and comes back after it: series, wavelets and traces. */
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "kernel_files.h"
#include "solver/solver.h"

enum {
    /* A batch's vectors should stay in cache, but hold a whole pass of the wavefront unless that would be excessive. */
    WANTED_BYTES = 4 << 20,
    MOST_BYTES = 256 << 20,
    /* Queued launches hold memory too. */
    MOST_PASSES = 256,
    STEPS_PER_ITEM = 8 /* As in kernels/ops/sparse.cl. */
};

static stencil_status make_taps(stencil_solver *solver, bool sources, const stencil_view *gain, stencil_taps *taps) {
    stencil_positions all = {0};
    int64_t capacity = 0;
    stencil_status status = STENCIL_OK;
    for (const stencil_sources *s = solver->points.sources; sources && s && status == STENCIL_OK; s = s->next)
        status = stencil_positions_append(&all, s->positions, &capacity);
    for (const stencil_receivers *r = solver->points.receivers; !sources && r && status == STENCIL_OK; r = r->next)
        status = stencil_positions_append(&all, r->positions, &capacity);
    stencil_taps_release(taps);
    if (status == STENCIL_OK)
        status = stencil_taps_make(&solver->model, solver->plan.halo, all, sources, gain, taps);
    free(all.at);
    return status;
}

static stencil_status make_vector(const stencil_solver *solver, int64_t length, stencil_memory **memory) {
    stencil_memory_release(*memory);
    *memory = NULL;
    size_t bytes = (size_t)(length * solver->points.batch) * stencil_dtype_bytes(solver->dtype);
    return stencil_memory_create(solver->grid->context, bytes, NULL, "a batch of samples", memory);
}

/* A step of fourth order takes a wavelet with a twelfth of its second difference. The ends count as level, which keeps
 * its sum, so a wavelet may also be given a piece at a time. */
static double correct(const stencil_series *wavelet, int64_t step) {
    int64_t n = step - wavelet->first_step;
    if (n >= wavelet->count)
        return 0;
    const double *at = wavelet->values + n;
    return *at + ((n > 0 ? at[-1] - *at : 0) + (n + 1 < wavelet->count ? at[1] - *at : 0)) / 12;
}

/* Fills one line of `vectors` with a series from step `first` on. */
static void store_series(const stencil_view *vectors, int64_t line, const stencil_series *series, int64_t first,
                         bool corrected) {
    double values[STENCIL_PIECE];
    for (int64_t step = 0; step < vectors->shape[2]; step += STENCIL_PIECE) {
        int64_t count = stencil_min(STENCIL_PIECE, vectors->shape[2] - step);
        for (int64_t n = 0; n < count; n++)
            values[n] = corrected ? correct(series, first + step + n) : stencil_series_at(series, first + step + n);
        stencil_view_store(vectors, (int64_t[]){line, 0, step}, count, values);
    }
}

/* Enqueues the sending of a vector for each of the next `steps`. It has an element for each series, or else
 * for each source. */
static stencil_status send_vectors(const stencil_solver *solver, bool sources, int64_t steps) {
    const stencil_points *points = &solver->points;
    int64_t length = sources ? points->source_taps.columns : stencil_model_series_count(&solver->model);
    if (length == 0)
        return STENCIL_OK;
    size_t element = stencil_dtype_bytes(solver->dtype);
    stencil_view vectors = {.data = stencil_host_allocate(length * steps, element, "a batch of samples"),
                            .dtype = solver->dtype,
                            .shape = {length, 1, steps},
                            .stride = {(int64_t)element, 0, length * (int64_t)element}};
    if (!vectors.data)
        return STENCIL_NO_MEMORY;
    int64_t line = 0;
    for (; !sources && line < length; line++)
        store_series(&vectors, line, &solver->series[line], solver->steps, false);
    for (const stencil_sources *group = points->sources; sources && group; group = group->next)
        for (int64_t s = 0; s < group->positions.count; s++) {
            stencil_series wavelet = {group->wavelets + s * group->samples, group->samples,
                                      .first_step = group->first_step};
            store_series(&vectors, line++, &wavelet, solver->steps, solver->model.time_order == 4);
        }
    return stencil_memory_send(sources ? points->source_taps.in : points->series, vectors.data,
                               (size_t)(length * steps) * element);
}

/* Signals that the caller has left at 1 are not sent again, which would double the time of a short batch. */
static stencil_status send_series(stencil_solver *solver, int64_t steps) {
    bool ones = true;
    for (int s = 0; s < STENCIL_MAX_SERIES; s++)
        ones &= !solver->series[s].values && solver->series[s].slope == 0;
    if (ones && steps <= solver->points.ones)
        return STENCIL_OK;
    solver->points.ones = 0;
    STENCIL_TRY(send_vectors(solver, false, steps));
    solver->points.ones = ones ? steps : 0;
    return STENCIL_OK;
}

static stencil_status make_vectors(stencil_solver *solver) {
    stencil_points *points = &solver->points;
    stencil_taps *both[] = {&points->source_taps, &points->receiver_taps};
    int64_t series = stencil_model_series_count(&solver->model);
    int64_t values = 1 + series + both[0]->rows + both[0]->columns + both[1]->rows + both[1]->columns;
    int64_t step_bytes = values * (int64_t)stencil_dtype_bytes(solver->dtype);
    int64_t pass = stencil_clamp(MOST_BYTES / step_bytes, 1, solver->plan.steps);
    points->batch = pass * stencil_clamp(WANTED_BYTES / step_bytes / pass, 1, MOST_PASSES);
    points->ones = 0;
    STENCIL_TRY(make_vector(solver, series, &points->series));
    for (int i = 0; i < 2; i++) {
        STENCIL_TRY(make_vector(solver, both[i]->columns, &both[i]->in));
        STENCIL_TRY(make_vector(solver, both[i]->rows, &both[i]->out));
    }
    return STENCIL_OK;
}

/* Weights fold back through a side by its factor, which is Robin's to change, and receivers read its values. */
static uint64_t folding_version(const stencil_solver *solver) {
    const stencil_model *model = &solver->model;
    uint64_t version = 0;
    for (const stencil_array_spec *array = model->arrays; array < model->arrays + model->array_count; array++)
        for (int i = 0; i < 6 && array->field; i++) {
            bool robin = array->field->sides[i / 2][i % 2].kind == STENCIL_ROBIN;
            if (solver->points.receiver_taps.crossing || (robin && solver->points.source_taps.crossing))
                version += array->field->faces_version;
        }
    return version;
}

static stencil_status weigh(stencil_solver *solver, const stencil_view *gain) {
    STENCIL_TRY(make_taps(solver, true, gain, &solver->points.source_taps));
    STENCIL_TRY(make_taps(solver, false, gain, &solver->points.receiver_taps));
    return stencil_solver_measure_forcing(solver, gain, &solver->points.forcing);
}

stencil_status stencil_batch_prepare(stencil_solver *solver) {
    stencil_points *points = &solver->points;
    if (points->current && points->faces_version == folding_version(solver))
        return STENCIL_OK;
    points->current = false;
    stencil_window gain;
    STENCIL_TRY(stencil_solver_open_gain(solver, &gain));
    STENCIL_TRY(stencil_window_close(&gain, weigh(solver, &gain.view)));
    double bounds[] = {points->source_taps.heaviest, points->forcing};
    STENCIL_TRY(stencil_team_maximum(solver->grid->team, bounds, 2));
    points->source_taps.heaviest = bounds[0];
    points->forcing = bounds[1];
    STENCIL_TRY(make_vectors(solver));
    if (!points->multiply && (points->sources || points->receivers))
        STENCIL_TRY(stencil_kernel_create_op(solver->grid->context, solver->dtype,
                                             (const stencil_file *[]){&stencil_file_sparse, NULL}, "stencil_multiply",
                                             &points->multiply));
    points->current = true;
    points->faces_version = folding_version(solver);
    return STENCIL_OK;
}

static stencil_status multiply(stencil_kernel *kernel, const stencil_taps *taps, int64_t steps) {
    stencil_kernel_pass_memory(kernel, taps->first);
    stencil_kernel_pass_memory(kernel, taps->column);
    stencil_kernel_pass_memory(kernel, taps->weight);
    stencil_kernel_pass_long(kernel, taps->rows);
    stencil_kernel_pass_long(kernel, taps->columns);
    stencil_kernel_pass_long(kernel, steps);
    stencil_kernel_pass_memory(kernel, taps->in);
    stencil_kernel_pass_memory(kernel, taps->out);
    return stencil_kernel_launch_list(kernel, taps->rows * stencil_divide_up(steps, STEPS_PER_ITEM));
}

stencil_status stencil_batch_feed(stencil_solver *solver, int64_t steps) {
    stencil_points *points = &solver->points;
    STENCIL_TRY(send_series(solver, steps));
    if (points->source_taps.rows == 0)
        return STENCIL_OK;
    STENCIL_TRY(send_vectors(solver, true, steps));
    return multiply(points->multiply, &points->source_taps, steps);
}

stencil_status stencil_batch_collect(stencil_solver *solver, int64_t steps) {
    stencil_points *points = &solver->points;
    const stencil_taps *taps = &points->receiver_taps;
    size_t element = stencil_dtype_bytes(solver->dtype);
    if (taps->rows > 0)
        STENCIL_TRY(multiply(points->multiply, taps, steps));
    size_t offset = 0;
    for (stencil_receivers *receivers = points->receivers; receivers; receivers = receivers->next) {
        size_t bytes = (size_t)receivers->positions.count * element;
        stencil_chunk *chunk = receivers->chunk;
        if (bytes) {
            STENCIL_TRY(stencil_memory_fetch(taps->out, offset, bytes, (size_t)taps->rows * element, (size_t)steps,
                                             chunk->rows + (size_t)chunk->samples * bytes));
            chunk->samples += steps;
        }
        receivers->samples += steps;
        offset += bytes;
    }
    return STENCIL_OK;
}

void stencil_points_release(stencil_points *points) {
    while (points->receivers) {
        stencil_receivers *receivers = points->receivers;
        points->receivers = receivers->next;
        stencil_receivers_release(receivers);
    }
    stencil_taps_release(&points->source_taps);
    stencil_taps_release(&points->receiver_taps);
    stencil_memory_release(points->series);
    stencil_kernel_release(points->multiply);
}
