/* Contexts. All of a device's work in its primary context, which CUDA's runtime and the libraries on it use too. */
#include "device/cuda/driver.h"

/* The caller holds the scope's lock. The process keeps the context, with its programs. */
static stencil_status retain_primary(stencil_device *device) {
    void *primary = NULL;
    if (device->scope.context)
        return STENCIL_OK;
    STENCIL_TRY(stencil_cuda_check_compiler(device));
    int code = stencil_cu.cuDevicePrimaryCtxRetain(&primary, ((stencil_cuda_device *)device)->handle);
    device->scope.context = code ? NULL : primary;
    return stencil_cuda_check(code, "open the device");
}

stencil_status stencil_cuda_open(stencil_context *context) {
    STENCIL_TRY(retain_primary(context->device));
    void *primary = context->scope->context;
    STENCIL_CUDA_ENTER(primary);
    STENCIL_TRY(stencil_cuda_check(code, "open the device"));
    if (!context->queue)
        STENCIL_TRY(stencil_cuda_create_queue(primary, NULL, &context->queue));
    return stencil_cuda_create_queue(primary, NULL, &context->set_up);
}

void stencil_cuda_close(stencil_context *context) {
    stencil_cuda_free_queue(context->set_up);
    stencil_cuda_free_queue(context->queue);
}

stencil_status stencil_cuda_adopt(void *stream, stencil_context *context) {
    stencil_scope *scope = &context->device->scope;
    void *owner = NULL;
    if ((uintptr_t)stream == OUR_CU_STREAM_PER_THREAD)
        return stencil_fail(STENCIL_INVALID, "the per-thread stream is another one on each thread, and a context may "
                                             "be shared: give a stream that you have created, or the default one");
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's own name for the default stream. */
    stream = stream ? stream : (void *)(uintptr_t)OUR_CU_STREAM_LEGACY;
    pthread_mutex_lock(&scope->lock);
    stencil_status status = retain_primary(context->device);
    pthread_mutex_unlock(&scope->lock);
    STENCIL_TRY(status);
    STENCIL_CUDA_ENTER(scope->context);
    STENCIL_TRY(stencil_cuda_check(code, "open the device"));
    if (stencil_cu.cuStreamGetCtx(stream, &owner) || owner != scope->context)
        return stencil_fail(STENCIL_INVALID,
                            "the stream is not one of the primary context of CUDA's device %d, %s: name its own device",
                            (int)context->device->ordinal, context->device->traits.name);
    context->backend = context->device->backend;
    context->reason = "the caller's stream is on it";
    return stencil_cuda_create_queue(scope->context, stream, &context->queue);
}
