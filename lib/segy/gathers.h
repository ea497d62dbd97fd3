/* A file of shot gathers. */
#ifndef STENCIL_SEGY_GATHERS_H
#define STENCIL_SEGY_GATHERS_H

#include <stencil/segy.h>

#include "segy/headers.h"

typedef struct {
    const stencil_segy_header *headers;
    int64_t count;
    int64_t first; /* Traces in the shots before it. */
} stencil_segy_gather;

struct stencil_segy_gathers {
    stencil_segy_input input;
    stencil_segy_gathers_info info;
    bool feet;
    stencil_segy_header *headers; /* Of the live traces, with each shot's together. */
    stencil_segy_gather *shots;
    double *supplied[STENCIL_SEGY_POINTS]; /* The caller's positions, or NULL. */
};

#endif
