/* A solver's program while it is printed. The host prints what differs from model to model, and the files of kernels/
 * hold the rest. */
#ifndef STENCIL_CODEGEN_PAGE_H
#define STENCIL_CODEGEN_PAGE_H

#include "codegen/arguments.h"

typedef struct {
    const stencil_arrays *arrays;
    const stencil_model *model;
    const stencil_plan *plan;
    const stencil_arguments *arguments;
    stencil_text *out;
    const struct stencil_readers *readers; /* While an update is printed. */
} stencil_page;

/* For each array's current and previous level: if it is not empty, an update reads that with stencil_<reader>_<array>,
 * which takes what stencil_now_<array> does. */
typedef struct stencil_readers {
    char of[STENCIL_MAX_ARRAYS][2][20];
} stencil_readers;

/* What a schedule adds to a program. All but the last are optional. */
typedef struct {
    void (*head)(const stencil_page *page); /* Before the updates. */
    /* These two come before and after each of a step's. */
    void (*readers)(const stencil_page *page, const stencil_update *update, const stencil_body *body,
                    stencil_readers *readers);
    void (*update)(const stencil_page *page, const stencil_update *update);
    void (*kernels)(const stencil_page *page);
} stencil_skeleton;

/* `tables` is empty, or for an export what takes the place of most arguments. */
stencil_status stencil_program_print(const stencil_arrays *arrays, const stencil_traits *device,
                                     const stencil_skeleton *skeleton, const char *tables, stencil_text *out);

/* ---- page.c ---- */

/* What an array is called within the names of its functions and variables: its own name, and its number. */
stencil_phrase stencil_array_tag(const stencil_model *model, int array);
/* Adds text, with that in place of each @. */
void stencil_page_add(const stencil_page *page, int array, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* "now", "prev" or "next". With two levels, the previous one is also the next. */
const char *stencil_level_name(const stencil_page *page, int array, int level);

/* ---- state.c: what comes before kernels/engine/state.cl ---- */

/* Whether a coefficient is a number that a launch reads once. */
bool stencil_page_is_uniform(const stencil_page *page, int array);
/* Whether an array is stored in other units than the updates see. */
bool stencil_page_is_scaled(const stencil_page *page, int array);
void stencil_page_print_state(const stencil_page *page);

/* ---- accessors.c: each array's functions, and the lists of arrays ---- */

/* Whether its stores zero a free surface, which no launch for its ghost cells will. */
bool stencil_page_zeroes_surfaces(const stencil_page *page, int array);
/* The lane of an array that is written back. With the arrays' count, how many lanes there are. */
int stencil_page_lane(const stencil_page *page, int array);
void stencil_page_print_accessors(const stencil_page *page);

/* ---- updates.c ---- */

void stencil_page_print_update(const stencil_page *page, const stencil_skeleton *skeleton, int number,
                               const stencil_body *body);
/* What runs them: a list of those of stages, and functions for the sources and the receivers. */
void stencil_page_print_dispatch(const stencil_page *page);

#endif
