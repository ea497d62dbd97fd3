/* Splits C text into tokens, and refuses one whose brackets, comments or characters are wrong. */
#include "lang/reader.h"

enum { DEEPEST = 100, LONGEST_TEXT = 1 << 20 };

/* The functions of ctype.h follow the host's locale. */
#define DIGITS "0123456789"
#define WORD_CHARACTERS DIGITS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

bool stencil_is_among(const char *text, const char *words) {
    size_t length = strlen(text);
    for (const char *at = words; length && (at = strstr(at, text)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == 0))
            return true;
    return false;
}

static bool is_one_of(char c, const char *characters) { return c && strchr(characters, c); }

static bool is_librarys(const char *name) {
    return strncmp(name, "stencil_", 8) == 0 || strncmp(name, "STENCIL_", 8) == 0;
}

static bool is_keyword(const char *name) {
    return stencil_is_among(name, "auto break case char const continue default do double else enum extern float for "
                                  "goto if inline int long register restrict return short signed sizeof static struct "
                                  "switch typedef union unsigned void volatile while bool true false real defined");
}

const char *stencil_name_objection(const char *name) {
    if (!*name || is_one_of(*name, DIGITS) || name[strspn(name, WORD_CHARACTERS)])
        return "is no identifier: use ASCII letters, digits and _, and start with no digit";
    if (strlen(name) > STENCIL_LONGEST_NAME)
        return "is longer than 63 characters";
    if (is_keyword(name))
        return "is a word of the language";
    return is_librarys(name) ? "starts as the library's own names do" : NULL;
}

void stencil_check_name(stencil_unit *unit, const stencil_token *name, bool global) {
    const char *objection = unit->needs.setting.library ? NULL : stencil_name_objection(name->word->text);
    if (objection)
        stencil_refuse(unit, name, "%.80s %s, so it cannot be declared", name->word->text, objection);
    if (global && name->word->role)
        stencil_refuse(unit, name, "%s is already %s", name->word->text, name->word->role);
}

/* A backslash joins the next line to its own, even in a comment. */
static const char *end_of_line(const char *at) {
    for (at += strcspn(at, "\n"); *at && at[at[-1] == '\r' ? -2 : -1] == '\\';)
        at += 1 + strcspn(at + 1, "\n");
    return at;
}

const char *stencil_skip_spaces(const char *text, bool *starts_line) {
    for (;;) {
        const char *end = strncmp(text, "/*", 2) == 0 ? strstr(text + 2, "*/") : NULL;
        *starts_line |= *text == '\n';
        if (end)
            text = end + 2;
        else if (strncmp(text, "//", 2) == 0)
            text = end_of_line(text);
        else if (*text == '\\' && text[1 + strspn(text + 1, " \t\r")] == '\n')
            text += 2 + strspn(text + 1, " \t\r");
        else if (is_one_of(*text, " \t\r\f\v\n"))
            text++;
        else
            return text;
    }
}

static size_t measure_number(const char *text, stencil_token_kind *kind) {
    const char *exponents = text[0] == '0' && is_one_of(text[1], "xX") ? "pP" : "eE";
    *kind = STENCIL_INTEGER;
    for (size_t length = 0;; length++) {
        char c = text[length];
        if (!is_one_of(c, WORD_CHARACTERS ".") && !(is_one_of(c, "+-") && is_one_of(text[length - 1], exponents)))
            return length;
        if (c == '.' || is_one_of(c, exponents))
            *kind = STENCIL_FRACTION;
    }
}

size_t stencil_token_measure(const char *text, stencil_token_kind *kind) {
    if (is_one_of(text[*text == '.'], DIGITS))
        return measure_number(text, kind);
    *kind = *text ? STENCIL_WORD : STENCIL_END;
    if (!*text || is_one_of(*text, WORD_CHARACTERS))
        return strspn(text, WORD_CHARACTERS);
    *kind = STENCIL_MARK;
    char mark[4] = "";
    for (size_t length = strnlen(text, 3); length > 1; length--) {
        memcpy(mark, text, length);
        mark[length] = 0;
        if (!strchr(mark, ' ') &&
            stencil_is_among(mark, "## == != <= >= += -= *= /= %= &= |= ^= -> ++ -- && || << >> <<= >>= ... /*"))
            return length;
    }
    return 1;
}

