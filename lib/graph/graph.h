/* An update as one formula for each of its results, with no statements, loops or calls left. Equal terms are one term,
 * and each has a higher number than its parts.
 *
 * A graph lives in a unit of the front end, so these functions never return a failure: a refusal jumps back to
 * stencil_unit_create. */
#ifndef STENCIL_GRAPH_GRAPH_H
#define STENCIL_GRAPH_GRAPH_H

#include "lang/reader.h"
#include "model/model.h"

typedef int stencil_term;

enum { STENCIL_NO_TERM = -1, STENCIL_ZERO, STENCIL_ONE };

typedef enum {
    STENCIL_CONSTANT_TERM,
    /* These three are the model's array `number`: at some offsets, as the stage has left it so far, and a step ago. */
    STENCIL_NOW_TERM,
    STENCIL_NEXT_TERM,
    STENCIL_PREVIOUS_TERM,
    STENCIL_OWN_TERM, /* An array that a rewrite has added, with its latest value. */
    STENCIL_NUMBER_TERM,
    STENCIL_ASPECT_TERM,
    STENCIL_SERIES_TERM,
    STENCIL_STEP_TERM,
    STENCIL_AMOUNT_TERM,
    STENCIL_UNARY_TERM,
    STENCIL_BINARY_TERM,
    STENCIL_CHOICE_TERM,
    STENCIL_CAST_TERM,
    STENCIL_CALL_TERM,  /* Of the provided function `name`. */
    STENCIL_LOOKUP_TERM /* In the table that is `name`, as C spells its values. */
} stencil_term_kind;

/* What a term follows from. */
enum {
    STENCIL_BY_CELL = 1,   /* A coefficient that varies. */
    STENCIL_BY_STEP = 2,   /* The step's number or its series. */
    STENCIL_BY_STATE = 4,  /* One of the model's variables. */
    STENCIL_BY_OWN = 8,    /* A rewrite's array, or the sources' amount. */
    STENCIL_BY_RISK = 16,  /* An operation in the user's code that may not be finite where its result is not used. */
    STENCIL_BY_DEVICE = 32 /* Something that host.c cannot work out. */
};

typedef struct {
    stencil_term_kind kind;
    stencil_operator op;
    const stencil_type *type;
    int count;
    stencil_term parts[3];
    int number, component, offset[3];
    double value;  /* Of a constant. */
    int64_t whole; /* The same, if it is a whole number. */
    const char *name;

    unsigned causes;
    bool active;                /* Whether it has a derivative by anything that is wanted. */
    const stencil_token *token; /* Where it was first met. */
    stencil_term alike;         /* The next with the same hash. */
} stencil_term_spec;

/* What derivatives are taken by, beside the model's variables. */
typedef struct {
    stencil_set coefficients;
    bool numbers[STENCIL_MAX_NUMBERS];
    bool series; /* The first. */
    bool amounts;
} stencil_unknowns;

typedef struct {
    stencil_unit *unit;
    const stencil_model *model;
    stencil_unknowns unknowns;
    const stencil_type *real;
    stencil_term_spec *terms; /* They move as the graph grows. */
    int count, capacity;
    stencil_term *buckets;
    const stencil_token *token; /* Of the code that is being traced. */
    int *marks, mark;           /* For each term: the latest listing that has met it. */
} stencil_graph;

typedef struct {
    stencil_term *at;
    int count, capacity;
} stencil_terms;

/* What an update stores. */
typedef struct {
    int array, component;
    stencil_term value;
    bool previous; /* Whether it becomes the array's previous level. */
} stencil_result;

typedef struct {
    stencil_result *at;
    int count, capacity;
} stencil_results;

/* ---- graph.c ---- */

stencil_graph *stencil_graph_create(stencil_unit *unit, const stencil_model *model, const stencil_unknowns *unknowns);
/* Makes room for one more element in a list of the graph's unit, and returns the list. */
void *stencil_graph_grow(const stencil_graph *graph, void *list, int count, int *capacity, size_t element);
void stencil_terms_add(const stencil_graph *graph, stencil_terms *terms, stencil_term term);
void stencil_results_add(const stencil_graph *graph, stencil_results *results, stencil_result result);

/* Finds or adds a term as it is, without working anything out. */
stencil_term stencil_term_intern(stencil_graph *graph, stencil_term_spec spec);
/* All that `roots` are made of, in rising order. */
stencil_terms stencil_graph_list(stencil_graph *graph, const stencil_term *roots, int count);
stencil_terms stencil_graph_list_results(stencil_graph *graph, const stencil_results *results);
/* A term's place in such a list, or -1. */
int stencil_terms_find(const stencil_terms *list, stencil_term term);

/* Whether the host can work it out, once for all the steps. */
static inline bool stencil_term_is_fixed(const stencil_term_spec *spec) {
    return !(spec->causes & (STENCIL_BY_STEP | STENCIL_BY_STATE | STENCIL_BY_OWN | STENCIL_BY_DEVICE));
}

