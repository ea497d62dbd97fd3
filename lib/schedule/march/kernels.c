/* The march's kernels. A stage has its walks, and then one for each run of its other updates that share a region. */
#include "schedule/march/march.h"

static int find_update(const stencil_model *model, int stage, int from) {
    while (from < model->update_count && model->updates[from].stage != stage)
        from++;
    return from;
}

static stencil_march_kernel on_region(const stencil_model *model, int stage, int first) {
    int end = first;
    while (end < model->update_count && model->updates[end].region == model->updates[first].region)
        end = find_update(model, stage, end + 1);
    return (stencil_march_kernel){stencil_phrase_format("stencil_region_%d", first), MARCH_REGION, stage, first, end};
}

static stencil_march_kernel begin_stage(const stencil_model *model, const stencil_plan *plan, int stage) {
    int first = find_update(model, stage, 0);
    stencil_phrase name = stencil_phrase_format("stencil_stage_%d", stage);
    if (plan->image.storage)
        return (stencil_march_kernel){name, MARCH_COLUMN, stage, first, model->update_count};
    if (!stencil_walked_update(model, plan, stage))
        return on_region(model, stage, first);
    return (stencil_march_kernel){name, plan->own[MARCH_WALKS] >> MARCH_INSIDE & 1 ? MARCH_INSIDE : MARCH_EDGES, stage,
                                  first, first + 1};
}

bool stencil_march_next(const stencil_model *model, const stencil_plan *plan, stencil_march_kernel *kernel) {
    int next = find_update(model, kernel->stage, kernel->end);
    if (kernel->end == 0) {
        *kernel = begin_stage(model, plan, 0);
    } else if (kernel->kind == MARCH_INSIDE && plan->own[MARCH_WALKS] >> MARCH_EDGES & 1) {
        kernel->kind = MARCH_EDGES;
        kernel->name = stencil_phrase_format("stencil_edges_%d", kernel->stage);
    } else if (next < model->update_count) {
        *kernel = on_region(model, kernel->stage, next);
    } else if (kernel->stage + 1 < model->stage_count) {
        *kernel = begin_stage(model, plan, kernel->stage + 1);
    } else {
        return false;
    }
    return true;
}

bool stencil_march_is_alone(const stencil_model *model) {
    int count = 0;
    for (int u = 0; u < model->update_count; u++)
        count += !stencil_update_is_on_points(&model->updates[u]);
    return count == 1;
}
