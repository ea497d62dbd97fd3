/* Device memory: its budget, its owners, and the host's access to it. */
#include <stdlib.h>

#include "base/host.h"
#include "device/common.h"

stencil_status stencil_memory_check(const stencil_context *context, long double total, long double largest,
                                    const char *what) {
    const stencil_device *device = context->device;
    long double used = atomic_load(&device->bytes_in_use);
    if (largest > device->max_allocation)
        return stencil_fail(STENCIL_NO_MEMORY, "%s needs an array of %s, and %s allows at most %s in one", what,
                            stencil_phrase_bytes(largest).text, device->traits.name,
                            stencil_phrase_bytes(device->max_allocation).text);
    if (used + total > device->traits.memory_bytes)
        return stencil_fail(STENCIL_NO_MEMORY, "%s needs %s, and %s has %s left", what,
                            stencil_phrase_bytes(total).text, device->traits.name,
                            stencil_phrase_bytes(device->traits.memory_bytes - used).text);
    return STENCIL_OK;
}

stencil_status stencil_memory_reserve(stencil_context *context, size_t bytes, const char *what,
                                      stencil_memory **memory) {
    STENCIL_TRY(stencil_process_claim());
    STENCIL_TRY(stencil_memory_check(context, bytes, bytes, what));
    *memory = stencil_host_allocate(1, sizeof **memory, what);
    if (!*memory)
        return STENCIL_NO_MEMORY;
    (*memory)->context = stencil_context_retain(context);
    (*memory)->bytes = (size_t)stencil_round_up(stencil_max((int64_t)bytes, 1), STENCIL_MEMORY_GRAIN);
    atomic_fetch_add(&context->device->bytes_in_use, (*memory)->bytes);
    return STENCIL_OK;
}

stencil_status stencil_memory_divide(stencil_memory *whole, int64_t start, size_t bytes, stencil_memory **part) {
    *part = stencil_host_allocate(1, sizeof **part, "a part of an array");
    if (!*part)
        return STENCIL_NO_MEMORY;
    **part = (stencil_memory){.context = stencil_context_retain(whole->context),
                              .bytes = bytes,
                              .image = whole->image,
                              .whole = stencil_memory_retain(whole),
                              .start = start};
    return STENCIL_OK;
}

stencil_status stencil_memory_create(stencil_context *context, size_t bytes, const void *data, const char *what,
                                     stencil_memory **memory) {
    stencil_memory *created = NULL;
    STENCIL_TRY(stencil_memory_reserve(context, bytes, what, &created));
    stencil_status status = context->backend->create_buffer(created, data, bytes);
    if (status == STENCIL_OK)
        *memory = created;
    else
        stencil_memory_release(created);
    return status;
}

stencil_memory *stencil_memory_retain(stencil_memory *memory) {
    stencil_references_add(&memory->references);
    return memory;
}

stencil_context *stencil_memory_context(const stencil_memory *memory) { return memory->context; }

static void unlist(stencil_memory *memory) {
    stencil_context *context = memory->context;
    pthread_mutex_lock(&context->pooled_lock);
    stencil_memory **link = &context->pooled;
    while (*link != memory)
        link = &(*link)->next_pooled;
    *link = memory->next_pooled;
    pthread_mutex_unlock(&context->pooled_lock);
}

void stencil_memory_release(stencil_memory *memory) {
    while (memory && stencil_references_drop(&memory->references)) {
        stencil_memory *whole = memory->whole;
        bool owns_handle = memory->handle && !(whole && memory->image.storage);
        if (memory->pooled && !stencil_process_forked())
            unlist(memory);
        if (owns_handle && !stencil_process_forked())
            memory->context->backend->free_memory(memory);
        if (!whole)
            atomic_fetch_sub(&memory->context->device->bytes_in_use, memory->bytes);
        stencil_context_release(memory->context);
        free(memory);
        memory = whole;
    }
}

size_t stencil_memory_bytes(const stencil_memory *memory) { return memory ? memory->bytes : 0; }

stencil_status stencil_memory_clear(stencil_memory *memory) {
    STENCIL_TRY(stencil_process_claim());
    return memory->context->backend->clear(memory, memory->context->queue);
}

stencil_status stencil_memory_copy(stencil_memory *to, const stencil_memory *from) {
    STENCIL_TRY(stencil_process_claim());
    STENCIL_TRY(stencil_memory_claim(from));
    return to->context->backend->copy(to, from);
}

stencil_status stencil_memory_map(stencil_memory *memory, size_t offset, size_t bytes, stencil_access access,
                                  void **pointer) {
    STENCIL_TRY(stencil_process_claim());
    STENCIL_TRY(stencil_memory_claim(memory));
    STENCIL_TRY(memory->context->backend->map(memory, offset, bytes, access, pointer));
    atomic_fetch_add(&memory->mappings, 1);
    stencil_references_add(&memory->references);
    return STENCIL_OK;
}

stencil_status stencil_memory_unmap(stencil_memory *memory, void *pointer) {
    stencil_status status = memory->context->backend->unmap(memory, pointer);
    atomic_fetch_sub(&memory->mappings, 1);
    stencil_memory_release(memory);
    return status;
}

stencil_status stencil_memory_send(stencil_memory *memory, void *data, size_t bytes) {
    return memory->context->backend->send(memory, data, bytes);
}

stencil_status stencil_memory_fetch(const stencil_memory *memory, size_t offset, size_t bytes, size_t pitch,
                                    size_t count, void *rows) {
    STENCIL_TRY(stencil_process_claim());
    STENCIL_TRY(stencil_memory_claim(memory));
    return memory->context->backend->copy_rows(memory, offset, bytes, pitch, count, rows, false);
}

stencil_status stencil_memory_put(stencil_memory *memory, size_t offset, size_t bytes, size_t pitch, size_t count,
                                  const void *rows) {
    STENCIL_TRY(stencil_process_claim());
    return memory->context->backend->copy_rows(memory, offset, bytes, pitch, count, (void *)rows, true);
}

void stencil_memory_take_back(stencil_memory *memory) { memory->lent = false; }
