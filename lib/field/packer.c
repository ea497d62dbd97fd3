#include "field/packer.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "kernel_files.h"

/* A CPU wants many neighbouring cells in each work-item, and a GPU one. */
enum { CPU_SPAN = 512 };

void stencil_packer_release(stencil_packer *packer) {
    if (packer->memory)
        stencil_context_drain(stencil_memory_context(packer->memory));
    stencil_kernel_release(packer->kernel);
    stencil_memory_release(packer->memory);
    free(packer->host);
    *packer = (stencil_packer){0};
}

stencil_status stencil_packer_reserve(stencil_packer *packer, stencil_context *context, int64_t bytes, int rooms) {
    static const char what[] = "packed cells";
    if (packer->host && (size_t)bytes <= stencil_memory_bytes(packer->memory))
        return STENCIL_OK;
    stencil_packer_release(packer);
    STENCIL_TRY(stencil_kernel_create_op(context, STENCIL_F32, (const stencil_file *[2]){&stencil_file_packer},
                                         "stencil_copy_packed", &packer->kernel));
    STENCIL_TRY(stencil_memory_create(context, (size_t)bytes, NULL, what, &packer->memory));
    packer->host = stencil_host_allocate(rooms, stencil_memory_bytes(packer->memory), what);
    return packer->host ? STENCIL_OK : STENCIL_NO_MEMORY;
}

stencil_status stencil_packer_copy(const stencil_packer *packer, int64_t offset, const stencil_store *store,
                                   stencil_cells box, bool writes) {
    stencil_borrowed cells;
    if (stencil_cells_count(box) == 0)
        return STENCIL_OK;
    STENCIL_TRY(stencil_store_borrow(store, box, writes, &cells));
    stencil_layout part = stencil_layout_part(&cells.buffer.layout, box);
    int64_t span = stencil_context_traits(stencil_memory_context(store->memory))->kind == STENCIL_CPU ? CPU_SPAN : 1;
    stencil_kernel_pass_memory(packer->kernel, cells.buffer.memory);
    stencil_kernel_pass_value(packer->kernel, &part, sizeof part);
    stencil_kernel_pass_memory(packer->kernel, packer->memory);
    stencil_kernel_pass_long(packer->kernel, offset);
    stencil_kernel_pass_long(packer->kernel, (int64_t)stencil_dtype_bytes(store->dtype));
    stencil_kernel_pass_long(packer->kernel, span);
    stencil_kernel_pass_long(packer->kernel, writes);
    int64_t items = part.size[0] * part.size[1] * stencil_divide_up(part.size[2], span);
    return stencil_store_give_back(&cells, stencil_kernel_launch_list(packer->kernel, items));
}

stencil_status stencil_packer_transfer(const stencil_packer *packer, int64_t offset, int64_t bytes, bool writes) {
    size_t length = (size_t)bytes;
    if (bytes == 0)
        return STENCIL_OK;
    return writes ? stencil_memory_put(packer->memory, 0, length, length, 1, packer->host + offset)
                  : stencil_memory_fetch(packer->memory, 0, length, length, 1, packer->host + offset);
}
