/* Grids. Their lists are over the three inner axes of base/view.h, and an absent axis has one cell. */
#ifndef STENCIL_FIELD_GRID_H
#define STENCIL_FIELD_GRID_H

#include "base/references.h"
#include "base/view.h"
#include "device/device.h"

struct stencil_grid {
    stencil_references references;
    stencil_context *context;
    int ndim;
    int64_t shape[3];
    double spacing[3];
    double origin[3];
    double least_spacing;
};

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

#endif
