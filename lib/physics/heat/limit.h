/* The stability limit of heat's time step. */
#ifndef STENCIL_MODELS_HEAT_LIMIT_H
#define STENCIL_MODELS_HEAT_LIMIT_H

#include "field/field.h"

/* A material's property over the cells that a field covers: the view's values, or if `numerator` is not zero, that over
 * them. */
typedef struct {
    const stencil_view *view;
    double numerator;
} stencil_property;

/* The limit is the least, over cells, of the capacity divided by the sum of k / h^2 over the cell's faces. If
 * `monotone`, a wall that pulls harder than a neighbour counts for more, so that no cell overshoots. */
stencil_status stencil_heat_settle_dt(const stencil_field *field, stencil_property conductivity,
                                      stencil_property capacity, bool monotone, double *dt);

#endif
