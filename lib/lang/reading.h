/* What the files of this folder share while they read the user's text. */
#ifndef STENCIL_CODE_READING_H
#define STENCIL_CODE_READING_H

#include <string.h>

#include "lang/code.h"

/* Every name that the user declares gets this in front, so it hides a provided one and meets none of the driver's. */
#define STENCIL_USER_PREFIX "stencil_user_"

typedef enum { STENCIL_WORD, STENCIL_INTEGER, STENCIL_FRACTION, STENCIL_MARK, STENCIL_END } stencil_token_kind;

typedef enum {
    STENCIL_FIELD_NAME,
    STENCIL_NEXT_NAME,
    STENCIL_PREVIOUS_NAME,
    STENCIL_PARAMETER_NAME,
    STENCIL_MACRO_NAME,
    STENCIL_FUNCTION_NAME,
    STENCIL_OTHER_NAME /* A type, table or constant of the preamble. */
} stencil_symbol_kind;

typedef struct stencil_token stencil_token;

typedef struct {
    char name[STENCIL_LONGEST_NAME + sizeof "_prev"];
    stencil_symbol_kind kind;
    int field;
    const stencil_token *body, *end; /* Of a function or a macro. */
} stencil_symbol;

struct stencil_token {
    const char *text;
    int length, part, line;
    int spaces; /* Before it. */
    stencil_token_kind kind;
    const stencil_token *directive; /* The # that it follows or is, if it is on such a line. */
    const stencil_token *partner;   /* Of an opening bracket. */
    const stencil_symbol *symbol;
    const char *qualifier; /* To go before a declaration of the preamble. */
    bool dropped;
};

enum { STENCIL_MAX_SYMBOLS = 1024 };

typedef struct {
    const stencil_writing *writing;
    stencil_code *code;
    stencil_token *tokens[STENCIL_MAX_STAGES + 1]; /* Of each part. Each list ends with STENCIL_END. */
    stencil_symbol symbols[STENCIL_MAX_SYMBOLS];
    int symbol_count;
    bool has_macros;
    stencil_usage in_macros; /* It counts for every part after the macro. */
} stencil_reading;

static inline bool stencil_token_is(const stencil_token *token, const char *text) {
    return strncmp(token->text, text, (size_t)token->length) == 0 && text[token->length] == 0;
}

/* `words` are separated by spaces. */
bool stencil_token_among(const stencil_token *token, const char *words);

/* Whether a word is followed by arguments. */
static inline bool stencil_token_is_call(const stencil_token *token) {
    return token->kind == STENCIL_WORD && stencil_token_is(token + 1, "(") && token[1].directive == token->directive;
}

/* tokens.c: splits a part, and refuses one whose brackets, comments or conditions do not close. */
stencil_status stencil_reading_split(stencil_reading *reading, int part);

/* symbols.c: finds every name that the user declares, and links each word to it. */
stencil_status stencil_reading_declare(stencil_reading *reading);

/* usage.c: finds what a part does, and refuses what it may not. The preamble comes first. */
stencil_status stencil_reading_check(stencil_reading *reading, int part);

/* marks.c */
/* Refuses valid C that does not mean what it does in mathematics. */
stencil_status stencil_reading_check_trap(const stencil_reading *reading, const stencil_token *mark);
/* Refuses a number that is too small to keep its digits, since solvers take those for zero. */
stencil_status stencil_reading_check_fraction(const stencil_reading *reading, const stencil_token *number);
/* Whether the mark may keep the compiler from holding a variable in a register. It errs towards yes. */
bool stencil_reading_takes_address(const stencil_reading *reading, const stencil_token *mark);

/* translate.c */
void stencil_reading_translate(const stencil_reading *reading, int part);
void stencil_reading_make_head(const stencil_reading *reading);

/* words.c */
/* Why a name cannot be the user's, or NULL. */
const char *stencil_word_objection(const stencil_token *word);
/* What a word that the user has not declared becomes. It is empty if the word stays. */
stencil_phrase stencil_word_translation(const stencil_token *word, bool float64);
/* Whether it calls a function that needs more of kernels/maths/ than driver.cl. */
bool stencil_word_needs_maths(const stencil_token *word);

/* report.c: refuses the code, and quotes the token's line. */
stencil_status stencil_reading_refuse(const stencil_reading *reading, const stencil_token *token, const char *format,
                                      ...) __attribute__((format(printf, 3, 4)));

#endif
