#include "segy/input.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/os.h"
#include "segy/layout.h"
#include "segy/words.h"

static stencil_status find_words(stencil_segy_input *input, const stencil_segy_move *moves) {
    for (int byte = 1; byte < SEGY_TRACE_HEADER_SIZE; byte++)
        input->spots[byte] = (stencil_segy_spot){byte, stencil_segy_standard_format(byte), false};
    /* Revision 0 leaves bytes 181 to 240 to the writer. Coordinates and line numbers there can be checked against each
     * other, but the scalar of times cannot. */
    if (input->revision == 0)
        input->spots[SEGY_TR_SCALAR_TRACE_HEADER].byte = 0;
    /* Seismic Unix applies the factor when it takes a file in, and leaves the word. */
    if (input->seismic_unix)
        input->spots[SEGY_TR_WEIGHTING_FAC].byte = 0;
    bool axes = input->steps[0] != 0 || input->steps[1] != 0 || input->firsts[0] != 0;
    for (int byte = SEGY_TR_CDP_X; byte <= SEGY_TR_SHOT_POINT_SCALAR && axes; byte++)
        input->spots[byte].byte = 0;
    for (const stencil_segy_move *move = moves; move && (move->word || move->byte); move++) {
        int format = stencil_segy_standard_format(move->word);
        if (!format)
            return stencil_fail(STENCIL_INVALID, "no word of the standard's trace header starts at byte %" PRId64,
                                move->word);
        input->spots[move->word] = (stencil_segy_spot){.named = true};
        if (move->byte)
            STENCIL_TRY(stencil_segy_input_spot(input, move->byte, move->format, format, &input->spots[move->word]));
    }
    return STENCIL_OK;
}

/* Our textual header counts the traces. Other programs copy it to files that hold a choice of them, but there the last
 * trace's number gives that away. */
static stencil_status check_whole(stencil_segy_input *input) {
    const char *note = strstr(input->text, STENCIL_SEGY_TRACE_COUNT);
    long long written = note ? strtoll(note + strlen(STENCIL_SEGY_TRACE_COUNT), NULL, 10) : 0;
    if (written <= input->traces)
        return STENCIL_OK;
    STENCIL_TRY(stencil_segy_input_seek(input, input->traces - 1));
    if (stencil_segy_input_word(input, SEGY_TR_SEQ_LINE) != input->traces)
        return STENCIL_OK;
    return stencil_fail(STENCIL_INVALID,
                        "%s is truncated: it was cut after %d of its %lld traces. If that was meant, take the count "
                        "out of its textual header",
                        input->path, input->traces, written);
}

stencil_status stencil_segy_input_open(stencil_segy_input *input, const char *path, const stencil_segy_move *moves) {
    stencil_file_facts found;
    if (!(input->path = stencil_host_copy(path, (int64_t)strlen(path) + 1, 1, "a path")))
        return STENCIL_NO_MEMORY;
    if (!stencil_os_examine(path, &found) ||
        (found.regular && !((input->file = segy_open(path, "rb")) && (input->plain = segy_open(path, "rb")))))
        return stencil_fail(STENCIL_FILE_FAILED, "%s cannot be opened: %s", path, strerror(errno));
    if (!input->file)
        return stencil_fail(STENCIL_FILE_FAILED, "%s is not a regular file", path);
    segy_set_format(input->plain, SEGY_SIGNED_CHAR_1_BYTE);
    input->end = found.bytes;
    input->weighted = true;
    STENCIL_TRY(stencil_segy_layout_read(input));
    STENCIL_TRY(find_words(input, moves));
    if (!(input->header = stencil_host_allocate(input->header_bytes, 1, "a trace header")) ||
        !(input->stored =
              stencil_host_allocate(input->samples, (size_t)stencil_segy_width(input->format), "a trace")) ||
        !(input->values = stencil_host_allocate(input->samples, sizeof(double), "a trace")))
        return STENCIL_NO_MEMORY;
    STENCIL_TRY(stencil_segy_input_seek(input, 0));
    input->sampling[0] = stencil_segy_input_word(input, SEGY_TR_SAMPLE_COUNT);
    input->sampling[1] = stencil_segy_input_word(input, SEGY_TR_SAMPLE_INTER);
    return check_whole(input);
}

