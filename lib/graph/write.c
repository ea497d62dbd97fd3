/* Terms as the text of an update, with a variable for each. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "graph/graph.h"

typedef struct {
    stencil_graph *graph;
    const stencil_spelling *spelling;
    stencil_update *update;
    stencil_terms list;
    int *uses;
    const char **lines;
    int count, capacity;
} writer;

const char *stencil_term_spell_constant(const stencil_graph *graph, stencil_term term) {
    const stencil_term_spec *spec = &graph->terms[term];
    bool narrow = graph->real->size == sizeof(float);
    double size = fabs(spec->value);
    if (spec->type != graph->real)
        return stencil_unit_format(
            graph->unit, spec->whole >= 0 && spec->type == &stencil_int ? "%.0s%" PRIu64 : "(%s)%" PRIu64 "UL",
            spec->type->name, (uint64_t)spec->whole);
    if (!(size <= (narrow ? FLT_MAX : DBL_MAX)))
        return isnan(size) ? "NAN" : spec->value < 0 ? "(-INFINITY)" : "INFINITY";
    return stencil_unit_format(graph->unit, "(%.*e)", narrow ? 8 : 16,
                               size < (narrow ? FLT_MIN : DBL_MIN) ? 0
                               : narrow                            ? (float)spec->value
                                                                   : spec->value);
}

static void add_line(writer *w, const char *line) {
    w->lines = stencil_graph_grow(w->graph, (void *)w->lines, w->count, &w->capacity, sizeof line);
    w->lines[w->count++] = line;
}

static const char *name_of(const writer *w, stencil_term term) {
    return w->graph->terms[term].kind == STENCIL_CONSTANT_TERM
               ? stencil_term_spell_constant(w->graph, term)
               : stencil_unit_format(w->graph->unit, "t%d", stencil_terms_find(&w->list, term));
}

static const char *spell_next(const writer *w, int array, int component) {
    stencil_set_add_if(&w->update->numbered, array, true);
    return stencil_unit_format(
        w->graph->unit, w->spelling->model->arrays[array].components ? "a%d_next[%d]" : "a%d_next", array, component);
}

static const char *spell_read(const writer *w, const stencil_term_spec *spec) {
    stencil_unit *unit = w->graph->unit;
    bool latest = spec->kind == STENCIL_OWN_TERM && stencil_set_has(&w->spelling->begun, spec->number);
    if (spec->kind == STENCIL_NEXT_TERM || latest)
        return spell_next(w, spec->number, spec->component);
    stencil_set_add_if(&w->update->numbered, spec->number, true);
    if (spec->kind == STENCIL_PREVIOUS_TERM)
        return stencil_unit_format(unit, "a%d_prev", spec->number);
    const char *component =
        w->spelling->model->arrays[spec->number].components ? stencil_unit_format(unit, "%d, ", spec->component) : "";
    return stencil_unit_format(unit, "a%d(%s%d, %d, %d)", spec->number, component, spec->offset[0], spec->offset[1],
                               spec->offset[2]);
}

/* The part of a sum of reals that is a product which nothing else needs, or -1. */
static int find_fused(const writer *w, const stencil_term_spec *sum) {
    bool adds = sum->kind == STENCIL_BINARY_TERM && (sum->op == STENCIL_PLUS || sum->op == STENCIL_MINUS);
    for (int part = 1; part >= 0 && adds && sum->type == w->graph->real; part--) {
        const stencil_term_spec *own = &w->graph->terms[sum->parts[part]];
        if (own->kind == STENCIL_BINARY_TERM && own->op == STENCIL_TIMES &&
            w->uses[stencil_terms_find(&w->list, sum->parts[part])] == 1)
            return part;
    }
    return -1;
}

static const char *spell_binary(const writer *w, const stencil_term_spec *spec) {
    int fused = find_fused(w, spec);
    if (fused < 0) {
        /* Both sides have been worked out, so there is nothing to branch round. */
        const char *mark = spec->op == STENCIL_AND  ? "&"
                           : spec->op == STENCIL_OR ? "|"
                                                    : stencil_operators[spec->op].text;
        return stencil_unit_format(w->graph->unit, "%s %s %s", name_of(w, spec->parts[0]), mark,
                                   name_of(w, spec->parts[1]));
    }
    const stencil_term *factors = w->graph->terms[spec->parts[fused]].parts;
    const char *sign = spec->op == STENCIL_MINUS ? "-" : "";
    return stencil_unit_format(w->graph->unit, "stencil_mad(%s%s, %s, %s%s)", fused ? sign : "", name_of(w, factors[0]),
                               name_of(w, factors[1]), fused ? "" : sign, name_of(w, spec->parts[!fused]));
}

