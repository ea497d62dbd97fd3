#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"

stencil_phrase stencil_phrase_format(const char *format, ...) {
    stencil_phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    stencil_format_list(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

stencil_phrase stencil_phrase_tuple(int count, const int64_t *values) {
    stencil_phrase list = {""};
    for (int i = 0; i < count; i++)
        list = stencil_phrase_format("%s%s%" PRId64, list.text, i ? ", " : "", values[i]);
    return stencil_phrase_format("(%s)", list.text);
}

stencil_phrase stencil_phrase_bytes(long double bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    long double scaled = bytes / 1024;
    int unit = 0;
    for (; unit < 3 && scaled >= 1024; unit++)
        scaled /= 1024;
    return stencil_phrase_format("%.0Lf bytes (%.1Lf %s)", bytes, scaled, units[unit]);
}

bool stencil_text_mentions(const char *text, const char *word) {
    size_t length = strlen(word);
    while (*text && strncasecmp(text, word, length) != 0)
        text++;
    return *text || !length;
}

static bool reserve(stencil_text *text, size_t bytes) {
    if (bytes <= text->capacity)
        return true;
    char *grown = realloc(text->data, 2 * bytes);
    if (!grown)
        return false;
    text->data = grown;
    text->capacity = 2 * bytes;
    return true;
}

void stencil_text_add(stencil_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = stencil_format_list(NULL, 0, format, arguments);
    va_end(arguments);
    text->failed = text->failed || length < 0 || !reserve(text, text->length + (size_t)length + 1);
    if (text->failed)
        return;
    va_start(arguments, format);
    stencil_format_list(text->data + text->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)length;
}

stencil_status stencil_text_check(const stencil_text *text) {
    if (text->failed)
        return stencil_fail(STENCIL_NO_MEMORY, "the host has no memory left for %zu bytes of text", text->length);
    return STENCIL_OK;
}
