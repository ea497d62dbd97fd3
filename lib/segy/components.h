/* Which traces of a file belong to its gathers. */
#ifndef STENCIL_SEGY_COMPONENTS_H
#define STENCIL_SEGY_COMPONENTS_H

#include "segy/headers.h"

/* Moves the live traces of `component` to the front, and counts them. Without one, the file must have only one. */
stencil_status stencil_segy_component_keep(const stencil_segy_input *input, int64_t component,
                                           stencil_segy_header *headers, int64_t *count);

#endif