static const char *spell(writer *w, int place) {
    stencil_unit *unit = w->graph->unit;
    const stencil_term_spec *spec = &w->graph->terms[w->list.at[place]];
    const char *parts[3] = {"", "", ""};
    for (int n = 0; n < spec->count; n++)
        parts[n] = name_of(w, spec->parts[n]);
    switch (spec->kind) {
    case STENCIL_NUMBER_TERM: return stencil_unit_format(unit, "stencil_number(%d)", spec->number);
    case STENCIL_ASPECT_TERM: return stencil_unit_format(unit, "stencil_aspect(%d)", spec->number);
    case STENCIL_SERIES_TERM:
        return stencil_unit_format(unit, "stencil_series(%d)", w->spelling->first_series + spec->number);
    case STENCIL_STEP_TERM:
        return w->spelling->step_column ? stencil_unit_format(unit, "stencil_series(%d)", w->spelling->step_column)
                                        : "step_number";
    case STENCIL_AMOUNT_TERM: return "amount";
    case STENCIL_UNARY_TERM: return stencil_unit_format(unit, "%s%s", stencil_operators[spec->op].text, parts[0]);
    case STENCIL_BINARY_TERM: return spell_binary(w, spec);
    case STENCIL_CHOICE_TERM: return stencil_unit_format(unit, "%s ? %s : %s", parts[0], parts[1], parts[2]);
    case STENCIL_CAST_TERM: return parts[0];
    case STENCIL_CALL_TERM:
        return stencil_unit_format(unit, "%s(%s%s%s%s%s)", spec->name, parts[0], spec->count > 1 ? ", " : "", parts[1],
                                   spec->count > 2 ? ", " : "", parts[2]);
    case STENCIL_LOOKUP_TERM:
        add_line(w, stencil_unit_format(unit, "const %s table%d[] = {%s};\n", spec->type->name, place, spec->name));
        return stencil_unit_format(unit, "table%d[%s]", place, parts[0]);
    default: return spell_read(w, spec);
    }
}

static void write_terms(writer *w, const stencil_results *results) {
    const stencil_term_spec *terms = w->graph->terms;
    bool *fused = stencil_unit_allocate(w->graph->unit, (size_t)w->list.count);
    for (int n = 0; n < results->count; n++)
        w->uses[stencil_terms_find(&w->list, results->at[n].value)]++;
    for (int n = 0; n < w->list.count; n++)
        for (int part = 0; part < terms[w->list.at[n]].count; part++)
            w->uses[stencil_terms_find(&w->list, terms[w->list.at[n]].parts[part])]++;
    for (int n = 0; n < w->list.count; n++) {
        int part = find_fused(w, &terms[w->list.at[n]]);
        if (part >= 0)
            fused[stencil_terms_find(&w->list, terms[w->list.at[n]].parts[part])] = true;
    }
    for (int n = 0; n < w->list.count; n++) {
        const stencil_term_spec *spec = &terms[w->list.at[n]];
        if (spec->kind != STENCIL_CONSTANT_TERM && !fused[n]) {
            const char *value = spell(w, n);
            add_line(w, stencil_unit_format(w->graph->unit, "const %s t%d = %s;\n", spec->type->name, n, value));
        }
    }
}

void stencil_graph_write(stencil_graph *graph, const stencil_results *results, const stencil_spelling *spelling,
                         stencil_update *update) {
    writer w = {graph, spelling, update, .list = stencil_graph_list_results(graph, results)};
    w.uses = stencil_unit_allocate(graph->unit, (size_t)w.list.count * sizeof *w.uses);
    write_terms(&w, results);
    for (const stencil_result *result = results->at; result < results->at + results->count; result++) {
        add_line(&w, stencil_unit_format(graph->unit, "%s = %s;\n", spell_next(&w, result->array, result->component),
                                         name_of(&w, result->value)));
        if (stencil_set_has(&spelling->recalled, result->array))
            add_line(&w, stencil_unit_format(graph->unit, "(void)a%d_prev;\n", result->array));
    }
    if (stencil_set_count(&update->numbered, STENCIL_MAX_ARRAYS) > STENCIL_MAX_OPERANDS)
        stencil_refuse(graph->unit, NULL, "a stage's derivative would need over %d arrays: ask for fewer at a time",
                       STENCIL_MAX_OPERANDS);
    size_t length = 0;
    for (int n = 0; n < w.count; n++)
        length += strlen(w.lines[n]);
    char *text = stencil_unit_allocate(graph->unit, length + 1);
    stencil_file *file = stencil_unit_allocate(graph->unit, sizeof *file);
    *file = (stencil_file){"a derivative", text};
    for (int n = 0; n < w.count; text += strlen(text), n++)
        memcpy(text, w.lines[n], strlen(w.lines[n]) + 1);
    update->file = file;
}
