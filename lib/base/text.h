/* Strings for messages and sources, which ignore the host program's locale. */
#ifndef STENCIL_BASE_TEXT_H
#define STENCIL_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stencil/stencil.h>

#include "base/printing.h"

/* A short string that is passed by value, for building messages. */
typedef struct {
    char text[160];
} stencil_phrase;

stencil_phrase stencil_phrase_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* "(5, 7)" */
stencil_phrase stencil_phrase_tuple(int count, const int64_t *values);
/* "1073741824 bytes (1.0 GiB)". Sizes past 2^64 still come out right. */
stencil_phrase stencil_phrase_bytes(long double bytes);

/* Whether `word` is somewhere in `text`, in either case. */
bool stencil_text_mentions(const char *text, const char *word);

/* A growing string. Start it zeroed, add to it, check it once at the end, and free `data`. */
typedef struct {
    char *data;
    size_t length, capacity;
    bool failed;
} stencil_text;

void stencil_text_add(stencil_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
stencil_status stencil_text_check(const stencil_text *text);

#endif
