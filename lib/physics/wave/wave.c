/* Waves: d2u/dt2 = c^2 (rho div(grad u / rho) + f). */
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
enum { VELOCITY = STENCIL_WAVE_VELOCITY, PREVIOUS = STENCIL_WAVE_PREVIOUS, INPUTS = STENCIL_WAVE_INPUTS };
static const char *const input_names[] = {"velocity", "previous", "density", "quality", "attenuation"};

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

static stencil_status write_previous(stencil_solver *solver, const stencil_array *previous) {
    STENCIL_TRY(previous ? stencil_solver_write_past(solver, U, previous, "previous") : STENCIL_OK);
    solver->started |= previous != NULL;
    return STENCIL_OK;
}

/* A velocity that is not kept. Close its window even after a failure. */
typedef struct {
    stencil_window window;
    double largest;
    bool vacuum;
} velocity;

static stencil_status open_velocity(const stencil_field *field, const stencil_array *array, double number, int order,
                                    velocity *own, double *dt) {
    const stencil_view *view = &own->window.view;
    double values[STENCIL_PIECE];
    STENCIL_TRY(stencil_halo_open_input(field, array, number, "velocity", STENCIL_NOT_NEGATIVE, STENCIL_F64,
                                        &own->largest, &own->window));
    if (own->largest == 0)
        return stencil_fail(STENCIL_INVALID, "velocity is 0 in every cell: it must be positive outside a vacuum");
    for (int64_t at[3] = {0}, n = 0; view->data && !own->vacuum && (n = stencil_view_next(view, at, n));) {
        stencil_view_load(view, at, n, values);
        for (int64_t i = 0; i < n; i++)
            own->vacuum |= values[i] == 0;
    }
    return stencil_wave_settle_dt(field->grid, own->largest, order, dt);
}

/* The velocity may be a copy, so it is closed before the solver takes more memory. `previous` may be NULL. */
static stencil_status load(stencil_solver *solver, velocity *own, const stencil_array *previous) {
    stencil_change change = {0};
    stencil_status status = stencil_window_close(
        &own->window, stencil_wave_change_velocity(&change, solver, &own->window.view, own->largest));
    STENCIL_TRY(stencil_change_end(&change, solver, status == STENCIL_OK ? write_previous(solver, previous) : status));
    solver->numbers[STENCIL_WAVE_FASTEST] = own->largest;
    solver->numbers[STENCIL_WAVE_SLOWEST] = 0;
    stencil_wave_note_vacuum(solver, own->vacuum);
    return STENCIL_OK;
}

/* A dt that the caller has chosen is held only to the fastest wave, since the bound for contrasts is a careful one. */
static stencil_status settle_dt(const stencil_acoustic *acoustic, int order, bool own, double *dt) {
    return stencil_wave_settle_dt(acoustic->medium.field->grid, own ? acoustic->stiffest : acoustic->fastest, order,
                                  dt);
}

static stencil_status set_acoustic(stencil_solver *solver, const stencil_array *const *values) {
    stencil_acoustic acoustic = stencil_acoustic_of(solver);
    double dt = solver->dt;
    stencil_status status = stencil_acoustic_read(&acoustic, values);
    if (status == STENCIL_OK && acoustic.medium.of[STENCIL_WAVE_DENSITY].data && !acoustic.dense)
        status = stencil_fail(STENCIL_INVALID,
                              "the density is one number: to let it vary by cell, make the wave with an array for it");
    if (status == STENCIL_OK)
        status = settle_dt(&acoustic, solver->model.order, solver->model.hooks.retime != NULL, &dt);
    if (status == STENCIL_OK && values[PREVIOUS])
        status = stencil_field_check_values(acoustic.medium.field, values[PREVIOUS], "previous");
    STENCIL_TRY(stencil_medium_end(&acoustic.medium, solver,
                                   status == STENCIL_OK ? stencil_acoustic_load(solver, &acoustic) : status));
    return write_previous(solver, values[PREVIOUS]);
}

