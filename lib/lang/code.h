/* The user's own code: its names, its texts, and what the front end has made of them. */
#ifndef STENCIL_LANG_CODE_H
#define STENCIL_LANG_CODE_H

#include "base/references.h"
#include "lang/unit.h"

enum { STENCIL_MAX_FIELDS = STENCIL_MAX_OPERANDS, STENCIL_MAX_PARAMETERS = 64, STENCIL_MAX_STAGES = 64 };

typedef enum {
    STENCIL_STATEMENTS, /* A stage of a stencil. */
    STENCIL_EXPRESSION, /* Over the fields around one cell. */
    STENCIL_COMBINATION /* Of x and y. */
} stencil_part_kind;

/* What the caller wrote. */
typedef struct {
    stencil_setting setting;
    int field_count, parameter_count, part_count;
    int array_count; /* How many of the last parameters vary by cell. They and the fields share one limit. */
    const char *fields[STENCIL_MAX_FIELDS], *parameters[STENCIL_MAX_PARAMETERS];
    stencil_value_type types[STENCIL_MAX_FIELDS];
    unsigned staggers[STENCIL_MAX_FIELDS];      /* As in an operand. */
    stencil_filter filters[STENCIL_MAX_FIELDS]; /* For passive layers. */
    bool has_output;                            /* Whether an expression is for a field, which has the next stagger. */
    unsigned output_stagger;
    bool built_in;        /* Whether it is one of the library's equations, which also see `step_number`. */
    const char *preamble; /* Optional. */
    const char *parts[STENCIL_MAX_STAGES];
    stencil_part_kind kinds[STENCIL_MAX_STAGES];
} stencil_writing;

typedef struct {
    const char *name, *previous;
    /* Over all the parts. What is written or recalled counts wherever it is mentioned, even if that is never reached.
     * A checkpoint's arrays follow from those two. */
    stencil_use use;
    bool written_last, written_earlier; /* By the last stage, and by any other. */
} stencil_code_field;

/* It never changes once it is made. Its texts belong to the unit. */
typedef struct {
    stencil_references references;
    stencil_unit *unit;
    int field_count, parameter_count, part_count;
    int number_count, operand_count;               /* The parameters after the numbers are arrays. */
    stencil_code_field fields[STENCIL_MAX_FIELDS]; /* Each operand: the fields, and then those arrays. */
    const char *parameters[STENCIL_MAX_PARAMETERS];
    /* What a solver can set: the parameters, and then the previous level of each recalled field. */
    const char *inputs[STENCIL_MAX_PARAMETERS + STENCIL_MAX_FIELDS];
    int input_count;
    const char *texts[STENCIL_MAX_STAGES + 1]; /* The preamble follows the others. */
    /* A combination is followed by another, of wide x and y. */
    const stencil_body *bodies[STENCIL_MAX_STAGES];
    unsigned coordinates, indices, spacings; /* As in a body, for them all. */
    bool laplace, time, dt, built_in;
    uint64_t digest; /* Of the tokens of all the parts. Checkpoints hold it. */
} stencil_code;

/* The bodies need `stencil_number(n)`, `stencil_aspect(axis)` and, for a stencil, `stencil_series(0)` as the time. A
 * combination is of stencil_x and stencil_y. */
stencil_status stencil_code_create(const stencil_writing *writing, stencil_code **code);
/* These two pass over NULL. */
stencil_code *stencil_code_retain(stencil_code *code);
void stencil_code_release(stencil_code *code);

/* The operand of a parameter that is an array. */
static inline int stencil_code_operand(const stencil_code *code, int parameter) {
    return code->field_count + parameter - code->number_count;
}

/* The fields, the arrays, and then what the layers of all the stages have added. */
static inline const stencil_draft *stencil_code_all_operands(const stencil_code *code) {
    return &code->bodies[code->part_count - 1]->draft;
}

static inline bool stencil_code_is_passive(const stencil_code *code) {
    return stencil_unit_needs(code->unit)->setting.passive;
}

/* Whether a field's previous level must be kept aside. Its other buffer holds that only if the last stage alone writes
 * it. */
static inline bool stencil_code_keeps(const stencil_code_field *field) {
    return field->use.recalled && (field->written_earlier || !field->use.written);
}

/* Whether `name` is a word of `text`, which may be NULL. */
bool stencil_code_mentions(const char *text, const char *name);

#endif
