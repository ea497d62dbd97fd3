/* Heat as a model: C du/dt = div(k grad u) + s(t) q + w (a - u). */
#include "physics/heat/heat.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "kernel_files.h"

typedef struct {
    stencil_field *field;
    stencil_heat_options options;
    stencil_heat_inputs in;
    stencil_heat_table table;
    stencil_surface surface;
    double numbers[STENCIL_MAX_NUMBERS];
} making;

static stencil_link link_input(const stencil_solver *solver, int input) {
    const stencil_model *model = &solver->model;
    int array = stencil_heat_input_array(solver->grid->ndim, input);
    stencil_link link = {.kind = input == HEAT_POWER_INPUT ? STENCIL_SERIES_LINK : STENCIL_CELLS_LINK};
    stencil_set_add_if(&link.arrays, array, input != HEAT_POWER_INPUT);
    for (int axis = 0; axis < 2 && input <= HEAT_CONDUCTIVITY; axis++)
        stencil_set_add_if(&link.arrays, stencil_heat_resistivity(model, axis), true);
    bool lacking = input >= HEAT_ALONG_AXES && solver->grid->ndim > 1 && !stencil_heat_has(model, HEAT_RESISTIVITY_0);
    return input == HEAT_HELD || input == HEAT_VOID || lacking ||
                   !stencil_heat_has(model, array ? array : HEAT_RESISTIVITY)
               ? (stencil_link){0}
               : link;
}

static stencil_status find_slopes(const stencil_solver *solver, stencil_slopes *slopes) {
    double area = solver->grid->least_spacing * solver->grid->least_spacing;
    double scale = slopes->array == HEAT_RATE ? solver->dt / area : 1;
    for (int64_t i = 0; i < slopes->count; i++) {
        double value = isinf(slopes->values[i]) ? 0 : slopes->values[i];
        slopes->by_own[i] = slopes->array == HEAT_HEATING || slopes->array == HEAT_EXCHANGE ? area
                            : slopes->array == HEAT_AMBIENT || slopes->array == HEAT_LATENT ? 1
                                                                                            : -value * value / scale;
    }
    return STENCIL_OK;
}

static bool is_body(const making *m) {
    bool body = m->table.rows > 0;
    for (int input = HEAT_POWER_INPUT + 1; input < HEAT_INPUTS; input++)
        body |= m->in.given[input];
    for (int i = 0; i < 6; i++)
        body |= m->field->sides[i / 2][i % 2].terms != NULL;
    return body;
}

static void describe_arrays(const making *m, stencil_model *model) {
    static const char *const names[HEAT_ARRAYS] = {"u",
                                                   "1 / k",
                                                   "dt / (C h^2)",
                                                   "q h^2",
                                                   "held",
                                                   "1 / k along axis 0",
                                                   "1 / k along axis 1",
                                                   "void",
                                                   "w h^2",
                                                   "ambient",
                                                   "latent heat",
                                                   "the voids' surface",
                                                   "the curves"};
    for (int array = HEAT_RESISTIVITY; array < (model->surfaces ? HEAT_ARRAYS : HEAT_MASK + 1); array++) {
        int input = stencil_heat_array_input(&m->in, NULL, m->field->grid->ndim, array);
        stencil_array_spec spec = {STENCIL_COEFFICIENT, .name = names[array], .absent = input < 0};
        spec.dtype = array == HEAT_MASK || array == HEAT_HOLLOW ? STENCIL_U8 : 0;
        spec.axes = input < 0 ? 0 : stencil_view_axes(&m->in.windows[input].view);
        if (array >= HEAT_SURFACE)
            spec.components =
                array == HEAT_SURFACE ? STENCIL_TERMS : (int)stencil_max(m->table.rows, 1) * STENCIL_COLUMNS;
        stencil_model_add_array(model, spec);
    }
}