static void check_characters(stencil_unit *unit, const stencil_token *token) {
    unsigned char c = (unsigned char)*token->at;
    if (stencil_token_is(token, "/*"))
        stencil_refuse(unit, token, "this comment never ends");
    if (c == '"' || c == '\'')
        stencil_refuse(unit, token, "strings and characters have no use in a kernel");
    if (c == '#' && !token->directive)
        stencil_refuse(unit, token, "# starts no comment in C: use //");
    if (token->kind == STENCIL_MARK && (c < ' ' || c > '~'))
        stencil_refuse(unit, token,
                       "the byte 0x%02X is not printable ASCII: retype any minus sign, space or letter that was pasted "
                       "from a document",
                       c);
    if (!unit->needs.setting.library && is_librarys(token->word->text))
        stencil_refuse(unit, token, "%.80s starts as the library's own names do", token->word->text);
}

typedef struct {
    const stencil_token *open[DEEPEST];
    int depth;
} brackets;

/* A directive's brackets close on its own line. */
static void pair_up(stencil_unit *unit, brackets *stack, const stencil_token *token) {
    const stencil_token *last = stack->depth ? stack->open[stack->depth - 1] : NULL;
    bool closes = token->kind == STENCIL_MARK && is_one_of(*token->at, ")]}");
    if (last && (token->kind == STENCIL_END || (last->directive && token->starts_line)))
        stencil_refuse(unit, last, "a %c is never closed", *last->at);
    if (closes && (!last || last->directive != token->directive))
        stencil_refuse(unit, token, "this %c closes nothing", *token->at);
    if (closes && strchr("()[]{}", *last->at)[1] != *token->at)
        stencil_refuse(unit, last, "a %c is never closed", *last->at);
    stack->depth -= closes;
    if (token->kind != STENCIL_MARK || !is_one_of(*token->at, "([{"))
        return;
    if (stack->depth == DEEPEST)
        stencil_refuse(unit, token, "brackets are nested over %d deep", DEEPEST);
    stack->open[stack->depth++] = token;
}

const stencil_source *stencil_unit_split(stencil_unit *unit, const char *title, const char *text) {
    if (strnlen(text, LONGEST_TEXT + 1) > LONGEST_TEXT)
        stencil_refuse(unit, NULL, "%s is longer than %d bytes: put large tables in fields", title, LONGEST_TEXT);
    stencil_source *source = stencil_unit_allocate(unit, sizeof *source);
    source->title = stencil_unit_format(unit, "%s", title);
    /* An editor may have put a byte order mark first. */
    source->text = text = stencil_unit_format(unit, "%s", text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0));
    brackets stack = {0};
    stencil_token start = {.kind = STENCIL_MARK};
    for (stencil_token *before = &start, *last = &start; last->kind != STENCIL_END; before = last, last = last->next) {
        stencil_token *token = last->next = stencil_unit_allocate(unit, sizeof *token);
        token->starts_line = last == &start;
        token->source = source;
        token->at = stencil_skip_spaces(text, &token->starts_line);
        token->spaced = token->at > text;
        size_t length = stencil_token_measure(token->at, &token->kind);
        token->word = stencil_word_of(unit, token->at, length);
        token->directive = length && (token->starts_line ? *token->at == '#' : last->directive);
        last->amid_numbers = before->kind == STENCIL_INTEGER && token->kind == STENCIL_INTEGER;
        check_characters(unit, token);
        pair_up(unit, &stack, token);
        /* What is missing at the end is a fault of the last line that has anything. */
        token->at = length ? token->at : text;
        text = token->at + length;
    }
    source->tokens = start.next;
    return source;
}
