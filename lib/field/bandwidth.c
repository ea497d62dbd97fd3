/* Measures how fast a device moves memory. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "field/format.h"
#include "kernel_files.h"

enum { TIMINGS = 3 };
static const double least_seconds = 0.01; /* Of one timing. */

typedef struct {
    stencil_bandwidth_options options;
    stencil_context *context;
    stencil_memory *arrays[2];
    stencil_kernel *kernel;
    stencil_channel *channel;
    int channels;
    int64_t row_bits; /* An image is 2 to this power texels wide. */
} probe;

static stencil_status settle(int64_t *value, int64_t usual, int64_t least, int64_t most, const char *name) {
    *value = *value ? *value : usual;
    if (*value < least || *value > most || (*value & (*value - 1)))
        return stencil_fail(STENCIL_INVALID,
                            "%s is %" PRId64 ": it must be a power of two from %" PRId64 " to %" PRId64, name, *value,
                            least, most);
    return STENCIL_OK;
}

static stencil_status check(stencil_bandwidth_options *options, const stencil_traits *device) {
    if (options->traffic < STENCIL_TRAFFIC_COPY || options->traffic > STENCIL_TRAFFIC_DOWNLOAD)
        return stencil_fail(STENCIL_INVALID, "%" PRId64 " is no stencil_traffic", options->traffic);
    if (options->storage < 0 ||
        options->storage > (options->traffic < STENCIL_TRAFFIC_UPLOAD ? STENCIL_IMAGE : STENCIL_BUFFER))
        return stencil_fail(STENCIL_INVALID, "bandwidth is measured on buffers and images, and transfers on buffers");
    STENCIL_TRY(settle(&options->bytes, 1 << 30, 1 << 16, INT64_C(1) << 40, "the size in bytes"));
    STENCIL_TRY(settle(&options->item_bytes, 16, 4, 64, "the bytes of a work-item"));
    STENCIL_TRY(settle(&options->group, 256, 1, 1024, "the work-group's size"));
    if (options->group > device->largest_group)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s allows at most %" PRId64 " work-items in a group", device->name,
                            device->largest_group);
    return STENCIL_OK;
}

static stencil_status make_images(probe *p) {
    p->channels = p->options.item_bytes < 16 ? 1 : 4;
    int64_t texels = p->options.bytes / p->channels / (int64_t)sizeof(float);
    p->row_bits = (ilogb((double)texels) + 1) / 2;
    stencil_image image = {STENCIL_IMAGE, STENCIL_F32, 2, .size = {2, 1, 8}};
    STENCIL_TRY(stencil_image_choose(p->context, &image));
    if (image.channels > p->channels)
        return stencil_fail(STENCIL_UNSUPPORTED, "images with one channel do not work here: take 16 bytes or more");
    image.channels = p->channels;
    image.size[0] = texels >> p->row_bits;
    image.size[2] = (int64_t)p->channels << p->row_bits;
    STENCIL_TRY(stencil_image_check(p->context, &image, 1));
    return stencil_image_create(p->context, &image, 2, "the measurement", p->arrays);
}

static stencil_status set_up(probe *p) {
    const stencil_bandwidth_options *options = &p->options;
    bool transfer = options->traffic >= STENCIL_TRAFFIC_UPLOAD;
    if (options->storage == STENCIL_IMAGE)
        STENCIL_TRY(make_images(p));
    for (int i = 0; i < 2 - transfer && !p->arrays[i]; i++)
        STENCIL_TRY(stencil_memory_create(p->context, (size_t)options->bytes, NULL, "the measurement", &p->arrays[i]));
    if (transfer) {
        /* Host pages that nothing has written are all one page, which would be read from the cache. */
        STENCIL_TRY(stencil_channel_create(p->context, (size_t)options->bytes, options->pinned, &p->channel));
        return stencil_channel_start(p->channel, p->arrays[0], false);
    }
    stencil_text source = {0};
    stencil_source_begin(&source, p->context, STENCIL_F32);
    stencil_text_add(&source, "#define STENCIL_IN_IMAGES %d\n#define STENCIL_CHANNELS %d\n#define STENCIL_FLOATS %d\n",
                     options->storage == STENCIL_IMAGE, p->channels, (int)options->item_bytes / 4);
    stencil_text_add(&source, "#define STENCIL_READS %d\n#define STENCIL_WRITES %d\n#define STENCIL_GROUP %d\n",
                     options->traffic != STENCIL_TRAFFIC_WRITE, options->traffic != STENCIL_TRAFFIC_READ,
                     (int)options->group);
    stencil_source_include(&source, &stencil_file_bandwidth);
    stencil_status status = stencil_kernel_create(p->context, &source, 0, "stencil_move", &p->kernel);
    free(source.data);
    return status;
}

static stencil_status launch(const probe *p) {
    const float marker = -1;
    if (p->channel)
        return stencil_channel_start(p->channel, p->arrays[0], p->options.traffic == STENCIL_TRAFFIC_UPLOAD);
    stencil_kernel_pass_memory(p->kernel, p->arrays[0]);
    stencil_kernel_pass_memory(p->kernel, p->arrays[1]);
    stencil_kernel_pass_long(p->kernel, p->row_bits);
    stencil_kernel_pass_value(p->kernel, &marker, sizeof marker);
    return stencil_kernel_launch(p->kernel, (int64_t[]){p->options.bytes / p->options.item_bytes, 1, 1},
                                 (int64_t[]){p->options.group, 1, 1});
}

/* The seconds that one of `count` launches takes. */
static stencil_status time_launches(const probe *p, int count, double *seconds) {
    const void *data = NULL;
    double began = stencil_host_seconds();
    for (int n = 0; n < count; n++)
        STENCIL_TRY(launch(p));
    STENCIL_TRY(p->channel ? stencil_channel_wait(p->channel, &data) : stencil_context_finish(p->context));
    *seconds = (stencil_host_seconds() - began) / count;
    return STENCIL_OK;
}

static stencil_status measure(probe *p, double *bytes_per_second) {
    double best = INFINITY;
    double seconds = 0;
    STENCIL_TRY(check(&p->options, stencil_context_traits(p->context)));
    STENCIL_TRY(set_up(p));
    STENCIL_TRY(time_launches(p, 1, &seconds)); /* A driver may compile at the first. */
    for (int timing = 0; timing < TIMINGS; timing++) {
        STENCIL_TRY(time_launches(p, (int)fmin(ceil(least_seconds / seconds), 1000), &seconds));
        best = fmin(best, seconds);
    }
    *bytes_per_second = (double)p->options.bytes * (p->options.traffic == STENCIL_TRAFFIC_COPY ? 2 : 1) / best;
    return STENCIL_OK;
}

stencil_status stencil_context_measure(stencil_context *context, const stencil_bandwidth_options *options,
                                       double *bytes_per_second) {
    STENCIL_ENTER();
    probe p = {.context = context};
    STENCIL_REQUIRE(context);
    STENCIL_REQUIRE(bytes_per_second);
    STENCIL_TRY(stencil_options_read(options, &p.options, sizeof p.options, "stencil_bandwidth_options"));
    stencil_status status = measure(&p, bytes_per_second);
    stencil_channel_release(p.channel);
    stencil_kernel_release(p.kernel);
    stencil_memory_release(p.arrays[0]);
    stencil_memory_release(p.arrays[1]);
    return status;
}