static void describe_body(stencil_model *model) {
    static const stencil_binding more[] = {{"resistivity_0", HEAT_RESISTIVITY_0},
                                           {"resistivity_1", HEAT_RESISTIVITY_1},
                                           {"source", HEAT_HEATING},
                                           {"exchange", HEAT_EXCHANGE},
                                           {"ambient", HEAT_AMBIENT},
                                           {"surface", HEAT_SURFACE}};
    stencil_update update = stencil_heat_body_update(model, STENCIL_BODY, 2);
    memcpy(update.bindings + STENCIL_MAX_BINDINGS - sizeof more / sizeof *more, more, sizeof more);
    stencil_model_add_update(model, update);
    update = stencil_heat_body_update(model, STENCIL_HEATER, 2);
    update.stage = STENCIL_STAGE_SOURCES;
    stencil_model_add_update(model, update);
    /* A derivative picks among all the table's rows, which takes minutes to compile beyond so many. */
    if (update.number > 16)
        model->no_tape = "a tape takes curves and melting with at most 15 temperatures in all";
    model->laws = &stencil_file_laws;
    model->series[1] = "swing";
    model->number_count = HEAT_UNIFORM_CAPACITY;
    model->hooks.finish_probes = stencil_heat_finish_probes;
}

static void describe_plain(stencil_model *model) {
    stencil_update update = {.file = &stencil_file_heat,
                             .bindings = {{"u", HEAT_U},
                                          {.name = "resistivity", .array = HEAT_RESISTIVITY},
                                          {.name = "rate", .array = HEAT_RATE},
                                          {.name = "source", .array = HEAT_HEATING},
                                          {.name = "held", .array = HEAT_MASK}}};
    stencil_model_add_update(model, update);
    update.file = &stencil_file_heat_source;
    update.stage = STENCIL_STAGE_SOURCES;
    stencil_model_add_update(model, update);
}

static void describe(const making *m, stencil_model *model) {
    stencil_model_begin(model, "heat", m->field, 2);
    model->surfaces = is_body(m);
    describe_arrays(m, model);
    (model->surfaces ? describe_body : describe_plain)(model);
    model->head = &stencil_file_heat_dither;
    model->series[0] = "power";
    model->gain = HEAT_RATE;
    model->forcing = HEAT_HEATING;
    model->interpolation = STENCIL_MULTILINEAR;
    model->linear = !model->surfaces;
    model->takes_dt = true;
    model->inputs = stencil_heat_input_names;
    model->input_count = model->surfaces ? HEAT_ALONG_AXES + m->field->grid->ndim : HEAT_POWER_INPUT + 1;
    model->followed = ((1U << model->input_count) - 1) & ~(1U << HEAT_POWER_INPUT);
    model->hooks.set = stencil_heat_set;
    model->hooks.link = link_input;
    model->hooks.find_slopes = find_slopes;
    model->hooks.take_sides = m->field->store.dtype == STENCIL_F64 && !model->surfaces ? NULL : stencil_heat_take_sides;
    model->hooks.place_probes = stencil_heat_place_probes;
    model->hooks.settling = stencil_heat_settling;
}

static stencil_status check_inputs(const making *m) {
    const bool *given = m->in.given;
    const stencil_field *field = m->field;
    int axes = given[HEAT_ALONG_AXES] + given[HEAT_ALONG_AXES + 1] + given[HEAT_ALONG_AXES + 2];
    if (axes && axes != field->grid->ndim)
        return stencil_fail(STENCIL_INVALID, "there are conductivities for %d of the grid's %d axes", axes,
                            field->grid->ndim);
    if (!(given[HEAT_CONDUCTIVITY] || axes) || !given[HEAT_CAPACITY])
        return stencil_fail(STENCIL_INVALID, "heat needs a diffusivity, or both a conductivity and a capacity");
    if (given[HEAT_AMBIENT_INPUT] && !given[HEAT_EXCHANGE_INPUT])
        return stencil_fail(STENCIL_INVALID, "an ambient temperature needs an exchange");
    if (m->options.surface && !given[HEAT_VOID])
        return stencil_fail(STENCIL_INVALID, "a surface lies on the faces of voids: give those too");
    if (is_body(m) && field->store.dtype == STENCIL_F16)
        return stencil_fail(STENCIL_INVALID, "float16 heat takes one conductivity, and no curve, exchange, void or "
                                             "latent heat: use float32");
    for (int i = 0; i < 6; i++)
        if (field->faces[i / 2][i % 2].kind == STENCIL_ABSORBING)
            return stencil_fail(STENCIL_INVALID, "%s is Absorbing, which is for waves only: use Robin to let heat out",
                                stencil_face_name(field->grid, i / 2, i % 2).text);
    return STENCIL_OK;
}

