#include "table/line.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"

enum { WIDEST_COLUMN = 24 };

/* Whether the line that starts at `text` opens with a #, and is more than a rule of them. */
static bool is_note(const char *text) {
    text += strspn(text, " \t");
    size_t marks = strspn(text, "#");
    text += marks + strspn(text + marks, " \t");
    return marks > 0 && (marks < 3 || !strchr("\r\n", *text));
}

static const char *next_line(const char *end) { return end + (*end != 0) + (end[0] == '\r' && end[1] == '\n'); }

bool stencil_cursor_next(stencil_cursor *at) {
    if (at->end && !*at->end)
        return false;
    at->after_note = at->end && is_note(at->text);
    at->text = at->end ? next_line(at->end) : at->text;
    at->end = at->text;
    while (*at->end && *at->end != '\r' && *at->end != '\n')
        at->end++;
    at->number++;
    return true;
}

stencil_status stencil_cursor_refuse(const stencil_cursor *at, stencil_entry entry, const char *advice) {
    if (entry.starts_as_number && memchr(entry.text, ',', (size_t)entry.length))
        advice = ": save it with a decimal point, and no commas in numbers. Decimal commas need semicolons or tabs "
                 "between the numbers";
    if (stencil_entry_is_grouped(entry.text, entry.end, ' '))
        advice = ": save it with no spaces between the thousands";
    if (entry.length == 0)
        return stencil_fail(STENCIL_INVALID, "%s, line %" PRId64 ": a cell is empty%s", at->path, at->number, advice);
    return stencil_fail(STENCIL_INVALID, "%s, line %" PRId64 ": \"%.*s\" is not a finite number such as 1234.5%s%s",
                        at->path, at->number, entry.length, entry.text, entry.is_absent ? ", but a missing value" : "",
                        advice);
}

static const char *find(const char *text, const char *end, const char *set) {
    while (text < end && !strchr(set, *text))
        text++;
    return text;
}

/* Whether `mark` alone parts the cells. In "1,5 2,5" a comma does not, since spaces do. */
static bool separates(char mark, const char *text, const char *end) {
    const char *blanks = mark == '\t' ? " " : " \t";
    if (!memchr(text, mark, (size_t)(end - text)))
        return false;
    for (const char *c = stencil_skip(text, end, blanks); c < end; c++) {
        const char *after = stencil_skip(c, end, blanks);
        if (after > c && c[-1] != mark && *after != mark)
            return false;
        c = after;
    }
    return true;
}

static bool has_spaced_thousands(const char *text, const char *end) {
    for (const char *stop = text; text < end; text = stop + 1) {
        stop = find(text, end, "\t");
        const char *first = stencil_skip(text, stop, " \"");
        if (stencil_entry_is_grouped(first, stencil_skip_back(first, stop, " \""), ' '))
            return true;
    }
    return false;
}

/* `whole` is the end before empty cells were cut off: "1,5;" has one number. */
static char find_separator(const char *text, const char *end, const char *whole) {
    if (memchr(text, ';', (size_t)(whole - text)))
        return ';';
    if (separates(',', text, end))
        return ',';
    const char *first = stencil_skip(text, end, " \t");
    bool tabs = separates('\t', text, end) || (find(first, end, "\t") < end && has_spaced_thousands(text, end));
    return tabs ? '\t' : ' ';
}

/* Whether what follows a # is the rest of a row: a spreadsheet's error, and then only numbers and missing values. A
 * word in capitals may be an error in some language, and so may a rule of #, but only where the row needs it. */
static bool goes_on_as_row(const stencil_cursor *at, const char *mark, bool opens_line) {
    static const char breaks[] = " \t,;\"";
    const char *stop = find(mark, at->end, breaks);
    bool error = stencil_entry_is_error(mark, stop), rule = stencil_skip(mark, stop, "#") == stop;
    if (error && !rule && find(mark, stop, "abcdefghijklmnopqrstuvwxyz") == stop)
        return true;
    bool capitals = stop > mark + 2 && find(mark, stop, "abcdefghijklmnopqrstuvwxyz." STENCIL_DIGITS) == stop;
    if (!error && !(capitals && opens_line))
        return false;
    /* Above the rows, a word and numbers that spaces alone part are a setting, as in "#NX 3". */
    bool setting = at->among_titles && find(mark, at->end, ",;\t") == at->end;
    int64_t cells = 1;
    for (const char *text = NULL; (text = stencil_skip(stop, at->end, breaks)) < at->end; cells++) {
        stencil_entry entry = stencil_entry_read(text, stop = find(text, at->end, breaks), false);
        if (!entry.starts_as_number && !entry.is_absent && *text != '#')
            return false;
        setting &= cells > 1 || entry.starts_as_number;
    }
    if (cells > 1)
        return error || (cells == at->columns && !setting) || find(mark, at->end, ";\t") < at->end;
    bool banner = rule && (at->after_note || is_note(next_line(at->end)));
    return error && at->end - mark <= WIDEST_COLUMN &&
           (!opens_line || (at->columns == 1 && !banner) || find(mark, at->end, ",;") < at->end);
}

static bool starts_comment(const stencil_cursor *at, const char *mark) {
    bool opens_line = stencil_skip(at->text, mark, " \t\"") == mark;
    return (opens_line || strchr(" \t", mark[-1]) || mark + 1 == at->end || strchr(" \t", mark[1])) &&
           !goes_on_as_row(at, mark, opens_line);
}

stencil_line stencil_line_open(const stencil_cursor *at) {
    const char *text = at->text, *mark = memchr(text, '#', (size_t)(at->end - text));
    const char *whole = mark && starts_comment(at, mark) ? mark : at->end;
    const char *end = stencil_skip_back(text, whole, " \t,;\"");
    /* Writers quote a single column's empty cell, to tell it from an empty row. */
    const char *first = stencil_skip(text, whole, " \t");
    if (at->columns == 1 && end == text && stencil_entry_is(first, stencil_skip_back(first, whole, " \t"), "\"\""))
        return (stencil_line){first, first + 2, ','};
    char separator = find_separator(text, end, whole);
    text = stencil_skip(text, end, separator == '\t' ? " " : " \t");
    return (stencil_line){text < end ? text : NULL, end, separator};
}

bool stencil_line_next(stencil_line *line, stencil_entry *entry) {
    if (!line->next)
        return false;
    const char *stop = line->next;
    for (bool quoted = false; stop < line->end; stop++) {
        quoted ^= *stop == '"';
        if (!quoted && (*stop == line->separator || (line->separator == ' ' && *stop == '\t')))
            break;
    }
    const char *text = stencil_skip(line->next, stop, " \t\"");
    *entry = stencil_entry_read(text, stencil_skip_back(text, stop, " \t\""),
                                line->separator == ';' || line->separator == '\t');
    line->next = stop < line->end ? stencil_skip(stop + 1, line->end, line->separator == '\t' ? " " : " \t") : NULL;
    return true;
}
