/* Queues, as CUDA's streams. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "device/cuda/driver.h"

stencil_status stencil_cuda_create_queue(void *context, void *stream, void **queue) {
    const char *avoided = getenv("STENCIL_AVOID"); // NOLINT(concurrency-mt-unsafe): the library never sets a variable.
    stencil_cuda_queue *created = stencil_host_allocate(1, sizeof *created, "a queue");
    if (!created)
        return STENCIL_NO_MEMORY;
    *created = (stencil_cuda_queue){context, stream, stream != NULL, .graphs = !avoided || !strstr(avoided, "graphs")};
    int code = stream ? 0 : stencil_cu.cuStreamCreate(&created->stream, OUR_CU_STREAM_NON_BLOCKING);
    if (code) {
        free(created);
        return stencil_cuda_check(code, "create a stream");
    }
    pthread_mutex_init(&created->lock, NULL);
    *queue = created;
    return STENCIL_OK;
}

void stencil_cuda_free_queue(stencil_cuda_queue *queue) {
    if (!queue)
        return;
    stencil_cuda_finish(queue, NULL);
    STENCIL_CUDA_ENTER(queue->context);
    stencil_cuda_free_gathering(queue);
    stencil_cuda_free_staging(queue);
    if (!code && queue->spare)
        stencil_cu.cuMemFree(queue->spare);
    if (!code && !queue->adopted)
        stencil_cu.cuStreamDestroy(queue->stream);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

/* Other libraries work on views in streams that we do not know, so new work waits for the whole device. On the caller's
 * stream, the order is the caller's. One thread's wait says nothing of what another has queued since. */
static int lock_for_work(stencil_cuda_queue *queue, int code) {
    pthread_mutex_lock(&queue->lock);
    bool waits = queue->viewed || (queue->views > 0 && !pthread_equal(queue->waiter, pthread_self()));
    if (!code && waits && !queue->adopted)
        code = stencil_cu.cuCtxSynchronize();
    queue->viewed = false;
    queue->waiter = pthread_self();
    return code;
}

int stencil_cuda_begin(stencil_cuda_queue *queue, int code) {
    code = lock_for_work(queue, code);
    return code ? code : stencil_cuda_submit(queue);
}

stencil_status stencil_cuda_end(stencil_cuda_queue *queue, int code, const char *action) {
    code = queue->failure ? queue->failure : code;
    queue->failure = action ? 0 : code;
    pthread_mutex_unlock(&queue->lock);
    return action ? stencil_cuda_check(code, action) : STENCIL_OK;
}

stencil_status stencil_cuda_enqueue(stencil_cuda_queue *queue, const stencil_cuda_launch *launch) {
    STENCIL_CUDA_ENTER(queue->context);
    code = lock_for_work(queue, code);
    return stencil_cuda_end(queue, code ? code : stencil_cuda_gather(queue, launch), "launch a kernel");
}

/* It adds no work of its own, so it need not wait for that on views. The caller may use those once it has returned. */
static int lock_and_submit(stencil_cuda_queue *queue, int code) {
    pthread_mutex_lock(&queue->lock);
    queue->viewed |= queue->views > 0;
    return code ? code : stencil_cuda_submit(queue);
}

stencil_status stencil_cuda_flush(stencil_context *context, double seconds) {
    stencil_cuda_queue *queue = context->queue;
    STENCIL_CUDA_ENTER(queue->context);
    STENCIL_TRY(stencil_cuda_end(queue, lock_and_submit(queue, code), "start the queued work"));
    double until = stencil_host_seconds() + seconds;
    while (stencil_host_seconds() < until && stencil_cu.cuStreamQuery(queue->stream) == OUR_CUDA_ERROR_NOT_READY)
        sched_yield();
    return STENCIL_OK;
}

/* Other threads may add work during the wait, and then their staging is still in use. */
stencil_status stencil_cuda_finish(void *queue, const char *action) {
    stencil_cuda_queue *own = queue;
    STENCIL_CUDA_ENTER(own->context);
    int submitted = lock_and_submit(own, code);
    uint64_t stagings = own->stagings;
    pthread_mutex_unlock(&own->lock);
    code = code ? code : stencil_cu.cuStreamSynchronize(own->stream);
    pthread_mutex_lock(&own->lock);
    if (!code && stagings == own->stagings)
        stencil_cuda_reuse_staging(own);
    own->viewed |= own->views > 0;
    return stencil_cuda_end(own, submitted ? submitted : code, action);
}

void stencil_cuda_settle(stencil_cuda_queue *queue) {
    stencil_cuda_end(queue, lock_and_submit(queue, 0), NULL);
    stencil_cu.cuCtxSynchronize();
}

void stencil_cuda_count_view(stencil_memory *memory, int change) {
    stencil_cuda_queue *queue = memory->context->queue;
    pthread_mutex_lock(&queue->lock);
    queue->views += change;
    memory->exposed = true;
    queue->viewed = true;
    pthread_mutex_unlock(&queue->lock);
}
