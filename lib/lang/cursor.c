/* The parser's view of the tokens: one at a time, with macros expanded. */
#include "lang/reader.h"

void stencil_begin_reading(stencil_unit *unit, const stencil_source *source) {
    unit->unread = unit->last = source->tokens;
    unit->token = NULL;
    unit->pending = NULL;
}

const stencil_token *stencil_peek(stencil_unit *unit) {
    if (!unit->token)
        unit->token = stencil_expand_next(unit, stencil_fetch_token);
    return unit->token;
}

const stencil_token *stencil_take(stencil_unit *unit) {
    unit->last = stencil_peek(unit);
    unit->token = NULL;
    return unit->last;
}

static void push(stencil_unit *unit, const stencil_token *token, bool final) {
    stencil_token *copy = stencil_token_copy(unit, token);
    copy->final |= final;
    copy->next = unit->pending;
    unit->pending = copy;
}

void stencil_put_back(stencil_unit *unit, const stencil_token *token) {
    if (unit->token && unit->token->kind != STENCIL_END)
        push(unit, unit->token, true);
    unit->token = NULL;
    push(unit, token, false);
}

bool stencil_accept(stencil_unit *unit, const char *text) {
    return stencil_token_is(stencil_peek(unit), text) && stencil_take(unit);
}

void stencil_expect(stencil_unit *unit, const char *text) {
    if (stencil_accept(unit, text))
        return;
    /* What is missing belongs after the token before, which may be on an earlier line. */
    stencil_token place = *unit->last;
    stencil_token_kind kind;
    place.at += stencil_token_measure(place.at, &kind);
    stencil_refuse(unit, &place, "expected '%s'", text);
}

const stencil_token *stencil_expect_name(stencil_unit *unit) {
    if (stencil_peek(unit)->kind != STENCIL_WORD)
        stencil_refuse(unit, stencil_peek(unit), "expected a name");
    return stencil_take(unit);
}
