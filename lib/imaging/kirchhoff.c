/* Born's traces by ray theory, and Kirchhoff migration as their adjoint. kernels/imaging/kirchhoff.cl has the sums.
 *
 * With T the times and r the distances from a cell of volume V to the source and the receiver, a trace gets
 *     -dm V w'(t - Ts - Tr) / (8 pi sqrt(Ts Tr))  on two axes, and  -dm V w''(t - Ts - Tr) / (16 pi^2 rs rr)  on three.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "imaging/tables.h"

/* The taps are three for each level of a bank, and then the wavelet's derivative. */
enum { FIRST_TAP = 3 * STENCIL_MOST_LEVELS };
enum { CELLS_PER_ITEM = 4096, SAMPLES_PER_ITEM = 1024 }; /* On a CPU. */
/* A GPU's work-item takes about a microsecond over a tap, however few others run. */
enum { LONGEST_GPU_ITEM = 1 << 16, PRODUCTS_PER_TAP = 8 };

/* One shot on its way, a source and a group of its receivers at a time. */
typedef struct {
    stencil_task *task;
    stencil_time_tables *tables;
    int64_t times;
    double *neighbours, *taps, *stations, *samples;
    int64_t levels, strides[STENCIL_MOST_LEVELS];
    int64_t delay, length; /* Of the part of the derivative that counts. */
    double factor;         /* From the kernels' sums to true ones. */
    int64_t first, count;  /* The receivers. */
} run;

/* Each level doubles the variance of the one before, by three taps. */
static void choose_levels(run *r) {
    double widest = 0;
    for (int64_t receiver = 0; receiver < r->task->shot.receivers; receiver++)
        widest = fmax(widest, r->neighbours[receiver] * r->tables->eikonal.slowest);
    r->levels = 1 + (int64_t)fmin(fmax(floor(log2(widest * widest / 6) + 2.5), 0), STENCIL_MOST_LEVELS - 1);
    for (int level = 1; level < r->levels; level++) {
        double added = level == 1 ? 0.5 : ldexp(1, level - 3);
        double stride = ceil(sqrt(2 * added));
        double *taps = r->taps + (int64_t)3 * level;
        r->strides[level] = (int64_t)stride;
        taps[0] = taps[2] = added / (2 * stride * stride);
        taps[1] = 1 - 2 * taps[0];
    }
}

static stencil_status take_wavelet(run *r, int64_t source) {
    static const double differences[2][5] = {{1, -8, 0, 8, -1}, {-1, 16, -30, 16, -1}};
    const stencil_survey *survey = r->task->survey;
    const stencil_grid *grid = survey->grid;
    const double *wavelet = stencil_shot_wavelet(survey, r->task->shot.number, source);
    int64_t samples = survey->geometry.wavelet_samples;
    double *taps = r->taps + FIRST_TAP;
    /* Tap n is for step n - 2. */
    for (int64_t n = 0; n < samples + 4; n++) {
        taps[n] = 0;
        for (int64_t m = stencil_max(n - 4, 0); m <= stencil_min(n, samples - 1); m++)
            taps[n] += differences[grid->ndim - 2][m - n + 4] / 12 * wavelet[m];
    }
    double scale = stencil_scale_to_one(taps, samples + 4, 1);
    int64_t begin = 0;
    int64_t end = samples + 4;
    while (begin + 1 < end && fabs(taps[begin]) * scale < 1e-6)
        begin++;
    while (begin + 1 < end && fabs(taps[end - 1]) * scale < 1e-6)
        end--;
    r->delay = begin - 2;
    r->length = end - begin;
    for (int64_t n = 0; n < r->length; n++)
        taps[n] = scale * taps[begin + n];
    double ratio = grid->least_spacing / survey->dt;
    r->factor = -ratio * ratio / stencil_source_strength(grid) / scale /
                (grid->ndim == 2 ? 8 * M_PI : 16 * M_PI * M_PI * grid->least_spacing * grid->least_spacing);
    return stencil_mesh_write(&r->tables->mesh, r->tables->taps, FIRST_TAP + r->length, 1, r->taps);
}

