/* OpenCL's kernels and their launches. */
#include "device/opencl/driver.h"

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

stencil_status stencil_opencl_create_kernel(stencil_kernel *kernel, const char *name) {
    cl_int code = CL_SUCCESS;
    kernel->handle = clCreateKernel(kernel->program->compiled, name, &code);
    return stencil_opencl_check(code == CL_SUCCESS ? find_largest_group(kernel) : code, "create a kernel");
}

void stencil_opencl_free_kernel(stencil_kernel *kernel) { clReleaseKernel(kernel->handle); }

stencil_status stencil_opencl_describe_kernel(const stencil_kernel *kernel, stencil_kernel_info *info) {
    size_t largest = 0;
    size_t multiple = 0;
    const struct {
        cl_kernel_work_group_info name;
        size_t bytes;
        void *value;
    } queries[] = {{CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, &largest},
                   {CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, sizeof multiple, &multiple},
                   {CL_KERNEL_LOCAL_MEM_SIZE, sizeof(cl_ulong), &info->local_memory},
                   {CL_KERNEL_PRIVATE_MEM_SIZE, sizeof(cl_ulong), &info->private_memory}};
    for (size_t q = 0; q < sizeof queries / sizeof *queries; q++)
        STENCIL_TRY(
            stencil_opencl_check(clGetKernelWorkGroupInfo(kernel->handle, kernel->context->scope->id, queries[q].name,
                                                          queries[q].bytes, queries[q].value, NULL),
                                 "describe a kernel"));
    info->largest_group = (int64_t)largest;
    info->group_multiple = (int64_t)multiple;
    return STENCIL_OK;
}

stencil_status stencil_opencl_pass(stencil_kernel *kernel, unsigned index, const stencil_memory *memory,
                                   const void *value, size_t bytes) {
    cl_int code = clSetKernelArg(kernel->handle, index, bytes, memory ? &memory->handle : value);
    return stencil_opencl_check(code, "launch a kernel");
}

stencil_status stencil_opencl_launch(stencil_kernel *kernel, const size_t items[3], const size_t group[3]) {
    cl_int code = clEnqueueNDRangeKernel(kernel->context->queue, kernel->handle, 3, NULL, items, group, 0, NULL, NULL);
    return stencil_opencl_check(code, "launch a kernel");
}
