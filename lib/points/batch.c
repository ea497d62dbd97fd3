/* What goes to the device before a batch of steps and comes back after it: series, wavelets and traces. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "kernel_files.h"
#include "points/points.h"

enum {
    /* A batch's vectors should stay in cache, but hold a whole pass of the wavefront unless that would be excessive. */
    WANTED_BYTES = 4 << 20,
    MOST_BYTES = 256 << 20,
    /* Queued launches hold memory too. */
    MOST_PASSES = 256,
    STEPS_PER_ITEM = 8 /* As in kernels/ops/sparse.cl. */
};

static stencil_status make_taps(stencil_points *points, bool sources, const stencil_view *gain, stencil_taps *taps) {
    const stencil_hooks *hooks = &points->arrays->model->hooks;
    stencil_positions all = {0};
    int64_t capacity = 0;
    stencil_status status = STENCIL_OK;
    for (const stencil_sources *s = points->sources; sources && s && status == STENCIL_OK; s = s->next)
        status = stencil_positions_append(&all, s->positions, &capacity);
    for (const stencil_receivers *r = points->receivers; !sources && r && status == STENCIL_OK; r = r->next)
        status = hooks->expand_receivers ? hooks->expand_receivers(points->solver, &r->positions, &all, &capacity)
                                         : stencil_positions_append(&all, r->positions, &capacity);
    stencil_taps_release(taps);
    if (status == STENCIL_OK)
        status = stencil_taps_make(points->arrays->model, points->arrays->plan->halo, all, sources, gain, taps);
    free(all.at);
    return status;
}

static stencil_status make_vector(const stencil_points *points, int64_t length, stencil_memory **memory) {
    stencil_memory_release(*memory);
    *memory = NULL;
    size_t bytes = (size_t)(length * points->batch) * stencil_dtype_bytes(stencil_model_real(points->arrays->model));
    return stencil_memory_create(points->arrays->model->grid->context, bytes, NULL, "a batch of samples", memory);
}

/* Enqueues the sending of a sample of each source for each of the `steps` from `first` on. */
static stencil_status send_wavelets(const stencil_points *points, int64_t first, int64_t steps) {
    const stencil_model *model = points->arrays->model;
    int64_t length = points->source_taps.columns;
    int64_t element = (int64_t)stencil_dtype_bytes(stencil_model_real(model));
    stencil_view vectors = {.data = stencil_host_allocate(length * steps, (size_t)element, "a batch of samples"),
                            .dtype = stencil_model_real(model),
                            .shape = {length, 1, steps},
                            .stride = {element, 0, length * element}};
    if (!vectors.data)
        return STENCIL_NO_MEMORY;
    const stencil_sources *group = points->sources;
    double values[STENCIL_PIECE];
    for (int64_t at[3] = {0}, n = 0, before = 0; (n = stencil_view_next(&vectors, at, n));) {
        for (; at[0] - before >= group->positions.count; group = group->next)
            before += group->positions.count;
        for (int64_t i = 0; i < n; i++)
            values[i] = stencil_sources_take(model, group, at[0] - before, first + at[2] + i);
        stencil_view_store(&vectors, at, n, values);
    }
    return stencil_memory_send(points->source_taps.in, vectors.data, (size_t)(length * steps * element));
}

static stencil_status send_rows(const stencil_points *points, const stencil_series *series, double dt, int64_t first,
                                int64_t steps) {
    const stencil_model *model = points->arrays->model;
    int64_t length = stencil_model_row_length(model);
    size_t element = stencil_dtype_bytes(stencil_model_real(model));
    double *row = stencil_host_allocate(length, sizeof *row, "a batch of samples");
    void *rows = row ? stencil_host_allocate(length * steps, element, "a batch of samples") : NULL;
    stencil_view view = stencil_view_dense(rows, stencil_model_real(model), 2, (int64_t[]){steps, 1, length});
    for (int64_t step = 0; rows && step < steps; step++) {
        stencil_model_fill_row(model, series, dt, first, step, row);
        stencil_view_store(&view, (int64_t[]){step, 0, 0}, length, row);
    }
    free(row);
    return rows ? stencil_memory_send(points->series, rows, (size_t)(length * steps) * element) : STENCIL_NO_MEMORY;
}

/* Series that the caller has left at 1 are not sent again, which would double the time of a short batch. */
static stencil_status send_series(stencil_points *points, const stencil_series *series, double dt, int64_t first,
                                  int64_t steps) {
    const stencil_model *model = points->arrays->model;
    int length = stencil_model_row_length(model);
    bool ones = length == stencil_model_series_count(model);
    for (int s = 0; s < STENCIL_MAX_SERIES; s++)
        ones &= !series[s].values && series[s].slope == 0;
    if (length == 0 || (ones && steps <= points->ones))
        return STENCIL_OK;
    points->ones = 0;
    STENCIL_TRY(send_rows(points, series, dt, first, steps));
    points->ones = ones ? steps : 0;
    return STENCIL_OK;
}

static stencil_status make_vectors(stencil_points *points) {
    stencil_taps *both[] = {&points->source_taps, &points->receiver_taps};
    int64_t series = stencil_model_row_length(points->arrays->model);
    int64_t values = 1 + series + both[0]->rows + both[0]->columns + both[1]->rows + both[1]->columns;
    int64_t step_bytes = values * (int64_t)stencil_dtype_bytes(stencil_model_real(points->arrays->model));
    int64_t pass = stencil_clamp(MOST_BYTES / step_bytes, 1, points->arrays->plan->steps);
    points->batch = pass * stencil_clamp(WANTED_BYTES / step_bytes / pass, 1, MOST_PASSES);
    points->ones = 0;
    STENCIL_TRY(make_vector(points, series, &points->series));
    for (int i = 0; i < 2; i++) {
        STENCIL_TRY(make_vector(points, both[i]->columns, &both[i]->in));
        STENCIL_TRY(make_vector(points, both[i]->rows, &both[i]->out));
    }
    return STENCIL_OK;
}

