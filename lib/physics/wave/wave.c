/* Waves: d2u/dt2 = c^2 (laplace u + f). */
#include "physics/wave/wave.h"

#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "field/halo.h"
#include "kernel_files.h"
#include "physics/wave/layer.h"

enum { U, COURANT = STENCIL_WAVE_COURANT };
enum { VELOCITY, PREVIOUS, INPUTS };
static const char *const input_names[] = {"velocity", "previous"};

stencil_status stencil_wave_settle_dt(const stencil_grid *grid, double largest, int order, double *dt) {
    /* The fastest mode changes sign from cell to cell, so only the odd neighbours differ from the centre. */
    double weights = 0;
    double axes = 0;
    for (int k = 1; k <= order / 2; k += 2)
        weights += stencil_taylor_weight(2, order / 2, k);
    for (int axis = 0; axis < 3; axis++)
        axes += stencil_grid_aspect(grid, axis);
    stencil_phrase cause =
        stencil_phrase_format("velocity %g, spacing %g and order %d", largest, grid->least_spacing, order);
    return stencil_solver_settle_dt(grid->least_spacing / largest / sqrt(weights * axes), cause.text, dt);
}

stencil_status stencil_wave_change_velocity(stencil_change *change, const stencil_solver *solver,
                                            const stencil_view *velocity, double largest) {
    double ratio = solver->dt / solver->grid->least_spacing;
    stencil_coefficient courant = {.view = velocity, .scale = ratio * ratio, .power = 2, .name = "velocity"};
    STENCIL_TRY(stencil_change_add(change, solver, COURANT, courant));
    return stencil_layers_load(change, solver, largest);
}

/* Either input may be NULL. The velocity may be a copy, so it is closed before the solver takes more memory. */
static stencil_status load(stencil_solver *solver, stencil_window *velocity, double largest,
                           const stencil_array *previous) {
    stencil_change change = {0};
    stencil_status status =
        velocity
            ? stencil_window_close(velocity, stencil_wave_change_velocity(&change, solver, &velocity->view, largest))
            : STENCIL_OK;
    if (previous && status == STENCIL_OK)
        status = stencil_solver_write_past(solver, U, previous, "previous");
    solver->started |= previous && status == STENCIL_OK;
    STENCIL_TRY(stencil_change_end(&change, solver, status));
    if (velocity) {
        solver->numbers[STENCIL_WAVE_FASTEST] = largest;
        solver->numbers[STENCIL_WAVE_SLOWEST] = 0;
    }
    return STENCIL_OK;
}

/* Close the window even after a failure. */
static stencil_status open_velocity(const stencil_field *field, const stencil_array *array, double number, int order,
                                    stencil_window *velocity, double *largest, double *dt) {
    STENCIL_TRY(
        stencil_halo_open_input(field, array, number, "velocity", STENCIL_POSITIVE, STENCIL_F64, largest, velocity));
    return stencil_wave_settle_dt(field->grid, *largest, order, dt);
}

static stencil_status set(stencil_solver *solver, const stencil_array *const *values) {
    if (!values[VELOCITY])
        return load(solver, NULL, 0, values[PREVIOUS]);
    stencil_window velocity;
    double largest = 0;
    double dt = solver->dt;
    stencil_status status = open_velocity(solver->model.arrays[U].field, values[VELOCITY], 0, solver->model.order,
                                          &velocity, &largest, &dt);
    if (status == STENCIL_OK)
        status = load(solver, &velocity, largest, values[PREVIOUS]);
    return stencil_window_close(&velocity, status);
}

void stencil_wave_begin(stencil_model *model, stencil_field *field, int order, unsigned axes) {
    stencil_model_begin(model, "wave", field, order);
    stencil_model_add_array(model,
                            (stencil_array_spec){.role = STENCIL_COEFFICIENT, .name = "(c dt / h)^2", .axes = axes});
    model->gain = COURANT;
    model->interpolation = STENCIL_SINC;
    for (int i = 0; i < 6; i++)
        model->broadband |= field->sides[i / 2][i % 2].automatic;
}

