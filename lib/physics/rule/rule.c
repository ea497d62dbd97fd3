/* The user's own stencils: their code, described to the engine like any other model. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/integers.h"
#include "base/options.h"
#include "field/input.h"
#include "field/named.h"
#include "kernel_files.h"
#include "physics/layers/stretched.h"
#include "physics/rule/layered.h"
#include "physics/rule/twin.h"
#include "physics/rule/varying.h"
#include "solver/solver.h"

typedef struct {
    stencil_rule_options options;
    stencil_named named;
    stencil_code *code;
    stencil_model model;
    const stencil_array *previous[STENCIL_MAX_INPUTS]; /* By input. */
    const stencil_array *arrays[STENCIL_MAX_PARAMETERS];
    stencil_varying varying;
} rule;

/* ---- Changes between steps ---- */

/* The start update for an input that is a previous level. Its last binding holds that level, and its number says
 * whether the caller has given it. */
static const stencil_update *find_start(const stencil_model *model, int input) {
    const stencil_update *update = model->updates;
    while (update->stage != STENCIL_STAGE_START || update->number != STENCIL_NUMBER_PARAMETERS + input)
        update++;
    return update;
}

static stencil_status read_parameter(const stencil_solver *solver, const stencil_array *array, const char *name,
                                     double *value) {
    stencil_array given;
    STENCIL_TRY(stencil_options_read(array, &given, sizeof given, name));
    if (given.data || given.field)
        return stencil_fail(
            STENCIL_INVALID,
            "the parameter %s is one number: to let it vary by cell, make the stencil with an array for it", name);
    *value = given.value;
    return stencil_parameter_check(name, given.value, solver->dtype);
}

static stencil_status set_arrays(stencil_solver *solver, const stencil_array *const *values) {
    stencil_varying varying = {0};
    stencil_change change = {0};
    stencil_status status = stencil_varying_open(solver->model.code, solver->model.arrays[0].field, values, &varying);
    if (status == STENCIL_OK)
        status = stencil_varying_add(&varying, solver, &change);
    return stencil_change_end(&change, solver, stencil_varying_close(&varying, status));
}

/* The layers' damping is for each step. */
static stencil_status retime(stencil_solver *solver, double dt) {
    stencil_change change = {0};
    double old = solver->dt;
    solver->dt = dt;
    stencil_status status = stencil_code_load_layers(&change, solver, solver->model.speed);
    solver->dt = old;
    STENCIL_TRY(stencil_change_end(&change, solver, status));
    stencil_solver_set_number(solver, STENCIL_NUMBER_DT, dt);
    return STENCIL_OK;
}

static stencil_status set(stencil_solver *solver, const stencil_array *const *values) {
    const stencil_model *model = &solver->model;
    double numbers[STENCIL_MAX_INPUTS] = {0};
    for (int input = 0; input < model->input_count; input++) {
        numbers[input] = 1;
        if (values[input] && input < model->code->number_count)
            STENCIL_TRY(read_parameter(solver, values[input], model->inputs[input], &numbers[input]));
        else if (values[input] && input >= model->code->parameter_count)
            STENCIL_TRY(stencil_field_check_values(model->arrays[find_start(model, input)->bindings[0].array].field,
                                                   values[input], model->inputs[input]));
    }
    STENCIL_TRY(stencil_team_compare(
        solver->grid->team, stencil_hash_reals(STENCIL_HASH_START, numbers, STENCIL_MAX_INPUTS), "the parameters"));
    STENCIL_TRY(set_arrays(solver, values));
    STENCIL_TRY(solver->inputs.dt != 0 ? retime(solver, solver->inputs.dt) : STENCIL_OK);
    for (int input = 0; input < model->input_count; input++) {
        if (!values[input])
            continue;
        if (input >= model->code->parameter_count) {
            const stencil_binding *names = find_start(model, input)->bindings;
            STENCIL_TRY(stencil_solver_write_past(solver, names[names[1].name != NULL].array, values[input],
                                                  model->inputs[input]));
        }
        stencil_solver_set_number(solver, STENCIL_NUMBER_PARAMETERS + input, numbers[input]);
    }
    return STENCIL_OK;
}

static void reset(stencil_solver *solver) {
    for (int input = solver->model.code->parameter_count; input < solver->model.input_count; input++)
        stencil_solver_set_number(solver, STENCIL_NUMBER_PARAMETERS + input, 0);
}

