/* The adjoint's stages, as they are built. All its updates are in place. */
#include "adjoint/rewrite.h"

stencil_term stencil_reversal_own(stencil_reversal *reversal, int array) {
    return stencil_term_own(reversal->rewrite.graph, array, reversal->rewrite.graph->real, NULL);
}

int stencil_reversal_region(const stencil_reversal *reversal, const stencil_update *update) {
    return update->file && reversal->companions[update->bindings[0].array].seeds ? 0 : update->region;
}

void stencil_reversal_emit(stencil_reversal *reversal, const stencil_results *results, stencil_update update) {
    stencil_graph *graph = reversal->rewrite.graph;
    stencil_spelling spelling = {reversal->begun, STENCIL_COLUMNS, STENCIL_STEP_COLUMN, .model = reversal->back};
    stencil_results changes = {0};
    for (const stencil_result *result = results->at; result < results->at + results->count; result++)
        if (result->value != stencil_reversal_own(reversal, result->array))
            stencil_results_add(graph, &changes, *result);
    if (!changes.count)
        return;
    if (update.stage == STENCIL_STAGE_SOURCES) {
        update.follows = reversal->back->stage_count;
        for (int array = 0; array < reversal->back->array_count; array++)
            stencil_set_add_if(&spelling.begun, array, reversal->back->arrays[array].role == STENCIL_VARIABLE);
    } else {
        update.stage = reversal->stage;
        update.gate = reversal->gate;
        update.axis = reversal->back->regions[update.region].axis;
    }
    stencil_graph_write(graph, &changes, &spelling, &update);
    stencil_rewrite_add_update(&reversal->rewrite, reversal->back, update);
    for (int n = 0; n < changes.count && update.stage >= 0; n++)
        stencil_set_add_if(&reversal->begun, changes.at[n].array, true);
}

void stencil_reversal_next_stage(stencil_reversal *reversal) {
    reversal->stage = reversal->back->stage_count;
    reversal->begun = (stencil_set){0};
}
