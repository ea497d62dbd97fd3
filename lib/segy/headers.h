/* What the trace headers say, with their scalars applied. */
#ifndef STENCIL_SEGY_HEADERS_H
#define STENCIL_SEGY_HEADERS_H

#include "segy/input.h"

/* How a message that refuses degrees goes on. */
#define STENCIL_SEGY_ANGLES \
    "gives coordinates in degrees or seconds of arc (if they are lengths, ignore the word coordinate_units, byte 89)"

typedef enum {
    STENCIL_SEGY_SOURCE,
    STENCIL_SEGY_RECEIVER,
    STENCIL_SEGY_MIDPOINT,
    STENCIL_SEGY_POINTS
} stencil_segy_point;

typedef struct {
    int32_t index; /* In the file. */
    int32_t record;
    int32_t line[2]; /* Inline and crossline, until a model puts the trace's cell here. */
    uint16_t interval;
    int16_t scalar; /* Of x and y. */
    int16_t kind;   /* The code at byte 29. */
    bool angles;    /* Whether x and y are longitude and latitude. */
    bool noise;   /* Whether the header was never written. It then has the last one's record and delay, and no more. */
    double delay; /* In milliseconds, or for a model in units of length. */
    double points[STENCIL_SEGY_POINTS][2]; /* x and y. */
    double depths[2];                      /* Of the source and the receiver. */
    double offset;
} stencil_segy_header;

/* Checks every header, and reads them into an array that needs free() even after a failure. `headers` may be NULL. */
stencil_status stencil_segy_headers_read(stencil_segy_input *input, stencil_segy_header **headers);

/* A time of the header in hand, in milliseconds. */
double stencil_segy_headers_time(const stencil_segy_input *input, int byte);

/* The interval on which the binary header and `count` traces agree, in the file's unit. A message ends in `advice`. */
stencil_status stencil_segy_headers_interval(const stencil_segy_input *input, const stencil_segy_header *headers,
                                             int64_t count, const char *advice, double *interval);

/* Refuses traces whose delays differ. */
stencil_status stencil_segy_headers_check_delay(const stencil_segy_input *input, const stencil_segy_header *headers,
                                                int64_t count, const char *advice);

/* Whether any trace has an x or a y of `point` that is not zero. */
bool stencil_segy_headers_have(const stencil_segy_header *headers, int64_t count, stencil_segy_point point);

/* The coarsest step in which the traces' x and y are stored. */
double stencil_segy_headers_unit(const stencil_segy_header *headers, int64_t count);

#endif
