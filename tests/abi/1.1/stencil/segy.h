/* SEG-Y files, in the optional library libstencil-segy. stencil.h has the conventions.
 *
 * Positions  They are (x, depth) or (x, y, depth), in the file's unit of length, with depth positive down.
 * Times      They are in seconds.
 * Reading    Revisions 0 to 2 and Seismic Unix are recognised, in either byte order. Samples come times their weighting
 *            factor, as STENCIL_F32 or STENCIL_F64, into exactly `bytes`. A malformed or truncated file, and a sample
 *            that is not finite, are STENCIL_INVALID. After a failed read the output's values are unspecified.
 * Words      A word of the trace header goes by its first byte, from 1. Bytes past 240 are in the extra headers. Its
 *            `format` is a code as for samples, such as 2 for int32 and 5 for float32, or 0 for the standard's.
 * Writing    A file appears at its path only when it is complete. Until then, an older one there stands.
 * Feet       Lengths are never converted. Those of a file that is marked as feet are given only if `feet` is set.
 * Threads    A handle takes one thread at a time.
 */
#ifndef STENCIL_SEGY_H
#define STENCIL_SEGY_H

#include <stencil/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stencil_segy_traces stencil_segy_traces;
typedef struct stencil_segy_model stencil_segy_model;
typedef struct stencil_segy_gathers stencil_segy_gathers;
typedef struct stencil_segy_writer stencil_segy_writer;

/* Says that a file keeps a word of the standard elsewhere. STENCIL_SEGY_MOVES({189, 9}, {193, 21}) finds line numbers
 * at bytes 9 and 21, and {89, 0} takes coordinates as lengths whatever they are labelled. */
typedef struct stencil_segy_move {
    int64_t word; /* Its byte in the standard. */
    int64_t byte; /* Its byte in the file, or 0 to ignore the word. */
    int64_t format;
} stencil_segy_move;

#define STENCIL_SEGY_MOVES(...) STENCIL_LIST(stencil_segy_move, __VA_ARGS__)

/* ---- Reading traces in the file's order ---- */

typedef struct stencil_segy_traces_options {
    uint64_t size;
    const stencil_segy_move *moves;
} stencil_segy_traces_options;

#define STENCIL_SEGY_TRACES(...) STENCIL_OPTIONS(stencil_segy_traces_options, __VA_ARGS__)

typedef struct stencil_segy_traces_info {
    uint64_t size; /* Set by the caller. */
    int64_t traces;
    int64_t samples;
} stencil_segy_traces_info;

/* Asks nothing of the geometry or the times, and keeps nothing for each trace. `options` may be NULL. */
STENCIL_API stencil_status stencil_segy_traces_open(const char *path, const stencil_segy_traces_options *options,
                                                    stencil_segy_traces **traces);
STENCIL_API stencil_status stencil_segy_traces_get_info(const stencil_segy_traces *traces,
                                                        stencil_segy_traces_info *info);

/* Reads `count` traces from number `first`, of shape (count, samples). */
STENCIL_API stencil_status stencil_segy_traces_read(stencil_segy_traces *traces, int64_t first, int64_t count,
                                                    stencil_dtype dtype, void *values, uint64_t bytes);

/* Reads one word of every trace, as it is stored: no scalar is applied. */
STENCIL_API stencil_status stencil_segy_traces_read_header(stencil_segy_traces *traces, int64_t byte, int64_t format,
                                                           double *words, uint64_t bytes);
STENCIL_API void stencil_segy_traces_release(stencil_segy_traces *traces);

/* ---- Reading models and images ---- */

typedef struct stencil_segy_model_options {
    uint64_t size;
    int32_t ndim; /* 2 or 3. Default: 3 if line numbers or coordinates cover an area, or if it was written so here. */
    int32_t feet;
    const stencil_segy_move *moves;
    const double *fill; /* The value where a cube has no trace. Without it, such a cube is refused. */
} stencil_segy_model_options;

#define STENCIL_SEGY_MODEL(...) STENCIL_OPTIONS(stencil_segy_model_options, __VA_ARGS__)

typedef struct stencil_segy_model_info {
    uint64_t size; /* Set by the caller. */
    int64_t ndim;
    int64_t shape[STENCIL_MAX_AXES];
    int64_t traces; /* In the file. */
} stencil_segy_model_info;

/* Where a model lies on the map. */
typedef struct stencil_segy_frame {
    uint64_t size; /* Set by the caller. */
    int64_t ndim;
    int64_t shape[STENCIL_MAX_AXES];
    double spacing[STENCIL_MAX_AXES];
    double origin[STENCIL_MAX_AXES];
    double corner[2];        /* x and y of the first cell. */
    double directions[2][2]; /* A unit vector on the map for each axis but depth, or zeros if there is no map. */
    double rounding;         /* How far the rounding of its coordinates may have moved a cell. */
} stencil_segy_frame;

