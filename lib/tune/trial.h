/* One plan on a scratch copy of a solver's problem, for the tuner to check and time. */
#ifndef STENCIL_ENGINE_TRIAL_H
#define STENCIL_ENGINE_TRIAL_H

#include "solver/solver.h"

typedef struct {
    stencil_solver *solver;
    stencil_receivers *receivers;
    uint64_t digest; /* Of the fields, some steps after an irregular start that is the same in every trial. */
} stencil_trial;

/* End the trial even after a failure. */
stencil_status stencil_trial_begin(const stencil_solver *solver, const stencil_request *request, stencil_trial *trial);
void stencil_trial_end(stencil_trial *trial);

/* The seconds that a step takes, over whole passes. */
stencil_status stencil_trial_time(stencil_trial *trial, double *seconds);

#endif
