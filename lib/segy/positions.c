/* The sources and receivers of gathers, from the file or from the caller. */
#include "base/error.h"
#include "base/host.h"
#include "segy/arrays.h"
#include "segy/chart.h"

static int64_t rows(const stencil_segy_gathers *gathers, stencil_segy_point point) {
    return point == STENCIL_SEGY_SOURCE ? gathers->info.shots : gathers->info.traces;
}

static stencil_status get(const stencil_segy_gathers *gathers, stencil_segy_point point, double *positions,
                          uint64_t bytes) {
    int ndim = (int)gathers->info.ndim;
    stencil_view view;
    STENCIL_TRY(stencil_view_of_output(positions, STENCIL_F64, bytes, NULL, 2,
                                       (int64_t[]){rows(gathers, point), 1, ndim}, &view));
    const stencil_segy_chart chart = stencil_segy_chart_make(gathers, NULL);
    STENCIL_TRY(stencil_segy_chart_check(&chart, point));
    for (const stencil_segy_gather *shot = gathers->shots; shot < gathers->shots + gathers->info.shots; shot++)
        for (int64_t i = 0; i < (point == STENCIL_SEGY_SOURCE ? 1 : shot->count); i++) {
            double position[3];
            stencil_segy_chart_locate(&chart, &shot->headers[i], point, position);
            for (int axis = 0; axis < ndim; axis++)
                *positions++ = position[stencil_axis_inner(ndim, axis)];
        }
    return STENCIL_OK;
}

stencil_status stencil_segy_gathers_get_sources(const stencil_segy_gathers *gathers, double *positions,
                                                uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(gathers);
    return get(gathers, STENCIL_SEGY_SOURCE, positions, bytes);
}

stencil_status stencil_segy_gathers_get_receivers(const stencil_segy_gathers *gathers, double *positions,
                                                  uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(gathers);
    return get(gathers, STENCIL_SEGY_RECEIVER, positions, bytes);
}

static void supply(stencil_segy_gathers *gathers, stencil_segy_point point, const stencil_view *view) {
    int64_t ndim = gathers->info.ndim;
    for (int64_t shot = 0; shot < gathers->info.shots; shot++)
        for (int64_t i = 0; i < gathers->shots[shot].count; i++) {
            stencil_segy_header *header = &gathers->shots[shot].headers[i];
            int64_t row = point == STENCIL_SEGY_SOURCE ? shot : gathers->shots[shot].first + i;
            double position[3];
            stencil_view_load(view, (int64_t[]){row, 0, 0}, ndim, position);
            header->points[point][0] = position[0];
            header->points[point][1] = ndim == 3 ? position[1] : 0;
            header->depths[point] = position[ndim - 1];
        }
    gathers->standing[point] = ndim == 3 ? STENCIL_SEGY_ON_MAP : STENCIL_SEGY_ON_GRID;
}

stencil_status stencil_segy_gathers_set_positions(stencil_segy_gathers *gathers, const stencil_array *sources,
                                                  const stencil_array *receivers) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(gathers);
    const stencil_array *arrays[2] = {sources, receivers};
    stencil_view views[2];
    for (stencil_segy_point point = STENCIL_SEGY_SOURCE; point <= STENCIL_SEGY_RECEIVER; point++)
        if (arrays[point])
            STENCIL_TRY(stencil_segy_view(arrays[point], point == STENCIL_SEGY_SOURCE ? "sources" : "receivers", 2,
                                          (int64_t[]){rows(gathers, point), 1, gathers->info.ndim}, STENCIL_F64,
                                          &views[point]));
    for (stencil_segy_point point = STENCIL_SEGY_SOURCE; point <= STENCIL_SEGY_RECEIVER; point++)
        if (arrays[point])
            supply(gathers, point, &views[point]);
    return STENCIL_OK;
}
