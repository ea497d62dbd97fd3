/* What the tuner's files share. */
#ifndef STENCIL_TUNE_TUNE_H
#define STENCIL_TUNE_TUNE_H

#include "solver/solver.h"

/* ---- candidates.c ---- */

int stencil_move_count(void);

/* Changes one thing in `request`, which gave `plan`. False if that move is against the problem's own request, or is of
 * no use on the device. The moves that tend to gain most come first. */
bool stencil_request_move(const stencil_plan *plan, const stencil_problem *problem, int move, stencil_request *request);

/* ---- cache.c. Nothing here fails: what cannot be read or written is left out. ---- */

typedef struct {
    int64_t key;
    int64_t milliseconds; /* The budget that it had, or INT64_MAX if the search came to its end. */
    int64_t permille;     /* The speed, of which the automatic choice has 1000. */
    stencil_request request;
} stencil_verdict;

/* `path` is the caller's, or NULL for the default. The verdict has its key. */
bool stencil_cache_find(const char *path, stencil_verdict *verdict);
void stencil_cache_keep(const char *path, const stencil_verdict *verdict);

#endif
