/* A file being written: big-endian IEEE float32, in revision 1 unless its sampling needs revision 2. It has a
 * temporary name until it is finished. */
#ifndef STENCIL_SEGY_OUTPUT_H
#define STENCIL_SEGY_OUTPUT_H

#include <segyio/segy.h>

#include "base/replacement.h"
#include "base/view.h"

typedef struct {
    int ndim;
    bool feet;
    int64_t samples;
    int32_t interval, delay, delay_scalar; /* As words. */
    int32_t sorting;
    const char *title, *note; /* Lines of the textual header. */
} stencil_segy_layout;

typedef struct {
    stencil_segy_layout layout;
    segy_file *file; /* NULL once it is finished or given up. */
    stencil_replacement names;
    int traces;
    float *row;
} stencil_segy_output;

/* `output` starts zeroed, and needs closing even after a failure. */
stencil_status stencil_segy_output_open(stencil_segy_output *output, const char *path,
                                        const stencil_segy_layout *layout);

/* Refuses a file that is no longer open, or that has no room for `count` more traces. */
stencil_status stencil_segy_output_check(const stencil_segy_output *output, int64_t count);

/* Adds the row of `view` that starts at `at`. It fills in the words of `header` that all our traces have,
 * where they are zero. */
stencil_status stencil_segy_output_add(stencil_segy_output *output, char header[SEGY_TRACE_HEADER_SIZE],
                                       const stencil_view *view, const int64_t at[3]);

/* `ensemble` is the most traces in one. */
stencil_status stencil_segy_output_finish(stencil_segy_output *output, int64_t ensemble);

/* Removes a file that was not finished. */
void stencil_segy_output_close(stencil_segy_output *output);

#endif
