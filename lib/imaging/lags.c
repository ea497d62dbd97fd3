/* Gathers by subsurface offset: products of the forward and the adjoint field at cells on either side of each. */
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "imaging/mesh.h"
#include "imaging/survey.h"
#include "kernel_files.h"

/* Each sum is read and written once for so many steps. */
enum { SLOTS = 16 };

static stencil_mesh mesh_of(const stencil_survey *survey) {
    bool cpu = stencil_context_traits(survey->frame->context)->kind == STENCIL_CPU;
    return (stencil_mesh){survey->frame, survey->dtype, !cpu || survey->schedule == STENCIL_MARCH};
}

stencil_status stencil_lagger_make(const stencil_task *task, stencil_lagger *lagger) {
    const stencil_survey *survey = task->survey;
    stencil_mesh mesh = mesh_of(survey);
    lagger->slots = stencil_min(SLOTS, survey->store.slots_each);
    STENCIL_TRY(stencil_mesh_allocate(&mesh, lagger->slots * survey->adjoint->arrays.of[STENCIL_CHANGE].layout.length,
                                      "the adjoint field", &lagger->changes));
    STENCIL_TRY(
        stencil_mesh_allocate(&mesh, task->lags * stencil_cells_count(task->window), "the gathers", &lagger->sums));
    STENCIL_TRY(stencil_memory_clear(lagger->sums));
    return stencil_mesh_compile(&mesh, &stencil_file_lags, stencil_mesh_lanes(&mesh), 1,
                                (const char *[]){"stencil_correlate", NULL}, &lagger->kernel);
}

void stencil_lagger_release(stencil_lagger *lagger) {
    stencil_memory_release(lagger->changes);
    stencil_memory_release(lagger->sums);
    stencil_kernel_release(lagger->kernel);
}

stencil_status stencil_lagger_add(const stencil_lagger *lagger, const stencil_task *task, stencil_memory *history,
                                  int64_t first, int64_t count) {
    const stencil_survey *survey = task->survey;
    const stencil_layout *layout = &survey->adjoint->arrays.of[STENCIL_CHANGE].layout;
    stencil_mesh mesh = mesh_of(survey);
    int64_t length = mesh.fine ? 1 : survey->frame->shape[2];
    int64_t items = task->lags * stencil_cells_count(task->window) / length;
    int64_t most = stencil_mesh_most_items(&mesh, length * count);
    int64_t corner = stencil_layout_index(layout, survey->field->interior.begin);
    const int64_t numbers[] = {corner + first * layout->length,
                               corner,
                               layout->pitch[0],
                               layout->pitch[1],
                               layout->length,
                               count,
                               task->job.lags,
                               stencil_axis_inner(survey->frame->ndim, (int)task->job.lag_axis),
                               length};
    for (int64_t begin = 0; begin < items; begin += most) {
        int64_t end = stencil_min(begin + most, items);
        stencil_mesh_pass(&mesh, lagger->kernel);
        stencil_kernel_pass_memory(lagger->kernel, history);
        stencil_kernel_pass_memory(lagger->kernel, lagger->changes);
        stencil_kernel_pass_memory(lagger->kernel, lagger->sums);
        for (size_t n = 0; n < sizeof numbers / sizeof *numbers; n++)
            stencil_kernel_pass_long(lagger->kernel, numbers[n]);
        STENCIL_TRY(stencil_mesh_launch(&mesh, lagger->kernel, begin, end, end - begin, 0));
    }
    return STENCIL_OK;
}

stencil_status stencil_lagger_empty(const stencil_lagger *lagger, const stencil_task *task, int64_t bin, double scale) {
    stencil_mesh mesh = mesh_of(task->survey);
    int64_t cells = stencil_cells_count(task->window);
    double *values = stencil_host_allocate(task->lags * cells, sizeof *values, "the gathers");
    stencil_status status =
        values ? stencil_mesh_read(&mesh, lagger->sums, task->lags * cells, values) : STENCIL_NO_MEMORY;
    for (int64_t lag = 0; lag < task->lags && status == STENCIL_OK; lag++)
        stencil_task_add_image(task, bin * task->lags + lag, scale, values + lag * cells);
    free(values);
    return status == STENCIL_OK ? stencil_memory_clear(lagger->sums) : status;
}