/* The numbers in a trace's label: its cell, counted in C order over the axes but depth, and then its words at bytes 5,
 * 9, 13, 17, 21, 25, 89, 189, 193, 197, 201, 71, 73, 77, 81, 85, 181 and 185. */
enum { STENCIL_SEGY_LABEL = 19 };

/* Reads the headers. `options` may be NULL. Where the traces lie on a grid along x and y, the axes are x, y and depth,
 * each rising. Otherwise they are inline, crossline and depth, or in 2D the file's order and depth. */
STENCIL_API stencil_status stencil_segy_model_open(const char *path, const stencil_segy_model_options *options,
                                                   stencil_segy_model **model);
STENCIL_API stencil_status stencil_segy_model_get_info(const stencil_segy_model *model, stencil_segy_model_info *info);

/* One value for each axis. If the file does not settle them, these fail and say why. The values still read. A line that
 * is not along x starts at x sin(a) + y cos(a), with a its azimuth to the nearest half degree. */
STENCIL_API stencil_status stencil_segy_model_get_spacing(const stencil_segy_model *model, double *spacing);
STENCIL_API stencil_status stencil_segy_model_get_origin(const stencil_segy_model *model, double *origin);

/* For stencil_segy_gathers_place. A spacing or an origin that the file does not settle is NaN, for the caller to set.
 * Traces that are crooked or uneven still give the corner and the directions, from the first trace to the last. */
STENCIL_API stencil_status stencil_segy_model_get_frame(const stencil_segy_model *model, stencil_segy_frame *frame);

/* For stencil_segy_image_write: (traces, STENCIL_SEGY_LABEL) numbers, in the file's order. */
STENCIL_API stencil_status stencil_segy_model_read_labels(stencil_segy_model *model, int32_t *labels, uint64_t bytes);

STENCIL_API stencil_status stencil_segy_model_read(stencil_segy_model *model, stencil_dtype dtype, void *values,
                                                   uint64_t bytes);
STENCIL_API void stencil_segy_model_release(stencil_segy_model *model);

/* ---- Reading shot gathers ---- */

/* Every component, or every shot. */
enum { STENCIL_SEGY_ALL = -1 };

typedef struct stencil_segy_gathers_options {
    uint64_t size;
    int32_t ndim; /* 2 or 3. Default: 2 if the points lie on a straight line, unless it was written here with 3. */
    int32_t feet;
    int64_t by_source;        /* Not zero: a shot is the traces of one source position, not of one field record. */
    double sample_interval;   /* Replaces the file's, which may then be missing or differ between traces. */
    const double *start_time; /* The same, for the recording delay. */
    const stencil_segy_move *moves;
    int64_t component; /* The code at byte 29 to keep, or STENCIL_SEGY_ALL. A file of several needs it. */
    int64_t statics;   /* 1 delays each trace by its static, and -1 advances it. Default: neither. */
} stencil_segy_gathers_options;

#define STENCIL_SEGY_GATHERS(...) STENCIL_OPTIONS(stencil_segy_gathers_options, __VA_ARGS__)

typedef struct stencil_segy_gathers_info {
    uint64_t size; /* Set by the caller. */
    int64_t ndim;
    int64_t shots;
    int64_t traces;  /* In all the shots. */
    int64_t skipped; /* Dead, dummy and auxiliary traces, and other components. They belong to no shot. */
    int64_t samples;
    double sample_interval;
    double start_time;    /* Of the first sample. */
    int64_t dropped;      /* Traces that stencil_segy_gathers_place left out. */
    int64_t offsets_only; /* Not zero: nothing says where the shots are, and each source is taken to be at 0. */
} stencil_segy_gathers_info;

typedef struct stencil_segy_shot_info {
    uint64_t size; /* Set by the caller. */
    int64_t record;
    int64_t receivers;
    int64_t first; /* The row of its first receiver, among those of all the shots. */
} stencil_segy_shot_info;

/* Reads the headers, and keeps the file open. `options` may be NULL. Shots count from 0 in the order in which they
 * first appear, and each one's traces keep their order. */
STENCIL_API stencil_status stencil_segy_gathers_open(const char *path, const stencil_segy_gathers_options *options,
                                                     stencil_segy_gathers **gathers);
STENCIL_API stencil_status stencil_segy_gathers_get_info(const stencil_segy_gathers *gathers,
                                                         stencil_segy_gathers_info *info);
STENCIL_API stencil_status stencil_segy_gathers_get_shot(const stencil_segy_gathers *gathers, int64_t shot,
                                                         stencil_segy_shot_info *info);

/* Positions of shape (shots, ndim), and (traces, ndim) shot after shot. In 2D they run along the line, measured as a
 * model's origin is. Offsets stand in for missing coordinates. If the file has nothing usable, these fail and say why,
 * and the traces can still be read. */
STENCIL_API stencil_status stencil_segy_gathers_get_sources(const stencil_segy_gathers *gathers, double *positions,
                                                            uint64_t bytes);
STENCIL_API stencil_status stencil_segy_gathers_get_receivers(const stencil_segy_gathers *gathers, double *positions,
                                                              uint64_t bytes);

