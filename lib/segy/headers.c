#include "segy/headers.h"

#include <math.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "segy/layout.h"
#include "segy/words.h"

/* Words of revision 2's first extension, by their bytes within it. */
enum {
    LONG_RECORD = 17,
    RECEIVER_ELEVATION = 33,
    RECEIVER_DEPTH = 41,
    SOURCE_ELEVATION = 49,
    SOURCE_DEPTH = 57,
    SOURCE_X = 97,
    RECEIVER_X = 113,
    OFFSET = 129,
    INTERVAL = 145,
    EXTRA_HEADERS = 157,
    MIDPOINT_X = 161
};

static int32_t whole(const stencil_segy_input *input, int byte) {
    return stencil_segy_whole(stencil_segy_input_word(input, byte));
}

static int16_t short_word(const stencil_segy_input *input, int byte) {
    return (int16_t)stencil_clamp(whole(input, byte), INT16_MIN, INT16_MAX);
}

static double extended(const stencil_segy_input *input, int byte, int format) {
    stencil_segy_spot spot = {.byte = input->extension ? SEGY_TRACE_HEADER_SIZE + byte : 0, .format = format};
    double value = stencil_segy_input_at(input, spot);
    return fabs(value) < 1e18 ? value : 0;
}

/* The extension's double takes no scalar, and replaces the older word unless it is zero. */
static double length(const stencil_segy_input *input, int byte, int32_t scalar, int newer) {
    double exact = input->spots[byte].named ? 0 : extended(input, newer, STENCIL_SEGY_F64);
    return exact != 0 ? exact : stencil_segy_scaled(stencil_segy_input_word(input, byte), scalar);
}

double stencil_segy_headers_time(const stencil_segy_input *input, int byte) {
    return stencil_segy_scaled(stencil_segy_input_word(input, byte), whole(input, SEGY_TR_SCALAR_TRACE_HEADER));
}

static void decode_points(const stencil_segy_input *input, stencil_segy_header *header) {
    static const int older[] = {SEGY_TR_SOURCE_X, SEGY_TR_GROUP_X, SEGY_TR_CDP_X};
    static const int newer[] = {SOURCE_X, RECEIVER_X, MIDPOINT_X};
    bool any = false;
    for (int point = 0; point < STENCIL_SEGY_POINTS; point++)
        for (int axis = 0; axis < 2; axis++) {
            header->points[point][axis] =
                length(input, older[point] + 4 * axis, header->scalar, newer[point] + 8 * axis);
            any |= header->points[point][axis] != 0;
        }
    if (!any && input->steps[1] > 0)
        header->points[STENCIL_SEGY_MIDPOINT][0] = input->firsts[1] + header->index * input->steps[1];
    int32_t vertical = whole(input, SEGY_TR_ELEV_SCALAR);
    header->depths[STENCIL_SEGY_SOURCE] = length(input, SEGY_TR_SOURCE_DEPTH, vertical, SOURCE_DEPTH) -
                                          length(input, SEGY_TR_SOURCE_SURF_ELEV, vertical, SOURCE_ELEVATION);
    header->depths[STENCIL_SEGY_RECEIVER] = extended(input, RECEIVER_DEPTH, STENCIL_SEGY_F64) -
                                            length(input, SEGY_TR_RECV_GROUP_ELEV, vertical, RECEIVER_ELEVATION);
    header->offset = length(input, SEGY_TR_OFFSET, 1, OFFSET);
}

static stencil_segy_header decode(const stencil_segy_input *input, int index) {
    int32_t units = whole(input, SEGY_TR_COORD_UNITS);
    double record = input->spots[SEGY_TR_FIELD_RECORD].named ? 0 : extended(input, LONG_RECORD, STENCIL_SEGY_I64);
    stencil_segy_header header = {
        .index = index,
        .record = record != 0 && fabs(record) <= INT32_MAX ? (int32_t)record : whole(input, SEGY_TR_FIELD_RECORD),
        .line = {whole(input, SEGY_TR_INLINE), whole(input, SEGY_TR_CROSSLINE)},
        .interval = (uint16_t)whole(input, SEGY_TR_SAMPLE_INTER),
        .scalar = short_word(input, SEGY_TR_SOURCE_GROUP_SCALAR),
        .kind = short_word(input, SEGY_TR_TRACE_ID),
        .angles = units >= 2 && units <= 4,
        .delay = stencil_segy_headers_time(input, SEGY_TR_DELAY_REC_TIME),
    };
    decode_points(input, &header);
    return header;
}

