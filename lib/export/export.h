/* Kernels as CUDA or HIP. They are the text that OpenCL runs, with their tables written into it. */
#ifndef STENCIL_EXPORT_EXPORT_H
#define STENCIL_EXPORT_EXPORT_H

#include "formula/formula.h"
#include "solver/solver.h"

enum { STENCIL_MAX_ARGUMENTS = STENCIL_MAX_ARRAYS * STENCIL_LEVELS + 1 };

/* One level of one of the solver's arrays, or its numbers. */
typedef struct {
    int array; /* -1 for the numbers. */
    int level;
    bool written;
    stencil_phrase variable, name;
} stencil_argument;

struct stencil_export {
    stencil_text source;
    stencil_solver *solver; /* NULL for a formula. */
    /* The solver as the export has it: a model, a plan and layouts. It owns nothing, and is never stepped. */
    stencil_solver twin;
    stencil_argument arguments[STENCIL_MAX_ARGUMENTS];
    int argument_count;
    stencil_export_launch launches[STENCIL_MAX_STAGES];
    stencil_phrase kernels[STENCIL_MAX_STAGES];
    int64_t orders[STENCIL_MAX_STAGES][STENCIL_MAX_ARGUMENTS];
};

/* export.c: the GPU that exports are planned for, whichever device made them. */
const stencil_traits *stencil_export_device(void);

/* twin.c */
stencil_status stencil_export_plan(stencil_export *exported, stencil_language language);
stencil_export_array stencil_export_describe(const stencil_export *exported, const stencil_argument *argument);

/* solver_text.c and formula_text.c */
stencil_status stencil_export_write_solver(stencil_export *exported);
stencil_status stencil_export_write_formula(const stencil_formula *formula, stencil_language language,
                                            stencil_text *source);

/* literals.c */
/* These add the elements of an initialiser, each with its comma. */
void stencil_text_add_longs(stencil_text *text, const void *longs, size_t bytes);
void stencil_text_add_reals(stencil_text *text, const void *values, stencil_dtype dtype, int64_t count);
/* How the file is compiled, as lines of a comment. */
const char *stencil_export_advice(stencil_language language, bool flushes);

#endif
