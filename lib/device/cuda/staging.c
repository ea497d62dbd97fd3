/* Pinned memory for a queue's small transfers. With ordinary memory, the driver may make the host wait for all the work
 * before them, and steps could not run ahead of it. */
#include "device/cuda/driver.h"

enum { LINE = 64, FIRST_BLOCK = 64 << 10, LARGEST_BLOCK = 16 << 20 };

/* It stands in the first line of its own memory. Each is at least twice the size of the next. */
struct stencil_cuda_block {
    stencil_cuda_block *next;
    size_t bytes, used;
};

static stencil_cuda_block *add_block(stencil_cuda_queue *queue, size_t needed) {
    size_t bytes = queue->staging ? 2 * queue->staging->bytes : FIRST_BLOCK;
    void *memory = NULL;
    while (bytes < LINE + needed)
        bytes *= 2;
    if (bytes > LARGEST_BLOCK || stencil_cu.cuMemHostAlloc(&memory, bytes, 0))
        return NULL;
    stencil_cuda_block *block = memory;
    *block = (stencil_cuda_block){queue->staging, bytes, LINE};
    queue->staging = block;
    return block;
}

void *stencil_cuda_stage(stencil_cuda_queue *queue, size_t bytes) {
    size_t needed = (bytes + LINE - 1) / LINE * LINE;
    stencil_cuda_block *block = queue->staging;
    while (block && block->bytes - block->used < needed)
        block = block->next;
    if (!block && !(block = add_block(queue, needed)))
        return NULL;
    queue->stagings++;
    block->used += needed;
    return (char *)block + block->used - needed;
}

void stencil_cuda_reuse_staging(stencil_cuda_queue *queue) {
    for (stencil_cuda_block *block = queue->staging; block; block = block->next)
        block->used = LINE;
}

void stencil_cuda_free_staging(stencil_cuda_queue *queue) {
    while (queue->staging) {
        stencil_cuda_block *block = queue->staging;
        queue->staging = block->next;
        stencil_cu.cuMemFreeHost(block);
    }
}
