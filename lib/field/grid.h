/* Grids. Their lists are over the three inner axes of base/view.h, and an absent axis has one cell. */
#ifndef STENCIL_FIELD_GRID_H
#define STENCIL_FIELD_GRID_H

#include "base/references.h"
#include "base/view.h"
#include "device/device.h"
#include "tables.h"
#include "team/team.h"

/* One part of the caller's grid, which is all of it unless that is split. */
struct stencil_grid {
    stencil_siblings siblings;
    stencil_references references;
    stencil_context *context;
    int ndim;
    int64_t shape[3], start[3]; /* Of this part. */
    int64_t whole[3];
    double spacing[3];
    double origin[3];
    double least_spacing;
    int64_t parts[3];

    const stencil_team *team; /* NULL unless it is split, and then `members`. */
    stencil_team members;
    stencil_cells *boxes;     /* Of every part. */
    int64_t neighbours[3][2]; /* Going round at the ends. */
    int64_t thinnest[3];      /* Of any part. */
};

static inline bool stencil_grid_has_ranks(const stencil_grid *grid) { return grid->team && grid->team->ranks; }

/* Begins a public function on a handle that has a `grid`. If that is split, it returns what `function` gives on each
 * part, which is to call the function again. The rest are members of its stencil_call. */
#define STENCIL_ON_EACH_PART(object, function, ...) \
    do { \
        if ((object) && stencil_team_awaits((object)->grid->team)) \
            return stencil_team_run((object)->grid->team, \
                                    (stencil_call){__func__, (function), .handle = (void *)(object), __VA_ARGS__}); \
    } while (0)

/* This part's cells, or all the grid's. */
static inline stencil_cells stencil_grid_own(const stencil_grid *grid) {
    const int64_t *start = grid->start;
    return (stencil_cells){{start[0], start[1], start[2]},
                           {start[0] + grid->shape[0], start[1] + grid->shape[1], start[2] + grid->shape[2]}};
}

static inline stencil_cells stencil_grid_all(const stencil_grid *grid) {
    return (stencil_cells){.end = {grid->whole[0], grid->whole[1], grid->whole[2]}};
}

/* Whether all its axes have one spacing. */
bool stencil_grid_is_even(const stencil_grid *grid);

static inline bool stencil_grid_has_axis(const stencil_grid *grid, int inner) {
    return inner == 2 || inner < grid->ndim - 1;
}

/* The caller's number for an inner axis that the grid has. */
static inline int stencil_grid_outer_axis(const stencil_grid *grid, int inner) {
    return inner == 2 ? grid->ndim - 1 : inner;
}

/* The square of the least spacing over this axis's. It brings a second difference to units of the least spacing. */
double stencil_grid_aspect(const stencil_grid *grid, int inner);

stencil_grid *stencil_grid_retain(stencil_grid *grid);

/* Checks that a caller's list is positive for every axis of the grid and zero beyond, or else all zero, and copies it
 * to the inner axes. Absent axes get 1, or 0 when the list is all zero. */
stencil_status stencil_grid_read_list(int ndim, const int64_t outer[STENCIL_MAX_AXES], const char *name,
                                      int64_t inner[3]);

/* A caller's box, or the whole grid for NULL. */
stencil_status stencil_grid_read_box(const stencil_grid *grid, const stencil_box *box, stencil_cells *cells);

/* A grid in one part, on the context's first device. */
stencil_status stencil_grid_create_whole(stencil_context *context, const stencil_grid_options *options,
                                         stencil_grid **grid);
/* All of a grid, on this part's device. */
stencil_status stencil_grid_copy_whole(const stencil_grid *grid, stencil_grid **copy);
/* Refuses a split grid. `what` completes "... needs a grid on one device". */
stencil_status stencil_grid_check_whole(const stencil_grid *grid, const char *what);

/* Turns a whole grid that has a team into its part. */
stencil_status stencil_grid_cut(stencil_grid *grid, const stencil_split *split);
/* Gives each rank the others' cells in a view over `box`, of which it has filled in its own. */
stencil_status stencil_grid_complete(const stencil_grid *grid, stencil_cells box, const stencil_view *view);

#endif
