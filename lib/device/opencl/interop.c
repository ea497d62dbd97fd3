/* What stencil/opencl.h needs. These calls stand above the table, and check which back end they are on. */
#include "device/opencl/interop.h"

#include "base/host.h"
#include "device/common.h"
#include "device/opencl/driver.h"

stencil_status stencil_opencl_set_reserve(const char *driver) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(driver);
    return stencil_reserve_name(driver);
}

stencil_status stencil_context_check_opencl(const stencil_context *context, const char *what) {
    if (context->backend == &stencil_opencl)
        return STENCIL_OK;
    return stencil_fail(STENCIL_UNSUPPORTED,
                        "%s needs OpenCL, and this context reaches %s through %s: choose an OpenCL device", what,
                        context->traits.name, context->backend->name);
}

stencil_status stencil_context_adopt(cl_command_queue queue, stencil_context **context) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(queue);
    STENCIL_REQUIRE(context);
    int64_t count = 0;
    STENCIL_TRY(stencil_device_count(&count)); /* The queue's device must have been listed. */
    stencil_context *created = stencil_host_allocate(1, sizeof *created, "a context");
    return created ? stencil_context_complete(created, stencil_opencl_adopt(queue, created), context)
                   : STENCIL_NO_MEMORY;
}

stencil_status stencil_context_get_queue(const stencil_context *context, cl_command_queue *queue) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(context);
    STENCIL_REQUIRE(queue);
    STENCIL_TRY(stencil_context_check_opencl(context, "a cl_command_queue"));
    *queue = context->queue;
    return STENCIL_OK;
}

stencil_status stencil_context_mark(stencil_context *context, cl_event *done) {
    STENCIL_TRY(stencil_process_claim());
    STENCIL_TRY(stencil_context_check_opencl(context, "a cl_event"));
    return stencil_opencl_mark(context, done);
}

stencil_status stencil_context_follow(stencil_context *context, int64_t count, const cl_event *events) {
    STENCIL_TRY(stencil_process_claim());
    STENCIL_TRY(stencil_context_check_opencl(context, "a list of cl_event"));
    return stencil_opencl_follow(context, count, events);
}

cl_mem stencil_memory_handle(stencil_memory *memory) {
    memory->lent = memory->context->backend == &stencil_opencl;
    return memory->lent ? memory->handle : NULL;
}
