/* What goes to the device before a batch of steps and comes back after it: signals, wavelets and traces. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "engine/solver.h"
#include "kernel_files.h"

enum {
    /* A batch's vectors should stay in cache, but hold a whole pass of the wavefront unless that would be excessive. */
    WANTED_BYTES = 4 << 20,
    MOST_BYTES = 256 << 20,
    /* Queued launches hold memory too. */
    MOST_PASSES = 256,
    STEPS_PER_ITEM = 8 /* As in kernels/ops/sparse.cl. */
};

static stencil_status append(stencil_positions *all, stencil_positions more, int64_t *capacity) {
    if (more.count == 0)
        return STENCIL_OK;
    if (!all->at || all->count + more.count > *capacity) {
        *capacity = 2 * all->count + more.count;
        void *grown = stencil_host_resize(all->at, *capacity, sizeof *all->at, "the positions");
        if (!grown)
            return STENCIL_NO_MEMORY;
        all->at = grown;
    }
    memcpy(all->at + all->count, more.at, (size_t)more.count * sizeof *more.at);
    all->count += more.count;
    return STENCIL_OK;
}

static stencil_status make_taps(stencil_solver *solver, bool sources, stencil_taps *taps) {
    stencil_positions all = {0};
    int64_t capacity = 0;
    stencil_status status = STENCIL_OK;
    for (const stencil_sources *s = solver->points.sources; sources && s && status == STENCIL_OK; s = s->next)
        status = append(&all, s->positions, &capacity);
    for (const stencil_receivers *r = solver->points.receivers; !sources && r && status == STENCIL_OK; r = r->next)
        status = append(&all, r->positions, &capacity);
    stencil_taps_release(taps);
    if (status == STENCIL_OK)
        status = stencil_taps_make(&solver->model, solver->plan.halo, all, sources, taps);
    free(all.at);
    return status;
}

static stencil_status make_vector(const stencil_solver *solver, int64_t length, stencil_memory **memory) {
    stencil_memory_release(*memory);
    *memory = NULL;
    size_t bytes = (size_t)(length * solver->points.batch) * stencil_dtype_bytes(solver->dtype);
    return stencil_memory_create(solver->grid->context, bytes, NULL, "a batch of samples", memory);
}

static stencil_status make_vectors(stencil_solver *solver) {
    stencil_points *points = &solver->points;
    stencil_taps *both[] = {&points->source_taps, &points->receiver_taps};
    int64_t signals = stencil_model_signal_count(&solver->model);
    int64_t values = 1 + signals + both[0]->rows + both[0]->columns + both[1]->rows + both[1]->columns;
    int64_t step_bytes = values * (int64_t)stencil_dtype_bytes(solver->dtype);
    int64_t pass = stencil_clamp(MOST_BYTES / step_bytes, 1, solver->plan.steps);
    points->batch = pass * stencil_clamp(WANTED_BYTES / step_bytes / pass, 1, MOST_PASSES);
    STENCIL_TRY(make_vector(solver, signals, &points->signals));
    for (int i = 0; i < 2; i++) {
        STENCIL_TRY(make_vector(solver, both[i]->columns, &both[i]->in));
        STENCIL_TRY(make_vector(solver, both[i]->rows, &both[i]->out));
    }
    return STENCIL_OK;
}

/* Only Robin's factor, which weights fold back with, depends on a boundary's values. */
static uint64_t folding_version(const stencil_field *field) {
    for (int i = 0; i < 6; i++)
        if (field->faces[i / 2][i % 2].kind == STENCIL_ROBIN)
            return field->faces_version;
    return 0;
}

