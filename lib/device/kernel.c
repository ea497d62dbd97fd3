/* Kernels, their arguments and their launches. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "device/program.h"

/* A kernel that states its group has been compiled to fit it, whatever limit the driver reports. */
static cl_int find_largest_group(stencil_kernel *kernel) {
    cl_device_id id = kernel->context->scope->id;
    size_t stated[3] = {0};
    cl_int code =
        clGetKernelWorkGroupInfo(kernel->handle, id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof stated, stated, NULL);
    kernel->largest_group = stated[0] * stated[1] * stated[2];
    if (code != CL_SUCCESS || kernel->largest_group)
        return code;
    return clGetKernelWorkGroupInfo(kernel->handle, id, CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t),
                                    &kernel->largest_group, NULL);
}

stencil_status stencil_kernel_create(stencil_context *context, const stencil_text *source, unsigned flags,
                                     const char *name, stencil_kernel **kernel) {
    const struct stencil_program *program = NULL;
    cl_int code = CL_SUCCESS;
    STENCIL_TRY(stencil_program_get(context, source, flags, name, &program));
    stencil_kernel *created = stencil_host_allocate(1, sizeof *created, "a kernel");
    if (!created)
        return STENCIL_NO_MEMORY;
    created->context = stencil_context_retain(context);
    created->program = program;
    created->name = stencil_phrase_format("%s", name);
    created->handle = clCreateKernel(program->compiled, name, &code);
    if (code == CL_SUCCESS)
        code = find_largest_group(created);
    if (code == CL_SUCCESS)
        *kernel = created;
    else
        stencil_kernel_release(created);
    return stencil_driver_check(code, "create a kernel");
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
        clReleaseKernel(kernel->handle);
    stencil_context_release(kernel->context);
    free(kernel);
}

void stencil_kernel_pass_value(stencil_kernel *kernel, const void *value, size_t bytes) {
    kernel->bytes += bytes;
    if (kernel->code == CL_SUCCESS)
        kernel->code = clSetKernelArg(kernel->handle, kernel->passed++, bytes, value);
}

void stencil_kernel_pass_memory(stencil_kernel *kernel, const stencil_memory *memory) {
    stencil_kernel_pass_value(kernel, memory ? &memory->handle : NULL, sizeof(cl_mem));
}

void stencil_kernel_pass_long(stencil_kernel *kernel, int64_t value) {
    stencil_kernel_pass_value(kernel, &value, sizeof value);
}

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
    cl_int code = kernel->code;
    int64_t bytes = (int64_t)kernel->bytes;
    const stencil_traits *device = &kernel->context->traits;
    kernel->passed = 0;
    kernel->bytes = 0;
    kernel->code = CL_SUCCESS;
    if (bytes > device->argument_bytes)
        return stencil_fail(STENCIL_UNSUPPORTED,
                            "the kernel %s takes %" PRId64 " bytes of arguments, and %s allows %" PRId64
                            ": use fewer fields",
                            kernel->name.text, bytes, device->name, device->argument_bytes);
    if (code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(kernel->context->queue, kernel->handle, 3, NULL, global, local, 0, NULL, NULL);
    return stencil_driver_check(code, "launch a kernel");
}

stencil_status stencil_kernel_launch_list(stencil_kernel *kernel, int64_t items) {
    return stencil_kernel_launch(kernel, (int64_t[]){items, 1, 1}, (int64_t[]){STENCIL_LIST_GROUP, 1, 1});
}
