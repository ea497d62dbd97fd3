#include "segy/input.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/host.h"
#include "segy/words.h"

enum { FILE_HEADERS = SEGY_TEXT_HEADER_SIZE + SEGY_BINARY_HEADER_SIZE, LAST_FORMAT = 16 };

/* Words of revision 2, which segyio 1.8 does not know. */
enum {
    LONG_SAMPLES = 3269,
    LONG_INTERVAL = 3273,
    ORDER_MARK = 3297,
    EXTRA_TRACE_HEADERS = 3507,
    TRACE_COUNT = 3513,
    FIRST_TRACE = 3521,
    TRAILERS = 3529
};

/* The binary header as it lies in the file, since it has to tell us the byte order. */
typedef struct {
    char bytes[SEGY_BINARY_HEADER_SIZE];
    bool little;
} binary_header;

static uint64_t word(const binary_header *header, int position, int bytes) {
    const char *first = header->bytes + (position - SEGY_TEXT_HEADER_SIZE - 1);
    uint64_t value = 0;
    for (int i = 0; i < bytes; i++)
        value = value << 8 | (unsigned char)first[header->little ? bytes - 1 - i : i];
    return value;
}

/* Earlier revisions leave these bytes to the writer. Some little-endian writers swap the revision's two bytes. */
static uint64_t newer_word(const binary_header *header, int position, int bytes) {
    bool newer = word(header, SEGY_BIN_SEGY_REVISION, 1) == 2 || word(header, SEGY_BIN_SEGY_REVISION, 2) == 0x200;
    return newer ? word(header, position, bytes) : 0;
}

/* Few files set the byte-order word, but a format code is valid in only one order. */
static stencil_status read_format(stencil_segy_input *input, binary_header *header) {
    header->little = word(header, SEGY_BIN_FORMAT, 2) > LAST_FORMAT;
    input->format = (int)word(header, SEGY_BIN_FORMAT, 2);
    if (input->format < 1 || input->format > LAST_FORMAT)
        return stencil_fail(STENCIL_INVALID,
                            "%s is not SEG-Y: bytes 3225-3226 hold no sample format, in either byte order",
                            input->path);
    uint64_t mark = word(header, ORDER_MARK, 4);
    if (mark == 0x02010403 || mark == 0x03040102)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s has its bytes swapped in pairs: convert it to big-endian",
                            input->path);
    static const bool known[LAST_FORMAT + 1] = {[SEGY_IBM_FLOAT_4_BYTE] = true,
                                                [SEGY_SIGNED_INTEGER_4_BYTE] = true,
                                                [SEGY_SIGNED_SHORT_2_BYTE] = true,
                                                [SEGY_IEEE_FLOAT_4_BYTE] = true,
                                                [SEGY_SIGNED_CHAR_1_BYTE] = true};
    if (!known[input->format] || segy_set_format(input->file, input->format | (header->little ? SEGY_LSB : SEGY_MSB)))
        return stencil_fail(STENCIL_UNSUPPORTED, "%s has sample format %d: convert it to 1, 2, 3, 5 or 8", input->path,
                            input->format);
    return STENCIL_OK;
}

static stencil_status read_sampling(stencil_segy_input *input, const binary_header *header) {
    uint64_t samples = newer_word(header, LONG_SAMPLES, 4), interval = newer_word(header, LONG_INTERVAL, 8);
    samples = samples ? samples : word(header, SEGY_BIN_SAMPLES, 2);
    char first[SEGY_TRACE_HEADER_SIZE];
    int32_t count = 0;
    if (!samples && !segy_traceheader(input->file, 0, first, input->start, 0) &&
        !segy_get_field(first, SEGY_TR_SAMPLE_COUNT, &count))
        samples = (uint16_t)count;
    if (samples < 1 || samples > INT_MAX / 8)
        return stencil_fail(STENCIL_INVALID, "%s gives %" PRIu64 " samples for each trace: mend bytes 3221-3222",
                            input->path, samples);
    input->samples = (int)samples;
    input->trace_bytes = segy_trsize(input->format, input->samples);
    memcpy(&input->interval, &interval, sizeof interval);
    if (!(input->interval > 0 && isfinite(input->interval)))
        input->interval = (double)word(header, SEGY_BIN_INTERVAL, 2);
    return STENCIL_OK;
}

static stencil_status find_start(stencil_segy_input *input, const binary_header *header, int64_t bytes) {
    uint64_t start = newer_word(header, FIRST_TRACE, 8), extended = word(header, SEGY_BIN_EXT_HEADERS, 2);
    if (!start && extended > INT16_MAX)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s does not count its extended textual headers: set bytes 3505-3506",
                            input->path);
    /* Revision 2.1 halved this word. */
    int width = word(header, SEGY_BIN_SEGY_REVISION + 1, 1) ? 2 : 4;
    if (newer_word(header, EXTRA_TRACE_HEADERS, width) || newer_word(header, TRAILERS, 4))
        return stencil_fail(STENCIL_UNSUPPORTED, "%s has extra trace headers or trailers: convert it to revision 1",
                            input->path);
    start = start ? start : FILE_HEADERS + extended * SEGY_TEXT_HEADER_SIZE;
    if (start >= (uint64_t)bytes)
        return stencil_fail(STENCIL_INVALID,
                            "%s is truncated or empty: it has %" PRId64 " bytes, and its traces start after %" PRIu64,
                            input->path, bytes, start);
    input->start = (long)start;
    return STENCIL_OK;
}

