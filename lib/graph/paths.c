/* The tracer's slots, and the paths that hold them. */
#include <stdio.h>

#include "graph/tracer.h"

enum { FIRST_TABLE = 1 << 24, MOST_CANDIDATES = 1 << 10 };

void stencil_tracer_refuse(const stencil_tracer *tracer, const char *what) {
    stencil_refuse(tracer->graph->unit, tracer->graph->token, "%s cannot be differentiated", what);
}

int stencil_tracer_width(const stencil_tracer *tracer, const stencil_type *type) {
    int width = 0;
    if (type->kind == STENCIL_VECTOR_TYPE || type->is_union)
        stencil_tracer_refuse(tracer, type->is_union ? "a union" : "a vector");
    for (const stencil_symbol *member = type->members; member; member = member->next)
        width += stencil_tracer_width(tracer, member->type);
    return type->kind == STENCIL_ARRAY_TYPE    ? (int)type->length * stencil_tracer_width(tracer, type->element)
           : type->kind == STENCIL_RECORD_TYPE ? width
                                               : type->kind != STENCIL_VOID_TYPE;
}

static stencil_datum get(const stencil_tracer *tracer, const stencil_path *path, int64_t address) {
    path = address >= FIRST_TABLE ? &tracer->tables : path;
    address -= address >= FIRST_TABLE ? FIRST_TABLE : 0;
    return address >= 0 && address < path->count ? path->slots[address] : (stencil_datum){0};
}

static void set(const stencil_tracer *tracer, stencil_path *path, int address, stencil_datum datum) {
    while (path->count <= address) {
        path->slots = stencil_graph_grow(tracer->graph, path->slots, path->count, &path->capacity, sizeof datum);
        path->slots[path->count++] = (stencil_datum){0};
    }
    path->slots[address] = datum;
}

static stencil_term address_term(const stencil_tracer *tracer, int address) {
    return stencil_term_whole(tracer->graph, address, &stencil_int);
}

stencil_datum stencil_tracer_push(stencil_tracer *tracer, int width) {
    int address = tracer->top;
    tracer->top += width;
    for (int n = address; n < stencil_min(tracer->top, tracer->now.count); n++)
        tracer->now.slots[n] = (stencil_datum){0};
    return (stencil_datum){address_term(tracer, address), address, tracer->top};
}

stencil_datum stencil_tracer_add_table(stencil_tracer *tracer, const stencil_datum *values, int width) {
    int address = FIRST_TABLE + tracer->tables.count;
    for (int n = 0; n < width; n++)
        set(tracer, &tracer->tables, tracer->tables.count, values[n]);
    return (stencil_datum){address_term(tracer, address), address, address + width};
}

stencil_datum stencil_datum_choose(stencil_graph *graph, stencil_term condition, stencil_datum a, stencil_datum b) {
    bool both = a.end && b.end;
    return (stencil_datum){a.term == b.term ? a.term : stencil_term_choice(graph, condition, a.term, b.term),
                           (int)(both ? stencil_min(a.begin, b.begin) : a.begin + b.begin),
                           (int)stencil_max(a.end, b.end)};
}

/* Whether the place's slot number `n` is at an address. */
static stencil_term is_at(const stencil_tracer *tracer, stencil_datum place, int n, int address) {
    if (place.end - place.begin > MOST_CANDIDATES)
        stencil_tracer_refuse(tracer, "a subscript that varies, in so long an array of variables,");
    return stencil_term_join(tracer->graph, place.term, STENCIL_EQUAL, address_term(tracer, address - n));
}

/* Gives STENCIL_NO_TERM unless all that the place could be is constant. */
static stencil_term look_up(const stencil_tracer *tracer, stencil_datum place, int n, const stencil_type *type) {
    enum { DIGITS = 40 };
    stencil_graph *graph = tracer->graph;
    char *text = stencil_unit_allocate(graph->unit, (size_t)(place.end - place.begin) * DIGITS + 1);
    size_t length = 0;
    for (int address = place.begin; address < place.end; address++) {
        stencil_datum datum = get(tracer, &tracer->now, address);
        if (graph->terms[datum.term].kind != STENCIL_CONSTANT_TERM || datum.end)
            return STENCIL_NO_TERM;
        const char *digits = stencil_term_spell_constant(graph, stencil_term_cast(graph, type, datum.term));
        length += (size_t)snprintf(text + length, DIGITS + 1, "%s,", digits);
    }
    stencil_term index = stencil_term_join(graph, place.term, STENCIL_PLUS, address_term(tracer, n - place.begin));
    stencil_term bounded[] = {index, address_term(tracer, 0), address_term(tracer, place.end - place.begin - 1)};
    index = stencil_term_provided(graph, "clamp", &stencil_int, bounded, 3);
    type = graph->terms[stencil_term_cast(graph, type, STENCIL_ONE)].type;
    return stencil_term_intern(
        graph,
        (stencil_term_spec){STENCIL_LOOKUP_TERM, .type = type, 1, {index}, .name = text, .causes = STENCIL_BY_DEVICE});
}

