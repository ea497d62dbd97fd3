/* Messages about the user's code. They quote its own line, and nothing of the text around it. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/integers.h"
#include "lang/reading.h"

enum { MOST_ERRORS = 5, LONGEST_QUOTE = 240 };

static void add_error(const stencil_part *part, long line, const char *message, stencil_text *out) {
    const char *text = part->original.data;
    for (long n = 1; n < line && strchr(text, '\n'); n++)
        text = strchr(text, '\n') + 1;
    text += strspn(text, " \t");
    size_t length = strcspn(text, "\r\n");
    stencil_text_add(out, "%sline %ld of %s: %s\n    %.*s%s", out->length ? "\n" : "", line, part->title.text, message,
                     (int)stencil_min((int64_t)length, LONGEST_QUOTE), text, length > LONGEST_QUOTE ? "..." : "");
}

static stencil_status refuse_with(stencil_text *errors) {
    stencil_status status = stencil_text_check(errors);
    if (status == STENCIL_OK)
        status = stencil_fail(STENCIL_INVALID, "%s", errors->data);
    free(errors->data);
    return status;
}

stencil_status stencil_reading_refuse(const stencil_reading *reading, const stencil_token *token, const char *format,
                                      ...) {
    char message[400];
    stencil_text errors = {0};
    va_list arguments;
    va_start(arguments, format);
    stencil_format_list(message, sizeof message, format, arguments);
    va_end(arguments);
    add_error(&reading->code->parts[token->part], token->line, message, &errors);
    return refuse_with(&errors);
}

/* Takes out what the translation and the driver have added to the user's names. */
static void restore_names(char *message) {
    static const char *const added[] = {STENCIL_USER_PREFIX, "stencil_provided_", "stencil_factor_", "stencil_", "_cl_",
                                        "__private ",        "__private"};
    char *suggestion = strstr(message, "; did you mean");
    if (suggestion && !strstr(suggestion, STENCIL_USER_PREFIX))
        *suggestion = 0;
    for (size_t i = 0; i < sizeof added / sizeof *added; i++)
        for (char *at = NULL; (at = strstr(message, added[i]));)
            memmove(at, at + strlen(added[i]), strlen(at + strlen(added[i])) + 1);
}

/* The compiler can only say that an array has a bad size, when a check of kernels/user/provided.cl fails. */
static void reword(const stencil_code *code, char *message, size_t bytes) {
    if (strstr(message, "stencil_within_radius"))
        snprintf(message, bytes, "an offset is beyond the radius of %d", code->radius);
    else if (strstr(message, "stencil_grid_axis"))
        snprintf(message, bytes, "the grid has no such axis: they are numbered from 0 to %d", code->ndim - 1);
    else if (strstr(message, "variable length array") || strstr(message, "must have a constant size"))
        snprintf(message, bytes, "offsets, axes and the sizes of arrays must be constants, so write such a loop out");
    else if (strstr(message, "assignment to cast"))
        snprintf(message, bytes, "a field's present and past are only read: its new value goes to its name with _next");
    else if (strstr(message, "changes address space"))
        snprintf(message, bytes, "a pointer cannot point to a table of the preamble: use the table by its own name");
    else if (strstr(message, "arguments provided to function-like macro"))
        snprintf(message, bytes, "a macro has the wrong number of arguments, or a field not %d offsets", code->ndim);
    else
        restore_names(message);
}

static const char *hint_for(const stencil_code *code, long part, const char *message) {
    if (strstr(message, "subscripted value"))
        return ". A field takes its offsets in round brackets";
    if (strstr(message, "invalid operands"))
        return ". Offsets, ^, % and & are for whole numbers, and reals have pow, fmod and &&";
    if (strstr(message, "const-qualified"))
        return ". Parameters are only read, and a field's new value goes to its name with _next";
    if (strstr(message, "overloaded function") || strstr(message, "address of function"))
        return ". A function needs its arguments, as in fmax(x, y)";
    if (!strstr(message, "undeclared identifier"))
        return "";
    if (strstr(message, "'pi'") || strstr(message, "'PI'"))
        return ". C calls it M_PI";
    if (part == code->part_count)
        return ". A helper function sees no field or parameter unless it is passed";
    return part > 0 && code->usage.written ? ". A variable ends with its stage, and only fields pass to the next" : "";
}

/* Reads "stencil_part_1:3:5: error: message" or "error: stencil_part_1:3:5 <...>: message". */
static bool add_logged_error(const stencil_code *code, const char *logged, stencil_text *errors) {
    const char *place = strstr(logged, "stencil_part_");
    const char *error = strstr(logged, "error: ");
    char *rest = NULL;
    if (!place || !error)
        return false;
    long part = strtol(place + strlen("stencil_part_"), &rest, 10);
    long line = *rest ? strtol(rest + 1, &rest, 10) : 0;
    const char *words = error > place ? error + strlen("error") : strstr(rest, ": ");
    if (part < 0 || part > code->part_count || line < 1 || !words)
        return false;
    char message[600];
    /* A line's later errors follow from its first, and may be about the text that it became. */
    if (errors->data &&
        strstr(errors->data, stencil_phrase_format("line %ld of %s:", line, code->parts[part].title.text).text))
        return false;
    snprintf(message, sizeof message / 2, "%s", words + 2);
    reword(code, message, sizeof message);
    size_t length = strlen(message);
    snprintf(message + length, sizeof message - length, "%s", hint_for(code, part, message));
    add_error(&code->parts[part], line, message, errors);
    return true;
}

/* A function that is called and never defined is found by the linker, which knows no lines. The two
 * wordings are PoCL's and Intel's. */
static void add_missing_function(const stencil_code *code, const char *log, stencil_text *errors) {
    const char *pocl = strstr(log, "find symbol ");
    const char *intel = strstr(log, "not found: [ ");
    char name[STENCIL_LONGEST_NAME + sizeof STENCIL_USER_PREFIX];
    if (!(pocl && sscanf(pocl, "find symbol %75s", name) == 1) &&
        !(intel && sscanf(intel, "not found: [ %75[^], ]", name) == 1))
        return;
    restore_names(name);
    for (const stencil_part *part = code->parts; part <= code->parts + code->part_count && !errors->length; part++) {
        const char *text = part->original.data;
        for (long line = 1; *text && !errors->length; line++) {
            size_t length = strcspn(text, "\n");
            char *own = strndup(text, length);
            if (stencil_code_mentions(own, name))
                add_error(part, line, stencil_phrase_format("the function %s is not defined", name).text, errors);
            free(own);
            text += length + (text[length] == '\n');
        }
    }
}

stencil_status stencil_code_create_kernel(const stencil_code *code, stencil_context *context,
                                          const stencil_text *source, unsigned flags, const char *name,
                                          stencil_kernel **kernel) {
    stencil_status status =
        stencil_kernel_create(context, source, flags | (code ? STENCIL_OWN_WARNINGS : 0), name, kernel);
    char *log = code && status == STENCIL_DEVICE_FAILED ? strdup(stencil_last_error()) : NULL;
    stencil_text errors = {0};
    char *rest = log;
    for (int count = 0; rest && count < MOST_ERRORS;)
        count += add_logged_error(code, strsep(&rest, "\n"), &errors);
    if (log && !errors.length)
        add_missing_function(code, stencil_last_error(), &errors);
    free(log);
    return errors.length ? refuse_with(&errors) : status;
}