/* Weights fold back through a side by its factor, which is Robin's to change, and receivers read its values. */
static uint64_t folding_version(const stencil_points *points) {
    const stencil_model *model = points->arrays->model;
    uint64_t version = 0;
    for (const stencil_array_spec *array = model->arrays; array < model->arrays + model->array_count; array++)
        for (int i = 0; i < 6 && array->field; i++) {
            bool robin = array->field->sides[i / 2][i % 2].kind == STENCIL_ROBIN;
            if (points->receiver_taps.crossing || (robin && points->source_taps.crossing))
                version += array->field->faces_version;
        }
    return version;
}

/* The model's gain over the domain, or 1 if there is no scale that needs it. */
static stencil_status open_gain(const stencil_points *points, stencil_window *gain) {
    stencil_store store = stencil_arrays_level(points->arrays, points->arrays->model->gain, STENCIL_NOW);
    *gain = (stencil_window){.view.number = 1};
    if (points->arrays->model->dtype != STENCIL_F16 || !points->arrays->model->gain)
        return STENCIL_OK;
    return stencil_window_open(&store, 3, points->arrays->model->regions[0].box, STENCIL_READ, gain);
}

/* The largest product of a cell's gain and forcing. */
static stencil_status measure_forcing(const stencil_points *points, const stencil_view *gain, double *largest) {
    const stencil_model *model = points->arrays->model;
    stencil_store store = stencil_arrays_level(points->arrays, model->forcing, STENCIL_NOW);
    stencil_window forcing;
    *largest = 0;
    if (points->arrays->model->dtype != STENCIL_F16 || !model->forcing || model->arrays[model->forcing].absent)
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

static stencil_status weigh(stencil_points *points, const stencil_view *gain) {
    STENCIL_TRY(make_taps(points, true, gain, &points->source_taps));
    STENCIL_TRY(make_taps(points, false, gain, &points->receiver_taps));
    return measure_forcing(points, gain, &points->forcing);
}

static stencil_status need_multiply(stencil_points *points) {
    const stencil_model *model = points->arrays->model;
    return points->multiply ? STENCIL_OK
                            : stencil_kernel_create_op(model->grid->context, stencil_model_real(model),
                                                       (const stencil_file *[]){&stencil_file_sparse, NULL},
                                                       "stencil_multiply", &points->multiply);
}

stencil_status stencil_batch_prepare(stencil_points *points) {
    if (points->current && points->faces_version == folding_version(points))
        return STENCIL_OK;
    points->current = false;
    stencil_window gain;
    STENCIL_TRY(open_gain(points, &gain));
    STENCIL_TRY(stencil_window_close(&gain, weigh(points, &gain.view)));
    double bounds[] = {points->source_taps.heaviest, points->forcing};
    STENCIL_TRY(stencil_team_maximum(points->arrays->model->grid->team, bounds, 2));
    points->source_taps.heaviest = bounds[0];
    points->forcing = bounds[1];
    STENCIL_TRY(make_vectors(points));
    STENCIL_TRY(points->sources || points->receivers ? need_multiply(points) : STENCIL_OK);
    points->current = true;
    points->faces_version = folding_version(points);
    return STENCIL_OK;
}

static stencil_status multiply(const stencil_points *points, const stencil_taps *taps, int64_t steps) {
    stencil_kernel *kernel = points->multiply;
    stencil_kernel_pass_memory(kernel, taps->first);
    stencil_kernel_pass_memory(kernel, taps->column);
    stencil_kernel_pass_memory(kernel, taps->weight);
    stencil_kernel_pass_long(kernel, taps->rows);
    stencil_kernel_pass_long(kernel, taps->columns);
    stencil_kernel_pass_long(kernel, steps);
    stencil_kernel_pass_memory(kernel, taps->in);
    stencil_kernel_pass_memory(kernel, taps->out);
    stencil_kernel_pass_long(kernel, taps->drives);
    stencil_kernel_pass_memory(kernel, points->series);
    stencil_kernel_pass_long(kernel, taps->drives ? stencil_model_drive_column(points->arrays->model, 0, 0) : 0);
    return stencil_kernel_launch_list(kernel, taps->rows * stencil_divide_up(steps, STEPS_PER_ITEM));
}

stencil_status stencil_batch_rehearse(stencil_points *points) {
    STENCIL_TRY(need_multiply(points));
    return multiply(points, &(stencil_taps){.rows = 1}, 0);
}

stencil_status stencil_batch_feed(stencil_points *points, const stencil_series *series, double dt, int64_t first,
                                  int64_t steps) {
    STENCIL_TRY(send_series(points, series, dt, first, steps));
    if (points->source_taps.rows == 0)
        return STENCIL_OK;
    STENCIL_TRY(send_wavelets(points, first, steps));
    return multiply(points, &points->source_taps, steps);
}

stencil_status stencil_batch_collect(stencil_points *points, int64_t steps) {
    const stencil_taps *taps = &points->receiver_taps;
    size_t element = stencil_dtype_bytes(stencil_model_real(points->arrays->model));
    if (taps->rows > 0)
        STENCIL_TRY(multiply(points, taps, steps));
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
