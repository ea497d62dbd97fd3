/* A store as a buffer, for kernels that do not read images. */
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
