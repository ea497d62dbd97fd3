#include "segy/output.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "segy/words.h"

enum { START = SEGY_TEXT_HEADER_SIZE + SEGY_BINARY_HEADER_SIZE, LINES = 40, COLUMNS = 80 };

/* Revision 1's words are signed. */
static int revision(const stencil_segy_layout *layout) {
    return layout->samples > INT16_MAX || layout->interval > INT16_MAX ? 2 : 1;
}

/* What does not fit is left to revision 2's longer word. */
static int32_t short_count(int64_t count) { return count <= UINT16_MAX ? (int32_t)count : 0; }

static void discard(stencil_segy_output *output) {
    if (output->file)
        segy_close(output->file);
    output->file = NULL;
    stencil_replacement_discard(&output->names);
}

static stencil_status give_up(stencil_segy_output *output) {
    stencil_status status = stencil_replacement_refuse(output->names.path);
    discard(output);
    return status;
}

stencil_status stencil_segy_output_open(stencil_segy_output *output, const char *path,
                                        const stencil_segy_layout *layout) {
    if (layout->samples < 1 || layout->samples > STENCIL_SEGY_MOST_SAMPLES)
        return stencil_fail(STENCIL_INVALID, "a trace would have %" PRId64 " samples, but it must have 1 to %d",
                            layout->samples, STENCIL_SEGY_MOST_SAMPLES);
    output->layout = *layout;
    if (!(output->row = stencil_host_allocate(layout->samples, sizeof(float), "a trace")))
        return STENCIL_NO_MEMORY;
    STENCIL_TRY(stencil_replacement_open(&output->names, path));
    output->file = segy_open(output->names.temporary, "r+b");
    return output->file ? STENCIL_OK : give_up(output);
}

stencil_status stencil_segy_output_check(const stencil_segy_output *output, int64_t count) {
    if (!output->file)
        return stencil_fail(STENCIL_INVALID, "%s is finished, or was given up after a failure", output->names.path);
    if (count > INT_MAX - output->traces)
        return stencil_fail(STENCIL_INVALID, "%s would have over %d traces: split it", output->names.path, INT_MAX);
    return STENCIL_OK;
}

static void set_default(char *header, int byte, int32_t value) {
    int32_t given = 0;
    segy_get_field(header, byte, &given);
    segy_set_field(header, byte, given ? given : value);
}

stencil_status stencil_segy_output_add(stencil_segy_output *output, char header[SEGY_TRACE_HEADER_SIZE],
                                       const stencil_view *view, const int64_t at[3]) {
    const stencil_segy_layout *layout = &output->layout;
    int samples = (int)layout->samples, bytes = segy_trsize(SEGY_IEEE_FLOAT_4_BYTE, samples);
    segy_set_field(header, SEGY_TR_SEQ_LINE, output->traces + 1);
    set_default(header, SEGY_TR_SEQ_FILE, output->traces + 1);
    segy_set_field(header, SEGY_TR_TRACE_ID, 1); /* Seismic data. */
    set_default(header, SEGY_TR_COORD_UNITS, 1); /* Lengths. */
    segy_set_field(header, SEGY_TR_DELAY_REC_TIME, layout->delay);
    segy_set_field(header, SEGY_TR_SCALAR_TRACE_HEADER, layout->delay_scalar);
    segy_set_field(header, SEGY_TR_SAMPLE_COUNT, short_count(samples));
    segy_set_field(header, SEGY_TR_SAMPLE_INTER, short_count(layout->interval));

    stencil_view from = *view, to = stencil_view_dense(output->row, STENCIL_F32, 1, (int64_t[]){1, 1, samples});
    if (from.data)
        from.data += at[0] * view->stride[0] + at[1] * view->stride[1];
    from.shape[0] = from.shape[1] = 1;
    stencil_view_copy(&to, &from);
    segy_from_native(SEGY_IEEE_FLOAT_4_BYTE, samples, output->row);
    if (segy_write_traceheader(output->file, output->traces, header, START, bytes) ||
        segy_writetrace(output->file, output->traces, output->row, START, bytes))
        return give_up(output);
    output->traces++;
    return STENCIL_OK;
}

