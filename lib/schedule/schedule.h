/* Chooses how a model runs, and has its schedule print, compile and launch it. */
#ifndef STENCIL_SCHEDULE_SCHEDULE_H
#define STENCIL_SCHEDULE_SCHEDULE_H

#include "schedule/scheduler.h"

/* ---- schedule.c ---- */

/* NULL for STENCIL_AUTO, and for a number past the last. */
const stencil_scheduler *stencil_scheduler_of(int64_t schedule);

/* Checks the caller's request. `tiling` may be NULL, and the fields say which storage they want. */
stencil_status stencil_request_read(const stencil_model *model, int64_t schedule, const stencil_tiling *tiling,
                                    stencil_request *request);
/* `language` is that of an export. */
stencil_status stencil_plan_make_for(const stencil_model *model, const stencil_traits *device,
                                     const stencil_request *request, stencil_language language, stencil_plan *plan);
static inline stencil_status stencil_plan_make(const stencil_model *model, const stencil_traits *device,
                                               const stencil_request *request, stencil_plan *plan) {
    return stencil_plan_make_for(model, device, request, (stencil_language)0, plan);
}
/* The same for plans that run alike, whatever their reasons. */
uint64_t stencil_plan_hash(const stencil_plan *plan);

/* ---- program.c ---- */

/* It leaves the numbers to be sent. */
stencil_status stencil_program_compile(stencil_program_state *program, const stencil_arrays *arrays);
void stencil_program_discard(stencil_program_state *program);
stencil_status stencil_program_describe(const stencil_program_state *program, stencil_build **build);

/* The cells that may be other than zero, at the start of a batch and at any time in it. */
typedef struct {
    stencil_cells first, all;
} stencil_focus;

/* Enqueues the news that the next batch need compute only these cells, or with NULL all. */
stencil_status stencil_program_focus(stencil_program_state *program, const stencil_arrays *arrays,
                                     const stencil_problem *problem, const stencil_focus *focus);

/* These only enqueue. The first is for the start or the resume stage, if the model has it. */
stencil_status stencil_launch_once(stencil_launcher launcher, int stage);
/* Those two stages on no cells, for the sake of compiling them. `zeros` is as long as a geometry. */
stencil_status stencil_launch_rehearse(stencil_launcher launcher, stencil_memory *zeros);
/* With no steps, a CPU's driver may finish compiling. */
stencil_status stencil_launch_batch(stencil_launcher launcher, int64_t steps);

#endif
