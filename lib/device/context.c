/* Opens a device, or adopts the caller's queue on one. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "device/program.h"

static int standing(const stencil_device *device) {
    static const int of_kind[] = {[STENCIL_CPU] = 0, [STENCIL_ACCELERATOR] = 1, [STENCIL_GPU] = 3};
    return of_kind[device->info.kind] - device->traits.integrated;
}

static bool is_better(const stencil_device *device, const stencil_device *best) {
    return standing(device) != standing(best) ? standing(device) > standing(best)
                                              : device->info.memory > best->info.memory;
}

static bool is_named(const stencil_device *device, const char *wish) {
    char *end = NULL;
    long long index = strtoll(wish, &end, 10);
    if (*end == '\0')
        return index == device->info.index;
    return strcasestr(device->info.name, wish) || strcasestr(device->info.platform, wish);
}

/* Moves on from the best device by `turn`, among those of its kind on its platform that match `wish`, if there is one.
 */
static stencil_status take_turn(stencil_context *context, const char *wish, int64_t count, int64_t turn) {
    const stencil_device *best = context->device;
    for (int64_t index = best->info.index + 1; turn > 0; index++) {
        stencil_device *device = NULL;
        STENCIL_TRY(stencil_device_find(index % count, &device));
        if (standing(device) == standing(best) && strcmp(device->info.platform, best->info.platform) == 0 &&
            (!wish || is_named(device, wish))) {
            context->device = device;
            turn--;
        }
    }
    if (context->device != best)
        context->reason = "the ranks of a node take turns at its devices";
    return STENCIL_OK;
}

static stencil_status choose_default(stencil_context *context, int64_t turn) {
    const char *wish = getenv("STENCIL_DEVICE"); // NOLINT(concurrency-mt-unsafe): the library never sets a variable.
    bool requested = wish && *wish;
    int64_t count = 0;
    STENCIL_TRY(stencil_device_count(&count));
    for (int64_t index = 0; index < count; index++) {
        stencil_device *device = NULL;
        STENCIL_TRY(stencil_device_find(index, &device));
        if ((!requested || is_named(device, wish)) && (!context->device || is_better(device, context->device)))
            context->device = device;
    }
    if (!context->device)
        return stencil_fail(STENCIL_INVALID,
                            "STENCIL_DEVICE is \"%s\", which matches no device: give an index from 0 to %" PRId64
                            ", or a part of a device's name",
                            wish, count - 1);
    if (requested)
        context->reason = "STENCIL_DEVICE names it";
    else
        context->reason =
            count == 1 ? "it is the only one" : "a discrete GPU comes first, then any other, and then more memory";
    return take_turn(context, requested ? wish : NULL, count, turn);
}

static stencil_status open_device(stencil_context *context) {
    stencil_scope *scope = context->scope = &context->device->scope;
    cl_int code = CL_SUCCESS;
    pthread_mutex_lock(&scope->lock);
    if (!scope->context) {
        stencil_signals signals;
        stencil_signals_save(&signals);
        scope->context = clCreateContext(NULL, 1, &scope->id, NULL, NULL, &code);
        stencil_signals_restore(&signals);
    }
    if (code == CL_SUCCESS)
        context->queue = clCreateCommandQueue(scope->context, scope->id, 0, &code);
    pthread_mutex_unlock(&scope->lock);
    return stencil_driver_check(code, "open the device");
}

/* A part of a device counts as the whole. */
static stencil_status find_listed(cl_device_id id, stencil_device **device) {
    int64_t count = 0;
    STENCIL_TRY(stencil_device_count(&count));
    while (id) {
        for (int64_t index = 0; index < count; index++) {
            STENCIL_TRY(stencil_device_find(index, device));
            if ((*device)->scope.id == id)
                return STENCIL_OK;
        }
        if (clGetDeviceInfo(id, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &id, NULL) != CL_SUCCESS)
            break;
    }
    return stencil_fail(STENCIL_UNSUPPORTED, "the queue's device has no compiler, or is not one that libstencil's "
                                             "OpenCL loader lists: the program must use one loader for both");
}

static stencil_status adopt(cl_command_queue queue, stencil_context *context) {
    stencil_scope *scope = &context->adopted;
    cl_command_queue_properties properties = 0;
    cl_int code = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    if (code == CL_SUCCESS)
        code = clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &scope->id, NULL);
    if (code == CL_SUCCESS)
        code = clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &scope->context, NULL);
    if (code == CL_INVALID_COMMAND_QUEUE)
        return stencil_fail(STENCIL_INVALID, "the driver does not know the queue");
    STENCIL_TRY(stencil_driver_check(code, "describe the queue"));
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return stencil_fail(STENCIL_INVALID,
                            "the queue is out of order: give one in the same context that is in order");
    STENCIL_TRY(find_listed(scope->id, &context->device));
    STENCIL_TRY(stencil_driver_check(clRetainCommandQueue(queue), "retain the queue"));
    /* Intel's driver forgets a context that only its queues hold. */
    code = clRetainContext(scope->context);
    if (code != CL_SUCCESS)
        clReleaseCommandQueue(queue);
    STENCIL_TRY(stencil_driver_check(code, "retain the queue's context"));
    pthread_mutex_init(&scope->lock, NULL);
    context->queue = queue;
    context->scope = scope;
    context->reason = "the caller's queue is on it";
    return STENCIL_OK;
}