stencil_status stencil_batch_prepare(stencil_solver *solver) {
    stencil_points *points = &solver->points;
    uint64_t version = solver->model.interpolation == STENCIL_SINC ? folding_version(solver->model.arrays[0].field) : 0;
    if (points->current && points->faces_version == version)
        return STENCIL_OK;
    points->current = false;
    STENCIL_TRY(make_taps(solver, true, &points->source_taps));
    STENCIL_TRY(make_taps(solver, false, &points->receiver_taps));
    STENCIL_TRY(make_vectors(solver));
    if (!points->multiply && (points->sources || points->receivers))
        STENCIL_TRY(stencil_kernel_create_op(solver->grid->context, solver->dtype,
                                             (const stencil_file *[]){&stencil_file_sparse, NULL}, "stencil_multiply",
                                             &points->multiply));
    points->current = true;
    points->faces_version = version;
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

/* Lends the host a vector for each of `steps`, as a view of shape (length, steps). */
static stencil_status open_vectors(const stencil_solver *solver, stencil_memory *memory, int64_t length, int64_t steps,
                                   stencil_access access, stencil_window *window) {
    stencil_store store = {memory, {.pitch = {1, 0, length}}, solver->dtype};
    return stencil_window_open(&store, 2, (stencil_cells){.end = {length, 1, steps}}, access, window);
}

/* Fills one line of `vectors` with a series from sample `first` on. */
static void store_series(const stencil_view *vectors, int64_t line, const stencil_signal *series, int64_t first) {
    for (int64_t step = 0; step < vectors->shape[2]; step++) {
        double value = series->values ? 0 : 1;
        if (series->values && (series->count < 0 || first + step < series->count))
            value = series->values[series->count < 0 ? 0 : first + step];
        stencil_view_store(vectors, (int64_t[]){line, 0, step}, 1, &value);
    }
}

stencil_status stencil_batch_feed(stencil_solver *solver, int64_t steps) {
    stencil_points *points = &solver->points;
    stencil_window window;
    int signals = stencil_model_signal_count(&solver->model);
    if (signals > 0) {
        STENCIL_TRY(open_vectors(solver, points->signals, signals, steps, STENCIL_REPLACE, &window));
        for (int s = 0; s < signals; s++)
            store_series(&window.view, s, &solver->signals[s], solver->steps);
        STENCIL_TRY(stencil_window_close(&window, STENCIL_OK));
    }
    if (points->source_taps.rows == 0)
        return STENCIL_OK;
    STENCIL_TRY(
        open_vectors(solver, points->source_taps.in, points->source_taps.columns, steps, STENCIL_REPLACE, &window));
    int64_t line = 0;
    for (const stencil_sources *sources = points->sources; sources; sources = sources->next)
        for (int64_t s = 0; s < sources->positions.count; s++) {
            stencil_signal wavelet = {sources->wavelets + s * sources->samples, sources->samples};
            store_series(&window.view, line++, &wavelet, solver->steps - sources->first_step);
        }
    STENCIL_TRY(stencil_window_close(&window, STENCIL_OK));
    return multiply(points->multiply, &points->source_taps, steps);
}

stencil_status stencil_batch_collect(stencil_solver *solver, int64_t steps) {
    stencil_points *points = &solver->points;
    const stencil_taps *taps = &points->receiver_taps;
    size_t element = stencil_dtype_bytes(solver->dtype);
    stencil_window window = {0};
    if (taps->rows > 0) {
        STENCIL_TRY(multiply(points->multiply, taps, steps));
        STENCIL_TRY(open_vectors(solver, taps->out, taps->rows, steps, STENCIL_READ, &window));
    }
    size_t offset = 0;
    for (stencil_receivers *receivers = points->receivers; receivers; receivers = receivers->next) {
        size_t bytes = (size_t)receivers->positions.count * element;
        for (int64_t step = 0; step < steps && bytes && window.view.data; step++)
            memcpy(receivers->traces + (size_t)(receivers->samples + step) * bytes,
                   window.view.data + step * window.view.stride[2] + offset, bytes);
        receivers->samples += steps;
        offset += bytes;
    }
    return stencil_window_close(&window, STENCIL_OK);
}

void stencil_points_release(stencil_points *points) {
    while (points->receivers) {
        stencil_receivers *receivers = points->receivers;
        points->receivers = receivers->next;
        stencil_receivers_release(receivers);
    }
    stencil_taps_release(&points->source_taps);
    stencil_taps_release(&points->receiver_taps);
    stencil_memory_release(points->signals);
    stencil_kernel_release(points->multiply);
}
