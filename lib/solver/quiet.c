/* Leaves out the cells that a wave has not reached, which changes no bit.
 *
 * An update that does not know the time gives the same result whenever it reads the same values. So one step over the
 * whole domain is a trial: where it read only zeros and wrote only zeros, it will do so until others come within its
 * reach. The solver keeps a box outside which all is zero, lets it grow by that reach in each step, and after a few
 * steps looks how far it has really grown. */
#include "base/error.h"
#include "field/extent.h"
#include "solver/solver.h"

enum {
    CELLS_PER_CORE = 1 << 17, /* With fewer, looking takes as long as the steps between two looks. */
    STEPS_TO_TRY = 32,        /* That must go by without a change by the caller, to repay the trial. */
    CPU_STEPS = 6,            /* Between two looks, as whole passes. A GPU's look takes longer beside its steps. */
    GPU_STEPS = 16,
    MOST_STEPS = 32
};
static const double largest_share = 0.9; /* Of the domain. A larger box saves less than looking costs. */

static bool knows_the_time(const stencil_model *model, const stencil_file *file) {
    bool knows = file && stencil_code_mentions(file->text, "step_number");
    for (int s = 0; file && s < stencil_model_series_count(model); s++)
        knows |= stencil_code_mentions(file->text, model->series[s]);
    return knows;
}

/* Histories and accumulators are written only behind gates, or gain nothing from zeros. Other updates do not read them.
 */
static bool is_stepped(const stencil_model *model, int array) {
    const stencil_array_spec *spec = &model->arrays[array];
    return stencil_model_steps(model, array) && spec->role != STENCIL_HISTORY && !spec->accumulator;
}

static bool opens_a_gate(const stencil_solver *solver, int64_t steps) {
    const stencil_model *model = &solver->model;
    for (const stencil_update *update = model->updates; update < model->updates + model->update_count; update++)
        for (int64_t step = 0; update->gate && step < steps; step++)
            if (stencil_series_at(&solver->series[update->gate], solver->steps + step) != 0)
                return true;
    return false;
}

bool stencil_solver_may_skip(const stencil_solver *solver) {
    const stencil_model *model = &solver->model;
    int64_t cores = stencil_context_traits(solver->grid->context)->cores;
    bool may = stencil_scheduler_of(solver->plan.schedule)->skips && !solver->grid->team && solver->grid->ndim > 1 &&
               !solver->plan.image.storage && !stencil_model_streams(model) && !(model->code && model->code->time) &&
               !knows_the_time(model, model->head) && !stencil_model_drives(model) && !model->own.count &&
               stencil_cells_count(model->regions[0].box) >= CELLS_PER_CORE * cores;
    for (const stencil_update *update = model->updates; update < model->updates + model->update_count; update++)
        may = may && (update->gate || !knows_the_time(model, update->file));
    /* The trial would not see what a later stage overwrites. And only a stepped field is zero outside the box. */
    for (int array = 0; array < model->array_count; array++) {
        int writers = stencil_set_count(&model->arrays[array].usage.writers, model->stage_count);
        may = may && (writers == 1 || (writers == 0 && !model->arrays[array].recorded));
    }
    return may;
}

/* All of the domain that `steps` can reach from a box. A periodic axis is always whole. */
static stencil_cells spread(const stencil_model *model, stencil_cells box, int64_t steps) {
    const stencil_cells *domain = &model->regions[0].box;
    if (stencil_cells_count(box) == 0)
        return (stencil_cells){0};
    for (int axis = 0; axis < 3; axis++) {
        int64_t cells = stencil_model_periodic_axes(model) >> axis & 1
                            ? domain->end[axis]
                            : stencil_model_late_reach(model, axis, model->stage_count) * steps;
        box.begin[axis] -= cells;
        box.end[axis] += cells;
    }
    return stencil_cells_common(box, *domain);
}