static stencil_status load(making *m, stencil_solver *solver) {
    stencil_change change = {0};
    memcpy(solver->numbers, m->numbers, sizeof m->numbers);
    for (int axis = 0; axis < 3; axis++)
        solver->numbers[HEAT_SHARES + axis] =
            solver->grid->least_spacing * sqrt(stencil_grid_aspect(solver->grid, axis));
    STENCIL_TRY(m->in.given[HEAT_VOID] ? stencil_heat_load_surface(solver, &m->surface, m->numbers) : STENCIL_OK);
    stencil_status status = m->table.rows ? stencil_heat_load_table(&change, solver, &m->table) : STENCIL_OK;
    return status == STENCIL_OK ? stencil_heat_load(solver, &m->in, solver->dt, &change)
                                : stencil_change_end(&change, solver, status);
}

static stencil_status create(making *m, stencil_solver **solver) {
    stencil_heat_options *options = &m->options;
    stencil_model model;
    stencil_solver *created = NULL;
    STENCIL_TRY(stencil_heat_make_table(m->field, options, &m->in, &m->table, m->numbers));
    STENCIL_TRY(check_inputs(m));
    STENCIL_TRY(stencil_heat_read_surface(m->field, options->surface, &m->surface, m->numbers));
    describe(m, &model);
    model.dt_default = options->dt == 0;
    m->numbers[HEAT_OWN_DT] = model.dt_default;
    STENCIL_TRY(stencil_heat_settle_dt(m->field, &m->in, NULL, m->numbers, model.dt_default, &options->dt));
    STENCIL_TRY(stencil_solver_create(&model, options->dt, options->schedule, options->tiling, &created));
    stencil_status status = stencil_heat_close_inputs(&m->in, load(m, created));
    status = status == STENCIL_OK ? stencil_solver_catch_up(created) : status;
    /* It may never take an explicit step, so its program waits for one. */
    if (status == STENCIL_OK)
        status = stencil_arrays_allocate(&created->arrays);
    return stencil_solver_hand_over(
        created, status == STENCIL_OK ? stencil_context_finish(created->grid->context) : status, solver);
}

static stencil_status create_part(stencil_call *call) {
    stencil_solver *solver = NULL;
    stencil_status status = stencil_heat_create(call->handle, call->options, &solver);
    call->made = solver;
    return status;
}

stencil_status stencil_heat_create(stencil_field *field, const stencil_heat_options *options, stencil_solver **solver) {
    STENCIL_ENTER();
    making m = {.field = field};
    const stencil_heat_options *given = &m.options;
    STENCIL_REQUIRE(field);
    STENCIL_REQUIRE(solver);
    if (stencil_solver_awaited(field->grid))
        return stencil_solver_create_parts(field->grid, (stencil_call){__func__, create_part, .handle = field, options},
                                           solver);
    STENCIL_TRY(stencil_options_read(options, &m.options, sizeof m.options, "stencil_heat_options"));
    STENCIL_TRY(stencil_field_check_steppable(field, "heat"));
    STENCIL_TRY(stencil_fields_surround(&field, 1, NULL, (int[]){1, 1, 1}, given->tiling));
    const stencil_array *const *along = given->axis_conductivity;
    const stencil_array *arrays[HEAT_INPUTS] = {given->diffusivity_array,
                                                given->conductivity_array,
                                                given->capacity_array,
                                                given->source,
                                                given->held,
                                                given->power,
                                                given->exchange,
                                                given->ambient,
                                                given->voids,
                                                given->latent,
                                                along[0],
                                                along[1],
                                                along[2]};
    double numbers[HEAT_INPUTS] = {given->diffusivity, given->conductivity, given->capacity};
    const bool curved[] = {[HEAT_CONDUCTIVITY] = given->conductivity_curve && !along[0], given->capacity_curve};
    for (int input = HEAT_CONDUCTIVITY; input <= HEAT_CAPACITY; input++)
        numbers[input] = curved[input] && !arrays[input] && numbers[input] == 0 ? 1 : numbers[input];
    stencil_status status = stencil_heat_open_inputs(field, arrays, numbers, given->voids, &m.in);
    if (status == STENCIL_OK)
        status = create(&m, solver);
    if (status == STENCIL_OK)
        stencil_solver_follow(*solver, arrays);
    free(m.surface.terms);
    free(m.surface.drive);
    return stencil_heat_close_inputs(&m.in, status);
}
