/* A unit's life, and the way of one text through the passes. */
#include <stdlib.h>

#include "base/host.h"
#include "lang/reader.h"

stencil_status stencil_unit_create(const stencil_setting *setting, void (*work)(stencil_unit *unit, void *context),
                                   void *context, stencil_unit **unit) {
    stencil_unit *created = stencil_host_allocate(1, sizeof *created, "the code");
    if (!created)
        return STENCIL_NO_MEMORY;
    created->needs.setting = *setting;
    if (setjmp(created->refusal)) {
        stencil_status status = created->status;
        stencil_unit_release(created);
        return status;
    }
    work(created, context);
    *unit = created;
    return STENCIL_OK;
}

void stencil_unit_release(stencil_unit *unit) {
    if (unit)
        stencil_unit_free(unit);
    free(unit);
}

const stencil_needs *stencil_unit_needs(const stencil_unit *unit) { return &unit->needs; }

void stencil_unit_declare(stencil_unit *unit, const stencil_source *source) {
    for (stencil_begin_reading(unit, source); stencil_peek(unit)->kind != STENCIL_END;) {
        stencil_symbol *function = stencil_parse_definition(unit);
        if (!function)
            continue;
        function->value = stencil_parse_statements(unit, "}");
        stencil_leave_scope(unit);
        unit->function = NULL;
    }
}

static stencil_symbol *give(stencil_unit *unit, const char *name, const char *suffix, stencil_symbol_kind kind,
                            const stencil_type *type, int number) {
    stencil_symbol *symbol =
        stencil_declare(unit, stencil_given_name(unit, stencil_phrase_format("%s%s", name, suffix).text), kind, type);
    symbol->number = number;
    return symbol;
}

static void give_operand(stencil_unit *unit, const stencil_operand *operand, int number) {
    const stencil_type *type = stencil_type_of(unit, operand->type);
    give(unit, operand->name, "", STENCIL_OPERAND_SYMBOL, type, number);
    if (unit->needs.setting.library) {
        stencil_symbol *stored = give(unit, operand->name, "_stored", STENCIL_FUNCTION_SYMBOL, type, 0);
        stored->arguments = stencil_unit_allocate(unit, sizeof *stored->arguments);
        stored->arguments->type = type;
        stored->argument_count = 1;
        stored->external = true;
    }
    if (!operand->steps)
        return;
    give(unit, operand->name, "_prev", STENCIL_PREVIOUS_SYMBOL, type, number);
    type = operand->components ? stencil_type_derive(unit, NULL, STENCIL_ARRAY_TYPE, type, operand->components) : type;
    give(unit, operand->name, "_next", STENCIL_NEXT_SYMBOL, type, number);
}

static void *copy(stencil_unit *unit, const void *list, int count, size_t bytes) {
    return list ? memcpy(stencil_unit_allocate(unit, (size_t)count * bytes), list, (size_t)count * bytes) : NULL;
}

static stencil_body *begin_body(stencil_unit *unit, const stencil_draft *draft) {
    stencil_body *body = stencil_unit_allocate(unit, sizeof *body);
    body->unit = unit;
    body->draft = *draft;
    /* Layers add operands. */
    int room = unit->needs.setting.layered ? STENCIL_MAX_OPERANDS : draft->operand_count;
    body->draft.operands = unit->operands = copy(unit, draft->operands, room, sizeof *draft->operands);
    body->draft.values = copy(unit, draft->values, draft->value_count, sizeof *draft->values);
    body->uses = stencil_unit_allocate(unit, (size_t)room * sizeof *body->uses);
    body->uses_value = stencil_unit_allocate(unit, (size_t)draft->value_count * sizeof *body->uses_value);
    stencil_enter_scope(unit);
    for (int n = 0; n < draft->operand_count && !draft->operands[n].role; n++)
        give_operand(unit, &draft->operands[n], n);
    for (int n = 0; n < draft->value_count; n++) {
        const stencil_value *value = &draft->values[n];
        const stencil_symbol *other = stencil_given_name(unit, value->name)->word->symbol;
        if (!other || (value->hides && other->scope < unit->scope))
            give(unit, value->name, "", STENCIL_VALUE_SYMBOL, stencil_type_of(unit, value->type), n);
    }
    stencil_enter_scope(unit);
    unit->body_count++;
    unit->place = draft->place;
    unit->stretched = unit->preludes[0] = unit->preludes[1] = unit->preludes[2] = (stencil_nodes){0};
    return unit->body = body;
}

