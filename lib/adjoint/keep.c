/* What the adjoint needs of the forward steps: a least cut between the terms that it uses and the variables.
 *
 * A whole array counts once, however many of its cells are read. Of two equal cuts, that which leaves the adjoint less
 * to compute is taken. */
#include "adjoint/rewrite.h"

typedef struct {
    stencil_terms list;
    int *arrays; /* In the adjoint: for each term of the list, and then for each of the forward model's arrays. */
    const stencil_model *back;
} choice;

static bool is_forward(const stencil_term_spec *spec) {
    return (spec->causes & (STENCIL_BY_STATE | STENCIL_BY_OWN)) == STENCIL_BY_STATE;
}

static bool *find_cut(const stencil_graph *graph, const stencil_terms *list, bool whole_arrays) {
    stencil_network *network = stencil_network_create(graph, list->count + graph->model->array_count);
    for (int n = 0; n < list->count; n++) {
        const stencil_term_spec *spec = &graph->terms[list->at[n]];
        for (int part = 0; part < spec->count; part++)
            if (is_forward(&graph->terms[spec->parts[part]]))
                stencil_network_link(network, is_forward(spec) ? n : STENCIL_OUTSIDE,
                                     stencil_terms_find(list, spec->parts[part]));
        if (spec->count && spec->type != graph->real && !stencil_term_is_truth(spec))
            stencil_network_protect(network, n);
        if (is_forward(spec) && !spec->count)
            stencil_network_link(network, n,
                                 whole_arrays && spec->kind == STENCIL_NOW_TERM ? list->count + spec->number
                                                                                : STENCIL_OUTSIDE);
    }
    for (int array = 0; array < graph->model->array_count; array++)
        stencil_network_link(network, list->count + array, STENCIL_OUTSIDE);
    return stencil_network_cut(network);
}

static stencil_term read_kept(stencil_graph *graph, stencil_term term, const void *context) {
    const choice *c = context;
    const stencil_term_spec spec = graph->terms[term];
    int array = c->arrays[stencil_terms_find(&c->list, term)];
    int whole = spec.kind == STENCIL_NOW_TERM ? c->arrays[c->list.count + spec.number] : 0;
    if (!array && !whole)
        return STENCIL_NO_TERM;
    const stencil_type *type =
        stencil_type_of(graph->unit, stencil_value_type_of(c->back->arrays[array ? array : whole].dtype));
    stencil_term kept = stencil_term_own(graph, array ? array : whole, type, array ? NULL : spec.offset);
    return stencil_term_is_truth(&spec) ? stencil_term_truth(graph, kept) : kept;
}

/* Returns its array in the adjoint. */
static int keep(stencil_reversal *reversal, const stencil_update *update, stencil_term value, int raw,
                stencil_results *stores) {
    stencil_rewrite *rewrite = &reversal->rewrite;
    const stencil_term_spec *spec = &rewrite->graph->terms[value];
    bool once = update->stage < 0;
    stencil_array_spec array = {once ? STENCIL_VARIABLE : STENCIL_HISTORY,
                                .slots = !once,
                                .accumulator = once,
                                .region = update->region,
                                .axes = STENCIL_ALL_AXES,
                                .dtype = spec->count ? 0 : rewrite->model->arrays[spec->number].dtype};
    stencil_kept kept = {stencil_rewrite_add_array(rewrite, rewrite->forward, array), .raw = raw, .once = once};
    array.role = once ? STENCIL_COEFFICIENT : STENCIL_HISTORY;
    kept.read = stencil_rewrite_add_array(rewrite, reversal->back, array);
    reversal->kept[reversal->kept_count++] = kept;
    stencil_results_add(rewrite->graph, stores, (stencil_result){kept.stored, .value = value});
    return kept.read;
}

void stencil_reversal_keep(stencil_reversal *reversal, int update, stencil_results *results) {
    stencil_rewrite *rewrite = &reversal->rewrite;
    stencil_graph *graph = rewrite->graph;
    const stencil_update *own = &rewrite->model->updates[update];
    choice c = {stencil_graph_list_results(graph, results), .back = reversal->back};
    int vertices = c.list.count + rewrite->model->array_count;
    const bool *cut = find_cut(graph, &c.list, !own->region && !stencil_model_mixes_boundaries(rewrite->model));
    stencil_results stores = {0};
    c.arrays = stencil_unit_allocate(graph->unit, (size_t)vertices * sizeof *c.arrays);
    for (int n = 0; n < vertices; n++) {
        int raw = n - c.list.count;
        if (cut[n])
            c.arrays[n] =
                keep(reversal, own, raw < 0 ? c.list.at[n] : stencil_term_read(graph, STENCIL_NOW_TERM, raw, 0, NULL),
                     raw, &stores);
    }
    if (!stores.count)
        return;
    for (int n = 0; n < results->count; n++)
        results->at[n].value = stencil_term_replace(graph, results->at[n].value, read_kept, &c);
    int gate = stencil_model_recorder_column(rewrite->model, rewrite->model->recorder_count) + STENCIL_GATE_COLUMN;
    rewrite->before[update] = (stencil_update){
        .stage = own->stage, .region = own->region, .axis = own->axis, .gate = own->stage < 0 ? 0 : gate};
    stencil_graph_write(graph, &stores, &(stencil_spelling){.model = rewrite->forward}, &rewrite->before[update]);
}