static stencil_datum load_one(const stencil_tracer *tracer, stencil_datum place, int n, const stencil_type *type) {
    stencil_graph *graph = tracer->graph;
    bool known = graph->terms[place.term].kind == STENCIL_CONSTANT_TERM;
    stencil_datum datum = {0};
    if (known)
        datum = get(tracer, &tracer->now, graph->terms[place.term].whole + n);
    else if (stencil_is_number(type) && place.end && (datum.term = look_up(tracer, place, n, type)) != STENCIL_NO_TERM)
        return datum;
    for (int address = place.begin; !known && address < place.end; address++)
        datum = address == place.begin ? get(tracer, &tracer->now, address)
                                       : stencil_datum_choose(graph, is_at(tracer, place, n, address),
                                                              get(tracer, &tracer->now, address), datum);
    datum.term = stencil_term_cast(graph, stencil_is_number(type) ? type : &stencil_int, datum.term);
    return datum;
}

/* Fills `values` from slot `n` on, and returns the next. */
static int load_all(const stencil_tracer *tracer, stencil_datum place, const stencil_type *type, stencil_datum *values,
                    int n) {
    for (const stencil_symbol *member = type->members; member; member = member->next)
        n = load_all(tracer, place, member->type, values, n);
    for (int64_t i = 0; type->kind == STENCIL_ARRAY_TYPE && i < type->length; i++)
        n = load_all(tracer, place, type->element, values, n);
    if (stencil_is_aggregate(type))
        return n;
    values[n] = load_one(tracer, place, n, type);
    return n + 1;
}

stencil_datum *stencil_tracer_load(stencil_tracer *tracer, stencil_datum place, const stencil_type *type) {
    size_t width = (size_t)stencil_tracer_width(tracer, type);
    stencil_datum *values = stencil_unit_allocate(tracer->graph->unit, width * sizeof *values);
    load_all(tracer, place, type, values, 0);
    return values;
}

void stencil_tracer_store(stencil_tracer *tracer, stencil_datum place, const stencil_datum *values, int width) {
    stencil_graph *graph = tracer->graph;
    const stencil_term_spec own = graph->terms[place.term];
    for (int n = 0; n < width; n++) {
        if (own.kind == STENCIL_CONSTANT_TERM && own.whole + n >= place.begin && own.whole + n < place.end)
            set(tracer, &tracer->now, (int)own.whole + n, values[n]);
        for (int address = place.begin; own.kind != STENCIL_CONSTANT_TERM && address < place.end; address++)
            set(tracer, &tracer->now, address,
                stencil_datum_choose(graph, is_at(tracer, place, n, address), values[n],
                                     get(tracer, &tracer->now, address)));
    }
}

stencil_path stencil_path_none(const stencil_tracer *tracer) {
    return (stencil_path){.condition = address_term(tracer, 0)};
}

bool stencil_path_is_taken(const stencil_tracer *tracer, const stencil_path *path) {
    return path->condition != address_term(tracer, 0);
}

stencil_path stencil_tracer_branch(stencil_tracer *tracer, stencil_term condition) {
    stencil_graph *graph = tracer->graph;
    stencil_path other = tracer->now;
    other.condition =
        stencil_term_join(graph, other.condition, STENCIL_AND, stencil_term_unary(graph, STENCIL_NOT, condition));
    tracer->now.condition = stencil_term_join(graph, tracer->now.condition, STENCIL_AND, condition);
    if (!stencil_path_is_taken(tracer, &other))
        return stencil_path_none(tracer);
    other.capacity = other.count = (int)stencil_min(other.count, tracer->top);
    other.slots = stencil_unit_allocate(graph->unit, (size_t)other.count * sizeof *other.slots);
    for (int n = 0; n < other.count; n++)
        other.slots[n] = tracer->now.slots[n];
    return other;
}

void stencil_path_merge(stencil_tracer *tracer, stencil_path *to, stencil_path *from, stencil_term selector) {
    if (!stencil_path_is_taken(tracer, to)) {
        *to = *from;
    } else if (stencil_path_is_taken(tracer, from)) {
        for (int n = 0; n < tracer->top; n++)
            set(tracer, to, n, stencil_datum_choose(tracer->graph, selector, get(tracer, from, n), get(tracer, to, n)));
        to->condition = stencil_term_join(tracer->graph, to->condition, STENCIL_OR, from->condition);
    }
    *from = stencil_path_none(tracer);
}
