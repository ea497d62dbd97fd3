/* The order of work: waiting, and transfers that run beside a context's queue. */
#include <stdlib.h>

#include "base/host.h"
#include "device/common.h"

/* Waking a thread on an idle core takes from 10 to 50 microseconds. */
static const double polling_seconds = 2e-4;

stencil_status stencil_context_flush(stencil_context *context) {
    STENCIL_TRY(stencil_process_claim());
    return context->backend->flush(context, 0);
}

stencil_status stencil_context_finish(stencil_context *context) {
    STENCIL_TRY(stencil_process_claim());
    return context->backend->finish(context->queue, "finish the queued work");
}

stencil_status stencil_context_await(stencil_context *context, double seconds) {
    STENCIL_TRY(stencil_process_claim());
    if (seconds < polling_seconds)
        STENCIL_TRY(context->backend->flush(context, polling_seconds));
    return stencil_context_finish(context);
}

void stencil_context_drain(stencil_context *context) {
    if (!stencil_process_forked())
        context->backend->finish(context->queue, NULL);
}

static stencil_status open_channel(stencil_channel *channel, bool pinned) {
    STENCIL_TRY(stencil_process_claim());
    STENCIL_TRY(stencil_host_check(channel->bytes, "a transfer"));
    if (!pinned)
        channel->data = stencil_host_allocate(1, channel->bytes, "a transfer");
    return pinned || channel->data ? channel->context->backend->open_channel(channel) : STENCIL_NO_MEMORY;
}

stencil_status stencil_channel_create(stencil_context *context, size_t bytes, bool pinned, stencil_channel **channel) {
    stencil_channel *created = stencil_host_allocate(1, sizeof *created, "a transfer");
    if (!created)
        return STENCIL_NO_MEMORY;
    *created = (stencil_channel){.context = stencil_context_retain(context), .bytes = bytes};
    stencil_status status = open_channel(created, pinned);
    if (status == STENCIL_OK)
        *channel = created;
    else
        stencil_channel_release(created);
    return status;
}

void stencil_channel_release(stencil_channel *channel) {
    if (!channel)
        return;
    if (channel->queue && !stencil_process_forked())
        channel->context->backend->close_channel(channel);
    if (!channel->pinned)
        free(channel->data);
    stencil_context_release(channel->context);
    free(channel);
}

stencil_status stencil_channel_start(stencil_channel *channel, stencil_memory *buffer, bool to_device) {
    STENCIL_TRY(stencil_process_claim());
    return channel->context->backend->start_channel(channel, buffer, to_device);
}

stencil_status stencil_channel_wait(stencil_channel *channel, const void **data) {
    *data = channel->data;
    return channel->context->backend->finish(channel->queue, "finish a transfer");
}
