/* Kernels, their arguments and their launches. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "device/common.h"

stencil_status stencil_kernel_create(stencil_context *context, const stencil_text *source, unsigned flags,
                                     const char *name, stencil_kernel **kernel) {
    const stencil_program *program = NULL;
    STENCIL_TRY(stencil_program_get(context, source, flags, name, &program));
    size_t most_memories = (size_t)context->traits.argument_bytes / sizeof(void *);
    stencil_kernel *created =
        stencil_host_allocate(1, sizeof *created + most_memories * sizeof *created->memories, "a kernel");
    if (!created)
        return STENCIL_NO_MEMORY;
    created->context = stencil_context_retain(context);
    created->program = program;
    created->name = stencil_phrase_format("%s", name);
    stencil_status status = context->backend->create_kernel(created, name);
    if (status == STENCIL_OK)
        *kernel = created;
    else
        stencil_kernel_release(created);
    return status;
}

stencil_status stencil_kernel_create_op(stencil_context *context, stencil_dtype dtype,
                                        const stencil_file *const files[2], const char *name, stencil_kernel **kernel) {
    stencil_text source = {0};
    stencil_source_begin(&source, context, dtype);
    for (int i = 0; i < 2 && files[i]; i++)
        stencil_source_include(&source, files[i]);
    stencil_status status = stencil_kernel_create(context, &source, STENCIL_FLUSH_SUBNORMALS, name, kernel);
    free(source.data);
    return status;
}

void stencil_kernel_release(stencil_kernel *kernel) {
    if (!kernel)
        return;
    if (kernel->handle && !stencil_process_forked())
        kernel->context->backend->free_kernel(kernel);
    stencil_offsets_release(kernel->offsets);
    stencil_context_release(kernel->context);
    free(kernel);
}

/* Keeps a failure for the launch, by when other calls may have replaced the thread's message. */
static void note(stencil_kernel *kernel, stencil_status status) {
    kernel->status = status;
    if (status != STENCIL_OK)
        (void)snprintf(kernel->message, sizeof kernel->message, "%s", stencil_last_error());
}

static void pass(stencil_kernel *kernel, const stencil_memory *memory, const void *value, size_t bytes) {
    if (kernel->status == STENCIL_OK)
        note(kernel, kernel->context->backend->pass(kernel, kernel->passed, memory, value, bytes));
    kernel->bytes += bytes;
    if (memory && (int64_t)kernel->bytes <= kernel->context->traits.argument_bytes)
        kernel->memories[kernel->memory_count++] = (stencil_memory_argument){kernel->passed, memory};
    kernel->passed++;
}

void stencil_kernel_pass_value(stencil_kernel *kernel, const void *value, size_t bytes) {
    pass(kernel, NULL, value, bytes);
}

void stencil_kernel_pass_memory(stencil_kernel *kernel, const stencil_memory *memory) {
    if (kernel->status == STENCIL_OK)
        note(kernel, stencil_memory_claim(memory));
    pass(kernel, memory, NULL, sizeof(void *));
}

void stencil_kernel_pass_long(stencil_kernel *kernel, int64_t value) {
    stencil_kernel_pass_value(kernel, &value, sizeof value);
}

static stencil_status prepare_pool(stencil_kernel *kernel, stencil_memory *const *buffers, int count,
                                   stencil_memory **pool, const stencil_memory **table) {
    bool moved = false;
    for (int i = 0; i < count; i++)
        STENCIL_TRY(stencil_memory_claim(buffers[i]));
    STENCIL_TRY(stencil_pool_gather(kernel->context, buffers, count, pool, &moved));
    for (int i = 0; moved && i < kernel->memory_count; i++)
        STENCIL_TRY(kernel->context->backend->pass(kernel, kernel->memories[i].index, kernel->memories[i].memory, NULL,
                                                   sizeof(void *)));
    return stencil_offsets_get(kernel, buffers, count, table);
}

void stencil_kernel_pass_pool(stencil_kernel *kernel, stencil_memory *const *buffers, int count) {
    stencil_memory *pool = NULL;
    const stencil_memory *table = NULL;
    /* A second pool could swallow the first, whose table would then be wrong. */
    if (kernel->status == STENCIL_OK)
        note(kernel, kernel->has_pool
                         ? stencil_fail(STENCIL_INVALID, "the kernel %s can take only one pool", kernel->name.text)
                         : prepare_pool(kernel, buffers, count, &pool, &table));
    kernel->has_pool = true;
    stencil_kernel_pass_memory(kernel, pool);
    stencil_kernel_pass_memory(kernel, table);
}

int64_t stencil_kernel_largest_group(const stencil_kernel *kernel) { return (int64_t)kernel->largest_group; }

void stencil_kernel_fit_group(const stencil_kernel *kernel, const int64_t wanted[3], int64_t group[3]) {
    int64_t room = (int64_t)kernel->largest_group;
    for (int axis = 0; axis < 3; axis++) {
        group[axis] = stencil_clamp(wanted[axis], 1, room);
        room /= group[axis];
    }
}

stencil_status stencil_kernel_launch(stencil_kernel *kernel, const int64_t items[3], const int64_t group[3]) {
    size_t global[3];
    size_t local[3];
    int64_t fitted[3];
    stencil_kernel_fit_group(kernel, group, fitted);
    for (int axis = 0; axis < 3; axis++) {
        local[axis] = (size_t)fitted[axis];
        global[axis] = (size_t)stencil_round_up(stencil_max(items[axis], 1), fitted[axis]);
    }
    stencil_status status = kernel->status;
    int64_t bytes = (int64_t)kernel->bytes;
    const stencil_traits *device = &kernel->context->traits;
    kernel->passed = 0;
    kernel->bytes = 0;
    kernel->memory_count = 0;
    kernel->has_pool = false;
    kernel->status = STENCIL_OK;
    if (bytes > device->argument_bytes)
        return stencil_fail(STENCIL_UNSUPPORTED,
                            "the kernel %s takes %" PRId64 " bytes of arguments, and %s allows %" PRId64
                            ": use fewer fields",
                            kernel->name.text, bytes, device->name, device->argument_bytes);
    if (status != STENCIL_OK)
        return stencil_fail(status, "%s", kernel->message);
    return kernel->context->backend->launch(kernel, global, local);
}

stencil_status stencil_kernel_launch_list(stencil_kernel *kernel, int64_t items) {
    return stencil_kernel_launch(kernel, (int64_t[]){items, 1, 1}, (int64_t[]){STENCIL_LIST_GROUP, 1, 1});
}
