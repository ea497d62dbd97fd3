/* Sorts a file's traces into shots, and reads them. */
#include "segy/gathers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "segy/arrays.h"
#include "segy/words.h"

static int compare(double a, double b) { return (a > b) - (a < b); }

static int compare_shots(const stencil_segy_header *a, const stencil_segy_header *b, bool by_source) {
    if (!by_source)
        return compare(a->record, b->record);
    int order = 0;
    for (int axis = 0; axis < 3 && !order; axis++)
        order = compare(a->points[STENCIL_SEGY_SOURCE][axis], b->points[STENCIL_SEGY_SOURCE][axis]);
    return order;
}

static int compare_traces(const stencil_segy_header *a, const stencil_segy_header *b, bool by_source) {
    int order = compare_shots(a, b, by_source);
    return order ? order : compare(a->index, b->index);
}

static int source_order(const void *a, const void *b) { return compare_traces(a, b, true); }

static int record_order(const void *a, const void *b) { return compare_traces(a, b, false); }

static int file_order(const void *a, const void *b) {
    return compare(((const stencil_segy_gather *)a)->headers->index, ((const stencil_segy_gather *)b)->headers->index);
}

static stencil_status group(stencil_segy_gathers *gathers, bool by_source) {
    stencil_segy_header *headers = gathers->headers;
    int64_t traces = gathers->info.traces, shots = 1;
    qsort(headers, (size_t)traces, sizeof *headers, by_source ? source_order : record_order);
    for (int64_t i = 1; i < traces; i++)
        shots += compare_shots(&headers[i - 1], &headers[i], by_source) != 0;
    if (!(gathers->shots = stencil_host_allocate(shots, sizeof *gathers->shots, "the list of shots")))
        return STENCIL_NO_MEMORY;
    gathers->shots[0] = (stencil_segy_gather){.headers = headers, .count = 1};
    for (int64_t i = 1, shot = 0; i < traces; i++) {
        if (compare_shots(&headers[i - 1], &headers[i], by_source))
            gathers->shots[++shot].headers = &headers[i];
        gathers->shots[shot].count++;
    }
    qsort(gathers->shots, (size_t)shots, sizeof *gathers->shots, file_order);
    for (int64_t shot = 1; shot < shots; shot++)
        gathers->shots[shot].first = gathers->shots[shot - 1].first + gathers->shots[shot - 1].count;
    gathers->info.shots = shots;
    return STENCIL_OK;
}

static stencil_status keep_live(stencil_segy_gathers *gathers) {
    for (int i = 0; i < gathers->input.traces; i++)
        if (gathers->headers[i].live)
            gathers->headers[gathers->info.traces++] = gathers->headers[i];
    gathers->info.skipped = gathers->input.traces - gathers->info.traces;
    if (!gathers->info.traces)
        return stencil_fail(STENCIL_INVALID, "%s has only dead, dummy and auxiliary traces, by bytes 29-30",
                            gathers->input.path);
    return STENCIL_OK;
}

static stencil_status read_times(stencil_segy_gathers *gathers, const stencil_segy_gathers_options *options) {
    stencil_segy_gathers_info *info = &gathers->info;
    double microseconds = 0;
    if (options->sample_interval == 0)
        STENCIL_TRY(stencil_segy_headers_interval(&gathers->input, gathers->headers, info->traces,
                                                  "give sample_interval", &microseconds));
    if (!options->start_time)
        STENCIL_TRY(
            stencil_segy_headers_check_delay(&gathers->input, gathers->headers, info->traces,
                                             "shift them to one start, or give start_time to ignore the delays"));
    info->samples = gathers->input.samples;
    info->sample_interval = options->sample_interval == 0 ? microseconds / 1e6 : options->sample_interval;
    info->start_time = options->start_time ? *options->start_time : gathers->headers[0].delay / 1e3;
    return STENCIL_OK;
}

