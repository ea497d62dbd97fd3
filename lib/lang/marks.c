/* What a number, or the marks around an operator, say of it. Nothing here parses an expression. */
#include <float.h>
#include <locale.h>
#include <stdlib.h>

#include "base/error.h"
#include "lang/reading.h"

static bool is_type(const stencil_token *token) {
    return stencil_token_among(
               token, "real float double int long short char unsigned signed void bool const volatile restrict") ||
           (token->kind == STENCIL_WORD && token->length > 2 && strncmp(token->text + token->length - 2, "_t", 2) == 0);
}

static bool ends_cast(const stencil_token *token, const stencil_token *first) {
    return token > first && stencil_token_is(token, ")") && is_type(token - 1);
}

/* A shift is two marks. */
static bool is_ordering(const stencil_token *token, const stencil_token *first) {
    return stencil_token_among(token, "< > <= >=") && *token[1].text != *token->text &&
           (token == first || *token[-1].text != *token->text);
}

stencil_status stencil_reading_check_trap(const stencil_reading *reading, const stencil_token *mark) {
    const stencil_token *first = reading->tokens[mark->part];
    for (const stencil_token *token = mark + 1;
         is_ordering(mark, first) && token->kind != STENCIL_END && token->directive == mark->directive &&
         !stencil_token_among(token, ") ] } , ; ? : && || & | ^ == != = and or");
         token = (token->partner ? token->partner : token) + 1)
        if (is_ordering(token, first))
            return stencil_reading_refuse(reading, token, "comparisons do not chain in C: write a < b && b < c");
    if (!stencil_token_is(mark, "/") || mark == first || mark[-1].kind != STENCIL_INTEGER ||
        mark[1].kind != STENCIL_INTEGER)
        return STENCIL_OK;
    const stencil_token *before = mark - 1;
    while (before > first && stencil_token_among(before - 1, "+ -"))
        before--;
    /* After these, the first number may belong to a real product or a cast. */
    if (before > first && (stencil_token_among(before - 1, "* / %") || ends_cast(before - 1, first)))
        return STENCIL_OK;
    long long top = strtoll(mark[-1].text, NULL, 0);
    long long bottom = strtoll(mark[1].text, NULL, 0);
    if (bottom && top % bottom)
        return stencil_reading_refuse(reading, mark, "%lld / %lld is %lld in C: write %lld.0 / %lld", top, bottom,
                                      top / bottom, top, bottom);
    return STENCIL_OK;
}

stencil_status stencil_reading_check_fraction(const stencil_reading *reading, const stencil_token *number) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return stencil_fail(STENCIL_NO_MEMORY, "no memory to read the numbers in the code");
    double value = strtod_l(number->text, NULL, plain);
    freelocale(plain);
    bool narrow = !reading->writing->float64 || strchr("fF", number->text[number->length - 1]);
    if (value != 0 && (narrow ? (float)value < FLT_MIN : value < DBL_MIN))
        return stencil_reading_refuse(reading, number, "%.*s is too small for %s", number->length, number->text,
                                      narrow ? "float32: use other units or float64" : "float64: use other units");
    return STENCIL_OK;
}

/* Any use of a pointer needs a * or & that has no left operand, a ->, or a subscript. */
bool stencil_reading_takes_address(const stencil_reading *reading, const stencil_token *mark) {
    const stencil_token *first = reading->tokens[mark->part];
    const stencil_token *before = mark > first ? mark - 1 : mark;
    bool named = before->kind == STENCIL_WORD && !is_type(before) && !stencil_token_among(before, "return else do");
    if (stencil_token_among(mark, "* &"))
        return !named && before->kind != STENCIL_INTEGER && before->kind != STENCIL_FRACTION &&
               (!stencil_token_among(before, ") ]") || ends_cast(before, first));
    if (!stencil_token_is(mark, "["))
        return stencil_token_is(mark, "->");
    /* A table is only read. An array whose subscripts are all numbers stays in registers, unless it is an argument. */
    while (before > first && stencil_token_is(before, "]"))
        for (const stencil_token *closing = before; before > first && before[1].partner != closing;)
            before--;
    if (before->symbol && before->symbol->kind == STENCIL_OTHER_NAME)
        return false;
    bool argument = before > first && before[-1].kind == STENCIL_WORD && stencil_token_among(mark->partner + 1, ", )");
    return before->kind != STENCIL_WORD || argument || mark->partner - mark > 1 + (mark[1].kind == STENCIL_INTEGER);
}
