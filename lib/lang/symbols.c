/* The names that the user declares: fields, parameters, macros, and what the preamble holds. */
#include <stdio.h>

#include "base/error.h"
#include "lang/reading.h"

static stencil_symbol *find(stencil_reading *reading, const stencil_token *word) {
    for (stencil_symbol *symbol = reading->symbols; symbol < reading->symbols + reading->symbol_count; symbol++)
        if (stencil_token_is(word, symbol->name))
            return symbol;
    return NULL;
}

static const char *describe(const stencil_symbol *symbol) {
    static const char *const kinds[] = {"a field", "a field's next value", "a field's previous value", "a parameter"};
    return kinds[symbol->kind];
}

static stencil_status declare_given(stencil_reading *reading, const char *name, const char *suffix,
                                    stencil_symbol_kind kind, int field) {
    stencil_symbol symbol = {.kind = kind, .field = field};
    stencil_token word = {.text = symbol.name,
                          .length = snprintf(symbol.name, sizeof symbol.name, "%s%s", name, suffix)};
    const stencil_symbol *other = find(reading, &word);
    if (other)
        return stencil_fail(STENCIL_INVALID, "%s names both %s and %s", symbol.name, describe(other),
                            other->kind == kind ? "another" : describe(&symbol));
    reading->symbols[reading->symbol_count++] = symbol;
    return STENCIL_OK;
}

/* `declared` may be NULL. A function can be declared before it is defined, and a macro can be defined anew. */
static stencil_status declare(stencil_reading *reading, const stencil_token *word, stencil_symbol_kind kind,
                              stencil_symbol **declared) {
    const char *objection = stencil_word_objection(word);
    stencil_symbol *symbol = find(reading, word);
    if (objection)
        return stencil_reading_refuse(reading, word, "%.*s %s, so it cannot be declared", word->length, word->text,
                                      objection);
    if (symbol && symbol->kind < STENCIL_MACRO_NAME)
        return stencil_reading_refuse(reading, word, "%s is already %s", symbol->name, describe(symbol));
    if (!symbol && reading->symbol_count == STENCIL_MAX_SYMBOLS)
        return stencil_reading_refuse(reading, word, "there are more than %d names in all", STENCIL_MAX_SYMBOLS);
    if (!symbol) {
        symbol = &reading->symbols[reading->symbol_count++];
        symbol->kind = kind;
        memcpy(symbol->name, word->text, (size_t)word->length);
    }
    if (declared)
        *declared = symbol;
    return STENCIL_OK;
}

static stencil_status declare_macros(stencil_reading *reading, const stencil_token *token) {
    for (; token->kind != STENCIL_END; token++) {
        stencil_symbol *macro = NULL;
        if (token->directive != token || !stencil_token_is(token + 1, "define") || token[2].kind != STENCIL_WORD)
            continue;
        STENCIL_TRY(declare(reading, token + 2, STENCIL_MACRO_NAME, &macro));
        const stencil_token *end = token + 3;
        while (end->directive == token)
            end++;
        if (macro) {
            macro->body = token + 3;
            macro->end = end;
        }
        reading->has_macros = true;
    }
    return STENCIL_OK;
}

static stencil_status declare_enumerators(stencil_reading *reading, const stencil_token *brace) {
    for (const stencil_token *token = brace + 1; token < brace->partner; token++)
        if (token->kind == STENCIL_WORD && stencil_token_among(token - 1, "{ ,"))
            STENCIL_TRY(declare(reading, token, STENCIL_OTHER_NAME, NULL));
    return STENCIL_OK;
}

/* Reads one declaration of the preamble, and moves `at` to its last token. Functions are inlined, which lets the loops
 * around them be vectorised, and anything else with a value is a constant. */
