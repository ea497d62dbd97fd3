/* A survey, as the files of this folder see it. */
#ifndef STENCIL_IMAGING_SURVEY_H
#define STENCIL_IMAGING_SURVEY_H

#include "adjoint/replay.h"
#include "imaging/dispersion.h"
#include "imaging/resample.h"
#include "imaging/turns.h"
#include "solver/solver.h"

typedef struct {
    int64_t shots, per_shot; /* The second counts sources. */
    stencil_positions sources, receivers;
    int64_t *first_receiver; /* Of each shot, and then their count. NULL if every shot has them all. */
    int64_t most_receivers;  /* Of one shot. */
    int64_t wavelet_count, wavelet_samples;
    double *wavelets;
} stencil_shots;

/* Where the forward field is kept: a segment's slots, in as many arrays as the device needs, and the checkpoints. */
typedef struct {
    stencil_replay plan;
    int64_t bytes; /* With the two solvers'. */
    int64_t slots_each, history_count;
    stencil_memory **histories;
    stencil_saved *checkpoints; /* The first is the start. */
} stencil_forward_store;

/* If only some steps are stored, data above their Nyquist frequency would alias into the image, to which it otherwise
 * adds nothing. This takes it out, and is zeroed if all steps are stored. */
typedef struct {
    double edge, width; /* Where its gain falls, in cycles a step. */
    int64_t reach;      /* The steps for which it rings. */
    int64_t length, bins;
    stencil_spectrum plan;
    double *gains;
    stencil_complex *values;
} stencil_low_pass;

typedef struct stencil_time_tables stencil_time_tables;

struct stencil_survey {
    stencil_siblings siblings;
    _Atomic bool busy;
    stencil_grid *part;   /* Of the caller's grid. If that is split, its parts share out the shots. */
    stencil_grid *grid;   /* All of it, on this part's device. */
    stencil_field *field; /* The forward wave's. The other fields take its boundary. */
    stencil_dtype dtype;
    stencil_shots geometry;
    int order;
    double dt, sample_interval, start_time, max_velocity;
    stencil_resampler resampler;
    /* A wave's traces have `times` samples, of which the resampler takes its own from `lead` on. */
    int64_t times, lead;
    int64_t steps;                         /* One more than the times, since a change is seen a step later. */
    stencil_warp wavelet_warp, trace_warp; /* Zeroed for leapfrog's own traces. */
    stencil_low_pass low_pass;
    double sampled_velocity; /* The least for which the wavelets' sampling has been looked at, or 0. */
    int64_t memory, every;
    int64_t room, sharers; /* This part's share of the free memory, with what `forward` has, and how many share it. */
    int64_t schedule;
    stencil_tiling tiling;

    /* Each is made when a call first needs it. The last two share the budget, so one of them is empty. */
    stencil_solver *forward, *adjoint, *born;
    stencil_forward_store store;
    stencil_time_tables *tables;
};

/* geometry.c */
stencil_status stencil_shots_read(const stencil_grid *grid, const stencil_survey_options *options,
                                  stencil_shots *geometry);
void stencil_shots_release(stencil_shots *geometry);
stencil_positions stencil_shot_sources(const stencil_survey *survey, int64_t shot);
stencil_positions stencil_shot_receivers(const stencil_survey *survey, int64_t shot);
const double *stencil_shot_wavelet(const stencil_survey *survey, int64_t shot, int64_t source);

/* budget.c */
/* Lets go of what the other kind of migration holds, and finds the survey's room. All the parts call it at once. */
stencil_status stencil_survey_make_room(stencil_survey *survey, bool rays);
/* The bytes that a migration may take, of which it `holds` some already. */
int64_t stencil_survey_budget(const stencil_survey *survey, int64_t holds);
int64_t stencil_survey_largest_array(const stencil_survey *survey);
/* Refuses the budget. */
stencil_status stencil_survey_want(const stencil_survey *survey, int64_t budget, int64_t least);

/* ---- job.c: what every call does with its inputs, its shots and its outputs ---- */

/* The members of stencil_job that a call takes. */
enum {
    STENCIL_PERTURBS = 1, /* It needs a perturbation. */
    STENCIL_READS = 2,    /* It needs data, and gives an image. Otherwise it gives data. */
    STENCIL_FITS = 4,
    STENCIL_LIGHTS = 8,
    STENCIL_TRACES_RAYS = 16
};