static stencil_link link_input(const stencil_solver *solver, int input) {
    const stencil_model *model = &solver->model;
    stencil_link link = {.kind = STENCIL_CELLS_LINK};
    if (input < model->code->number_count)
        return (stencil_link){STENCIL_NUMBER_LINK, .number = STENCIL_NUMBER_PARAMETERS + input};
    if (input >= model->code->parameter_count) {
        const stencil_binding *names = find_start(model, input)->bindings;
        return (stencil_link){STENCIL_PAST_LINK, .number = names[names[1].name != NULL].array};
    }
    stencil_set_add_if(&link.arrays, model->field_arrays[stencil_code_operand(model->code, input)], true);
    return link;
}

/* Up to this many steps, float32 holds a time to half a step. */
static stencil_status check_times(stencil_solver *solver, int64_t steps) {
    const int64_t most = INT64_C(1) << (FLT_MANT_DIG - 1);
    if (solver->dtype != STENCIL_F64 && steps > most - solver->steps)
        return stencil_fail(STENCIL_INVALID,
                            "cannot take %" PRId64 " steps from step %" PRId64
                            ": the code reads t, which float32 holds to half a step only until step %" PRId64
                            ". Use float64",
                            steps, solver->steps, most);
    return stencil_parameter_check("t", stencil_solver_time(solver, solver->steps) + (double)steps * solver->dt,
                                   solver->dtype);
}

/* ---- The description ---- */

/* A field that is only read is a coefficient, unless it has a past or is to be in an image. */
static bool is_variable(const rule *r, int f) {
    const stencil_use *use = &r->code->fields[f].use;
    return use->written || use->recalled ||
           (r->named.fields[f]->asked > STENCIL_BUFFER && !r->named.writing.setting.layered);
}

/* Beside layers, it is a copy that continues its edges. */
static bool is_continued(const rule *r, int f) { return r->named.writing.setting.layered && !is_variable(r, f); }

/* Array 0 takes sources and receivers without a new compilation, so it is a field that the last stage writes. */
static int first_field(const stencil_code *code) {
    int f = 0;
    while (!code->fields[f].written_last)
        f++;
    return f;
}

/* The field whose type the others of reals must share, or with none the first. */
static int leading_field(const rule *r) {
    int best = first_field(r->code);
    for (int variable = 1; variable >= 0; variable--)
        for (int f = 0; f < r->code->field_count && stencil_dtype_is_integer(r->named.fields[best]->store.dtype); f++)
            best =
                is_variable(r, f) == variable && !stencil_dtype_is_integer(r->named.fields[f]->store.dtype) ? f : best;
    return best;
}

static void describe_fields(rule *r) {
    const stencil_code *code = r->code;
    stencil_model *model = &r->model;
    int first = first_field(code);
    int leader = leading_field(r);
    stencil_model_begin(model, "stencil", r->named.fields[first], r->named.writing.setting.order);
    model->dtype = r->named.fields[leader]->store.dtype;
    if (stencil_dtype_is_integer(model->dtype) || !is_variable(r, leader))
        model->dtype = stencil_dtype_real(model->dtype);
    for (int f = 0; f < code->field_count; f++) {
        stencil_array_spec spec = {is_variable(r, f) ? STENCIL_VARIABLE : STENCIL_COEFFICIENT,
                                   .field = r->named.fields[f]};
        stencil_dtype dtype = spec.field->store.dtype;
        if (is_continued(r, f))
            spec = (stencil_array_spec){STENCIL_COEFFICIENT, .continued = spec.field, .axes = STENCIL_ALL_AXES,
                                        .dtype = stencil_dtype_is_integer(dtype) ? dtype : stencil_dtype_real(dtype)};
        int array = model->field_arrays[f] = f == first ? 0 : stencil_model_add_array(model, spec);
        model->arrays[array].name = code->fields[f].name;
        model->arrays[array].constant = !code->fields[f].use.written;
        model->arrays[array].owner = array;
    }
    for (int p = code->number_count; p < code->parameter_count; p++)
        model->field_arrays[stencil_code_operand(code, p)] = stencil_model_add_array(
            model, (stencil_array_spec){STENCIL_COEFFICIENT, .name = code->parameters[p],
                                        .axes = stencil_view_axes(&r->varying.windows[p].view)});
    for (int outer = 0; outer < model->grid->ndim; outer++) {
        stencil_array_spec spec = {STENCIL_COEFFICIENT, .name = "coord",
                                   .axes = 1U << stencil_axis_inner(model->grid->ndim, outer)};
        model->coordinates[outer] = code->coordinates >> outer & 1 ? stencil_model_add_array(model, spec) : 0;
        spec.name = "index";
        spec.dtype = STENCIL_I32;
        model->indices[outer] = code->indices >> outer & 1 ? stencil_model_add_array(model, spec) : 0;
    }
}

