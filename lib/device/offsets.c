/* The tables of offsets into a pool that a kernel has lately been passed. */
#include <stdlib.h>

#include "base/host.h"
#include "device/common.h"

/* Time levels rotate through a few orders, and each has its table. */
enum { KEPT_TABLES = 32 };

struct stencil_offsets {
    stencil_offsets *next; /* The most recently used comes first. */
    stencil_memory *table;
    int count;
    uint64_t entries[];
};

static uint64_t offset_of(const stencil_memory *buffer) { return buffer ? (uint64_t)buffer->start : 0; }

static bool describes(const stencil_offsets *offsets, stencil_memory *const *buffers, int count) {
    bool same = offsets->count == count;
    for (int i = 0; i < count && same; i++)
        same = offsets->entries[i] == offset_of(buffers[i]);
    return same;
}

static stencil_status create(stencil_context *context, stencil_memory *const *buffers, int count,
                             stencil_offsets **offsets) {
    size_t bytes = (size_t)count * sizeof(uint64_t);
    stencil_offsets *created = stencil_host_allocate(1, sizeof *created + bytes, "a pool's table");
    if (!created)
        return STENCIL_NO_MEMORY;
    created->count = count;
    for (int i = 0; i < count; i++)
        created->entries[i] = offset_of(buffers[i]);
    stencil_status status = stencil_memory_create(context, bytes, created->entries, "a pool's table", &created->table);
    if (status == STENCIL_OK)
        *offsets = created;
    else
        free(created);
    return status;
}

stencil_status stencil_offsets_get(stencil_kernel *kernel, stencil_memory *const *buffers, int count,
                                   const stencil_memory **table) {
    stencil_offsets **link = &kernel->offsets;
    for (int place = 1; *link && !describes(*link, buffers, count); place++)
        if (place < KEPT_TABLES) {
            link = &(*link)->next;
        } else {
            stencil_offsets_release(*link);
            *link = NULL;
        }
    stencil_offsets *found = *link;
    if (found)
        *link = found->next;
    else
        STENCIL_TRY(create(kernel->context, buffers, count, &found));
    found->next = kernel->offsets;
    kernel->offsets = found;
    *table = found->table;
    return STENCIL_OK;
}

void stencil_offsets_release(stencil_offsets *offsets) {
    while (offsets) {
        stencil_offsets *next = offsets->next;
        stencil_memory_release(offsets->table);
        free(offsets);
        offsets = next;
    }
}