/* Completes `created` and hands it over, or releases it if that or `status` is a failure. */
static stencil_status finish(stencil_context *created, stencil_status status, stencil_context **context) {
    const char *avoided = getenv("STENCIL_AVOID"); // NOLINT(concurrency-mt-unsafe): the library never sets a variable.
    if (status == STENCIL_OK) {
        cl_int code = CL_SUCCESS;
        created->traits = created->device->traits;
        created->traits.read_write_images &= !avoided || !strstr(avoided, "read_write_images");
        created->traits.single_channel_images &= !avoided || !strstr(avoided, "single_channel_images");
        created->traits.fuses_text = created->traits.kind == STENCIL_CPU && created->traits.fused &&
                                     (!avoided || !strstr(avoided, "fused_products"));
        created->set_up = clCreateCommandQueue(created->scope->context, created->scope->id, 0, &code);
        status = stencil_driver_check(code, "open a second queue");
    }
    if (status == STENCIL_OK)
        *context = created;
    else
        stencil_context_release(created);
    return status;
}

/* Opens the device at `index`, or without one the default for `turn`. */
static stencil_status create(const int64_t *index, int64_t turn, stencil_context **context) {
    stencil_context *created = stencil_host_allocate(1, sizeof *created, "a context");
    if (!created)
        return STENCIL_NO_MEMORY;
    created->reason = "the caller chose it";
    stencil_status status = index ? stencil_device_find(*index, &created->device) : choose_default(created, turn);
    return finish(created, status == STENCIL_OK ? open_device(created) : status, context);
}

stencil_status stencil_context_create_in_turn(int64_t turn, stencil_context **context) {
    return create(NULL, turn, context);
}

stencil_status stencil_context_create(const stencil_context_options *options, stencil_context **context) {
    STENCIL_ENTER();
    stencil_context_options given;
    stencil_context *first = NULL;
    STENCIL_REQUIRE(context);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_context_options"));
    if (given.device_count < 0 || given.device_count > STENCIL_MAX_DEVICES)
        return stencil_fail(STENCIL_INVALID, "device_count is %" PRId64 ": a context holds up to %d devices",
                            given.device_count, STENCIL_MAX_DEVICES);
    if (given.device_count)
        STENCIL_REQUIRE(options->devices);
    STENCIL_TRY(create(given.device_count ? given.devices : NULL, 0, &first));
    for (int local = 1; local < given.device_count; local++) {
        stencil_context *other = NULL;
        stencil_status status = create(&given.devices[local], 0, &other);
        if (status != STENCIL_OK) {
            stencil_context_release(first);
            return status;
        }
        first->siblings.of[local] = other;
    }
    *context = first;
    return STENCIL_OK;
}

stencil_status stencil_context_adopt(cl_command_queue queue, stencil_context **context) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(queue);
    STENCIL_REQUIRE(context);
    STENCIL_TRY(stencil_process_claim());
    stencil_context *created = stencil_host_allocate(1, sizeof *created, "a context");
    return created ? finish(created, adopt(queue, created), context) : STENCIL_NO_MEMORY;
}

stencil_context *stencil_context_retain(stencil_context *context) {
    stencil_references_add(&context->references);
    return context;
}

static void release_sibling(void *context) { stencil_context_release(context); }

void stencil_context_release(stencil_context *context) {
    STENCIL_ENTER();
    if (!context || !stencil_references_drop(&context->references))
        return;
    stencil_siblings_release(&context->siblings, release_sibling);
    if (context->queue && !stencil_process_forked()) {
        /* A driver that is still compiling or running when the process exits can crash it. */
        clFinish(context->queue);
        stencil_programs_release(&context->adopted);
        if (context->set_up)
            clReleaseCommandQueue(context->set_up);
        clReleaseCommandQueue(context->queue);
        if (context->adopted.context)
            clReleaseContext(context->adopted.context);
    }
    free(context);
}

stencil_status stencil_context_get_device(const stencil_context *context, stencil_device_info *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(context);
    return stencil_device_get_info(context->device->info.index, info);
}

const stencil_traits *stencil_context_traits(const stencil_context *context) { return &context->traits; }

const char *stencil_context_reason(const stencil_context *context) { return context->reason; }

stencil_status stencil_context_get_queue(const stencil_context *context, cl_command_queue *queue) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(context);
    STENCIL_REQUIRE(queue);
    *queue = context->queue;
    return STENCIL_OK;
}
