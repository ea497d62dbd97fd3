/* A driver that the loader does not list, for a system on which the loader finds no device.
 *
 * The loader reads its list once, so the driver is asked for its platforms as cl_khr_icd has a loader ask. The loader
 * then passes each call on through the table that starts every OpenCL object. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/os.h"
#include "device/opencl/driver.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char path[STENCIL_PATH_BYTES];
static char failure[STENCIL_PATH_BYTES + 256]; /* What to say, should the driver have been tried in vain. */

stencil_status stencil_reserve_name(const char *driver) {
    if (!*driver || strlen(driver) >= sizeof path)
        return stencil_fail(STENCIL_INVALID, "the driver's path is %s", *driver ? "too long" : "empty");
    pthread_mutex_lock(&lock);
    (void)snprintf(path, sizeof path, "%s", driver);
    pthread_mutex_unlock(&lock);
    return STENCIL_OK;
}

static cl_uint ask(cl_platform_id *platforms, cl_uint room) {
    typedef cl_int(CL_API_CALL * lister)(cl_uint room, cl_platform_id * platforms, cl_uint * count);
    typedef lister(CL_API_CALL * finder)(const char *name);
    cl_uint count = 0;
    /* It would list a device, and then seek its other files under its path as far as the space. */
    if (strstr(path, "libintelocl") && strchr(path, ' ')) {
        (void)snprintf(failure, sizeof failure, "%s cannot work from a path with a space: install it elsewhere", path);
        return 0;
    }
    void *driver = stencil_os_load(path);
    if (!driver) {
        (void)snprintf(failure, sizeof failure, "does not load (%s)", stencil_os_load_error());
        return 0;
    }
    finder find = (finder)stencil_os_symbol(driver, "clGetExtensionFunctionAddress");
    lister list = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    /* The objects of such a driver work only once the loader has given them a table of its own. */
    bool managed = list && find("clIcdSetPlatformDispatchDataKHR");
    (void)snprintf(failure, sizeof failure, "%s %s", path,
                   managed ? "is for version 2 of cl_khr_icd: name it in OCL_ICD_VENDORS instead"
                   : list  ? "offers none"
                           : "is not an OpenCL driver");
    return list && !managed && list(room, platforms, &count) == CL_SUCCESS ? count : 0;
}

cl_uint stencil_reserve_open(cl_platform_id *platforms, cl_uint room) {
    pthread_mutex_lock(&lock);
    cl_uint count = *path ? ask(platforms, room) : 0;
    pthread_mutex_unlock(&lock);
    return count;
}

stencil_status stencil_reserve_explain(void) {
    pthread_mutex_lock(&lock);
    stencil_status status = STENCIL_OK;
    if (*failure)
        status = stencil_fail(STENCIL_NO_DEVICE,
                              "no OpenCL device found: install your GPU's driver, or PoCL for the CPU (apt install "
                              "pocl-opencl-icd). The reserve driver %s",
                              failure);
    pthread_mutex_unlock(&lock);
    return status;
}
