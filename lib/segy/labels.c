#include "segy/labels.h"

#include <math.h>

#include "base/error.h"
#include "segy/words.h"

enum { SCALAR = 12, COORDINATES = 13 };

/* The byte of each number after the cell. The coordinates come in the order of the points. */
static const int bytes[STENCIL_SEGY_LABEL] = {0,   5,   9,  13, 17, 21, 25, 89,  189, 193,
                                              197, 201, 71, 73, 77, 81, 85, 181, 185};

/* The trace's own, unless its coordinates came from floats that it cannot hold. */
static int32_t choose_scalar(const stencil_segy_header *header) {
    double largest = 0, lost = 0;
    for (int i = 0; i < 2 * STENCIL_SEGY_POINTS; i++) {
        largest = fmax(largest, fabs(header->points[i / 2][i % 2]));
        lost = fmax(lost, stencil_segy_rounding(header->points[i / 2][i % 2], header->scalar));
    }
    int32_t finest = stencil_segy_finest_scalar(largest);
    return lost > 0 && finest ? finest : header->scalar;
}

stencil_status stencil_segy_label_read(stencil_segy_input *input, const stencil_segy_header *header, int64_t cell,
                                       int32_t label[STENCIL_SEGY_LABEL]) {
    STENCIL_TRY(stencil_segy_input_seek(input, header->index));
    label[0] = (int32_t)cell;
    for (int i = 1; i < SCALAR; i++)
        label[i] = stencil_segy_whole(stencil_segy_input_word(input, bytes[i]));
    label[SCALAR] = choose_scalar(header);
    for (int i = 0; i < 2 * STENCIL_SEGY_POINTS; i++)
        label[COORDINATES + i] = stencil_segy_word(header->points[i / 2][i % 2], label[SCALAR]);
    return STENCIL_OK;
}

bool stencil_segy_labels_are_placed(const int32_t *labels, int64_t count) {
    for (int64_t i = 0; i < count * STENCIL_SEGY_LABEL; i++)
        if (i % STENCIL_SEGY_LABEL >= COORDINATES && labels[i])
            return true;
    return false;
}

void stencil_segy_label_write(const int32_t label[STENCIL_SEGY_LABEL], bool placed, char *header) {
    for (int i = 1; i < (placed ? STENCIL_SEGY_LABEL : SCALAR); i++)
        if (bytes[i] != SEGY_TR_COORD_UNITS || (placed && label[i]))
            segy_set_field(header, bytes[i], label[i]);
}
