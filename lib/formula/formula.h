/* Maps, reductions and searches: one expression over the cells of several fields. */
#ifndef STENCIL_FORMULA_FORMULA_H
#define STENCIL_FORMULA_FORMULA_H

#include "base/set.h"
#include "field/named.h"
#include "field/padded.h"

typedef enum { STENCIL_MAP, STENCIL_REDUCTION, STENCIL_WHERE } stencil_formula_kind;

/* The cells of a row that a work-group takes at a time, and those that a search marks in one word. */
enum { STENCIL_SEGMENT = 2048, STENCIL_WORD_CELLS = 32 };

struct stencil_formula {
    stencil_siblings siblings;
    stencil_formula_kind kind;
    stencil_code *code;
    const stencil_grid *grid; /* The fields keep it alive. */
    stencil_dtype dtype;      /* That it computes in. */
    /* The named fields, and then a map's output. The kernel takes those that are `used`. */
    stencil_field *fields[STENCIL_MAX_FIELDS + 1];
    int field_count;
    stencil_set used;
    stencil_padded *padded; /* For each field: a copy with its boundary, if it is read at neighbours. */
    bool pooled;            /* Whether the fields are too many to be arguments. */
    double numbers[STENCIL_NUMBER_PARAMETERS + STENCIL_MAX_PARAMETERS];
    bool sums; /* Whether a reduction has the default rule. */

    int64_t group, groups; /* Of the launch. */
    stencil_kernel *kernel;
    stencil_memory *table;     /* As kernels/formula/segment.cl describes it. */
    stencil_memory *positions; /* The coordinates along each axis in turn, if the code uses them. */
    stencil_memory *partials;  /* A reduction's value for each group, or a search's count for each work-item. */
    stencil_memory *faults;    /* If the code has checks. */
    /* The largest magnitude that a map would write, if it is into float16 or may fail a check. */
    stencil_formula *probe;

    /* A search only: */
    stencil_kernel *gather;
    stencil_memory *marks;
    int64_t found, found_in_all; /* On this part, and on the whole grid. */
};

static inline bool stencil_formula_spreads(const stencil_formula *formula, int f) {
    return f < formula->code->field_count && stencil_use_spreads(&formula->code->fields[f].use);
}

/* compose.c */
/* Chooses the launch for a device. */
void stencil_formula_plan(stencil_formula *formula, const stencil_traits *device);
/* `language` is 0 and `tables` is empty, unless this is an export. */
void stencil_formula_compose(const stencil_formula *formula, const stencil_traits *device, int language,
                             const char *tables, stencil_text *source);

/* where.c */
int64_t stencil_where_words(const stencil_grid *grid);
/* Turns the work-items' counts into where each starts, and finds their sum. */
stencil_status stencil_where_count(stencil_formula *formula);

#endif
