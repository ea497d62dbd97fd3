/* A solver's life: creation, changes between steps, and release. */
#include "solver/solver.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"

/* A caller may have worked the limit out in float32. */
static const double limit_rounding = 2 * FLT_EPSILON;

/* The limit in six digits, rounded so that the number in the message is itself accepted. */
static double quotable(double limit) {
    double unit = pow(10, floor(log10(limit)) - 5);
    return limit > 0 ? floor(limit * (1 + limit_rounding / 2) / unit) * unit : 0;
}

stencil_status stencil_solver_settle_dt(double limit, const char *cause, double *dt) {
    if (*dt == 0 && !(isfinite(limit) && limit > 0))
        return stencil_fail(STENCIL_INVALID, "dt has no default, since its limit is %g for %s: give it", limit, cause);
    if (*dt == 0)
        *dt = 0.9 * limit;
    if (!(*dt > 0 && isfinite(*dt)))
        return stencil_fail(STENCIL_INVALID, "dt is %g: it must be finite and positive", *dt);
    if (*dt > limit * (1 + limit_rounding))
        return stencil_fail(STENCIL_INVALID, "dt %.9g is unstable: the limit is %g for %s", *dt, quotable(limit),
                            cause);
    return STENCIL_OK;
}

static stencil_status set_up(stencil_solver *solver) {
    const stencil_model *model = &solver->model;
    const stencil_traits *device = stencil_context_traits(solver->grid->context);
    STENCIL_TRY(stencil_model_derive(&solver->model));
    for (int array = 0; array < model->array_count; array++) {
        stencil_walled walled = stencil_arrays_walled(model, array);
        const stencil_field *field = walled.field;
        STENCIL_TRY(field ? stencil_ghosts_check(&walled) : STENCIL_OK);
        STENCIL_TRY(field && field->derived && stencil_model_steps(model, array) ? stencil_field_check_writable(field)
                                                                                 : STENCIL_OK);
    }
    STENCIL_TRY(stencil_solver_take_drives(solver));
    uint64_t hash = stencil_hash_text(model->code ? model->code->digest : STENCIL_HASH_START, model->name);
    hash =
        stencil_hash_words(hash, (int64_t[]){model->order, model->array_count, model->dtype, model->interpolation}, 4);
    STENCIL_TRY(stencil_team_compare(solver->grid->team, stencil_hash_reals(hash, &solver->dt, 1),
                                     "the solver's equation, order, interpolation or dt"));
    STENCIL_TRY(stencil_plan_make(model, device, &solver->asked, &solver->plan));
    STENCIL_TRY(stencil_arrays_check_budget(&solver->arrays));
    /* Until a batch has been timed: a core reads roughly fifty billion bytes of neighbours a second. */
    double reads = (double)stencil_model_reads(model);
    double bytes = (double)solver->arrays.of[0].layout.length * (double)stencil_dtype_bytes(solver->dtype);
    solver->pace.seconds_per_step = bytes * reads / 5e10 / (double)device->cores;
    return STENCIL_OK;
}

stencil_status stencil_solver_make(const stencil_model *model, double dt, const stencil_request *request,
                                   stencil_solver **solver) {
    stencil_solver *created = stencil_host_allocate(1, sizeof *created, "a solver");
    if (!created)
        return STENCIL_NO_MEMORY;
    created->model = *model;
    created->grid = model->grid;
    created->asked = *request;
    created->arrays.model = &created->model;
    created->arrays.plan = &created->plan;
    created->points.arrays = &created->arrays;
    created->points.solver = created;
    created->dtype = stencil_model_real(model);
    created->dt = dt;
    /* The tuner's scratch copies step noise. */
    created->checks.every = model->arrays[0].field->original ? 0 : STENCIL_CHECK_AUTOMATICALLY;
    stencil_model_retain(model);
    stencil_status status = set_up(created);
    if (status == STENCIL_OK)
        *solver = created;
    else
        stencil_solver_release(created);
    return status;
}

stencil_status stencil_solver_create(const stencil_model *model, double dt, int64_t schedule,
                                     const stencil_tiling *tiling, stencil_solver **solver) {
    stencil_request request;
    STENCIL_TRY(stencil_request_read(model, schedule, tiling, &request));
    return stencil_solver_make(model, dt, &request, solver);
}

/* The fields are moved only when nothing is left that could be refused. */
static stencil_status complete(stencil_solver *solver) {
    STENCIL_TRY(stencil_program_compile(&solver->program, &solver->arrays));
    STENCIL_TRY(stencil_arrays_allocate(&solver->arrays));
    STENCIL_TRY(stencil_launch_batch(stencil_solver_launcher(solver), 0));
    return stencil_context_finish(solver->grid->context);
}

stencil_status stencil_solver_finish(stencil_solver *created, stencil_status status, stencil_solver **solver) {
    if (status == STENCIL_OK)
        status = complete(created);
    if (status == STENCIL_OK)
        *solver = created;
    else
        stencil_solver_release(created);
    return status;
}

