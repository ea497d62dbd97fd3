#include "table/titles.h"

#include <string.h>

#include "base/error.h"

#define INDEX_ADVICE \
    ". If the first column is an index, save the grid without it (in pandas, index=False and header=False)"

typedef struct {
    int64_t cells, numeric, absent, empty;
    stencil_entry first;
    stencil_entry bad; /* The first cell that is no number. Its text is NULL if there is none. */
} census;

static census count_cells(stencil_line line) {
    census found = {0};
    stencil_entry entry;
    while (stencil_line_next(&line, &entry)) {
        found.first = found.cells++ ? found.first : entry;
        found.numeric += entry.starts_as_number;
        /* One word after a # in cell after cell is an error in some language. */
        found.absent += entry.is_absent || (*entry.text == '#' && entry.length == found.first.length &&
                                            memcmp(entry.text, found.first.text, (size_t)entry.length) == 0);
        found.empty += entry.length == 0;
        found.bad = entry.is_number || found.bad.text ? found.bad : entry;
    }
    return found;
}

static void find_first_row(stencil_cursor *at) {
    while (!at->columns && stencil_cursor_next(at)) {
        census found = count_cells(stencil_line_open(at));
        at->columns = found.bad.text ? 0 : found.cells;
    }
}

static void read_stated_shape(stencil_cursor at, int64_t stated[2]) {
    if (*at.text++ != '#')
        return;
    stencil_entry entries[3];
    stencil_line line = stencil_line_open(&at);
    int count = 0;
    while (count < 3 && stencil_line_next(&line, &entries[count]))
        count++;
    for (int i = 0; i < 2; i++)
        if (count != 2 || entries[i].length > 15 ||
            stencil_skip(entries[i].text, entries[i].end, STENCIL_DIGITS) != entries[i].end)
            return;
    stated[0] = (int64_t)entries[0].value;
    stated[1] = (int64_t)entries[1].value;
}

static bool could_be_row(census found, int64_t columns) {
    if (found.numeric)
        return found.cells == columns || 2 * (found.numeric + found.absent) > found.cells || columns == 0;
    /* A row of stars is a rule, unless it has a row's cells. */
    return found.absent && found.absent + found.empty == found.cells &&
           (found.cells > 1 || columns == 1 || *found.first.text != '*');
}

/* A line is no title if it looks like a row, when it is split in its own way or in that of the first row. */
static stencil_status check_title(const stencil_cursor *at, char separator, stencil_titles *titles) {
    stencil_line ways[2] = {stencil_line_open(at), stencil_line_open(at)};
    ways[1].separator = separator;
    /* Tabs and spaces that open a line were passed over, unless tabs part it. */
    ways[1].next = separator == '\t' && ways[1].next ? at->text : ways[1].next;
    census found[2] = {count_cells(ways[0]), count_cells(ways[1])}, *as_row = &found[1];
    if (!as_row->cells)
        return STENCIL_OK;
    if (as_row->cells == at->columns && as_row->empty == 1 && !as_row->first.length && !as_row->absent)
        return stencil_cursor_refuse(at, as_row->first, at->columns > 1 ? INDEX_ADVICE : "");
    for (int way = 0; way < 2; way++)
        if (found[way].bad.text && could_be_row(found[way], at->columns))
            return stencil_cursor_refuse(at, found[way].bad, ". If the line is a title, start it with # and a space");
    const stencil_entry *first = &as_row->first;
    titles->names = as_row->cells;
    titles->names_index =
        stencil_entry_is(first->text, first->end, "index") || stencil_entry_is(first->text, first->end, "Unnamed: 0");
    titles->names_all |= as_row->cells == at->columns;
    titles->prose = strncmp(first->end, ", ", 2) == 0;
    return STENCIL_OK;
}

stencil_status stencil_titles_pass(stencil_cursor *at, stencil_titles *titles) {
    stencil_cursor above = *at;
    find_first_row(at);
    const stencil_line row = stencil_line_open(at);
    above.columns = at->columns;
    above.among_titles = true;
    while (stencil_cursor_next(&above) && (!at->columns || above.number < at->number)) {
        read_stated_shape(above, titles->stated);
        STENCIL_TRY(check_title(&above, row.separator, titles));
    }
    /* Empty cells at the end of a row are padding, unless the title names them. */
    int64_t cells = at->columns;
    for (const char *c = row.end; c < at->end && *c != '#' && row.separator != ' '; c++)
        cells += *c == row.separator;
    if (cells > at->columns && cells == titles->names)
        return stencil_cursor_refuse(at, (stencil_entry){.text = row.end, .end = row.end},
                                     ", in a column that has a title");
    return at->columns ? STENCIL_OK : stencil_fail(STENCIL_INVALID, "%s has no line of numbers", at->path);
}
