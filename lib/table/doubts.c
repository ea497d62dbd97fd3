#include "table/doubts.h"

#include <inttypes.h>
#include <string.h>

#include "base/diagnostics.h"
#include "base/error.h"

#define SHAPE_ADVICE "put a comment \"# %" PRId64 " %" PRId64 "\" above the rows"

static bool is_whole(stencil_entry entry) {
    return stencil_skip(stencil_skip(entry.text, entry.end, "+-"), entry.end, STENCIL_DIGITS) == entry.end;
}

/* A number has no zeros in front, but decimals and thousands may. */
static bool could_be_tail(stencil_entry before, stencil_entry entry, int64_t columns) {
    if (entry.text != before.end + 1 || *entry.text != '0' || !is_whole(before))
        return false;
    const char *head = stencil_skip(before.text, before.end, "+-");
    int64_t digits = stencil_skip(entry.text, entry.end, STENCIL_DIGITS) - entry.text;
    if (*before.end == ',' && columns == 2 && digits > 1 && digits == entry.end - entry.text)
        return *head != '0' || before.end == head + 1;
    return (*before.end == ',' || *before.end == ' ') && digits == 3 && *head != '0' && before.end <= head + 3;
}

/* As in 1,5 and 1,5E-03, or with thousands in 1,500.5 and 1.500,5. */
static bool could_be_one(stencil_entry head, stencil_entry tail) {
    if (tail.text != head.end + 1 || *head.end != ',' || !strchr(STENCIL_DIGITS, *tail.text))
        return false;
    if (tail.decimal)
        return stencil_entry_is_grouped(head.text, tail.end, ',');
    return is_whole(head) || stencil_entry_is_grouped(head.text, head.end, '.');
}

stencil_status stencil_doubts_see(stencil_doubts *doubts, const stencil_cursor *at, char separator, int64_t row,
                                  int64_t column, stencil_entry entry) {
    const stencil_witness here = {entry, at->number};
    bool whole = is_whole(entry);
    if (row == 0 && column == 0)
        *doubts = (stencil_doubts){.first_line = at->number, .separator = separator, .first_value = entry.value};
    if (column == 1 && (separator == ',') != (doubts->separator == ',') && separator != ' ' && doubts->separator != ' ')
        return stencil_fail(STENCIL_INVALID,
                            "%s, line %" PRId64 ": of this row and the first, only one has commas between its numbers. "
                            "If those are decimal commas, that row lacks values",
                            at->path, at->number);
    stencil_witness *mark = entry.decimal == ',' ? &doubts->comma : &doubts->point;
    if (entry.decimal && !mark->line)
        *mark = here;
    doubts->sure_comma |=
        entry.decimal == ',' && (separator == ';' || !stencil_entry_is_grouped(entry.text, entry.end, ','));
    if (column > 0 && !doubts->padded.line && could_be_tail(doubts->before, entry, at->columns)) {
        doubts->padded = here;
        doubts->padded.entry.text = doubts->before.text;
    }
    doubts->fixed_width |= column == 0 && *entry.text == '0' && whole && entry.length > 1;
    doubts->other_row |= row == 0 && !(whole && entry.value == (double)column);
    doubts->other_column |= column == 0 && !(whole && entry.value == doubts->first_value + (double)row);
    doubts->whole[0] += whole && row > 0;
    doubts->whole[1] += whole && column > 0;
    doubts->labels += whole && column == 0;
    doubts->quoted[column > 0] += *entry.end == '"';
    doubts->apart |= column > 0 && !could_be_one(doubts->before, entry);
    doubts->before = entry;
    return STENCIL_OK;
}

static stencil_status check_commas(const stencil_doubts *doubts, const char *path) {
    const stencil_entry *comma = &doubts->comma.entry, *point = &doubts->point.entry;
    if (doubts->comma.line && doubts->point.line)
        return stencil_fail(STENCIL_INVALID,
                            "%s, line %" PRId64 ": \"%.*s\" has a comma, but \"%.*s\" in line %" PRId64
                            " has a point: save it with one decimal mark, and none between the thousands",
                            path, doubts->comma.line, comma->length, comma->text, point->length, point->text,
                            doubts->point.line);
    if (doubts->comma.line && !doubts->sure_comma)
        return stencil_fail(STENCIL_INVALID,
                            "%s, line %" PRId64 ": the comma in \"%.*s\" may mark decimals or thousands, and no other "
                            "number tells: save it with decimal points, or with semicolons between decimal commas",
                            path, doubts->comma.line, comma->length, comma->text);
    return STENCIL_OK;
}

