/* Moves values between a solver and a checkpoint's file, a piece at a time. Each part takes its own cells. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/os.h"
#include "base/replacement.h"
#include "checkpoint/checkpoint.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "checkpoints are little-endian, and values are not swapped");

enum { PIECE_BYTES = 4 << 20 };

/* The last step of SplitMix64, which no two words share. */
static uint64_t mix(uint64_t word) {
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

static inline uint64_t sum_values(const char *values, int64_t count, int64_t width, int64_t offset) {
    uint64_t sum = 0;
    for (int64_t at = 0; at < count * width; at += width) {
        uint64_t value = 0;
        memcpy(&value, values + at, (size_t)width);
        sum += mix(value + (uint64_t)(offset + at + 1) * UINT64_C(0x9e3779b97f4a7c15));
    }
    return sum;
}

/* A constant width makes the copy one load. */
uint64_t stencil_checksum(const void *values, int64_t count, int64_t width, int64_t offset) {
    switch (width) {
    case 2: return sum_values(values, count, 2, offset);
    case 4: return sum_values(values, count, 4, offset);
    default: return sum_values(values, count, width, offset);
    }
}

stencil_status stencil_stream_pass(stencil_stream *stream, void *values, int64_t count, int64_t width, int64_t offset) {
    bool saving = stream->errand == STENCIL_SAVING;
    for (int64_t done = 0; done < count * width;) {
        char *rest = (char *)values + done;
        int64_t bytes = count * width - done;
        int64_t moved = saving ? stencil_os_write(stream->descriptor, rest, bytes, offset + done)
                               : stencil_os_read(stream->descriptor, rest, bytes, offset + done);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0 && saving)
            return stencil_replacement_refuse(stream->path);
        if (moved <= 0)
            return stencil_fail(STENCIL_FILE_FAILED, "%s cannot be read: %s", stream->path,
                                moved ? strerror(errno) : "it has become shorter");
        done += moved;
    }
    stream->checksum += stencil_checksum(values, count, width, offset);
    return STENCIL_OK;
}

/* One box of one level of an array. */
typedef struct {
    int array, level;
    int64_t part;
    stencil_cells box; /* In the whole grid's domain. */
    int64_t width, offset;
} block;

/* Moves on to the next block, or returns false. `number` and `at` start zeroed, but for the offset. */
static bool next_block(const stencil_model *model, int64_t *number, block *at) {
    at->offset += stencil_cells_count(at->box) * at->width;
    for (; at->array < model->array_count; at->array++, *number = 0) {
        int64_t parts = stencil_model_parts(model, at->array);
        if (*number < 2 * parts * stencil_model_saved_levels(model, at->array)) {
            at->level = (int)(*number / 2 / parts);
            at->part = *number / 2 % parts;
            at->box = stencil_model_whole_box(model, at->array, (int)(*number % 2));
            at->width = (int64_t)stencil_dtype_bytes(model->arrays[at->array].dtype);
            ++*number;
            return true;
        }
    }
    return false;
}

/* Cells that follow each other in the file go in one call. */
static stencil_status pass_piece(stencil_stream *stream, const block *whole, stencil_cells piece, char *packed) {
    int64_t shape[3];
    int64_t own[3];
    stencil_cells_measure(whole->box, shape);
    stencil_cells_measure(piece, own);
    int64_t length = own[2] < shape[2] ? own[2] : own[1] < shape[1] ? own[1] * own[2] : stencil_cells_count(piece);
    for (stencil_cells run = {0}; stencil_cells_next(piece, length, &run); packed += length * whole->width) {
        int64_t before = 0;
        for (int axis = 0; axis < 3; axis++)
            before = before * shape[axis] + run.begin[axis] - whole->box.begin[axis];
        STENCIL_TRY(stencil_stream_pass(stream, packed, length, whole->width, whole->offset + before * whole->width));
    }
    return STENCIL_OK;
}