static stencil_status count_traces(stencil_segy_input *input, const binary_header *header, int64_t bytes) {
    int64_t each = SEGY_TRACE_HEADER_SIZE + input->trace_bytes;
    int64_t traces = (bytes - input->start) / each, rest = (bytes - input->start) % each;
    if (rest)
        return stencil_fail(STENCIL_INVALID,
                            "%s is truncated, or its traces differ in length: trace %" PRId64 " has %" PRId64
                            " of the %" PRId64 " bytes that %d samples take",
                            input->path, traces, rest, each, input->samples);
    uint64_t promised = newer_word(header, TRACE_COUNT, 8);
    if (promised > (uint64_t)traces)
        return stencil_fail(STENCIL_INVALID, "%s is truncated: it has %" PRId64 " of its %" PRIu64 " traces",
                            input->path, traces, promised);
    traces = promised ? (int64_t)promised : traces;
    if (traces > INT_MAX)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s has over %d traces: split it", input->path, INT_MAX);
    input->traces = (int)traces;
    return STENCIL_OK;
}

stencil_status stencil_segy_input_open(stencil_segy_input *input, const char *path) {
    struct stat found;
    binary_header header = {0};
    if (!(input->path = stencil_host_copy(path, (int64_t)strlen(path) + 1, 1, "a path")))
        return STENCIL_NO_MEMORY;
    if (stat(path, &found) || (S_ISREG(found.st_mode) && !(input->file = segy_open(path, "rb"))))
        return stencil_fail(STENCIL_FILE_FAILED, "%s cannot be opened: %s", path, strerror(errno));
    if (!input->file)
        return stencil_fail(STENCIL_FILE_FAILED, "%s is not a regular file", path);
    if (found.st_size < FILE_HEADERS)
        return stencil_fail(STENCIL_INVALID,
                            "%s is truncated or is not SEG-Y: it has %" PRId64 " bytes, and the headers take %d", path,
                            (int64_t)found.st_size, FILE_HEADERS);
    if (segy_read_textheader(input->file, input->text) || segy_binheader(input->file, header.bytes))
        return stencil_fail(STENCIL_FILE_FAILED, "the headers of %s cannot be read", path);
    STENCIL_TRY(read_format(input, &header));
    STENCIL_TRY(find_start(input, &header, found.st_size));
    STENCIL_TRY(read_sampling(input, &header));
    STENCIL_TRY(count_traces(input, &header, found.st_size));
    input->system = (int)word(&header, SEGY_BIN_MEASUREMENT_SYSTEM, 2);
    input->stored = stencil_host_allocate(input->trace_bytes, 1, "a trace");
    input->values = stencil_host_allocate(input->samples, sizeof(double), "a trace");
    return input->stored && input->values ? STENCIL_OK : STENCIL_NO_MEMORY;
}

void stencil_segy_input_close(stencil_segy_input *input) {
    if (input->file)
        segy_close(input->file);
    free(input->path);
    free(input->stored);
    free(input->values);
}

stencil_status stencil_segy_input_check_unit(const stencil_segy_input *input, bool feet) {
    if (input->system == STENCIL_SEGY_FEET && !feet)
        return stencil_fail(STENCIL_INVALID, "%s measures in feet: set the option feet to take its lengths as they are",
                            input->path);
    if (input->system == STENCIL_SEGY_METRES && feet)
        return stencil_fail(STENCIL_INVALID, "%s measures in metres, but the option feet is set", input->path);
    return STENCIL_OK;
}

stencil_status stencil_segy_input_lost(const stencil_segy_input *input, int trace) {
    return stencil_fail(STENCIL_FILE_FAILED,
                        "trace %d of %s cannot be read: the file was truncated, or its disk failed", trace,
                        input->path);
}

/* segyio 1.8 misreads IBM floats that are not normalised, such as a zero with an exponent. */
static double ibm_value(const unsigned char *bytes) {
    uint64_t bits = (uint64_t)(bytes[0] >> 7) << 63 | (uint64_t)(4 * ((bytes[0] & 0x7f) - 64) - 24 + 1023) << 52;
    double scale = 0;
    memcpy(&scale, &bits, sizeof scale);
    return scale * (bytes[1] << 16 | bytes[2] << 8 | bytes[3]);
}

static void decode(stencil_segy_input *input) {
    if (input->format != SEGY_IBM_FLOAT_4_BYTE)
        segy_to_native(input->format, input->samples, input->stored);
    for (int64_t i = 0; i < input->samples; i++)
        switch (input->format) {
        case SEGY_IBM_FLOAT_4_BYTE: input->values[i] = ibm_value((unsigned char *)input->stored + 4 * i); break;
        case SEGY_IEEE_FLOAT_4_BYTE: input->values[i] = ((float *)input->stored)[i]; break;
        case SEGY_SIGNED_INTEGER_4_BYTE: input->values[i] = ((int32_t *)input->stored)[i]; break;
        case SEGY_SIGNED_SHORT_2_BYTE: input->values[i] = ((int16_t *)input->stored)[i]; break;
        default: input->values[i] = ((int8_t *)input->stored)[i];
        }
}

stencil_status stencil_segy_input_read(stencil_segy_input *input, int trace, const stencil_view *view,
                                       const int64_t at[3]) {
    if (segy_readtrace(input->file, trace, input->stored, input->start, input->trace_bytes))
        return stencil_segy_input_lost(input, trace);
    decode(input);
    double limit = view->dtype == STENCIL_F64 ? DBL_MAX : FLT_MAX;
    for (int i = 0; i < input->samples; i++)
        if (!(fabs(input->values[i]) <= limit))
            return stencil_fail(STENCIL_INVALID, "sample %d of trace %d in %s is %g: it must be finite in %s", i, trace,
                                input->path, input->values[i], stencil_dtype_name(view->dtype));
    stencil_view_store(view, at, input->samples, input->values);
    return STENCIL_OK;
}
