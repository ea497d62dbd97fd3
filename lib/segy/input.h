/* A file that is open for reading: its layout, its words and its samples. */
#ifndef STENCIL_SEGY_INPUT_H
#define STENCIL_SEGY_INPUT_H

#include <segyio/segy.h>
#include <stencil/segy.h>

#include "base/view.h"

typedef struct {
    int32_t byte; /* 0 for a word that is ignored. */
    int32_t format;
    bool named; /* By the caller. */
} stencil_segy_spot;

typedef struct {
    segy_file *file;  /* Gives the samples of the formats that segyio knows, */
    segy_file *plain; /* and this gives bytes as they lie. */
    char *path;
    char text[SEGY_TEXT_HEADER_SIZE + 1];
    bool little, seismic_unix;
    bool extension; /* Whether revision 2's first extension follows each trace header. */
    bool weighted;  /* Whether a trace may have a weighting factor. */
    int revision, format, samples, traces;
    int header_bytes;   /* Of a trace, with its extra headers. */
    int64_t start, end; /* Of the traces. */
    double interval;    /* As the binary header has it, or 0. */
    double steps[2];    /* Seismic Unix's d1 and d2, or 0, */
    double firsts[2];   /* and its f1 and f2. */
    double sampling[2]; /* The count of samples and the interval, as the first trace has them. */
    int system;         /* Metres, feet or neither. */
    stencil_segy_spot spots[SEGY_TRACE_HEADER_SIZE]; /* Where each word of the standard lies. */
    char *header;                                    /* Of the trace in hand. */
    void *stored;                                    /* Room for one trace, */
    double *values;                                  /* and for its values. */
} stencil_segy_input;

/* `input` starts zeroed, and needs closing even after a failure. `moves` may be NULL. */
stencil_status stencil_segy_input_open(stencil_segy_input *input, const char *path, const stencil_segy_move *moves);
void stencil_segy_input_close(stencil_segy_input *input);

/* Whether the file has `count` bytes at `offset`. */
bool stencil_segy_input_bytes(const stencil_segy_input *input, int64_t offset, int count, void *bytes);

/* Where a trace's header starts. */
int64_t stencil_segy_input_offset(const stencil_segy_input *input, int64_t trace);

/* Refuses lengths whose unit is not the one that the caller expects. */
stencil_status stencil_segy_input_check_unit(const stencil_segy_input *input, bool feet);

/* The failure for a trace that segyio could not read. */
stencil_status stencil_segy_input_lost(const stencil_segy_input *input, int trace);

/* Takes a trace's header in hand. */
stencil_status stencil_segy_input_seek(stencil_segy_input *input, int trace);

/* Checks a caller's byte and format. `otherwise` is the format for a byte at which the standard has no word. */
stencil_status stencil_segy_input_spot(const stencil_segy_input *input, int64_t byte, int64_t format, int otherwise,
                                       stencil_segy_spot *spot);

/* From the header in hand: what lies at a spot, and the standard's word at `byte`, wherever the file keeps it. */
double stencil_segy_input_at(const stencil_segy_input *input, stencil_segy_spot spot);
double stencil_segy_input_word(const stencil_segy_input *input, int byte);

/* Whether the header in hand was never written: its count of samples and its interval contradict the file, and
 * its scalar of coordinates is no power of ten. */
bool stencil_segy_input_is_noise(const stencil_segy_input *input);

/* Reads `count` bytes from `offset` on, as the samples of a trace in the format that `file` has been given. */
bool stencil_segy_read_at(segy_file *file, int64_t offset, int count, void *bytes);

#endif
