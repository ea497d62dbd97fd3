/* A file of shot gathers. */
#ifndef STENCIL_SEGY_GATHERS_H
#define STENCIL_SEGY_GATHERS_H

#include "segy/headers.h"

typedef struct {
    stencil_segy_header *headers;
    int64_t count;
    int64_t first; /* Traces in the shots before it. */
} stencil_segy_gather;

/* What the headers hold for the sources, or for the receivers. */
typedef enum {
    STENCIL_SEGY_FROM_FILE,
    STENCIL_SEGY_ON_MAP, /* The caller's x, y and depth. */
    STENCIL_SEGY_ON_GRID /* Final positions: the caller's along a line, or those that were placed. */
} stencil_segy_standing;

struct stencil_segy_gathers {
    stencil_segy_input input;
    stencil_segy_gathers_info info;
    bool feet, placed;
    int statics;                  /* The sign with which they are applied, or 0. */
    stencil_segy_header *headers; /* Of the live traces, with each shot's together. */
    stencil_segy_gather *shots;
    stencil_segy_standing standing[2];
};

/* Brings the headers together again after shots have lost their last traces, and forgets the shots that are empty. */
void stencil_segy_gathers_close_up(stencil_segy_gathers *gathers);

#endif
