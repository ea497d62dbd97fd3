/* Gathers a run of small launches, and starts them as one graph, which spares the GPU the pause between them.
 *
 * A graph is a chain of a fixed length, whose nodes get new arguments before each launch. That leaves its earlier
 * launches as they were. What does not fill a chain is launched one by one. */
#include <stdlib.h>
#include <string.h>

#include "device/cuda/driver.h"

enum {
    CHAIN = 24,           /* A multiple of most steps' launches, so that one graph comes round again. */
    KEPT_GRAPHS = 8,      /* For the others, whose chains start at different launches of a step. */
    LONE_LAUNCHES = 8,    /* These go at once, so that the GPU has work while the host gathers. */
    FEW_THREADS = 1 << 21 /* A larger launch takes far longer than the pause. */
};

typedef struct {
    void *graph, *executable;
    void *nodes[CHAIN], *functions[CHAIN];
} chain;

struct stencil_cuda_gathering {
    int count, replaced;
    chain chains[KEPT_GRAPHS];
    stencil_cuda_launch launches[CHAIN];
};

/* The driver copies the arguments, through `pointers`, during the call that it is given to. */
static cu_launch describe(const stencil_cuda_launch *launch, void **pointers) {
    cu_launch described = {.function = launch->function, .arguments = pointers};
    memcpy(described.grid, launch->grid, sizeof described.grid);
    memcpy(described.block, launch->block, sizeof described.block);
    for (unsigned n = 0; n < launch->count; n++)
        pointers[n] = (void *)(launch->words + launch->starts[n]);
    return described;
}

static int launch_alone(const stencil_cuda_queue *queue, const stencil_cuda_launch *launch) {
    void *pointers[STENCIL_CUDA_ARGUMENT_WORDS];
    cu_launch l = describe(launch, pointers);
    return stencil_cu.cuLaunchKernel(l.function, l.grid[0], l.grid[1], l.grid[2], l.block[0], l.block[1], l.block[2], 0,
                                     queue->stream, l.arguments, NULL);
}

static void free_chain(chain *old) {
    if (old->executable)
        stencil_cu.cuGraphExecDestroy(old->executable);
    if (old->graph)
        stencil_cu.cuGraphDestroy(old->graph);
    *old = (chain){0};
}

/* One with the same kernels, or else the next in turn. */
static chain *choose_chain(stencil_cuda_gathering *gathering) {
    for (chain *known = gathering->chains; known < gathering->chains + KEPT_GRAPHS; known++) {
        int same = 0;
        while (same < CHAIN && known->functions[same] == gathering->launches[same].function)
            same++;
        if (same == CHAIN)
            return known;
    }
    gathering->replaced = (gathering->replaced + 1) % KEPT_GRAPHS;
    return &gathering->chains[gathering->replaced];
}

static int fill_chain(chain *own, const stencil_cuda_launch *launches) {
    void *pointers[STENCIL_CUDA_ARGUMENT_WORDS];
    int code = own->executable ? 0 : stencil_cu.cuGraphCreate(&own->graph, 0);
    for (int n = 0; n < CHAIN && !code; n++) {
        cu_launch node = describe(&launches[n], pointers);
        own->functions[n] = node.function;
        code = own->executable ? stencil_cu.cuGraphExecKernelNodeSetParams(own->executable, own->nodes[n], &node)
                               : stencil_cu.cuGraphAddKernelNode(&own->nodes[n], own->graph,
                                                                 n ? &own->nodes[n - 1] : NULL, n > 0, &node);
    }
    return code || own->executable ? code : stencil_cu.cuGraphInstantiateWithFlags(&own->executable, own->graph, 0);
}

/* Where a driver refuses a graph, the queue does without. */
static int launch_chain(stencil_cuda_queue *queue) {
    chain *own = choose_chain(queue->gathering);
    if (fill_chain(own, queue->gathering->launches)) {
        free_chain(own);
        queue->graphs = false;
        return stencil_cuda_submit(queue);
    }
    queue->gathering->count = 0;
    return stencil_cu.cuGraphLaunch(own->executable, queue->stream);
}

int stencil_cuda_submit(stencil_cuda_queue *queue) {
    stencil_cuda_gathering *gathering = queue->gathering;
    int code = 0;
    queue->streak = 0;
    if (!gathering)
        return 0;
    for (int n = 0; n < gathering->count && !code; n++)
        code = launch_alone(queue, &gathering->launches[n]);
    gathering->count = 0;
    return code;
}

static bool is_small(const stencil_cuda_launch *launch) {
    double threads = 1;
    for (int axis = 0; axis < 3; axis++)
        threads *= (double)launch->grid[axis] * launch->block[axis];
    return threads <= FEW_THREADS;
}

int stencil_cuda_gather(stencil_cuda_queue *queue, const stencil_cuda_launch *launch) {
    bool gathers = queue->graphs && is_small(launch);
    if (gathers && queue->streak < LONE_LAUNCHES) {
        queue->streak++;
        return launch_alone(queue, launch);
    }
    if (gathers && !queue->gathering)
        queue->gathering = calloc(1, sizeof *queue->gathering);
    if (!gathers || !queue->gathering) {
        int code = stencil_cuda_submit(queue);
        return code ? code : launch_alone(queue, launch);
    }
    stencil_cuda_launch *kept = &queue->gathering->launches[queue->gathering->count++];
    memcpy(kept, launch, offsetof(stencil_cuda_launch, starts) + (launch->count + 1) * sizeof *launch->starts);
    memcpy(kept->words, launch->words, launch->starts[launch->count] * sizeof *launch->words);
    return queue->gathering->count == CHAIN ? launch_chain(queue) : 0;
}

void stencil_cuda_free_gathering(stencil_cuda_queue *queue) {
    for (int n = 0; queue->gathering && n < KEPT_GRAPHS; n++)
        free_chain(&queue->gathering->chains[n]);
    free(queue->gathering);
}