stencil_status stencil_solver_hand_over(stencil_solver *created, stencil_status status, stencil_solver **solver) {
    if (status != STENCIL_OK) {
        stencil_solver_release(created);
        return status;
    }
    stencil_solver_count_drives(created, 0);
    *solver = created;
    return STENCIL_OK;
}

stencil_status stencil_solver_grow(stencil_solver *solver, const stencil_model *before) {
    stencil_model *model = &solver->model;
    stencil_arrays *arrays = &solver->arrays;
    stencil_status status = stencil_model_derive(model);
    for (int array = before->array_count; array < model->array_count && status == STENCIL_OK; array++)
        status = stencil_arrays_lay_out(arrays, array, model->arrays[array].axes, &arrays->of[array].layout);
    status = stencil_team_agree(solver->grid->team, status == STENCIL_OK ? stencil_arrays_allocate(arrays) : status);
    for (int array = 0; array < model->array_count; array++)
        arrays->of[array].walled = false;
    solver->program.current = solver->points.current = false;
    stencil_solver_forget_quiet(solver);
    if (status == STENCIL_OK) {
        stencil_model_retain(model);
        stencil_model_release(before);
        return STENCIL_OK;
    }
    for (int array = before->array_count; array < model->array_count; array++) {
        for (int level = 0; level < STENCIL_LEVELS; level++)
            stencil_memory_release(arrays->of[array].levels[level]);
        arrays->of[array] = (stencil_array_state){0};
    }
    *model = *before;
    return status;
}

stencil_settings stencil_solver_settings(const stencil_solver *solver) {
    stencil_settings settings = {solver->dt,
                                 solver->model.interpolation,
                                 .time_order = solver->model.time_order,
                                 .legs = solver->clock.count,
                                 .retimed = solver->clock.retimed,
                                 .broadband = solver->model.broadband};
    memcpy(settings.layers, solver->model.layers, sizeof settings.layers);
    return settings;
}

/* A caller may still hold them, and must find the last step's values there. */
static void release_derived(stencil_solver *solver) {
    if (!stencil_process_forked())
        (void)stencil_solver_fill_derived(solver);
    for (int d = 0; d < STENCIL_MAX_DERIVED; d++) {
        if (solver->derived[d])
            stencil_memory_owe(solver->derived[d]->store.memory, NULL);
        stencil_field_release(solver->derived[d]);
    }
}

static void release_part(void *solver) { stencil_solver_release(solver); }

stencil_status stencil_solver_create_parts(const stencil_grid *grid, stencil_call call, stencil_solver **solver) {
    return stencil_team_make(grid->team, call, release_part, solver);
}

void stencil_solver_release(stencil_solver *solver) {
    STENCIL_ENTER();
    if (!solver || !stencil_references_drop(&solver->references))
        return;
    stencil_siblings_release(&solver->siblings, release_part);
    release_derived(solver);
    if (solver->annex.state)
        solver->annex.release(solver->annex.state);
    stencil_sources_release(&solver->points);
    stencil_points_release(&solver->points);
    stencil_program_discard(&solver->program);
    stencil_arrays_release(&solver->arrays);
    stencil_spares_release(&solver->spares);
    stencil_model_release(&solver->model);
    for (int input = 0; input < STENCIL_MAX_KEPT; input++)
        free(solver->inputs.kept[input].data);
    for (int input = 0; input < STENCIL_MAX_FOLLOWED; input++)
        stencil_solver_unfollow(solver, input);
    for (size_t k = 0; k < sizeof solver->own_kernels / sizeof(stencil_kernel *); k++)
        stencil_kernel_release(solver->own_kernels[k]);
    for (int s = 0; s < STENCIL_MAX_SERIES; s++)
        free(solver->series[s].values);
    free(solver->clock.legs);
    free(solver->description.data);
    free(solver);
}

stencil_status stencil_solver_check_idle(const stencil_solver *solver, const char *call) {
    if (!solver)
        return stencil_fail(STENCIL_INVALID, "solver is NULL in %s", call);
    for (int array = 0; array < solver->model.array_count; array++) {
        const stencil_field *field = solver->model.arrays[array].field;
        for (int i = 0; i < 6 && stencil_array_is_callers(&solver->model.arrays[array]); i++)
            if (solver->model.layers[i / 2][i % 2] != field->sides[i / 2][i % 2].cells)
                return stencil_fail(STENCIL_INVALID,
                                    "another solver has changed the layers of this one's field, to load a checkpoint "
                                    "or to make them passive: make this solver anew");
        STENCIL_TRY(field ? stencil_field_check_idle(field) : STENCIL_OK);
    }
    for (int d = 0; d < STENCIL_MAX_DERIVED; d++)
        STENCIL_TRY(solver->derived[d] ? stencil_field_check_idle(solver->derived[d]) : STENCIL_OK);
    return STENCIL_OK;
}

