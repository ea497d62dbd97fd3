/* A survey's solvers, as descriptions for the engine, and what goes into them and comes out. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "imaging/survey.h"
#include "kernel_files.h"
#include "physics/wave/layer.h"
#include "physics/wave/wave.h"

static void add_leapfrog(stencil_model *model, const stencil_file *file, int stage, int array) {
    stencil_model_add_update(
        model, (stencil_update){file, stage, .bindings = {{"u", array}, {"courant", STENCIL_WAVE_COURANT}}});
}

/* Forward and adjoint runs differ only in their series, so they share one program. */
static void describe_wave(stencil_model *model) {
    static const char *const series[] = {"slot", "storing", "imaging", "lighting", "reversed"};
    stencil_model_add_array(model, (stencil_array_spec){STENCIL_HISTORY, .name = "changes", .slots = 1});
    stencil_model_add_array(model, (stencil_array_spec){STENCIL_VARIABLE, .name = "sums", .accumulator = true});
    const stencil_binding u = {"u", 0};
    const stencil_binding sum = {"sum", STENCIL_SUMS};
    const stencil_update updates[] = {
        {&stencil_file_survey_store, .bindings = {u, {"change", STENCIL_CHANGE}}, .gate = STENCIL_STORING},
        {&stencil_file_survey_image, .bindings = {u, {"change", STENCIL_CHANGE}, sum}, .gate = STENCIL_IMAGING},
        {&stencil_file_survey_light, .bindings = {u, sum}, .gate = STENCIL_LIGHTING}};
    for (size_t i = 0; i < sizeof updates / sizeof *updates; i++)
        stencil_model_add_update(model, updates[i]);
    for (size_t s = 0; s < sizeof series / sizeof *series; s++)
        model->series[s] = series[s];
}

static void describe_scattering(stencil_model *model, stencil_field *scattered) {
    stencil_model_add_array(model, (stencil_array_spec){STENCIL_VARIABLE, scattered, "du", .owner = STENCIL_SCATTERED});
    stencil_model_add_array(model,
                            (stencil_array_spec){STENCIL_COEFFICIENT, .name = "-c^2 dm", .axes = STENCIL_ALL_AXES});
    add_leapfrog(model, &stencil_file_wave, 0, STENCIL_SCATTERED);
    stencil_model_add_update(
        model, (stencil_update){&stencil_file_survey_scatter,
                                .bindings = {{"u", STENCIL_SCATTERED}, {"incident", 0}, {"scatter", STENCIL_SCATTER}}});
    model->arrays[0].recorded = false;
    model->arrays[STENCIL_SCATTERED].recorded = true;
}

/* Fields start at zero, so no model has an update for the start. */
static stencil_status create(stencil_survey *survey, stencil_solver **solver, stencil_solver **created) {
    stencil_field *fields[2] = {solver == &survey->forward ? stencil_field_retain(survey->field) : NULL};
    stencil_status status = STENCIL_OK;
    for (int f = fields[0] != NULL; f <= (solver == &survey->born) && status == STENCIL_OK; f++)
        status = stencil_field_make_scratch(survey->field, &fields[f]);
    if (status == STENCIL_OK) {
        stencil_model model;
        stencil_wave_begin(&model, fields[0], survey->order, STENCIL_ALL_AXES);
        if (fields[1])
            describe_scattering(&model, fields[1]);
        else
            describe_wave(&model);
        add_leapfrog(&model, &stencil_file_wave, 0, 0);
        add_leapfrog(&model, &stencil_file_wave_source, STENCIL_STAGE_SOURCES, 0);
        stencil_layers_describe(&model, STENCIL_WAVE_COURANT, (stencil_binding){0});
        if (!fields[1])
            stencil_layer_images_describe(&model);
        status = stencil_solver_create(&model, survey->dt, survey->schedule,
                                       survey->tiling.size ? &survey->tiling : NULL, created);
    }
    stencil_field_release(fields[0]);
    stencil_field_release(fields[1]);
    return status;
}

/* The damping is constant between the Courant numbers that are powers of 2^(1/4). Round velocities often lie just on
 * one, where a misfit would jump and have no derivative, so the largest counts as a little less. */
static double damped_velocity(const stencil_task *task, const stencil_view *velocity) {
    double fastest = task->fastest;
    if (task->survey->max_velocity != 0)
        return task->survey->max_velocity;
    if (task->survey->frame != task->survey->grid)
        (void)stencil_view_check(velocity, "velocity", STENCIL_POSITIVE, STENCIL_F64, &fastest);
    return 0.995 * fastest;
}

static stencil_status load(const stencil_task *task, stencil_solver *solver, bool scatters) {
    stencil_view velocity = stencil_task_crop(task, task->velocity);
    stencil_view perturbation = stencil_task_crop(task, task->perturbation);
    stencil_coefficient scatter = {.view = &perturbation, .scale = task->scale, .power = 1, .name = "the perturbation"};
    stencil_change change = {0};
    double damped = damped_velocity(task, &velocity);
    stencil_status status = stencil_wave_change_velocity(&change, solver, &velocity, damped);
    if (status == STENCIL_OK)
        status = scatters ? stencil_change_add(&change, solver, STENCIL_SCATTER, scatter)
                          : stencil_layer_images_load(&change, solver, damped);
    return stencil_change_end(&change, solver, status);
}

static stencil_status begin(const stencil_task *task, stencil_solver *solver, bool scatters) {
    int64_t steps = task->survey->steps;
    for (int s = 0; s < stencil_model_series_count(&solver->model); s++) {
        double *values = stencil_host_allocate(steps, sizeof *values, "the steps");
        if (!values)
            return STENCIL_NO_MEMORY;
        free(solver->series[s].values);
        solver->series[s] = (stencil_series){.values = values, .count = steps};
    }
    return load(task, solver, scatters);
}

