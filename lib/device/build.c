/* What the driver says of a program and its kernels. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "device/common.h"

typedef struct {
    stencil_phrase name;
    stencil_kernel_info info;
} kernel_figures;

struct stencil_build {
    stencil_context *context; /* It keeps the program alive. */
    const stencil_program *program;
    char *log;
    void *binary;
    size_t binary_bytes;
    int count;
    kernel_figures kernels[];
};

static stencil_status measure(const stencil_kernel *kernel, const int64_t group[3], kernel_figures *figures) {
    STENCIL_TRY(kernel->context->backend->describe_kernel(kernel, &figures->info));
    figures->name = kernel->name;
    figures->info.name = figures->name.text;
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
    created->log = created->context->backend->read_log(created->context, created->program);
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

static stencil_status load_binary(stencil_build *build) {
    stencil_handlers handlers;
    pthread_mutex_lock(&build->context->scope->lock);
    stencil_handlers_save(&handlers);
    stencil_status status =
        build->context->backend->read_binary(build->context, build->program, &build->binary, &build->binary_bytes);
    stencil_handlers_restore(&handlers);
    pthread_mutex_unlock(&build->context->scope->lock);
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
