#include "table/cell.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/printing.h"

#include "base/integers.h"

enum { LONGEST_QUOTE = 60, LONGEST_NUMBER = 512 };

const char *stencil_skip(const char *text, const char *end, const char *set) {
    while (text < end && strchr(set, *text))
        text++;
    return text;
}

const char *stencil_skip_back(const char *text, const char *end, const char *set) {
    while (end > text && strchr(set, end[-1]))
        end--;
    return end;
}

bool stencil_entry_is(const char *text, const char *end, const char *word) {
    return (size_t)(end - text) == strlen(word) && strncasecmp(text, word, strlen(word)) == 0;
}

static bool is_among(const char *text, const char *end, const char *const *words) {
    while (*words && !stencil_entry_is(text, end, *words))
        words++;
    return *words;
}

bool stencil_entry_is_error(const char *text, const char *end) {
    /* The errors that do not end in ! or ?, such as #N/A and Access's #Error in other languages. */
    static const char *const missing[] = {
        "#N/A",          "#NA",    "#NV",       "#N/V",     "#N/D",    "#N/B",    "#I/T",        "#Н/Д",
        "#SAKNAS",       "#YOK",   "#HIÁNYZIK", "#PUUTTUU", "#Δ/Υ",    "#DIV/0",  "#NEDOSTUPNÝ", "#NENÍ_K_DISPOZICI",
        "#GETTING_DATA", "#Error", "#Deleted",  "#Fehler",  "#Erreur", "#Errore", "#Erro",       "#Fout",
        "#Feil",         "#Fejl",  "#Fel",      "#Virhe",   "#Ошибка", NULL};
    if (end - text < 3 || *text != '#')
        return false;
    bool capital_word = !(text[1] >= 'a' && text[1] <= 'z') && !memchr(text, ' ', (size_t)(end - text));
    return is_among(text, end, missing) || stencil_skip(text, end, "#") == end ||
           (capital_word && strchr("!?", end[-1]));
}

bool stencil_entry_is_grouped(const char *text, const char *end, char mark) {
    const char *first = stencil_skip(text, end, "+-"), *at = stencil_skip(first, end, STENCIL_DIGITS);
    if (at == first || at > first + 3 || *first == '0' || at == end || *at != mark)
        return false;
    while (at < end && *at == mark && stencil_skip(at + 1, end, STENCIL_DIGITS) == at + 4)
        at += 4;
    return at == end || (*at != mark && strchr(".,", *at) && stencil_skip(at + 1, end, STENCIL_DIGITS) == end);
}

/* Three dashes and more underline a title. Fortran fills a number that does not fit with stars. */
static bool is_absent(const char *text, const char *end) {
    static const char *const marks[] = {"-",    "--",      "–",   "—",    "−",    ".",    "..",
                                        "...",  "_",       "NA",  "N/A",  "n.a.", "<NA>", "k.A.",
                                        "null", "missing", "nil", "none", "NaT",  "\\N",  NULL};
    return is_among(text, end, marks) || stencil_entry_is_error(text, end) ||
           (text < end && stencil_skip(text, end, "*?") == end) || (end - text > 4 && strncmp(text, "Err:", 4) == 0);
}

/* Some text that is no number is still a row's, and no title's. */
static bool starts_as_number(const char *text, const char *end) {
    static const char minus[] = "\xE2\x88\x92";
    const char *digits = stencil_skip(text + (strncmp(text, minus, 3) == 0 ? 3 : 0), end, "+-.<>~$'");
    return digits < end && strchr(STENCIL_DIGITS, *digits);
}

stencil_entry stencil_entry_read(const char *text, const char *end, bool decimal_commas) {
    stencil_entry entry = {.text = text, .end = end, .length = (int)stencil_min(end - text, LONGEST_QUOTE)};
    size_t length = (size_t)(end - text);
    const char *comma = decimal_commas && length < LONGEST_NUMBER ? memchr(text, ',', length) : NULL;
    char pointed[LONGEST_NUMBER], *parsed = NULL;
    entry.decimal = (char)(comma ? ',' : memchr(text, '.', length) ? '.' : 0);
    if (comma) {
        memcpy(pointed, text, length);
        pointed[comma - text] = '.';
        pointed[length] = 0;
    }
    const char *number = comma ? pointed : text;
    entry.value = length ? stencil_number_read(number, &parsed) : 0;
    entry.is_number = parsed == number + length;
    entry.starts_as_number = entry.is_number || starts_as_number(text, end);
    entry.is_absent = !entry.is_number && is_absent(text, end);
    return entry;
}
