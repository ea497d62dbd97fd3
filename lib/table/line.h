/* One line of a text grid, as cells. */
#ifndef STENCIL_TABLE_LINE_H
#define STENCIL_TABLE_LINE_H

#include <locale.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *next; /* NULL after the last cell. */
    const char *end;
    char separator; /* A space stands for any run of spaces and tabs. */
} stencil_line;

typedef struct {
    const char *text;
    int length;
    bool is_number; /* NaN and infinity too. */
    bool starts_as_number;
    double value;
} stencil_entry;

/* The text up to `end`, without its comment and its empty cells at the end. Something that ends a number must follow.
 */
stencil_line stencil_line_open(const char *text, const char *end);

/* Takes the next cell, if there is one. `plain` is the C locale. */
bool stencil_line_next(stencil_line *line, locale_t plain, stencil_entry *entry);

#endif
