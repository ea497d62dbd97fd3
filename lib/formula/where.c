/* From a search's marks to the indices of its cells. kernels/formula/where.cl has the method. */
#include <inttypes.h>

#include "base/error.h"
#include "base/integers.h"
#include "formula/formula.h"

/* The indices can be six times the size of a field, so the device makes this many cells' at a time. */
enum { CELLS_AT_A_TIME = 1 << 22 };

int64_t stencil_where_words(const stencil_grid *grid) {
    return grid->shape[0] * grid->shape[1] * stencil_divide_up(grid->shape[2], STENCIL_WORD_CELLS);
}

stencil_status stencil_where_tally(stencil_formula *formula) {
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

stencil_status stencil_where_read(stencil_formula *formula, int64_t *indices, uint64_t bytes) {
    STENCIL_REQUIRE(formula);
    if (formula->found < 0)
        return stencil_fail(STENCIL_INVALID, "only a search that has been run has indices to read");
    uint64_t cell_bytes = (uint64_t)formula->grid->ndim * sizeof *indices;
    if (bytes != (uint64_t)formula->found * cell_bytes)
        return stencil_fail(STENCIL_INVALID, "the indices of %" PRId64 " cells take %" PRIu64 " bytes, not %" PRIu64,
                            formula->found, (uint64_t)formula->found * cell_bytes, bytes);
    if (bytes == 0)
        return STENCIL_OK;
    STENCIL_REQUIRE(indices);
    stencil_memory *list = NULL;
    stencil_status status = stencil_memory_create(formula->grid->context,
                                                  (uint64_t)stencil_min(formula->found, CELLS_AT_A_TIME) * cell_bytes,
                                                  NULL, "a search's indices", &list);
    for (int64_t first = 0; first < formula->found && status == STENCIL_OK; first += CELLS_AT_A_TIME)
        status = gather(formula, list, first, stencil_min(formula->found - first, CELLS_AT_A_TIME), indices);
    stencil_memory_release(list);
    return status;
}