typedef struct {
    stencil_survey *survey;
    stencil_job job;
    unsigned kind;
    stencil_view velocity, perturbation; /* Copies, as doubles. */
    double fastest;
    double scale; /* That the device's copy of the perturbation has, or Kirchhoff's of a shot's data. */
    stencil_window data;
    stencil_view output;
    double *image, *light; /* Sums over the shots, if they are wanted. */
    double misfit;

    stencil_shot shot;   /* The present one. */
    int64_t first_trace; /* Of it, in the job's data. */
    int64_t done, total;
    double reported;

    int64_t part, parts;  /* It takes the shots whose place leaves this remainder. */
    bool leads;           /* Whether it reports, and gives the sums to the caller. */
    stencil_turns *turns; /* Shared with the other parts of this process. */
    bool overtaken;       /* Whether it stopped because another of them had failed. */
} stencil_task;

/* One kind of call. `prepare` sets the task's total, and `finish` may be NULL. */
typedef struct {
    const char *name;
    unsigned kind;
    stencil_status (*prepare)(stencil_task *task);
    stencil_status (*take_shot)(stencil_task *task);
    void (*finish)(stencil_task *task);
} stencil_method;

/* `misfit` may be NULL. */
stencil_status stencil_survey_run(stencil_survey *survey, const stencil_method *method, const stencil_job *job,
                                  stencil_dtype dtype, void *output, uint64_t bytes, double *misfit);

int64_t stencil_task_shot_number(const stencil_task *task, int64_t place);
/* Fills the shot's traces with its data, or with what a callback leaves, and checks them. */
stencil_status stencil_task_read(stencil_task *task);
stencil_status stencil_task_call(stencil_task *task, stencil_shot_callback callback, const char *noun);
/* Counts work as done, and reports now and then. */
stencil_status stencil_task_advance(stencil_task *task, int64_t work);

/* The power of two that brings the largest of some values, times `factor`, near 1. Kernels work on values so scaled,
 * since in the user's units a product of two fields could leave the range of float32. */
double stencil_scale_to_one(const double *values, int64_t count, double factor);

/* ---- waves.c: the solvers ---- */

/* The arrays of the forward and the adjoint solver after the wave's own, and their series. */
enum { STENCIL_CHANGE = 2, STENCIL_SUMS };
enum { STENCIL_SLOT, STENCIL_STORING, STENCIL_IMAGING, STENCIL_LIGHTING, STENCIL_REVERSED };
/* The Born solver's. */
enum { STENCIL_SCATTERED = 2, STENCIL_SCATTER };

/* Makes one of the survey's solvers if need be, and gives it the task's velocity. Born's also gets the perturbation. */
stencil_status stencil_task_ready(const stencil_task *task, stencil_solver **solver);
/* Returns a solver to step 0 with no sources, and with an empty sum. */
stencil_status stencil_task_restart(stencil_solver *solver);
/* What a wavelet of 1 adds to a cell, over (c dt / h)^2. */
double stencil_source_strength(const stencil_grid *grid);
/* Gives a solver the shot's wavelets, or their second differences, and finds the scale that they got. */
stencil_status stencil_task_fire(const stencil_task *task, stencil_solver *solver, bool differenced, double *scale);
stencil_status stencil_task_step(stencil_task *task, stencil_solver *solver, int64_t steps);
/* Resamples the receivers' traces from sample `first` on into the shot's, times `scale`. */
stencil_status stencil_task_listen(stencil_task *task, const stencil_receivers *receivers, int64_t first, double scale);
/* Adds a solver's sum, times `scale`, to `sum`. With `layers`, their cells add to the edge cell that they continue.
 */
stencil_status stencil_task_add_sums(const stencil_solver *solver, bool layers, double scale, double *sum);

/* band.c */
/* Refuses steps that rounding would spoil, and reports a grid that is too coarse for the wavelets. */
stencil_status stencil_task_check_sampling(const stencil_task *task);
/* The first refuses a store_every that the wavelets do not allow, and sets the edge, the width and the reach. The
 * second readies the filter for series of `length`. */
stencil_status stencil_low_pass_choose(const stencil_survey *survey, stencil_low_pass *filter);
stencil_status stencil_low_pass_make(int64_t length, stencil_low_pass *filter);
void stencil_low_pass_release(stencil_low_pass *filter);
void stencil_low_pass_apply(const stencil_low_pass *filter, double *series);

/* layers.c */
/* Adds the layers' own terms of the imaging condition to a model that is otherwise whole. */
void stencil_layer_images_describe(stencil_model *model);
stencil_status stencil_layer_images_load(stencil_change *change, const stencil_solver *solver, double velocity);

/* release.c */
void stencil_forward_store_release(stencil_survey *survey);
void stencil_time_tables_release(stencil_survey *survey);

#endif
