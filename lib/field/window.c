/* The host's access to a store. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "field/cells.h"
#include "field/packer.h"

/* A CPU maps without moving anything, so there a large box stays in place and takes no more memory. */
enum { FEW_BYTES = 1 << 10, LARGEST_CPU_COPY = 4 << 20, MOST_CPU_TRANSFERS = 1 << 10 };
/* A GPU takes longer to move so many bytes than to start a transfer, or a kernel. */
enum { MANY_BYTES = 64 << 10 };

/* OpenCL's boxes need planes that are a whole number of rows apart, so each plane goes by itself. A box of one row in
 * each plane is one such piece. */
stencil_status stencil_store_transfer(const stencil_store *store, stencil_cells box, bool writes, void *packed) {
    stencil_borrowed cells;
    if (stencil_cells_count(box) == 0)
        return STENCIL_OK;
    STENCIL_TRY(stencil_store_borrow(store, box, writes, &cells));
    stencil_layout part = stencil_layout_part(&cells.buffer.layout, box);
    int64_t element = (int64_t)stencil_dtype_bytes(store->dtype);
    int across = part.size[1] > 1;
    size_t bytes = (size_t)(part.size[2] * element);
    size_t rows = (size_t)part.size[across];
    size_t pitch = rows > 1 ? (size_t)(part.pitch[across] * element) : bytes;
    stencil_status status = STENCIL_OK;
    for (int64_t plane = 0; plane < (across ? part.size[0] : 1) && status == STENCIL_OK; plane++) {
        size_t offset = (size_t)((part.origin + plane * part.pitch[0]) * element);
        char *host = (char *)packed + (size_t)plane * rows * bytes;
        status = writes ? stencil_memory_put(cells.buffer.memory, offset, bytes, pitch, rows, host)
                        : stencil_memory_fetch(cells.buffer.memory, offset, bytes, pitch, rows, host);
    }
    return stencil_store_give_back(&cells, status);
}

static stencil_status move_packed(stencil_packer *packer, const stencil_window *window, bool writes) {
    const stencil_store *buffer = &window->borrowed.buffer;
    stencil_context *context = stencil_memory_context(buffer->memory);
    int64_t bytes = window->view.shape[0] * window->view.stride[0];
    STENCIL_TRY(stencil_packer_reserve(packer, context, bytes, 1));
    if (writes) {
        memcpy(packer->host, window->owned, (size_t)bytes);
        STENCIL_TRY(stencil_packer_transfer(packer, 0, bytes, true));
    }
    STENCIL_TRY(stencil_packer_copy(packer, 0, buffer, window->box, writes));
    if (!writes)
        STENCIL_TRY(stencil_packer_transfer(packer, 0, bytes, false));
    STENCIL_TRY(stencil_context_finish(context));
    if (!writes)
        memcpy(window->owned, packer->host, (size_t)bytes);
    return STENCIL_OK;
}

static bool is_on_cpu(const stencil_store *store) {
    return stencil_context_traits(stencil_memory_context(store->memory))->kind == STENCIL_CPU;
}

/* Moves a window's copy, and waits. Many transfers take longer than packing, whose kernel must be compiled. */
static stencil_status move_copy(const stencil_window *window, bool writes) {
    const stencil_store *buffer = &window->borrowed.buffer;
    stencil_context *context = stencil_memory_context(buffer->memory);
    int64_t transfers = window->view.shape[1] > 1 ? window->view.shape[0] : 1;
    if (is_on_cpu(buffer) ? transfers > MOST_CPU_TRANSFERS : transfers > 1 && window->view.stride[0] < MANY_BYTES) {
        stencil_packer packer = {0};
        stencil_status status = move_packed(&packer, window, writes);
        stencil_packer_release(&packer);
        return status;
    }
    stencil_status status = stencil_store_transfer(buffer, window->box, writes, window->owned);
    if (status == STENCIL_OK)
        return stencil_context_finish(context);
    stencil_context_drain(context);
    return status;
}

