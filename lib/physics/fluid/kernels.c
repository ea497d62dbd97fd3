/* Compiles and launches the kernels of kernels/fluid/moments.cl. */
#include <math.h>
#include <stdlib.h>

#include "kernel_files.h"
#include "physics/fluid/fluid.h"

enum { CPU_SPAN = 256, SUMMED = 256 };

static int64_t span_of(const stencil_solver *solver, stencil_fluid_job job) {
    return job == FLUID_SPEEDS                                                  ? SUMMED
           : stencil_context_traits(solver->grid->context)->kind == STENCIL_CPU ? CPU_SPAN
                                                                                : 1;
}

int64_t stencil_fluid_count_spans(const stencil_solver *solver, stencil_fluid_job job, stencil_cells box) {
    int64_t shape[3];
    stencil_cells_measure(box, shape);
    return shape[0] * shape[1] * stencil_divide_up(shape[2], span_of(solver, job));
}

stencil_status stencil_fluid_need_kernel(stencil_solver *solver, stencil_fluid_job job) {
    static const char *const names[] = {"stencil_convert", "stencil_start", "stencil_derive", "stencil_swirl",
                                        "stencil_refill",  "stencil_lower", "stencil_speeds", "stencil_impacts"};
    stencil_text source = {0};
    if (solver->own_kernels[job])
        return STENCIL_OK;
    /* All fluids that slip anywhere share one program. */
    bool slips = stencil_sides_from(solver->model.updates[0].variant, STENCIL_SLIPS);
    stencil_source_begin(&source, solver->grid->context, solver->model.arrays[FLUID_LINKS].dtype);
    stencil_text_add(&source,
                     "#define STENCIL_NDIM %d\n#define STENCIL_SPAN %d\n#define STENCIL_SUMMED %d\n"
                     "#define STENCIL_SLIPPING %d\n",
                     solver->grid->ndim, (int)span_of(solver, FLUID_DERIVE), SUMMED, slips ? 63 : 0);
    stencil_source_include(&source, &stencil_file_lattice);
    stencil_source_include(&source, &stencil_file_moments);
    stencil_status status = stencil_kernel_create(solver->grid->context, &source, STENCIL_FLUSH_SUBNORMALS, names[job],
                                                  &solver->own_kernels[job]);
    free(source.data);
    return status;
}

void stencil_fluid_pass_real(const stencil_solver *solver, stencil_kernel *kernel, double value) {
    if (solver->dtype == STENCIL_F64)
        stencil_kernel_pass_value(kernel, &value, sizeof value);
    else
        stencil_kernel_pass_value(kernel, &(float){(float)value}, sizeof(float));
}

void stencil_fluid_pass_store(stencil_kernel *kernel, stencil_store store, stencil_cells box) {
    stencil_layout part = stencil_layout_part(&store.layout, box);
    stencil_kernel_pass_memory(kernel, store.memory);
    stencil_kernel_pass_value(kernel, &part, sizeof part);
}

stencil_kernel *stencil_fluid_begin(const stencil_solver *solver, stencil_fluid_job job, stencil_cells box) {
    stencil_kernel *kernel = solver->own_kernels[job];
    stencil_store links = stencil_arrays_level(&solver->arrays, FLUID_LINKS, STENCIL_NOW);
    stencil_origins origins = {0};
    for (int link = 0; link < stencil_links(solver->grid->ndim); link++) {
        stencil_store own = stencil_arrays_component(&solver->arrays, FLUID_LINKS, STENCIL_NOW, link);
        origins.of[link] = stencil_layout_index(&own.layout, box.begin);
    }
    stencil_kernel_pass_memory(kernel, links.memory);
    stencil_kernel_pass_memory(kernel, stencil_arrays_component(&solver->arrays, FLUID_LINKS, STENCIL_NOW, 2).memory);
    stencil_kernel_pass_value(kernel, &origins, sizeof origins);
    stencil_fluid_pass_store(kernel, stencil_arrays_level(&solver->arrays, FLUID_KINDS, STENCIL_NOW), box);
    stencil_fluid_pass_real(solver, kernel, ldexp(1, -links.exponent));
    return kernel;
}

stencil_status stencil_fluid_prepare_sums(stencil_solver *solver, stencil_fluid_job job, stencil_view rows,
                                          stencil_fluid_sums *sums) {
    *sums = (stencil_fluid_sums){.rows = rows};
    STENCIL_TRY(stencil_fluid_need_kernel(solver, job));
    return stencil_memory_create(solver->grid->context, (size_t)(rows.shape[0] * rows.stride[0]), NULL,
                                 "a sum over the fluid", &sums->memory);
}

static stencil_status fold_rows(stencil_kernel *kernel, stencil_fluid_sums sums,
                                void (*fold)(void *total, int64_t number, const double *row), void *total) {
    void *mapped = NULL;
    stencil_kernel_pass_memory(kernel, sums.memory);
    STENCIL_TRY(stencil_kernel_launch_list(kernel, sums.rows.shape[0]));
    STENCIL_TRY(stencil_memory_map(sums.memory, 0, stencil_memory_bytes(sums.memory), STENCIL_READ, &mapped));
    sums.rows.data = mapped;
    for (int64_t number = 0; number < sums.rows.shape[0]; number++) {
        double row[6];
        stencil_view_load(&sums.rows, (int64_t[]){number, 0, 0}, sums.rows.shape[2], row);
        fold(total, number, row);
    }
    return stencil_memory_unmap(sums.memory, mapped);
}

stencil_status stencil_fluid_sum(stencil_kernel *kernel, stencil_fluid_sums sums,
                                 void (*fold)(void *total, int64_t number, const double *row), void *total) {
    stencil_status status = fold_rows(kernel, sums, fold, total);
    stencil_memory_release(sums.memory);
    return status;
}
