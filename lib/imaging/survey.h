/* A survey, as the files of this folder see it. */
#ifndef STENCIL_IMAGING_SURVEY_H
#define STENCIL_IMAGING_SURVEY_H

#include "adjoint/replay.h"
#include "imaging/dispersion.h"
#include "imaging/resample.h"
#include "imaging/turns.h"
#include "solver/solver.h"

enum { STENCIL_MOST_MATERIALS = 4, STENCIL_MOST_HEARD = 9 };

typedef struct {
    int64_t shots, per_shot; /* The second counts sources. */
    /* A shot's receivers are repeated for each field that they record, so there is one for each trace. */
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

/* The equation, and its solver for jobs that name their materials. */
typedef struct {
    stencil_equation kind;
    const char *source, *heard[STENCIL_MOST_HEARD]; /* The fields' names, which last. */
    bool halfway[STENCIL_MOST_HEARD];               /* Whether each of the latter lives between the steps. */
    int64_t heard_count;
    double reference_frequency;
    stencil_boundary sides[STENCIL_MAX_AXES][2]; /* Without their arrays. */
    stencil_solver *solver;
    unsigned materials;         /* That it was made with, a bit each. */
    stencil_survey_info replay; /* Of its latest tape. */
} stencil_physics;

typedef struct stencil_time_tables stencil_time_tables;

struct stencil_survey {
    stencil_siblings siblings;
    _Atomic bool busy;
    stencil_grid *part;   /* Of the caller's grid. If that is split, its parts share out the shots. */
    stencil_grid *grid;   /* All of it, on this part's device. */
    stencil_grid *frame;  /* On which waves are computed: the same, or one of the windows' shape. */
    stencil_field *field; /* The forward wave's, if the equation is that. The other fields take its boundary. */
    stencil_physics physics;
    double margins[3][2]; /* Of the windows, in cells. They are infinite where all reach the grid's side. */
    stencil_dtype dtype;
    stencil_shots geometry;
    int order;
    bool transforms; /* Whether the traces are rid of leapfrog's dispersion. */
    double dt, sample_interval, start_time, max_velocity;
    stencil_resampler resampler;
    /* A wave's traces have `times` samples, of which the resampler takes its own from `lead` on. */
    int64_t times, lead;
    int64_t steps;                     /* One more than the times, since a change is seen a step later. */
    stencil_warp warps[STENCIL_WARPS]; /* Zeroed for leapfrog's own traces. */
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
stencil_status stencil_shots_read(const stencil_grid *grid, const stencil_survey_options *options, int64_t fields,
                                  stencil_shots *geometry);
/* It overwrites the old ones, and does not free them. */
stencil_status stencil_shots_read_wavelets(int64_t count, int64_t samples, const stencil_array *wavelets,
                                           stencil_shots *geometry);
void stencil_shots_release(stencil_shots *geometry);
stencil_positions stencil_shot_sources(const stencil_survey *survey, int64_t shot);
stencil_positions stencil_shot_receivers(const stencil_survey *survey, int64_t shot);
const double *stencil_shot_wavelet(const stencil_survey *survey, int64_t shot, int64_t source);
/* From the mean of a shot's sources to a point. If it is `level`, the last of several axes is left out. */
double stencil_shot_distance(const stencil_survey *survey, int64_t shot, const stencil_position *point, bool level);
/* Checks a job's shots, gives it their count if it takes all, and counts their traces. */
stencil_status stencil_job_count(const stencil_survey *survey, stencil_job *job, int64_t *traces);

static inline int64_t stencil_job_shot(const stencil_job *job, int64_t place) {
    return job->shots ? job->shots[place] : place;
}

/* processing.c: a job's mutes and its band */
typedef struct {
    stencil_mute *mutes;
    int64_t mute_count;
    stencil_spectrum plan;
    double *gains; /* NULL without a band. */
    stencil_complex *values;
} stencil_processing;

/* Release it even after a failure. */
stencil_status stencil_processing_make(const stencil_survey *survey, const stencil_job *job,
                                       stencil_processing *processing);
void stencil_processing_release(stencil_processing *processing);
/* In place, on the traces of one shot. */
void stencil_processing_apply(const stencil_processing *processing, const stencil_survey *survey, int64_t shot,
                              bool adjoint, double *traces);

/* budget.c */
/* For a call of a `kind` that has a budget: lets go of what the other kinds hold, and finds the survey's room. All the
 * parts call it at once. */
stencil_status stencil_survey_make_room(stencil_survey *survey, unsigned kind);
/* The bytes that a migration may take, of which it `holds` some already. */
int64_t stencil_survey_budget(const stencil_survey *survey, int64_t holds);
int64_t stencil_survey_largest_array(const stencil_survey *survey);
/* Refuses the budget. */
stencil_status stencil_survey_want(const stencil_survey *survey, int64_t budget, int64_t least);

/* ---- job.c: what every call does with its inputs, its shots and its outputs ---- */

/* The members of stencil_job that a call takes. */
enum {
    STENCIL_PERTURBS = 1, /* It needs a perturbation. */
    STENCIL_READS = 2,    /* It needs data, and gives sums over the shots. Otherwise it gives data. */
    STENCIL_FITS = 4,
    STENCIL_LIGHTS = 8,
    STENCIL_TRACES_RAYS = 16,
    STENCIL_BINS = 32,
    STENCIL_LAGS = 64,
    STENCIL_ESTIMATES = 128, /* Its sums are wavelets. Those of the others are images. */
    STENCIL_NAMES = 256      /* It takes materials by name. */
};

/* One of a job's materials. */
typedef struct {
    const char *name;
    int number;                        /* Among the equation's. */
    stencil_view values, perturbation; /* The second is zeroed if there is none. */
    bool fixed;
} stencil_stuff;

typedef struct {
    stencil_survey *survey;
    stencil_job job;
    unsigned kind;
    stencil_estimate_options estimate;
    /* Its materials, images and light are doubles over this box, which holds the windows of all its shots. */
    stencil_cells box;
    stencil_view velocity, perturbation;
    stencil_stuff materials[STENCIL_MOST_MATERIALS];
    int material_count;
    stencil_processing processing;
    double *edges;      /* Of the bins of offsets, or NULL. */
    int64_t bins, lags; /* An image has a grid for each material that is not fixed, bin and lag, in that order. */
    int64_t grids, sum_count;
    double fastest;
    double scale; /* That the device's copy of the perturbation has, or Kirchhoff's of a shot's data. */
    stencil_window data;
    stencil_view output;
    double *image, *light; /* Sums over the shots, if they are wanted. */
    double misfit;

    stencil_shot shot; /* The present one. */
    stencil_cells window;
    stencil_positions sources, receivers; /* In the window's cells. */
    int64_t first_trace;                  /* Of it, in the job's data. */
    int64_t done, total;
    double reported;

    int64_t part, parts;  /* It takes the shots whose place leaves this remainder. */
    bool leads;           /* Whether it reports, and gives the sums to the caller. */
    stencil_turns *turns; /* Shared with the other parts of this process. */
    bool overtaken;       /* Whether it stopped because another of them had failed. */
} stencil_task;

/* One kind of call. `prepare` sets the task's total. `finish` may be NULL, and gets the sums of all the parts. */
typedef struct stencil_method {
    const char *name;
    unsigned kind;
    stencil_status (*prepare)(stencil_task *task);
    stencil_status (*take_shot)(stencil_task *task);
    stencil_status (*finish)(stencil_task *task);
    const struct stencil_method *by_name; /* That takes its place for a job with materials, or NULL. */
    const stencil_estimate_options *estimate;
} stencil_method;

/* `misfit` may be NULL. */
stencil_status stencil_survey_run(stencil_survey *survey, const stencil_method *method, const stencil_job *job,
                                  stencil_dtype dtype, void *output, uint64_t bytes, double *misfit);

/* Fills the shot's traces with its data, or with what a callback leaves, and checks them. A migration gets them after
 * the adjoint of the processing. */
stencil_status stencil_task_read(stencil_task *task);
stencil_status stencil_task_call(stencil_task *task, stencil_shot_callback callback, const char *noun);
/* Counts work as done, and reports now and then. */
stencil_status stencil_task_advance(stencil_task *task, int64_t work);

/* The power of two that brings the largest of some values, times `factor`, near 1. Kernels work on values so scaled,
 * since in the user's units a product of two fields could leave the range of float32. */
double stencil_scale_to_one(const double *values, int64_t count, double factor);

/* ---- window.c ---- */

/* Makes the survey's frame, once it has its shots and sides. */
stencil_status stencil_survey_make_frame(stencil_survey *survey, const double margins[STENCIL_MAX_AXES]);
/* Finds the task's box, and makes room for a shot's points. */
stencil_status stencil_task_enclose(stencil_task *task);
/* Gives the task the window and the points of a shot. */
void stencil_task_frame(stencil_task *task, int64_t shot);
/* The window's part of a view over the task's box, or of one of the grids that start at `sums`. */
stencil_view stencil_task_crop(const stencil_task *task, stencil_view view);
stencil_view stencil_task_sums(const stencil_task *task, const double *sums, int64_t grid);
/* Adds values over the window, times `scale`, to one of the image's grids. */
void stencil_task_add_image(const stencil_task *task, int64_t grid, double scale, const double *values);

/* ---- materials.c ---- */

/* Copies and checks the job's velocity and perturbation, or its materials. Release them even after a failure. */
stencil_status stencil_task_read_materials(stencil_task *task);
void stencil_task_release_materials(stencil_task *task);

/* ---- equations.c ---- */

stencil_status stencil_physics_read(const stencil_grid *grid, const stencil_survey_options *options,
                                    stencil_physics *physics);
/* Finds a material's number and the name that lasts, or refuses it. */
stencil_status stencil_physics_find_material(const stencil_physics *physics, const char *name, stencil_stuff *stuff);
/* Refuses a set of materials, a bit each, that lacks one which the equation needs. */
stencil_status stencil_physics_check_materials(const stencil_physics *physics, unsigned materials);
/* The window's part of a view, as a caller would give it. `lists` gets its shape and strides. */
stencil_array stencil_task_lend(const stencil_task *task, stencil_view view, int64_t lists[2][STENCIL_MAX_AXES]);
/* Gives the physics a solver with the materials of the task's window. */
stencil_status stencil_task_load_materials(const stencil_task *task);

/* ---- bins.c: gathers by surface offset ---- */

/* Reads the job's offsets and lags, and counts the image's grids. */
stencil_status stencil_task_read_gathers(stencil_task *task);
/* That of one of a shot's traces, or -1. */
int64_t stencil_task_find_bin(const stencil_task *task, int64_t shot, int64_t trace);
/* The next after `bin` that has any of a shot's traces, or -1. After -1 there is always one. */
int64_t stencil_task_next_bin(const stencil_task *task, int64_t shot, int64_t bin);
/* How many of those all the job's shots have. */
int64_t stencil_task_count_bins(const stencil_task *task);

/* ---- signals.c: between wavelets or data and the steps' own series ---- */

/* A row of `steps` values for each of the shot's sources. Free them. NULL means that memory ran out. */
double *stencil_task_make_wavelets(const stencil_task *task);
/* Resamples a row of `steps` values for each trace, from value `first` on, into the shot's. It spoils the rows. */
void stencil_task_take_rows(stencil_task *task, double *rows, int64_t first, double scale);
/* The adjoint of that, from the traces of one bin into new rows of `length`. Free them. */
double *stencil_task_make_rows(const stencil_task *task, int64_t bin, int64_t length, double scale);
/* Turns the modelled traces into the misfit's derivative by them, and adds to the task's misfit. */
stencil_status stencil_task_fit(stencil_task *task);

/* ---- record.c and taped.c ---- */

extern const stencil_method stencil_method_model;
extern const stencil_method stencil_taped_model, stencil_taped_born, stencil_taped_migrate, stencil_taped_gradient;

/* ---- lags.c: gathers by subsurface offset ---- */

/* The adjoint field's latest changes, and their sums with the forward field's over the window. */
typedef struct {
    stencil_memory *changes, *sums;
    int64_t slots;
    stencil_kernel *kernel;
} stencil_lagger;

/* Release it even after a failure. */
stencil_status stencil_lagger_make(const stencil_task *task, stencil_lagger *lagger);
void stencil_lagger_release(stencil_lagger *lagger);
/* Adds the products of its first `count` slots with those of a history from `first` on. */
stencil_status stencil_lagger_add(const stencil_lagger *lagger, const stencil_task *task, stencil_memory *history,
                                  int64_t first, int64_t count);
/* Moves its sums, times `scale`, to a bin of the image. */
stencil_status stencil_lagger_empty(const stencil_lagger *lagger, const stencil_task *task, int64_t bin, double scale);

/* ---- waves.c: the solvers for a velocity ---- */

/* The arrays of the forward and the adjoint solver after the wave's own, and their series. */
enum { STENCIL_CHANGE = 2, STENCIL_SUMS };
enum { STENCIL_SLOT, STENCIL_STORING, STENCIL_IMAGING, STENCIL_LIGHTING, STENCIL_REVERSED };
/* The Born solver's. */
enum { STENCIL_SCATTERED = 2, STENCIL_SCATTER };

/* Refuses a shot whose sources or receivers all lie on a free surface. */
stencil_status stencil_task_check_audible(stencil_task *task);
/* Makes one of the survey's solvers if need be, and gives it the task's velocity. Born's also gets the perturbation. */
stencil_status stencil_task_ready(stencil_task *task, stencil_solver **solver);
/* Returns a solver to step 0 in the shot's window, with no sources and an empty sum. */
stencil_status stencil_task_restart(const stencil_task *task, stencil_solver *solver);
/* What a wavelet of 1 adds to a cell, over (c dt / h)^2. */
double stencil_source_strength(const stencil_grid *grid);
/* Gives a solver the shot's wavelets, or their second differences, and finds the scale that they got. */
stencil_status stencil_task_fire(const stencil_task *task, stencil_solver *solver, bool differenced, double *scale);
stencil_status stencil_task_step(stencil_task *task, stencil_solver *solver, int64_t steps);
/* Resamples the receivers' traces from sample `first` on into the shot's, times `scale`. */
stencil_status stencil_task_listen(stencil_task *task, const stencil_receivers *receivers, int64_t first, double scale);
/* Adds a solver's sum, times `scale`, to `sum`. With `layers`, their cells add to the edge cell that they continue.
 */
stencil_status stencil_task_add_sums(const stencil_solver *solver, bool layers, double scale, stencil_view sum);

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
