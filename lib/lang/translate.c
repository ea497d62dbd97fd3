/* Writes the user's tokens out as kernel text. Each stays on its own line, so the compiler's line numbers are theirs.
 */
#include "lang/reading.h"

/* The translation is hard to read, so the original goes before it. Nothing in it can end or prolong the comment. */
static void quote(const char *text, stencil_text *out) {
    for (size_t length = 0; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        stencil_text_add(out, "// %.*s\n", (int)length, text);
        for (size_t i = 0; i < length && !out->failed; i++) {
            char *c = out->data + out->length - 1 - length + i;
            if (*c == '\t' || *c == '\r' || *c == '\\' || (*c == '?' && c[1] == '?'))
                *c = ' ';
            else if (*c < ' ' || *c > '~')
                *c = '_';
        }
    }
}

static void add_token(const stencil_reading *reading, const stencil_token *token, stencil_text *out) {
    bool float64 = reading->writing->float64;
    bool word = token->kind == STENCIL_WORD;
    stencil_phrase other = word && !token->symbol ? stencil_word_translation(token, float64) : (stencil_phrase){""};
    if (strcmp(other.text, "stencil_provided_laplace") == 0 && token > reading->tokens[token->part] &&
        stencil_token_is(token - 1, "*") && token[-1].directive == token->directive)
        other = (stencil_phrase){"stencil_factor_laplace"};
    /* A number without a suffix is a double in C, which is slow in float32 code, and which some devices lack. */
    bool narrowed = token->kind == STENCIL_FRACTION && !float64 && !strchr("fFlL", token->text[token->length - 1]);
    bool ends_expression = stencil_token_is(token, ";") && token->part < reading->code->part_count &&
                           reading->writing->kinds[token->part] != STENCIL_STATEMENTS;
    /* In OpenCL C, long long has 128 bits. */
    bool doubled = stencil_token_is(token, "long") && stencil_token_is(token + 1, "long");
    int length = token->length;
    const char *suffix = narrowed ? "f" : "";
    if (token->kind == STENCIL_INTEGER && strcspn(token->text, "lL") < (size_t)length) {
        suffix = strcspn(token->text, "uU") < (size_t)length ? "UL" : "L";
        length = (int)strcspn(token->text, "uUlL");
    }
    stencil_text_add(out, "%*s%s", token->spaces, "", token->qualifier ? token->qualifier : "");
    if (other.text[0])
        stencil_text_add(out, "%s", other.text);
    else if (!token->dropped && !doubled && !ends_expression && !stencil_token_among(token, "static register"))
        stencil_text_add(out, "%s%.*s%s", token->symbol ? STENCIL_USER_PREFIX : "", length, token->text, suffix);
}

static void add_tokens(const stencil_reading *reading, int part, stencil_text *out) {
    int line = 1;
    stencil_text_add(out, "#line 1 \"stencil_part_%d\"\n", part);
    for (const stencil_token *token = reading->tokens[part]; token->kind != STENCIL_END; token++) {
        for (; line < token->line; line++)
            stencil_text_add(out, "%s\n", token->directive && token->directive != token ? " \\" : "");
        add_token(reading, token, out);
    }
    /* What the compiler finds in the text that closes a part is a fault of its last line. */
    stencil_text_add(out, "\n#line %d\n", line);
}

static bool is_declared(const stencil_reading *reading, const char *name) {
    for (int s = 0; s < reading->symbol_count; s++)
        if (strcmp(reading->symbols[s].name, name) == 0)
            return true;
    return false;
}

/* Provided values are variables around the user's block, so that the user's own can hide them. */
static void add_variables(const stencil_reading *reading, int part, stencil_text *out) {
    const stencil_code *code = reading->code;
    const stencil_usage *usage = &code->parts[part].usage;
    stencil_part_kind kind = reading->writing->kinds[part];
    for (int p = 0; p < code->parameter_count; p++)
        stencil_text_add(out, "const real " STENCIL_USER_PREFIX "%s = STENCIL_NUMBER(%d);\n", code->parameters[p],
                         STENCIL_NUMBER_PARAMETERS + p);
    for (int f = 0; f < code->field_count && kind != STENCIL_COMBINATION; f++)
        if (usage->bare >> f & 1)
            stencil_text_add(out, "const real " STENCIL_USER_PREFIX "%s = %s(0, 0, 0);\n", code->fields[f].name,
                             code->fields[f].accessor);
    if (kind == STENCIL_STATEMENTS)
        stencil_text_add(out, "const real dt = STENCIL_NUMBER(0)%s;\n", usage->time ? ", t = stencil_time" : "");
    stencil_text_add(out, "{%s\n", kind == STENCIL_STATEMENTS ? " STENCIL_FUSING" : "");
    if (kind == STENCIL_COMBINATION)
        stencil_text_add(out, "const __typeof__(stencil_x) %sx = stencil_x, %sy = stencil_y;\n",
                         is_declared(reading, "x") ? STENCIL_USER_PREFIX : "",
                         is_declared(reading, "y") ? STENCIL_USER_PREFIX : "");
}

void stencil_reading_translate(const stencil_reading *reading, int part) {
    stencil_part *made = &reading->code->parts[part];
    stencil_text *out = &made->translated;
    quote(made->original.data, out);
    stencil_text_add(out, "STENCIL_STRICT\n");
    if (part == reading->code->part_count) {
        add_tokens(reading, part, out);
    } else {
        bool statements = reading->writing->kinds[part] == STENCIL_STATEMENTS;
        add_variables(reading, part, out);
        if (!statements)
            stencil_text_add(out, "#line 1 \"stencil_part_%d\"\nreturn (\n", part);
        add_tokens(reading, part, out);
        stencil_text_add(out, "%s}\n", statements ? "" : ");");
    }
    stencil_text_add(out, "STENCIL_LENIENT\n");
    made->file = (stencil_file){"code", out->data};
}

void stencil_reading_make_head(const stencil_reading *reading) {
    static const char *const offsets[] = {"k", "i, k", "i, j, k"};
    static const char *const inner[] = {"0, 0, k", "i, 0, k", "i, j, k"};
    stencil_code *code = reading->code;
    /* It comes first, so that a helper's arguments may have the fields' names. */
    stencil_text_add(&code->head, "%s", code->parts[code->part_count].translated.data);
    for (int f = 0; f < code->field_count; f++) {
        const stencil_code_field *field = &code->fields[f];
        stencil_text_add(&code->head, "#define " STENCIL_USER_PREFIX "%s(%s) STENCIL_CHECKED_READ(%s, %s)\n",
                         field->name, offsets[code->ndim - 1], field->accessor, inner[code->ndim - 1]);
        if (code->usage.written >> f & 1)
            stencil_text_add(&code->head, "#define " STENCIL_USER_PREFIX "%s_next %s_next\n", field->name,
                             field->accessor);
        if (code->usage.recalled >> f & 1)
            stencil_text_add(&code->head, "#define " STENCIL_USER_PREFIX "%s ((real)%s%s)\n", field->previous,
                             code->kept >> f & 1 ? field->past : field->accessor,
                             code->kept >> f & 1 ? "(0, 0, 0)" : "_prev");
    }
}
