/* Gives other libraries a buffer's own address. */
#include "device/common.h"

/* Whether a mapping is the buffer itself, which then sees what the device writes. OpenCL does not promise that. */
static stencil_status try_mapping(stencil_context *context, int *verdict) {
    static const uint64_t mark = 0x5ee71e57;
    stencil_memory *scratch = NULL;
    void *mapped = NULL;
    stencil_status status = stencil_memory_create(context, sizeof mark, NULL, "a trial", &scratch);
    if (status == STENCIL_OK)
        status = stencil_memory_map(scratch, 0, sizeof mark, STENCIL_READ, &mapped);
    if (status == STENCIL_OK) {
        status = stencil_memory_put(scratch, 0, sizeof mark, sizeof mark, 1, &mark);
        status = status == STENCIL_OK ? stencil_context_finish(context) : status;
        *verdict = *(const uint64_t *)mapped == mark ? 1 : -1;
        stencil_status unmapped = stencil_memory_unmap(scratch, mapped);
        status = status == STENCIL_OK ? unmapped : status;
    }
    stencil_memory_release(scratch);
    return status;
}

static stencil_status find_on_host(stencil_memory *memory, void **address) {
    stencil_context *context = memory->context;
    int verdict = context->traits.kind == STENCIL_CPU ? context->device->maps_in_place : -1;
    if (verdict == 0)
        STENCIL_TRY(try_mapping(context, &verdict));
    context->device->maps_in_place = verdict;
    if (verdict < 0)
        return stencil_fail(STENCIL_UNSUPPORTED,
                            "%s does not share its memory through %s: read the field, or for an NVIDIA GPU set "
                            "STENCIL_BACKEND=cuda",
                            context->traits.name, context->backend->name);
    STENCIL_TRY(stencil_memory_map(memory, 0, memory->bytes, STENCIL_READ, address));
    return stencil_memory_unmap(memory, *address);
}

stencil_status stencil_memory_expose(stencil_memory *memory, void **address, int64_t *ordinal) {
    stencil_context *context = memory->context;
    STENCIL_TRY(stencil_memory_claim(memory));
    STENCIL_TRY(stencil_context_finish(context));
    *ordinal = context->device->ordinal;
    if (context->backend->count_view) {
        context->backend->count_view(memory, 1);
        *address = memory->handle;
    } else {
        STENCIL_TRY(find_on_host(memory, address));
    }
    atomic_fetch_add(&memory->mappings, 1);
    stencil_memory_retain(memory);
    return STENCIL_OK;
}

void stencil_memory_conceal(stencil_memory *memory) {
    if (memory->context->backend->count_view && !stencil_process_forked())
        memory->context->backend->count_view(memory, -1);
    atomic_fetch_sub(&memory->mappings, 1);
    stencil_memory_release(memory);
}
