/* SEG-Y files, in the optional library libstencil-segy. stencil.h has the conventions.
 *
 * Positions  They are (x, depth) or (x, y, depth), in the file's unit of length, with depth positive down.
 * Times      They are in seconds.
 * Reading    Either byte order is recognised. Samples come as STENCIL_F32 or STENCIL_F64, into exactly `bytes`. A
 *            malformed or truncated file, and a sample that is not finite, are STENCIL_INVALID. After a failed read the
 *            output's values are unspecified.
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

typedef struct stencil_segy_model stencil_segy_model;
typedef struct stencil_segy_gathers stencil_segy_gathers;
typedef struct stencil_segy_writer stencil_segy_writer;

/* ---- Reading models and images ---- */

typedef struct stencil_segy_model_options {
    uint64_t size;
    int32_t ndim; /* 2 or 3. Default: 3 if the inline and crossline numbers both vary, or if it was written so here. */
    int32_t feet;
} stencil_segy_model_options;

#define STENCIL_SEGY_MODEL(...) STENCIL_OPTIONS(stencil_segy_model_options, __VA_ARGS__)

typedef struct stencil_segy_model_info {
    uint64_t size; /* Set by the caller. */
    int64_t ndim;
    int64_t shape[STENCIL_MAX_AXES];
} stencil_segy_model_info;

/* Reads the headers. `options` may be NULL. Where the traces lie on a grid along x and y, the axes are x, y and depth,
 * each rising. Otherwise they are inline, crossline and depth, or in 2D the file's order and depth. */
STENCIL_API stencil_status stencil_segy_model_open(const char *path, const stencil_segy_model_options *options,
                                                   stencil_segy_model **model);
STENCIL_API stencil_status stencil_segy_model_get_info(const stencil_segy_model *model, stencil_segy_model_info *info);

/* One value for each axis. If the file does not settle them, these fail and say why. The values still read. */
STENCIL_API stencil_status stencil_segy_model_get_spacing(const stencil_segy_model *model, double *spacing);
STENCIL_API stencil_status stencil_segy_model_get_origin(const stencil_segy_model *model, double *origin);

STENCIL_API stencil_status stencil_segy_model_read(stencil_segy_model *model, stencil_dtype dtype, void *values,
                                                   uint64_t bytes);
STENCIL_API void stencil_segy_model_release(stencil_segy_model *model);

/* ---- Reading shot gathers ---- */

typedef struct stencil_segy_gathers_options {
    uint64_t size;
    int32_t ndim; /* 2 or 3. Default: 3 if any y is not zero, or if it was written so here. 2 needs one y for all. */
    int32_t feet;
    int64_t by_source;        /* Not zero: a shot is the traces of one source position, not of one field record. */
    double sample_interval;   /* Replaces the file's, which may then be missing or differ between traces. */
    const double *start_time; /* The same, for the recording delay. */
} stencil_segy_gathers_options;

#define STENCIL_SEGY_GATHERS(...) STENCIL_OPTIONS(stencil_segy_gathers_options, __VA_ARGS__)

typedef struct stencil_segy_gathers_info {
    uint64_t size; /* Set by the caller. */
    int64_t ndim;
    int64_t shots;
    int64_t traces;  /* In all the shots. */
    int64_t skipped; /* Dead, dummy and auxiliary traces, which belong to no shot. */
    int64_t samples;
    double sample_interval;
    double start_time; /* Of the first sample. */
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

/* Positions of shape (shots, ndim), and (traces, ndim) shot after shot. If the file has no usable coordinates, these
 * fail and say why, and the traces can still be read. */
STENCIL_API stencil_status stencil_segy_gathers_get_sources(const stencil_segy_gathers *gathers, double *positions,
                                                            uint64_t bytes);
STENCIL_API stencil_status stencil_segy_gathers_get_receivers(const stencil_segy_gathers *gathers, double *positions,
                                                              uint64_t bytes);

/* Supplies positions of those shapes in place of the file's. Either may be NULL, which keeps what there is. */
STENCIL_API stencil_status stencil_segy_gathers_set_positions(stencil_segy_gathers *gathers,
                                                              const stencil_array *sources,
                                                              const stencil_array *receivers);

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
    double spacing[STENCIL_MAX_AXES]; /* In depth: whole thousandths up to 32.767, or a whole number. */
    double origin[STENCIL_MAX_AXES];
} stencil_segy_image_options;

#define STENCIL_SEGY_IMAGE(...) STENCIL_OPTIONS(stencil_segy_image_options, __VA_ARGS__)

/* Writes an image or a model as float32. `values` is memory or a number, and not a field. */
STENCIL_API stencil_status stencil_segy_image_write(const char *path, const stencil_segy_image_options *options,
                                                    const stencil_array *values);

typedef struct stencil_segy_writer_options {
    uint64_t size;
    int32_t ndim; /* 2 or 3. */
    int32_t feet;
    int64_t samples;        /* Up to 32767. */
    double sample_interval; /* Whole microseconds, up to 32767 of them. */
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