static stencil_status check_tails(const stencil_doubts *doubts, const stencil_titles *titles, const char *path,
                                  int64_t rows, int64_t columns) {
    const stencil_entry *padded = &doubts->padded.entry;
    if (doubts->padded.line && !doubts->fixed_width)
        return stencil_fail(STENCIL_INVALID,
                            "%s, line %" PRId64 ": \"%.*s\" looks like one number, with a decimal comma or a mark "
                            "between its thousands: save it without those. If it is two, " SHAPE_ADVICE,
                            path, doubts->padded.line, (int)(padded->end - padded->text), padded->text, rows, columns);
    if (columns == 2 && !doubts->apart && (titles->names != 2 || titles->prose))
        stencil_diagnose(STENCIL_DOUBTFUL,
                         "%s is read as two columns, but could be one with decimal commas. If it is two, " SHAPE_ADVICE,
                         path, rows, columns);
    return STENCIL_OK;
}

typedef enum { DATA, DOUBTFUL, NO_DATA } verdict;

/* Counting numbers stand out only among decimals. Among whole numbers they may well be data. */
static verdict judge_first_row(const stencil_doubts *doubts, const stencil_titles *titles, int64_t rows,
                               int64_t columns) {
    if (rows == 1 || doubts->other_row)
        return DATA;
    return columns > 1 && !doubts->whole[0] && !titles->names_all ? NO_DATA : DOUBTFUL;
}

static verdict judge_first_column(const stencil_doubts *doubts, const stencil_titles *titles, int64_t rows,
                                  int64_t columns) {
    if (columns == 1 || doubts->labels < rows)
        return DATA;
    bool from_zero = doubts->first_value == 0, decimals = !doubts->whole[1];
    bool counts = !doubts->other_column && (rows > 1 || from_zero);
    /* One name too few could be the words of a plain title, unless marks part them. */
    bool too_few = titles->names > 1 && titles->names == columns - 1;
    int signs = too_few ? counts + decimals + (doubts->separator != ' ') : 0;
    if (signs > 1 || (counts && titles->names_index))
        return NO_DATA;
    if (titles->names_all)
        return signs ? DOUBTFUL : DATA;
    if ((doubts->quoted[0] == rows && !doubts->quoted[1]) ||
        (counts && from_zero && decimals && rows > 1 && columns > 2))
        return NO_DATA;
    bool long_enough = from_zero ? rows > 1 : doubts->first_value == 1 && rows > 2;
    return signs || (counts && (decimals || long_enough)) ? DOUBTFUL : DATA;
}

static stencil_status check_counters(const stencil_doubts *doubts, const stencil_titles *titles, const char *path,
                                     int64_t rows, int64_t columns) {
    verdict header = judge_first_row(doubts, titles, rows, columns);
    verdict index = judge_first_column(doubts, titles, rows, columns);
    if (header == NO_DATA)
        return stencil_fail(STENCIL_INVALID,
                            "%s, line %" PRId64 ": it counts the columns from 0, as a header does: save the grid "
                            "without it (in pandas, header=False). If it is a row, " SHAPE_ADVICE,
                            path, doubts->first_line, rows, columns);
    if (index == NO_DATA)
        return stencil_fail(STENCIL_INVALID,
                            "%s, line %" PRId64 ": the first column counts the rows and has no name, as an index does: "
                            "save the grid without it (in pandas, index=False). If it is data, " SHAPE_ADVICE,
                            path, doubts->first_line, rows, columns);
    if (header == DOUBTFUL || index == DOUBTFUL)
        stencil_diagnose(STENCIL_DOUBTFUL, "the first %s, and is read as data. If it is data in %s, " SHAPE_ADVICE,
                         header == DOUBTFUL ? "row counts the columns, as a header does"
                                            : "column counts the rows, as an index does",
                         path, rows, columns);
    return STENCIL_OK;
}

stencil_status stencil_doubts_settle(const stencil_doubts *doubts, const stencil_titles *titles, const char *path,
                                     int64_t rows, int64_t columns) {
    STENCIL_TRY(check_commas(doubts, path));
    if (titles->stated[0] && (titles->stated[0] != rows || titles->stated[1] != columns))
        return stencil_fail(STENCIL_INVALID,
                            "%s says %" PRId64 " x %" PRId64 " values, but holds %" PRId64 " x %" PRId64, path,
                            titles->stated[0], titles->stated[1], rows, columns);
    if (titles->stated[0])
        return STENCIL_OK;
    STENCIL_TRY(check_counters(doubts, titles, path, rows, columns));
    return check_tails(doubts, titles, path, rows, columns);
}
