/* The front end. A unit is some declarations and the bodies that share them, in the C that docs/stencils.md describes.
 *
 * Text becomes tokens, macros expand as the parser asks for those, and the parser builds a typed tree. Two passes
 * follow: needs.c goes through a body's calls, and flow.c through its values. */
#ifndef STENCIL_LANG_UNIT_H
#define STENCIL_LANG_UNIT_H

#include "base/text.h"
#include "lang/tree.h"

enum { STENCIL_MAX_RADIUS = 8, STENCIL_LONGEST_NAME = 63, STENCIL_MAX_OPERANDS = 128 };

/* Where laplace, diff and spacing find their numbers in a user's code. The lists are over the caller's axes. */
enum {
    STENCIL_NUMBER_DT,
    STENCIL_NUMBER_SPACING,
    STENCIL_NUMBER_PER_SPACING = STENCIL_NUMBER_SPACING + 3,
    STENCIL_NUMBER_PER_AREA = STENCIL_NUMBER_PER_SPACING + 3, /* One over the least spacing squared. */
    STENCIL_NUMBER_PARAMETERS
};

typedef struct {
    int ndim;
    int order;  /* Of laplace and diff. */
    int radius; /* That no offset may pass, or -1 if none is stated. */
    bool float64, equal_spacing;
    bool has_float64; /* The device. */
    /* Whether the text is the library's own. It serves every grid, so its reads take three offsets. Its laplace counts
     * the least spacing as 1, all its loops are unrolled, and nothing in it is checked as it runs. */
    bool library;
    unsigned layered;  /* The caller's axes that have absorbing layers, a bit each. */
    bool passive;      /* Whether those are passive layers, and not matched ones. lib/lang/stretch.c has both. */
    bool filters_both; /* Whether their filter acts on both halves of a leapfrog step, and not just one. */
} stencil_setting;

/* The components of a matched layer's profile. A derivative D becomes D + psi, with psi_next = a psi + b D. */
enum {
    STENCIL_PROFILE_RATES = 0, /* a and b, at each half cell from half a cell below to a whole one above. */
    /* On the cell and half a cell above, laplace's even and odd weight for each distance, as in
     * kernels/update/wave_layer.cl. */
    STENCIL_PROFILE_WEIGHTS = 8
};

/* Those of a passive layer's. A derivative D becomes D + b D. */
enum {
    STENCIL_PROFILE_SHRINKS = 0,     /* b, at the same four places. */
    STENCIL_PROFILE_VISCOSITIES = 4, /* The filter's strength, on the cell and half a cell above. */
    STENCIL_PASSIVE_COMPONENTS = 6
};

enum { STENCIL_FILTER_RADIUS = 2 };

/* When a passive layer takes the shortest waves out of a field. Stages count from 1, so a zeroed one does nothing. */
typedef struct {
    int gauged;  /* The stage that measures them, which does not write the field. */
    int applied; /* The one that steps the field. */
    bool change; /* Whether the equation is of second order in time, so that they are taken from the field's change. */
} stencil_filter;

typedef enum {
    STENCIL_REAL_VALUE,
    STENCIL_WIDE_VALUE, /* Float64, where the device has it. */
    STENCIL_BYTE_VALUE,
    STENCIL_INT_VALUE,
    STENCIL_LONG_VALUE
} stencil_value_type;

static inline stencil_value_type stencil_value_type_of(stencil_dtype dtype) {
    return dtype == STENCIL_U8 ? STENCIL_BYTE_VALUE : dtype == STENCIL_I32 ? STENCIL_INT_VALUE : STENCIL_REAL_VALUE;
}

typedef enum { STENCIL_GIVEN_OPERAND, STENCIL_PROFILE_OPERAND, STENCIL_MEMORY_OPERAND } stencil_operand_role;

/* An array that a body can read around its cell. */
typedef struct {
    const char *name;
    stencil_value_type type;
    int components;   /* Not zero: a read takes one of them first, and `name_next` is an array. */
    unsigned stagger; /* A bit for each of the caller's axes. */
    bool steps;       /* Whether `name_next` and `name_prev` exist. */
    stencil_filter filter;

    /* Layers add operands of their own: */
    bool everywhere; /* Whether a memory is needed outside its layer too. */
    stencil_operand_role role;
    int axis;
    const char *title;
} stencil_operand;

/* Where a value is meant to lie. Each has a bit for each of the caller's axes. */
typedef struct {
    unsigned stagger;
    unsigned unsure; /* Where the fields that it could be for differ. */
} stencil_place;

