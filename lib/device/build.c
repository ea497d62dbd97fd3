/* What the driver says of a program and its kernels. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "device/program.h"

typedef struct {
    stencil_phrase name;
    stencil_kernel_info info;
} kernel_figures;

struct stencil_build {
    stencil_context *context; /* It keeps the program alive. */
    const struct stencil_program *program;
    char *log;
    unsigned char *binary;
    size_t binary_bytes;
    int count;
    kernel_figures kernels[];
};

static stencil_status measure(const stencil_kernel *kernel, const int64_t group[3], kernel_figures *figures) {
    size_t largest = 0;
    size_t multiple = 0;
    const struct {
        cl_kernel_work_group_info name;
        size_t bytes;
        void *value;
    } queries[] = {{CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, &largest},
                   {CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, sizeof multiple, &multiple},
                   {CL_KERNEL_LOCAL_MEM_SIZE, sizeof(cl_ulong), &figures->info.local_memory},
                   {CL_KERNEL_PRIVATE_MEM_SIZE, sizeof(cl_ulong), &figures->info.private_memory}};
    for (size_t q = 0; q < sizeof queries / sizeof *queries; q++)
        STENCIL_TRY(
            stencil_driver_check(clGetKernelWorkGroupInfo(kernel->handle, kernel->context->scope->id, queries[q].name,
                                                          queries[q].bytes, queries[q].value, NULL),
                                 "describe a kernel"));
    figures->name = kernel->name;
    figures->info.name = figures->name.text;
    figures->info.largest_group = (int64_t)largest;
    figures->info.group_multiple = (int64_t)multiple;
    stencil_kernel_fit_group(kernel, group, figures->info.group);
    return STENCIL_OK;
}

stencil_status stencil_build_create(int count, stencil_kernel *const *kernels, const int64_t (*groups)[3],
                                    stencil_build **build) {
    STENCIL_TRY(stencil_process_claim());
    stencil_build *created =
        stencil_host_allocate(1, sizeof *created + (size_t)count * sizeof *created->kernels, "a build");
    if (!created)
        return STENCIL_NO_MEMORY;
    created->context = stencil_context_retain(kernels[0]->context);
    created->program = kernels[0]->program;
    created->count = count;
    created->log = stencil_program_log(created->context, created->program->compiled);
    stencil_status status = created->log ? STENCIL_OK : STENCIL_NO_MEMORY;
    for (int k = 0; k < count && status == STENCIL_OK; k++)
        status = measure(kernels[k], groups[k], &created->kernels[k]);
    if (status == STENCIL_OK)
        *build = created;
    else
        stencil_build_release(created);
    return status;
}

void stencil_build_release(stencil_build *build) {
    STENCIL_ENTER();
    if (!build)
        return;
    stencil_context_release(build->context);
    free(build->log);
    free(build->binary);
    free(build);
}

stencil_status stencil_build_get_info(const stencil_build *build, stencil_build_info *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(build);
    STENCIL_REQUIRE(info);
    stencil_build_info filled = {0, build->program->source, build->program->options.text, build->log, build->count};
    return stencil_options_write(info, &filled, sizeof filled, "stencil_build_info");
}

stencil_status stencil_build_get_kernel(const stencil_build *build, int64_t index, stencil_kernel_info *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(build);
    STENCIL_REQUIRE(info);
    if (index < 0 || index >= build->count)
        return stencil_fail(STENCIL_INVALID, "there is no kernel %" PRId64 ": the build has %d", index, build->count);
    return stencil_options_write(info, &build->kernels[index].info, sizeof *info, "stencil_kernel_info");
}

/* A program lists a binary for each device of its context, and an adopted context can have several. */
static stencil_status fetch_binary(stencil_build *build, cl_uint count, cl_device_id *ids, size_t *sizes,
                                   unsigned char **binaries) {
    cl_program program = build->program->compiled;
    cl_uint own = 0;
    cl_int code = clGetProgramInfo(program, CL_PROGRAM_DEVICES, count * sizeof(cl_device_id), ids, NULL);
    if (code == CL_SUCCESS)
        code = clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, NULL);
    STENCIL_TRY(stencil_driver_check(code, "measure a binary"));
    while (own + 1 < count && ids[own] != build->context->scope->id)
        own++;
    binaries[own] = stencil_host_allocate((int64_t)sizes[own], 1, "a binary");
    if (!binaries[own])
        return STENCIL_NO_MEMORY;
    code = clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries, NULL);
    if (code == CL_SUCCESS)
        build->binary = binaries[own];
    else
        free(binaries[own]);
    build->binary_bytes = sizes[own];
    return stencil_driver_check(code, "read a binary");
}

static stencil_status load_binary(stencil_build *build) {
    cl_uint count = 0;
    STENCIL_TRY(stencil_driver_check(
        clGetProgramInfo(build->program->compiled, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL),
        "count a program's devices"));
    cl_device_id *ids = stencil_host_allocate(count, sizeof(cl_device_id), "a binary");
    size_t *sizes = stencil_host_allocate(count, sizeof *sizes, "a binary");
    unsigned char **binaries = stencil_host_allocate(count, sizeof *binaries, "a binary");
    stencil_signals signals;
    pthread_mutex_lock(&build->context->scope->lock);
    stencil_signals_save(&signals);
    stencil_status status =
        ids && sizes && binaries ? fetch_binary(build, count, ids, sizes, binaries) : STENCIL_NO_MEMORY;
    stencil_signals_restore(&signals);
    pthread_mutex_unlock(&build->context->scope->lock);
    free(ids);
    free(sizes);
    free(binaries);
    return status;
}

stencil_status stencil_build_get_binary(stencil_build *build, const void **data, uint64_t *bytes) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(build);
    STENCIL_REQUIRE(data);
    STENCIL_REQUIRE(bytes);
    STENCIL_TRY(stencil_process_claim());
    if (!build->binary)
        STENCIL_TRY(load_binary(build));
    *data = build->binary;
    *bytes = build->binary_bytes;
    return STENCIL_OK;
}
