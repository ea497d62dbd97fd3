/* Waves: d2u/dt2 = c^2 (laplace u + f). */
#include "models/wave.h"

#include <math.h>

#include "base/error.h"
#include "base/options.h"
#include "field/halo.h"
#include "kernel_files.h"
#include "models/layer.h"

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
    return stencil_change_end(&change, solver, status);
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

void stencil_wave_begin(stencil_model *model, stencil_field *field, int order, bool varying) {
    stencil_model_begin(model, "wave", field, order);
    stencil_model_add_array(model, (stencil_array_spec){.role = STENCIL_COEFFICIENT,
                                                        .name = "(c dt / h)^2",
                                                        .central = true,
                                                        .axes = varying ? STENCIL_ALL_AXES : 0});
    model->arrays[U].remembered = true;
    model->star = true;
    model->gain = COURANT;
    model->interpolation = STENCIL_SINC;
}

static void describe(stencil_field *field, int order, bool varying, stencil_model *model) {
    stencil_wave_begin(model, field, order, varying);
    stencil_update update = {.bindings = {{"u", U, true}, {"courant", COURANT, false}}};
    if (field->store.dtype == STENCIL_F16) {
        int increment = stencil_model_add_array(
            model, (stencil_array_spec){.role = STENCIL_IN_PLACE, .name = "u - u_prev", .dtype = STENCIL_F16});
        update.bindings[2] = (stencil_binding){"increment", increment, true};
        stencil_model_add_update(model, (stencil_update){&stencil_file_wave_resume, STENCIL_STAGE_RESUME,
                                                         .bindings = {{"u", U, false}, update.bindings[2]}});
    }
    const stencil_file *const files[] = {&stencil_file_wave_source, &stencil_file_wave_rest, &stencil_file_wave};
    const int stages[] = {STENCIL_STAGE_SOURCES, STENCIL_STAGE_START, 0};
    for (int i = 0; i < 3; i++) {
        update.file = files[i];
        update.stage = stages[i];
        stencil_model_add_update(model, update);
    }
    stencil_layers_describe(model, COURANT, update.bindings[2]);
    model->inputs = input_names;
    model->input_count = INPUTS;
    model->set = set;
}

static stencil_status create(stencil_field *field, stencil_wave_options options, stencil_window *velocity,
                             stencil_solver **solver) {
    int order = options.order ? (int)options.order : STENCIL_WAVE_ORDER;
    double largest = 0;
    stencil_model model;
    stencil_solver *created = NULL;
    STENCIL_TRY(stencil_fields_surround(&field, 1, 1, order / 2, options.tiling));
    STENCIL_TRY(open_velocity(field, options.velocity_array, options.velocity, order, velocity, &largest, &options.dt));
    describe(field, order, velocity->view.data != NULL, &model);
    if (options.previous)
        STENCIL_TRY(stencil_field_check_values(field, options.previous, "previous"));
    STENCIL_TRY(stencil_solver_create(&model, options.dt, options.schedule, options.tiling, &created));
    STENCIL_TRY(stencil_solver_finish(created, load(created, velocity, largest, NULL), &created));
    stencil_status status = load(created, NULL, 0, options.previous);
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
    stencil_wave_options given;
    stencil_window velocity = {0};
    STENCIL_REQUIRE(field);
    STENCIL_REQUIRE(solver);
    if (stencil_solver_awaited(field->grid))
        return stencil_solver_create_parts(field->grid, (stencil_call){__func__, create_part, .handle = field, options},
                                           solver);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_wave_options"));
    STENCIL_TRY(stencil_order_check(given.order));
    return stencil_window_close(&velocity, create(field, given, &velocity, solver));
}
