/* Finds the pieces of a network that have no ground. Groups only follow edges, so each connected piece ends, on some
 * level, as one node without any. */
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "multigrid/levels.h"

/* `coarse` has the labels of the next level. */
static void label_nodes(const stencil_level *level, const int32_t *parents, const stencil_view *ground,
                        const int32_t *coarse, int32_t *labels, int64_t *count) {
    for (int64_t node = 0; node < level->length; node++) {
        bool own = node >= level->shape.first && node < level->shape.first + level->shape.count;
        if (parents[node] >= 0 && coarse)
            labels[node] = coarse[parents[node]];
        else
            labels[node] = own && stencil_view_get(ground, (int64_t[]){0, 0, node}) == 0 ? (int32_t)(*count)++ : -1;
    }
}

static stencil_status label_level(const stencil_multigrid *multigrid, const stencil_level *level, const int32_t *coarse,
                                  int32_t *labels, int64_t *count) {
    const stencil_list lists[] = {level->of[STENCIL_PARENTS], level->of[STENCIL_GROUND]};
    void *data[] = {lists[0].host, lists[1].host};
    stencil_status status = STENCIL_OK;
    for (int n = 0; n < 2 && status == STENCIL_OK && !level->on_host; n++)
        status = stencil_memory_map(lists[n].memory, 0, stencil_memory_bytes(lists[n].memory), STENCIL_READ, &data[n]);
    stencil_view ground = stencil_view_dense(data[1], level->on_host ? STENCIL_F64 : multigrid->workers.dtype, 1,
                                             (int64_t[]){1, 1, level->length});
    if (status == STENCIL_OK)
        label_nodes(level, data[0], &ground, coarse, labels, count);
    for (int n = 0; n < 2 && !level->on_host; n++) {
        stencil_status unmapped = data[n] ? stencil_memory_unmap(lists[n].memory, data[n]) : STENCIL_OK;
        status = status == STENCIL_OK ? unmapped : status;
    }
    return status;
}

stencil_status stencil_multigrid_label(const stencil_multigrid *multigrid, int32_t **labels, int64_t *count,
                                       int64_t *shared) {
    *labels = NULL;
    *count = *shared = 0;
    for (int n = multigrid->count - 1; n >= 0; n--) {
        const stencil_level *level = &multigrid->levels[n];
        int32_t *coarse = *labels;
        int64_t offset = level[1].on_host && !level->on_host ? multigrid->offset : 0;
        *labels = stencil_host_allocate(level->length, sizeof **labels, "the pieces of a body");
        stencil_status status = *labels ? label_level(multigrid, level, coarse ? coarse + offset : NULL, *labels, count)
                                        : STENCIL_NO_MEMORY;
        free(coarse);
        STENCIL_TRY(status);
        *shared = level->on_host ? *count : *shared;
    }
    return STENCIL_OK;
}
