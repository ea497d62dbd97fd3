/* What the wave's files share, and imaging builds on. */
#ifndef STENCIL_MODELS_WAVE_H
#define STENCIL_MODELS_WAVE_H

#include "physics/media/medium.h"
#include "physics/media/relaxation.h"

enum { STENCIL_WAVE_ORDER = 8 /* The default. */, STENCIL_WAVE_COURANT = 1 /* The array that holds (c dt / h)^2. */ };

enum {
    STENCIL_WAVE_VELOCITY,
    STENCIL_WAVE_PREVIOUS,
    STENCIL_WAVE_DENSITY,
    STENCIL_WAVE_QUALITY,
    STENCIL_WAVE_ATTENUATION,
    STENCIL_WAVE_INPUTS
};

/* A wave's numbers. Kernels see what a step leaves of each relaxation. Then come the reference frequency and the power
 * of its losses, its largest velocity, and its least, which is 0 until it is needed. The rest are those of rounding.c.
 */
enum {
    STENCIL_WAVE_DECAYS,
    STENCIL_WAVE_FREQUENCY = STENCIL_WAVE_DECAYS + STENCIL_RELAXATIONS,
    STENCIL_WAVE_POWER,
    STENCIL_WAVE_FASTEST,
    STENCIL_WAVE_SLOWEST,
    STENCIL_WAVE_BURDEN,
    STENCIL_WAVE_NUMBER,
    STENCIL_WAVE_PACE,
    STENCIL_WAVE_BEGUN
};

/* Starts a model with the field and that array, and no updates. */
void stencil_wave_begin(stencil_model *model, stencil_field *field, int order, unsigned axes);

/* Settles `dt` against the largest velocity. */
stencil_status stencil_wave_settle_dt(const stencil_grid *grid, double largest, int order, double *dt);

/* Adds a checked velocity to `change`, with the layers' damping for `largest`. */
stencil_status stencil_wave_change_velocity(stencil_change *change, const stencil_solver *solver,
                                            const stencil_view *velocity, double largest);

/* ---- acoustic.c: a wave with a vacuum, a density or losses ---- */

/* The first has the steps keep a vacuum at zero, or spares them that. */
void stencil_wave_note_vacuum(stencil_solver *solver, bool vacuum);
bool stencil_wave_has_vacuum(const stencil_solver *solver);

typedef struct {
    stencil_medium medium;
    stencil_relaxation relaxation;
    double frequency, power; /* The first is 0 without losses. */
    bool dense;              /* Whether the steps read a density. */
    /* Derived: */
    double fastest, slowest;
    double stiffest; /* The speed of a uniform medium whose limit on dt is sure to be no higher. */
    bool vacuum;
} stencil_acoustic;

/* Whether a solver has a density or losses, and so keeps its medium. */
static inline bool stencil_wave_is_acoustic(const stencil_solver *solver) {
    return solver->inputs.kept[STENCIL_WAVE_VELOCITY].ndim;
}
stencil_acoustic stencil_acoustic_of(const stencil_solver *solver);
/* Replaces the materials that are not NULL, and checks them all. End the medium even after a failure. */
stencil_status stencil_acoustic_read(stencil_acoustic *acoustic, const stencil_array *const *values);
/* Adds its arrays to a model that has its updates. */
void stencil_acoustic_describe(const stencil_acoustic *acoustic, stencil_model *model);
/* Loads it for the solver's dt and layers. */
stencil_status stencil_acoustic_load(stencil_solver *solver, const stencil_acoustic *acoustic);
/* The hooks for its materials. */
stencil_link stencil_acoustic_link(const stencil_solver *solver, int input);
stencil_status stencil_acoustic_find_slopes(const stencil_solver *solver, stencil_slopes *slopes);

/* ---- Points ---- */

/* faces.c: spreads each point over its aperture. */
stencil_status stencil_wave_shape_points(const stencil_solver *solver, const stencil_source_options *options,
                                         bool sources, stencil_positions *positions);

stencil_status stencil_wave_weigh_points(const stencil_solver *solver, stencil_positions positions);
stencil_status stencil_wave_tilt_points(const stencil_solver *solver, int input, stencil_positions positions);

/* sources.c: gives the velocity and then the density at each point. The latter is 0 if the wave has none. Free them. */
stencil_status stencil_wave_sample(const stencil_solver *solver, stencil_positions positions, double **values);
/* Whether there are points, and all of them lie on free surfaces. */
bool stencil_points_are_silent(const stencil_field *field, stencil_positions points);
/* Refuses such sources, and reports wavelets that the grid is too coarse for. */
stencil_status stencil_wave_check_sources(stencil_solver *solver, const stencil_sources *sources);

stencil_status stencil_wave_check_rounding(stencil_solver *solver, int64_t steps);

stencil_status stencil_wave_settling(const stencil_solver *solver, struct stencil_settling *settling);

#endif
