/* Surveys: modelling, migration, gradients and travel times. Include stencil.h, which has the conventions. */
#ifndef STENCIL_IMAGING_H
#define STENCIL_IMAGING_H

#include <stencil/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Surveys ----
 * A survey is shots on a grid, for the wave of stencil_wave_create. Its traces are those of the first shot's receivers,
 * then the second's, and so on, each with the same samples. Adjoints and the misfit use plain sums. A survey keeps its
 * programs and memory from shot to shot and from call to call, and takes one call at a time. docs/imaging.md has the
 * equations. */

typedef struct stencil_survey stencil_survey;

typedef struct stencil_survey_options {
    uint64_t size;
    int64_t shots;
    int64_t sources_per_shot;     /* That fire together. Default: 1. */
    const stencil_array *sources; /* (shots * sources_per_shot) x ndim. */
    /* Either `receiver_count` receivers serve every shot, or `receiver_counts` says how many each has of its own. */
    int64_t receiver_count;
    const int64_t *receiver_counts;
    const stencil_array *receivers; /* Their count in all x ndim. */
    int64_t wavelet_count;          /* 1 (the default), or one for each shot, or one for each source. */
    int64_t wavelet_samples;
    const stencil_array *wavelets; /* wavelet_count x wavelet_samples, from `wavelet_start`. */
    double dt;                     /* Of the steps and the wavelets. Each call checks that it is stable. */
    int64_t order;                 /* In space: even, from 2 to 16. Default: 8. */
    int64_t dtype;                 /* STENCIL_F32 (the default) or STENCIL_F64. */
    /* As for a field, but the default is STENCIL_ABSORBING and values must be zero. */
    const stencil_boundary *boundary;
    const stencil_boundary *sides[STENCIL_MAX_AXES][2];
    /* The data's sample m is at start_time + m * sample_interval. Defaults: dt, and as many as end with the wavelet. */
    double sample_interval;
    int64_t samples;
    double start_time;
    double max_velocity; /* Fixes the layers' damping. Default: the largest velocity of each call. */
    /* The most bytes of the device that a migration or a gradient takes, beside the points' weights and samples and
     * the waves that stencil_survey_born keeps. Default: half of what is free, which parts on one device share. */
    uint64_t memory;
    /* Only every nth step enters an image or a gradient. More than the wavelets allow is refused. Default: 1. */
    int64_t store_every;
    int64_t schedule; /* A stencil_schedule. */
    const stencil_tiling *tiling;
    /* The time of the wavelets' first sample, on the data's clock. For zero-phase data it is minus their delay. */
    double wavelet_start;
    /* 2 (the default) for leapfrog's own traces, or 4 for those without its dispersion in time. */
    int64_t time_order;
} stencil_survey_options;

#define STENCIL_SURVEY(...) STENCIL_OPTIONS(stencil_survey_options, __VA_ARGS__)

STENCIL_API stencil_status stencil_survey_create(stencil_grid *grid, const stencil_survey_options *options,
                                                 stencil_survey **survey);
STENCIL_API void stencil_survey_release(stencil_survey *survey);

typedef struct stencil_survey_info {
    uint64_t size; /* Set by the caller. */
    int64_t samples;
    double sample_interval;
    double start_time;
    int64_t steps; /* That one pass over a shot takes. */
    /* How the latest migration or gradient kept the forward field, or zeros: */
    uint64_t memory;       /* Bytes of the device that count against the budget. */
    int64_t stored_steps;  /* That were held at once. */
    int64_t checkpoints;   /* From which the others were computed again. */
    int64_t forward_steps; /* For each shot, with those. */
} stencil_survey_info;

STENCIL_API stencil_status stencil_survey_get_info(const stencil_survey *survey, stencil_survey_info *info);

/* ---- Jobs ---- */

/* One shot's traces, which are the library's and last for the callback. */
typedef struct stencil_shot {
    uint64_t size;
    int64_t number; /* In the survey. */
    int64_t place;  /* Among the job's shots. */
    int64_t receivers;
    int64_t samples;
    double *traces; /* receivers x samples. */
    double misfit;
} stencil_shot;

