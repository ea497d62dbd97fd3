/* Planes and lines through points on the map, by least squares. */
#ifndef STENCIL_SEGY_FIT_H
#define STENCIL_SEGY_FIT_H

#include "segy/headers.h"

/* Cell (i, j) lies at corner + i * step[0] + j * step[1]. */
typedef struct {
    double corner[2];
    double step[2][2];
} stencil_segy_plane;

/* Running means of i, j, x and y, and their sums of products about those. It starts zeroed. */
typedef struct {
    double count, mean[4], products[4][4];
} stencil_segy_sums;

void stencil_segy_sums_add(stencil_segy_sums *sums, double i, double j, const double point[2]);

/* An index that never varies gets a step of zero. */
stencil_segy_plane stencil_segy_plane_fit(const stencil_segy_sums *sums);

/* The fractional cell at `point`. It is not finite if the steps are parallel. */
void stencil_segy_plane_locate(const stencil_segy_plane *plane, const double point[2], double cell[2]);

typedef struct {
    double direction[2]; /* Of the nearest half degree of azimuth, so that a line's model and gathers agree on it. */
    bool straight;       /* To within the words' rounding, or a thousandth of its length. */
    bool sure;           /* Whether it has points between its ends. */
    bool slants;         /* Whether y changes along it by more than rounding or scatter explains. */
    double tolerance;
} stencil_segy_line;

/* Through the points `first` to `last` of every trace. The direction has either sign. */
stencil_segy_line stencil_segy_line_fit(const stencil_segy_header *headers, int64_t count, stencil_segy_point first,
                                        stencil_segy_point last);

/* Turns the direction to lead from one point to another, or returns false if they are too close to tell. */
bool stencil_segy_line_aim(stencil_segy_line *line, const double from[2], const double to[2]);

static inline double stencil_segy_dot(const double a[2], const double b[2]) { return a[0] * b[0] + a[1] * b[1]; }

static inline double stencil_segy_cross(const double a[2], const double b[2]) { return a[0] * b[1] - a[1] * b[0]; }

#endif
