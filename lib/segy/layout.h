/* Finds where a file's traces lie, and how their samples are stored. */
#ifndef STENCIL_SEGY_LAYOUT_H
#define STENCIL_SEGY_LAYOUT_H

#include "segy/input.h"

/* `input` has its files and its path, and its `end` is the file's size. */
stencil_status stencil_segy_layout_read(stencil_segy_input *input);

/* Whether the file is one of Seismic Unix, which has no headers of its own. If so, all but `traces` is set. */
bool stencil_segy_layout_is_unix(stencil_segy_input *input);

/* Refuses a file if the traces' own counts of samples differ, and lead from the one at `offset` to the very end.
 * Counts that lead nowhere are stray, as cropping leaves them. */
stencil_status stencil_segy_layout_check_lengths(const stencil_segy_input *input, int64_t offset);

#endif
