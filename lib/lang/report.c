/* Messages about code. They quote its own line, with a caret under the place. */
#include "base/error.h"
#include "base/integers.h"
#include "lang/reader.h"

enum { LONGEST_QUOTE = 240, LONGEST_CALL = 80 };

static bool continues_character(char c) { return ((unsigned char)c & 0xC0) == 0x80; }

static stencil_status fail_at(const stencil_token *token, const char *message) {
    if (!token || !token->source)
        return stencil_fail(STENCIL_INVALID, "%s", message);
    const char *start = token->source->text;
    long line = 1;
    for (const char *at = start; at < token->at; at++)
        if (*at == '\n') {
            start = at + 1;
            line++;
        }
    start += stencil_min((int64_t)strspn(start, " \t"), token->at - start);
    bool cut = token->at - start > LONGEST_QUOTE - LONGEST_CALL;
    for (start = cut ? token->at - LONGEST_QUOTE / 2 : start; cut && start < token->at && continues_character(*start);)
        start++;
    int whole = (int)strcspn(start, "\r\n");
    int length = (int)stencil_min(whole, LONGEST_QUOTE);
    while (length > 0 && continues_character(start[length]))
        length--;
    char lead[LONGEST_QUOTE] = "";
    int columns = 0;
    for (const char *at = start; at < token->at; at++)
        if (!continues_character(*at))
            lead[columns++] = *at == '\t' ? '\t' : ' ';
    return stencil_fail(STENCIL_INVALID, "line %ld of %s: %s\n    %s%.*s%s\n    %s%s^", line, token->source->title,
                        message, cut ? "..." : "", length, start, length < whole ? "..." : "", cut ? "   " : "", lead);
}

void stencil_refuse(stencil_unit *unit, const stencil_token *token, const char *format, ...) {
    char message[400];
    va_list arguments;
    va_start(arguments, format);
    stencil_format_list(message, sizeof message, format, arguments);
    va_end(arguments);
    unit->status = fail_at(token, message);
    longjmp(unit->refusal, 1);
}

stencil_status stencil_unit_report(const stencil_unit *unit, int64_t check) {
    const stencil_node *node = unit->needs.checks.at[check - 1];
    if (node->kind != STENCIL_SUBSCRIPT_NODE)
        return fail_at(node->token, "a whole number was divided by zero");
    return fail_at(node->token, stencil_phrase_format("a subscript was outside its array, which goes from 0 to %lld",
                                                      (long long)node->parts.at[0]->type->length - 1)
                                    .text);
}

stencil_phrase stencil_quote_call(const stencil_token *name) {
    int open = 0;
    for (int length = 1; length <= LONGEST_CALL && name->at[length - 1] >= ' ' && name->at[length - 1] <= '~';
         length++) {
        char c = name->at[length - 1];
        open += (c == '(') - (c == ')');
        if (c == ')' && open == 0)
            return stencil_phrase_format("%.*s", length, name->at);
        if (c == ';' || open < 0)
            break;
    }
    return stencil_phrase_format("%s", name->word->text);
}

void stencil_nest(stencil_unit *unit, const stencil_token *token) {
    if (++unit->nesting > STENCIL_DEEPEST_NESTING)
        stencil_refuse(unit, token, "this is nested over %d deep", STENCIL_DEEPEST_NESTING);
}
