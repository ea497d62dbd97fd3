/* How the words of gathers become positions. */
#ifndef STENCIL_SEGY_CHART_H
#define STENCIL_SEGY_CHART_H

#include "segy/fit.h"
#include "segy/gathers.h"

typedef struct {
    const stencil_segy_gathers *gathers;
    stencil_segy_plane plane; /* The axes on the map, as unit steps, */
    double origin[2];         /* and the position of its corner. */
    bool missing[2];          /* Whether the file leaves out the sources, or the receivers. */
    bool derived[2];          /* Whether offsets stand in for them. */
    /* The point from which offsets count, or STENCIL_SEGY_POINTS if every source is taken to be at 0, and their way. */
    stencil_segy_point anchor;
    double heading[2];
    bool aimed; /* Whether each trace's midpoint shows the way to its receiver instead. */
    bool bent;  /* Whether two axes are wanted, but the points show no line. */
} stencil_segy_chart;

/* For the axes of `frame`, or with NULL for the gathers' own. */
stencil_segy_chart stencil_segy_chart_make(const stencil_segy_gathers *gathers, const stencil_segy_frame *frame);

/* Refuses sources or receivers that the chart cannot give. */
stencil_status stencil_segy_chart_check(const stencil_segy_chart *chart, stencil_segy_point point);

/* Two lateral coordinates, of which a line's second is the distance beside it, and the depth. */
void stencil_segy_chart_locate(const stencil_segy_chart *chart, const stencil_segy_header *header,
                               stencil_segy_point point, double position[3]);

/* 2 if the file's points show a straight line, or have no y. */
int stencil_segy_chart_count_axes(const stencil_segy_gathers *gathers);

#endif
