#include "device/program.h"

#include <stdlib.h>
#include <string.h>

#include "base/diagnostics.h"
#include "base/error.h"
#include "base/host.h"

char *stencil_program_log(const stencil_context *context, cl_program program) {
    size_t bytes = 0;
    clGetProgramBuildInfo(program, context->scope->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = stencil_host_allocate((int64_t)bytes + 1, 1, "a build log");
    if (log)
        clGetProgramBuildInfo(program, context->scope->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    return log;
}

static stencil_status report_build_failure(const stencil_context *context, cl_program program) {
    char *log = stencil_program_log(context, program);
    if (!log)
        return STENCIL_NO_MEMORY;
    stencil_error_set("%s could not compile a kernel:\n%s", context->traits.name, log);
    free(log);
    return STENCIL_DEVICE_FAILED;
}

static stencil_status compile(stencil_context *context, const char *name, struct stencil_program *program) {
    STENCIL_TRY(context->device->pocl ? stencil_pocl_check_compiler() : STENCIL_OK);
    stencil_diagnose(STENCIL_COMPILING, "compiling the kernel %s for %s", name, context->traits.name);
    /* Without -w, warnings would reach the host's stderr. */
    program->options = stencil_phrase_format("%s%s%s", program->flags & STENCIL_OWN_WARNINGS ? "" : "-w",
                                             program->flags & STENCIL_FLUSH_SUBNORMALS ? " -cl-denorms-are-zero" : "",
                                             context->traits.divides ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
    if (program->flags & STENCIL_READ_WRITE_IMAGES)
        program->options = stencil_phrase_format("%s -cl-std=CL%d.0", program->options.text, context->device->version);
    const char *source = program->source;
    cl_int code = CL_SUCCESS;
    program->compiled = clCreateProgramWithSource(context->scope->context, 1, &source, &program->length, &code);
    STENCIL_TRY(stencil_driver_check(code, "create a program"));
    stencil_signals signals;
    stencil_signals_save(&signals);
    code = clBuildProgram(program->compiled, 1, &context->scope->id, program->options.text, NULL, NULL);
    stencil_signals_restore(&signals);
    stencil_status status = code == CL_BUILD_PROGRAM_FAILURE ? report_build_failure(context, program->compiled)
                                                             : stencil_driver_check(code, "compile a program");
    if (status != STENCIL_OK)
        clReleaseProgram(program->compiled);
    return status;
}

static stencil_status find_or_add(stencil_context *context, const stencil_text *source, unsigned flags,
                                  const char *name, const struct stencil_program **found) {
    for (const struct stencil_program *known = context->scope->programs; known; known = known->next)
        if (known->flags == flags && known->length == source->length &&
            memcmp(known->source, source->data, source->length) == 0) {
            *found = known;
            return STENCIL_OK;
        }
    struct stencil_program *program = stencil_host_allocate(1, sizeof *program + source->length + 1, "a program");
    if (!program)
        return STENCIL_NO_MEMORY;
    program->flags = flags;
    program->length = source->length;
    memcpy(program->source, source->data, source->length);
    stencil_status status = compile(context, name, program);
    if (status != STENCIL_OK) {
        free(program);
        return status;
    }
    program->next = context->scope->programs;
    context->scope->programs = program;
    atomic_fetch_add(&context->device->compilations, 1);
    *found = program;
    return STENCIL_OK;
}

stencil_status stencil_program_get(stencil_context *context, const stencil_text *source, unsigned flags,
                                   const char *name, const struct stencil_program **program) {
    STENCIL_TRY(stencil_text_check(source));
    STENCIL_TRY(stencil_process_claim());
    pthread_mutex_lock(&context->scope->lock);
    stencil_status status = find_or_add(context, source, flags, name, program);
    pthread_mutex_unlock(&context->scope->lock);
    return status;
}

void stencil_programs_release(stencil_scope *scope) {
    while (scope->programs) {
        struct stencil_program *program = scope->programs;
        scope->programs = program->next;
        clReleaseProgram(program->compiled);
        free(program);
    }
}
