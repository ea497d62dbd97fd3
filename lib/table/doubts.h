/* Signs that a text grid's numbers, each of which reads, are not what its writer meant. */
#ifndef STENCIL_TABLE_DOUBTS_H
#define STENCIL_TABLE_DOUBTS_H

#include "table/titles.h"

/* A cell, and its line, which is 0 if there is none. */
typedef struct {
    stencil_entry entry;
    int64_t line;
} stencil_witness;

/* It starts zeroed, and sees every cell in turn. */
typedef struct {
    int64_t first_line;
    char separator; /* Of the first row. */
    stencil_entry before;
    stencil_witness point, comma; /* The first number with each. */
    stencil_witness padded;       /* Digits that could be the tail of the number before them, as in 1,05. */
    bool fixed_width;             /* Whether a row starts with such zeros too. */
    bool apart;                   /* Whether some row cannot be one number with a comma in it. */
    bool sure_comma;              /* Whether some comma cannot part thousands. */
    double first_value;
    bool other_row, other_column; /* Whether the first row, or the first column, does other than count. */
    int64_t whole[2];             /* The whole numbers below the first row, and beside the first column. */
    int64_t labels;               /* The whole numbers in the first column. */
    int64_t quoted[2];            /* The cells in quotes in that column, and beside it. */
} stencil_doubts;

stencil_status stencil_doubts_see(stencil_doubts *doubts, const stencil_cursor *at, char separator, int64_t row,
                                  int64_t column, stencil_entry entry);

stencil_status stencil_doubts_settle(const stencil_doubts *doubts, const stencil_titles *titles, const char *path,
                                     int64_t rows, int64_t columns);

#endif
