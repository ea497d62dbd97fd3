/* What the trace headers say, with their scalars applied. */
#ifndef STENCIL_SEGY_HEADERS_H
#define STENCIL_SEGY_HEADERS_H

#include "segy/input.h"

typedef enum {
    STENCIL_SEGY_MIDPOINT,
    STENCIL_SEGY_SOURCE,
    STENCIL_SEGY_RECEIVER,
    STENCIL_SEGY_POINTS
} stencil_segy_point;

typedef struct {
    int32_t index; /* In the file. */
    int32_t record;
    int32_t line[2]; /* Inline and crossline. */
    uint16_t interval;
    int16_t scalar;                        /* Of x and y. */
    bool live;                             /* Neither dead, nor a dummy, nor auxiliary. */
    bool angles;                           /* Whether x and y are longitude and latitude. */
    double delay;                          /* In milliseconds, or for a model in units of length. */
    double points[STENCIL_SEGY_POINTS][3]; /* x, y and depth. */
} stencil_segy_header;

/* Reads every header into an array, which needs free() even after a failure. */
stencil_status stencil_segy_headers_read(stencil_segy_input *input, stencil_segy_header **headers);

/* The interval on which the binary header and `count` traces agree, in the file's unit. A message ends in `advice`. */
stencil_status stencil_segy_headers_interval(const stencil_segy_input *input, const stencil_segy_header *headers,
                                             int64_t count, const char *advice, double *interval);

/* Refuses traces whose delays differ. */
stencil_status stencil_segy_headers_check_delay(const stencil_segy_input *input, const stencil_segy_header *headers,
                                                int64_t count, const char *advice);

/* Whether any trace has a coordinate of `point` on `axis` that is not zero. */
bool stencil_segy_headers_have(const stencil_segy_header *headers, int64_t count, stencil_segy_point point, int axis);

#endif