static stencil_status find_input(const stencil_model *model, const char *name, int *input) {
    stencil_phrase known = {""};
    for (*input = 0; *input < model->input_count; ++*input) {
        if (strcmp(name, model->inputs[*input]) == 0)
            return STENCIL_OK;
        known = stencil_phrase_format("%s%s%s", known.text, *input ? ", " : "", model->inputs[*input]);
    }
    if (model->takes_dt)
        known = stencil_phrase_format("%s%sdt", known.text, model->input_count ? ", " : "");
    return stencil_fail(STENCIL_INVALID, "a %s solver cannot set \"%s\": it takes %s", model->name, name,
                        known.text[0] ? known.text : "nothing");
}

static stencil_status set_part(stencil_call *call) {
    return stencil_solver_set_many(call->handle, call->number, call->options, call->more);
}

stencil_status stencil_solver_set_many(stencil_solver *solver, int64_t count, const char *const *names,
                                       const stencil_array *const *values) {
    STENCIL_ENTER();
    const stencil_array *by_input[STENCIL_MAX_INPUTS] = {0};
    uint64_t hash = 0;
    double dt = 0;
    STENCIL_ON_EACH_PART(solver, set_part, names, count, (void *)values);
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    if (count < 0)
        return stencil_fail(STENCIL_INVALID, "cannot set %" PRId64 " inputs", count);
    for (int64_t i = 0; i < count; i++) {
        int input = 0;
        if (!names || !values || !names[i] || !values[i])
            return stencil_fail(STENCIL_INVALID, "the name or the value of input %" PRId64 " is NULL", i);
        if (solver->model.takes_dt && strcmp(names[i], "dt") == 0) {
            STENCIL_TRY(stencil_clock_read_dt(solver, values[i], &dt));
            continue;
        }
        STENCIL_TRY(find_input(&solver->model, names[i], &input));
        if (by_input[input])
            return stencil_fail(STENCIL_INVALID, "%s is given twice", names[i]);
        by_input[input] = values[i];
        stencil_array given;
        STENCIL_TRY(stencil_options_read(values[i], &given, sizeof given, names[i]));
        hash += stencil_hash_word(given.field != NULL, (uint64_t)input);
    }
    STENCIL_TRY(stencil_team_compare(solver->grid->team, stencil_hash_reals(hash, &dt, 1),
                                     "which inputs they set, which of those are fields, or dt"));
    STENCIL_TRY(dt != 0 ? stencil_clock_begin(solver) : STENCIL_OK);
    solver->inputs.dt = dt;
    stencil_status status = count ? stencil_solver_apply(solver, by_input) : STENCIL_OK;
    solver->inputs.dt = 0;
    return status;
}

stencil_status stencil_solver_set(stencil_solver *solver, const char *name, const stencil_array *value) {
    STENCIL_ENTER();
    return stencil_solver_set_many(solver, 1, &name, &value);
}

void stencil_solver_rewind(stencil_solver *solver) {
    for (stencil_sources *sources = solver->points.sources; sources; sources = sources->next)
        sources->phase = (double)(sources->first_step = 0);
    for (stencil_series *series = solver->series; series < solver->series + STENCIL_MAX_SERIES; series++)
        series->start = series->phase = (double)(series->first_step = 0);
}

static stencil_status reset_part(stencil_call *call) { return stencil_solver_reset(call->handle); }

stencil_status stencil_solver_reset(stencil_solver *solver) {
    STENCIL_ENTER();
    STENCIL_ON_EACH_PART(solver, reset_part, .number = 0);
    STENCIL_TRY(stencil_solver_check_idle(solver, __func__));
    STENCIL_TRY(stencil_team_agree(solver->grid->team, stencil_solver_fill_derived(solver)));
    for (int array = 0; array < solver->model.array_count; array++) {
        const stencil_array_spec *spec = &solver->model.arrays[array];
        stencil_array_state *state = &solver->arrays.of[array];
        if (state->levels[STENCIL_PREVIOUS] && !stencil_plan_pairs(&solver->plan, &solver->model, array))
            STENCIL_TRY(stencil_memory_clear(state->levels[STENCIL_PREVIOUS]));
        if (spec->field)
            STENCIL_TRY(stencil_field_clear_layers(spec->field));
        else if (spec->role != STENCIL_COEFFICIENT && spec->role != STENCIL_HISTORY)
            STENCIL_TRY(stencil_memory_clear(state->levels[STENCIL_NOW]));
        state->walled = false;
    }
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    stencil_solver_rewind(solver);
    for (stencil_receivers *receivers = solver->points.receivers; receivers; receivers = receivers->next)
        stencil_receivers_forget(receivers);
    for (int r = 0; r < solver->model.recorder_count; r++)
        solver->model.recorders[r].added = 0;
    stencil_solver_count_drives(solver, 0);
    solver->steps = solver->checks.last_regular = solver->checks.last = 0;
    solver->clock.count = 0;
    solver->clock.stride = 0;
    solver->started = false;
    solver->changes++;
    if (solver->model.hooks.reset)
        solver->model.hooks.reset(solver);
    return STENCIL_OK;
}
