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
    *sources = (stencil_sources){points->sources,           positions, array, samples, first_step, .wavelets = wavelets,
                                 .serial = ++points->groups};
    points->sources = sources;
    points->current = false;
    return STENCIL_OK;
}

stencil_status stencil_sources_add_copy(stencil_points *points, const stencil_sources *group) {
    const stencil_signals *signals = &group->signals;
    STENCIL_TRY(stencil_sources_attach(
        points, group->positions, group->array, group->samples,
        stencil_host_copy(group->wavelets, group->positions.count * group->samples, sizeof(double), "the wavelets"),
        group->first_step));
    stencil_signals *own = &points->sources->signals;
    points->sources->serial = group->serial;
    points->sources->holds = group->holds;
    if (!signals->wavelets)
        return STENCIL_OK;
    *own = *signals;
    own->wavelets =
        stencil_host_copy(signals->wavelets, signals->count * signals->samples, sizeof(double), "the wavelets");
    own->delays =
        signals->delays ? stencil_host_copy(signals->delays, signals->count, sizeof(double), "the delays") : NULL;
    return own->wavelets && (own->delays || !signals->delays) ? STENCIL_OK : STENCIL_NO_MEMORY;
}

/* Sums over sources follow the order of their groups, so the copies keep it. */
stencil_status stencil_sources_copy(stencil_points *points, const stencil_points *others) {
    stencil_sources *turned = NULL;
    for (const stencil_sources *group = others->sources; group; group = group->next)
        STENCIL_TRY(stencil_sources_add_copy(points, group));
    while (points->sources) {
        stencil_sources *group = points->sources;
        points->sources = group->next;
        group->next = turned;
        turned = group;
    }
    points->sources = turned;
    return STENCIL_OK;
}

void stencil_sources_measure(const stencil_sources *group, int64_t shape[3]) {
    shape[0] = group->signals.wavelets ? group->signals.count : group->positions.count;
    shape[1] = 1;
    shape[2] = group->signals.wavelets ? group->signals.samples : group->samples;
}

static stencil_status sample(stencil_sources *group, double dt) {
    double *wavelets = NULL;
    if (!group->signals.wavelets)
        return STENCIL_OK;
    STENCIL_TRY(stencil_signals_sample(&group->signals, dt, &wavelets, &group->samples));
    free(group->wavelets);
    group->wavelets = wavelets;
    return STENCIL_OK;
}

stencil_status stencil_sources_replace(stencil_sources *group, double *wavelets, double dt) {
    double **own = group->signals.wavelets ? &group->signals.wavelets : &group->wavelets;
    if (!wavelets)
        return STENCIL_NO_MEMORY;
    free(*own);
    *own = wavelets;
    return sample(group, dt);
}

double stencil_sources_take(const stencil_model *model, const stencil_sources *group, int64_t line, int64_t step) {
    stencil_series wavelet = stencil_sources_wavelet(group, line);
    return group->positions.at->row ? stencil_series_at(&wavelet, step + 1)
                                    : stencil_wavelet_take(model, group->positions.at->array, &wavelet, step);
}

stencil_status stencil_sources_retime(stencil_points *points, double dt) {
    for (stencil_sources *group = points->sources; group; group = group->next)
        STENCIL_TRY(sample(group, dt));
    return STENCIL_OK;
}

void stencil_sources_release(stencil_points *points) {
    free_sources(points->sources);
    points->sources = NULL;
    points->current = false;
}