/* Supplies positions of those shapes in place of the file's. Either may be NULL, which keeps what there is. */
STENCIL_API stencil_status stencil_segy_gathers_set_positions(stencil_segy_gathers *gathers,
                                                              const stencil_array *sources,
                                                              const stencil_array *receivers);

typedef struct stencil_segy_place_options {
    uint64_t size;
    int64_t drop_outside; /* Not zero: traces whose source or receiver is off the model are left out, not refused. */
    double max_aside;     /* How far beside a 2D model's line a point may lie. Default: 10 times its spacing. */
} stencil_segy_place_options;

#define STENCIL_SEGY_PLACE(...) STENCIL_OPTIONS(stencil_segy_place_options, __VA_ARGS__)

/* Turns the positions into those of a model's grid, once. Positions that were supplied on three axes are on the map,
 * and those on two are along the line already. The counts and `ndim` may change. `options` may be NULL. */
STENCIL_API stencil_status stencil_segy_gathers_place(stencil_segy_gathers *gathers, const stencil_segy_frame *frame,
                                                      const stencil_segy_place_options *options);

/* A value for each trace of a shot, or of STENCIL_SEGY_ALL shot after shot: its number in the file from 0, a word as it
 * is stored, and the static in seconds that is still to apply (the source's and the group's, less the total applied).
 */
STENCIL_API stencil_status stencil_segy_gathers_get_indices(const stencil_segy_gathers *gathers, int64_t shot,
                                                            int64_t *indices, uint64_t bytes);
STENCIL_API stencil_status stencil_segy_gathers_read_header(stencil_segy_gathers *gathers, int64_t shot, int64_t byte,
                                                            int64_t format, double *words, uint64_t bytes);
STENCIL_API stencil_status stencil_segy_gathers_read_statics(stencil_segy_gathers *gathers, int64_t shot,
                                                             double *statics, uint64_t bytes);

/* Reads one shot, of shape (receivers, samples). */
STENCIL_API stencil_status stencil_segy_gathers_read(stencil_segy_gathers *gathers, int64_t shot, stencil_dtype dtype,
                                                     void *traces, uint64_t bytes);
STENCIL_API void stencil_segy_gathers_release(stencil_segy_gathers *gathers);

/* ---- Writing ---- */

typedef struct stencil_segy_image_options {
    uint64_t size;
    int32_t ndim; /* 2 or 3. */
    int32_t feet;
    int64_t shape[STENCIL_MAX_AXES];
    double spacing[STENCIL_MAX_AXES]; /* In depth: whole thousandths. */
    double origin[STENCIL_MAX_AXES];
    int64_t traces;        /* Of `labels`. */
    const int32_t *labels; /* Optional: a model's. The image then has its traces, line numbers and coordinates. */
} stencil_segy_image_options;

#define STENCIL_SEGY_IMAGE(...) STENCIL_OPTIONS(stencil_segy_image_options, __VA_ARGS__)

/* Writes an image or a model as float32. `values` is memory or a number, and not a field. */
STENCIL_API stencil_status stencil_segy_image_write(const char *path, const stencil_segy_image_options *options,
                                                    const stencil_array *values);

typedef struct stencil_segy_writer_options {
    uint64_t size;
    int32_t ndim; /* 2 or 3. */
    int32_t feet;
    int64_t samples;        /* Over 32767 samples or microseconds make a file of revision 2. */
    double sample_interval; /* Whole microseconds. */
    double start_time;
} stencil_segy_writer_options;

#define STENCIL_SEGY_WRITER(...) STENCIL_OPTIONS(stencil_segy_writer_options, __VA_ARGS__)

typedef struct stencil_segy_shot {
    uint64_t size;
    int64_t count;                  /* Of receivers. */
    const stencil_array *source;    /* (ndim) */
    const stencil_array *receivers; /* (count, ndim) */
    const stencil_array *traces;    /* (count, samples), stored as float32. */
    const int64_t *record;          /* No two shots may share one. Default: one more than the last shot's, from 1. */
} stencil_segy_shot;

#define STENCIL_SEGY_SHOT(...) STENCIL_OPTIONS(stencil_segy_shot, __VA_ARGS__)

/* Writes gathers shot by shot. A refused shot changes nothing. After STENCIL_FILE_FAILED the file is given up. */
STENCIL_API stencil_status stencil_segy_writer_create(const char *path, const stencil_segy_writer_options *options,
                                                      stencil_segy_writer **writer);
STENCIL_API stencil_status stencil_segy_writer_add(stencil_segy_writer *writer, const stencil_segy_shot *shot);

/* Puts the file at its path. Releasing a writer without this discards what it wrote. */
STENCIL_API stencil_status stencil_segy_writer_finish(stencil_segy_writer *writer);
STENCIL_API void stencil_segy_writer_release(stencil_segy_writer *writer);

#ifdef __cplusplus
}
#endif

#endif