/* Fourth order in time takes a stage before the leapfrog, which the start needs too. */
static void describe_ahead(stencil_model *model, stencil_field *ahead) {
    int array = stencil_model_add_array(
        model, (stencil_array_spec){STENCIL_VARIABLE, ahead, "u + dt^2 u_tt / 12", .transient = true});
    stencil_update update = {&stencil_file_wave_ahead, .bindings = {{"ahead", array}, {"courant", COURANT}, {"u", U}}};
    stencil_model_add_update(model, update);
    update.stage = STENCIL_STAGE_RESUME;
    stencil_model_add_update(model, update);
    update.file = &stencil_file_wave_ahead_source;
    update.stage = STENCIL_STAGE_SOURCES;
    stencil_model_add_update(model, update);
}

/* `ahead` is NULL for leapfrog. */
static void describe(stencil_field *field, stencil_field *ahead, int order, unsigned axes, stencil_model *model) {
    stencil_wave_begin(model, field, order, axes);
    stencil_binding increment = {0};
    if (field->store.dtype == STENCIL_F16) {
        int array = stencil_model_add_array(
            model, (stencil_array_spec){.role = STENCIL_VARIABLE, .name = "u - u_prev", .dtype = STENCIL_F16});
        increment = (stencil_binding){"increment", array};
        stencil_model_add_update(model, (stencil_update){&stencil_file_wave_resume, STENCIL_STAGE_RESUME,
                                                         .bindings = {{"u", U}, increment}});
    }
    if (ahead)
        describe_ahead(model, ahead);
    const stencil_file *const files[] = {&stencil_file_wave_source, &stencil_file_wave_rest, &stencil_file_wave};
    const int stages[] = {STENCIL_STAGE_SOURCES, STENCIL_STAGE_START, model->stage_count};
    for (int i = 0; i < 3; i++) {
        stencil_update update = {files[i], stages[i], .bindings = {{"u", U}, {"courant", COURANT}, increment}};
        stencil_update_bind_ahead(model, &update);
        stencil_model_add_update(model, update);
    }
    stencil_layers_describe(model, COURANT, increment);
    model->linear = true;
    model->time_order = ahead ? 4 : 2;
    model->inputs = input_names;
    model->input_count = INPUTS;
    model->followed = 1U << VELOCITY;
    model->hooks.set = set;
    model->hooks.settling = stencil_wave_settling;
    model->hooks.check_sources = stencil_wave_check_sources;
    model->hooks.check_steps = stencil_wave_check_rounding;
}

/* Plans a wave on a field that has its halos. */
static stencil_status plan(stencil_field *field, const stencil_settings *settings, int order, unsigned axes,
                           const stencil_request *request, stencil_solver **solver) {
    stencil_model model;
    stencil_field *ahead = NULL;
    stencil_status status = settings->time_order == 4 ? stencil_field_make_scratch(field, &ahead) : STENCIL_OK;
    if (status == STENCIL_OK) {
        describe(field, ahead, order, axes, &model);
        status = stencil_solver_make(&model, settings->dt, request, solver);
    }
    stencil_field_release(ahead);
    return status;
}

/* Gives `to` the medium of `from`, which may be the same solver, for its own dt and layers. */
static stencil_status copy_medium(stencil_solver *to, const stencil_solver *from, double from_dt) {
    double largest = from->numbers[STENCIL_WAVE_FASTEST];
    stencil_window kept = {.view = {.number = largest, .shape = {1, 1, 1}}};
    stencil_change change = {0};
    if (!from->model.arrays[COURANT].axes)
        return stencil_change_end(&change, to, stencil_wave_change_velocity(&change, to, &kept.view, largest));
    STENCIL_TRY(stencil_arrays_open(&from->arrays, COURANT, 0, &kept));
    stencil_coefficient courant = {&kept.view, pow(to->dt / from_dt, 2), 1, .name = "velocity"};
    stencil_status status = stencil_window_close(&kept, stencil_change_add(&change, to, COURANT, courant));
    return stencil_change_end(&change, to, status == STENCIL_OK ? stencil_layers_load(&change, to, largest) : status);
}

static stencil_status retime(stencil_solver *solver, double dt) {
    double old = solver->dt;
    STENCIL_TRY(stencil_wave_settle_dt(solver->grid, solver->numbers[STENCIL_WAVE_FASTEST], solver->model.order, &dt));
    solver->dt = dt;
    stencil_status status = copy_medium(solver, solver, old);
    solver->dt = status == STENCIL_OK ? dt : old;
    return status;
}

