/* Splits C text into tokens. Comments and line splices are left behind. */
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "lang/reading.h"

enum { DEEPEST = 100 };

/* The functions of ctype.h follow the host's locale. */
#define DIGITS "0123456789"
#define WORD_CHARACTERS DIGITS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

bool stencil_token_among(const stencil_token *token, const char *words) {
    for (size_t length = 0; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == (size_t)token->length && strncmp(words, token->text, length) == 0)
            return true;
    }
    return false;
}

static bool is_one_of(char c, const char *characters) { return c && strchr(characters, c); }

/* A backslash joins the next line to its own, even in a comment. */
static const char *end_of_line(const char *at) {
    for (at += strcspn(at, "\n"); *at && at[at[-1] == '\r' ? -2 : -1] == '\\';)
        at += 1 + strcspn(at + 1, "\n");
    return at;
}

/* Moves a token past spaces and comments, and says whether a new line began. It stays on a comment that never ends. */
static bool skip_spaces(stencil_token *token) {
    bool began = false;
    for (token->spaces = 0;;) {
        const char *at = token->text;
        const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
        if (end)
            token->text = end + 2;
        else if (strncmp(at, "//", 2) == 0)
            token->text = end_of_line(at);
        else if (*at == '\\' && at[1 + strspn(at + 1, " \t\r")] == '\n')
            token->text += 2 + strspn(at + 1, " \t\r");
        else if (is_one_of(*at, " \t\r\f\v\n"))
            token->text++;
        else
            return began;
        began |= *at == '\n';
        token->spaces = *at == '\n' ? 0 : token->spaces + 1;
        for (; at < token->text; at++)
            token->line += *at == '\n';
    }
}

static void measure_number(stencil_token *token) {
    const char *text = token->text;
    const char *exponents = text[0] == '0' && is_one_of(text[1], "xX") ? "pP" : "eE";
    token->kind = STENCIL_INTEGER;
    for (token->length = 0;; token->length++) {
        char c = text[token->length];
        if (!is_one_of(c, WORD_CHARACTERS ".") &&
            !(is_one_of(c, "+-") && is_one_of(text[token->length - 1], exponents)))
            return;
        if (c == '.' || is_one_of(c, exponents))
            token->kind = STENCIL_FRACTION;
    }
}

static void measure(stencil_token *token) {
    const char *text = token->text;
    token->length = (int)strspn(text, WORD_CHARACTERS);
    token->kind = *text ? STENCIL_WORD : STENCIL_END;
    if (is_one_of(text[*text == '.'], DIGITS)) {
        measure_number(token);
    } else if (*text && token->length == 0) {
        token->kind = STENCIL_MARK;
        token->length = 2;
        if (!stencil_token_among(token, "## == != <= >= += -= *= /= -> ++ -- && || /*"))
            token->length = 1;
    }
}

/* The token after `last`, which may have no length. */
static stencil_token next_token(const stencil_token *last, bool *starts_line) {
    stencil_token token = {.text = last->text + last->length, .part = last->part, .line = last->line};
    *starts_line = skip_spaces(&token) || last->length == 0;
    measure(&token);
    return token;
}

bool stencil_code_mentions(const char *text, const char *name) {
    bool starts_line = false;
    for (stencil_token token = {.text = text}; text && token.kind != STENCIL_END && !stencil_token_is(&token, "/*");) {
        token = next_token(&token, &starts_line);
        if (stencil_token_is(&token, name))
            return true;
    }
    return false;
}

static stencil_status check_mark(const stencil_reading *reading, const stencil_token *mark) {
    unsigned char c = (unsigned char)mark->text[0];
    if (stencil_token_is(mark, "/*"))
        return stencil_reading_refuse(reading, mark, "this comment never ends");
    if (c == '"' || c == '\'')
        return stencil_reading_refuse(reading, mark, "strings and characters have no use in a kernel");
    if (c == '#' && !mark->directive)
        return stencil_reading_refuse(reading, mark, "# starts no comment in C: use //");
    if (c < ' ' || c > '~')
        return stencil_reading_refuse(reading, mark,
                                      "the byte 0x%02X is not printable ASCII: retype any minus sign, space or letter "
                                      "that was pasted from a document",
                                      c);
    return STENCIL_OK;
}

