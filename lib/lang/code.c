#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/integers.h"
#include "kernel_files.h"
#include "lang/reading.h"

enum { LONGEST_TEXT = 1 << 20 };

static stencil_status copy_name(const char *name, const char *noun, char copy[STENCIL_LONGEST_NAME + 1]) {
    const stencil_token word = {.text = name, .length = (int)strnlen(name, LONGEST_TEXT)};
    const char *objection = stencil_word_objection(&word);
    bool valid = *name && !strchr("0123456789", *name) &&
                 !name[strspn(name, "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")];
    if (!valid || objection)
        return stencil_fail(STENCIL_INVALID, "the %s name \"%.80s\" %s", noun, name,
                            valid ? objection
                                  : "is no identifier: use ASCII letters, digits and _, and start with no digit");
    memcpy(copy, name, (size_t)word.length);
    return STENCIL_OK;
}

static stencil_status copy_names(const stencil_writing *writing, stencil_code *code) {
    for (int f = 0; f < writing->field_count; f++) {
        stencil_code_field *field = &code->fields[f];
        STENCIL_TRY(copy_name(writing->fields[f], "field", field->name));
        snprintf(field->previous, sizeof field->previous, "%s_prev", writing->fields[f]);
        snprintf(field->accessor, sizeof field->accessor, "stencil_field_%d", (unsigned char)f);
        snprintf(field->past, sizeof field->past, "stencil_past_%d", (unsigned char)f);
    }
    for (int p = 0; p < writing->parameter_count; p++)
        STENCIL_TRY(copy_name(writing->parameters[p], "parameter", code->parameters[p]));
    return STENCIL_OK;
}

static stencil_phrase title_of(const stencil_writing *writing, int part) {
    static const char *const titles[] = {"the code", "the expression", "combine"};
    if (part == writing->part_count)
        return (stencil_phrase){"the preamble"};
    if (writing->kinds[part] == STENCIL_STATEMENTS && writing->part_count > 1)
        return stencil_phrase_format("stage %d", part);
    return stencil_phrase_format("%s", titles[writing->kinds[part]]);
}

static stencil_status copy_part(const stencil_writing *writing, int number, stencil_part *part) {
    const char *text = number < writing->part_count ? writing->parts[number] : writing->preamble;
    part->title = title_of(writing, number);
    text = text ? text : "";
    if (strnlen(text, LONGEST_TEXT + 1) > LONGEST_TEXT)
        return stencil_fail(STENCIL_INVALID, "%s is longer than %d bytes: put large tables in fields", part->title.text,
                            LONGEST_TEXT);
    /* An editor may have put a byte order mark first. */
    stencil_text_add(&part->original, "%s", text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0));
    return stencil_text_check(&part->original);
}

static void settle(const stencil_writing *writing, stencil_code *code) {
    uint32_t early = 0;
    for (int part = 0; part < code->part_count - 1; part++)
        early |= code->parts[part].usage.written;
    code->kept = code->usage.recalled & (early | ~code->usage.written);
    for (int p = 0; p < code->parameter_count; p++)
        code->inputs[code->input_count++] = code->parameters[p];
    for (int f = 0; f < code->field_count; f++)
        if (code->usage.recalled >> f & 1)
            code->inputs[code->input_count++] = code->fields[f].previous;
    code->radius = writing->radius < 0 ? (int)stencil_max(code->usage.reach, 1) : writing->radius;
}

/* Spaces and comments do not count. */
static uint64_t digest_of(const stencil_reading *reading) {
    uint64_t hash = STENCIL_HASH_START;
    for (int part = 0; part <= reading->code->part_count; part++) {
        for (const stencil_token *token = reading->tokens[part]; token->kind != STENCIL_END; token++)
            for (int i = 0; i <= token->length; i++)
                hash = stencil_hash_word(hash, i < token->length ? (unsigned char)token->text[i] : ' ');
        hash = stencil_hash_word(hash, 0);
    }
    return hash;
}

static stencil_status read_all(stencil_reading *reading) {
    stencil_code *code = reading->code;
    STENCIL_TRY(copy_names(reading->writing, code));
    for (int part = 0; part <= code->part_count; part++) {
        STENCIL_TRY(copy_part(reading->writing, part, &code->parts[part]));
        STENCIL_TRY(stencil_reading_split(reading, part));
    }
    code->digest = digest_of(reading);
    STENCIL_TRY(stencil_reading_declare(reading));
    for (int turn = 0; turn <= code->part_count; turn++) {
        int part = turn ? turn - 1 : code->part_count;
        STENCIL_TRY(stencil_reading_check(reading, part));
        stencil_reading_translate(reading, part);
        STENCIL_TRY(stencil_text_check(&code->parts[part].translated));
    }
    settle(reading->writing, code);
    stencil_reading_make_head(reading);
    return stencil_text_check(&code->head);
}

stencil_status stencil_code_create(const stencil_writing *writing, stencil_code **code) {
    stencil_code *created = stencil_host_allocate(1, sizeof *created, "the code");
    stencil_reading *reading = stencil_host_allocate(1, sizeof *reading, "the code");
    stencil_status status = STENCIL_NO_MEMORY;
    if (created && reading) {
        created->ndim = writing->ndim;
        created->field_count = writing->field_count;
        created->parameter_count = writing->parameter_count;
        created->part_count = writing->part_count;
        reading->writing = writing;
        reading->code = created;
        status = read_all(reading);
    }
    for (int part = 0; reading && part <= writing->part_count; part++)
        free(reading->tokens[part]);
    free(reading);
    if (status == STENCIL_OK)
        *code = created;
    else
        stencil_code_release(created);
    return status;
}

stencil_code *stencil_code_retain(stencil_code *code) {
    if (code)
        stencil_references_add(&code->references);
    return code;
}

void stencil_code_release(stencil_code *code) {
    if (!code || !stencil_references_drop(&code->references))
        return;
    for (int part = 0; part <= code->part_count; part++) {
        free(code->parts[part].original.data);
        free(code->parts[part].translated.data);
    }
    free(code->head.data);
    free(code);
}

const char *stencil_code_accessor(const stencil_code *code, const char *name) {
    const stencil_code_field *field = code->fields;
    while (strcmp(field->name, name) != 0)
        field++;
    return field->accessor;
}

void stencil_code_include_head(const stencil_code *code, stencil_text *source) {
    const stencil_file *const maths[] = {&stencil_file_driver, &stencil_file_exponential, &stencil_file_circular,
                                         &stencil_file_derived};
    for (size_t i = 0; i < (code->usage.maths ? sizeof maths / sizeof(stencil_file *) : 1); i++)
        stencil_source_include(source, maths[i]);
    stencil_text_add(source, "#define STENCIL_USER_RADIUS %d\n#define STENCIL_USER_ADDRESSES %d\n", code->radius,
                     code->usage.addresses);
    stencil_source_include(source, &stencil_file_provided);
    stencil_text_add(source, "%s", code->head.data);
}
