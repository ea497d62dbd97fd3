#include "segy/layout.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "segy/words.h"

enum { BLOCK = SEGY_TEXT_HEADER_SIZE, FILE_HEADERS = BLOCK + SEGY_BINARY_HEADER_SIZE };

/* The binary header as it lies in the file, since it has to tell us the byte order. */
typedef struct {
    stencil_segy_input *input;
    char bytes[SEGY_BINARY_HEADER_SIZE];
} binary_header;

static uint64_t word(const binary_header *header, int byte, int width) {
    return stencil_segy_bits(header->bytes + (byte - BLOCK - 1), width, header->input->little);
}

/* Earlier revisions leave these bytes to the writer. */
static uint64_t newer_word(const binary_header *header, int byte, int width) {
    return header->input->revision == 2 ? word(header, byte, width) : 0;
}

/* Few files set the byte-order word, but a format code is valid in only one order. */
static stencil_status read_format(stencil_segy_input *input, const binary_header *header) {
    input->little = word(header, SEGY_BIN_FORMAT, 2) > STENCIL_SEGY_LAST_FORMAT;
    input->format = (int)word(header, SEGY_BIN_FORMAT, 2);
    if (input->format < 1 || input->format > STENCIL_SEGY_LAST_FORMAT)
        return stencil_fail(STENCIL_INVALID,
                            "%s is not SEG-Y, as bytes 3225-3226 hold no sample format in either byte order, nor whole "
                            "traces of Seismic Unix",
                            input->path);
    uint64_t mark = word(header, STENCIL_SEGY_ORDER_MARK, 4);
    if (mark == 0x02010403 || mark == 0x03040102)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s has its bytes swapped in pairs: convert it to big-endian",
                            input->path);
    if (!stencil_segy_width(input->format))
        return stencil_fail(STENCIL_UNSUPPORTED,
                            "%s has sample format %d, which is obsolete or unused: convert it to 5", input->path,
                            input->format);
    /* Some writers swap the revision's two bytes. Any other value is revision 0's use of them. */
    uint64_t major = word(header, SEGY_BIN_SEGY_REVISION, 1), minor = word(header, SEGY_BIN_SEGY_REVISION + 1, 1);
    major = major && !(input->little && major == 1 && minor == 2) ? major : minor;
    input->revision = major <= 2 && minor < 10 ? (int)major : 0;
    return STENCIL_OK;
}

static int64_t own_count(const stencil_segy_input *input, int64_t offset) {
    char bytes[2];
    bool found = stencil_segy_input_bytes(input, offset + SEGY_TR_SAMPLE_COUNT - 1, sizeof bytes, bytes);
    return found ? (int64_t)stencil_segy_bits(bytes, sizeof bytes, input->little) : 0;
}

static int64_t trace_bytes(const stencil_segy_input *input, int64_t samples) {
    return input->header_bytes + samples * stencil_segy_width(input->format);
}

static bool fits(const stencil_segy_input *input, int64_t start, int64_t samples) {
    return samples > 0 && start < input->end && (input->end - start) % trace_bytes(input, samples) == 0;
}

/* Whether the traces' own counts lead from `offset` to the very end, by other headers than traces of `samples` have. */
static bool follow_counts(const stencil_segy_input *input, int64_t offset, int64_t samples, bool *alike) {
    int64_t first = own_count(input, offset);
    bool astray = false;
    *alike = true;
    for (int64_t count = 0; offset < input->end && (count = own_count(input, offset));) {
        *alike &= count == first;
        offset += trace_bytes(input, count);
        astray |= !samples || (offset - input->start) % trace_bytes(input, samples);
    }
    return offset == input->end && astray;
}

stencil_status stencil_segy_layout_check_lengths(const stencil_segy_input *input, int64_t offset) {
    bool alike = false;
    if (!follow_counts(input, offset, input->samples, &alike))
        return STENCIL_OK;
    return stencil_fail(STENCIL_UNSUPPORTED,
                        "the traces of %s differ in their number of samples: pad them to one length", input->path);
}