static void pass_filter(const run *r, int64_t from, int64_t to) {
    const stencil_time_tables *tables = r->tables;
    stencil_kernel *kernel = tables->kernels[STENCIL_FILTER];
    int64_t level = stencil_max(from, to);
    for (int end = 0; end < 2; end++) {
        int64_t own = end ? to : from;
        stencil_kernel_pass_memory(kernel, own < 0 ? tables->samples : tables->banks);
        stencil_kernel_pass_long(kernel, stencil_max(own, 0) * r->times);
        stencil_kernel_pass_long(kernel, (own < 0 ? 1 : r->levels) * r->times);
    }
    stencil_kernel_pass_memory(kernel, tables->taps);
    const int64_t smoothing[] = {3 * level, 3, -r->strides[level], r->strides[level], to < from};
    const int64_t by_wavelet[] = {FIRST_TAP, r->length, (to - from) * r->delay, to - from, false};
    for (int i = 0; i < 5; i++)
        stencil_kernel_pass_long(kernel, level ? smoothing[i] : by_wavelet[i]);
    stencil_kernel_pass_long(kernel, r->times);
}

/* Filters from one level of the banks to another. Level -1 is the traces themselves. */
static stencil_status filter(const run *r, int64_t from, int64_t to) {
    const stencil_mesh *mesh = &r->tables->mesh;
    stencil_kernel *kernel = r->tables->kernels[STENCIL_FILTER];
    int64_t length = mesh->fine ? 1 : SAMPLES_PER_ITEM;
    int64_t items = r->count * stencil_divide_up(r->times, length);
    int64_t products = length * (stencil_max(from, to) ? 3 : r->length);
    int64_t most = stencil_mesh_most_items(mesh, products / PRODUCTS_PER_TAP);
    for (int64_t first = 0; first < items; first += most) {
        int64_t count = stencil_min(most, items - first);
        pass_filter(r, from, to);
        stencil_kernel_pass_long(kernel, length);
        STENCIL_TRY(stencil_mesh_launch(mesh, kernel, first, first + count, count, 0));
    }
    return STENCIL_OK;
}

static void pass_sum(const run *r, stencil_kernel *kernel) {
    const stencil_time_tables *tables = r->tables;
    const stencil_mesh *mesh = &tables->mesh;
    stencil_mesh_pass(mesh, kernel);
    stencil_kernel_pass_memory(kernel, tables->times);
    stencil_kernel_pass_memory(kernel, tables->stations);
    stencil_kernel_pass_long(kernel, r->count);
    stencil_kernel_pass_long(kernel, r->times);
    stencil_kernel_pass_long(kernel, r->levels);
    stencil_mesh_pass_real(mesh, kernel, r->task->job.aperture / mesh->grid->least_spacing);
    stencil_mesh_pass_real(mesh, kernel, mesh->grid->least_spacing / 2 / r->task->fastest / r->task->survey->dt);
    stencil_kernel_pass_memory(kernel, tables->banks);
    stencil_kernel_pass_memory(kernel, tables->image);
}

static stencil_status sum_into_image(const run *r) {
    const stencil_mesh *mesh = &r->tables->mesh;
    const int64_t *shape = mesh->grid->shape;
    stencil_kernel *kernel = r->tables->kernels[STENCIL_MIGRATE];
    int64_t length = mesh->fine ? 1 : stencil_min(shape[2], CELLS_PER_ITEM);
    int64_t rows = mesh->fine ? 1 : CELLS_PER_ITEM / length;
    int64_t items = stencil_divide_up(shape[0] * shape[1], rows) * stencil_divide_up(shape[2], length);
    int64_t most = stencil_mesh_most_items(mesh, rows * length * r->count);
    for (int64_t first = 0; first < items; first += most) {
        int64_t count = stencil_min(most, items - first);
        pass_sum(r, kernel);
        stencil_kernel_pass_long(kernel, rows);
        stencil_kernel_pass_long(kernel, length);
        STENCIL_TRY(stencil_mesh_launch(mesh, kernel, first, first + count, count, 0));
    }
    return STENCIL_OK;
}

static stencil_status sum_into_banks(const run *r) {
    const stencil_mesh *mesh = &r->tables->mesh;
    stencil_kernel *kernel = r->tables->kernels[STENCIL_DEMIGRATE];
    int64_t cells = stencil_cells_count(stencil_grid_all(mesh->grid));
    int64_t most = stencil_min(stencil_mesh_most_work(mesh, r->count), mesh->fine ? LONGEST_GPU_ITEM : cells);
    for (int64_t first = 0; first < cells; first += most) {
        pass_sum(r, kernel);
        STENCIL_TRY(stencil_mesh_launch(mesh, kernel, first, stencil_min(first + most, cells), r->count, 0));
    }
    return STENCIL_OK;
}

