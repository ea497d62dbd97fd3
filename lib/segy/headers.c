#include "segy/headers.h"

#include "base/error.h"
#include "base/host.h"
#include "segy/words.h"

static int32_t field(const char *header, int position) {
    int32_t value = 0;
    segy_get_field(header, position, &value);
    return value;
}

/* Codes 2 to 10 are dead and dummy traces, timing and signatures, and 18 to 21 are a vibrator's own signals. */
static bool is_live(int32_t code) { return !(code >= 2 && code <= 10) && !(code >= 18 && code <= 21); }

static stencil_segy_header decode(const char *bytes, int index) {
    static const int across[STENCIL_SEGY_POINTS][2] = {
        {SEGY_TR_CDP_X, SEGY_TR_CDP_Y}, {SEGY_TR_SOURCE_X, SEGY_TR_SOURCE_Y}, {SEGY_TR_GROUP_X, SEGY_TR_GROUP_Y}};
    int32_t units = field(bytes, SEGY_TR_COORD_UNITS), vertical = field(bytes, SEGY_TR_ELEV_SCALAR);
    stencil_segy_header header = {
        .index = index,
        .record = field(bytes, SEGY_TR_FIELD_RECORD),
        .line = {field(bytes, SEGY_TR_INLINE), field(bytes, SEGY_TR_CROSSLINE)},
        .interval = (uint16_t)field(bytes, SEGY_TR_SAMPLE_INTER),
        .scalar = (int16_t)field(bytes, SEGY_TR_SOURCE_GROUP_SCALAR),
        .live = is_live(field(bytes, SEGY_TR_TRACE_ID)),
        .angles = units >= 2 && units <= 4,
        .delay = stencil_segy_scaled(field(bytes, SEGY_TR_DELAY_REC_TIME), field(bytes, SEGY_TR_SCALAR_TRACE_HEADER)),
    };
    for (int point = 0; point < STENCIL_SEGY_POINTS; point++)
        for (int axis = 0; axis < 2; axis++)
            header.points[point][axis] = stencil_segy_scaled(field(bytes, across[point][axis]), header.scalar);
    header.points[STENCIL_SEGY_SOURCE][2] = stencil_segy_scaled(field(bytes, SEGY_TR_SOURCE_DEPTH), vertical) -
                                            stencil_segy_scaled(field(bytes, SEGY_TR_SOURCE_SURF_ELEV), vertical);
    header.points[STENCIL_SEGY_RECEIVER][2] = 0 - stencil_segy_scaled(field(bytes, SEGY_TR_RECV_GROUP_ELEV), vertical);
    return header;
}

stencil_status stencil_segy_headers_read(stencil_segy_input *input, stencil_segy_header **headers) {
    if (!(*headers = stencil_host_allocate(input->traces, sizeof **headers, "the trace headers")))
        return STENCIL_NO_MEMORY;
    /* Cropping often leaves every trace with its old count of samples, so only a count that varies is a fault. */
    int length = 0;
    for (int trace = 0; trace < input->traces; trace++) {
        char bytes[SEGY_TRACE_HEADER_SIZE];
        if (segy_traceheader(input->file, trace, bytes, input->start, input->trace_bytes))
            return stencil_segy_input_lost(input, trace);
        int samples = (uint16_t)field(bytes, SEGY_TR_SAMPLE_COUNT);
        if (samples && length && samples != length)
            return stencil_fail(
                STENCIL_UNSUPPORTED,
                "trace %d of %s says that it has %d samples, and earlier ones %d: pad them to one length", trace,
                input->path, samples, length);
        length = samples ? samples : length;
        (*headers)[trace] = decode(bytes, trace);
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

bool stencil_segy_headers_have(const stencil_segy_header *headers, int64_t count, stencil_segy_point point, int axis) {
    for (int64_t i = 0; i < count; i++)
        if (headers[i].points[point][axis] != 0)
            return true;
    return false;
}
