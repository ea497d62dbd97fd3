/* The user's own stencils, maps and reductions. Include stencil.h, which has the conventions. */
#ifndef STENCIL_CODE_H
#define STENCIL_CODE_H

#include <stencil/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Code is C, in which `real` is the type that the fields compute in. docs/stencils.md describes the language. A fault
 * in it is STENCIL_INVALID, and the message quotes the line. */

/* ---- Names ----
 * Each list ends at an entry whose name is NULL, which the macros add: STENCIL_FIELDS({"u", u}, {"v", v}). A name is a
 * C identifier of at most 63 characters. There may be 128 fields, all on one grid, and 64 parameters. A
 * parameter is refused if it is too large for `real`, or too small to keep all its digits. */

typedef struct stencil_named_field {
    const char *name;
    stencil_field *field;
} stencil_named_field;

typedef struct stencil_parameter {
    const char *name;
    double value;
} stencil_parameter;

typedef struct stencil_named_array {
    const char *name;
    const stencil_array *values;
} stencil_named_array;

#define STENCIL_FIELDS(...) STENCIL_LIST(stencil_named_field, __VA_ARGS__)
#define STENCIL_PARAMETERS(...) STENCIL_LIST(stencil_parameter, __VA_ARGS__)
#define STENCIL_ARRAYS(...) STENCIL_LIST(stencil_named_array, __VA_ARGS__)
#ifdef __cplusplus
#define STENCIL_STAGES(...) STENCIL_LIST(const char *, __VA_ARGS__)
#else
#define STENCIL_STAGES(...) ((const char *const[]){__VA_ARGS__, 0})
#endif

/* ---- Rules: the user's own stencils ---- */

enum { STENCIL_CENTER_ONLY = -1 };
/* Sinc weights at any order. STENCIL_SINC is zero, so to a rule it means the default. */
enum { STENCIL_ALWAYS_SINC = 2 };

typedef struct stencil_rule_options {
    uint64_t size;
    const char *code;          /* Statements that run once for each cell. */
    const char *const *stages; /* In place of `code`: up to 64, and then NULL. Each reads what those before it left. */
    const char *preamble;      /* Helper functions, macros and constant tables. */
    const stencil_named_field *fields;
    const stencil_parameter *parameters; /* stencil_solver_set changes them, without a new compilation. */
    const stencil_named_array *previous; /* Fields' values at t = -dt. Default: those when the first step begins. */
    /* Optional: a bound that every offset is checked against. It is up to 8, or STENCIL_CENTER_ONLY. */
    int64_t radius;
    int64_t order; /* Of laplace and diff: even, from 2 (the default) to 16. */
    double dt;     /* Default: 1. An unstable one ends in STENCIL_NOT_FINITE. */
    /* For sources and receivers: STENCIL_MULTILINEAR or STENCIL_ALWAYS_SINC. Default: multilinear at order 2, and
     * otherwise sinc. */
    int64_t interpolation;
    int64_t schedule; /* A stencil_schedule. */
    const stencil_tiling *tiling;
    /* Parameters that vary by cell, and count as fields too. Each is copied, and takes memory only along the axes on
     * which it does not broadcast. Beyond the grid it continues its edge, or wraps where a field does. */
    const stencil_named_array *arrays;
    double speed; /* That of the fastest wave, which absorbing layers need. */
} stencil_rule_options;

#define STENCIL_RULE(...) STENCIL_OPTIONS(stencil_rule_options, __VA_ARGS__)

/* The fields of reals that it writes must have one type, and the others must compute in the same. If any of them has
 * absorbing layers, they must all have the same. Every derivative is then stretched in those, and the fields that are
 * only read continue their edges. */
STENCIL_API stencil_status stencil_rule_create(const stencil_rule_options *options, stencil_solver **solver);

