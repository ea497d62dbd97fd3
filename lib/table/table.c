/* Reads a text grid. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "base/os.h"
#include "table/doubts.h"

enum { FIRST_BYTES = 4096 };

struct stencil_table {
    int64_t rows, columns, capacity;
    double *values;
};

static stencil_status read_all(FILE *file, const char *path, char **text) {
    for (int64_t length = 0, capacity = FIRST_BYTES;; capacity *= 2) {
        char *grown = stencil_host_resize(*text, capacity + 1, 1, "a text grid");
        if (!grown)
            return STENCIL_NO_MEMORY;
        *text = grown;
        size_t got = fread(grown + length, 1, (size_t)(capacity - length), file);
        if (ferror(file))
            return stencil_fail(STENCIL_FILE_FAILED, "%s cannot be read: %s", path, strerror(errno));
        if (memchr(grown + length, 0, got))
            return stencil_fail(STENCIL_INVALID, "%s is binary or UTF-16: save it as plain text in UTF-8", path);
        length += (int64_t)got;
        grown[length] = 0;
        if (length < capacity)
            return STENCIL_OK;
    }
}

static stencil_status append(stencil_table *table, int64_t index, double value) {
    if (index == table->capacity) {
        double *grown = stencil_host_resize(table->values, 2 * index + 64, sizeof *grown, "a text grid");
        if (!grown)
            return STENCIL_NO_MEMORY;
        table->values = grown;
        table->capacity = 2 * index + 64;
    }
    table->values[index] = value;
    return STENCIL_OK;
}

static stencil_status read_row(const stencil_cursor *at, stencil_table *table, stencil_doubts *doubts) {
    int64_t cells = 0;
    stencil_entry entry;
    for (stencil_line line = stencil_line_open(at); stencil_line_next(&line, &entry); cells++) {
        if (!entry.is_number || !isfinite(entry.value))
            return stencil_cursor_refuse(at, entry, "");
        STENCIL_TRY(stencil_doubts_see(doubts, at, line.separator, table->rows, cells, entry));
        STENCIL_TRY(append(table, table->rows * table->columns + cells, entry.value));
    }
    if (cells && cells != table->columns)
        return stencil_fail(STENCIL_INVALID,
                            "%s, line %" PRId64 ": it has %" PRId64 " numbers, but the first row has %" PRId64,
                            at->path, at->number, cells, table->columns);
    table->rows += cells > 0;
    return STENCIL_OK;
}

static stencil_status read_rows(stencil_cursor at, stencil_table *table) {
    stencil_titles titles = {0};
    stencil_doubts doubts = {0};
    at.text += strncmp(at.text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    STENCIL_TRY(stencil_titles_pass(&at, &titles));
    table->columns = at.columns;
    do
        STENCIL_TRY(read_row(&at, table, &doubts));
    while (stencil_cursor_next(&at));
    return stencil_doubts_settle(&doubts, &titles, at.path, table->rows, table->columns);
}

static stencil_status read_file(const char *path, stencil_table *table) {
    char *text = NULL;
    FILE *file = stencil_os_stream(path);
    if (!file)
        return stencil_fail(STENCIL_FILE_FAILED, "%s cannot be opened: %s", path, strerror(errno));
    stencil_status status = read_all(file, path, &text);
    if (status == STENCIL_OK)
        status = read_rows((stencil_cursor){.path = path, .text = text}, table);
    free(text);
    fclose(file);
    return status;
}

stencil_status stencil_table_open(const char *path, stencil_table **table) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(path);
    STENCIL_REQUIRE(table);
    stencil_table *created = stencil_host_allocate(1, sizeof *created, "a text grid");
    stencil_status status = created ? read_file(path, created) : STENCIL_NO_MEMORY;
    if (status == STENCIL_OK)
        *table = created;
    else
        stencil_table_release(created);
    return status;
}

void stencil_table_release(stencil_table *table) {
    STENCIL_ENTER();
    if (table)
        free(table->values);
    free(table);
}

stencil_status stencil_table_get_info(const stencil_table *table, stencil_table_info *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(table);
    STENCIL_REQUIRE(info);
    stencil_table_info filled = {.rows = table->rows, .columns = table->columns, .values = table->values};
    return stencil_options_write(info, &filled, sizeof filled, "stencil_table_info");
}
