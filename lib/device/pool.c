/* Moves buffers into one allocation, which a kernel reaches through a single argument. */
#include <stdlib.h>

#include "base/host.h"
#include "device/common.h"

typedef struct {
    stencil_memory *buffer; /* Retained. */
    stencil_memory *part;   /* Its new room, and after the move its old one. */
} move;

static stencil_status check_buffers(const stencil_context *context, stencil_memory *const *buffers, int count) {
    for (int i = 0; i < count; i++)
        if (buffers[i] && (buffers[i]->image.storage || buffers[i]->context != context))
            return stencil_fail(STENCIL_UNSUPPORTED,
                                "array %d is %s, and a kernel with this many arrays takes only buffers of its own "
                                "context",
                                i, buffers[i]->image.storage ? "an image" : "of another context");
    return STENCIL_OK;
}

/* Whether the buffers are all in one pool, which is NULL if there are none. */
static bool share_pool(stencil_memory *const *buffers, int count, stencil_memory **pool) {
    *pool = NULL;
    for (int i = 0; i < count; i++) {
        if (!buffers[i])
            continue;
        if (!buffers[i]->whole || (*pool && buffers[i]->whole != *pool))
            return false;
        *pool = buffers[i]->whole;
    }
    return true;
}

/* Fails for a buffer that another thread is releasing. */
static bool retain_if_alive(stencil_memory *buffer) {
    long others = atomic_load(&buffer->references.others);
    while (others >= 0)
        if (atomic_compare_exchange_weak(&buffer->references.others, &others, others + 1))
            return true;
    return false;
}

/* The buffers, each once, and all that share a pool with one. Were those left behind, two kernels whose sets overlap
 * would take the common buffers from each other at every launch. The caller holds the context's lock. */
static int list_moves(const stencil_context *context, stencil_memory *const *buffers, int count, move *moves) {
    int listed = 0;
    for (int i = 0; i < count; i++) {
        bool fresh = buffers[i] && !buffers[i]->whole;
        for (int earlier = 0; earlier < i && fresh; earlier++)
            fresh = buffers[earlier] != buffers[i];
        if (fresh)
            moves[listed++].buffer = stencil_memory_retain(buffers[i]);
    }
    for (stencil_memory *other = context->pooled; other; other = other->next_pooled) {
        bool involved = false;
        for (int i = 0; i < count && !involved; i++)
            involved = buffers[i] && buffers[i]->whole == other->whole;
        if (involved && retain_if_alive(other))
            moves[listed++].buffer = other;
    }
    return listed;
}

static stencil_status check_movable(const stencil_memory *buffer) {
    if (buffer->lent)
        return stencil_fail(STENCIL_INVALID,
                            "a field is lent out, and a kernel with this many arrays must first move them into one "
                            "allocation: take the field back, and lend it again afterwards");
    if (atomic_load(&buffer->mappings))
        return stencil_fail(STENCIL_INVALID,
                            "an array is mapped on the host or shared with another library, and cannot move into a "
                            "pool, as a kernel with this many arrays needs: drop its views first");
    return STENCIL_OK;
}

/* From a buffer's start to the next one's. Large arrays of one size would otherwise all use the same cache sets. */
static int64_t room_of(const stencil_memory *buffer) {
    enum { LINE = 128, STAGGER = 11, STAGGERS = 32, LARGE = 8 * STAGGERS };
    int64_t unit = stencil_max(buffer->context->device->alignment, LINE);
    int64_t units = stencil_divide_up((int64_t)buffer->bytes, unit);
    return unit * (units < LARGE ? units : stencil_round_up(units, STAGGERS) + STAGGER);
}

/* Makes a new pool with a part for each buffer, and enqueues the copies. The parts own the pool. */
static stencil_status copy_to_parts(stencil_context *context, move *moves, int count) {
    int64_t bytes = 0;
    for (int i = 0; i < count; i++) {
        STENCIL_TRY(check_movable(moves[i].buffer));
        bytes += room_of(moves[i].buffer);
    }
    stencil_memory *pool = NULL;
    stencil_status status = stencil_memory_create(context, (size_t)bytes, NULL, "pooling a kernel's arrays", &pool);
    int64_t start = 0;
    for (int i = 0; i < count && status == STENCIL_OK; i++) {
        status = stencil_memory_divide(pool, start, moves[i].buffer->bytes, &moves[i].part);
        if (status == STENCIL_OK)
            status = context->backend->create_part(moves[i].part);
        if (status == STENCIL_OK)
            status = context->backend->copy(moves[i].part, moves[i].buffer);
        start += room_of(moves[i].buffer);
    }
    stencil_memory_release(pool);
    return status;
}

/* The caller holds the context's lock. */
static void trade_rooms(stencil_memory *buffer, stencil_memory *part) {
    void *handle = buffer->handle;
    stencil_memory *whole = buffer->whole;
    buffer->handle = part->handle;
    buffer->whole = part->whole;
    buffer->start = part->start;
    part->handle = handle;
    part->whole = whole;
    if (!buffer->pooled) {
        buffer->pooled = true;
        buffer->next_pooled = buffer->context->pooled;
        buffer->context->pooled = buffer;
    }
}

/* Either every buffer moves, or none does. */
static stencil_status move_to_new_pool(stencil_context *context, stencil_memory *const *buffers, int count) {
    pthread_mutex_lock(&context->pooled_lock);
    int64_t most = count;
    for (const stencil_memory *other = context->pooled; other; other = other->next_pooled)
        most++;
    move *moves = stencil_host_allocate(most, sizeof *moves, "a pool");
    int listed = moves ? list_moves(context, buffers, count, moves) : 0;
    pthread_mutex_unlock(&context->pooled_lock);

    stencil_status status = moves ? copy_to_parts(context, moves, listed) : STENCIL_NO_MEMORY;

    pthread_mutex_lock(&context->pooled_lock);
    for (int i = 0; i < listed && status == STENCIL_OK; i++)
        trade_rooms(moves[i].buffer, moves[i].part);
    pthread_mutex_unlock(&context->pooled_lock);
    for (int i = 0; i < listed; i++) {
        stencil_memory_release(moves[i].part);
        stencil_memory_release(moves[i].buffer);
    }
    free(moves);
    return status;
}

stencil_status stencil_pool_gather(stencil_context *context, stencil_memory *const *buffers, int count,
                                   stencil_memory **pool, bool *moved) {
    STENCIL_TRY(check_buffers(context, buffers, count));
    *moved = !share_pool(buffers, count, pool);
    if (*moved) {
        STENCIL_TRY(move_to_new_pool(context, buffers, count));
        share_pool(buffers, count, pool);
    }
    return STENCIL_OK;
}
