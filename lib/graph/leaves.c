/* What a traced body is given: its operands, its values, and the functions that a kernel has. */
#include <stdlib.h>

#include "graph/tracer.h"

static stencil_term equals(stencil_graph *graph, stencil_term term, int value) {
    return stencil_term_join(graph, term, STENCIL_EQUAL, stencil_term_whole(graph, value, &stencil_int));
}

/* `where` has the component and then the three offsets, and `picked` those before `level` as numbers. One that is not a
 * constant picks among all that it could be. */
static stencil_term pick_read(const stencil_tracer *tracer, int operand, const stencil_term where[4], int picked[4],
                              int level) {
    stencil_graph *graph = tracer->graph;
    int array = stencil_model_operand(graph->model, tracer->update, tracer->body, operand);
    if (level == 4)
        return stencil_term_read(graph, STENCIL_NOW_TERM, array, picked[0], picked + 1);
    const int *reach = tracer->body->uses[operand].reach[stencil_max(level - 1, 0)];
    int low = level ? -reach[0] : 0;
    int high = level ? reach[1] : (int)stencil_max(graph->model->arrays[array].components - 1, 0);
    if (graph->terms[where[level]].kind == STENCIL_CONSTANT_TERM)
        low = high = (int)stencil_clamp(graph->terms[where[level]].whole, low, high);
    stencil_term chosen = STENCIL_NO_TERM;
    for (picked[level] = low; picked[level] <= high; picked[level]++) {
        stencil_term own = pick_read(tracer, operand, where, picked, level + 1);
        chosen = picked[level] == low
                     ? own
                     : stencil_term_choice(graph, equals(graph, where[level], picked[level]), own, chosen);
    }
    return chosen;
}

stencil_term stencil_tracer_read(const stencil_tracer *tracer, int operand, const stencil_term *parts, int count) {
    int components = tracer->body->draft.operands[operand].components != 0;
    stencil_term where[4] = {components ? parts[0] : STENCIL_ZERO};
    for (int n = 0; n < count - components; n++)
        where[1 + stencil_axis_inner(count - components, n)] = parts[components + n];
    return pick_read(tracer, operand, where, (int[4]){0}, 0);
}

stencil_term stencil_tracer_previous(const stencil_tracer *tracer, int operand) {
    const stencil_model *model = tracer->graph->model;
    int array = stencil_model_operand(model, tracer->update, tracer->body, operand);
    int past = model->arrays[array].past;
    if (!past)
        return stencil_term_read(tracer->graph, STENCIL_PREVIOUS_TERM, array, 0, NULL);
    bool begun = stencil_model_has_begun(model, tracer->update, past);
    return stencil_term_read(tracer->graph, begun ? STENCIL_NEXT_TERM : STENCIL_NOW_TERM, past, 0, NULL);
}

stencil_term stencil_tracer_value(const stencil_tracer *tracer, int value) {
    const stencil_value *given = &tracer->body->draft.values[value];
    const char *bracket = strchr(given->text, '(');
    if (bracket)
        return stencil_term_given(tracer->graph,
                                  strstr(given->text, "series") ? STENCIL_SERIES_TERM : STENCIL_NUMBER_TERM,
                                  (int)strtol(bracket + 1, NULL, 10));
    if (stencil_is_among(given->name, "step_number amount"))
        return stencil_term_given(tracer->graph, *given->name == 's' ? STENCIL_STEP_TERM : STENCIL_AMOUNT_TERM, 0);
    /* The others are units, which are 1 but in float16. */
    return STENCIL_ONE;
}

static stencil_term along_axis(const stencil_tracer *tracer, const stencil_node *call, int outer) {
    stencil_graph *graph = tracer->graph;
    if (call->call == STENCIL_INDEX_CALL)
        return stencil_term_read(graph, STENCIL_NOW_TERM, graph->model->indices[outer], 0, NULL);
    stencil_term spacing = stencil_term_given(graph, STENCIL_NUMBER_TERM, STENCIL_NUMBER_SPACING + outer);
    if (call->call == STENCIL_SPACING_CALL)
        return spacing;
    stencil_term coordinate = stencil_term_read(graph, STENCIL_NOW_TERM, graph->model->coordinates[outer], 0, NULL);
    bool staggered = call->parts.count > 1 && call->parts.at[1]->value >> outer & 1;
    stencil_term half = stencil_term_join(graph, spacing, STENCIL_TIMES, stencil_term_real(graph, 0.5 * staggered));
    return stencil_term_join(graph, coordinate, STENCIL_PLUS, half);
}

static stencil_term pick_axis(const stencil_tracer *tracer, const stencil_node *call, stencil_term axis) {
    const stencil_body *body = tracer->body;
    unsigned used = call->call == STENCIL_COORD_CALL   ? body->coordinates
                    : call->call == STENCIL_INDEX_CALL ? body->indices
                                                       : STENCIL_ALL_AXES;
    stencil_term chosen = STENCIL_ZERO;
    for (int outer = 0; outer < tracer->graph->model->grid->ndim; outer++) {
        stencil_term own = used >> outer & 1 ? along_axis(tracer, call, outer) : STENCIL_ZERO;
        chosen = stencil_term_choice(tracer->graph, equals(tracer->graph, axis, outer), own, chosen);
    }
    return chosen;
}

stencil_term stencil_tracer_external(const stencil_tracer *tracer, const stencil_node *call,
                                     const stencil_term *arguments) {
    static const char *const typed[] = {"", "min", "max", "abs", "clamp"};
    static const char *const given[] = {"stencil_number", "stencil_aspect", "stencil_series"};
    stencil_graph *graph = tracer->graph;
    const char *name = call->symbol ? call->symbol->name : call->text;
    if (call->call >= STENCIL_COORD_CALL)
        return call->call == STENCIL_AXIS_CALL ? arguments[0] : pick_axis(tracer, call, arguments[0]);
    for (int n = 0; n < 3; n++)
        if (strcmp(name, given[n]) == 0)
            return stencil_term_given(graph, STENCIL_NUMBER_TERM + n, (int)graph->terms[arguments[0]].value);
    stencil_term converted[3];
    for (int n = 0; n < call->parts.count; n++)
        converted[n] = call->call || strncmp(name, "stencil_", strlen("stencil_")) == 0
                           ? stencil_term_cast(graph, call->call ? call->type : graph->real, arguments[n])
                           : arguments[n];
    return stencil_term_provided(graph, call->call ? typed[call->call] : name, call->type, converted,
                                 call->parts.count);
}
