/* Programs as CUDA's modules. */
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "device/cuda/driver.h"

typedef struct {
    void *context;
    stencil_cuda_binary binary;
    pthread_mutex_t lock; /* Guards the last two modules, which are built when a launch needs them. */
    void *modules[3];     /* By the axis that lies along CUDA's x. */
} compiled_program;

static void free_binary(stencil_cuda_binary *binary) {
    free(binary->data);
    free(binary->log);
}

static stencil_status obtain(const char *source, stencil_phrase version, stencil_phrase options,
                             stencil_cuda_binary *binary) {
    stencil_text key = {0};
    stencil_text_add(&key, "%s %s\n%s", version.text, options.text, source);
    stencil_status status = stencil_text_check(&key);
    if (status == STENCIL_OK && !stencil_cuda_cache_read(key.data, binary)) {
        status = stencil_nvrtc_compile(source, options, binary);
        if (status == STENCIL_OK)
            stencil_cuda_cache_write(key.data, binary);
    }
    free(key.data);
    return status;
}

static stencil_status build(const stencil_context *context, const stencil_program *program, int long_axis,
                            stencil_phrase *options, stencil_cuda_binary *binary) {
    compiled_program *compiled = program->compiled;
    stencil_phrase version;
    stencil_phrase target;
    STENCIL_TRY(stencil_nvrtc_open(stencil_cuda_device_of(context), &version, &target));
    /* Schedules must agree to the bit, so the compiler may not choose what to fuse. */
    *options = stencil_phrase_format("%s -std=c++17 -w -fmad=false -prec-div=true -prec-sqrt=true -ftz=%s", target.text,
                                     program->flags & STENCIL_FLUSH_SUBNORMALS ? "true" : "false");
    if (long_axis)
        *options = stencil_phrase_format("%s -DSTENCIL_LONG_AXIS=%d", options->text, long_axis);
    STENCIL_TRY(obtain(program->source, version, *options, binary));
    void *module = NULL;
    STENCIL_CUDA_ENTER(compiled->context);
    code = code ? code : stencil_cu.cuModuleLoadData(&module, binary->data);
    compiled->modules[long_axis] = code ? NULL : module;
    return stencil_cuda_check(code, "load a program");
}

stencil_status stencil_cuda_compile(const stencil_context *context, stencil_program *program) {
    compiled_program *compiled = stencil_host_allocate(1, sizeof *compiled, "a program");
    if (!compiled)
        return STENCIL_NO_MEMORY;
    compiled->context = context->scope->context;
    pthread_mutex_init(&compiled->lock, NULL);
    program->compiled = compiled;
    return build(context, program, 0, &program->options, &compiled->binary);
}

stencil_status stencil_cuda_find_function(const stencil_kernel *kernel, int long_axis, void **function) {
    compiled_program *compiled = kernel->program->compiled;
    stencil_cuda_binary binary = {0};
    stencil_phrase options;
    pthread_mutex_lock(&compiled->lock);
    stencil_status status = compiled->modules[long_axis]
                                ? STENCIL_OK
                                : build(kernel->context, kernel->program, long_axis, &options, &binary);
    pthread_mutex_unlock(&compiled->lock);
    free_binary(&binary);
    STENCIL_TRY(status);
    STENCIL_CUDA_ENTER(compiled->context);
    code = code ? code : stencil_cu.cuModuleGetFunction(function, compiled->modules[long_axis], kernel->name.text);
    return stencil_cuda_check(code, "create a kernel");
}

void stencil_cuda_free_program(stencil_program *program) {
    compiled_program *compiled = program->compiled;
    STENCIL_CUDA_ENTER(compiled->context);
    for (int axis = 0; axis < 3 && !code; axis++)
        if (compiled->modules[axis])
            stencil_cu.cuModuleUnload(compiled->modules[axis]);
    free_binary(&compiled->binary);
    pthread_mutex_destroy(&compiled->lock);
    free(compiled);
}

/* A program from the cache has none. */
char *stencil_cuda_read_log(const stencil_context *context, const stencil_program *program) {
    const compiled_program *compiled = program->compiled;
    const char *log = compiled->binary.log ? compiled->binary.log : "";
    (void)context;
    return stencil_host_copy(log, (int64_t)strlen(log) + 1, 1, "a build log");
}

stencil_status stencil_cuda_read_binary(const stencil_context *context, const stencil_program *program, void **binary,
                                        size_t *bytes) {
    const compiled_program *compiled = program->compiled;
    (void)context;
    *bytes = compiled->binary.bytes;
    *binary = stencil_host_copy(compiled->binary.data, (int64_t)*bytes, 1, "a binary");
    return *binary ? STENCIL_OK : STENCIL_NO_MEMORY;
}