void stencil_segy_input_close(stencil_segy_input *input) {
    if (input->file)
        segy_close(input->file);
    if (input->plain)
        segy_close(input->plain);
    free(input->path);
    free(input->header);
    free(input->stored);
    free(input->values);
}

/* segyio takes the start of the traces as a long, which has 32 bits on Windows. An offset beyond that is reached by
 * counting traces of this length. */
bool stencil_segy_read_at(segy_file *file, int64_t offset, int count, void *bytes) {
    int64_t apart = SEGY_TRACE_HEADER_SIZE + (int64_t)count;
    int64_t traces = offset == (long)offset ? 0 : offset / apart;
    return traces <= INT_MAX &&
           !segy_readtrace(file, (int)traces, bytes, (long)(offset - traces * apart - SEGY_TRACE_HEADER_SIZE), count);
}

/* They are read as a trace whose samples have one byte. */
bool stencil_segy_input_bytes(const stencil_segy_input *input, int64_t offset, int count, void *bytes) {
    return stencil_segy_read_at(input->plain, offset, count, bytes);
}

int64_t stencil_segy_input_offset(const stencil_segy_input *input, int64_t trace) {
    return input->start + trace * (input->header_bytes + (int64_t)input->samples * stencil_segy_width(input->format));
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

stencil_status stencil_segy_input_seek(stencil_segy_input *input, int trace) {
    if (!stencil_segy_input_bytes(input, stencil_segy_input_offset(input, trace), input->header_bytes, input->header))
        return stencil_segy_input_lost(input, trace);
    return STENCIL_OK;
}

stencil_status stencil_segy_input_spot(const stencil_segy_input *input, int64_t byte, int64_t format, int otherwise,
                                       stencil_segy_spot *spot) {
    format = format ? format : stencil_segy_standard_format(byte);
    format = format ? format : otherwise;
    int width = stencil_segy_width(format);
    if (!width)
        return stencil_fail(STENCIL_INVALID, "a word's format is %" PRId64 ": it must be 1 to 3, 5 to 12, 15 or 16",
                            format);
    if (byte < 1 || byte > input->header_bytes - width + 1)
        return stencil_fail(STENCIL_INVALID,
                            "no word of %d bytes starts at byte %" PRId64
                            ": the trace headers of %s have bytes 1 to %d",
                            width, byte, input->path, input->header_bytes);
    *spot = (stencil_segy_spot){(int32_t)byte, (int32_t)format, true};
    return STENCIL_OK;
}

double stencil_segy_input_at(const stencil_segy_input *input, stencil_segy_spot spot) {
    return spot.byte ? stencil_segy_number(input->header + spot.byte - 1, spot.format, input->little) : 0;
}

/* A float that could be no length or count is taken for an empty word. */
double stencil_segy_input_word(const stencil_segy_input *input, int byte) {
    double value = stencil_segy_input_at(input, input->spots[byte]);
    return fabs(value) < 1e18 ? value : 0;
}

bool stencil_segy_input_is_noise(const stencil_segy_input *input) {
    double count = stencil_segy_input_word(input, SEGY_TR_SAMPLE_COUNT);
    double interval = stencil_segy_input_word(input, SEGY_TR_SAMPLE_INTER);
    double digits = log10(fmax(fabs(stencil_segy_input_word(input, SEGY_TR_SOURCE_GROUP_SCALAR)), 1));
    return digits != round(digits) && count != 0 && count != input->samples && count != input->sampling[0] &&
           interval != 0 && interval != input->interval && interval != input->sampling[1];
}
