/* Reads a text grid. A line that could be either a title or a damaged row is refused, so no row is dropped unseen. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "table/line.h"

enum { FIRST_BYTES = 4096 };

struct stencil_table {
    int64_t rows, columns, capacity;
    double *values;
};

typedef struct {
    const char *path;
    locale_t plain;
    const char *text, *end; /* Of the line in hand. */
    int64_t number;
} cursor;

typedef struct {
    int64_t cells, numeric;
    stencil_entry bad; /* The first cell that is no number. Its text is NULL if there is none. */
} census;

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

static bool next_line(cursor *at) {
    if (at->end && !*at->end)
        return false;
    at->text = at->end ? at->end + 1 + (at->end[0] == '\r' && at->end[1] == '\n') : at->text;
    at->end = at->text + strcspn(at->text, "\r\n");
    at->number++;
    return true;
}

static stencil_line open_line(const cursor *at) { return stencil_line_open(at->text, at->end); }

static census count_cells(const cursor *at, stencil_line line) {
    census found = {0};
    stencil_entry entry;
    while (stencil_line_next(&line, at->plain, &entry)) {
        found.cells++;
        found.numeric += entry.starts_as_number;
        found.bad = entry.is_number || found.bad.text ? found.bad : entry;
    }
    return found;
}

static stencil_status refuse_entry(const cursor *at, stencil_entry entry, const char *advice) {
    if (entry.starts_as_number && memchr(entry.text, ',', (size_t)entry.length))
        advice = ": save it with a decimal point, and no commas in numbers";
    if (entry.length == 0)
        return stencil_fail(STENCIL_INVALID, "%s, line %" PRId64 ": a cell is empty%s", at->path, at->number, advice);
    return stencil_fail(STENCIL_INVALID, "%s, line %" PRId64 ": \"%.*s\" is not a finite number such as 1234.5%s",
                        at->path, at->number, entry.length, entry.text, advice);
}

/* Moves to the first line of numbers alone, and gives their count, or 0 at the end. */
static int64_t find_first_row(cursor *at) {
    while (next_line(at)) {
        census found = count_cells(at, open_line(at));
        if (found.cells && !found.bad.text)
            return found.cells;
    }
    return 0;
}

static void read_stated_shape(const cursor *at, int64_t stated[2]) {
    if (*at->text != '#')
        return;
    stencil_entry entries[3];
    stencil_line line = stencil_line_open(at->text + 1, at->end);
    int count = 0;
    while (count < 3 && stencil_line_next(&line, at->plain, &entries[count]))
        count++;
    for (int i = 0; i < 2; i++)
        if (count != 2 || entries[i].length > 15 || (int)strspn(entries[i].text, "0123456789") != entries[i].length)
            return;
    stated[0] = (int64_t)entries[0].value;
    stated[1] = (int64_t)entries[1].value;
}

/* A line is no title if it looks like a row, when it is split in its own way or in that of the first row. */
static stencil_status check_titles(cursor at, const cursor *first_row, int64_t columns, int64_t stated[2]) {
    while (next_line(&at) && (columns == 0 || at.number < first_row->number)) {
        stencil_line ways[2] = {open_line(&at), open_line(&at)};
        ways[1].separator = open_line(first_row).separator;
        read_stated_shape(&at, stated);
        for (int way = 0; way < 2; way++) {
            census found = count_cells(&at, ways[way]);
            if (found.numeric && found.bad.text &&
                (found.cells == columns || 2 * found.numeric > found.cells || columns == 0))
                return refuse_entry(&at, found.bad, ". If the line is a title, start it with #");
        }
    }
    return columns ? STENCIL_OK : stencil_fail(STENCIL_INVALID, "%s has no line of numbers", at.path);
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

static stencil_status read_row(const cursor *at, stencil_table *table) {
    int64_t cells = 0;
    stencil_entry entry;
    for (stencil_line line = open_line(at); stencil_line_next(&line, at->plain, &entry);) {
        if (!entry.is_number || !isfinite(entry.value))
            return refuse_entry(at, entry, "");
        STENCIL_TRY(append(table, table->rows * table->columns + cells++, entry.value));
    }
    if (cells && cells != table->columns)
        return stencil_fail(STENCIL_INVALID,
                            "%s, line %" PRId64 ": it has %" PRId64 " numbers, but the first row has %" PRId64,
                            at->path, at->number, cells, table->columns);
    table->rows += cells > 0;
    return STENCIL_OK;
}

static stencil_status read_rows(cursor start, stencil_table *table) {
    int64_t stated[2] = {0};
    start.text += strncmp(start.text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    cursor at = start;
    table->columns = find_first_row(&at);
    STENCIL_TRY(check_titles(start, &at, table->columns, stated));
    do
        STENCIL_TRY(read_row(&at, table));
    while (next_line(&at));
    if (stated[0] && (stated[0] != table->rows || stated[1] != table->columns))
        return stencil_fail(STENCIL_INVALID,
                            "%s says %" PRId64 " x %" PRId64 " values, but holds %" PRId64 " x %" PRId64, at.path,
                            stated[0], stated[1], table->rows, table->columns);
    return STENCIL_OK;
}

static stencil_status read_file(const char *path, stencil_table *table) {
    char *text = NULL;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return stencil_fail(STENCIL_FILE_FAILED, "%s cannot be opened: %s", path, strerror(errno));
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    stencil_status status =
        plain ? read_all(file, path, &text) : stencil_fail(STENCIL_NO_MEMORY, "the host could not make a locale");
    if (status == STENCIL_OK)
        status = read_rows((cursor){path, plain, text, NULL, 0}, table);
    if (plain)
        freelocale(plain);
    free(text);
    fclose(file);
    return status;
}

stencil_status stencil_table_open(const char *path, stencil_table **table) {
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
    if (table)
        free(table->values);
    free(table);
}

stencil_status stencil_table_get_info(const stencil_table *table, stencil_table_info *info) {
    STENCIL_REQUIRE(table);
    STENCIL_REQUIRE(info);
    stencil_table_info filled = {.rows = table->rows, .columns = table->columns, .values = table->values};
    return stencil_options_write(info, &filled, sizeof filled, "stencil_table_info");
}
