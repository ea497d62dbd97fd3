/* The schedules that there are. Each has a folder, and a place in this list. */
#ifndef STENCIL_SCHEDULE_SCHEDULERS_H
#define STENCIL_SCHEDULE_SCHEDULERS_H

#include "schedule/scheduler.h"

/* In the order of stencil_schedule, after STENCIL_AUTO. */
#define STENCIL_SCHEDULERS(X) X(stencil_pointwise) X(stencil_wavefront) X(stencil_march)

#define STENCIL_DECLARE_SCHEDULER(name) extern const stencil_scheduler name;
STENCIL_SCHEDULERS(STENCIL_DECLARE_SCHEDULER)

#endif