/* Text has zero bytes only as padding at its end, and traces have them between their words. */
static bool is_text(const stencil_segy_input *input, int64_t blocks) {
    char block[BLOCK];
    bool blank = true;
    for (int64_t i = 0; i < blocks; i++) {
        if (!stencil_segy_input_bytes(input, FILE_HEADERS + i * BLOCK, BLOCK, block))
            return false;
        for (size_t at = strnlen(block, BLOCK); at < BLOCK; at++)
            if (block[at])
                return false;
        blank &= !block[0];
    }
    /* Zeros alone are empty traces, unless the header after them is filled in. */
    return !blank || (stencil_segy_input_bytes(input, FILE_HEADERS + blocks * BLOCK, SEGY_TRACE_HEADER_SIZE, block) &&
                      memcmp(block, (char[SEGY_TRACE_HEADER_SIZE]){0}, SEGY_TRACE_HEADER_SIZE) != 0);
}

/* The extended textual headers up to the closing stanza, in ASCII or EBCDIC, or 0 if there is none. */
static int64_t count_blocks(const stencil_segy_input *input) {
    char texts[2][BLOCK + 1] = {0};
    for (int i = 0;
         i < INT16_MAX && stencil_segy_input_bytes(input, FILE_HEADERS + (int64_t)i * BLOCK, BLOCK, texts[0]) &&
         !segy_read_ext_textheader(input->file, i, texts[1]);
         i++)
        if (stencil_text_mentions(texts[0], "EndText") || stencil_text_mentions(texts[1], "EndText"))
            return i + 1;
    return 0;
}

static stencil_status find_start(stencil_segy_input *input, const binary_header *header) {
    uint64_t start = newer_word(header, STENCIL_SEGY_FIRST_TRACE, 8);
    int64_t blocks = (int16_t)word(header, SEGY_BIN_EXT_HEADERS, 2),
            samples = (int64_t)word(header, SEGY_BIN_SAMPLES, 2);
    if (!start && blocks < 0 && !(blocks = count_blocks(input)) && input->revision)
        return stencil_fail(STENCIL_INVALID,
                            "%s neither counts its extended textual headers nor ends them: set bytes 3505-3506",
                            input->path);
    /* Revision 0 has no such headers, but many writers leave the revision unset. */
    if (!input->revision && !is_text(input, blocks) &&
        (fits(input, FILE_HEADERS, samples) || !fits(input, FILE_HEADERS + blocks * BLOCK, samples)))
        blocks = 0;
    start = start >= FILE_HEADERS ? start : (uint64_t)(FILE_HEADERS + blocks * BLOCK);
    if (start >= (uint64_t)input->end)
        return stencil_fail(STENCIL_INVALID,
                            "%s is truncated or empty: it has %" PRId64 " bytes, and its traces start after %" PRIu64,
                            input->path, input->end, start);
    input->start = (int64_t)start;
    return STENCIL_OK;
}

static void find_extra_headers(stencil_segy_input *input, const binary_header *header) {
    char name[8];
    bool named = stencil_segy_input_bytes(input, input->start + 2 * (int64_t)SEGY_TRACE_HEADER_SIZE - 8, 8, name) &&
                 (!memcmp(name, "SEG00001", 8) || !memcmp(name, "\xE2\xC5\xC7\xF0\xF0\xF0\xF0\xF1", 8));
    /* Revision 2.1 halved this word, and gave the other half to another. */
    uint64_t extra = word(header, STENCIL_SEGY_EXTRA_HEADERS, 2);
    if (!extra && !input->little && !word(header, SEGY_BIN_SEGY_REVISION + 1, 1))
        extra = word(header, STENCIL_SEGY_EXTRA_HEADERS, 4);
    extra = input->revision == 2 || named ? extra : 0;
    input->header_bytes += (int)extra * SEGY_TRACE_HEADER_SIZE;
    input->extension = named && extra;
}

static stencil_status find_end(stencil_segy_input *input, const binary_header *header) {
    int64_t trailers = (int32_t)newer_word(header, STENCIL_SEGY_TRAILERS, 4);
    if (newer_word(header, STENCIL_SEGY_LONG_TRACES, 8))
        return STENCIL_OK;
    if (trailers < 0)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s counts neither its traces nor its trailers: set bytes 3513-3520",
                            input->path);
    if (input->end - trailers * BLOCK <= input->start)
        return stencil_fail(STENCIL_INVALID, "%s is truncated or empty: its %" PRId64 " trailers leave no traces",
                            input->path, trailers);
    input->end -= trailers * BLOCK;
    return STENCIL_OK;
}

