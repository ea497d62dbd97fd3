/* The two things that a run can wait for: a reduction that is small, and a steady state. */
#ifndef STENCIL_ENGINE_UNTIL_H
#define STENCIL_ENGINE_UNTIL_H

#include "solver/settling.h"

/* ---- until_reduction.c: the caller's own expression ---- */

typedef struct {
    stencil_solver *solver;
    stencil_formula_options options;
    /* What it sees. Each list has room for one too many, which the formula refuses, and for its end. */
    stencil_named_field fields[STENCIL_MAX_FIELDS + 2];
    stencil_parameter parameters[STENCIL_MAX_PARAMETERS + 2];
    int field_count, parameter_count;
    /* For each field whose past it reads: that name, a field to hold it, and the map that fills that. */
    stencil_phrase names[STENCIL_MAX_ARRAYS];
    stencil_field *pasts[STENCIL_MAX_ARRAYS];
    stencil_formula *copies[STENCIL_MAX_ARRAYS];
    stencil_formula *formula;
    bool timed; /* Whether it reads the solver's time. */
} stencil_criterion;

/* Start it zeroed, and close it even after a failure. */
stencil_status stencil_criterion_open(stencil_criterion *c, stencil_solver *solver,
                                      const stencil_formula_options *options);
/* A step before it is measured. */
stencil_status stencil_criterion_remember(const stencil_criterion *c);
stencil_status stencil_criterion_measure(const stencil_criterion *c, double *value);
void stencil_criterion_close(stencil_criterion *c);

/* ---- until_steady.c: the distance from the steady state ---- */

typedef struct {
    const char *name;
    stencil_field *field;
    stencil_field *pasts[2];             /* At the start of the span before this one, and of this one. */
    stencil_formula *copies[2];          /* These move the second to the first, and the field to the second. */
    stencil_formula *change, *magnitude; /* Reductions. */
} stencil_settler;

typedef struct {
    stencil_solver *solver;
    struct stencil_settling known;
    stencil_settler fields[STENCIL_MAX_FIELDS];
    int field_count;

    int64_t began;        /* The step from which the inputs no longer change. */
    int64_t start, span;  /* Of this span of steps. */
    int look;             /* The number of its next look, or -1 before the first span. */
    double excursion;     /* The largest change since its start, at any look. */
    double before, ratio; /* The change over the span before, and the next one's as a share of that. NaN at first. */
    double decay,
        creeping; /* Steps for a fall by e: as last seen well above rounding, and as any motion since suggests. */

    double distance; /* As estimated, were there no rounding. Infinite while nothing bounds it. */
    double rounding; /* What that may add. */
} stencil_steady;

/* Start it zeroed, and close it even after a failure. */
stencil_status stencil_steady_open(stencil_steady *s, stencil_solver *solver);
/* The step at which it must next look. */
int64_t stencil_steady_next(const stencil_steady *s);
/* Does nothing at other steps. It may make the distance NaN. */
stencil_status stencil_steady_look(stencil_steady *s);
/* The largest difference between the fields of two runs of one problem. */
stencil_status stencil_steady_compare(const stencil_steady *s, const stencil_steady *other, double *gap);
void stencil_steady_close(stencil_steady *s);

#endif
