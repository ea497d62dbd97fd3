/* The lines of a text grid, as cells. */
#ifndef STENCIL_TABLE_LINE_H
#define STENCIL_TABLE_LINE_H

#include <stencil/base.h>

#include "table/cell.h"

typedef struct {
    const char *path;
    const char *text, *end; /* Of the line in hand. `end` starts as NULL. */
    int64_t number;
    int64_t columns;   /* Of the first row, or 0 while that is not known. */
    bool among_titles; /* Whether the line is known to be above that row. */
    bool after_note;   /* Whether the line before it has more than a rule after an opening #. */
} stencil_cursor;

typedef struct {
    const char *next; /* NULL after the last cell. */
    const char *end;
    char separator; /* A space stands for any run of spaces and tabs. */
} stencil_line;

/* Moves to the next line, if there is one. */
bool stencil_cursor_next(stencil_cursor *at);

/* Fails for a cell of the line in hand that is no finite number. `advice` ends the message. */
stencil_status stencil_cursor_refuse(const stencil_cursor *at, stencil_entry entry, const char *advice);

/* The line in hand, without its comment and its empty cells at the end. */
stencil_line stencil_line_open(const stencil_cursor *at);

/* Takes the next cell, if there is one. */
bool stencil_line_next(stencil_line *line, stencil_entry *entry);

#endif