static stencil_status set(stencil_solver *solver, const stencil_array *const *values) {
    bool materials = values[VELOCITY];
    for (int input = STENCIL_WAVE_DENSITY; input < INPUTS; input++) {
        materials |= values[input] != NULL;
        if (values[input] && !solver->inputs.kept[input].ndim)
            return stencil_fail(STENCIL_INVALID, "the wave was made with no %s, so it cannot set one",
                                input_names[input]);
    }
    if (!materials)
        return stencil_team_agree(solver->grid->team, write_previous(solver, values[PREVIOUS]));
    if (stencil_wave_is_acoustic(solver))
        return set_acoustic(solver, values);
    velocity own = {0};
    double dt = solver->dt;
    stencil_status status =
        open_velocity(solver->model.arrays[U].field, values[VELOCITY], 0, solver->model.order, &own, &dt);
    return stencil_window_close(&own.window, status == STENCIL_OK ? load(solver, &own, values[PREVIOUS]) : status);
}

static stencil_link link_input(const stencil_solver *solver, int input) {
    stencil_link link = {.kind = input == VELOCITY ? STENCIL_CELLS_LINK : STENCIL_NO_LINK};
    stencil_set_add_if(&link.arrays, COURANT, true);
    return input == PREVIOUS                  ? (stencil_link){STENCIL_PAST_LINK, .number = U}
           : stencil_wave_is_acoustic(solver) ? stencil_acoustic_link(solver, input)
                                              : link;
}

static stencil_status find_slopes(const stencil_solver *solver, stencil_slopes *slopes) {
    if (stencil_wave_is_acoustic(solver))
        return stencil_acoustic_find_slopes(solver, slopes);
    for (int64_t i = 0; i < slopes->count; i++)
        slopes->by_own[i] = 2 * solver->dt / solver->grid->least_spacing * sqrt(slopes->values[i]);
    return STENCIL_OK;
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
    model->followed = (1U << INPUTS) - 1 - (1U << PREVIOUS);
    model->hooks.shape_points = stencil_wave_shape_points;
    model->hooks.weigh_points = stencil_wave_weigh_points;
    model->hooks.tilt_points = stencil_wave_tilt_points;
    model->hooks.set = set;
    model->hooks.link = link_input;
    model->hooks.find_slopes = find_slopes;
    model->hooks.settling = stencil_wave_settling;
    model->hooks.check_sources = stencil_wave_check_sources;
    model->hooks.check_steps = stencil_wave_check_rounding;
}

/* Plans a wave on a field that has its halos. `acoustic` is optional, and so is the `old` model that it is to replace.
 */
