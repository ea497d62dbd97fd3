/* A solver's sources and their wavelets. */
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "points/points.h"

static void free_sources(stencil_sources *sources) {
    while (sources) {
        stencil_sources *next = sources->next;
        free(sources->positions.at);
        free(sources->wavelets);
        free(sources->signals.wavelets);
        free(sources->signals.delays);
        free(sources);
        sources = next;
    }
}

stencil_status stencil_sources_attach(stencil_points *points, stencil_positions positions, int array, int64_t samples,
                                      double *wavelets, int64_t first_step) {
    stencil_sources *sources = stencil_host_allocate(1, sizeof *sources, "the sources");
    positions = stencil_positions_copy(positions, positions.joined ? -1 : array);
    if (!sources || !positions.at || !wavelets) {
        free(sources);
        free(positions.at);
        free(wavelets);
        return STENCIL_NO_MEMORY;
    }
    *sources = (stencil_sources){points->sources, positions, array, samples, first_step, .wavelets = wavelets};
    points->sources = sources;
    points->current = false;
    return STENCIL_OK;
}

stencil_status stencil_sources_copy(stencil_points *points, const stencil_points *others) {
    for (const stencil_sources *group = others->sources; group; group = group->next)
        STENCIL_TRY(stencil_sources_attach(
            points, group->positions, group->array, group->samples,
            stencil_host_copy(group->wavelets, group->positions.count * group->samples, sizeof(double), "the wavelets"),
            0));
    return STENCIL_OK;
}

stencil_status stencil_sources_retime(stencil_points *points, double dt) {
    for (stencil_sources *group = points->sources; group; group = group->next) {
        double *wavelets = NULL;
        if (!group->signals.wavelets)
            continue;
        STENCIL_TRY(stencil_signals_sample(&group->signals, dt, &wavelets, &group->samples));
        free(group->wavelets);
        group->wavelets = wavelets;
    }
    return STENCIL_OK;
}

void stencil_sources_release(stencil_points *points) {
    free_sources(points->sources);
    points->sources = NULL;
    points->current = false;
}
