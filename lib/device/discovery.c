/* Lists the devices of every back end, once. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/host.h"
#include "base/options.h"
#include "device/common.h"

/* The back ends, in the order of their devices' numbers. A GPU that several reach is listed by the first. */
extern const stencil_backend stencil_opencl, stencil_cuda;
static const stencil_backend *const backends[] = {&stencil_opencl, &stencil_cuda};

enum { MAX_DEVICES = 64 };

static pthread_once_t discovered = PTHREAD_ONCE_INIT;
static stencil_device *devices[MAX_DEVICES];
static int device_count;
static stencil_phrase wish;             /* STENCIL_BACKEND, as it was then. */
static const stencil_backend *foremost; /* The first that was asked. */

/* An older OpenCL driver gives no identity, but it gives the name that CUDA does. */
static bool is_listed(const stencil_device *device, int count) {
    bool identified = device->identity[0] || device->identity[1];
    for (int index = 0; index < count; index++)
        if ((identified && memcmp(devices[index]->identity, device->identity, sizeof device->identity) == 0) ||
            strcmp(devices[index]->traits.name, device->traits.name) == 0)
            return true;
    return false;
}

static void add_devices(const stencil_backend *backend) {
    stencil_device *found[MAX_DEVICES];
    int earlier = device_count;
    int count = backend->discover(found, MAX_DEVICES - device_count);
    for (int n = 0; n < count; n++) {
        if (is_listed(found[n], earlier))
            continue;
        found[n]->backend = backend;
        found[n]->index = device_count;
        pthread_mutex_init(&found[n]->scope.lock, NULL);
        devices[device_count++] = found[n];
    }
}

static void discover(void) {
    const char *named = getenv("STENCIL_BACKEND"); // NOLINT(concurrency-mt-unsafe): the library never sets a variable.
    stencil_handlers handlers;
    wish = stencil_phrase_format("%s", named ? named : "");
    stencil_handlers_save(&handlers);
    for (size_t b = 0; b < sizeof backends / sizeof(stencil_backend *); b++)
        if (!*wish.text || strcasecmp(wish.text, backends[b]->key) == 0) {
            foremost = foremost ? foremost : backends[b];
            add_devices(backends[b]);
        }
    stencil_handlers_restore(&handlers);
}

stencil_status stencil_device_count(int64_t *count) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(count);
    STENCIL_TRY(stencil_process_claim());
    pthread_once(&discovered, discover);
    *count = device_count;
    if (!foremost)
        return stencil_fail(STENCIL_INVALID, "STENCIL_BACKEND is \"%s\": give opencl or cuda, or leave it unset",
                            wish.text);
    return device_count > 0 ? STENCIL_OK : foremost->explain_absence();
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
        .backend = device->backend->key,
        .ordinal = device->ordinal,
    };
    return stencil_options_write(info, &now, sizeof now, "stencil_device_info");
}
