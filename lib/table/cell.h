/* What the text of one cell is. */
#ifndef STENCIL_TABLE_CELL_H
#define STENCIL_TABLE_CELL_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *text, *end;
    int length;     /* To quote. */
    bool is_number; /* NaN and infinity too. */
    bool starts_as_number;
    bool is_absent; /* A mark for a missing value, such as - or #N/A. */
    char decimal;   /* A number's point or comma, or else 0. */
    double value;
} stencil_entry;

/* Something that ends a number must follow `end`. */
stencil_entry stencil_entry_read(const char *text, const char *end, bool decimal_commas);

/* Whether the text is `word`, in either case. */
bool stencil_entry_is(const char *text, const char *end, const char *word);

/* Whether it is an error that spreadsheets show, such as #DIV/0!, or the #### of a column that is too narrow. */
bool stencil_entry_is_error(const char *text, const char *end);

/* Whether it is a number whose thousands `mark` parts, as in 1,500. */
bool stencil_entry_is_grouped(const char *text, const char *end, char mark);

/* Past the characters of `set`, from the front or from the back. */
const char *stencil_skip(const char *text, const char *end, const char *set);
const char *stencil_skip_back(const char *text, const char *end, const char *set);

#define STENCIL_DIGITS "0123456789"

#endif
