/* Lists the devices of every driver, once. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "device/driver.h"

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64, NAME_BYTES = 256 };

static pthread_once_t discovered = PTHREAD_ONCE_INIT;
static stencil_device devices[MAX_DEVICES];
static struct { char device[NAME_BYTES], platform[NAME_BYTES], driver[NAME_BYTES]; } names[MAX_DEVICES];
static int64_t device_count;

stencil_status stencil_driver_check(cl_int code, const char *action) {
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

/* Any numeric property, or zero if the device does not know it. */
static uint64_t property(cl_device_id id, cl_device_info name) {
    union {
        cl_uint narrow;
        cl_ulong wide;
    } value = {.wide = 0};
    size_t bytes = 0;
    if (clGetDeviceInfo(id, name, sizeof value, &value, &bytes) != CL_SUCCESS)
        return 0;
    return bytes == sizeof value.narrow ? value.narrow : value.wide;
}

static stencil_device_kind kind_of(cl_device_id id) {
    uint64_t type = property(id, CL_DEVICE_TYPE);
    if (type & CL_DEVICE_TYPE_CPU)
        return STENCIL_CPU;
    return type & CL_DEVICE_TYPE_GPU ? STENCIL_GPU : STENCIL_ACCELERATOR;
}

static bool has_extension(cl_device_id id, const char *name) {
    size_t bytes = 0;
    clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, 0, NULL, &bytes);
    char *list = calloc(bytes + 1, 1);
    bool found =
        list && clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, bytes, list, NULL) == CL_SUCCESS && strstr(list, name);
    free(list);
    return found;
}

static void find_image_limits(cl_device_id id, stencil_device *device) {
    enum { MAX_READ_WRITE_IMAGE_ARGS = 0x104C }; /* From OpenCL 2.0. */
    stencil_traits *traits = &device->traits;
    char version[NAME_BYTES] = "";
    clGetDeviceInfo(id, CL_DEVICE_VERSION, NAME_BYTES - 1, version, NULL);
    device->version = (int)strtol(version + strlen("OpenCL"), NULL, 10);
    traits->images = traits->single_channel_images = property(id, CL_DEVICE_IMAGE_SUPPORT);
    traits->writes_3d_images = traits->images && has_extension(id, "cl_khr_3d_image_writes");
    traits->read_write_images = traits->images && device->version >= 2 && property(id, MAX_READ_WRITE_IMAGE_ARGS);
    traits->image_2d[0] = (int64_t)property(id, CL_DEVICE_IMAGE2D_MAX_WIDTH);
    traits->image_2d[1] = (int64_t)property(id, CL_DEVICE_IMAGE2D_MAX_HEIGHT);
    traits->image_3d[0] = (int64_t)property(id, CL_DEVICE_IMAGE3D_MAX_WIDTH);
    traits->image_3d[1] = (int64_t)property(id, CL_DEVICE_IMAGE3D_MAX_HEIGHT);
    traits->image_3d[2] = (int64_t)property(id, CL_DEVICE_IMAGE3D_MAX_DEPTH);
    traits->image_layers = (int64_t)property(id, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE);
}

static void add_device(const char *platform, bool pocl, cl_device_id id) {
    int64_t index = device_count;
    stencil_device *device = &devices[index];
    clGetDeviceInfo(id, CL_DEVICE_NAME, NAME_BYTES - 1, names[index].device, NULL);
    clGetDeviceInfo(id, CL_DRIVER_VERSION, NAME_BYTES - 1, names[index].driver, NULL);
    memcpy(names[index].platform, platform, NAME_BYTES);
    device->scope.id = id;
    device->traits = (stencil_traits){
        .name = names[index].device,
        .driver = names[index].driver,
        .kind = kind_of(id),
        .integrated = kind_of(id) == STENCIL_GPU && property(id, CL_DEVICE_HOST_UNIFIED_MEMORY),
        .float64 = property(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
        .divides = (property(id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
        .fused = (property(id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_FMA) != 0,
        .cores = (int64_t)property(id, CL_DEVICE_MAX_COMPUTE_UNITS),
        .vector_bytes = (int64_t)(property(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT) * sizeof(float)),
        .cache_bytes = (int64_t)property(id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
        .memory_bytes = (int64_t)property(id, CL_DEVICE_GLOBAL_MEM_SIZE),
        .local_bytes = (int64_t)property(id, CL_DEVICE_LOCAL_MEM_SIZE),
        .largest_group = (int64_t)property(id, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .argument_bytes = (int64_t)property(id, CL_DEVICE_MAX_PARAMETER_SIZE),
    };
    device->pocl = pocl && device->traits.kind == STENCIL_CPU;
    find_image_limits(id, device);
    device->info = (stencil_device_info){
        .index = index,
        .name = names[index].device,
        .platform = names[index].platform,
        .driver = names[index].driver,
        .kind = device->traits.kind,
        .float64 = device->traits.float64,
        .compute_units = device->traits.cores,
        .memory = (uint64_t)device->traits.memory_bytes,
        .max_allocation = property(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .images = device->traits.images,
        .read_write_images = device->traits.read_write_images,
    };
    /* Nothing can be planned for a device that does not answer these. */
    if (!(device->traits.cores && device->traits.largest_group && device->traits.argument_bytes &&
          device->info.memory && device->info.max_allocation))
        return;
    pthread_mutex_init(&device->scope.lock, NULL);
    device_count++;
}

/* A driver that fails, or has no device, must not hide the others. */
static void discover(void) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    stencil_signals signals;
    stencil_signals_save(&signals);
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count = 0;
        char platform[NAME_BYTES] = "";
        clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, NAME_BYTES - 1, platform, NULL);
        bool pocl = stencil_pocl_notice(platform);
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) != CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < count && d < MAX_DEVICES && device_count < MAX_DEVICES; d++)
            if (property(ids[d], CL_DEVICE_AVAILABLE) && property(ids[d], CL_DEVICE_COMPILER_AVAILABLE))
                add_device(platform, pocl, ids[d]);
    }
    stencil_signals_restore(&signals);
}

stencil_status stencil_device_count(int64_t *count) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(count);
    STENCIL_TRY(stencil_process_claim());
    pthread_once(&discovered, discover);
    *count = device_count;
    if (device_count > 0)
        return STENCIL_OK;
    STENCIL_TRY(stencil_pocl_check_cache(STENCIL_NO_DEVICE));
    return stencil_fail(STENCIL_NO_DEVICE, "no OpenCL device found: install your GPU's driver, or PoCL for the CPU "
                                           "(apt install pocl-opencl-icd)");
}

stencil_status stencil_device_find(int64_t index, stencil_device **device) {
    int64_t count = 0;
    STENCIL_TRY(stencil_device_count(&count));
    if (index < 0 || index >= count)
        return stencil_fail(STENCIL_INVALID, "there is no device %" PRId64 ": they are numbered 0 to %" PRId64, index,
                            count - 1);
    *device = &devices[index];
    return STENCIL_OK;
}

stencil_status stencil_device_get_info(int64_t index, stencil_device_info *info) {
    STENCIL_ENTER();
    stencil_device *device = NULL;
    STENCIL_REQUIRE(info);
    STENCIL_TRY(stencil_device_find(index, &device));
    stencil_device_info now = device->info;
    now.memory_in_use = atomic_load(&device->bytes_in_use);
    now.compilations = atomic_load(&device->compilations);
    return stencil_options_write(info, &now, sizeof now, "stencil_device_info");
}
