/* Finds the driver's GPUs, and what they can do. */
#include <stdio.h>

#include "device/cuda/driver.h"

enum { MAX_DEVICES = 64, ALLOCATION_ALIGNMENT = 256 };

static stencil_cuda_device listed[MAX_DEVICES];

/* Zero if the device does not know it. */
static int attribute(const stencil_cuda_device *device, int name) {
    int value = 0;
    return stencil_cu.cuDeviceGetAttribute(&value, name, device->handle) == 0 ? value : 0;
}

/* An image is both a texture and a surface. The limits of layers, which are the lower, serve for plain 2D too. */
static void find_image_limits(stencil_cuda_device *device) {
    stencil_traits *traits = &device->common.traits;
    int64_t layered[3];
    for (int axis = 0; axis < 3; axis++) {
        traits->image_3d[axis] = stencil_min(attribute(device, OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH + axis),
                                             attribute(device, OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH + axis));
        layered[axis] = stencil_min(attribute(device, OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH + axis),
                                    attribute(device, OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH + axis));
    }
    traits->image_2d[0] = layered[0];
    traits->image_2d[1] = layered[1];
    traits->image_layers = layered[2];
    traits->images = traits->single_channel_images = traits->writes_3d_images = layered[0] > 0;
}

/* False for a device that leaves out an answer without which nothing can be planned. */
static bool describe(int ordinal, stencil_cuda_device *own) {
    stencil_device *device = &own->common;
    size_t memory = 0;
    device->ordinal = ordinal;
    if (stencil_cu.cuDeviceGet(&own->handle, ordinal) || stencil_cu.cuDeviceTotalMem(&memory, own->handle) ||
        stencil_cu.cuDeviceGetName(own->name, sizeof own->name - 1, own->handle))
        return false;
    if (stencil_cu.cuDeviceGetUuid(device->identity, own->handle))
        device->identity[0] = device->identity[1] = 0;
    (void)snprintf(own->driver, sizeof own->driver, "CUDA %d.%d", stencil_cuda_version / 1000,
                   stencil_cuda_version % 1000 / 10);
    own->architecture = 10 * attribute(own, OUR_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                        attribute(own, OUR_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    own->warp = attribute(own, OUR_CU_DEVICE_ATTRIBUTE_WARP_SIZE);
    own->largest_pitch = (size_t)attribute(own, OUR_CU_DEVICE_ATTRIBUTE_MAX_PITCH);
    for (int axis = 0; axis < 3; axis++)
        own->most_groups[axis] = (size_t)attribute(own, OUR_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis);
    device->platform = "CUDA";
    device->scope.id = own;
    device->max_allocation = memory;
    device->alignment = ALLOCATION_ALIGNMENT;
    device->traits = (stencil_traits){
        .name = own->name,
        .driver = own->driver,
        .kind = STENCIL_GPU,
        .language = STENCIL_CUDA,
        .integrated = attribute(own, OUR_CU_DEVICE_ATTRIBUTE_INTEGRATED),
        .float64 = true,
        .divides = true,
        .fused = true,
        .cores = attribute(own, OUR_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .vector_bytes = sizeof(float),
        .cache_bytes = attribute(own, OUR_CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
        .memory_bytes = (int64_t)memory,
        .local_bytes = attribute(own, OUR_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
        .largest_group = attribute(own, OUR_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        .argument_bytes = STENCIL_CUDA_ARGUMENT_BYTES,
    };
    find_image_limits(own);
    return device->traits.cores && device->traits.largest_group && memory && own->architecture;
}

int stencil_cuda_discover(stencil_device **devices, int room) {
    int count = 0;
    int found = 0;
    if (!stencil_cuda_start() || stencil_cu.cuDeviceGetCount(&count))
        return 0;
    for (int ordinal = 0; ordinal < stencil_min(count, MAX_DEVICES) && found < room; ordinal++)
        if (describe(ordinal, &listed[ordinal]))
            devices[found++] = &listed[ordinal].common;
    return found;
}

stencil_status stencil_cuda_explain_absence(void) {
    STENCIL_TRY(stencil_cuda_require());
    return stencil_fail(STENCIL_NO_DEVICE,
                        "no CUDA device found: NVIDIA's driver lists none. Check nvidia-smi and CUDA_VISIBLE_DEVICES");
}
