/* Expands macros. What one expands to goes back before the pending tokens, with a mark at its end. Until the reading
 * has passed that mark, the macro's own name is left as it is. */
#include "lang/reader.h"

typedef stencil_token *(*fetcher)(stencil_unit *unit);

typedef struct {
    stencil_token *first, *last;
} token_list;

typedef struct {
    token_list given;
    const stencil_token *expanded; /* NULL until it is needed. */
} argument;

stencil_token *stencil_token_copy(stencil_unit *unit, const stencil_token *token) {
    stencil_token *copy = stencil_unit_allocate(unit, sizeof *copy);
    *copy = *token;
    copy->next = NULL;
    return copy;
}

static void append(token_list *list, stencil_token *token) {
    *(list->last ? &list->last->next : &list->first) = token;
    list->last = token;
}

static void append_copies(stencil_unit *unit, token_list *list, const stencil_token *token) {
    for (; token && token->kind != STENCIL_END; token = token->next)
        append(list, stencil_token_copy(unit, token));
}

/* An end stays pending. */
static stencil_token *take_plain(stencil_unit *unit, fetcher fetch) {
    for (;;) {
        stencil_token *token = unit->pending ? unit->pending : fetch(unit);
        if (token->kind == STENCIL_END)
            return stencil_token_copy(unit, token);
        unit->pending = token->next;
        token->next = NULL;
        stencil_macro *macro = token->word->macro;
        if (token->kind != STENCIL_MACRO_END) {
            token->final |= macro && macro->expanding;
            return token;
        }
        macro->expanding = false;
    }
}

/* The opening bracket has been taken. */
static argument *take_arguments(stencil_unit *unit, const stencil_token *name, const stencil_macro *macro,
                                fetcher fetch) {
    argument *arguments = stencil_unit_allocate(unit, (size_t)(macro->parameter_count + 1) * sizeof *arguments);
    int count = 1;
    for (int open = 1;;) {
        stencil_token *token = take_plain(unit, fetch);
        if (token->kind == STENCIL_END)
            stencil_refuse(unit, name, "the arguments of %s never end", name->word->text);
        open += stencil_token_is(token, "(") - stencil_token_is(token, ")");
        if (open == 0)
            break;
        if (open == 1 && stencil_token_is(token, ",") && !(macro->variadic && count == macro->parameter_count))
            count++;
        else if (count <= macro->parameter_count + 1)
            append(&arguments[count - 1].given, token);
    }
    count -= macro->parameter_count == 0 && count == 1 && !arguments[0].given.first;
    if (count != macro->parameter_count && count != macro->parameter_count - macro->variadic)
        stencil_refuse(unit, name, "the macro %s takes %d argument%s, not %d", name->word->text, macro->parameter_count,
                       macro->parameter_count == 1 ? "" : "s", count);
    return arguments;
}

static argument *find_argument(const stencil_macro *macro, argument *arguments, const stencil_token *token) {
    const stencil_token *parameter = macro->parameters;
    for (int p = 0; parameter && p < macro->parameter_count; p++, parameter = parameter->next->next)
        if (stencil_token_is(parameter, "...") ? stencil_token_is(token, "__VA_ARGS__")
                                               : parameter->word == token->word)
            return &arguments[p];
    return NULL;
}

static void paste(stencil_unit *unit, stencil_token *left, const stencil_token *right) {
    const char *text = stencil_unit_format(unit, "%s%s", left->word->text, right->word->text);
    size_t length = stencil_token_measure(text, &left->kind);
    if (text[length] || (left->kind == STENCIL_WORD && length > 2 * (size_t)STENCIL_LONGEST_NAME))
        stencil_refuse(unit, left, "## makes %.80s, which is not one name, number or operator", text);
    left->word = stencil_word_of(unit, text, length);
    left->final = false;
}

/* The body's own tokens take the place of the name, so that messages point to where the macro is used. */
static token_list substitute(stencil_unit *unit, const stencil_token *name, const stencil_macro *macro,
                             argument *arguments) {
    token_list made = {0};
    stencil_token *left = NULL; /* The last token of what a ## would follow, unless that is empty. */
    bool pastes = false;
    for (const stencil_token *token = macro->body; !stencil_ends_line(token); token = token->next) {
        if (stencil_token_is(token, "##")) {
            pastes = true;
            continue;
        }
        token_list piece = {0};
        argument *given = find_argument(macro, arguments, token);
        if (!given) {
            append(&piece, stencil_token_copy(unit, token));
            piece.first->source = name->source;
            piece.first->at = name->at;
        } else if (pastes || stencil_token_is(token->next, "##")) {
            append_copies(unit, &piece, given->given.first);
        } else {
            given->expanded = given->expanded ? given->expanded : stencil_expand_all(unit, given->given.first, name);
            append_copies(unit, &piece, given->expanded);
        }
        if (pastes && left && piece.first) {
            paste(unit, left, piece.first);
            piece.first = piece.first->next;
        }
        if (piece.first) {
            append(&made, piece.first);
            made.last = piece.last;
        }
        left = piece.first ? piece.last : pastes ? left : NULL;
        pastes = false;
    }
    return made;
}

stencil_token *stencil_expand_next(stencil_unit *unit, fetcher fetch) {
    for (;;) {
        stencil_token *token = take_plain(unit, fetch);
        stencil_macro *macro = token->word->macro;
        if (!macro || token->final)
            return token;
        stencil_token *after = macro->parameters ? take_plain(unit, fetch) : NULL;
        if (after && !stencil_token_is(after, "(")) {
            after->next = unit->pending;
            unit->pending = after->kind == STENCIL_END ? unit->pending : after;
            return token;
        }
        argument *arguments = after ? take_arguments(unit, token, macro, fetch) : NULL;
        /* A directive among the arguments may have changed it. */
        if (token->word->macro != macro)
            stencil_refuse(unit, token, "the macro %s changes amid its own arguments", token->word->text);
        token_list made = substitute(unit, token, macro, arguments);
        token->kind = STENCIL_MACRO_END;
        token->next = unit->pending;
        append(&made, token);
        macro->expanding = true;
        unit->pending = made.first;
    }
}

/* For tokens that have an end of their own. */
static stencil_token *fetch_nothing(stencil_unit *unit) { stencil_refuse(unit, NULL, "a macro's text ends too soon"); }

stencil_token *stencil_expand_all(stencil_unit *unit, stencil_token *tokens, const stencil_token *place) {
    stencil_token *outer = unit->pending;
    token_list given = {0};
    token_list made = {0};
    stencil_nest(unit, place);
    append_copies(unit, &given, tokens);
    append(&given, stencil_token_copy(unit, place));
    given.last->kind = STENCIL_END;
    given.last->word = stencil_word_of(unit, "", 0);
    unit->pending = given.first;
    do
        append(&made, stencil_expand_next(unit, fetch_nothing));
    while (made.last->kind != STENCIL_END);
    unit->pending = outer;
    unit->nesting--;
    return made.first;
}