static stencil_status check_directive(const stencil_reading *reading, const stencil_token *hash, int *conditions) {
    const stencil_token *word = hash + 1;
    if (word->directive != hash || !(stencil_token_among(word, "define undef if ifdef ifndef elif else endif") ||
                                     (stencil_token_is(word, "pragma") && stencil_token_is(word + 1, "unroll"))))
        return stencil_reading_refuse(reading, hash,
                                      "a line that starts with # must be a #define, #undef, condition or #pragma "
                                      "unroll. Maths needs no #include, and comments start with //");
    if (stencil_token_among(word, "elif else endif") && *conditions == 0)
        return stencil_reading_refuse(reading, hash, "#%.*s has no #if", word->length, word->text);
    *conditions += stencil_token_among(word, "if ifdef ifndef") - stencil_token_is(word, "endif");
    return STENCIL_OK;
}

typedef struct {
    stencil_token *open[DEEPEST];
    int depth;
} brackets;

static stencil_status pair_up(const stencil_reading *reading, brackets *stack, stencil_token *token) {
    if (stencil_token_among(token, "( [ {")) {
        if (stack->depth == DEEPEST)
            return stencil_reading_refuse(reading, token, "brackets are nested over %d deep", DEEPEST);
        stack->open[stack->depth++] = token;
        return STENCIL_OK;
    }
    stencil_token *last = stack->depth ? stack->open[stack->depth - 1] : NULL;
    bool closes = stencil_token_among(token, ") ] }");
    if (closes && (!last || last->directive != token->directive))
        return stencil_reading_refuse(reading, token, "this %c closes nothing", *token->text);
    if (last && ((closes && strchr("()[]{}", *last->text)[1] != *token->text) || token->kind == STENCIL_END ||
                 (last->directive && last->directive != token->directive)))
        return stencil_reading_refuse(reading, last, "a %c is never closed", *last->text);
    if (closes)
        stack->open[--stack->depth]->partner = token;
    return STENCIL_OK;
}

static stencil_status check_tokens(const stencil_reading *reading, stencil_token *token) {
    brackets stack = {0};
    const stencil_token *condition = NULL;
    for (int conditions = 0;; token++) {
        condition = conditions ? condition : token;
        if (token->directive == token)
            STENCIL_TRY(check_directive(reading, token, &conditions));
        if (token->kind == STENCIL_MARK)
            STENCIL_TRY(check_mark(reading, token));
        STENCIL_TRY(pair_up(reading, &stack, token));
        if (token->kind == STENCIL_END)
            return conditions ? stencil_reading_refuse(reading, condition, "this condition has no #endif") : STENCIL_OK;
    }
}

/* Counts the tokens, and fills them in unless `tokens` is NULL. Nothing is read after a comment that never ends. */
static int64_t list_tokens(const char *text, int part, stencil_token *tokens) {
    stencil_token token = {.text = text, .part = part, .line = 1};
    const stencil_token *directive = NULL;
    int64_t count = 0;
    for (bool starts_line = false; token.kind != STENCIL_END; count++) {
        if (stencil_token_is(&token, "/*"))
            token.text += strlen(token.text) - 2;
        token = next_token(&token, &starts_line);
        if (!tokens)
            continue;
        if (starts_line || token.kind == STENCIL_END)
            directive = stencil_token_is(&token, "#") ? &tokens[count] : NULL;
        tokens[count] = token;
        tokens[count].directive = directive;
    }
    return count;
}

stencil_status stencil_reading_split(stencil_reading *reading, int part) {
    const char *text = reading->code->parts[part].original.data;
    /* Checks look up to three tokens ahead. */
    int64_t count = list_tokens(text, part, NULL);
    stencil_token *tokens = reading->tokens[part] = stencil_host_allocate(count + 3, sizeof *tokens, "the code");
    if (!tokens)
        return STENCIL_NO_MEMORY;
    list_tokens(text, part, tokens);
    for (int extra = 0; extra < 3; extra++)
        tokens[count + extra] = tokens[count - 1];
    return check_tokens(reading, tokens);
}