static stencil_status reshape(const stencil_solver *solver, const stencil_settings *settings, stencil_solver **other) {
    const stencil_model *model = &solver->model;
    stencil_settings wanted = {solver->dt, .time_order = settings->time_order};
    stencil_field *field = NULL;
    stencil_solver *created = NULL;
    if (settings->time_order > model->time_order && stencil_halos_steps(&solver->model) < 2)
        return stencil_fail(STENCIL_INVALID, "the checkpoint is of fourth order in time, which needs deeper halos than "
                                             "this wave has: make it with a time_order of 4");
    stencil_status status = stencil_field_make_layered(model->arrays[U].field, settings->layers, &field);
    if (status == STENCIL_OK)
        status = plan(field, &wanted, model->order, model->arrays[COURANT].axes, &solver->asked, &created);
    stencil_field_release(field);
    STENCIL_TRY(status);
    created->model.hooks.retime = model->hooks.retime;
    created->model.hooks.reshape = reshape;
    created->model.broadband = settings->broadband;
    created->model.time_order_default = model->time_order_default;
    status = stencil_solver_finish(created, copy_medium(created, solver, solver->dt), &created);
    stencil_status agreed = stencil_team_agree(solver->grid->team, status);
    if (agreed == STENCIL_OK)
        *other = created;
    else if (status == STENCIL_OK)
        stencil_solver_release(created);
    return agreed;
}

static stencil_status create(stencil_field *field, const stencil_wave_options *options, stencil_window *velocity,
                             stencil_solver **solver) {
    int order = options->order ? (int)options->order : STENCIL_WAVE_ORDER;
    int time_order = options->time_order ? (int)options->time_order : options->dt != 0 ? 2 : 4;
    stencil_settings settings = {options->dt, .time_order = time_order};
    double largest = 0;
    stencil_model fields;
    stencil_request request;
    stencil_solver *created = NULL;
    int reach = order * time_order / 4;
    STENCIL_TRY(stencil_fields_surround(&field, 1, NULL, (int[]){reach, reach, reach}, options->tiling));
    STENCIL_TRY(
        open_velocity(field, options->velocity_array, options->velocity, order, velocity, &largest, &settings.dt));
    if (options->previous)
        STENCIL_TRY(stencil_field_check_values(field, options->previous, "previous"));
    stencil_model_begin(&fields, "wave", field, order);
    STENCIL_TRY(stencil_request_read(&fields, options->schedule, options->tiling, &request));
    STENCIL_TRY(plan(field, &settings, order, stencil_view_axes(&velocity->view), &request, &created));
    created->model.hooks.retime = options->dt == 0 ? retime : NULL;
    created->model.hooks.reshape = reshape;
    created->model.time_order_default = !options->time_order;
    STENCIL_TRY(stencil_solver_finish(created, load(created, velocity, largest, NULL), &created));
    stencil_solver_follow(created, (const stencil_array *[INPUTS]){options->velocity_array});
    stencil_status status = load(created, NULL, 0, options->previous);
    if (status == STENCIL_OK)
        *solver = created;
    else
        stencil_solver_release(created);
    return status;
}

static stencil_status create_part(stencil_call *call) {
    stencil_solver *solver = NULL;
    stencil_status status = stencil_wave_create(call->handle, call->options, &solver);
    call->made = solver;
    return status;
}

stencil_status stencil_wave_create(stencil_field *field, const stencil_wave_options *options, stencil_solver **solver) {
    STENCIL_ENTER();
    stencil_wave_options given;
    stencil_window velocity = {0};
    STENCIL_REQUIRE(field);
    STENCIL_REQUIRE(solver);
    if (stencil_solver_awaited(field->grid))
        return stencil_solver_create_parts(field->grid, (stencil_call){__func__, create_part, .handle = field, options},
                                           solver);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_wave_options"));
    STENCIL_TRY(stencil_dtype_check_steppable(field->store.dtype, "a wave"));
    STENCIL_TRY(stencil_order_check(given.order));
    if (given.time_order != 0 && given.time_order != 2 && given.time_order != 4)
        return stencil_fail(STENCIL_INVALID, "the order in time is %" PRId64 ": it must be 2 or 4", given.time_order);
    return stencil_window_close(&velocity, create(field, &given, &velocity, solver));
}
