/* The sources and receivers of gathers, from the file or from the caller. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "segy/arrays.h"
#include "segy/gathers.h"
#include "segy/words.h"

static int64_t rows(const stencil_segy_gathers *gathers, stencil_segy_point point) {
    return point == STENCIL_SEGY_SOURCE ? gathers->info.shots : gathers->info.traces;
}

static bool has_coordinates(const stencil_segy_gathers *gathers, stencil_segy_point point) {
    return stencil_segy_headers_have(gathers->headers, gathers->info.traces, point, 0) ||
           stencil_segy_headers_have(gathers->headers, gathers->info.traces, point, 1);
}

/* Zeros are a position for one shot or a vertical well, but mean empty words if several points would coincide. */
static stencil_status check_present(const stencil_segy_gathers *gathers, stencil_segy_point point) {
    const char *path = gathers->input.path;
    bool source = point == STENCIL_SEGY_SOURCE;
    if (has_coordinates(gathers, point) || strstr(gathers->input.text, STENCIL_SEGY_POSITIONS))
        return STENCIL_OK;
    if (!has_coordinates(gathers, source ? STENCIL_SEGY_RECEIVER : STENCIL_SEGY_SOURCE))
        return stencil_fail(
            STENCIL_INVALID,
            "%s has no coordinates, as bytes 73-88 are zero in every trace: supply sources and receivers", path);
    bool distinct = source ? gathers->info.shots == 1 : gathers->info.traces == gathers->info.shots;
    for (int64_t i = 1; i < gathers->info.traces && !distinct; i++)
        distinct = gathers->headers[i].points[point][2] != gathers->headers[0].points[point][2];
    if (!distinct)
        return stencil_fail(STENCIL_INVALID, "%s has no coordinates for its %s: supply them", path,
                            source ? "sources" : "receivers");
    return STENCIL_OK;
}

static stencil_status check_trace(const stencil_segy_gathers *gathers, stencil_segy_point point,
                                  const stencil_segy_header *header, const stencil_segy_header *first_of_shot) {
    const char *path = gathers->input.path;
    const double *own = header->points[point], *first = first_of_shot->points[point];
    if (header->angles)
        return stencil_fail(STENCIL_INVALID,
                            "%s gives coordinates in degrees or seconds of arc: project them, and supply sources and "
                            "receivers",
                            path);
    if (point == STENCIL_SEGY_SOURCE && (own[0] != first[0] || own[1] != first[1] || own[2] != first[2]))
        return stencil_fail(STENCIL_INVALID,
                            "traces %d and %d of %s share record %d but not their source: set by_source, or supply "
                            "sources",
                            first_of_shot->index, header->index, path, header->record);
    double line = gathers->headers->points[gathers->supplied[STENCIL_SEGY_SOURCE] ? point : STENCIL_SEGY_SOURCE][1];
    if (gathers->info.ndim == 2 && own[1] != line)
        return stencil_fail(STENCIL_INVALID,
                            "%s is not a line along x, as y is both %.10g and %.10g: take ndim 3, or supply sources "
                            "and receivers",
                            path, line, own[1]);
    return STENCIL_OK;
}

static stencil_status check_file(const stencil_segy_gathers *gathers, stencil_segy_point point) {
    STENCIL_TRY(check_present(gathers, point));
    STENCIL_TRY(stencil_segy_input_check_unit(&gathers->input, gathers->feet));
    for (const stencil_segy_gather *shot = gathers->shots; shot < gathers->shots + gathers->info.shots; shot++)
        for (int64_t i = 0; i < shot->count; i++)
            STENCIL_TRY(check_trace(gathers, point, &shot->headers[i], shot->headers));
    return STENCIL_OK;
}

static stencil_status get(const stencil_segy_gathers *gathers, stencil_segy_point point, double *positions,
                          uint64_t bytes) {
    int ndim = (int)gathers->info.ndim;
    stencil_view view;
    STENCIL_TRY(stencil_view_of_output(positions, STENCIL_F64, bytes, NULL, 2,
                                       (int64_t[]){rows(gathers, point), 1, ndim}, &view));
    if (gathers->supplied[point]) {
        memcpy(positions, gathers->supplied[point], bytes);
        return STENCIL_OK;
    }
    STENCIL_TRY(check_file(gathers, point));
    for (const stencil_segy_gather *shot = gathers->shots; shot < gathers->shots + gathers->info.shots; shot++)
        for (int64_t i = 0; i < (point == STENCIL_SEGY_SOURCE ? 1 : shot->count); i++)
            for (int axis = 0; axis < ndim; axis++)
                *positions++ = shot->headers[i].points[point][stencil_axis_inner(ndim, axis)];
    return STENCIL_OK;
}

stencil_status stencil_segy_gathers_get_sources(const stencil_segy_gathers *gathers, double *positions,
                                                uint64_t bytes) {
    STENCIL_REQUIRE(gathers);
    return get(gathers, STENCIL_SEGY_SOURCE, positions, bytes);
}

stencil_status stencil_segy_gathers_get_receivers(const stencil_segy_gathers *gathers, double *positions,
                                                  uint64_t bytes) {
    STENCIL_REQUIRE(gathers);
    return get(gathers, STENCIL_SEGY_RECEIVER, positions, bytes);
}

static stencil_status copy(const stencil_segy_gathers *gathers, stencil_segy_point point, const stencil_array *array,
                           const char *name, double **positions) {
    if (!array)
        return STENCIL_OK;
    const int64_t shape[3] = {rows(gathers, point), 1, gathers->info.ndim};
    stencil_view from;
    STENCIL_TRY(stencil_segy_view(array, name, 2, shape, STENCIL_F64, &from));
    if (!(*positions = stencil_host_allocate(shape[0] * shape[2], sizeof(double), name)))
        return STENCIL_NO_MEMORY;
    stencil_view to = stencil_view_dense(*positions, STENCIL_F64, 2, shape);
    stencil_view_copy(&to, &from);
    return STENCIL_OK;
}

stencil_status stencil_segy_gathers_set_positions(stencil_segy_gathers *gathers, const stencil_array *sources,
                                                  const stencil_array *receivers) {
    STENCIL_REQUIRE(gathers);
    double *copies[STENCIL_SEGY_POINTS] = {0};
    stencil_status status = copy(gathers, STENCIL_SEGY_SOURCE, sources, "sources", &copies[STENCIL_SEGY_SOURCE]);
    if (status == STENCIL_OK)
        status = copy(gathers, STENCIL_SEGY_RECEIVER, receivers, "receivers", &copies[STENCIL_SEGY_RECEIVER]);
    for (int point = 0; point < STENCIL_SEGY_POINTS; point++) {
        bool replace = status == STENCIL_OK && copies[point];
        free(replace ? gathers->supplied[point] : copies[point]);
        if (replace)
            gathers->supplied[point] = copies[point];
    }
    return status;
}
