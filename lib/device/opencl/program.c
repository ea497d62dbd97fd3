/* Compiles OpenCL programs, and reads what the compiler made of them. */
#include <stdlib.h>

#include "base/host.h"
#include "device/opencl/driver.h"

char *stencil_opencl_read_log(const stencil_context *context, const stencil_program *program) {
    size_t bytes = 0;
    clGetProgramBuildInfo(program->compiled, context->scope->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = stencil_host_allocate((int64_t)bytes + 1, 1, "a build log");
    if (log)
        clGetProgramBuildInfo(program->compiled, context->scope->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    return log;
}

static stencil_status report_build_failure(const stencil_context *context, const stencil_program *program) {
    char *log = stencil_opencl_read_log(context, program);
    if (!log)
        return STENCIL_NO_MEMORY;
    stencil_error_set("%s could not compile a kernel:\n%s", context->traits.name, log);
    free(log);
    return STENCIL_DEVICE_FAILED;
}

stencil_status stencil_opencl_compile(const stencil_context *context, stencil_program *program) {
    const stencil_opencl_device *device = (const stencil_opencl_device *)context->device;
    cl_device_id id = context->scope->id;
    STENCIL_TRY(device->pocl ? stencil_pocl_check_compiler() : STENCIL_OK);
    /* Without -w, warnings would reach the host's stderr. */
    program->options =
        stencil_phrase_format("-w%s%s", program->flags & STENCIL_FLUSH_SUBNORMALS ? " -cl-denorms-are-zero" : "",
                              context->traits.divides ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
    if (program->flags & STENCIL_READ_WRITE_IMAGES)
        program->options = stencil_phrase_format("%s -cl-std=CL%d.0", program->options.text, device->version);
    const char *source = program->source;
    cl_int code = CL_SUCCESS;
    program->compiled = clCreateProgramWithSource(context->scope->context, 1, &source, &program->length, &code);
    STENCIL_TRY(stencil_opencl_check(code, "create a program"));
    code = clBuildProgram(program->compiled, 1, &id, program->options.text, NULL, NULL);
    return code == CL_BUILD_PROGRAM_FAILURE ? report_build_failure(context, program)
                                            : stencil_opencl_check(code, "compile a program");
}

void stencil_opencl_free_program(stencil_program *program) { clReleaseProgram(program->compiled); }

/* A program lists a binary for each device of its context, and an adopted context can have several. */
static stencil_status fetch_binary(cl_program program, cl_device_id id, cl_uint count, cl_device_id *ids, size_t *sizes,
                                   unsigned char **binaries, void **binary, size_t *bytes) {
    cl_uint own = 0;
    cl_int code = clGetProgramInfo(program, CL_PROGRAM_DEVICES, count * sizeof(cl_device_id), ids, NULL);
    if (code == CL_SUCCESS)
        code = clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, NULL);
    STENCIL_TRY(stencil_opencl_check(code, "measure a binary"));
    while (own + 1 < count && ids[own] != id)
        own++;
    binaries[own] = stencil_host_allocate((int64_t)sizes[own], 1, "a binary");
    if (!binaries[own])
        return STENCIL_NO_MEMORY;
    code = clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries, NULL);
    if (code == CL_SUCCESS)
        *binary = binaries[own];
    else
        free(binaries[own]);
    *bytes = sizes[own];
    return stencil_opencl_check(code, "read a binary");
}

stencil_status stencil_opencl_read_binary(const stencil_context *context, const stencil_program *program, void **binary,
                                          size_t *bytes) {
    cl_uint count = 0;
    STENCIL_TRY(
        stencil_opencl_check(clGetProgramInfo(program->compiled, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL),
                             "count a program's devices"));
    cl_device_id *ids = stencil_host_allocate(count, sizeof(cl_device_id), "a binary");
    size_t *sizes = stencil_host_allocate(count, sizeof *sizes, "a binary");
    unsigned char **binaries = stencil_host_allocate(count, sizeof *binaries, "a binary");
    stencil_status status = ids && sizes && binaries ? fetch_binary(program->compiled, context->scope->id, count, ids,
                                                                    sizes, binaries, binary, bytes)
                                                     : STENCIL_NO_MEMORY;
    free(ids);
    free(sizes);
    free(binaries);
    return status;
}
