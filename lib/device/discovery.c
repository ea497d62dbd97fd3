/* Lists the devices of every back end, once. */
#include <inttypes.h>

#include "base/host.h"
#include "base/options.h"
#include "device/common.h"

/* The back ends, in the order of their devices' numbers. */
extern const stencil_backend stencil_opencl;
static const stencil_backend *const backends[] = {&stencil_opencl};

enum { MAX_DEVICES = 64 };

static pthread_once_t discovered = PTHREAD_ONCE_INIT;
static stencil_device *devices[MAX_DEVICES];
static int device_count;

static void discover(void) {
    stencil_signals signals;
    stencil_signals_save(&signals);
    for (size_t b = 0; b < sizeof backends / sizeof(stencil_backend *); b++)
        for (int left = backends[b]->discover(devices + device_count, MAX_DEVICES - device_count); left > 0; left--) {
            stencil_device *device = devices[device_count];
            device->backend = backends[b];
            device->index = device_count++;
            pthread_mutex_init(&device->scope.lock, NULL);
        }
    stencil_signals_restore(&signals);
}

stencil_status stencil_device_count(int64_t *count) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(count);
    STENCIL_TRY(stencil_process_claim());
    pthread_once(&discovered, discover);
    *count = device_count;
    return device_count > 0 ? STENCIL_OK : backends[0]->explain_absence();
}

stencil_status stencil_device_find(int64_t index, stencil_device **device) {
    int64_t count = 0;
    STENCIL_TRY(stencil_device_count(&count));
    if (index < 0 || index >= count)
        return stencil_fail(STENCIL_INVALID, "there is no device %" PRId64 ": they are numbered 0 to %" PRId64, index,
                            count - 1);
    *device = devices[index];
    return STENCIL_OK;
}

stencil_status stencil_device_get_info(int64_t index, stencil_device_info *info) {
    STENCIL_ENTER();
    stencil_device *device = NULL;
    STENCIL_REQUIRE(info);
    STENCIL_TRY(stencil_device_find(index, &device));
    stencil_device_info now = {
        .index = index,
        .name = device->traits.name,
        .platform = device->platform,
        .driver = device->traits.driver,
        .kind = device->traits.kind,
        .float64 = device->traits.float64,
        .compute_units = device->traits.cores,
        .memory = (uint64_t)device->traits.memory_bytes,
        .max_allocation = device->max_allocation,
        .memory_in_use = atomic_load(&device->bytes_in_use),
        .compilations = atomic_load(&device->compilations),
        .images = device->traits.images,
        .read_write_images = device->traits.read_write_images,
    };
    return stencil_options_write(info, &now, sizeof now, "stencil_device_info");
}
