/* Kernels as CUDA or HIP. They are the text that OpenCL runs, with their tables written into it. */
#ifndef STENCIL_EXPORT_EXPORT_H
#define STENCIL_EXPORT_EXPORT_H

#include "formula/formula.h"
#include "solver/solver.h"

struct stencil_export {
    stencil_text source;
    stencil_solver *solver; /* NULL for a formula. */
    /* The solver as the export has it. These own nothing. */
    stencil_model model;
    stencil_plan plan;
    stencil_arrays arrays;
    stencil_arguments arguments;
    int array_count; /* The arguments that the caller gives memory for: the arrays' levels, and then the numbers. */
    stencil_phrase *names;
    stencil_launch launches[STENCIL_MAX_KERNELS];
    int launch_count;
    int64_t *orders; /* For each launch, the arrays' places after it. */
};

/* plan.c */
/* The GPU that exports are planned for, whichever device made them. */
const stencil_traits *stencil_export_device(void);
stencil_status stencil_export_plan(stencil_export *exported, stencil_language language);
stencil_export_array stencil_export_describe(const stencil_export *exported, int64_t index);
stencil_export_launch stencil_export_describe_launch(const stencil_export *exported, int64_t index);

/* solver_text.c and formula_text.c */
stencil_status stencil_export_write_solver(stencil_export *exported);
stencil_status stencil_export_write_formula(const stencil_formula *formula, stencil_language language,
                                            stencil_text *source);

/* literals.c */
/* These add the elements of an initialiser, each with its comma. */
void stencil_text_add_longs(stencil_text *text, const void *longs, size_t bytes);
void stencil_text_add_reals(stencil_text *text, const void *values, stencil_dtype dtype, int64_t count);
/* Declares `faults`, which has memory only if the code has checks. `code` may be NULL. */
void stencil_export_add_faults(const stencil_code *code, stencil_text *text);
/* How the file is compiled, as lines of a comment. */
const char *stencil_export_advice(stencil_language language, bool flushes);

#endif
