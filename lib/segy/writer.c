/* Writes gathers shot by shot. */
#include <inttypes.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <stencil/segy.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "base/options.h"
#include "segy/arrays.h"
#include "segy/output.h"
#include "segy/words.h"

enum { AS_RECORDED = 1 }; /* A sorting code. */

struct stencil_segy_writer {
    stencil_segy_output output;
    int64_t shots, last_record, most_receivers;
    void *records; /* A tree of those in use, for tsearch. */
};

typedef struct {
    stencil_view source, receivers, traces;
    int32_t record;
    int32_t scalars[3]; /* For x, y and depth. The first two share a word. */
} checked_shot;

static stencil_status lay_out(const stencil_segy_writer_options *options, stencil_segy_layout *layout) {
    STENCIL_TRY(stencil_segy_check_ndim(options->ndim));
    *layout = (stencil_segy_layout){.ndim = options->ndim,
                                    .feet = options->feet,
                                    .samples = options->samples,
                                    .sorting = AS_RECORDED,
                                    .title = "SHOT GATHERS, ONE FOR EACH FIELD RECORD",
                                    .note = STENCIL_SEGY_POSITIONS};
    if (!stencil_segy_fit(options->sample_interval * 1e6, INT32_MAX, &layout->interval) || layout->interval < 1)
        return stencil_fail(STENCIL_INVALID,
                            "sample_interval is %.10g s, but SEG-Y's readers take whole microseconds, up to 2147 s: "
                            "record or resample the traces at such an interval",
                            options->sample_interval);
    if (!stencil_segy_fit_scaled(options->start_time * 1e3, &layout->delay, &layout->delay_scalar))
        return stencil_fail(STENCIL_INVALID,
                            "start_time is %.10g s, but SEG-Y holds milliseconds only as digits up to 32767, with at "
                            "most four decimals: round it",
                            options->start_time);
    return STENCIL_OK;
}

stencil_status stencil_segy_writer_create(const char *path, const stencil_segy_writer_options *options,
                                          stencil_segy_writer **writer) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(path);
    STENCIL_REQUIRE(options);
    STENCIL_REQUIRE(writer);
    stencil_segy_writer_options ours;
    stencil_segy_layout layout;
    STENCIL_TRY(stencil_options_read(options, &ours, sizeof ours, "stencil_segy_writer_options"));
    STENCIL_TRY(lay_out(&ours, &layout));
    stencil_segy_writer *created = stencil_host_allocate(1, sizeof *created, "a writer");
    stencil_status status = created ? stencil_segy_output_open(&created->output, path, &layout) : STENCIL_NO_MEMORY;
    if (status == STENCIL_OK)
        *writer = created;
    else
        stencil_segy_writer_release(created);
    return status;
}

/* x, y or depth of a receiver, or of the source for receiver -1. */
static double coordinate(const checked_shot *shot, int64_t receiver, int axis) {
    int64_t ndim = shot->source.shape[2];
    if (axis == 1 && ndim == 2)
        return 0;
    const int64_t at[3] = {stencil_max(receiver, 0), 0, stencil_min(axis, ndim - 1)};
    return stencil_view_get(receiver < 0 ? &shot->source : &shot->receivers, at);
}

static stencil_status choose_scalars(checked_shot *shot) {
    double largest[3] = {0}, reach = 0;
    for (int64_t i = -1; i < shot->receivers.shape[0]; i++)
        for (int axis = 0; axis < 3; axis++) {
            largest[axis] = fmax(largest[axis], fabs(coordinate(shot, i, axis)));
            reach = fmax(reach, fabs(coordinate(shot, i, axis) - coordinate(shot, -1, axis)));
        }
    for (int axis = 0; axis < 3; axis++) {
        double most = axis == 2 ? largest[2] : fmax(largest[0], largest[1]);
        /* Within a quarter of the range, the offset fits its word too. */
        if (!(shot->scalars[axis] = stencil_segy_finest_scalar(most)) || most > INT32_MAX / 4.0)
            return stencil_fail(STENCIL_INVALID, "a position reaches to %g, too far for SEG-Y: use larger units", most);
        for (int64_t i = -1; i < shot->receivers.shape[0] && reach > 0; i++)
            if (stencil_segy_rounding(coordinate(shot, i, axis), shot->scalars[axis]) > reach / 1000)
                return stencil_fail(STENCIL_INVALID,
                                    "a shot that spans %g is too small for SEG-Y's coordinates, in steps of %g here: "
                                    "use smaller units, or an origin nearer 0",
                                    reach, stencil_segy_scaled(1, shot->scalars[axis]));
    }
    return STENCIL_OK;
}

