/* The materials at sources and receivers. */
#ifndef STENCIL_PHYSICS_MEDIA_SAMPLES_H
#define STENCIL_PHYSICS_MEDIA_SAMPLES_H

#include "points/points.h"

/* Gives every part, for each point, the value of each of `count` views in its nearest cell. Those are over the cells
 * that the field covers. Free the result. */
stencil_status stencil_materials_sample(const stencil_field *field, const stencil_view *views, int count,
                                        stencil_positions positions, double **values);

#endif
