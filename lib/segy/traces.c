/* Reads traces and their words in the file's order. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "segy/arrays.h"
#include "segy/headers.h"
#include "segy/samples.h"
#include "segy/words.h"

struct stencil_segy_traces {
    stencil_segy_input input;
};

static stencil_status load(stencil_segy_input *input, const char *path, const stencil_segy_move *moves) {
    STENCIL_TRY(stencil_segy_input_open(input, path, moves));
    return stencil_segy_headers_read(input, NULL);
}

stencil_status stencil_segy_traces_open(const char *path, const stencil_segy_traces_options *options,
                                        stencil_segy_traces **traces) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(path);
    STENCIL_REQUIRE(traces);
    stencil_segy_traces_options ours;
    STENCIL_TRY(stencil_options_read(options, &ours, sizeof ours, "stencil_segy_traces_options"));
    stencil_segy_traces *opened = stencil_host_allocate(1, sizeof *opened, "traces");
    stencil_status status = opened ? load(&opened->input, path, ours.moves) : STENCIL_NO_MEMORY;
    if (status == STENCIL_OK)
        *traces = opened;
    else
        stencil_segy_traces_release(opened);
    return status;
}

stencil_status stencil_segy_traces_get_info(const stencil_segy_traces *traces, stencil_segy_traces_info *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(traces);
    STENCIL_REQUIRE(info);
    stencil_segy_traces_info ours = {.traces = traces->input.traces, .samples = traces->input.samples};
    return stencil_options_write(info, &ours, sizeof ours, "stencil_segy_traces_info");
}

stencil_status stencil_segy_traces_read(stencil_segy_traces *traces, int64_t first, int64_t count, stencil_dtype dtype,
                                        void *values, uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(traces);
    stencil_segy_input *input = &traces->input;
    stencil_view view;
    if (first < 0 || count < 1 || count > input->traces - first)
        return stencil_fail(STENCIL_INVALID,
                            "%" PRId64 " traces from number %" PRId64 " cannot be read: %s has traces 0 to %d", count,
                            first, input->path, input->traces - 1);
    STENCIL_TRY(stencil_view_of_output(values, dtype, bytes, NULL, 2, (int64_t[]){count, 1, input->samples}, &view));
    for (int64_t at[3] = {0}; at[0] < count; at[0]++)
        STENCIL_TRY(stencil_segy_samples_read(input, (int)(first + at[0]), 0, &view, at));
    return STENCIL_OK;
}

stencil_status stencil_segy_traces_read_header(stencil_segy_traces *traces, int64_t byte, int64_t format, double *words,
                                               uint64_t bytes) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(traces);
    stencil_segy_input *input = &traces->input;
    stencil_segy_spot spot;
    STENCIL_TRY(stencil_segy_input_spot(input, byte, format, STENCIL_SEGY_I32, &spot));
    STENCIL_TRY(stencil_segy_check_room(words, bytes, input->traces, sizeof *words));
    for (int trace = 0; trace < input->traces; trace++) {
        STENCIL_TRY(stencil_segy_input_seek(input, trace));
        words[trace] = stencil_segy_input_at(input, spot);
    }
    return STENCIL_OK;
}

void stencil_segy_traces_release(stencil_segy_traces *traces) {
    STENCIL_ENTER();
    if (traces)
        stencil_segy_input_close(&traces->input);
    free(traces);
}