static stencil_status check_shot(const stencil_segy_writer *writer, const stencil_segy_shot *shot,
                                 checked_shot *checked) {
    const stencil_segy_layout *layout = &writer->output.layout;
    int64_t number = writer->shots, record = shot->record ? *shot->record : writer->last_record + 1;
    if (shot->count < 1)
        return stencil_fail(STENCIL_INVALID, "shot %" PRId64 " has %" PRId64 " receivers: it needs at least one",
                            number, shot->count);
    if (record < INT32_MIN || record > INT32_MAX)
        return stencil_fail(STENCIL_INVALID, "record %" PRId64 " does not fit SEG-Y's 32 bits", record);
    checked->record = (int32_t)record;
    STENCIL_TRY(stencil_segy_output_check(&writer->output, shot->count));
    STENCIL_TRY(stencil_segy_view(shot->source, stencil_phrase_format("the source of shot %" PRId64, number).text, 1,
                                  (int64_t[]){1, 1, layout->ndim}, STENCIL_F64, &checked->source));
    STENCIL_TRY(stencil_segy_view(shot->receivers,
                                  stencil_phrase_format("the receiver array of shot %" PRId64, number).text, 2,
                                  (int64_t[]){shot->count, 1, layout->ndim}, STENCIL_F64, &checked->receivers));
    STENCIL_TRY(stencil_segy_view(shot->traces, stencil_phrase_format("the data of shot %" PRId64, number).text, 2,
                                  (int64_t[]){shot->count, 1, layout->samples}, STENCIL_F32, &checked->traces));
    return choose_scalars(checked);
}

static int record_order(const void *a, const void *b) {
    int32_t first = *(const int32_t *)a, second = *(const int32_t *)b;
    return (first > second) - (first < second);
}

static stencil_status claim_record(stencil_segy_writer *writer, int32_t record) {
    if (tfind(&record, &writer->records, record_order))
        return stencil_fail(STENCIL_INVALID, "record %d is in use: two shots that shared it would be read as one",
                            record);
    int32_t *key = stencil_host_copy(&record, 1, sizeof record, "a record's number");
    if (key && tsearch(key, &writer->records, record_order))
        return STENCIL_OK;
    free(key);
    return stencil_fail(STENCIL_NO_MEMORY, "the host has no memory left for a record's number");
}

static void describe(const checked_shot *shot, int32_t receiver, char *header) {
    static const int source[3] = {SEGY_TR_SOURCE_X, SEGY_TR_SOURCE_Y, SEGY_TR_SOURCE_DEPTH};
    static const int group[3] = {SEGY_TR_GROUP_X, SEGY_TR_GROUP_Y, SEGY_TR_RECV_GROUP_ELEV};
    double apart[3];
    for (int axis = 0; axis < 3; axis++) {
        double from = coordinate(shot, -1, axis), to = coordinate(shot, receiver, axis);
        segy_set_field(header, source[axis], stencil_segy_word(from, shot->scalars[axis]));
        segy_set_field(header, group[axis], stencil_segy_word(axis == 2 ? -to : to, shot->scalars[axis]));
        apart[axis] = to - from;
    }
    double offset = shot->source.shape[2] == 2 ? apart[0] : hypot(apart[0], apart[1]);
    segy_set_field(header, SEGY_TR_OFFSET, stencil_segy_word(offset, 1));
    segy_set_field(header, SEGY_TR_SOURCE_GROUP_SCALAR, shot->scalars[0]);
    segy_set_field(header, SEGY_TR_ELEV_SCALAR, shot->scalars[2]);
    segy_set_field(header, SEGY_TR_FIELD_RECORD, shot->record);
    segy_set_field(header, SEGY_TR_NUMBER_ORIG_FIELD, receiver + 1);
}

stencil_status stencil_segy_writer_add(stencil_segy_writer *writer, const stencil_segy_shot *shot) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(writer);
    STENCIL_REQUIRE(shot);
    stencil_segy_shot ours;
    checked_shot checked;
    STENCIL_TRY(stencil_options_read(shot, &ours, sizeof ours, "stencil_segy_shot"));
    STENCIL_TRY(check_shot(writer, &ours, &checked));
    STENCIL_TRY(claim_record(writer, checked.record));
    for (int32_t i = 0; i < ours.count; i++) {
        char header[SEGY_TRACE_HEADER_SIZE] = {0};
        describe(&checked, i, header);
        STENCIL_TRY(stencil_segy_output_add(&writer->output, header, &checked.traces, (int64_t[]){i, 0, 0}));
    }
    writer->shots++;
    writer->last_record = checked.record;
    writer->most_receivers = stencil_max(writer->most_receivers, ours.count);
    return STENCIL_OK;
}

stencil_status stencil_segy_writer_finish(stencil_segy_writer *writer) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(writer);
    STENCIL_TRY(stencil_segy_output_check(&writer->output, 0));
    if (!writer->shots)
        return stencil_fail(STENCIL_INVALID, "%s has no shots: add at least one", writer->output.names.path);
    return stencil_segy_output_finish(&writer->output, writer->most_receivers);
}

void stencil_segy_writer_release(stencil_segy_writer *writer) {
    STENCIL_ENTER();
    if (!writer)
        return;
    stencil_segy_output_close(&writer->output);
    while (writer->records) {
        int32_t *key = *(int32_t **)writer->records; /* A node starts with its key. */
        tdelete(key, &writer->records, record_order);
        free(key);
    }
    free(writer);
}
