/* Buffers that wait for their next use. On a CPU, touching a new page costs as much as many steps over it do. */
#include "base/host.h"
#include "device/common.h"

enum { SMALLEST_BYTES = 2 << 20, SHARES_OF_THE_DEVICE = 16 };

/* Takes one of that size, or if there is none all of them. */
static stencil_memory *unlink_spare(stencil_spares *spares, stencil_context *context, size_t bytes) {
    pthread_mutex_lock(&context->pooled_lock);
    stencil_memory **link = &spares->first;
    while (*link && (*link)->bytes != bytes)
        link = &(*link)->next_spare;
    stencil_memory *found = *link;
    stencil_spares stale = {0};
    if (found) {
        *link = found->next_spare;
        spares->bytes -= bytes;
    } else {
        stale = *spares;
        *spares = (stencil_spares){0};
    }
    pthread_mutex_unlock(&context->pooled_lock);
    stencil_spares_release(&stale);
    return found;
}

stencil_status stencil_spares_take(stencil_spares *spares, stencil_context *context, size_t bytes, bool zeroed,
                                   const char *what, stencil_memory **memory) {
    STENCIL_TRY(stencil_process_claim());
    *memory = bytes < SMALLEST_BYTES
                  ? NULL
                  : unlink_spare(spares, context, (size_t)stencil_round_up((int64_t)bytes, STENCIL_MEMORY_GRAIN));
    if (!*memory)
        return stencil_memory_create(context, bytes, NULL, what, memory);
    return zeroed ? stencil_memory_clear(*memory) : STENCIL_OK;
}

void stencil_spares_offer(stencil_spares *spares, stencil_memory *memory) {
    if (!memory || memory->bytes < SMALLEST_BYTES || memory->context->traits.kind != STENCIL_CPU ||
        stencil_process_forked())
        return;
    pthread_mutex_lock(&memory->context->pooled_lock);
    if (spares->bytes + memory->bytes <= (size_t)memory->context->traits.memory_bytes / SHARES_OF_THE_DEVICE) {
        memory->next_spare = spares->first;
        spares->first = stencil_memory_retain(memory);
        spares->bytes += memory->bytes;
    }
    pthread_mutex_unlock(&memory->context->pooled_lock);
}

void stencil_spares_release(stencil_spares *spares) {
    while (spares->first) {
        stencil_memory *memory = spares->first;
        spares->first = memory->next_spare;
        stencil_memory_release(memory);
    }
}