static stencil_segy_header stand_in(const stencil_segy_header *last) {
    return (stencil_segy_header){
        .index = last->index + 1, .record = last->record, .kind = last->kind, .noise = true, .delay = last->delay};
}

static stencil_status check_extension(stencil_segy_input *input, int trace) {
    int own = (int)extended(input, EXTRA_HEADERS, STENCIL_SEGY_U16);
    int most = input->header_bytes / SEGY_TRACE_HEADER_SIZE - 1;
    if (own && own < most)
        return stencil_fail(STENCIL_UNSUPPORTED,
                            "trace %d of %s has %d extra trace headers, and others %d: give them all one number", trace,
                            input->path, own, most);
    double interval = extended(input, INTERVAL, STENCIL_SEGY_F64);
    /* The older words round it. */
    if (trace == 0 && interval > 0 && (input->interval == 0 || fabs(interval - input->interval) < 1))
        input->interval = interval;
    return STENCIL_OK;
}

stencil_status stencil_segy_headers_read(stencil_segy_input *input, stencil_segy_header **headers) {
    if (headers && !(*headers = stencil_host_allocate(input->traces, sizeof **headers, "the trace headers")))
        return STENCIL_NO_MEMORY;
    bool followed = false;
    input->weighted = false;
    for (int trace = 0; trace < input->traces; trace++) {
        STENCIL_TRY(stencil_segy_input_seek(input, trace));
        int32_t samples = whole(input, SEGY_TR_SAMPLE_COUNT);
        if (samples && samples != input->samples && !followed) {
            followed = true;
            STENCIL_TRY(stencil_segy_layout_check_lengths(input, stencil_segy_input_offset(input, trace)));
        }
        STENCIL_TRY(check_extension(input, trace));
        input->weighted |= whole(input, SEGY_TR_WEIGHTING_FAC) != 0;
        if (headers)
            (*headers)[trace] =
                trace && stencil_segy_input_is_noise(input) ? stand_in(*headers + trace - 1) : decode(input, trace);
    }
    return STENCIL_OK;
}

stencil_status stencil_segy_headers_interval(const stencil_segy_input *input, const stencil_segy_header *headers,
                                             int64_t count, const char *advice, double *interval) {
    double agreed = input->interval;
    for (int64_t i = 0; i < count; i++) {
        double own = headers[i].interval;
        agreed = agreed > 0 ? agreed : own;
        /* A trace's word can only round the exact interval of revision 2, and may be too short for it. */
        if (own > 0 && agreed <= UINT16_MAX && (own <= agreed - 1 || own >= agreed + 1))
            return stencil_fail(STENCIL_INVALID, "%s gives the sample interval as %g, but as %g in trace %d: %s",
                                input->path, agreed, own, headers[i].index, advice);
    }
    agreed = agreed > 0 ? agreed : input->steps[0] * 1e6;
    if (agreed <= 0)
        return stencil_fail(STENCIL_INVALID, "%s gives no sample interval: %s", input->path, advice);
    *interval = agreed;
    return STENCIL_OK;
}

stencil_status stencil_segy_headers_check_delay(const stencil_segy_input *input, const stencil_segy_header *headers,
                                                int64_t count, const char *advice) {
    for (int64_t i = 1; i < count; i++)
        if (headers[i].delay != headers[0].delay)
            return stencil_fail(STENCIL_INVALID, "the recording delay in %s is %g in trace %d, but %g in trace %d: %s",
                                input->path, headers[0].delay, headers[0].index, headers[i].delay, headers[i].index,
                                advice);
    return STENCIL_OK;
}

bool stencil_segy_headers_have(const stencil_segy_header *headers, int64_t count, stencil_segy_point point) {
    for (int64_t i = 0; i < count; i++)
        if (headers[i].points[point][0] != 0 || headers[i].points[point][1] != 0)
            return true;
    return false;
}

double stencil_segy_headers_unit(const stencil_segy_header *headers, int64_t count) {
    double unit = 0;
    for (int64_t i = 0; i < count; i++)
        unit = fmax(unit, stencil_segy_scaled(1, headers[i].scalar));
    return unit;
}
