/* CUDA's kernels, and their arguments. */
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "device/cuda/driver.h"

typedef struct {
    void *functions[3]; /* By the axis that lies along CUDA's x. */
    stencil_cuda_launch next;
} cuda_kernel;

static stencil_status ask(const stencil_kernel *kernel, void *function, int attribute, int *value) {
    STENCIL_CUDA_ENTER(kernel->context->scope->context);
    return stencil_cuda_check(code ? code : stencil_cu.cuFuncGetAttribute(value, attribute, function),
                              "describe a kernel");
}

stencil_status stencil_cuda_create_kernel(stencil_kernel *kernel, const char *name) {
    cuda_kernel *own = kernel->handle = stencil_host_allocate(1, sizeof *own, name);
    int largest = 0;
    if (!own)
        return STENCIL_NO_MEMORY;
    STENCIL_TRY(stencil_cuda_find_function(kernel, 0, &own->functions[0]));
    STENCIL_TRY(ask(kernel, own->functions[0], OUR_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &largest));
    kernel->largest_group = (size_t)largest;
    return STENCIL_OK;
}

void stencil_cuda_free_kernel(stencil_kernel *kernel) { free(kernel->handle); }

stencil_status stencil_cuda_describe_kernel(const stencil_kernel *kernel, stencil_kernel_info *info) {
    const cuda_kernel *own = kernel->handle;
    int shared = 0;
    int local = 0;
    STENCIL_TRY(ask(kernel, own->functions[0], OUR_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &shared));
    STENCIL_TRY(ask(kernel, own->functions[0], OUR_CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, &local));
    info->largest_group = (int64_t)kernel->largest_group;
    info->group_multiple = stencil_cuda_device_of(kernel->context)->warp;
    info->local_memory = (uint64_t)shared;
    info->private_memory = (uint64_t)local;
    return STENCIL_OK;
}

/* Arguments come in order. One that comes again keeps its size. */
stencil_status stencil_cuda_pass(stencil_kernel *kernel, unsigned index, const stencil_memory *memory,
                                 const void *value, size_t bytes) {
    static const cu_address null;
    stencil_cuda_launch *next = &((cuda_kernel *)kernel->handle)->next;
    if (memory && memory->image.storage) {
        const stencil_cuda_image *image = memory->handle;
        value = &image->objects;
        bytes = sizeof image->objects;
    } else if (!value) {
        value = memory ? (const void *)&memory->handle : &null;
    }
    size_t words = (bytes + sizeof *next->words - 1) / sizeof *next->words;
    if (index >= STENCIL_CUDA_ARGUMENT_WORDS || next->starts[index] + words > STENCIL_CUDA_ARGUMENT_WORDS)
        return stencil_fail(STENCIL_UNSUPPORTED, "the kernel %s takes too many arguments: use fewer fields",
                            kernel->name.text);
    memcpy(next->words + next->starts[index], value, bytes);
    next->starts[index + 1] = (uint16_t)(next->starts[index] + words);
    next->count = index == kernel->passed ? index + 1 : next->count;
    return STENCIL_OK;
}

/* CUDA allows only 65535 groups along y and z. An axis that needs more changes places with x. */
stencil_status stencil_cuda_launch_kernel(stencil_kernel *kernel, const size_t items[3], const size_t group[3]) {
    const size_t *most = stencil_cuda_device_of(kernel->context)->most_groups;
    cuda_kernel *own = kernel->handle;
    int long_axis = items[1] / group[1] > most[1] ? 1 : items[2] / group[2] > most[2] ? 2 : 0;
    for (int axis = 0; axis < 3; axis++) {
        int along = axis == long_axis ? 0 : axis == 0 ? long_axis : axis;
        if (items[axis] / group[axis] > most[along])
            return stencil_fail(STENCIL_UNSUPPORTED,
                                "the kernel %s needs %zu groups along an axis, and CUDA allows %zu: split the grid",
                                kernel->name.text, items[axis] / group[axis], most[along]);
        own->next.grid[along] = (unsigned)(items[axis] / group[axis]);
        own->next.block[axis] = (unsigned)group[axis];
    }
    if (!own->functions[long_axis])
        STENCIL_TRY(stencil_cuda_find_function(kernel, long_axis, &own->functions[long_axis]));
    own->next.function = own->functions[long_axis];
    return stencil_cuda_enqueue(kernel->context->queue, &own->next);
}