/* A file without depths puts every point at 0, which would give an image of zeros. */
stencil_status stencil_task_check_audible(stencil_task *task) {
    const stencil_field *field = task->survey->field;
    for (int64_t place = 0; field && place < task->job.shot_count; place++) {
        int64_t shot = stencil_job_shot(&task->job, place);
        stencil_task_frame(task, shot);
        bool sources = stencil_points_are_silent(field, task->sources);
        if (sources || stencil_points_are_silent(field, task->receivers))
            return stencil_fail(STENCIL_INVALID,
                                "every %s of shot %" PRId64 " lies on a free surface, where the wave is always zero: "
                                "give their depths below it, or make that side absorbing",
                                sources ? "source" : "receiver", shot);
    }
    return STENCIL_OK;
}

stencil_status stencil_task_ready(stencil_task *task, stencil_solver **solver) {
    bool scatters = solver == &task->survey->born;
    stencil_solver *created = NULL;
    STENCIL_TRY(stencil_task_check_audible(task));
    if (*solver)
        return begin(task, *solver, scatters);
    STENCIL_TRY(create(task->survey, solver, &created));
    return stencil_solver_finish(created, begin(task, created, scatters), solver);
}

stencil_status stencil_task_restart(const stencil_task *task, stencil_solver *solver) {
    static const stencil_saved start;
    if (stencil_cells_count(task->window) < stencil_cells_count(task->box))
        STENCIL_TRY(load(task, solver, solver == task->survey->born));
    for (int array = 0; array < solver->model.array_count; array++)
        if (solver->model.arrays[array].accumulator)
            STENCIL_TRY(stencil_memory_clear(solver->arrays.of[array].levels[STENCIL_NOW]));
    STENCIL_TRY(stencil_solver_clear_sources(solver));
    return stencil_solver_restore_state(solver, &start);
}

double stencil_source_strength(const stencil_grid *grid) {
    double strength = grid->least_spacing * grid->least_spacing;
    for (int outer = 0; outer < grid->ndim; outer++)
        strength /= grid->spacing[stencil_axis_inner(grid->ndim, outer)];
    return strength;
}

stencil_status stencil_task_fire(const stencil_task *task, stencil_solver *solver, bool differenced, double *scale) {
    const stencil_survey *survey = task->survey;
    stencil_positions sources = task->sources;
    int64_t samples = survey->steps;
    double *wavelets = stencil_task_make_wavelets(task);
    if (!wavelets)
        return STENCIL_NO_MEMORY;
    for (int64_t source = 0; source < sources.count; source++) {
        double *wavelet = wavelets + source * samples;
        for (int turn = 0; differenced && turn < 2; turn++)
            for (int64_t n = samples - 1; n > 0; n--)
                wavelet[n] -= wavelet[n - 1];
    }
    *scale = stencil_scale_to_one(wavelets, sources.count * samples, stencil_source_strength(survey->grid));
    for (int64_t i = 0; i < sources.count * samples; i++)
        wavelets[i] *= *scale;
    return stencil_sources_attach(&solver->points, sources, 0, samples, wavelets, solver->steps);
}

stencil_status stencil_task_step(stencil_task *task, stencil_solver *solver, int64_t steps) {
    while (steps > 0) {
        int64_t before = steps;
        STENCIL_TRY(stencil_solver_advance(solver, &steps));
        STENCIL_TRY(stencil_task_advance(task, before - steps));
    }
    return STENCIL_OK;
}

stencil_status stencil_task_listen(stencil_task *task, const stencil_receivers *receivers, int64_t first,
                                   double scale) {
    const stencil_survey *survey = task->survey;
    int64_t count = task->shot.receivers;
    double *traces = stencil_host_allocate(count, (size_t)survey->steps * sizeof *traces, "a shot's traces");
    if (!traces)
        return STENCIL_NO_MEMORY;
    stencil_status status = count ? stencil_receivers_read(receivers, STENCIL_F64, traces,
                                                           (uint64_t)(count * survey->steps) * sizeof *traces)
                                  : STENCIL_OK;
    if (status == STENCIL_OK)
        stencil_task_take_rows(task, traces, first, scale);
    free(traces);
    return status;
}

stencil_status stencil_task_add_sums(const stencil_solver *solver, bool layers, double scale, stencil_view sum) {
    const stencil_cells *grid = &solver->model.arrays[0].field->interior;
    const int64_t *shape = solver->grid->shape;
    stencil_store store = stencil_arrays_level(&solver->arrays, STENCIL_SUMS, STENCIL_NOW);
    stencil_cells box = layers ? stencil_store_domain(&store) : *grid;
    stencil_window window;
    double values[STENCIL_PIECE];
    STENCIL_TRY(stencil_window_open(&store, solver->grid->ndim, box, STENCIL_READ, &window));
    for (int64_t at[3] = {0}, n = 0; (n = stencil_view_next(&window.view, at, n));) {
        int64_t cell[3];
        for (int axis = 0; axis < 3; axis++)
            cell[axis] = box.begin[axis] + at[axis] - grid->begin[axis];
        double *row = (double *)(sum.data + stencil_clamp(cell[0], 0, shape[0] - 1) * sum.stride[0] +
                                 stencil_clamp(cell[1], 0, shape[1] - 1) * sum.stride[1]);
        stencil_view_load(&window.view, at, n, values);
        for (int64_t i = 0; i < n; i++)
            row[stencil_clamp(cell[2] + i, 0, shape[2] - 1)] += scale * values[i];
    }
    return stencil_window_close(&window, STENCIL_OK);
}
