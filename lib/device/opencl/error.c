/* What OpenCL's codes mean. */
#include "device/opencl/driver.h"

stencil_status stencil_opencl_check(cl_int code, const char *action) {
    if (code == CL_SUCCESS)
        return STENCIL_OK;
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY)
        return stencil_fail(STENCIL_NO_MEMORY, "could not %s: the driver is out of memory (OpenCL error %d)", action,
                            code);
    /* No code means a reset. These are what drivers give after one, and the last is NVIDIA's own. */
    if (code == CL_OUT_OF_RESOURCES || code == CL_INVALID_COMMAND_QUEUE || code == CL_DEVICE_NOT_AVAILABLE ||
        code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST || code == -9999)
        return stencil_fail(
            STENCIL_DEVICE_FAILED,
            "could not %s: OpenCL error %d. The driver is out of resources, or has reset the device, as "
            "a display's driver does when one kernel runs for about two seconds. After a reset, start "
            "the program again, on a GPU that drives no display or with a longer limit",
            action, code);
    return stencil_fail(STENCIL_DEVICE_FAILED, "could not %s: OpenCL error %d", action, code);
}
