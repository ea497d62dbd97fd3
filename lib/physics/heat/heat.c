/* Heat: C du/dt = div(k grad u) + s(t) q. */
#include "physics/heat/heat.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"
#include "field/halo.h"
#include "field/input.h"
#include "kernel_files.h"
#include "physics/heat/limit.h"
#include "solver/solver.h"

/* The solver's numbers: a uniform capacity, and whether dt is the default for its material. */
enum { UNIFORM_CAPACITY, OWN_DT };
enum { DIFFUSIVITY, CONDUCTIVITY, CAPACITY, SOURCE, HELD, POWER, INPUTS };
static const char *const input_names[] = {"diffusivity", "conductivity", "capacity", "source", "held", "power"};

/* The caller's inputs, checked. A diffusivity has become a conductivity with a capacity of 1. */
typedef struct {
    bool given[INPUTS];
    stencil_window windows[INPUTS];
    stencil_series power;
} heat_inputs;

static stencil_status open_inputs(const stencil_field *field, const stencil_array *const arrays[INPUTS],
                                  const double numbers[INPUTS], heat_inputs *in) {
    static const stencil_range ranges[] = {STENCIL_NOT_NEGATIVE, STENCIL_NOT_NEGATIVE, STENCIL_POSITIVE, STENCIL_FINITE,
                                           STENCIL_FINITE};
    uint64_t given = 0;
    for (int i = 0; i < INPUTS; i++) {
        in->given[i] = arrays[i] || numbers[i] != 0;
        given = 2 * given + in->given[i];
    }
    STENCIL_TRY(stencil_team_compare(field->grid->team, given, "which inputs they give"));
    for (int i = 0; i < POWER; i++)
        if (in->given[i])
            STENCIL_TRY(stencil_halo_open_input(field, arrays[i], numbers[i], input_names[i], ranges[i],
                                                stencil_dtype_real(field->store.dtype), NULL, &in->windows[i]));
    if (in->given[POWER])
        STENCIL_TRY(stencil_series_read(arrays[POWER], "power", stencil_dtype_real(field->store.dtype), &in->power));
    size_t count = in->power.values ? (size_t)llabs(in->power.count) : 0;
    STENCIL_TRY(stencil_team_compare(field->grid->team, stencil_hash_reals(STENCIL_HASH_START, in->power.values, count),
                                     "the power, which is that of the whole grid"));
    if (!in->given[DIFFUSIVITY])
        return STENCIL_OK;
    if (in->given[CONDUCTIVITY] || in->given[CAPACITY])
        return stencil_fail(STENCIL_INVALID, "give heat either a diffusivity, or a conductivity and a capacity");
    in->given[CONDUCTIVITY] = in->given[CAPACITY] = true;
    in->windows[CONDUCTIVITY].view = in->windows[DIFFUSIVITY].view;
    return stencil_input_open(NULL, 1, "capacity", field->grid->ndim, field->grid->shape, &in->windows[CAPACITY]);
}

static stencil_status close_inputs(heat_inputs *in, stencil_status status) {
    for (int i = 0; i < INPUTS; i++)
        status = stencil_window_close(&in->windows[i], status);
    free(in->power.values);
    in->power.values = NULL;
    return status;
}

/* Gives the solver every input that is there. */
static stencil_status load(stencil_solver *solver, heat_inputs *in) {
    double area = solver->grid->least_spacing * solver->grid->least_spacing;
    const struct {
        int input, array;
        double scale;
        int power;
    } coefficients[] = {{CONDUCTIVITY, RESISTIVITY, 1, -1},
                        {CAPACITY, RATE, solver->dt / area, -1},
                        {SOURCE, HEATING, area, 1},
                        {HELD, MASK, 1, 0}};
    stencil_change change = {0};
    stencil_status status = STENCIL_OK;
    for (size_t i = 0; i < sizeof coefficients / sizeof *coefficients && status == STENCIL_OK; i++) {
        stencil_coefficient values = {.view = &in->windows[coefficients[i].input].view,
                                      .scale = coefficients[i].scale,
                                      .power = coefficients[i].power,
                                      .name = input_names[coefficients[i].input]};
        if (in->given[coefficients[i].input])
            status = stencil_change_add(&change, solver, coefficients[i].array, values);
    }
    STENCIL_TRY(stencil_change_end(&change, solver, status));
    if (in->given[CAPACITY])
        solver->numbers[UNIFORM_CAPACITY] = in->windows[CAPACITY].view.number;
    if (in->given[POWER]) {
        stencil_series old = solver->series[0];
        solver->series[0] = in->power;
        solver->series[0].first_step = solver->steps;
        in->power = old;
    }
    return STENCIL_OK;
}

