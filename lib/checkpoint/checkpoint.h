/* Checkpoints, as the files of this folder see them. docs/checkpoints.md has the format. */
#ifndef STENCIL_CHECKPOINT_CHECKPOINT_H
#define STENCIL_CHECKPOINT_CHECKPOINT_H

#include "solver/solver.h"

enum { STENCIL_CHECKPOINT_VERSION = 2, STENCIL_WORD_BYTES = 8 };
#define STENCIL_CHECKPOINT_MAGIC "\211stencil"

/* Every version starts with these 48 bytes, whatever the middle three words come to mean. */
typedef struct {
    char magic[STENCIL_WORD_BYTES]; /* With no zero at its end. */
    int64_t version;
    int64_t file_bytes, text_bytes, word_count;
    uint64_t checksum;
} stencil_preamble;

/* ---- defaults.c ---- */

/* Replaces those of the solver's settings that the caller left out by what a file's set-up has. */
void stencil_settings_follow(const stencil_solver *solver, const stencil_preamble *preamble, const char *set_up,
                             stencil_settings *settings);

/* ---- file.c ---- */

typedef enum { STENCIL_SAVING, STENCIL_CHECKING, STENCIL_LOADING } stencil_errand;

typedef struct {
    const char *path;
    int descriptor;
    stencil_errand errand;
    int version;
    uint64_t checksum; /* Of what this part has read or written, since it was last zeroed. */
} stencil_stream;

/* Of `count` values of `width` bytes, which lie from `offset` on in the file. The checksums of parts add up. */
uint64_t stencil_checksum(const void *values, int64_t count, int64_t width, int64_t offset);
/* Reads or writes values. */
stencil_status stencil_stream_pass(stencil_stream *stream, void *values, int64_t count, int64_t width, int64_t offset);
/* Reads or writes this part's cells of every array, and the traces, which start at `offset`. `samples` has each group
 * of receivers' count. The stream's checksum is then that of all the parts. */
stencil_status stencil_stream_pass_body(stencil_stream *stream, const stencil_solver *solver, const int64_t *samples,
                                        int64_t offset);
/* Where the body ends, after its padding. */
long double stencil_body_end(const stencil_solver *solver, const int64_t *samples, int64_t offset);

/* ---- state.c ---- */

/* Waits for the solver, and brings its fields and receivers up to date. */
stencil_status stencil_checkpoint_begin(stencil_solver *solver, const char *path, const char *call);
/* What a solver must have in common with the one that was saved. It is padded to whole words. */
stencil_status stencil_set_up_describe(const stencil_solver *solver, const stencil_settings *settings, int version,
                                       stencil_text *text);

typedef enum { STENCIL_COUNT_WORDS, STENCIL_GET_WORDS, STENCIL_CHECK_WORDS, STENCIL_SET_WORDS } stencil_word_errand;

/* The numbers of a run. They end with the receivers' samples, which setting leaves alone. It returns their count, or -1
 * if a check finds one that no run can have. */
int64_t stencil_words_pass(stencil_solver *solver, int version, int64_t legs, stencil_word_errand errand,
                           int64_t *words);

/* Takes up the offered fields that the file has, in its order, and marks the arrays of the others as unsaved. */
stencil_status stencil_fields_follow(stencil_solver *solver, const stencil_preamble *preamble, const char *set_up);

#endif
