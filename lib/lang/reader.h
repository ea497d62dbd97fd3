/* What the files of this folder share while they read a unit. They never return a failure: a refusal jumps back to
 * stencil_unit_create, which frees all that they have made. */
#ifndef STENCIL_LANG_READER_H
#define STENCIL_LANG_READER_H

#include <setjmp.h>
#include <string.h>

#include "base/integers.h"
#include "base/view.h"
#include "lang/unit.h"

/* Limits that keep the passes' recursion and memory small. */
enum {
    STENCIL_DEEPEST_NESTING = 200, /* Of brackets, statements or macros. Clang takes 256. */
    STENCIL_DEEPEST_TREE = 5000,   /* A sum of all the cells within the largest radius has 4913 terms. */
    STENCIL_LARGEST_TYPE = 4 << 20,
    STENCIL_MOST_CELL_BYTES = 64 << 10,
    STENCIL_BUCKETS = 1 << 13
};

typedef struct stencil_macro stencil_macro;

/* A spelling, with what it means at the moment. */
typedef struct stencil_word {
    struct stencil_word *next;
    stencil_macro *macro;
    stencil_symbol *symbol, *tag;
    const char *role; /* Of a name that the caller has given: "a field". */
    char text[];
} stencil_word;

typedef enum {
    STENCIL_WORD,
    STENCIL_INTEGER,
    STENCIL_FRACTION,
    STENCIL_MARK,
    STENCIL_END,
    STENCIL_MACRO_END /* What the macro that is its word has expanded to ends here. */
} stencil_token_kind;

struct stencil_token {
    stencil_token *next;
    stencil_word *word;
    const stencil_source *source; /* With `at`: where it stands, or where the macro that made it does. */
    const char *at;
    stencil_token_kind kind;
    bool starts_line, spaced;
    bool directive;    /* Whether it is on a line that starts with #. */
    bool final;        /* Whether it must not be expanded. */
    bool amid_numbers; /* Whether it was written between two whole numbers. */
};

struct stencil_source {
    const char *title, *text;
    stencil_token *tokens; /* They end with STENCIL_END. */
};

typedef struct stencil_block stencil_block;
typedef struct stencil_condition stencil_condition;

struct stencil_unit {
    stencil_needs needs;
    jmp_buf refusal;
    stencil_status status;
    stencil_block *blocks;
    int64_t allocated;
    stencil_word *words[STENCIL_BUCKETS];

    /* Macros: */
    const stencil_token *unread; /* Of the source. */
    stencil_token *pending;      /* What comes before that. */
    stencil_condition *condition;
    stencil_macro *latest_macro;

    /* The parser: */
    const stencil_token *token, *last; /* The one that is next, or NULL until it is asked for, and the one before. */
    int nesting, scope, loops, switches, slots, record_count;
    stencil_symbol *latest_symbol;
    stencil_symbol *function; /* That is being read. A body counts as one. */
    stencil_body *body;       /* NULL outside one. */
    int body_count;
    stencil_nodes jumps; /* The function's labels and gotos. */
    stencil_type *last_record;
    stencil_symbol *last_definition;
    int64_t table_bytes;
    stencil_place place; /* Of the value that is being read. */

    /* The layers of the body that is being read: */
    stencil_operand *operands; /* With room for more. */
    stencil_nodes stretched;   /* Its differences of operands. */
    stencil_nodes preludes[3]; /* For each axis, the statements that step their memories. */
};

/* ---- arena.c ---- */

/* It is zeroed. */
void *stencil_unit_allocate(stencil_unit *unit, size_t bytes) __attribute__((returns_nonnull));
void stencil_unit_free(stencil_unit *unit);
void stencil_nodes_add(stencil_unit *unit, stencil_nodes *nodes, stencil_node *node);
stencil_word *stencil_word_of(stencil_unit *unit, const char *text, size_t length);

/* ---- report.c ---- */