static int write_text(const stencil_segy_output *output) {
    stencil_phrase count = stencil_phrase_format(STENCIL_SEGY_TRACE_COUNT "%d", output->traces);
    const char *lines[LINES] = {output->layout.title,
                                output->layout.ndim == 3 ? STENCIL_SEGY_THREE_AXES : "LIBSTENCIL AXES: X, DEPTH",
                                output->layout.note,
                                count.text,
                                [LINES - 2] = revision(&output->layout) == 2 ? "SEG-Y_REV2.0" : "SEG Y REV1",
                                "END TEXTUAL HEADER"};
    char text[SEGY_TEXT_HEADER_SIZE + 1];
    for (size_t i = 0; i < LINES; i++)
        memcpy(text + i * COLUMNS, stencil_phrase_format("C%2zu %-76s", i + 1, lines[i] ? lines[i] : "").text, COLUMNS);
    text[SEGY_TEXT_HEADER_SIZE] = '\0';
    return segy_write_textheader(output->file, 0, text);
}

static void set_bits(char *header, int byte, int width, uint64_t bits) {
    for (int i = 0; i < width; i++)
        header[byte - SEGY_TEXT_HEADER_SIZE - 1 + i] = (char)(bits >> 8 * (width - 1 - i));
}

static void set_newer_words(const stencil_segy_output *output, char *header) {
    uint64_t interval = 0;
    memcpy(&interval, &(double){output->layout.interval}, sizeof interval);
    set_bits(header, STENCIL_SEGY_LONG_SAMPLES, 4, (uint64_t)output->layout.samples);
    set_bits(header, STENCIL_SEGY_LONG_INTERVAL, 8, interval);
    set_bits(header, STENCIL_SEGY_ORDER_MARK, 4, 0x01020304);
    set_bits(header, STENCIL_SEGY_LONG_TRACES, 8, (uint64_t)output->traces);
}

static int write_binary(const stencil_segy_output *output, int64_t ensemble) {
    char header[SEGY_BINARY_HEADER_SIZE] = {0};
    segy_set_bfield(header, SEGY_BIN_TRACES, ensemble <= INT16_MAX ? (int32_t)ensemble : 0);
    segy_set_bfield(header, SEGY_BIN_INTERVAL, short_count(output->layout.interval));
    segy_set_bfield(header, SEGY_BIN_SAMPLES, short_count(output->layout.samples));
    segy_set_bfield(header, SEGY_BIN_FORMAT, SEGY_IEEE_FLOAT_4_BYTE);
    segy_set_bfield(header, SEGY_BIN_SORTING_CODE, output->layout.sorting);
    segy_set_bfield(header, SEGY_BIN_MEASUREMENT_SYSTEM, output->layout.feet ? STENCIL_SEGY_FEET : STENCIL_SEGY_METRES);
    segy_set_bfield(header, SEGY_BIN_TRACE_FLAG, 1); /* Traces have one length. */
    /* Versions of segyio disagree on the width of this word. */
    set_bits(header, SEGY_BIN_SEGY_REVISION, 1, (uint64_t)revision(&output->layout));
    if (revision(&output->layout) == 2)
        set_newer_words(output, header);
    return segy_write_binheader(output->file, header);
}

stencil_status stencil_segy_output_finish(stencil_segy_output *output, int64_t ensemble) {
    if (write_text(output) || write_binary(output, ensemble))
        return give_up(output);
    int failed = segy_close(output->file);
    output->file = NULL;
    stencil_status status = failed ? give_up(output) : stencil_replacement_finish(&output->names);
    discard(output);
    return status;
}

void stencil_segy_output_close(stencil_segy_output *output) {
    discard(output);
    stencil_replacement_close(&output->names);
    free(output->row);
}
