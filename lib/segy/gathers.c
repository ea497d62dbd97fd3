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
#include "segy/chart.h"
#include "segy/components.h"
#include "segy/samples.h"
#include "segy/words.h"

static int compare(double a, double b) { return (a > b) - (a < b); }

static int compare_shots(const stencil_segy_header *a, const stencil_segy_header *b, bool by_source) {
    if (!by_source)
        return compare(a->record, b->record);
    int order = 0;
    for (int axis = 0; axis < 2 && !order; axis++)
        order = compare(a->points[STENCIL_SEGY_SOURCE][axis], b->points[STENCIL_SEGY_SOURCE][axis]);
    return order ? order : compare(a->depths[STENCIL_SEGY_SOURCE], b->depths[STENCIL_SEGY_SOURCE]);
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

static int memory_order(const void *a, const void *b) {
    ptrdiff_t apart = ((const stencil_segy_gather *)a)->headers - ((const stencil_segy_gather *)b)->headers;
    return (apart > 0) - (apart < 0);
}

static int row_order(const void *a, const void *b) {
    return compare((double)((const stencil_segy_gather *)a)->first, (double)((const stencil_segy_gather *)b)->first);
}

static void count_rows(stencil_segy_gathers *gathers) {
    for (int64_t shot = 0, rows = 0; shot < gathers->info.shots; rows += gathers->shots[shot++].count)
        gathers->shots[shot].first = rows;
}

void stencil_segy_gathers_close_up(stencil_segy_gathers *gathers) {
    stencil_segy_gather *shots = gathers->shots;
    int64_t kept = 0, traces = 0;
    qsort(shots, (size_t)gathers->info.shots, sizeof *shots, memory_order);
    for (const stencil_segy_gather *shot = shots; shot < shots + gathers->info.shots; shot++) {
        if (!shot->count)
            continue;
        memmove(gathers->headers + traces, shot->headers, (size_t)shot->count * sizeof *shot->headers);
        shots[kept] = (stencil_segy_gather){gathers->headers + traces, shot->count, shot->first};
        traces += shots[kept++].count;
    }
    qsort(shots, (size_t)kept, sizeof *shots, row_order);
    gathers->info.shots = kept;
    gathers->info.traces = traces;
    count_rows(gathers);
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
    gathers->info.shots = shots;
    count_rows(gathers);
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
    double first = gathers->input.firsts[0] != 0 ? gathers->input.firsts[0] : gathers->headers[0].delay / 1e3;
    info->start_time = options->start_time ? *options->start_time : first;
    return STENCIL_OK;
}

static stencil_status load(stencil_segy_gathers *gathers, const char *path,
                           const stencil_segy_gathers_options *options) {
    stencil_segy_gathers_info *info = &gathers->info;
    STENCIL_TRY(stencil_segy_input_open(&gathers->input, path, options->moves));
    STENCIL_TRY(stencil_segy_headers_read(&gathers->input, &gathers->headers));
    STENCIL_TRY(stencil_segy_component_keep(&gathers->input, options->component, gathers->headers, &info->traces));
    STENCIL_TRY(read_times(gathers, options));
    STENCIL_TRY(group(gathers, options->by_source));
    info->skipped = gathers->input.traces - info->traces;
    info->ndim = options->ndim ? options->ndim : stencil_segy_chart_count_axes(gathers);
    gathers->feet = options->feet;
    gathers->statics = (int)options->statics;
    return STENCIL_OK;
}

stencil_status stencil_segy_gathers_open(const char *path, const stencil_segy_gathers_options *options,
                                         stencil_segy_gathers **gathers) {
    STENCIL_ENTER();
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
    if (ours.statics < -1 || ours.statics > 1)
        return stencil_fail(STENCIL_INVALID, "statics is %" PRId64 ": it must be 1, -1 or 0", ours.statics);
    if (ours.component < STENCIL_SEGY_ALL)
        return stencil_fail(STENCIL_INVALID, "component is %" PRId64 ": it must be a positive code", ours.component);
    stencil_segy_gathers *opened = stencil_host_allocate(1, sizeof *opened, "gathers");
    stencil_status status = opened ? load(opened, path, &ours) : STENCIL_NO_MEMORY;
    if (status == STENCIL_OK)
        *gathers = opened;
    else
        stencil_segy_gathers_release(opened);
    return status;
}

stencil_status stencil_segy_gathers_get_info(const stencil_segy_gathers *gathers, stencil_segy_gathers_info *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(gathers);
    STENCIL_REQUIRE(info);
    stencil_segy_gathers_info ours = gathers->info;
    ours.offsets_only = stencil_segy_chart_make(gathers, NULL).anchor == STENCIL_SEGY_POINTS;
    return stencil_options_write(info, &ours, sizeof ours, "stencil_segy_gathers_info");
}

static stencil_status check_shot(const stencil_segy_gathers *gathers, int64_t shot) {
    if (shot < 0 || shot >= gathers->info.shots)
        return stencil_fail(STENCIL_INVALID, "there is no shot %" PRId64 ": %s has shots 0 to %" PRId64, shot,
                            gathers->input.path, gathers->info.shots - 1);
    return STENCIL_OK;
}

stencil_status stencil_segy_gathers_get_shot(const stencil_segy_gathers *gathers, int64_t shot,
                                             stencil_segy_shot_info *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(gathers);
    STENCIL_REQUIRE(info);
    STENCIL_TRY(check_shot(gathers, shot));
    const stencil_segy_gather *gather = &gathers->shots[shot];
    stencil_segy_shot_info ours = {
        .record = gather->headers->record, .receivers = gather->count, .first = gather->first};
    return stencil_options_write(info, &ours, sizeof ours, "stencil_segy_shot_info");
}

/* The shots that `shot` stands for, once an output has room for a value of each of their traces. */
static stencil_status choose(const stencil_segy_gathers *gathers, int64_t shot, const void *output, uint64_t bytes,
                             const stencil_segy_gather *range[2]) {
    bool all = shot == STENCIL_SEGY_ALL;
    STENCIL_TRY(all ? STENCIL_OK : check_shot(gathers, shot));
    range[0] = gathers->shots + (all ? 0 : shot);
    range[1] = gathers->shots + (all ? gathers->info.shots : shot + 1);
    return stencil_segy_check_room(output, bytes, all ? gathers->info.traces : range[0]->count, sizeof(double));
}

stencil_status stencil_segy_gathers_get_indices(const stencil_segy_gathers *gathers, int64_t shot, int64_t *indices,
                                                uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(gathers);
    const stencil_segy_gather *range[2];
    STENCIL_TRY(choose(gathers, shot, indices, bytes, range));
    for (const stencil_segy_gather *gather = range[0]; gather < range[1]; gather++)
        for (int64_t i = 0; i < gather->count; i++)
            *indices++ = gather->headers[i].index;
    return STENCIL_OK;
}

/* Of the header in hand. A total that stands alone was applied by other means, and leaves nothing to do. */
static double static_left(const stencil_segy_input *input) {
    double source = stencil_segy_headers_time(input, SEGY_TR_SOURCE_STATIC_CORR);
    double group = stencil_segy_headers_time(input, SEGY_TR_GROUP_STATIC_CORR);
    double applied = stencil_segy_headers_time(input, SEGY_TR_TOT_STATIC_APPLIED);
    return source == 0 && group == 0 ? 0 : (source + group - applied) / 1e3;
}

/* What lies at `spot`, or without one the statics. */
static stencil_status read_words(stencil_segy_gathers *gathers, int64_t shot, const stencil_segy_spot *spot,
                                 double *words, uint64_t bytes) {
    const stencil_segy_gather *range[2];
    STENCIL_TRY(choose(gathers, shot, words, bytes, range));
    for (const stencil_segy_gather *gather = range[0]; gather < range[1]; gather++)
        for (int64_t i = 0; i < gather->count; i++) {
            STENCIL_TRY(stencil_segy_input_seek(&gathers->input, gather->headers[i].index));
            *words++ = spot ? stencil_segy_input_at(&gathers->input, *spot) : static_left(&gathers->input);
        }
    return STENCIL_OK;
}

stencil_status stencil_segy_gathers_read_header(stencil_segy_gathers *gathers, int64_t shot, int64_t byte,
                                                int64_t format, double *words, uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(gathers);
    stencil_segy_spot spot;
    STENCIL_TRY(stencil_segy_input_spot(&gathers->input, byte, format, STENCIL_SEGY_I32, &spot));
    return read_words(gathers, shot, &spot, words, bytes);
}

stencil_status stencil_segy_gathers_read_statics(stencil_segy_gathers *gathers, int64_t shot, double *statics,
                                                 uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(gathers);
    return read_words(gathers, shot, NULL, statics, bytes);
}

stencil_status stencil_segy_gathers_read(stencil_segy_gathers *gathers, int64_t shot, stencil_dtype dtype, void *traces,
                                         uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(gathers);
    STENCIL_TRY(check_shot(gathers, shot));
    const stencil_segy_gather *gather = &gathers->shots[shot];
    const int64_t shape[3] = {gather->count, 1, gathers->info.samples};
    stencil_view view;
    STENCIL_TRY(stencil_view_of_output(traces, dtype, bytes, NULL, 2, shape, &view));
    for (int64_t at[3] = {0}; at[0] < gather->count; at[0]++) {
        int trace = gather->headers[at[0]].index;
        STENCIL_TRY(gathers->statics ? stencil_segy_input_seek(&gathers->input, trace) : STENCIL_OK);
        double delay = gathers->statics ? gathers->statics * static_left(&gathers->input) : 0;
        STENCIL_TRY(
            stencil_segy_samples_read(&gathers->input, trace, delay / gathers->info.sample_interval, &view, at));
    }
    return STENCIL_OK;
}

void stencil_segy_gathers_release(stencil_segy_gathers *gathers) {
    STENCIL_ENTER();
    if (!gathers)
        return;
    stencil_segy_input_close(&gathers->input);
    free(gathers->shots);
    free(gathers->headers);
    free(gathers);
}
