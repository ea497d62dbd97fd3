/* One update in reverse, within its own cell.
 *
 * An update reads neighbours through sums with steady weights, such as differences. The derivative by each such sum is
 * stored, and the next stage gathers it with the same weights. The sums are a least cut between the reads of neighbours
 * and all else, so that few arrays pass between the two stages, and the weights stay simple. */
#include "adjoint/rewrite.h"

/* These are for each term of the list. */
typedef struct {
    stencil_reversal *reversal;
    stencil_graph *graph;
    const stencil_update *update;
    stencil_terms list;
    bool *cut;
    stencil_term *total; /* The derivative by it. */
    stencil_term *rest;  /* The part of that which is not gathered. */
    stencil_results results;
} pull;

static int place_of(const pull *p, stencil_term term) { return stencil_terms_find(&p->list, term); }

static bool is_stepped(const stencil_term_spec *spec) { return spec->active && spec->causes & STENCIL_BY_STATE; }

/* Whether gathering can take a term's derivative by a part. */
static bool is_plain(const pull *p, const stencil_term_spec *spec, int part) {
    unsigned barred = STENCIL_BY_STATE | STENCIL_BY_OWN | (p->reversal->uniform ? STENCIL_BY_CELL : 0);
    if (spec->kind != STENCIL_UNARY_TERM && spec->kind != STENCIL_BINARY_TERM)
        return false;
    return spec->op == STENCIL_TIMES ? !(p->graph->terms[spec->parts[!part]].causes & barred)
                                     : spec->op != STENCIL_OVER;
}

static void find_cut(pull *p, const stencil_results *outputs) {
    const stencil_term_spec *terms = p->graph->terms;
    stencil_network *network = stencil_network_create(p->graph, p->list.count);
    for (int n = 0; n < p->list.count; n++) {
        const stencil_term_spec *spec = &terms[p->list.at[n]];
        if (is_stepped(spec) && stencil_term_is_spread(spec))
            stencil_network_link(network, STENCIL_OUTSIDE, n);
        for (int part = 0; part < spec->count && spec->active; part++)
            if (is_stepped(&terms[spec->parts[part]]))
                stencil_network_link(network, place_of(p, spec->parts[part]),
                                     is_plain(p, spec, part) ? n : STENCIL_OUTSIDE);
    }
    for (int n = 0; n < outputs->count; n++)
        stencil_network_link(network, place_of(p, outputs->at[n].value), STENCIL_OUTSIDE);
    p->cut = stencil_network_cut(network);
}

static void add_to(stencil_graph *graph, stencil_term *sum, stencil_term more) {
    *sum = stencil_term_join(graph, *sum, STENCIL_PLUS, more);
}

/* The new value of one of the adjoint's arrays, which starts as `start`. */
static stencil_term *result_for(pull *p, int array, stencil_term start) {
    for (int n = 0; n < p->results.count; n++)
        if (p->results.at[n].array == array)
            return &p->results.at[n].value;
    stencil_results_add(p->graph, &p->results, (stencil_result){array, .value = start});
    return &p->results.at[p->results.count - 1].value;
}

static void accumulate(pull *p, int array, stencil_term more) {
    if (more != STENCIL_ZERO)
        add_to(p->graph, result_for(p, array, stencil_reversal_own(p->reversal, array)), more);
}

static int need_sum(stencil_reversal *reversal, stencil_term term) {
    for (const stencil_sum *sum = reversal->sums; sum < reversal->sums + reversal->sum_count; sum++)
        if (sum->term == term)
            return sum->array;
    int array = stencil_rewrite_add_array(&reversal->rewrite, reversal->back,
                                          (stencil_array_spec){STENCIL_VARIABLE, .accumulator = true});
    reversal->sums[reversal->sum_count++] = (stencil_sum){term, array};
    return array;
}

/* It stops at the fixed terms, which the host takes further once all the steps are done. */
static void sweep(pull *p) {
    stencil_graph *graph = p->graph;
    for (int n = p->list.count - 1; n >= 0; n--) {
        stencil_term term = p->list.at[n];
        const stencil_term_spec spec = graph->terms[term];
        if (!spec.active || p->total[n] == STENCIL_ZERO)
            continue;
        if (stencil_term_is_fixed(&spec)) {
            accumulate(p, need_sum(p->reversal, term), p->total[n]);
            continue;
        }
        for (int part = 0; part < spec.count; part++) {
            int place = place_of(p, spec.parts[part]);
            if (!graph->terms[spec.parts[part]].active)
                continue;
            stencil_term share = stencil_term_pass(graph, term, part, p->total[n]);
            add_to(graph, &p->total[place], share);
            if (is_plain(p, &spec, part))
                share = p->cut[n] ? STENCIL_ZERO : stencil_term_pass(graph, term, part, p->rest[n]);
            add_to(graph, &p->rest[place], share);
        }
    }
}

/* Stores a value for the gathering, and gives what that reads. */
static stencil_term pass_on(pull *p, int region, stencil_term value) {
    stencil_reversal *reversal = p->reversal;
    int array = 0;
    if (value == STENCIL_ZERO)
        return value;
    for (int n = 0; n < p->results.count; n++)
        if (p->results.at[n].value == value && stencil_set_has(&reversal->passing, p->results.at[n].array))
            return stencil_reversal_own(reversal, p->results.at[n].array);
    while (array < reversal->back->array_count &&
           (!stencil_set_has(&reversal->passing, array) || stencil_set_has(&reversal->taken, array) ||
            reversal->back->arrays[array].region != region))
        array++;
    if (array == reversal->back->array_count)
        stencil_rewrite_add_array(&reversal->rewrite, reversal->back,
                                  (stencil_array_spec){STENCIL_VARIABLE, .accumulator = true, .region = region});
    stencil_set_add_if(&reversal->passing, array, true);
    stencil_set_add_if(&reversal->taken, array, true);
    result_for(p, array, value);
    return stencil_reversal_own(reversal, array);
}