/* Called on the caller's thread, for each shot in the job's order. Return non-zero to go on, or zero to cancel. A rank
 * sees only its own shots. Several devices call from their own threads, one at a time, and `misfit` in any order. */
typedef int (*stencil_shot_callback)(void *user, stencil_shot *shot);

enum { STENCIL_NO_ANTIALIASING = -1 };

/* What a call works on. It refuses members that it has no use for. */
typedef struct stencil_job {
    uint64_t size;
    const stencil_array *velocity;     /* Over the grid. A field whose cells lie elsewhere is refused. */
    const stencil_array *perturbation; /* Of 1 / c^2, over the grid. */
    int64_t shot_count;
    const int64_t *shots;        /* Optional: the numbers of the shots to take, in order. Default: all. */
    const stencil_array *data;   /* The traces of those shots x samples. */
    stencil_shot_callback read;  /* In place of `data`: fills in a shot's traces. */
    stencil_shot_callback write; /* In place of an output of traces: gets each shot's. */
    /* In place of a gradient's data: gets the modelled traces, sets `misfit`, and replaces them by its derivative. */
    stencil_shot_callback misfit;
    /* Optional, for a model, a migration or a gradient: gets the sum of the forward field's square over the steps and
     * shots. It is over the grid, and of the call's `dtype`. */
    void *illumination;
    uint64_t illumination_bytes;
    /* For Kirchhoff's method, which takes the last axis as depth: */
    double aperture; /* How far a trace reaches sideways from its midpoint. Default: everywhere. */
    /* That is protected from aliasing, or STENCIL_NO_ANTIALIASING. Default: the distance to the nearest receiver. */
    double trace_spacing;
    stencil_progress progress; /* Optional: with steps, or for Kirchhoff's method with traces. */
    void *user;
} stencil_job;

#define STENCIL_JOB(...) STENCIL_OPTIONS(stencil_job, __VA_ARGS__)

/* Outputs are STENCIL_F32 or STENCIL_F64 in C order, and `bytes` must be exact. With `write`, `data` is NULL. After
 * STENCIL_CANCELLED or a failure, the shots that were done stand in `data`, an image is untouched, and the survey can
 * be used again. */

/* The traces in the job's velocity. */
STENCIL_API stencil_status stencil_survey_model(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype,
                                                void *data, uint64_t bytes);
/* Their first-order change with the job's perturbation. The layers' medium moves with the edge cells. */
STENCIL_API stencil_status stencil_survey_born(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype,
                                               void *data, uint64_t bytes);
/* Reverse time migration: the adjoint of stencil_survey_born. */
STENCIL_API stencil_status stencil_survey_migrate(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype,
                                                  void *image, uint64_t bytes);
/* Half the summed square of the modelled traces less the data, and its derivative by each cell's velocity. */
STENCIL_API stencil_status stencil_survey_gradient(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype,
                                                   void *gradient, uint64_t bytes, double *misfit);
/* Born's traces by ray theory, along first arrivals, and the adjoint of that. They need two or three axes. */
STENCIL_API stencil_status stencil_survey_demigrate(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype,
                                                    void *data, uint64_t bytes);
STENCIL_API stencil_status stencil_survey_kirchhoff(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype,
                                                    void *image, uint64_t bytes);

/* ---- On a grid alone ----
 * These compute in `dtype`. */

/* The first arrival's time at each cell, from `position`, which has one number for each axis. */
STENCIL_API stencil_status stencil_grid_traveltime(stencil_grid *grid, const stencil_array *velocity,
                                                   const stencil_array *position, stencil_dtype dtype, void *times,
                                                   uint64_t bytes);

/* Minus the Laplacian of an image, which takes out the smooth veil that strong contrasts leave in a migration. */
STENCIL_API stencil_status stencil_grid_laplacian_filter(stencil_grid *grid, const stencil_array *image,
                                                         stencil_dtype dtype, void *filtered, uint64_t bytes);

#ifdef __cplusplus
}
#endif

#endif
