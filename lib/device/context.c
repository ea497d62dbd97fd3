/* Chooses a device, and opens a context on it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "device/common.h"

static int standing(const stencil_device *device) {
    static const int of_kind[] = {[STENCIL_CPU] = 0, [STENCIL_ACCELERATOR] = 1, [STENCIL_GPU] = 3};
    return of_kind[device->traits.kind] - device->traits.integrated;
}

static bool is_better(const stencil_device *device, const stencil_device *best) {
    return standing(device) != standing(best) ? standing(device) > standing(best)
                                              : device->traits.memory_bytes > best->traits.memory_bytes;
}

static bool can_compile(const stencil_device *device) {
    return !device->backend->check_compiler || device->backend->check_compiler(device) == STENCIL_OK;
}

static bool is_named(const stencil_device *device, const char *wish) {
    char *end = NULL;
    long long index = strtoll(wish, &end, 10);
    if (*end == '\0')
        return index == device->index;
    return stencil_text_mentions(device->traits.name, wish) || stencil_text_mentions(device->platform, wish);
}

/* Moves on from the best device by `turn`, among those of its kind on its platform that match `wish`, if there is one.
 */
static stencil_status take_turn(stencil_context *context, const char *wish, int64_t count, int64_t turn) {
    const stencil_device *best = context->device;
    for (int64_t index = best->index + 1; turn > 0; index++) {
        stencil_device *device = NULL;
        STENCIL_TRY(stencil_device_find(index % count, &device));
        if (standing(device) == standing(best) && strcmp(device->platform, best->platform) == 0 &&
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
    bool passed_over = false;
    int64_t count = 0;
    STENCIL_TRY(stencil_device_count(&count));
    for (int64_t index = 0; index < count; index++) {
        stencil_device *device = NULL;
        STENCIL_TRY(stencil_device_find(index, &device));
        if ((requested && !is_named(device, wish)) || (context->device && !is_better(device, context->device)))
            continue;
        if (context->device && !requested && !can_compile(device))
            passed_over = true;
        else
            context->device = device;
    }
    if (!context->device)
        return stencil_fail(STENCIL_INVALID,
                            "STENCIL_DEVICE is \"%s\", which matches no device: give an index from 0 to %" PRId64
                            ", or a part of a device's name",
                            wish, count - 1);
    if (requested)
        context->reason = "STENCIL_DEVICE names it";
    else if (passed_over)
        context->reason = "a better one lacks its compiler, as python -m libstencil explains";
    else
        context->reason =
            count == 1 ? "it is the only one" : "a discrete GPU comes first, then any other, and then more memory";
    return take_turn(context, requested ? wish : NULL, count, turn);
}

static stencil_status open_device(stencil_context *context) {
    stencil_handlers handlers;
    context->backend = context->device->backend;
    if (!context->scope)
        context->scope = &context->device->scope;
    pthread_mutex_lock(&context->scope->lock);
    bool starts_driver = !context->scope->context;
    if (starts_driver)
        stencil_handlers_save(&handlers);
    stencil_status status = context->backend->open(context);
    if (starts_driver)
        stencil_handlers_restore(&handlers);
    pthread_mutex_unlock(&context->scope->lock);
    return status;
}

stencil_status stencil_context_complete(stencil_context *created, stencil_status status, stencil_context **context) {
    const char *avoided = getenv("STENCIL_AVOID"); // NOLINT(concurrency-mt-unsafe): the library never sets a variable.
    pthread_mutex_init(&created->pooled_lock, NULL);
    if (status == STENCIL_OK) {
        created->traits = created->device->traits;
        created->traits.read_write_images &= !avoided || !strstr(avoided, "read_write_images");
        created->traits.single_channel_images &= !avoided || !strstr(avoided, "single_channel_images");
        created->traits.fuses_text = created->traits.kind == STENCIL_CPU && created->traits.fused &&
                                     (!avoided || !strstr(avoided, "fused_products"));
        status = open_device(created);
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
    return stencil_context_complete(created, status, context);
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
        context->backend->finish(context->queue, NULL);
        stencil_programs_release(context);
        context->backend->close(context);
    }
    free(context);
}

stencil_status stencil_context_get_device(const stencil_context *context, stencil_device_info *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(context);
    return stencil_device_get_info(context->device->index, info);
}

const stencil_traits *stencil_context_traits(const stencil_context *context) { return &context->traits; }

const char *stencil_context_reason(const stencil_context *context) { return context->reason; }
