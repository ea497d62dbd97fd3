/* Conjugate gradients on every level, each preconditioned by Jacobi's smoothing around up to two iterations on the
 * next: the K-cycle of Notay and Vassilevski (2008). That is not linear, so each direction is made conjugate to the
 * last. */
#include <math.h>

#include "base/error.h"
#include "multigrid/levels.h"

/* Chebyshev's weights, for the sweeps on each side. With one sweep on the coarser levels, the iterations for metal in
 * foam grow by over half from 64^3 cells to 256^3. */
enum { SWEEPS = 2 };
static const double weights[SWEEPS] = {0.57, 1.73};

static stencil_status visit(stencil_multigrid *multigrid, const stencil_level *level);

/* Turns `work[0]` into a better guess in its place. `sums` may be NULL, or gets its product with the last image. */
static stencil_status smooth(stencil_multigrid *multigrid, const stencil_level *level, double weight,
                             stencil_list work[2], double *sums) {
    const stencil_list guess = work[0];
    const stencil_list residual = level->of[STENCIL_RESIDUAL];
    work[0] = work[1];
    work[1] = guess;
    STENCIL_TRY(stencil_level_exchange(multigrid, level, guess));
    return stencil_level_run(multigrid, level,
                             (stencil_task){PASS_SMOOTH, residual, guess,
                                            sums ? level->of[STENCIL_IMAGE_OF_DIRECTION] : residual, work[0],
                                            .factor = weight},
                             sums);
}

// NOLINTNEXTLINE(misc-no-recursion): once for each level.
static stencil_status precondition(stencil_multigrid *multigrid, const stencil_level *level, stencil_list work[2],
                                   double *sums) {
    const stencil_list residual = level->of[STENCIL_RESIDUAL];
    bool last = level + 1 == multigrid->levels + multigrid->count;
    STENCIL_TRY(stencil_level_run(multigrid, level,
                                  (stencil_task){PASS_BEGIN, residual, .x = work[0], .factor = weights[0]}, NULL));
    for (int sweep = 1; sweep < SWEEPS; sweep++)
        STENCIL_TRY(smooth(multigrid, level, weights[sweep], work, NULL));
    if (!last) {
        STENCIL_TRY(stencil_level_exchange(multigrid, level, work[0]));
        STENCIL_TRY(
            stencil_level_run(multigrid, level, (stencil_task){PASS_REMAIN, residual, work[0], .x = work[1]}, NULL));
        STENCIL_TRY(stencil_level_restrict(multigrid, level, work[1], STENCIL_RESIDUAL));
        STENCIL_TRY(visit(multigrid, level + 1));
        STENCIL_TRY(stencil_level_prolong(multigrid, level, work[0]));
    }
    for (int sweep = SWEEPS - 1; sweep >= 0; sweep--)
        STENCIL_TRY(smooth(multigrid, level, weights[sweep], work, sweep ? NULL : sums));
    return STENCIL_OK;
}

typedef struct {
    double curvature; /* The last direction's product with its image, or 0 at first. */
    double length;    /* Of the best step along it. */
} search;

// NOLINTNEXTLINE(misc-no-recursion): once for each level.
static stencil_status find_direction(stencil_multigrid *multigrid, const stencil_level *level, search *s) {
    const stencil_list *of = level->of;
    stencil_list work[2] = {of[STENCIL_WORK], of[STENCIL_OTHER_WORK]};
    double sums[STENCIL_PASS_RESULTS] = {0};
    STENCIL_TRY(precondition(multigrid, level, work, s->curvature > 0 ? sums : NULL));
    double turn = s->curvature > 0 ? -sums[0] / s->curvature : 0;
    STENCIL_TRY(stencil_level_run(
        multigrid, level, (stencil_task){PASS_TURN, work[0], .x = of[STENCIL_DIRECTION], .factor = turn}, NULL));
    STENCIL_TRY(stencil_level_exchange(multigrid, level, of[STENCIL_DIRECTION]));
    STENCIL_TRY(stencil_level_run(
        multigrid, level,
        (stencil_task){PASS_APPLY, of[STENCIL_RESIDUAL], of[STENCIL_DIRECTION], .x = of[STENCIL_IMAGE_OF_DIRECTION]},
        sums));
    s->curvature = sums[0];
    s->length = sums[0] > 0 ? sums[1] / sums[0] : 0;
    return STENCIL_OK;
}

