#include "field/extent.h"

#include <stdlib.h>

#include "base/error.h"
#include "kernel_files.h"

/* A CPU wants many neighbouring cells in each work-item, and a GPU few. */
enum { CPU_SPAN = 1 << 14, CPU_CHUNK = 16, GPU_SPAN = 4, GPU_GROUP = 128 };

/* The marks of each axis follow those of the axes before it. */
static int64_t first_mark(const stencil_extent *extent, int axis) {
    int64_t before = 0;
    while (axis-- > 0)
        before += extent->frame.end[axis] - extent->frame.begin[axis];
    return before;
}

stencil_status stencil_extent_begin(stencil_context *context, stencil_cells frame, stencil_extent *extent) {
    *extent = (stencil_extent){.frame = frame};
    return stencil_memory_create(context, (size_t)first_mark(extent, 3), NULL, "a search", &extent->marks);
}

static stencil_status create_kernel(stencil_context *context, stencil_dtype dtype, bool cpu, stencil_kernel **kernel) {
    static const char *const bits[] = {[1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong"};
    stencil_text source = {0};
    stencil_source_begin(&source, context, STENCIL_F32);
    stencil_text_add(&source, "typedef %s stencil_bits;\n#define STENCIL_SPAN %d\n#define STENCIL_CHUNK %d\n",
                     bits[stencil_dtype_bytes(dtype)], cpu ? CPU_SPAN : GPU_SPAN, cpu ? CPU_CHUNK : GPU_SPAN);
    stencil_source_include(&source, &stencil_file_extent);
    stencil_status status = stencil_kernel_create(context, &source, 0, "stencil_mark_extent", kernel);
    free(source.data);
    return status;
}

stencil_status stencil_extent_add(const stencil_extent *extent, const stencil_store *store, stencil_cells box,
                                  const int64_t corner[3]) {
    stencil_context *context = stencil_memory_context(store->memory);
    bool cpu = stencil_context_traits(context)->kind == STENCIL_CPU;
    stencil_layout part = stencil_layout_part(&store->layout, box);
    stencil_cells first = {0};
    stencil_kernel *kernel = NULL;
    if (stencil_cells_count(box) == 0)
        return STENCIL_OK;
    for (int axis = 0; axis < 3; axis++)
        first.begin[axis] = first_mark(extent, axis) + corner[axis] - extent->frame.begin[axis];
    STENCIL_TRY(create_kernel(context, store->dtype, cpu, &kernel));
    stencil_kernel_pass_memory(kernel, store->memory);
    stencil_kernel_pass_value(kernel, &part, sizeof part);
    stencil_kernel_pass_memory(kernel, extent->marks);
    stencil_kernel_pass_value(kernel, &first, sizeof first);
    bool cube = part.size[1] > 1;
    const int64_t items[] = {stencil_divide_up(part.size[2], cpu ? CPU_SPAN : GPU_SPAN), part.size[cube],
                             cube ? part.size[0] : 1};
    stencil_status status = stencil_kernel_launch(kernel, items, (int64_t[]){cpu ? 1 : GPU_GROUP / 4, cpu ? 1 : 4, 1});
    stencil_kernel_release(kernel);
    return status;
}

stencil_status stencil_extent_end(stencil_extent *extent, stencil_status status, stencil_cells *found) {
    void *mapped = NULL;
    if (status == STENCIL_OK)
        status = stencil_memory_map(extent->marks, 0, (size_t)first_mark(extent, 3), STENCIL_READ, &mapped);
    *found = extent->frame;
    for (int axis = 0; axis < 3 && status == STENCIL_OK; axis++) {
        const char *marks = mapped;
        int64_t offset = first_mark(extent, axis) - extent->frame.begin[axis];
        while (found->begin[axis] < found->end[axis] && !marks[offset + found->begin[axis]])
            found->begin[axis]++;
        while (found->begin[axis] < found->end[axis] && !marks[offset + found->end[axis] - 1])
            found->end[axis]--;
    }
    if (status == STENCIL_OK)
        status = stencil_memory_unmap(extent->marks, mapped);
    stencil_memory_release(extent->marks);
    return status;
}
