/* Writes a checkpoint. The first part makes the file and finishes it, and every part writes its own cells in between.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/host.h"
#include "base/os.h"
#include "base/replacement.h"
#include "checkpoint/checkpoint.h"

typedef struct {
    stencil_solver *solver;
    bool first;
    stencil_replacement file;
    stencil_stream stream;
    stencil_text text;
    int64_t *words;
    stencil_preamble preamble;
} saving;

static stencil_status open_file(saving *s) {
    char name[STENCIL_PATH_BYTES] = "";
    if (s->first) {
        STENCIL_TRY(stencil_replacement_open(&s->file, s->stream.path));
        (void)snprintf(name, sizeof name, "%s", s->file.temporary);
    }
    STENCIL_TRY(stencil_team_broadcast(s->solver->grid->team, name, sizeof name, 0));
    if ((s->stream.descriptor = stencil_os_open(name, true)) >= 0)
        return STENCIL_OK;
    if (errno == ENOENT && !s->first)
        return stencil_fail(STENCIL_FILE_FAILED, "%s must be in a folder that every rank can reach", s->stream.path);
    return stencil_replacement_refuse(s->stream.path);
}

static stencil_status write_checksum(stencil_stream *stream, int64_t offset) {
    STENCIL_TRY(stencil_stream_pass(stream, &(uint64_t){stream->checksum}, 1, STENCIL_WORD_BYTES, offset));
    stream->checksum = 0;
    return STENCIL_OK;
}

/* All but the body, whose checksum the stream has. */
static stencil_status write_frame(saving *s) {
    stencil_stream *stream = &s->stream;
    int64_t words = (int64_t)sizeof s->preamble + s->preamble.text_bytes;
    STENCIL_TRY(write_checksum(stream, s->preamble.file_bytes - STENCIL_WORD_BYTES));
    STENCIL_TRY(
        stencil_stream_pass(stream, &s->preamble, sizeof s->preamble / STENCIL_WORD_BYTES - 1, STENCIL_WORD_BYTES, 0));
    STENCIL_TRY(write_checksum(stream, offsetof(stencil_preamble, checksum)));
    STENCIL_TRY(stencil_stream_pass(stream, s->text.data, s->preamble.text_bytes / STENCIL_WORD_BYTES,
                                    STENCIL_WORD_BYTES, sizeof s->preamble));
    STENCIL_TRY(stencil_stream_pass(stream, s->words, s->preamble.word_count, STENCIL_WORD_BYTES, words));
    return write_checksum(stream, words + s->preamble.word_count * STENCIL_WORD_BYTES);
}

static stencil_status save(saving *s) {
    stencil_solver *solver = s->solver;
    int version = s->stream.version;
    stencil_settings settings = stencil_solver_settings(solver);
    STENCIL_TRY(stencil_set_up_describe(solver, &settings, version, &s->text));
    int64_t count = stencil_words_pass(solver, version, settings.legs, STENCIL_COUNT_WORDS, NULL);
    if (!(s->words = stencil_host_allocate(count, sizeof *s->words, "a checkpoint")))
        return STENCIL_NO_MEMORY;
    stencil_words_pass(solver, version, settings.legs, STENCIL_GET_WORDS, s->words);
    const int64_t *samples = s->words + count - stencil_receiver_groups(&solver->points);
    int64_t body = (int64_t)(sizeof s->preamble + s->text.length) + (count + 1) * STENCIL_WORD_BYTES;
    s->preamble =
        (stencil_preamble){.version = version,
                           .file_bytes = (int64_t)stencil_body_end(solver, samples, body) + STENCIL_WORD_BYTES,
                           .text_bytes = (int64_t)s->text.length,
                           .word_count = count};
    memcpy(s->preamble.magic, STENCIL_CHECKPOINT_MAGIC, sizeof s->preamble.magic);
    STENCIL_TRY(open_file(s));
    STENCIL_TRY(stencil_stream_pass_body(&s->stream, solver, samples, body));
    STENCIL_TRY(s->first ? write_frame(s) : STENCIL_OK);
    /* A network's file system may report a full disk only now. */
    if (!stencil_os_flush(s->stream.descriptor))
        return stencil_replacement_refuse(s->stream.path);
    STENCIL_TRY(stencil_team_agree(solver->grid->team, STENCIL_OK));
    return s->first ? stencil_replacement_finish(&s->file) : STENCIL_OK;
}

static stencil_status save_part(stencil_call *call) { return stencil_solver_save(call->handle, call->options); }

stencil_status stencil_solver_save(stencil_solver *solver, const char *path) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_ON_EACH_PART(solver, save_part, path);
    STENCIL_TRY(stencil_checkpoint_begin(solver, path, __func__));
    saving s = {solver, !solver->grid->team || solver->grid->team->part == 0,
                .stream = {path, -1, STENCIL_SAVING, .version = STENCIL_CHECKPOINT_VERSION}};
    stencil_status status = save(&s);
    if (s.stream.descriptor >= 0)
        close(s.stream.descriptor);
    stencil_replacement_close(&s.file);
    free(s.text.data);
    free(s.words);
    return status;
}