/* A mapping takes all that lies between the box's first cell and its last, and a GPU moves all of that. */
static stencil_status lend_cells(stencil_window *window, stencil_access access, bool overwritten) {
    const stencil_store *buffer = &window->borrowed.buffer;
    stencil_view *view = &window->view;
    int64_t element = (int64_t)stencil_dtype_bytes(buffer->dtype);
    int64_t own = stencil_cells_count(window->box) * element;
    int64_t span = element;
    bool repeats = false;
    stencil_cells_measure(window->box, view->shape);
    for (int axis = 0; axis < 3; axis++) {
        view->stride[axis] = buffer->layout.pitch[axis] * element;
        span += (view->shape[axis] - 1) * view->stride[axis];
        repeats |= view->shape[axis] > 1 && !view->stride[axis];
    }
    /* To keep what lies between the rows, a mapping would first fetch the cells that are about to be overwritten. */
    bool fetches = overwritten && access == STENCIL_MODIFY && !is_on_cpu(buffer) && own >= MANY_BYTES;
    if ((span <= 2 * own + FEW_BYTES && !fetches) || repeats || (is_on_cpu(buffer) && own > LARGEST_CPU_COPY)) {
        int64_t offset = stencil_layout_index(&buffer->layout, window->box.begin) * element;
        STENCIL_TRY(stencil_memory_map(buffer->memory, (size_t)offset, (size_t)span, access, &window->mapped));
        view->data = window->mapped;
        return STENCIL_OK;
    }
    if (!(window->owned = stencil_host_allocate(own, 1, "a box of cells")))
        return STENCIL_NO_MEMORY;
    *view = stencil_view_dense(window->owned, buffer->dtype, view->ndim, view->shape);
    view->exponent = buffer->exponent;
    return overwritten ? STENCIL_OK : move_copy(window, false);
}

/* If it is `overwritten`, the caller sets every cell of the box. */
static stencil_status open_window(const stencil_store *store, int ndim, stencil_cells box, stencil_access access,
                                  bool overwritten, stencil_window *window) {
    stencil_window opened = {.view = {.dtype = store->dtype, .exponent = store->exponent, .ndim = ndim}, .box = box};
    STENCIL_TRY(stencil_store_borrow(store, box, access != STENCIL_READ, &opened.borrowed));
    stencil_status status = lend_cells(&opened, access, overwritten);
    if (status == STENCIL_OK)
        *window = opened;
    else
        (void)stencil_window_close(&opened, status);
    return status;
}

stencil_status stencil_window_open(const stencil_store *store, int ndim, stencil_cells box, stencil_access access,
                                   stencil_window *window) {
    return open_window(store, ndim, box, access, access == STENCIL_REPLACE, window);
}

stencil_status stencil_window_close(stencil_window *window, stencil_status status) {
    stencil_status closed = STENCIL_OK;
    if (window->mapped)
        closed = stencil_memory_unmap(window->borrowed.buffer.memory, window->mapped);
    else if (window->borrowed.writes && status == STENCIL_OK)
        closed = move_copy(window, true);
    free(window->owned);
    window->owned = window->mapped = NULL;
    return stencil_store_give_back(&window->borrowed, status == STENCIL_OK ? closed : status);
}

stencil_status stencil_store_copy(const stencil_store *to, const int64_t corner[3], const stencil_store *from,
                                  stencil_cells box) {
    stencil_window source;
    stencil_window target = {0};
    stencil_cells moved = stencil_cells_move(box, box.begin, corner);
    if (!is_on_cpu(from) && stencil_memory_context(from->memory) == stencil_memory_context(to->memory) &&
        stencil_cells_count(box) * (int64_t)stencil_dtype_bytes(from->dtype) >= MANY_BYTES)
        return stencil_store_copy_within(to, moved, from, box);
    STENCIL_TRY(stencil_window_open(from, 3, box, STENCIL_READ, &source));
    stencil_status status = open_window(to, 3, moved, STENCIL_MODIFY, true, &target);
    if (status == STENCIL_OK)
        stencil_view_copy(&target.view, &source.view);
    return stencil_window_close(&source, stencil_window_close(&target, status));
}

stencil_status stencil_store_write(const stencil_store *store, stencil_cells box, const stencil_view *values) {
    stencil_window target;
    if (stencil_cells_count(box) == 0)
        return STENCIL_OK;
    STENCIL_TRY(open_window(store, values->ndim, box, STENCIL_MODIFY, true, &target));
    stencil_view_copy(&target.view, values);
    return stencil_window_close(&target, STENCIL_OK);
}

stencil_status stencil_store_zero(const stencil_store *store, stencil_cells box) {
    return stencil_store_write(store, box, &(stencil_view){.dtype = STENCIL_F64, .ndim = 3});
}
