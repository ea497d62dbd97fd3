/* A solver's sources and their wavelets. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "points/points.h"

static void free_sources(stencil_sources *sources) {
    while (sources) {
        stencil_sources *next = sources->next;
        free(sources->positions.at);
        free(sources->wavelets);
        free(sources);
        sources = next;
    }
}

stencil_status stencil_sources_attach(stencil_points *points, stencil_positions positions, int array, int64_t samples,
                                      double *wavelets, int64_t first_step) {
    stencil_sources *sources = stencil_host_allocate(1, sizeof *sources, "the sources");
    positions = stencil_positions_copy(positions, array);
    if (!sources || !positions.at || !wavelets) {
        free(sources);
        free(positions.at);
        free(wavelets);
        return STENCIL_NO_MEMORY;
    }
    *sources = (stencil_sources){points->sources, positions, array, samples, first_step, wavelets};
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

void stencil_sources_release(stencil_points *points) {
    free_sources(points->sources);
    points->sources = NULL;
    points->current = false;
}

stencil_status stencil_wavelet_ricker(double frequency, double dt, int64_t samples, double delay, double *wavelet) {
    STENCIL_ENTER();
    if (!(frequency > 0 && dt > 0 && isfinite(frequency) && isfinite(dt) && isfinite(delay)) || samples < 0)
        return stencil_fail(
            STENCIL_INVALID,
            "a Ricker wavelet needs a positive frequency and dt, a count of samples and a finite delay, "
            "not %g, %g, %" PRId64 " and %g",
            frequency, dt, samples, delay);
    if (samples > 0)
        STENCIL_REQUIRE(wavelet);
    for (int64_t n = 0; n < samples; n++) {
        double x = M_PI * frequency * ((double)n * dt - delay);
        wavelet[n] = (1 - 2 * x * x) * exp(-x * x);
    }
    return STENCIL_OK;
}
