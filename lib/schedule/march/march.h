#ifndef STENCIL_SCHEDULE_MARCH_MARCH_H
#define STENCIL_SCHEDULE_MARCH_MARCH_H

#include "schedule/scheduler.h"

/* The plan has a tile for each work-group. Its block is the planes that a group walks, and then the group's shape. */
stencil_status stencil_march_plan(const stencil_problem *problem, stencil_plan *plan);

#endif
