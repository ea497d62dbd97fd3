/* Access to a store from outside a solver: as a buffer for kernels, and as a view for the host. */
#include <stdlib.h>

#include "base/error.h"
#include "field/store.h"

stencil_status stencil_store_borrow(const stencil_store *store, stencil_cells box, bool writes,
                                    stencil_borrowed *borrowed) {
    stencil_borrowed made = {*store, store->memory, box.begin[0], box.end[0] - box.begin[0], writes};
    stencil_layout *layout = &made.buffer.layout;
    if (!stencil_memory_image(store->memory)) {
        stencil_memory_retain(store->memory);
        *borrowed = made;
        return STENCIL_OK;
    }
    layout->origin = -made.first * layout->pitch[0];
    layout->length = made.planes * layout->pitch[0];
    STENCIL_TRY(stencil_memory_create(stencil_memory_context(store->memory),
                                      (size_t)layout->length * stencil_dtype_bytes(store->dtype), NULL,
                                      "a copy of an image", &made.buffer.memory));
    stencil_status status = stencil_image_copy(store->memory, made.buffer.memory, made.first, made.planes, false);
    if (status == STENCIL_OK)
        *borrowed = made;
    else
        stencil_memory_release(made.buffer.memory);
    return status;
}

stencil_status stencil_store_give_back(stencil_borrowed *borrowed, stencil_status status) {
    if (status == STENCIL_OK && borrowed->writes && borrowed->buffer.memory != borrowed->original)
        status =
            stencil_image_copy(borrowed->original, borrowed->buffer.memory, borrowed->first, borrowed->planes, true);
    stencil_memory_release(borrowed->buffer.memory);
    *borrowed = (stencil_borrowed){0};
    return status;
}

stencil_status stencil_window_open(const stencil_store *store, int ndim, stencil_cells box, stencil_access access,
                                   stencil_window *window) {
    int64_t element = (int64_t)stencil_dtype_bytes(store->dtype);
    stencil_window opened = {.view = {.dtype = store->dtype, .exponent = store->exponent, .ndim = ndim}};
    STENCIL_TRY(stencil_store_borrow(store, box, access != STENCIL_READ, &opened.borrowed));
    const stencil_store *buffer = &opened.borrowed.buffer;
    int64_t bytes = element;
    for (int axis = 0; axis < 3; axis++) {
        opened.view.shape[axis] = box.end[axis] - box.begin[axis];
        opened.view.stride[axis] = buffer->layout.pitch[axis] * element;
        bytes += (opened.view.shape[axis] - 1) * opened.view.stride[axis];
    }
    void *data = NULL;
    int64_t offset = stencil_layout_index(&buffer->layout, box.begin) * element;
    stencil_status status = stencil_memory_map(buffer->memory, (size_t)offset, (size_t)bytes, access, &data);
    if (status != STENCIL_OK) {
        stencil_store_give_back(&opened.borrowed, status);
        return status;
    }
    opened.mapped = opened.view.data = data;
    *window = opened;
    return STENCIL_OK;
}

stencil_status stencil_window_close(stencil_window *window, stencil_status status) {
    stencil_memory *memory = window->borrowed.buffer.memory;
    stencil_status closed = memory ? stencil_memory_unmap(memory, window->mapped) : STENCIL_OK;
    free(window->owned);
    window->owned = NULL;
    return stencil_store_give_back(&window->borrowed, status == STENCIL_OK ? closed : status);
}

stencil_status stencil_store_copy(const stencil_store *to, const int64_t corner[3], const stencil_store *from,
                                  stencil_cells box) {
    stencil_window source;
    stencil_window target = {0};
    STENCIL_TRY(stencil_window_open(from, 3, box, STENCIL_READ, &source));
    stencil_status status =
        stencil_window_open(to, 3, stencil_cells_move(box, box.begin, corner), STENCIL_MODIFY, &target);
    if (status == STENCIL_OK)
        stencil_view_copy(&target.view, &source.view);
    return stencil_window_close(&source, stencil_window_close(&target, status));
}

stencil_status stencil_store_write(const stencil_store *store, stencil_cells box, const stencil_view *values) {
    stencil_window target;
    if (stencil_cells_count(box) == 0)
        return STENCIL_OK;
    STENCIL_TRY(stencil_window_open(store, values->ndim, box, STENCIL_MODIFY, &target));
    stencil_view_copy(&target.view, values);
    return stencil_window_close(&target, STENCIL_OK);
}

stencil_status stencil_store_zero(const stencil_store *store, stencil_cells box) {
    return stencil_store_write(store, box, &(stencil_view){.dtype = STENCIL_F64, .ndim = 3});
}

/* OpenCL's boxes need planes that are a whole number of rows apart, so each plane goes by itself. */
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