/* Checks `dt` against the material that the new inputs would leave the solver with. */
static stencil_status check_dt(const stencil_solver *solver, const heat_inputs *in, double dt, bool monotone) {
    double area = solver->grid->least_spacing * solver->grid->least_spacing;
    stencil_window kept[2] = {0};
    stencil_property conductivity = {.view = &in->windows[CONDUCTIVITY].view};
    stencil_property capacity = {.view = &in->windows[CAPACITY].view};
    stencil_status status = STENCIL_OK;
    if (!in->given[CONDUCTIVITY]) {
        status = stencil_arrays_open(&solver->arrays, RESISTIVITY, 0, &kept[0]);
        conductivity = (stencil_property){&kept[0].view, 1};
    }
    if (!in->given[CAPACITY] && status == STENCIL_OK) {
        status = stencil_arrays_open(&solver->arrays, RATE, 0, &kept[1]);
        capacity = (stencil_property){&kept[1].view, solver->dt / area};
    }
    if (status == STENCIL_OK)
        status = stencil_heat_settle_dt(solver->model.arrays[U].field, conductivity, capacity, monotone, &dt);
    return stencil_window_close(&kept[0], stencil_window_close(&kept[1], status));
}

static stencil_status set(stencil_solver *solver, const stencil_array *const *values) {
    heat_inputs in = {0};
    stencil_status status = open_inputs(solver->model.arrays[U].field, values, (double[INPUTS]){0}, &in);
    if (status == STENCIL_OK && (in.given[CONDUCTIVITY] || in.given[CAPACITY]))
        status = check_dt(solver, &in, solver->dt, solver->numbers[OWN_DT] != 0);
    if (status == STENCIL_OK)
        status = load(solver, &in);
    STENCIL_TRY(close_inputs(&in, status));
    /* A diffusivity and the other two replace each other. */
    for (int input = DIFFUSIVITY; input <= CAPACITY; input++)
        if (!values[input] && (input == DIFFUSIVITY ? values[CONDUCTIVITY] || values[CAPACITY] : !!values[DIFFUSIVITY]))
            stencil_solver_unfollow(solver, input);
    return STENCIL_OK;
}

static stencil_status retime(stencil_solver *solver, double dt) {
    double area = solver->grid->least_spacing * solver->grid->least_spacing;
    stencil_window kept = {.view = {.number = solver->numbers[UNIFORM_CAPACITY], .shape = {1, 1, 1}}};
    stencil_coefficient rate = {&kept.view, dt / area, -1, .name = "capacity"};
    stencil_change change = {0};
    STENCIL_TRY(check_dt(solver, &(heat_inputs){0}, dt, false));
    if (solver->model.arrays[RATE].axes) {
        STENCIL_TRY(stencil_arrays_open(&solver->arrays, RATE, 0, &kept));
        rate = (stencil_coefficient){&kept.view, dt / solver->dt, 1, .name = "capacity"};
    }
    stencil_status status = stencil_window_close(&kept, stencil_change_add(&change, solver, RATE, rate));
    STENCIL_TRY(stencil_change_end(&change, solver, status));
    solver->numbers[OWN_DT] = 0;
    return STENCIL_OK;
}

static stencil_link link_input(const stencil_solver *solver, int input) {
    int array = input == SOURCE ? HEATING : input == CAPACITY ? RATE : RESISTIVITY;
    stencil_link link = {.kind = input == POWER ? STENCIL_SERIES_LINK : STENCIL_CELLS_LINK};
    stencil_set_add_if(&link.arrays, array, input != POWER);
    return input == HELD || solver->model.arrays[array].absent ? (stencil_link){0} : link;
}

static stencil_status find_slopes(const stencil_solver *solver, stencil_slopes *slopes) {
    double area = solver->grid->least_spacing * solver->grid->least_spacing;
    double scale = slopes->array == RATE ? solver->dt / area : 1;
    for (int64_t i = 0; i < slopes->count; i++) {
        double value = isinf(slopes->values[i]) ? 0 : slopes->values[i];
        slopes->by_own[i] = slopes->array == HEATING ? area : -value * value / scale;
    }
    return STENCIL_OK;
}