static stencil_status migrate_group(const run *r) {
    const stencil_shot *shot = &r->task->shot;
    for (int64_t n = 0; n < r->count; n++)
        stencil_resample_adjoint(&r->task->survey->resampler, r->task->scale,
                                 shot->traces + (r->first + n) * shot->samples, r->samples + n * r->times);
    STENCIL_TRY(stencil_mesh_write(&r->tables->mesh, r->tables->samples, r->count * r->times, 1, r->samples));
    for (int64_t level = 0; level < r->levels; level++)
        STENCIL_TRY(filter(r, level - 1, level));
    return sum_into_image(r);
}

static stencil_status demigrate_group(const run *r) {
    const stencil_shot *shot = &r->task->shot;
    double *trace = r->samples + r->tables->traces * r->times;
    STENCIL_TRY(stencil_memory_clear(r->tables->banks));
    STENCIL_TRY(sum_into_banks(r));
    for (int64_t level = r->levels - 1; level >= 0; level--)
        STENCIL_TRY(filter(r, level, level - 1));
    STENCIL_TRY(stencil_mesh_read(&r->tables->mesh, r->tables->samples, r->count * r->times, r->samples));
    for (int64_t n = 0; n < r->count; n++) {
        stencil_resample(&r->task->survey->resampler, r->factor / r->task->scale, r->samples + n * r->times, trace);
        for (int64_t m = 0; m < shot->samples; m++)
            shot->traces[(r->first + n) * shot->samples + m] += trace[m];
    }
    return STENCIL_OK;
}

static stencil_status take_group(run *r, const stencil_position *source) {
    stencil_positions receivers = stencil_shot_receivers(r->task->survey, r->task->shot.number);
    receivers = (stencil_positions){r->count, .at = receivers.at + r->first};
    for (int64_t n = 0; n <= r->count; n++) {
        memcpy(r->stations + n * STENCIL_STATION, (n ? &receivers.at[n - 1] : source)->cell, sizeof source->cell);
        r->stations[n * STENCIL_STATION + STENCIL_NEIGHBOUR] = n ? r->neighbours[r->first + n - 1] : 0;
    }
    STENCIL_TRY(stencil_time_tables_fetch(r->task, source, receivers, r->stations));
    STENCIL_TRY(
        stencil_mesh_write(&r->tables->mesh, r->tables->stations, (1 + r->count) * STENCIL_STATION, 1, r->stations));
    STENCIL_TRY(r->task->kind & STENCIL_READS ? migrate_group(r) : demigrate_group(r));
    return stencil_task_advance(r->task, r->count);
}

static stencil_status take_source(run *r, int64_t source, int64_t bin) {
    stencil_task *task = r->task;
    stencil_time_tables *tables = r->tables;
    const stencil_shot *shot = &task->shot;
    bool migrates = task->kind & STENCIL_READS;
    int64_t most = stencil_min(tables->traces, tables->copies / r->levels);
    if (migrates)
        STENCIL_TRY(stencil_memory_clear(tables->image));
    for (r->first = 0; r->first < shot->receivers; r->first += stencil_max(r->count, 1)) {
        r->count = 0;
        while (r->count < stencil_min(most, shot->receivers - r->first) &&
               stencil_task_find_bin(task, shot->number, r->first + r->count) == bin)
            r->count++;
        STENCIL_TRY(r->count ? take_group(r, stencil_shot_sources(task->survey, shot->number).at + source)
                             : STENCIL_OK);
    }
    if (!migrates)
        return STENCIL_OK;
    /* The tables have taken the velocity, so its copy is free. */
    double *part = (double *)task->velocity.data;
    STENCIL_TRY(stencil_mesh_read(&tables->mesh, tables->image, stencil_cells_count(task->box), part));
    stencil_task_add_image(task, bin, r->factor / task->scale, part);
    return STENCIL_OK;
}