static void describe_past(rule *r, int f, int input) {
    stencil_model *model = &r->model;
    int array = model->field_arrays[f];
    stencil_update start = {&stencil_file_rule_start, STENCIL_STAGE_START, .number = STENCIL_NUMBER_PARAMETERS + input,
                            .bindings = {{"u", array}}};
    if (stencil_code_keeps(&r->code->fields[f])) {
        stencil_array_spec aside = {STENCIL_VARIABLE, .name = "a past level", .owner = array,
                                    .dtype = model->arrays[array].dtype};
        model->arrays[array].past = stencil_model_add_array(model, aside);
        aside.name = r->code->fields[f].previous;
        start.bindings[1] = (stencil_binding){"kept", stencil_model_add_array(model, aside)};
        stencil_model_add_update(
            model,
            (stencil_update){&stencil_file_rule_keep,
                             .bindings = {start.bindings[0], start.bindings[1], {"past", model->arrays[array].past}}});
    }
    stencil_model_add_update(model, start);
}

static void describe(rule *r) {
    stencil_code *code = r->code;
    stencil_model *model = &r->model;
    describe_fields(r);
    for (int f = 0, input = code->parameter_count; f < code->field_count; f++)
        if (code->fields[f].use.recalled)
            describe_past(r, f, input++);
    model->code = code;
    model->speed = r->options.speed;
    stencil_code_describe(model, 0);
    model->series[0] = code->time ? "time" : NULL;
    model->number_count = STENCIL_NUMBER_PARAMETERS + code->input_count;
    model->state_numbers = code->input_count - code->parameter_count;
    model->source_scale = 1;
    /* A sinc's negative weights would give a compact stencil, such as diffusion, new extremes. */
    bool compact = model->order == 2;
    model->interpolation_default = r->options.interpolation == 0;
    model->interpolation = r->options.interpolation == STENCIL_MULTILINEAR || (model->interpolation_default && compact)
                               ? STENCIL_MULTILINEAR
                               : STENCIL_SINC;
    model->inputs = code->inputs;
    model->input_count = code->input_count;
    model->takes_dt = true;
    model->hooks.set = set;
    model->hooks.reset = reset;
    model->hooks.link = link_input;
    model->hooks.check_steps = code->time ? check_times : NULL;
    model->hooks.make_twin = stencil_rule_make_twin;
    model->arrays[0].sourced = false;
    if (!stencil_dtype_is_integer(model->arrays[0].dtype))
        stencil_model_add_sourced(model, 0);
}

/* ---- Creation ---- */

static stencil_status read_options(const stencil_rule_options *options, stencil_writing *writing) {
    if (!options->code == !options->stages || (options->stages && !options->stages[0]))
        return stencil_fail(STENCIL_INVALID, "give a stencil either its code or a list of at least one stage");
    if (options->radius < STENCIL_CENTER_ONLY || options->radius > STENCIL_MAX_RADIUS)
        return stencil_fail(STENCIL_INVALID, "the radius is %" PRId64 ": it can be up to %d", options->radius,
                            STENCIL_MAX_RADIUS);
    STENCIL_TRY(stencil_order_check(options->order));
    if (!isfinite(options->dt))
        return stencil_fail(STENCIL_INVALID, "dt is %g: it must be finite", options->dt);
    if (options->interpolation < 0 || options->interpolation > STENCIL_ALWAYS_SINC)
        return stencil_fail(STENCIL_INVALID, "%" PRId64 " is no stencil_interpolation", options->interpolation);
    for (const char *const *stage = options->code ? (const char *[]){options->code, NULL} : options->stages; *stage;
         stage++) {
        if (writing->part_count == STENCIL_MAX_STAGES)
            return stencil_fail(STENCIL_INVALID, "there are more than %d stages", STENCIL_MAX_STAGES);
        writing->parts[writing->part_count++] = *stage;
    }
    writing->preamble = options->preamble;
    writing->setting.order = options->order ? (int)options->order : 2;
    writing->setting.radius = options->radius ? (int)stencil_max(options->radius, 0) : -1;
    return STENCIL_OK;
}

