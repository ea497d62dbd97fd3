/* The forward derivative. Each update is preceded by its own, which reads what that will. */
#include "adjoint/rewrite.h"

static stencil_term change_of(stencil_graph *graph, stencil_term term, const void *context) {
    const stencil_tangent *tangent = context;
    stencil_term_spec spec = graph->terms[term];
    if (spec.kind == STENCIL_NUMBER_TERM)
        return stencil_term_own(graph, tangent->numbers[spec.number], graph->real, NULL);
    if (spec.kind == STENCIL_SERIES_TERM)
        return stencil_term_given(graph, spec.kind,
                                  stencil_model_recorder_column(graph->model, graph->model->recorder_count));
    spec.number = tangent->arrays[spec.number];
    return stencil_term_intern(graph, spec);
}

static void add_arrays(stencil_tangent *tangent) {
    const stencil_rewrite *rewrite = &tangent->rewrite;
    const stencil_model *read = rewrite->read;
    for (int array = 0; array < read->array_count; array++) {
        const stencil_array_spec *own = &read->arrays[array];
        stencil_array_spec spec = {own->role, .components = own->components, .region = own->region, .axes = own->axes};
        if (stencil_rewrite_varies(rewrite, array)) {
            spec = *own;
            spec.name = NULL;
            spec.derivative = true;
            spec.past = 0;
            spec.owner = own->transient ? tangent->arrays[own->owner] : 0;
        } else if (!stencil_set_has(&rewrite->wishes.unknowns.coefficients, array)) {
            continue;
        }
        tangent->arrays[array] = stencil_rewrite_add_array(rewrite, rewrite->forward, spec);
    }
    for (int number = 0; number < STENCIL_MAX_NUMBERS; number++)
        if (rewrite->wishes.unknowns.numbers[number])
            tangent->numbers[number] =
                stencil_rewrite_add_array(rewrite, rewrite->forward, (stencil_array_spec){.role = STENCIL_COEFFICIENT});
}

static void differentiate(stencil_tangent *tangent, int u) {
    stencil_rewrite *rewrite = &tangent->rewrite;
    const stencil_update *update = &rewrite->model->updates[u];
    stencil_spelling spelling = {.model = rewrite->forward};
    stencil_results results = {0};
    for (const stencil_result *own = rewrite->traces[u].at; own < rewrite->traces[u].at + rewrite->traces[u].count;
         own++) {
        int array = tangent->arrays[own->array];
        /* The levels of a step change places by themselves. */
        if (!array || (own->previous && update->stage >= 0))
            continue;
        stencil_results_add(rewrite->graph, &results, (stencil_result){array, own->component, .value = own->value});
        stencil_set_add_if(&spelling.recalled, array, rewrite->model->arrays[own->array].usage.remembered);
    }
    if (!results.count)
        return;
    stencil_results_differentiate(rewrite->graph, &results, change_of, tangent);
    rewrite->before[u] = (stencil_update){.stage = update->stage, .region = update->region, .axis = update->axis};
    if (update->stage == STENCIL_STAGE_SOURCES) {
        rewrite->before[u].bindings[0].array = update->bindings[0].array;
        rewrite->before[u].follows = 1 + stencil_model_stage_of(rewrite->model, update);
    }
    stencil_graph_write(rewrite->graph, &results, &spelling, &rewrite->before[u]);
}

/* A source is linear, so its own update serves for the changes of its amounts. */
static void add_source(const stencil_tangent *tangent, const stencil_update *own) {
    const stencil_rewrite *rewrite = &tangent->rewrite;
    stencil_update update = *own;
    update.follows = 1 + stencil_model_stage_of(rewrite->model, own);
    for (stencil_binding *binding = update.bindings; binding < update.bindings + STENCIL_MAX_BINDINGS; binding++)
        if (binding->name && stencil_rewrite_varies(rewrite, binding->array))
            binding->array = tangent->arrays[binding->array];
    stencil_rewrite_add_update(rewrite, rewrite->forward, update);
}

static void build(void *context) {
    stencil_tangent *tangent = context;
    stencil_rewrite *rewrite = &tangent->rewrite;
    const stencil_model *model = rewrite->model;
    stencil_rewrite_begin_forward(rewrite, rewrite->wishes.recorders);
    rewrite->forward->own.count = rewrite->wishes.unknowns.series;
    add_arrays(tangent);
    for (int u = 0; u < model->update_count; u++)
        differentiate(tangent, u);
    stencil_rewrite_end_forward(rewrite);
    for (const stencil_update *update = model->updates; update < model->updates + model->update_count; update++)
        if (update->stage == STENCIL_STAGE_SOURCES)
            add_source(tangent, update);
}

stencil_status stencil_tangent_build(stencil_tangent *tangent, const stencil_model *model,
                                     const stencil_wishes *wishes) {
    stencil_wishes own = *wishes;
    own.unknowns.amounts = false;
    return stencil_rewrite_run(&tangent->rewrite, model, &own, build, tangent);
}