/* ---- Formulas: maps, reductions and searches ----
 * A formula is one expression over the fields' values in and around a cell. It computes in float64 if any
 * of its fields is float64 or int32, and otherwise in float32. It takes one thread at a time, with its fields. */

typedef struct stencil_formula stencil_formula;

typedef struct stencil_formula_options {
    uint64_t size;
    const char *expression;
    const char *preamble;
    const stencil_named_field *fields;
    const stencil_parameter *parameters;
    /* Reductions only: an expression of x and y that gives the same in any order and grouping. Default: "x + y".
     * Whatever it is, the result is NaN if any cell's value is. */
    const char *combine;
    double identity; /* Not needed, and of no effect. */
} stencil_formula_options;

#define STENCIL_FORMULA(...) STENCIL_OPTIONS(stencil_formula_options, __VA_ARGS__)

/* These two make a formula, run it and release it. A process compiles each text once. `out` may be among the fields. */
STENCIL_API stencil_status stencil_field_map(stencil_field *out, const stencil_formula_options *options);
STENCIL_API stencil_status stencil_formula_reduce(const stencil_formula_options *options, double *result);

/* These compile a formula without running it. */
STENCIL_API stencil_status stencil_map_create(stencil_field *out, const stencil_formula_options *options,
                                              stencil_formula **formula);
STENCIL_API stencil_status stencil_reduction_create(const stencil_formula_options *options, stencil_formula **formula);
STENCIL_API stencil_status stencil_where_create(const stencil_formula_options *options, stencil_formula **formula);
STENCIL_API void stencil_formula_release(stencil_formula *formula);

/* Runs on the fields' present values, and returns when it is done. `result` may be NULL. It gets a reduction's value,
 * which repeats exactly from run to run, or how many cells a map wrote or a search found. */
STENCIL_API stencil_status stencil_formula_run(stencil_formula *formula, double *result);

/* Changes parameters, all or none, without a new compilation. */
STENCIL_API stencil_status stencil_formula_set(stencil_formula *formula, const stencil_parameter *parameters);

/* The indices of the cells at which a search's last run was not zero: count x ndim, in C order. `bytes` must be exact.
 */
STENCIL_API stencil_status stencil_where_read(stencil_formula *formula, int64_t *indices, uint64_t bytes);

/* ---- Running to a steady state, or until a reduction is small ---- */

typedef struct stencil_until_options {
    uint64_t size;
    double tolerance;  /* The run ends once the distance from the steady state, or the reduction, is below this. */
    int64_t max_steps; /* Or else after this many. */
    int64_t every;     /* It can end at multiples of this many steps, and at the last. Default: 100. */
    /* Beside its own fields and parameters, this sees dt, t, the solver's by their names, which for heat and waves is
     * u, and u_prev for a field's value a step ago. Without `combine` it takes the largest value. Without an expression
     * none of it is used: the run then estimates the largest distance of any cell from its steady state, over the
     * written fields or a fluid's velocity. docs/stencils.md says how. */
    const stencil_formula_options *reduction;
    stencil_progress progress; /* Optional, as for stencil_solver_run. */
    void *user;
} stencil_until_options;

#define STENCIL_UNTIL(...) STENCIL_OPTIONS(stencil_until_options, __VA_ARGS__)

typedef struct stencil_convergence {
    uint64_t size;     /* Set by the caller. */
    int64_t converged; /* Whether the value fell below the tolerance. */
    int64_t steps;     /* That the call took. */
    double value;      /* The last distance or reduction, or NaN. A distance that nothing bounds is infinite. */
} stencil_convergence;

/* Running out of steps is no failure: see `converged`. A reduction that is NaN, or is small though a written field has
 * become NaN or infinite, is STENCIL_NOT_FINITE. `convergence` is filled even then, and when the run is cancelled. */
STENCIL_API stencil_status stencil_solver_run_until(stencil_solver *solver, const stencil_until_options *options,
                                                    stencil_convergence *convergence);

#ifdef __cplusplus
}
#endif

#endif
