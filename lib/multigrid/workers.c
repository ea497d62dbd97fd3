/* Kernels whose work-items share out a list, and hand in a few sums and largest values. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "field/store.h"
#include "kernel_files.h"
#include "multigrid/multigrid.h"

enum { MOST_GROUPS = 1024 };

stencil_dtype stencil_wide_dtype(const stencil_grid *grid) {
    return stencil_context_traits(grid->context)->float64 ? STENCIL_F64 : STENCIL_F32;
}

stencil_status stencil_workers_create(stencil_workers *workers, const char *macros, const stencil_file *const *files,
                                      const char *name) {
    stencil_context *context = workers->grid->context;
    stencil_text source = {0};
    stencil_source_begin(&source, context, workers->dtype);
    stencil_text_add(&source, "#define STENCIL_LANES %d\n%s",
                     stencil_row_lanes(stencil_context_traits(context), stencil_dtype_bytes(workers->dtype)), macros);
    stencil_source_include(&source, &stencil_file_passes);
    stencil_source_include(&source, &stencil_file_shares);
    for (; *files; files++)
        stencil_source_include(&source, *files);
    stencil_status status = stencil_kernel_create(context, &source, STENCIL_FLUSH_SUBNORMALS, name, &workers->kernel);
    free(source.data);
    STENCIL_TRY(status);
    return stencil_memory_create(context, sizeof(double) * MOST_GROUPS * STENCIL_MOST_RESULTS, NULL, "partial sums",
                                 &workers->results);
}

void stencil_workers_release(stencil_workers *workers) {
    stencil_kernel_release(workers->kernel);
    stencil_memory_release(workers->results);
}

void stencil_workers_pass_real(const stencil_workers *workers, stencil_dtype dtype, double value) {
    const float narrow = (float)value;
    stencil_kernel_pass_value(workers->kernel, dtype == STENCIL_F64 ? (const void *)&value : (const void *)&narrow,
                              stencil_dtype_bytes(dtype));
}

stencil_status stencil_workers_launch(stencil_workers *workers, int64_t entries, int64_t least) {
    bool cpu = stencil_context_traits(workers->grid->context)->kind == STENCIL_CPU;
    int64_t size = cpu ? 1 : stencil_min(STENCIL_PASS_GROUP, stencil_kernel_largest_group(workers->kernel));
    workers->groups = stencil_clamp(stencil_divide_up(entries, cpu ? least : size), 1, MOST_GROUPS);
    stencil_kernel_pass_memory(workers->kernel, workers->results);
    return stencil_kernel_launch(workers->kernel, (int64_t[]){workers->groups * size, 1, 1}, (int64_t[]){size, 1, 1});
}

stencil_status stencil_workers_collect(const stencil_workers *workers, int count, int sums, double *results) {
    union {
        double wide[MOST_GROUPS * STENCIL_MOST_RESULTS];
        float narrow[MOST_GROUPS * STENCIL_MOST_RESULTS];
    } fetched;
    size_t bytes = (size_t)(workers->groups * count) * stencil_dtype_bytes(workers->dtype);
    stencil_status status = stencil_memory_fetch(workers->results, 0, bytes, bytes, 1, &fetched);
    if (status == STENCIL_OK)
        status = stencil_context_await(workers->grid->context, 0);
    if (status != STENCIL_OK) {
        stencil_context_drain(workers->grid->context);
        return status;
    }
    for (int64_t n = 0; n < workers->groups * count; n++) {
        double value = workers->dtype == STENCIL_F64 ? fetched.wide[n] : fetched.narrow[n];
        double *kept = &results[n % count];
        *kept = n < count ? value : n % count < sums ? *kept + value : fmax(*kept, isnan(value) ? INFINITY : value);
    }
    STENCIL_TRY(stencil_team_sum(workers->grid->team, results, sums));
    return stencil_team_maximum(workers->grid->team, results + sums, count - sums);
}