static void describe(stencil_field *field, const heat_inputs *in, stencil_model *model) {
    static const char *const names[] = {
        [CONDUCTIVITY] = "1 / k", [CAPACITY] = "dt / (C h^2)", [SOURCE] = "q h^2", [HELD] = "held"};
    stencil_model_begin(model, "heat", field, 2);
    for (int input = CONDUCTIVITY; input <= HELD; input++)
        stencil_model_add_array(model, (stencil_array_spec){.role = STENCIL_COEFFICIENT,
                                                            .name = names[input],
                                                            .dtype = input == HELD ? STENCIL_U8 : 0,
                                                            .axes = stencil_view_axes(&in->windows[input].view),
                                                            .absent = !in->given[input]});
    stencil_update update = {.file = &stencil_file_heat,
                             .bindings = {{"u", U},
                                          {.name = "resistivity", .array = RESISTIVITY},
                                          {.name = "rate", .array = RATE},
                                          {.name = "source", .array = HEATING},
                                          {.name = "held", .array = MASK}}};
    stencil_model_add_update(model, update);
    update.file = &stencil_file_heat_source;
    update.stage = STENCIL_STAGE_SOURCES;
    stencil_model_add_update(model, update);
    model->head = &stencil_file_heat_dither;
    model->series[0] = "power";
    model->gain = RATE;
    model->forcing = HEATING;
    model->interpolation = STENCIL_MULTILINEAR;
    model->linear = true;
    model->inputs = input_names;
    model->input_count = INPUTS;
    model->followed = (1U << POWER) - 1;
    model->hooks.set = set;
    model->hooks.link = link_input;
    model->hooks.find_slopes = find_slopes;
    model->hooks.take_sides = field->store.dtype == STENCIL_F64 ? NULL : stencil_heat_take_sides;
    model->hooks.settling = stencil_heat_settling;
}

static stencil_status create(stencil_field *field, stencil_heat_options options, heat_inputs *in,
                             stencil_solver **solver) {
    if (!in->given[CONDUCTIVITY] || !in->given[CAPACITY])
        return stencil_fail(STENCIL_INVALID, "heat needs a diffusivity, or both a conductivity and a capacity");
    for (int i = 0; i < 6; i++)
        if (field->faces[i / 2][i % 2].kind == STENCIL_ABSORBING)
            return stencil_fail(STENCIL_INVALID, "%s is Absorbing, which is for waves only: use Robin to let heat out",
                                stencil_face_name(field->grid, i / 2, i % 2).text);
    bool own_dt = options.dt == 0;
    STENCIL_TRY(stencil_heat_settle_dt(field, (stencil_property){.view = &in->windows[CONDUCTIVITY].view},
                                       (stencil_property){.view = &in->windows[CAPACITY].view}, own_dt, &options.dt));
    stencil_model model;
    stencil_solver *created = NULL;
    describe(field, in, &model);
    model.hooks.retime = own_dt ? retime : NULL;
    STENCIL_TRY(stencil_solver_create(&model, options.dt, options.schedule, options.tiling, &created));
    created->numbers[OWN_DT] = own_dt;
    stencil_status status = close_inputs(in, load(created, in));
    STENCIL_TRY(
        stencil_solver_finish(created, status == STENCIL_OK ? stencil_solver_catch_up(created) : status, &created));
    return stencil_solver_hand_over(created, STENCIL_OK, solver);
}

static stencil_status create_part(stencil_call *call) {
    stencil_solver *solver = NULL;
    stencil_status status = stencil_heat_create(call->handle, call->options, &solver);
    call->made = solver;
    return status;
}

stencil_status stencil_heat_create(stencil_field *field, const stencil_heat_options *options, stencil_solver **solver) {
    STENCIL_ENTER();
    stencil_heat_options given;
    heat_inputs in = {0};
    STENCIL_REQUIRE(field);
    STENCIL_REQUIRE(solver);
    if (stencil_solver_awaited(field->grid))
        return stencil_solver_create_parts(field->grid, (stencil_call){__func__, create_part, .handle = field, options},
                                           solver);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_heat_options"));
    STENCIL_TRY(stencil_field_check_steppable(field, "heat"));
    STENCIL_TRY(stencil_fields_surround(&field, 1, NULL, (int[]){1, 1, 1}, given.tiling));
    const stencil_array *arrays[INPUTS] = {
        given.diffusivity_array, given.conductivity_array, given.capacity_array, given.source, given.held, given.power};
    const double numbers[INPUTS] = {given.diffusivity, given.conductivity, given.capacity};
    stencil_status status = open_inputs(field, arrays, numbers, &in);
    if (status == STENCIL_OK)
        status = create(field, given, &in, solver);
    if (status == STENCIL_OK)
        stencil_solver_follow(*solver, arrays);
    return close_inputs(&in, status);
}