/* The binary header's count stands, unless the size of the file bears out another. */
static stencil_status read_sampling(stencil_segy_input *input, const binary_header *header) {
    int64_t longer = (int64_t)word(header, STENCIL_SEGY_LONG_SAMPLES, 4), own = own_count(input, input->start);
    int64_t samples = input->revision == 2 && longer ? longer : (int64_t)word(header, SEGY_BIN_SAMPLES, 2);
    bool alike = false;
    if (!samples || (own != samples && follow_counts(input, input->start, samples, &alike) && alike))
        samples = own;
    if (!fits(input, input->start, samples) && fits(input, input->start, longer))
        samples = longer;
    if (samples < 1 || samples > STENCIL_SEGY_MOST_SAMPLES)
        return stencil_fail(STENCIL_INVALID, "%s gives %" PRId64 " samples for each trace: mend bytes 3221-3222",
                            input->path, samples);
    input->samples = (int)samples;
    double exact =
        stencil_segy_number(header->bytes + (STENCIL_SEGY_LONG_INTERVAL - BLOCK - 1), STENCIL_SEGY_F64, input->little);
    bool given = input->revision == 2 && exact > 0 && isfinite(exact);
    input->interval = given ? exact : (double)word(header, SEGY_BIN_INTERVAL, 2);
    return STENCIL_OK;
}

/* The count of traces is only a least number, unless nothing else shows where the trailers start. */
static stencil_status count_traces(stencil_segy_input *input, uint64_t promised, int64_t trailers) {
    int64_t each = trace_bytes(input, input->samples), room = input->end - input->start - trailers * BLOCK;
    if (promised && trailers > 0 && room > 0 && room % each == 0 && (uint64_t)(room / each) > promised)
        promised = (uint64_t)(room / each);
    int64_t traces = (input->end - input->start) / each, rest = (input->end - input->start) % each;
    if (rest && !(promised && trailers)) {
        STENCIL_TRY(stencil_segy_layout_check_lengths(input, input->start));
        return stencil_fail(STENCIL_INVALID,
                            "%s is truncated, or its traces differ in length: trace %" PRId64 " has %" PRId64
                            " of the %" PRId64 " bytes that %d samples%s take",
                            input->path, traces, rest, each, input->samples,
                            input->header_bytes > SEGY_TRACE_HEADER_SIZE ? " and the extra trace headers" : "");
    }
    if (promised > (uint64_t)traces)
        return stencil_fail(STENCIL_INVALID,
                            "%s is truncated: it has %" PRId64 " of its %" PRIu64 " traces, and was cut", input->path,
                            traces, promised);
    traces = promised && trailers ? (int64_t)promised : traces;
    if (traces > INT_MAX)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s has over %d traces: split it", input->path, INT_MAX);
    input->traces = (int)traces;
    input->end = stencil_segy_input_offset(input, traces);
    return STENCIL_OK;
}

stencil_status stencil_segy_layout_read(stencil_segy_input *input) {
    binary_header header = {.input = input};
    input->header_bytes = SEGY_TRACE_HEADER_SIZE;
    if (stencil_segy_layout_is_unix(input))
        return count_traces(input, 0, 0);
    if (input->end < FILE_HEADERS)
        return stencil_fail(STENCIL_INVALID,
                            "%s is truncated or is not SEG-Y: it has %" PRId64 " bytes, and the headers take %d",
                            input->path, input->end, FILE_HEADERS);
    if (segy_read_textheader(input->file, input->text) || segy_binheader(input->plain, header.bytes))
        return stencil_fail(STENCIL_FILE_FAILED, "the headers of %s cannot be read", input->path);
    STENCIL_TRY(read_format(input, &header));
    STENCIL_TRY(find_start(input, &header));
    find_extra_headers(input, &header);
    STENCIL_TRY(find_end(input, &header));
    STENCIL_TRY(read_sampling(input, &header));
    input->system = (int)word(&header, SEGY_BIN_MEASUREMENT_SYSTEM, 2);
    return count_traces(input, newer_word(&header, STENCIL_SEGY_LONG_TRACES, 8),
                        (int32_t)newer_word(&header, STENCIL_SEGY_TRAILERS, 4));
}