static stencil_status load(stencil_segy_gathers *gathers, const char *path,
                           const stencil_segy_gathers_options *options) {
    STENCIL_TRY(stencil_segy_input_open(&gathers->input, path));
    STENCIL_TRY(stencil_segy_headers_read(&gathers->input, &gathers->headers));
    STENCIL_TRY(keep_live(gathers));
    STENCIL_TRY(read_times(gathers, options));
    const stencil_segy_header *headers = gathers->headers;
    int64_t count = gathers->info.traces;
    bool has_y = stencil_segy_headers_have(headers, count, STENCIL_SEGY_SOURCE, 1) ||
                 stencil_segy_headers_have(headers, count, STENCIL_SEGY_RECEIVER, 1) ||
                 strstr(gathers->input.text, STENCIL_SEGY_THREE_AXES);
    gathers->info.ndim = options->ndim ? options->ndim : 2 + has_y;
    gathers->feet = options->feet;
    return group(gathers, options->by_source);
}

stencil_status stencil_segy_gathers_open(const char *path, const stencil_segy_gathers_options *options,
                                         stencil_segy_gathers **gathers) {
    STENCIL_REQUIRE(path);
    STENCIL_REQUIRE(gathers);
    stencil_segy_gathers_options ours;
    STENCIL_TRY(stencil_options_read(options, &ours, sizeof ours, "stencil_segy_gathers_options"));
    if (ours.ndim)
        STENCIL_TRY(stencil_segy_check_ndim(ours.ndim));
    if (!(ours.sample_interval >= 0 && isfinite(ours.sample_interval)))
        return stencil_fail(STENCIL_INVALID, "sample_interval is %g: it must be finite and positive",
                            ours.sample_interval);
    if (ours.start_time && !isfinite(*ours.start_time))
        return stencil_fail(STENCIL_INVALID, "start_time is %g: it must be finite", *ours.start_time);
    stencil_segy_gathers *opened = stencil_host_allocate(1, sizeof *opened, "gathers");
    stencil_status status = opened ? load(opened, path, &ours) : STENCIL_NO_MEMORY;
    if (status == STENCIL_OK)
        *gathers = opened;
    else
        stencil_segy_gathers_release(opened);
    return status;
}

stencil_status stencil_segy_gathers_get_info(const stencil_segy_gathers *gathers, stencil_segy_gathers_info *info) {
    STENCIL_REQUIRE(gathers);
    STENCIL_REQUIRE(info);
    return stencil_options_write(info, &gathers->info, sizeof *info, "stencil_segy_gathers_info");
}

static stencil_status check_shot(const stencil_segy_gathers *gathers, int64_t shot) {
    if (shot < 0 || shot >= gathers->info.shots)
        return stencil_fail(STENCIL_INVALID, "there is no shot %" PRId64 ": %s has shots 0 to %" PRId64, shot,
                            gathers->input.path, gathers->info.shots - 1);
    return STENCIL_OK;
}

stencil_status stencil_segy_gathers_get_shot(const stencil_segy_gathers *gathers, int64_t shot,
                                             stencil_segy_shot_info *info) {
    STENCIL_REQUIRE(gathers);
    STENCIL_REQUIRE(info);
    STENCIL_TRY(check_shot(gathers, shot));
    const stencil_segy_gather *gather = &gathers->shots[shot];
    stencil_segy_shot_info ours = {
        .record = gather->headers->record, .receivers = gather->count, .first = gather->first};
    return stencil_options_write(info, &ours, sizeof ours, "stencil_segy_shot_info");
}

stencil_status stencil_segy_gathers_read(stencil_segy_gathers *gathers, int64_t shot, stencil_dtype dtype, void *traces,
                                         uint64_t bytes) {
    STENCIL_REQUIRE(gathers);
    STENCIL_TRY(check_shot(gathers, shot));
    const stencil_segy_gather *gather = &gathers->shots[shot];
    const int64_t shape[3] = {gather->count, 1, gathers->info.samples};
    stencil_view view;
    STENCIL_TRY(stencil_view_of_output(traces, dtype, bytes, NULL, 2, shape, &view));
    for (int64_t at[3] = {0}; at[0] < gather->count; at[0]++)
        STENCIL_TRY(stencil_segy_input_read(&gathers->input, gather->headers[at[0]].index, &view, at));
    return STENCIL_OK;
}

void stencil_segy_gathers_release(stencil_segy_gathers *gathers) {
    if (!gathers)
        return;
    stencil_segy_input_close(&gathers->input);
    for (int point = 0; point < STENCIL_SEGY_POINTS; point++)
        free(gathers->supplied[point]);
    free(gathers->shots);
    free(gathers->headers);
    free(gathers);
}
