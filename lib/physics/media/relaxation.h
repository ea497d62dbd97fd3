/* Losses over a decade of frequencies, as three relaxations with weights for each cell.
 *
 * With r the relaxations' angular frequencies, a stiffness is its value for sudden changes times 1 - sum w r / (r + i
 * omega), or else a compliance is its own times 1 + sum w r / (r + i omega). */
#ifndef STENCIL_PHYSICS_MEDIA_RELAXATION_H
#define STENCIL_PHYSICS_MEDIA_RELAXATION_H

#include <stdbool.h>
#include <stencil/stencil.h>

enum { STENCIL_RELAXATIONS = 3, STENCIL_LEAST_QUALITY = 3, STENCIL_RELAXATION_KNOTS = 128 };

typedef struct {
    double weights[STENCIL_RELAXATIONS];
    double speedup; /* Of sudden changes, over the phase velocity at the reference frequency. */
} stencil_relaxed;

typedef struct {
    double frequencies[STENCIL_RELAXATIONS]; /* Angular. */
    double gap;                              /* Between the losses of two knots. */
    stencil_relaxed
        knots[STENCIL_RELAXATION_KNOTS + 1]; /* For each loss. The speedup is less 1, and all are over the loss. */
} stencil_relaxation;

/* A loss is the nepers that a wave loses in a radian of its phase, at the reference frequency. */
double stencil_loss_of_quality(double quality);
/* Its derivative. */
double stencil_loss_by_quality(double quality);

/* Refuses a reference frequency or a power that cannot be. `lossy` says whether the medium has losses. */
stencil_status stencil_relaxation_check(bool lossy, double frequency, double power);
/* For an attenuation that goes as a `power` of the frequency. With 1, Q is constant. */
void stencil_relaxation_plan(double frequency, double power, bool of_stiffness, stencil_relaxation *relaxation);
/* For a loss up to that of the least quality. */
stencil_relaxed stencil_relaxation_at(const stencil_relaxation *relaxation, double loss);
/* The derivatives of that by the loss. */
stencil_relaxed stencil_relaxation_slope(const stencil_relaxation *relaxation, double loss);

/* What a step of the trapezoidal rule leaves of one of them. */
static inline double stencil_relaxation_decay(const stencil_relaxation *relaxation, int which, double dt) {
    return (2 - relaxation->frequencies[which] * dt) / (2 + relaxation->frequencies[which] * dt);
}

#endif