static stencil_status read_arrays(rule *r) {
    stencil_writing *writing = &r->named.writing;
    for (const stencil_named_array *array = r->options.arrays; array && array->name; array++) {
        if (!array->values)
            return stencil_fail(STENCIL_INVALID, "the parameter %.80s has no values", array->name);
        if (writing->parameter_count == STENCIL_MAX_PARAMETERS)
            return stencil_fail(STENCIL_INVALID, "there are more than %d parameters", STENCIL_MAX_PARAMETERS);
        if (writing->field_count + writing->array_count++ == STENCIL_MAX_FIELDS)
            return stencil_fail(STENCIL_INVALID, "there are more than %d fields and arrays", STENCIL_MAX_FIELDS);
        r->arrays[writing->parameter_count] = array->values;
        writing->parameters[writing->parameter_count++] = array->name;
    }
    return STENCIL_OK;
}

static stencil_status check_field(const rule *r, int f) {
    const stencil_field *field = r->named.fields[f];
    const char *name = r->code->fields[f].name;
    int first = leading_field(r);
    stencil_dtype dtype = r->named.fields[first]->store.dtype;
    for (int other = 0; other < f; other++)
        if (r->named.fields[other] == field)
            return stencil_fail(STENCIL_INVALID, "%s and %s are the same field: give it one name",
                                r->code->fields[other].name, name);
    if (r->named.writing.setting.layered && is_variable(r, f))
        STENCIL_TRY(stencil_rule_check_domain(&r->named, f, first_field(r->code)));
    if (stencil_dtype_is_integer(field->store.dtype))
        return STENCIL_OK;
    if (is_variable(r, f) ? field->store.dtype != dtype
                          : stencil_dtype_real(field->store.dtype) != stencil_dtype_real(dtype))
        return stencil_fail(STENCIL_INVALID, "%s is %s but %s is %s: give a stencil's fields one type", name,
                            stencil_dtype_name(field->store.dtype), r->code->fields[first].name,
                            stencil_dtype_name(dtype));
    return STENCIL_OK;
}

/* A previous level that the code never reads is checked, and not kept. */
static stencil_status read_previous(rule *r, const stencil_named_array *previous) {
    const stencil_code *code = r->code;
    int f = 0;
    while (f < code->field_count && strcmp(code->fields[f].name, previous->name) != 0)
        f++;
    if (f == code->field_count || !previous->values)
        return stencil_fail(STENCIL_INVALID, "previous names %.80s, which %s", previous->name,
                            previous->values ? "is not one of the fields" : "has no values");
    for (int input = code->parameter_count; input < code->input_count; input++)
        r->previous[input] = code->inputs[input] == code->fields[f].previous ? previous->values : r->previous[input];
    return stencil_field_check_values(r->named.fields[f], previous->values, code->fields[f].previous);
}

/* `array` is for the cells' coordinates along an axis, or for their indices. */
static stencil_status load_positions(stencil_change *change, const stencil_solver *solver, int outer, int array) {
    const stencil_array_spec *spec = &solver->model.arrays[array];
    int axis = stencil_axis_inner(solver->grid->ndim, outer);
    int64_t shape[3] = {1, 1, 1};
    const stencil_field *field = solver->model.arrays[0].field;
    shape[axis] = solver->model.regions[0].box.end[axis];
    double *positions = stencil_grid_list_positions(solver->grid, axis, field->interior.begin[axis], shape[axis],
                                                    stencil_field_length(field, axis) == solver->grid->whole[axis],
                                                    spec->dtype == STENCIL_I32);
    stencil_view view = stencil_view_dense(positions, STENCIL_F64, solver->grid->ndim, shape);
    stencil_coefficient values = {.view = &view, .scale = 1, .power = 1, .profile = 1U << axis, .name = spec->name};
    stencil_status status = positions ? stencil_change_add(change, solver, array, values) : STENCIL_NO_MEMORY;
    free(positions);
    return status;
}

/* Loads what follows from the domain, and ends `change`. */
static stencil_status load_domain(stencil_change *change, stencil_solver *solver, stencil_status status) {
    for (int i = 0; i < 6 && status == STENCIL_OK; i++) {
        int array = (i % 2 ? solver->model.indices : solver->model.coordinates)[i / 2];
        status = array ? load_positions(change, solver, i / 2, array) : STENCIL_OK;
    }
    if (status == STENCIL_OK)
        status = stencil_code_load_layers(change, solver, solver->model.speed);
    STENCIL_TRY(stencil_change_end(change, solver, status));
    return stencil_solver_catch_up(solver);
}

static stencil_status load(const rule *r, stencil_solver *solver) {
    stencil_change change = {0};
    memcpy(solver->numbers, r->named.numbers, sizeof r->named.numbers);
    solver->numbers[STENCIL_NUMBER_DT] = solver->series[0].slope = solver->dt;
    return load_domain(&change, solver, stencil_varying_add(&r->varying, solver, &change));
}

