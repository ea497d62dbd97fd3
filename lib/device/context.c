/* Chooses a device and opens a queue on it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "device/driver.h"

static bool is_better(const stencil_device *device, const stencil_device *best) {
    static const int rank[] = {[STENCIL_CPU] = 0, [STENCIL_ACCELERATOR] = 1, [STENCIL_GPU] = 2};
    if (device->info.kind != best->info.kind)
        return rank[device->info.kind] > rank[best->info.kind];
    return device->info.memory > best->info.memory;
}

static bool is_named(const stencil_device *device, const char *wish) {
    char *end = NULL;
    long long index = strtoll(wish, &end, 10);
    if (*end == '\0')
        return index == device->info.index;
    return strcasestr(device->info.name, wish) || strcasestr(device->info.platform, wish);
}

static stencil_status choose_default(stencil_context *context) {
    const char *wish = getenv("STENCIL_DEVICE"); // NOLINT(concurrency-mt-unsafe): the library never sets a variable.
    bool wished = wish && *wish;
    int64_t count = 0;
    STENCIL_TRY(stencil_device_count(&count));
    for (int64_t index = 0; index < count; index++) {
        stencil_device *device = NULL;
        STENCIL_TRY(stencil_device_find(index, &device));
        if ((!wished || is_named(device, wish)) && (!context->device || is_better(device, context->device)))
            context->device = device;
    }
    if (!context->device)
        return stencil_fail(STENCIL_INVALID,
                            "STENCIL_DEVICE is \"%s\", which matches no device: give an index from 0 to %" PRId64
                            ", or a part of a device's name",
                            wish, count - 1);
    if (wished)
        context->reason = "STENCIL_DEVICE names it";
    else
        context->reason = count == 1 ? "it is the only one" : "a GPU comes before a CPU, and then more memory";
    return STENCIL_OK;
}

static stencil_status choose(const stencil_context_options *options, stencil_context *context) {
    if (options->device_count == 0)
        return choose_default(context);
    if (options->device_count < 0)
        return stencil_fail(STENCIL_INVALID, "device_count is %" PRId64, options->device_count);
    if (options->device_count > 1)
        return stencil_fail(STENCIL_UNSUPPORTED, "a context holds one device, not %" PRId64, options->device_count);
    STENCIL_REQUIRE(options->devices);
    context->reason = "the caller chose it";
    return stencil_device_find(options->devices[0], &context->device);
}

static stencil_status open_queue(stencil_context *context) {
    stencil_device *device = context->device;
    cl_int code = CL_SUCCESS;
    pthread_mutex_lock(&device->lock);
    if (!device->context) {
        stencil_signals signals;
        stencil_signals_save(&signals);
        device->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &code);
        stencil_signals_restore(&signals);
    }
    if (code == CL_SUCCESS)
        context->queue = clCreateCommandQueue(device->context, device->id, 0, &code);
    pthread_mutex_unlock(&device->lock);
    return stencil_driver_check(code, "open the device");
}

stencil_status stencil_context_create(const stencil_context_options *options, stencil_context **context) {
    stencil_context_options given;
    STENCIL_REQUIRE(context);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_context_options"));
    stencil_context *created = stencil_host_allocate(1, sizeof *created, "a context");
    if (!created)
        return STENCIL_NO_MEMORY;
    stencil_status status = choose(&given, created);
    if (status == STENCIL_OK)
        status = open_queue(created);
    if (status == STENCIL_OK)
        *context = created;
    else
        free(created);
    return status;
}

stencil_context *stencil_context_retain(stencil_context *context) {
    stencil_references_add(&context->references);
    return context;
}

void stencil_context_release(stencil_context *context) {
    if (!context || !stencil_references_drop(&context->references))
        return;
    if (!stencil_process_forked()) {
        /* A driver that is still compiling or running when the process exits can crash it. */
        clFinish(context->queue);
        clReleaseCommandQueue(context->queue);
    }
    free(context);
}

stencil_status stencil_context_get_device(const stencil_context *context, stencil_device_info *info) {
    STENCIL_REQUIRE(context);
    return stencil_device_get_info(context->device->info.index, info);
}

const stencil_traits *stencil_context_traits(const stencil_context *context) { return &context->device->traits; }

const char *stencil_context_reason(const stencil_context *context) { return context->reason; }

stencil_status stencil_context_finish(stencil_context *context) {
    STENCIL_TRY(stencil_process_claim());
    return stencil_driver_check(clFinish(context->queue), "finish the queued work");
}
