/* Gives each trace of a model its cell. */
#ifndef STENCIL_SEGY_CELLS_H
#define STENCIL_SEGY_CELLS_H

#include "segy/lattice.h"

/* Sets the lattice's shape, and its ndim if that is 0. Cells take the place of the headers' line numbers. */
stencil_status stencil_segy_cells_assign(const stencil_segy_input *input, stencil_segy_header *headers, bool gaps,
                                         stencil_segy_lattice *lattice);

/* Finds the grid on which the traces' `point` lies, in any order and at any angle, or returns false. The plane's cells
 * count from some trace, and its second axis is the one along which the file starts. */
bool stencil_segy_cells_search(const stencil_segy_header *headers, int64_t count, stencil_segy_point point,
                               stencil_segy_plane *plane);

#endif