static stencil_status read_declaration(stencil_reading *reading, stencil_token **at) {
    stencil_token *first = *at;
    stencil_token *token = first;
    stencil_symbol *function = NULL;
    bool valued = false;
    bool enumerates = false;
    for (; token->kind != STENCIL_END && !stencil_token_is(token, ";"); token++) {
        bool names = token->kind == STENCIL_WORD && !token->directive && !valued && !function &&
                     !stencil_token_among(token, "__attribute__") &&
                     (token == first || !stencil_token_among(token - 1, "struct union enum"));
        token->dropped = names && token[1].kind == STENCIL_WORD &&
                         stencil_token_among(token, "static inline extern constant __constant __device__");
        if (names && stencil_token_is_call(token) && !stencil_token_is(first, "typedef")) {
            STENCIL_TRY(declare(reading, token, STENCIL_FUNCTION_NAME, &function));
            first->qualifier = "STENCIL_INLINE ";
        } else if (names && stencil_token_among(token + 1, "= , ; [")) {
            STENCIL_TRY(declare(reading, token, STENCIL_OTHER_NAME, NULL));
            first->qualifier = stencil_token_is(first, "typedef") ? NULL : "STENCIL_CONSTANT ";
        } else if (stencil_token_is(token, "{") && function) {
            function->body = token;
            function->end = token->partner;
            token += token->partner - token;
            break;
        } else if (stencil_token_is(token, "{") && enumerates && !valued) {
            STENCIL_TRY(declare_enumerators(reading, token));
        }
        enumerates |= stencil_token_is(token, "enum");
        valued = stencil_token_is(token, "=") || (valued && !stencil_token_is(token, ","));
        token += token->partner ? token->partner - token : 0;
    }
    if (token->kind == STENCIL_END)
        return stencil_reading_refuse(reading, token - 1, "this declaration does not end with ;");
    *at = token;
    return STENCIL_OK;
}

/* OpenCL forbids recursion, and some drivers crash on it instead of saying so. */
static stencil_status check_recursion(const stencil_reading *reading, const stencil_symbol *function) {
    bool reached[STENCIL_MAX_SYMBOLS] = {0};
    const stencil_symbol *list[STENCIL_MAX_SYMBOLS] = {function};
    for (int done = 0, count = 1; done < count; done++)
        for (const stencil_token *token = list[done]->body; token < list[done]->end; token++) {
            const stencil_symbol *callee = token->symbol;
            /* Without arguments it may be a local variable, unless it is for a macro to call. */
            bool calls = callee && (stencil_token_is_call(token) || callee->kind == STENCIL_MACRO_NAME ||
                                    (token->directive && token[1].directive != token->directive));
            if (calls && callee == function)
                return stencil_reading_refuse(
                    reading, token, "%s ends up calling itself, which a kernel cannot: use a loop", function->name);
            if (calls && callee->body && !reached[callee - reading->symbols]) {
                reached[callee - reading->symbols] = true;
                list[count++] = callee;
            }
        }
    return STENCIL_OK;
}

stencil_status stencil_reading_declare(stencil_reading *reading) {
    const stencil_code *code = reading->code;
    for (int f = 0; f < code->field_count; f++) {
        STENCIL_TRY(declare_given(reading, code->fields[f].name, "", STENCIL_FIELD_NAME, f));
        if (reading->writing->kinds[0] != STENCIL_STATEMENTS)
            continue;
        STENCIL_TRY(declare_given(reading, code->fields[f].name, "_next", STENCIL_NEXT_NAME, f));
        STENCIL_TRY(declare_given(reading, code->fields[f].name, "_prev", STENCIL_PREVIOUS_NAME, f));
    }
    for (int p = 0; p < code->parameter_count; p++)
        STENCIL_TRY(declare_given(reading, code->parameters[p], "", STENCIL_PARAMETER_NAME, 0));
    for (int part = 0; part <= code->part_count; part++)
        STENCIL_TRY(declare_macros(reading, reading->tokens[part]));
    for (stencil_token *token = reading->tokens[code->part_count]; token->kind != STENCIL_END; token++)
        if (!token->directive)
            STENCIL_TRY(read_declaration(reading, &token));
    for (int part = 0; part <= code->part_count; part++)
        for (stencil_token *token = reading->tokens[part]; token->kind != STENCIL_END; token++)
            token->symbol = token->kind == STENCIL_WORD && token - 1 != token->directive ? find(reading, token) : NULL;
    for (const stencil_symbol *symbol = reading->symbols; symbol < reading->symbols + reading->symbol_count; symbol++)
        if (symbol->kind == STENCIL_FUNCTION_NAME)
            STENCIL_TRY(check_recursion(reading, symbol));
    return STENCIL_OK;
}