static stencil_node *parse_formula(stencil_unit *unit) {
    stencil_node *node = stencil_parse_expression(unit, STENCIL_COMMA_LEVEL);
    if (!stencil_is_number(node->type))
        stencil_refuse(unit, node->token, "this must give a number, and not %s", stencil_type_noun(node->type));
    const stencil_token *end = stencil_peek(unit);
    if (stencil_accept(unit, ";") && stencil_peek(unit)->kind != STENCIL_END)
        stencil_refuse(unit, end, "this must be one expression: put statements in a function of the preamble");
    if (stencil_peek(unit)->kind != STENCIL_END)
        stencil_refuse(unit, end, "expected an operator, or the end");
    return node;
}

static void note_uses(stencil_body *body, const stencil_node *node) {
    const stencil_symbol *symbol = node->symbol;
    if (node->kind == STENCIL_READ_NODE)
        body->uses[symbol->number].read = true;
    else if (node->kind == STENCIL_NAME_NODE && symbol->kind == STENCIL_NEXT_SYMBOL)
        body->uses[symbol->number].written = true;
    else if (node->kind == STENCIL_NAME_NODE && symbol->kind == STENCIL_VALUE_SYMBOL)
        body->uses_value[symbol->number] = true;
    for (int n = 0; n < node->parts.count; n++)
        if (node->parts.at[n])
            note_uses(body, node->parts.at[n]);
}

static void run_passes(stencil_unit *unit, stencil_body *body, stencil_symbol *function) {
    unit->function = function;
    unit->body = body;
    body->tree = function->value;
    /* The parser has noted the operands of every stretch, of which the tree may have none. */
    for (int n = 0; n < body->draft.operand_count; n++)
        body->uses[n] = body->draft.operands[n].role ? (stencil_use){0} : body->uses[n];
    stencil_find_needs(unit, function);
    if (unit->needs.setting.layered)
        note_uses(body, body->tree);
    stencil_follow_flow(unit, function);
    body->nodes = function->nodes;
    body->bytes = function->bytes;
    unit->function = NULL;
    unit->body = NULL;
}

static const stencil_body *add_correction(stencil_unit *unit, const stencil_body *original, stencil_symbol *function) {
    stencil_body *body = stencil_unit_allocate(unit, sizeof *body);
    *body = (stencil_body){
        unit, original->draft, .uses = stencil_unit_allocate(unit, STENCIL_MAX_OPERANDS * sizeof *body->uses),
        .uses_value = stencil_unit_allocate(unit, (size_t)original->draft.value_count * sizeof *body->uses_value)};
    run_passes(unit, body, function);
    return body;
}

const stencil_body *stencil_unit_add_body(stencil_unit *unit, const stencil_draft *draft) {
    const stencil_macro *outer = unit->latest_macro;
    if (draft->source->tokens->kind == STENCIL_END)
        stencil_refuse(unit, NULL, "%s is empty", draft->source->title);
    if (draft->macros)
        stencil_unit_declare(unit, draft->macros);
    stencil_body *body = begin_body(unit, draft);
    stencil_symbol *function = unit->function = stencil_unit_allocate(unit, sizeof *function);
    function->type = &stencil_void;
    stencil_begin_reading(unit, draft->source);
    function->value = draft->is_expression ? parse_formula(unit) : stencil_parse_statements(unit, "");
    stencil_symbol *corrections[3] = {0};
    stencil_leave_scope(unit);
    if (unit->stretched.count || unit->needs.setting.passive)
        stencil_stretch_body(unit, function, corrections);
    stencil_leave_scope(unit);
    for (; draft->macros && unit->latest_macro != outer; unit->latest_macro = unit->latest_macro->earlier)
        unit->latest_macro->word->macro = unit->latest_macro->hidden;
    run_passes(unit, body, function);
    for (int axis = 0; axis < 3; axis++)
        body->corrections[axis] = corrections[axis] ? add_correction(unit, body, corrections[axis]) : NULL;
    return body;
}