// NOLINTNEXTLINE(misc-no-recursion): once for each level.
static stencil_status visit(stencil_multigrid *multigrid, const stencil_level *level) {
    const stencil_list *of = level->of;
    /* The last level has no edges, so one iteration solves it. */
    bool last = level + 1 == multigrid->levels + multigrid->count;
    search s = {0};
    for (int iteration = 0; iteration < (last ? 1 : level->iterations); iteration++) {
        STENCIL_TRY(find_direction(multigrid, level, &s));
        STENCIL_TRY(stencil_level_run(multigrid, level,
                                      (stencil_task){PASS_DESCEND, of[STENCIL_IMAGE_OF_DIRECTION],
                                                     of[STENCIL_DIRECTION], .x = of[STENCIL_RESIDUAL],
                                                     .y = of[STENCIL_SOLUTION], .factor = s.length, .other = iteration},
                                      NULL));
    }
    return STENCIL_OK;
}

static stencil_status iterate(stencil_multigrid *multigrid, stencil_list total, stencil_solve *solve) {
    const stencil_list *of = multigrid->levels[0].of;
    search s = {0};
    for (solve->iterations = 1;; solve->iterations++) {
        double sums[STENCIL_PASS_RESULTS];
        STENCIL_TRY(find_direction(multigrid, multigrid->levels, &s));
        STENCIL_TRY(stencil_level_run(multigrid, multigrid->levels,
                                      (stencil_task){PASS_CONCLUDE, of[STENCIL_IMAGE_OF_DIRECTION],
                                                     of[STENCIL_DIRECTION], .x = of[STENCIL_RESIDUAL], .total = total,
                                                     .factor = s.length, .other = s.length * solve->gain},
                                      sums));
        solve->norm = sqrt(sums[0]);
        solve->change = fabs(s.length * solve->gain) * sums[2];
        STENCIL_TRY(solve->watch ? solve->watch(solve->watcher, solve->iterations) : STENCIL_OK);
        if (!(solve->norm > solve->enough && solve->change > solve->settled && solve->iterations < solve->most))
            return STENCIL_OK;
    }
}

stencil_status stencil_multigrid_solve(stencil_multigrid *multigrid, stencil_solve *solve) {
    stencil_list *residual = &multigrid->levels->of[STENCIL_RESIDUAL];
    stencil_list total = {0};
    stencil_status status = stencil_list_borrow(multigrid, stencil_multigrid_residual(multigrid), residual);
    if (status == STENCIL_OK)
        status = stencil_list_borrow(multigrid, solve->total, &total);
    if (status == STENCIL_OK)
        status = iterate(multigrid, total, solve);
    return stencil_list_give_back(residual, stencil_list_give_back(&total, status));
}

/* A first level on the host keeps a copy. */
static stencil_status fetch_ground(const stencil_multigrid *multigrid) {
    void *copy = multigrid->levels->of[STENCIL_GROUND].host;
    size_t bytes = (size_t)multigrid->levels->length * sizeof(double);
    STENCIL_TRY(copy ? stencil_memory_fetch(stencil_multigrid_ground(multigrid), 0, bytes, bytes, 1, copy)
                     : STENCIL_OK);
    return copy ? stencil_context_await(multigrid->workers.grid->context, 0) : STENCIL_OK;
}

stencil_status stencil_multigrid_take_ground(stencil_multigrid *multigrid, bool *floating) {
    const stencil_level *end = multigrid->levels + multigrid->count;
    STENCIL_TRY(fetch_ground(multigrid));
    for (const stencil_level *level = multigrid->levels; level < end; level++) {
        double sums[STENCIL_PASS_RESULTS] = {0};
        STENCIL_TRY(stencil_level_run(multigrid, level, (stencil_task){PASS_DIVIDE, .x = level->of[STENCIL_INVERSE]},
                                      floating ? sums : NULL));
        if (floating)
            *floating = (level > multigrid->levels && *floating) || sums[0] > 0;
        STENCIL_TRY(level + 1 < end
                        ? stencil_level_restrict(multigrid, level, level->of[STENCIL_GROUND], STENCIL_GROUND)
                        : STENCIL_OK);
    }
    return STENCIL_OK;
}
