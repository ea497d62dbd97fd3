#ifndef STENCIL_SCHEDULE_WAVEFRONT_WAVEFRONT_H
#define STENCIL_SCHEDULE_WAVEFRONT_WAVEFRONT_H

#include "schedule/scheduler.h"

/* The plan's own numbers. */
enum {
    WAVEFRONT_LANES, /* These two are the patch of cells that one iteration computes. */
    WAVEFRONT_PLANES,
    WAVEFRONT_AHEAD,     /* How many cells along the row it prefetches, or 0. */
    WAVEFRONT_SHIFTS,    /* Whether neighbours along a row may come from shuffles. */
    WAVEFRONT_WRAPS_ROWS /* Whether whoever writes a periodic row fills its margins, in place of a halo. */
};

/* plan.c */
stencil_status stencil_wavefront_plan(const stencil_problem *problem, stencil_plan *plan);
void stencil_wavefront_focus(const stencil_problem *problem, stencil_plan *plan);

/* print.c */
void stencil_wavefront_print_head(const stencil_page *page);
void stencil_wavefront_print_readers(const stencil_page *page, const stencil_update *update, const stencil_body *body,
                                     stencil_readers *readers);
void stencil_wavefront_print_update(const stencil_page *page, const stencil_update *update);
void stencil_wavefront_print_kernels(const stencil_page *page);

#endif
