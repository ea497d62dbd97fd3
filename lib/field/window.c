/* Access to a store from outside a solver: as a buffer for kernels, and as a view for the host. */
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
    opened.view.data = data;
    *window = opened;
    return STENCIL_OK;
}

stencil_status stencil_window_close(stencil_window *window, stencil_status status) {
    stencil_memory *memory = window->borrowed.buffer.memory;
    stencil_status closed = memory ? stencil_memory_unmap(memory, window->view.data) : STENCIL_OK;
    return stencil_store_give_back(&window->borrowed, status == STENCIL_OK ? closed : status);
}

stencil_status stencil_store_copy(const stencil_store *to, const stencil_store *from, stencil_cells box) {
    stencil_window source;
    stencil_window target = {0};
    STENCIL_TRY(stencil_window_open(from, 3, box, STENCIL_READ, &source));
    stencil_status status = stencil_window_open(to, 3, box, STENCIL_MODIFY, &target);
    if (status == STENCIL_OK)
        stencil_view_copy(&target.view, &source.view);
    return stencil_window_close(&source, stencil_window_close(&target, status));
}