static stencil_status plan(stencil_field *field, const stencil_settings *settings, int order, unsigned axes,
                           const stencil_acoustic *acoustic, const stencil_model *old, const stencil_request *request,
                           stencil_solver **solver) {
    stencil_model model;
    stencil_field *ahead = NULL;
    stencil_status status = settings->time_order == 4 ? stencil_field_make_scratch(field, &ahead) : STENCIL_OK;
    if (status == STENCIL_OK) {
        describe(field, ahead, order, axes, &model);
        if (acoustic)
            stencil_acoustic_describe(acoustic, &model);
        if (old)
            stencil_model_copy_recorders(&model, old);
        model.arrays[U].held = old && old->arrays[U].held;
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
    if (stencil_wave_is_acoustic(from)) {
        stencil_acoustic acoustic = stencil_acoustic_of(from);
        acoustic.medium.field = to->model.arrays[U].field;
        STENCIL_TRY(stencil_acoustic_read(&acoustic, (const stencil_array *[INPUTS]){0}));
        return stencil_acoustic_load(to, &acoustic);
    }
    stencil_wave_note_vacuum(to, stencil_wave_has_vacuum(from));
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
    stencil_acoustic acoustic = stencil_acoustic_of(solver);
    if (settings->time_order > model->time_order && stencil_halos_steps(&solver->model) < 2)
        return stencil_fail(STENCIL_INVALID, "the checkpoint is of fourth order in time, which needs deeper halos than "
                                             "this wave has: make it with a time_order of 4");
    stencil_status status = stencil_field_make_layered(model->arrays[U].field, settings->layers, &field);
    if (status == STENCIL_OK)
        status = plan(field, &wanted, model->order, model->arrays[COURANT].axes,
                      stencil_wave_is_acoustic(solver) ? &acoustic : NULL, model, &solver->asked, &created);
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

/* One of `own` and `acoustic` is used. Close both even after a failure. */
static stencil_status create(stencil_field *field, const stencil_wave_options *options, velocity *own,
                             stencil_acoustic *acoustic, stencil_solver **solver) {
    const stencil_array number = {sizeof number, .value = options->velocity};
    const stencil_array *values[] = {options->velocity_array ? options->velocity_array : &number, NULL,
                                     options->density, options->quality, options->attenuation};
    bool plain = !options->density && acoustic->frequency == 0;
    int order = options->order ? (int)options->order : STENCIL_WAVE_ORDER;
    int time_order = options->time_order ? (int)options->time_order : options->dt != 0 ? 2 : 4;
    stencil_settings settings = {options->dt, .time_order = time_order};
    stencil_model fields;
    stencil_request request;
    stencil_solver *created = NULL;
    int reach = order * time_order / 4;
    STENCIL_TRY(stencil_fields_surround(&field, 1, NULL, (int[]){reach, reach, reach}, options->tiling));
    STENCIL_TRY(plain ? open_velocity(field, options->velocity_array, options->velocity, order, own, &settings.dt)
                      : stencil_acoustic_read(acoustic, values));
    acoustic->dense = acoustic->medium.of[STENCIL_WAVE_DENSITY].data != NULL;
    STENCIL_TRY(plain ? STENCIL_OK : settle_dt(acoustic, order, options->dt == 0, &settings.dt));
    if (options->previous)
        STENCIL_TRY(stencil_field_check_values(field, options->previous, "previous"));
    stencil_model_begin(&fields, "wave", field, order);
    STENCIL_TRY(stencil_request_read(&fields, options->schedule, options->tiling, &request));
    STENCIL_TRY(plan(field, &settings, order, stencil_view_axes(&own->window.view), plain ? NULL : acoustic, NULL,
                     &request, &created));
    created->model.hooks.retime = options->dt == 0 ? retime : NULL;
    created->model.hooks.reshape = reshape;
    created->model.time_order_default = !options->time_order;
    STENCIL_TRY(stencil_solver_finish(
        created, plain ? load(created, own, NULL) : stencil_acoustic_load(created, acoustic), &created));
    stencil_medium_end(&acoustic->medium, created, STENCIL_OK);
    stencil_solver_follow(created, values);
    return stencil_solver_hand_over(
        created, stencil_team_agree(field->grid->team, write_previous(created, options->previous)), solver);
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
    velocity own = {0};
    STENCIL_REQUIRE(field);
    STENCIL_REQUIRE(solver);
    if (stencil_solver_awaited(field->grid))
        return stencil_solver_create_parts(field->grid, (stencil_call){__func__, create_part, .handle = field, options},
                                           solver);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_wave_options"));
    STENCIL_TRY(stencil_field_check_steppable(field, "a wave"));
    STENCIL_TRY(stencil_order_check(given.order));
    if (given.time_order != 0 && given.time_order != 2 && given.time_order != 4)
        return stencil_fail(STENCIL_INVALID, "the order in time is %" PRId64 ": it must be 2 or 4", given.time_order);
    if ((given.quality && given.attenuation) || (given.attenuation_power != 0 && !given.attenuation))
        return stencil_fail(STENCIL_INVALID, "give a wave either a quality, or an attenuation with its power");
    STENCIL_TRY(stencil_relaxation_check(given.quality || given.attenuation, given.reference_frequency,
                                         given.attenuation_power));
    stencil_acoustic acoustic = {.medium.field = field,
                                 .frequency = given.reference_frequency,
                                 .power = given.attenuation_power != 0 ? given.attenuation_power : 1};
    stencil_status status = stencil_window_close(&own.window, create(field, &given, &own, &acoustic, solver));
    return status == STENCIL_OK ? status : stencil_medium_end(&acoustic.medium, NULL, status);
}
