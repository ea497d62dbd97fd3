/* From a search's marks to the indices of its cells. kernels/formula/where.cl has the method. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "formula/formula.h"

/* The indices can be six times the size of a field, so the device makes this many cells' at a time. */
enum { CELLS_AT_A_TIME = 1 << 22 };

int64_t stencil_where_words(const stencil_grid *grid) {
    return grid->shape[0] * grid->shape[1] * stencil_divide_up(grid->shape[2], STENCIL_WORD_CELLS);
}

stencil_status stencil_where_count(stencil_formula *formula) {
    int64_t items = formula->groups * formula->group;
    void *mapped = NULL;
    STENCIL_TRY(
        stencil_memory_map(formula->partials, 0, (size_t)(items + 1) * sizeof(int64_t), STENCIL_MODIFY, &mapped));
    int64_t *counts = mapped;
    for (int64_t item = 0; item < items; item++)
        counts[item + 1] += counts[item];
    formula->found = counts[items];
    return stencil_memory_unmap(formula->partials, mapped);
}

static stencil_status gather(const stencil_formula *formula, const stencil_memory *list, int64_t first, int64_t count,
                             int64_t *indices) {
    stencil_kernel *kernel = formula->gather;
    size_t bytes = (size_t)(count * formula->grid->ndim) * sizeof *indices;
    stencil_kernel_pass_memory(kernel, formula->table);
    stencil_kernel_pass_memory(kernel, formula->partials);
    stencil_kernel_pass_memory(kernel, formula->marks);
    stencil_kernel_pass_long(kernel, first);
    stencil_kernel_pass_long(kernel, first + count);
    stencil_kernel_pass_memory(kernel, list);
    STENCIL_TRY(stencil_kernel_launch(kernel, (int64_t[]){formula->groups * formula->group, 1, 1},
                                      (int64_t[]){formula->group, 1, 1}));
    STENCIL_TRY(stencil_memory_fetch(list, 0, bytes, bytes, 1, indices + first * formula->grid->ndim));
    return stencil_context_finish(formula->grid->context);
}

static stencil_status list_own(const stencil_formula *formula, int64_t *indices) {
    const stencil_grid *grid = formula->grid;
    stencil_memory *list = NULL;
    size_t bytes = (size_t)(stencil_min(formula->found, CELLS_AT_A_TIME) * grid->ndim) * sizeof *indices;
    stencil_status status = stencil_memory_create(grid->context, bytes, NULL, "a search's indices", &list);
    for (int64_t first = 0; first < formula->found && status == STENCIL_OK; first += CELLS_AT_A_TIME)
        status = gather(formula, list, first, stencil_min(formula->found - first, CELLS_AT_A_TIME), indices);
    stencil_memory_release(list);
    for (int64_t i = 0; grid->team && i < formula->found * grid->ndim; i++)
        indices[i] += grid->start[stencil_axis_inner(grid->ndim, (int)(i % grid->ndim))];
    return status;
}

static int compare_cells(const void *first, const void *second, int ndim) {
    const int64_t *a = first;
    const int64_t *b = second;
    int axis = 0;
    while (axis + 1 < ndim && a[axis] == b[axis])
        axis++;
    return (a[axis] > b[axis]) - (a[axis] < b[axis]);
}

/* qsort passes nothing else to a comparison, and the systems disagree on qsort_r. */
static int compare_in_1d(const void *first, const void *second) { return compare_cells(first, second, 1); }
static int compare_in_2d(const void *first, const void *second) { return compare_cells(first, second, 2); }
static int compare_in_3d(const void *first, const void *second) { return compare_cells(first, second, 3); }

/* The parts' lists follow each other, and are then sorted unless they are in order. `counts` has room for theirs. */
static stencil_status list_all(const stencil_formula *formula, double *counts, int64_t *indices) {
    const stencil_team *team = formula->grid->team;
    int ndim = formula->grid->ndim;
    int64_t cell_bytes = ndim * (int64_t)sizeof *indices;
    counts[team->part] = (double)formula->found;
    STENCIL_TRY(stencil_team_sum(team, counts, team->count));
    int64_t before = 0;
    for (int64_t part = 0; part < team->part; part++)
        before += (int64_t)counts[part];
    STENCIL_TRY(stencil_team_agree(team, list_own(formula, indices + before * ndim)));
    before = 0;
    for (int64_t part = 0; team->ranks && part < team->count; before += (int64_t)counts[part++])
        STENCIL_TRY(stencil_team_broadcast(team, indices + before * ndim, (int64_t)counts[part] * cell_bytes, part));
    for (int64_t *cell = indices + ndim; stencil_team_leads() && cell < indices + formula->found_in_all * ndim;
         cell += ndim)
        if (compare_cells(cell - ndim, cell, ndim) > 0)
            qsort(indices, (size_t)formula->found_in_all, (size_t)cell_bytes,
                  ndim == 1   ? compare_in_1d
                  : ndim == 2 ? compare_in_2d
                              : compare_in_3d);
    return STENCIL_OK;
}

static stencil_status read_part(stencil_call *call) {
    return stencil_where_read(call->handle, call->more, (uint64_t)call->number);
}

stencil_status stencil_where_read(stencil_formula *formula, int64_t *indices, uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_ON_EACH_PART(formula, read_part, .number = (int64_t)bytes, .more = indices);
    STENCIL_REQUIRE(formula);
    if (formula->found < 0)
        return stencil_fail(STENCIL_INVALID, "only a search that has been run has indices to read");
    uint64_t wanted = (uint64_t)(formula->found_in_all * formula->grid->ndim) * sizeof *indices;
    if (bytes != wanted)
        return stencil_fail(STENCIL_INVALID, "the indices of %" PRId64 " cells take %" PRIu64 " bytes, not %" PRIu64,
                            formula->found_in_all, wanted, bytes);
    if (bytes == 0)
        return STENCIL_OK;
    STENCIL_REQUIRE(indices);
    if (!formula->grid->team)
        return list_own(formula, indices);
    double *counts = stencil_host_allocate(formula->grid->team->count, sizeof *counts, "a search");
    stencil_status status = counts ? list_all(formula, counts, indices) : STENCIL_NO_MEMORY;
    free(counts);
    return status;
}