/* Quotes the token's line, unless it is NULL. */
_Noreturn void stencil_refuse(stencil_unit *unit, const stencil_token *token, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* The call that starts at a token as it was written, or just its name. */
stencil_phrase stencil_quote_call(const stencil_token *name);
/* Enters one more level of nesting. Decrease `nesting` to leave it. */
void stencil_nest(stencil_unit *unit, const stencil_token *token);

/* ---- tokens.c ---- */

static inline bool stencil_token_is(const stencil_token *token, const char *text) {
    return token->word->text[0] == text[0] && strcmp(token->word->text, text) == 0;
}

/* `words` are separated by spaces. */
bool stencil_is_among(const char *text, const char *words);
static inline bool stencil_token_among(const stencil_token *token, const char *words) {
    return stencil_is_among(token->word->text, words);
}

/* The length and the kind of the token that starts a text. */
size_t stencil_token_measure(const char *text, stencil_token_kind *kind);
/* Where the next token starts. It stays on a comment that never ends. */
const char *stencil_skip_spaces(const char *text, bool *starts_line);
/* Why a name cannot be the user's, or NULL. */
const char *stencil_name_objection(const char *name);
/* Refuses a name that cannot be declared. */
void stencil_check_name(stencil_unit *unit, const stencil_token *name, bool global);

/* ---- macros.c and directives.c ---- */

struct stencil_macro {
    stencil_word *word;
    stencil_macro *hidden, *earlier; /* What had its name, and what was defined before it. */
    const stencil_token *parameters; /* The first of a list with commas, or NULL if it takes no brackets. */
    const stencil_token *body;
    int parameter_count;
    bool variadic, expanding;
};

static inline bool stencil_ends_line(const stencil_token *token) {
    return token->starts_line || token->kind == STENCIL_END;
}

stencil_token *stencil_token_copy(stencil_unit *unit, const stencil_token *token);
/* The next token after expansion. `fetch` gives more when the pending ones run out. */
stencil_token *stencil_expand_next(stencil_unit *unit, stencil_token *(*fetch)(stencil_unit *unit));
/* Expands a list that has no end token, and returns one. */
stencil_token *stencil_expand_all(stencil_unit *unit, stencil_token *tokens, const stencil_token *place);
/* A copy of the source's next token, after any directives before it have been obeyed. */
stencil_token *stencil_fetch_token(stencil_unit *unit);

/* ---- cursor.c: the parser's view of the tokens ---- */

void stencil_begin_reading(stencil_unit *unit, const stencil_source *source);
const stencil_token *stencil_peek(stencil_unit *unit);
const stencil_token *stencil_take(stencil_unit *unit);
/* Makes a copy of `token` the next one, which is expanded again. */
void stencil_put_back(stencil_unit *unit, const stencil_token *token);
bool stencil_accept(stencil_unit *unit, const char *text);
void stencil_expect(stencil_unit *unit, const char *text);
const stencil_token *stencil_expect_name(stencil_unit *unit);

/* ---- scopes.c ---- */

void stencil_enter_scope(stencil_unit *unit);
void stencil_leave_scope(stencil_unit *unit);
/* Hides whatever has the name in an outer scope, and refuses what has it in this one. */
stencil_symbol *stencil_declare(stencil_unit *unit, const stencil_token *name, stencil_symbol_kind kind,
                                const stencil_type *type);
/* A token for a name that the text does not declare. */
const stencil_token *stencil_given_name(stencil_unit *unit, const char *name);

/* ---- types.c ---- */

extern const stencil_type stencil_void, stencil_bool, stencil_char, stencil_uchar, stencil_short, stencil_ushort,
    stencil_int, stencil_uint, stencil_int64, stencil_uint64, stencil_float, stencil_double;

const stencil_type *stencil_type_of(const stencil_unit *unit, stencil_value_type type);
static inline const stencil_type *stencil_real(const stencil_unit *unit) {
    return stencil_type_of(unit, STENCIL_REAL_VALUE);
}
/* The type that has this name before any is declared, or NULL. */
const stencil_type *stencil_type_provided(stencil_unit *unit, const char *name);
const stencil_type *stencil_integer_type(int64_t size, bool is_unsigned);
/* For a vector, an array or a pointer. An array of length 0 is incomplete. */
stencil_type *stencil_type_derive(stencil_unit *unit, const stencil_token *place, stencil_type_kind kind,
                                  const stencil_type *element, int64_t length);
bool stencil_type_equal(const stencil_type *a, const stencil_type *b);
/* What C's usual conversions make of two numbers or vectors. */
const stencil_type *stencil_type_common(const stencil_type *a, const stencil_type *b);
/* "an array" */
const char *stencil_type_noun(const stencil_type *type);

static inline bool stencil_is_integer(const stencil_type *type) { return type->kind == STENCIL_INTEGER_TYPE; }
static inline bool stencil_is_number(const stencil_type *type) {
    return stencil_is_integer(type) || type->kind == STENCIL_FLOATING_TYPE;
}
static inline bool stencil_is_aggregate(const stencil_type *type) {
    return type->kind == STENCIL_ARRAY_TYPE || type->kind == STENCIL_RECORD_TYPE;
}

/* ---- numbers.c ---- */

/* A whole number as `type` would hold it. The largest unsigned ones are kept as negative. */
int64_t stencil_integer_convert(int64_t value, const stencil_type *type);
/* A binary operator on two numbers of `type`. A division by zero gives zero. */
int64_t stencil_integer_apply(stencil_operator op, int64_t a, int64_t b, const stencil_type *type);
/* The binary operator that a token is, or else STENCIL_BECOMES. */
stencil_operator stencil_operator_of(const stencil_token *token);
stencil_node *stencil_make_integer(stencil_unit *unit, const stencil_token *token, int64_t value,
                                   const stencil_type *type);
stencil_node *stencil_make_real(stencil_unit *unit, const stencil_token *token, double value);
stencil_node *stencil_read_number(stencil_unit *unit, const stencil_token *token);
/* The constant that has this name before any is declared, or NULL. */
stencil_node *stencil_constant_provided(stencil_unit *unit, const stencil_token *name);

static inline bool stencil_is_comparison(stencil_operator op) { return op >= STENCIL_LESS && op <= STENCIL_UNEQUAL; }

/* ---- nodes.c ---- */

stencil_node *stencil_node_make(stencil_unit *unit, stencil_node_kind kind, const stencil_token *token,
                                const stencil_type *type);
/* Returns `node`. The part may be NULL. */
stencil_node *stencil_node_add(stencil_unit *unit, stencil_node *node, stencil_node *part);
stencil_node *stencil_make_name(stencil_unit *unit, const stencil_token *token, stencil_symbol *symbol);
/* The variable that a node is, or is a part of, without going through a pointer. Otherwise NULL. */
stencil_symbol *stencil_node_root(const stencil_node *node);

/* ---- operators.c: these check their operands' types, and work out what is constant ---- */

stencil_node *stencil_make_unary(stencil_unit *unit, const stencil_token *token, stencil_operator op, stencil_node *a);
stencil_node *stencil_make_binary(stencil_unit *unit, const stencil_token *token, stencil_operator op, stencil_node *a,
                                  stencil_node *b);
stencil_node *stencil_make_assignment(stencil_unit *unit, const stencil_token *token, stencil_operator op,
                                      stencil_node *a, stencil_node *b);
stencil_node *stencil_make_choice(stencil_unit *unit, const stencil_token *token, stencil_node *condition,
                                  stencil_node *a, stencil_node *b);
stencil_node *stencil_make_subscript(stencil_unit *unit, const stencil_token *token, stencil_node *a, stencil_node *b);
stencil_node *stencil_make_member(stencil_unit *unit, const stencil_token *name, stencil_node *a);

/* ---- conversions.c ---- */

/* The type that a node has as a value, which for an array is a pointer. */
const stencil_type *stencil_as_value(stencil_unit *unit, stencil_node *node);
/* These two return the node if it may serve so. */
stencil_node *stencil_as_condition(stencil_unit *unit, stencil_node *node);
stencil_node *stencil_as_type(stencil_unit *unit, stencil_node *node, const stencil_type *type);
bool stencil_is_in_table(const stencil_node *place);
/* The type of a pointer to an `element` within a place. */
const stencil_type *stencil_take_address(stencil_unit *unit, const stencil_node *node, const stencil_type *element);
stencil_node *stencil_make_cast(stencil_unit *unit, const stencil_token *token, const stencil_type *type,
                                stencil_node *a);
/* From numbers and shorter vectors. Unless it is `padded` with zeros, a single number fills it. */
stencil_node *stencil_make_vector(stencil_unit *unit, const stencil_token *token, const stencil_type *type,
                                  const stencil_nodes *parts, bool padded);
void stencil_check_count(stencil_unit *unit, const stencil_token *name, const stencil_nodes *arguments, int count);
/* The one type of the first `count` arguments, or else what C's usual conversions make of them. */
const stencil_type *stencil_arguments_type(stencil_unit *unit, const stencil_token *name,
                                           const stencil_nodes *arguments, int count);

/* ---- builtins.c ---- */

bool stencil_is_builtin(const char *name);
stencil_node *stencil_make_builtin_call(stencil_unit *unit, const stencil_token *name, const stencil_nodes *arguments);

/* ---- calls.c ---- */

/* `offsets` is NULL for the cell itself. */
stencil_node *stencil_make_read(stencil_unit *unit, const stencil_token *token, stencil_symbol *operand,
                                const stencil_nodes *offsets);
stencil_node *stencil_make_call(stencil_unit *unit, const stencil_token *token, stencil_symbol *function,
                                const stencil_nodes *arguments);
/* A call that the kernel's own text answers with a real. */
stencil_node *stencil_make_kernel_call(stencil_unit *unit, const stencil_token *token, const char *name, int count,
                                       stencil_node *const *arguments);
bool stencil_function_is_provided(const char *name);
stencil_node *stencil_make_provided_call(stencil_unit *unit, const stencil_token *name, const stencil_nodes *arguments);
/* `kind` is one of those that take an axis. */
stencil_node *stencil_make_axis_call(stencil_unit *unit, const stencil_token *name, stencil_call_kind kind,
                                     stencil_node *axis);
/* Whether the value that is being read is staggered along `axes`, a bit each. It is refused if that is not clear. */
unsigned stencil_find_stagger(stencil_unit *unit, const stencil_token *call, unsigned axes);
/* Refuses a use of the cell where there is none. */
void stencil_check_in_cell(stencil_unit *unit, const stencil_token *name);

/* ---- differences.c ---- */

/* What is differenced: an operand, or else a macro. `sample` reads the latter at some offsets. */
typedef struct {
    const stencil_token *call, *name;
    stencil_symbol *operand;
    stencil_node *(*sample)(stencil_unit *unit, const stencil_token *name, const int offsets[3], int count);
} stencil_differenced;

/* Where a first derivative lies, beside its field's own place. */
typedef enum { STENCIL_CENTRED, STENCIL_UP, STENCIL_DOWN } stencil_form;

stencil_node *stencil_make_laplace(stencil_unit *unit, const stencil_differenced *f);
stencil_node *stencil_make_diff(stencil_unit *unit, const stencil_differenced *f, stencil_form form,
                                stencil_node *axis);
stencil_node *stencil_make_mean(stencil_unit *unit, const stencil_differenced *f, stencil_form form,
                                stencil_node *axis);

/* ---- stretch.c and tangent.c: absorbing layers ---- */

/* These give a difference its `stretch`. The second takes, for each axis and distance from 1, the second difference and
 * the first, with weights of 1. `scale` is optional. */
void stencil_stretch_diff(stencil_unit *unit, const stencil_differenced *f, stencil_node *difference);
typedef struct {
    stencil_node *bends[3][STENCIL_MAX_RADIUS], *rises[3][STENCIL_MAX_RADIUS];
} stencil_rings;
void stencil_stretch_laplace(stencil_unit *unit, const stencil_differenced *f, const stencil_rings *rings,
                             stencil_node *scale, stencil_node *difference);
/* Rewrites the body that has been read, or makes the statements of its corrections. Those that it lacks stay NULL. */
void stencil_stretch_body(stencil_unit *unit, stencil_symbol *function, stencil_symbol *corrections[3]);

/* Finds every variable's `taint`, and says whether all of them are linear in the stretched differences. */
bool stencil_find_taints(stencil_node *statements);
/* The statements that give each tainted variable's shadow what the stretches along an axis change in it, or NULL if
 * they would need a field's past or next value. The shadows of fields are left for the caller to declare. */
stencil_node *stencil_make_tangent(stencil_unit *unit, stencil_node *statements, int axis);
/* A variable's shadow for that axis. */
stencil_symbol *stencil_shadow_of(stencil_unit *unit, stencil_symbol *variable, int axis);

/* ---- The grammar. expressions.c, specifiers.c and initialisers.c call each other, as C's rules do. ---- */

/* Reads operators down to a level. */
stencil_node *stencil_parse_expression(stencil_unit *unit, int level);
int64_t stencil_parse_constant(stencil_unit *unit, const char *noun);

typedef struct {
    const stencil_type *type;
    bool is_typedef, is_static, is_const;
    bool in_table; /* Whether it has __constant. */
} stencil_specifiers;

/* Whether the next token starts a type or a declaration. */
bool stencil_sees_type(stencil_unit *unit);
stencil_specifiers stencil_parse_specifiers(stencil_unit *unit);
/* `name` gets NULL if there is none. */
const stencil_type *stencil_parse_declarator(stencil_unit *unit, const stencil_specifiers *specifiers,
                                             const stencil_token **name);
/* Gives an array of unknown length its length. */
stencil_node *stencil_parse_initialiser(stencil_unit *unit, const stencil_type **type);

/* declarations.c. The first adds a block's variables to it. The second reads what stands outside functions, and returns
 * one whose statements come next, with its scope entered, or else NULL. */
void stencil_parse_variables(stencil_unit *unit, stencil_node *block);
stencil_symbol *stencil_parse_definition(stencil_unit *unit);

/* statements.c: all those of a function, up to `closing`, which is empty for the end of the text. */
stencil_node *stencil_parse_statements(stencil_unit *unit, const char *closing);

/* ---- The passes over a body, which is `function` ---- */

void stencil_find_needs(stencil_unit *unit, stencil_symbol *function);
void stencil_follow_flow(stencil_unit *unit, stencil_symbol *function);

#endif
