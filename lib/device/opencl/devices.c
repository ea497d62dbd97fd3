/* Finds the devices of every OpenCL driver, and what they can do. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "device/opencl/driver.h"

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64, NAME_BYTES = STENCIL_OPENCL_NAME_BYTES };

static stencil_opencl_device listed[MAX_DEVICES];
static int listed_count;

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

static void find_image_limits(cl_device_id id, stencil_opencl_device *device) {
    enum { MAX_READ_WRITE_IMAGE_ARGS = 0x104C }; /* From OpenCL 2.0. */
    stencil_traits *traits = &device->common.traits;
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

/* From cl_khr_device_uuid or cl_khr_pci_bus_info. Each answer has 16 bytes, and other devices refuse the question. */
static void find_identity(cl_device_id id, int64_t identity[2]) {
    static const cl_device_info questions[] = {0x106A, 0x410F};
    for (size_t q = 0; q < sizeof questions / sizeof *questions && !identity[0] && !identity[1]; q++)
        if (clGetDeviceInfo(id, questions[q], 2 * sizeof *identity, identity, NULL) != CL_SUCCESS)
            identity[0] = identity[1] = 0;
}

/* False for a device that leaves out an answer without which nothing can be planned. */
static bool describe(cl_device_id id, const char *platform, bool pocl, stencil_opencl_device *own) {
    stencil_device *device = &own->common;
    memset(own, 0, sizeof *own);
    clGetDeviceInfo(id, CL_DEVICE_NAME, NAME_BYTES - 1, own->name, NULL);
    clGetDeviceInfo(id, CL_DRIVER_VERSION, NAME_BYTES - 1, own->driver, NULL);
    device->platform = memcpy(own->platform, platform, NAME_BYTES);
    device->scope.id = id;
    device->ordinal = -1;
    device->traits = (stencil_traits){
        .name = own->name,
        .driver = own->driver,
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
    device->max_allocation = property(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    device->alignment = (int64_t)property(id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / CHAR_BIT;
    own->pocl = pocl && device->traits.kind == STENCIL_CPU;
    find_image_limits(id, own);
    if (device->traits.kind != STENCIL_CPU)
        find_identity(id, device->identity);
    return device->traits.cores && device->traits.largest_group && device->traits.argument_bytes &&
           device->traits.memory_bytes && device->max_allocation;
}

/* A driver that fails, or has no device, must not hide the others. */
static void list(const cl_platform_id *platforms, cl_uint platform_count, stencil_device **devices, int room) {
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count = 0;
        char platform[NAME_BYTES] = "";
        clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, NAME_BYTES - 1, platform, NULL);
        bool pocl = stencil_pocl_notice(platform);
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) != CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < count && d < MAX_DEVICES && listed_count < stencil_min(room, MAX_DEVICES); d++)
            if (property(ids[d], CL_DEVICE_AVAILABLE) && property(ids[d], CL_DEVICE_COMPILER_AVAILABLE) &&
                describe(ids[d], platform, pocl, &listed[listed_count])) {
                devices[listed_count] = &listed[listed_count].common;
                listed_count++;
            }
    }
}

int stencil_opencl_discover(stencil_device **devices, int room) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) == CL_SUCCESS)
        list(platforms, count, devices, room);
    if (!listed_count)
        list(platforms, stencil_reserve_open(platforms, MAX_PLATFORMS), devices, room);
    return listed_count;
}

stencil_status stencil_opencl_explain_absence(void) {
    STENCIL_TRY(stencil_pocl_check_cache(STENCIL_NO_DEVICE));
    STENCIL_TRY(stencil_reserve_explain());
    return stencil_fail(STENCIL_NO_DEVICE,
                        "no OpenCL device found: install your GPU's driver, or PoCL for the CPU "
                        "(apt install pocl-opencl-icd), or in Python pip install \"libstencil[cpu]\"");
}

stencil_status stencil_opencl_find_device(cl_device_id id, stencil_device **device) {
    while (id) {
        for (int index = 0; index < listed_count; index++)
            if (listed[index].common.scope.id == id) {
                *device = &listed[index].common;
                return STENCIL_OK;
            }
        if (clGetDeviceInfo(id, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &id, NULL) != CL_SUCCESS)
            break;
    }
    return stencil_fail(STENCIL_UNSUPPORTED, "the queue's device has no compiler, or is not one that libstencil's "
                                             "OpenCL loader lists: the program must use one loader for both");
}
