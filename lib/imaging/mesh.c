#include "imaging/mesh.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/integers.h"
#include "field/store.h"
#include "kernel_files.h"

int stencil_mesh_lanes(const stencil_mesh *mesh) {
    const stencil_traits *device = stencil_context_traits(mesh->grid->context);
    return mesh->fine ? 1 : stencil_row_lanes(device, stencil_dtype_bytes(mesh->dtype));
}

int64_t stencil_mesh_bytes(const stencil_mesh *mesh) {
    const int64_t *shape = mesh->grid->shape;
    return shape[0] * shape[1] * shape[2] * (int64_t)stencil_dtype_bytes(mesh->dtype);
}

stencil_status stencil_mesh_compile(const stencil_mesh *mesh, const stencil_file *file, int lanes, int group,
                                    const char *const *names, stencil_kernel **kernels) {
    stencil_context *context = mesh->grid->context;
    stencil_text source = {0};
    stencil_status status = STENCIL_OK;
    if (mesh->dtype == STENCIL_F64 && !stencil_context_traits(context)->float64)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s has no float64: use float32",
                            stencil_context_traits(context)->name);
    stencil_source_begin(&source, context, mesh->dtype);
    stencil_text_add(&source, "#define STENCIL_NDIM %d\n#define STENCIL_LANES %d\n#define STENCIL_GROUP %d\n",
                     mesh->grid->ndim, lanes, group);
    stencil_source_include(&source, &stencil_file_mesh);
    stencil_source_include(&source, file);
    for (; *names && status == STENCIL_OK; names++, kernels++)
        status = stencil_kernel_create(context, &source, STENCIL_FLUSH_SUBNORMALS, *names, kernels);
    free(source.data);
    return status;
}

void stencil_mesh_pass_real(const stencil_mesh *mesh, stencil_kernel *kernel, double value) {
    float narrow = (float)value;
    stencil_kernel_pass_value(kernel, mesh->dtype == STENCIL_F64 ? (void *)&value : &narrow,
                              stencil_dtype_bytes(mesh->dtype));
}

void stencil_mesh_pass(const stencil_mesh *mesh, stencil_kernel *kernel) {
    const stencil_grid *grid = mesh->grid;
    for (int axis = 0; axis < 3; axis++)
        stencil_kernel_pass_long(kernel, grid->shape[axis]);
    for (int axis = 0; axis < 3; axis++)
        stencil_mesh_pass_real(mesh, kernel,
                               stencil_grid_has_axis(grid, axis) ? grid->spacing[axis] / grid->least_spacing : 1);
}

/* A GPU's work-items share nothing along a row, which doubles their work. */
static int64_t core_work(const stencil_mesh *mesh) { return (int64_t)1 << (mesh->fine ? 22 : 23); }

int64_t stencil_mesh_most_items(const stencil_mesh *mesh, int64_t work) {
    return stencil_context_traits(mesh->grid->context)->cores * stencil_max(core_work(mesh) / stencil_max(work, 1), 1);
}

int64_t stencil_mesh_most_work(const stencil_mesh *mesh, int64_t items) {
    int64_t each = stencil_divide_up(items, stencil_context_traits(mesh->grid->context)->cores);
    return stencil_max(core_work(mesh) / each, 1);
}

stencil_status stencil_mesh_launch(const stencil_mesh *mesh, stencil_kernel *kernel, int64_t begin, int64_t end,
                                   int64_t items, int64_t group) {
    int64_t usual = mesh->fine ? STENCIL_LIST_GROUP : 1;
    stencil_kernel_pass_long(kernel, begin);
    stencil_kernel_pass_long(kernel, end);
    STENCIL_TRY(stencil_kernel_launch(kernel, (int64_t[]){items, 1, 1}, (int64_t[]){group ? group : usual, 1, 1}));
    /* A driver may time all that it is handed at once. */
    return stencil_context_flush(mesh->grid->context);
}

static stencil_status open_list(const stencil_mesh *mesh, stencil_memory *memory, int64_t count, stencil_access access,
                                stencil_view *list) {
    void *mapped = NULL;
    STENCIL_TRY(stencil_memory_map(memory, 0, (size_t)count * stencil_dtype_bytes(mesh->dtype), access, &mapped));
    *list = stencil_view_dense(mapped, mesh->dtype, 1, (int64_t[]){1, 1, count});
    return STENCIL_OK;
}

stencil_status stencil_mesh_write(const stencil_mesh *mesh, stencil_memory *memory, int64_t count, double scale,
                                  const double *values) {
    stencil_view list;
    double scaled[STENCIL_PIECE];
    STENCIL_TRY(open_list(mesh, memory, count, STENCIL_REPLACE, &list));
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&list, at, n));) {
        for (int64_t i = 0; i < n; i++)
            scaled[i] = scale * values[at[2] + i];
        stencil_view_store(&list, at, n, scaled);
    }
    return stencil_memory_unmap(memory, list.data);
}

stencil_status stencil_mesh_read(const stencil_mesh *mesh, stencil_memory *memory, int64_t count, double *values) {
    stencil_view list;
    STENCIL_TRY(open_list(mesh, memory, count, STENCIL_READ, &list));
    stencil_view_load(&list, (int64_t[3]){0}, count, values);
    return stencil_memory_unmap(memory, list.data);
}

stencil_status stencil_mesh_allocate(const stencil_mesh *mesh, int64_t count, const char *what,
                                     stencil_memory **memory) {
    return stencil_memory_create(mesh->grid->context, (size_t)count * stencil_dtype_bytes(mesh->dtype), NULL, what,
                                 memory);
}
