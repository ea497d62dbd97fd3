/* Surveys: modelling, migration, gradients and travel times. Include stencil.h, which has the conventions. */
#ifndef STENCIL_IMAGING_H
#define STENCIL_IMAGING_H

#include <stencil/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Surveys ----
 * A survey is shots on a grid, for one of the wave equations. Its traces are those of the first shot's receivers, then
 * the second's, and so on, each with the same samples. Adjoints and the misfit use plain sums. A survey keeps its
 * programs and memory from shot to shot and from call to call, and takes one call at a time. docs/imaging.md has the
 * equations. */

typedef struct stencil_survey stencil_survey;

typedef enum stencil_equation {
    STENCIL_WAVE_EQUATION = 0,    /* Of stencil_wave_create. */
    STENCIL_ELASTIC_EQUATION = 1, /* Of stencil_elastic_create. */
    STENCIL_MAXWELL_EQUATION = 2  /* Of stencil_maxwell_create. */
} stencil_equation;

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
    int64_t order;                 /* In space: even, from 2 to 16. Default: the equation's. */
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
    /* Along each axis where this is not zero, a shot's waves are computed only so far beyond its own points, or to a
     * side that does not absorb. All the windows have one shape, and each acts as a grid with the survey's sides. */
    double window[STENCIL_MAX_AXES];
    int64_t equation; /* A stencil_equation. */
    /* The name of a field of its solver, or "pressure" in a wave or a solid. Default: that, or "e2" for Maxwell's. */
    const char *source_field;
    /* Up to 9 such names, with the same default. A shot has all its traces of one field, then those of the next. */
    int64_t receiver_field_count;
    const char *const *receiver_fields;
    double reference_frequency; /* For materials with a quality. */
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

/* Gives the cells on which a shot's waves are computed. The caller sets the box's size. */
STENCIL_API stencil_status stencil_survey_get_window(const stencil_survey *survey, int64_t shot, stencil_box *box);

/* Replaces the wavelets, which are as in the options. The data keeps its samples. A failure changes nothing. */
STENCIL_API stencil_status stencil_survey_set_wavelets(stencil_survey *survey, int64_t count, int64_t samples,
                                                       const stencil_array *wavelets);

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

/* One of the materials of the survey's equation. Its arrays are over the grid. */
typedef struct stencil_material {
    uint64_t size;
    const char *name; /* As in the equation's options: "velocity", "density", "vp", "permittivity" and so on. */
    const stencil_array *values;
    const stencil_array *perturbation; /* Of those values, for stencil_survey_born. Default: none. */
    int64_t fixed;                     /* Not zero: an image or a gradient leaves it out. */
} stencil_material;

#define STENCIL_MATERIAL(...) STENCIL_OPTIONS(stencil_material, __VA_ARGS__)

/* Zeroes each trace up to time + distance / velocity, on the data's clock. The distance is the receiver's from the mean
 * of the shot's sources. */
typedef struct stencil_mute {
    uint64_t size;
    double time;
    double velocity; /* Default: infinite. */
    double taper;    /* The time over which the samples that are kept then rise, as a squared sine. */
    int64_t late;    /* Not zero: it zeroes the samples from that time on, and the taper comes before. */
} stencil_mute;

#define STENCIL_MUTE(...) STENCIL_OPTIONS(stencil_mute, __VA_ARGS__)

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
    /* In place of `velocity` and `perturbation`. An image then has a grid for each that is not fixed, in this order. */
    int64_t material_count;
    const stencil_material *const *materials;
    /* Traces that a call models are muted and then filtered, and a migration applies the adjoint of that to its data.
     * A misfit is that of the data so treated. The filter has no phase. Its gain rises from 0 to 1 between the first
     * two frequencies, and falls between the last two, which may be infinite. */
    double band[4];
    int64_t mute_count;
    const stencil_mute *const *mutes;
    /* For a migration: the rising edges of bins of the receivers' distance from the mean of the shot's sources, with
     * depth left out. The image has a grid for each bin, which takes its lower edge and not its upper one. */
    const stencil_array *offsets;
    /* For reverse time migration in a `velocity`: each grid becomes 2 lags + 1, for h from -lags to lags. There, cell x
     * has the forward field at x - h with the adjoint one at x + h, in cells along `lag_axis`. */
    int64_t lags;
    int64_t lag_axis;
} stencil_job;

#define STENCIL_JOB(...) STENCIL_OPTIONS(stencil_job, __VA_ARGS__)

/* Outputs are STENCIL_F32 or STENCIL_F64 in C order, and `bytes` must be exact. With `write`, `data` is NULL. After
 * STENCIL_CANCELLED or a failure, the shots that were done stand in `data`, an image is untouched, and the survey can
 * be used again. */

/* The traces in the job's velocity or materials. */
STENCIL_API stencil_status stencil_survey_model(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype,
                                                void *data, uint64_t bytes);
/* Their first-order change with the job's perturbation. The layers' medium moves with the edge cells. */
STENCIL_API stencil_status stencil_survey_born(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype,
                                               void *data, uint64_t bytes);
/* Reverse time migration: the adjoint of stencil_survey_born. */
STENCIL_API stencil_status stencil_survey_migrate(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype,
                                                  void *image, uint64_t bytes);
/* Half the summed square of the modelled traces less the data, and its derivative by each cell's velocity, or by its
 * materials. */
STENCIL_API stencil_status stencil_survey_gradient(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype,
                                                   void *gradient, uint64_t bytes, double *misfit);
/* Born's traces by ray theory, along first arrivals, and the adjoint of that. They need two or three axes and a
 * `velocity`, and take no notice of windows. */
STENCIL_API stencil_status stencil_survey_demigrate(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype,
                                                    void *data, uint64_t bytes);
STENCIL_API stencil_status stencil_survey_kirchhoff(stencil_survey *survey, const stencil_job *job, stencil_dtype dtype,
                                                    void *image, uint64_t bytes);

/* Mutes and filters the job's `data` as the other calls do, or with `adjoint` not zero applies the adjoint of that. It
 * takes only the job's shots, data, band and mutes, and ranks need not call it together. */
STENCIL_API stencil_status stencil_survey_filter(const stencil_survey *survey, const stencil_job *job, int64_t adjoint,
                                                 stencil_dtype dtype, void *data, uint64_t bytes);

typedef struct stencil_estimate_options {
    uint64_t size;
    int64_t each; /* Not zero: each shot has an estimate of its own. */
    /* Is added to the modelled traces' summed power at each frequency, as a share of its peak. Default: 1e-6. */
    double damping;
} stencil_estimate_options;

#define STENCIL_ESTIMATE(...) STENCIL_OPTIONS(stencil_estimate_options, __VA_ARGS__)

/* Finds the filter that best turns the modelled traces into the job's data, by damped least squares at each frequency,
 * and gives the survey's wavelets so filtered. They keep their count and samples. With `each`, every shot of the job
 * has one, or one for each source if the survey has. The survey keeps its own. `options` may be NULL. */
STENCIL_API stencil_status stencil_survey_estimate_wavelets(stencil_survey *survey, const stencil_job *job,
                                                            const stencil_estimate_options *options,
                                                            stencil_dtype dtype, void *wavelets, uint64_t bytes);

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
