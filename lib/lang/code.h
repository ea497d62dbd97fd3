/* The user's own code: checked, translated into kernel text, and quoted back when the compiler refuses it. */
#ifndef STENCIL_CODE_CODE_H
#define STENCIL_CODE_CODE_H

#include "base/references.h"
#include "device/device.h"

enum {
    STENCIL_MAX_FIELDS = 32,
    STENCIL_MAX_PARAMETERS = 64,
    STENCIL_MAX_STAGES = 16,
    STENCIL_MAX_RADIUS = 8,
    STENCIL_LONGEST_NAME = 63
};

/* Where kernels/user/provided.cl finds each number. The lists are over the caller's axes. */
enum {
    STENCIL_NUMBER_DT,
    STENCIL_NUMBER_SPACING,
    STENCIL_NUMBER_PER_SPACING = STENCIL_NUMBER_SPACING + 3,
    STENCIL_NUMBER_PER_AREA = STENCIL_NUMBER_PER_SPACING + 3, /* One over the least spacing squared. */
    STENCIL_NUMBER_PARAMETERS
};

typedef enum {
    STENCIL_STATEMENTS, /* A stage of a stencil. */
    STENCIL_EXPRESSION, /* Over the fields' values in one cell. */
    STENCIL_COMBINATION /* Of x and y. */
} stencil_part_kind;

/* What the caller wrote. */
typedef struct {
    int ndim;
    bool float64;
    int order;  /* Of laplace and diff. */
    int radius; /* Negative if it is not stated. */
    int field_count, parameter_count, part_count;
    const char *fields[STENCIL_MAX_FIELDS], *parameters[STENCIL_MAX_PARAMETERS];
    const char *preamble; /* Optional. */
    const char *parts[STENCIL_MAX_STAGES];
    stencil_part_kind kinds[STENCIL_MAX_STAGES];
} stencil_writing;

/* What some code does. The masks have a bit for each field. */
typedef struct {
    uint32_t read, spread; /* At all, and away from the centre. */
    uint32_t bare;         /* Named without offsets. */
    uint32_t written, recalled;
    int reach;
    bool diagonal;                  /* Whether a read may leave the axes. */
    unsigned coordinates, spacings; /* A bit for each of the caller's axes. `diff` reads a spacing too. */
    bool time, dt, maths, laplace;
    bool addresses; /* Whether it may keep a cell's variables in memory, which the lanes of a vector would share. */
} stencil_usage;

typedef struct {
    char name[STENCIL_LONGEST_NAME + 1];
    char previous[STENCIL_LONGEST_NAME + sizeof "_prev"];
    /* What the kernel text calls it, and its previous level if that is kept aside. Both take three offsets. */
    char accessor[sizeof "stencil_field_000"], past[sizeof "stencil_past_000"];
} stencil_code_field;

typedef struct {
    stencil_phrase title; /* "stages[1]" */
    stencil_text original, translated;
    stencil_file file; /* The translation: a function's body, or the preamble. */
    stencil_usage usage;
} stencil_part;

/* It never changes once it is made. */
typedef struct {
    stencil_references references;
    int ndim, radius, field_count, parameter_count, part_count;
    stencil_code_field fields[STENCIL_MAX_FIELDS];
    char parameters[STENCIL_MAX_PARAMETERS][STENCIL_LONGEST_NAME + 1];
    /* What a solver can set: the parameters, and then the previous level of each recalled field. */
    const char *inputs[STENCIL_MAX_PARAMETERS + STENCIL_MAX_FIELDS];
    int input_count;
    stencil_part parts[STENCIL_MAX_STAGES + 1]; /* The preamble follows the others. */
    stencil_usage usage;                        /* Of all the parts. */
    uint32_t kept;                              /* The recalled fields that the last stage is not alone in writing. */
    uint64_t digest;                            /* Of the tokens of all the parts. Checkpoints hold it. */
    stencil_text head;                          /* What the parts need before them, the preamble included. */
} stencil_code;

stencil_status stencil_code_create(const stencil_writing *writing, stencil_code **code);
/* These two pass over NULL. */
stencil_code *stencil_code_retain(stencil_code *code);
void stencil_code_release(stencil_code *code);

/* Of the field with this name. */
const char *stencil_code_accessor(const stencil_code *code, const char *name);

/* Whether `name` is a word of `text`, which may be NULL. */
bool stencil_code_mentions(const char *text, const char *name);

/* Adds the head, with the maths that it needs. The parts then need STENCIL_NUMBER, the accessors of their fields, and
 * stencil_position_0 and so on if they use coordinates. A combination is of stencil_x and stencil_y. */
void stencil_code_include_head(const stencil_code *code, stencil_text *source);

/* As stencil_kernel_create, but a fault in the user's text is reported as such. `code` may be NULL. */
stencil_status stencil_code_create_kernel(const stencil_code *code, stencil_context *context,
                                          const stencil_text *source, unsigned flags, const char *name,
                                          stencil_kernel **kernel);

#endif
