/* The grid on which a model's traces stand, as far as their coordinates show one. */
#ifndef STENCIL_SEGY_LATTICE_H
#define STENCIL_SEGY_LATTICE_H

#include "segy/headers.h"

typedef struct {
    int64_t shape[2];
    int64_t first, stride[2]; /* Cell (i, j) is header first + i * stride[0] + j * stride[1]. */
    double spacing[2], origin[2];
    const char *no_spacing, *no_origin; /* Why the file does not give it, to follow the file's name, or NULL. */
} stencil_segy_lattice;

/* `headers` lie in C order over `shape`, whose second count is 1 in 2D. A grid along x and y is turned to rise. */
stencil_segy_lattice stencil_segy_lattice_fit(const stencil_segy_header *headers, int ndim, const int64_t shape[2]);

#endif
