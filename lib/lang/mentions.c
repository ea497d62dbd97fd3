#include "lang/mentions.h"

#include "base/hash.h"
#include "lang/reader.h"

bool stencil_code_mentions(const char *text, const char *name) {
    bool starts_line = false;
    stencil_token_kind kind = STENCIL_WORD;
    for (size_t length = 0; text && kind != STENCIL_END; text += length) {
        text = stencil_skip_spaces(text, &starts_line);
        if (strncmp(text, "/*", 2) == 0)
            return false;
        length = stencil_token_measure(text, &kind);
        if (length == strlen(name) && strncmp(text, name, length) == 0)
            return true;
    }
    return false;
}

/* Spaces and comments do not count. The format has only some operators as one token, and the rest in pieces. */
uint64_t stencil_code_digest(const stencil_code *code, const stencil_source *const *sources) {
    uint64_t hash = STENCIL_HASH_START;
    for (int part = 0; part <= code->part_count; part++) {
        for (const stencil_token *token = sources[part]->tokens; token->kind != STENCIL_END; token = token->next)
            for (const char *c = token->word->text; *c; c++) {
                hash = stencil_hash_word(hash, (unsigned char)*c);
                if (!c[1] ||
                    (token->kind == STENCIL_MARK && !stencil_is_among(c, "## == != <= >= += -= *= /= -> ++ -- && ||")))
                    hash = stencil_hash_word(hash, ' ');
            }
        hash = stencil_hash_word(hash, 0);
    }
    return hash;
}

typedef struct {
    bool named, next, previous;
} mention;

/* A macro that pastes a suffix to a name could be given any field, which `any` stands for. */
static void note(const stencil_code *code, const stencil_token *token, mention *fields, mention *any) {
    any->next |= stencil_token_is(token, "##") && stencil_token_is(token->next, "_next");
    any->previous |= stencil_token_is(token, "##") && stencil_token_is(token->next, "_prev");
    for (int f = 0; f < code->field_count && token->word->role; f++) {
        size_t length = strlen(code->fields[f].name);
        const char *suffix =
            strncmp(token->word->text, code->fields[f].name, length) ? "?" : token->word->text + length;
        fields[f].next |= strcmp(suffix, "_next") == 0;
        fields[f].previous |= strcmp(suffix, "_prev") == 0;
        fields[f].named |= !*suffix;
    }
}

/* What a macro mentions counts for every stage from its own on. */
void stencil_code_note_mentions(stencil_code *code, const stencil_source *const *sources) {
    mention in_macros[STENCIL_MAX_FIELDS] = {0};
    mention any = {0};
    for (int turn = 0; turn <= code->part_count; turn++) {
        mention own[STENCIL_MAX_FIELDS] = {0};
        const stencil_token *token = sources[turn ? turn - 1 : code->part_count]->tokens;
        for (; token->kind != STENCIL_END; token = token->next)
            note(code, token, token->directive ? in_macros : own, &any);
        for (int f = 0; f < code->field_count && turn; f++) {
            stencil_code_field *field = &code->fields[f];
            bool next = own[f].next || in_macros[f].next;
            bool previous = own[f].previous || in_macros[f].previous;
            bool named = next || previous || own[f].named || in_macros[f].named;
            *(turn == code->part_count ? &field->written_last : &field->written_earlier) |= next || (named && any.next);
            field->use.recalled |= previous || (named && any.previous);
        }
    }
}