static stencil_status take_sources(run *r) {
    stencil_task *task = r->task;
    const stencil_survey *survey = task->survey;
    int64_t values = task->shot.receivers * task->shot.samples;
    if (task->kind & STENCIL_READS) {
        STENCIL_TRY(stencil_task_read(task));
        task->scale = stencil_scale_to_one(task->shot.traces, values, 1);
    } else {
        memset(task->shot.traces, 0, (size_t)values * sizeof(double));
    }
    if (task->job.trace_spacing == 0)
        STENCIL_TRY(
            stencil_find_neighbours(survey->grid, stencil_shot_receivers(survey, task->shot.number), r->neighbours));
    for (int64_t n = 0; task->job.trace_spacing > 0 && n < task->shot.receivers; n++)
        r->neighbours[n] = task->job.trace_spacing / survey->grid->least_spacing;
    choose_levels(r);
    for (int64_t source = 0; source < survey->geometry.per_shot; source++) {
        STENCIL_TRY(take_wavelet(r, source));
        for (int64_t bin = -1; (bin = stencil_task_next_bin(task, task->shot.number, bin)) >= 0;)
            STENCIL_TRY(take_source(r, source, bin));
    }
    return STENCIL_OK;
}

static stencil_status take_shot(stencil_task *task) {
    const stencil_survey *survey = task->survey;
    int64_t traces = survey->tables->traces;
    run r = {task, survey->tables, .times = survey->resampler.times};
    r.neighbours = stencil_host_allocate(task->shot.receivers, sizeof(double), "the positions");
    r.taps = stencil_host_allocate(FIRST_TAP + survey->geometry.wavelet_samples + 4, sizeof(double), "the wavelet");
    r.stations = stencil_host_allocate((1 + traces) * STENCIL_STATION, sizeof(double), "the positions");
    r.samples = stencil_host_allocate(traces * r.times + task->shot.samples, sizeof(double), "a shot's traces");
    stencil_status status = r.neighbours && r.taps && r.stations && r.samples ? take_sources(&r) : STENCIL_NO_MEMORY;
    free(r.neighbours);
    free(r.taps);
    free(r.stations);
    free(r.samples);
    return status;
}

static stencil_status prepare(stencil_task *task) {
    const stencil_survey *survey = task->survey;
    const stencil_job *job = &task->job;
    const int64_t *shape = survey->grid->shape;
    if (survey->grid->ndim == 1)
        return stencil_fail(STENCIL_INVALID, "Kirchhoff's method needs two or three axes");
    if (!(job->aperture >= 0))
        return stencil_fail(STENCIL_INVALID, "the aperture is %g: it must be positive", job->aperture);
    if (!(job->trace_spacing >= 0 && isfinite(job->trace_spacing)) && job->trace_spacing != STENCIL_NO_ANTIALIASING)
        return stencil_fail(STENCIL_INVALID, "trace_spacing is %g: it must be finite and positive", job->trace_spacing);
    for (int64_t place = 0; place < job->shot_count; place++)
        task->total += survey->geometry.per_shot * stencil_shot_receivers(survey, stencil_job_shot(job, place)).count;
    STENCIL_TRY(stencil_time_tables_ready(task));
    if (!job->perturbation)
        return STENCIL_OK;
    const double *perturbation = (const double *)task->perturbation.data;
    task->scale = stencil_scale_to_one(perturbation, shape[0] * shape[1] * shape[2], 1);
    return stencil_mesh_write(&survey->tables->mesh, survey->tables->image, shape[0] * shape[1] * shape[2], task->scale,
                              perturbation);
}

stencil_status stencil_survey_demigrate(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype, void *data,
                                        uint64_t bytes) {
    STENCIL_ENTER();
    static const stencil_method method = {"demigrate", STENCIL_PERTURBS | STENCIL_TRACES_RAYS, prepare,
                                          .take_shot = take_shot};
    return stencil_survey_run(survey, &method, job, dtype, data, bytes, NULL);
}

stencil_status stencil_survey_kirchhoff(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype,
                                        void *image, uint64_t bytes) {
    STENCIL_ENTER();
    static const stencil_method method = {"kirchhoff", STENCIL_READS | STENCIL_TRACES_RAYS | STENCIL_BINS, prepare,
                                          .take_shot = take_shot};
    return stencil_survey_run(survey, &method, job, dtype, image, bytes, NULL);
}