static inline bool stencil_term_is_spread(const stencil_term_spec *spec) {
    return spec->offset[0] || spec->offset[1] || spec->offset[2];
}

/* ---- terms.c: these work out what is constant ---- */

stencil_term stencil_term_real(stencil_graph *graph, double value);
stencil_term stencil_term_whole(stencil_graph *graph, int64_t value, const stencil_type *type);
/* A number, an aspect, a series, the step or the amount. */
stencil_term stencil_term_given(stencil_graph *graph, stencil_term_kind kind, int number);
/* One of the model's arrays. `offset` may be NULL. */
stencil_term stencil_term_read(stencil_graph *graph, stencil_term_kind kind, int array, int component,
                               const int offset[3]);
stencil_term stencil_term_own(stencil_graph *graph, int array, const stencil_type *type, const int offset[3]);
stencil_term stencil_term_cast(stencil_graph *graph, const stencil_type *type, stencil_term a);
stencil_term stencil_term_unary(stencil_graph *graph, stencil_operator op, stencil_term a);
stencil_term stencil_term_join(stencil_graph *graph, stencil_term a, stencil_operator op, stencil_term b);
stencil_term stencil_term_choice(stencil_graph *graph, stencil_term condition, stencil_term a, stencil_term b);
/* 1 or 0. */
stencil_term stencil_term_truth(stencil_graph *graph, stencil_term a);
/* A function that gives a real. `b` may be STENCIL_NO_TERM. */
stencil_term stencil_term_call(stencil_graph *graph, const char *name, stencil_term a, stencil_term b);

bool stencil_term_is_truth(const stencil_term_spec *spec);
/* A comparison or a logical operator on two reals. */
bool stencil_reals_compare(stencil_operator op, double a, double b);

/* Gives STENCIL_NO_TERM, or what is to stand for a term. */
typedef stencil_term (*stencil_replacer)(stencil_graph *graph, stencil_term term, const void *context);
stencil_term stencil_term_replace(stencil_graph *graph, stencil_term root, stencil_replacer replace,
                                  const void *context);
/* The same formula in the cell that is `by` away. */
stencil_term stencil_term_shift(stencil_graph *graph, stencil_term root, const int by[3]);

/* ---- slopes.c ---- */

/* A call of a provided function, in terms of those whose slopes are known where that is possible. */
stencil_term stencil_term_provided(stencil_graph *graph, const char *name, const stencil_type *type,
                                   const stencil_term *arguments, int count);
/* `change` times a term's derivative by one of its parts. */
stencil_term stencil_term_pass(stencil_graph *graph, stencil_term term, int part, stencil_term change);
/* Replaces each result by its change. `replace` gives those of the active terms that have no parts. */
void stencil_results_differentiate(stencil_graph *graph, stencil_results *results, stencil_replacer replace,
                                   const void *context);

/* ---- trace.c ---- */

/* Every result of an update, or a refusal that quotes the line. */
stencil_results stencil_graph_trace(stencil_graph *graph, const stencil_update *update, const stencil_body *body);

/* ---- cut.c: the fewest vertices that part the sources of a network from its sinks ---- */

typedef struct stencil_network stencil_network;

stencil_network *stencil_network_create(const stencil_graph *graph, int vertices);
/* An end may be STENCIL_OUTSIDE, which makes the other a source or a sink. */
enum { STENCIL_OUTSIDE = -1 };
void stencil_network_link(stencil_network *network, int from, int to);
void stencil_network_protect(stencil_network *network, int vertex);
/* Says for each vertex whether it is in that least cut which is nearest to the sources. */
bool *stencil_network_cut(stencil_network *network);

/* ---- write.c ---- */

/* How a rewritten model has what a graph's terms name. */
typedef struct {
    stencil_set begun;    /* The arrays that the stage has written so far. */
    int first_series;     /* The column of the first. */
    int step_column;      /* Not zero: the column that has the step's number. */
    stencil_set recalled; /* Arrays whose previous level it mentions in any case. */
    const stencil_model *model;
} stencil_spelling;

const char *stencil_term_spell_constant(const stencil_graph *graph, stencil_term term);
/* Gives an update the text that stores these results, and the arrays that it names. */
void stencil_graph_write(stencil_graph *graph, const stencil_results *results, const stencil_spelling *spelling,
                         stencil_update *update);

/* ---- host.c ---- */

/* Fixed terms in a piece of a row. Both arrays have STENCIL_PIECE elements for each term of the list. */
typedef struct {
    const stencil_graph *graph;
    stencil_terms list;
    int64_t count;
    double *values, *slopes;
} stencil_piece;

/* Given the values of the terms without parts and the slopes of some others, adds up the slopes of them all. */
void stencil_piece_pull_back(const stencil_piece *piece);

#endif
