/* The words by which a model's trace is known, which an image can carry too. */
#ifndef STENCIL_SEGY_LABELS_H
#define STENCIL_SEGY_LABELS_H

#include "segy/headers.h"

stencil_status stencil_segy_label_read(stencil_segy_input *input, const stencil_segy_header *header, int64_t cell,
                                       int32_t label[STENCIL_SEGY_LABEL]);

/* Whether any of `count` labels has coordinates. */
bool stencil_segy_labels_are_placed(const int32_t *labels, int64_t count);

/* Puts its line numbers in a header, and its coordinates too if `placed`. */
void stencil_segy_label_write(const int32_t label[STENCIL_SEGY_LABEL], bool placed, char *header);

#endif
