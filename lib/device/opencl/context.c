/* OpenCL contexts: our own, and those of the caller's queues. */
#include "device/opencl/driver.h"

stencil_status stencil_opencl_open(stencil_context *context) {
    stencil_scope *scope = context->scope;
    cl_device_id id = scope->id;
    cl_int code = CL_SUCCESS;
    if (!scope->context)
        scope->context = clCreateContext(NULL, 1, &id, NULL, NULL, &code);
    if (code == CL_SUCCESS && !context->queue)
        context->queue = clCreateCommandQueue(scope->context, id, 0, &code);
    STENCIL_TRY(stencil_opencl_check(code, "open the device"));
    context->set_up = clCreateCommandQueue(scope->context, id, 0, &code);
    return stencil_opencl_check(code, "open a second queue");
}

void stencil_opencl_close(stencil_context *context) {
    if (context->set_up)
        clReleaseCommandQueue(context->set_up);
    clReleaseCommandQueue(context->queue);
    if (context->adopted.context)
        clReleaseContext(context->adopted.context);
}

stencil_status stencil_opencl_adopt(cl_command_queue queue, stencil_context *context) {
    stencil_scope *scope = &context->adopted;
    cl_command_queue_properties properties = 0;
    cl_int code = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    if (code == CL_SUCCESS)
        code = clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &scope->id, NULL);
    if (code == CL_SUCCESS)
        code = clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &scope->context, NULL);
    if (code == CL_INVALID_COMMAND_QUEUE)
        return stencil_fail(STENCIL_INVALID, "the driver does not know the queue");
    STENCIL_TRY(stencil_opencl_check(code, "describe the queue"));
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return stencil_fail(STENCIL_INVALID,
                            "the queue is out of order: give one in the same context that is in order");
    STENCIL_TRY(stencil_opencl_find_device(scope->id, &context->device));
    STENCIL_TRY(stencil_opencl_check(clRetainCommandQueue(queue), "retain the queue"));
    /* Intel's driver forgets a context that only its queues hold. */
    code = clRetainContext(scope->context);
    if (code != CL_SUCCESS)
        clReleaseCommandQueue(queue);
    STENCIL_TRY(stencil_opencl_check(code, "retain the queue's context"));
    pthread_mutex_init(&scope->lock, NULL);
    context->queue = queue;
    context->scope = scope;
    context->reason = "the caller's queue is on it";
    return STENCIL_OK;
}