static stencil_status pass_block(stencil_stream *stream, const stencil_solver *solver, const block *whole, char *room) {
    const stencil_field *field = solver->model.arrays[0].field;
    const int64_t zero[3] = {0};
    int64_t first[3] = {stencil_field_offset(field, 0), stencil_field_offset(field, 1), stencil_field_offset(field, 2)};
    stencil_cells own = stencil_cells_common(whole->box, stencil_cells_move(stencil_field_owned(field), zero, first));
    stencil_store store = stencil_arrays_component(&solver->arrays, whole->array, whole->level, whole->part);
    for (stencil_cells piece = {0}; stencil_cells_next(own, PIECE_BYTES / whole->width, &piece);) {
        if (stream->errand != STENCIL_SAVING)
            STENCIL_TRY(pass_piece(stream, whole, piece, room));
        stencil_cells stored =
            stencil_arrays_stored_box(&solver->arrays, whole->array, stencil_cells_move(piece, first, zero));
        if (stream->errand != STENCIL_CHECKING)
            STENCIL_TRY(stencil_store_transfer(&store, stored, stream->errand == STENCIL_LOADING, room));
        STENCIL_TRY(stencil_context_finish(solver->grid->context));
        if (stream->errand == STENCIL_SAVING)
            STENCIL_TRY(pass_piece(stream, whole, piece, room));
    }
    return STENCIL_OK;
}

static stencil_status check_values(stencil_stream *stream, int64_t count, int64_t width, int64_t offset, char *room) {
    for (int64_t done = 0; done < count; done += PIECE_BYTES / width)
        STENCIL_TRY(stencil_stream_pass(stream, room, stencil_min(count - done, PIECE_BYTES / width), width,
                                        offset + done * width));
    return STENCIL_OK;
}

/* Each process loads all the traces, but only the first part's count in the checksum. */
static stencil_status pass_traces(stencil_stream *stream, const stencil_solver *solver, const int64_t *samples,
                                  int64_t *offset, char *room) {
    bool first = !solver->grid->team || solver->grid->team->part == 0;
    int64_t width = (int64_t)stencil_dtype_bytes(solver->dtype);
    uint64_t others = stream->checksum;
    for (const stencil_receivers *group = solver->points.receivers; group; group = group->next, samples++) {
        int64_t count = group->positions.count;
        if (first && stream->errand == STENCIL_CHECKING)
            STENCIL_TRY(check_values(stream, *samples * count, width, *offset, room));
        int64_t end = *offset += *samples * count * width;
        bool takes =
            stream->errand == STENCIL_LOADING ? stencil_team_leads() : first && stream->errand == STENCIL_SAVING;
        for (stencil_chunk *chunk = takes ? group->chunk : NULL; chunk; chunk = chunk->earlier) {
            end -= chunk->samples * count * width;
            STENCIL_TRY(stencil_stream_pass(stream, chunk->rows, chunk->samples * count, width, end));
        }
    }
    int64_t padding = stencil_round_up(*offset, STENCIL_WORD_BYTES) - *offset;
    STENCIL_TRY(first ? stencil_stream_pass(stream, &(uint64_t){0}, padding, 1, *offset) : STENCIL_OK);
    stream->checksum = first ? stream->checksum : others;
    return STENCIL_OK;
}

stencil_status stencil_stream_pass_body(stencil_stream *stream, const stencil_solver *solver, const int64_t *samples,
                                        int64_t offset) {
    char *room = malloc(PIECE_BYTES);
    stencil_status status = room ? STENCIL_OK : stencil_fail(STENCIL_NO_MEMORY, "the host has no memory left");
    block at = {.offset = offset};
    stream->checksum = 0;
    for (int64_t number = 0; status == STENCIL_OK && next_block(&solver->model, &number, &at);)
        status = pass_block(stream, solver, &at, room);
    if (status == STENCIL_OK)
        status = pass_traces(stream, solver, samples, &at.offset, room);
    /* A transfer that was enqueued before a failure may still use it. */
    stencil_context_drain(solver->grid->context);
    free(room);
    STENCIL_TRY(status);
    /* Doubles add these halves exactly. */
    double halves[] = {(double)(stream->checksum >> 32), (double)(stream->checksum & UINT32_MAX)};
    STENCIL_TRY(stencil_team_sum(solver->grid->team, halves, 2));
    stream->checksum = ((uint64_t)halves[0] << 32) + (uint64_t)halves[1];
    return STENCIL_OK;
}

long double stencil_body_end(const stencil_solver *solver, const int64_t *samples, int64_t offset) {
    block at = {.offset = offset};
    for (int64_t number = 0; next_block(&solver->model, &number, &at);)
        continue;
    long double end = at.offset;
    for (const stencil_receivers *group = solver->points.receivers; group; group = group->next)
        end += (long double)*samples++ * group->positions.count * stencil_dtype_bytes(solver->dtype);
    return ceill(end / STENCIL_WORD_BYTES) * STENCIL_WORD_BYTES;
}
