/* The grammar of initialisers. Designators and braces that are left out both end as a list with each value in its
 * place. */
#include "lang/reader.h"

typedef struct {
    stencil_unit *unit;
    stencil_node *waiting; /* A value that has been read, and has yet to find its place. */
} filler;

static const stencil_symbol *member_at(const stencil_type *type, int64_t place) {
    const stencil_symbol *member = type->members;
    while (member && place-- > 0)
        member = member->next;
    return member;
}

/* NULL past the end. */
static const stencil_type *type_at(const stencil_type *type, int64_t place) {
    if (type->kind != STENCIL_RECORD_TYPE)
        return place < (type->length ? type->length : STENCIL_LARGEST_TYPE / type->element->size) ? type->element
                                                                                                  : NULL;
    const stencil_symbol *member = member_at(type, place);
    return member ? member->type : NULL;
}

static stencil_node **slot_at(stencil_unit *unit, stencil_node *list, int64_t place) {
    /* A union holds the member that was given last. */
    for (int n = 0; n < list->parts.count && list->type->is_union; n++)
        list->parts.at[n] = n == place ? list->parts.at[n] : NULL;
    while (list->parts.count <= place)
        stencil_nodes_add(unit, &list->parts, NULL);
    return &list->parts.at[place];
}

static stencil_node *as_list(stencil_unit *unit, stencil_node **slot, const stencil_type *type) {
    if (!*slot || (*slot)->kind != STENCIL_LIST_NODE)
        *slot = stencil_node_make(unit, STENCIL_LIST_NODE, unit->last, type);
    return *slot;
}

static bool sees_designator(stencil_unit *unit) { return stencil_token_among(stencil_peek(unit), "[ ."); }

static void fill(filler *f, stencil_node **slot, const stencil_type *type);

/* Takes the comma after a value, and says whether the next one simply follows it. */
static bool goes_on(filler *f) {
    if (f->waiting)
        return true;
    if (!stencil_token_is(stencil_peek(f->unit), "}") && !stencil_token_is(f->unit->last, ","))
        stencil_expect(f->unit, ",");
    return !stencil_token_is(stencil_peek(f->unit), "}") && !sees_designator(f->unit);
}

/* Fills a list that has no braces of its own, from `place` until it is full. */
static void fill_on(filler *f, stencil_node *list, int64_t place) {
    for (; type_at(list->type, place) && !(place && list->type->is_union) && goes_on(f); place++)
        fill(f, slot_at(f->unit, list, place), type_at(list->type, place));
}

/* Returns the place that the designator names. */
static int64_t fill_designated(filler *f, stencil_node *list) {
    stencil_unit *unit = f->unit;
    const stencil_token *token = stencil_take(unit);
    int64_t place = 0;
    if (stencil_token_is(token, "[") && list->type->kind == STENCIL_ARRAY_TYPE) {
        place = stencil_parse_constant(unit, "a designator");
        stencil_expect(unit, "]");
    } else if (stencil_token_is(token, ".") && list->type->kind == STENCIL_RECORD_TYPE) {
        const char *name = stencil_expect_name(unit)->word->text;
        for (const stencil_symbol *member = list->type->members; member && member->name != name; member = member->next)
            place++;
    } else {
        place = -1;
    }
    const stencil_type *type = place < 0 ? NULL : type_at(list->type, place);
    if (!type || (sees_designator(unit) && !stencil_is_aggregate(type)))
        stencil_refuse(unit, token, "%s has no such part", stencil_type_noun(list->type));
    if (sees_designator(unit)) {
        stencil_node *inner = as_list(unit, slot_at(unit, list, place), type);
        fill_on(f, inner, fill_designated(f, inner) + 1);
    } else {
        stencil_expect(unit, "=");
        fill(f, slot_at(unit, list, place), type);
    }
    return place;
}

static void fill_braced(filler *f, stencil_node **slot, const stencil_type *type) {
    stencil_unit *unit = f->unit;
    *slot = NULL;
    if (type->kind == STENCIL_VECTOR_TYPE) {
        stencil_nodes parts = {0};
        for (; !stencil_accept(unit, "}"); goes_on(f))
            stencil_nodes_add(unit, &parts, stencil_parse_expression(unit, STENCIL_ASSIGNMENT_LEVEL));
        *slot = stencil_make_vector(unit, unit->last, type, &parts, true);
        return;
    }
    if (!stencil_is_aggregate(type)) {
        fill(f, slot, type);
        stencil_accept(unit, ",");
        stencil_expect(unit, "}");
        return;
    }
    stencil_node *list = as_list(unit, slot, type);
    for (int64_t place = 0; !stencil_accept(unit, "}"); place++) {
        if (sees_designator(unit))
            place = fill_designated(f, list);
        else if (type_at(type, place) && !(place && type->is_union))
            fill(f, slot_at(unit, list, place), type_at(type, place));
        else
            stencil_refuse(unit, stencil_peek(unit), "there are more values than %s of this size holds",
                           stencil_type_noun(type));
        goes_on(f);
    }
}

static void fill(filler *f, stencil_node **slot, const stencil_type *type) {
    stencil_unit *unit = f->unit;
    stencil_nest(unit, unit->last);
    if (!f->waiting && stencil_accept(unit, "{")) {
        fill_braced(f, slot, type);
    } else {
        stencil_node *value = f->waiting ? f->waiting : stencil_parse_expression(unit, STENCIL_ASSIGNMENT_LEVEL);
        bool inner = stencil_is_aggregate(type) && value->type != type;
        f->waiting = inner ? value : NULL;
        if (inner)
            fill_on(f, as_list(unit, slot, type), 0);
        else
            *slot = stencil_as_type(unit, value, type);
    }
    unit->nesting--;
}

/* Gives a list what stencil_node_add would have found of its parts. */
static void close_list(stencil_unit *unit, stencil_node *list) {
    int count = list->parts.count;
    list->parts.count = 0;
    for (int n = 0; n < count; n++) {
        stencil_node *part = list->parts.at[n];
        if (part && part->kind == STENCIL_LIST_NODE)
            close_list(unit, part);
        stencil_node_add(unit, list, part);
    }
}

stencil_node *stencil_parse_initialiser(stencil_unit *unit, const stencil_type **type) {
    const stencil_token *token = stencil_peek(unit);
    stencil_node *value = NULL;
    if ((*type)->size == 0 && (*type)->kind != STENCIL_ARRAY_TYPE)
        stencil_refuse(unit, token, "what is given a value must have a known size");
    if (!stencil_token_is(token, "{"))
        return stencil_as_type(unit, stencil_parse_expression(unit, STENCIL_ASSIGNMENT_LEVEL), *type);
    fill(&(filler){unit, NULL}, &value, *type);
    if (value->kind != STENCIL_LIST_NODE)
        return value;
    close_list(unit, value);
    if ((*type)->size == 0 && value->parts.count == 0)
        stencil_refuse(unit, token, "the size of an array must be positive");
    if ((*type)->size == 0)
        value->type = *type =
            stencil_type_derive(unit, token, STENCIL_ARRAY_TYPE, (*type)->element, value->parts.count);
    return value;
}