static stencil_status copy_inputs(stencil_solver *to, const stencil_solver *from) {
    return load_domain(&(stencil_change){0}, to, stencil_varying_copy(to, from));
}

static stencil_status reshape(const stencil_solver *solver, const stencil_settings *settings, stencil_solver **other) {
    return stencil_code_reshape(solver, settings, copy_inputs, other);
}

static stencil_status surround(const rule *r) {
    stencil_field *fields[STENCIL_MAX_FIELDS] = {0};
    bool spread[STENCIL_MAX_FIELDS] = {0};
    bool wraps_arrays = false;
    int count = 0;
    int reach[3];
    for (int operand = 0; operand < r->code->operand_count; operand++)
        wraps_arrays |= (operand >= r->code->field_count || is_continued(r, operand)) &&
                        stencil_use_spreads(&r->code->fields[operand].use);
    /* A parameter that is an array is read through the fields' periodic sides. */
    for (int f = 0; f < r->code->field_count; f++) {
        if (is_continued(r, f))
            continue;
        spread[count] = stencil_use_spreads(&r->code->fields[f].use);
        for (int axis = 0; axis < 3; axis++)
            spread[count] |= wraps_arrays && r->named.fields[f]->sides[axis][0].kind == STENCIL_PERIODIC;
        fields[count++] = r->named.fields[f];
    }
    STENCIL_TRY(stencil_code_is_passive(r->code) ? stencil_rule_widen_layers(fields, count) : STENCIL_OK);
    stencil_code_step_reach(r->code, fields, reach);
    return stencil_fields_surround(fields, count, spread, reach, r->options.tiling);
}

static stencil_status create(rule *r, stencil_solver **solver) {
    const stencil_rule_options *options = &r->options;
    stencil_solver *created = NULL;
    STENCIL_TRY(stencil_named_read(options->fields, options->parameters, NULL, &r->named));
    STENCIL_TRY(read_options(options, &r->named.writing));
    STENCIL_TRY(read_arrays(r));
    STENCIL_TRY(stencil_rule_read_code(&r->named, options->speed, &r->code));
    if (r->code->input_count - r->code->parameter_count > STENCIL_MAX_RECALLED)
        return stencil_fail(STENCIL_INVALID, "the code reads the past of more than %d fields", STENCIL_MAX_RECALLED);
    STENCIL_TRY(stencil_named_check_grid(&r->named, r->code));
    if (r->code->dt || r->code->time)
        STENCIL_TRY(
            stencil_parameter_check("dt", options->dt, r->named.writing.setting.float64 ? STENCIL_F64 : STENCIL_F32));
    for (int f = 0; f < r->code->field_count; f++)
        STENCIL_TRY(check_field(r, f));
    for (const stencil_named_array *previous = options->previous; previous && previous->name; previous++)
        STENCIL_TRY(read_previous(r, previous));
    STENCIL_TRY(surround(r));
    STENCIL_TRY(stencil_varying_open(r->code, r->named.fields[first_field(r->code)], r->arrays, &r->varying));
    describe(r);
    r->model.hooks.reshape = r->named.writing.setting.layered ? reshape : NULL;
    STENCIL_TRY(stencil_solver_create(&r->model, options->dt != 0 ? options->dt : 1, options->schedule, options->tiling,
                                      &created));
    STENCIL_TRY(stencil_solver_finish(created, load(r, created), &created));
    return stencil_solver_hand_over(created, set(created, r->previous), solver);
}

static stencil_status create_part(stencil_call *call) {
    stencil_solver *solver = NULL;
    stencil_status status = stencil_rule_create(call->options, &solver);
    call->made = solver;
    return status;
}

stencil_status stencil_rule_create(const stencil_rule_options *options, stencil_solver **solver) {
    STENCIL_ENTER();
    rule r = {0};
    STENCIL_REQUIRE(options);
    STENCIL_REQUIRE(solver);
    STENCIL_TRY(stencil_options_read(options, &r.options, sizeof r.options, "stencil_rule_options"));
    const stencil_grid *grid = stencil_named_grid(r.options.fields);
    if (stencil_solver_awaited(grid))
        return stencil_solver_create_parts(grid, (stencil_call){__func__, create_part, .handle = (void *)grid, options},
                                           solver);
    stencil_status status = stencil_varying_close(&r.varying, create(&r, solver));
    stencil_code_release(r.code);
    return status;
}
