/* A graph's store of terms. */
#include "graph/graph.h"

#include <stdlib.h>

#include "base/hash.h"

enum { BUCKETS = 1 << 14, MOST_TERMS = 1 << 18 };

void *stencil_graph_grow(const stencil_graph *graph, void *list, int count, int *capacity, size_t element) {
    if (count < *capacity)
        return list;
    *capacity = *capacity ? 2 * *capacity : 8;
    void *grown = stencil_unit_allocate(graph->unit, (size_t)*capacity * element);
    return count ? memcpy(grown, list, (size_t)count * element) : grown;
}

void stencil_terms_add(const stencil_graph *graph, stencil_terms *terms, stencil_term term) {
    terms->at = stencil_graph_grow(graph, terms->at, terms->count, &terms->capacity, sizeof term);
    terms->at[terms->count++] = term;
}

void stencil_results_add(const stencil_graph *graph, stencil_results *results, stencil_result result) {
    results->at = stencil_graph_grow(graph, results->at, results->count, &results->capacity, sizeof result);
    results->at[results->count++] = result;
}

enum { KEY_WORDS = 14 };

static void make_key(const stencil_term_spec *spec, int64_t key[KEY_WORDS]) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the buckets are empty until there are terms.
    const int64_t words[] = {spec->kind,      spec->op,        (intptr_t)spec->type, spec->count,     spec->parts[0],
                             spec->parts[1],  spec->parts[2],  spec->number,         spec->component, spec->offset[0],
                             spec->offset[1], spec->offset[2], spec->whole};
    memcpy(key, words, sizeof words);
    memcpy(key + KEY_WORDS - 1, &spec->value, sizeof spec->value);
}

stencil_term stencil_term_intern(stencil_graph *graph, stencil_term_spec spec) {
    int64_t keys[2][KEY_WORDS];
    make_key(&spec, keys[0]);
    stencil_term *bucket = &graph->buckets[stencil_hash_words(STENCIL_HASH_START, keys[0], KEY_WORDS) % BUCKETS];
    for (stencil_term term = *bucket - 1; term != STENCIL_NO_TERM; term = graph->terms[term].alike) {
        make_key(&graph->terms[term], keys[1]);
        if (memcmp(keys[0], keys[1], sizeof keys[0]) == 0 &&
            (!spec.name || strcmp(spec.name, graph->terms[term].name) == 0))
            return term;
    }
    if (graph->count == MOST_TERMS)
        stencil_refuse(graph->unit, graph->token, "with its loops unrolled, the code is too large to differentiate");
    for (int n = 0; n < spec.count; n++)
        spec.causes |= graph->terms[spec.parts[n]].causes;
    spec.token = graph->token;
    spec.alike = *bucket - 1;
    graph->marks = stencil_graph_grow(graph, graph->marks, graph->count, &(int){graph->capacity}, sizeof(int));
    graph->terms = stencil_graph_grow(graph, graph->terms, graph->count, &graph->capacity, sizeof spec);
    graph->terms[graph->count] = spec;
    *bucket = graph->count + 1;
    return graph->count++;
}

stencil_graph *stencil_graph_create(stencil_unit *unit, const stencil_model *model, const stencil_unknowns *unknowns) {
    stencil_graph *graph = stencil_unit_allocate(unit, sizeof *graph);
    *graph = (stencil_graph){unit, model, *unknowns, stencil_real(unit),
                             .buckets = stencil_unit_allocate(unit, BUCKETS * sizeof(stencil_term))};
    for (int value = STENCIL_ZERO; value <= STENCIL_ONE; value++)
        stencil_term_intern(graph, (stencil_term_spec){STENCIL_CONSTANT_TERM, .type = graph->real, .value = value});
    return graph;
}

static int compare_terms(const void *a, const void *b) { return *(const stencil_term *)a - *(const stencil_term *)b; }

static void meet(stencil_graph *graph, stencil_terms *list, stencil_term term) {
    if (graph->marks[term] != graph->mark)
        stencil_terms_add(graph, list, term);
    graph->marks[term] = graph->mark;
}

stencil_terms stencil_graph_list(stencil_graph *graph, const stencil_term *roots, int count) {
    stencil_terms list = {0};
    graph->mark++;
    for (int n = 0; n < count; n++)
        meet(graph, &list, roots[n]);
    for (int n = 0; n < list.count; n++)
        for (int part = 0; part < graph->terms[list.at[n]].count; part++)
            meet(graph, &list, graph->terms[list.at[n]].parts[part]);
    if (list.count)
        qsort(list.at, (size_t)list.count, sizeof *list.at, compare_terms);
    return list;
}

stencil_terms stencil_graph_list_results(stencil_graph *graph, const stencil_results *results) {
    stencil_terms roots = {0};
    for (int n = 0; n < results->count; n++)
        stencil_terms_add(graph, &roots, results->at[n].value);
    return stencil_graph_list(graph, roots.at, roots.count);
}

int stencil_terms_find(const stencil_terms *list, stencil_term term) {
    const stencil_term *found =
        list->count ? bsearch(&term, list->at, (size_t)list->count, sizeof term, compare_terms) : NULL;
    return found ? (int)(found - list->at) : -1;
}
