/* The grid on which a model's traces stand, as far as their coordinates show one. */
#ifndef STENCIL_SEGY_LATTICE_H
#define STENCIL_SEGY_LATTICE_H

#include "segy/fit.h"

typedef struct {
    int ndim;
    int64_t shape[2]; /* The second count is 1 in 2D. */
    double spacing[2], origin[2];
    stencil_segy_plane plane;           /* Zeros if the traces follow none, even roughly. */
    double slack;                       /* Twice how far rounding, or a survey's errors, moved a trace. */
    bool fitted;                        /* Whether the traces only lie about the plane. */
    const char *no_spacing, *no_origin; /* Why the file does not give it, to follow the file's name, or NULL. */
} stencil_segy_lattice;

/* The points that may give a model's positions, in the order in which they are tried. */
extern const stencil_segy_point stencil_segy_model_points[STENCIL_SEGY_POINTS];

/* Whether traces in the file's order are evenly spaced along a straight line. */
bool stencil_segy_lattice_is_line(const stencil_segy_header *headers, int64_t count);

/* Fills in a lattice that has its ndim and shape, from traces that have their cells. A grid along x and y is turned to
 * rise, and the cells with it. */
void stencil_segy_lattice_fit(stencil_segy_header *headers, int64_t count, stencil_segy_lattice *lattice);

#endif
