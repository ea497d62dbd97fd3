/* How an image is divided into gathers, and which traces fall into each bin of offsets. */
#include <inttypes.h>

#include "base/error.h"
#include "base/host.h"
#include "field/input.h"
#include "imaging/survey.h"

static stencil_status read_edges(stencil_task *task) {
    int64_t count = 0;
    stencil_view edges;
    STENCIL_TRY(stencil_input_length(task->job.offsets, "offsets", &count));
    if (count < 2)
        return stencil_fail(STENCIL_INVALID, "offsets must be a list of at least two edges of bins");
    STENCIL_TRY(
        stencil_input_copy(task->job.offsets, 0, "offsets", 1, (int64_t[]){1, 1, count}, STENCIL_F64, false, &edges));
    task->edges = (double *)edges.data;
    task->bins = count - 1;
    for (int64_t bin = 0; bin < task->bins; bin++)
        if (task->edges[bin] < 0 || task->edges[bin + 1] <= task->edges[bin])
            return stencil_fail(STENCIL_INVALID, "offsets has %g and then %g: they are distances, and must rise",
                                task->edges[bin], task->edges[bin + 1]);
    return STENCIL_OK;
}

static stencil_status check_lags(const stencil_task *task) {
    const stencil_grid *frame = task->survey->frame;
    const stencil_job *job = &task->job;
    if (job->lag_axis < 0 || job->lag_axis >= frame->ndim)
        return stencil_fail(STENCIL_INVALID, "lag_axis is %" PRId64 ", but the grid has %d axes", job->lag_axis,
                            frame->ndim);
    int64_t most = (frame->whole[stencil_axis_inner(frame->ndim, (int)job->lag_axis)] - 1) / 2;
    if (job->lags < 0 || job->lags > most)
        return stencil_fail(STENCIL_INVALID, "lags is %" PRId64 ": along axis %" PRId64 " it can be up to %" PRId64,
                            job->lags, job->lag_axis, most);
    return STENCIL_OK;
}

stencil_status stencil_task_read_gathers(stencil_task *task) {
    int64_t unknowns = !task->material_count;
    for (int m = 0; m < task->material_count; m++)
        unknowns += !task->materials[m].fixed;
    if (!unknowns)
        return stencil_fail(STENCIL_INVALID, "every material is fixed, which leaves nothing to find");
    task->bins = 1;
    STENCIL_TRY(task->job.offsets ? read_edges(task) : STENCIL_OK);
    STENCIL_TRY(check_lags(task));
    task->lags = 2 * task->job.lags + 1;
    STENCIL_TRY(stencil_host_check((long double)unknowns * task->bins * task->lags * stencil_cells_count(task->box) *
                                       sizeof(double),
                                   "the image"));
    task->grids = unknowns * task->bins * task->lags;
    return STENCIL_OK;
}

int64_t stencil_task_find_bin(const stencil_task *task, int64_t shot, int64_t trace) {
    if (!task->edges)
        return 0;
    const stencil_position *receiver = stencil_shot_receivers(task->survey, shot).at + trace;
    /* Regular spreads put receivers on the edges, where rounding must not choose their bin. */
    double offset =
        stencil_shot_distance(task->survey, shot, receiver, true) + 1e-6 * task->survey->grid->least_spacing;
    int64_t bin = -1;
    while (bin < task->bins && offset >= task->edges[bin + 1])
        bin++;
    return bin < task->bins ? bin : -1;
}

int64_t stencil_task_next_bin(const stencil_task *task, int64_t shot, int64_t bin) {
    int64_t next = INT64_MAX;
    for (int64_t trace = task->edges ? stencil_shot_receivers(task->survey, shot).count : 0; trace-- > 0;) {
        int64_t own = stencil_task_find_bin(task, shot, trace);
        next = own > bin ? stencil_min(next, own) : next;
    }
    return next < INT64_MAX ? next : bin < 0 ? 0 : -1;
}

int64_t stencil_task_count_bins(const stencil_task *task) {
    int64_t count = 0;
    for (int64_t place = 0; place < task->job.shot_count; place++)
        for (int64_t bin = -1; (bin = stencil_task_next_bin(task, stencil_job_shot(&task->job, place), bin)) >= 0;)
            count++;
    return count;
}
