/* The levels of multigrid. The large ones are on the device, and split as the grid is. The small ones are on the host,
 * where a pass takes less time than a launch would, and every part has them whole. A tiny grid in one part has them all
 * there. */
#ifndef STENCIL_MULTIGRID_LEVELS_H
#define STENCIL_MULTIGRID_LEVELS_H

#include "multigrid/graph.h"
#include "multigrid/multigrid.h"

/* On the device or on the host, or on both if the caller fills it. The host's reals are doubles. */
typedef struct {
    stencil_memory *memory;
    void *host;
} stencil_list;

enum {
    STENCIL_WEIGHTS,
    STENCIL_STARTS,
    STENCIL_TARGETS,
    STENCIL_PARENTS, /* These three are the groups of the next level. */
    STENCIL_FAMILIES,
    STENCIL_CHILDREN,
    STENCIL_SENT, /* These four are the links. */
    STENCIL_RECEIVED,
    STENCIL_ORIGINALS,
    STENCIL_COPIES,
    STENCIL_GROUND, /* The others are vectors. */
    STENCIL_INVERSE,
    STENCIL_RESIDUAL,
    STENCIL_DIRECTION,
    STENCIL_IMAGE_OF_DIRECTION,
    STENCIL_WORK,
    STENCIL_OTHER_WORK,
    STENCIL_SOLUTION, /* The first level has the caller's total instead. */
    STENCIL_LISTS
};

typedef struct {
    stencil_pass shape;
    int64_t length, groups;
    bool on_host;
    int iterations;      /* That a visit takes at most. */
    stencil_links links; /* Without their lists. */
    stencil_list of[STENCIL_LISTS];
} stencil_level;

enum { STENCIL_MOST_LEVELS = 48 };

struct stencil_multigrid {
    stencil_workers workers;
    stencil_level levels[STENCIL_MOST_LEVELS];
    int count;
    int64_t offset; /* Of this part's nodes, in the host's first level. */
    /* Room for what goes to other parts, or to the host's levels. The host has twice as much. */
    stencil_list parcel;
    int64_t bytes;
};

/* A pass and its operands. A count of 0 stands for the level's nodes. */
typedef struct {
    int task;
    stencil_list a, b, c, x, y, from, to, total;
    double factor, other;
    int64_t count, words;
} stencil_task;

/* passes.c. `results` is NULL unless they are wanted, which waits for the device and joins those of all parts. */
stencil_status stencil_level_run(stencil_multigrid *multigrid, const stencil_level *level, stencil_task task,
                                 double results[STENCIL_PASS_RESULTS]);
/* The first gives a vector of the device as the first level takes it, and the second ends that, and passes on `status`.
 */
stencil_status stencil_list_borrow(const stencil_multigrid *multigrid, stencil_memory *vector, stencil_list *list);
stencil_status stencil_list_give_back(stencil_list *list, stencil_status status);
/* Fills a vector's ghosts. */
stencil_status stencil_level_exchange(stencil_multigrid *multigrid, const stencil_level *level, stencil_list vector);
/* The first sums a vector into the next level's list `to`, and the second adds that level's solution to a vector. */
stencil_status stencil_level_restrict(stencil_multigrid *multigrid, const stencil_level *level, stencil_list vector,
                                      int to);
stencil_status stencil_level_prolong(stencil_multigrid *multigrid, const stencil_level *level, stencil_list vector);

#endif
