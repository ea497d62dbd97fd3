/* A file that is open for reading: its layout and its samples. */
#ifndef STENCIL_SEGY_INPUT_H
#define STENCIL_SEGY_INPUT_H

#include <segyio/segy.h>

#include "base/view.h"

typedef struct {
    segy_file *file;
    char *path;
    char text[SEGY_TEXT_HEADER_SIZE + 1];
    int format, samples, traces;
    int trace_bytes; /* Without the header. */
    long start;      /* The offset of the first trace. */
    double interval; /* As the binary header has it, or 0. */
    int system;      /* Metres, feet or neither. */
    void *stored;    /* Room for one trace, */
    double *values;  /* and for its values. */
} stencil_segy_input;

/* `input` starts zeroed, and needs closing even after a failure. */
stencil_status stencil_segy_input_open(stencil_segy_input *input, const char *path);
void stencil_segy_input_close(stencil_segy_input *input);

/* Refuses lengths whose unit is not the one that the caller expects. */
stencil_status stencil_segy_input_check_unit(const stencil_segy_input *input, bool feet);

/* The failure for a trace that segyio could not read. */
stencil_status stencil_segy_input_lost(const stencil_segy_input *input, int trace);

/* Reads a trace into the row of `view` that starts at `at`. */
stencil_status stencil_segy_input_read(stencil_segy_input *input, int trace, const stencil_view *view,
                                       const int64_t at[3]);

#endif