static void add_tap(const pull *p, const stencil_term_spec *read, int region, stencil_term share) {
    stencil_reversal *reversal = p->reversal;
    if (share == STENCIL_ZERO)
        return;
    reversal->taps =
        stencil_graph_grow(p->graph, reversal->taps, reversal->tap_count, &reversal->tap_capacity, sizeof(stencil_tap));
    reversal->taps[reversal->tap_count++] =
        (stencil_tap){read->number, region, {read->offset[0], read->offset[1], read->offset[2]}, share};
}

static void find_taps(pull *p, int region) {
    stencil_graph *graph = p->graph;
    stencil_term *shares = stencil_unit_allocate(graph->unit, (size_t)p->list.count * sizeof *shares);
    for (int n = p->list.count - 1; n >= 0; n--) {
        const stencil_term_spec spec = graph->terms[p->list.at[n]];
        shares[n] = p->cut[n] ? pass_on(p, region, p->total[n]) : shares[n];
        if (spec.kind == STENCIL_NOW_TERM)
            add_tap(p, &spec, region, shares[n]);
        for (int part = 0; part < spec.count; part++)
            if (is_stepped(&graph->terms[spec.parts[part]]) && is_plain(p, &spec, part))
                add_to(graph, &shares[place_of(p, spec.parts[part])],
                       stencil_term_pass(graph, p->list.at[n], part, shares[n]));
    }
}

/* Whether a cell's read of itself must be gathered too: because the array's derivative is still that by its new value,
 * or because the cell may be a mirror's image, which must pass on what others have given it. */
static bool is_deferred(const pull *p, int array, stencil_term share) {
    const stencil_model *model = p->graph->model;
    const stencil_field *field = model->arrays[array].field;
    bool imaged = false;
    for (int i = 0; i < 6 && field; i++)
        imaged |= field->sides[i / 2][i % 2].inset == STENCIL_PAST_EDGE;
    stencil_terms parts = stencil_graph_list(p->graph, &share, imaged);
    for (int n = 0; n < parts.count; n++)
        if (p->graph->terms[parts.at[n]].kind == STENCIL_OWN_TERM && p->graph->terms[parts.at[n]].number != array)
            return true;
    return stencil_model_has_begun(model, p->update, array);
}

static void take_leaf(pull *p, int n, int region, int by_amount) {
    stencil_reversal *reversal = p->reversal;
    const stencil_term_spec spec = p->graph->terms[p->list.at[n]];
    if (spec.kind == STENCIL_AMOUNT_TERM) {
        result_for(p, by_amount, p->total[n]);
    } else if (spec.kind == STENCIL_SERIES_TERM) {
        reversal->by_series = stencil_rewrite_add_array(&reversal->rewrite, reversal->back,
                                                        (stencil_array_spec){STENCIL_HISTORY, .slots = 1});
        result_for(p, reversal->by_series, p->total[n]);
    } else if (is_stepped(&spec) && !p->graph->model->arrays[spec.number].recording) {
        stencil_set_add_if(&reversal->touched, spec.number, true);
        if (p->cut[n])
            return;
        if (spec.kind != STENCIL_NOW_TERM)
            accumulate(p, spec.kind == STENCIL_NEXT_TERM ? spec.number : reversal->companions[spec.number].past,
                       p->total[n]);
        else if (is_deferred(p, spec.number, p->rest[n]))
            add_tap(p, &spec, region, pass_on(p, region, p->rest[n]));
        else
            accumulate(p, spec.number, p->rest[n]);
    }
}

/* The array with the derivative by a result. */
static int array_for(const stencil_reversal *reversal, const stencil_result *result) {
    const stencil_companions *companions = &reversal->companions[result->array];
    return companions->seeds  ? companions->seeds + result->component
           : result->previous ? companions->past
                              : result->array;
}

stencil_results stencil_reversal_pull(stencil_reversal *reversal, int update, int by_amount) {
    stencil_graph *graph = reversal->rewrite.graph;
    const stencil_results *trace = &reversal->rewrite.traces[update];
    pull p = {reversal, graph, .update = &graph->model->updates[update]};
    stencil_results outputs = {0};
    for (const stencil_result *result = trace->at; result < trace->at + trace->count; result++)
        if (stencil_rewrite_varies(&reversal->rewrite, result->array))
            stencil_results_add(graph, &outputs, *result);
    p.list = stencil_graph_list_results(graph, &outputs);
    p.total = stencil_unit_allocate(graph->unit, (size_t)p.list.count * sizeof *p.total);
    p.rest = stencil_unit_allocate(graph->unit, (size_t)p.list.count * sizeof *p.rest);
    find_cut(&p, &outputs);
    for (const stencil_result *result = outputs.at; result < outputs.at + outputs.count; result++) {
        int place = place_of(&p, result->value);
        add_to(graph, &p.total[place], stencil_reversal_own(reversal, array_for(reversal, result)));
        p.rest[place] = p.total[place];
        if (!reversal->companions[result->array].seeds)
            result_for(&p, array_for(reversal, result), STENCIL_ZERO);
    }
    sweep(&p);
    int region = stencil_reversal_region(reversal, p.update);
    find_taps(&p, region);
    for (int n = 0; n < p.list.count; n++)
        if (graph->terms[p.list.at[n]].active && !graph->terms[p.list.at[n]].count)
            take_leaf(&p, n, region, by_amount);
    return p.results;
}
