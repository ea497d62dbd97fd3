/* The lines above a text grid's rows. */
#ifndef STENCIL_TABLE_TITLES_H
#define STENCIL_TABLE_TITLES_H

#include "table/line.h"

typedef struct {
    int64_t stated[2]; /* The shape that a comment gives, or zeros. */
    int64_t names;     /* The cells of the last title, or 0. */
    bool names_index;  /* Whether that title calls the first column an index. */
    bool names_all;    /* Whether some title has a cell for each column. */
    bool prose;        /* Whether a space follows the last title's first cell and comma, as in "speed, m/s". */
} stencil_titles;

/* Moves `at` to the first line of numbers alone, and sets its `columns`. A line above it that could be a damaged row is
 * refused, so that no row is dropped unseen. */
stencil_status stencil_titles_pass(stencil_cursor *at, stencil_titles *titles);

#endif