/* With what an array stores beyond the ends of periodic axes. Steps of one pass compute there too, and so read it. */
static stencil_cells with_halos(const stencil_model *model, stencil_cells box, const int64_t margin[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (stencil_model_periodic_axes(model) >> axis & 1) {
            box.begin[axis] -= margin[axis];
            box.end[axis] += margin[axis];
        }
    return box;
}

static stencil_status search_array(const stencil_arrays *arrays, int array, int levels, stencil_cells box, bool halos,
                                   const stencil_extent *extent) {
    const stencil_model *model = arrays->model;
    for (int piece = 0; piece < 2; piece++) {
        stencil_cells own = stencil_cells_common(stencil_model_live_box(model, array, piece), box);
        own = halos && stencil_cells_count(own) ? with_halos(model, own, arrays->plan->halo) : own;
        for (int64_t n = 0; n < levels * stencil_model_parts(model, array); n++) {
            stencil_store store = stencil_arrays_component(arrays, array, (int)(n % levels), n / levels);
            STENCIL_TRY(stencil_extent_add(extent, &store, stencil_arrays_stored_box(arrays, array, own), own.begin));
        }
    }
    return STENCIL_OK;
}

/* Widens the solver's box to what is not zero in `reached`. Until the trial has `stepped`, only its inputs count. */
static stencil_status look(stencil_solver *solver, stencil_cells reached, bool stepped) {
    const stencil_model *model = &solver->model;
    stencil_cells *box = &solver->quiet.box;
    stencil_cells shell[6];
    stencil_cells found;
    stencil_extent extent;
    int count = stencil_cells_subtract(reached, *box, shell);
    STENCIL_TRY(stencil_extent_begin(solver->grid->context, with_halos(model, model->regions[0].box, solver->plan.halo),
                                     &extent));
    stencil_status status = STENCIL_OK;
    for (int n = 0; n < count * model->array_count && status == STENCIL_OK; n++) {
        const stencil_array_spec *spec = &model->arrays[n / count];
        int levels = stepped ? stencil_plan_levels(&solver->plan, spec) : !spec->transient + spec->usage.remembered;
        if (is_stepped(model, n / count))
            status = search_array(&solver->arrays, n / count, levels, shell[n % count], stepped, &extent);
    }
    STENCIL_TRY(stencil_extent_end(&extent, status, &found));
    *box = spread(model, stencil_cells_enclose(*box, found), 0);
    solver->quiet.steps = 0;
    return STENCIL_OK;
}

static int64_t steps_between_looks(const stencil_solver *solver) {
    bool cpu = stencil_context_traits(solver->grid->context)->kind == STENCIL_CPU;
    return stencil_min(stencil_round_up(cpu ? CPU_STEPS : GPU_STEPS, solver->plan.steps), MOST_STEPS);
}

stencil_status stencil_solver_review_quiet(stencil_solver *solver, int64_t *steps) {
    stencil_quiet *quiet = &solver->quiet;
    const stencil_model *model = &solver->model;
    stencil_cells domain = model->regions[0].box;
    if (quiet->state == STENCIL_UNTRIED && *steps >= STEPS_TO_TRY - quiet->steps) {
        quiet->state = STENCIL_LOUD;
        if (!stencil_solver_may_skip(solver) || opens_a_gate(solver, STEPS_TO_TRY))
            return STENCIL_OK;
        STENCIL_TRY(look(solver, domain, false));
        quiet->state = STENCIL_ON_TRIAL;
    } else if (quiet->state == STENCIL_ON_TRIAL && quiet->steps > 0) {
        bool one_step = quiet->steps == 1;
        quiet->state = STENCIL_LOUD;
        STENCIL_TRY(look(solver, domain, true));
        quiet->state = one_step ? STENCIL_SKIPPING : STENCIL_LOUD;
    } else if (quiet->state == STENCIL_SKIPPING && quiet->steps >= steps_between_looks(solver)) {
        STENCIL_TRY(look(solver, spread(model, quiet->box, quiet->steps), true));
    }
    if (quiet->state == STENCIL_UNTRIED || quiet->state == STENCIL_LOUD)
        return STENCIL_OK;
    stencil_cells lively = spread(model, stencil_cells_enclose(quiet->box, solver->points.source_taps.bounds),
                                  steps_between_looks(solver) / 2);
    if ((double)stencil_cells_count(lively) > largest_share * (double)stencil_cells_count(domain))
        quiet->state = STENCIL_LOUD;
    if (quiet->state == STENCIL_ON_TRIAL)
        *steps = 1;
    if (quiet->state == STENCIL_SKIPPING)
        *steps = stencil_min(*steps, steps_between_looks(solver) - quiet->steps);
    return STENCIL_OK;
}

stencil_status stencil_solver_focus(stencil_solver *solver, int64_t steps) {
    stencil_quiet *quiet = &solver->quiet;
    const stencil_model *model = &solver->model;
    const stencil_problem problem = {model, stencil_context_traits(solver->grid->context), &solver->asked};
    int64_t since = quiet->steps;
    /* Past that, every box is the whole domain. */
    quiet->steps = stencil_min(since + steps, STENCIL_LONGEST_SHORT_AXIS);
    if (quiet->state != STENCIL_LOUD && quiet->state != STENCIL_UNTRIED && opens_a_gate(solver, steps))
        quiet->state = STENCIL_LOUD;
    if (quiet->state != STENCIL_SKIPPING)
        return stencil_program_focus(&solver->program, &solver->arrays, &problem, NULL);
    quiet->box = spread(model, stencil_cells_enclose(quiet->box, solver->points.source_taps.bounds), 0);
    /* A receiver whose cells are left out must read zeros. */
    if (solver->points.receiver_taps.run_count)
        STENCIL_TRY(stencil_memory_clear(solver->points.receiver_taps.in));
    const stencil_focus focus = {spread(model, quiet->box, since), spread(model, quiet->box, since + steps)};
    return stencil_program_focus(&solver->program, &solver->arrays, &problem, &focus);
}