/* A number that a body can name, and the kernel's text for it. */
typedef struct {
    const char *name;
    stencil_value_type type;
    bool hides; /* Otherwise it is left out if the preamble has its name. */
    const char *text;
} stencil_value;

typedef struct stencil_source stencil_source;

/* What a body is made from. The lists are copied. With layers, that of the operands has room for the most. */
typedef struct {
    const stencil_source *source;
    bool is_expression;
    const stencil_operand *operands; /* NULL if it has no cell. */
    const stencil_value *values;     /* One whose name an operand or an earlier one has is left out. */
    int operand_count, value_count;
    const stencil_source *macros; /* Optional. These, and the body's own macros, then end with the body. */
    stencil_place place;          /* Outside assignments to fields. */
} stencil_draft;

/* What a body does with an operand. */
typedef struct {
    bool read, written, recalled;
    bool oblique;    /* Whether one read may move along inner axis 0 and another. */
    int reach[3][2]; /* How far it reads towards the low and the high side of each inner axis. */
} stencil_use;

static inline bool stencil_use_spreads(const stencil_use *use) {
    return use->reach[0][0] || use->reach[0][1] || use->reach[1][0] || use->reach[1][1] || use->reach[2][0] ||
           use->reach[2][1];
}

typedef struct stencil_unit stencil_unit;

typedef struct stencil_body {
    const stencil_unit *unit;
    stencil_draft draft; /* With the operands that its layers have added. */
    stencil_node *tree;  /* A block, or an expression. */
    stencil_use *uses;
    bool *uses_value;
    bool diagonal;                           /* Whether a read may leave the axes. */
    unsigned coordinates, indices, spacings; /* A bit for each of the caller's axes. `diff` reads a spacing too. */
    /* For each axis, a bit for where its stretched derivatives lie: from half a cell below the cell, in half cells. */
    unsigned places[3];
    bool laplace, returns;
    int64_t nodes; /* With its calls inlined. */
    int64_t bytes; /* Of the arrays and structs that a cell keeps. */
    /* For each of the caller's axes: what its layer adds to the new values, or NULL. lib/lang/stretch.c has the method.
     */
    const struct stencil_body *corrections[3];
} stencil_body;

/* Whether it steps a field on from what that was, and does not work it out afresh. */
bool stencil_body_carries(const stencil_body *body, int field);

/* What all of a unit's bodies need. */
typedef struct {
    stencil_setting setting;
    const stencil_type *records;
    const stencil_symbol *definitions; /* Tables and functions, each after those that it needs. */
    stencil_nodes checks;              /* By their numbers, less 1. */
    stencil_nodes typed;               /* A node for each type that min or its kin take. */
    bool plain_maths;                  /* Whether it needs kernels/maths/driver.cl. */
    bool maths;                        /* Whether it needs more of kernels/maths/ than driver.cl. */
    bool divides;                      /* Whether a quotient of reals may differ from cell to cell. */
    bool open_loops;                   /* Whether the turns of a loop could not be counted. */
    bool addresses; /* Whether it may keep a cell's variables in memory, which the lanes of a vector would share. */
} stencil_needs;

/* Makes a unit and calls `work` on it. A refusal ends that at once, and leaves the message and no unit. */
stencil_status stencil_unit_create(const stencil_setting *setting, void (*work)(stencil_unit *unit, void *context),
                                   void *context, stencil_unit **unit);
void stencil_unit_release(stencil_unit *unit);
const stencil_needs *stencil_unit_needs(const stencil_unit *unit);
/* Fails with what a check has found, and its line. */
stencil_status stencil_unit_report(const stencil_unit *unit, int64_t check);

/* ---- For `work` ---- */

/* Text that lasts as long as the unit. */
const char *stencil_unit_format(stencil_unit *unit, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Copies and splits a text. `title` completes "line 3 of". */
const stencil_source *stencil_unit_split(stencil_unit *unit, const char *title, const char *text);
/* Reads functions, types, tables and macros. */
void stencil_unit_declare(stencil_unit *unit, const stencil_source *source);
const stencil_body *stencil_unit_add_body(stencil_unit *unit, const stencil_draft *draft);

/* ---- For those who print it ---- */

/* Whether a variable of this name could meet a word of OpenCL C, CUDA or HIP, or one of their macros. */
bool stencil_name_is_taken(const char *name);
/* The centred Taylor weight of the cell at `k`, for the first or second derivative. */
double stencil_taylor_weight(int derivative, int radius, int k);
/* That of the value at k - 1/2, for the first derivative on a staggered grid. */
double stencil_staggered_weight(int radius, int k);

#endif
