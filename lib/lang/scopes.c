/* Which symbol each name stands for. A word points to its innermost one, so a search costs nothing. */
#include "lang/reader.h"

static stencil_symbol **meaning_of(stencil_word *word, stencil_symbol_kind kind) {
    return kind == STENCIL_TAG_SYMBOL ? &word->tag : &word->symbol;
}

void stencil_enter_scope(stencil_unit *unit) { unit->scope++; }

void stencil_leave_scope(stencil_unit *unit) {
    for (stencil_symbol *symbol; (symbol = unit->latest_symbol) && symbol->scope == unit->scope;) {
        *meaning_of(symbol->token->word, symbol->kind) = symbol->hidden;
        unit->slots -= symbol->kind == STENCIL_LOCAL_SYMBOL;
        unit->latest_symbol = symbol->earlier;
    }
    unit->scope--;
}

stencil_symbol *stencil_declare(stencil_unit *unit, const stencil_token *name, stencil_symbol_kind kind,
                                const stencil_type *type) {
    stencil_symbol **meaning = meaning_of(name->word, kind);
    stencil_symbol *other = *meaning;
    if (name->source)
        stencil_check_name(unit, name, unit->scope == 0 && kind != STENCIL_TAG_SYMBOL);
    if (other && (other->kind == STENCIL_NEXT_SYMBOL || other->kind == STENCIL_PREVIOUS_SYMBOL))
        stencil_refuse(unit, name, "%s is provided: use it without declaring it", other->name);
    if (other && other->scope == unit->scope)
        stencil_refuse(unit, name, "%s is already declared", other->name);
    stencil_symbol *symbol = stencil_unit_allocate(unit, sizeof *symbol);
    *symbol = (stencil_symbol){
        kind, name->word->text, type, name, .scope = unit->scope, .hidden = other, .earlier = unit->latest_symbol};
    if (kind == STENCIL_LOCAL_SYMBOL) {
        symbol->number = unit->slots++;
        if (unit->slots > unit->function->slot_count)
            unit->function->slot_count = unit->slots;
    }
    return *meaning = unit->latest_symbol = symbol;
}

const stencil_token *stencil_given_name(stencil_unit *unit, const char *name) {
    stencil_token *token = stencil_unit_allocate(unit, sizeof *token);
    token->word = stencil_word_of(unit, name, strlen(name));
    return token;
}
