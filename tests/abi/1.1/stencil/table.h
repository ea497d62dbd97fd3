/* Grids of numbers in text files. Include stencil.h, which has the conventions. */
#ifndef STENCIL_TABLE_H
#define STENCIL_TABLE_H

#include <stencil/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stencil_table stencil_table;

/* Reads a line for each row, in ASCII or UTF-8. Spaces, tabs, commas or semicolons part the numbers, which may have
 * decimal commas between semicolons or tabs. Empty rows, comments after a # and titles above the rows are skipped. A
 * comment "# rows columns" above them is checked. A missing value, an index, and anything that could be a damaged row
 * are STENCIL_INVALID, and the message names the line. */
STENCIL_API stencil_status stencil_table_open(const char *path, stencil_table **table);
STENCIL_API void stencil_table_release(stencil_table *table);

typedef struct stencil_table_info {
    uint64_t size; /* Set by the caller. */
    int64_t rows;
    int64_t columns;
    const double *values; /* In C order. They live as long as the table. */
} stencil_table_info;

STENCIL_API stencil_status stencil_table_get_info(const stencil_table *table, stencil_table_info *info);

#ifdef __cplusplus
}
#endif

#endif
