/* What a model knows of how it nears its steady state. A run that has none of this is judged by its changes alone. */
#ifndef STENCIL_ENGINE_SETTLING_H
#define STENCIL_ENGINE_SETTLING_H

#include "solver/solver.h"

/* It starts zeroed, and every part must fill it alike. */
struct stencil_settling {
    double steps;  /* Its slowest mode falls by a factor of e within so many. Infinite if it has no steady state. */
    bool sure;     /* Whether that holds whatever the geometry. */
    double swing;  /* The steps in half of its slowest oscillation. */
    double ulps;   /* How far rounding can move its steady state, short of a stall, in units in the last place. */
    bool dithered; /* Whether changes that are too small for its type still add up. */
    int derived;   /* How many of its first derived fields must settle. */
};

/* The cells from side to side, in units of the least spacing, along the longest axis. */
static inline double stencil_settling_length(const stencil_solver *solver) {
    double longest = 0;
    for (int outer = 0; outer < solver->grid->ndim; outer++) {
        int axis = stencil_axis_inner(solver->grid->ndim, outer);
        double length = (double)stencil_field_length(solver->model.arrays[0].field, axis) * solver->grid->spacing[axis];
        longest = length > longest ? length : longest;
    }
    return longest / solver->grid->least_spacing;
}

#endif
