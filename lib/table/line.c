#include "table/line.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/integers.h"

enum { LONGEST_QUOTE = 60 };

static bool is_among(char c, const char *set) { return c && strchr(set, c); }

static const char *skip(const char *text, const char *end, const char *set) {
    while (text < end && is_among(*text, set))
        text++;
    return text;
}

static const char *skip_back(const char *text, const char *end, const char *set) {
    while (end > text && is_among(end[-1], set))
        end--;
    return end;
}

/* Whether `mark` alone parts the cells. In "1,5 2,5" a comma does not, since spaces do. */
static bool separates(char mark, const char *text, const char *end) {
    const char *blanks = mark == '\t' ? " " : " \t";
    for (const char *c = skip(text, end, blanks); c < end; c++) {
        const char *after = skip(c, end, blanks);
        if (after > c && c[-1] != mark && *after != mark)
            return false;
        c = after;
    }
    return text < end && memchr(text, mark, (size_t)(end - text));
}

static char find_separator(const char *text, const char *end) {
    if (text < end && memchr(text, ';', (size_t)(end - text)))
        return ';';
    if (separates(',', text, end))
        return ',';
    return separates('\t', text, end) ? '\t' : ' ';
}

/* Some text that is no number is still a row's, and no title's. */
static bool starts_as_number(const char *text, const char *end) {
    static const char minus[] = "\xE2\x88\x92";
    static const char *const absent[] = {"NA", "N/A", "#N/A"};
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
        if ((size_t)(end - text) == strlen(absent[i]) && strncasecmp(text, absent[i], strlen(absent[i])) == 0)
            return true;
    const char *digits = skip(text + (strncmp(text, minus, 3) == 0 ? 3 : 0), end, "+-.");
    return digits < end && is_among(*digits, "0123456789");
}

/* Such as #N/A and #DIV/0!, which stand where a number would. */
static bool is_spreadsheet_error(const char *mark, const char *end) {
    const char *after = skip(mark + 1, end, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return strncmp(mark, "#N/A", 4) == 0 || (after > mark + 1 && is_among(*after, "!?"));
}

static bool starts_comment(const char *text, const char *mark, const char *end) {
    return !is_spreadsheet_error(mark, end) && (skip(text, end, " \t\"") == mark || is_among(mark[-1], " \t") ||
                                                mark + 1 == end || is_among(mark[1], " \t"));
}

stencil_line stencil_line_open(const char *text, const char *end) {
    const char *mark = memchr(text, '#', (size_t)(end - text));
    end = skip_back(text, mark && starts_comment(text, mark, end) ? mark : end, " \t,;\"");
    char separator = find_separator(text, end);
    text = skip(text, end, separator == '\t' ? " " : " \t");
    return (stencil_line){text < end ? text : NULL, end, separator};
}

bool stencil_line_next(stencil_line *line, locale_t plain, stencil_entry *entry) {
    if (!line->next)
        return false;
    const char *stop = line->next;
    for (bool quoted = false; stop < line->end; stop++) {
        quoted ^= *stop == '"';
        if (!quoted && (*stop == line->separator || (line->separator == ' ' && *stop == '\t')))
            break;
    }
    const char *text = skip(line->next, stop, " \t\"");
    const char *end = skip_back(text, stop, " \t\"");
    char *parsed = NULL;
    *entry = (stencil_entry){.text = text, .length = (int)stencil_min(end - text, LONGEST_QUOTE)};
    entry->value = text < end ? strtod_l(text, &parsed, plain) : 0;
    entry->is_number = parsed == end;
    entry->starts_as_number = entry->is_number || starts_as_number(text, end);
    line->next = stop < line->end ? skip(stop + 1, line->end, line->separator == '\t' ? " " : " \t") : NULL;
    return true;
}
