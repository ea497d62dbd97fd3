/* What the elastic solver's files share. */
#ifndef STENCIL_PHYSICS_ELASTIC_ELASTIC_H
#define STENCIL_PHYSICS_ELASTIC_ELASTIC_H

#include "physics/media/guides.h"
#include "physics/media/relaxation.h"
#include "physics/media/system.h"

enum { STENCIL_VP, STENCIL_VS, STENCIL_DENSITY, STENCIL_QUALITY, STENCIL_SOLID_INPUTS };

typedef struct {
    stencil_medium medium;
    stencil_relaxation relaxation; /* If the medium has a quality. */
    double fastest, slowest;
    stencil_guides guides;
} stencil_solid;

/* Its coefficients. The moduli are those for sudden changes, and the relaxations' weights follow the last. */
typedef enum { STENCIL_MASS, STENCIL_LAMBDA, STENCIL_SHEAR, STENCIL_WEIGHT } stencil_modulus;

/* solid.c */
/* Refuses an impossible material, and finds the speeds. */
stencil_status stencil_solid_measure(stencil_solid *solid);
/* A bit for each input that a modulus follows from. */
unsigned stencil_solid_materials(int modulus);
unsigned stencil_solid_axes(const stencil_solid *solid, int modulus);
/* Whether a cell of the whole grid's domain is on a free surface across that axis. */
bool stencil_solid_is_surface(const stencil_field *field, int axis, int64_t cell);
/* In `count` cells of a row of the domain, or beyond it. */
void stencil_solid_compute(const stencil_solid *solid, int modulus, const int64_t cell[3], int64_t count,
                           double *values);
void stencil_solid_find_slopes(const stencil_solid *solid, int modulus, stencil_slopes *slopes);

/* points.c: the hooks. */
stencil_status stencil_solid_shape_points(const stencil_solver *solver, const stencil_source_options *options,
                                          bool sources, stencil_positions *positions);
stencil_status stencil_solid_weigh_points(const stencil_solver *solver, stencil_positions positions);
stencil_status stencil_solid_tilt_points(const stencil_solver *solver, int input, stencil_positions positions);

/* guides.c */
stencil_status stencil_solid_find_guides(stencil_solid *solid);

/* limit.c: a dt that is stable, whatever the contrasts. */
stencil_status stencil_solid_limit(const stencil_solid *solid, int order, double *limit);

#endif
